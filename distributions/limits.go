package distributions

import (
	"cmp"
	"math"
)

// Limit holds the normal laws that the central limit theorem gives for n draws.
type Limit struct {
	Sum, Mean *Normal

	// Error bounds how far their CDFs are from the exact ones anywhere, by the theorem of Berry
	// and Esseen. It is absolute, so it says nothing of small tails; for those see [ChernoffBound].
	Error float64
}

// CentralLimit returns the normal approximations to the sum and the mean of n independent draws.
// If the law has no positive, finite variance, as Cauchy's has not, the error wraps [stochastic.ErrNoSolution].
func CentralLimit(law Law, n int) (Limit, error) {
	if err := cmp.Or(checkLaw(law), fail.AtLeast("n", n, 1)); err != nil {
		return Limit{}, err
	}
	mean, deviation, root := law.Mean(), math.Sqrt(law.Variance()), math.Sqrt(float64(n))
	if !(deviation > 0 && deviation < inf) {
		return Limit{}, fail.NoSolution("the law's variance is %v; need a positive, finite one", law.Variance())
	}
	total, err := NewNormal(float64(n)*mean, deviation*root)
	if err != nil {
		return Limit{}, err
	}
	cube := func(x float64) float64 { return math.Pow(math.Abs(x-mean)/deviation, 3) }
	var third float64
	if finite, ok := law.(discrete); !ok || deviation > 1e4 && memberOf(law).kind != 0 { // So wide a count is as good as continuous.
		integral := integrate(law, cube, -inf, inf, []float64{mean})
		third = integral.Value + integral.Error
	} else if atoms, err := finite.atoms(); err != nil {
		return Limit{}, err
	} else {
		third = atoms.expect(cube)
	}
	const berryEsseen = 0.4748
	return Limit{total, newNormal(mean, deviation/root), min(1, berryEsseen*third/root)}, nil
}

// NormalLimit returns the normal law of the same mean and variance, after De Moivre and Laplace.
// The probability of from a to b successes is close to that of the normal law from a − ½ to b + ½,
// and worst is the largest error of that over all a and b.
//
// If the variance is 0, the error wraps [stochastic.ErrNoSolution].
func (d *Binomial) NormalLimit() (limit *Normal, worst float64, err error) {
	if d.variance == 0 {
		return nil, 0, fail.NoSolution("the law's variance is 0")
	}
	limit = newNormal(d.mean, math.Sqrt(d.variance))
	return limit, d.worstInterval(func(k float64) float64 { return normalCDF((math.FMA(-d.coins.n, d.coins.p, k) + 0.5) / limit.sigma) }), nil
}

// PoissonLimit returns the Poisson law of the same mean: the law of rare events. Worst is the largest
// error in the probability of any set of counts, which is the total-variation distance and is at most p.
func (d *Binomial) PoissonLimit() (limit *Poisson, worst float64) {
	limit, _ = NewPoisson(d.mean) // The mean is in range.
	return limit, d.worstInterval(limit.CDF)
}

// worstInterval returns the range of the difference between two CDFs, which is the largest error on
// an interval. The difference is smooth for a wide law, so a few thousand counts give it to five digits.
func (d *Binomial) worstInterval(cdf func(k float64) float64) float64 {
	lo, hi := d.Quantile(1e-20)-1, d.InverseSurvival(1e-20)
	stride := math.Ceil((hi - lo) / 8192)
	var least, most float64
	for j := 0.0; j*stride <= hi-lo; j++ {
		difference := d.CDF(lo+j*stride) - cdf(lo+j*stride)
		least, most = min(least, difference), max(most, difference)
	}
	return most - least
}
