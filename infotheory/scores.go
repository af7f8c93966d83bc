package infotheory

import (
	"math"

	"github.com/stochastic/stochastic/infotheory/internal/neighbors"
	"github.com/stochastic/stochastic/internal/alias"
	"github.com/stochastic/stochastic/internal/rng"
	"github.com/stochastic/stochastic/internal/special"
	"github.com/stochastic/stochastic/internal/watch"
)

// scored is a variable with each value replaced by the normal score of its rank, and its ties broken.
// The scores are whole numbers, so that distances are exact.
type scored struct {
	scores []float64 // by row
	line   *neighbors.Line
}

// scoreUnit is one standard deviation. The scores of 2³⁰ ranks are then 2¹⁹ apart, and three of the largest add up
// to less than 2⁵³.
const scoreUnit = 1 << 48

// normalScore returns the van der Waerden score of a rank from 0 to n−1, which may be a half.
func normalScore(rank float64, n int) float64 {
	if mirrored := float64(n-1) - rank; mirrored < rank {
		return -normalScore(mirrored, n)
	}
	return math.RoundToEven(scoreUnit * special.NormalQuantile((rank+1)/float64(n+1)))
}

// rankScores returns the scores of n ranks, which are meaningless if the run stops.
func rankScores(run *watch.Run, n int) []float64 {
	scores := make([]float64, n)
	for from, to := range run.Pieces((n + 1) / 2) {
		for rank := from; rank < to; rank++ {
			scores[rank] = normalScore(float64(rank), n)
			scores[n-1-rank] = -scores[rank]
		}
	}
	return scores
}

// score returns the normal scores of the variables, which are meaningless if the run stops.
//
// Tied values share the score of their midrank, plus noise that is independent in each variable and far smaller
// than the distance to other values. That noise carries no information, and leaves the value recoverable.
func (t frame) score(run *watch.Run) []scored {
	n := t.length()
	untied := rankScores(run, n)
	all := make([]scored, len(t))
	var untiedLine *neighbors.Line
	for i, v := range t {
		if !run.Live() {
			break
		}
		if v.tied {
			all[i] = v.breakTies(run, untied, v.noise(run, i))
			continue
		}
		if untiedLine == nil {
			untiedLine = neighbors.NewLine(run, untied)
		}
		all[i] = scored{make([]float64, n), untiedLine}
		for from, to := range run.Pieces(n) {
			for rank := from; rank < to; rank++ {
				all[i].scores[v.row(rank)] = untied[rank]
			}
		}
	}
	return all
}

// breakTies scores a variable that has ties, given the scores of the ranks.
func (v variable) breakTies(run *watch.Run, untied []float64, random rng.SFC64) scored {
	n := len(untied)
	sorted, scores, ranks := make([]float64, n), make([]float64, n), alias.Indices(n)
	for from, to := range v.ties(run) {
		count := to - from
		if count == 1 {
			sorted[from], scores[v.row(from)] = untied[from], untied[from]
			continue
		}
		// The noise spans a hundredth of the least step between ranks, in a stratum for each of the tied values.
		stratum := max(1, math.Floor(0.025*scoreUnit/float64(n)/float64(count)))
		start := normalScore(float64(from+to-1)/2, n) - stratum*float64(count/2)
		for first, last := range run.Pieces(count) {
			shuffleIn(ranks[from:from+last], first, &random)
		}
		for first, last := range run.Pieces(count) {
			for j := first; j < last; j++ {
				score := start + stratum*float64(j) + math.Floor(stratum*rng.Unit(random.Uint64()))
				sorted[from+j], scores[v.row(int(ranks[from+j]))] = score, score
			}
		}
	}
	if !run.Live() {
		return scored{}
	}
	return scored{scores, neighbors.NewLine(run, sorted)}
}

// atomRadius is wider than the noise on tied rows, of n, and narrower than the step between ranks by a factor of √(2π).
func atomRadius(n int) float64 { return math.Floor(scoreUnit / float64(n)) }

// coverAtoms widens each ball that lies within the noise of one tied row, of n, so that it holds all the rows that
// are equal to it and no others. It reports whether there is any. Counting those rows gives the mean over the noise,
// and is the rule of Gao, Kannan, Oh and Viswanath (2017), "Estimating mutual information for
// discrete-continuous mixtures".
func coverAtoms(radii []float64, n int) (found bool) {
	whole := atomRadius(n)
	for i, radius := range radii {
		if radius < whole {
			radii[i], found = whole, true
		}
	}
	return found
}

// newTree returns the tree of a range of rows in some variables.
func newTree(run *watch.Run, variables []scored, from, to int) *neighbors.Tree {
	columns := make([][]float64, len(variables))
	for v := range columns {
		columns[v] = variables[v].scores[from:to]
	}
	return neighbors.New(run, columns)
}
