package distributions

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic/internal/fault"
	"github.com/stochastic/stochastic/internal/numeric"
)

// MarkovBound returns min(1, mean/c), which bounds P(X ≥ c) for a law with no negative values and c > 0.
func MarkovBound(law Law, c float64) (float64, error) {
	if err := cmp.Or(checkLaw(law), fail.Positive("c", c)); err != nil {
		return 0, err
	}
	if least := law.Quantile(0); !(least >= 0) {
		return 0, fail.Invalid("the law goes down to %v; need one with no negative values", least)
	}
	return capped("mean", law.Mean()/c)
}

// ChebyshevBound returns min(1, variance/c²), which bounds P(|X − mean| ≥ c) for c > 0.
func ChebyshevBound(law Law, c float64) (float64, error) {
	if err := cmp.Or(checkLaw(law), fail.Positive("c", c)); err != nil {
		return 0, err
	}
	return capped("variance", law.Variance()/c/c)
}

func capped(name string, bound float64) (float64, error) {
	if math.IsNaN(bound) {
		return 0, fail.NoSolution("the law has no %s", name)
	}
	return min(1, bound), nil
}

// ChernoffBound returns exp(−n·I(x)), where I is [CramerRate]. It bounds the probability that the
// mean of n draws is at least x, for an x above the law's mean, or at most x, for one below.
func ChernoffBound(law Law, x float64, n int) (float64, error) {
	rate, err := CramerRate(law, x)
	if err := cmp.Or(err, fail.AtLeast("n", n, 1)); err != nil {
		return 0, err
	}
	return math.Exp(-float64(n) * rate), nil
}

// CramerRate returns the rate function I(x), the greatest value of t·x − ln E[exp(tX)], in nats.
// The mean of n draws comes near x with a probability that falls like exp(−n·I(x)).
// It is 0 at the mean and along a heavy tail, and +Inf where the law cannot reach.
//
// Most named laws have a closed form. For another with a density it is found by quadrature, to about
// 1e-8. If it depends on probabilities below 1e-300, the error wraps [stochastic.ErrNoConvergence].
func CramerRate(law Law, x float64) (float64, error) {
	if err := cmp.Or(checkLaw(law), fail.Number("x", x)); err != nil {
		return 0, err
	}
	lo, hi := law.Quantile(0), law.Quantile(1)
	_, isDiscrete := law.(discrete)
	switch {
	case x < lo || x > hi || !isDiscrete && (x == lo || x == hi):
		return inf, nil
	case x == lo || x == hi:
		return 0 - law.LogProb(x), nil
	}
	if closed, ok := law.(interface{ cramer(x float64) float64 }); ok {
		return closed.cramer(x), nil
	}
	// The upper tail of a log-normal law is heavier than any exponential.
	if _, heavy := law.(*LogNormal); math.IsNaN(law.Mean()) || heavy && x >= law.Mean() {
		return 0, nil
	}
	var values, weights []float64
	for from := math.Ln2; from < 700; from += min(from/4, 0.75) {
		numeric.Nodes(from, from+min(from/4, 0.75), func(depth, weight float64) {
			for _, upper := range [...]bool{false, true} {
				if point := tailPoint(law, upper, depth); fault.IsFinite(point) {
					values, weights = append(values, point), append(weights, weight*math.Exp(-depth))
				}
			}
		})
	}
	if len(values) == 0 {
		return 0, fail.Invalid("the law's quantiles are not finite")
	}
	nodes := newFinite(values, weights)
	t, rate := nodes.tilt(x)
	// The tilted law must have died out by the last node of an unbounded tail.
	last, end := 0, lo
	if t > 0 {
		last, end = len(nodes.p)-1, hi
	}
	if math.IsInf(t, 0) || math.IsInf(end, 0) && nodes.logProb(last)+t*(nodes.values[last]-x)+rate > -30 {
		return rate, fail.NoConvergence("the rate at %v depends on a tail beyond the reach of quadrature", x)
	}
	return rate, nil
}

func (d *listed) cramer(x float64) float64 {
	_, rate := d.tilt(x)
	return rate
}

// tilt returns the t for which weights exp(tX) move the mean to x, and the rate function there.
func (d *listed) tilt(x float64) (t, rate float64) {
	switch last := len(d.p) - 1; {
	case last == 0:
		return 0, 0
	case x <= d.values[0]:
		return -inf, -d.logProb(0)
	case x >= d.values[last]:
		return inf, -d.logProb(last)
	}
	logs, offsets := make([]float64, len(d.p)), make([]float64, len(d.p))
	for i := range logs {
		logs[i], offsets[i] = d.logProb(i), d.values[i]/2-x/2
	}
	// tilted returns the logarithm of the mean of exp(u·offset), and the mean offset under those weights.
	tilted := func(u float64) (logMean, drift float64) {
		top := -inf
		for i, y := range offsets {
			top = max(top, logs[i]+u*y)
		}
		var sum, moment total
		for i, y := range offsets {
			weight := math.Exp(logs[i] + u*y - top)
			sum.add(weight)
			moment.add(weight * y)
		}
		return top + math.Log(sum.value()), moment.value() / sum.value()
	}
	limit := 1e300 / max(1, floats.Norm(offsets, inf))
	u := numeric.Root(func(u float64) float64 { _, drift := tilted(u); return drift }, -limit, limit, 0)
	logMean, _ := tilted(u)
	if logMean > -0.1 { // Sum what differs from 1, so that a small rate keeps its digits.
		var change total
		for i, y := range offsets {
			if u*y < 1 {
				change.add(d.p[i] * math.Expm1(u*y))
			} else {
				change.add(math.Exp(logs[i]+u*y) - d.p[i])
			}
		}
		logMean = math.Log1p(change.value())
	}
	return u / 2, max(0, -logMean)
}

// JensenGap returns the mean of g(X) less g of the mean of X. Jensen's inequality says that it is
// at least 0 for a convex g, and at most 0 for a concave one. The error is about 1e-10 of the mean of |g(X)|.
//
// It returns an error wrapping [stochastic.ErrNoSolution] if either mean is not finite.
func JensenGap(law Law, g func(x float64) float64) (float64, error) {
	if err := checkLaw(law); err != nil {
		return 0, err
	}
	if g == nil {
		return 0, fail.Invalid("g is nil")
	}
	mean := law.Mean()
	if !fault.IsFinite(mean) {
		return 0, fail.NoSolution("the law's mean is %v", mean)
	}
	var integral numeric.Integral
	if d, ok := law.(discrete); ok {
		finite, err := d.atoms()
		if err != nil {
			return 0, err
		}
		integral = numeric.Integral{Value: finite.expect(g), Size: finite.expect(func(x float64) float64 { return math.Abs(g(x)) })}
	} else {
		integral = integrate(law, g, -inf, inf, []float64{mean, 0})
	}
	// If the far ends of an unbounded law still count, the mean diverges.
	far := 0.0
	for _, upper := range [...]bool{false, true} {
		if _, isDiscrete := law.(discrete); !isDiscrete || math.IsInf(tailPoint(law, upper, inf), 0) {
			far = max(far, math.Abs(g(tailPoint(law, upper, 690)))*math.Exp(-690))
		}
	}
	gap := integral.Value - g(mean)
	if !fault.IsFinite(gap) || !(far <= 1e-12*integral.Size || far < 1e-280) {
		return 0, fail.NoSolution("g(X) has no finite mean, or g is not finite at the mean %v", mean)
	}
	if !integral.Within(1e-9) {
		return gap, fail.NoConvergence("the mean of g(X) may be off by %.1e", integral.Error)
	}
	return gap, nil
}
