package infotheory

import (
	"math"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/fault"
	"github.com/stochastic/stochastic/internal/series"
	"github.com/stochastic/stochastic/internal/vec"
)

const (
	// mostParts weighs the degrees of freedom of the scatter against the bias of small parts.
	mostParts = 8
	// leastBalls is the size of a part, in balls of k+1 rows. In smaller parts every ball reaches the edge.
	leastBalls = 5
)

// withErrorBar answers a question by subsampling, unless it comes with an error. The method is that of Holmes and
// Nemenman (2019), "Estimation of mutual information for real-valued data with error bars and controlled bias".
// A bootstrap would repeat rows, which are each other's nearest neighbours.
//
// The variance falls as 1/n, so that of the estimate is that of the mean of the estimates from disjoint parts.
// The bias is taken to fall as n^(−2/d), like the square of the radius, but no faster than n^(−1/2), as at an edge
// of the support in two dimensions. The parts' distance from the whole then gives its size. Since the exponent
// is only a bound, that is added to the error and not taken off the value.
func withErrorBar(q question, err error) (stochastic.Estimate, error) {
	if err != nil {
		return stochastic.Estimate{}, err
	}
	rows := q.sample.length()
	count := min(mostParts, rows/leastBalls/(q.k+1))
	whole := stochastic.Estimate{Value: q.measure(q.sample) / math.Ln2, StdErr: math.Inf(1), ESS: float64(rows)}
	if err := q.run.Err(); err != nil {
		return stochastic.Estimate{}, err
	}
	if count < 2 {
		return whole, fail.NoConvergence("%d rows are too few for an error bar with k = %d; need 10(k+1)", rows, q.k)
	}
	shares := q.inParts(count)
	mean := vec.Sum(shares)
	if err := q.run.Err(); err != nil {
		return stochastic.Estimate{}, err
	}
	if !fault.IsFinite(mean) {
		return whole, fail.NoConvergence("a variable has too few values apart from its commonest for an error bar")
	}
	growth := math.Pow(float64(count), min(0.5, 2/float64(len(q.sample)))) // of the bias, from the whole to a part
	bias := (mean - whole.Value) / (growth - 1)
	whole.StdErr, whole.DoF = math.Hypot(series.Independent(shares).StdErr, bias), float64(count-1)
	return whole, nil
}

// inParts returns the estimates from so many disjoint parts of the sample, in bits and divided by their number.
func (q question) inParts(count int) []float64 {
	shares := make([]float64, count)
	for p, part := range q.sample.split(q.run, q.deal(count), count) {
		if q.run.Live() {
			shares[p] = q.measure(part) / math.Ln2 / float64(count)
		}
	}
	return shares
}

// deal returns the part of each row: successive stretches of a series, and otherwise at random,
// since a sample may come sorted.
func (q question) deal(count int) []int8 {
	n := q.sample.length()
	parts := make([]int8, n)
	for i := range parts {
		parts[i] = int8(int64(i) * int64(count) / int64(n))
	}
	if q.series {
		return parts
	}
	random := q.sample[0].noise(q.run, -2)
	for from, to := range q.run.Pieces(n) {
		shuffleIn(parts[:to], from, &random)
	}
	return parts
}
