package distributions

import (
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"github.com/stochastic/stochastic/internal/fault"
	"github.com/stochastic/stochastic/internal/rng"
	"github.com/stochastic/stochastic/internal/vec"
)

// LogProbs returns the log-density (log PDF or PMF) law.LogProb of each x. It writes them to dst, which may be x
// itself, or to a new slice if dst is shorter than x. Reuse dst in a loop, since new memory can cost as much as the
// values. They are NaN if the distribution is nil.
//
// For the distributions of this package, this and the other batch calls agree with the methods to about 1e-12,
// and on long slices are several to hundreds of times as fast. They use vector instructions; a table of the counts
// that recur; and, where many points lie close together, a polynomial whose error they check.
// So the last digits of a result may depend on the rest of x.
func LogProbs(dst []float64, law Law, x []float64) []float64 { return ofLogProb.apply(dst, law, x) }

// Probs is [LogProbs] for law.Prob.
func Probs(dst []float64, law Law, x []float64) []float64 { return ofProb.apply(dst, law, x) }

// CDFs is [LogProbs] for law.CDF.
func CDFs(dst []float64, law Law, x []float64) []float64 { return ofCDF.apply(dst, law, x) }

// LogCDFs is [LogProbs] for law.LogCDF.
func LogCDFs(dst []float64, law Law, x []float64) []float64 { return ofLogCDF.apply(dst, law, x) }

// Survivals is [LogProbs] for law.Survival.
func Survivals(dst []float64, law Law, x []float64) []float64 { return ofSurvival.apply(dst, law, x) }

// LogSurvivals is [LogProbs] for law.LogSurvival.
func LogSurvivals(dst []float64, law Law, x []float64) []float64 {
	return ofLogSurvival.apply(dst, law, x)
}

// Quantiles is [LogProbs] for law.Quantile.
func Quantiles(dst []float64, law Law, p []float64) []float64 { return ofQuantile.apply(dst, law, p) }

// InverseSurvivals is [LogProbs] for law.InverseSurvival.
func InverseSurvivals(dst []float64, law Law, p []float64) []float64 {
	return ofInverseSurvival.apply(dst, law, p)
}

// method names a method of a [Law] that has a batch call.
type method int

const (
	ofLogProb method = iota
	ofProb
	ofCDF
	ofLogCDF
	ofSurvival
	ofLogSurvival
	ofQuantile
	ofInverseSurvival
)

var methods = [...]func(Law, float64) float64{
	Law.LogProb, Law.Prob, Law.CDF, Law.LogCDF, Law.Survival, Law.LogSurvival, Law.Quantile, Law.InverseSurvival,
}

func (m method) at(law Law, x float64) float64 { return methods[m](law, x) }

func (m method) of(law Law) func(float64) float64 {
	return func(x float64) float64 { return m.at(law, x) }
}

// batcher is a distribution with a quicker way to do some batch calls. It reports whether it took this one.
type batcher interface {
	batch(m method, dst, x []float64) bool
}

// leastBatch is the length below which a vector kernel gains nothing.
const leastBatch = 8

func (m method) apply(dst []float64, law Law, x []float64) []float64 {
	dst = resized(dst, len(x))
	if fault.IsNil(law) {
		vec.Each(dst, x, func(float64) float64 { return nan })
		return dst
	}
	// Another package's type may embed one of ours and replace its methods, so only those are called.
	if len(x) >= leastBatch && isOurs(law) {
		if own, ok := law.(batcher); ok && own.batch(m, dst, x) {
			return dst
		}
		_, isSmooth := law.(interface{ smooth() })
		if len(x) >= vec.LeastInterpolated && (isSmooth || m > ofProb) && hasNoSteps(law) {
			m.curve(law).Apply(dst, x)
			return dst
		}
	}
	for i, value := range x {
		dst[i] = m.at(law, value)
	}
	return dst
}

// hasNoSteps reports whether a distribution of this package is known to have no point masses. Even steps could pass
// for a polynomial.
func hasNoSteps(law Law) bool {
	switch d := law.(type) {
	case *Mixture:
		return !slices.ContainsFunc(d.logMasses, func(f func(float64) float64) bool { return f != nil })
	case interface{ hasAtoms() bool }:
		return !d.hasAtoms()
	}
	return !hasOnlyAtoms(law)
}

// curve measures probabilities from 0 and 1. It measures a value from an end of the distribution if that is near,
// since the density may be singular there, and otherwise from across the median.
func (m method) curve(law Law) vec.Curve {
	lo, hi := law.Quantile(0), law.Quantile(1)
	c := vec.Curve{F: m.of(law), Lo: -inf, Hi: inf}
	switch m {
	case ofQuantile, ofInverseSurvival:
		c.Split, c.Below, c.Above = 0.5, vec.Ray{Origin: 0, Direction: 1}, vec.Ray{Origin: 1, Direction: -1}
		c.Lo, c.Hi = lo, hi
		return c
	case ofCDF, ofSurvival:
		c.Hi = 1
	case ofLogProb:
		c.Floor = 1
	}
	median, spread := law.Quantile(0.5), law.Quantile(0.75)-law.Quantile(0.25)
	c.Split = median
	c.Below, c.Above = vec.Ray{Origin: median + spread, Direction: -1}, vec.Ray{Origin: median - spread, Direction: 1}
	if median-lo < 4*spread {
		c.Below = vec.Ray{Origin: lo, Direction: 1}
		c.Above = c.Below
	}
	if hi-median < 4*spread {
		c.Above = vec.Ray{Origin: hi, Direction: -1}
	}
	return c
}

// These distributions have a density with no narrow features.
func (*continuous) smooth()   {}
func (*Cauchy) smooth()       {}
func (*gammaMethods) smooth() {}
func (*LogNormal) smooth()    {}
func (*Normal) smooth()       {}

// batch tabulates the counts of the bulk, if there are far fewer of them than of x.
func (d *counts) batch(m method, dst, x []float64) bool {
	reach := 6*math.Sqrt(d.variance) + 10*math.Abs(d.cumulantRatio)
	lo, hi := max(d.lo, math.Floor(d.mean-reach)), min(d.hi, math.Ceil(d.mean+reach))
	if !(hi-lo < min(float64(len(x)), 1<<20) && hi < 1<<53) || d.hi == 1 {
		return false
	}
	if m >= ofQuantile {
		d.inverses(m, dst, x, lo, int(hi-lo)+1)
		return true
	}
	known := vec.Constant(int(hi-lo)+1, nan)
	for i, value := range x {
		k := int(value - lo)
		if uint(k) >= uint(len(known)) || float64(k) != value-lo {
			dst[i] = m.at(d, value)
			continue
		}
		if math.IsNaN(known[k]) {
			known[k] = m.at(d, value)
		}
		dst[i] = known[k]
	}
	return true
}

// inverses searches a table of so many tails from lo on. It leaves a near tie to the method.
func (d *counts) inverses(m method, dst, p []float64, lo float64, n int) {
	tail, sign := d.CDF, 1.0
	if m == ofInverseSurvival {
		tail, sign = d.Survival, -1
	}
	rising := make([]float64, n+1)
	for k := range rising {
		rising[k] = sign * tail(lo+float64(k-1))
	}
	for i, value := range p {
		k, margin := sort.SearchFloat64s(rising, sign*value), 1e-11*value
		if k > 0 && k <= n && rising[k]-sign*value > margin && sign*value-rising[k-1] > margin {
			dst[i] = lo + float64(k-1)
		} else {
			dst[i] = m.at(d, value)
		}
	}
}

// fillByInversion sets dst to the quantiles of uniform draws.
func fillByInversion(dst []float64, law Law, src rand.Source) {
	s := rng.Open(src, len(dst))
	for i := range dst {
		dst[i] = rng.Unit(s.Uint64())
	}
	s.Close()
	Quantiles(dst, law, dst)
}
