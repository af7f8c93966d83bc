package treemodel

import (
	"math"
	"slices"

	"github.com/stochastic/stochastic/internal/watch"
)

// tie is the difference in nats that rounding could make between two scores, with room to spare.
const tie = 1e-12

// offer is an edge from a variable in the tree to one outside it.
type offer struct {
	score    float64
	from, to int
}

func (a offer) beats(b offer) bool {
	if !(math.Abs(a.score-b.score) <= tie) {
		return a.score > b.score
	}
	if low, other := min(a.from, a.to), min(b.from, b.to); low != other {
		return low < other
	}
	return max(a.from, a.to) < max(b.from, b.to)
}

// span returns the parents in the spanning tree of greatest score, by Prim's method.
// If positive is set, it takes only edges that score above 0, and returns a forest.
// The root of each tree is its first variable in the given order.
func span(run *watch.Run, scores [][]float64, order []int, positive bool) ([]int, error) {
	parent, waiting := make([]int, len(scores)), make([]offer, len(scores)) // The best offer to each variable outside, in order.
	for i, v := range order {
		waiting[i] = offer{math.Inf(-1), -1, v}
	}
	for best := 0; len(waiting) > 0; {
		if !run.Live() {
			return nil, run.Stopped(run.Total)
		}
		v := waiting[best].to
		parent[v] = waiting[best].from
		waiting, best = slices.Delete(waiting, best, best+1), 0
		for i, old := range waiting {
			if next := (offer{scores[max(v, old.to)][min(v, old.to)], v, old.to}); next.beats(old) && (!positive || next.score > tie) {
				waiting[i] = next
			}
			if waiting[i].beats(waiting[best]) {
				best = i
			}
		}
	}
	return parent, nil
}
