package riccati

import (
	"errors"
	"math"

	"github.com/stochastic/stochastic/control/internal/costs"
	"github.com/stochastic/stochastic/internal/dense"
	"github.com/stochastic/stochastic/internal/vec"
)

// FlowBack returns the regulators of a continuous system at so many even times before the cost x.
func (e *Equation) FlowBack(x dense.Matrix, horizon float64, steps int) ([]Regulator, error) {
	stages := make([]Regulator, steps)
	step := horizon / float64(steps)
	err := e.flowBack(stages, x, step, 1)
	// Rounding grows with the fastest rate times the horizon. Below 10³ it is far within the tolerance, and a check
	// would only cost time.
	if horizon*e.RateBound(e.standardForm().hamiltonian(), 1/horizon) > 1e3 && !errors.Is(err, errUnsettled) {
		again := make([]Regulator, steps)
		if err == nil && (e.flowBack(again, x, step, 3) != nil || !e.agree(stages, again)) {
			err = errStiff
		}
		if err != nil {
			if aligned := e.flowAligned(x, step, steps); aligned != nil {
				return aligned, nil
			}
		}
	}
	if err != nil && !errors.Is(err, errStiff) {
		return nil, err
	}
	return stages, err
}

var (
	errStiff     = fail.NoConvergence("the problem is so stiff that rounding leaves fewer than seven digits")
	errUnsettled = fail.TooLarge("the cost has not settled after very many growth times of an unstable mode, " +
		"which costs nothing or too little to tell from rounding")
)

// flowBack fills in the regulators of a continuous system before the cost x, and crosses each step in so many parts.
func (e *Equation) flowBack(stages []Regulator, x dense.Matrix, step, parts float64) error {
	span, halvings := e.shortSpan(step / parts)
	convex := e.isConvex() && IsSemidefinite(e.Algebra, x)
	// The span is repeated, not doubled, once that would let a mode that costs nothing grow too far.
	for ; halvings > 0 && e.Live() && !span.explodes() && (convex || !span.escapes(span.h)); halvings-- {
		span.twice(false)
	}
	repeats := math.Ldexp(parts, halvings)
	budget := parts * 1e10 / (math.Pow(float64(x.Rows), 3) + 2000)
	for k := len(stages) - 1; k >= 0 && e.Live(); k-- {
		for done := 0.0; done < repeats && e.Live(); done++ {
			if !convex && span.escapes(x) {
				return errUnbounded
			}
			last := x
			x = span.before(x)
			if !vec.AllFinite(x.Data) {
				return costs.ErrOverflow
			}
			if e.distance(e.AddScaled(e.Clone(last), -1, x), x, 0) <= 2*roundoff {
				break
			}
			budget -= min(math.Floor(done/parts), 1)
			if budget < 0 {
				return errUnsettled
			}
		}
		stages[k] = Regulator{e.gain(x).Gonum(), e.Clone(x).Gonum()}
	}
	return e.Err()
}
