package mdp

import (
	"math"
	"testing"

	"github.com/stochastic/stochastic/internal/check"
)

// valley is a walk whose actions step toward the middle with some chances. Only the middle has a cost.
func valley(n int, inwards ...float64) [][]action {
	actions := make([][]action, n)
	for s := range actions {
		for _, p := range inwards {
			a := action{0, []int32{int32(min(s+1, n-1)), int32(max(s-1, 0))}, []float64{p, 1 - p}}
			if s > n/2 {
				a.prob[0], a.prob[1] = 1-p, p
			}
			if s == n/2 {
				a.cost = 1
			}
			actions[s] = append(actions[s], a)
		}
	}
	return actions
}

// Some policy of each walk takes an astronomical time. Policy iteration needs the step that names the case,
// or else extended precision, which a large process cannot afford.
func TestLongWaysNeedNoExtendedPrecision(t *testing.T) {
	ending := func(actions [][]action) [][]action {
		actions[len(actions)-1] = []action{goTo(0, len(actions)-1)}
		return actions
	}
	for name, c := range map[string]struct {
		actions  [][]action
		discount float64
	}{
		"a new start from the corrected policy": {valley(120, 0.529, 0.181, 0.5), 1 - 1e-9},
		"the known error of elimination":        {ending(valley(400, 0.352)), 1},
		"a margin for each move":                {ending(valley(120, 0.414, 0.101, 0.5)), 1},
		"a direct policy, and ties of zeros":    {ending(valley(1500, 0.111, 0.295, 0.5)), 1},
	} {
		got, err := build(c.actions).Solve(start(t.Context()), c.discount, Options{float64Only: true})
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		for s, open := range c.actions {
			least := math.Inf(1)
			for _, a := range open {
				q := a.cost
				for k, j := range a.next {
					q += c.discount * a.prob[k] * got.Value[j]
				}
				least = min(least, q)
			}
			check.Near(t, name, got.Value[s], least, 2*relativeBound*least+2*underflow)
		}
	}
}
