package feller

import (
	"math"
	"testing"
)

// The origin of a Bessel process is an exit up to dimension 0, regular below 2, and an entrance from there on.
func TestBesselOrigin(t *testing.T) {
	for dimension, want := range map[float64]Class{-1: Exit, 0: Exit, 1: Regular, 1.99: Regular, 2: Entrance} {
		var logs [3]float64
		for k := range logs {
			x := math.Ldexp(1e-9, -k)
			logs[k] = (2-dimension)*math.Log(x) + x
		}
		attraction, steady := Exponent(logs)
		if got := (Boundary{attraction, 2}).Class(); got != want || !steady {
			t.Errorf("dimension %v has class %v, want %v", dimension, got, want)
		}
	}
	if Free.Attainable() || !Ordinary.Attainable() {
		t.Error("only the ordinary wall can be reached")
	}
}

func TestIntegrablePowers(t *testing.T) {
	for _, power := range []float64{-3, -1.0001, -1, -0.9999, 0, 2} {
		logDensity := func(x float64) float64 { return power * math.Log(math.Abs(x-1)) }
		if Integrable(logDensity, -1e40, math.Inf(-1)) != (power < -1) {
			t.Errorf("the power %v is misjudged at infinity", power)
		}
		if Integrable(logDensity, 1+1e-12, 1) != (power > -1) {
			t.Errorf("the power %v is misjudged at its pole", power)
		}
	}
}

func TestExponent(t *testing.T) {
	for name, c := range map[string]struct {
		log    func(x float64) float64
		want   float64
		steady bool
	}{
		"a whole power with a slow correction": {func(x float64) float64 { return math.Log(x) + 100*x }, 1, true},
		"a power that is nearly whole":         {func(x float64) float64 { return 1.001 * math.Log(x) }, 1.001, true},
		"no power": {
			func(x float64) float64 { return 0.5*math.Log(x) + 4e6*x }, 0.5 + 0.4/math.Ln2, false,
		},
	} {
		rate, steady := Exponent([3]float64{c.log(4e-7), c.log(2e-7), c.log(1e-7)})
		if !(math.Abs(rate-c.want) < 1e-12) || steady != c.steady {
			t.Errorf("%s has the exponent %v, steady %v; want %v, %v", name, rate, steady, c.want, c.steady)
		}
	}
}
