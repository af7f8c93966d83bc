package markov

import (
	"cmp"
	"slices"
)

// forest holds rooted trees of a graph's edges.
type forest struct {
	edges []Edge
	up    []int // the edge from each vertex toward its root, or −1
}

// parent returns the next vertex toward the root.
func (f forest) parent(v int) int {
	e := f.edges[f.up[v]]
	return e.U + e.V - v
}

// heaviestForest returns a spanning forest of the greatest weight, and the depth of each vertex.
// It leaves out edges of weight 0.
func heaviestForest(vertices int, edges []Edge) (f forest, depth []int) {
	order := where(len(edges), func(k int) bool { return edges[k].Weight > 0 })
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(edges[b].Weight, edges[a].Weight), a-b) })
	leader := slices.Repeat([]int{-1}, vertices)
	find := func(v int) int {
		for leader[v] >= 0 {
			if next := leader[leader[v]]; next >= 0 {
				leader[v] = next
			}
			v = leader[v]
		}
		return v
	}
	// The exclusive or of the edges at a vertex names its last one, once the others are peeled off.
	f, degree := forest{edges, make([]int, vertices)}, make([]int, vertices)
	for _, k := range order {
		if e := edges[k]; find(e.U) != find(e.V) {
			leader[find(e.U)] = find(e.V)
			f.up[e.U], f.up[e.V] = f.up[e.U]^k, f.up[e.V]^k
			degree[e.U]++
			degree[e.V]++
		}
	}
	var peeled []int
	for leaf := range vertices {
		for v := leaf; degree[v] == 1; v = f.parent(v) {
			peeled, degree[v] = append(peeled, v), -1
			f.up[f.parent(v)] ^= f.up[v]
			degree[f.parent(v)]--
		}
	}
	depth = make([]int, vertices)
	for v := range f.up {
		if degree[v] == 0 {
			f.up[v] = -1
		}
	}
	for _, v := range slices.Backward(peeled) {
		depth[v] = depth[f.parent(v)] + 1
	}
	return f, depth
}
