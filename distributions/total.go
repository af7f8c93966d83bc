package distributions

import (
	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic/internal/fault"
)

// total is a sum that carries its rounding error along.
type total struct{ sum, lost float64 }

func (t *total) add(x float64) float64 {
	sum := t.sum + x
	if kept := sum - t.sum; fault.IsFinite(sum) {
		t.lost += (t.sum - (sum - kept)) + (x - kept)
	}
	t.sum = sum
	return t.value()
}

func (t *total) value() float64 { return t.sum + t.lost }

// logSum returns the logarithm of a sum of n terms, from theirs.
func logSum(n int, log func(k int) float64) float64 {
	if n == 0 {
		return -inf
	}
	logs := make([]float64, n)
	for k := range logs {
		logs[k] = log(k)
	}
	return floats.LogSumExp(logs)
}
