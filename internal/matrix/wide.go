package matrix

import "math"

// Wide is a non-negative number with the precision of a float64 and no practical limit
// to its range. The zero value is 0.
type Wide struct {
	fraction float64 // 0, or from 2⁻²⁵⁶ to 2²⁵⁶
	scale    int     // the power of 2⁵¹² that multiplies it
}

// NewWide converts a finite x ≥ 0.
func NewWide(x float64) Wide { return Wide{x, 0}.balance().balance() }

func (w Wide) balance() Wide {
	switch {
	case w.fraction >= 0x1p256:
		return Wide{w.fraction * 0x1p-512, w.scale + 1}
	case w.fraction < 0x1p-256 && w.fraction != 0:
		return Wide{w.fraction * 0x1p512, w.scale - 1}
	}
	return w
}

// Float returns the nearest float64, which may be 0 or +Inf.
func (w Wide) Float() float64 {
	if w.scale == 0 {
		return w.fraction
	}
	return math.Ldexp(w.fraction, 512*max(-4, min(w.scale, 4)))
}

// Log returns the natural logarithm.
func (w Wide) Log() float64 { return math.Log(w.fraction) + float64(w.scale)*(512*math.Ln2) }

// Mul returns w·v.
func (w Wide) Mul(v Wide) Wide { return Wide{w.fraction * v.fraction, w.scale + v.scale}.balance() }

// Div returns w/v, for v > 0.
func (w Wide) Div(v Wide) Wide { return Wide{w.fraction / v.fraction, w.scale - v.scale}.balance() }

// Add returns w+v.
func (w Wide) Add(v Wide) Wide {
	if w.fraction == 0 || v.fraction != 0 && v.scale > w.scale {
		w, v = v, w
	}
	switch w.scale - v.scale {
	case 0:
		w.fraction += v.fraction
	case 1:
		w.fraction += v.fraction * 0x1p-512
	}
	return w.balance()
}

func wideSum(x []Wide) (sum Wide) {
	if len(x) > 64 {
		return wideSum(x[:len(x)/2]).Add(wideSum(x[len(x)/2:]))
	}
	for _, w := range x {
		sum = sum.Add(w)
	}
	return sum
}

func widen(x []float64) []Wide {
	wide := make([]Wide, len(x))
	for i := range x {
		wide[i] = NewWide(x[i])
	}
	return wide
}

// Shares returns each weight's share of their sum.
func Shares(weights []Wide) []float64 { return narrow(weights, wideSum(weights)) }

// narrow returns x/divisor.
func narrow(x []Wide, divisor Wide) []float64 {
	floats := make([]float64, len(x))
	for i := range x {
		floats[i] = x[i].Div(divisor).Float()
	}
	return floats
}
