package hjb

import (
	"math"
	"slices"

	"github.com/stochastic/stochastic/internal/watch"
)

// Solution is the cost to go J on the grid. Its methods take states and times that lie within the grid.
type Solution struct {
	problem  Problem
	grid     grid
	levels   int       // of the control
	controls []float64 // one level after another

	steps  int
	times  []float64
	values [][]float64 // J on the grid at each of the times
	coarse *Solution   // on a grid of twice the spacing
	rest   []float64   // where paths come to rest on that grid, or nil
}

func newSolution(run *watch.Run, h *Problem) *Solution {
	f := &Solution{problem: *h, grid: newGrid(h.State, h.D), levels: count(h.Control)}
	f.controls = make([]float64, f.levels*len(h.Control))
	for k := 0; k < f.levels && run.Live(); k++ {
		point(f.level(k), h.Control, k)
	}
	return f
}

// level returns a level of the control.
func (f *Solution) level(k int) []float64 {
	entries := len(f.problem.Control)
	return f.controls[k*entries:][:entries:entries]
}

// Domain returns the axes of the state, and the final time.
func (f *Solution) Domain() ([]Axis, float64) { return f.problem.State, f.problem.Time }

// CostToGo interpolates J, linearly in time. Beyond a wall it extrapolates.
func (f *Solution) CostToGo(x []float64, t float64) (sum float64) {
	later, _ := slices.BinarySearch(f.times, t)
	later = min(max(later, 1), len(f.times)-1)
	late := (t - f.times[later-1]) / (f.times[later] - f.times[later-1])
	c := f.grid.cellOf(x)
	for k, weight := range [2]float64{1 - late, late} {
		if weight != 0 {
			sum += weight * f.grid.interpolate(f.values[later-1+k], &c, c.place, 0)
		}
	}
	return sum
}

// CostError is Richardson's estimate for an error of order ½, which is the order that a kink can bring a scheme down
// to. The difference from the coarser solution can cross 0 where the error does not. So it takes the greatest one up to
// two spacings from x along each axis, and where paths come to rest, since every point inherits the error there.
func (f *Solution) CostError(x []float64, t float64) (most float64) {
	if f.rest != nil {
		most = f.difference(f.rest, t)
	}
	near := slices.Clone(x)
	for d := range x {
		for offset := -2.0; offset <= 2; offset++ {
			near[d] = x[d] + offset/f.grid.perUnit[d]
			most = max(most, f.difference(f.confine(near), t))
		}
		near[d] = x[d]
	}
	return most / (math.Sqrt2 - 1)
}

func (f *Solution) difference(x []float64, t float64) float64 {
	return math.Abs(f.CostToGo(x, t) - f.coarse.CostToGo(x, t))
}

// Control returns the best control, or the first of several levels that tie.
func (f *Solution) Control(run *watch.Run, x []float64, t float64) ([]float64, error) {
	u, err := f.newController(run).control(x, t)
	return slices.Clone(u), err
}

// newController returns a worker for [worker.control].
func (f *Solution) newController(run *watch.Run) *worker {
	w := f.newWorker(run, wholeVectors(min(f.levels, maxSegment)))
	w.along, w.values = make([]float64, len(w.fresh[0])), make([]float64, f.levels)
	return w
}

// control interpolates the neighbours of x for its slopes. It evaluates the levels as segments whose points are all x.
func (w *worker) control(x []float64, t float64) ([]float64, error) {
	copy(w.x, x)
	var stencil [1 + 2*ghosts]float64
	for d := range x {
		for k := range stencil {
			if k != ghosts || d == 0 {
				w.x[d] = x[d] + float64(k-ghosts)/w.grid.perUnit[d]
				stencil[k] = w.CostToGo(w.x, t)
			}
		}
		w.x[d] = x[d]
		w.slopes[d].differenceGo(w.speeds[:1], w.speeds[:], stencil[:], ghosts, 1, 0)
	}
	entries, best := len(w.problem.Control), 0
	for from := 0; from < w.levels; from += maxSegment {
		if !w.run.Live() {
			return nil, w.run.Err()
		}
		w.along = w.along[:min(maxSegment, w.levels-from)]
		for k := range w.along {
			w.along[k] = x[len(x)-1]
		}
		if _, err := w.evaluate(w.fresh, w.controls[from*entries:], entries, t); err != nil {
			return nil, err
		}
		for k := range w.along {
			w.values[from+k] = w.value(w.fresh, k, 0)
			if w.values[from+k] < w.values[best] {
				best = from + k
			}
		}
	}
	if math.IsInf(w.values[best], 1) {
		return nil, forbidden(x, t)
	}
	if w.refines() {
		w.along, w.chosen[0] = w.along[:1], best
		if _, err := w.refine(w.fresh, 1, t); err != nil {
			return nil, err
		}
		if w.value(w.fresh, 0, 0) < w.values[best] {
			return slices.Clip(w.us), nil
		}
	}
	return w.level(best), nil
}
