// Package probability holds the library's one rule for probabilities as people type them.
package probability

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic/internal/fault"
)

// Tolerance is how far from 1 any sum of probabilities may be.
const Tolerance = 1e-9

// AddsUp reports whether the non-negative numbers p, which add up to sum, pass for a law
// on so many outcomes. Those that p does not list are 0.
//
// They pass if the sum is within the Tolerance of 1, or if they could be a law that was
// rounded to three or more decimals, as 0.333, 0.333, 0.333 could.
func AddsUp(p []float64, sum float64, outcomes int) bool {
	if math.Abs(sum-1) <= Tolerance {
		return true
	}
	const finest = 1e12
	scale, positive := 1e3, 0
	for _, x := range p {
		if x > 0 {
			positive++
		}
		for math.Abs(x*scale-math.Round(x*scale)) > 1e-15*x*scale {
			if scale *= 10; scale > finest {
				return false
			}
		}
	}
	rounded := positive
	if sum < 1 {
		// A zero may be a rounded number too, but most zeros of a long row are real ones.
		rounded += max(0, min(outcomes-positive, positive+4))
	}
	return math.Abs(sum-1) <= min(float64(rounded)/(2*scale)+1e-14, 0.5)
}

// Law checks a caller's probabilities, and returns a copy that adds up to 1.
func Law(fail fault.Package, name string, p []float64) ([]float64, error) {
	if err := fail.Weights(name, p); err != nil {
		return nil, err
	}
	sum := floats.SumCompensated(p)
	if !AddsUp(p, sum, len(p)) {
		return nil, fail.Invalid("%s sums to %.12g", name, sum)
	}
	law := make([]float64, len(p))
	for i, x := range p {
		law[i] = math.Abs(x) / sum // not −0
	}
	return law, nil
}
