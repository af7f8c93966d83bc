package markov

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/series"
)

// Mean estimates the mean of a stationary series from one or more runs of equal length,
// with an error bar that allows for their autocorrelation. It discards each run's warm-up.
//
// The estimate comes with an error wrapping [stochastic.ErrNoConvergence] if a run is worth
// fewer than 50 independent samples, or changes its value fewer than 50 times, or if the runs
// disagree by more than their error bars allow.
func Mean(runs ...[]float64) (stochastic.Estimate, error) {
	if err := checkRuns(runs, 1); err != nil {
		return stochastic.Estimate{}, err
	}
	largest := 0.0
	for _, run := range runs {
		largest = max(largest, floats.Norm(run, math.Inf(1)))
	}
	_, exponent := math.Frexp(largest)
	exponent = max(-1000, min(exponent, 1000))
	var first error
	estimates := make([]stochastic.Estimate, len(runs))
	for k, run := range runs {
		var s series.Series
		scale := math.Ldexp(1, -exponent) // Squares must neither overflow nor underflow.
		for _, x := range run {
			s.Add(x * scale)
		}
		e, err := analyze(&s)
		e.Value, e.StdErr = e.Value/scale, e.StdErr/scale
		estimates[k], first = e, cmp.Or(first, err)
	}
	pooled, err := stochastic.Pool(estimates...)
	if err != nil { // A run of one sample has an infinite error.
		return estimates[0], first
	}
	lo, hi := math.Inf(-1), math.Inf(1) // what lies in every run's interval
	for _, e := range estimates {
		from, to := e.Interval(1 - 1e-3/float64(len(runs)))
		lo, hi = max(lo, from), min(hi, to)
	}
	if lo > hi {
		byValue := func(a, b stochastic.Estimate) int { return cmp.Compare(a.Value, b.Value) }
		least, most := slices.MinFunc(estimates, byValue), slices.MaxFunc(estimates, byValue)
		pooled.StdErr, pooled.DoF = max(pooled.StdErr, most.Value/2-least.Value/2), 1
		first = fail.NoConvergence("the runs disagree: their means range from %v to %v", least, most)
	}
	return pooled, first
}

// analyze returns the mean of a series of one quantity.
func analyze(s *series.Series) (stochastic.Estimate, error) {
	const leastChanges = 50
	a, err := s.Analyze()
	if err = fail.Wrap(err); s.Changes[0] < leastChanges {
		a.Distrust()
		err = fail.NoConvergence("the value changed %d times in %d samples, and an error bar needs %d changes", s.Changes[0], s.Count, leastChanges)
	}
	return a.Mean(0), err
}

func checkRuns(runs [][]float64, leastLength int) error {
	if len(runs) == 0 {
		return fail.Invalid("there are no runs")
	}
	for k, run := range runs {
		if len(run) != len(runs[0]) {
			return fail.Invalid("run %d has %d samples and run 0 has %d; need equal lengths", k, len(run), len(runs[0]))
		}
		if err := fail.Finite("run "+strconv.Itoa(k), run); err != nil {
			return err
		}
	}
	return fail.AtLeast("the length of a run", len(runs[0]), leastLength)
}

// SplitRHat compares the halves of one or more runs of equal length, at least 4. It is near 1
// if they all look like one law; above 1.01 is the usual sign that they have not mixed.
// Discard the warm-up first. A run of odd length loses its middle sample.
//
// It is the rank-normalised form: the larger of the figures for the normal scores of the
// samples and of their distances from the median. So it sees differences of spread too, and
// works for heavy tails. Runs stuck at different values give +Inf. If all samples are equal,
// the error wraps [stochastic.ErrNoConvergence].
func SplitRHat(runs ...[]float64) (float64, error) {
	if err := checkRuns(runs, 4); err != nil {
		return 0, err
	}
	rHat := series.SplitRHat(runs)
	if math.IsNaN(rHat) {
		return math.Inf(1), fail.NoConvergence("every sample is %v, so the runs may be stuck", runs[0][0])
	}
	return rHat, nil
}
