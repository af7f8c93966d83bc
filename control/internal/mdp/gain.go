package mdp

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic/internal/vec"
)

// commonAverage solves a process with one part in which it can stay, so that all states have the same
// average, the gain. For any relative values v, that lies between the least and the greatest advantage over v
// in that part, whose actions are the lasting ones, or all if that is nil.
func (s *solver) commonAverage(lasting []bool) (answer, error) {
	if s.States() == 1 {
		gain := make([]float64, 1)
		choose(gain, s.policy, s.first, s.cost)
		return s.averageAnswer(gain[0], gain[0], gain[0], []float64{0}), nil
	}
	if a, done := s.sweepAverage(); done || s.live() != nil {
		return a, s.live()
	}
	gain, v, err := s.iterateAverage()
	if err != nil {
		return answer{}, err
	}
	lo, hi := s.residuals(split{base: v}, s.policy, lasting)
	cheapest, dearest := math.Inf(1), math.Inf(-1)
	for row, cost := range each(s.run, s.cost) {
		if lasting == nil || lasting[row] {
			cheapest, dearest = min(cheapest, cost), max(dearest, cost)
		}
	}
	lo, hi = max(lo, cheapest), min(hi, dearest)
	if !(hi-lo <= s.gainTarget(gain)) {
		lo, hi, err = s.encloseAverage(gain, lo, hi, v, lasting)
	}
	a := s.averageAnswer(min(max(gain, lo), hi), lo, hi, v)
	if err != nil || s.spent() || s.Tolerance > 0 && s.Tolerance*s.scale < s.storedError()*math.Abs(gain) {
		return a, err
	}
	return s.extendAverage(a, lasting)
}

// gainTarget returns the bound to aim for on a gain.
func (s *solver) gainTarget(gain float64) float64 {
	target := s.target(math.Abs(gain))
	if s.isRelative(s.sign) {
		return min(target, s.relativeAim(gain))
	}
	return target
}

func (s *solver) averageAnswer(gain, lo, hi float64, v []float64) answer {
	// Huge relative values do not excuse an error that is large beside the costs.
	floor := min(boundPerStep*max(floats.Max(v)-floats.Min(v), math.Abs(gain)), plainBound*s.costs.largest())
	bounds := vec.Constant(len(v), max(hi-gain, gain-lo)*(1+2*roundoff))
	return answer{value: vec.Constant(len(v), gain), bounds: bounds, policy: s.policy, floor: floor, bias: v}
}

// sweepAverage is relative value iteration, with rough evaluations of the policy between its backups.
// It reports whether it is done, and otherwise leaves a policy for policy iteration to start from.
// See White (1963), "Dynamic programming, Markov chains, and the method of successive approximations".
func (s *solver) sweepAverage() (a answer, done bool) {
	w := s.sweeper()
	w.budget = max(w.budget, 4*s.patience()) // These sweeps cost less, and policy iteration has more to do.
	for c := s.firstBackup(w.backed, w.v); s.sweepsFirst() && s.run.Live(); c = w.backup() {
		s.iterations++
		gain, rounding := (c.lo+c.hi)/2, s.rounding(c.size)
		bound, target := c.span()/2+rounding, s.gainTarget(gain)
		if bound*(1+8*roundoff) <= target || s.spent() {
			return s.averageAnswer(gain, c.lo-rounding, c.hi+rounding, w.v), true
		}
		w.budget--
		if !(c.span() > rounding) || w.budget < 0 {
			break
		}
		s.report(bound, target)
		w.v, w.backed = w.backed, w.v
		w.damp()
		if s.Method != ValueIteration {
			w.mixAverage(c.span(), target)
		}
		vec.Shift(-w.v[0], w.v)
		if !s.run.Live() {
			break
		}
	}
	return answer{}, false
}

// damp takes back a quarter of the last sweep, which breaks any period. Any share would, at some cost in speed.
func (w *sweeper) damp() {
	vec.Scale(0.75, w.v)
	vec.AddScaled(w.v, w.v, 0.25, w.backed)
}

// mixAverage is [sweeper.mix] for the average. A policy that mixes slowly, or not at all, gets a part of the budget.
func (w *sweeper) mixAverage(span, goal float64) {
	const batch, most = 4, 64
	changed := float64(w.chain.update()) / float64(len(w.v))
	goal = max(goal, span*min(0.25, 2*changed))
	for sweeps := 0; sweeps < most && span > goal && w.run.Live(); sweeps += batch {
		for range batch {
			w.step()
		}
		span = noChange.with(w.v, w.backed).span()
		w.damp()
		w.budget -= batch
	}
}

// encloseAverage narrows the range of the gain where the rounding in some states, which may seldom be visited,
// makes it wide. Offsets to the relative values move all of the doubt to the end, weighted by those visits.
func (s *solver) encloseAverage(gain, lo, hi float64, v []float64, lasting []bool) (float64, float64, error) {
	classes, err := s.closedClasses()
	if err != nil {
		return lo, hi, err
	}
	if len(classes) == 1 { // Its stationary distribution gives the average of the policy.
		hi = min(hi, classes[0].mean+classes[0].rounding)
		if s.isForced() {
			return max(lo, classes[0].mean-classes[0].rounding), hi, nil
		}
	}
	// Costs that are measured from the gain leave it all of its digits.
	least, doubt := s.advantages(s.cost, v)
	for row := range least {
		least[row] = least[row] - gain - 2*doubt[row] - 4*roundoff*math.Abs(gain)
	}
	below, err := s.fork().underestimate(least, false)
	if err == nil {
		proven, _ := s.residuals(split{v, below}, s.policy, lasting)
		lo = max(lo, proven)
	} else if inconclusive(err) || errors.Is(err, errNegativeCycle) {
		err = nil
	}
	return lo, hi, err
}

// iterateAverage is policy iteration for the gain and the relative values. It leads every state
// to the policy's cheapest closed class, and measures the values from a likely state of that, the end.
func (s *solver) iterateAverage() (gain float64, v []float64, err error) {
	relative, seen := make([]float64, len(s.cost)), map[uint64]bool{}
	for setbacks, last := 0, math.Inf(1); ; last = gain {
		if s.end == none || !s.returnsSoon() {
			gain, err = s.chooseEnd()
			if err == nil && len(seen) == 0 {
				err = s.hasten()
			}
		}
		if err == nil {
			gain, v, err = s.relativeValues(relative, gain)
		}
		if err != nil {
			return 0, nil, err
		}
		if gain > last {
			setbacks++
		}
		hash := uint64(0)
		for _, row := range each(s.run, s.policy) {
			hash = (hash ^ hash>>29 ^ uint64(row)) * 0x9E3779B97F4A7C15
		}
		// Exact gains never rise. Noise could lead through every policy, so the search gives up on it.
		if seen[hash] || setbacks > 100 || s.spent() {
			return gain, v, nil
		}
		seen[hash] = true
		s.iterations++
		if !s.improve(relative, slices.Clone(v), 0) {
			return gain, v, nil
		}
	}
}

// chooseEnd takes the likeliest state of the policy's cheapest closed class, and returns the average there.
func (s *solver) chooseEnd() (float64, error) {
	classes, err := s.closedClasses()
	if err != nil {
		return 0, err
	}
	best := slices.MinFunc(classes, func(a, b class) int { return cmp.Compare(a.mean, b.mean) })
	s.end = best.likeliest
	if len(classes) > 1 {
		s.graph.reroute(s.policy, s.end)
	}
	return best.mean, nil
}

// returnsSoon reports whether every state still leads to the end, and that is at least as likely as most states.
func (s *solver) returnsSoon() bool {
	if s.stranded(s.policy, s.end) != nil {
		return false
	}
	times, err := s.evaluate(vec.Constant(len(s.cost), 1))
	if err != nil {
		return false
	}
	cycle, _ := s.advantage(s.end, s.policy[s.end], 1, times)
	return cycle <= float64(len(times))
}

// relativeValues returns the gain of the policy, given roughly, and the total of the costs less
// that until the end. It stores those costs in relative.
func (s *solver) relativeValues(relative []float64, gain float64) (float64, []float64, error) {
	times, err := s.evaluate(vec.Constant(len(relative), 1))
	if err != nil {
		return 0, nil, err
	}
	atEnd := s.policy[s.end]
	cycle, _ := s.advantage(s.end, atEnd, 1, times)
	// The gain is the cost of a round trip from the end over its time. With costs of one sign, nothing cancels.
	if totals, err := s.evaluate(s.cost); err == nil {
		trip, _ := s.advantage(s.end, atEnd, s.cost[atEnd], totals)
		gain = trip / cycle
	}
	for _, row := range each(s.run, s.policy) {
		relative[row] = s.cost[row] - gain
	}
	v, err := s.evaluate(relative)
	if err != nil {
		return 0, nil, err
	}
	// What a round trip from the end costs beyond the gain corrects that.
	extra, _ := s.advantage(s.end, atEnd, relative[atEnd], v)
	gain += extra / cycle
	vec.AddScaled(v, v, -extra/cycle, times)
	for row, cost := range each(s.run, s.cost) {
		relative[row] = cost - gain
	}
	return gain, v, nil
}
