package gauss

import (
	"math"
	"slices"

	"github.com/stochastic/stochastic/internal/compensated"
	"github.com/stochastic/stochastic/treemodel/internal/structure"
)

// edgeMoments are the weighted sums for the regression of y on its parent x.
type edgeMoments struct{ weight, x, y, xx, xy, yy float64 }

// leastSquares is the regression of a variable y on its parent x, in the rows that have both.
type leastSquares struct {
	weight, meanX, meanY, slope float64
	spread, residual            float64 // the weighted sums of squares of x about its mean, and of y about the line
}

// observed returns the regression of v on its parent p. That of a root is −1, and always has the value 0.
func (d *Data) observed(p, v int) leastSquares {
	s, known := d.edges[[2]int{p, v}]
	if known {
		return s
	}
	type point struct{ x, y, weight float64 }
	points := make([]point, 0, len(d.Shares))
	for r, w := range d.Shares {
		x, y := 0.0, d.Rows.Data[r*d.Rows.Stride+v]
		if p >= 0 {
			x = d.Rows.Data[r*d.Rows.Stride+p]
		}
		if w > 0 && !math.IsNaN(x+y) {
			points = append(points, point{x, y, w})
			s.weight, s.meanX, s.meanY = s.weight+w, s.meanX+w*x, s.meanY+w*y
		}
	}
	if s.weight > 0 {
		s.meanX, s.meanY = s.meanX/s.weight, s.meanY/s.weight
	}
	product := 0.0
	for _, at := range points {
		s.spread += at.weight * (at.x - s.meanX) * (at.x - s.meanX)
		product += at.weight * (at.x - s.meanX) * (at.y - s.meanY)
	}
	if s.spread > 0 {
		s.slope = product / s.spread
	}
	for _, at := range points {
		miss := at.y - s.meanY - s.slope*(at.x-s.meanX)
		s.residual += at.weight * miss * miss
	}
	d.edges[[2]int{p, v}] = s
	return s
}

// about returns the moments in which the response is the residual of another regression.
func (s leastSquares) about(r Regression) edgeMoments {
	x, y, slope := s.meanX, s.meanY-r.Intercept-r.Slope*s.meanX, s.slope-r.Slope
	return edgeMoments{
		weight: s.weight, x: s.weight * x, y: s.weight * y,
		xx: s.weight*x*x + s.spread,
		xy: s.weight*x*y + slope*s.spread,
		yy: s.weight*y*y + slope*slope*s.spread + s.residual,
	}
}

// fixedTree is the data as one tree sees them. An edge that has both its ends in a row needs no belief propagation.
type fixedTree struct {
	*Data
	parent   []int
	complete []leastSquares
	// Row r has open[starts[r]:starts[r+1]]: the variables that are missing or have a missing parent, parents first.
	// One with no evidence at or below it sums out of the likelihood, so it is left out.
	open   []uint16
	starts []int
}

// On returns the EM step on a tree.
func (d *Data) On(parent []int) (structure.Step, error) {
	if d.edges == nil {
		d.edges = map[[2]int]leastSquares{}
	}
	f := &fixedTree{Data: d, parent: parent, starts: make([]int, 1, d.Rows.Rows+1)}
	for v := 0; v < len(parent) && d.Run.Live(); v++ {
		f.complete = append(f.complete, d.observed(parent[v], v))
	}
	upward, heard := d.Order(parent), make([]bool, len(parent))
	slices.Reverse(upward)
	for r := 0; r < d.Rows.Rows && d.Run.Live(); r++ {
		f.open = appendOpen(f.open, d.Rows.Row(r), upward, parent, heard)
		slices.Reverse(f.open[f.starts[r]:])
		f.starts = append(f.starts, len(f.open))
	}
	return f.step, d.Run.Err()
}

// appendOpen appends the open variables of a row, children first. Heard is scratch space.
func appendOpen(open []uint16, row []float64, upward, parent []int, heard []bool) []uint16 {
	clear(heard)
	for _, v := range upward {
		p, missing := parent[v], math.IsNaN(row[v])
		if missing && !heard[v] {
			continue
		}
		if p >= 0 && math.IsNaN(row[p]) {
			heard[p], missing = true, true
		}
		if missing {
			open = append(open, uint16(v))
		}
	}
	return open
}

// leastVariance keeps the likelihood of standardised data finite.
const leastVariance = (1 - MaxCorrelation) * (1 + MaxCorrelation)

// step returns the regressions that are most likely for the expected moments.
//
// The response is the residual of the present regression, so that a close fit loses no digits.
func (f *fixedTree) step(params []float64) ([]float64, float64, error) {
	t, q := f.Tree(f.parent, params), NewPosterior(len(f.parent))
	sums := make([]edgeMoments, len(f.parent))
	var logLikelihood compensated.Sum
	for v, r := range t.Regressions {
		sums[v] = f.complete[v].about(r)
		logLikelihood.Add(-sums[v].yy/(2*r.Variance) - sums[v].weight*t.logScales[v])
	}
	for r := 0; r < f.Rows.Rows && f.Run.Live(); r++ {
		if f.starts[r] == f.starts[r+1] {
			continue
		}
		t.Order = t.Order[:0]
		for _, v := range f.open[f.starts[r]:f.starts[r+1]] {
			t.Order = append(t.Order, int(v))
		}
		copy(q.Mean, f.Rows.Row(r)) // Condition reads the observed parents, which it does not visit.
		clear(q.Variance)
		logLikelihood.Add(f.Shares[r] * q.Condition(t, f.Rows.Row(r)))
		q.addMoments(sums, &t, f.Shares[r])
	}
	next := slices.Clone(params)
	for v, s := range sums {
		x, y := s.x/s.weight, s.y/s.weight
		xx, xy, yy := s.xx/s.weight-x*x, s.xy/s.weight-x*y, s.yy/s.weight-y*y
		slope := 0.0
		if xx > leastVariance {
			slope = xy / xx
		}
		next[3*v] += y - slope*x
		next[3*v+1] += slope
		next[3*v+2] = max(leastVariance, yy-slope*xy)
	}
	return next, logLikelihood.Value(), f.Run.Err()
}

// addMoments adds a multiple of the posterior moments of the edges above the variables in the tree's order.
func (q *Posterior) addMoments(sums []edgeMoments, t *Tree, w float64) {
	for _, v := range t.Order {
		var x, spread float64
		if p := t.Parent[v]; p >= 0 {
			x, spread = q.Mean[p], q.Variance[p]
		}
		s, old := &sums[v], &t.Regressions[v]
		y, slope := q.Mean[v]-old.Intercept-old.Slope*x, q.Slope[v]-old.Slope
		s.weight, s.x, s.y = s.weight+w, s.x+w*x, s.y+w*y
		s.xx += w * (x*x + spread)
		s.xy += w * (x*y + slope*spread)
		s.yy += w * (y*y + slope*slope*spread + q.Noise[v])
	}
}
