package forward

import (
	"math"
	"sort"

	"github.com/stochastic/stochastic/internal/feller"
	"github.com/stochastic/stochastic/internal/special"
)

// Solution holds the flux through each wall until a time.
type Solution struct {
	End, LogLeft float64 // the last time, and the logarithm of the survival there
	Drains       bool    // whether it stops before the horizon because next to nothing is left
	Escapes      bool    // whether it does so because the survivors have left by an open side
	Closes       float64 // when the walls meet, or +Inf

	steps     []step
	cycle     cycle      // with a count of 0 if the steps reach the end
	onset     float64    // the time of the first step
	distances [2]float64 // from the start to each absorbing wall, in Lamperti's coordinate
}

type step struct {
	from, to         float64
	fluxes           [2]cubic // t·log(t^(3/2)·flux)
	logLeft, logLost float64  // of the survival at its end, and of what ends in it
}

func (p *step) length() float64 { return p.to - p.from }

func (p *step) logFlux(side int, t float64) float64 {
	return p.fluxes[side].at((t-p.from)/p.length())/t - 1.5*math.Log(t)
}

// logIntegral returns the logarithm of the integral of flux·exp(−decay·t). Below floor it may be rough.
func (p *step) logIntegral(side int, decay, lo, hi, floor float64) float64 {
	return logIntegral(func(t float64) float64 { return p.logFlux(side, t) - decay*t }, lo, hi, floor)
}

// logIntegral returns the logarithm of the integral of exp(f), for an f with at most one peak. It halves the
// interval until f varies little or is below floor, and follows a steep f only as far as it counts.
func logIntegral(f func(float64) float64, lo, hi, floor float64) float64 {
	mid := lo + (hi-lo)/2
	a, b, c := f(lo), f(mid), f(hi)
	top, width := max(a, b, c), math.Log(hi-lo)
	bend := math.Abs(a + c - 2*b)
	switch spread := top - min(a, b, c); {
	case !(top+bend/2+width > floor && mid > lo && mid < hi):
		return top + width - math.Log1p(spread)
	case spread > 4 || bend > 1:
		if a > c {
			sum := logIntegral(f, lo, mid, floor)
			return special.LogAdd(sum, logIntegral(f, mid, hi, max(floor, sum-drained)))
		}
		sum := logIntegral(f, mid, hi, floor)
		return special.LogAdd(sum, logIntegral(f, lo, mid, max(floor, sum-drained)))
	}
	sum := 0.0
	for k, x := range gaussNodes {
		sum += gaussWeights[k] * (math.Exp(f(mid-x*(hi-lo))-top) + math.Exp(f(mid+x*(hi-lo))-top))
	}
	return top + width + math.Log(sum)
}

// Half of the six-point Gauss-Legendre rule on [−½, ½].
var (
	gaussNodes   = [3]float64{0.2386191860831969 / 2, 0.6612093864662645 / 2, 0.9324695142031521 / 2}
	gaussWeights = [3]float64{0.4679139345726910 / 2, 0.3607615730481386 / 2, 0.1713244923791704 / 2}
)

// Absorbs reports whether particles end on a side.
func (s *Solution) Absorbs(side int) bool { return s.distances[side] > 0 }

// stepAt returns the index of the step that holds a time, or −1 before the first.
func stepAt(steps []step, t float64) int {
	return sort.Search(len(steps), func(k int) bool { return steps[k].from >= t }) - 1
}

// fold returns in which repeat of the cycle a time lies, or 0 if it is before those, and that phase of the cycle.
func (s *Solution) fold(t float64) (k, phase float64) {
	c, last := s.cycle, s.steps[len(s.steps)-1].to
	if c.count == 0 || t <= last {
		return 0, t
	}
	rest := math.Mod(t-last, c.period)
	k = math.Round((t-last-rest)/c.period) + 1
	if k > c.count {
		return c.count, last
	}
	return k, min(s.steps[c.first].from+rest, last)
}

// TailExponent returns α if the survival ends as the power t^−α, and otherwise +Inf.
func (s *Solution) TailExponent() float64 {
	var logs [3]float64
	for k, t := range [3]float64{s.End / 16, s.End / 8, s.End / 4} {
		n := stepAt(s.steps, t)
		if n < 1 || s.cycle.count > 0 {
			return math.Inf(1)
		}
		share := math.Log(t/s.steps[n].from) / math.Log(s.steps[n].to/s.steps[n].from)
		logs[k] = s.steps[n-1].logLeft + share*(s.steps[n].logLeft-s.steps[n-1].logLeft)
	}
	rate, steady := feller.Exponent(logs)
	if !steady || rate <= 0 {
		return math.Inf(1)
	}
	return rate
}

// Vanished reports whether the density and the survival are too small for a float64 wherever they are not resolved.
// A cycle ends where the survival was only estimated to reach exp(−underflow), so it may stop a little short of that.
func (s *Solution) Vanished(decay float64) bool { return s.LogLeft-decay*s.End <= drained-underflow }
