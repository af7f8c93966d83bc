package distributions

import (
	"errors"
	"fmt"
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/check"
)

// opaque hides the type of a distribution, so that no closed form is used.
type opaque struct{ Law }

func TestIntegratedSumsMatchClosedForms(t *testing.T) {
	for _, pair := range [][2]Law{
		{must(NewNormal(1, 2)), must(NewNormal(-3, 0.5))}, {must(NewNormal(0, 1)), must(NewNormal(5, 1e-5))},
		{must(NewGamma(0.2, 2)), must(NewGamma(0.5, 2))}, {must(NewGamma(40, 1)), must(NewExponential(1))},
		{must(NewCauchy(0, 1)), must(NewCauchy(3, 0.01))},
	} {
		want, got := must(Sum(pair[0], pair[1])), must(Sum(opaque{pair[0]}, pair[1]))
		for _, p := range []float64{0.4, 1e-3, 1e-15, 1e-100} {
			for _, x := range []float64{want.Quantile(p), want.InverseSurvival(p)} {
				name := fmt.Sprintf("%T at %v", want, x)
				check.AllClose(t, name, row{got.Prob(x), got.CDF(x), got.Survival(x)},
					row{want.Prob(x), want.CDF(x), want.Survival(x)}, 1e-9)
			}
			check.AllClose(t, "inverses", row{got.Quantile(p), got.InverseSurvival(p)},
				row{want.Quantile(p), want.InverseSurvival(p)}, 1e-9)
		}
	}
	wait, unit := must(NewExponential(1)), must(NewUniform(0, 1))
	laplace, stairs := must(Difference(wait, wait)), must(Sum(unit, must(NewPoisson(3))))
	check.AllClose(t, "Laplace", row{laplace.Prob(-2), laplace.CDF(-300), laplace.Quantile(0.25)},
		row{math.Exp(-2) / 2, math.Exp(-300) / 2, -math.Ln2}, 1e-10)
	check.Close(t, "stairs", stairs.Prob(2.5), 4.5*math.Exp(-3), 1e-14)
	check.Close(t, "three uniforms", must(Sum(must(Sum(unit, unit)), unit)).CDF(0.5), 1./48, 1e-9)
	draws := make(row, 1e5)
	laplace.Fill(draws, stochastic.NewSource(1))
	checkSample(t, "Laplace", laplace, draws)
}

func TestConvolutionMatchesEnumeration(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		unit := rapid.SampledFrom(row{1, 10, 1e6, math.Pi, 3}).Draw(r, "unit")
		steps, n := rapid.SliceOfN(rapid.IntRange(-300, 300), 1, 4).Draw(r, "values"), rapid.IntRange(1, 7).Draw(r, "n")
		values, ways := make(row, len(steps)), map[int]float64{0: 1}
		for i, step := range steps {
			values[i] = float64(step) / unit
		}
		for range n {
			next := map[int]float64{}
			for sum, p := range ways {
				for _, step := range steps {
					next[sum+step] += p / float64(len(steps))
				}
			}
			ways = next
		}
		got := must(SumOf(must(NewFinite(values, nil)), n)).(*Finite)
		for sum, p := range ways {
			x := float64(sum) / unit
			if !(math.Abs(got.CDF(x+0.1/unit)-got.CDF(x-0.1/unit)-p) < 1e-14) || unit == 10 && got.Prob(x) == 0 {
				r.Fatalf("%v has probability %v, want %v", x, got.Prob(x), p)
			}
		}
		if found, _ := got.Values(); len(found) != len(ways) {
			r.Fatalf("%d values, want %d", len(found), len(ways))
		}
	})
	coins, want := must(MeanOf(must(NewFinite(row{0, 1}, row{7, 3})), 20_000)), must(NewBinomial(20_000, 0.3))
	check.AllClose(t, "far tails", row{coins.CDF(0.2), coins.Survival(0.4)}, row{want.CDF(4000), want.Survival(8000)},
		1e-10)
}

func TestAwkwardSums(t *testing.T) {
	wait, unit := must(NewExponential(1)), must(NewUniform(0, 1))
	mean := must(MeanOf(must(NewFinite(row{0.1, 0.2, 0.7}, nil)), 3))
	gapped := must(Sum(must(NewFinite(row{0, 10}, nil)), unit))
	waits := must(Sum(must(Sum(opaque{wait}, wait)), wait))
	for name, pair := range map[string][2]float64{
		"decimal mean": {mean.Prob(0.1) + mean.Prob(0.7) + mean.Survival(0.7), 2. / 27},
		"thirds":       {must(SumOf(must(NewFinite(row{0, 1. / 3}, nil)), 10)).Prob(1), 120. / 1024},
		"close values": {must(Sum(must(NewFinite(row{4e15 + 1, 4e15 + 2, 5e15}, nil)),
			must(NewFinite(row{0}, nil)))).Prob(4e15 + 1), 1. / 3},
		"a gap":         {gapped.Quantile(0.5) + gapped.InverseSurvival(0.5), 2},
		"narrow normal": {must(Sum(must(NewNormal(5, 1e-18)), wait)).Prob(6), 1 / math.E},
		"narrow wait": {must(Sum(must(NewNormal(0, 1)), must(NewExponential(1e16)))).Prob(0),
			1 / math.Sqrt(2*math.Pi)},
		"long waits":    {must(Sum(must(NewGeometric(0.004)), must(NewGeometric(0.008)))).Mean(), 375},
		"rate of a sum": {must(CramerRate(waits, 6)), 3 - 3*math.Ln2},
		"heavy limit":   {must(CentralLimit(must(NewLogNormal(0, 12)), 100)).Error, 1},
	} {
		check.Close(t, name, pair[0], pair[1], 1e-9)
	}
	cut := must(Sum(must(NewPoisson(1000)), must(NewBinomial(10, 0.3))))
	_, err := CramerRate(cut, 50)
	if !errors.Is(err, stochastic.ErrNoConvergence) || cut.Quantile(0) != 0 || cut.Quantile(1) != inf {
		t.Error("a distribution forgot the tails that were left out:", err, cut.Quantile(0), cut.Quantile(1))
	}
}

// inexact is like a numerical solution: its density is noisy, and its logarithm is unknown once that has underflowed.
type inexact struct {
	Law
	noise float64
}

func (d inexact) LogProb(x float64) float64 {
	if log := d.Law.LogProb(x); log > -780 || x < 1 {
		return log + d.noise*math.Sin(1e9*x)
	}
	return nan
}

func TestSumOfANumericalSolution(t *testing.T) {
	term, want := check.Must(NewGamma(2, 1)), check.Must(NewGamma(4, 1))
	for _, c := range []struct{ noise, last float64 }{{0, 600}, {1e-8, 10}, {3e-7, 10}} {
		got := check.Must(Sum(inexact{term, c.noise}, term))
		for _, x := range []float64{0.1, 3, c.last} {
			check.Close(t, fmt.Sprint("noise ", c.noise, " at ", x), got.Survival(x), want.Survival(x), 1e-9+c.noise)
		}
	}
}
