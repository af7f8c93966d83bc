package series

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic"
)

// Moments holds the mean and the variance of each quantity.
type Moments struct{ Mean, Variance []float64 }

// Mean estimates the mean of quantity q.
func (a *Analysis) Mean(q int) stochastic.Estimate {
	return a.Estimate(q, func(m Moments) float64 { return m.Mean[q] })
}

// Variance estimates the variance of quantity q.
func (a *Analysis) Variance(q int) stochastic.Estimate {
	e := a.Estimate(q, func(m Moments) float64 { return m.Variance[q] })
	// The jackknife can miss the noise of the squared mean, which is all there is for a fair coin.
	e.StdErr = math.Hypot(e.StdErr, math.Sqrt2*math.Pow(a.Mean(q).StdErr, 2))
	return e
}

// Expect widens the errors by the noise of a rare sample, which a run like this one holds
// count times on average but this one may not hold at all. It lies shift from the means.
func (a *Analysis) Expect(count float64, shift func(q int) float64) {
	if !(count > 0) {
		return
	}
	a.rare, a.rareCount = batch{count: -1}, count // Leaving out this batch adds the sample.
	for q, sum := range a.total.sums {
		x := sum.X/a.total.count + shift(q)
		a.rare.sums = append(a.rare.sums, Sum{-x, -x * x})
	}
}

// Estimate returns f of the moments, with its bias removed and its error found by
// leaving out one batch at a time. The effective sample size is that of quantity
// q, which should be the one that f mostly depends on.
//
// A run that has not converged counts as a single sample, with one degree of
// freedom: its error is the spread of the run, not of its mean. With only one
// sample the error is +Inf.
func (a *Analysis) Estimate(q int, f func(Moments) float64) stochastic.Estimate {
	width := len(a.origin)
	m := Moments{make([]float64, width), make([]float64, width)}
	without := func(b batch) float64 {
		for i, sum := range a.total.sums {
			m.Mean[i], m.Variance[i] = sum.minus(b.sums[i]).moments(a.total.count - b.count)
			m.Mean[i] += a.origin[i]
		}
		return f(m)
	}
	value := without(batch{sums: make([]Sum, width)})
	n, ess := float64(len(a.batches)), a.total.count/(2*a.times[q])
	if n < 2 {
		return stochastic.Estimate{Value: value, StdErr: math.Inf(1), ESS: ess}
	}

	// A batch's influence is its pseudovalue less the value. Batches can differ in
	// length by a block, so each is weighted by its own.
	influence := make([]float64, len(a.batches))
	correction := 0.0
	for i, b := range a.batches {
		influence[i] = (a.total.count/b.count - 1) * (value - without(b))
		correction += influence[i] * b.count / a.total.count
	}
	for i, b := range a.batches {
		influence[i] = (influence[i] - correction) / math.Sqrt(n*(a.total.count/b.count-1))
	}
	variance := floats.Dot(influence, influence)
	if !a.trusted {
		return stochastic.Estimate{Value: value, StdErr: math.Sqrt(variance * max(ess, n)), ESS: ess, DoF: 1}
	}
	if a.rare.count != 0 {
		variance += a.rareCount * math.Pow(without(a.rare)-value, 2)
	}
	// Batches of length b miss a share τ/b of the variance, the part that lies across their ends.
	variance /= 1 - a.times[q]*n/a.total.count
	// A run that only just passes has often done so by missing the slow, large fluctuations.
	// This measured allowance doubles its error, and is 1% at four times the least length.
	variance *= 1 + 3*math.Pow(leastESS*2*a.Time/a.total.count, 4)
	return stochastic.Estimate{Value: value + correction, StdErr: math.Sqrt(variance), ESS: ess, DoF: freedom(influence)}
}

// freedom returns the degrees of freedom of the sum of the squares of some deviations.
//
// For n normal ones that is n−1. A sum that a few of them dominate is less certain,
// by Satterthwaite's rule on their fourth moment. Skewed ones make the error small just
// when the value is off, and the weight on their third moment is the one at which 95%
// intervals of Ising susceptibilities cover as claimed near the critical point.
func freedom(deviations []float64) float64 {
	n, norm := float64(len(deviations)), floats.Norm(deviations, 2)
	if !(norm > 0) {
		return n - 1
	}
	var third, fourth float64
	for _, d := range deviations {
		d /= norm
		third, fourth = third+d*d*d, fourth+d*d*d*d
	}
	return satterthwaite(n, third, fourth)
}

// satterthwaite is freedom, given the sums of the powers of deviations whose squares add up to 1.
func satterthwaite(n, third, fourth float64) float64 {
	return max(1, min(n-1, 2/(fourth-(n-3)/(n*(n-1))+4*third*third)))
}
