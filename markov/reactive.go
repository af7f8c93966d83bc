package markov

import (
	"cmp"

	"github.com/stochastic/stochastic/internal/vec"
)

// Reactive describes the transition paths of a stationary chain: the stretches that lead from one set of states
// to another, without a return to the first. Its rates are per step, or per unit of time for a [Continuous].
type Reactive struct {
	Forward  []float64 // q⁺, the probability of reaching the second set before the first, from each state
	Backward []float64 // q⁻, the probability of having been in the first set more lately than in the second
	Flux     []Jump    // how often transition paths make each move, πᵢq⁻ᵢPᵢⱼq⁺ⱼ, where that is positive
	NetFlux  []Jump    // the excess of that over the opposite move, where it is positive
	Total    float64   // how often a transition path starts
	Rate     float64   // the rate constant: Total over Σπᵢq⁻ᵢ, the share of the time last spent in the first set
}

// TransitionPaths returns the flux and the rate from one set of states to another, by transition path theory
// (Metzner, Schütte and Vanden-Eijnden, 2009). The chain need not be reversible. All but NetFlux are as
// accurate as [Chain.Stationary], however rare the transition.
//
// It returns an error wrapping [stochastic.ErrInvalid] if a set is empty or the two meet,
// and [stochastic.ErrNoSolution] unless the chain is irreducible.
//
// See Metzner, Schütte and Vanden-Eijnden (2009), "Transition path theory for Markov jump processes".
func (c *Chain) TransitionPaths(from, to []int) (Reactive, error) {
	return c.transitionPaths(from, to, 1)
}

// transitionPaths serves probabilities and rates alike, when a step takes so long.
func (c *Chain) transitionPaths(from, to []int, step float64) (r Reactive, err error) {
	r.Forward, err = c.Committor(from, to)
	if err != nil {
		return Reactive{}, err
	}
	pi, err := c.stationary()
	if err != nil {
		return Reactive{}, err
	}
	reversed, err := c.reversed()
	if err != nil {
		return Reactive{}, err
	}
	r.Backward, err = reversed.Committor(to, from)
	if err != nil {
		return Reactive{}, err
	}
	flux := func(i, j int, p float64) float64 { return pi[i] * r.Backward[i] * p * r.Forward[j] / step }
	isSource, err := c.mark("from", from)
	if err != nil {
		return Reactive{}, err
	}
	c.p.Each(c.run, func(i, j int, p float64) {
		f := flux(i, j, p)
		if i == j || f == 0 {
			return
		}
		r.Flux = append(r.Flux, Jump{i, j, f})
		if net := f - flux(j, i, c.p.At(j, i)); net > 1e-12*f { // Less is rounding error.
			r.NetFlux = append(r.NetFlux, Jump{i, j, net})
		}
		if isSource[i] {
			r.Total += f
		}
	})
	lastInFrom := vec.Dot(pi, r.Backward)
	if lastInFrom < 1e-290 {
		return Reactive{}, cmp.Or(c.run.Err(), fail.TooLarge("the stationary probability of from is below 1e-290"))
	}
	r.Rate = r.Total / lastInFrom
	return unlessStopped(c.run, r, nil)
}
