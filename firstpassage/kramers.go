package firstpassage

import (
	"cmp"
	"math"
	"slices"

	"github.com/stochastic/stochastic/internal/numeric"
	"github.com/stochastic/stochastic/internal/special"
)

// Escape is the way out of a well over a barrier.
type Escape struct {
	// Well and Barrier are the places of the bottom and the top, and Height the rise of the potential.
	Well, Barrier, Height float64

	// Rate is Kramers' √(U″(Well)·|U″(Barrier)|)/(2π) · exp(−Height/D), whose relative error is of order D/Height.
	Rate float64

	// Exact is the rate of getting clear of the barrier, by quadrature. That is from the well to the
	// next well, the wall, 40 D below the top or eight times as far past it, whichever comes first.
	// A particle that leaves the well backward is turned round.
	Exact float64
}

// Kramers finds the well that the start rolls into, and the first barrier from it toward a wall,
// which may be infinite. It ignores Decay, and takes no Drive, Walls or Diffusion. The rate is that of Kramers (1940),
// "Brownian motion in a field of force and the diffusion model of chemical reactions".
// If there is no such well and barrier between the walls, each with a curvature, the error wraps
// [stochastic.ErrNoSolution].
func (p Problem) Kramers(w Wall) (Escape, error) {
	if err := cmp.Or(p.check(), w.check()); err != nil {
		return Escape{}, err
	}
	if !p.homogeneous() || p.Diffusion != nil {
		return Escape{}, fail.Invalid("Kramers takes no Drive, Walls or Diffusion")
	}
	p.Decay = 0
	rests, err := p.rests()
	if err != nil {
		return Escape{}, err
	}
	if w == Lower {
		slices.Reverse(rests)
	}
	// The well is the last rest before the start or the first after it, whichever is stable.
	i := slices.IndexFunc(rests, func(r rest) bool { return w.outward()*(r.x-p.Start) > 0 })
	if i < 0 {
		i = len(rests)
	}
	if i > 0 && rests[i-1].stable {
		i--
	}
	if i+1 >= len(rests) || !rests[i].stable {
		return Escape{}, fail.NoSolution("the start does not roll into a well with a barrier before wall %d", w)
	}
	e := Escape{Well: rests[i].x, Barrier: rests[i+1].x}
	rise := func(from, to float64) float64 {
		ends := []float64{min(from, to), max(from, to)}
		return -math.Copysign(1, to-from) * numeric.Integrate(p.run, p.force, ends, 1e-14, 200).Value
	}
	e.Height = rise(e.Well, e.Barrier)
	if !p.run.Live() {
		return Escape{}, p.run.Err()
	}
	span, product := math.Abs(e.Barrier-e.Well), 1.0
	for _, x := range []float64{e.Well, e.Barrier} {
		h := min(span/256, (x-p.Lower)/4, (p.Upper-x)/4)
		curvature := numeric.Slope(p.force, x, h)
		product *= curvature
		smooth := math.Abs(numeric.Slope(p.force, x, h/2)/curvature-1) < 1e-3
		if !smooth || !(math.Abs(curvature)*span*span > 1e-8*e.Height) {
			return Escape{}, fail.NoSolution("the potential is flat or has a corner at x = %.6g, "+
				"so Kramers' formula does not hold; use MeanTime", x)
		}
	}
	e.Rate = math.Sqrt(-product) / (2 * math.Pi) * math.Exp(-e.Height/p.D)

	wall := p.wall(w)
	if i+2 < len(rests) {
		*wall = rests[i+2].x
	}
	for past := span / 1024; past < math.Abs(*wall-e.Barrier) && past < 8*span; past *= 1.5 {
		if x := e.Barrier + w.outward()*past; rise(e.Barrier, x) < -40*p.D || past*1.5 >= 8*span {
			*wall = x
		}
	}
	p.Start, p.Reflect[w], p.Reflect[1-w] = e.Well, false, true
	if e.Height > underflow*p.D {
		return e, p.run.Err()
	}
	behind := p.wall(1 - w)
	if i > 0 {
		*behind = rests[i-1].x
	} else if far := e.Well - w.outward()*8*span; !p.has(1-w) && rise(e.Well, e.Well-w.outward()*1024*span) < 40*p.D {
		*behind = far // Nothing holds the particle on that side.
	}
	mean, err := p.MeanTime()
	if err != nil {
		return Escape{}, err
	}
	e.Exact = 1 / mean
	return e, nil
}

// rest is a place where the force changes sign.
type rest struct {
	x      float64
	stable bool
}

// rests returns them in order.
func (p *Problem) rests() (rests []rest, err error) {
	profile, err := p.profile()
	if err != nil {
		return nil, err
	}
	from, sign := 0.0, 0
	for _, x := range profile.Positions() {
		if !p.run.Live() {
			return nil, p.run.Err()
		}
		next := cmp.Compare(p.force(x), 0)
		if next*sign < 0 {
			rising := func(x float64) float64 { return float64(next) * p.force(x) }
			rests = append(rests, rest{numeric.Root(rising, from, x, 0), next < 0})
		}
		if next != 0 {
			from, sign = x, next
		}
	}
	return rests, nil
}

// TwoWells is the hopping between a left well and a right one, at the rates of escape from each.
type TwoWells struct{ Rightward, Leftward float64 }

// Occupation returns the probabilities of being in each well a time t after starting in the left one.
// The time may be +Inf.
func (w TwoWells) Occupation(t float64) (left, right float64, err error) {
	rate := w.Rightward + w.Leftward
	err = cmp.Or(fail.NonNegative("Rightward", w.Rightward), fail.NonNegative("Leftward", w.Leftward),
		fail.NonNegative("their sum", rate))
	switch {
	case err != nil:
		return math.NaN(), math.NaN(), err
	case !(t >= 0):
		return math.NaN(), math.NaN(), fail.NonNegative("t", t)
	case rate == 0:
		return 1, 0, nil
	}
	return (w.Leftward + w.Rightward*math.Exp(-rate*t)) / rate, w.Rightward * special.Faded(rate, t), nil
}
