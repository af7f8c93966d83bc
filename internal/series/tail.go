package series

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/fault"
	"github.com/stochastic/stochastic/internal/vec"
)

// TailLength is the most values that the fit of a tail uses.
const TailLength = 255

// shortestTail is the fewest values whose k has a standard error of ⅓ or less.
const shortestTail = 9

// heaviestTail is the largest Pareto k at which a mean can be trusted.
const heaviestTail = 0.7

// Tails keeps the largest and the smallest values of a sample. What it finds does not depend on their order.
type Tails struct {
	Length int // of each tail
	// Sides holds candidates for the Length+1 largest values, and for those of the negated sample.
	Sides [2][]float64

	floors [2]float64 // what a candidate must exceed, once a side has been cut back
	cut    [2]bool
}

// TailsFor returns empty tails, no longer than most, that keep just enough of a sample of this size.
func TailsFor(size, most int) Tails { return Tails{Length: min(tailLength(float64(size)), most)} }

func tailLength(size float64) int { return int(min(size/5, 3*math.Sqrt(size))) }

// Add takes in values. It never changes an entry that is already in Sides, so an earlier copy stays whole.
func (t *Tails) Add(values []float64) {
	t.offer(0, 1, values)
	t.offer(1, -1, values)
}

// Detach gives t its own room to grow in, if it is a copy.
func (t *Tails) Detach() { t.Sides = [2][]float64{slices.Clip(t.Sides[0]), slices.Clip(t.Sides[1])} }

// Merge takes in the values that u has gathered.
func (t *Tails) Merge(u Tails) {
	t.offer(0, 1, u.Sides[0])
	t.offer(1, 1, u.Sides[1])
}

func (t *Tails) offer(side int, sign float64, values []float64) {
	kept, floor := t.Sides[side], math.Inf(-1)
	if t.cut[side] {
		floor = t.floors[side]
	}
	for _, x := range values {
		x *= sign
		if x <= floor {
			continue
		}
		kept = append(kept, x)
		if len(kept) > 2*t.Length+1 {
			kept = largest(kept, t.Length+1)
			floor = slices.Min(kept)
			t.floors[side], t.cut[side] = floor, true
		}
	}
	t.Sides[side] = kept
}

// largest returns a copy of the n largest entries of x in no order, by Hoare's selection.
func largest(x []float64, n int) []float64 {
	x = slices.Clone(x)
	for lo, hi := 0, len(x)-1; lo < hi; {
		pivot, i, j := x[n-1], lo, hi
		for i <= j {
			for x[i] > pivot {
				i++
			}
			for x[j] < pivot {
				j--
			}
			if i <= j {
				x[i], x[j] = x[j], x[i]
				i, j = i+1, j-1
			}
		}
		if j < n-1 {
			lo = i
		}
		if n-1 < i {
			hi = j
		}
	}
	return x[:n]
}

// judge allows for a heavy tail in the mean of a sample of this shape, where a few values carry the variance.
// It fits a generalised Pareto distribution to the tail on the side of the skew, as in the Pareto k diagnostic
// of Vehtari, Simpson, Gelman, Yao and Gabry (2024), "Pareto smoothed importance sampling",
// and allows for being one of so many tests.
//
// From k = ⅓ on there is no third moment for the correction of skew to rest on. The error of the mean then has
// the tail of the values, as Student's distribution on 1/k degrees of freedom does. Past those authors' limit of
// 0.7, the mean rests on values larger than any that were seen. Only a k that is surely past it is refused, since
// the runs that pass a nearer test are those that missed their large values.
func (t *Tails) judge(e stochastic.Estimate, s shape, tests int) (stochastic.Estimate, error) {
	excesses := t.excesses(s)
	// An exponential tail's deviation equals its mean, and a heavier one's is more.
	if mean, variance := stat.PopMeanVariance(excesses, nil); !(variance > mean*mean) {
		return e, nil
	}
	k := paretoShape(excesses)
	// This is the chance of so large a k from a tail of another shape. Its standard error is (1 + shape)/√length.
	chance := func(shape float64) float64 {
		return math.Erfc((k-shape)/(1+shape)*math.Sqrt(float64(len(excesses))/2)) / 2
	}
	if chance(heaviestTail) < 0.01/float64(tests) {
		return Distrust(e, 1), fault.Internal.NoConvergence("about %.0f values carry the variance, and the "+
			"tail is heavy (Pareto k = %.2f), so the mean may rest on larger ones than were seen: "+
			"use far more samples", s.episodes(), k)
	}
	if k > 1./3 && chance(0) < 0.05 {
		e.DoF = min(e.DoF, max(1, 1/k))
	}
	return e, nil
}

// excesses returns how far the values of the tail lie past its start, in order, or nothing if it does not matter.
func (t *Tails) excesses(s shape) []float64 {
	if !s.sparse() {
		return nil
	}
	side := t.Sides[0]
	if s.third < 0 {
		side = t.Sides[1]
	}
	length := min(tailLength(s.count), t.Length, len(side)-1)
	if length < shortestTail {
		return nil
	}
	return excessesOf(side, length)
}

// paretoShape estimates the shape k of a generalised Pareto distribution from two or more sorted positive values,
// by the method of Zhang and Stephens (2009), "A new and efficient estimation method for the generalized Pareto
// distribution": the posterior mean of θ = k/scale over a grid. Moments of order 1/k and more are infinite.
func paretoShape(x []float64) float64 {
	n := float64(len(x))
	terms := make([]float64, len(x))
	shapeAt := func(theta float64) float64 {
		vec.Log1p(terms, floats.ScaleTo(terms, theta, x))
		return vec.Sum(terms) / n
	}
	points := 20 + int(math.Sqrt(n))
	thetas, logs := make([]float64, points), make([]float64, points)
	top, quartile := x[len(x)-1], x[max(0, int(n/4+0.5)-1)]
	for j := range thetas {
		thetas[j] = (math.Sqrt(float64(points)/(float64(j)+0.5))-1)/(3*quartile) - 1/top
		k := shapeAt(thetas[j])
		logs[j] = n * (math.Log(thetas[j]/k) - k - 1)
		if math.IsNaN(logs[j]) {
			logs[j] = math.Inf(-1)
		}
	}
	var sum, total float64
	best := slices.Max(logs)
	for j, theta := range thetas {
		weight := math.Exp(logs[j] - best)
		sum, total = sum+weight*theta, total+weight
	}
	return shapeAt(sum / total)
}
