package numeric

import "math"

// Quantile returns the time at which a law of positive times reaches a probability 0 < p < 1,
// or +Inf if it never does. It inverts the smaller tail, and starts from a typical time.
func Quantile(p, typical float64, logCDF, logSurvival func(t float64) float64) float64 {
	miss := func(t float64) float64 { return logCDF(t) - math.Log(p) }
	if p > 0.5 {
		miss = func(t float64) float64 { return math.Log(1-p) - logSurvival(t) }
	}
	lo, hi := typical, typical
	for factor := 2.0; miss(hi) < 0; factor *= factor {
		if hi == math.MaxFloat64 {
			return math.Inf(1)
		}
		lo, hi = hi, min(hi*factor, math.MaxFloat64)
	}
	for factor := 2.0; lo > 0 && miss(lo) > 0; factor *= factor {
		lo, hi = lo/factor, lo
	}
	return Root(miss, lo, hi, 1e-13)
}
