package structure

import (
	"cmp"
	"slices"

	"github.com/stochastic/stochastic/internal/watch"
)

// mostSwaps bounds the trees that are fitted each time the search stalls. It is a budget: more would cost time in
// proportion, and could only add likelihood.
const mostSwaps = 24

// interchange joins two neighbours v and u of a variable, and cuts the edge between that variable and v.
type interchange struct {
	v, u, between int
	misfit        float64 // how many nats more v and u seem to share than the tree implies
}

// swap returns the first tree that beats a fit by one interchange, or that fit. The groups hold its expectations.
//
// Where many rows lack an end of a pair, its score tells more of the tree than of the data, and only a fit can judge
// it. The trees that are hardest to tell apart differ in which of three adjacent variables lies between the other two.
// So this tries such trees, first for the pairs that the tree explains worst.
func (s Search) swap(run *watch.Run, best Fit, tried map[string]bool) (Fit, error) {
	left := mostSwaps
	for _, move := range s.interchanges(run, best.Parent) {
		parent, err := s.apply(run, best.Parent, move)
		if err != nil || left == 0 {
			return best, err
		}
		if !isNew(tried, parent) {
			continue
		}
		left--
		fit, err := s.fit(parent, s.longestStep)
		if err != nil || fit.score > best.score+searchTolerance {
			return fit, err
		}
	}
	return best, run.Err()
}

// interchanges lists the most promising ones, the best first. It has spares for the trees that have been tried.
func (s Search) interchanges(run *watch.Run, parent []int) (moves []interchange) {
	neighbors := make([][]int, len(parent))
	for v, p := range parent {
		if p >= 0 {
			neighbors[v], neighbors[p] = append(neighbors[v], p), append(neighbors[p], v)
		}
	}
	for between, around := range neighbors {
		for i := 1; i < len(around) && run.Live(); i++ {
			for _, u := range around[:i] {
				v := around[i]
				misfit := s.information(v, u, s.longestStep(v, u)) - s.information(v, u, 0)
				moves = append(moves, interchange{v, u, between, misfit}, interchange{u, v, between, misfit})
			}
			slices.SortStableFunc(moves, func(a, b interchange) int { return cmp.Compare(b.misfit, a.misfit) })
			moves = moves[:min(len(moves), 2*mostSwaps)]
		}
	}
	return moves
}

// apply returns the tree after an interchange.
func (s Search) apply(run *watch.Run, parent []int, move interchange) ([]int, error) {
	edges := NewTriangle(len(parent))
	for v, p := range parent {
		if p >= 0 {
			*edges.At(v, p) = 1
		}
	}
	*edges.At(move.v, move.u), *edges.At(move.v, move.between) = 1, 0
	return Rules{s.Order, func(_, _ int) float64 { return 0 }}.Span(run, edges)
}
