package structure

import "math"

// MostShrinkage bounds the factor by which an extrapolation may shrink a probability or a variance, which keeps it
// positive.
const MostShrinkage = 100

// converge runs the EM algorithm on a fixed tree until a cycle gains less than the tolerance, and returns the
// parameters with their mean log-likelihood. A cycle takes two steps and extrapolates along them, by the SQUAREM method
// of Varadhan and Roland (2008), "Simple and globally convergent methods for accelerating the convergence of any EM
// algorithm". It falls back on the plain steps where that would lose likelihood.
func converge(data Data, parent []int, params []float64, tolerance float64) ([]float64, float64, error) {
	step, err := data.On(parent)
	if err != nil {
		return nil, 0, err
	}
	first, before, err := step(params)
	if err != nil {
		return nil, 0, err
	}
	// Steps of equal length would ask for an endless leap. So a bound on it grows fourfold with each success, and
	// shrinks with each failure, as in the R package SQUAREM.
	for longest := 4.0; ; {
		second, between, err := step(first)
		if err != nil {
			return nil, 0, err
		}
		if !(between-before > tolerance) {
			return second, between, nil
		}
		leap, length := extrapolate(params, first, second, longest)
		data.Confine(leap, second)
		next, after, err := step(leap)
		if err != nil {
			return nil, 0, err
		}
		if after >= between {
			longest = max(longest, 4*length)
		} else {
			leap, longest = second, max(1, length/4)
			next, after, err = step(leap)
		}
		if err != nil || !(after-before > tolerance) {
			return next, after, err
		}
		params, first, before = leap, next, after
	}
}

// extrapolate returns the limit of a sequence that starts with three vectors and converges geometrically, and the
// length of the leap to it. A length of 1 gives the third vector.
func extrapolate(start, first, second []float64, longest float64) (leap []float64, length float64) {
	var speed, bend float64
	for i, x := range start {
		r, v := first[i]-x, second[i]-2*first[i]+x
		speed, bend = speed+r*r, bend+v*v
	}
	length = 1
	if speed > bend {
		length = min(longest, math.Sqrt(speed/bend))
	}
	leap = make([]float64, len(start))
	for i, x := range start {
		leap[i] = x + 2*length*(first[i]-x) + length*length*(second[i]-2*first[i]+x)
	}
	return leap, length
}
