package distributions

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/check"
)

// timedOut returns draws that are censored at a quantile.
func timedOut(law Law, n int, seed uint64, level float64) Sample {
	s, timeout := Sample{Values: make(row, n), Upper: make(row, n)}, law.Quantile(level)
	law.Fill(s.Values, stochastic.NewSource(seed))
	for i, x := range s.Values {
		s.Upper[i] = x
		if x > timeout {
			s.Values[i], s.Upper[i] = timeout, inf
		}
	}
	return s
}

// A maximum is at least as likely as the truth. Each case fails without one safeguard of the search.
func TestHardSearchesReachTheTruth(t *testing.T) {
	normals := func(means, sigmas, weights row) Law {
		var laws []Law
		for k, mean := range means {
			laws = append(laws, must(NewNormal(mean, sigmas[k])))
		}
		return must(NewMixture(laws, weights))
	}
	n, l, extremes := NormalFamily, LogNormalFamily, GeneralizedExtremeValueFamily
	decades := must(NewMixture([]Law{
		must(NewLogNormal(20, 0.3)), must(NewLogNormal(0, 0.1)), must(NewLogNormal(2, 0.1)), must(NewLogNormal(4, 0.1)),
	}, row{90, 4, 3, 3}))
	for name, tc := range map[string]struct {
		family Family
		truth  Law
		size   int
		seed   uint64
		level  float64
	}{
		"close to the edge":      {extremes, must(NewGeneralizedExtremeValue(3, 0, 1)), 100, 0, 1},
		"a rough top":            {extremes, must(NewGeneralizedExtremeValue(-0.6, 0, 1)), 100, 0, 1},
		"a narrow ridge":         {GammaFamily, must(NewGamma(1e9, 1)), 100, 0, 0.8},
		"a flat start":           {BetaFamily, must(NewBeta(0.05, 3)), 100, 0, 0.1},
		"no guess from the data": {FFamily, must(NewF(0.3, 900)), 100, 0, 1},
		"nearly equal values":    {WeibullFamily, must(NewWeibull(1e11, 1e9)), 100, 0, 1},
		"one peak in another":    {MixtureFamily(n, n), normals(row{0, 0}, row{0.05, 1}, row{0.2, 0.8}), 200, 6, 1},
		"rare, distant clusters": {
			MixtureFamily(n, n, n, n), normals(row{0, 20, 30, 40}, row{1, 1, 1, 1}, row{17, 1, 1, 1}), 200, 0, 1,
		},
		"clusters decades apart": {MixtureFamily(l, l, l, l), decades, 200, 3, 1},
	} {
		sample := timedOut(tc.truth, tc.size, tc.seed, tc.level)
		got, err := Fit(tc.family, sample)
		truth := must(Fit(SingleFamily(tc.truth), sample))
		if err != nil || !(got.LogLikelihood >= truth.LogLikelihood) {
			t.Errorf("%s: the fit has %v, %v; the truth has %v", name, got.LogLikelihood, err, truth.LogLikelihood)
		}
	}
}

// Newton's steps leap away on these samples. The general search is the oracle.
func TestOwnSolversSurviveOtherShapes(t *testing.T) {
	clusters := must(NewMixture([]Law{must(NewNormal(0, 1)), must(NewNormal(100, 1))}, nil))
	for name, tc := range map[string]struct {
		family Family
		x      row
	}{
		"Cauchy on two clusters":  {CauchyFamily, timedOut(clusters, 21, 0, 1).Values},
		"Weibull on a power tail": {WeibullFamily, timedOut(must(NewPareto(1, 1)), 1000, 0, 1).Values},
	} {
		got := must(Fit(tc.family, Sample{Values: tc.x}))
		want := must(Fit(NewFamily(name, row{1, 1}, tc.family.build), Sample{Values: tc.x}))
		for i, p := range want.Params {
			check.Near(t, name, got.Params[i].Value, p.Value, 1e-4*p.StdErr)
		}
	}
}

func TestAFarStartChangesNoStandardError(t *testing.T) {
	for _, truth := range []Law{must(NewGamma(300, 1e5)), must(NewGamma(3, 1e-6))} {
		sample := timedOut(truth, 100, 0, 0.8)
		got, want := must(Fit(NewFamily("own", row{1, 1}, GammaFamily.build), sample)), must(Fit(GammaFamily, sample))
		for i, name := range GammaFamily.ParamNames() {
			check.Close(t, fmt.Sprint(truth, ": ", name), got.Params[i].Value, want.Params[i].Value, 1e-5)
			check.Close(t, fmt.Sprint(truth, ": error of ", name), got.Params[i].StdErr, want.Params[i].StdErr, 1e-3)
		}
	}
}

// The outlier makes sigma 10⁸ times the distance between the quartiles.
func TestAnOutlierWidensTheErrorOfALocation(t *testing.T) {
	x := append(drawn(must(NewNormal(0, 1)), 99, 1), 1e9)
	mean, sigma := stat.PopMeanStdDev(x, nil)
	for _, family := range []Family{NormalFamily, NormalFamily.Fix("sigma", sigma)} {
		mu := must(Fit(family, Sample{Values: x})).Params[0]
		check.AllClose(t, family.String(), row{mu.Value, mu.StdErr}, row{mean, sigma / 10}, 1e-5)
	}
}

// The search starts from a log-likelihood of −5e15 a point.
func TestAFitAboutADistantMean(t *testing.T) {
	sigma := must(Fit(NormalFamily.Fix("mu", 0), Sample{Values: row{1e8 - 1, 1e8 + 1}})).Params[1]
	check.AllClose(t, "sigma and its error", row{sigma.Value, sigma.StdErr}, row{1e8, 1e8 / 2}, 1e-5)
}

// At the top it is still −5e5 a point.
func TestAFitThatStaysUnlikely(t *testing.T) {
	mu := must(Fit(NormalFamily.Fix("sigma", 1e-3), Sample{Values: row{1, 3}})).Params[0]
	check.AllClose(t, "mu and its error", row{mu.Value, mu.StdErr}, row{2, 1e-3 / math.Sqrt2}, 1e-4)
}

func TestTimeoutsAddNoDegreesOfFreedom(t *testing.T) {
	sample := Sample{Values: row{1, 2, 3, 4, 9}, Upper: row{1, 2, 3, 4, inf}, Weights: row{1, 1, 1, 1, 500}}
	check.Close(t, "those of the rate", must(Fit(ExponentialFamily, sample)).Params[0].DoF, 3, 0)
}

func TestTheLikelihoodOfAWideCount(t *testing.T) {
	law := must(NewNegativeBinomial(0.2, 1e-6))
	got, err := Fit(SingleFamily(law), Sample{Values: row{7}})
	check.Close(t, fmt.Sprint("with error ", err), got.LogLikelihood, law.LogProb(7), 1e-14)
	check.Wraps(t, "half a count", stochastic.ErrInvalid, check.Err(Fit(SingleFamily(law), Sample{Values: row{0.5}})))
}
