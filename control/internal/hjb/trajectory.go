package hjb

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic/control/internal/costs"
	"github.com/stochastic/stochastic/internal/rng"
	"github.com/stochastic/stochastic/internal/vec"
	"github.com/stochastic/stochastic/internal/watch"
)

func (f *Solution) confine(x []float64) []float64 {
	for d, axis := range f.problem.State {
		x[d] = min(max(x[d], axis.Lo), axis.Hi)
	}
	return x
}

// Path has the fields of control.Path, which says what they mean.
type Path struct {
	Times    []float64
	States   [][]float64
	Controls [][]float64
	Cost     float64
}

// Trajectory follows the best controls from a start at time 0, by the midpoint rule.
func (f *Solution) Trajectory(run *watch.Run, start []float64, src rand.Source) (Path, error) {
	h, w, steps := &f.problem, f.newController(run), min(max(f.steps*eulerSteps, 1000), 1<<20)
	if width := len(start) + len(h.Control) + 10; steps > costs.MaxNumbers/width {
		return Path{}, fail.TooLarge("%d steps of %d controls are too many to store", steps, len(h.Control))
	}
	clock, x := Axis{0, h.Time, steps + 1}, slices.Clone(start)
	dt, path := clock.Spacing(), Path{Times: []float64{0}, States: [][]float64{x}}
	drift := make([]float64, len(x))
	for k := range steps {
		t := clock.at(k)
		u, err := w.control(x, t)
		if err != nil {
			return Path{}, err
		}
		velocity := func(at []float64, t float64) []float64 {
			clear(drift)
			h.Drift(drift, at, u, t)
			return drift
		}
		middle := f.confine(floats.AddScaledTo(w.x, x, dt/2, velocity(x, t)))
		if h.Cost != nil {
			cost := h.Cost(middle, u, t+dt/2)
			if math.IsInf(cost, 1) { // The control was open when it was chosen.
				cost = h.Cost(x, u, t)
			}
			path.Cost += dt * cost
		}
		x = f.confine(floats.AddScaledTo(make([]float64, len(x)), x, dt, velocity(middle, t+dt/2)))
		for d, axis := range h.State {
			if h.D[d] > 0 {
				x[d] += math.Sqrt(2*h.D[d]*dt) * rng.Normal.Draw(src)
				x[d] += 2 * (max(axis.Lo-x[d], 0) - max(x[d]-axis.Hi, 0))
			}
		}
		if !vec.AllFinite(f.confine(x)) {
			return Path{}, fail.Invalid("Drift is not finite near %v, time %v", path.States[k], t)
		}
		path.Times, path.States = append(path.Times, clock.at(k+1)), append(path.States, x)
		path.Controls = append(path.Controls, slices.Clone(u))
	}
	if h.Final != nil {
		path.Cost += h.Final(x)
	}
	if err := fail.Number("the cost of the path", path.Cost); err != nil {
		return Path{}, err
	}
	return path, nil
}
