package general

import (
	"math"
	"sort"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic/internal/numeric"
	"github.com/stochastic/stochastic/internal/special"
	"github.com/stochastic/stochastic/internal/vec"
	"github.com/stochastic/stochastic/internal/watch"
)

// transform takes Laplace transforms of a distribution, on one set of nodes.
type transform struct {
	x, above, below []float64 // the nodes, and their weights times each tail
	end             float64
	scratch         []float64
}

// newTransform serves for rates up to the fastest. Its pieces grow so slowly that each holds a gentle part of any
// exponential that has not yet vanished.
func newTransform(c *Curve, fastest float64) transform {
	const growth = 1.0625
	last := sort.Search(len(c.breaks)-1, func(i int) bool { return c.beyond[i] < 1e-18*c.beyond[0] })
	t := transform{end: min(c.breaks[last], 1e18*c.Mean())}
	for lo := 0.0; lo < t.end; {
		hi := min(t.end, max(1/fastest, growth*lo))
		c.each(lo, hi, func(x, w float64) {
			t.x, t.above, t.below = append(t.x, x), append(t.above, w*c.Survival(x)), append(t.below, w*c.CDF(x))
		})
		lo = hi
	}
	t.scratch = make([]float64, len(t.x))
	return t
}

// fade returns exp(−s·x) at the nodes, until it vanishes. They are valid until the next call.
func (t transform) fade(s float64) []float64 {
	faded := t.scratch[:sort.Search(len(t.x), func(i int) bool { return s*t.x[i] >= 750 })]
	floats.ScaleTo(faded, -s, t.x[:len(faded)])
	vec.Exp(faded, faded)
	return faded
}

// at returns the transform of the survival function, and the mean of exp(−s·time).
func (t transform) at(s float64) (area, mean float64) {
	faded := t.fade(s)
	return vec.Dot(faded, t.above[:len(faded)]), s*vec.Dot(faded, t.below[:len(faded)]) + math.Exp(-s*t.end)
}

// fall returns the slope of that area between two rates, negated, with no cancellation.
func (t transform) fall(r, s float64) (sum float64) {
	for i, faded := range t.fade(min(r, s)) {
		sum += t.above[i] * faded * special.Faded(math.Abs(r-s), t.x[i])
	}
	return sum
}

// Renewal solves the G/M/c queue, whose load is below 1. It returns the probability of waiting, and the rate θ of a
// wait, which is exponential. With φ(s) the mean of exp(−s·gap) and σ = φ(θ), that rate is cμ(1 − σ), and
//
//	1/PWait = 1 + (1 − σ) Σ_{j=1..c} C(c, j) Π_{i≤j} (1 − φ(iμ))/φ(iμ) · (c − j/(1 − φ(jμ))) / (c(1 − σ) − j)
//
// The last quotient is a divided difference, so it is taken as one integral, and every term is positive.
func Renewal(run *watch.Run, gaps *Curve, service float64, servers int) (pWait, rate float64) {
	c := float64(servers)
	drain := c * service
	t := newTransform(gaps, drain)
	rate = numeric.Root(func(s float64) float64 {
		area, _ := t.at(s)
		return 1 - drain*area
	}, 0, drain, 0)
	logSum, logProduct := 0.0, 0.0
	for j := 1.0; j <= c && logSum < 750 && run.Live(); j++ {
		s := j * service
		area, mean := t.at(s)
		growth := special.Log((c-j+1)*service*area) - special.Log(mean)
		logProduct += growth
		term := logProduct + special.Log(rate*t.fall(s, rate)/area)
		if math.IsInf(logProduct, 1) {
			return 0, rate
		}
		logSum = special.LogAdd(logSum, term)
		if growth < 0 && term < logSum-50 {
			break
		}
	}
	return math.Exp(-logSum), rate
}
