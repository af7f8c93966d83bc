package distributions

import (
	"math"

	"github.com/stochastic/stochastic"
	samples "github.com/stochastic/stochastic/internal/series"
)

// Accumulator gathers the first four moments of a sample in one pass and constant memory.
// It works with deviations from the mean, so a large offset costs no accuracy. The zero value
// is empty. Give each goroutine its own, and merge them at the end.
//
// A statistic is NaN until there are enough values for it: one for the mean, and for the
// rest two, and for the skewness and the kurtosis a deviation above 1e-70.
type Accumulator struct{ sample samples.Sample }

// Add takes in values, which must lie within ±1e70. Otherwise it takes in none of them.
func (a *Accumulator) Add(values ...float64) error {
	for i, x := range values {
		if !(math.Abs(x) <= 1e70) {
			return fail.Invalid("values[%d] is %v; need a number within ±1e70", i, x)
		}
	}
	a.sample.Add(values)
	return nil
}

// Merge takes in the values that b has gathered.
func (a *Accumulator) Merge(b Accumulator) { a.sample.Merge(b.sample) }

// Count returns the number of values.
func (a *Accumulator) Count() int { return int(a.sample.Count) }

// Mean returns the mean with its standard error, for independent values.
func (a *Accumulator) Mean() stochastic.Estimate {
	if a.sample.Count == 0 {
		return stochastic.Estimate{Value: nan, StdErr: inf}
	}
	e := a.sample.Mean()
	e.DoF = a.sample.Count - 1
	return e
}

// Variance returns the unbiased estimate of the variance, which divides by the count less 1.
func (a *Accumulator) Variance() float64 { return a.sample.M2 / max(a.sample.Count-1, 0) }

// Skewness returns the sample's third central moment over the 3/2 power of its second.
func (a *Accumulator) Skewness() float64 { return a.sample.M3 / a.sample.M2 / math.Sqrt(a.spread()) }

// ExKurtosis returns the sample's fourth central moment over the square of its second, less 3.
func (a *Accumulator) ExKurtosis() float64 { return a.sample.M4/a.sample.M2/a.spread() - 3 }

// spread returns the second central moment, or NaN if higher ones may have underflowed.
func (a *Accumulator) spread() float64 {
	if a.sample.M2 < 1e-140*a.sample.Count {
		return nan
	}
	return a.sample.M2 / a.sample.Count
}
