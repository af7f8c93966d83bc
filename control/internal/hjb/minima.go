package hjb

import (
	"math"
	"slices"

	"github.com/stochastic/stochastic/internal/fault"
	"github.com/stochastic/stochastic/internal/watch"
)

// A path can rest at the minimum of a cost, such as that of |x − a|, and any error in what it pays there grows with
// the time. On a grid it pays the cost of the nearest point, less any descent that the slack of the limiter allows.
// Nested grids often make the same error, so the coarser one is built to make none: its point nearest to the minimum
// has the least cost, and no slack.

// trough is a point at which a cost has a local minimum along some axes.
type trough struct {
	point int
	along [MaxAxes]bool
	inner bool    // whether it is a minimum along some axis without the help of a wall
	depth float64 // how much further the cost falls between the points
}

// coarsened returns the problem on a grid of half the points, with its troughs. Cost is searched at half the time.
func (f *Solution) coarsened(run *watch.Run) *Problem {
	h, coarse := &f.problem, f.problem
	coarse.State = slices.Clone(h.State)
	for d := range coarse.State {
		coarse.State[d].Points = (h.State[d].Points + 1) / 2
	}
	if h.Cost != nil {
		cost := func(x []float64, level int) float64 { return h.Cost(x, f.level(level), h.Time/2) }
		coarse.troughs = findTroughs(run, coarse.State, f.levels, cost)
	}
	if h.Final != nil {
		coarse.finalTroughs = findTroughs(run, coarse.State, 1, func(x []float64, _ int) float64 { return h.Final(x) })
	}
	return &coarse
}

// hidesAMinimum reports whether a cost is least between some points.
func (h *Problem) hidesAMinimum() bool {
	return slices.ContainsFunc(slices.Concat(h.troughs, h.finalTroughs), func(t trough) bool { return t.depth > 0 })
}

// restingPoint returns the inner trough of least J at time 0, or nil if there is none.
func (f *Solution) restingPoint() (rest []float64) {
	least, x := math.Inf(1), make([]float64, len(f.problem.State))
	for _, t := range slices.Concat(f.problem.troughs, f.problem.finalTroughs) {
		if j := f.values[0][f.grid.locate(x, t.point)]; j < least && t.inner {
			least, rest = j, append(rest[:0], x...)
		}
	}
	return rest
}

// findTroughs returns those of a cost on a grid, under the level of the control that costs least at each point.
func findTroughs(run *watch.Run, axes []Axis, levels int, cost func(x []float64, level int) float64) (all []trough) {
	nodes, x := count(axes), make([]float64, len(axes))
	least, best := slices.Repeat([]float64{math.Inf(1)}, nodes), make([]int, nodes)
	for i := 0; i < nodes && run.Live(); i++ {
		point(x, axes, i)
		for k := range levels {
			if c := cost(x, k); c < least[i] {
				least[i], best[i] = c, k
			}
		}
	}
	for i := 0; i < nodes && run.Live(); i++ {
		t, stride := trough{point: i}, nodes
		for d, axis := range axes {
			stride /= axis.Points
			at := i / stride % axis.Points
			below, above := least[i-min(at, 1)*stride], least[i+min(axis.Points-1-at, 1)*stride]
			t.along[d] = least[i] <= min(below, above) && least[i] < max(below, above)
			t.inner = t.inner || t.along[d] && at > 0 && at < axis.Points-1
		}
		if slices.Contains(t.along[:], true) {
			point(x, axes, i)
			t.depth = least[i] - t.search(axes, x, least[i], func() float64 { return cost(x, best[i]) })
			all = append(all, t)
		}
	}
	return all
}

// search moves x downhill along the axes of the trough, in steps that halve, and returns the least cost that it finds.
// It stays within a spacing of where it starts.
func (t *trough) search(axes []Axis, x []float64, least float64, cost func() float64) float64 {
	const halvings = 20 // They find the depth of a kink to a millionth of its rise over a spacing.
	for k := 1; k <= halvings; k++ {
		for d, axis := range axes {
			from, best := x[d], x[d]
			for side := -1.0; side <= 1 && t.along[d]; side += 2 {
				x[d] = min(max(from+math.Ldexp(side, -k)*axis.Spacing(), axis.Lo), axis.Hi)
				if value := cost(); value < least && fault.IsFinite(value) {
					best, least = x[d], value
				}
			}
			x[d] = best
		}
	}
	return least
}
