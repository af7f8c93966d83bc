package ising

import (
	"cmp"
	"context"
	"math"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/series"
	"github.com/stochastic/stochastic/internal/team"
	"github.com/stochastic/stochastic/ising/internal/sparse"
)

// Observables are equilibrium averages. N is the number of spins, and m = Σs/N.
//
// The magnetisation is the plain one in every model, so for an antiferromagnet
// or a glass it is not the order parameter.
type Observables struct {
	EnergyPerSpin    stochastic.Estimate // ⟨E⟩/N
	SpecificHeat     stochastic.Estimate // β²(⟨E²⟩ − ⟨E⟩²)/N
	AbsMagnetization stochastic.Estimate // ⟨|m|⟩
	Susceptibility   stochastic.Estimate // βN(⟨m²⟩ − ⟨|m|⟩²), which peaks at a transition
	Binder           stochastic.Estimate // 1 − ⟨m⁴⟩/(3⟨m²⟩²), or 0 if m is always 0
	Magnetization    stochastic.Estimate // ⟨m⟩, which without a field is exactly 0

	Warmup              int     // sweeps discarded
	AutocorrelationTime float64 // integrated, in sweeps, of the slowest quantity; ½ for independent sweeps
}

// measurement is a call of Measure that has not finished.
type measurement struct {
	sweeps  int
	samples series.Series
}

// The quantities in a sample.
const (
	energyColumn = iota // per spin, in units of Model.unit
	absColumn
	squareColumn
	signedColumn
	sampleWidth
)

// Measure makes the given number of sweeps, takes a sample after each, and returns
// the averages with their errors. It finds the warm-up among those sweeps and
// discards it. Its memory does not grow with the run.
//
// In a field, each sweep is followed by an offer to reverse all spins, so that the
// state against the field gets its true weight even where single flips would never
// cross to it. To follow a metastable state, use [Sampler.Sweep] and [Sampler.Totals].
// No other barrier is crossed for you, and a run cannot notice one that it never
// crosses: for a cold frustrated model, use [Temper].
//
// From about 100 independent samples on, 95% intervals cover the true value in 92 to
// 98% of runs. The exception is a quantity ruled by events that a run seldom sees, such as
// the susceptibility of a small lattice just below its transition; cluster updates help.
//
// If the run is worth fewer than 50 independent samples, or sees too few
// excitations to know their rate, the error wraps [stochastic.ErrNoConvergence]. The
// averages come with it, each with the spread of the whole run as its error.
//
// Once ctx is cancelled, Measure finishes the sweep and returns the averages so
// far with an error wrapping the context's. A second call with the same sweeps then
// carries on to the result that one call would have given, also after a checkpoint.
// Any other change to the sampler forgets the interrupted run.
func (s *Sampler) Measure(ctx context.Context, sweeps int, settings *Settings) (Observables, error) {
	r, err := newRun(ctx, settings, sweeps)
	if err := cmp.Or(s.check(), checkCount("sweeps", sweeps, 1), err); err != nil {
		return Observables{}, err
	}
	if s.pending.sweeps != sweeps {
		s.pending = measurement{sweeps: sweeps}
	}
	samples := &s.pending.samples
	stopped := s.collect(r, samples, nil)
	if samples.Count == 0 {
		return Observables{}, stopped
	}
	analysis, err := s.analyze(samples)
	if stopped == nil {
		s.pending = measurement{}
	}
	return s.model.observables(analysis, s.beta), cmp.Or(stopped, err)
}

// collect sweeps until there are r.total samples. If extend is set, it appends to each.
func (s *Sampler) collect(r *run, samples *series.Series, extend func(sample []float64) []float64) error {
	t := s.team(r.Workers, r.total)
	defer t.Stop()
	var sample []float64
	for int(samples.Count) < r.total {
		if !r.live() {
			return r.stopped(int(samples.Count))
		}
		totals := s.observe(t)
		if sample = s.appendSample(sample[:0], totals); extend != nil {
			sample = extend(sample)
		}
		samples.Add(sample...)
		if r.Record != nil {
			r.Record(totals.Energy(), totals.Magnetization)
		}
		r.report(int(samples.Count))
	}
	return nil
}

// observe sweeps, offers to reverse all spins, and returns the totals.
func (s *Sampler) observe(t *team.Team) sparse.Totals {
	var totals sparse.Totals
	if p, ok := s.engine.(*packedEngine); ok {
		totals = p.sweepAndCount(t, s.nextSweep())
	} else {
		s.engine.Sweep(t, s.nextSweep())
		totals = s.engine.Totals(t)
	}
	if s.model.hasField {
		cost := float64(-2 * sparse.Finite(s.beta) * totals.FieldEnergy)
		if sparse.Gibbs().Accepts(cost, s.mirror.Uint64()) == 1 {
			s.engine.Invert()
			totals.FieldEnergy, totals.Magnetization = -totals.FieldEnergy, -totals.Magnetization
		}
	}
	return totals
}

func (s *Sampler) appendSample(sample []float64, totals sparse.Totals) []float64 {
	n := float64(s.model.spins)
	m, signed := totals.Magnetization/n, 0.0
	if s.model.hasField { // the mean over the state and its reverse, which has less noise than m
		signed = m * math.Tanh(-sparse.Finite(s.beta)*totals.FieldEnergy)
	}
	return append(sample, totals.Energy()/s.model.unit/n, math.Abs(m), m*m, signed)
}

func (m *Model) observables(a *series.Analysis, beta float64) Observables {
	n := float64(m.spins)
	return Observables{
		EnergyPerSpin:    scaled(a.Mean(energyColumn), m.unit),
		SpecificHeat:     scaled(scaled(a.Variance(energyColumn), n*beta*m.unit), beta*m.unit),
		AbsMagnetization: a.Mean(absColumn),
		Susceptibility:   scaled(a.Variance(absColumn), n*beta),
		Binder: a.Estimate(squareColumn, func(x series.Moments) float64 {
			return binder(x.Mean[squareColumn], x.Variance[squareColumn])
		}),
		Magnetization:       a.Mean(signedColumn),
		Warmup:              int(a.Warmup),
		AutocorrelationTime: a.Time,
	}
}

// binder returns the Binder cumulant from the mean and the variance of m².
func binder(mean, variance float64) float64 {
	if !(mean > 0) {
		return 0
	}
	return (2 - variance/mean/mean) / 3
}

func scaled(e stochastic.Estimate, factor float64) stochastic.Estimate {
	e.Value, e.StdErr = times(e.Value, factor), times(e.StdErr, factor)
	return e
}

// times returns a·b, with 0·Inf taken as 0: at β = +Inf, what does not vary has no response.
func times(a, b float64) float64 {
	if a == 0 || b == 0 {
		return 0
	}
	return a * b
}
