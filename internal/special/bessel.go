package special

import "math"

// BesselI returns e⁻ˣIₙ(x), the scaled modified Bessel function, for a whole n ≥ 0 and x ≥ 0.
//
// It is the probability that one Poisson count of mean x/2 exceeds another by n. The terms of
// that sum form a bell, so a wide one is sampled at a stride, and the time is bounded.
func BesselI(n, x float64) Scaled {
	if x == 0 {
		return Scaled{max(0, 1-n), 0}
	}
	logMass := func(k, offset float64) float64 { // at k + offset, whose sum may be rounded
		if k+offset == 0 {
			return -x / 2
		}
		at := k + offset
		return -Stirling(at) - Deviance(at, x, 0.5, x/2-k-offset) - math.Log(at)/2 - LogSqrt2Pi
	}
	peak := math.Floor(x / 2 * (x / (math.Hypot(n, x) + n)))
	stride := max(1, math.Floor(math.Sqrt(peak)/4))
	logTerm := func(offset float64) float64 { return logMass(peak, offset) + logMass(peak, offset+n) }
	top, sum := logTerm(0), 1.0
	for j := -40.0; j <= 60; j++ {
		if j != 0 && peak+j*stride >= 0 {
			sum += math.Exp(min(logTerm(j*stride)-top, 5)) // Only rounding could pass that bound.
		}
	}
	return Scaled{sum * stride, top}
}
