package infotheory

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/infotheory/internal/neighbors"
	"github.com/stochastic/stochastic/internal/compensated"
	"github.com/stochastic/stochastic/internal/dense"
	"github.com/stochastic/stochastic/internal/rng"
	"github.com/stochastic/stochastic/internal/vec"
	"github.com/stochastic/stochastic/internal/watch"
)

// NeighborEntropy estimates differential entropy, which may be negative, from k nearest neighbours (k-NN).
// The samples have a row for each of n points; for one variable, pass a [mat.VecDense]. With r the distance from
// a value to its k-th nearest neighbour, the entropy of one variable is, by Kozachenko and Leonenko (1987),
// "Sample estimate of the entropy of a random vector",
//
//	H = ψ(n) − ψ(k) + mean of ln 2r
//
// in nats. That of several is the sum of theirs less their total correlation, which is estimated on ranks
// as in [KSG]. So skew, heavy tails and unequal units do no harm.
//
// Tied values are taken for rounded ones, and are spread in a fixed pseudo-random way over the width
// of the gap to the nearest other value. A constant variable has no such gap and an entropy of −∞,
// and is stochastic.ErrNoSolution. A point mass, as in zero-inflated or clipped data, has no differential entropy
// either, and the estimate then falls with the width of that gap: take those rows out first.
// [Neighbors] gives the other rules for the data and the limits, and can cancel the call or give it an error bar.
func NeighborEntropy(samples mat.Matrix, k int) (float64, error) {
	return Neighbors{K: k}.Entropy(samples)
}

// Entropy estimates differential entropy, as [NeighborEntropy] does.
func (e Neighbors) Entropy(samples mat.Matrix) (float64, error) { return inBits(e.entropy(samples)) }

// EntropyEstimate is [NeighborEntropy] with an error bar, for rows that are drawn independently.
func (e Neighbors) EntropyEstimate(samples mat.Matrix) (stochastic.Estimate, error) {
	return withErrorBar(e.entropy(samples))
}

func (e Neighbors) entropy(samples mat.Matrix) (question, error) {
	n, d := dense.Dims(samples)
	if d < 1 {
		return question{}, fail.Invalid("samples is nil or empty")
	}
	run, err := e.start(d, d, n)
	if err != nil {
		return question{}, err
	}
	columns, err := readColumns(run, "samples", samples)
	if err != nil {
		return question{}, err
	}
	measure := func(sample frame) float64 { return sample.entropy(run, e.K) }
	q, err := e.ask(run, measure, columns)
	if err != nil {
		return q, err
	}
	if v := slices.IndexFunc(q.sample, variable.constant); v >= 0 {
		return q, fail.NoSolution("all values of variable %d are tied, so its entropy is −∞", v)
	}
	q.least = math.Inf(-1)
	return q, nil
}

func (v variable) constant() bool { return v.sorted[0] == v.sorted[len(v.sorted)-1] }

// entropy returns the estimate of the joint differential entropy, in nats.
func (t frame) entropy(run *watch.Run, k int) (nats float64) {
	for _, v := range t {
		nats += v.entropy(run, k)
	}
	if len(t) == 1 {
		return nats
	}
	all := t.score(run)
	radii, joint := balls(run, k, all)
	for v := range all {
		nats += logMass(run, all[v:v+1], radii)
	}
	return nats - joint - float64(len(t)-1)*digamma(t.length())
}

// entropy returns the Kozachenko-Leonenko estimate, in nats.
func (v variable) entropy(run *watch.Run, k int) float64 {
	if v.constant() || !run.Live() {
		return math.Inf(-1)
	}
	n, logUnit := len(v.sorted), math.Ln2 // A ball is two radii long.
	if max(-v.sorted[0], v.sorted[n-1]) > math.MaxFloat64/8 {
		v.sorted, logUnit = slices.Clone(v.sorted), 4*math.Ln2
		vec.Scale(0.125, v.sorted)
	}
	points := v.sorted
	if v.tied {
		points = v.dithered(run)
	}
	var sum compensated.Sum
	var buffer [512]float64
	for from := 0; from < n && run.Live(); from += len(buffer) {
		radii := buffer[:min(len(buffer), n-from)]
		neighbors.LineRadii(radii, points, from, k)
		for i := 0; i < len(radii) && v.tied; i++ { // Ties that had no room to spread share a unit in the last place.
			radii[i] = max(radii[i], math.Abs(points[from+i])*0x1p-54, math.SmallestNonzeroFloat64)
		}
		vec.Log(radii, radii)
		sum.Add(vec.Sum(radii))
	}
	return digamma(n) - digamma(k) + logUnit + sum.Value()/float64(n)
}

// dithered undoes the rounding of a variable that has ties, and returns its values in order, up to a shift.
// A value that occurs once is spread over the least gap.
func (v variable) dithered(run *watch.Run) []float64 {
	least, origin := math.Inf(1), 0.0
	for from, to := range v.ties(run) {
		below, _ := v.gaps(from, to)
		least = min(least, below)
	}
	if lo, hi := v.sorted[0], v.sorted[len(v.sorted)-1]; lo > hi/2 || hi < lo/2 {
		origin = lo // This shift is exact, and makes room between the values.
	}
	points, random := make([]float64, len(v.sorted)), v.noise(run, -1)
	for from, to := range v.ties(run) {
		width := least
		if to-from > 1 {
			width = math.Min(v.gaps(from, to))
		}
		for rank := from; rank < to; rank++ {
			points[rank] = v.sorted[rank] - origin + width*(rng.Unit(random.Uint64())-0.5)
		}
	}
	vec.Sort(run, points)
	return points
}
