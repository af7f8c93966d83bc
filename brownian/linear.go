package brownian

import (
	"cmp"
	"math"
	"math/rand/v2"

	"github.com/stochastic/stochastic/internal/fault"
	"github.com/stochastic/stochastic/internal/rng"
	"github.com/stochastic/stochastic/internal/special"
	"github.com/stochastic/stochastic/internal/vec"
	"github.com/stochastic/stochastic/internal/watch"
)

// OrnsteinUhlenbeck is the Ornstein-Uhlenbeck (OU) process, which is diffusion on a spring:
// dx = −Spring·(x − Center) dt + √(2D) dW.
// The spring may be weak, 0 or negative.
type OrnsteinUhlenbeck struct{ D, Spring, Center float64 }

func (o OrnsteinUhlenbeck) check(start float64) error {
	return cmp.Or(fail.NonNegative("D", o.D), fail.Number("Spring", o.Spring),
		fail.Number("Center", o.Center), fail.Number("start", start))
}

// step returns the shares of the start and of the centre in the mean after t, and the variance.
func (o OrnsteinUhlenbeck) step(t float64) (kept, pulled, variance float64) {
	x := o.Spring * t
	if math.Abs(x) <= shortStep {
		pulled, variance = o.short(t, meanDecay(x))
		return 1 - pulled, pulled, variance
	}
	kept = special.Exp(-x)
	pulled = 1 - kept
	if math.Abs(x) < 1 {
		pulled = -math.Expm1(-x)
	}
	if o.D > 0 {
		variance = o.D * (pulled / o.Spring) * (1 + kept)
	}
	return kept, pulled, variance
}

// short is step for a short time, given its meanDecay. The compiler inlines it.
func (o OrnsteinUhlenbeck) short(t, faded float64) (pulled, variance float64) {
	pulled = o.Spring * t * faded
	return pulled, o.D * t * faded * (2 - pulled)
}

// shortStep is the largest x for which meanDecay is right to the last place.
const shortStep = 1.0 / 16

// meanDecay returns (1 − e⁻ˣ)/x by Taylor's series, which for the close times of a path is several times as
// fast as math.Expm1.
func meanDecay(x float64) float64 {
	s := x * x
	even := 1 + s*(1.0/6+s*(1.0/120+s*(1.0/5040+s*(1.0/362880))))
	return even - x*(1.0/2+s*(1.0/24+s*(1.0/720+s*(1.0/40320))))
}

func (o OrnsteinUhlenbeck) mean(start, kept, pulled float64) float64 {
	switch {
	case start == o.Center:
		return start
	case math.Abs(pulled) < 0.5:
		return start + pulled*(o.Center-start)
	}
	return o.Center + kept*(start-o.Center)
}

// Law returns the distribution of the position a time t after start:
//
//	mean = Center + (start − Center)·exp(−Spring·t),   variance = D·(1 − exp(−2·Spring·t))/Spring.
//
// A t of +Inf gives the stationary distribution, or an error wrapping [stochastic.ErrNoSolution] unless Spring > 0.
func (o OrnsteinUhlenbeck) Law(start, t float64) (Gaussian, error) {
	switch err := o.check(start); {
	case err != nil:
		return Gaussian{}, err
	case !(t >= 0):
		return Gaussian{}, fail.NonNegative("t", t)
	case math.IsInf(t, 1) && o.Spring <= 0:
		return Gaussian{}, fail.NoSolution("Spring is %v, so there is no stationary distribution", o.Spring)
	}
	kept, pulled, variance := o.step(t)
	g := Gaussian{o.mean(start, kept, pulled), variance}
	if !fault.IsFinite(g.Mean) || !fault.IsFinite(g.Variance) {
		return Gaussian{}, fail.TooLarge("the distribution at t = %v is past the range of a float64", t)
	}
	return g, nil
}

// Path returns the positions at some times in order, drawn exactly however far apart those are.
// The particle is at start at times[0].
func (o OrnsteinUhlenbeck) Path(start float64, times []float64, src rand.Source) ([]float64, error) {
	if err := cmp.Or(o.check(start), checkTimes(nil, times)); err != nil {
		return nil, err
	}
	path, random := make([]float64, len(times)), rng.Open(src, len(times))
	defer random.Close()
	path[0] = start
	const piece = 1024 // The draws stay in the cache.
	for from := 1; from < len(path); from += piece {
		to := min(from+piece, len(path))
		rng.Normal.Fill(path[from:to], 0, 1, &random)
		if i := o.follow(path[from-1:to], times[from-1:to]); i > 0 {
			return nil, fail.TooLarge("the path at t = %v is past the range of a float64", times[from-1+i])
		}
	}
	return path, nil
}

// follow turns the normal draws that come after a position into the positions at the later times.
// It returns the index of the first that is not finite, or else 0.
func (o OrnsteinUhlenbeck) follow(path, times []float64) int {
	x, start := path[0], times[0]
	path = path[:len(times)]
	for i := 1; i < len(times); i++ {
		t := times[i] - start
		start = times[i]
		if rate := o.Spring * t; rate <= shortStep && -rate <= shortStep {
			pulled, variance := o.short(t, meanDecay(rate))
			x = x + pulled*(o.Center-x) + math.Sqrt(variance)*path[i]
		} else {
			kept, pulled, variance := o.step(t)
			x = o.mean(x, kept, pulled) + math.Sqrt(variance)*path[i]
		}
		path[i] = x
		if x*0 != 0 {
			return i
		}
	}
	return 0
}

// Bridge draws the Ornstein-Uhlenbeck bridge: [OrnsteinUhlenbeck.Path] given that the particle is at end at the
// last time, which is after the first. It is exact, and does not depend on the sign of Spring.
func (o OrnsteinUhlenbeck) Bridge(start, end float64, times []float64, src rand.Source) ([]float64, error) {
	if err := cmp.Or(o.check(start), fail.Number("end", end)); err != nil {
		return nil, err
	}
	o.Spring = math.Abs(o.Spring)
	path, err := o.Path(start, times, src)
	if err != nil {
		return nil, err
	}
	last := len(times) - 1
	if times[last] == times[0] {
		return nil, fail.Invalid("the times begin and end at %v", times[0])
	}
	// A free path becomes a bridge by regression on its end, with the weight sinh(Spring·t)/sinh(Spring·span).
	whole, free := special.Faded(2*o.Spring, times[last]-times[0]), path[last]
	for i, t := range times {
		weight := (t - times[0]) / whole
		if o.Spring > 0 {
			weight = math.Exp(-o.Spring*(times[last]-t)) * special.Faded(2*o.Spring, t-times[0]) / whole
		}
		path[i] = (path[i] - weight*free) + weight*end
	}
	if !vec.AllFinite(path) {
		return nil, fail.TooLarge("the bridge is past the range of a float64")
	}
	return path, nil
}

func checkTimes(run *watch.Run, times []float64) error {
	if len(times) == 0 {
		return fail.Invalid("there are no times")
	}
	for from, to := range run.Pieces(len(times)) {
		before := max(times[max(0, from-1)], -math.MaxFloat64)
		for i, t := range times[from:to] {
			if !(t >= before && t <= math.MaxFloat64) {
				return fail.Invalid("times[%d] is %v; need finite times in order", from+i, t)
			}
			before = t
		}
	}
	return run.Err()
}

// Wiener is the Wiener process, or free Brownian motion: dx = √(2D) dW.
type Wiener struct{ D float64 }

// Law returns the distribution of the position a time t after start, whose variance is 2Dt.
func (w Wiener) Law(start, t float64) (Gaussian, error) {
	if err := fail.NonNegative("t", t); err != nil {
		return Gaussian{}, err
	}
	return OrnsteinUhlenbeck{D: w.D}.Law(start, t)
}

// Absorbed returns the density at x a time t after start, if a wall at 0 absorbs. That is the free
// density less that of the start's image. It is 0 on the far side of the wall.
func (w Wiener) Absorbed(x, start, t float64) (float64, error) {
	return w.byImage(x, start, t, func(exponent float64) float64 { return 0 - math.Expm1(exponent) })
}

// Reflected is [Wiener.Absorbed] for a wall that reflects, where the image adds.
func (w Wiener) Reflected(x, start, t float64) (float64, error) {
	return w.byImage(x, start, t, func(exponent float64) float64 { return 1 + math.Exp(exponent) })
}

func (w Wiener) byImage(x, start, t float64, factor func(logImageShare float64) float64) (float64, error) {
	free, err := w.Law(start, t)
	err = cmp.Or(err, fail.Positive("D", w.D), fail.Positive("t", t), fail.Number("x", x))
	if err != nil {
		return math.NaN(), err
	}
	if x != 0 && x < 0 != (start < 0) {
		return 0, nil
	}
	return free.Prob(x) * factor(-math.Abs(x/w.D*(start/t))), nil
}

// Path is [OrnsteinUhlenbeck.Path] with no spring.
func (w Wiener) Path(start float64, times []float64, src rand.Source) ([]float64, error) {
	return OrnsteinUhlenbeck{D: w.D}.Path(start, times, src)
}

// Bridge draws the Brownian bridge, which is [OrnsteinUhlenbeck.Bridge] with no spring.
func (w Wiener) Bridge(start, end float64, times []float64, src rand.Source) ([]float64, error) {
	return OrnsteinUhlenbeck{D: w.D}.Bridge(start, end, times, src)
}
