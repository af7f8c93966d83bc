package control

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/stochastic/stochastic/control/internal/hjb"
	"github.com/stochastic/stochastic/internal/watch"
)

// Feedback is the value function and the optimal feedback control of an [HJB].
// It is immutable and safe for concurrent use. Since it holds the functions of its problem, it cannot be stored.
type Feedback struct {
	solution *hjb.Solution
	run      *watch.Run
}

// WithContext returns a copy of f whose [Feedback.Control] and [Feedback.Trajectory] stop once ctx is done,
// with an error that wraps that of ctx.
func (f *Feedback) WithContext(ctx context.Context) *Feedback {
	if f == nil {
		return nil
	}
	bound := *f
	bound.run = watch.Bind(ctx, fail)
	return &bound
}

func (f *Feedback) check(x []float64, t float64) error {
	if f == nil || f.solution == nil {
		return fail.Invalid("the feedback is empty: make it with HJB.Solve")
	}
	axes, time := f.solution.Domain()
	if len(x) != len(axes) {
		return fail.Invalid("the state has %d entries for %d axes", len(x), len(axes))
	}
	for d, axis := range axes {
		if !(x[d] >= axis.Lo && x[d] <= axis.Hi) {
			return fail.Invalid("x[%d] is %v, outside the grid from %v to %v", d, x[d], axis.Lo, axis.Hi)
		}
	}
	if !(t >= 0 && t <= time) {
		return fail.Invalid("the time %v is not between 0 and %v", t, time)
	}
	return nil
}

// CostToGo returns the value function J(x, t), interpolated between the points.
// It is NaN outside the grid and the times.
func (f *Feedback) CostToGo(x []float64, t float64) float64 {
	if f.check(x, t) != nil {
		return math.NaN()
	}
	return f.solution.CostToGo(x, t)
}

// CostError estimates the absolute error of [Feedback.CostToGo] from the differences from the solution on a grid
// of half the points, near x and where paths rest.
//
// It allows for the slow convergence at a kink, so where J is smooth the true error is
// often ten times smaller or less. It includes the effect of a minimum of a cost between the points, as in
// |x − a|. It cannot count the walls, the levels of the control, or a feature of a cost so narrow that no point
// shows it. It is NaN outside the grid and the times.
func (f *Feedback) CostError(x []float64, t float64) float64 {
	if f.check(x, t) != nil {
		return math.NaN()
	}
	return f.solution.CostError(x, t)
}

// Control returns the optimal control in state x at time t, or the first of several levels that tie.
func (f *Feedback) Control(x []float64, t float64) ([]float64, error) {
	if err := f.check(x, t); err != nil {
		return nil, err
	}
	return f.solution.Control(f.run, x, t)
}

// Path is one run under a [Feedback].
type Path struct {
	Times    []float64
	States   [][]float64 // at each of the Times
	Controls [][]float64 // held from each of the Times to the next, so there is one fewer
	Cost     float64     // what was paid, the final cost included
}

// Trajectory follows the feedback from a start at time 0. It takes from 1000 to 2²⁰ steps of the midpoint rule,
// enough that none crosses half a spacing. Only a noisy problem uses src.
func (f *Feedback) Trajectory(start []float64, src rand.Source) (Path, error) {
	if err := f.check(start, 0); err != nil {
		return Path{}, err
	}
	path, err := f.solution.Trajectory(f.run, start, src)
	return Path(path), err
}
