package firstpassage

import (
	"errors"
	"math"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/firstpassage/internal/forward"
	"github.com/stochastic/stochastic/internal/rng"
	"github.com/stochastic/stochastic/internal/special"
)

// forwardModel returns a checked problem in the form that the Fokker-Planck solver takes.
func (p *Problem) forwardModel(horizon float64) *forward.Model {
	m := &forward.Model{
		Force:     func(x, _ float64) float64 { return p.force(x) },
		Diffusion: p.Diffusion, Walls: p.wallsAt, D: p.D, Start: p.Start, Reflect: p.Reflect,
		Breaks: p.Breaks, TimeBreaks: p.TimeBreaks, Horizon: horizon, Decay: p.Decay, Run: p.run,
		Moving: p.Walls != nil,
	}
	if p.Drive != nil {
		m.Force = func(x, t float64) float64 { return p.force(x) + p.Drive(x, t) }
	}
	return m
}

// solve finds the distribution of a problem that depends on the time.
func (p *Problem) solve(horizon float64) (*Law, error) {
	p.run.Total = 1
	m := p.forwardModel(horizon)
	if p.Walls == nil && !p.avoidPoles(m) {
		return p.withoutWalls().law(horizon)
	}
	s, err := forward.Solve(m)
	switch {
	case !p.run.Live():
		return nil, p.run.Stopped(0)
	case s == nil || err != nil && !errors.Is(err, stochastic.ErrNoConvergence):
		return nil, err
	case err != nil:
		horizon = s.End
	}
	l := &Law{decay: p.Decay, horizon: horizon, logNever: s.LogLeft, solution: s}
	if s.Drains {
		l.logNever, l.horizon = math.Inf(-1), math.Inf(1)
	}
	total := l.logNever
	for _, w := range walls {
		l.parts[w] = followed(s, w, 0)
		l.ends[w] = l.parts[w]
		if p.Decay > 0 {
			l.ends[w] = followed(s, w, p.Decay)
		}
		total = special.LogAdd(total, l.parts[w].logShare)
	}
	l.logNever -= total
	for _, w := range walls {
		l.parts[w].logShare -= total
		l.ends[w].logShare -= total
	}
	const unseen = -20 // the logarithm of a survival that leaves the mean as it is
	switch {
	case p.Decay == 0 && (s.Escapes || s.Drains && s.TailExponent() <= 1):
		l.mean = math.Inf(1)
	case s.LogLeft-p.Decay*s.End > unseen && !s.Escapes:
		l.mean = math.NaN()
	case p.Decay == 0:
		for _, end := range l.ends {
			l.mean += math.Exp(end.logShare) * end.mean
		}
	default:
		l.mean = l.moment(1)
	}
	p.run.Report(1)
	return l, err
}

// followed returns the ends at one wall of a solution.
func followed(s *forward.Solution, w Wall, decay float64) part {
	if !s.Absorbs(int(w)) {
		return nowhere
	}
	ends := s.Passage(int(w), decay)
	if !(ends.LogShare > -0x1p53) { // The logarithm has no digits left for the time.
		return nowhere
	}
	return part{driven{ends}, ends.LogShare, ends.Mean()}
}

// driven is the time at one wall of a problem that depends on the time.
type driven struct{ *forward.Passage }

func (d driven) logProb(t float64) float64       { return d.LogProb(t) }
func (d driven) logCDF(t float64) float64        { return d.LogCDF(t) }
func (d driven) logSurvival(t float64) float64   { return d.LogSurvival(t) }
func (d driven) typical() float64                { return d.Typical() }
func (d driven) draw(random *rng.Stream) float64 { return d.Quantile(rng.Unit(random.Uint64())) }
