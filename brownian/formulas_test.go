package brownian_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/brownian"
	"github.com/stochastic/stochastic/distributions"
	"github.com/stochastic/stochastic/internal/check"
	"github.com/stochastic/stochastic/internal/series"
)

func TestMain(m *testing.M) { check.Main(m) }

var inf = math.Inf(1)

func TestExercises(t *testing.T) {
	const d, time = 0.7, 1.3
	wiener, spring := brownian.Wiener{D: d}, brownian.OrnsteinUhlenbeck{D: d, Spring: 1.5}
	free, held := check.Must(wiener.Law(0, time)), check.Must(spring.Law(0, time))
	swimmer := brownian.Swimmer{Speed: 2, Rotation: d}
	x, y, _ := swimmer.MeanDisplacement(0, time)
	_, squared, _ := swimmer.Moments(time)
	step := check.Must(distributions.NewNormal(0, math.Sqrt(2*d*0.13)))
	walk := brownian.LatticeWalk{Right: 2, Left: 1}
	limit := check.Must(walk.Limit(time))
	check.Exercises(t, "brownian", map[string][]float64{
		"X7.11": {free.Prob(0.5), real(free.CharFunc(0.8))},
		"P7.1":  {free.Moment(2), free.Moment(4), free.Moment(6)},
		"X7.7":  {check.Must(distributions.SumOf(step, 10)).Variance()},
		"X7.18": {check.Must(wiener.Absorbed(0.5, 1, time)), check.Must(wiener.Reflected(0.5, 1, time))},
		"P7.2":  {held.Moment(2), held.Moment(4), held.Moment(6)},
		"X7.26": {held.Prob(0.5),
			check.Must(brownian.NewBoltzmann(func(x float64) float64 { return 0.75 * x * x }, d, -inf,
				inf)).Prob(0.5)},
		"P7.3": {x, y, squared},
		"P7.4(ii,iii)": {check.Must(walk.Prob(0, time)), check.Must(walk.Prob(2, time)),
			check.Must(walk.Prob(-1, time)), limit.Mean, limit.Variance},
		"P7.4(iv)": {limit.Prob(2)},
		"P7.4(v)":  {check.Must(brownian.LatticeWalk{Left: 1}.Prob(-2, time))},
	})
}

func TestSprings(t *testing.T) {
	for spring, want := range map[float64][]float64{
		1e-15: {1.000000000000000004, 0.0040000000000000000793}, 3: {1.0119820179865080962, 0.0039880239640431569198},
		0: {1, 0.004}, -2000: {5 - 4*math.Exp(2), 0.001 * math.Expm1(4)},
	} {
		g := check.Must(brownian.OrnsteinUhlenbeck{D: 2, Spring: spring, Center: 5}.Law(1, 0.001))
		check.AllClose(t, fmt.Sprint(spring), []float64{g.Mean, g.Variance}, want, 1e-14)
	}
	g := check.Must(brownian.OrnsteinUhlenbeck{D: 2, Spring: 4, Center: -3}.Law(1, inf))
	check.AllClose(t, "stationary", []float64{g.Moment(1), g.Moment(3), g.Moment(0)}, []float64{-3, -27 - 4.5, 1},
		1e-15)
	logFactorial := func(n float64) float64 { x, _ := math.Lgamma(n + 1); return x }
	check.Close(t, "order 4000", brownian.Gaussian{Variance: 2 * 3.4e-4}.Moment(4000),
		math.Exp(logFactorial(4000)-logFactorial(2000)+2000*math.Log(3.4e-4)), 1e-10)
	check.Close(t, "beside the wall", check.Must(brownian.Wiener{D: 1}.Absorbed(1e-10, 1e-10, 1)),
		1e-20/math.Sqrt(4*math.Pi), 1e-14)
}

func TestLatticeWalkAtLongTimes(t *testing.T) {
	for _, w := range []brownian.LatticeWalk{{Right: 1, Left: 1}, {Right: 3, Left: 1e-9}, {Right: 0.1, Left: 2}} {
		limit := check.Must(w.Limit(1e4))
		var mass, variance float64
		for n := int(limit.Mean) - 1600; n < int(limit.Mean)+1600; n++ {
			p := check.Must(w.Prob(n, 1e4))
			mass, variance = mass+p, variance+p*(float64(n)-limit.Mean)*(float64(n)-limit.Mean)
		}
		check.AllClose(t, fmt.Sprint(w), []float64{mass, variance}, []float64{1, limit.Variance}, 1e-12)
	}
}

func TestBoltzmann(t *testing.T) {
	for name, c := range map[string]struct {
		potential       func(float64) float64
		d, lo, hi, logZ float64
	}{
		"far narrow well": {
			func(x float64) float64 { return (x - 1234) * (x - 1234) }, 1e-6, -inf, inf, math.Log(math.Pi*1e-6) / 2,
		},
		"two wells": {
			func(x float64) float64 { return min((x+3)*(x+3), 4*(x-50)*(x-50)) - 7 }, 1e-3, -inf, inf,
			math.Log(1.5*math.Sqrt(math.Pi*1e-3)) + 7000,
		},
		"Laplace":     {math.Abs, 2, -inf, inf, math.Log(4)},
		"Cauchy":      {func(x float64) float64 { return math.Log1p(x * x) }, 1, -inf, inf, math.Log(math.Pi)},
		"gamma":       {func(x float64) float64 { return x - 2*math.Log(x) }, 1, 0, inf, math.Ln2},
		"steep slope": {func(x float64) float64 { return -x }, 1e-5, 0, 1, 1e5 + math.Log(1e-5)},
		"arcsine":     {func(x float64) float64 { return math.Log(x*(1-x)) / 2 }, 1, 0, 1, math.Log(math.Pi)},
		"flat":        {func(float64) float64 { return 0 }, 1, 2, 5, math.Log(3)},
		"Gumbel":      {func(x float64) float64 { return math.Exp(x) - x }, 1, -inf, inf, 0},
		"Inf − Inf far out": {
			func(x float64) float64 { return math.Exp(2*x) - math.Exp(2*x)/2 }, 1, 0, inf,
			math.Log(0.5597735947761608 / 2),
		}, // E₁(½)/2
	} {
		b, err := brownian.NewBoltzmann(c.potential, c.d, c.lo, c.hi)
		if err != nil || !(math.Abs(b.LogZ()-c.logZ) < 1e-9) {
			t.Error(name, b.LogZ(), c.logZ, err)
		}
	}
	well := check.Must(brownian.NewBoltzmann(func(x float64) float64 { return x*x*x*x/4 - x*x/2 }, 0.01, -inf, inf))
	check.Close(t, "equipartition", check.Must(well.Expect(func(x float64) float64 { return x * (x*x*x - x) })),
		0.01, 1e-10)
}

// meanOf returns the mean of f over so many draws.
func meanOf(n int, f func(i int) float64) stochastic.Estimate {
	var sample series.Sample
	values := make([]float64, n)
	for i := range values {
		values[i] = f(i)
	}
	sample.Add(values)
	return sample.Mean()
}

func TestExactPaths(t *testing.T) {
	const n = 40_000
	src, times := stochastic.NewSource(1), []float64{1, 1.5, 1.5, 4}
	wiener, spring := brownian.Wiener{D: 0.7}, brownian.OrnsteinUhlenbeck{D: 0.7, Spring: 0.4, Center: 2}
	// By Isserlis' theorem, this is the variance of the product of two normal variables with these means,
	// variances and covariance.
	product := func(a, b, va, vb, c float64) float64 { return a*a*vb + b*b*va + 2*a*b*c + va*vb + c*c }
	got := meanOf(n, func(int) float64 {
		x := check.Must(wiener.Path(1, times, src))
		return x[2] * x[3]
	})
	check.CoversMean(t, "Wiener", got, 1+1.4*0.5, product(1, 1, 0.7, 4.2, 0.7), n)
	got = meanOf(n, func(int) float64 {
		x := check.Must(wiener.Bridge(1, 7, times, src))
		return x[1]*x[1] + x[3]
	})
	const pinned = 1.4 * 0.5 * 2.5 / 3
	check.CoversMean(t, "bridge", got, 4+pinned+7, product(2, 2, pinned, pinned, pinned), n)
	got = meanOf(n, func(int) float64 {
		x := check.Must(spring.Path(0, times, src))
		return x[1] * (x[3] - 2)
	})
	middle, early, late := check.Must(spring.Law(0, 0.5)), -1.75*math.Expm1(-0.4), -1.75*math.Expm1(-2.4)
	check.CoversMean(t, "spring", got, math.Exp(-1)*(middle.Moment(2)-2*middle.Mean),
		product(middle.Mean, -2*math.Exp(-1.2), early, late, early/math.E), n)

	walk, counts, law := brownian.LatticeWalk{Right: 2, Left: 1}, map[int]int{}, map[int]float64{}
	for range n {
		_, sites, _ := walk.Path(1.3, src)
		counts[sites[len(sites)-1]]++
	}
	for site := -30; site <= 30; site++ {
		law[site] = check.Must(walk.Prob(site, 1.3))
	}
	check.Histogram(t, "walk", counts, law)
}

// A swimmer that never turns goes straight along its heading.
func TestMeanDisplacementFollowsTheHeading(t *testing.T) {
	x, y, err := brownian.Swimmer{Speed: 5}.MeanDisplacement(math.Atan2(-4, 3), 2)
	check.AllClose(t, "x and y", []float64{check.Must(x, err), y}, []float64{6, -8}, 1e-14)
}
