package fokker

import (
	"math"
	"slices"

	"github.com/stochastic/stochastic/internal/vec"
)

// This file chooses the shape of the cells for correlated noise. Any shape gives the right limit, but the meshes
// converge fastest if the tensors are diagonally dominant on the cells, so that every jump leads to a neighbour.

// noteTensors looks for correlation, and keeps up to a few hundred different tensors.
func (s *survey) noteTensors(tensors []float64) {
	d := len(s.Axes)
	n := len(tensors) / (d * d)
	s.correlated = s.correlated || isCorrelated(tensors, d)
	for i := 0; i < n; i += n/300 + 1 {
		tensor := tensors[i*d*d:][:d*d]
		if vec.AllFinite(tensor) && !slices.Equal(tensor, s.tensors[max(0, len(s.tensors)-d*d):]) {
			s.tensors = append(s.tensors, tensor...)
		}
	}
}

// shape returns numbers of cells, near the usual one, at which jumps along the diagonals would leave each axis at least
// half of the largest share of its diffusion that they can. One source of noise fits only one ratio of the widths, and
// whole numbers may miss that a little. So the share may be negative; if it is by more than that, shape returns nil.
func (s *survey) shape(usual int) []int {
	d := len(s.Axes)
	type choice struct {
		counts      []int
		left, score float64
	}
	var choices []choice
	most := [...]int{96, 21}[d-2] // about 10⁴ choices
	best := -1 / float64(most)
	enough := func() float64 { return min(best/2, 2*best) - roundingSlack }
	for code := 0; code < product(slices.Repeat([]int{most - 1}, d)) && s.Run.Live(); code++ {
		var counts step
		for k, rest := 0, code; k < d; k, rest = k+1, rest/(most-1) {
			counts[k] = leastCells + rest%(most-1)
		}
		c := choice{left: s.axialShare(counts, enough())}
		if c.left >= enough() {
			c.counts, best = slices.Clone(counts[:d]), max(best, c.left)
			for _, count := range c.counts {
				c.score += math.Pow(math.Log(float64(count)/float64(usual)), 2)
			}
			choices = append(choices, c)
		}
	}
	chosen := choice{score: math.Inf(1)}
	for _, c := range choices {
		if c.left >= enough() && c.score < chosen.score {
			chosen = c
		}
	}
	return chosen.counts
}

// axialShare returns the least share of its diffusion that an axis keeps, or any share that is below a bound.
func (s *survey) axialShare(counts step, bound float64) float64 {
	d, least := len(s.Axes), 1.0
	var density [3]float64
	for k, a := range s.Axes {
		density[k] = float64(counts[k]) / (a.Hi - a.Lo)
	}
	for at := 0; at < len(s.tensors) && least >= bound; at += d {
		k, row, taken := at/d%d, s.tensors[at:][:d], 0.0
		for j, shared := range row {
			if j != k {
				taken += math.Abs(shared) * density[j]
			}
		}
		if taken > 0 {
			least = min(least, 1-taken/(row[k]*density[k]))
		}
	}
	return least
}
