package distributions

import (
	"cmp"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"sort"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic/internal/fault"
	"github.com/stochastic/stochastic/internal/rng"
	"github.com/stochastic/stochastic/internal/special"
)

// maxAtoms is the most values that a computed finite law may have.
const maxAtoms = 1 << 24

// Finite is a law on finitely many real values. It is a [Distribution].
type Finite struct{ listed }

// NewFinite returns the law that gives each value a probability in proportion to its weight.
// The values may come in any order, and the weights of equal ones add. Nil weights are all
// equal, which gives the empirical law of a sample.
func NewFinite(values, weights []float64) (*Finite, error) {
	if weights == nil {
		weights = slices.Repeat([]float64{1}, len(values))
	}
	if len(values) != len(weights) {
		return nil, fail.Invalid("there are %d values and %d weights", len(values), len(weights))
	}
	if err := cmp.Or(fail.AtLeast("the number of values", len(values), 1), fail.Finite("values", values), fail.Weights("weights", weights)); err != nil {
		return nil, err
	}
	return newFinite(values, weights), nil
}

func newFinite(values, weights []float64) *Finite {
	d := new(Finite)
	d.init(values, func(i int) special.Scaled { return special.Scaled{Factor: weights[i]} })
	return d
}

// Categorical is a law on the numbers 0 to n−1. It is a [Distribution].
type Categorical struct{ listed }

// NewCategorical returns the law that gives each index a probability in proportion to its weight.
func NewCategorical(weights []float64) (*Categorical, error) {
	if err := fail.Weights("weights", weights); err != nil {
		return nil, err
	}
	return newCategorical(len(weights), func(i int) special.Scaled { return special.Scaled{Factor: weights[i]} }), nil
}

func newCategorical(n int, weight func(i int) special.Scaled) *Categorical {
	d, indices := new(Categorical), make([]float64, n)
	for i := range indices {
		indices[i] = float64(i)
	}
	d.init(indices, weight)
	return d
}

// listed holds the methods of a finite law.
type listed struct {
	values, p      []float64 // in increasing order of value, and each possible
	below, from    []float64 // the probability of the values before the i-th, and of the rest
	logTiny        map[int]float64
	mean, variance float64
	table          func() *table
}

// tiny is the probability below which a finite law keeps the logarithm too.
const tiny = 1e-290

// init takes weights that may be too small for a float64.
func (d *listed) init(values []float64, weight func(i int) special.Scaled) {
	order, largest := make([]int, 0, len(values)), 0.0
	for i := range values {
		if w := weight(i); w.Factor > 0 && w.Exponent > -inf {
			order, largest = append(order, i), max(largest, w.Value())
		}
	}
	if !slices.IsSorted(values) {
		slices.SortFunc(order, func(i, j int) int { return cmp.Compare(values[i], values[j]) })
	}
	// Scaling by a power of two keeps sums of whole weights exact, and so the ties between quantiles.
	_, exponent := math.Frexp(largest)
	exponent -= 64
	d.logTiny = map[int]float64{}
	for len(order) > 0 {
		equal := 1
		for equal < len(order) && values[order[equal]] == values[order[0]] {
			equal++
		}
		var sum total
		for _, i := range order[:equal] {
			sum.add(math.Ldexp(weight(i).Value(), -exponent))
		}
		if sum.value() < tiny*0x1p100 || weight(order[0]).Exponent < -600 {
			d.logTiny[len(d.p)] = logSum(equal, func(k int) float64 { return weight(order[k]).Log() }) - float64(exponent)*math.Ln2
		}
		d.values, d.p, order = append(d.values, values[order[0]]+0), append(d.p, sum.value()), order[equal:]
	}

	n := len(d.p)
	d.below, d.from = make([]float64, n+1), make([]float64, n+1)
	var up, down total
	for i := range n {
		d.below[i+1], d.from[n-1-i] = up.add(d.p[i]), down.add(d.p[n-1-i])
	}
	all := up.value()
	for i := range n {
		d.p[i], d.below[i+1], d.from[i] = d.p[i]/all, min(1, d.below[i+1]/all), min(1, d.from[i]/all)
	}
	d.from[0] = 1
	for i := range d.logTiny {
		d.logTiny[i] -= math.Log(all)
	}
	d.mean = d.expect(func(x float64) float64 { return x })
	mode := d.values[floats.MaxIdx(d.p)]
	drift := d.expect(func(x float64) float64 { return x/2 - mode/2 }) // It is not rounded like the mean.
	var spread total
	for i, x := range d.values {
		deviation := x/2 - mode/2 - drift
		spread.add(d.p[i] * deviation * deviation)
	}
	d.variance = 4 * spread.value()
	d.table = sync.OnceValue(func() *table { return newTable(d.values, d.p) })
}

// total is a sum that carries its rounding error along.
type total struct{ sum, lost float64 }

func (t *total) add(x float64) float64 {
	sum := t.sum + x
	if kept := sum - t.sum; fault.IsFinite(sum) {
		t.lost += (t.sum - (sum - kept)) + (x - kept)
	}
	t.sum = sum
	return t.value()
}

func (t *total) value() float64 { return t.sum + t.lost }

// logSum returns the logarithm of a sum of n terms, from theirs.
func logSum(n int, log func(k int) float64) float64 {
	if n == 0 {
		return -inf
	}
	logs := make([]float64, n)
	for k := range logs {
		logs[k] = log(k)
	}
	return floats.LogSumExp(logs)
}

// expect returns the mean of f.
func (d *listed) expect(f func(x float64) float64) float64 {
	var sum total
	for i, x := range d.values {
		if d.p[i] > 0 {
			sum.add(d.p[i] * f(x))
		}
	}
	return sum.value()
}

// Values returns the possible values in increasing order, and their probabilities.
func (d *listed) Values() (values, probs []float64) { return slices.Clone(d.values), slices.Clone(d.p) }

func (d *listed) atoms() (*Finite, error) {
	if len(d.values) == 0 {
		return nil, fail.Invalid("the law has no values: make it with a constructor")
	}
	return &Finite{*d}, nil
}

// rank returns the number of values up to x. It is not ok if x is NaN or there are no values.
func (d *listed) rank(x float64) (count int, ok bool) {
	n := len(d.values)
	if i := int(x); i >= 0 && i < n && d.values[i] == x { // as for a categorical law
		return i + 1, true
	}
	return sort.Search(n, func(i int) bool { return d.values[i] > x }), n > 0 && !math.IsNaN(x)
}

// Prob returns P(X = x).
func (d *listed) Prob(x float64) float64 {
	switch i, ok := d.rank(x); {
	case !ok:
		return nan
	case i > 0 && d.values[i-1] == x:
		return d.p[i-1]
	}
	return 0
}

// LogProb returns the natural logarithm of Prob.
func (d *listed) LogProb(x float64) float64 {
	if i, _ := d.rank(x); i > 0 && d.values[i-1] == x {
		return d.logProb(i - 1)
	}
	return math.Log(d.Prob(x))
}

func (d *listed) logProb(i int) float64 {
	if d.p[i] < tiny {
		if log, found := d.logTiny[i]; found {
			return log
		}
	}
	return logOf(d.p[i], d.below[i]+d.from[i+1])
}

func (d *listed) side(x float64, sums []float64) float64 {
	if i, ok := d.rank(x); ok {
		return sums[i]
	}
	return nan
}

// CDF returns P(X ≤ x).
func (d *listed) CDF(x float64) float64 { return d.side(x, d.below) }

// LogCDF returns the natural logarithm of CDF.
func (d *listed) LogCDF(x float64) float64 {
	if i, _ := d.rank(x); d.CDF(x) < tiny {
		return logSum(i, d.logProb)
	}
	return logOf(d.CDF(x), d.Survival(x))
}

// Survival returns P(X > x).
func (d *listed) Survival(x float64) float64 { return d.side(x, d.from) }

// LogSurvival returns the natural logarithm of Survival.
func (d *listed) LogSurvival(x float64) float64 {
	if i, _ := d.rank(x); d.Survival(x) < tiny {
		return logSum(len(d.p)-i, func(k int) float64 { return d.logProb(i + k) })
	}
	return logOf(d.Survival(x), d.CDF(x))
}

// first returns the least value after which a test of the two sides passes, or else the last.
func (d *listed) first(p float64, passes func(below, above float64) bool) float64 {
	if !isProbability(p) || len(d.p) == 0 {
		return nan
	}
	return d.values[sort.Search(len(d.p)-1, func(i int) bool { return passes(d.below[i+1], d.from[i+1]) })]
}

// Near 1 a sum is too coarse to compare with p, so the other side decides.
const coarse = 1 - 1e-12

// Quantile returns the least x with CDF(x) ≥ p.
func (d *listed) Quantile(p float64) float64 {
	return d.first(p, func(below, above float64) bool {
		return p < coarse && below >= p || p >= coarse && p < 1 && above <= 1-p
	})
}

// InverseSurvival returns the least x with Survival(x) ≤ p.
func (d *listed) InverseSurvival(p float64) float64 {
	return d.first(p, func(below, above float64) bool {
		return p < coarse && p > 0 && above <= p || p >= coarse && below >= 1-p
	})
}

// Mean returns the mean.
func (d *listed) Mean() float64 { return d.mean }

// Variance returns the variance.
func (d *listed) Variance() float64 { return d.variance }

// Fill sets dst to independent draws.
func (d *listed) Fill(dst []float64, src rand.Source) {
	if d.table != nil {
		s := rng.Open(src, len(dst))
		d.table().fill(dst, &s)
		s.Close()
	}
}

// Rand returns one draw.
func (d *listed) Rand(src rand.Source) float64 {
	if d.table == nil {
		return nan
	}
	return d.table().draw(rng.Word(src))
}

// Entropy returns the entropy in bits.
func (d *listed) Entropy() float64 {
	var sum total
	for i, p := range d.p {
		sum.add(-p * d.logProb(i))
	}
	return sum.value() / math.Ln2
}

// CharFunc returns the mean of exp(ikX).
func (d *listed) CharFunc(k float64) complex128 {
	return complex(d.expect(func(x float64) float64 { return math.Cos(k * x) }), d.expect(func(x float64) float64 { return math.Sin(k * x) }))
}

// Moment returns the mean of Xⁿ, for n from 0 to 1000.
func (d *listed) Moment(n int) float64 {
	return cumulant(n, func(order int) series { return d.moments(order, 0, bitsFor(0)) })
}

// Cumulant returns the n-th cumulant, for n from 0 to 1000.
func (d *listed) Cumulant(n int) float64 {
	if n == 1 {
		return d.mean
	}
	return cumulant(n, func(order int) series { return d.moments(order, d.mean, bitsFor(order)).toCumulants() })
}

// moments returns those about a centre.
func (d *listed) moments(order int, centre float64, bits uint) series {
	sums := newSeries(order, bits, func(int, *big.Float) {})
	term, deviation := new(big.Float).SetPrec(bits), new(big.Float).SetPrec(128)
	for i, x := range d.values {
		term.SetFloat64(d.p[i])
		deviation.Sub(big.NewFloat(x), big.NewFloat(centre))
		for _, sum := range sums {
			add(sum, term)
			term.Mul(term, deviation)
		}
	}
	for n := order; n >= 0 && len(d.values) > 0; n-- {
		sums[n].Quo(sums[n], sums[0])
	}
	return sums
}
