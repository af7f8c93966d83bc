package queue

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/stochastic/stochastic/internal/special"
	"github.com/stochastic/stochastic/internal/watch"
	"github.com/stochastic/stochastic/queue/internal/birthdeath"
)

// Delay is the stationary distribution of the waiting time or of the sojourn (response) time.
// Like [Metrics], it is over the customers who are admitted, and one who abandons counts with the time until then.
// It comes from [Station.WaitLaw] or [Station.SojournLaw]; the methods of any other return NaN.
//
// The relative error is below 1e-9 in both tails, if fewer than 10⁶ customers wait, but see WaitLaw for M/G/1.
// It is a [Law], and a Law of package distributions, so it can be summed with other times there. That of M/G/1 takes
// milliseconds a value, and is too rough for the sums and integrals of that package, such as Expect. For those, make
// a distribution of its draws, which are exact.
type Delay struct {
	chain            birthdeath.Chain
	station          *Station // if it has no chain
	includingService bool
	solved           delayLaw
}

// delayLaw is a solved distribution.
type delayLaw interface {
	Law
	LogProb(t float64) float64
	Split(t float64) special.Split
	Invert(p float64, upper bool) float64
	Late(t float64) float64 // the probability of a time over t, or of giving up
}

// WaitLaw returns the distribution of the wait in line. The station must be FirstCome, and have Poisson arrivals and
// one exponential service time, or be one where nobody waits, or be the M/M/c+G, G/M/c or M/G/1 queue of
// [Station.Steady], whose errors it shares.
//
// M/G/1 is solved on a grid that is refined for each value, up to 2¹⁴ cells, in time proportional to their square.
// Its relative error is about 1e-6. That rises far out in a tail, and at loads above about 0.999;
// a value that cannot be resolved to 1e-3 is NaN.
func (s Station) WaitLaw() (*Delay, error) {
	return solve(s, func(s *station) (*Delay, error) { return s.delay(false) })
}

// SojournLaw returns the distribution of the time at the station, service included. The station must be
// one that [Station.WaitLaw] takes, and be M/G/1 or have one exponential service time.
func (s Station) SojournLaw() (*Delay, error) {
	return solve(s, func(s *station) (*Delay, error) { return s.delay(true) })
}

func (s *station) delay(includingService bool) (*Delay, error) {
	chain := s.insensitiveChain
	if includingService {
		chain = s.markovChain
	}
	b, err := chain()
	if err != nil {
		law, err := s.generalDelay(includingService, err)
		if err != nil {
			return nil, err
		}
		given := s.Station
		given.run, given.Classes = nil, slices.Clone(given.Classes)
		return &Delay{station: &given, includingService: includingService, solved: law}, nil
	}
	if s.Discipline == Sharing || s.Discipline != FirstCome && len(s.classes) > 1 {
		return nil, noFormula("the distribution of a delay, unless it is first come first served")
	}
	return newDelay(s.run, b, includingService)
}

func newDelay(run *watch.Run, b birthdeath.Chain, includingService bool) (*Delay, error) {
	m, err := chainMetrics(run, b)
	if err != nil {
		return nil, err
	}
	mean := m.Wait
	if includingService {
		mean = m.Sojourn
	}
	law, err := b.Delay(run, mean, includingService)
	if err != nil {
		return nil, err
	}
	return &Delay{chain: b, includingService: includingService, solved: law}, nil
}

func (d *Delay) law() delayLaw {
	if d == nil || d.solved == nil {
		return (*birthdeath.Delay)(nil)
	}
	return d.solved
}

// Prob returns the density at t. A wait is also exactly 0, with the probability CDF(0).
func (d *Delay) Prob(t float64) float64 { return special.Exp(d.LogProb(t)) }

// LogProb returns the natural logarithm of Prob.
func (d *Delay) LogProb(t float64) float64 { return d.law().LogProb(t) }

// Atoms returns the point masses, and their probabilities: that of a wait at 0, and those of any fixed timeouts
// or, in a sojourn, fixed services.
func (d *Delay) Atoms() (values, probs []float64) {
	if prompt := d.CDF(0); prompt > 0 {
		values, probs = []float64{0}, []float64{prompt}
	}
	if listed, ok := d.law().(interface{ Atoms() (_, _ []float64) }); ok {
		times, shares := listed.Atoms()
		values, probs = append(values, times...), append(probs, shares...)
	}
	return values, probs
}

// Survival returns the probability of a time over t.
func (d *Delay) Survival(t float64) float64 { return d.law().Split(t).Side(special.Upper) }

// LogSurvival returns the natural logarithm of Survival, even where that underflows.
func (d *Delay) LogSurvival(t float64) float64 { return d.law().Split(t).LogSide(special.Upper) }

// CDF returns the probability of a time of at most t.
func (d *Delay) CDF(t float64) float64 { return d.law().Split(t).Side(special.Lower) }

// LogCDF returns the natural logarithm of CDF.
func (d *Delay) LogCDF(t float64) float64 { return d.law().Split(t).LogSide(special.Lower) }

// Quantile returns the least t with CDF(t) ≥ p, such as the p99 for 0.99. It is NaN unless 0 ≤ p ≤ 1.
func (d *Delay) Quantile(p float64) float64 { return d.law().Invert(p, special.Lower) }

// InverseSurvival returns the least t ≥ 0 with Survival(t) ≤ p. It is NaN unless 0 ≤ p ≤ 1.
func (d *Delay) InverseSurvival(p float64) float64 { return d.law().Invert(p, special.Upper) }

// Variance returns the variance.
func (d *Delay) Variance() float64 { return d.law().Variance() }

// Fill sets dst to exact, independent draws. A nil source is randomly seeded.
func (d *Delay) Fill(dst []float64, src rand.Source) { d.law().Fill(dst, src) }

// Mean returns the mean.
func (d *Delay) Mean() float64 { return d.law().Mean() }

// String returns "WaitLaw(…)" or "SojournLaw(…)", with the station's rates and sizes.
func (d *Delay) String() string {
	d = cmp.Or(d, new(Delay))
	name, station := "WaitLaw", d.chain.String()
	if d.includingService {
		name = "SojournLaw"
	}
	if s := d.station; s != nil {
		station = fmt.Sprintf("servers=%d, mean=%v", s.Servers, d.Mean())
	}
	return name + "(" + station + ")"
}
