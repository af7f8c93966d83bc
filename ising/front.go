package ising

import (
	"cmp"
	"math"
	"slices"

	"github.com/stochastic/stochastic/ising/internal/sparse"
)

// The front of a partly summed graph is the spins that have been added and still
// have a neighbour that has not. A weight is kept for each of its states.
const (
	maxFront      = 22
	maxFrontSteps = 1 << 29
)

// sweepOrder returns an order of the spins that keeps the front small, and the
// steps that it takes. If it finds none within limit steps, they are +Inf.
func (m *Model) sweepOrder(limit float64) (order []int32, steps float64) {
	steps = math.Inf(1)
	if float64(m.spins) > limit/2 || m.checkGraph() != nil {
		return nil, steps
	}
	var natural []int32
	if m.grid != nil {
		count, _ := m.grid.layers()
		if across := m.spins / count; m.grid.coupling != 0 && math.Ldexp(float64(m.spins), min(across, 99)) > limit {
			return nil, steps // without building the graph
		}
		natural = m.grid.longestFirst()
	} else {
		for i := range m.spins {
			natural = append(natural, int32(i))
		}
	}
	g := m.graph()
	breadthFirst := make([]int32, 0, m.spins)
	for component := range g.Components {
		breadthFirst = append(breadthFirst, component...)
	}
	for _, candidate := range [][]int32{natural, breadthFirst, depthFirst(g)} {
		if cost := frontSteps(g, candidate); cost <= limit && cost < steps {
			order, steps = candidate, cost
		}
	}
	return order, steps
}

// longestFirst returns the sites in the order in which the longest side varies slowest.
func (g *grid) longestFirst() []int32 {
	axes := make([]int, len(g.dims))
	for axis := range axes {
		axes[axis] = axis
	}
	slices.SortStableFunc(axes, func(a, b int) int { return cmp.Compare(g.dims[a], g.dims[b]) })
	sites := append(make([]int32, 0, g.stride(-1)), 0)
	for _, axis := range axes {
		for i, n, stride := 0, len(sites), int32(g.stride(axis)); len(sites) < n*g.dims[axis]; i++ {
			sites = append(sites, sites[i]+stride)
		}
	}
	return sites
}

// depthFirst returns the spins in an order that suits chains and trees.
func depthFirst(g *sparse.Graph) (order []int32) {
	seen := make([]bool, g.Len())
	var stack []int32
	for root := range seen {
		for stack = append(stack, int32(root)); len(stack) > 0; {
			i := stack[len(stack)-1]
			if stack = stack[:len(stack)-1]; !seen[i] {
				near, _ := g.Neighbours(int(i))
				seen[i], order, stack = true, append(order, i), append(stack, near...)
			}
		}
	}
	return order
}

// lastNeeded returns, for each spin, the place in order after which it leaves the front.
func lastNeeded(g *sparse.Graph, order []int32) []int32 {
	last := make([]int32, len(order))
	for place, i := range order {
		near, _ := g.Neighbours(int(i))
		for _, j := range near {
			last[j] = int32(place)
		}
		last[i] = int32(place)
	}
	return last
}

func frontSteps(g *sparse.Graph, order []int32) (steps float64) {
	leaving := make([]int32, len(order))
	for _, place := range lastNeeded(g, order) {
		leaving[place]++
	}
	size := 0
	for _, left := range leaving {
		if size++; size > maxFront {
			return math.Inf(1)
		}
		steps, size = steps+float64(int(1)<<size), size-int(left)
	}
	return steps
}

// front returns the weight of all states of g, adding the spins in the given order.
func (s summer) front(g *sparse.Graph, order []int32, unit float64) (total weight) {
	last := lastNeeded(g, order)
	var front []int32 // bit k of a state is 1 if front[k] is up
	var local []float64
	weights := []weight{{}}
	for place, i := range order {
		near, couplings := g.Neighbours(int(i))
		local = append(local[:0], g.Fields[i]/unit) // the field on spin i in each state
		for _, j := range front {
			coupling := 0.0
			if k, ok := slices.BinarySearch(near, j); ok {
				coupling = couplings[k] / unit
			}
			local = slices.Grow(local, len(local))[:2*len(local)]
			branch(local, coupling)
		}
		front, weights = append(front, i), append(weights, weights...)
		for a, field := range local {
			up := &weights[len(local)+a]
			weights[a], *up = up.times(state(field, -1)), up.times(state(-field, 1))
		}
		for k := len(front) - 1; k >= 0; k-- {
			if int(last[front[k]]) == place {
				front, weights = slices.Delete(front, k, k+1), s.sumOut(weights, k)
			}
		}
		if place%8 == 0 {
			total = total.times(factorOut(weights))
		}
	}
	return total.times(weights[0])
}

// branch extends a table over the states of some spins, in its first half, to one
// more spin, which adds step when up and takes it away when down.
func branch(table []float64, step float64) {
	down, up := table[:len(table)/2], table[len(table)/2:]
	for a, x := range down {
		down[a], up[a] = x-step, x+step
	}
}

// sumOut adds the weights that differ only in bit k.
func (s summer) sumOut(weights []weight, k int) []weight {
	for a := range len(weights) / 2 {
		down := a + a>>k<<k
		weights[a] = s.plus(weights[down], weights[down+1<<k])
	}
	return weights[:len(weights)/2]
}
