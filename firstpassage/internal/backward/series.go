package backward

import (
	"math"

	"github.com/stochastic/stochastic/internal/wide"
)

// MaxOrder is the highest moment.
const MaxOrder = 10

// logAbs1p returns log |1 + x|.
func logAbs1p(x wide.Number) float64 {
	if y := x.Float(); math.Abs(y) < 0.5 {
		return math.Log1p(y)
	}
	return x.Add(one).Log()
}

var one = wide.Number{Fraction: 1}

// series is a power series in the change of s. Its operations keep the terms up to an order. The time in a trap, and
// the chance of entering it, can both be out of the range of a float64.
type series [MaxOrder + 1]wide.Number

// order is the highest power that is kept.
type order int

// mulAdd adds x·y to dst.
func (n order) mulAdd(dst, x, y *series) {
	for k := range n + 1 {
		for i := range k + 1 {
			dst[k] = dst[k].Add(x[i].Mul(y[k-i]))
		}
	}
}

// divide divides dst by y.
func (n order) divide(dst, y *series) {
	for k := range n + 1 {
		for i := range k {
			dst[k] = dst[k].Add(dst[i].Mul(y[k-i]).Neg())
		}
		dst[k] = dst[k].Div(y[0])
	}
}

// addScaled adds factor·x to dst.
func (n order) addScaled(dst *series, factor float64, x *series) {
	for k := range n + 1 {
		dst[k] = dst[k].Add(x[k].Times(factor))
	}
}

// addLog adds log |x| to dst, apart from its constant term.
func (n order) addLog(dst, x *series) {
	var slope series
	for k := range n {
		slope[k] = x[k+1].Times(float64(k + 1))
	}
	(n - 1).divide(&slope, x)
	for k := range n {
		dst[k+1] = dst[k+1].Add(slope[k].Times(1 / float64(k+1)))
	}
}

// addLog1p adds log |1 + x| to dst, and leaves 1 + x in x.
func (n order) addLog1p(dst, x *series) {
	dst[0], x[0] = dst[0].Add(wide.New(logAbs1p(x[0]))), x[0].Add(one)
	n.addLog(dst, x)
}

// exp returns the exponential of x.
func (n order) exp(x *series) (y series) {
	y[0] = wide.Exp(x[0].Float())
	for k := order(1); k <= n; k++ {
		for i := order(1); i <= k; i++ {
			y[k] = y[k].Add(x[i].Mul(y[k-i]).Times(float64(i) / float64(k)))
		}
	}
	return y
}
