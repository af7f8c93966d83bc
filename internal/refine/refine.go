// Package refine decides whether the time step of a simulation is short enough.
//
// The simulator follows pairs of paths that share their noise, one with steps of h and one with steps of 2h.
// The mean gap between their results measures the bias of the step. A [Control] reads those gaps, and says
// whether to halve h, to follow more pairs, or to accept the results at h with the bias in their error bars.
package refine

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/series"
)

// Comparison is what pairs of paths show of one quantity.
type Comparison struct {
	Gap, Noise float64 // the mean of fine − coarse over the pairs, and its standard error
	StdErr     float64 // of the estimate, from all the paths that the caller will follow
	Unseen     float64 // what pairs that differ too rarely to be among these could add to Gap
	Floor      float64 // a bias that is small enough whatever StdErr is
}

// allowed is the largest bias that is accepted. Half a standard error widens an error bar by 12%.
func (c Comparison) allowed() float64 { return max(c.StdErr/2, c.Floor) }

// Verdict says what to do next. The step is accepted if Halvings is 0 and Share is the one that was judged.
type Verdict struct {
	Halvings  int       // how often to halve the step
	Share     float64   // of the paths, those to follow in pairs next time: at most 1
	Bias      []float64 // for each quantity, the size of the bias at the present step
	Shrinking bool      // whether every gap that is too large is smaller than it was at a longer step
}

// Control follows one search for a step.
type Control struct {
	// Order is the weak order that theory gives the scheme.
	Order float64

	earlier  []Comparison // at the last step that was judged too long
	least    []float64    // the least size of each gap there, by those pairs or by the ones before
	halvings int          // since then
}

// The gap falls by a ratio r when the step is halved, so the bias is r/(1−r) gaps. The ratio is measured, but is
// not taken to be below that of the scheme's order. Until two steps have shown it, it is that of order ½, as at a
// wall that is only looked for at the ends of steps.
const slowest = 1 / math.Sqrt2

// falseAlarm is the chance that noise alone makes some gap count as a bias. It costs only a halving.
const falseAlarm = 0.1

// Judge reads the comparisons from a share of the paths, for the same quantities at every call.
// It takes it that the caller halves the step as often as the verdict says. The first step is never accepted,
// so start at twice the longest step that would do.
func (c *Control) Judge(now []Comparison, share float64) Verdict {
	v := Verdict{Share: share, Bias: make([]float64, len(now)), Shrinking: c.earlier != nil}
	z := -distuv.UnitNormal.Quantile(falseAlarm / 2 / float64(max(1, len(now))))
	sure := func(q Comparison) float64 { return max(0, math.Abs(q.Gap)-z*q.Noise) }
	gaps := func(ratio float64) float64 { return ratio / (1 - ratio) }
	needed, fastest := 0.0, math.Exp2(-c.Order)
	least := make([]float64, len(now))
	for i, q := range now {
		if math.IsInf(q.StdErr, 1) {
			continue
		}
		ratio, expected, allowed := slowest, 0.0, q.allowed()
		if c.earlier != nil && sure(c.earlier[i]) > 0 {
			ratio = math.Pow((math.Abs(q.Gap)+q.Noise)/sure(c.earlier[i]), 1/float64(c.halvings))
			expected = math.Ldexp(sure(c.earlier[i]), -2*c.halvings) * gaps(fastest)
		}
		least[i] = sure(q)
		if c.earlier != nil {
			// A gap that has sunk into the noise still falls at the scheme's order, unless the pairs rule that out.
			forecast := min(c.least[i]*math.Pow(fastest, float64(c.halvings)), math.Abs(q.Gap)+z*q.Noise)
			expected, least[i] = max(expected, forecast*gaps(fastest)), max(least[i], forecast)
		}
		bias, likely := sure(q)*gaps(max(min(ratio, slowest), fastest)), math.Abs(q.Gap)*gaps(fastest)
		if q.Noise > allowed { // Noise alone should not widen the error bar by more than a bias may.
			likely *= allowed / q.Noise
		}
		// Below order 1 the bias is several gaps, so noise that hides one gap hides as many more. The gap
		// counts with its root mean square, given the pairs.
		hidden := math.Hypot(q.Gap, q.Noise) * (gaps(fastest) - 1)
		v.Bias[i] = max(bias, expected, likely, hidden)
		quiet := allowed * c.Order / 2 // The higher the order, the larger the gap that an allowed bias makes.
		switch {
		case sure(q) > 12*allowed: // Even at order 2, one halving would not do. This only saves a trial.
			v.Halvings = 2
		case bias > allowed:
			v.Halvings = max(v.Halvings, 1)
		case expected > allowed: // A gap that falls faster than it should may be hidden by noise, or passing through 0.
			v.Halvings = max(v.Halvings, 1)
		case c.earlier == nil: // Two steps that are both far off may agree by chance.
			v.Halvings = max(v.Halvings, 1)
		case q.Noise*math.Sqrt(share) > 4*allowed: // The coarse paths spread further than the fine ones.
			v.Halvings = max(v.Halvings, 1)
		case q.Noise > quiet || q.Unseen > allowed:
			needed = max(needed, share*(q.Noise/quiet)*(q.Noise/quiet), share*q.Unseen/allowed)
		}
		v.Shrinking = v.Shrinking && (bias <= allowed || ratio < 1)
	}
	if v.Halvings > 0 {
		c.earlier, c.least, c.halvings = slices.Clone(now), least, v.Halvings
	} else if needed > 0 {
		v.Share = 2 * needed // The margin only saves a further round.
		if v.Share > 1.0/3 { // A pair costs 1½ paths, and if all are paired, no other run is needed.
			v.Share = 1
		}
	}
	return v
}

// Diverged records that the caller has halved the step because a path diverged.
func (c *Control) Diverged() { c.halvings++ }

// Include returns e with a bias of this size in its error bar.
func Include(e stochastic.Estimate, bias float64) stochastic.Estimate {
	if e.StdErr == 0 {
		e.StdErr = bias
		return e
	}
	wide := series.Allow(e, bias)
	if math.IsInf(wide.DoF, 1) || math.IsNaN(wide.DoF) {
		wide.DoF = e.DoF
	}
	return wide
}
