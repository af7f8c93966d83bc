package firstpassage

import (
	"context"
	"math"

	"github.com/stochastic/stochastic/firstpassage/internal/forward"
	"github.com/stochastic/stochastic/internal/numeric"
	"github.com/stochastic/stochastic/internal/rng"
	"github.com/stochastic/stochastic/internal/special"
)

// Law is the distribution of the time at which a problem ends. If the end is not certain, the time is +Inf
// with the rest of the probability. A Law comes from [Problem.Law]; the methods of any other return NaN.
// It is a Law of packages distributions and queue too, so it can be summed or be a service time.
type Law struct {
	parts    [2]part // how it would end with no decay
	logNever float64 // and how likely it then is not to
	decay    float64

	ends     [2]part // how it does end
	mean     float64
	variance *float64 // if it is known without integrating
	horizon  float64  // the last time that is known

	solution *forward.Solution // if the problem depends on the time
}

// part is the ends at one wall. Its passage is nil if there are none.
type part struct {
	passage
	logShare, mean float64
}

// passage is the distribution of the time, given a wall. Its functions take 0 < t < +Inf, and logProb any t.
type passage interface {
	logProb(t float64) float64
	logCDF(t float64) float64
	logSurvival(t float64) float64
	typical() float64
	draw(random *rng.Stream) float64
}

// underflow is a difference of logarithms that is past the range of a float64.
const underflow = 800

var nowhere = part{logShare: math.Inf(-1)}

// Law returns the first-passage time (FPT) distribution: that of the time until the end.
//
// With only a Drift it is a closed form, whose density and tails have a relative error below 1e-9.
//
// If nothing depends on the time, it inverts the Laplace transform along saddle-point contours, for each range of
// times when that is first asked for. The density and both tails have a relative error below 1e-4, and mostly below
// 1e-8, however weak the noise. Once their logarithms are below −10⁶, those have that error instead. A value that
// cannot be resolved, such as a survival below about 1e-10 in a power-law tail, is NaN.
//
// With a Drive or Walls it solves the Fokker-Planck equation for the logarithm of the density, with an adaptive mesh
// and step. The density and both tails have a relative error below 1e-4 wherever a float64 can hold them; before
// that, the logarithms have a relative error of about 1e-7. Beside a wall at which Diffusion vanishes, an early
// density below 1e-20 may be off by up to 1e-3. A bump narrower than 1/20 of the way to a wall needs Breaks to be seen,
// and a pulse shorter than 1/30 of the time at which it comes needs TimeBreaks. A jump of Diffusion needs Breaks too.
//
// The late tail is followed to a survival of e⁻⁸⁰⁰ or, if that is slow, to at least e⁻³⁰; [Problem.LawUntil] goes
// further. Past that point a value is NaN, or 0 if it is known to underflow. If Drive and Walls are or become periodic
// or constant, the tail is Floquet's solution, so a deep well costs no more than a shallow one. They are then sampled
// over all of that tail. Otherwise, and if the density has yet to settle or a wall keeps passing a break, the limit
// is some thousands of swings of the drive, or 10⁹ relaxation times between two deep wells. Past it the error wraps
// [stochastic.ErrNoConvergence], and comes with the distribution so far.
func (p Problem) Law() (*Law, error) {
	if err := p.check(); err != nil {
		return nil, err
	}
	p.run = p.run.Side(0)
	return p.law(math.Inf(1))
}

// LawUntil is [Problem.Law] up to a horizon, for a Drive or Walls that would take too long to follow to the
// end. The functions of such a distribution are NaN past the horizon, and so is its mean if much survives.
// Those who survive count as never ending. If nothing depends on the time, the distribution is always whole.
func (p Problem) LawUntil(ctx context.Context, horizon float64, settings *Settings) (*Law, error) {
	if _, err := p.start(ctx, settings); err != nil {
		return nil, err
	}
	if !(horizon > 0) {
		return nil, fail.Invalid("the horizon of %v is not above 0", horizon)
	}
	return p.law(horizon)
}

// law solves a checked problem, in a run of its own.
func (p *Problem) law(horizon float64) (*Law, error) {
	switch {
	case !p.absorbs(Lower) && !p.absorbs(Upper):
		p = p.withoutWalls()
	case !p.homogeneous():
		return p.solve(horizon)
	case !p.uniform():
		return p.invert()
	}
	l := &Law{logNever: p.logNever(), decay: p.Decay, mean: p.uniformMean(), horizon: math.Inf(1)}
	for _, w := range walls {
		l.parts[w], l.ends[w] = nowhere, nowhere
		if p.has(w) {
			undecayed, logShare := p.passage(w, 0)
			l.parts[w] = part{passage: undecayed, logShare: logShare}
			law, logShare := p.passage(w, p.Decay)
			l.ends[w] = part{law, logShare, law.mean()}
		}
	}
	return l, nil
}

// withoutWalls returns the problem that only the same decay can end.
func (p *Problem) withoutWalls() *Problem {
	return &Problem{D: 1, Lower: math.Inf(-1), Upper: math.Inf(1), Decay: p.Decay}
}

func (l *Law) unknown(t float64) bool { return l == nil || l.horizon == 0 || !(t <= l.horizon) }

// Probability returns the probability of ending at a wall.
func (l *Law) Probability(w Wall) float64 {
	if l.unknown(0) || w.check() != nil {
		return math.NaN()
	}
	return math.Exp(l.ends[w].logShare)
}

// Given returns the distribution of the time, given that the end is at a wall. Times [Law.Probability], its
// density and CDF are those of ending there outright. If that never happens, the error wraps
// [stochastic.ErrNoSolution].
func (l *Law) Given(w Wall) (*Law, error) {
	switch {
	case l.unknown(0):
		return nil, fail.Invalid("the distribution is not from a Problem")
	case w.check() != nil:
		return nil, w.check()
	case l.ends[w].passage == nil:
		return nil, fail.NoSolution("nothing ends at wall %d, or too little to resolve", w)
	}
	parts := [2]part{nowhere, nowhere}
	parts[w] = part{l.ends[w].passage, 0, l.ends[w].mean}
	given := &Law{parts: parts, ends: parts, logNever: math.Inf(-1), mean: parts[w].mean, horizon: l.horizon}
	given.solution = l.solution
	if exact, ok := parts[w].passage.(inverted); ok {
		given.variance = &exact.variance
	}
	return given, nil
}

// mix returns the logarithm of a function summed over the walls.
func (l *Law) mix(f func(passage, float64) float64, t float64) float64 {
	log := math.Inf(-1)
	parts := l.parts
	if parts[Upper].logShare > parts[Lower].logShare {
		parts[Lower], parts[Upper] = parts[Upper], parts[Lower]
	}
	for _, p := range parts {
		if p.passage != nil && !(p.logShare < log-underflow) {
			log = special.LogAdd(log, p.logShare+f(p.passage, t))
		}
	}
	return log
}

// Prob returns the density at t.
func (l *Law) Prob(t float64) float64 { return l.exp(l.LogProb(t), t) }

// exp returns a density or a survival at t from its logarithm, which may be unresolved where it would underflow.
func (l *Law) exp(log, t float64) float64 {
	if math.IsNaN(log) && !l.unknown(t) && l.solution != nil && l.solution.Vanished(l.decay) {
		return 0
	}
	return special.Exp(log)
}

// LogProb returns the logarithm of the density.
func (l *Law) LogProb(t float64) float64 {
	switch {
	case l.unknown(t):
		return math.NaN()
	case t < 0 || math.IsInf(t, 1):
		return math.Inf(-1)
	case l.decay > 0:
		return special.LogAdd(l.mix(passage.logProb, t)-l.decay*t, special.Log(l.decay)+l.LogSurvival(t))
	}
	return l.mix(passage.logProb, t)
}

// CDF returns the probability of an end by time t. At +Inf, that is the probability of any end.
func (l *Law) CDF(t float64) float64 { return special.Exp(l.LogCDF(t)) }

// LogCDF returns the logarithm of the CDF.
func (l *Law) LogCDF(t float64) float64 {
	log, _ := l.tails(t)
	return log
}

// Survival returns the probability of no end by time t.
func (l *Law) Survival(t float64) float64 { return l.exp(l.LogSurvival(t), t) }

// LogSurvival returns the logarithm of the survival.
func (l *Law) LogSurvival(t float64) float64 {
	_, log := l.tails(t)
	return log
}

// tails returns the logarithms of both sides of t, each from the smaller.
func (l *Law) tails(t float64) (ended, alive float64) {
	part := passage.logCDF
	switch {
	case l.unknown(t):
		return math.NaN(), math.NaN()
	case t <= 0:
		return math.Inf(-1), 0
	case math.IsInf(t, 1) && l.decay > 0:
		return 0, math.Inf(-1)
	case math.IsInf(t, 1):
		part = func(passage, float64) float64 { return 0 }
	}
	ended, alive = l.mix(part, t), l.logNever
	if ended < -math.Ln2 {
		alive = math.Log1p(-special.Exp(ended))
	} else if !math.IsInf(t, 1) {
		alive = special.LogAdd(alive, l.mix(passage.logSurvival, t))
	}
	if decayed := l.decay * t; l.decay > 0 {
		ended, alive = special.LogAdd(ended-decayed, special.Log(-math.Expm1(-decayed))), alive-decayed
	}
	if alive < -math.Ln2 {
		ended = math.Log1p(-special.Exp(alive))
	}
	return ended + 0, alive + 0 // not −0
}

// typical returns a time to start searches from.
func (l *Law) typical() float64 {
	t, likelier := 1/l.decay, l.parts[Lower]
	if l.parts[Upper].logShare > likelier.logShare {
		likelier = l.parts[Upper]
	}
	if likelier.passage != nil {
		t = min(t, likelier.typical())
	}
	return min(t, l.horizon, 1e300)
}

// Quantile returns the least t with CDF(t) ≥ p, or +Inf if there is none. It is NaN unless 0 ≤ p ≤ 1.
func (l *Law) Quantile(p float64) float64 {
	switch {
	case l.unknown(0) || !(p >= 0 && p <= 1) || !math.IsInf(l.horizon, 1) && p > l.CDF(l.horizon):
		return math.NaN()
	case p == 0:
		return 0
	case math.IsInf(l.horizon, 1) && p >= l.CDF(l.horizon):
		return math.Inf(1)
	}
	return solveTail(numeric.Quantile, p, l.typical(), l.capped(l.LogCDF), l.capped(l.LogSurvival))
}

// InverseSurvival returns the least t with Survival(t) ≤ p, or +Inf if there is none. It is NaN unless 0 ≤ p ≤ 1.
func (l *Law) InverseSurvival(p float64) float64 {
	switch {
	case l.unknown(0) || !(p >= 0 && p <= 1) || !math.IsInf(l.horizon, 1) && p < l.Survival(l.horizon):
		return math.NaN()
	case p == 1:
		return 0
	case math.IsInf(l.horizon, 1) && p <= l.Survival(l.horizon):
		return math.Inf(1)
	}
	return solveTail(numeric.InverseSurvival, p, l.typical(), l.capped(l.LogCDF), l.capped(l.LogSurvival))
}

// solveTail runs a search for a quantile. On its way that may pass into a late tail which is not resolved,
// and the result is NaN only if it ends there.
func solveTail(find func(p, typical float64, logCDF, logSurvival func(float64) float64) float64,
	p, typical float64, logCDF, logSurvival func(float64) float64,
) float64 {
	or := func(f func(float64) float64, limit float64) func(float64) float64 {
		return func(t float64) float64 {
			if y := f(t); !math.IsNaN(y) {
				return y
			}
			return limit
		}
	}
	t := find(p, typical, or(logCDF, 0), or(logSurvival, math.Inf(-1)))
	if t > 0 && t < math.Inf(1) && math.IsNaN(logCDF(t)) {
		return math.NaN()
	}
	return t
}

// capped returns a function of time that stays as it is from the horizon on.
func (l *Law) capped(f func(t float64) float64) func(t float64) float64 {
	return func(t float64) float64 { return f(min(t, l.horizon)) }
}
