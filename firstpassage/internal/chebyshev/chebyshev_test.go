package chebyshev

import (
	"math"
	"testing"

	"github.com/stochastic/stochastic/internal/check"
)

func TestCalculusOfAnExponential(t *testing.T) {
	var v Values
	for k, x := range Nodes {
		v[k] = math.Exp(2 * x)
	}
	first, integral, upper := First.Variation(&v), v.Integral(), v.Half(1)
	for k, x := range Nodes {
		check.Close(t, "first derivative", first[k], 2*v[k], 1e-11)
		check.Near(t, "integral", integral[k], (v[k]-1)/2, 1e-14)
		check.Close(t, "upper half", upper[k], math.Exp(1+x), 1e-14)
	}
	check.Close(t, "value", v.Series().At(0.3), math.Exp(0.6), 1e-14)
	check.Near(t, "roughness", v.Roughness(), 0, 1e-14)
	v[3]++
	if !(v.Roughness() > 0.05) {
		t.Errorf("a spike has the roughness %v", v.Roughness())
	}
}

func TestKernelMatchesItsTwin(t *testing.T) {
	v, want := Values(check.Uniforms(1, Degree+1)), Values{}
	for i := range want {
		want[i] = First.rows[i].Dot(&v)
	}
	if got := First.Apply(&v); got != want {
		t.Errorf("the image is %v, want %v (vectorized: %v)", got, want, vectorized)
	}
}
