package forward

import (
	"math"

	"github.com/stochastic/stochastic/internal/special"
)

// Passage is the distribution of the time, given that the end is at one wall. A value past what was followed is NaN.
type Passage struct {
	LogShare float64 // of the probability of that wall

	solution       *Solution
	stepped, cycle masses
	fade           float64 // of the log density in one period of the cycle, with decay
}

// Passage returns the ends at an absorbing wall, among particles that also decay at a rate.
func (s *Solution) Passage(side int, decay float64) *Passage {
	p := &Passage{solution: s, stepped: masses{steps: s.steps, side: side, decay: decay}}
	after := math.Inf(-1)
	if c := s.cycle; c.count > 0 {
		p.cycle, p.fade = masses{steps: s.steps[c.first:], side: side, decay: decay}, c.fade+decay*c.period
		p.cycle.integrate(math.Inf(-1), math.Inf(-1))
		after = p.logPeriods(1, c.count)
	}
	p.stepped.integrate(p.logEarly(s.onset), after)
	p.LogShare = special.LogAdd(p.stepped.logTotal(), after)
	return p
}

// logPeriods returns the logarithm of the probability in so many repeats of the cycle, from the k-th on.
func (p *Passage) logPeriods(k, count float64) float64 {
	return p.cycle.logTotal() - k*p.fade + math.Log(special.Faded(p.fade, count)/special.Faded(p.fade, 1))
}

// logDensity is that of ending at the wall outright. Before the first step it is the short-time form.
func (p *Passage) logDensity(t float64) float64 {
	s, m := p.solution, &p.stepped
	if k, phase := s.fold(t); k > 0 {
		return p.cycle.logDensity(phase) - k*p.fade
	}
	if t > s.onset {
		return m.logDensity(t)
	}
	action := s.distances[m.side] * s.distances[m.side] / 4
	return s.steps[0].logFlux(m.side, s.onset) - action*(1/t-1/s.onset) - 1.5*math.Log(t/s.onset) - m.decay*t
}

// logEarly integrates the short-time form, by Laplace's method.
func (p *Passage) logEarly(t float64) float64 {
	return p.logDensity(t) + 2*math.Log(2*t/p.solution.distances[p.stepped.side])
}

// LogProb returns the logarithm of the density.
func (p *Passage) LogProb(t float64) float64 {
	switch s := p.solution; {
	case !(t > 0) || t >= s.Closes:
		return math.Inf(-1)
	case t > s.End:
		return math.NaN()
	}
	return p.logDensity(t) - p.LogShare
}

// Underflows reports whether t is past the last step, and the density there too small for a float64.
func (p *Passage) Underflows(t float64) bool {
	return t > p.solution.End && p.solution.Vanished(p.stepped.decay)
}

// LogCDF returns the logarithm of the CDF, for t > 0.
func (p *Passage) LogCDF(t float64) float64 {
	s := p.solution
	switch k, phase := s.fold(t); {
	case t >= s.End:
		return 0
	case t <= s.onset:
		return p.logEarly(t) - p.LogShare
	case k > 0:
		whole := special.LogAdd(p.stepped.logTotal(), p.logPeriods(1, k-1))
		return min(0, special.LogAdd(whole, p.cycle.logUntil(phase)-k*p.fade)-p.LogShare)
	}
	return min(0, p.stepped.logUntil(t)-p.LogShare)
}

// LogSurvival returns the logarithm of the survival, for t > 0.
func (p *Passage) LogSurvival(t float64) float64 {
	s, log := p.solution, math.Inf(-1)
	switch k, phase := s.fold(t); {
	case t >= s.Closes:
		return log
	case t <= s.onset:
		return 0
	case t >= s.End:
	case k > 0:
		log = special.LogAdd(p.cycle.logAfter(phase)-k*p.fade, p.logPeriods(k+1, s.cycle.count-k))
	default:
		log = p.stepped.logAfter(t)
	}
	if log < p.logDoubt()-math.Log(timeTolerance) {
		return math.NaN()
	}
	return min(0, log-p.LogShare)
}

// logDoubt returns the logarithm of about as much as may still end at the wall after the last step.
func (p *Passage) logDoubt() float64 {
	switch s, side := p.solution, p.stepped.side; {
	case s.Escapes:
		return p.logDensity(s.End) + math.Log(s.End)
	case s.Drains: // The walls keep their shares of the flux.
		last := &s.steps[len(s.steps)-1]
		share := 0.0
		if s.Absorbs(1 - side) {
			share = min(0, last.logFlux(side, last.to)-last.logFlux(1-side, last.to))
		}
		return s.LogLeft + share - p.stepped.decay*s.End
	}
	return math.Inf(-1)
}

// Typical returns the end of the step with the greatest density.
func (p *Passage) Typical() float64 {
	best, height := p.solution.steps[0].to, math.Inf(-1)
	for _, st := range p.solution.steps {
		if log := p.logDensity(st.to); log > height {
			best, height = st.to, log
		}
	}
	return best
}

// Quantile returns the time by which a share u has ended, to a relative error of 1e-9 in the mass of its step.
func (p *Passage) Quantile(u float64) float64 {
	goal, c := math.Log(u)+p.LogShare, p.solution.cycle
	if c.count == 0 || goal <= p.stepped.logTotal() {
		return p.stepped.timeOf(goal)
	}
	// Were the flux an exponential, the goal would lie so many periods on. The rest is a share of the next one.
	share := math.Exp(goal-p.logPeriods(1, c.count)) * -math.Expm1(p.stepped.logTotal()-goal)
	periods := c.count * min(share, 1)
	if c.count*p.fade > 0x1p-53 {
		periods = min(c.count, -math.Log1p(min(share, 1)*math.Expm1(-c.count*p.fade))/p.fade)
	}
	k := max(1, math.Ceil(periods))
	rest := special.Faded(p.fade, max(periods-k+1, 0x1p-53)) / special.Faded(p.fade, 1)
	return p.cycle.timeOf(p.cycle.logTotal()+math.Log(rest)) + k*c.period
}

// Mean returns the mean time, which is +Inf under a tail that is too heavy.
func (p *Passage) Mean() float64 {
	s, c := p.solution, p.solution.cycle
	if p.stepped.decay == 0 && s.Drains && s.TailExponent() <= 1 {
		return math.Inf(1)
	}
	mean := p.stepped.moment(p.LogShare)
	if c.count > 0 {
		// The number of repeats has a truncated geometric distribution.
		before := func(n float64) float64 {
			return n * special.ExpRest(-n*p.fade) / special.Faded(-n*p.fade, 1) // 1/fade − n/(exp(n·fade) − 1)
		}
		repeats := 1 + 1/math.Expm1(p.fade)
		if c.count*p.fade < negligible {
			repeats = 1 + before(c.count) - before(1)
		}
		mean += math.Exp(p.logPeriods(1, c.count)-p.LogShare) * (p.cycle.moment(p.cycle.logTotal()) + repeats*c.period)
	}
	return mean
}
