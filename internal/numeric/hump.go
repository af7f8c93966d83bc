package numeric

import (
	"math"
	"slices"
)

// Peak returns where f is greatest from lo to hi, which may be +Inf, by a golden-section search. The function has a
// single peak, about scale from lo. The search ends once f varies by less than flat over the width returned.
func Peak(f func(float64) float64, lo, hi, scale, flat float64) (x, width float64) {
	reach := max(scale, 0x1p-50*math.Abs(lo))
	for last := math.Inf(-1); lo+reach < hi && reach < 1e307; reach *= 2 {
		y := f(lo + reach)
		if !(y >= last) {
			break
		}
		last = y
	}
	const golden = 0.3819660112501051
	a, b := lo, min(hi, lo+reach)
	x = a + golden*(b-a)
	fa, fx, fb := f(a), f(x), f(b)
	for range 1500 {
		next := x + golden*(b-x)
		if x-a > b-x {
			next = x - golden*(x-a)
		}
		if max(fa, fx, fb)-min(fa, fx, fb) <= flat || next == x {
			break
		}
		switch y := f(next); {
		case next > x && y > fx:
			a, fa, x, fx = x, fx, next, y
		case next > x:
			b, fb = next, y
		case y > fx:
			b, fb, x, fx = x, fx, next, y
		default:
			a, fa = next, y
		}
	}
	return x, b - a
}

// LogHump returns the logarithm of the integral of exp(logf), for a logf as [Peak] takes.
// Neither the integral nor the function need be in the range of a float64.
func LogHump(logf func(float64) float64, lo, hi, scale float64) float64 {
	if !(min(hi, math.MaxFloat64) > lo) {
		return math.Inf(-1)
	}
	peak, width := Peak(logf, lo, hi, scale, 1)
	top, breaks := logf(peak), []float64{peak}
	for _, end := range []float64{lo, hi} {
		for reach, x := width, peak; x != end && reach < 1e307; reach *= 3 {
			x = max(lo, min(peak+math.Copysign(reach, end-peak), hi))
			y := logf(x)
			breaks, top = append(breaks, x), max(top, y)
			if !(y+math.Log(reach/width) > top-38) { // e⁻³⁸ is below 2⁻⁵³.
				break
			}
		}
	}
	if math.IsInf(top, 0) || math.IsNaN(top) {
		return top
	}
	slices.Sort(breaks)
	tolerance := 1e-13 + 4e-16*math.Abs(top) // The logarithms are no more exact than that.
	// Only rounding takes the function far above its top.
	scaled := func(x float64) float64 { return math.Exp(min(logf(x)-top, 50)) }
	return top + math.Log(Integrate(nil, scaled, breaks, tolerance, 100).Value)
}
