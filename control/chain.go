package control

import "slices"

// chain holds the rows of a solver's policy side by side, discounted, for sweeps.
// For Gauss-Seidel sweeps it numbers the states anew, each after its likeliest
// successor, and solves each row for the chance of staying put.
type chain struct {
	rows
	solver       *solver
	held         []int32 // the row of each state
	order, place []int32 // the state at each place and the place of each state, or nil
	misplaced    int     // states that have come to precede their likeliest successor
	work         []float64
}

// update follows the policy, and returns how many of its actions are new.
func (c *chain) update(ordered bool) (changed int) {
	m := c.solver
	if c.held == nil || ordered && (c.order == nil || c.misplaced > len(c.held)/32) {
		c.build(ordered)
		return len(c.held)
	}
	fits := true
	for s, row := range m.policy {
		if row == c.held[s] {
			continue
		}
		changed++
		at := int32(s)
		if ordered {
			if at = c.place[s]; c.place[m.likeliest(int32(s), row)] > at {
				c.misplaced++
			}
		}
		if fits = fits && c.start[at+1]-c.start[at] == m.start[row+1]-m.start[row]; fits {
			c.put(at, int32(s))
		}
	}
	if !fits || c.misplaced > len(c.held)/32 {
		c.build(ordered)
	}
	return changed
}

func (c *chain) build(ordered bool) {
	m := c.solver
	n := len(m.policy)
	if c.held == nil {
		c.held, c.start, c.cost = make([]int32, n), make([]int32, n+1), make([]float64, n)
	}
	if c.misplaced = 0; ordered {
		c.sort()
	}
	for s, row := range m.policy {
		c.start[c.at(int32(s))+1] = m.start[row+1] - m.start[row]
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
	if slices.Contains(next, state) {
		stay = 1 / m.leaving(state, row)
		c.cost[at] *= stay
	}
	for k, j := range next {
		if toNext[k], toProb[k] = c.place[j], m.discount*stay*prob[k]; j == state {
			toProb[k] = 0
		}
	}
}

// likeliest returns the likeliest other state after an action, or its own if there is none.
func (m *MDP) likeliest(state, row int32) int32 {
	next, prob := m.row(row)
	best, most := state, 0.0
	for k, j := range next {
		if prob[k] > most && j != state {
			best, most = j, prob[k]
		}
	}
	return best
}

// sort orders the states by the number of likeliest moves until they stop or close a cycle.
// Neighbours in that order seldom depend on each other, so the processor overlaps their sums.
func (c *chain) sort() {
	m := c.solver
	n := len(m.policy)
	if c.order == nil {
		c.order, c.place = make([]int32, n), make([]int32, n)
	}
	const onPath = -1
	depth, successor := c.place, c.held // Depths count from 1.
	for s, row := range m.policy {
		depth[s], successor[s] = 0, m.likeliest(int32(s), row)
	}
	deepest := int32(0)
	for root := range int32(n) {
		path, s := c.order[:0], root
		for ; depth[s] == 0; s = successor[s] {
			depth[s], path = onPath, append(path, s)
		}
		d := max(depth[s], 0)
		for k := len(path) - 1; k >= 0; k-- {
			d++
			depth[path[k]] = d
		}
		deepest = max(deepest, d)
	}
	free := make([]int32, deepest+2)
	for _, d := range depth {
		free[d+1]++
	}
	for d := range deepest {
		free[d+1] += free[d]
	}
	for s, d := range depth {
		c.place[s], c.order[free[d]] = free[d], int32(s)
		free[d]++
	}
}

// guess sets v to what the policy would cost if every move against the order stayed put instead.
func (c *chain) guess(v []float64) {
	for at, s := range c.order {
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
