package mdp

import (
	"slices"

	"github.com/stochastic/stochastic/internal/team"
)

// chain holds the rows of a solver's policy side by side, discounted, for sweeps.
// For Gauss-Seidel sweeps it numbers the states anew, each after its likeliest
// successor, and solves each row for the chance of staying put.
type chain struct {
	rows
	solver       *solver
	held         []int32 // the row of each state
	order, place []int32 // the state at each place and the place of each state, or nil
	misplaced    int     // states that have come to precede their likeliest successor
	reach        int     // the farthest move in that order, but for those to the end
	work         []float64
}

// update follows the policy, and returns how many of its actions are new.
func (c *chain) update() (changed int) {
	m := c.solver
	if !m.run.Live() { // The last build may have stopped halfway.
		return 0
	}
	if c.held == nil {
		c.build(nil)
		return len(c.held)
	}
	fits := true
	held := c.held[:len(m.policy)]
	for s, row := range m.policy {
		if row == held[s] {
			continue
		}
		changed++
		if !m.goOn(changed) {
			break
		}
		at := c.at(int32(s))
		if c.place != nil && c.place[m.likeliest(int32(s), row)] > at {
			c.misplaced++
		}
		fits = fits && c.start[at+1]-c.start[at] == m.start[row+1]-m.start[row]
		if fits {
			c.put(at, int32(s))
			c.measure(at, at+1)
		}
	}
	if !m.run.Live() {
		return changed
	}
	if c.misplaced > len(c.held)/32 {
		c.build(c.depths())
	} else if !fits {
		c.build(nil)
	}
	return changed
}

// build copies every action. It first orders the states by depth, unless that is nil.
func (c *chain) build(depth []int32) {
	m := c.solver
	n := len(m.policy)
	if c.held == nil {
		c.held, c.start, c.cost = make([]int32, n), make([]int32, n+1), make([]float64, n)
	}
	if depth != nil {
		c.sort(depth)
	}
	for s, row := range each(m.run, m.policy) {
		c.start[c.at(int32(s))+1] = m.start[row+1] - m.start[row]
	}
	if !m.run.Live() {
		return
	}
	for at := range n {
		c.start[at+1] += c.start[at]
	}
	total := int(c.start[n])
	c.next, c.prob = slices.Grow(c.next[:0], total)[:total], slices.Grow(c.prob[:0], total)[:total]
	m.shares(total, func(_, from, to int) {
		for s := int32(from); s < int32(to); s++ {
			c.put(c.at(s), s)
		}
	})
	c.reach = 0
	c.measure(0, int32(n))
}

// measure widens the reach to that of some places.
func (c *chain) measure(from, to int32) {
	if c.place == nil {
		return
	}
	reach := int32(c.reach)
	for at := from; at < to && c.solver.goOn(int(at)); at++ {
		for _, j := range c.next[c.start[at]:c.start[at+1]] {
			if j != 0 || c.solver.end == none {
				reach = max(reach, j-at, at-j)
			}
		}
	}
	c.reach = int(reach)
}

// relax makes some Gauss-Seidel sweeps over x. Where moves are short, each sweep follows two
// stretches behind the one before, which changes no number but lets them share cores and caches.
func (c *chain) relax(x []float64, sweeps int) {
	m, size := c.solver, max(c.reach, 2048)
	stretches := (len(x)-1)/size + 1
	for step := 0; step < stretches+2*(sweeps-1) && m.run.Live(); step++ {
		first, last := max(0, (step-stretches+2)/2), min(sweeps-1, step/2)
		if last < first {
			continue
		}
		m.workers.Do(last+1-first, team.Func(func(_, k int) {
			from := (step - 2*(first+k)) * size
			stretch := x[from:][:min(size, len(x)-from)]
			if from == 0 && m.end != none { // The end comes first. Every stretch may read it, so none writes it.
				from, stretch = 1, stretch[1:]
			}
			c.expect(m.run, stretch, x, from, 1)
		}))
	}
}

func (c *chain) at(state int32) int32 {
	if c.place == nil {
		return state
	}
	return c.place[state]
}

// put copies the action of a state to its place.
func (c *chain) put(at, state int32) {
	m := c.solver
	row := m.policy[state]
	next, prob := m.row(row)
	toNext, toProb := c.row(at)
	toNext, toProb, prob = toNext[:len(next)], toProb[:len(next)], prob[:len(next)]
	c.held[state], c.cost[at] = row, m.cost[row]
	if c.place == nil {
		for k, j := range next {
			toNext[k], toProb[k] = j, m.discount*prob[k]
		}
		return
	}
	stay := 1.0
	if slices.Contains(next, state) && state != m.end {
		stay = 1 / m.leaving(state, row)
		c.cost[at] *= stay
	}
	for k, j := range next {
		toNext[k], toProb[k] = c.place[j], m.discount*stay*prob[k]
		if j == state {
			toProb[k] = 0
		}
	}
}

// likeliest returns the likeliest other state after an action, or its own if there is none.
func (m *Process) likeliest(state, row int32) int32 {
	next, prob := m.row(row)
	best, most := state, 0.0
	for k, j := range next {
		if prob[k] > most && j != state {
			best, most = j, prob[k]
		}
	}
	return best
}

// depths counts the likeliest moves from each state until they stop or close a cycle, from 1. The end has depth 0.
func (c *chain) depths() []int32 {
	const onPath = -1
	m := c.solver
	depth, successor := make([]int32, len(m.policy)), make([]int32, len(m.policy))
	for s, row := range each(m.run, m.policy) {
		successor[s] = m.likeliest(int32(s), row)
	}
	var path []int32
	for root := range each(m.run, depth) {
		s := int32(root)
		for path = path[:0]; depth[s] == 0; s = successor[s] {
			depth[s], path = onPath, append(path, s)
		}
		base := max(depth[s], 0)
		for k, state := range path {
			depth[state] = base + int32(len(path)-k)
		}
	}
	if m.end != none {
		depth[m.end] = 0
	}
	return depth
}

// sort orders the states by depth, whose memory it keeps. Neighbours in that order
// seldom depend on each other, so the processor overlaps their sums.
func (c *chain) sort(depth []int32) {
	if c.order == nil {
		c.order = make([]int32, len(depth))
	}
	free := make([]int32, slices.Max(depth)+2)
	for _, d := range each(c.solver.run, depth) {
		free[d+1]++
	}
	for d := 1; d < len(free); d++ {
		free[d] += free[d-1]
	}
	for s, d := range each(c.solver.run, depth) {
		depth[s], c.order[free[d]] = free[d], int32(s)
		free[d]++
	}
	c.place, c.misplaced = depth, 0
}

// guess sets v to what the policy would cost if every move against the order stayed put instead.
func (c *chain) guess(v []float64) {
	for at, s := range each(c.solver.run, c.order) {
		sum, moved := c.cost[at], 1.0
		next, prob := c.row(int32(at))
		for k, j := range next {
			if int(j) < at {
				sum += prob[k] * v[c.order[j]]
			} else {
				moved -= prob[k]
			}
		}
		if moved > 1e-6 {
			v[s] = sum / moved
		}
	}
}
