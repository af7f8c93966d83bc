// Package structure chooses the edges of a tree model: a maximum spanning tree of the scores of pairs, and for data
// with missing values the structural EM algorithm.
package structure

import (
	"math"
	"slices"

	"github.com/stochastic/stochastic/internal/watch"
)

// tie is the difference in nats that rounding could make between two scores, with room to spare.
const tie = 1e-12

// Triangle has a number for each variable v and each u < v, as its entry [v][u].
type Triangle [][]float64

// NewTriangle returns zeros for so many variables.
func NewTriangle(n int) Triangle {
	t, entries := make(Triangle, n), make([]float64, n*(n-1)/2)
	for v := range t {
		t[v], entries = entries[:v], entries[v:]
	}
	return t
}

// At returns the entry of two variables in either order.
func (t Triangle) At(v, u int) *float64 { return &t[max(v, u)][min(v, u)] }

// Rules says which trees are allowed.
type Rules struct {
	// Order lists the variables. The root of each tree is the first of its own.
	Order []int
	// Cost, if set, is taken from the score of each edge. Only edges that still score above 0 are then kept.
	Cost func(v, u int) float64
}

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

// Span returns the parents in the maximum spanning tree or forest, by the algorithm of Prim (1957), "Shortest
// connection networks and some generalizations".
func (r Rules) Span(run *watch.Run, scores Triangle) ([]int, error) {
	parent := make([]int, len(scores))
	waiting := make([]offer, len(scores)) // the best offer to each variable outside, in order
	for i, v := range r.Order {
		waiting[i] = offer{math.Inf(-1), -1, v}
	}
	for best := 0; len(waiting) > 0; {
		if !run.Live() {
			return nil, run.Err()
		}
		v := waiting[best].to
		parent[v] = waiting[best].from
		waiting, best = slices.Delete(waiting, best, best+1), 0
		for i, old := range waiting {
			next := offer{*scores.At(v, old.to), v, old.to}
			if r.Cost != nil {
				next.score -= r.Cost(v, old.to)
			}
			if next.score >= old.score-2*tie && next.beats(old) && (r.Cost == nil || next.score > tie) {
				waiting[i] = next
			}
			if waiting[i].score >= waiting[best].score-2*tie && waiting[i].beats(waiting[best]) {
				best = i
			}
		}
	}
	return parent, nil
}
