// Package general solves the queues in which one of the three times, of arrival, service or patience, has a general
// distribution and the others are exponential: G/M/c, M/G/1 and M/M/c+G.
package general

import (
	"math"
	"slices"
	"sort"

	"github.com/stochastic/stochastic/internal/fault"
	"github.com/stochastic/stochastic/internal/numeric"
	"github.com/stochastic/stochastic/internal/rng"
	"github.com/stochastic/stochastic/internal/watch"
)

// Law is what the formulas need of a distribution of times.
type Law interface {
	Prob(x float64) float64
	CDF(x float64) float64
	Survival(x float64) float64
	Quantile(p float64) float64
	Mean() float64
}

// Curve is a distribution's survival function, cut into pieces on which it is a polynomial to within rounding.
// The function never rises, and a piece is sampled at both ends, so no step can hide.
type Curve struct {
	Law
	breaks         []float64
	heights        []float64 // at each break
	before, beyond []float64 // the area under the curve on each side of each break
	roof           []float64 // the area, up to each break, under the steps that keep each piece's first height
}

const maxPieces = 1 << 18

// atoms returns the point masses that a distribution lists, in order.
func atoms(law Law) (values, probs []float64) {
	switch listed := law.(type) {
	case interface{ Values() (_, _ []float64) }:
		return listed.Values()
	case interface{ Atoms() (_, _ []float64) }:
		return listed.Atoms()
	}
	return nil, nil
}

// NewCurve refuses a distribution that is not one of times, or that is too rough to integrate.
func NewCurve(run *watch.Run, law Law) (*Curve, error) {
	if least := law.Quantile(0); !(least >= 0) {
		return nil, fault.Internal.Invalid("a distribution of times reaches down to %v", least)
	}
	c, mean := &Curve{Law: law, breaks: []float64{0}}, law.Mean()
	steps, _ := atoms(law)
	for lo := 0.0; law.Survival(lo) > 0 && lo < 1e100*mean; lo = c.end() {
		hi := max(mean, 2*lo)
		if next := sort.SearchFloat64s(steps, math.Nextafter(lo, hi)); next < len(steps) {
			hi = min(hi, steps[next])
		}
		if !c.extend(run, hi, mean) {
			if !run.Live() {
				return nil, run.Err()
			}
			return nil, fault.Internal.Invalid("a distribution is too rough to integrate; simulate instead")
		}
	}
	count := len(c.breaks)
	c.heights, c.before, c.beyond = make([]float64, count), make([]float64, count), make([]float64, count)
	for i, x := range c.breaks {
		c.heights[i] = law.Survival(x)
	}
	c.roof = make([]float64, count)
	for i := range count - 1 {
		c.roof[i+1] = c.roof[i] + c.heights[i]*(c.breaks[i+1]-c.breaks[i])
		c.beyond[i] = c.area(i, c.breaks[i], c.breaks[i+1])
		c.before[i+1] = c.before[i] + c.beyond[i]
	}
	if c.heights[count-1]*c.end() > 1e-14*mean { // The tail is so heavy that some of the mean lies further out.
		c.beyond[count-1] = max(0, mean-c.before[count-1])
	}
	for i := count - 2; i >= 0; i-- {
		c.beyond[i] += c.beyond[i+1]
	}
	return c, run.Err()
}

func (c *Curve) end() float64 { return c.breaks[len(c.breaks)-1] }

// extend adds pieces up to hi, and reports whether it could.
func (c *Curve) extend(run *watch.Run, hi, mean float64) bool {
	lo := c.end()
	panel := c.sample(lo, hi)
	if panel.Roughness()*(hi-lo) <= (1e-13*panel[0]+1e-300)*max(hi, mean) || math.Nextafter(lo, hi) == hi {
		c.breaks = append(c.breaks, hi)
		return len(c.breaks) < maxPieces && run.Live()
	}
	return !math.IsNaN(panel.Roughness()) && c.extend(run, lo+(hi-lo)/2, mean) && c.extend(run, hi, mean)
}

// nodes is [numeric.Nodes], but stays short of hi, where a step may be.
func nodes(lo, hi float64, f func(x, weight float64)) {
	last := math.Nextafter(hi, lo)
	numeric.Nodes(lo, hi, func(x, weight float64) { f(min(x, last), weight) })
}

// piece returns the index of the last break at or below x ≥ 0.
func (c *Curve) piece(x float64) int {
	i, found := slices.BinarySearch(c.breaks, x)
	if found {
		return i
	}
	return i - 1
}

// next returns the first break above x, or +Inf.
func (c *Curve) next(x float64) float64 {
	if i := c.piece(x) + 1; i < len(c.breaks) {
		return c.breaks[i]
	}
	return math.Inf(1)
}

// each calls f on the nodes and weights of a rule from lo to hi, which heeds the breaks.
func (c *Curve) each(lo, hi float64, f func(x, weight float64)) {
	for lo < hi {
		to := min(hi, c.next(lo))
		nodes(lo, to, f)
		lo = to
	}
}

// eachWithArea is each, and also passes the area up to the node. It reads the curve once at each node.
func (c *Curve) eachWithArea(lo, hi float64, f func(x, weight, area float64)) {
	for lo < hi {
		to := min(hi, c.next(lo))
		heights := c.sample(lo, to)
		before, areas, node := c.upTo(lo), heights.Integral(to-lo), 0
		nodes(lo, to, func(x, weight float64) {
			f(x, weight, before+areas[node])
			node++
		})
		lo = to
	}
}

// sample returns the curve at the nodes from lo to hi.
func (c *Curve) sample(lo, hi float64) (heights numeric.Panel) {
	node := 0
	nodes(lo, hi, func(x, _ float64) {
		heights[node] = c.Survival(x)
		node++
	})
	return heights
}

// area returns that under the curve from lo to hi, within piece i.
func (c *Curve) area(i int, lo, hi float64) (sum float64) {
	if c.Survival(math.Nextafter(hi, lo)) == c.heights[i] {
		return c.heights[i] * (hi - lo)
	}
	nodes(lo, hi, func(x, weight float64) { sum += weight * c.Survival(x) })
	return sum
}

// upTo returns the area up to x, which is the mean of the lesser of x and the time.
func (c *Curve) upTo(x float64) float64 {
	i := c.piece(x)
	return c.before[i] + c.area(i, c.breaks[i], x)
}

// from returns the area from x on.
func (c *Curve) from(x float64) float64 {
	i := c.piece(x)
	if i == len(c.breaks)-1 {
		return c.beyond[i]
	}
	return c.area(i, x, c.breaks[i+1]) + c.beyond[i+1]
}

// thirdMoment returns the mean cube of the time. If its integral has not settled by the end of the curve,
// it is +Inf where that still grows, and otherwise NaN.
func (c *Curve) thirdMoment() (sum float64) {
	weighted := func(x float64) float64 { return 3 * c.Survival(x) * x * x }
	reach := c.breaks[sort.Search(len(c.breaks)-1, func(i int) bool { return c.heights[i] < 1e-290 })]
	c.each(0, reach, func(x, w float64) { sum += w * weighted(x) })
	switch last := reach * weighted(reach); {
	case last > 1e-9*sum && last > (1-1e-9)*reach/2*weighted(reach/2):
		return math.Inf(1)
	case last > 1e-9*sum:
		return math.NaN()
	}
	return sum
}

// residual draws a residual time, whose density is in proportion to the curve, by rejection under the roof.
// What lies past the end of the curve is put there.
func (c *Curve) residual(s *rng.Stream) float64 {
	last := len(c.breaks) - 1
	for {
		i := sort.SearchFloat64s(c.roof[1:], rng.Unit(s.Uint64())*(c.roof[last]+c.beyond[last]))
		if i == last {
			return c.end()
		}
		x := c.breaks[i] + rng.Unit(s.Uint64())*(c.breaks[i+1]-c.breaks[i])
		if height := rng.Unit(s.Uint64()) * c.heights[i]; height <= c.heights[i+1] || height <= c.Survival(x) {
			return x
		}
	}
}
