package control

import (
	"cmp"
	"context"
	"math"

	"github.com/stochastic/stochastic/control/internal/hjb"
	"github.com/stochastic/stochastic/internal/fault"
)

// Axis is a number of evenly spaced points from Lo to Hi, both included.
type Axis struct {
	Lo, Hi float64
	Points int
}

// HJB is a problem of stochastic optimal control in continuous time, which is solved through its
// Hamilton-Jacobi-Bellman (HJB) equation. The state follows dx = Drift dt + √(2D) dW from time 0 to Time,
// at the cost ∫ Cost dt + Final(x(Time)). The value function J(x, t), or least expected cost to go, obeys
//
//	−∂J/∂t = min over u of [Cost + Drift·∇J] + Σ Dᵢ ∂²J/∂xᵢ².
//
// The walls of the grid hold the state in, so put them beyond where good paths go. The functions
// may be called from several goroutines at once, and must neither keep nor change x and u.
type HJB struct {
	State []Axis // one to three, of at least three points each

	// Control gives the bounds of each control, and how many of its levels to try. Two are enough if Drift and Cost
	// are linear in it. With three or more, a parabola through the best level and its neighbours suggests one more
	// control to try, which is the exact optimum if Drift is linear and Cost quadratic in a single control.
	// To allow the levels alone, let Cost forbid the rest. With one point, Lo must equal Hi.
	Control []Axis

	Drift func(dst, x, u []float64, t float64)    // sets dst to the velocity
	Cost  func(x, u []float64, t float64) float64 // nil costs nothing; +Inf forbids that control there
	Final func(x []float64) float64               // nil costs nothing
	D     []float64                               // for each axis of the state; nil means no noise
	Time  float64

	// Steady promises that Drift and Cost ignore t. They are then tabulated once, which is faster.
	Steady bool
}

// Solve steps J back from the final time by limited upwind differences and a Runge-Kutta method. The error falls
// as the square of the spacing or faster where J is smooth, and about in proportion to it near a kink.
//
// Solve also solves on a grid of half the points, with steps twice as long, which takes each minimum of a cost from
// between its points. [Feedback.CostError] reports the difference. If that is over a tenth of the
// size of J on average, the grid is too coarse to trust, and the solution comes with
// an error that wraps [stochastic.ErrNoConvergence].
//
// A step lasts at most Time/32, and less if stability needs it or if Drift or Cost changes with t. Such change is
// sampled at 128 pairs of a state and a control, where a pulse that lasts Time/512 is sure to be seen.
//
// The limits are 2²⁴ points, 2²⁰ controls with 2²⁵ entries in all, and 4 × 10¹² stages × points × controls.
// About 256 MB of J is kept, or J at a few times if that is more, and it is interpolated in time.
func (h HJB) Solve(ctx context.Context, settings *Settings) (*Feedback, error) {
	_, run, err := settings.begin(ctx, hjb.ProgressParts)
	problem, errProblem := h.read()
	if err := cmp.Or(errProblem, err); err != nil {
		return nil, err
	}
	solution, err := problem.Solve(run)
	if solution == nil {
		return nil, err
	}
	return &Feedback{solution: solution}, err
}

// maxNodes and maxControls limit the points of the two grids, and maxLevels the entries of all controls.
const maxNodes, maxControls, maxLevels = 1 << 24, 1 << 20, 1 << 25

// read checks and copies the problem.
func (h HJB) read() (*hjb.Problem, error) {
	if len(h.State) < 1 || len(h.State) > hjb.MaxAxes || h.Drift == nil {
		return nil, fail.Invalid("an HJB needs a Drift and one to three axes of State, not %d", len(h.State))
	}
	if h.D != nil && len(h.D) != len(h.State) {
		return nil, fail.Invalid("D has %d entries for %d axes", len(h.D), len(h.State))
	}
	nodes, errState := countPoints("State", h.State, 3, maxNodes)
	controls, errControl := countPoints("Control", h.Control, 1, maxControls)
	if err := cmp.Or(errState, errControl, fail.Positive("Time", h.Time)); err != nil {
		return nil, err
	}
	if float64(nodes)*float64(controls) > math.MaxInt32 {
		return nil, fail.TooLarge("%d points with %d controls each are too many", nodes, controls)
	}
	if len(h.Control) > maxLevels/controls {
		return nil, fail.TooLarge("%d controls of %d entries each are too many to store", controls, len(h.Control))
	}
	p := &hjb.Problem{Drift: h.Drift, Cost: h.Cost, Final: h.Final, Time: h.Time, Steady: h.Steady}
	copy(p.D[:], h.D)
	for d, axis := range h.State {
		p.State = append(p.State, hjb.Axis(axis))
		if err := fail.NonNegative("D", p.D[d]); err != nil {
			return nil, err
		}
		if !fault.IsFinite(1 / p.State[d].Spacing()) {
			return nil, fail.Invalid("the points of State[%d] are too close", d)
		}
	}
	for _, axis := range h.Control {
		p.Control = append(p.Control, hjb.Axis(axis))
	}
	return p, nil
}

func countPoints(name string, axes []Axis, least, most int) (int, error) {
	count := 1
	for d, a := range axes {
		badRange := !fault.IsWeight(a.Hi-a.Lo) || a.Points == 1 && a.Lo != a.Hi || least > 1 && a.Lo == a.Hi
		if a.Points < least || badRange {
			return 0, fail.Invalid("%s[%d] has %d points from %v to %v; need at least %d between finite Lo < Hi",
				name, d, a.Points, a.Lo, a.Hi, max(least, 2))
		}
		if a.Points > most/count {
			return 0, fail.TooLarge("%s has more than %d points", name, most)
		}
		count *= a.Points
	}
	return count, nil
}
