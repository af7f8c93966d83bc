// Package logquad integrates a positive function that is given by its logarithm, over one interval or many.
// Each integral keeps its relative accuracy, however far in a tail it lies.
package logquad

import (
	"math"
	"sync"

	"github.com/stochastic/stochastic/internal/numeric"
	"github.com/stochastic/stochastic/internal/special"
	"github.com/stochastic/stochastic/internal/vec"
)

// Table halves an interval into panels as far as the integrals that are asked for need, and keeps them.
// So a batch of integrals costs few values of the function, which must have a single peak or be smooth.
// The zero value is ready for [Table.Reset].
type Table struct {
	logf      func(x float64) float64
	tolerance float64
	panels    []panel
	budget    int // the panels that the present integral may still add

	logScale, sum float64 // the integral so far is sum·exp(logScale)
}

// panel stands for the function from lo to hi, as exp(top) times a polynomial.
type panel struct {
	lo, hi, top float64
	mean        float64       // of the polynomial
	terms       numeric.Panel // its values, or the coefficients of its integral from the centre
	left        int           // the index of its first half, which the second follows, or 0

	integrates   bool // the mean is accurate
	interpolates bool // so is each value
	expanded     bool // terms holds coefficients
}

// maxPanels bounds the work of one integral of a function that is too rough for the tolerance.
const maxPanels = 1 << 13

// rule returns the nodes, from −1 to 1, and weights that add up to 1.
var rule = sync.OnceValues(func() (nodes, weights *numeric.Panel) {
	nodes, weights = new(numeric.Panel), new(numeric.Panel)
	k := 0
	numeric.Nodes(-1, 1, func(x, weight float64) {
		nodes[k], weights[k] = x, weight/2
		k++
	})
	return nodes, weights
})

// Reset makes t the table of exp(logf) from lo to hi, with a relative tolerance.
func (t *Table) Reset(logf func(x float64) float64, lo, hi, tolerance float64) {
	t.logf, t.tolerance, t.panels = logf, tolerance, t.panels[:0]
	t.sample(lo, hi)
}

// LogMean returns the logarithm of the function's mean from a to b. Outside the table's interval it counts as 0.
// The result is NaN if the function is NaN, or is too rough.
func (t *Table) LogMean(a, b float64) float64 {
	if a == b {
		return t.logf(a)
	}
	t.logScale, t.sum, t.budget = math.Inf(-1), 0, maxPanels
	t.visit(0, a, b)
	return t.logScale + special.Log(t.sum/(b-a))
}

// sample appends the panel from lo to hi.
func (t *Table) sample(lo, hi float64) {
	nodes, weights := rule()
	p := panel{lo: lo, hi: hi, top: math.Inf(-1)}
	var values numeric.Panel
	bottom := math.Inf(1)
	for k, node := range nodes {
		values[k] = t.logf(lo + (hi-lo)*((1+node)/2))
		p.top, bottom = max(p.top, values[k]), min(bottom, values[k])
	}
	for k := range values {
		values[k] -= p.top
	}
	vec.Exp(values[:], values[:])
	for k, value := range values {
		p.mean += weights[k] * value
	}
	// A large logarithm, or a panel that is few floats wide, leaves the values with fewer digits.
	noise := 0x1p-48 * (math.Abs(p.top) + (p.top-bottom)*max(math.Abs(lo), math.Abs(hi))/(hi-lo))
	if !(p.top-bottom < 8+0x1p-48*math.Abs(p.top)) {
		noise = 0
	}
	// The rule has twice the degree of the polynomial, and so about the square of its error.
	roughness := values.Roughness()
	p.integrates = roughness <= (math.Sqrt(t.tolerance)+noise)*p.mean
	p.interpolates = roughness <= (t.tolerance+noise)*math.Exp(bottom-p.top)
	p.terms = values
	if middle := lo + (hi-lo)/2; noise > 1 || !(lo < middle && middle < hi) {
		p.terms, p.integrates, p.interpolates, p.expanded = numeric.Panel{p.mean}, true, true, true
	}
	t.panels = append(t.panels, p)
}

// antiderivative returns the coefficients of x, x², … in the integral of the polynomial with these values at
// the nodes. It expands Newton's divided differences.
func antiderivative(c numeric.Panel) numeric.Panel {
	nodes, _ := rule()
	last := len(c) - 1
	for k := range last {
		for i := last; i > k; i-- {
			c[i] = (c[i] - c[i-1]) / (nodes[i] - nodes[i-k-1])
		}
	}
	for k := last - 1; k >= 0; k-- {
		for i := k; i < last; i++ {
			c[i] -= nodes[k] * c[i+1]
		}
	}
	for k := range c {
		c[k] /= float64(k + 1)
	}
	return c
}

// meanOver returns the polynomial's mean from a to b. Horner's rule gives the divided difference of its
// integral directly, so a narrow interval loses no digits.
func (p *panel) meanOver(a, b float64) float64 {
	if !p.expanded {
		p.terms, p.expanded = antiderivative(p.terms), true
	}
	scale := 2 / (p.hi - p.lo)
	x, y := (a-p.lo)*scale-1, (b-p.lo)*scale-1
	var value, slope float64
	for k := len(p.terms) - 1; k >= 0; k-- {
		value = value*y + p.terms[k]
		slope = slope*x + value
	}
	return slope
}

// visit adds the part of panel i that lies from a to b.
func (t *Table) visit(i int, a, b float64) {
	p := &t.panels[i]
	if a < p.lo {
		a = p.lo
	}
	if b > p.hi {
		b = p.hi
	}
	switch {
	case !(a < b) || math.IsInf(p.top, -1) || math.IsNaN(t.sum):
		return
	case !(p.top < math.Inf(1)) || t.budget < 0:
		t.sum = math.NaN()
		return
	case p.integrates && a == p.lo && b == p.hi:
		t.add(p.top, p.mean*(b-a))
		return
	case p.interpolates:
		t.add(p.top, p.meanOver(a, b)*(b-a))
		return
	case t.sum > 0 && (b-a)*math.Exp(p.top-t.logScale) <= t.tolerance/16*t.sum: // The half with the peak came first.
		return
	}
	first := p.left
	if first == 0 {
		lo, hi := p.lo, p.hi
		first, t.budget = len(t.panels), t.budget-2
		p.left = first
		t.sample(lo, lo+(hi-lo)/2)
		t.sample(lo+(hi-lo)/2, hi)
	}
	second := first + 1
	switch middle := t.panels[first].hi; {
	case b <= middle:
		t.visit(first, a, b)
		return
	case a >= middle:
		t.visit(second, a, b)
		return
	case t.panels[second].top > t.panels[first].top: // The lower half may then be negligible.
		first, second = second, first
	}
	t.visit(first, a, b)
	t.visit(second, a, b)
}

func (t *Table) add(logScale, amount float64) {
	switch {
	case t.sum == 0:
		t.logScale, t.sum = logScale, amount
	case logScale > t.logScale:
		t.logScale, t.sum = logScale, t.sum*math.Exp(t.logScale-logScale)+amount
	default:
		t.sum += amount * math.Exp(logScale-t.logScale)
	}
}

// LogMeanOf resets t to a function from a to b, and returns the logarithm of its mean over all that.
func (t *Table) LogMeanOf(logf func(x float64) float64, a, b, tolerance float64) float64 {
	if a == b {
		return logf(a)
	}
	t.Reset(logf, a, b, tolerance)
	return t.LogMean(a, b)
}
