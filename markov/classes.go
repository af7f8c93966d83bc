package markov

import (
	"math"
	"slices"
)

// Class is a communicating class: a largest set of states that all lead to each other.
type Class struct {
	States []int // in increasing order
	Closed bool  // whether the chain never leaves it; the states of other classes are transient
	Period int   // the greatest common divisor of the times of return; 0 for a state that cannot return
}

// Classes returns the communicating classes, in order of their least states.
// It takes time linear in the transitions, and does not recurse.
func (c *Chain) Classes() []Class {
	if c.States() == 0 {
		return nil
	}
	s := c.structure()
	classes := make([]Class, len(s.period))
	for k, states := range groups(s.class, len(classes)) {
		classes[k] = Class{states, !s.open[k], int(s.period[k])}
	}
	return classes
}

// groups lists the indices that have each label from 0 to count−1.
func groups(labels []int32, count int) [][]int {
	sizes, members, all := make([]int, count), make([][]int, count), make([]int, len(labels))
	if count == 1 {
		for i := range all {
			all[i] = i
		}
		return [][]int{all}
	}
	for _, k := range labels {
		sizes[k]++
	}
	for k, size := range sizes {
		members[k], all = all[:0:size], all[size:]
	}
	for i, k := range labels {
		members[k] = append(members[k], i)
	}
	return members
}

func (c *Chain) closedClasses() []Class {
	return slices.DeleteFunc(c.Classes(), func(class Class) bool { return !class.Closed })
}

// onlyClosedClass returns the number of the closed class, or an error if there are more.
func (c *Chain) onlyClosedClass() (int, error) {
	if err := c.check(); err != nil {
		return 0, err
	}
	s := c.structure()
	first := slices.Index(s.open, false)
	if second := slices.Index(s.open[first+1:], false); second >= 0 {
		return 0, fail.NoSolution("states %s and %s lie in different closed classes, so the stationary law is not unique: see ClassLaws",
			c.Name(slices.Index(s.class, int32(first))), c.Name(slices.Index(s.class, int32(first+1+second))))
	}
	return first, nil
}

// Irreducible reports whether every state leads to every other.
func (c *Chain) Irreducible() bool { return c.States() > 0 && len(c.structure().period) == 1 }

// Aperiodic reports whether no state has a period above 1.
func (c *Chain) Aperiodic() bool { return c.States() > 0 && slices.Max(c.structure().period) == 1 }

// Ergodic reports whether the chain is irreducible and aperiodic. Then its law
// converges from any start to a stationary law that is positive everywhere.
func (c *Chain) Ergodic() bool { return c.Irreducible() && c.Aperiodic() }

// Period returns the period of an irreducible chain. For any other, it is the least
// common multiple of the positive periods of its classes, which may be too large for an int.
func (c *Chain) Period() (int, error) {
	if err := c.check(); err != nil {
		return 0, err
	}
	multiple := 1
	for _, period := range c.structure().period {
		factor := max(1, int(period)/gcd(int(period), multiple))
		if multiple > math.MaxInt/factor {
			return 0, fail.TooLarge("the least common multiple of the periods overflows: see Classes")
		}
		multiple *= factor
	}
	return multiple, nil
}

// CyclicClasses splits the class of a state into as many sets as its period. The first
// holds that state, and a step within the class leads from each set to the next.
func (c *Chain) CyclicClasses(state int) ([][]int, error) {
	if err := c.check(state); err != nil {
		return nil, err
	}
	s := c.structure()
	period := max(1, s.period[s.class[state]])
	phase := make([]int32, c.p.N)
	for i := range phase {
		if phase[i] = period; s.class[i] == s.class[state] {
			phase[i] = ((s.depth[i]-s.depth[state])%period + period) % period
		}
	}
	return groups(phase, int(period)+1)[:period], nil
}
