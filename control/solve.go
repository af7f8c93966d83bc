package control

import (
	"cmp"
	"context"
	"slices"

	"github.com/stochastic/stochastic/control/internal/costs"
	"github.com/stochastic/stochastic/control/internal/mdp"
)

// Solution is the value function and policy of an [MDP]: the least expected cost from each state,
// or a probability for [MDP.Reach] and [MDP.Avoid], and how to achieve it.
type Solution struct {
	Value  []float64
	Policy []int // an index into each state's actions; following it costs Value, within Bound

	// Bound is a proven limit on the error of every finite Value, rounding included.
	Bound float64

	// Bounds holds such a limit for each Value and for the cost of the Policy there, and Bound is the largest.
	// It is nil for a finite horizon.
	Bounds []float64

	// Bias is set only for the average cost. It is how much more the Policy costs in all from each
	// state than from state 0, beyond the Value of each step: Value + Bias is the cost of a state's
	// action plus the mean Bias after it. Between parts that the Policy never leaves, the difference
	// is arbitrary. Bound does not cover it, and an entry past the range of a float64 is not finite.
	Bias []float64

	// Iterations counts the times that the policy was chosen anew.
	Iterations int
}

// Solve returns the optimal value function and policy over an infinite horizon: the least expected total cost,
// when a cost t steps ahead counts discountᵗ, for 0 ≤ discount ≤ 1.
//
// With a discount of 1 it is a stochastic shortest path (SSP) problem, which must end at a goal: a state with
// an action that stays put at no cost.
// A state from which no policy surely reaches a goal has the Value +Inf and the
// Policy 0. Circling for ever through several states is no way to end, even if it is free.
// If a cycle of negative cost can be repeated at will, the error wraps
// [stochastic.ErrNoSolution]; one whose costs cancel to within rounding counts as free.
//
// By default the Bound is at most 1e-6, or 1e-14 × the largest finite |Value| × the horizon if
// that is more. The horizon is 1/(1 − discount), or the longest expected time to a goal. If no two
// costs have opposite signs, each of the Bounds is also at most 1e-6 of its own |Value|, however
// rare the costs are. That holds down to values of 1e-274, or 1e-206 if a cost exceeds 1e240.
// Whatever the signs, a huge value does not loosen the bound of a state that stays away from it.
//
// If no such bounds can be proven, the solution comes with an error that wraps [stochastic.ErrNoConvergence].
// That takes a choice that matters on a way of more than about 10¹³ moves, and either thousands of states
// that can all reach each other, or costs and gains that all but cancel along it.
//
// The time hardly depends on the discount: a few dozen passes over the outcomes if the process
// mixes quickly, and otherwise a few hundred, or some sparse eliminations. With certain moves to a goal and no
// negative cost, it is that of Dijkstra's method. Actions that are far behind the best are skipped.
func (m *MDP) Solve(ctx context.Context, discount float64, settings *Settings) (Solution, error) {
	if err := fail.Probability("discount", discount); err != nil {
		return Solution{}, err
	}
	options, run, err := settings.begin(ctx, mdp.ProgressParts)
	if err := cmp.Or(m.check(), err); err != nil {
		return Solution{}, err
	}
	solution, err := m.process.Solve(run, discount, options)
	return Solution(solution), err
}

// SolveAverage returns the optimal average cost (the gain), which is the least cost per step in the long run,
// from each state.
// The process may be periodic, and may have parts that cannot reach each other;
// Value is then not the same everywhere. Bias compares the starts.
// Where it has several parts in which it can stay for ever, the policy takes no care over the
// passing costs of getting to one.
//
// It runs relative value iteration while that converges quickly, and then policy iteration.
// By default the Bound is at most 1e-6, or 1e-14 × the greatest extra cost of starting in one
// state rather than another if that is more. Otherwise it is like [MDP.Solve], also in its relative accuracy.
func (m *MDP) SolveAverage(ctx context.Context, settings *Settings) (Solution, error) {
	options, run, err := settings.begin(ctx, mdp.ProgressParts)
	if err := cmp.Or(m.check(), err); err != nil {
		return Solution{}, err
	}
	solution, err := m.process.SolveAverage(run, options)
	return Solution(solution), err
}

// SolveHorizon solves the finite-horizon problem by backward induction: the least expected cost of a fixed
// number of steps, after which state s costs final[s].
// That may be +Inf to forbid ending there, and a nil final costs nothing.
// A cost t steps ahead counts discountᵗ, for 0 ≤ discount ≤ 1.
//
// Entry t of the result holds the cost to go and the policy at time t, for t from 0 to steps−1.
// Its Bound covers the rounding, which is the only error. Each step is one pass over the
// outcomes and takes 16 bytes a state; steps × (states + 6) may be at most 2²⁸.
func (m *MDP) SolveHorizon(
	ctx context.Context, steps int, discount float64, final []float64, settings *Settings,
) ([]Solution, error) {
	_, run, err := settings.begin(ctx, steps)
	err = cmp.Or(m.check(), err, fail.AtLeast("steps", steps, 1), fail.Probability("discount", discount))
	if err != nil {
		return nil, err
	}
	n := m.States()
	if final != nil && len(final) != n {
		return nil, fail.Invalid("final has %d entries for %d states", len(final), n)
	}
	if bad := slices.IndexFunc(final, costs.Invalid); bad >= 0 {
		return nil, fail.Invalid("final[%d] is %v", bad, final[bad])
	}
	if steps > costs.MaxNumbers/(n+6) {
		return nil, fail.TooLarge("%d steps of %d states are too many to store", steps, n)
	}
	stages := make([]Solution, steps)
	err = m.process.SolveHorizon(run, steps, discount, final, func(t int, s mdp.Solution) { stages[t] = Solution(s) })
	if err != nil {
		return nil, err
	}
	return stages, nil
}
