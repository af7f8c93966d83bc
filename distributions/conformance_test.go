package distributions

import (
	"fmt"
	"math"
	"math/cmplx"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
	"pgregory.net/rapid"

	"github.com/stochastic/stochastic/internal/check"
)

var _ interface {
	distuv.LogProber
	distuv.Quantiler
} = Law(nil)

type namedLaw struct {
	name string
	law  Distribution
}

// usualLaws are narrow enough to sum or integrate.
func usualLaws() (laws []namedLaw) {
	for _, d := range []Distribution{
		must(NewBernoulli(0.3)),
		must(NewBernoulli(1)),
		must(NewBinomial(12, 0.25)),
		must(NewBinomial(100, 0.7)),
		must(NewBinomial(5, 0)),
		must(NewBinomial(0, 0.5)),
		must(NewPoisson(0)),
		must(NewPoisson(4)),
		must(NewPoisson(17)),
		must(NewPoisson(1000)),
		must(NewGeometric(0.01)),
		must(NewGeometric(1)),
		must(NewPascal(5, 0.2)),
		must(NewPascal(3, 1)),
		must(NewPascal(2, 0.002)),
		must(NewCategorical([]float64{0, 3, 0, 1, 1e-5})),
		must(NewFinite([]float64{2.5, -1, 0.1, 2.5}, nil)), must(NewBoltzmann([]float64{0, 1, 1, 2, 9}, 1.3)),
		must(NewUniform(-1, 3)),
		must(NewNormal(1, 2)),
		must(NewLogNormal(0.3, 0.4)),
		must(NewCauchy(1, 2)),
		must(NewExponential(2)),
		must(NewGamma(0.3, 2)), must(NewGamma(1, 1)), must(NewGamma(3, 0.5)), must(NewGamma(50, 7)),
	} {
		laws = append(laws, namedLaw{fmt.Sprintf("%T with median %.3g", d, d.Quantile(0.5)), d})
	}
	return laws
}

func named(all ...Distribution) (laws []namedLaw) {
	for _, d := range all {
		laws = append(laws, namedLaw{fmt.Sprint(d), d})
	}
	return laws
}

// furtherLaws are as narrow as usualLaws, and are of the families that build on those.
func furtherLaws() []namedLaw {
	return named(
		must(NewBeta(2.5, 4.5)), must(NewBeta(0.4, 1)), must(NewBeta(30, 30)), must(NewStudentsT(25.5, 1, 2)),
		must(NewChiSquared(3)), must(NewF(5, 60)), must(NewWeibull(1.5, 2)), must(NewWeibull(40, 1)),
		must(NewPareto(30, 0.5)), must(NewGeneralizedPareto(0.03, 1, 2)), must(NewGeneralizedPareto(0, 0, 1)),
		must(NewGeneralizedPareto(-0.1, 0, 1)), must(NewGeneralizedExtremeValue(0.03, 1, 2)),
		must(NewGeneralizedExtremeValue(0, 1, 1)), must(NewGeneralizedExtremeValue(-0.1, 3, 1)),
		must(NewInverseGaussian(2, 5)), must(NewLaplace(1, 2)), must(NewLogistic(1, 0.5)),
		must(NewNegativeBinomial(2.5, 0.3)), must(NewNegativeBinomial(0.2, 0.05)), must(NewNegativeBinomial(3, 1)),
		must(NewHypergeometric(52, 13, 5)), must(NewHypergeometric(1000, 700, 600)), must(NewHypergeometric(9, 9, 4)),
	)
}

func allLaws() []namedLaw {
	return slices.Concat(basicLaws(), furtherLaws(), named(
		must(NewBeta(0.1, 1e9)), must(NewBeta(1e12, 3e12)), must(NewStudentsT(2.5, 0, 1)), must(NewF(0.7, 1.5)),
		must(NewStudentsT(1e15, 0, 1)), must(NewWeibull(0.2, 1)), must(NewPareto(0.7, 3)),
		must(NewGeneralizedPareto(1.5, 0, 1)), must(NewGeneralizedExtremeValue(0.7, 0, 1)),
		must(NewInverseGaussian(1, 1e-6)), must(NewInverseGaussian(1, 1e9)), must(NewNegativeBinomial(0.5, 1e-9)),
		must(NewHypergeometric(2e9, 6e8, 1e9)),
	))
}

// basicLaws are usualLaws, and extreme members of their families.
func basicLaws() []namedLaw {
	laws := usualLaws()
	for _, d := range []Distribution{
		must(NewPoisson(8e15)),
		must(NewBinomial(min(math.MaxInt, 1<<53), 0.3)),
		must(NewBinomial(2e9, 1e-9)),
		must(NewGeometric(1e-18)),
		must(NewPascal(1e9, 1e-3)), must(NewGamma(1e15, 1)), must(NewGamma(0.03, 1)), must(NewUniform(-1e308, 1e308)),
	} {
		laws = append(laws, namedLaw{fmt.Sprintf("%T with median %.3g", d, d.Quantile(0.5)), d})
	}
	return laws
}

// expectation sums or integrates f over a distribution, from its probabilities or its quantiles alone.
func expectation(d Law, f func(float64) float64) float64 {
	if atoms, ok := d.(discrete); ok {
		return must(atoms.atoms(nil)).expect(f)
	}
	return quadratureBudget{nil, depths, 400}.integrate(d, f).Value
}

func TestSummariesMatchTheirDefinitions(t *testing.T) {
	for _, c := range append(usualLaws(), furtherLaws()...) {
		d := c.law
		lo, hi := d.Quantile(1e-60), d.InverseSurvival(1e-60) // The density may be 0 at the ends.
		surprise := func(x float64) float64 { return -d.LogProb(max(lo, min(x, hi))) / math.Ln2 }
		check.Near(t, c.name+": entropy", d.Entropy(), expectation(d, surprise), 1e-11)
		if _, heavy := d.(*Cauchy); heavy {
			sum := d.Mean() + d.Variance()
			if !math.IsNaN(sum) || !math.IsNaN(d.Moment(1)) || !math.IsNaN(d.Cumulant(2)) || d.Moment(0) != 1 {
				t.Errorf("%s has moments", c.name)
			}
			continue
		}
		central := func(n float64) float64 {
			return expectation(d, func(x float64) float64 { return math.Pow(x-d.Mean(), n) })
		}
		for n := range 9 {
			check.Close(t, fmt.Sprint(c.name, ": moment ", n), d.Moment(n),
				expectation(d, func(x float64) float64 { return math.Pow(x, float64(n)) }), 1e-11)
		}
		check.Close(t, c.name+": mean", d.Mean(), d.Moment(1), 1e-14)
		check.Close(t, c.name+": variance", d.Variance(), central(2), 1e-11)
		for n, want := range []float64{0, d.Mean(), central(2), central(3), central(4) - 3*central(2)*central(2)} {
			check.Near(t, fmt.Sprint(c.name, ": cumulant ", n), d.Cumulant(n), want,
				1e-10*math.Pow(d.Variance(), float64(n)/2))
		}
		for _, k := range []float64{0, -0.3, 2} {
			k /= max(1, math.Sqrt(d.Variance()))
			want := complex(expectation(d, func(x float64) float64 { return math.Cos(k * x) }),
				expectation(d, func(x float64) float64 { return math.Sin(k * x) }))
			check.Near(t, c.name+": characteristic function", cmplx.Abs(d.CharFunc(k)-want), 0, 1e-11)
		}
	}
}

func TestTailsAndInversesAgree(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		p := math.Exp(-rapid.Float64Range(0.01, 40).Draw(r, "depth"))
		for _, c := range allLaws() {
			d := c.law
			_, isDiscrete := d.(discrete)
			for _, x := range []float64{d.Quantile(p), d.InverseSurvival(p)} {
				check.Near(t, c.name+": the two tails", d.CDF(x)+d.Survival(x), 1, 3e-16)
				check.AllClose(t, c.name+": logarithms",
					[]float64{math.Exp(d.LogProb(x)), math.Exp(d.LogCDF(x)), math.Exp(d.LogSurvival(x))},
					[]float64{d.Prob(x), d.CDF(x), d.Survival(x)}, 1e-12)
				lowerMisses := d.Quantile(d.CDF(x)) != x && d.CDF(x) < 1-1e-12
				upperMisses := d.InverseSurvival(d.Survival(x)) != x && d.Survival(x) < 1-1e-12
				if isDiscrete && d.Prob(x) > 1e-13 && (lowerMisses || upperMisses) {
					r.Fatalf("%s: the tails at %v do not lead back to it", c.name, x)
				}
			}
			// The probability p lies between the tails on either side of its quantile.
			lo, hi := d.Quantile(p), d.InverseSurvival(p)
			step := func(x float64) float64 { return 1e-12 * max(math.Abs(x), 1e-290, min(1, d.Variance())/1e3) }
			lowerFits := d.CDF(lo-step(lo)) <= p*(1+1e-12) && d.CDF(lo+step(lo)) >= p*(1-1e-12)
			upperFits := d.Survival(hi-step(hi)) >= p*(1-1e-12) && d.Survival(hi+step(hi)) <= p*(1+1e-12)
			if (!lowerFits || !upperFits) && !math.IsNaN(d.Mean()) {
				r.Fatalf("%s: the quantiles for %v are %v and %v", c.name, p, lo, hi)
			}
		}
	})
}

func TestEdgesOfEveryDistribution(t *testing.T) {
	for _, c := range allLaws() {
		d := c.law
		got := []float64{d.Prob(-inf), d.Prob(inf), d.LogProb(inf), d.CDF(-inf), d.CDF(inf), d.LogCDF(-inf),
			d.LogCDF(inf), d.Survival(-inf), d.Survival(inf), d.LogSurvival(inf)}
		check.AllClose(t, c.name, got, []float64{0, 0, -inf, 0, 1, -inf, 0, 1, 0, -inf}, 0)
		lo, hi := d.Quantile(0), d.Quantile(1)
		if lo != d.InverseSurvival(1) || hi != d.InverseSurvival(0) || d.CDF(math.Nextafter(lo, -inf)) != 0 ||
			d.Survival(hi) != 0 {
			t.Errorf("%s runs from %v to %v", c.name, lo, hi)
		}
		for call, x := range map[string]float64{
			"Prob(NaN)": d.Prob(nan), "LogProb(NaN)": d.LogProb(nan),
			"CDF(NaN)": d.CDF(nan), "LogCDF(NaN)": d.LogCDF(nan),
			"Survival(NaN)": d.Survival(nan), "LogSurvival(NaN)": d.LogSurvival(nan),
			"Quantile(NaN)": d.Quantile(nan), "InverseSurvival(NaN)": d.InverseSurvival(nan),
			"Quantile(-0.1)": d.Quantile(-0.1), "Quantile(1.1)": d.Quantile(1.1),
			"InverseSurvival(-1e-300)": d.InverseSurvival(-1e-300), "InverseSurvival(+Inf)": d.InverseSurvival(inf),
			"CharFunc(NaN)": real(d.CharFunc(nan)), "Moment(-1)": d.Moment(-1),
			"Cumulant(MaxInt)": d.Cumulant(math.MaxInt),
		} {
			if !math.IsNaN(x) {
				t.Errorf("%s: %s gives %v", c.name, call, x)
			}
		}
	}
}

func TestExactTies(t *testing.T) {
	die, coins := must(NewFinite([]float64{1, 2, 3, 4, 5, 6}, nil)), must(NewBinomial(2, 0.5))
	for name, pair := range map[string][2]float64{
		"a die's median":             {die.Quantile(0.5), 3},
		"a die's median from above":  {die.InverseSurvival(0.5), 3},
		"a third of a die":           {die.Quantile(1. / 3), 2},
		"two coins' lower quartile":  {coins.Quantile(0.25), 0},
		"two coins' upper quartile":  {coins.Quantile(0.75), 1},
		"that quartile from above":   {coins.InverseSurvival(0.25), 1},
		"an odd million of coins":    {must(NewBinomial(1_000_001, 0.5)).Quantile(0.5), 500_000},
		"a head within three tosses": {must(NewGeometric(0.5)).Quantile(0.875), 3},
		"the second head":            {must(NewPascal(2, 0.5)).Quantile(0.5), 3},
		"no head in eleven tosses":   {must(NewBinomial(11, 0.5)).Quantile(0x1p-11), 0},
		"half of a symmetric beta":   {must(NewBeta(3, 3)).CDF(0.5), 0.5},
		"a biased coin":              {must(NewBernoulli(0.3)).Quantile(0.7), 0},
	} {
		check.Close(t, name, pair[0], pair[1], 0)
	}
}

// The values are from mpmath, or closed forms.
func TestHardSummaries(t *testing.T) {
	cold := must(NewBoltzmann([]float64{1e3, 2e3, 2e3}, 10))
	for name, pair := range map[string][2]float64{
		"Bernoulli cumulant":   {must(NewBernoulli(0.5)).Cumulant(60), -4.1120769493584015e+50},
		"uniform cumulant":     {must(NewUniform(1e9, 1e9+1)).Cumulant(20), -174611. / 330 / 20},
		"offset cumulant":      {must(NewFinite([]float64{1e15, 1e15 + 1}, []float64{3, 1})).Cumulant(3), 3. / 32},
		"narrow log-normal":    {must(NewLogNormal(0, 1e-9)).Cumulant(5), 125e-72},
		"high moment":          {must(NewExponential(100)).Moment(400), 6.40345228466239e+68},
		"Bell number":          {must(NewPoisson(1)).Moment(25), 4638590332229999353},
		"wide entropy":         {must(NewPoisson(1e12)).Entropy(), math.Log2(2*math.Pi*math.E*1e12) / 2},
		"skewed, wide entropy": {must(NewPascal(2, 1e-13)).Entropy(), must(NewGamma(2, 1e-13)).Entropy()},
		"wide log-normal":      {real(must(NewLogNormal(0, 3)).CharFunc(1)), 0.42609014716562482},
		"cold ln Z":            {cold.LogZ(), -1e4},
		"cold tail":            {cold.LogSurvival(1e3), math.Ln2 - 1e4},
		"frozen":               {must(NewBoltzmann([]float64{0, 0, 1}, inf)).LogZ(), math.Ln2},
		"inverted":             {must(NewBoltzmann([]float64{0, 0, 1}, -inf)).Mean(), 1},
		"degenerate entropy":   {must(NewBoltzmann([]float64{0, 0, 1}, inf)).States().Entropy(), 1},
		"a tiny shape far out": {must(NewGamma(1e-300, 1)).LogSurvival(1e300), -1e300},
		"weights past range":   {must(NewCategorical([]float64{1e-300, 1e300})).LogProb(0), -600 * math.Ln10},
	} {
		check.Close(t, name, pair[0], pair[1], 1e-12)
	}
}
