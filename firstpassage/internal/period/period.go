// Package period finds the period of a function that can only be sampled.
package period

import (
	"math"
	"slices"

	"github.com/stochastic/stochastic/internal/numeric"
	"github.com/stochastic/stochastic/internal/watch"
)

const (
	// maxCrossings is how often a function may rise through one level in a period.
	maxCrossings = 32

	// A period that is measured over so many has all its digits, unless the function has lost 20 bits to rounding.
	maxCount = 1 << 20
)

// Find returns the period of f, or 0 if it has none, is constant, or the run has stopped. The places are increasing,
// resolve f, and span at least four periods. The candidates come from the points at which f rises through a level.
// Each is tried up to 2²⁰ periods on, but f is not called past farthest.
func Find(run *watch.Run, f func(float64) float64, places []float64, farthest float64) float64 {
	levels := make([]float64, len(places))
	for i := 0; i < len(places) && run.Live(); i++ {
		levels[i] = f(places[i])
	}
	if len(places) == 0 {
		return 0
	}
	// The golden section is no value at which a symmetric function is flat.
	level := (2-math.Phi)*slices.Min(levels) + (math.Phi-1)*slices.Max(levels)
	crossing := func(lo, hi float64) float64 {
		return numeric.Root(func(x float64) float64 {
			if !run.Live() {
				return 0
			}
			return f(x) - level
		}, lo, hi, 0)
	}
	first, crossings := 0.0, 0
	for i := 1; i < len(places) && crossings <= maxCrossings; i++ {
		if !(levels[i-1] < level && levels[i] >= level) {
			continue
		}
		at := crossing(places[i-1], places[i])
		crossings++
		if crossings == 1 {
			first = at
			continue
		}
		step := at - first
		if first+3*step > farthest {
			break
		}
		for count := 2.0; repeats(run, f, first, step, count); count *= 2 {
			guess := first + count*step
			step = (crossing(guess-step/maxCount, guess+step/maxCount) - first) / count
			if count == maxCount || first+(2*count+1)*step > farthest {
				return step
			}
		}
	}
	return 0
}

// repeats reports whether f over one step from x is the same so many steps on, but for the rounding of its argument.
func repeats(run *watch.Run, f func(float64) float64, x, step, count float64) bool {
	const samples, steepest = 16, 100 // the slope of f that is allowed for, in its size for each step
	var change, size float64
	for k := 2 - math.Phi; k < samples && run.Live(); k++ {
		y := f(x + step*k/samples)
		change, size = change+math.Abs(f(x+step*k/samples+count*step)-y), size+math.Abs(y)
	}
	return run.Live() && change <= steepest*0x1p-52*(count+1)*(1+math.Abs(x/step)/samples)*size
}
