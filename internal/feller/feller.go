// Package feller classifies the boundaries of a one-dimensional diffusion by Feller's tests. It is the one place
// that infers how a caller's function behaves beyond the last point at which it was sampled.
//
// The classes are those of Feller (1952), "The parabolic differential equations and the associated semi-groups of
// transformations". Near a boundary, the scale and speed densities are taken to be powers of the distance, which runs
// to 0 at a finite boundary and to infinity at an open one. Anything steeper shows as a very large exponent.
package feller

import "math"

// Boundary holds the rates at which two quantities fall for each factor of e in the distance toward a boundary.
type Boundary struct {
	// Attraction is that of the scale measure. If it is positive, paths can converge to the boundary.
	Attraction float64

	// Haste is that of distance²/D, the time that it takes to diffuse across the distance.
	Haste float64
}

// Ordinary is a finite boundary at which the coefficients are finite.
var Ordinary = Boundary{Attraction: 1, Haste: 2}

// Free is an infinite boundary with no force toward it or away.
var Free = Boundary{Attraction: -1, Haste: -2}

// Class is one of Feller's four classes.
type Class int

// The classes.
const (
	Natural  Class = iota // It can be neither reached nor left.
	Entrance              // It can be left, but not reached.
	Exit                  // It can be reached, but not left.
	Regular               // It can be reached and left, so it needs a boundary condition.
)

// Class returns the boundary's class.
func (b Boundary) Class() Class {
	switch {
	case b.Haste <= 0:
		return Natural
	case b.Attraction <= 0:
		return Entrance
	case b.Attraction >= b.Haste:
		return Exit
	}
	return Regular
}

// Attainable reports whether the boundary can be reached in a finite time.
func (b Boundary) Attainable() bool { return b.Class() == Exit || b.Class() == Regular }

// The tests turn on whole exponents. One that is known no better than coarsest is no power law at all, and none is
// trusted beyond finest, since positions near a finite boundary keep only half of their digits.
const finest, coarsest = 1e-6, 1e-2

// Exponent returns the rate at which a quantity falls for each factor of e toward a boundary. It takes its
// logarithms at three distances, each a factor of 2 nearer to the boundary than the one before.
// An exponent that cannot be told from a whole number is that number. Steady reports whether it is a power law.
func Exponent(logs [3]float64) (rate float64, steady bool) {
	before, rate := (logs[0]-logs[1])/math.Ln2, (logs[1]-logs[2])/math.Ln2
	// If a correction fades as the square root of the distance or faster, about two such changes are still to come.
	doubt := finest + 2*math.Abs(rate-before)
	if whole := math.Round(rate); math.Abs(rate-whole) <= min(doubt, coarsest) {
		rate = whole
	}
	return rate, doubt <= coarsest
}

// Integrable reports whether the integral of exp(logDensity) converges at an end, which may be infinite.
// It samples the function no nearer to that end than last, which should be as near as it can be trusted.
func Integrable(logDensity func(x float64) float64, last, end float64) bool {
	var logs [3]float64
	for k, factor := range [3]float64{4, 2, 1} {
		x := end + (last-end)*factor
		distance := x - end
		if math.IsInf(end, 0) {
			x = last / factor
			distance = x
		}
		logs[k] = logDensity(x) + math.Log(math.Abs(distance))
	}
	rate, _ := Exponent(logs)
	return rate > 0 || math.IsInf(logs[2], -1)
}
