package treemodel

import (
	"slices"

	"github.com/stochastic/stochastic/internal/rng"
	"github.com/stochastic/stochastic/internal/vec"
	"github.com/stochastic/stochastic/internal/watch"
	"github.com/stochastic/stochastic/treemodel/internal/bitcount"
)

// fit returns the model with the given parents, and its tables from complete data.
func (d *dataset) fit(parent []int) (*Model, error) {
	m, err := lay(parent, d.levels)
	if err != nil {
		return nil, err
	}
	passes := 0.0
	for _, column := range d.columns {
		if column != nil || d.weights != nil {
			passes += 2
		}
	}
	workers := d.workers(8*float64(len(parent)), passes)
	err = watch.Jobs(d.run.Side(len(parent)), workers, len(parent), rng.Key{}, func(j *watch.Job, t *tallier) error {
		t.dataset, t.counter.Table = d, d.packed
		v := j.Index
		t.tally(m.prob[m.cell[v]:m.cell[v+1]], parent[v], v)
		if j.Step() {
			m.smooth(d.run, v, d.prior, d.prior)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return m.finish(), nil
}

// tallier is one worker's scratch space.
type tallier struct {
	*dataset
	counter      bitcount.Counter
	down, across bitcount.Decoder
}

// tally sets dst, which is all zeros, to the contingency table of p and v, with the weights as they were given.
// If p is −1, it stands for a variable that is always 0.
func (t *tallier) tally(dst []float64, p, v int) {
	above, own := []int{0}, t.values[v]
	if p >= 0 {
		above = t.values[p]
	}
	var weight func(i, j int) float64
	switch {
	case t.weights == nil && p < 0:
		weight = func(_, j int) float64 { return float64(t.singles[v][j]) }
	case t.weights == nil && t.columns[v] == nil && t.columns[p] == nil:
		high, low, down, across := max(p, v), min(p, v), len(own), 1
		if v > p {
			down, across = 1, len(above)
		}
		t.counter.CountPair(high, low)
		counts := t.counter.Pair(nil, high, low)
		weight = func(i, j int) float64 { return float64(counts[i*down+j*across]) }
	case t.columns[v] == nil && (p < 0 || t.columns[p] == nil) && len(above)*len(own) <= bitcount.MaxWeighedCells:
		cells := bitcount.Weigh(t.packed, p, v, t.weights)
		weight = func(i, j int) float64 { return cells[i*len(own)+j] }
	default:
		var down []uint16
		if p >= 0 {
			down = t.column(p, &t.down)
		}
		cells := histogram(down, t.column(v, &t.across), len(above), len(own), t.weights)
		weight = func(i, j int) float64 { return cells[i*len(own)+j] }
	}
	for i := 0; i < len(above) && t.run.Live(); i++ {
		for j, b := range own {
			dst[above[i]*t.levels[v]+b] = weight(i, j)
		}
	}
}

// smooth turns the table of v from the joint weights of v and its parent into conditional probabilities. The priors are
// the pseudocount as a part of the rows that have the parent, and of those that have v.
//
// A variable with the frequencies p is to have the marginal distribution q, which is p unless some values are unseen.
// The edge gets s more rows for each real one, in which its ends are independent with distributions r that make up for
// the difference: (p + s·r)/(1 + s) = q. Every edge at a variable then agrees on its marginal distribution.
func (m *Model) smooth(run *watch.Run, v int, parentPrior, ownPrior float64) {
	above, own := make([]float64, m.height(v)), make([]float64, m.levels[v])
	for a := 0; a < len(above) && run.Live(); a++ {
		above[a] = vec.Sum(m.row(m.prob, v, a))
		vec.AddScaled(own, own, 1, m.row(m.prob, v, a))
	}
	total, extra := vec.Sum(own), max(parentPrior, ownPrior)*float64(len(above)+len(own))
	if extra > 0 {
		madeUp(above, parentPrior, extra)
		madeUp(own, ownPrior, extra)
	}
	for a := 0; a < len(above) && run.Live(); a++ {
		row := m.row(m.prob, v, a)
		if slices.Max(row) == 0 { // This value of the parent is unseen.
			copy(row, own)
		} else if extra > 0 {
			vec.AddScaled(row, row, total*extra*above[a], own)
		}
		m.setRow(v, a, row)
	}
}

// madeUp replaces the weights of a variable's values by their distribution in the extra rows of an edge.
func madeUp(weights []float64, prior, extra float64) {
	vec.Normalize(weights)
	unseen := 0.0
	for _, p := range weights {
		if p == 0 {
			unseen++
		}
	}
	for b := 0; b < len(weights) && unseen > 0; b++ {
		if weights[b] == 0 {
			weights[b] = prior / extra * (1 + extra) / (1 + prior) / unseen
		} else {
			weights[b] *= (1 - prior/extra) / (1 + prior)
		}
	}
}
