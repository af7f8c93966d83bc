package control

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic/internal/matrix"
)

// span is the best control over some time, as one step: if the cost to go after it is X,
// that before it is H + AᵀX(I + GX)⁻¹A.
type span struct{ a, g, h dense }

func (s span) before(x dense) dense {
	moved := divide(addIdentity(matrix.Product(s.g, x), 1), s.a)[0]
	return symmetrize(plusProduct(s.h, transpose(s.a), matrix.Product(x, moved)))
}

// twice returns the span of twice the time.
func (s span) twice() span {
	solved, back := divide(addIdentity(matrix.Product(s.g, s.h), 1), s.a, s.g), transpose(s.a)
	return span{
		matrix.Product(s.a, solved[0]),
		symmetrize(plusProduct(s.g, matrix.Product(s.a, solved[1]), back)),
		symmetrize(plusProduct(s.h, back, matrix.Product(s.h, solved[0]))),
	}
}

// double returns the cost of an ever longer time, and whether it settled.
func (e *riccati) double() (x dense, settled bool) {
	s := span{e.a, e.reach(), e.q}
	if e.continuous {
		s = s.cayley()
	}
	for range 64 {
		last := s.h
		if s = s.twice(); !allFinite(s.h.Data) {
			break
		}
		// A mode that is slow and cheap adds little to H, but shows in A.
		if isNear(last, s.h, 1e-16) || isNear(last, s.h, 1e-8) && largest(s.a.Data) < 1e-8 {
			return s.h, true
		}
	}
	return s.h, false
}

// hamiltonian takes the matrices of a span for those of a continuous system. It returns
// [−A G; H Aᵀ], which moves the state and the gradient of the cost back in time.
func (s span) hamiltonian() dense {
	n := s.a.Rows
	m := matrix.NewDense(2*n, 2*n)
	for k, block := range []dense{scaled(-1, s.a), s.g, s.h, transpose(s.a)} {
		quarter(m, k).Copy(block)
	}
	return m
}

// quarter returns a view of one of four blocks, counted in reading order.
func quarter(m dense, k int) dense {
	n := m.Rows / 2
	return m.Slice(k/2*n, k/2*n+n, k%2*n, k%2*n+n)
}

// cayley takes the matrices of a span for those of a continuous system, and returns a
// discrete one with the same cost over an infinite time.
func (s span) cayley() span {
	m := s.hamiltonian()
	shift := 1.25 * pace(m, 1e-9*largest(s.a.Data)+negligible)
	shifted, g, h := addIdentity(scaled(1/shift, s.a), -1), scaled(1/shift, s.g), scaled(1/shift, s.h)
	identity := matrix.Identity(s.a.Rows)
	inverse := divide(shifted.Clone(), identity)[0]
	reach := matrix.Product(inverse, g)
	w := scaled(2, divide(plusProduct(transpose(shifted), h, reach), identity)[0])
	return span{addIdentity(transpose(w), 1), symmetrize(matrix.Product(reach, w)), symmetrize(matrix.Product(w, matrix.Product(h, inverse)))}
}

// span returns a span of a continuous system that makes up some time when it is repeated. It is
// repeated more than once only if doubling it would let a mode that costs nothing grow too far.
func (e *riccati) span(time float64) (s span, repeats float64) {
	m := span{e.a, e.reach(), e.q}.hamiltonian()
	_, halvings := math.Frexp(2 * time * pace(m, 0.125/time))
	halvings = max(halvings, 0)
	floats.Scale(math.Ldexp(time, -halvings), m.Data)
	flow := matrix.Identity(m.Rows)
	for k := taylorDegree; k > 0; k-- {
		flow = addIdentity(matrix.Product(scaled(1/float64(k), m), flow), 1)
	}
	s.a = divide(quarter(flow, 0).Clone(), matrix.Identity(e.a.Rows))[0]
	s.g, s.h = symmetrize(matrix.Product(s.a, quarter(flow, 1))), symmetrize(matrix.Product(quarter(flow, 2), s.a))
	for ; halvings > 0 && !s.explodes(); halvings-- {
		s = s.twice()
	}
	return s, math.Ldexp(1, halvings)
}

// explodes reports whether A has an eigenvalue well above 1. The trace of its square
// shows that in any units, and ignores the polynomial growth of integrators.
func (s span) explodes() bool {
	return math.Abs(floats.Dot(s.a.Data, transpose(s.a).Data)) > 100*float64(s.a.Rows)
}
