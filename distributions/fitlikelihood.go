package distributions

import (
	"math"

	"github.com/stochastic/stochastic/internal/compensated"
	"github.com/stochastic/stochastic/internal/special"
	"github.com/stochastic/stochastic/internal/vec"
)

// intervalBatch is so many timeouts that a batch call can interpolate their tails.
const intervalBatch = 1 << 14

// logLikelihood returns that of a distribution, per unit of weight.
func (d *observed) logLikelihood(law Law) float64 {
	var sum compensated.Sum
	scratch := make([]float64, max(min(len(d.x), batch), min(len(d.lo), intervalBatch)))
	for from, to := range d.batches(len(d.x)) {
		logs := LogProbs(scratch[:to-from], law, d.x[from:to])
		if d.weights == nil {
			sum.Add(vec.Sum(logs))
		} else {
			sum.Add(vec.Dot(logs, d.weights[from:to]))
		}
	}
	for from := 0; from < len(d.lo) && d.run.Live(); from += intervalBatch {
		to := min(from+intervalBatch, len(d.lo))
		d.logIntervals(scratch[:to-from], law, from)
		sum.Add(vec.Dot(scratch[:to-from], d.counts[from:to]))
	}
	return sum.Value() / d.total
}

// logIntervals sets dst to the logarithms of the probabilities of the intervals from the given one on.
func (d *observed) logIntervals(dst []float64, law Law, from int) {
	if to := from + len(dst); !d.discrete && compensated.Within(d.hi[from:to], inf, inf) == len(dst) {
		LogSurvivals(dst, law, d.lo[from:to]) // All are timeouts.
		return
	}
	for j := range dst {
		dst[j] = d.logInterval(law, from+j)
	}
}

func (d *observed) logInterval(law Law, i int) float64 {
	lo, hi := d.lo[i], d.hi[i]
	if d.discrete {
		lo = math.Nextafter(lo, -inf)
	}
	whole, rest := law.LogSurvival(lo), -inf
	switch {
	case hi == inf:
	case whole < -math.Ln2:
		rest = law.LogSurvival(hi)
	default:
		whole, rest = law.LogCDF(hi), law.LogCDF(lo)
	}
	const narrow = 1e-3
	switch {
	case rest == -inf:
		return whole
	case whole-rest > narrow || d.discrete:
		return whole + math.Log(-math.Expm1(min(0, rest-whole)))
	}
	// The difference of the tails would lose its digits, and two Gauss points have an error of narrow⁴.
	middle, half := lo/2+hi/2, hi/2-lo/2
	return special.LogAdd(law.LogProb(middle-half/math.Sqrt(3)), law.LogProb(middle+half/math.Sqrt(3))) +
		special.Log(half)
}
