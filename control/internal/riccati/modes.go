package riccati

import (
	"cmp"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic/internal/dense"
	"github.com/stochastic/stochastic/internal/eigen"
	"github.com/stochastic/stochastic/internal/vec"
)

// This file finds the modes that rule out a stabilising solution, from the data alone. Feedback moves every
// eigenvalue but those of the modes that it cannot reach, so a random feedback leaves just those in place.

// rounded is a matrix with the magnitudes of the terms of each entry, to which its errors are proportional.
type rounded struct{ value, size dense.Matrix }

// dataRounding is the relative error that the products that made a matrix of order n may leave in it.
func dataRounding(n int) float64 { return 64 * roundoff * float64(n) }

// isStabilisable reports whether the control reaches every mode that is not stable.
func (e *Equation) isStabilisable() bool {
	open := rounded{e.A, e.Abs(e.A)}
	closed := e.randomLoop(open, rounded{e.B, e.Abs(e.B)})
	before, after := e.spectrum(open.value), e.spectrum(closed.value)
	shift := func(z complex128) float64 {
		least := math.Inf(1)
		if e.growth(z) > 0 && e.Live() {
			for _, old := range before {
				least = min(least, cmplx.Abs(z-old))
			}
		}
		return least
	}
	for _, z := range clusters(after, shift) {
		if e.growth(z) > 0 && e.isEigenvalue(z, open) && e.isEigenvalue(z, closed) {
			return false
		}
	}
	return !e.sharesMarginalMode(open, closed, after)
}

// hasFreeMarginalMode reports whether a mode on the edge of stability costs nothing.
func (e *Equation) hasFreeMarginalMode() bool {
	a, cost := e.A, e.Q
	if e.Largest(e.S) > 0 {
		if !e.IsDefinite(e.R) {
			return false
		}
		s := e.standardForm()
		a, cost = s.a, s.h
	}
	open := rounded{e.Transpose(a), e.Transpose(e.AddScaled(e.Abs(a), 1, e.Abs(e.A)))}
	closed := e.randomLoop(open, rounded{cost, e.AddScaled(e.Abs(cost), 1, e.Abs(e.Q))})
	return e.sharesMarginalMode(open, closed, e.spectrum(closed.value))
}

// randomLoop returns A + BK for a random K, which changes each column by about the size that it has.
func (e *Equation) randomLoop(a, b rounded) rounded {
	n, m := b.value.Rows, b.value.Cols
	rates, slowest := make([]float64, n), math.Inf(1)
	for j, columns := 0, e.Transpose(a.size); j < n && e.Live(); j++ {
		rates[j] = vec.Largest(columns.Row(j))
		slowest = min(slowest, cmp.Or(rates[j], slowest))
	}
	for j, rate := range rates {
		if !e.Continuous || math.IsInf(slowest, 1) {
			rate = max(rate, 1)
		}
		rates[j] = cmp.Or(rate, slowest)
	}
	gain := e.Zeros(m, n)
	for j, columns := 0, e.Transpose(b.size); j < m && e.Live(); j++ {
		row := vec.RandomStart(n, uint64(j))
		vec.Shift(-0.75, row) // Their mean is 1, so that even one alone is not 0.
		floats.ScaleTo(gain.Row(j), 1/cmp.Or(vec.Largest(columns.Row(j)), 1), floats.MulTo(row, row, rates))
	}
	return rounded{e.PlusProduct(a.value, b.value, gain), e.PlusProduct(a.size, b.size, e.Abs(gain))}
}

// spectrum returns the eigenvalues, or none if it cannot find them.
func (e *Equation) spectrum(a dense.Matrix) []complex128 {
	if !vec.AllFinite(a.Data) || !e.Live() {
		return nil
	}
	norm := max(e.Largest(a), negligible)
	values := eigen.Spectrum(e.Run, e.Scaled(1/norm, a))
	for k := range values {
		values[k] *= complex(norm, 0)
	}
	return values
}

// growth is positive for an unstable eigenvalue, and 0 on the edge of stability.
func (e *Equation) growth(z complex128) float64 {
	if e.Continuous {
		return real(z)
	}
	return cmplx.Abs(z) - 1
}

// clusters returns the eigenvalue of least score, and the mean of each cluster about it.
// Rounding splits a defective eigenvalue widely, but keeps the mean. A cluster ends at a gap of four times its
// radius, which is twice its diameter; each mean is only a candidate, which the caller tests.
func clusters(values []complex128, score func(complex128) float64) (means []complex128) {
	if len(values) == 0 {
		return nil
	}
	centre := slices.MinFunc(values, func(y, z complex128) int { return cmp.Compare(score(y), score(z)) })
	away := func(z complex128) float64 { return cmplx.Abs(z - centre) }
	slices.SortFunc(values, func(y, z complex128) int { return cmp.Compare(away(y), away(z)) })
	var sum complex128
	for k, z := range values {
		sum += z
		if k+1 < len(values) && away(values[k+1]) <= 4*away(z) {
			continue
		}
		means = append(means, sum/complex(float64(k+1), 0))
	}
	return means
}

// sharesMarginalMode reports whether two matrices have an eigenvalue on the edge of stability in common.
// The values are the eigenvalues of the second.
func (e *Equation) sharesMarginalMode(open, closed rounded, values []complex128) bool {
	for _, z := range clusters(values, func(z complex128) float64 { return math.Abs(e.growth(z)) }) {
		edge := complex(0, imag(z))
		if !e.Continuous {
			edge = cmplx.Rect(1, cmplx.Phase(z))
		}
		// Far from the edge, the dearer tests need not be made.
		isNear := math.Abs(e.growth(z)) <= halfPrecision*e.Largest(closed.size)
		if isNear && e.isEigenvalue(edge, open) && e.isEigenvalue(edge, closed) {
			return true
		}
	}
	return false
}

// isEigenvalue reports whether rounding could make z an eigenvalue.
func (e *Equation) isEigenvalue(z complex128, a rounded) bool {
	n := a.value.Rows
	shifted := rounded{e.Zeros(2*n, 2*n), e.Zeros(2*n, 2*n)} // the real form of a − zI
	for _, k := range []int{0, 3} {
		dense.AddIdentity(e.Copy(quarter(shifted.value, k), a.value), -real(z))
		dense.AddIdentity(e.Copy(quarter(shifted.size, k), a.size), cmplx.Abs(z))
	}
	dense.AddIdentity(quarter(shifted.value, 1), imag(z))
	dense.AddIdentity(quarter(shifted.value, 2), -imag(z))
	return e.isSingular(shifted, dataRounding(n))
}

// isSingular reports whether changes of up to rounding·size could make a matrix singular, by the spectral
// radius of |a⁻¹|·size, which no change of units affects. It overwrites the matrix.
func (e *Equation) isSingular(a rounded, rounding float64) bool {
	growth := e.Product(e.Abs(e.Divide(a.value, e.Identity(a.value.Rows))[0]), a.size)
	return !vec.AllFinite(growth.Data) || e.RateBound(growth, 1)*rounding >= 1
}
