package mdp

import (
	"slices"
)

// leaper hurries policy iteration where each switch only makes the next one pay, as at the edge of a
// stopping region. It guesses that the switches go on spreading, and prices that policy. Taking in each
// state the action of the policy that costs less there is at least as good as either, so no guess does harm,
// and the numbers that pace the guesses affect only the speed.
type leaper struct {
	switched     []bool  // whether a state has changed its action
	front        []int32 // the states that did so last
	length       int     // how many more states to guess at, for each of those
	rounds, next int     // the improvements so far, and after how many to guess again
}

// note records an improvement.
func (l *leaper) note(before, after []int32) {
	if l.switched == nil {
		l.switched, l.length, l.next = make([]bool, len(after)), 8, 6
	}
	l.front, l.rounds = l.front[:0], l.rounds+1
	for i, row := range after {
		if row != before[i] {
			l.switched[i], l.front = true, append(l.front, int32(i))
		}
	}
}

// leap improves the policy and lowers its values v to match, if a guess is due and it pays.
func (l *leaper) leap(s *solver, cost, v []float64) error {
	if l.rounds == 0 || l.rounds < l.next || s.hasManyActions() { // Among many actions, a guess is seldom right.
		return nil
	}
	held, taken, queue := slices.Clone(s.policy), slices.Clone(l.switched), slices.Clone(l.front)
	for head := 0; head < len(queue) && len(queue)/len(l.front) <= l.length && s.goOn(head); head++ {
		for _, row := range s.graph.arrivals(queue[head]) {
			if i := s.graph.owner[row]; !taken[i] && row != held[i] {
				s.policy[i], taken[i], queue = row, true, append(queue, i)
			}
		}
	}
	if s.end != none {
		s.graph.restoreStranded(s.policy, held, s.end)
	}
	guessed, err := s.evaluate(cost) // A guess that cannot be priced is dropped.
	kept := 0
	for i, row := range each(s.run, held) {
		if err != nil || !(guessed[i] < v[i]) {
			s.policy[i] = row
			continue
		}
		v[i] = guessed[i]
		if s.policy[i] != row {
			kept++
		}
	}
	switch tried := len(queue) - len(l.front); {
	case 2*kept > tried:
		l.length = min(4*l.length, len(v))
	case l.length > 2:
		l.length /= 4
	default:
		l.next = l.rounds + l.rounds/2
	}
	return s.live()
}
