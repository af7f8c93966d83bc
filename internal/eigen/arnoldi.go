package eigen

import (
	"cmp"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic/internal/dense"
	"github.com/stochastic/stochastic/internal/vec"
	"github.com/stochastic/stochastic/internal/watch"
)

// Operator is a linear map: it sets dst to the image of x.
type Operator func(dst, x []float64)

// Leading is the modulus of the largest eigenvalue of an operator.
type Leading struct {
	Modulus   float64
	Error     float64 // an estimate that allows for the eigenvalue's condition
	Converged bool    // whether it is good enough, or more work would not help
}

// Search finds the eigenvalues of an operator from the largest modulus down, repeated
// ones included. It runs Arnoldi's method on ever higher powers of the operator, which
// keeps the basis small and parts eigenvalues whose moduli are close.
// See Arnoldi (1951), "The principle of minimized iterations in the solution of the matrix eigenvalue problem".
type Search struct {
	run   *watch.Run
	basis dense.Matrix // orthonormal rows: an invariant subspace, and then a Krylov space
	found int          // the dimension of the first
	seed  uint64

	// Steps, if positive, is the size of one long Krylov space that replaces the rounds of powers. That takes
	// the fewest products, and suits an operator that costs more than a pass over such a basis.
	Steps int
}

// NewSearch starts on n dimensions. Known is nil, or a unit eigenvector to pass over.
func NewSearch(run *watch.Run, n int, known []float64) *Search {
	s := &Search{run: run, basis: dense.Matrix{Cols: n, Stride: n}}
	if known != nil {
		s.scale(s.row(0), 1, known)
		s.found = 1
	}
	return s
}

// scale sets dst to c·x.
func (s *Search) scale(dst []float64, c float64, x []float64) {
	for from, to := range s.run.Pieces(len(x)) {
		floats.ScaleTo(dst[from:to], c, x[from:to])
	}
}

// row returns a row of the basis, and makes room for it if need be.
func (s *Search) row(i int) []float64 {
	if i >= s.basis.Rows {
		grown := dense.New(max(i+10, 3*s.basis.Rows/2), s.basis.Cols)
		s.scale(grown.Data, 1, s.basis.Data)
		s.basis = grown
	}
	return s.basis.Row(i)
}

// orthogonalize takes off x its components along the first len(h) rows, and adds them to h.
func (s *Search) orthogonalize(x, h []float64) {
	minus := make([]float64, len(h))
	rows := s.basis.Slice(0, len(h), 0, len(x))
	dense.MulVec(s.run, minus, rows, x)
	floats.Scale(-1, minus)
	dense.MulAdd(s.run, dense.RowVector(x), dense.RowVector(minus), rows)
	floats.Sub(h, minus)
}

// place makes x the unit row i, orthogonal to those before. It returns its components along all.
func (s *Search) place(i int, x []float64) []float64 {
	h := make([]float64, i+1)
	s.placeWith(h, x)
	return h
}

// placeWith is place for the row len(h)−1, and adds the components to h.
func (s *Search) placeWith(h, x []float64) {
	i, before := len(h)-1, vec.Dot(x, x)
	s.orthogonalize(x, h[:i])
	after := vec.Dot(x, x)
	if after < before/2 { // Only cancellation calls for a second pass.
		s.orthogonalize(x, h[:i])
		after = vec.Dot(x, x)
	}
	h[i] = math.Sqrt(after)
	if h[i] > 0 {
		s.scale(s.row(i), 1/h[i], x)
	} else {
		clear(s.row(i))
	}
}

// combine returns a combination of the Krylov vectors.
func (s *Search) combine(weights []float64) []float64 {
	krylov := s.basis.Slice(s.found, s.found+len(weights), 0, s.basis.Cols)
	return dense.Product(s.run, dense.RowVector(weights), krylov).Data
}

// Next finds the largest eigenvalue that is left, or a complex pair, applying op about budget
// times at most. Rounding errors are relative to norm or to the eigenvalue, whichever is larger.
func (s *Search) Next(op Operator, norm float64, budget int, enough func(Leading) bool) (best Leading) {
	n := s.basis.Cols
	steps := min(n-s.found, 48, max(8, 1<<26/n))
	if s.Steps > 0 {
		steps, budget = min(n-s.found, s.Steps), 0
		s.row(s.found + steps)
	}
	if !s.run.Live() {
		return Leading{Error: math.Inf(1)}
	}
	s.seed++
	start := vec.RandomStart(n, s.seed)
	vec.Shift(-1+0.5/math.Sqrt(float64(n)), start)
	x, y := make([]float64, n), make([]float64, n)
	for power, scale := 1, 1.0; ; power, scale = 4*power+7, best.Modulus {
		s.place(s.found, start)
		h := dense.New(steps+1, steps)
		if power == 1 && n > 100 && norm > 0 && s.Steps == 0 {
			steps /= 5 // This round is seldom the last, except for an inverse.
		}
		for m, checkAt := 1, 10; m <= steps; m++ {
			s.scale(x, 1, s.row(s.found+m-1))
			for k := 0; k < power && s.run.Live(); k++ {
				op(y, x)
				s.Deflate(y)
				s.scale(x, 1/scale, y)
			}
			column := s.place(s.found+m, x)[s.found:]
			if !s.run.Live() {
				return Leading{Error: math.Inf(1)}
			}
			for i, entry := range column {
				h.Row(i)[m-1] = entry
			}
			if m < min(checkAt, steps) && column[m] > 1e-13*max(norm, floats.Norm(column, 2)) {
				continue
			}
			checkAt = m + max(4, 14-m/4)
			if s.Steps > 0 { // The checks cost the cube of the steps.
				checkAt = 2 * m
				if 4*m > steps {
					checkAt = steps
				}
			}
			r, ok := ritz(s.run, h, m)
			if !ok {
				return Leading{Modulus: best.Modulus, Error: math.Inf(1)}
			}
			root := func(x float64) float64 { return scale * math.Pow(x, 1/float64(power)) }
			rounding := 0x1p-52 * max(1, rowNorm(h))
			best = Leading{Modulus: root(cmplx.Abs(r.value))}
			floor := 0x1p-52 * max(norm, best.Modulus) * r.condition
			best.Error = root(cmplx.Abs(r.value)+(r.residual+rounding)*r.condition) - best.Modulus + floor
			best.Converged = enough(best) || best.Error <= 4*floor || r.residual <= 4*rounding || s.found+m == n
			if best.Converged {
				s.lock(r)
				return best
			}
		}
		budget -= power * steps
		start, steps = s.combine(powerIterate(h, steps)), h.Cols
		if budget < (4*power+7)*steps/2 || best.Modulus == 0 {
			return best
		}
	}
}

func rowNorm(h dense.Matrix) (most float64) {
	for i := range h.Rows {
		most = max(most, floats.Norm(h.Row(i), 1))
	}
	return most
}

// lock adds an eigenvector's real and imaginary parts to the invariant subspace.
func (s *Search) lock(r ritzPair) {
	weights := make([]float64, len(r.vector))
	parts := [][]float64{s.combine(cmplxs.Real(weights, r.vector))}
	if imag(r.value) != 0 {
		parts = append(parts, s.combine(cmplxs.Imag(weights, r.vector)))
	}
	for _, x := range parts {
		s.place(s.found, x)
		s.found++
	}
}

// Keep forgets all but the first so many vectors found.
func (s *Search) Keep(count int) { s.found = count }

// Deflate takes off x its part in the subspace found.
func (s *Search) Deflate(x []float64) { s.orthogonalize(x, make([]float64, s.found)) }

// Basis returns one of the orthonormal vectors that span the subspace found. The caller must not change it.
func (s *Search) Basis(i int) []float64 { return s.basis.Row(i) }

// Found returns the number of eigenvalues found, with the known one.
func (s *Search) Found() int { return s.found }

// project returns the matrix whose row i is the image of basis vector i, on the subspace found, and how far
// that is from invariant.
func (s *Search) project(op Operator) (small dense.Matrix, residual float64) {
	small, x := dense.New(s.found, s.found), make([]float64, s.basis.Cols)
	for i := range s.found {
		if !s.run.Live() {
			return small, math.Inf(1)
		}
		op(x, s.basis.Row(i))
		s.orthogonalize(x, small.Row(i))
		residual = max(residual, length(s.run, x))
	}
	return small, residual
}

// Eigenvalues returns those of op on the subspace found, and how far that is from invariant.
func (s *Search) Eigenvalues(op Operator) (values []Value, residual float64) {
	small, residual := s.project(op)
	if residual < math.Inf(1) && s.run.Live() {
		_, exponent := math.Frexp(max(1, vec.Largest(small.Data)))
		unit := math.Ldexp(1, exponent-1)
		vec.Scale(1/unit, small.Data)
		if values, ok := All(s.run, small, residual/unit); ok {
			for k := range values {
				values[k].Z *= complex(unit, 0)
			}
			return values, residual
		}
	}
	return nil, math.Inf(1)
}

// Vectors is the function [Vectors] for an operator, and some of its eigenvalues on the subspace found.
func (s *Search) Vectors(op Operator, values []complex128) [][]complex128 {
	small, _ := s.project(op)
	vectors := Vectors(s.run, dense.New(s.found, s.found).CopyTransposed(small), values)
	for k, weights := range vectors {
		vectors[k] = make([]complex128, s.basis.Cols)
		for i := 0; i < s.found && s.run.Live(); i++ {
			for j, x := range s.basis.Row(i) {
				vectors[k][j] += weights[i] * complex(x, 0)
			}
		}
	}
	return vectors
}

// length returns the Euclidean norm of x, whose square may overflow.
func length(run *watch.Run, x []float64) (norm float64) {
	for from, to := range run.Pieces(len(x)) {
		norm = math.Hypot(norm, floats.Norm(x[from:to], 2))
	}
	return norm
}

// ritzPair is an approximate eigenvalue, and its vector in the Krylov basis.
type ritzPair struct {
	value               complex128
	residual, condition float64
	vector              []complex128
}

// ritz returns the largest eigenvalue of the first m columns of a Hessenberg matrix.
func ritz(run *watch.Run, h dense.Matrix, m int) (r ritzPair, ok bool) {
	square := h.Slice(0, m, 0, m).Clone()
	if !vec.AllFinite(square.Data) {
		return r, false
	}
	unit := cmp.Or(vec.Largest(square.Data), 1)
	vec.Scale(1/unit, square.Data)
	values := spectrum(run, square)
	if values == nil {
		return r, false
	}
	top := slices.MaxFunc(values, func(x, y complex128) int { return cmp.Compare(cmplx.Abs(x), cmplx.Abs(y)) })
	// The transpose is a Hessenberg matrix too, if both its indices run backward.
	f, flipped := newShifted(m), dense.New(m, m).CopyTransposed(square)
	slices.Reverse(flipped.Data)
	right, left := f.vector(square, top, 1), f.vector(flipped, top, 1)
	var overlap complex128
	for i, x := range right {
		overlap += left[m-1-i] * x
	}
	residual := h.Row(m)[m-1] * cmplx.Abs(right[m-1])
	return ritzPair{top * complex(unit, 0), residual, 1 / max(cmplx.Abs(overlap), 1e-100), right}, true
}

// powerIterate returns the direction of the start after m applications, in the Krylov basis.
// Unlike a Ritz vector, it cannot filter out the eigenvalue that is sought.
func powerIterate(h dense.Matrix, m int) []float64 {
	x := []float64{1}
	for k := 1; k <= m; k++ {
		next := make([]float64, k+1)
		for i := range next {
			next[i] = floats.Dot(h.Row(i)[:k], x)
		}
		floats.Scale(1/floats.Norm(next, 2), next)
		x = next
	}
	return x
}
