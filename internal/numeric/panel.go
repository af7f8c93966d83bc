package numeric

import (
	"math"
	"sync"
)

// Panel is the values of a function at the [Nodes] of an interval, which stand for a polynomial.
type Panel [degree + 1]float64

// panelRules returns the rows that integrate a panel up to each node, and those that give its two
// highest coefficients on Legendre's polynomials.
var panelRules = sync.OnceValues(func() (*[degree + 1]Panel, *[2]Panel) {
	nodes, weights := lobatto()
	var partial [degree + 1]Panel
	var highest [2]Panel
	for i, end := range nodes {
		for j := range nodes {
			Nodes(0, end, func(x, weight float64) {
				for k, node := range nodes {
					if k != j {
						weight *= (x - node) / (nodes[j] - node)
					}
				}
				partial[i][j] += weight
			})
		}
		value, before := legendre(2*end - 1)
		highest[0][i], highest[1][i] = (2*degree-1)*weights[i]*before, degree*weights[i]*value
	}
	partial[0], partial[degree] = Panel{}, Panel(weights)
	return &partial, &highest
})

func (p *Panel) dot(q *Panel) (sum float64) {
	for i := range p {
		sum += p[i] * q[i]
	}
	return sum
}

// Integral returns factor times the integral from the start up to each node, for an interval of length 1.
func (p *Panel) Integral(factor float64) (partial Panel) {
	rows, _ := panelRules()
	for i := range partial {
		partial[i] = factor * p.dot(&rows[i])
	}
	return partial
}

// Roughness estimates how far the polynomial is from the function.
func (p *Panel) Roughness() float64 {
	_, rows := panelRules()
	return math.Abs(p.dot(&rows[0])) + math.Abs(p.dot(&rows[1]))
}

// Slope returns the derivative of f at x, by differences of sixth order with a step of h.
func Slope(f func(float64) float64, x, h float64) float64 {
	h = (x + h) - x
	return (45*(f(x+h)-f(x-h)) - 9*(f(x+2*h)-f(x-2*h)) + (f(x+3*h) - f(x-3*h))) / (60 * h)
}
