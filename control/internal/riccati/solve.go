package riccati

import (
	"cmp"
	"errors"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic/control/internal/costs"
	"github.com/stochastic/stochastic/internal/dense"
	"github.com/stochastic/stochastic/internal/vec"
)

// The ways in which an equation has no stabilising solution.
var (
	ErrUnstabilisable = fail.NoSolution("no gain makes the system stable: " +
		"the control cannot reach a mode that is not stable, or too weakly to tell from rounding")
	ErrFreeMode = fail.NoSolution("no stabilising gain is best: " +
		"a mode on the edge of stability costs nothing, or too little to tell from rounding")
	ErrNotUnique = fail.NoSolution("some control costs nothing and changes no cost, so the gain is not unique")
	errUnbounded = fail.NoSolution("the cost is indefinite, and has no least value")
)

// tolerance is the largest relative error of a solution.
const tolerance = 1e-7

// Solve returns the regulator for an infinite horizon. With [stochastic.ErrNoConvergence] it returns
// the best stabilising one that it found, if any.
func (e *Equation) Solve() (Regulator, error) { return e.solveBalanced((*Equation).solve) }

// solveBalanced applies a method to the balanced problem, and returns the result in the original units.
func (e *Equation) solveBalanced(method func(*Equation) (iterate, error)) (Regulator, error) {
	balanced, units := e.balance()
	best, err := method(balanced)
	if best.gain.Rows == 0 {
		return Regulator{}, err
	}
	for i := 0; i < best.gain.Rows && e.Live(); i++ {
		floats.Div(best.gain.Row(i), units)
	}
	for i := 0; i < best.x.Rows && e.Live(); i++ {
		floats.Scale(1/units[i], best.x.Row(i)) // The units are powers of two.
		floats.Div(best.x.Row(i), units)
	}
	if !vec.AllFinite(best.x.Data) || !vec.AllFinite(best.gain.Data) {
		return Regulator{}, costs.ErrOverflow
	}
	return Regulator{best.gain.Gonum(), best.x.Gonum()}, err
}

// solve gets a stabilising gain by doubling, corrects it by Newton's method unless it is proven right, and judges it.
func (e *Equation) solve() (iterate, error) {
	x := e.double()
	gain := e.gain(x)
	if e.isProven(x, gain) {
		return iterate{x: x, gain: gain}, nil
	}
	if e.hasFreeMarginalMode() {
		if !e.isStabilisable() {
			return iterate{}, ErrUnstabilisable
		}
		return iterate{}, ErrFreeMode
	}
	best, end := e.newton(x, gain)
	if best.gain.Rows == 0 || best.change > tolerance {
		// Doubling finds the least solution, which leaves alone an unstable mode that costs nothing,
		// and rounding can leave its gain barely stable.
		// Newton's method converges from any stabilising gain.
		other, otherEnd := e.newton(e.Zeros(x.Rows, x.Rows), e.stabilisingGain())
		if best.gain.Rows == 0 || other.gain.Rows > 0 && other.change <= tolerance {
			best, end = other, otherEnd
		}
	}
	return e.verdict(best, end)
}

// verdict accepts an iterate or says why not. It denies that there is a solution only on evidence
// other than the failure to find one.
func (e *Equation) verdict(best iterate, end error) (iterate, error) {
	found := best.gain.Rows > 0
	switch {
	case found && best.change <= tolerance && !errors.Is(end, ErrNotUnique):
		return best, nil
	case !e.isStabilisable():
		return iterate{}, ErrUnstabilisable
	case !found:
		return iterate{}, cmp.Or(e.Err(), fail.NoConvergence("the equation is too ill-conditioned to solve"))
	case errors.Is(end, costs.ErrOverflow), errors.Is(end, ErrNotUnique) && !e.IsDefinite(e.R):
		return iterate{}, end
	case end != nil && !e.isConvex() && e.isAccurate(best):
		return iterate{}, errUnbounded // If there is a least cost, every Newton step stabilises.
	}
	return best, fail.NoConvergence("the equation is so ill-conditioned that the result, "+
		"whose gain does stabilise, is known only to a relative %.1e", best.change)
}

// stabilisingGain returns the gain for unit costs, in units that owe nothing to the true costs:
// those of the state balance A alone, and each control has a unit effect.
func (e *Equation) stabilisingGain() dense.Matrix {
	n, m := e.B.Rows, e.B.Cols
	plain, units := New(e.Run, Problem{
		A: e.A, B: e.Zeros(n, m), Q: e.Zeros(n, n), R: e.Identity(m), Continuous: e.Continuous,
	}).balance()
	rate, scales, effects := 1.0, make([]float64, m), e.Transpose(e.B)
	if size := e.Largest(plain.A); e.Continuous && size > 0 {
		rate = e.RateBound(plain.A, 1e-3*size)
	}
	for j := 0; j < m && e.Live(); j++ {
		floats.Div(effects.Row(j), units)
		scales[j] = rate / cmp.Or(vec.Largest(effects.Row(j)), rate)
		floats.Scale(scales[j], effects.Row(j))
	}
	plain.B, plain.Q = e.Transpose(effects), e.Identity(n)
	gain := plain.correctedGain()
	for j := 0; j < m && e.Live(); j++ {
		floats.Scale(scales[j], gain.Row(j))
		floats.Div(gain.Row(j), units)
	}
	return gain
}

// correctedGain returns the gain from doubling. If rounding has spoilt that so much that it does not stabilise,
// the defect of X solves a Riccati equation of its own, for the closed loop and the residual, which doubling corrects.
func (e *Equation) correctedGain() dense.Matrix {
	const corrections = 4
	x := e.double()
	gain := e.gain(x)
	for range corrections {
		loop := e.closedLoop(gain)
		if _, stable := e.lyapunov(loop, e.Q); stable || !vec.AllFinite(loop.Data) || !e.Live() {
			break
		}
		residual, _ := e.residuals(x, gain)
		weight, _ := e.curvature(x)
		defect := New(e.Run, Problem{A: loop, B: e.B, Q: residual, R: weight, Continuous: e.Continuous})
		x = e.AddScaled(defect.double(), 1, x)
		gain = e.gain(x)
	}
	return gain
}
