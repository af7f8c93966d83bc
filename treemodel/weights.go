package treemodel

import (
	"math"
	"slices"

	"github.com/stochastic/stochastic/internal/vec"
	"github.com/stochastic/stochastic/internal/watch"
)

// weighting is the weights of some rows, in a scale in which no sum overflows.
type weighting struct {
	weights []float64 // nil for ones
	total   float64
	logRows float64 // the logarithm of the sum of the weights as they were given
	// prior is the pseudocount as a part of the total. Past maxPrior, more would change nothing.
	prior float64
}

const maxPrior = 1e100

// weigh scales the weights of so many rows by a power of two.
func weigh(run *watch.Run, rows int, s *Settings) weighting {
	w, top := weighting{total: float64(rows)}, 0
	if s.Weights != nil {
		_, top = math.Frexp(slices.Max(s.Weights))
		first, second := math.Ldexp(1, -top/2), math.Ldexp(1, top/2-top) // One factor could overflow.
		w.weights = make([]float64, rows)
		for from, to := range run.Pieces(rows) {
			for r := from; r < to; r++ {
				w.weights[r] = s.Weights[r] * first * second
			}
		}
		w.total = vec.Sum(w.weights)
	}
	w.logRows = math.Log(w.total) + float64(top)*math.Ln2
	w.prior = min(maxPrior, math.Ldexp(s.Pseudocount, -top)/w.total)
	return w
}

// of returns the weight of a row.
func (w weighting) of(r int) float64 {
	if w.weights == nil {
		return 1
	}
	return w.weights[r]
}

// priorFor returns the pseudocount as a part of the rows that have a variable, given their share of the total.
func (w weighting) priorFor(seen float64) float64 {
	if w.prior == 0 {
		return 0
	}
	return min(maxPrior, w.prior/seen)
}

// histogram returns the weight of each pair of codes, with a row for each of down's. Nil stands for codes of 0, or for
// weights of 1.
func histogram[W int64 | float64](down, across []uint16, height, width int, weights []W) []W {
	cells := make([]W, height*width)
	if down == nil {
		down, width = across, 0
	}
	down = down[:len(across)]
	if weights == nil {
		for r, b := range across {
			cells[int(down[r])*width+int(b)]++
		}
		return cells
	}
	for r, b := range across {
		cells[int(down[r])*width+int(b)] += weights[r]
	}
	return cells
}
