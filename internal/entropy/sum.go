package entropy

import "math"

// Sum is a running total with twice the precision of a float64. It may become infinite.
type Sum struct{ Hi, Lo float64 }

// Add adds x.
func (s *Sum) Add(x float64) { *s = s.plus(x) }

// plus is Add for a loop that should keep the sum in registers.
func (s Sum) plus(x float64) Sum {
	hi := s.Hi + x
	if part := hi - s.Hi; hi <= math.MaxFloat64 && hi >= -math.MaxFloat64 {
		s.Lo += (s.Hi - (hi - part)) + (x - part)
	}
	return Sum{hi, s.Lo}
}

// Value returns the total, rounded.
func (s Sum) Value() float64 { return s.Hi + s.Lo }

// Total returns the sum of x.
func Total(x []float64) (s Sum) {
	for _, term := range x {
		s = s.plus(term)
	}
	return s
}

// cross returns a·b − c·d, with an error of about 2⁻¹⁰⁴·a·b beyond its rounding.
// The conversions keep the compiler from fusing one product and not its twin.
func cross(a, b Sum, c float64, d Sum) float64 {
	left, right := float64(a.Hi*b.Hi), float64(c*d.Hi)
	low := math.FMA(a.Hi, b.Hi, -left) - math.FMA(c, d.Hi, -right)
	return (left - right) + low + (float64(a.Hi*b.Lo) + float64(a.Lo*b.Value()) - float64(c*d.Lo))
}

// Scaled returns a copy of some weights, times a power of two that puts the largest near 1
// if it was far from it. That keeps their ratios exact and their sum finite.
func Scaled(weights []float64) []float64 {
	top := 0.0
	for _, w := range weights {
		if w > top {
			top = w
		}
	}
	_, exponent := math.Frexp(top)
	if -20 < exponent && exponent < 20 {
		exponent = 0
	}
	scaled := make([]float64, len(weights))
	first, second := math.Ldexp(1, -exponent/2), math.Ldexp(1, exponent/2-exponent) // One factor could overflow.
	for i, w := range weights {
		scaled[i] = math.Abs(w) * first * second // not −0
	}
	return scaled
}
