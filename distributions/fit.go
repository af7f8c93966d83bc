package distributions

import (
	"cmp"
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic/internal/compensated"
	"github.com/stochastic/stochastic/internal/fault"
	"github.com/stochastic/stochastic/internal/numeric"
	"github.com/stochastic/stochastic/internal/special"
)

// sampleMean checks that a sample is not empty and that each value passes a test, and returns its mean.
func sampleMean(sample []float64, need string, valid func(x float64) bool) (float64, error) {
	if err := cmp.Or(fail.AtLeast("the size of the sample", len(sample), 1), fail.Finite("sample", sample)); err != nil {
		return 0, err
	}
	var sum, scaled compensated.Sum
	for i, x := range sample {
		if valid != nil && !valid(x) {
			return 0, fail.Invalid("sample[%d] is %v; need %s", i, x, need)
		}
		sum.Add(x)
		scaled.Add(x / float64(len(sample)))
	}
	mean := sum.Value() / float64(len(sample))
	if !fault.IsFinite(mean) {
		mean = scaled.Value()
	}
	return max(floats.Min(sample), min(mean, floats.Max(sample))), nil
}

// meanCount is sampleMean for whole numbers from lo to hi.
func meanCount(sample []float64, lo, hi float64) (float64, error) {
	return sampleMean(sample, fmt.Sprintf("a whole number from %v to %v", lo, hi), func(x float64) bool { return x == math.Floor(x) && x >= lo && x <= hi })
}

// spreadMean is sampleMean for a law with a scale, whose likelihood has no maximum if all values are equal.
func spreadMean(sample []float64, need string, valid func(x float64) bool) (float64, error) {
	mean, err := sampleMean(sample, need, valid)
	if err == nil && floats.Min(sample) == floats.Max(sample) {
		err = fail.NoSolution("every value is %v, so the likelihood grows without end as the law narrows", mean)
	}
	return mean, err
}

func isPositive(x float64) bool { return x > 0 }

// FitBernoulli returns the likeliest law for a sample of 0s and 1s.
func FitBernoulli(sample []float64) (*Bernoulli, error) {
	mean, err := meanCount(sample, 0, 1)
	if err != nil {
		return nil, err
	}
	return NewBernoulli(mean)
}

// FitBinomial returns the likeliest law for a sample of the successes in n trials.
func FitBinomial(sample []float64, n int) (*Binomial, error) {
	mean, err := meanCount(sample, 0, float64(n))
	if err := cmp.Or(checkCount("n", n, 1), err); err != nil {
		return nil, err
	}
	return NewBinomial(n, mean/float64(n))
}

// FitPoisson returns the likeliest law for a sample of counts.
func FitPoisson(sample []float64) (*Poisson, error) {
	mean, err := meanCount(sample, 0, inf)
	if err != nil {
		return nil, err
	}
	return NewPoisson(mean)
}

// FitGeometric returns the likeliest law for a sample of the trials up to a success.
func FitGeometric(sample []float64) (*Geometric, error) {
	mean, err := meanCount(sample, 1, inf)
	if err != nil {
		return nil, err
	}
	return NewGeometric(1 / mean)
}

// FitPascal returns the likeliest law for a sample of the trials up to the k-th success.
func FitPascal(sample []float64, k int) (*Pascal, error) {
	mean, err := meanCount(sample, float64(k), inf)
	if err := cmp.Or(checkCount("k", k, 1), err); err != nil {
		return nil, err
	}
	return NewPascal(k, float64(k)/mean)
}

// FitCategorical returns the likeliest law for a sample of indices: their frequencies.
// For other values, pass the sample to [NewFinite].
func FitCategorical(sample []float64) (*Categorical, error) {
	if _, err := meanCount(sample, 0, inf); err != nil {
		return nil, err
	}
	d := new(Categorical)
	d.init(sample, func(int) special.Scaled { return special.Scaled{Factor: 1} })
	return d, nil
}

// FitUniform returns the likeliest law for a sample, which runs from its least value to its greatest.
func FitUniform(sample []float64) (*Uniform, error) {
	if _, err := spreadMean(sample, "", nil); err != nil {
		return nil, err
	}
	return NewUniform(floats.Min(sample), floats.Max(sample))
}

// FitNormal returns the likeliest law for a sample. Its variance divides by n, not by n−1.
func FitNormal(sample []float64) (*Normal, error) {
	mean, err := spreadMean(sample, "", nil)
	if err != nil {
		return nil, err
	}
	scale, n := min(floats.Max(sample)-floats.Min(sample), math.MaxFloat64), float64(len(sample))
	var sum, squares compensated.Sum
	for _, x := range sample {
		z := standardize(x, mean, scale)
		sum.Add(z / n)
		squares.Add(z * z / n)
	}
	return NewNormal(mean, scale*math.Sqrt(squares.Value()-sum.Value()*sum.Value()))
}

// FitLogNormal returns the likeliest law for a sample of positive numbers.
func FitLogNormal(sample []float64) (*LogNormal, error) {
	mean, err := spreadMean(sample, "a number > 0", isPositive)
	if err != nil {
		return nil, err
	}
	logs := make([]float64, len(sample))
	for i, x := range sample {
		if logs[i] = special.Log(x) - special.Log(mean); x > mean/2 {
			logs[i] = math.Log1p((x - mean) / mean)
		}
	}
	normal, err := FitNormal(logs)
	if err != nil {
		return nil, err
	}
	return NewLogNormal(normal.mu+special.Log(mean), normal.sigma)
}

// FitExponential returns the likeliest law for a sample of waits.
func FitExponential(sample []float64) (*Exponential, error) {
	mean, err := sampleMean(sample, "a number ≥ 0", fault.IsWeight)
	if err != nil {
		return nil, err
	}
	if mean == 0 {
		return nil, fail.NoSolution("every value is 0, so the likelihood grows without end with the rate")
	}
	return NewExponential(1 / mean)
}

// FitGamma returns the likeliest law for a sample of positive numbers.
func FitGamma(sample []float64) (*Gamma, error) {
	mean, err := spreadMean(sample, "a number > 0", isPositive)
	if err != nil {
		return nil, err
	}
	// The shape a solves ln a − ψ(a) = ln mean − mean ln, and that lies between 1/2a and 1/a.
	var gap compensated.Sum
	for _, x := range sample {
		gap.Add(special.Deviance(mean, x, 1, x-mean) / mean / float64(len(sample)))
	}
	shape := numeric.Root(func(a float64) float64 { return gap.Value() - special.LogLessDigamma(a) }, 0.49/gap.Value(), 1/gap.Value(), 0)
	return NewGamma(shape, shape/mean)
}

// FitCauchy returns the likeliest law for a sample. There is one only if fewer than half
// of the values are equal, so the sample needs at least three.
func FitCauchy(sample []float64) (*Cauchy, error) {
	if _, err := sampleMean(sample, "", nil); err != nil {
		return nil, err
	}
	sorted, n := slices.Sorted(slices.Values(sample)), len(sample)
	for i := 0; i+(n-1)/2 < n; i++ {
		if sorted[i] == sorted[i+(n-1)/2] {
			return nil, fail.NoSolution("half or more of the values are %v, so the likelihood has no single maximum", sorted[i])
		}
	}
	// Each step moves to the mean and deviation under weights that discount outliers, and raises the likelihood.
	centre, location, scale := sorted[n/2], 0.0, sorted[n-1-n/4]/2-sorted[n/4]/2
	for range 200 + 2e8/n {
		var weights, shift, spread float64
		var turn complex128 // Its modulus is the factor by which a step shrinks the error.
		for _, x := range sorted {
			z := max(-1e100, min(standardize(x-centre, location, scale), 1e100))
			weight := 1 / (1 + z*z)
			weights, shift, spread = weights+weight, shift+weight*z, spread+weight*z*z
			direction := complex(2*weight-1, 2*weight*z)
			turn += direction * direction
		}
		shift /= weights
		growth := math.Sqrt(spread/weights - shift*shift)
		location, scale = location+scale*shift, scale*growth
		if math.Abs(shift)+math.Abs(growth-1) < 1e-13+1e-15*math.Abs(location/scale) {
			if cmplx.Abs(turn) > (1-1e-6)*float64(n) {
				break
			}
			return NewCauchy(centre+location, scale)
		}
	}
	d, err := NewCauchy(centre+location, scale)
	return d, cmp.Or(err, fail.NoConvergence("the likelihood is nearly flat, as it is for two tight clusters"))
}

// FitBoltzmann returns the likeliest law on the given states for a sample of their energies:
// that whose beta gives the sample's mean energy.
func FitBoltzmann(sample, energies []float64) (*Boltzmann, error) {
	hot, err := NewBoltzmann(energies, 0)
	if err != nil {
		return nil, err
	}
	mean, err := sampleMean(sample, "one of the energies", func(x float64) bool { return hot.Prob(x) > 0 })
	if err != nil {
		return nil, err
	}
	slope, _, _ := tilt([]*Finite{{hot.listed}}, mean)
	return NewBoltzmann(energies, 0-slope)
}
