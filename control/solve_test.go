package control

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/check"
	"github.com/stochastic/stochastic/internal/vec"
)

var trials = flag.Int("trials", 160, "the number of random problems of each kind")

func manyTrials() int {
	if testing.Short() {
		return *trials / 8
	}
	return *trials
}

// smallProcess has ties, zeros, self-loops and, by turns, rare moves and costs of all sizes and signs.
func smallProcess(r *rand.Rand) [][]Action {
	n, style, rare := 1+r.IntN(5), r.IntN(7), r.IntN(3) == 0
	scale := vector{1, 1, 1, 1e-12, 1e9, 1e280, 1e-200}[r.IntN(7)]
	cost := func() float64 {
		switch style {
		case 0:
			return float64(r.IntN(2))
		case 1:
			return float64(r.IntN(4) - 1)
		case 2:
			return r.Float64() - 0.2
		case 3:
			return math.Pow(10, float64(r.IntN(41)-25))
		case 4:
			return 1
		}
		return float64(r.IntN(3)) * r.Float64()
	}
	actions := make([][]Action, n)
	for s := range actions {
		for range 1 + r.IntN(3) {
			next, sum := make([]Outcome, 1+r.IntN(3)), 0.0
			for k := range next {
				next[k] = (Outcome{r.IntN(n), float64(1 + r.IntN(3))})
				if rare && r.IntN(3) == 0 {
					next[k].P *= 1e-3
				}
				sum += next[k].P
			}
			for k := range next {
				next[k].P /= sum
			}
			actions[s] = append(actions[s], Action{scale * cost(), next})
		}
	}
	if s := r.IntN(n); r.IntN(4) > 0 {
		actions[s] = append(actions[s][:r.IntN(2)], goTo(0, s))
	}
	return actions
}

// hasNegativeCycle reports whether the states that can surely end can also keep up a negative average among themselves.
func hasNegativeCycle(actions [][]Action, least []*big.Rat) bool {
	safe := make([][]Action, len(actions))
	for s, open := range actions {
		safe[s] = slices.DeleteFunc(slices.Clone(open), func(a Action) bool {
			return least[s] == nil || slices.ContainsFunc(a.Next, func(o Outcome) bool { return least[o.State] == nil })
		})
		safe[s] = append(safe[s], goTo(0, s))
	}
	size := rat(0x1p-200 * vec.Largest(costsOf(actions)))
	isNegative := func(mean *big.Rat) bool { return new(big.Rat).Add(mean, size).Sign() < 0 }
	return slices.ContainsFunc(exactOptimum(safe, average), isNegative)
}

func TestBoundsHoldAgainstAllPolicies(t *testing.T) {
	for trial := range manyTrials() {
		r := rand.New(stochastic.NewSource(uint64(trial)))
		actions := smallProcess(r)
		m := must(NewMDP(actions))
		drawn := vector{0, 0.3, 0.9, 0.9999, 1 - 1e-9, 1 - 1e-13, 1 - 0x1p-53}[r.IntN(7)]
		for _, discount := range (vector{drawn, 1, average}) {
			least := exactOptimum(actions, discount)
			unbounded := discount == 1 && slices.Min(costsOf(actions)) < 0 && hasNegativeCycle(actions, least)
			for _, method := range methods {
				if method == ValueIteration && (trial%32 > 0 || testing.Short()) && discount > 0.9 {
					continue // It takes a million sweeps.
				}
				name := fmt.Sprintf("trial %d, discount %v, %v: %v", trial, discount, method, actions)
				got, err := solveBy(m, discount, &Settings{Method: method})
				if errors.Is(err, stochastic.ErrTooLarge) && vec.Largest(costsOf(actions)) > 1e280 {
					continue
				}
				if unbounded {
					check.Wraps(t, name, stochastic.ErrNoSolution, err)
					continue
				}
				if err != nil {
					t.Errorf("%s: %v", name, err)
					continue
				}
				// The oracle's average is only within 2⁻³⁰⁰ of the costs.
				slack := 0x1p-300 * vec.Largest(costsOf(actions))
				holdsInEachState(t, name, got, least, slack)
				own := exactValues(chainOf(actions, got.Policy), discount)
				holdsInEachState(t, name+", the policy", got, own, slack)
				if discount >= 0 && discount < 1 && got.Bound > max(1e-6, 1e-14*vec.Largest(got.Value)/(1-discount)) {
					t.Errorf("%s: the bound is %g", name, got.Bound)
				}
			}
		}
	}
}
