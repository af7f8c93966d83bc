package sim

import (
	"math"

	"github.com/stochastic/stochastic/internal/rng"
)

// A steady run starts at a random instant of streams that have long been going. If each started a whole
// gap before its first arrival, a short replication would never meet a job that comes once an hour.

// phase returns how long ago the streams with fixed gaps started together. If there are no others it is a
// multiple of the shortest gap, so that whole times stay whole.
func (e *engine) phase() float64 {
	shortest, longest, others := math.Inf(1), 0.0, false
	for _, s := range e.Stations {
		for _, c := range s.Classes {
			if c.Gap.Fixed && s.Sources == 0 {
				shortest, longest = min(shortest, c.Gap.Mean), max(longest, c.Gap.Mean)
			} else if c.Gap.Mean > 0 {
				others = true
			}
		}
	}
	if longest == 0 || !math.IsInf(e.Horizon, 1) {
		return 0
	}
	phase := rng.Unit(e.random.Uint64()) * longest
	if others {
		return phase
	}
	return math.Floor(phase/shortest) * shortest
}

// firstArrival returns when a lane's first customer comes from outside.
func (e *engine) firstArrival(l *lane, phase float64) float64 {
	gap := l.site.Classes[l.class].Gap
	switch {
	case gap.Law == nil || !l.renews || !math.IsInf(e.Horizon, 1):
		return l.gap.time()
	case gap.Fixed:
		return max(0, float64((math.Floor(phase/gap.Mean)+1)*gap.Mean)-phase)
	}
	// An instant falls in one of many gaps in proportion to its length, and anywhere within it. With 256,
	// the bias in the mean of that gap is about a 256th of its variability, and the warm-up drops it.
	var chosen, total float64
	for range 256 {
		length := l.gap.time()
		total += length
		if rng.Unit(e.random.Uint64())*total < length {
			chosen = length
		}
	}
	return rng.Unit(e.random.Uint64()) * chosen
}
