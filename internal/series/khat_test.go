package series

import (
	"math"
	"testing"
)

// Each sample is the exact quantiles of its distribution, with each value repeated as a chain that rejects would.
func TestCheckTails(t *testing.T) {
	const n, repeats = 1000, 8
	for _, c := range []struct {
		name     string
		quantile func(p float64) float64
		isHeavy  bool
	}{
		{"exponential", func(p float64) float64 { return -math.Log(p) }, false},
		{"k is 0.5", func(p float64) float64 { return math.Pow(p, -0.5) }, false},
		{"k is 0.9 above", func(p float64) float64 { return math.Pow(p, -0.9) }, true},
		{"k is 0.9 below", func(p float64) float64 { return -math.Pow(p, -0.9) }, true},
		{"an indicator", func(p float64) float64 { return math.Floor(p + 0.01) }, false},
		{"a rare second mode", func(p float64) float64 { return p + 100*math.Floor(p+0.04) }, false},
	} {
		values := make([]float64, n*repeats)
		for i := range values {
			values[i] = c.quantile((float64(i/repeats) + 0.5) / n)
		}
		if err := CheckTails(values, n); (err != nil) != c.isHeavy {
			t.Errorf("%s: %v", c.name, err)
		}
	}
}
