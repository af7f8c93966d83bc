package special

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// Climb returns the t at which a variable with a log-concave density has a lower side of exp(logP), from a guess.
// The function gives the logarithms of that side and of the density, and the slope of the latter.
//
// It runs Halley's method (Gander, 1985, "On Halley's iteration method") on the logarithm of the side. That curve is
// concave, so the steps come to the root from one side. The variable is a logarithm, so a root past ±3000 is returned
// as infinite.
func Climb(logP, t float64, at func(t float64) (logSide, logDensity, tilt float64)) float64 {
	const limit = 3000
	t = max(-limit, min(t, limit))
	lo, hi := math.Inf(-1), math.Inf(1)
	for range 200 {
		logSide, logDensity, tilt := at(t)
		miss := logP - logSide
		switch {
		case miss == 0:
			return t
		case math.Abs(t) == limit && miss*t > 0:
			return t * math.Inf(1)
		case miss > 0:
			lo = t
		default:
			hi = t
		}
		slope := math.Exp(logDensity - logSide)
		step := miss / slope
		bend := step * (tilt - slope) / 2
		if math.Abs(bend) < 0.5 {
			step /= 1 + bend
		}
		if math.Abs(bend) < 1e-5 && math.Abs(step) < 1e-5 {
			return t + step
		}
		next := max(-limit, min(t+step, limit))
		if !(next > lo && next < hi) || logSide < -1e12 { // So far out, the slope is lost to rounding.
			next = max(lo, -limit)/2 + min(hi, limit)/2
		}
		if next == t {
			break
		}
		t = next
	}
	return t
}

// NormalQuantile returns the standard normal quantile, or NaN unless p is a probability.
func NormalQuantile(p float64) float64 {
	switch {
	case p >= 0x1p-1022 && p <= 1 || p == 0:
		return mathext.NormalQuantile(p)
	case p > 0 && p < 1: // gonum takes a logarithm that is wrong here.
		return Climb(Log(p), -38, func(z float64) (logSide, logDensity, tilt float64) {
			return Normal(z).Log(), -z*z/2 - LogSqrt2Pi, -z
		})
	}
	return math.NaN()
}
