// Package portable has elementary functions that return the same bits on every
// CPU, which those of package math do not. They decide acceptance thresholds, so
// that a seed gives the same run everywhere.
//
// Each product is converted with float64(), which stops the compiler from fusing
// it with the addition that follows.
package portable

import "math"

// ln2High has enough trailing zero bits for its product with an exponent to be exact.
const (
	ln2High = 0x1.62e42feep-1
	ln2Low  = math.Ln2 - ln2High
)

// Exp returns eˣ, to within 2 units in the last place.
func Exp(x float64) float64 {
	switch {
	case x < -746:
		return 0
	case !(x < 710):
		return x * math.MaxFloat64 // +Inf or NaN
	}
	// eˣ = 2ᵏ·eʳ with |r| ≤ ln(2)/2, where the series ends below 2⁻⁵⁷.
	k := math.Floor(float64(x*math.Log2E) + 0.5)
	r := x - float64(k*ln2High) - float64(k*ln2Low)
	sum := 0.0
	for _, c := range [...]float64{
		1.0 / 6227020800, 1.0 / 479001600, 1.0 / 39916800, 1.0 / 3628800, 1.0 / 362880, 1.0 / 40320,
		1.0 / 5040, 1.0 / 720, 1.0 / 120, 1.0 / 24, 1.0 / 6, 1.0 / 2, 1, 1,
	} {
		sum = float64(sum*r) + c
	}
	return math.Ldexp(sum, int(k))
}
