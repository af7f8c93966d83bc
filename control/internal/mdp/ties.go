package mdp

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/stochastic/stochastic/internal/chains"
	"github.com/stochastic/stochastic/internal/vec"
)

// Actions that tie may let a policy wander for ever, or nearly so. Then no move can be made
// cheaper, and the lower bound treats the states among which it wanders as one.

// grouping divides the states into groups, given values and the advantages over them.
type grouping func(v, excess []float64) (group []int32, groups int, err error)

// ties returns the actions whose advantage is within rounding, and the size of that in each state.
func (s *solver) ties(excess []float64) (tied []bool, noise []float64, err error) {
	noise, err = s.evaluate(magnitudes(s.cost))
	if err != nil {
		return nil, nil, err
	}
	vec.Scale(64*roundoff, noise)
	tied = make([]bool, len(excess))
	for state, row := range s.actions {
		next, prob := s.row(row)
		allowed := negligible
		for k, j := range next {
			if j != state {
				allowed += prob[k] * max(noise[state], noise[j])
			}
		}
		tied[row] = state != s.end && excess[row] <= allowed
	}
	return tied, noise, nil
}

// levelGroups joins the states of equal value that a tied action moves between. Values near underflow have lost
// their digits, so they all count as equal. The proof checks the result, whatever the groups.
func (s *solver) levelGroups(v, excess []float64) (group []int32, groups int, err error) {
	tied, noise, err := s.ties(excess)
	if err != nil {
		return nil, 0, err
	}
	group = make([]int32, len(v))
	groups = chains.Collect(s.run, len(v), func(add func(i, j int, rate float64)) {
		for i, row := range s.actions {
			next, _ := s.row(row)
			for _, j := range next {
				if tied[row] && j != s.end && math.Abs(v[i]-v[j]) <= max(noise[i], noise[j])+1e10*negligible {
					add(int(i), int(j), 1)
					add(int(j), int(i), 1)
				}
			}
		}
	}).Components(s.run, group, make([]int32, len(v)), nil)

	// Joining states makes short cuts, which may close new cycles that cost nothing.
	merged, origin, err := s.merge(group, int32(groups-1), nil, nil)
	if err != nil {
		return nil, 0, err
	}
	free := make([]bool, len(merged.cost))
	for row := range origin {
		free[row] = merged.cost[row] == 0
	}
	joined, groups, err := (&graph{Process: merged}).endComponents(free, s.live)
	if err != nil {
		return nil, 0, err
	}
	for i, k := range each(s.run, group) {
		group[i] = joined[k]
	}
	for state, row := range s.actions {
		if s.cost[row] < 0 && s.within(row, group, group[state]) {
			return nil, 0, errUnproven
		}
	}
	return group, groups, nil
}

// cycleGroups joins the states among which tied actions can circle for ever.
func (s *solver) cycleGroups(_, excess []float64) (group []int32, groups int, err error) {
	tied, _, err := s.ties(excess)
	if err != nil {
		return nil, 0, err
	}
	return s.graph.endComponents(tied, s.live)
}

// underestimateMerged returns a subsolution near v, with one offset for each group.
// It first levels v in a group, so that the actions within it cannot have a negative advantage.
// If some of their costs are negative, it takes them to cancel instead, and marks them.
func (s *solver) underestimateMerged(
	v, excess []float64, divide grouping,
) (lower split, cancelling []bool, err error) {
	group, groups, err := divide(v, excess)
	if err != nil || groups == len(v) {
		return lower, nil, cmp.Or(err, errUnproven)
	}
	level, signed := vec.Constant(groups, math.Inf(1)), make([]bool, groups)
	for state, row := range s.actions {
		k := group[state]
		level[k], signed[k] = min(level[k], v[state]), signed[k] || s.cost[row] < 0 && s.within(row, group, k)
	}
	lower, cancelling = split{slices.Clone(v), make([]float64, len(v))}, make([]bool, len(excess))
	for state, row := range s.actions {
		if k := group[state]; signed[k] {
			cancelling[row] = s.within(row, group, k)
		} else {
			lower.base[state] = level[k]
		}
	}
	cost, rounding := s.advantages(s.cost, lower.base)
	vec.AddScaled(cost, cost, -1, rounding)
	merged, _, err := s.withCosts(cost).merge(group, int32(groups-1), nil, nil)
	if err != nil {
		return lower, nil, err
	}
	inner := s.toEnd(&graph{Process: merged}, int32(groups-1), nil)
	var offset []float64
	_, err = inner.iterate(merged.cost, 0) // The first policy's values would set too wide a margin.
	if err == nil {
		offset, err = inner.fork().underestimate(merged.cost, false)
	}
	if errors.Is(err, errNegativeCycle) {
		err = errUnproven
	}
	if err != nil {
		return lower, nil, err
	}
	for i, k := range each(s.run, group) {
		lower.offset[i] = offset[k]
	}
	return lower, cancelling, nil
}
