package mdp

import (
	"errors"
	"math"
	"slices"

	"github.com/stochastic/stochastic/control/internal/costs"
	"github.com/stochastic/stochastic/internal/chains"
	"github.com/stochastic/stochastic/internal/vec"
)

// This file seeks the evidence for the result of policy iteration. For any v, the optimum is v plus the optimum
// of the same process with each cost replaced by its advantage over v. For a good v that second problem
// has tiny values, so its own rounding hardly counts, and it settles what the first could not.

var errUnproven = errors.New("no bound was proven")

// inconclusive reports whether an error only means that no evidence was found.
func inconclusive(err error) bool {
	return errors.Is(err, errUnproven) || errors.Is(err, costs.ErrOverflow)
}

// solveExactly runs policy iteration and corrects its values. If the correction finds a better policy,
// it may have been too large to be accurate, so the search starts again from that policy.
func (s *solver) solveExactly() (a answer, err error) {
	if s.isForced() {
		s.cutoff = 0
	}
	if s.end != none {
		s.graph.reroute(s.policy, s.end)
		if err := s.hasten(); err != nil {
			return a, err
		}
	}
	for range 6 { // This only limits the work: what is left unproven is refused.
		v, err := s.iterate(s.cost, s.slight)
		if err != nil {
			return a, err
		}
		held := slices.Clone(s.policy)
		a, err = s.correct(v)
		if err != nil {
			return a, err
		}
		if slices.Equal(held, s.policy) || s.spent() || s.meetsAim(a, s.sign, min(1, a.horizon)) {
			break
		}
	}
	if !s.spent() && s.judge(a, s.sign) != nil {
		return s.extendPrecision(a)
	}
	return a, nil
}

// isForced reports whether there is no choice to make.
func (m *Process) isForced() bool { return len(m.cost) == m.States() }

// correct returns the best answer that it can prove, given the values of the policy.
func (s *solver) correct(v []float64) (a answer, err error) {
	a = answer{value: v, policy: slices.Clone(s.policy), bounds: vec.Constant(len(v), math.Inf(1))}
	if s.leak > 0 {
		excess, _ := s.advantages(s.cost, v)
		offset, err := s.iterate(excess, s.slight)
		if err != nil {
			return a, err
		}
		a.value, a.policy = vec.AddScaled(make([]float64, len(v)), v, 1, offset), slices.Clone(s.policy)
		a.bounds, a.horizon = s.certifyResidual(split{v, offset}, s.policy), 1/s.leak
		if s.meetsAim(a, s.sign, a.horizon) {
			return a, nil
		}
		s.slight = 0
	}
	a.horizon, err = s.horizon()
	if err != nil {
		return a, err
	}
	if s.isForced() { // Elimination has a known relative error, however long the way.
		total, err := s.evaluate(magnitudes(s.cost))
		if err == nil && !s.evaluator.inexact {
			vec.Shift(1e-4*negligible*vec.Largest(total)/chains.Tolerance(len(v)), total) // This covers underflow.
			vec.Scale(2*chains.Tolerance(len(v)), total)
			a = a.tighter(answer{value: v, policy: a.policy, bounds: total, horizon: a.horizon})
		}
	}
	enclosed, err := s.enclose(slices.Clone(v))
	if inconclusive(err) {
		return a, nil
	}
	return a.tighter(enclosed), err
}

// tighter combines two answers. If they have one policy, each state takes the value with the lesser bound.
func (a answer) tighter(b answer) answer {
	if !slices.Equal(a.policy, b.policy) {
		if b.bounds != nil && slices.Max(b.bounds) < math.Inf(1) {
			return b
		}
		return a
	}
	for s, bound := range b.bounds {
		if bound < a.bounds[s] {
			a.value[s], a.bounds[s] = b.value[s], bound
		}
	}
	a.horizon = max(a.horizon, b.horizon)
	return a
}

func magnitudes(x []float64) []float64 {
	x = slices.Clone(x)
	for i, entry := range x {
		x[i] = math.Abs(entry)
	}
	return x
}

// horizon returns the policy's longest expected time to the end, or that of the discount.
func (s *solver) horizon() (float64, error) {
	if s.leak > 0 {
		return 1 / s.leak, nil
	}
	times, err := s.evaluate(vec.Constant(len(s.cost), 1))
	if errors.Is(err, costs.ErrOverflow) {
		return math.Inf(1), nil
	}
	return vec.Largest(times), err
}

// enclose corrects v, and seeks a supersolution and a subsolution close to it in every state.
func (s *solver) enclose(v []float64) (a answer, err error) {
	if err := s.refine(s.cost, v); err != nil {
		return a, err
	}
	excess, rounding := s.advantages(s.cost, v)
	most := vec.AddScaled(make([]float64, len(excess)), excess, 1, rounding)
	if _, err := s.iterate(most, 0); err != nil {
		return a, err
	}
	above, err := s.overestimate(most)
	if err != nil {
		return a, err
	}
	correction, err := s.evaluate(excess)
	if err != nil {
		return a, err
	}
	c := candidate{vec.AddScaled(correction, v, 1, correction), slices.Clone(s.policy), split{v, above}, split{}, nil}
	a = answer{value: c.value, policy: c.policy, bounds: vec.Constant(len(v), math.Inf(1))}
	a.horizon, err = s.horizon()
	if err != nil {
		return a, err
	}
	own := a.horizon
	for _, group := range []grouping{nil, s.levelGroups, s.cycleGroups} {
		if group == nil {
			slowest := s.fork() // The search for a subsolution strays to the slowest of the policies that tie.
			c.lower.base = v
			c.lower.offset, err = slowest.underestimate(vec.AddScaled(most, excess, -1, rounding), false)
			if err == nil {
				a.horizon, err = slowest.horizon()
				a.horizon = max(a.horizon, own)
			}
		} else {
			c.lower, c.cancelling, err = s.underestimateMerged(v, excess, group)
		}
		if err == nil {
			a = a.tighter(answer{value: c.value, policy: c.policy, bounds: s.certify(c)})
		} else if !inconclusive(err) {
			return a, err
		}
		if s.leak > 0 || s.meetsAim(a, s.sign, own) {
			break
		}
	}
	return a, nil
}

// fork returns a solver that goes on from the same policy, and leaves this one as it is.
func (s *solver) fork() *solver {
	other := *s
	other.policy, other.circled = slices.Clone(s.policy), false
	return &other
}

// overestimate returns a supersolution for some costs under the policy.
func (s *solver) overestimate(cost []float64) ([]float64, error) {
	gain := slices.Clone(cost)
	vec.Scale(-1, gain)
	v, err := s.fork().underestimate(gain, true)
	vec.Scale(-1, v)
	return v, err
}

// underestimate returns a subsolution for some costs, under every policy or only under the present one if that is
// fixed. It makes each action cheaper by a margin that outweighs the rounding of the values around it.
func (s *solver) underestimate(cost []float64, fixed bool) ([]float64, error) {
	cheaper := slices.Clone(cost)
	share := 128 * roundoff // Evaluation and improvement together may overlook about half of this.
	const maxTries = 8      // This only limits the work, since the proof checks the result.
	for try := 0; try < maxTries && !s.circled && share < 1; try++ {
		size, err := s.evaluate(magnitudes(cheaper))
		if err != nil {
			return nil, err
		}
		margin := s.margins(cost, size)
		vec.AddScaled(cheaper, cost, -share, margin)
		held := slices.Clone(s.policy)
		var v []float64
		if fixed {
			v, err = s.evaluate(cheaper)
		} else {
			v, err = s.iterate(cheaper, 0)
		}
		if err != nil {
			return nil, err
		}
		lacking := s.shortfall(v, cost, margin, fixed)
		switch {
		case lacking == 0:
			return v, nil
		case slices.Equal(held, s.policy):
			share = 4 * (share + lacking)
		default: // The margins were those of another policy.
			share *= 2
		}
	}
	return nil, errUnproven
}

// margins returns the size of the terms in each action's advantage, over values of some size. Its floor makes
// the first share of it eight times the absolute rounding of an advantage, which remains where values are 0.
func (s *solver) margins(cost, size []float64) []float64 {
	margin := make([]float64, len(cost))
	for state, row := range s.actions {
		next, prob := s.row(row)
		here, sum := size[state], 0.0
		for k, j := range next {
			if j != state {
				sum += prob[k] * (size[j] + here)
			}
		}
		if state != s.end {
			margin[row] = math.Abs(cost[row]) + s.leak*here + s.discount*sum + negligible/roundoff/16
		}
	}
	return margin
}

// shortfall returns the greatest share of its margin by which the advantage of an action over v may be negative.
// It allows for the rounding twice, since the proof rounds in its own way.
func (s *solver) shortfall(v, cost, margin []float64, fixed bool) (most float64) {
	for state, row := range s.actions {
		if state != s.end && (!fixed || row == s.policy[state]) {
			if excess, rounding := s.advantage(state, row, cost[row], v); !(excess >= 2*rounding) {
				most = max(most, (2*rounding-excess)/margin[row])
			}
		}
	}
	return most
}
