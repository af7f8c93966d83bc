package firstpassage_test

import (
	"math"
	"testing"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/check"
)

// The oracle is the backward equation, which closes each pole as Euler's equation.
func TestPolesUnderADrive(t *testing.T) {
	if testing.Short() {
		t.Skip("the poles need fine meshes")
	}
	feller := func(inflow float64, reflects bool) problem {
		return problem{
			Force: func(x float64) float64 { return inflow - x }, Diffusion: math.Abs,
			Start: 1, Upper: 3, Reflect: [2]bool{reflects},
		}
	}
	bessel := func(push float64, reflects bool) problem {
		return problem{
			Force: func(x float64) float64 { return push / x }, D: 1,
			Start: -1, Lower: -3, Reflect: [2]bool{upper: reflects},
		}
	}
	for name, p := range map[string]problem{
		"a square-root process that barely dies out": feller(0.9, false),
		"one that gathers at a reflecting wall":      feller(0.1, true),
		"a Bessel process that barely reaches 0":     bessel(0.9, false),
		"one that is drawn to a reflecting wall":     bessel(-0.8, true),
	} {
		got, want := check.Must(steady(p).Law()), check.Must(p.Law())
		check.Close(t, name+": share", got.Probability(upper), want.Probability(upper), 1e-5)
		for _, time := range []float64{want.Quantile(1e-20), want.Mean(), want.InverseSurvival(1e-200)} {
			check.Near(t, name+": density", got.LogProb(time), want.LogProb(time), 1e-4)
		}
	}
}

// The logarithm of a geometric Brownian motion has a steady drift, and never reaches the wall at 0.
func TestGeometricMotionUnderADrive(t *testing.T) {
	square := func(x float64) float64 { return x * x }
	for _, growth := range []float64{0.9, 2} {
		drive := func(x, _ float64) float64 { return growth * x }
		got := check.Must(problem{Drive: drive, Diffusion: square, Start: -1, Lower: -3}.Law())
		want := check.Must(problem{Drift: growth - 1, D: 1, Lower: -inf, Upper: math.Log(3)}.Law())
		check.Close(t, "share", got.Probability(lower), want.Probability(upper), 1e-5)
		check.Close(t, "mean", got.Mean(), want.Mean(), 1e-5)
		for _, time := range []float64{0.01, 1, 300} {
			check.Near(t, "density", got.LogProb(time), want.LogProb(time), 1e-4)
		}
	}
}

func TestDriveBetweenWallsThatAreNeverReached(t *testing.T) {
	p := problem{
		Drive:     func(x, t float64) float64 { return 4 - 8*x + math.Sin(t) },
		Diffusion: func(x float64) float64 { return x * (1 - x) },
		Start:     0.5, Upper: 1, Decay: 4,
	}
	check.Close(t, "mean", check.Must(p.MeanTime()), 0.25, 1e-12)
}

// A square-root process with little inflow spends most of its time very near its reflecting wall.
func TestSimulationBesideAReflectingPole(t *testing.T) {
	const n = 500
	p := problem{Drift: 0.2, Diffusion: math.Abs, Start: 0.3, Upper: 1, Reflect: [2]bool{true}}
	r := check.Must(p.Simulate(ctx, n, 1, stochastic.NewSource(1), nil))
	// By optional stopping the mean is the way over the drift. A bias may widen the error bar by an eighth.
	check.CoversMean(t, "time", r.Time, 0.7/0.2, 1.25*varianceOf(p), n)

	p.Drive = func(_, _ float64) float64 { return 0 }
	_, err := p.Simulate(ctx, 64, 1, stochastic.NewSource(1), nil)
	check.Wraps(t, "under a Drive", stochastic.ErrNoConvergence, err)
}

// The radius of a Brownian motion in 1.9 dimensions barely reaches 0. Its scale function is x^0.1.
func TestSimulationBesideAPole(t *testing.T) {
	if testing.Short() {
		t.Skip("the layer needs short steps")
	}
	const n, start = 1000, 0.3
	p := problem{Force: func(x float64) float64 { return 0.9 / x }, D: 1, Start: start, Upper: 1}
	r, share := check.Must(p.Simulate(ctx, n, 1, stochastic.NewSource(1), nil)), math.Pow(start, 0.1)
	check.CoversShare(t, "share", r.Upper, share, n)
	check.CoversMean(t, "time", r.Time, (share-start*start)/3.8, 1.25*varianceOf(p), n)
}
