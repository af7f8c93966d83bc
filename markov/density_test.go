package markov

import (
	"context"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/check"
)

// autoregressive is a standard normal density with the correlation rho between neighbours, in which
// coordinate i is then multiplied by unitⁱ.
func autoregressive(rho, unit float64) func([]float64) float64 {
	return func(x []float64) float64 {
		sum, last, scale := x[0]*x[0], x[0], 1.0
		for _, v := range x[1:] {
			scale *= unit
			sum += (v/scale - rho*last) * (v/scale - rho*last) / (1 - rho*rho)
			last = v / scale
		}
		return -sum / 2
	}
}

// The best random walk on a normal distribution is worth 0.23 of an independent sample a step. Half will do.
func TestTheSamplerTunesItself(t *testing.T) {
	const draws, worth = 3000, 4 * 3000 * 0.23 / 2
	for _, c := range []struct {
		name             string
		d                int
		rho, unit, start float64
	}{
		{"one dimension", 1, 0, 1, 100},
		{"a narrow ridge", 4, 1 - 1e-9, 1, 30},
		{"huge units", 4, 0.9, 1e10, 0},
		{"tiny units and a far start", 4, 0.9, 1e-3, 1},
		{"a far start", 10, 0.99, 1, 1e5},
		{"many dimensions", 25, 0.9, 1, 0},
	} {
		starts := [][]float64{slices.Repeat([]float64{c.start}, c.d)}
		f := autoregressive(c.rho, c.unit)
		got, err := SampleDensity(context.Background(), f, starts, draws, stochastic.NewSource(1), nil)
		if err != nil {
			t.Fatal(c.name, err)
		}
		check.CoversMean(t, c.name, got.Mean[c.d-1], 0, math.Pow(c.unit, float64(2*c.d-2)), worth)
		check.CoversMean(t, c.name, must(got.Estimate(func(x []float64) float64 { return x[0] * x[0] })), 1, 2, worth)
	}
}

func TestDrawsDoNotDependOnTheWorkers(t *testing.T) {
	draw := func(workers int) Draws {
		return must(SampleDensity(context.Background(), autoregressive(0.5, 1), [][]float64{{0, 1}}, 1000,
			stochastic.NewSource(2), &Settings{Workers: workers}))
	}
	if one := draw(1); !reflect.DeepEqual(one, draw(3)) || !reflect.DeepEqual(*roundTrip(t, &one), one) {
		t.Error("the draws differ")
	}
}

func TestDensitiesThatCannotBeSampled(t *testing.T) {
	for _, c := range []struct {
		name string
		f    func(x float64) float64
		want error
	}{
		{"two far modes", func(x float64) float64 { return -math.Abs(math.Abs(x) - 1e3) }, stochastic.ErrNoConvergence},
		{"no integral", func(float64) float64 { return 0 }, stochastic.ErrNoConvergence},
		{"NaN outside the support", func(x float64) float64 { return math.Log(1001 - x) }, stochastic.ErrInvalid},
		{"an impossible start", func(float64) float64 { return math.Inf(-1) }, stochastic.ErrInvalid},
	} {
		f, starts := func(x []float64) float64 { return c.f(x[0]) }, [][]float64{{1e3}, {-1e3}}
		err := check.Err(SampleDensity(context.Background(), f, starts, 1000, stochastic.NewSource(3), nil))
		check.Wraps(t, c.name, c.want, err)
	}
}

func TestSampleDensityStops(t *testing.T) {
	check.Stops(t, "SampleDensity", 5000, func(ctx context.Context, f func(x, t float64) float64) error {
		logDensity := func(x []float64) float64 { return 0*f(x[0], 0) - x[0]*x[0] }
		return check.Err(SampleDensity(ctx, logDensity, [][]float64{{1e4}}, 1e4, nil, &Settings{Workers: 1}))
	})
}

// The Lomax density (1 + x)^−3.5 has the mean 2/3 and the variance 20/9, but no third moment.
// With 95% coverage, fewer than 172 hits in 200 runs have a probability below 10⁻⁶.
func TestSampleDensityCoversUnderAPowerTail(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs many runs")
	}
	lomax := func(x []float64) float64 {
		if x[0] < 0 {
			return math.Inf(-1)
		}
		return -3.5 * math.Log1p(x[0])
	}
	hits := 0
	for seed := range uint64(200) {
		d, err := SampleDensity(t.Context(), lomax, [][]float64{{1}}, 2000, stochastic.NewSource(seed), nil)
		lo, hi := d.Mean[0].Interval(0.95)
		// An error bar is too wide if 8000 draws count as fewer than 25.
		if err == nil && lo <= 2.0/3 && 2.0/3 <= hi && d.Mean[0].StdErr < math.Sqrt(20.0/9/25) {
			hits++
		}
	}
	if hits < 172 {
		t.Errorf("%d of 200 intervals cover", hits)
	}
}

// A Cauchy distribution has no mean, and Student's on 3 degrees of freedom has one. The estimate of k has a standard
// error of about 0.15 at this length, so a run errs with a probability under 5%, and 7 of 20 do with one under 10⁻⁴.
func TestOnlyAMeanThatExistsIsTrusted(t *testing.T) {
	for _, c := range []struct {
		name     string
		freedom  float64
		hasMean  bool
		belowOne float64
	}{
		{"Cauchy", 1, false, 0.75},
		{"Student", 3, true, 2./3 + math.Sqrt(3)/(4*math.Pi)},
	} {
		logDensity := func(x []float64) float64 { return -(c.freedom + 1) / 2 * math.Log1p(x[0]*x[0]/c.freedom) }
		wrong := 0
		for seed := range uint64(20) {
			d, err := SampleDensity(t.Context(), logDensity, [][]float64{{1}}, 2000, stochastic.NewSource(seed), nil)
			if (err == nil) != c.hasMean {
				wrong++
			}
			if seed == 0 {
				below := must(d.Estimate(func(x []float64) float64 { return 0.5 + math.Copysign(0.5, 1-x[0]) }))
				check.CoversMean(t, c.name, below, c.belowOne, c.belowOne*(1-c.belowOne), 400)
			}
		}
		if wrong >= 7 {
			t.Errorf("%s: %d of 20 runs have the wrong verdict", c.name, wrong)
		}
	}
}
