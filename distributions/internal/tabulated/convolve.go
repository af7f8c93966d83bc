package tabulated

import (
	"math"

	"github.com/stochastic/stochastic/internal/special"
	"github.com/stochastic/stochastic/internal/vec"
)

// This file finds the density of X + Y at one point, as a sum of integrals over each pair of arms.
// Each integral runs over the coordinate of the term whose d + shift is less, since that resolves both.

// pairing is such an integral. The other term's d + shift is base + sign·exp(u), and u is the own coordinate.
type pairing struct{ base, sign float64 }

// end is an end of a span: the logarithms of the own term's mass and of the other's density, at their coordinates.
type end struct{ u, v, mass, density float64 }

// span is a part of an integral over which each term stays within one panel.
type span struct {
	pairing
	own, other *panel
	from, to   end
}

// convolver holds the scratch for a convolution.
type convolver struct {
	pending    []span
	bounds     []float64 // on the logarithm of each one's integral
	u, v, logs nodes
}

const (
	// negligible is the logarithm of the share of an integral that a span may drop.
	negligible = -31
	// gaussTolerance bounds the error of Gauss's rule on a span, as a share of the whole integral.
	// That of Kronrod's, of degree 31 against 19, is about its power 1.6.
	gaussTolerance = 2e-8
	// steepestSpan is the most by which the logarithm of an integrand may change for the rule to be worth trying.
	// It decides only the cost.
	steepestSpan = 45
)

// logAt returns the logarithm of the density of X + Y at origin + offset.
func (c *convolver) logAt(x, y *Density, origin, offset float64) float64 {
	c.pending, c.bounds = c.pending[:0], c.bounds[:0]
	for i := range x.arms {
		for j := range y.arms {
			p, q := &x.arms[i], &y.arms[j]
			between := gap(origin, p.anchor, q.anchor) + offset
			switch {
			case p.side == q.side: // The two distances add up.
				length := p.side * between
				c.add(p, q, length, -1, (length+q.shift-p.shift)/2)
				c.add(q, p, length, -1, (length+p.shift-q.shift)/2)
			case q.side*between+q.shift >= p.shift:
				c.add(p, q, q.side*between, 1, inf)
			default:
				c.add(q, p, p.side*between, 1, inf)
			}
		}
	}
	return c.integrate()
}

// add lists the spans on which the own distance d is at most limit, and the other's is length + sign·d.
func (c *convolver) add(own, other *arm, length, sign, limit float64) {
	lo, hi := other.near-length, other.far-length
	if sign < 0 {
		lo, hi = -hi, -lo
	}
	lo, hi = max(lo, own.near), min(hi, own.far, limit, 1e307)
	if !(lo < hi) {
		return
	}
	base := length + other.shift - sign*own.shift
	s := span{pairing: pairing{base, sign}}
	u, last := own.panels[0].from, own.coordinate(hi)
	if lo > own.near {
		u = own.coordinate(lo)
	}
	i, j := own.panelAt(u), other.panelAt(other.coordinate(length+sign*lo))
	s.own, s.other = &own.panels[i], &other.panels[j]
	s.to = s.endAt(u)
	leaves := s.leaves(other, j)
	for u < last {
		u = max(u, min(last, leaves))
		if i+1 < len(own.panels) {
			u = min(u, s.own.to)
		}
		if u > s.to.u {
			s.from, s.to = s.to, s.endAt(u)
			c.push(&s)
		}
		if u >= s.own.to && i+1 < len(own.panels) {
			i++
			s.own = &own.panels[i]
		}
		if u >= leaves {
			j += int(sign)
			s.other = &other.panels[j]
			leaves = s.leaves(other, j)
		}
	}
}

// leaves returns the u at which the other term passes from its j-th panel to another, or +Inf.
func (s *span) leaves(other *arm, j int) float64 {
	edge := s.other.to
	if s.sign < 0 {
		edge = s.other.from
	}
	if next := j + int(s.sign); next < 0 || next == len(other.panels) {
		return inf
	}
	return quickLog(s.sign * (quickExp(edge) - s.base))
}

func (s *span) endAt(u float64) end {
	v := max(s.other.from, min(quickLog(s.base+s.sign*quickExp(u)), s.other.to))
	return end{u, v, s.own.at(u) + u, s.other.at(v)}
}

// quickLog and quickExp lose a few bits, which only moves the ends and the bounds of spans.
func quickLog(x float64) float64 {
	if x > 1e-300 && x < inf {
		return special.QuickLog(x)
	}
	return math.Log(max(0, x))
}

func quickExp(x float64) float64 {
	if math.Abs(x) < 700 {
		return special.QuickExp(x)
	}
	return math.Exp(x)
}

// push bounds a span by the greatest values of its two factors, and lists it.
func (c *convolver) push(s *span) {
	mass, density := max(s.from.mass, s.to.mass), max(s.from.density, s.to.density)
	if u := s.own.heaviest; u > s.from.u && u < s.to.u {
		mass = max(mass, s.own.at(u)+u)
	}
	if v := s.other.densest; (v-s.from.v)*(v-s.to.v) < 0 {
		density = max(density, s.other.at(v))
	}
	c.bounds = append(c.bounds, mass+density+quickLog(s.to.u-s.from.u))
	c.pending = append(c.pending, *s)
}

// integrate takes the spans from the greatest bound down, until the rest is negligible.
func (c *convolver) integrate() float64 {
	logTotal := -inf
	for steps := 0; len(c.pending) > 0; steps++ {
		best, bound := 0, -inf
		for k, b := range c.bounds {
			if b > bound {
				best, bound = k, b
			}
		}
		if !(bound > logTotal+negligible) {
			break
		}
		s, last := c.pending[best], len(c.pending)-1
		c.pending[best], c.bounds[best] = c.pending[last], c.bounds[last]
		c.pending, c.bounds = c.pending[:last], c.bounds[:last]
		final := s.to.u-s.from.u < 0x1p-40*(1+math.Abs(s.to.u)) || steps > 1e4
		if final || math.Abs(s.from.mass+s.from.density-s.to.mass-s.to.density) < steepestSpan {
			value, miss, top := c.rule(&s)
			// Kronrod's own error is about the square of Gauss's, over the span's integral.
			whole := value + math.Exp(logTotal-top)
			if final || value < inf && miss <= gaussTolerance*whole && miss*miss <= 1e-14*whole*value {
				logTotal = special.LogAdd(logTotal, top+math.Log(value))
				continue
			}
		}
		from, middle := s.from, s.endAt(s.from.u/2+s.to.u/2)
		s.from = middle
		c.push(&s)
		s.from, s.to = from, middle
		c.push(&s)
	}
	return logTotal
}

// rule returns the integral over a span, and the error of Gauss's rule, both over exp(top).
// They are not finite if the integrand has a peak far above its ends.
func (c *convolver) rule(s *span) (value, miss, top float64) {
	u, v, logs := &c.u, &c.v, &c.logs
	u.place(s.from.u, s.to.u)
	vec.Exp(v[:], u[:])
	vec.Affine(v[:], v[:], 0, s.sign, s.base)
	vec.Log(v[:], v[:])
	top = max(s.from.mass+s.from.density, s.to.mass+s.to.density)
	vec.Affine(logs[:], u[:], top, 1, 0)
	s.own.addAt(logs, u)
	s.other.addAt(logs, v)
	vec.Exp(logs[:], logs[:])
	kronrod, gauss := logs.means()
	width := s.to.u - s.from.u
	return kronrod * width, math.Abs(kronrod-gauss) * width, top
}
