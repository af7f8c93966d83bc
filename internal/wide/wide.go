// Package wide holds numbers past the range of a float64.
package wide

import (
	"math"

	"github.com/stochastic/stochastic/internal/watch"
)

// Number is a number with the precision of a float64 and no practical limit
// to its range. The zero value is 0.
type Number struct {
	Fraction float64 // 0, or of a size from 2⁻²⁵⁶ to 2²⁵⁶
	Scale    int     // the power of 2⁵¹² that multiplies it
}

// New converts a finite x.
func New(x float64) Number { return Number{x, 0}.balance().balance() }

func (w Number) balance() Number {
	switch size := math.Abs(w.Fraction); {
	case size >= 0x1p256:
		return Number{w.Fraction * 0x1p-512, w.Scale + 1}
	case size < 0x1p-256 && size != 0:
		return Number{w.Fraction * 0x1p512, w.Scale - 1}
	}
	return w
}

// Float returns the nearest float64, which may be 0 or +Inf.
func (w Number) Float() float64 {
	if w.Scale == 0 {
		return w.Fraction
	}
	return math.Ldexp(w.Fraction, 512*max(-4, min(w.Scale, 4)))
}

// Log returns the natural logarithm of |w|.
func (w Number) Log() float64 {
	return math.Log(math.Abs(w.Fraction)) + float64(w.Scale)*(512*math.Ln2)
}

// Exp returns eˣ. Its scale stops where sums of many scales would overflow.
func Exp(x float64) Number {
	const step, widest = 512 * math.Ln2, min(math.MaxInt>>12, 1<<45)
	scale := math.Round(x / step)
	if !(math.Abs(scale) < widest) {
		return Number{1, int(math.Copysign(widest, x))}
	}
	return Number{math.Exp(x - scale*step), int(scale)}
}

// Neg returns −w.
func (w Number) Neg() Number { return Number{-w.Fraction, w.Scale} }

// Times returns w·x, for a finite x.
func (w Number) Times(x float64) Number { return w.Mul(New(x)) }

// Mul returns w·v.
func (w Number) Mul(v Number) Number {
	return Number{w.Fraction * v.Fraction, w.Scale + v.Scale}.balance()
}

// Div returns w/v, for v ≠ 0.
func (w Number) Div(v Number) Number {
	return Number{w.Fraction / v.Fraction, w.Scale - v.Scale}.balance()
}

// Add returns w+v.
func (w Number) Add(v Number) Number {
	if w.Fraction == 0 || v.Fraction != 0 && v.Scale > w.Scale {
		w, v = v, w
	}
	switch w.Scale - v.Scale {
	case 0:
		w.Fraction += v.Fraction
	case 1:
		w.Fraction += v.Fraction * 0x1p-512
	}
	return w.balance()
}

// Sum adds in pairs.
func Sum(x []Number) (sum Number) {
	if len(x) > 64 {
		return Sum(x[:len(x)/2]).Add(Sum(x[len(x)/2:]))
	}
	for _, w := range x {
		sum = sum.Add(w)
	}
	return sum
}

// Slice converts each entry, until the run is cancelled.
func Slice(run *watch.Run, x []float64) []Number {
	wide := make([]Number, len(x))
	for from, to := range run.Pieces(len(x)) {
		for i := from; i < to; i++ {
			wide[i] = New(x[i])
		}
	}
	return wide
}

// Shares returns each weight's share of their sum, unless the run is cancelled.
func Shares(run *watch.Run, weights []Number) []float64 {
	var sum Number
	for from, to := range run.Pieces(len(weights)) {
		sum = sum.Add(Sum(weights[from:to]))
	}
	return Narrow(run, weights, sum)
}

// Narrow returns x/divisor, unless the run is cancelled.
func Narrow(run *watch.Run, x []Number, divisor Number) []float64 {
	floats := make([]float64, len(x))
	for from, to := range run.Pieces(len(x)) {
		for i := from; i < to; i++ {
			floats[i] = x[i].Div(divisor).Float()
		}
	}
	return floats
}
