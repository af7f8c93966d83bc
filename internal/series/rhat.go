package series

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat"
)

// SplitRHat returns the larger of the split R-hats of the normal scores of the samples and
// of their distances from the median. The runs have the same length, of at least 4; an odd
// one loses its middle sample. The result is NaN if all samples are equal.
func SplitRHat(runs [][]float64) float64 {
	half := len(runs[0]) / 2
	var all []float64
	for _, run := range runs {
		all = append(append(all, run[:half]...), run[len(run)-half:]...)
	}
	scores, median := normalScores(all)
	location := scaleReduction(scores, half)
	for i, x := range all {
		all[i] = math.Abs(x/2 - median/2)
	}
	scores, _ = normalScores(all)
	if spread := scaleReduction(scores, half); spread > location {
		return spread
	}
	return location
}

// normalScores replaces each sample by the normal quantile of its rank. Ties share their mean rank.
func normalScores(x []float64) (scores []float64, median float64) {
	type sample struct {
		value float64
		index int
	}
	sorted, n := make([]sample, len(x)), len(x)
	for i := range x {
		sorted[i] = sample{x[i], i}
	}
	slices.SortFunc(sorted, func(a, b sample) int { return cmp.Compare(a.value, b.value) })
	scores = make([]float64, n)
	for from, to := 0, 0; from < n; from = to {
		for to < n && sorted[to].value == sorted[from].value {
			to++
		}
		score := mathext.NormalQuantile((float64(from+to+1)/2 - 0.375) / (float64(n) + 0.25))
		for _, s := range sorted[from:to] {
			scores[s.index] = score
		}
	}
	return scores, sorted[(n-1)/2].value/2 + sorted[n/2].value/2
}

// scaleReduction compares the variance of all pieces of the given length with that within each.
func scaleReduction(x []float64, length int) float64 {
	var means []float64
	within := 0.0
	for piece := range slices.Chunk(x, length) {
		mean, variance := stat.MeanVariance(piece, nil)
		if slices.Min(piece) == slices.Max(piece) {
			mean, variance = piece[0], 0 // exactly
		}
		means, within = append(means, mean), within+variance*float64(length)/float64(len(x))
	}
	return math.Sqrt(1 - 1/float64(length) + stat.Variance(means, nil)/within)
}
