package special

import "math"

// LogAdd returns ln(eˣ + eʸ).
func LogAdd(x, y float64) float64 {
	if x < y {
		x, y = y, x
	}
	if math.IsInf(y, -1) || math.IsInf(x, 1) {
		return x
	}
	return x + math.Log1p(math.Exp(y-x))
}

// Faded returns the integral of exp(−rate·s) from 0 to t, for a rate of either sign or 0.
func Faded(rate, t float64) float64 {
	if x := rate * t; rate != 0 && math.Abs(x) > 0x1p-60 {
		return -math.Expm1(-x) / rate
	}
	return t
}

// ExpRest returns (e⁻ˣ − 1 + x)/x², which is ½ at 0.
func ExpRest(x float64) float64 {
	if math.Abs(x) > 0.5 {
		return (math.Expm1(-x)/x + 1) / x
	}
	sum := 1.0
	for k := 16.0; k > 2; k-- {
		sum = 1 - x*sum/k
	}
	return sum / 2
}
