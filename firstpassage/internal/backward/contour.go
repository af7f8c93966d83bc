package backward

import (
	"math"
	"math/cmplx"

	"github.com/stochastic/stochastic/firstpassage/internal/chebyshev"
	"github.com/stochastic/stochastic/internal/numeric"
	"github.com/stochastic/stochastic/internal/special"
)

// contour is a path for the Bromwich integral at about one time. It is a hyperbola through the saddle point, so the
// integrand is nowhere much greater than the result, and both tails keep their relative accuracy. See Weideman
// and Trefethen (2007), "Parabolic and hyperbolic contours for computing the Bromwich integral".
//
// A trap that is rarely entered is a pole with so small a residue that the rest of the transform would drown it.
// The contour then passes to the left of some poles, whose residues are added.
type contour struct {
	*Passage
	time    float64
	poles   int
	saddle  float64
	height  float64 // the logarithm of the size of the transform there
	reach   float64 // how far from the saddle the integrand stays large
	lessOne bool    // whether 1 is taken from a transform that is close to it, which changes no density
}

// The hyperbola leans by π/8. A Gaussian integrand decays at angles up to π/4, and this is the middle of that strip.
var sinLean, cosLean = math.Sincos(math.Pi / 8)

// logSize returns the logarithm of the size of the transform beside the real axis, where it has no zeros.
func (c *contour) logSize(s float64) float64 {
	return real(c.profile.logTransform(c.wall, complex(s, 1/c.time)))
}

// newContour returns the contour that leaves so many poles on its right, and whether there is room for it.
func (d *Passage) newContour(t float64, poles int) (*contour, bool) {
	c := &contour{Passage: d, time: t, poles: poles}
	left, right := -d.profile.rate(poles), math.Inf(1)
	if poles > 0 {
		right = -d.profile.rate(poles - 1)
	}
	margin := max(min(1/t, (right-left)/4), -0x1p-48*left)
	if !(right-left > max(3*margin, 0x1p-10/t)) {
		return nil, false
	}
	place, _ := numeric.Peak(func(y float64) float64 {
		s := left + margin*math.Exp(y)
		switch exponent := (s-d.decay)*t + c.logSize(s) - d.logShare; {
		case math.IsNaN(exponent):
			return math.Inf(-1)
		case exponent < 2*remote: // Only its leading digits are wanted.
			return -2 * remote * (1 + math.Log(exponent/(2*remote)))
		default:
			return -exponent
		}
	}, 0, math.Log((right-left)/margin-1), 1, 0.25)
	c.saddle = left + margin*math.Exp(place)
	c.height = c.logSize(c.saddle)
	c.reach = min(1.5*(c.saddle-left), 2.5*(right-c.saddle))
	if c.exponent(t) < 2*remote && poles == 0 {
		return c, true
	}
	for range 20 { // Reach three standard deviations of a Gaussian peak.
		drop := c.height - real(d.profile.logTransform(d.wall, complex(c.saddle, c.reach)))
		if !(drop > 6) || c.reach < margin {
			break
		}
		c.reach *= math.Sqrt(4.5 / drop)
	}
	if room := sinLean * c.reach; math.Abs(c.saddle-d.decay) < room && poles == 0 {
		c.saddle = d.decay + room // The transforms of the two tails have a pole at the rate of decay.
		c.height = c.logSize(c.saddle)
	}
	c.lessOne = norm(d.profile.logTransform(d.wall, complex(c.saddle, c.reach))) < 0.1
	return c, true
}

// exponent returns Chernoff's bound on the logarithm of the smaller tail at t.
func (c *contour) exponent(t float64) float64 { return (c.saddle-c.decay)*t + c.height - c.logShare }

// sums are the trapezoidal sums at each time of a window, for the density and for the tail, over e^exponent.
type sums struct{ value, size [2]values }

// add adds the nodes first, first + step, … of the upper half of the contour, and reports whether they die out.
func (c *contour) add(to *sums, times *values, first, step float64) bool {
	greatest := 0.0
	for u := first; u < 16; u += step {
		sinh, cosh := math.Sinh(u), math.Cosh(u)
		offset := complex(c.reach*sinLean*(1-cosh), c.reach*cosLean*sinh)
		weight := complex(c.reach*cosLean*cosh/math.Pi, c.reach*sinLean*sinh/math.Pi)
		if u == 0 {
			weight /= 2
		}
		log := c.profile.logTransform(c.wall, complex(c.saddle, 0)+offset)
		if c.lessOne && norm(log) < 1 {
			log = cmplx.Log(expm1(log))
		} else if c.lessOne {
			log = cmplx.Log(cmplx.Exp(log) - 1)
		}
		toTail, most := 1/(complex(c.decay-c.saddle, 0)-offset), 0.0
		for k, t := range times {
			term := weight * cmplx.Exp(log-complex(c.height, 0)+scaled(offset, t))
			tail := term * toTail
			to.value[0][k], to.size[0][k] = to.value[0][k]+real(term), to.size[0][k]+norm(term)
			to.value[1][k], to.size[1][k] = to.value[1][k]+real(tail), to.size[1][k]+norm(tail)
			most = max(most, norm(term))
		}
		greatest = max(greatest, most)
		if !(most > 1e-16*greatest) {
			return !math.IsNaN(most) && !math.IsInf(most, 0)
		}
	}
	return false
}

// tolerance is the relative error above which a value counts as unresolved. Most are far better.
const tolerance = 2e-5

// integrate returns the logarithms of the density and the two tails at some times, and the relative errors of
// the density and of the tails. It halves the step of the trapezoidal rule until only rounding is left.
func (c *contour) integrate(times *values) (logs [3]values, errors [2]values) {
	var s sums
	step, negligible := 0.25, c.poles > 0 // An integral that the residues drown is not worth the work.
	for _, t := range [2]float64{times[0], times[last]} {
		logs, _ := c.combine(t, [2]float64{}, [2]float64{})
		negligible = negligible && c.exponent(t)+math.Log(c.reach) < logs[density]-attenuation
	}
	rounding := 0x1p-49 * (4 + math.Abs(c.height) + math.Abs(c.saddle*c.time))
	sound := negligible || c.add(&s, times, 0, step)
	for {
		coarse := s.value
		sound = sound && (negligible || c.add(&s, times, step/2, step))
		step /= 2
		done := true
		for k, t := range times {
			var value, doubt [2]float64
			var improvable [2]bool
			for i := range value {
				change, noise := step*math.Abs(s.value[i][k]-2*coarse[i][k]), step*rounding*s.size[i][k]
				value[i], doubt[i] = step*s.value[i][k], change+noise
				improvable[i] = change > noise
			}
			at, worst := c.combine(t, value, doubt)
			logs[density][k], logs[before][k], logs[after][k] = at[density], at[before], at[after]
			for i := range errors {
				errors[i][k] = worst[i]
				if !sound || math.IsNaN(worst[i]) {
					errors[i][k] = math.Inf(1)
				}
				done = done && (errors[i][k] < tolerance/10 || !improvable[i])
			}
		}
		if done || !sound || step < 0.01 {
			return logs, errors
		}
	}
}

// combine puts the integrals together with the residues, and returns their relative errors.
func (c *contour) combine(t float64, value, doubt [2]float64) (logs [3]float64, worst [2]float64) {
	scale := c.exponent(t)
	for k := range c.poles {
		rate := c.profile.rate(k) + c.decay
		log := c.residue(k) - complex(rate*t+c.logShare, 0)
		if shrink := math.Exp(scale - real(log)); shrink < 1 {
			for i := range value {
				value[i], doubt[i] = value[i]*shrink, doubt[i]*shrink
			}
			scale = real(log)
		}
		term := real(cmplx.Exp(log - complex(scale, 0)))
		for i, part := range [2]float64{term, term / rate} {
			value[i], doubt[i] = value[i]+part, doubt[i]+1e-12*math.Abs(part)
		}
	}
	logs[density], worst[0] = scale+math.Log(value[0]), doubt[0]/math.Abs(value[0])
	direct, other := after, before
	switch {
	case c.saddle > c.decay && c.lessOne:
		value[1] -= math.Expm1(-c.logShare) * math.Exp(-scale)
	case c.saddle > c.decay:
		value[1], direct, other = -value[1], before, after
	}
	logs[direct] = scale + math.Log(value[1])
	logs[other] = math.Log(-math.Expm1(logs[direct]))
	worst[1] = doubt[1] / math.Abs(value[1]) * max(1, special.Exp(logs[direct]-logs[other]))
	return logs, [2]float64{worst[0] + 0*logs[density], worst[1] + 0*(logs[before]+logs[after])}
}

// timesOf returns the nodes of an interval.
func timesOf(lo, hi float64) *values {
	times := chebyshev.Nodes
	for k := range times {
		times[k] = lo + (hi-lo)*times[k]
	}
	return &times
}
