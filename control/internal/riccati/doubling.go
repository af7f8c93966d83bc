package riccati

import (
	"cmp"
	"math"

	"github.com/stochastic/stochastic/internal/dense"
)

// span is the best control over some time, as one step: if the cost to go after it is X,
// that before it is H + AᵀX(I + GX)⁻¹A.
type span struct {
	dense.Algebra
	a, g, h dense.Matrix
	// drift, if set, is the diagonal of A less 1. Over a short time that of a slow mode is lost in A itself.
	drift []float64

	square, solved, moved dense.Matrix // room for doubling
}

func (s span) before(x dense.Matrix) dense.Matrix {
	moved := s.Divide(dense.AddIdentity(s.Product(s.g, x), 1), s.a)[0]
	return s.Symmetrize(s.PlusProduct(s.h, s.Transpose(s.a), s.Product(x, moved)))
}

// addSymmetric adds a·b to c, where both are symmetric, and returns c.
func (s span) addSymmetric(c, a, b dense.Matrix) dense.Matrix {
	if s.Live() {
		dense.Multiply(s.Run, dense.Upper, c, a, b)
	}
	return c.Mirror(s.Run)
}

// escapes reports whether the cost falls without bound within the span, if that after it is x. It does
// unless I + CᵀxC is positive definite, where G = CCᵀ.
func (s span) escapes(x dense.Matrix) bool {
	terms, weights := dense.OuterProducts(s.Run, s.g)
	hessian := s.Product(terms, s.Product(x, s.Transpose(terms)))
	for k, weight := range weights {
		hessian.Row(k)[k] += 1 / weight
	}
	return !s.IsDefinite(hessian)
}

// twice makes s the span of twice the time. If last, only H is brought up to date.
func (s *span) twice(last bool) {
	n := s.a.Rows
	if s.square.Rows == 0 {
		s.square, s.solved, s.moved = s.Zeros(n, n), s.Zeros(n, 2*n), s.Zeros(n, 2*n)
	}
	if !s.Live() {
		return
	}
	ma, mg := s.solved.Slice(0, n, 0, n), s.solved.Slice(0, n, n, 2*n) // (I + GH)⁻¹ times A and G
	clear(s.square.Data)
	factors, ok := dense.NewLU(s.Run, dense.AddIdentity(s.AddProduct(s.square, s.g, s.h), 1))
	if !ok {
		s.h = s.Scaled(math.NaN(), s.h)
		return
	}
	s.Copy(ma, s.a)
	if last {
		factors.Solve(s.Run, ma)
	} else {
		s.Copy(mg, s.g)
		factors.Solve(s.Run, s.solved)
	}
	clear(s.square.Data)
	pull := s.AddProduct(s.square, s.h, ma)
	dense.Multiply(s.Run, dense.TransposeA|dense.Upper, s.h, s.a, pull)
	s.h.Mirror(s.Run)
	if last {
		return
	}
	for i := 0; i < len(s.drift) && s.Live(); i++ {
		first := s.drift[i]
		second := first - diagonalEntry(s.g, pull, i, -1)
		s.drift[i] = first + second + first*second + diagonalEntry(s.a, ma, i, i)
	}
	clear(s.moved.Data)
	s.AddProduct(s.moved, s.a, s.solved)
	dense.Multiply(s.Run, dense.TransposeB|dense.Upper, s.g, s.moved.Slice(0, n, n, 2*n), s.a)
	s.g.Mirror(s.Run)
	s.Copy(s.a, s.moved.Slice(0, n, 0, n))
	s.reconcile()
}

// reconcile takes each diagonal entry of A from the drift, unless that is so large that A knows it as well.
func (s *span) reconcile() {
	for i, drift := range s.drift {
		if entry := &s.a.Row(i)[i]; math.Abs(drift) < 0.25 {
			*entry = 1 + drift
		} else {
			s.drift[i] = *entry - 1
		}
	}
}

// diagonalEntry returns entry (i, i) of a·b, with one term of its sum left out, or none if that is −1.
func diagonalEntry(a, b dense.Matrix, i, without int) (sum float64) {
	for k, x := range a.Row(i) {
		if k != without {
			sum += x * b.Row(k)[i]
		}
	}
	return sum
}

// double returns the cost of an ever longer time, by the structure-preserving doubling algorithm.
// If that does not settle, the result is whatever it reached.
// See Chu, Fan and Lin (2005), "A structure-preserving doubling algorithm for continuous-time algebraic Riccati
// equations".
func (e *Equation) double() dense.Matrix {
	shifted, shift := *e, 0.0
	if !e.Continuous && !e.IsDefinite(e.R) {
		// X − γI solves an equation whose R is R + γBᵀB.
		shift = cmp.Or(e.Largest(e.Q), 1)
		final := e.Scaled(shift, e.Identity(e.A.Rows))
		shifted.R, shifted.S = e.curvature(final)
		shifted.Q = dense.AddIdentity(e.Symmetrize(e.AddScaled(e.turn(final, e.A), 1, e.Q)), -shift)
	}
	s := shifted.standardForm()
	if e.Continuous {
		s = s.cayley()
	}
	return dense.AddIdentity(s.settle(64), shift)
}

// hamiltonian takes the matrices of a span for those of a continuous system. It returns
// [−A G; H Aᵀ], which moves the state and the gradient of the cost back in time.
func (s span) hamiltonian() dense.Matrix {
	n := s.a.Rows
	m := s.Zeros(2*n, 2*n)
	for k, block := range []dense.Matrix{s.Scaled(-1, s.a), s.g, s.h, s.Transpose(s.a)} {
		s.Copy(quarter(m, k), block)
	}
	return m
}

// quarter returns a view of one of four blocks, counted in reading order.
func quarter(m dense.Matrix, k int) dense.Matrix {
	n := m.Rows / 2
	return m.Slice(k/2*n, k/2*n+n, k%2*n, k%2*n+n)
}

// cayley takes the matrices of a span for those of a continuous system, and returns a
// discrete one with the same cost over an infinite time.
func (s span) cayley() span {
	// Any shift beyond the eigenvalues of A gives the same cost. One near the fastest rate takes the fewest rounds.
	shift := 1.25 * s.RateBound(s.hamiltonian(), 1e-9*s.Largest(s.a)+negligible)
	shifted, g, h := dense.AddIdentity(s.Scaled(1/shift, s.a), -1), s.Scaled(1/shift, s.g), s.Scaled(1/shift, s.h)
	n := s.a.Rows
	identity := s.Identity(n)
	inverse := s.Divide(s.Clone(shifted), identity)[0]
	reach := s.Product(inverse, g)
	w := s.Scaled(2, s.Divide(s.PlusProduct(s.Transpose(shifted), h, reach), identity)[0])
	return span{
		Algebra: s.Algebra,
		a:       dense.AddIdentity(s.Transpose(w), 1),
		g:       s.addSymmetric(s.Zeros(n, n), reach, w),
		h:       s.addSymmetric(s.Zeros(n, n), w, s.Product(h, inverse)),
	}
}

// shortSpan returns the span of a continuous system for a time halved so often that Taylor's series converges fast.
func (e *Equation) shortSpan(time float64) (s span, halvings int) {
	m := e.standardForm().hamiltonian()
	_, halvings = math.Frexp(2 * time * e.RateBound(m, 0.125/time))
	halvings = max(halvings, 0)
	m = e.Scaled(math.Ldexp(time, -halvings), m)
	flow, change := e.Identity(m.Rows), dense.Matrix{}
	for k := dense.TaylorDegree; k > 0; k-- {
		change = e.Product(e.Scaled(1/float64(k), m), flow)
		flow = dense.AddIdentity(e.Clone(change), 1)
	}
	s.Algebra = e.Algebra
	// A is the inverse of the first quarter. Since the flow is symplectic it is also this, which with no control
	// is the series itself, and so keeps each zero.
	inverse := e.Divide(e.Clone(quarter(flow, 0)), e.Identity(e.A.Rows))[0]
	s.a = e.Transpose(quarter(flow, 3))
	dense.Multiply(e.Run, dense.Subtract|dense.TransposeA, s.a, quarter(flow, 1), e.Product(quarter(flow, 2), inverse))
	s.g = e.Symmetrize(e.Product(s.a, quarter(flow, 1)))
	s.h = e.Symmetrize(e.Product(quarter(flow, 2), s.a))
	for i := 0; i < s.a.Rows && e.Live(); i++ {
		s.drift = append(s.drift, -diagonalEntry(s.a, change, i, -1))
	}
	s.reconcile()
	return s, halvings
}

// explodes reports whether A has an eigenvalue well above 1. The trace of its square
// shows that in any units, and ignores the polynomial growth of integrators. A growth of ten
// costs at most two digits; a lower limit would only take more repeats.
func (s span) explodes() bool {
	return math.Abs(s.Inner(s.a, s.Transpose(s.a))) > 100*float64(s.a.Rows)
}
