package distributions

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic/internal/fault"
	"github.com/stochastic/stochastic/internal/numeric"
	"github.com/stochastic/stochastic/internal/special"
)

// sum is the law of X + Y, where Y has a density. X is a *Finite, or has a density and is no sum.
type sum struct {
	x, y           Law
	xMarks, yMarks func() []float64
}

func newSum(x, y Law) *sum {
	marks := func(law Law) func() []float64 {
		return sync.OnceValue(func() (points []float64) {
			for _, depth := range append(depths[:len(depths):len(depths)], inf) {
				points = append(points, tailPoint(law, false, depth), tailPoint(law, true, depth))
			}
			return points
		})
	}
	return &sum{x, y, marks(x), marks(y)}
}

// nesting returns how many sums a law is made of.
func nesting(law Law) int {
	switch d := law.(type) {
	case *sum:
		return 1 + nesting(d.y)
	case negated:
		return nesting(d.Law)
	}
	return 0
}

// over returns the mean of f(z − X) for X from lo to hi. The marks are points where f changes quickly.
func over(x Law, f func(float64) float64, z, lo, hi float64, marks func() []float64) float64 {
	shifted := func(at float64) float64 { return min(f(z-at), math.MaxFloat64) }
	if finite, ok := x.(*Finite); ok {
		return finite.expect(shifted)
	}
	points := slices.Clone(marks())
	for i := range points {
		points[i] = z - points[i]
	}
	return integrate(x, shifted, lo, hi, points).Value
}

func (d *sum) Prob(z float64) float64 {
	if _, isFinite := d.x.(*Finite); !fault.IsFinite(z) {
		return d.y.Prob(z)
	} else if isFinite || nesting(d.y) > 0 {
		return over(d.x, d.y.Prob, z, -inf, inf, d.yMarks)
	}
	// Integrate over whichever term is the nearer to 0, so that the other is not rounded away or singular.
	lo, hi := -inf, z/2
	if z < 0 {
		lo, hi = z/2, inf
	}
	return over(d.x, d.y.Prob, z, lo, hi, d.yMarks) + over(d.y, d.x.Prob, z, lo, hi, d.xMarks)
}

func (d *sum) side(z float64, f func(float64) float64) float64 {
	if !fault.IsFinite(z) {
		return f(z)
	}
	return min(1, over(d.x, f, z, -inf, inf, d.yMarks))
}

// sides returns the two tails, of which it integrates the smaller.
func (d *sum) sides(z float64) (below, above float64) {
	if below = d.side(z, d.y.CDF); !(below > 0.9) {
		return below, 1 - below
	}
	above = d.side(z, d.y.Survival)
	return 1 - above, above
}

func (d *sum) LogProb(z float64) float64 { return special.Log(d.Prob(z)) }

func (d *sum) CDF(z float64) float64 { below, _ := d.sides(z); return below }

func (d *sum) LogCDF(z float64) float64 { return logOf(d.sides(z)) }

func (d *sum) Survival(z float64) float64 { _, above := d.sides(z); return above }

func (d *sum) LogSurvival(z float64) float64 {
	below, above := d.sides(z)
	return logOf(above, below)
}

func (d *sum) Quantile(p float64) float64 { return d.invert(p, special.Lower) }

func (d *sum) InverseSurvival(p float64) float64 { return d.invert(p, special.Upper) }

func (d *sum) invert(p float64, upper bool) float64 {
	if p > 0.5 && p <= 1 {
		p, upper = 1-p, !upper
	}
	if !isProbability(p) {
		return nan
	}
	// The sum's tail is at most that of either term, and at least that of both.
	depth := -special.Log(p)
	both := func(depth float64) float64 { return tailPoint(d.x, upper, depth) + tailPoint(d.y, upper, depth) }
	lo, hi, tail, sign := both(depth+math.Ln2), both(depth/2), d.y.CDF, 1.0
	if p == 0 {
		return lo
	}
	if upper {
		lo, hi, tail, sign = hi, lo, d.y.Survival, -1
	}
	return numeric.Root(func(z float64) float64 { return sign * (special.Log(d.side(z, tail)) + depth) }, lo, hi, 1e-13)
}

func (d *sum) Mean() float64 { return d.x.Mean() + d.y.Mean() }

func (d *sum) Variance() float64 { return d.x.Variance() + d.y.Variance() }

func (d *sum) Fill(dst []float64, src rand.Source) {
	d.x.Fill(dst, src)
	other := make([]float64, min(len(dst), 1<<14))
	for block := range slices.Chunk(dst, 1<<14) {
		d.y.Fill(other[:len(block)], src)
		floats.Add(block, other[:len(block)])
	}
}

// negated is the law of −X, where X has a density.
type negated struct{ Law }

func (d negated) Prob(x float64) float64            { return d.Law.Prob(-x) }
func (d negated) LogProb(x float64) float64         { return d.Law.LogProb(-x) }
func (d negated) CDF(x float64) float64             { return d.Law.Survival(-x) }
func (d negated) LogCDF(x float64) float64          { return d.Law.LogSurvival(-x) }
func (d negated) Survival(x float64) float64        { return d.Law.CDF(-x) }
func (d negated) LogSurvival(x float64) float64     { return d.Law.LogCDF(-x) }
func (d negated) Quantile(p float64) float64        { return -d.Law.InverseSurvival(p) }
func (d negated) InverseSurvival(p float64) float64 { return -d.Law.Quantile(p) }
func (d negated) Mean() float64                     { return -d.Law.Mean() }

func (d negated) Fill(dst []float64, src rand.Source) {
	d.Law.Fill(dst, src)
	floats.Scale(-1, dst)
}
