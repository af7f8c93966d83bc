package control

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic/internal/matrix"
)

// This file bounds the error of policy iteration. For any v, the optimum is v plus the optimum of
// the same process with each cost replaced by its advantage over v. For a good v that second problem
// has tiny values, so its own rounding hardly counts, and it settles what the first could not.

// leftover returns the advantage of every action over v, and the bounds on their rounding.
func (s *solver) leftover(v []float64) (excess, rounding []float64) {
	excess, rounding = make([]float64, len(s.cost)), make([]float64, len(s.cost))
	s.shares(len(s.next), func(_, from, to int) {
		for state := int32(from); state < int32(to); state++ {
			for row := s.first[state]; row < s.first[state+1]; row++ {
				excess[row], rounding[row] = s.advantage(state, row, s.cost[row], v)
			}
		}
	})
	return excess, rounding
}

// residuals returns the least advantage over v of any action, and the greatest of the policy's, rounded
// outward. Each cost is uncertain by its entry of doubt, and only the open actions count. Either may be nil.
func (s *solver) residuals(cost, doubt, v []float64, open []bool) (lo, hi float64) {
	lo, hi = math.Inf(1), math.Inf(-1)
	for state, row := range s.actions {
		if open != nil && !open[row] {
			continue
		}
		excess, rounding := s.advantage(state, row, cost[row], v)
		if doubt != nil {
			rounding += doubt[row]
		}
		if lo = min(lo, excess-rounding); row == s.policy[state] {
			hi = max(hi, excess+rounding)
		}
	}
	return lo, hi
}

// solveExactly runs policy iteration and its proof. If the proof found a better policy, its
// correction may have been too large to be accurate, so it starts again from that policy.
func (s *solver) solveExactly() (a answer, err error) {
	solve := s.solveDiscounted
	if s.end != none {
		s.graph.reroute(s.policy, s.end)
		solve = s.solveUndiscounted
		if err := s.hasten(); err != nil {
			return a, err
		}
	}
	for range 6 {
		if a, err = solve(); err != nil || !s.revised || s.spent() {
			break
		}
		if size := largest(a.value); a.bound <= max(s.target(size), min(a.floor, boundPerStep*size)) {
			break
		}
	}
	return a, err
}

func (s *solver) solveDiscounted() (answer, error) {
	v, err := s.iterate(s.cost, s.slight)
	if err != nil {
		return answer{}, err
	}
	s.revised = false
	excess, rounding := s.leftover(v)
	correction, err := s.iterate(excess, s.slight+4*roundoff*roundoff*largest(v)/s.leak)
	if err != nil {
		return answer{}, err
	}
	lo, hi := s.residuals(excess, rounding, correction, nil)
	floats.Add(v, correction)
	size := largest(v)
	return answer{v, s.policy, max(hi, -lo)/s.leak*(1+4*roundoff) + 2*roundoff*size, boundPerStep * size / s.leak}, nil
}

func (s *solver) solveUndiscounted() (answer, error) {
	forced := len(s.cost) == s.States()
	if forced {
		s.cutoff = 0
	}
	rough, err := s.iterate(s.cost, 0)
	if err != nil {
		return answer{}, err
	}
	s.revised = false
	a := answer{value: rough, policy: slices.Clone(s.policy), bound: math.Inf(1)}
	if forced {
		// With no choice to make, elimination has a known relative error, however long the way.
		sizes := make([]float64, len(s.cost))
		for row, cost := range s.cost {
			sizes[row] = math.Abs(cost)
		}
		if total, err := s.evaluate(sizes); err == nil && !s.evaluator.inexact {
			a.bound = 2*matrix.Tolerance(len(total))*largest(total) + negligible
		}
	}
	v := slices.Clone(rough)
	bound, err := s.enclose(v)
	if err != nil && !errors.Is(err, errUnproven) && !errors.Is(err, errOverflow) {
		return answer{}, err
	}
	if err == nil && bound < a.bound {
		a = answer{value: v, policy: s.policy, bound: bound}
	}
	if size := largest(a.value); a.bound > s.target(size) && !math.IsInf(a.bound, 1) {
		times, err := s.evaluate(matrix.Constant(len(s.cost), 1))
		if err != nil {
			return answer{}, err
		}
		a.floor = boundPerStep * size * largest(times)
	}
	return a, nil
}

var errUnproven = errors.New("no bound was proven")

// enclose corrects v, and bounds its error. The policy's total is the most that the optimum can be.
func (s *solver) enclose(v []float64) (bound float64, err error) {
	if err := s.refine(s.cost, v); err != nil {
		return 0, err
	}
	excess, rounding := s.leftover(v)
	below, err := s.underestimate(floats.SubTo(make([]float64, len(excess)), excess, rounding), false)
	if errors.Is(err, errUnproven) && s.circled {
		below, err = s.underestimateMerged(v, excess)
	}
	if err != nil {
		return 0, err
	}
	floats.Add(rounding, excess)
	floats.Scale(-1, rounding)
	minusAbove, err := s.underestimate(rounding, true)
	if err != nil {
		return 0, err
	}
	correction, err := s.evaluate(excess)
	if err != nil {
		return 0, err
	}
	for i, d := range correction {
		bound = max(bound, d-below[i], -minusAbove[i]-d)
	}
	floats.Add(v, correction)
	return bound*(1+4*roundoff) + 2*roundoff*largest(v), nil
}

// underestimate returns values that are proven to be at most the total of some costs, under every
// policy that ends, or under the present one if that is fixed. They are so if no action has a
// negative advantage over them. It finds such values by making every move a little cheaper.
func (s *solver) underestimate(cost []float64, fixed bool) ([]float64, error) {
	moves, cheaper := make([]float64, len(cost)), make([]float64, len(cost))
	for state, row := range s.actions {
		moves[row] = s.leaving(state, row)
	}
	times, err := s.evaluate(moves)
	if err != nil {
		return nil, err
	}
	v, err := s.evaluate(cost)
	if err != nil {
		return nil, err
	}
	margin := largest(v)*max(0.125/(1+largest(times)), 8*roundoff) + 1e10*negligible
	s.circled = false
	for try := 0; try < 8 && !s.circled; try++ {
		if floats.AddScaledTo(cheaper, cost, -margin, moves); fixed {
			v, err = s.evaluate(cheaper)
		} else {
			v, err = s.iterate(cheaper, margin/4)
		}
		if err != nil {
			return nil, err
		}
		if s.undercuts(v, cost, fixed) {
			return v, nil
		}
		margin = max(4*margin, 16*roundoff*largest(v))
	}
	return nil, errUnproven
}

// undercuts reports whether no action before the end has a negative advantage over v.
func (s *solver) undercuts(v, cost []float64, fixed bool) bool {
	for state, row := range s.actions {
		if state != s.end && (!fixed || row == s.policy[state]) {
			if excess, rounding := s.advantage(state, row, cost[row], v); !(excess >= rounding) {
				return false
			}
		}
	}
	return true
}

// underestimateMerged bounds the correction to v from below when some cycles cost no more than
// rounding, so that no move on them can be made cheaper. It moves the states of each together.
// Where their costs are not negative, it first levels v, which makes that exact.
func (s *solver) underestimateMerged(v, excess []float64) ([]float64, error) {
	tight, noise := make([]bool, len(excess)), 64*roundoff*largest(v)
	for state, row := range s.actions {
		tight[row] = state != s.end && excess[row] <= noise*s.leaving(state, row)+negligible
	}
	group, groups, err := s.graph.endComponents(tight, s.live)
	if err != nil {
		return nil, err
	}
	level, signed := matrix.Constant(groups, math.Inf(1)), make([]bool, groups)
	for state, row := range s.actions {
		k := group[state]
		level[k], signed[k] = min(level[k], v[state]), signed[k] || s.cost[row] < 0 && s.within(row, group, k)
	}
	base := slices.Clone(v)
	for i, k := range group {
		if !signed[k] {
			base[i] = level[k]
		}
	}
	cost, rounding := s.leftover(base)
	floats.Sub(cost, rounding)
	unsure := 0.0 // what the cancelling costs may fail to cancel
	for state, row := range s.actions {
		if k := group[state]; signed[k] && s.within(row, group, k) {
			unsure += max(0, -cost[row]) / s.leaving(state, row)
		}
	}
	merged, _ := s.withCosts(cost).merge(group, int32(groups-1), nil, nil)
	inner := s.toEnd(merged)
	// The first policy is far from the best, so its values would set too wide a margin.
	_, err = inner.iterate(merged.cost, 0)
	var lower []float64
	if err == nil {
		lower, err = inner.underestimate(merged.cost, false)
	}
	if errors.Is(err, errNegativeCycle) {
		err = errUnproven
	}
	if err != nil {
		return nil, err
	}
	for i, k := range group {
		base[i] = base[i] - v[i] + lower[k] - unsure
	}
	return base, nil
}
