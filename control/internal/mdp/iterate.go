package mdp

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/control/internal/costs"
	"github.com/stochastic/stochastic/internal/chains"
	"github.com/stochastic/stochastic/internal/compensated"
	"github.com/stochastic/stochastic/internal/dense"
	"github.com/stochastic/stochastic/internal/vec"
)

// This file holds policy iteration. Its costs are an argument, since the search for evidence
// runs it again on what a first solution leaves over.
// See Howard (1960), "Dynamic Programming and Markov Processes".

// evaluator keeps the linear system of the last policy.
type evaluator struct {
	*chains.System
	policy  []int32
	end     int32
	inexact bool // whether a solution missed its tolerance
}

// planWork is the multiplications of a dense elimination that take as long as planning a sparse one, for each rate.
const planWork = 2000

// rates returns the moves of the policy, with one more state that the discount leads to.
func (s *solver) rates() *chains.Rates {
	n := s.States()
	entries := 0
	for _, row := range each(s.run, s.policy) {
		entries += int(s.start[row+1] - s.start[row])
	}
	list := func(add func(i, j int, rate float64)) {
		for i, row := range each(s.run, s.policy) {
			next, prob := s.row(row)
			for k, j := range next {
				add(i, int(j), s.discount*prob[k])
			}
			add(i, n, s.leak+s.cutoff*s.leaving(int32(i), row))
		}
	}
	if size := float64(n); size*size*size/3 > planWork*float64(entries) {
		return chains.Collect(s.run, n+1, list)
	}
	full := dense.New(n+1, n+1)
	list(func(i, j int, rate float64) { full.Data[i*full.Stride+j] += rate })
	return chains.FromDense(full)
}

// evaluate returns the total of some costs under the policy, which must reach the end if there is one.
// It solves for the costs and the gains apart, since the system takes no negative numbers.
func (s *solver) evaluate(cost []float64) ([]float64, error) {
	n := s.States()
	if e := &s.evaluator; e.end != s.end || !slices.Equal(e.policy, s.policy) {
		rates := s.rates()
		if err := s.live(); err != nil {
			return nil, err
		}
		system := chains.NewSystem(s.run, rates, func(i int) bool { return i == n || i == int(s.end) })
		// A policy is priced at several costs, so where moves are short a factor beats sweeps even if those converge.
		// Either gives the same accuracy.
		if float64(s.band) <= 4*math.Sqrt(float64(n)) {
			system.Inverse(chains.Right, 4*planWork*float64(len(rates.Val)))
		}
		*e = evaluator{system, slices.Clone(s.policy), s.end, false}
	}
	total, left, part := make([]float64, n), make([]float64, n), make([]float64, n+1)
	for _, sign := range []float64{1, -1} {
		for i, row := range each(s.run, s.policy) {
			left[i] = max(0, sign*cost[row])
		}
		if s.end != none {
			left[s.end] = 0
		}
		// The system keeps its accuracy for costs near 1. A power of two scales them exactly,
		// and those that it would bring near underflow wait for a solution of their own.
		for size := floats.Max(left); size != 0; size = floats.Max(left) {
			if !(size < math.Inf(1)) || !s.run.Live() {
				return nil, cmp.Or(s.live(), costs.ErrOverflow)
			}
			unit := math.Ldexp(1, max(-1000, math.Ilogb(size)))
			for i, c := range left {
				part[i] = 0
				if c >= 0x1p-600*size {
					part[i], left[i] = c/unit, 0
				}
			}
			x, err := s.evaluator.Solve(chains.Right, part)
			if x == nil {
				return nil, cmp.Or(s.live(), fail.Wrap(err))
			}
			s.evaluator.inexact = s.evaluator.inexact || err != nil
			vec.AddScaled(total, total, sign*unit, x[:n])
		}
	}
	if !vec.AllFinite(total) || vec.Largest(total) > 0x1p1020 {
		return nil, costs.ErrOverflow
	}
	return total, nil
}

// refine corrects the values of the policy by their residuals.
func (s *solver) refine(cost, v []float64) error {
	residual := make([]float64, len(cost))
	for i, row := range each(s.run, s.policy) {
		residual[row], _ = s.advantage(int32(i), row, cost[row], v)
	}
	correction, err := s.evaluate(residual)
	if err == nil {
		vec.AddScaled(v, v, 1, correction)
	}
	return err
}

// contenders marks the actions that plain sums cannot tell from the best of their state.
// Where actions are few it returns nil, which stands for all.
func (s *solver) contenders(cost, v []float64) []bool {
	if !s.hasManyActions() {
		return nil
	}
	q, rounding := s.actionValues(cost, v)
	near := make([]bool, len(q))
	for state := range each(s.run, v) {
		from, to := s.first[state], s.first[state+1]
		least := floats.Min(q[from:to])
		bar := least + 2*rounding + 8*roundoff*math.Abs(least)
		for row := from; row < to; row++ {
			near[row] = q[row] <= bar
		}
	}
	return near
}

// improve switches to actions that are better by more than rounding and a margin for each move, so
// that ties never change the policy. It goes down the states and up again, and lowers v as it goes,
// which lets one improvement lead to the next along a corridor. It reports whether it switched.
func (s *solver) improve(cost, v []float64, margin float64) (switched bool) {
	n, near := int32(len(v)), s.contenders(cost, v)
	visit := func(state int32) {
		held := s.policy[state]
		least, noise := s.advantage(state, held, cost[held], v)
		step := margin + 16*roundoff*math.Abs(v[state])
		for row := s.first[state]; row < s.first[state+1]; row++ {
			if row == held || near != nil && !near[row] {
				continue
			}
			excess, rounding := s.advantage(state, row, cost[row], v)
			if gain := min(least, 0) - excess - rounding - noise; gain > 0 && gain > step*s.leaving(state, row) {
				least, noise, s.policy[state], switched = excess, rounding, row, true
			}
		}
		if !switched || state == s.end {
			return
		}
		if leaving := s.leaving(state, s.policy[state]); least+noise < -step*leaving && leaving > 0 {
			v[state] += (least+noise)/leaving + step // Rounding must not take it below the truth.
		}
	}
	for state := n - 1; state >= 0 && s.goOn(int(state)); state-- {
		visit(state)
	}
	for state := int32(0); state < n && switched && s.goOn(int(state)); state++ {
		visit(state)
	}
	return switched
}

// iterate improves the policy until it no longer can, and returns its values.
func (s *solver) iterate(cost []float64, margin float64) ([]float64, error) {
	var last []float64
	var ahead leaper
	for setbacks := 0; ; {
		v, err := s.evaluate(cost)
		if err != nil {
			return nil, err
		}
		// Exact values only fall. If they keep failing to, the switches come from noise, and could go on for ever.
		fall := 0.0
		for i, before := range each(s.run, last) {
			fall += (before - v[i]) / (math.Abs(before) + math.Abs(v[i]) + negligible)
		}
		if last != nil && !(fall > 0) {
			setbacks++
		}
		if setbacks == 4 || s.spent() {
			return v, nil
		}
		s.iterations++
		held, lowered := slices.Clone(s.policy), slices.Clone(v)
		if err := ahead.leap(s, cost, lowered); err != nil {
			return nil, err
		}
		s.improve(cost, lowered, margin)
		if err := s.live(); err != nil {
			return nil, err
		}
		if s.end != none && !slices.Equal(held, s.policy) {
			if err := s.keepEnding(held); err != nil {
				return nil, err
			}
		}
		if slices.Equal(held, s.policy) {
			return v, nil
		}
		last = v
		ahead.note(held, s.policy)
	}
}

// hasten heads straight for the end from where a first policy takes so long
// that rounding would hide how to improve it: after 10¹³ moves, the margin of [solver.improve] is 2% of a move's cost.
func (s *solver) hasten() error {
	if s.isForced() {
		return nil
	}
	times, err := s.evaluate(vec.Constant(len(s.cost), 1))
	if err != nil || vec.Largest(times) < 1e13 {
		return err
	}
	direct := slices.Clone(s.policy)
	s.graph.headFor(direct, s.end)
	for i, time := range times {
		if time >= 1e13 {
			s.policy[i] = direct[i]
		}
	}
	s.graph.reroute(s.policy, s.end)
	return nil
}

// keepEnding takes back the switches that made the policy circle for ever. They come from
// rounding, unless the circle has a negative cost.
func (s *solver) keepEnding(held []int32) error {
	if s.graph.stranded(s.policy, s.end) == nil {
		return nil
	}
	s.circled = true
	if s.sign <= 0 {
		classes, err := s.closedClasses()
		if err != nil {
			return err
		}
		for _, c := range classes {
			if c.mean < -c.rounding {
				return errNegativeCycle
			}
		}
	}
	s.graph.restoreStranded(s.policy, held, s.end)
	return nil
}

// class is a set of states that the policy never leaves.
type class struct {
	mean, rounding float64 // of the cost of a step in the long run
	likeliest      int32
}

func (s *solver) closedClasses() (classes []class, err error) {
	followed, open := s.followRows(s.policy), slices.Repeat([]bool{true}, len(s.policy))
	if err := s.live(); err != nil {
		return nil, err
	}
	group, groups, err := (&graph{Process: followed}).endComponents(open, s.live)
	if err != nil {
		return nil, err
	}
	rates, scratch := s.rates(), make([]int32, len(group)+1)
	var states []int
	for _, list := range each(s.run, s.members(group, groups)) {
		if !open[list[0]] {
			continue
		}
		states = states[:0]
		for _, i := range list {
			states = append(states, int(i))
		}
		shares, known := []float64{1}, true
		if len(list) > 1 {
			inner, _ := rates.Restrict(s.run, states, scratch)
			if err := s.live(); err != nil {
				return nil, err
			}
			shares, err = chains.Stationary(s.run, inner)
			if err != nil && (!errors.Is(err, stochastic.ErrNoConvergence) || len(shares) == 0) {
				return nil, cmp.Or(s.live(), fail.Wrap(err))
			}
			known = err == nil
		}
		var mean compensated.Sum
		size := 0.0
		for k, i := range each(s.run, list) {
			cost := float64(shares[k] * s.cost[s.policy[i]])
			mean, size = mean.PlusFinite(cost), size+math.Abs(cost)
		}
		c := class{mean.Value(), math.Inf(1), list[floats.MaxIdx(shares)]}
		if known {
			c.rounding = 2*float64(len(list)+1)*1e-15*size + negligible
		}
		classes = append(classes, c)
	}
	return classes, s.live()
}
