package repeats

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic/internal/compensated"
	"github.com/stochastic/stochastic/internal/dense"
	"github.com/stochastic/stochastic/internal/rng"
	"github.com/stochastic/stochastic/internal/vec"
	"github.com/stochastic/stochastic/internal/watch"
)

// least stands in for a smaller probability. Its logarithm is finite, and so is any sum of weights divided by it.
const least = 1e-290

// Expect returns the expected weight of each cell, and the weighted log-likelihood, under some conditional tables.
// Those lie one after another. A value has the probability 0 in all rows of its table, or in none.
//
// A variable with no evidence at or below it sums out of the likelihood, so it is left out of the weights.
// EM then has the same fixed points, and reaches them sooner.
func (t *Patterns) Expect(tables []float64) (counts []float64, logLikelihood float64, err error) {
	prob, logProb := make([]float64, len(tables)), make([]float64, len(tables))
	var total compensated.Sum
	for from, to := range t.run.Pieces(len(tables)) {
		for i := from; i < to; i++ {
			prob[i] = max(tables[i], least)
		}
		vec.Log(logProb[from:to], prob[from:to])
		total.Add(vec.Dot(t.complete[from:to], logProb[from:to]))
	}
	counts, jobs := slices.Clone(t.complete), len(t.blocks)
	err = watch.Jobs(t.run.Side(jobs), t.run.Cores(jobs), jobs, rng.Key{}, func(j *watch.Job, _ *struct{}) error {
		memory := arenas.Get().(*arena)
		defer arenas.Put(memory)
		p := pass{Patterns: t, serial: t.run.Serial(), nodes: t.blocks[j.Index], prob: prob, logProb: logProb}
		p.lay(memory)
		sum, own := p.up(), p.down()
		j.Merge(func() {
			vec.AddScaled(counts, counts, 1, own)
			total.Add(sum)
		})
		j.Step()
		return nil
	})
	return counts, total.Value(), err
}

// pass is belief propagation over the patterns of one block.
type pass struct {
	*Patterns
	serial        *watch.Run
	nodes         []node
	prob, logProb []float64
	messages      []messages
	scratch       []float64
}

// messages belongs to one variable. Each matrix has a column for each pattern.
type messages struct {
	// below has a row for each value. It holds in turn the log-likelihood of the pattern, that likelihood scaled to a
	// maximum of 1, and the expected weight of the pattern with that value.
	below dense.Matrix
	// sent has a row for each value of the parent, with the scaled likelihood of the pattern.
	sent dense.Matrix
}

// arena is the memory of a pass.
type arena struct{ words []float64 }

var arenas = sync.Pool{New: func() any { return new(arena) }}

// lay cuts zeroed messages and scratch space from an arena.
func (p *pass) lay(memory *arena) {
	size, widest := 0, 0
	for v, n := range p.nodes {
		words := (p.levels[v] + p.height(v)) * n.patterns
		size, widest = size+words, max(widest, words+p.levels[v]+2*n.patterns)
	}
	memory.words = vec.Resize(memory.words, size+widest)
	clear(memory.words)
	p.scratch, p.messages = memory.words, make([]messages, len(p.nodes))
	for v, n := range p.nodes {
		m := &p.messages[v]
		m.below, p.scratch = cut(p.scratch, p.levels[v], n.patterns)
		m.sent, p.scratch = cut(p.scratch, p.height(v), n.patterns)
	}
}

// cut returns a matrix in the first of some words, and the rest of them.
func cut(words []float64, rows, cols int) (dense.Matrix, []float64) {
	return dense.Matrix{Rows: rows, Cols: cols, Stride: cols, Data: words[:rows*cols]}, words[rows*cols:]
}

// table returns the part of v in a vector over all cells.
func (p *pass) table(cells []float64, v int) dense.Matrix {
	table, _ := cut(cells[p.cell[v]:], p.height(v), p.levels[v])
	return table
}

// up sends messages from the leaves to the roots, and returns the weighted log-likelihood of the patterns.
func (p *pass) up() float64 {
	var total compensated.Sum
	for _, v := range slices.Backward(p.order) {
		if !p.run.Live() {
			break
		}
		n, m, k := &p.nodes[v], &p.messages[v], p.levels[v]
		table := p.table(p.prob, v)
		logs, rest := cut(p.scratch, table.Rows, n.patterns)
		scales, byState := rest[:n.patterns], rest[n.patterns:]
		exponentiate(m.below, scales, table.Row(0))
		dense.MulAdd(p.serial, m.sent, table, m.below)
		vec.Log(logs.Data, m.sent.Data)
		sum := 0.0
		for _, a := range n.anchors {
			sum += a.weight * (logs.Data[int(a.state)*logs.Stride+int(a.pattern)] + scales[a.pattern])
		}
		total.Add(sum)
		for a := 0; a < table.Rows && n.states != nil; a++ {
			copy(byState, p.table(p.logProb, v).Row(a))
			vec.AddScaled(byState[k:k+n.patterns], logs.Row(a), 1, scales)
			gather(p.messages[p.parent[v]].below.Row(a), byState, n.states)
		}
	}
	return total.Value()
}

// exponentiate turns each column of log-likelihoods into likelihoods with a maximum of 1, and sets scales to the
// logarithms of the divisors. It rules out the values that have no probability, which could swamp the others.
func exponentiate(below dense.Matrix, scales, prob []float64) {
	for b, p := range prob {
		if p <= least {
			vec.Shift(math.Inf(-1), below.Row(b))
		}
	}
	copy(scales, below.Row(0))
	for b := 1; b < below.Rows; b++ {
		for i, x := range below.Row(b)[:len(scales)] {
			scales[i] = max(scales[i], x)
		}
	}
	for b := range below.Rows {
		vec.AddScaled(below.Row(b), below.Row(b), -1, scales)
	}
	vec.Exp(below.Data, below.Data)
}

// down shares the weight of each pattern among the values, from the roots to the leaves. It returns that of each cell.
func (p *pass) down() []float64 {
	counts := make([]float64, len(p.prob))
	for _, v := range p.order {
		if !p.run.Live() {
			break
		}
		n, m, k := &p.nodes[v], &p.messages[v], p.levels[v]
		table, own := p.table(p.prob, v), p.table(counts, v)
		ratios, rest := cut(p.scratch, table.Rows, n.patterns)
		clear(ratios.Data)
		for _, a := range n.anchors {
			ratios.Data[int(a.state)*ratios.Stride+int(a.pattern)] = a.weight
		}
		for a := range table.Rows {
			byState, row, sent := rest[:k+n.patterns], ratios.Row(a), m.sent.Row(a)
			clear(byState)
			if n.states != nil {
				scatter(byState, n.states, p.messages[p.parent[v]].below.Row(a))
			}
			for b, weight := range byState[:k] {
				own.Row(a)[b] = weight / table.Row(a)[b] // The product with the table comes last.
			}
			floats.Add(row[1:], byState[k+1:]) // Pattern 0 is left out.
			floats.Div(row, sent)
		}
		dense.Multiply(p.serial, dense.TransposeB, own, ratios, m.below)
		floats.Mul(own.Data, table.Data)
		prior, _ := cut(rest, k, n.patterns)
		clear(prior.Data)
		dense.Multiply(p.serial, dense.TransposeA, prior, table, ratios)
		floats.Mul(m.below.Data, prior.Data)
	}
	return counts
}

// gather adds x[places[i]] to each dst[i]. Inlined, it would run out of registers, and so would scatter.
//
//go:noinline
func gather(dst, x []float64, places []int32) {
	dst = dst[:len(places)]
	for i, at := range places {
		dst[i] += x[at]
	}
}

// scatter adds each x[i] to dst[places[i]].
//
//go:noinline
func scatter(dst []float64, places []int32, x []float64) {
	x = x[:len(places)]
	for i, at := range places {
		dst[at] += x[i]
	}
}
