package distributions

import (
	"math"
	"slices"

	"github.com/stochastic/stochastic"
)

// Accumulator gathers the first four moments of a sample in one pass and constant memory.
// It works with deviations from the mean, so a large offset costs no accuracy. The zero value
// is empty. Give each goroutine its own, and merge them at the end.
//
// A statistic is NaN until there are enough values for it: one for the mean, and for the
// rest two, and for the skewness and the kurtosis a deviation above 1e-70.
type Accumulator struct {
	count        float64
	origin, mean float64 // the first value, and the mean less that
	m2, m3, m4   float64 // sums of powers of the deviations
}

// Add takes in values, which must lie within ±1e70. Otherwise it takes in none of them.
func (a *Accumulator) Add(values ...float64) error {
	for i, x := range values {
		if !(math.Abs(x) <= 1e70) {
			return fail.Invalid("values[%d] is %v; need a number within ±1e70", i, x)
		}
	}
	for block := range slices.Chunk(values, 512) {
		b := Accumulator{count: float64(len(block)), origin: block[0]}
		for _, x := range block {
			b.mean += x - b.origin
		}
		b.mean /= b.count
		for _, x := range block {
			d := x - b.origin - b.mean
			b.m2, b.m3, b.m4 = b.m2+d*d, b.m3+d*d*d, b.m4+(d*d)*(d*d)
		}
		a.Merge(b)
	}
	return nil
}

// Merge takes in the values that b has gathered.
func (a *Accumulator) Merge(b Accumulator) {
	if a.count == 0 {
		*a = b
		return
	}
	if b.count == 0 {
		return
	}
	gap, count := (b.origin-a.origin)+(b.mean-a.mean), a.count+b.count
	shift := gap * b.count / count
	a.recentre(-shift)
	b.recentre(gap * a.count / count)
	a.count, a.mean, a.m2, a.m3, a.m4 = count, a.mean+shift, a.m2+b.m2, a.m3+b.m3, a.m4+b.m4
}

// recentre adds d to every deviation.
func (a *Accumulator) recentre(d float64) {
	a.m4 += d * (4*a.m3 + d*(6*a.m2+d*d*a.count))
	a.m3 += d * (3*a.m2 + d*d*a.count)
	a.m2 += d * d * a.count
}

// Count returns the number of values.
func (a *Accumulator) Count() int { return int(a.count) }

// Mean returns the mean with its standard error, for independent values.
func (a *Accumulator) Mean() stochastic.Estimate {
	switch a.count {
	case 0:
		return stochastic.Estimate{Value: nan, StdErr: inf}
	case 1:
		return stochastic.Estimate{Value: a.origin, StdErr: inf, ESS: 1}
	}
	return stochastic.Estimate{Value: a.origin + a.mean, StdErr: math.Sqrt(a.Variance() / a.count), ESS: a.count, DoF: a.count - 1}
}

// Variance returns the unbiased estimate of the variance, which divides by the count less 1.
func (a *Accumulator) Variance() float64 { return a.m2 / max(a.count-1, 0) }

// Skewness returns the sample's third central moment over the 3/2 power of its second.
func (a *Accumulator) Skewness() float64 { return a.m3 / a.m2 / math.Sqrt(a.spread()) }

// ExKurtosis returns the sample's fourth central moment over the square of its second, less 3.
func (a *Accumulator) ExKurtosis() float64 { return a.m4/a.m2/a.spread() - 3 }

// spread returns the second central moment, or NaN if higher ones may have underflowed.
func (a *Accumulator) spread() float64 {
	if a.m2 < 1e-140*a.count {
		return nan
	}
	return a.m2 / a.count
}
