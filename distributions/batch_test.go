package distributions

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/check"
	"github.com/stochastic/stochastic/internal/vec"
)

var batchCalls = [...]struct {
	name string
	call func(dst []float64, law Law, x []float64) []float64
}{
	{"LogProbs", LogProbs}, {"Probs", Probs}, {"CDFs", CDFs}, {"LogCDFs", LogCDFs}, {"Survivals", Survivals},
	{"LogSurvivals", LogSurvivals}, {"Quantiles", Quantiles}, {"InverseSurvivals", InverseSurvivals},
}

// checkBatches compares each call with its method, in place, on n typical points and some awkward ones.
func checkBatches(t *testing.T, name string, law Law, n int) {
	t.Helper()
	x, p := make([]float64, n), check.Uniforms(2, n)
	law.Fill(x, stochastic.NewSource(1))
	awkward := []float64{nan, inf, -inf, 0, 1, -1, 0.5, 5e-324, 1e-300, 1e300, -1e300}
	awkward = append(awkward, law.Quantile(0), law.Quantile(1))
	copy(x, awkward)
	copy(p, append(awkward, law.CDF(x[n-1]), law.Survival(x[n-1])))
	for k, c := range batchCalls {
		m, arguments, floor := method(k), x, 1e-300
		if m >= ofQuantile {
			arguments = p
		} else if m == ofLogProb {
			floor = 1
		}
		got := slices.Clone(arguments)
		c.call(got, law, got)
		for i := 0; i < n; i += 1 + i/100 {
			want := m.at(law, arguments[i])
			same := got[i] == want || math.IsNaN(got[i]) && math.IsNaN(want)
			if !same && !(math.Abs(got[i]-want) <= 1e-12*max(math.Abs(want), floor) && !math.IsInf(want, 0)) {
				t.Errorf("%s: %s gives %v at %v; want %v", name, c.name, got[i], arguments[i], want)
				break
			}
		}
	}
}

func TestBatchCallsAgreeWithTheMethods(t *testing.T) {
	for _, c := range allLaws() {
		checkBatches(t, c.name, c.law, 23)
		if !(c.law.Variance() > 1e7) || c.law.Prob(c.law.Quantile(0.5)+0.5) > 0 { // Wide counts have no quicker way.
			checkBatches(t, c.name, c.law, 3001)
		}
	}
}

// louder replaces a method of the distribution that it embeds.
type louder struct{ *Normal }

func (d louder) LogProb(x float64) float64 { return 1 + d.Normal.LogProb(x) }

func TestHazardFormsAgreeWithTheMethods(t *testing.T) {
	r := rand.New(stochastic.NewSource(1))
	decades := func(n float64) float64 { return math.Pow(10, n*(2*r.Float64()-1)) }
	for trial := range 150 {
		scale := decades([]float64{1, 10, 280}[trial%3])
		location, shape := scale*r.NormFloat64()*float64(trial%4)*decades(2), r.NormFloat64()*decades(1.5)/3
		for _, law := range []Law{
			must(NewExponential(scale)), must(NewWeibull(decades(2), scale)), must(NewPareto(decades(3), scale)),
			must(NewLogistic(location, scale)), must(NewGeneralizedPareto(shape, location, scale)),
			must(NewGeneralizedExtremeValue(shape, location, scale)),
		} {
			checkBatches(t, fmt.Sprint(law), law, 100)
		}
	}
}

func TestBatchCallsTakeAnyDistributionAndSlice(t *testing.T) {
	normal, x := must(NewNormal(0, 1)), check.Uniforms(1, 50)
	check.Close(t, "a replaced method", LogProbs(nil, louder{normal}, x)[9], 1+normal.LogProb(x[9]), 0)
	long := make([]float64, 60)
	if got := CDFs(long, normal, x); len(got) != 50 || &got[0] != &long[0] || len(CDFs(long[:3], normal, x)) != 50 {
		t.Error("a long dst must be reused, and a short one replaced")
	}
	if got := Quantiles(nil, nil, x); !math.IsNaN(got[0]) || len(Probs(nil, normal, nil)) != 0 {
		t.Errorf("a nil distribution gives %v", got[0])
	}
	if n := testing.AllocsPerRun(5, func() { LogProbs(long, normal, x); Quantiles(long, normal, x) }); n > 0 {
		t.Errorf("a short batch allocates %v times", n)
	}
}

func TestMultiNormalLogProbsAgreeWithLogProb(t *testing.T) {
	for _, n := range []int{1, 3, 40} {
		covariance := mat.NewDense(n, n, nil)
		covariance.Apply(func(i, j int, _ float64) float64 {
			return math.Pow(0.9, math.Abs(float64(i-j)))
		}, covariance)
		d := must(NewMultiNormal(check.Uniforms(1, n), covariance))
		for _, points := range []int{2, 9, 249, 600} {
			x := check.Uniforms(2, n*points+n/2)
			x[0], x[n] = inf, nan
			got := d.LogProbs(nil, x)
			if len(got) != points+min(n/2, 1) || got[0] != -inf || !math.IsNaN(got[1]) {
				t.Fatalf("%d points of %d give %d values, from %v", points, n, len(got), got[:2])
			}
			for i := 2; i < points; i++ {
				check.Near(t, fmt.Sprint(n, " variables"), got[i], d.LogProb(x[i*n:][:n]), 1e-12*float64(n))
			}
			if n > 1 && !math.IsNaN(got[points]) {
				t.Errorf("a part of a point gives %v", got[points])
			}
		}
	}
}

// BenchmarkBatch reports nanoseconds a point, for a million probabilities or values and their mean.
func BenchmarkBatch(b *testing.B) {
	u := check.Uniforms(3, 1e6)
	stretched := func(scale, shift float64) []float64 {
		x := make([]float64, len(u))
		vec.Affine(x, u, 0, scale, shift)
		return x
	}
	normal := must(NewNormal(1, 2))
	for _, c := range []struct {
		name string
		law  Law
		x    []float64
	}{
		{"normal", normal, Quantiles(nil, normal, u)}, {"gamma", must(NewGamma(2.5, 1)), stretched(8, 0)},
		{"beta", must(NewBeta(2.5, 4.5)), u}, {"t", must(NewStudentsT(5.5, 0, 1)), stretched(10, -5)},
	} {
		for _, m := range []method{ofLogProb, ofCDF, ofQuantile} {
			x, name := c.x, map[method]string{ofLogProb: "logpdf_", ofCDF: "cdf_", ofQuantile: "quantile_"}[m]
			if m == ofQuantile {
				x = u
			}
			b.Run(name+c.name, func(b *testing.B) {
				var mean float64
				for b.Loop() {
					mean = vec.Sum(batchCalls[m].call(nil, c.law, x)) / float64(len(x))
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(x)), "ns/op")
				b.ReportMetric(mean, "mean")
			})
		}
	}
}
