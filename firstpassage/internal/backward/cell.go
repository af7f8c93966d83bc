package backward

import (
	"math"
	"math/cmplx"

	"github.com/stochastic/stochastic/firstpassage/internal/chebyshev"
	"github.com/stochastic/stochastic/internal/vec"
)

// cell is a panel, or a part of one from halving, in units of its own width.
//
// The two solutions of the equation part at the rate gap = √(a² + 4sb). Where that is slow, the cell's transfer
// matrix is a short power series in s. Where it is fast, each solution follows a branch of the Riccati equation that
// varies no faster than the coefficients do. A cell that is neither is halved, so weak noise costs no more cells.
type cell struct {
	a, b        values
	width       float64
	tilt        float64 // the integral of a
	steep, slow float64 // the greatest |a| and b

	halves *[2]cell
	series []transfer // upward, in powers of s·slow
}

// transfer takes (u, u′) across a cell.
type transfer struct{ uu, uv, vu, vv float64 }

const (
	// The power series serves up to these sizes of a and of s·b. Its terms then fall as 4ᵏ/(2k)!, below 1e-14 after
	// seriesTerms, and the polynomials resolve exp(∫a) to that.
	gentleSteep, gentleSlow, seriesTerms = 6, 4, 11

	// From this gap on, the asymptotic series of a branch reaches the resolution before it diverges.
	stiffGap = 48
)

func (c *cell) measure() { c.tilt, c.steep, c.slow = c.a.Total(), c.a.Size(), c.b.Size() }

func (c *cell) gentle(size float64) bool { return c.steep <= gentleSteep && size*c.slow <= gentleSlow }

// half returns the first or the second half that a path from a side crosses.
func (c *cell) half(side, which int) *cell {
	if c.halves == nil {
		c.halves = new([2]cell)
		for k := range c.halves {
			h := &c.halves[k]
			h.a, h.b, h.width = c.a.Half(k), c.b.Half(k), c.width/2
			h.a.Scale(0.5)
			h.b.Scale(0.25)
			h.measure()
		}
	}
	return &c.halves[side^which]
}

// expand finds so many terms of the transfer matrix by Picard's iteration. All are positive.
func (c *cell) expand(terms int) {
	if len(c.series) >= terms {
		return
	}
	speed := c.a.Integral()
	vec.Exp(speed[:], speed[:])
	var scale, u values
	for k := range speed {
		scale[k], u[k] = 1/speed[k], 1
		speed[k] *= c.b[k] / c.slow
	}
	v := scale.Integral()
	c.series = make([]transfer, terms)
	c.series[0] = transfer{1, v[last], 0, scale[last]}
	next := func(f *values, final bool) (value, slope float64) {
		for k := range f {
			f[k] *= speed[k]
		}
		*f = f.Integral()
		for k := range f {
			f[k] *= scale[k]
		}
		slope = f[last]
		if final {
			return f.Total(), slope
		}
		*f = f.Integral()
		return f[last], slope
	}
	for n := 1; n < terms; n++ {
		t := &c.series[n]
		t.uu, t.vu = next(&u, n == terms-1)
		t.uv, t.vv = next(&v, n == terms-1)
	}
}

// term returns a term of the transfer matrix for a path from a side. Downward it is the mirrored inverse.
func (c *cell) term(side, n int) transfer {
	t := c.series[n]
	if side == 0 {
		return t
	}
	inverse := 1 / c.series[0].vv
	return transfer{t.vv * inverse, t.uv * inverse, t.vu * inverse, t.uu * inverse}
}

// along returns the coefficients in the direction of a path from a side.
func (c *cell) along(side int) (a, b values) {
	if side == 0 {
		return c.a, c.b
	}
	for k := range a {
		a[k], b[k] = -c.a[last-k], c.b[last-k]
	}
	return a, b
}

// curve is a complex polynomial.
type curve [last + 1]complex128

func (c *curve) parts() (re, im values) {
	for k, z := range c {
		re[k], im[k] = real(z), imag(z)
	}
	return re, im
}

func (c *curve) total() complex128 {
	re, im := c.parts()
	return complex(re.Total(), im.Total())
}

func norm(z complex128) float64 { return math.Abs(real(z)) + math.Abs(imag(z)) }

// relax finds the slowly varying solution of y′ + rate·y + square·y² = source by defect correction, from a guess.
// Inverse is about 1/(rate + 2·square·y). It reports whether the result is within the tolerance. See Agocs and
// Barnett (2022), "An adaptive spectral method for oscillatory second-order linear ODEs with frequency-independent
// cost".
func (c *curve) relax(rate, source, inverse *curve, square, tolerance float64) bool {
	for before := math.Inf(1); ; {
		re, im := c.parts()
		slopeRe, slopeIm := chebyshev.First.Variation(&re), chebyshev.First.Variation(&im)
		var change, size float64
		for k, y := range c {
			step := (complex(slopeRe[k], slopeIm[k]) + (rate[k]+scaled(y, square))*y - source[k]) * inverse[k]
			c[k] -= step
			change, size = change+norm(step), size+norm(y)
		}
		if !(change > 1e-14*size && change < 0.75*before) {
			return change <= tolerance*size && re.Roughness()+im.Roughness() <= tolerance*size
		}
		before = change
	}
}

func scaled(z complex128, factor float64) complex128 { return complex(real(z)*factor, imag(z)*factor) }

// branches holds the two slowly varying values of u′/u: the smaller is slope, and the other slope − 1/inverseGap.
type branches struct{ slope, inverseGap curve }

// split finds the branches for a path from a side, and reports whether the cell is stiff enough to have them.
func (c *cell) split(side int, s complex128, into *branches) bool {
	if c.steep*c.steep+4*norm(s)*c.slow < stiffGap*stiffGap {
		return false
	}
	a, b := c.along(side)
	var rate, source, inverse curve
	least := math.Inf(1)
	for k := range a {
		rate[k], source[k] = complex(a[k], 0), scaled(s, b[k])
		inverse[k] = complex(a[k]*a[k], 0) + scaled(source[k], 4)
		least = min(least, norm(inverse[k]))
	}
	if least < stiffGap*stiffGap {
		return false
	}
	tolerance := resolution + 1e-14*c.steep*c.steep/least // Near a turning point, the gap has lost digits.
	for k := range a {
		gap := scaled(cmplx.Sqrt(inverse[k]), math.Copysign(1, a[last/2]))
		into.slope[k], inverse[k] = scaled(source[k], 2)/(rate[k]+gap), 1/gap
	}
	if !into.slope.relax(&rate, &source, &inverse, 1, tolerance) {
		return false
	}
	for k := range a {
		rate[k], source[k] = -rate[k]-scaled(into.slope[k], 2), -1
		into.inverseGap[k], inverse[k] = inverse[k], -inverse[k]
	}
	return into.inverseGap.relax(&rate, &source, &inverse, 0, tolerance)
}
