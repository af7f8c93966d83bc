package special

import "math"

// Skellam returns the probability that a Poisson count of mean up exceeds one of mean down by a
// whole n. For equal means x/2 that is e⁻ˣIₙ(x), the scaled modified Bessel function.
//
// The terms of the sum form a bell, so a wide one is sampled at a stride, and the time is bounded.
func Skellam(n, up, down float64) Scaled {
	if n < 0 {
		n, up, down = -n, down, up
	}
	if up == 0 {
		return Scaled{max(0, 1-n), -down}
	}
	logMass := func(mean, k, offset float64) float64 { // at k + offset, whose sum may be rounded
		at := k + offset
		if at == 0 {
			return -mean
		}
		return -Stirling(at) - Deviance(at, mean, 1, mean-k-offset) - math.Log(at)/2 - LogSqrt2Pi
	}
	if down == 0 {
		return Scaled{1, logMass(up, n, 0)}
	}
	middle := math.Sqrt(up) * math.Sqrt(down)
	if up == down {
		middle = up
	}
	peak := math.Floor(middle * (middle / (math.Hypot(n/2, middle) + n/2)))
	stride := max(1, math.Floor(math.Sqrt(peak)/4))
	logTerm := func(offset float64) float64 { return logMass(down, peak, offset) + logMass(up, peak, offset+n) }
	top, sum := logTerm(0), 1.0
	for j := -40.0; j <= 60; j++ {
		if j != 0 && peak+j*stride >= 0 {
			sum += math.Exp(min(logTerm(j*stride)-top, 5)) // Only rounding could pass that bound.
		}
	}
	return Scaled{sum * stride, top}
}
