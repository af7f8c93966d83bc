package brownian_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/brownian"
	"github.com/stochastic/stochastic/internal/check"
)

var ctx = context.Background()

func doubleWell(x, _ float64) float64 { return x - x*x*x }

func doubleWells(dst, x []float64, _ float64) {
	dst = dst[:len(x)]
	for i, y := range x {
		dst[i] = y - y*y*y
	}
}

func spring(x, _ float64) float64 { return -x }

func copies(n int, particle ...float64) []float64 { return slices.Repeat(particle, n) }

// observe returns the means of some observables at one time.
func observe(
	m brownian.Model, ensemble []float64, time, dt float64, observables ...brownian.Observable,
) (means []stochastic.Estimate) {
	times, src := []float64{0, time}, stochastic.NewSource(1)
	for _, row := range check.Must(brownian.Observe(ctx, m, ensemble, times, dt, observables, src, nil)) {
		means = append(means, row[1])
	}
	return means
}

// stepped returns the mean of f over n copies of a particle, after the bare steps of Evolve.
func stepped(
	m brownian.Model, n int, particle []float64, time, dt float64, secondOrder bool, f brownian.Observable,
) stochastic.Estimate {
	times, settings := []float64{0, time}, &brownian.Settings{SecondOrder: secondOrder}
	path := check.Must(brownian.Trajectory(ctx, m, copies(n, particle...), times, dt, stochastic.NewSource(1),
		settings))
	values := make([]float64, 0, n)
	for x := range slices.Chunk(path[1], len(particle)) {
		values = append(values, f(x))
	}
	mean, deviation := stat.MeanStdDev(values, nil)
	return stochastic.Estimate{Value: mean, StdErr: deviation / math.Sqrt(float64(n)), DoF: float64(n - 1)}
}

func first(x []float64) float64  { return x[0] }
func square(x []float64) float64 { return x[0] * x[0] }

// Halving the step divides the error by about 2 to the power of the order. The bounds on each error
// are those of its interval, so the order is bracketed at the false-alarm rate.
func TestOrders(t *testing.T) {
	n := 4_000_000
	if testing.Short() {
		t.Skip()
	}
	pushed := brownian.Langevin{Force: func(x, t float64) float64 { return t - x }, D: 0.1}
	growth := brownian.Langevin{Force: func(x, _ float64) float64 { return x }, D: 0.05,
		Noise: func(x, _ float64) float64 { return x }}
	swing := brownian.Inertial{Force: spring, Mass: 1, Friction: 2, Temperature: 0.01}
	for name, c := range map[string]struct {
		m        brownian.Model
		particle []float64
		f        brownian.Observable
		want     float64
		order    float64
	}{
		"pushed, Euler":  {pushed, []float64{3}, square, 16*math.Exp(-2) - 0.1*math.Expm1(-2), 1},
		"pushed, Platen": {pushed, []float64{3}, square, 16*math.Exp(-2) - 0.1*math.Expm1(-2), 2},
		"growth, Euler":  {growth, []float64{1}, square, math.Exp(2.1), 1},
		"growth, Platen": {growth, []float64{1}, square, math.Exp(2.1), 2},
		"swing, BAOAB":   {swing, []float64{3, 0}, first, 6 / math.E, 2},
	} {
		var bounds [2][2]float64
		for k, dt := range []float64{0.25, 0.125} {
			lo, hi := stepped(c.m, n, c.particle, 1, dt, c.order == 2, c.f).Interval(1 - check.FalseAlarm)
			bounds[k] = [2]float64{lo - c.want, hi - c.want}
			if hi < c.want {
				bounds[k] = [2]float64{c.want - hi, c.want - lo}
			}
		}
		least, most := math.Log2(bounds[0][0]/bounds[1][1]), math.Log2(bounds[0][1]/bounds[1][0])
		if !(least > c.order-0.6 && most < c.order+0.6) {
			t.Errorf("%s: the order is %.2f to %.2f, want %v", name, least, most, c.order)
		}
	}
}

// The square of a normal variable has a variance of 2σ⁴ + 4μ²σ².
func TestEnsemblesMatchFormulas(t *testing.T) {
	const n = 50_000
	free := observe(brownian.Langevin{D: 0.7}, copies(n, 0), 1.3, 0.13, square)[0]
	check.CoversMean(t, "free", free, 1.82, 2*1.82*1.82, n)

	wall := func(w brownian.Wall) brownian.Langevin {
		return brownian.Langevin{D: 0.7, Box: []brownian.Axis{{Lower: w}}}
	}
	alive := func(x []float64) float64 { return math.Ceil(min(x[0], 1)) }
	absorbed := observe(wall(brownian.Absorbing), copies(n, 1), 1.3, 0.5, alive)[0]
	check.CoversShare(t, "absorbed", absorbed, 0.5414577137449, n)
	reflected := observe(wall(brownian.Reflecting), copies(n, 0), 1.3, 0.5, first)[0]
	check.CoversMean(t, "reflected", reflected, math.Sqrt(2*1.82/math.Pi), 1.82*(1-2/math.Pi), n)
	for _, w := range []brownian.Wall{brownian.Reflecting, brownian.Periodic} {
		box := brownian.Langevin{D: 0.1, Box: []brownian.Axis{{Lo: 2, Hi: 3, Lower: w, Upper: w}}}
		wave := func(x []float64) float64 { return math.Cos(2 * math.Pi * x[0]) }
		early := observe(box, copies(n, 2.1), 0.4, 0.2, wave)[0]
		check.CoversMean(t, fmt.Sprint("box ", w), early, math.Cos(0.2*math.Pi)*math.Exp(-0.16*math.Pi*math.Pi),
			0.5, n)
		late := observe(box, copies(n, 2.1), 1e3, 1e3, first)[0]
		check.CoversMean(t, fmt.Sprint("long step ", w), late, 2.5, 1./12, n)
	}

	turning := brownian.Langevin{D: 0.3, Dimensions: 3, Forces: func(dst, x []float64, _ float64) {
		for i := 0; i < len(x); i += 3 {
			dst[i], dst[i+1], dst[i+2] = -x[i]-x[i+1], x[i]-x[i+1], 1
		}
	}}
	means := observe(turning, copies(n, 1, 0, 0), 1, 0.02, first, func(x []float64) float64 { return x[2] * x[2] })
	check.CoversMean(t, "turning", means[0], math.Cos(1)/math.E, -0.3*math.Expm1(-2), n)
	check.CoversMean(t, "rising", means[1], 1.6, 2*0.6*0.6+4*0.6, n)

	heavy := brownian.Inertial{Force: spring, Mass: 4, Friction: 4, Temperature: 0.6}
	check.CoversMean(t, "inertial positions", stepped(heavy, n, []float64{0, 0}, 60, 2, false, square), 0.6, 0.72, n)
	gas := brownian.Inertial{Mass: 2, Friction: 1, Temperature: 3,
		Box: []brownian.Axis{{Hi: 1, Lower: brownian.Reflecting, Upper: brownian.Reflecting}}}
	means = observe(gas, copies(n, 0.1, 0), 30, 0.5, square, func(x []float64) float64 { return x[1] * x[1] })
	check.CoversMean(t, "gas positions", means[0], 1./3, 1./5-1./9, n)
	check.CoversMean(t, "gas speeds", means[1], 1.5, 2*1.5*1.5, n)

	swimmer := brownian.Swimmer{Speed: 2, Rotation: 0.7, Medium: brownian.Langevin{D: 0.2}}
	along, squared, _ := swimmer.Moments(1.3)
	means = observe(swimmer, copies(n, 0, 0, 0), 1.3, 0.03, first, func(x []float64) float64 { return x[1] },
		func(x []float64) float64 { return x[0]*x[0] + x[1]*x[1] })
	// The two coordinates share one variance. The squared distance varies less than the exponential of free diffusion.
	variances := []float64{squared - along*along, squared - along*along, squared * squared}
	for i, want := range []float64{along, 0, squared} {
		check.CoversMean(t, []string{"along", "across", "squared distance"}[i], means[i], want, variances[i], n)
	}
}

func TestDivergenceIsAnError(t *testing.T) {
	cubic := brownian.Langevin{Force: doubleWell}
	for _, end := range []float64{0.1, 0.4, 1} {
		x := []float64{0.5, 6}
		if err := cubic.Evolve(ctx, x, 0, end, 0.1, nil, nil); !errors.Is(err, stochastic.ErrNoConvergence) ||
			!strings.Contains(err.Error(), "dt smaller") || x[0] != 0.5 || x[1] != 6 {
			t.Error(end, x, err)
		}
	}
	if err := (brownian.Langevin{Force: func(x, _ float64) float64 { return x * x }}).Evolve(ctx, []float64{1}, 0, 2,
		0.1, nil, nil); !errors.Is(err, stochastic.ErrNoConvergence) {
		t.Error("an explosion gave", err)
	}
	x := []float64{6}
	if err := cubic.Evolve(ctx, x, 0, 1, 1e-5, nil, &brownian.Settings{SecondOrder: true}); err != nil {
		t.Fatal(err)
	}
	check.Close(t, "short steps", x[0], 1.073084900335930775, 1e-8)
	if err := (brownian.Inertial{Force: spring, Mass: 1}).Evolve(ctx, []float64{1, 0}, 0, 21, 2.1, nil,
		nil); !errors.Is(err, stochastic.ErrNoConvergence) {
		t.Error(err)
	}
}

func TestOnlyUnstableStepsAreRefused(t *testing.T) {
	linear := func(a, b, c, d float64) brownian.Langevin {
		return brownian.Langevin{Dimensions: 2, Forces: func(dst, x []float64, _ float64) {
			for i := 0; i < len(x); i += 2 {
				dst[i], dst[i+1] = a*x[i]+b*x[i+1], c*x[i]+d*x[i+1]
			}
		}}
	}
	stiff := func(x, t float64) float64 { return -x * (1 + 299*math.Floor(math.Exp((1-t)/2))) }
	for name, c := range map[string]struct {
		l      brownian.Langevin
		stable bool
	}{
		"coupled springs": {linear(-2, 1, 1, -2), true},
		"slow spiral":     {linear(-0.1, -3, 3, -0.1), true},
		"shear":           {linear(0, 50, 0, 0), true},
		"fast spiral":     {linear(-1, -50, 50, -1), false},
		"jump": {
			brownian.Langevin{Force: func(x, _ float64) float64 { return 0.3 - math.Copysign(1, x) }}, true,
		},
		"stiff": {brownian.Langevin{Force: stiff, D: 1}, false},
		"pole at a wall": {
			brownian.Langevin{Force: func(x, _ float64) float64 { return -1 / (x * x) }, D: 1,
				Box: []brownian.Axis{{Lower: brownian.Absorbing}}}, true,
		},
		"stiff, reflected": {
			brownian.Langevin{Force: stiff, D: 1, Box: []brownian.Axis{{Lower: brownian.Reflecting}}}, false,
		},
		"stiff, absorbed": {
			brownian.Langevin{Force: stiff, D: 1,
				Box: []brownian.Axis{{Lo: -10, Hi: 10, Lower: brownian.Absorbing, Upper: brownian.Absorbing}}}, false,
		},
	} {
		if err := c.l.Evolve(ctx, check.Uniforms(1, 2000), 0, 3, 0.01, stochastic.NewSource(1),
			nil); c.stable != (err == nil) {
			t.Error(name, err)
		}
	}
}

func TestWorkersDoNotMatter(t *testing.T) {
	run := func(l brownian.Langevin, workers int) []float64 {
		x := copies(5001, -1)
		if err := l.Evolve(ctx, x, 0, 1, 0.01, stochastic.NewSource(1),
			&brownian.Settings{Workers: workers}); err != nil {
			t.Fatal(err)
		}
		return x
	}
	l := brownian.Langevin{Force: doubleWell, D: 0.25}
	path := check.Must(brownian.Trajectory(ctx, l, copies(5001, -1), []float64{0, 1}, 0.01, stochastic.NewSource(1),
		nil))
	if x := run(l, 1); !slices.Equal(x, run(l, 2)) || !slices.Equal(x, path[1]) {
		t.Error("the ensembles differ")
	} else {
		check.AllClose(t, "blocks", run(brownian.Langevin{Forces: doubleWells, D: 0.25}, 2), x, 1e-9)
	}
}

func TestRunsStopAndPanicInPlace(t *testing.T) {
	stopping, cancel := context.WithCancel(ctx)
	defer cancel()
	x, l := copies(4096, 1), brownian.Langevin{D: 1}
	if err := l.Evolve(stopping, x, 0, 1, 1e-5, nil, &brownian.Settings{Progress: func(int,
		int) {
		cancel()
	}}); !errors.Is(err, context.Canceled) || slices.Max(x) != 1 {
		t.Error(err)
	}
	if err := l.EvolveDensity(stopping, x, 0, 1, 0, 1, nil); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
	defer func() {
		if cause := recover(); cause != "force" {
			t.Error(cause)
		}
	}()
	x[4000], l.Force = 1e9, func(x, _ float64) float64 {
		if x > 1e8 {
			panic("force")
		}
		return 0
	}
	t.Error(l.Evolve(ctx, x, 0, 1, 1e-3, nil, nil))
}
