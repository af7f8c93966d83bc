// Package numeric integrates and inverts functions of one variable to a tolerance.
// gonum has only fixed rules for the first, and nothing for the second.
package numeric

import (
	"math"
	"sync"

	"github.com/stochastic/stochastic/internal/watch"
)

const degree = 12

// legendre returns Legendre's polynomial of that degree at x, and the one before.
func legendre(x float64) (value, before float64) {
	value, before = x, 1
	for n := 2.0; n <= degree; n++ {
		value, before = ((2*n-1)*x*value-(n-1)*before)/n, value
	}
	return value, before
}

// lobatto returns the Gauss-Lobatto rule from 0 to 1. Unlike Gauss's own, it has nodes at the ends,
// so no step or kink can hide there. Those two are a hair inside, where the function is finite.
var lobatto = sync.OnceValues(func() (nodes, weights []float64) {
	for k := range degree + 1 {
		x := -math.Cos(math.Pi * float64(k) / degree)
		var value, before float64
		for range 30 { // Newton's method, on the slope of Legendre's polynomial
			value, before = legendre(x)
			x -= (x*value - before) / ((degree + 1) * value)
		}
		nodes = append(nodes, max(1e-13, min((1+x)/2, 1-1e-13)))
		weights = append(weights, 1/(degree*(degree+1)*value*value))
	}
	return nodes, weights
})

// Nodes calls f on each node and weight of a rule of degree 23 from lo to hi.
func Nodes(lo, hi float64, f func(x, weight float64)) {
	nodes, weights := lobatto()
	for k, node := range nodes {
		f(lo+(hi-lo)*node, (hi-lo)*weights[k])
	}
}

// Integral is an integral with the integral of the absolute value, and an estimate of its error.
type Integral struct{ Value, Size, Error float64 }

// Within reports whether the error is at most tolerance times the size.
func (i Integral) Within(tolerance float64) bool { return i.Error <= tolerance*i.Size }

// Plus returns the sum of two integrals.
func (i Integral) Plus(j Integral) Integral {
	return Integral{i.Value + j.Value, i.Size + j.Size, i.Error + j.Error}
}

type piece struct {
	lo, hi float64
	Integral
}

// Integrate integrates f from the first of some increasing breaks to the last, by adaptive Gauss-Lobatto quadrature
// (as Gander and Gautschi, 2000, "Adaptive quadrature - revisited", do with a shorter rule). It halves the worst
// pieces until the result is within the tolerance, or it has halved about so many. It may miss a feature much narrower
// than its piece. If the run is cancelled, the error is +Inf.
func Integrate(run *watch.Run, f func(float64) float64, breaks []float64, tolerance float64, halvings int) Integral {
	rule := func(lo, hi float64) piece {
		p := piece{lo: lo, hi: hi}
		if !run.Live() {
			return p
		}
		Nodes(lo, hi, func(x, weight float64) {
			y := f(x)
			p.Value, p.Size, p.Error = p.Value+weight*y, p.Size+weight*math.Abs(y), max(p.Error, weight*math.Abs(y))
		})
		if p.Error < p.Size/2 { // Otherwise one node is most of the piece, as at a pole, and none of it is trusted.
			p.Error = 0
		}
		return p
	}
	halve := func(p piece) (left, right piece) {
		mid := p.lo/2 + p.hi/2
		left, right = rule(p.lo, mid), rule(mid, p.hi)
		change := math.Abs(left.Value+right.Value-p.Value) / 2
		left.Error, right.Error = left.Error+change, right.Error+change
		return left, right
	}
	var all, added []piece
	for k := 1; k < len(breaks); k++ {
		if breaks[k] > breaks[k-1] {
			left, right := halve(rule(breaks[k-1], breaks[k]))
			all = append(all, left, right)
		}
	}
	for run.Live() {
		var total Integral
		for _, p := range all {
			total = total.Plus(p.Integral)
		}
		if total.Within(tolerance) || halvings <= 0 || !(total.Size <= math.MaxFloat64) {
			return total
		}
		for k, p := range all {
			if p.Error*float64(len(all)) >= total.Error/2 {
				left, right := halve(p)
				all[k], halvings = left, halvings-1
				added = append(added, right)
			}
		}
		all, added = append(all, added...), added[:0]
	}
	return Integral{Error: math.Inf(1)}
}
