package distributions

import (
	"math"
	"math/big"
	"math/cmplx"
	"math/rand/v2"

	"github.com/stochastic/stochastic/internal/fault"
	"github.com/stochastic/stochastic/internal/numeric"
	"github.com/stochastic/stochastic/internal/rng"
	"github.com/stochastic/stochastic/internal/special"
)

// Uniform is the uniform distribution on an interval. It is a [Distribution].
type Uniform struct {
	lo, hi float64
	// The width is span/unit. The unit is 1, or ½ if the width would overflow.
	span, unit float64
	logDensity float64
}

// NewUniform returns the uniform distribution from lo to hi, with lo < hi.
func NewUniform(lo, hi float64) (*Uniform, error) {
	if !(lo < hi && fault.IsFinite(lo) && fault.IsFinite(hi)) {
		return nil, fail.Invalid("lo is %v and hi is %v; need finite lo < hi", lo, hi)
	}
	d := &Uniform{lo: lo, hi: hi, span: hi - lo, unit: 1}
	if d.span == inf {
		d.span, d.unit = hi/2-lo/2, 0.5
	}
	d.logDensity = d.logShare(0, 1)
	return d, nil
}

// Params returns the arguments of [NewUniform].
func (d *Uniform) Params() (lo, hi float64) { return d.lo, d.hi }

// Prob returns the density at x.
func (d *Uniform) Prob(x float64) float64 {
	if x < d.lo || x > d.hi {
		return 0
	}
	return d.unit/d.span + 0*x
}

// LogProb returns the natural logarithm of Prob.
func (d *Uniform) LogProb(x float64) float64 {
	if x < d.lo || x > d.hi {
		return -inf
	}
	return d.logDensity + 0*x
}

// share returns the part of the width that lies between two points, and logShare its logarithm.
func (d *Uniform) share(from, to float64) float64 {
	switch share := (to*d.unit - from*d.unit) / d.span; {
	case share < 0:
		return 0
	case share > 1:
		return 1
	default:
		return share
	}
}

func (d *Uniform) logShare(from, to float64) float64 {
	return special.Log(max(0, to*d.unit-from*d.unit)) - special.Log(d.span)
}

// CDF returns P(X ≤ x).
func (d *Uniform) CDF(x float64) float64 { return d.share(d.lo, x) }

// LogCDF returns the natural logarithm of CDF.
func (d *Uniform) LogCDF(x float64) float64 {
	if d.CDF(x) < 1e-300 {
		return d.logShare(d.lo, x)
	}
	return logOf(d.CDF(x), d.Survival(x))
}

// Survival returns P(X > x).
func (d *Uniform) Survival(x float64) float64 { return d.share(x, d.hi) }

// LogSurvival returns the natural logarithm of Survival.
func (d *Uniform) LogSurvival(x float64) float64 {
	if d.Survival(x) < 1e-300 {
		return d.logShare(x, d.hi)
	}
	return logOf(d.Survival(x), d.CDF(x))
}

// Quantile returns the least x with CDF(x) ≥ p.
func (d *Uniform) Quantile(p float64) float64 { return between(d.lo, d.hi, p) }

// InverseSurvival returns the least x with Survival(x) ≤ p.
func (d *Uniform) InverseSurvival(p float64) float64 { return between(d.hi, d.lo, p) }

// between returns the point a share p of the way from a to b, measured from the nearer.
func between(a, b, p float64) float64 {
	near := 0 // No branch could predict it, so it is an index.
	if p > 0.5 {
		near = 1
	}
	ends, share := [2]float64{a, b}, [2]float64{p, 1 - p}[near]
	if !(share >= 0) {
		return nan
	}
	return ends[near] + (share*ends[1-near] - share*ends[near])
}

// Mean returns the mean.
func (d *Uniform) Mean() float64 { return d.lo/2 + d.hi/2 }

// Variance returns the variance.
func (d *Uniform) Variance() float64 { return d.span / 12 / d.unit * d.span / d.unit }

// Fill sets dst to independent draws.
func (d *Uniform) Fill(dst []float64, src rand.Source) {
	s := rng.Open(src, len(dst))
	for i := range dst {
		dst[i] = d.draw(s.Uint64())
	}
	s.Close()
}

// Rand returns one draw.
func (d *Uniform) Rand(src rand.Source) float64 { return d.draw(rng.Word(src)) }

func (d *Uniform) draw(word uint64) float64 {
	if d.unit < 1 {
		return 2 * (d.lo/2 + rng.Unit(word)*d.span)
	}
	return d.lo + rng.Unit(word)*d.span
}

// Entropy returns the entropy in bits.
func (d *Uniform) Entropy() float64 { return -d.LogProb(d.lo) / math.Ln2 }

// CharFunc returns the mean of exp(ikX).
func (d *Uniform) CharFunc(k float64) complex128 {
	angle := k * d.span / (2 * d.unit)
	switch {
	case angle == 0:
		return polar(0, k*d.Mean())
	case math.IsInf(angle, 0):
		return 0
	}
	return cmplx.Rect(math.Sin(angle)/angle, k*d.Mean())
}

// Moment returns the mean of Xⁿ, for n from 0 to 1000.
func (d *Uniform) Moment(n int) float64 { return cumulant(n, d.moments) }

// Cumulant returns the n-th cumulant, for n from 0 to 1000.
func (d *Uniform) Cumulant(n int) float64 {
	switch {
	case n == 1:
		return d.Mean()
	case n > 0 && n <= maxOrder && n%2 == 1:
		return 0
	}
	half := d.hi/2 - d.lo/2
	return cumulant(n, func(order int) series { return (&Uniform{lo: -half, hi: half}).moments(order).toCumulants() })
}

// moments returns the averages of lo^j·hi^(n−j).
func (d *Uniform) moments(order int) series {
	sum, power := new(big.Float).SetPrec(bitsFor(order)), bigOne(bitsFor(order))
	return newSeries(order, bitsFor(order), func(n int, z *big.Float) {
		add(sum.Mul(sum, big.NewFloat(d.hi)), power)
		power.Mul(power, big.NewFloat(d.lo))
		if n%2 == 0 || d.lo != -d.hi {
			z.Quo(sum, big.NewFloat(float64(n+1)))
		}
	})
}

// cramer tilts a uniform distribution on ±1 by exp(tX), which moves its mean to coth t − 1/t.
func (d *Uniform) cramer(x float64) float64 {
	below, above := d.CDF(x), d.Survival(x)
	mean, gap := math.Abs(below-above), 2*min(below, above) // The gap is 1 − mean.
	if mean < 0.01 {
		square := mean * mean
		return square * (3./2 + square*(9./20+square*(99./350+square*(1539./7000))))
	}
	if gap < 0.02 { // Here t is 1/gap.
		return -1 - min(d.LogCDF(x), d.LogSurvival(x))
	}
	t := numeric.Root(func(t float64) float64 { return gap - 1/t + 2/math.Expm1(2*t) }, 0.01, 2/gap, 0)
	return -t*gap - math.Log(-math.Expm1(-2*t)/(2*t))
}
