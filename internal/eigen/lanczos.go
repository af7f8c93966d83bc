package eigen

import (
	"math"

	"github.com/stochastic/stochastic/internal/vec"
	"github.com/stochastic/stochastic/internal/watch"
)

// Lanczos is [Search.Next] for a symmetric operator of norm at most 1. It keeps only
// three vectors, so it can run long enough to part eigenvalues that crowd together. See Lanczos (1950),
// "An iteration method for the solution of the eigenvalue problem of linear differential and integral operators".
func Lanczos(run *watch.Run, op Operator, n int, known []float64, budget int, enough func(Leading) bool) Leading {
	previous, current, next := make([]float64, n), vec.RandomStart(n, 1), make([]float64, n)
	vec.Shift(-1+0.5/math.Sqrt(float64(n)), current)
	unit := func(x []float64) float64 {
		if known != nil {
			vec.AddScaled(x, x, -vec.Dot(known, x), known)
		}
		norm := math.Sqrt(vec.Dot(x, x))
		vec.Scale(1/norm, x)
		return norm
	}
	unit(current)
	const breakdown = 1e-14
	var t tridiagonal
	best, beta := Leading{Error: math.Inf(1)}, 0.0
	for m, checkAt := 1, 8; ; m++ {
		op(next, current)
		if !run.Live() {
			return Leading{Error: math.Inf(1)}
		}
		vec.AddScaled(next, next, -beta, previous)
		alpha := vec.Dot(next, current)
		vec.AddScaled(next, next, -alpha, current)
		beta = unit(next)
		previous, current, next = current, next, previous
		t.diagonal, t.beside = append(t.diagonal, alpha), append(t.beside, beta)
		if m < min(checkAt, budget) && beta > breakdown {
			continue
		}
		checkAt = m + 2 + m/16
		top, topResidual := t.extreme(1)
		bottom, bottomResidual := t.extreme(-1)
		modulus := max(top, bottom)
		bound := max(top+topResidual, bottom+bottomResidual) - modulus + 0x1p-50
		if bound < best.Error || modulus > best.Modulus+best.Error {
			best = Leading{Modulus: modulus, Error: bound}
			best.Converged = enough(best) || bound <= 10*breakdown
		}
		if best.Converged || m >= budget || beta <= breakdown {
			return best
		}
	}
}

// tridiagonal is an operator in the Lanczos basis. The last entry beside leads out of it.
type tridiagonal struct{ diagonal, beside []float64 }

// extreme returns the largest eigenvalue of sign times the matrix, and its residual.
func (t tridiagonal) extreme(sign float64) (value, residual float64) {
	lo, hi := -2.0, 2.0
	for range 58 {
		// Above every eigenvalue, all pivots are positive.
		mid, pivot, beside := (lo+hi)/2, 1.0, 0.0
		for k := 0; k < len(t.diagonal) && pivot > 0; k++ {
			pivot, beside = mid-sign*t.diagonal[k]-beside*beside/pivot, t.beside[k]
		}
		if pivot > 0 {
			hi = mid
		} else {
			lo = mid
		}
	}
	// The eigenvector grows toward its first entry, so the recurrence is stable from the last.
	last := len(t.diagonal) - 1
	entry, after, squares := 1.0, 0.0, 1.0
	for k := last; ; k-- {
		excess := (lo-sign*t.diagonal[k])*entry - t.beside[k]*after
		if squares > 1e100 {
			return lo, 0
		}
		if k == 0 {
			return lo, math.Hypot(excess, t.beside[last]) / math.Sqrt(squares)
		}
		entry, after = excess/t.beside[k-1], entry
		squares += entry * entry
	}
}
