package distributions

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic/internal/compensated"
	"github.com/stochastic/stochastic/internal/probability"
	"github.com/stochastic/stochastic/internal/special"
	"github.com/stochastic/stochastic/internal/vec"
	"github.com/stochastic/stochastic/internal/watch"
)

// maxAtoms is the most values that a computed finite distribution may have. It keeps 40 bytes for each, and
// computing it takes about as much again.
const maxAtoms = 1 << 24

// Finite is a discrete distribution on finitely many real values, such as the empirical distribution (ECDF) of a
// sample. It is a [Distribution].
type Finite struct{ listed }

// NewFinite returns the distribution that gives each value a probability in proportion to its weight.
// The values may come in any order, and the weights of equal ones add. Nil weights are all
// equal, which gives the empirical distribution of a sample.
func NewFinite(values, weights []float64) (*Finite, error) {
	if len(values) > 0 && weights == nil {
		if compensated.Within(values, -math.MaxFloat64, math.MaxFloat64) < len(values) {
			return nil, fail.Finite("values", values)
		}
		return newEmpirical(values), nil
	}
	if len(values) != len(weights) {
		return nil, fail.Invalid("there are %d values and %d weights", len(values), len(weights))
	}
	weights, err := probability.Weights(fail, "weights", weights)
	err = cmp.Or(fail.AtLeast("the number of values", len(values), 1), fail.Finite("values", values), err)
	if err != nil {
		return nil, err
	}
	return newFinite(nil, values, weights), nil
}

// newEmpirical is newFinite for equal weights, whose sums need no care.
func newEmpirical(sample []float64) *Finite {
	values, n := slices.Clone(sample), float64(len(sample))
	vec.Sort(nil, values)
	distinct := 1
	for i, x := range values[1:] {
		if x != values[i] {
			distinct++
		}
	}
	p, below, from := make([]float64, distinct), make([]float64, distinct+1), make([]float64, distinct+1)
	if distinct == len(values) { // Without ties, one division serves for a value.
		each := 1 / n
		for k, x := range values {
			share := float64(k+1) / n
			values[k], p[k], below[k+1], from[distinct-1-k] = x+0, each, share, share
		}
	} else {
		k, start := 0, 0
		for i, x := range values {
			if i+1 == len(values) || values[i+1] != x {
				values[k], p[k] = x+0, float64(i+1-start)/n
				below[k+1], from[k] = float64(i+1)/n, (n-float64(start))/n
				k, start = k+1, i+1
			}
		}
	}
	values = values[:distinct]
	if 2*distinct < len(sample) {
		values = slices.Clone(values)
	}
	d := &Finite{listed{values: values, p: p, size: n, below: below, from: from}}
	d.finish()
	return d
}

// allWeights returns the weights, which for a sample are its counts.
func (d *listed) allWeights() []float64 {
	if d.size == 0 {
		return d.weights
	}
	counts := make([]float64, len(d.p))
	for k, p := range d.p {
		counts[k] = math.Round(p * d.size)
	}
	return counts
}

// newFinite returns a distribution that has the given run, and means nothing if that stops.
func newFinite(run *watch.Run, values, weights []float64) *Finite {
	d := new(Finite)
	d.run = run
	d.init(values, func(i int) special.Scaled { return special.Scaled{Factor: weights[i]} })
	return d
}

// Categorical is the categorical distribution on the numbers 0 to n−1. It is a [Distribution].
type Categorical struct{ listed }

// NewCategorical returns the distribution that gives each index a probability in proportion to its weight.
func NewCategorical(weights []float64) (*Categorical, error) {
	weights, err := probability.Weights(fail, "weights", weights)
	if err != nil {
		return nil, err
	}
	return newCategorical(len(weights), func(i int) special.Scaled { return special.Scaled{Factor: weights[i]} }), nil
}

func newCategorical(n int, weight func(i int) special.Scaled) *Categorical {
	d, values := new(Categorical), make([]float64, n)
	for i := range values {
		values[i] = float64(i)
	}
	d.init(values, weight)
	return d
}

// listed holds the methods of a finite distribution.
type listed struct {
	watched
	values, p   []float64 // in increasing order of value, and each possible
	weights     []float64 // Sums of these keep the ties between quantiles, which those of p would not.
	size        float64   // that of a sample, which has no weights; otherwise 0
	below, from []float64 // the probability of the values before the i-th, and of the rest
	logTiny     map[int]float64
	lo, hi      float64 // the ends, which lie beyond the values if negligible tails were left out
	summary     func() (mean, variance float64)
	table       func() *aliasTable
}

// tiny is the probability below which a finite distribution keeps the logarithm too.
const tiny = 1e-290

// init takes weights that may be too small for a float64.
func (d *listed) init(values []float64, weight func(i int) special.Scaled) {
	sorted, order, largest := make([]float64, 0, len(values)), make([]int, 0, len(values)), 0.0
	for i := range indices(d.run, len(values)) {
		if w := weight(i); w.Factor > 0 && w.Exponent > -inf {
			sorted, order, largest = append(sorted, values[i]), append(order, i), max(largest, w.Value())
		}
	}
	vec.SortWith(d.run, sorted, order)
	// Scaling by a power of two keeps sums of whole weights exact, and so the ties between quantiles.
	_, exponent := math.Frexp(largest)
	exponent -= 64
	back := min(exponent, 0) // to the caller's scale, unless a sum could overflow there
	d.logTiny = map[int]float64{}
	distinct := len(slices.Compact(sorted))
	d.values, d.weights = make([]float64, 0, distinct), make([]float64, 0, distinct)
	for len(order) > 0 && d.run.Live() {
		equal := 1
		for equal < len(order) && values[order[equal]] == values[order[0]] {
			equal++
		}
		var sum compensated.Sum
		for _, i := range order[:equal] {
			sum.Add(math.Ldexp(weight(i).Value(), -exponent))
		}
		if sum.Value() < tiny*0x1p100 || weight(order[0]).Exponent < -600 {
			log := logSum(equal, func(k int) float64 { return weight(order[k]).Log() })
			d.logTiny[len(d.values)] = log - float64(exponent)*math.Ln2
		}
		d.values, d.weights = append(d.values, values[order[0]]+0), append(d.weights, math.Ldexp(sum.Value(), back))
		order = order[equal:]
	}
	if !d.run.Live() {
		return
	}
	logTotal := math.Log(math.Ldexp(d.normalize(), -back))
	for i := range d.logTiny {
		d.logTiny[i] -= logTotal
	}
}

// normalize sets all that follows from the values and their weights, and returns the sum of those.
func (d *listed) normalize() float64 {
	n := len(d.weights)
	d.p, d.below, d.from = make([]float64, n), make([]float64, n+1), make([]float64, n+1)
	var up, down compensated.Sum
	for i := range indices(d.run, n) {
		up, down = up.Plus(d.weights[i]), down.Plus(d.weights[n-1-i])
		d.below[i+1], d.from[n-1-i] = up.Value(), down.Value()
	}
	all := up.Value()
	for i := range indices(d.run, n) {
		d.p[i], d.below[i+1], d.from[i] = d.weights[i]/all, min(1, d.below[i+1]/all), min(1, d.from[i]/all)
	}
	d.from[0] = 1
	d.finish()
	return all
}

// finish sets the ends, and what is computed on first use.
func (d *listed) finish() {
	values, p := d.values, d.p
	d.lo, d.hi = values[0], values[len(values)-1]
	d.table = sync.OnceValue(func() *aliasTable { return newAliasTable(values, p) })
	d.summary = sync.OnceValues(func() (float64, float64) {
		mode := values[floats.MaxIdx(p)]
		var mean, drift, spread compensated.Sum // The drift is not rounded like the mean.
		for i, x := range values {
			mean, drift = mean.Plus(p[i]*x), drift.Plus(p[i]*(x/2-mode/2))
		}
		for i, x := range values {
			deviation := x/2 - mode/2 - drift.Value()
			spread = spread.Plus(p[i] * deviation * deviation)
		}
		return mean.Value(), 4 * spread.Value()
	})
}
