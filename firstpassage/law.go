package firstpassage

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/stochastic/stochastic/internal/numeric"
	"github.com/stochastic/stochastic/internal/rng"
	"github.com/stochastic/stochastic/internal/special"
)

// Law is the law of the time at which a problem ends. If the end is not certain, the time is +Inf
// with the rest of the probability. A Law comes from [Problem.Law]; the methods of any other return NaN.
type Law struct {
	parts    [2]part // how it would end with no decay
	logNever float64 // and how likely it then is not to
	decay    float64

	ends    [2]part // how it does end
	mean    float64
	horizon float64 // the last time that is known
}

// part is the ends at one wall. Its passage is nil if there are none.
type part struct {
	passage
	logShare, mean float64
}

// passage is the law of the time, given a wall. Its functions take 0 < t < +Inf, and logProb any t.
type passage interface {
	logProb(t float64) float64
	logCDF(t float64) float64
	logSurvival(t float64) float64
	typical() float64
	draw(random *rng.Stream) float64
}

var nowhere = part{logShare: math.Inf(-1)}

// Law returns the law of the time until the end.
//
// With only a Drift it is a closed form, whose density and tails have a relative error below 1e-9.
// Otherwise it comes from the Fokker-Planck equation, on grids that are refined until the probabilities
// have an absolute error of about 1e-5. Before the CDF reaches 1e-6, the density is only known
// to be that small, and past a survival of 1e-20 the tail is taken as exponential. That takes some tens of milliseconds, or
// more under a drift far stronger than the noise. After some seconds the error wraps
// [stochastic.ErrNoConvergence], and the best law so far comes with it, if there is one.
func (p Problem) Law() (*Law, error) { return p.LawUntil(context.Background(), math.Inf(1), nil) }

// LawUntil is [Problem.Law] up to a horizon, for a Drive that would take too long to follow to the
// end. The functions of such a law are NaN past the horizon, and so is its mean if much survives.
// Those who survive count as never ending. Without a Drive the law is always whole.
func (p Problem) LawUntil(ctx context.Context, horizon float64, settings *Settings) (*Law, error) {
	read, err := settings.read()
	switch {
	case err != nil:
		return nil, err
	case !p.valid():
		return nil, p.check()
	case ctx == nil || !(horizon > 0):
		return nil, fail.Invalid("the context is nil, or the horizon of %v is not above 0", horizon)
	case !p.uniform() && (p.has(Lower) || p.has(Upper)):
		return p.solve(ctx, horizon, read)
	}
	l := &Law{logNever: p.logNever(), decay: p.Decay, mean: p.uniformMean(), horizon: math.Inf(1)}
	for _, w := range walls {
		if l.parts[w], l.ends[w] = nowhere, nowhere; p.has(w) {
			undecayed, logShare := p.passage(w, 0)
			l.parts[w] = part{passage: undecayed, logShare: logShare}
			law, logShare := p.passage(w, p.Decay)
			l.ends[w] = part{law, logShare, law.mean()}
		}
	}
	return l, nil
}

func (l *Law) unknown(t float64) bool { return l == nil || l.horizon == 0 || !(t <= l.horizon) }

// Probability returns the probability of ending at a wall.
func (l *Law) Probability(w Wall) float64 {
	if l.unknown(0) || w.check() != nil {
		return math.NaN()
	}
	return math.Exp(l.ends[w].logShare)
}

// Given returns the law of the time, given that the end is at a wall. Times [Law.Probability], its
// density and CDF are those of ending there outright. If that never happens, the error wraps
// [stochastic.ErrNoSolution].
func (l *Law) Given(w Wall) (*Law, error) {
	switch {
	case l.unknown(0):
		return nil, fail.Invalid("the law is not from a Problem")
	case w.check() != nil:
		return nil, w.check()
	case l.ends[w].passage == nil:
		return nil, fail.NoSolution("nothing ends at wall %d, or too little to resolve", w)
	}
	parts := [2]part{nowhere, nowhere}
	parts[w] = part{l.ends[w].passage, 0, l.ends[w].mean}
	return &Law{parts: parts, ends: parts, logNever: math.Inf(-1), mean: parts[w].mean, horizon: l.horizon}, nil
}

// mix returns the logarithm of a function summed over the walls.
func (l *Law) mix(f func(passage, float64) float64, t float64) float64 {
	log := math.Inf(-1)
	for _, p := range l.parts {
		if p.passage != nil {
			log = special.LogAdd(log, p.logShare+f(p.passage, t))
		}
	}
	return log
}

// Prob returns the density at t.
func (l *Law) Prob(t float64) float64 { return special.Exp(l.LogProb(t)) }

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
func (l *Law) Survival(t float64) float64 { return special.Exp(l.LogSurvival(t)) }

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
	return numeric.Quantile(p, l.typical(), func(t float64) float64 { return l.LogCDF(min(t, l.horizon)) }, func(t float64) float64 { return l.LogSurvival(min(t, l.horizon)) })
}

// Mean returns the mean, as in [Problem.MeanTime].
func (l *Law) Mean() float64 {
	if l.unknown(0) {
		return math.NaN()
	}
	return l.mean
}

// moment integrates n·tⁿ⁻¹ times the survival, over times that double.
func (l *Law) moment(n int) float64 {
	if math.IsInf(l.mean, 1) || math.IsNaN(l.mean) {
		return l.mean
	}
	order, unit := float64(n), l.typical()
	logTerm := func(t float64) float64 { return (order-1)*math.Log(t/unit) + l.LogSurvival(t) }
	breaks, top := []float64{0}, math.Inf(-1)
	for t := unit / 1024; t < 1e300; t *= 2 {
		size := logTerm(min(t, l.horizon)) + math.Log(t/unit)
		if breaks, top = append(breaks, min(t, l.horizon)), max(top, size); size < top-40 || t > l.horizon {
			break
		}
	}
	// A drift far stronger than the noise makes a cliff.
	for _, p := range []float64{1e-12, 1e-3, 0.5, 1 - 1e-3, 1 - 1e-12} {
		if t := l.Quantile(p); t < breaks[len(breaks)-1] {
			breaks = append(breaks, t)
			slices.Sort(breaks)
		}
	}
	scaled := numeric.Integrate(func(t float64) float64 { return math.Exp(logTerm(t)-top) / unit }, breaks, 1e-11, 200).Value
	return special.Exp(math.Log(order*scaled) + top + order*math.Log(unit))
}

// Mode returns the time at which the density is greatest, which may be 0 if there is decay.
// It is +Inf if nothing ever ends.
func (l *Law) Mode() float64 {
	if l.unknown(0) {
		return math.NaN()
	}
	best, height, width := math.Inf(1), math.Inf(-1), 0.0
	if l.decay > 0 {
		best, height = 0, special.Log(l.decay)
	}
	logProb := func(t float64) float64 { return l.LogProb(min(t, l.horizon)) }
	for _, p := range slices.Concat(l.parts[:], l.ends[:]) {
		if p.passage == nil {
			continue
		}
		if closed, ok := p.passage.(drifting); ok && l.decay == 0 && math.IsInf(closed.far, 1) {
			return closed.typical()
		}
		// Climb from the wall's own peak, on a logarithmic scale of time.
		t, step := p.typical(), 1e-6
		top := logProb(t)
		for tries := 0; math.Abs(step) > 1e-10 && tries < 200; tries++ {
			if y := logProb(t * math.Exp(step)); y > top {
				t, top, step = t*math.Exp(step), y, max(-1, min(2*step, 1))
			} else {
				step /= -2
			}
		}
		if top > height+1e-14 {
			best, height, width = t, top, t/4
		}
	}
	if width == 0 || best*1.25 > l.horizon {
		return best
	}
	// At a peak the values fix only half the digits. The slope fixes the rest.
	for logProb(best-width) < height-0.02 && width > 1e-12*best {
		width /= 2
	}
	return numeric.Root(func(t float64) float64 { return -numeric.Slope(logProb, t, width/32) }, best-width/64, best+width/64, 0)
}

// Rand draws a time, and the wall if it ended at one. A nil source is randomly seeded.
func (l *Law) Rand(src rand.Source) (t float64, w Wall, atWall bool) {
	random := rng.Direct(src)
	return l.draw(&random)
}

// Fill draws a time for each entry. The draws from a closed form are exact.
func (l *Law) Fill(dst []float64, src rand.Source) {
	random := rng.Open(src, 4*len(dst))
	defer random.Close()
	for i := range dst {
		dst[i], _, _ = l.draw(&random)
	}
}

func (l *Law) draw(random *rng.Stream) (t float64, w Wall, atWall bool) {
	if l.unknown(0) {
		return math.NaN(), Lower, false
	}
	t = math.Inf(1)
	u := rng.Unit(random.Uint64())
	for _, wall := range walls {
		if p := l.parts[wall]; p.passage != nil && u >= 0 {
			t, w = math.Inf(1), wall
			if u -= math.Exp(p.logShare); u < 0 || math.IsInf(l.logNever, -1) && (wall == Upper || l.parts[Upper].passage == nil) {
				t = p.draw(random)
			}
		}
	}
	if l.decay > 0 {
		if life := rng.Exponential.Next(random) / l.decay; life < t && life <= l.horizon {
			return life, Lower, false
		}
	}
	if math.IsInf(t, 1) {
		return t, Lower, false
	}
	return t, w, true
}
