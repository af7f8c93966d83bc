// Package ascent finds the maximum of a log-likelihood per observation, from its values alone.
// gonum's optimize needs derivatives for a Newton method, and does not choose the steps of differences.
package ascent

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/stochastic/stochastic/internal/fault"
	"github.com/stochastic/stochastic/internal/vec"
)

// Summit is a maximum. The sum of the outer products of its axes is the inverse of the negated Hessian.
type Summit struct {
	At    []float64
	Value float64
	Axes  [][]float64

	precision
}

// Rounding is the noise of a function that is computed to nearly every digit.
const Rounding = 1e-16

const (
	// longest bounds an axis along which the function is flat, in units of the scales.
	longest = 100
	// plainValue is above the logarithm of any float64. The rounding of a larger value of f would swamp the
	// differences, so those are taken of f over a unit that brings it down to this.
	plainValue = 1e3
	maxSteps   = 300
)

// precision holds the thresholds that follow from the noise of a function.
type precision struct {
	// difference is the step of the differences, in units in which the curvature is 1. It is the fourth root of
	// the noise, which balances that against the truncation error of a second difference.
	difference float64
	flat       float64 // the curvature that noise hides from such differences
	settled    float64 // the gain that Newton's step promises once only that step is left to take
}

func precisionOf(noise float64) precision {
	root := math.Sqrt(noise) // What counts as flat must stay below the least curvature that counts as resolved.
	return precision{difference: math.Sqrt(root), flat: min(100*root, 1e-3), settled: max(10*noise, 1e-11)}
}

// Newton climbs from a start at which f is finite. Elsewhere f may be −Inf or NaN. The scales tell roughly how far
// each variable must move to change f by 1, and noise is the size of the jumps in f that its computation causes.
//
// It takes its differences along the axes of the last Hessian, so no scale or correlation costs it accuracy. If f
// rises to a limit at infinity, it stops once that is reached, and that axis is very long. It reports no
// convergence unless what is left to gain is below slack.
func Newton(f func([]float64) float64, start, scales []float64, noise, slack float64) (Summit, error) {
	n := len(start)
	s := Summit{slices.Clone(start), f(start), make([][]float64, n), precisionOf(noise)}
	flat, settled := s.flat, s.settled
	for k := range s.Axes {
		s.Axes[k] = make([]float64, n)
		s.Axes[k][k] = scales[k]
	}
	length := func(v []float64) float64 { return floats.Norm(floats.DivTo(make([]float64, n), v, scales), 2) }
	trust := 2.0 // Steps stay within this many scales, where f is as cheap and as well behaved as at the start.
	for steps := 0; n > 0 && steps < maxSteps && fault.IsFinite(s.Value); steps++ {
		unit := max(1, math.Abs(s.Value)/plainValue)
		slopes, curvatures, ok := s.diagonalize(f, unit)
		if !ok { // The edge of the domain is near.
			for _, axis := range s.Axes {
				floats.Scale(0.1, axis)
			}
			continue
		}
		step, gain, resolved := make([]float64, n), 0.0, true
		for k, axis := range s.Axes {
			curvature := max(math.Abs(curvatures[k]), flat)
			along := slopes[k] / curvature
			if curvatures[k] < -100*flat && math.Abs(along) < 0.01 { // A saddle has no slope to leave by.
				along = math.Copysign(0.01, along)
			}
			floats.AddScaled(step, along, axis)
			gain += along * along * curvature
			// Differences are accurate only along an axis that is within a factor of 10 of its right length.
			resolved = resolved && curvature < 100 && (curvature > 0.01 || length(axis) > longest/2)
		}
		before := s.Value
		if size := length(step); size > trust {
			floats.Scale(trust/size, step)
			trust *= 1.5
		}
		done := resolved && gain < settled
		tolerated := 0.0
		if done { // The last step may gain less than rounding.
			tolerated = settled * unit
		}
		moved := s.advance(f, step, tolerated)
		done = done || resolved && !(s.Value > before) && gain < slack
		for k, axis := range s.Axes {
			stretch := 1 / math.Sqrt(max(math.Abs(curvatures[k]), flat))
			if !done { // A small curvature holds only nearby, so an axis grows by degrees.
				stretch = min(stretch, 10, longest/length(axis))
			} else {
				stretch /= math.Sqrt(unit)
			}
			floats.Scale(stretch, axis)
		}
		if done {
			return s, nil
		}
		if resolved && !moved {
			break
		}
	}
	if n == 0 && fault.IsFinite(s.Value) {
		return s, nil
	}
	return s, fault.Internal.NoConvergence("the search found no maximum of the likelihood")
}

// advance takes as much of a step as raises f, or lowers it by less than is tolerated.
func (s *Summit) advance(f func([]float64) float64, step []float64, tolerated float64) bool {
	for share := 1.0; share > 1e-9; share /= 3 {
		at := vec.AddScaled(make([]float64, len(step)), s.At, share, step)
		if value := f(at); value < math.Inf(1) && value > s.Value-tolerated {
			s.At, s.Value = at, value
			return true
		}
	}
	return false
}

// diagonalize turns the axes to the eigenvectors of the Hessian, and returns the slope and the downward curvature
// along each, for f in the given unit. It is not ok if f is not finite nearby.
func (s *Summit) diagonalize(f func([]float64) float64, unit float64) (slopes, curvatures []float64, ok bool) {
	n, difference := len(s.At), s.difference
	at := make([]float64, n)
	differences := func(axis []float64) (first, second float64) {
		up := f(vec.AddScaled(at, s.At, difference, axis)) - s.Value
		down := f(vec.AddScaled(at, s.At, -difference, axis)) - s.Value
		return (up - down) / (2 * difference * unit), -(up + down) / (difference * difference * unit)
	}
	gradient, hessian, both := make([]float64, n), mat.NewSymDense(n, nil), make([]float64, n)
	for i, axis := range s.Axes {
		slope, curvature := differences(axis)
		gradient[i] = slope
		hessian.SetSym(i, i, curvature)
		for j := range i {
			_, diagonal := differences(floats.AddTo(both, axis, s.Axes[j]))
			hessian.SetSym(i, j, (diagonal-curvature-hessian.At(j, j))/2)
		}
	}
	var eigen mat.EigenSym
	if !vec.AllFinite(hessian.RawSymmetric().Data) || !eigen.Factorize(hessian, true) {
		return nil, nil, false
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	axes := make([][]float64, n)
	slopes = make([]float64, n)
	for k := range axes {
		axes[k] = make([]float64, n)
		for i, axis := range s.Axes {
			floats.AddScaled(axes[k], vectors.At(i, k), axis)
			slopes[k] += vectors.At(i, k) * gradient[i]
		}
	}
	s.Axes = axes
	return slopes, eigen.Values(nil), true
}

// Errors returns the standard error of each entry of g at the summit, for a single observation.
func (s Summit) Errors(g func([]float64) []float64, scales []float64) []float64 {
	errors, at := make([]float64, len(g(s.At))), make([]float64, len(s.At))
	for _, axis := range s.Axes {
		// Along a long axis, g is straight only within a small part of the scales.
		step := s.difference / max(1, floats.Norm(floats.DivTo(at, axis, scales), 2))
		up := g(vec.AddScaled(slices.Clone(at), s.At, step, axis))
		down := g(vec.AddScaled(at, s.At, -step, axis))
		for i := range errors {
			errors[i] = math.Hypot(errors[i], (up[i]-down[i])/(2*step))
		}
	}
	return errors
}
