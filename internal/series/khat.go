package series

import (
	"math"
	"slices"

	"github.com/stochastic/stochastic/internal/fault"
)

// CheckTails applies the Pareto k diagnostic, whose source is at [Tails.judge], to both tails of a stationary series
// that is worth ess independent values. If either k is over the limit of that source, which is 0.7 or for a short
// series 1 − 1/log₁₀ ess, the error wraps ErrNoConvergence.
//
// Blocks hide such a tail, since a far excursion of a chain is also a long one. So this takes the values themselves,
// and as its source advises, a tail that is longer by the root of their redundancy. A series in which many
// independent values carry the variance passes, as one with a rare second mode does, whatever k its excesses fit.
func CheckTails(values []float64, ess float64) error {
	var sample Sample
	sample.Add(values)
	n := float64(len(values))
	length := int(min(n/5, 3*n/math.Sqrt(min(ess, n))))
	if length < shortestTail || sample.shape().episodes()*ess/n >= Episodes {
		return nil
	}
	tails := Tails{Length: length}
	tails.Add(values)
	for _, side := range tails.Sides {
		excesses := excessesOf(side, length)
		if len(excesses) < shortestTail {
			continue
		}
		if k := paretoShape(excesses); k > min(1-1/math.Log10(ess), heaviestTail) {
			return fault.Internal.NoConvergence("the tail is so heavy (Pareto k = %.2f) that the mean may not exist, "+
				"or may rest on larger values than were seen: use quantiles, or the mean of a bounded function", k)
		}
	}
	return nil
}

// excessesOf returns how far the largest values lie past the next, in order and without those that equal it.
func excessesOf(values []float64, length int) []float64 {
	tail := largest(values, length+1)
	slices.Sort(tail)
	threshold := tail[0]
	excesses := slices.DeleteFunc(tail, func(x float64) bool { return x == threshold })
	for i := range excesses {
		excesses[i] -= threshold
	}
	return excesses
}
