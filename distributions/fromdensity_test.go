package distributions

import (
	"fmt"
	"math"
	"testing"

	"github.com/stochastic/stochastic/internal/check"
)

// checkDensity compares the tails that FromDensity gives with those of the same distribution.
func checkDensity(t *testing.T, name string, log func(float64) float64, lo, hi float64, want Law, tolerance float64) {
	t.Helper()
	got, err := FromDensity(log, lo, hi)
	if err != nil {
		t.Errorf("%s: %v", name, err)
		return
	}
	for _, p := range []float64{0.3, 1e-9} {
		x, y := want.Quantile(p), want.InverseSurvival(p)
		check.AllClose(t, fmt.Sprint(name, " at ", p),
			row{got.CDF(x), got.Survival(y)}, row{want.CDF(x), want.Survival(y)}, tolerance)
	}
}

func TestFromDensityDoesNotDependOnUnits(t *testing.T) {
	for _, unit := range []float64{1e-34, 1e60} {
		rare := []Law{must(NewNormal(unit, unit)), must(NewNormal(90*unit, unit))}
		for _, want := range []Law{
			must(NewGamma(0.1, 1/unit)), must(NewWeibull(40, unit)), must(NewPareto(2.5, unit)),
			must(NewMixture(rare, row{99, 1})),
		} {
			checkDensity(t, fmt.Sprint(want), want.LogProb, want.Quantile(0), want.Quantile(1), want, 1e-10)
		}
	}
}

func TestFromDensityTakesFormulasAsTheyAreTyped(t *testing.T) {
	normal, distant := must(NewNormal(0, 1)), must(NewNormal(1e5, 1))
	twins := must(NewMixture([]Law{must(NewNormal(-3, 1)), must(NewNormal(3, 1))}, nil))
	pole := must(NewGamma(0.1, 1))
	apart := must(NewMixture([]Law{pole, must(ShiftScale(pole, 0, -1)), must(NewNormal(1e5, 1e3))}, nil))
	for name, tc := range map[string]struct {
		log       func(float64) float64
		want      Law
		tolerance float64
	}{
		"an overflow far out": {func(x float64) float64 { return math.Log(math.Cosh(3*x)) - x*x/2 }, twins, 1e-10},
		"hidden rounding":     {func(x float64) float64 { return (1e5 - x*x/2) - 1e5 }, normal, 1e-10},
		"a large constant":    {func(x float64) float64 { return 1e9 - x*x/2 }, normal, 1e9 * 0x1p-51},
		"far from the ends":   {distant.LogProb, distant, 1e-10},
		"a pole by itself":    {apart.LogProb, apart, 1e-10},
	} {
		checkDensity(t, name, tc.log, -1e12, 1e12, tc.want, tc.tolerance)
	}
}

// Rounding of 1e-11 is no reason to give up the far tails.
func TestFromDensityKeepsItsTailsUnderSlightNoise(t *testing.T) {
	d := must(FromDensity(func(x float64) float64 { return (1e5 - x*x/2) - 1e5 }, -inf, inf))
	want := math.Erfc(20/math.Sqrt2) / 2
	check.AllClose(t, "20 deviations out", row{d.CDF(-20), d.Survival(20)}, row{want, want}, 1e-10)
}

func TestAQuantileInAGapIsItsNearEnd(t *testing.T) {
	unit := must(NewUniform(0, 1))
	gapped := must(NewMixture([]Law{unit, must(NewUniform(5, 6))}, row{1, 3}))
	d := must(FromDensity(gapped.LogProb, 0, 6))
	check.AllClose(t, "from each side", row{d.Quantile(0.25), d.InverseSurvival(0.75)}, row{1, 1}, 1e-10)
}

func TestFromDensityInSinglePrecision(t *testing.T) {
	want := must(NewNormal(0, 1))
	got := must(FromDensity(func(x float64) float64 { return float64(float32(-x * x / 2)) }, -inf, inf))
	for _, x := range []float64{-4, -1, 0.3, 2} {
		check.Close(t, "CDF", got.CDF(x), want.CDF(x), 0x1p-24*(1+x*x)) // the rounding of the logarithm, twice
	}
}
