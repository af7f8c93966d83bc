package distributions

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/stochastic/stochastic/internal/compensated"
	"github.com/stochastic/stochastic/internal/fault"
	"github.com/stochastic/stochastic/internal/special"
	"github.com/stochastic/stochastic/internal/vec"
	"github.com/stochastic/stochastic/internal/watch"
)

// Sample is data to fit, which may be censored and weighted. Point i lies in [Values[i], Upper[i]], and is exact if
// the two are equal.
//
// So an Upper of +Inf is right censoring, as by a timeout; a Value of −Inf, or of 0 for a positive quantity, is
// left censoring; and a time that was rounded to 0 ms is the interval from 0 to 0.5. Nil Upper means exact values.
//
// A weight is the number of times that its point was seen, and need not be whole. Standard errors shrink with
// the sum of the weights. Nil Weights are all 1.
type Sample struct{ Values, Upper, Weights []float64 }

// observed is a sample that a family can take, without its points of weight 0. It may share the caller's memory.
type observed struct {
	run             *watch.Run
	x, weights      []float64 // the exact points; nil weights are all 1
	lo, hi, counts  []float64 // the distinct intervals
	total           float64   // the weight of all the points
	mean, deviation float64   // of the exact points
	discrete        bool      // whether values have masses, so that an interval holds its lower end
	// A mixture is fitted from so many first guesses, and reports each. The zero values are the defaults.
	starts     int
	afterStart func(*watch.Job) bool
}

// size returns the number of points, for weights that are counts or shares.
func (d *observed) size() float64 { return max(d.total, float64(len(d.x)+len(d.lo))) }

// batch is the number of points that stay in the first-level cache through a few passes.
const batch = 1024

// observe checks a sample against the domain of a family.
func observe(s Sample, family string, within domain) (*observed, error) {
	n := len(s.Values)
	switch {
	case n == 0:
		return nil, fail.AtLeast("the size of the sample", 0, 1)
	case s.Upper != nil && len(s.Upper) != n:
		return nil, fail.Invalid("the sample has %d values and %d upper ends", n, len(s.Upper))
	case s.Weights != nil && len(s.Weights) != n:
		return nil, fail.Invalid("the sample has %d values and %d weights", n, len(s.Weights))
	}
	d := &observed{x: s.Values, total: float64(n), discrete: within.isDiscrete()}
	if s.Upper == nil && s.Weights == nil { // The memory is read once.
		var m compensated.Moments
		for from := 0; from < n; from += compensated.Span {
			to := min(from+compensated.Span, n)
			if i := from + within.leading(d.x[from:to]); i < to {
				return nil, within.refusal(family, i, d.x[i])
			}
			m = m.Merge(compensated.MomentsOf(d.x[from:to]))
		}
		d.setMoments(m.Mean(), m.M2/d.total)
		return d, nil
	}
	if err := d.sortOut(s, family, within); err != nil {
		return nil, err
	}
	d.setMoments(d.moments(asIs))
	return d, nil
}

// sortOut parts the exact points from the intervals.
func (d *observed) sortOut(s Sample, family string, within domain) error {
	if s.Weights != nil {
		if err := fail.Weights("the sample's weights", s.Weights); err != nil {
			return err
		}
		d.total = vec.Sum(s.Weights)
		if !(d.total > 1e-200 && d.total < 1e200) {
			return fail.Invalid("the sample's weights add up to %v; need a sum from 1e-200 to 1e200", d.total)
		}
	}
	d.x = make([]float64, 0, len(s.Values))
	known := map[[2]float64]int{}
	for i, lo := range s.Values {
		hi, weight := lo, 1.0
		if s.Upper != nil {
			hi = s.Upper[i]
		}
		if s.Weights != nil {
			weight = s.Weights[i]
		}
		switch {
		case weight == 0:
		case lo == hi || s.Upper == nil:
			if !within.holds(lo) {
				return within.refusal(family, i, lo)
			}
			d.x = append(d.x, lo)
			if s.Weights != nil {
				d.weights = append(d.weights, weight)
			}
		case !(lo < hi):
			return fail.Invalid("point %d of the sample runs from %v to %v; need Values ≤ Upper", i, lo, hi)
		default:
			ends, meets := within.clip(lo, hi)
			if !meets {
				return fail.Invalid("point %d of the sample runs from %v to %v, and the %s family needs %s",
					i, lo, hi, family, within.need())
			}
			if _, seen := known[ends]; !seen {
				known[ends] = len(d.lo)
				d.lo, d.hi, d.counts = append(d.lo, ends[0]), append(d.hi, ends[1]), append(d.counts, 0)
			}
			d.counts[known[ends]] += weight
		}
	}
	return nil
}

// weighted returns exact points with other weights, which it may change.
func (d *observed) weighted(x, weights []float64) *observed {
	w := &observed{run: d.run, x: x, weights: weights, total: vec.Sum(weights), discrete: d.discrete}
	if slices.Contains(weights, 0) {
		w.x, w.weights = nil, weights[:0]
		for i, weight := range weights {
			if weight > 0 {
				w.x, w.weights = append(w.x, x[i]), append(w.weights, weight)
			}
		}
	}
	w.setMoments(w.moments(asIs))
	return w
}

func (d *observed) weight(i int) float64 {
	if d.weights == nil {
		return 1
	}
	return d.weights[i]
}

// allWeights returns a copy of the weights of the exact points.
func (d *observed) allWeights() []float64 {
	if d.weights == nil {
		return vec.Constant(len(d.x), 1)
	}
	return slices.Clone(d.weights)
}

// batches yields the ranges of the batches of n points, but ends early if the run stops.
func (d *observed) batches(n int) iter.Seq2[int, int] {
	return func(yield func(from, to int) bool) {
		for from := 0; from < n && d.run.Live(); from += batch {
			if !yield(from, min(from+batch, n)) {
				return
			}
		}
	}
}

// statistic returns a function of each value, for which it may use dst, of the same length.
type statistic func(dst, x []float64) []float64

func asIs(_, x []float64) []float64 { return x }

// each makes a statistic of a function.
func each(f func(x float64) float64) statistic {
	return func(dst, x []float64) []float64 {
		for i, value := range x {
			dst[i] = f(value)
		}
		return dst
	}
}

func logarithms(dst, x []float64) []float64 {
	vec.Log(dst, x)
	return dst
}

// moments returns the weighted mean and variance of a statistic of the exact points.
func (d *observed) moments(of statistic) (mean, variance float64) {
	scratch := make([]float64, min(len(d.x), batch))
	if d.weights == nil {
		var m compensated.Moments
		for from, to := range d.batches(len(d.x)) {
			m = m.Merge(compensated.MomentsOf(of(scratch[:to-from], d.x[from:to])))
		}
		return m.Mean(), m.M2 / float64(m.Count)
	}
	for range 2 { // The first pass finds a centre for the second.
		sums := compensated.Weighted{Centre: mean}
		for from, to := range d.batches(len(d.x)) {
			sums.Add(of(scratch[:to-from], d.x[from:to]), d.weights[from:to])
		}
		_, mean, variance = sums.Moments()
	}
	return mean, variance
}

// average returns the first result of moments, which takes less work alone.
func (d *observed) average(of statistic) float64 {
	if d.weights != nil {
		mean, _ := d.moments(of)
		return mean
	}
	scratch := make([]float64, min(len(d.x), batch))
	var sum compensated.Sum
	for from, to := range d.batches(len(d.x)) {
		sum.Add(compensated.Total(of(scratch[:to-from], d.x[from:to])).Value())
	}
	return sum.Value() / float64(len(d.x))
}

// setMoments takes the moments of the exact points, and finds them again in other units if they left the
// range of a float64.
func (d *observed) setMoments(mean, variance float64) {
	exponent := 0
	if !(variance > 1e-280 && variance < inf) {
		_, exponent = math.Frexp(vec.Largest(d.x))
		mean, variance = d.moments(each(func(x float64) float64 { return math.Ldexp(x, -exponent) }))
	}
	d.mean, d.deviation = math.Ldexp(mean, exponent), math.Ldexp(math.Sqrt(variance), exponent)
}

// logs returns a statistic that is ln x less an offset, and tells apart even values that are very close.
func (d *observed) logs() (of statistic, offset float64) {
	if compensated.Within(d.x, 0.9*d.mean, 1.1*d.mean) < len(d.x) {
		return logarithms, 0
	}
	return func(dst, x []float64) []float64 {
		for i, value := range x {
			dst[i] = (value - d.mean) / d.mean
		}
		vec.Log1p(dst, dst)
		return dst
	}, special.Log(d.mean)
}

// quantiles returns those of the exact points, at increasing levels. It looks at no more than most of them.
func (d *observed) quantiles(most int, levels ...float64) []float64 {
	n := min(len(d.x), most)
	values, order, total := make([]float64, n), make([]int, n), 0.0
	for k := range order {
		order[k] = k
		if n < len(d.x) { // Multiples of the golden ratio fall in step with no period of the data.
			_, place := math.Modf(float64(k) * math.Phi)
			order[k] = int(place * float64(len(d.x)))
		}
		values[k] = d.x[order[k]]
		total += d.weight(order[k])
	}
	vec.SortWith(nil, values, order)
	found, k, below := make([]float64, len(levels)), 0, d.weight(order[0])
	for i, level := range levels {
		for k+1 < n && below < level*total {
			k++
			below += d.weight(order[k])
		}
		found[i] = values[k]
		if below == level*total && k+1 < n && !d.discrete {
			found[i] = values[k]/2 + values[k+1]/2
		}
	}
	return found
}

// middle returns a rough median and half the distance between the quartiles, or the deviation if that is 0.
func (d *observed) middle() (median, spread float64) {
	q := d.quantiles(batch, 0.25, 0.5, 0.75)
	return q[1], cmp.Or(q[2]/2-q[0]/2, d.deviation)
}

// standIns returns the sample with a value in place of each interval, for a first guess.
func (d *observed) standIns(within domain) *observed {
	if len(d.lo) == 0 {
		return d
	}
	x, weights := slices.Clone(d.x), d.allWeights()
	for i, lo := range d.lo {
		value := lo/2 + d.hi[i]/2
		if !fault.IsFinite(value) {
			value = lo
		}
		if lo == -inf {
			value = d.hi[i]
		}
		if within.whole {
			value = math.Floor(value)
		}
		if within.holds(value) {
			x, weights = append(x, value), append(weights, d.counts[i])
		}
	}
	return d.weighted(x, weights)
}

// common returns the values that all the points have in common, which are none if lo > hi.
func (d *observed) common() (lo, hi float64) {
	lo, hi = -inf, inf
	if len(d.x) > 0 {
		lo, hi = d.x[0], d.x[0]
		if compensated.Within(d.x, lo, hi) < len(d.x) {
			return inf, -inf
		}
	}
	for i := range d.lo {
		lo, hi = max(lo, d.lo[i]), min(hi, d.hi[i])
	}
	return lo, hi
}
