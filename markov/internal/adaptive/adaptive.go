// Package adaptive runs a Metropolis sampler on real vectors that tunes its own proposal.
//
// A sweep proposes a normal step along each of as many directions as there are coordinates. The warm-up learns
// directions in which the target is uncorrelated, and for each the step that is accepted 44% of the time, which is
// best in one dimension (see Roberts and Rosenthal, 2009, "Examples of adaptive MCMC"). After that nothing changes,
// so the target is exactly the stationary distribution.
package adaptive

import (
	"math"
	"slices"

	"github.com/stochastic/stochastic/internal/dense"
	"github.com/stochastic/stochastic/internal/fault"
	"github.com/stochastic/stochastic/internal/portable"
	"github.com/stochastic/stochastic/internal/rng"
)

const (
	bestAcceptance = 0.44
	bestStep       = 2.4 // in standard deviations of a normal target
)

// Chain is one run.
type Chain struct {
	X        []float64
	Accepted int // proposals since the warm-up

	logDensity     func([]float64) float64
	live           func() bool
	weight         float64
	candidate      []float64
	directions     dense.Matrix // a row for each
	axes           []axis
	normals, slack *rng.Supply
}

// axis is the sampler's state along one direction.
type axis struct {
	step, position float64 // in units of the direction
	centre         float64 // a running median of the position
	turns          int     // how often acceptance has followed rejection or the reverse, while tuning
	accepted       bool
}

// New returns a chain at start. It polls live before each call of logDensity, and then leaves off.
func New(logDensity func([]float64) float64, start []float64, key rng.Key, live func() bool) (*Chain, error) {
	c := &Chain{
		X: slices.Clone(start), candidate: slices.Clone(start), logDensity: logDensity, live: live,
		directions: dense.Identity(len(start)), axes: slices.Repeat([]axis{{step: 1}}, len(start)),
		normals: rng.NewSupply(&rng.Normal, key), slack: rng.NewSupply(&rng.Exponential, key.Child(0)),
	}
	c.weight = logDensity(c.candidate)
	if !fault.IsFinite(c.weight) {
		return nil, fault.Internal.Invalid("logDensity is %v at the start %.6g; need a finite value", c.weight, start)
	}
	return c, nil
}

// Sweep proposes a step along each direction.
func (c *Chain) Sweep() error { return c.sweep(false) }

func (c *Chain) sweep(tune bool) error {
	for k := 0; k < len(c.axes) && c.live(); k++ {
		a := &c.axes[k]
		z := c.normals.Next()
		move, stretch := float64(a.step*z), 1.0
		if !tune {
			move, stretch = a.warp(z)
		}
		weight, err := c.try(move, c.directions.Row(k))
		if err != nil {
			return err
		}
		margin := weight - c.weight + c.slack.Next()
		// The test is margin + log(stretch) > 0, and that logarithm lies between 1 − 1/stretch and stretch − 1.
		accepted := margin > 1-stretch && (float64((margin+1)*stretch) > 1 || stretch > portable.Exp(-margin))
		if accepted {
			c.X, c.candidate, c.weight = c.candidate, c.X, weight
			a.position += move
			c.Accepted++
		}
		if tune {
			a.tune(accepted)
		}
	}
	return nil
}

// warp returns a move that is symmetric in the asinh of the distance from the centre, in standard deviations, and the
// Jacobian of that change of variable. At the centre it is z steps, and far out it multiplies the distance, so that the
// chain crosses a tail that falls as a power in a time that grows only as its logarithm. See Johnson and Geyer (2012),
// "Variable transformation to obtain geometric ergodicity in the random-walk Metropolis algorithm".
func (a *axis) warp(z float64) (move, stretch float64) {
	cosh := func(sinh float64) float64 { return math.Sqrt(1 + float64(sinh*sinh)) }
	scale := a.step / bestStep
	from, by := (a.position-a.centre)/scale, bestStep*z
	to := float64(from*cosh(by)) + float64(by*cosh(from))
	return scale * (to - from), cosh(to) / cosh(from)
}

// try sets the candidate to X plus a multiple of a direction, and returns its log density.
func (c *Chain) try(multiple float64, direction []float64) (float64, error) {
	reach := 0.0
	for i, along := range direction {
		c.candidate[i] = c.X[i] + float64(multiple*along)
		reach += math.Abs(c.candidate[i])
	}
	if !(reach <= 1e150) {
		return 0, fault.Internal.NoConvergence("a chain has run off past 1e150: the density may have no finite " +
			"integral, as with a flat prior on a parameter that the data do not fix")
	}
	weight := c.logDensity(c.candidate)
	if !(weight <= math.MaxFloat64) {
		return 0, fault.Internal.Invalid("logDensity is %v at %.6g; return −Inf outside the support",
			weight, c.candidate)
	}
	return weight, nil
}

// tune is a step of stochastic approximation. By Kesten's rule its gain falls only when the sign changes, so a step
// that is wrong by any factor is mended in time proportional to the logarithm of that. The same gain
// moves the centre toward the median, which a heavy tail cannot drag away as it would a mean.
// See Kesten (1958), "Accelerated stochastic approximation".
func (a *axis) tune(accepted bool) {
	if accepted != a.accepted {
		a.turns++
	}
	a.accepted = accepted
	miss := -bestAcceptance
	if accepted {
		miss++
	}
	gain := 1 / math.Sqrt(4+float64(a.turns)*float64(a.turns)/4)
	a.step *= portable.Exp(4 * miss * gain)
	a.centre += math.Copysign(gain*a.step/2, a.position-a.centre)
}

// Sweeps returns the least length of a warm-up in so many dimensions. A covariance needs some times as many
// independent points as dimensions, and a sweep is worth about a quarter of one.
func Sweeps(dimensions int) int { return 2000 + 100*dimensions }

// WarmUp makes so many sweeps, and calls done for each. It learns the directions again after each of some growing
// windows, from that window alone. The last tenth tunes only steps.
//
// A window in which the density has risen by more than chance shows the way in from the start, not the shape of the
// target. The chain then climbs, for up to as many sweeps again in all.
func (c *Chain) WarmUp(sweeps int, done func()) error {
	d, left, spare := len(c.X), sweeps, sweeps
	for length := 20 + 2*d; left > 0 && c.live(); length += length / 4 {
		if learning := left - sweeps/10; learning <= 0 {
			length = left
		} else if 2*length > learning {
			length = learning
		}
		w, weight := newWindow(d), c.weight
		for t := 0; t < length && c.live(); t++ {
			if err := c.sweep(true); err != nil {
				return err
			}
			w.add(c.axes)
			done()
		}
		left -= length
		if left == 0 {
			break
		}
		if !c.hasRisen(weight) || spare <= 0 {
			c.turn(w)
		} else if err := c.climb(&spare); err != nil {
			return err
		}
	}
	c.Accepted = 0
	return nil
}
