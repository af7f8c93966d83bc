package distributions

import (
	"cmp"
	"math"

	"github.com/stochastic/stochastic/internal/fault"
)

// MarkovBound returns min(1, mean/c), which by Markov's inequality bounds P(X ≥ c) for a distribution with no negative
// values and c > 0.
func MarkovBound(law Law, c float64) (float64, error) {
	if err := cmp.Or(checkLaw(law), fail.Positive("c", c)); err != nil {
		return 0, err
	}
	if least := law.Quantile(0); !(least >= 0) {
		return 0, fail.Invalid("the distribution goes down to %v; need one with no negative values", least)
	}
	return capped("mean", law.Mean()/c)
}

// ChebyshevBound returns min(1, variance/c²), which by Chebyshev's inequality bounds P(|X − mean| ≥ c) for c > 0.
func ChebyshevBound(law Law, c float64) (float64, error) {
	if err := cmp.Or(checkLaw(law), fail.Positive("c", c)); err != nil {
		return 0, err
	}
	variance := law.Variance()
	if law.Quantile(0) < law.Quantile(1) {
		variance = max(variance, 1e-300) // It may have underflowed.
	}
	return capped("variance", variance/c/c)
}

func capped(name string, bound float64) (float64, error) {
	if math.IsNaN(bound) {
		return 0, fail.NoSolution("the distribution has no %s", name)
	}
	return min(1, bound), nil
}

// ChernoffBound returns the Chernoff bound exp(−n·I(x)), where I is [CramerRate]. It bounds the probability that the
// mean of n draws is at least x, for an x above the distribution's mean, or at most x, for one below (Chernoff, 1952,
// "A measure of asymptotic efficiency for tests of a hypothesis based on the sum of observations").
func ChernoffBound(law Law, x float64, n int) (float64, error) {
	rate, err := CramerRate(law, x)
	if err := cmp.Or(err, fail.AtLeast("n", n, 1)); err != nil {
		return 0, err
	}
	return math.Exp(-float64(n) * rate), nil
}

// JensenGap returns the mean of g(X) less g of the mean of X. Jensen's inequality says that it is
// at least 0 for a convex g, and at most 0 for a concave one. It is found as by [Expect], with an error of about
// 1e-10 of the mean of |g(X) − g(mean)|, and has the same errors.
//
// If the rounding of g's own values hides the gap, as for x² with a mean of 10⁹ and a variance of 1, the error
// wraps [stochastic.ErrNoConvergence].
func JensenGap(law Law, g func(x float64) float64) (float64, error) {
	if err := checkLaw(law); err != nil {
		return 0, err
	}
	mean := law.Mean()
	switch {
	case g == nil:
		return 0, fail.Invalid("g is nil")
	case !fault.IsFinite(mean) || !fault.IsFinite(g(mean)):
		return 0, fail.NoSolution("the distribution's mean is %v, where g is %v", mean, g(mean))
	}
	centre := g(mean)
	gap, err := integralOf(law, func(x float64) float64 { return g(x) - centre })
	if err != nil {
		return 0, err
	}
	if gap.Size > 0 {
		gap.Error += 0x1p-52 * math.Abs(centre)
	}
	if !isAccurate(gap) && gap.Error > 1e-6*math.Abs(gap.Value) {
		return gap.Value, fail.NoConvergence("the gap may be off by %.1e, where g is %.3g", gap.Error, centre)
	}
	return gap.Value, nil
}
