package backward

import (
	"math"
	"math/cmplx"

	"github.com/stochastic/stochastic/firstpassage/internal/chebyshev"
)

// shot follows the solution that meets the boundary condition of one side, inward from there, at one s.
type shot struct {
	*Profile
	side, edge int
	s          complex128
	slope      complex128 // u′/u, in the direction of the path
	zeros      int        // those of u so far, if s is real
}

// many stands for more zeros than are ever told apart, which is one more than the poles that a contour may pass.
const many, maxPoles = 1 << 20, 128

// attenuation is the number of factors of e after which a boundary condition is forgotten.
const attenuation = 45

// begin starts a shot as near to the start as gives the same result.
// One that counts zeros starts beyond every place where the solution oscillates.
func (p *Profile) begin(side int, s complex128, counts bool) shot {
	e, depth := &p.ends[side], p.depth(side)
	h := shot{Profile: p, side: side, s: s, edge: p.edgeOf(side, depth)}
	faded, cut := 0.0, 0
	for n := 1; n < depth-e.period && (cut == 0 || counts) && (real(s) > 0 || imag(s) != 0 || !e.reached); n++ {
		c, least := p.inner(side, p.edgeOf(side, n)), math.Inf(1)
		for k := 0; k <= last; k += last / 2 {
			gap := real(cmplx.Sqrt(complex(c.a[k]*c.a[k], 0) + scaled(s, 4*c.b[k])))
			if n <= e.settled { // What the potential takes, a trap may give back.
				gap -= math.Abs(c.a[k])
			}
			least = min(least, gap)
		}
		faded += max(0, least)
		if counts && least <= 0 {
			faded, cut = 0, 0
		} else if faded > attenuation && cut == 0 {
			cut = n
		}
	}
	switch {
	case cut > 0:
		h.edge = p.edgeOf(side, cut)
		c := p.inner(side, h.edge)
		h.slope = scaled(dominant(-outward(side)*c.a[side*last], scaled(s, c.b[side*last])), 1/c.width)
	case e.exact:
		h.slope = complex(p.exactSlope(side, h.edge), 0)
	case e.period > 0:
		h.floquet()
	default:
		y, order0, margin, time := p.euler(side, h.edge)
		h.slope = scaled(complex(order0, 0)+dominant(margin+e.Haste, scaled(s, time)), 1/y)
	}
	if counts && imag(h.slope) != 0 {
		h.zeros = many
	}
	return h
}

// dominant returns the root of x² + a·x = c with the greater real part.
func dominant(a float64, c complex128) complex128 {
	gap := cmplx.Sqrt(complex(a*a, 0) + scaled(c, 4))
	if a > 0 {
		return scaled(c, 2) / (complex(a, 0) + gap)
	}
	return scaled(gap-complex(a, 0), 0.5)
}

// floquet sets the slope to that of the solution which grows fastest from period to period.
func (h *shot) floquet() {
	level, sheer := *h, *h
	steep := 1e60 / h.inner(h.side, h.edge).width
	sheer.slope = complex(steep, 0)
	goal := h.edgeOf(h.side, h.depth(h.side)-h.ends[h.side].period)
	// The transfer matrix of a period is divided by its first entry.
	logLevel := level.advanceTo(goal)
	uv := cmplx.Exp(sheer.advanceTo(goal) - logLevel - complex(math.Log(steep), 0))
	vu, vv := level.slope, sheer.slope*uv
	if imag(h.s) == 0 {
		uv, vu, vv = complex(real(uv), 0), complex(real(vu), 0), complex(real(vv), 0)
	}
	gap := cmplx.Sqrt((1-vv)*(1-vv) + 4*uv*vu)
	if real(gap*cmplx.Conj(1+vv)) < 0 {
		gap = -gap
	}
	h.slope = (gap - (1 - vv)) / (2 * uv)
	if norm(gap+(1-vv)) > norm(gap-(1-vv)) {
		h.slope = 2 * vu / (gap + (1 - vv))
	}
	if sheer.zeros > 0 {
		h.zeros = many
	}
}

// advanceTo moves to an edge, and returns the logarithm of the factor by which u has grown.
func (h *shot) advanceTo(edge int) (logGrowth complex128) {
	for ; h.edge != edge; h.edge += 1 - 2*h.side {
		logGrowth += h.cross(&h.inner(h.side, h.edge).cell)
	}
	return logGrowth
}

func (h *shot) cross(c *cell) (logGrowth complex128) {
	x := scaled(h.slope, c.width)
	if c.gentle(norm(h.s)) {
		c.expand(seriesTerms)
		z := scaled(h.s, c.slow)
		var uu, uv, vu, vv complex128
		for n := seriesTerms - 1; n > 0; n-- {
			t := &c.series[n]
			uu, uv = (uu+complex(t.uu, 0))*z, (uv+complex(t.uv, 0))*z
			vu, vv = (vu+complex(t.vu, 0))*z, (vv+complex(t.vv, 0))*z
		}
		t := &c.series[0]
		excess, slope := uu+(uv+complex(t.uv, 0))*x, vu+(vv+complex(t.vv, 0))*x
		if h.side == 1 {
			excess, slope = scaled(vv+(uv+complex(t.uv, 0))*x, 1/t.vv), scaled(vu+(uu+1)*x, 1/t.vv)
		}
		if excess == -1 {
			excess += 0x1p-53
		}
		h.slope = scaled(slope/(1+excess), 1/c.width)
		if real(excess) < -1 {
			h.zeros++
		}
		return log1p(excess)
	}
	if !(c.steep*c.steep+norm(h.s)*c.slow < 1e300) {
		h.zeros = many
		return cmplx.NaN()
	}
	if logGrowth, ok := h.crossTurning(c); ok {
		return logGrowth
	}
	var b branches
	if !c.split(h.side, h.s, &b) {
		logGrowth = h.cross(c.half(h.side, 0))
		return logGrowth + h.cross(c.half(h.side, 1))
	}
	// A share of u follows the second branch, whose growth is known from the Wronskian.
	logGrowth, share := b.slope.total(), (b.slope[0]-x)*b.inverseGap[0]
	lead := complex(outward(h.side)*c.tilt, 0) - 2*logGrowth + cmplx.Log(b.inverseGap[last]/b.inverseGap[0])
	first, second := log1p(-share), cmplx.Log(share)+lead
	x, gap := b.slope[last], 1/b.inverseGap[last]
	if real(second) > real(first) {
		first, second, x, gap = second, first, x-gap, -gap
	}
	ratio := cmplx.Exp(second - first)
	h.slope = scaled(x-gap*ratio/(1+ratio), 1/c.width)
	logGrowth += first + log1p(ratio)
	if math.Abs(imag(b.inverseGap[0])) > math.Abs(real(b.inverseGap[0])) {
		h.zeros = many
	} else if math.Cos(imag(logGrowth)) < 0 {
		h.zeros++
	}
	return logGrowth
}

func log1p(z complex128) complex128 {
	x, y := real(z), imag(z)
	if norm(z) < 0.5 {
		return complex(math.Log1p(x*(2+x)+y*y)/2, math.Atan2(y, 1+x))
	}
	return cmplx.Log(1 + z)
}

func expm1(z complex128) complex128 {
	sin, cos := math.Sincos(imag(z) / 2)
	grown := math.Expm1(real(z))
	return complex(grown-2*sin*sin*(1+grown), 2*sin*cos*(1+grown))
}

// finish moves to the wall opposite the shot's side, and returns the logarithm of the growth of u.
func (h *shot) finish() complex128 {
	wall := 1 - h.side
	logGrowth := h.advanceTo(h.edgeOf(wall, h.depth(wall)))
	if h.ends[wall].exact {
		return logGrowth
	}
	y, order0, _, _ := h.euler(wall, h.edge)
	return logGrowth + log1p(scaled(h.slope, y/order0))
}

// logTransform returns the logarithm of the Laplace transform of the density at a wall, which is u(start)/u(wall).
func (p *Profile) logTransform(wall int, s complex128) complex128 {
	h := p.begin(1-wall, s, false)
	h.advanceTo(p.start)
	return -h.finish()
}

// below returns how many eigenvalues lie below a rate, by Sturm's oscillation theorem.
func (p *Profile) below(rate float64) (count int) {
	mismatch := 0.0
	for side := range p.ends {
		h := p.begin(side, complex(-rate, 0), true)
		for h.edge != p.start && h.zeros < many {
			h.advanceTo(h.edge + 1 - 2*side)
		}
		count, mismatch = count+h.zeros, mismatch+real(h.slope)
	}
	if mismatch < 0 {
		count++
	}
	return count
}

// rate returns eigenvalue k, counted from 0, or just under it. The transforms have their poles at minus these rates.
// Where the spectrum is continuous, all further rates are at its edge.
func (p *Profile) rate(k int) float64 {
	for len(p.rates) <= k {
		lo, hi := math.Float64bits(1e-300), math.Float64bits(1e250)
		if n := len(p.rates); n > 0 {
			lo = math.Float64bits(p.rates[n-1])
			if p.below(p.rates[n-1]*(1+1e-12)) > n {
				hi = lo
			} else if p.below(2*p.rates[n-1]) > n {
				hi = math.Float64bits(2 * p.rates[n-1])
			}
		}
		for hi-lo > 1 {
			if middle := lo + (hi-lo)/2; p.below(math.Float64frombits(middle)) > len(p.rates) {
				hi = middle
			} else {
				lo = middle
			}
		}
		p.rates = append(p.rates, math.Float64frombits(lo))
	}
	return p.rates[k]
}

// logResidue returns the logarithm of the residue of a wall's transform at a simple pole.
//
// A shot gives an eigenfunction well only while that grows. So the two shots are joined where it is greatest,
// as in the twisted factorisation of a tridiagonal matrix.
func (p *Profile) logResidue(wall, k int) complex128 {
	gap := min(p.rate(k), p.rate(k+1)-p.rate(k))
	if k > 0 {
		gap = min(gap, p.rate(k)-p.rate(k-1))
	}
	offset := complex(0, 1e-8*math.Sqrt(gap)*math.Sqrt(p.rate(k)))
	s := offset - complex(p.rate(k), 0)
	shots := [2]shot{p.begin(0, s, false), p.begin(1, s, false)}
	lo, hi := shots[0].edge, shots[1].edge
	var states [2][]shot
	for side, h := range shots {
		states[side] = make([]shot, hi+1)
		for states[side][h.edge] = h; h.edge != shots[1-side].edge; states[side][h.edge] = h {
			h.advanceTo(h.edge + 1 - 2*side)
		}
	}
	twist := p.start
	mismatch := func(edge int) float64 { return norm(states[0][edge].slope + states[1][edge].slope) }
	for edge := lo; edge <= hi; edge++ {
		if (edge-p.start)*(2*wall-1) < 0 && mismatch(edge) < mismatch(twist) {
			twist = edge
		}
	}
	return cmplx.Log(offset) - states[1-wall][twist].finish() - states[wall][p.start].advanceTo(twist)
}

// crossTurning crosses a steep cell near a turning point, where a² + 4sb is small, and reports whether it is one.
// There ψ = u·exp(∫a/2) varies slowly. It obeys Liouville's normal form ψ″ = Vψ, with V = a²/4 + a′/2 + sb.
func (h *shot) crossTurning(c *cell) (logGrowth complex128, ok bool) {
	const flat = 9 // Below π², so that ψ has at most one zero.
	lost := 1e-13 * c.steep * c.steep
	middle := complex(c.a[last/2]*c.a[last/2]/4, 0) + scaled(h.s, c.b[last/2])
	if real(h.s)*c.slow > -gentleSlow || norm(middle) > max(2*flat, lost) {
		return 0, false
	}
	a, b := c.along(h.side)
	rise := chebyshev.First.Variation(&a)
	var potential, psi curve
	for k := range potential {
		potential[k] = complex(a[k]*a[k]/4+rise[k]/2, 0) + scaled(h.s, b[k])
		if size := norm(potential[k]); size > max(flat, lost) {
			return 0, false
		} else if lost > flat { // It is all rounding.
			potential[k] = 0
		}
	}
	first, slope := scaled(h.slope, c.width)+complex(a[0]/2, 0), complex128(0)
	for range seriesTerms + 4 {
		for k := range psi {
			psi[k] *= potential[k]
		}
		re, im := psi.parts()
		re, im = re.Integral(), im.Integral()
		slope = first + complex(re[last], im[last])
		re, im = re.Integral(), im.Integral()
		for k, x := range chebyshev.Nodes {
			psi[k] = 1 + scaled(first, x) + complex(re[k], im[k])
		}
	}
	h.slope = scaled(slope/psi[last]-complex(a[last]/2, 0), 1/c.width)
	if real(psi[last]) < 0 {
		h.zeros++
	}
	return cmplx.Log(psi[last]) + complex(outward(h.side)*c.tilt/2, 0), true
}
