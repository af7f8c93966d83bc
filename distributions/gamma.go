package distributions

import (
	"cmp"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"

	"github.com/stochastic/stochastic/internal/rng"
	"github.com/stochastic/stochastic/internal/special"
)

// Gamma is the gamma distribution, with density λᵃxᵃ⁻¹exp(−λx)/Γ(a) for x > 0. For a whole shape a it is
// the Erlang distribution, that of the sum of a exponential waits. It is a [Distribution].
type Gamma struct{ gammaMethods }

// gammaMethods holds the methods of a gamma distribution.
type gammaMethods struct {
	shape, rate float64
	logScale    float64 // ln(λ/Γ(a))
	logPeak     float64 // of x times the density
	prepared    special.Shape
	sampler     gammaSampler
}

// NewGamma returns the gamma distribution with the given shape a > 0 and rate λ > 0, whose mean is a/λ.
// The limit on the shape is 2⁵³.
func NewGamma(shape, rate float64) (*Gamma, error) {
	if err := cmp.Or(fail.Positive("rate", rate), checkShape("shape", shape)); err != nil {
		return nil, err
	}
	return newGamma(shape, rate), nil
}

func newGamma(shape, rate float64) *Gamma {
	d := gammaMethods{shape: shape, rate: rate, prepared: special.NewShape(shape), sampler: newGammaSampler(shape)}
	logShape := special.Log(shape)
	d.logPeak = logShape/2 - special.LogSqrt2Pi + d.prepared.Term(shape, 1).Exponent
	d.logScale = d.logPeak + shape*(1-logShape) + special.Log(rate)
	return &Gamma{d}
}

// Params returns the arguments of [NewGamma].
func (d *Gamma) Params() (shape, rate float64) { return d.shape, d.rate }

// Prob returns the density at x.
func (d *gammaMethods) Prob(x float64) float64 { return math.Exp(d.LogProb(x)) }

// LogProb returns the natural logarithm of Prob.
func (d *gammaMethods) LogProb(x float64) float64 {
	switch {
	case x == 0 && d.shape == 1:
		return special.Log(d.rate)
	case x == 0 && d.shape < 1:
		return inf
	case x <= 0 || x == inf:
		return -inf
	}
	if y := d.rate * x; d.shape <= plainShape && y > 1e-300 && y < 1e300 {
		return d.logScale + (d.shape-1)*math.Log(y) - y
	}
	return d.logPeak - special.Deviance(d.shape, x, d.rate, math.FMA(x, d.rate, -d.shape)) - special.Log(x)
}

func (d *gammaMethods) split(x float64) special.Split {
	if x <= 0 {
		return special.Sure(special.Upper)
	}
	return d.prepared.Split(x, d.rate)
}

// CDF returns P(X ≤ x).
func (d *gammaMethods) CDF(x float64) float64 { return d.split(x).Side(special.Lower) }

// LogCDF returns the natural logarithm of CDF.
func (d *gammaMethods) LogCDF(x float64) float64 { return d.split(x).LogSide(special.Lower) }

// Survival returns P(X > x).
func (d *gammaMethods) Survival(x float64) float64 { return d.split(x).Side(special.Upper) }

// LogSurvival returns the natural logarithm of Survival.
func (d *gammaMethods) LogSurvival(x float64) float64 { return d.split(x).LogSide(special.Upper) }

// Quantile returns the least x with CDF(x) ≥ p.
func (d *gammaMethods) Quantile(p float64) float64 { return d.invert(p, special.Lower) }

// InverseSurvival returns the least x with Survival(x) ≤ p.
func (d *gammaMethods) InverseSurvival(p float64) float64 { return d.invert(p, special.Upper) }

// invert runs Halley's method on the logarithms of x and of the smaller side. That curve is
// concave, so the steps come to the root from one side.
func (d *gammaMethods) invert(p float64, upper bool) float64 {
	p, upper = smallerSide(p, upper)
	switch {
	case !isProbability(p):
		return nan
	case p == 0 && upper:
		return inf
	case p == 0:
		return 0
	}
	logP := special.Log(p)
	x := d.guess(p, logP, upper)
	for range 100 {
		if x < 0x1p-1022 || !(x < inf) {
			break
		}
		logSide, term := d.prepared.Split(x, d.rate).LogSide(upper), d.prepared.Term(x, d.rate)
		slope := d.shape * term.Factor * math.Exp(term.Exponent-logSide)
		if upper {
			slope = -slope
		}
		step := (logP - logSide) / slope
		bend := step * (-math.FMA(x, d.rate, -d.shape) - slope) / 2
		if math.Abs(bend) < 0.5 {
			step /= 1 + bend
		}
		x += x * math.Expm1(step)
		if math.Abs(bend) < 3e-5 && math.Abs(step) < 3e-5 || math.Abs(step) < 1e-15 {
			break
		}
	}
	return x
}

func (d *gammaMethods) guess(p, logP float64, upper bool) float64 {
	a, z, logLower := d.shape, special.NormalQuantile(p), logP
	if upper {
		z = -z
	}
	// The cube root is nearly normal (Wilson and Hilferty, 1931, "The distribution of chi-square").
	root := 1 - 1/(9*a) + z/(3*math.Sqrt(a))
	if a >= 1 && root > 0.5 {
		return a * root * root * root / d.rate
	}
	if upper {
		logLower = math.Log1p(-p)
	}
	// Near 0 the lower side is y^a/Γ(a+1). Far out the upper side is y^(a−1)·exp(−y)/Γ(a).
	logFactorial := special.LogFactorial(a)
	logY := (logLower + logFactorial) / a
	if far := special.Log(a) - logP - logFactorial; upper && far > 1 {
		logY = math.Log(far + (a-1)*math.Log(far))
	}
	return math.Exp(logY - special.Log(d.rate))
}

// Mean returns the mean.
func (d *gammaMethods) Mean() float64 { return d.shape / d.rate }

// Variance returns the variance.
func (d *gammaMethods) Variance() float64 { return d.shape / d.rate / d.rate }

// Fill sets dst to independent draws.
func (d *gammaMethods) Fill(dst []float64, src rand.Source) {
	s := rng.Open(src, 2*len(dst))
	for block := range slices.Chunk(dst, drawBlock) {
		d.sampler.fill(block, &s, d.rate)
	}
	s.Close()
}

// Rand returns one draw.
func (d *gammaMethods) Rand(src rand.Source) float64 {
	s := rng.Direct(src)
	return d.sampler.draw(&s, d.rate)
}

// Entropy returns the entropy in bits.
func (d *gammaMethods) Entropy() float64 {
	a := d.shape
	atUnitRate := special.Log(a)/2 + special.LogSqrt2Pi + special.Stirling(a) + (a-1)*special.LogLessDigamma(a)
	return (atUnitRate - special.Log(d.rate)) / math.Ln2
}

// CharFunc returns the mean of exp(ikX).
func (d *gammaMethods) CharFunc(k float64) complex128 {
	return polar(-d.shape*logHypot(k/d.rate), d.shape*math.Atan(k/d.rate))
}

// logHypot returns ln √(1 + x²).
func logHypot(x float64) float64 {
	if math.Abs(x) > 1e100 {
		return math.Log(math.Abs(x))
	}
	return math.Log1p(x*x) / 2
}

// Moment returns the mean of Xⁿ, for n from 0 to 1000.
func (d *gammaMethods) Moment(n int) float64 { return moment(n, d.cumulants) }

// Cumulant returns the n-th cumulant, for n from 0 to 1000.
func (d *gammaMethods) Cumulant(n int) float64 { return cumulant(n, d.cumulants) }

func (d *gammaMethods) cumulants(order int) series {
	term := new(big.Float).SetPrec(bitsFor(0)).SetFloat64(d.shape)
	return newSeries(order, bitsFor(0), func(n int, z *big.Float) {
		if n > 0 && d.rate > 0 {
			term.Mul(z.Quo(term, big.NewFloat(d.rate)), big.NewFloat(float64(n)))
		}
	})
}

func (d *gammaMethods) cramer(x float64) float64 {
	return special.Deviance(d.shape, max(x, 0), d.rate, math.FMA(max(x, 0), d.rate, -d.shape))
}
