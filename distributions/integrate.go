package distributions

import (
	"math"
	"slices"
	"sync"

	"github.com/stochastic/stochastic/internal/numeric"
	"github.com/stochastic/stochastic/internal/vec"
	"github.com/stochastic/stochastic/internal/watch"
)

// This file integrates over the quantiles of a distribution with a density.

// depths are the breaks of an integral over a tail, in minus the logarithm of its probability.
var depths = []float64{math.Ln2, 2, 5, 10, 18, 30, 50, 80, 130, 210, 340, 500, 700}

// fineDepths has so many more that no probability of numeric.SeenShare lies between two nodes.
var fineDepths = sync.OnceValue(func() []float64 {
	const step = 0.8 * numeric.PieceShare // The nodes of a piece are not quite even in probability.
	fine := slices.Clone(depths)
	for p := step; p < 0.5; p += step {
		fine = append(fine, -math.Log(p))
	}
	return fine
})

// tailPoint returns the x beyond which the lower or the upper tail has probability exp(−depth).
func tailPoint(law Law, upper bool, depth float64) float64 {
	return inverse(law, math.Exp(-depth), upper)
}

// integrate returns the mean of f(X) for a distribution with a density. It works in the logarithm of each tail's
// probability, which has the same scale for every distribution and no singularity.
func (q quadratureBudget) integrate(law Law, f func(x float64) float64) numeric.Integral {
	// The lower tail takes the negative half of the axis, so that one tolerance serves both.
	var breaks []float64
	for _, depth := range q.depths {
		breaks = append(breaks, math.Ln2-depth, depth-math.Ln2)
	}
	slices.Sort(breaks)
	// The first round of nodes is known beforehand, so it can take its quantiles in a batch.
	var first, points []float64
	if hasSlowQuantiles(law) {
		numeric.Integrate(nil, func(s float64) float64 {
			first = append(first, s)
			return 0
		}, breaks, 1, 0)
		points = tailPoints(q.run, law, first)
	}
	return numeric.Integrate(q.run, func(s float64) float64 {
		depth, x := math.Abs(s)+math.Ln2, 0.0
		if len(first) > 0 && first[0] == s {
			x, first, points = points[0], first[1:], points[1:]
		} else {
			x = tailPoint(law, s > 0, depth)
		}
		return math.Exp(-depth) * f(x)
	}, breaks, 1e-12, q.halvings)
}

// hasSlowQuantiles reports whether they take a search, and so cost more than their interpolation.
func hasSlowQuantiles(law Law) bool {
	switch law.(type) {
	case *Beta, *StudentsT, *F, *Gamma, *ChiSquared, *InverseGaussian:
		return true
	}
	return !isNamed(law)
}

// tailPoints returns the x of each point s on the axis of an integral. It interpolates the distance from the median,
// or from an end that is near, so that an offset costs no accuracy.
func tailPoints(run *watch.Run, law Law, s []float64) []float64 {
	x := make([]float64, len(s))
	median, spread := law.Quantile(0.5), law.Quantile(0.75)-law.Quantile(0.25)
	for _, upper := range [...]bool{false, true} {
		origin := tailPoint(law, upper, inf)
		if !(math.Abs(origin-median) < 4*spread) {
			origin = median
		}
		var places []int
		var p []float64
		for i := range s {
			if (s[i] > 0) == upper {
				places, p = append(places, i), append(p, math.Exp(-math.Abs(s[i])-math.Ln2))
			}
		}
		tail := vec.Ray{Origin: 0, Direction: 1}
		known := map[float64]float64{} // Far out, the distance would lose an x that is close to 0.
		distances := make([]float64, len(p))
		vec.Curve{Split: 1, Below: tail, Above: tail, Lo: -inf, Hi: inf, F: func(p float64) float64 {
			if !run.Live() {
				return nan
			}
			known[p] = inverse(law, p, upper)
			return known[p] - origin
		}}.Apply(distances, p)
		for k, i := range places {
			var exact bool
			x[i], exact = known[p[k]]
			if !exact {
				x[i] = origin + distances[k]
			}
		}
	}
	return x
}
