package markov

import (
	"cmp"
	"iter"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/stochastic/stochastic/internal/chains"
	"github.com/stochastic/stochastic/internal/vec"
	"github.com/stochastic/stochastic/internal/wide"
)

// WithNames returns the same chain with a distinct name for each state, as [Chain.WithNames] does.
func (c *Continuous) WithNames(names ...string) (*Continuous, error) {
	rates, err := c.scaled().WithNames(names...)
	if err != nil {
		return nil, err
	}
	named := *c
	named.rates = rates
	return &named, nil
}

// Name returns the name of a state, which by default is its number.
func (c *Continuous) Name(state int) string { return c.scaled().Name(state) }

// Index returns the state that [Continuous.WithNames] gave a name, or −1, which other methods refuse.
func (c *Continuous) Index(name string) int { return c.scaled().Index(name) }

// Rate returns the rate of jumps from one state to another, or 0 if they are the same or either is not a state.
func (c *Continuous) Rate(from, to int) float64 {
	if rate := c.scaled().Prob(from, to); rate > 0 {
		return rate / c.unit
	}
	return 0
}

// Jumps yields the jumps of positive rate, in order of From and then To.
func (c *Continuous) Jumps() iter.Seq[Jump] {
	return func(yield func(Jump) bool) {
		for t := range c.scaled().Transitions() {
			if !yield(Jump{t.From, t.To, t.P / c.unit}) {
				return
			}
		}
	}
}

// Classes returns the communicating classes, as [Chain.Classes] does. In continuous time each has a Period of 1.
func (c *Continuous) Classes() []Class { return aperiodic(c.scaled().Classes()) }

func aperiodic(classes []Class) []Class {
	for k := range classes {
		classes[k].Period = 1
	}
	return classes
}

// Irreducible reports whether every state leads to every other.
func (c *Continuous) Irreducible() bool { return c.scaled().Irreducible() }

// HittingProbabilities returns the probability of ever reaching a target, as [Chain.HittingProbabilities] does.
func (c *Continuous) HittingProbabilities(targets ...int) ([]float64, error) {
	return c.scaled().HittingProbabilities(targets...)
}

// Committor returns the probability of reaching the set to before the set from, as [Chain.Committor] does.
func (c *Continuous) Committor(from, to []int) ([]float64, error) {
	return c.scaled().Committor(from, to)
}

// Absorption returns where the chain ends up, as [Chain.Absorption] does. Its Steps are mean times.
func (c *Continuous) Absorption() (Absorption, error) {
	a, err := c.scaled().Absorption()
	if err == nil {
		aperiodic(a.Classes)
		vec.Scale(c.unit, a.Steps)
	}
	return a, err
}

// TransitionPaths returns the flux and the rate from one set of states to another, as [Chain.TransitionPaths] does.
func (c *Continuous) TransitionPaths(from, to []int) (Reactive, error) {
	if err := c.scaled().check(); err != nil {
		return Reactive{}, err
	}
	return c.rates.transitionPaths(from, to, c.unit)
}

// Reversible reports whether πᵢQᵢⱼ = πⱼQⱼᵢ, as [Chain.Reversible] does.
func (c *Continuous) Reversible() bool { return c.scaled().Reversible() }

// Reverse returns the chain run backward in time, which jumps from j to i at the rate πᵢQᵢⱼ/πⱼ.
// If some state is transient, the error wraps [stochastic.ErrNoSolution].
func (c *Continuous) Reverse() (*Continuous, error) {
	reversed, err := c.scaled().reversed()
	if err != nil {
		return nil, err
	}
	backward, err := c.fromScaled(reversed.p)
	if err == nil {
		backward.rates.names, backward.rates.index = c.rates.names, c.rates.index
	}
	return backward, err
}

// reversed returns the probabilities or rates of the chain run backward in time, before any rescaling of rows.
func (c *Chain) reversed() (*Chain, error) {
	weights, err := c.weights()
	if err != nil {
		return nil, err
	}
	return c.derive(func(add func(i, j int, p float64)) {
		c.p.Each(c.run, func(i, j int, p float64) {
			add(j, i, max(weights[i].Mul(wide.New(p)).Div(weights[j]).Float(), math.SmallestNonzeroFloat64))
		})
	})
}

// fromScaled returns the chain with the context of c, and these rates in its unit. It ignores their diagonal.
func (c *Continuous) fromScaled(rates *chains.Rates) (*Continuous, error) {
	run := c.rates.run
	var err error
	rates = chains.Collect(run, rates.N, func(add func(i, j int, rate float64)) {
		rates.Each(run, func(i, j int, rate float64) {
			if i != j {
				err = cmp.Or(err, checkRate(Jump{i, j, rate / c.unit}, maxRate*chains.MaxEntries))
				add(i, j, rate/c.unit)
			}
		})
	})
	if err != nil || !run.Live() {
		return unlessStopped[*Continuous](run, nil, err)
	}
	made := newContinuous(rates)
	made.rates.run = run
	return made, nil
}

// Lump returns the chain on groups of states, and whether it is exact, as [Chain.Lump] does.
func (c *Continuous) Lump(group []int) (lumped *Continuous, exact bool, err error) {
	rates, exact, err := c.scaled().lump(group)
	if err != nil {
		return nil, false, err
	}
	lumped, err = c.fromScaled(rates)
	if err != nil {
		return nil, false, err
	}
	lumped.rates.neverLeft = c.rates.neverLeftGroups(group, rates)
	return lumped, exact, nil
}

// Metastable returns the memberships of the states in sets that the chain seldom leaves, as [Chain.Metastable] does.
func (c *Continuous) Metastable(sets int) (*mat.Dense, error) {
	ticks, err := c.uniformized()
	if err != nil {
		return nil, err
	}
	return ticks.metastable(sets, c.Eigenvectors)
}

// uniformized returns the discrete chain 1 + Q·unit/2, whose eigenvalues have no negative real part.
func (c *Continuous) uniformized() (*Chain, error) {
	if err := c.scaled().check(); err != nil {
		return nil, err
	}
	return c.rates.derive(func(add func(i, j int, p float64)) {
		c.rates.p.Each(c.rates.run, func(i, j int, rate float64) { add(i, j, rate/2) })
		for i, rate := range c.leaving {
			add(i, i, 1-rate*c.unit/2)
		}
	})
}
