package firstpassage

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/stochastic/stochastic/internal/watch"
)

// Problem is the first passage of the diffusion dx = (Drift + Force(x) + Drive(x, t)) dt + √(2D) dW from Start,
// where Lower < Start < Upper and either wall may be infinite. It ends at an absorbing wall or, as a third
// outcome, by decay at the rate Decay. The functions may be nil. Those of x are called only between the walls,
// and a simulation may call any of them from several goroutines at once.
type Problem struct {
	Force                                func(x float64) float64
	Drift, D, Start, Lower, Upper, Decay float64
	Drive                                func(x, t float64) float64

	// Reflect, indexed by [Wall], makes a wall reflect instead of absorb. Start may lie on such a wall.
	Reflect [2]bool

	// Walls gives the positions of moving walls, and replaces Lower and Upper. They must be continuous in t,
	// and a missing wall stays at ±Inf. Collapsing walls may meet or cross: every particle has ended by then.
	Walls func(t float64) (lower, upper float64)

	// Diffusion gives a diffusion coefficient D(x) that depends on the position, and replaces D. It must be
	// positive between the walls. The equation is Itô's: for Stratonovich's, add D′(x)/2 to the force.
	Diffusion func(x float64) float64

	// Breaks lists positions, and TimeBreaks times, at which a function jumps or has a corner, or between which it
	// has a narrow feature, such as the two edges of a thin barrier or of a pulse. They may be in any order.
	Breaks, TimeBreaks []float64 `json:",omitempty"`

	run *watch.Run
}

// WithContext returns a copy of p whose methods stop once ctx is done, with an error that wraps that of ctx.
// Under a Force or a Drive, [Problem.Law], [Problem.MeanTime] and the others can take seconds. Methods that take
// a context heed only their own, and a [Law] outlives the context that it was found with.
func (p Problem) WithContext(ctx context.Context) Problem {
	p.run = watch.Bind(ctx, fail)
	return p
}

// Wall is one of the two walls.
type Wall int

// The walls.
const (
	Lower Wall = iota
	Upper
)

var walls = [2]Wall{Lower, Upper}

// outward is the sign of a move toward the wall.
func (w Wall) outward() float64 { return float64(2*w - 1) }

func (w Wall) check() error {
	if w != Lower && w != Upper {
		return fail.Invalid("the wall is %d; need Lower or Upper", w)
	}
	return nil
}

// The sizes of a problem stay in this range, so that no product of a few overflows.
const smallest, largest = 1e-60, 1e60

// sized reports whether x is in that range.
func sized(x float64) bool { return x >= smallest && x <= largest }

func (p *Problem) validRates() bool {
	return sized(p.D) && (p.Decay == 0 || p.Decay >= 1e-200) && p.Decay+math.Abs(p.Drift)+math.Abs(p.Start) <= largest
}

func validDistance(d float64) bool { return sized(d) || d > math.MaxFloat64 }

// check validates the problem and puts it in a standard form: Lower and Upper are the walls at time 0, D is the
// coefficient at Start, only a finite wall reflects, and the breaks are sorted copies.
func (p *Problem) check() error {
	if err := p.run.Err(); err != nil {
		return err
	}
	nameOfD, nameOfWalls := "D", "Lower, Start and Upper"
	if p.Walls != nil {
		p.Lower, p.Upper = p.Walls(0)
		nameOfWalls = "at time 0 the lower wall, Start and the upper wall"
	}
	var onWall [2]bool
	for _, w := range walls {
		p.Reflect[w] = p.Reflect[w] && p.has(w)
		onWall[w] = p.Reflect[w] && p.distance(w) == 0 && p.Lower < p.Upper
	}
	ordered := (p.Lower < p.Start || onWall[Lower]) && (p.Start < p.Upper || onWall[Upper])
	if p.Diffusion != nil {
		p.D, nameOfD = 1, "Diffusion(Start)"
		if ordered {
			p.D = p.Diffusion(p.Start)
		}
	}
	err := cmp.Or(fail.Positive(nameOfD, p.D), fail.NonNegative("Decay", p.Decay), fail.Number("Drift", p.Drift),
		fail.Number("Start", p.Start), fail.Finite("Breaks", p.Breaks), fail.Finite("TimeBreaks", p.TimeBreaks))
	switch {
	case err != nil:
		return err
	case !ordered:
		return fail.Invalid("%s are %v, %v and %v; need them in order, with ±Inf for a missing wall",
			nameOfWalls, p.Lower, p.Start, p.Upper)
	case !p.validRates() || !onWall[Lower] && !validDistance(p.distance(Lower)) ||
		!onWall[Upper] && !validDistance(p.distance(Upper)):
		return fail.Invalid("D is %v, Drift %v, Decay %v, and the walls are %v and %v away; "+
			"need sizes from %g to %g, or ±Inf for a missing wall",
			p.D, p.Drift, p.Decay, p.distance(Lower), p.distance(Upper), smallest, largest)
	}
	if len(p.Breaks)+len(p.TimeBreaks) > 0 {
		p.Breaks = slices.Compact(slices.Sorted(slices.Values(p.Breaks)))
		p.TimeBreaks = slices.Compact(slices.Sorted(slices.Values(p.TimeBreaks)))
	}
	return nil
}

// wall returns the field that holds a wall's position.
func (p *Problem) wall(w Wall) *float64 { return [2]*float64{&p.Lower, &p.Upper}[w] }

// distance returns that from the start to a wall.
func (p *Problem) distance(w Wall) float64 {
	if w == Lower {
		return p.Start - p.Lower
	}
	return p.Upper - p.Start
}

// has reports whether there is a wall, of either kind.
func (p *Problem) has(w Wall) bool { return !math.IsInf(p.distance(w), 1) }

// absorbs reports whether there is a wall at which particles end.
func (p *Problem) absorbs(w Wall) bool { return p.has(w) && !p.Reflect[w] }

// homogeneous reports whether nothing depends on the time.
func (p *Problem) homogeneous() bool { return p.Drive == nil && p.Walls == nil }

// uniform reports whether there is only the Drift, between fixed absorbing walls, so that closed forms apply.
func (p *Problem) uniform() bool {
	return p.Force == nil && p.Diffusion == nil && p.homogeneous() && !p.Reflect[Lower] && !p.Reflect[Upper]
}

// wallsAt returns the positions of the walls at a time.
func (p *Problem) wallsAt(t float64) (lower, upper float64) {
	if p.Walls == nil {
		return p.Lower, p.Upper
	}
	return p.Walls(t)
}

// diffusion returns the diffusion coefficient at a position.
func (p *Problem) diffusion(x float64) float64 {
	if p.Diffusion == nil {
		return p.D
	}
	return p.Diffusion(x)
}

// force returns the force that does not depend on time.
func (p *Problem) force(x float64) float64 {
	if p.Force == nil {
		return p.Drift
	}
	return p.Drift + p.Force(x)
}

// MeanTime returns the mean first-passage time (MFPT): the mean time until the end, at a wall or by decay.
// It is +Inf if the end is not certain, or if the distribution's tail is too heavy. The probability of decay is
// Decay times this mean.
//
// With only a Drift it has a closed form. With a Drive or Walls it is the mean of [Problem.Law]. Otherwise it comes
// from the backward Kolmogorov equation, to a relative error of about 1e-10 however high the barriers and however
// weak the noise. The force may jump, and have a pole at a wall. Unless Breaks marks it, a bump can be missed if
// it is narrower than 1/2000 of the way to the wall or, on an open side, than 1/200 of its distance from the start.
// Far out on an open side the force must be periodic, a power of the distance, or steep. A force that is too rough
// for 65536 polynomials on a side gives an error that wraps [stochastic.ErrTooLarge].
func (p Problem) MeanTime() (float64, error) { return p.Moment(1) }

// Moment returns the mean of the n-th power of that time, for n from 0 to 10.
func (p Problem) Moment(n int) (float64, error) {
	switch err := p.check(); {
	case err != nil:
		return math.NaN(), err
	case n < 0 || n > 10:
		return math.NaN(), fail.Invalid("n is %d; need 0 to 10", n)
	case n == 0:
		return 1, nil
	case p.uniform() && n == 1:
		return p.uniformMean(), nil
	case p.uniform() || !p.homogeneous():
		law, err := p.Law()
		if err != nil {
			return math.NaN(), err
		}
		return law.moment(n), nil
	}
	profile, err := p.profile()
	if err != nil {
		return math.NaN(), err
	}
	return p.unlessStopped(profile.Moment(n, p.Decay))
}

// Probability returns the probability of ending at a wall. Its methods are those of [Problem.MeanTime].
func (p Problem) Probability(w Wall) (float64, error) {
	switch err := cmp.Or(p.check(), w.check()); {
	case err != nil:
		return math.NaN(), err
	case p.uniform():
		_, logShare := p.passage(w, p.Decay)
		return math.Exp(logShare), nil
	case !p.homogeneous():
		law, err := p.Law()
		return law.Probability(w), err
	}
	profile, err := p.profile()
	if err != nil {
		return math.NaN(), err
	}
	return p.unlessStopped(math.Exp(profile.Outcome(int(w), p.Decay, 0).LogShare))
}

// unlessStopped returns a result, or the error of the run if that was cancelled on the way to it.
func (p *Problem) unlessStopped(x float64) (float64, error) {
	if !p.run.Live() {
		return math.NaN(), p.run.Err()
	}
	return x, nil
}

// LogProb returns the logarithm of the density of ending at a wall at time t, which is −Inf unless
// 0 < t < +Inf. The density is not conditioned on the wall, so it is a term of a likelihood.
//
// With only a Drift it allocates nothing, and the density has a relative error below 1e-9, even
// where it underflows. Otherwise it solves for the [Problem.Law] at each call, so for many times keep that instead.
// In the tails that this does not resolve, the error wraps [stochastic.ErrNoConvergence].
func (p Problem) LogProb(t float64, w Wall) (float64, error) {
	ways := [2]float64{p.Start - p.Lower, p.Upper - p.Start} // An index costs no branch on a wall that is random.
	valid := p.validRates() && validDistance(ways[Lower]) && validDistance(ways[Upper]) && uint(w) <= 1 && t == t
	if !valid || !p.uniform() || p.run != nil && !p.run.Live() {
		return p.slowLogProb(t, w)
	}
	return logDensity(ways[w&1], ways[^w&1], w.outward()*p.Drift, p.D, p.Decay, t), nil
}

func (p *Problem) slowLogProb(t float64, w Wall) (float64, error) {
	if err := cmp.Or(p.check(), w.check()); err != nil {
		return math.NaN(), err
	}
	if math.IsNaN(t) {
		return math.NaN(), fail.Invalid("t is NaN")
	}
	law, err := p.Law()
	switch {
	case err != nil:
		return math.NaN(), err
	case law.ends[w].passage == nil:
		return math.Inf(-1), nil
	}
	end := law.ends[w]
	log := end.logShare + end.logProb(t)
	if math.IsNaN(log) {
		err = fail.NoConvergence("t = %v is too far in the tail to resolve its density", t)
	}
	return log, err
}

// FirstTurn returns the distribution of the time until a particle with a random acceleration first turns
// round. It starts at a speed above 0, and its velocity diffuses with the coefficient d.
func FirstTurn(speed, d float64) (*Law, error) {
	if err := fail.Positive("speed", speed); err != nil {
		return nil, err
	}
	return Problem{D: d, Start: speed, Upper: math.Inf(1)}.Law()
}
