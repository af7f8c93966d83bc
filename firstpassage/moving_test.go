package firstpassage_test

import (
	"math"
	"testing"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/firstpassage"
	"github.com/stochastic/stochastic/internal/check"
)

func TestTimeDependentProblemsMatchHomogeneousOnes(t *testing.T) {
	still := func(_, _ float64) float64 { return 0 }
	for name, c := range map[string]struct{ got, want problem }{
		"an approaching wall": {
			problem{D: 0.5, Walls: func(t float64) (float64, float64) { return -inf, 1 - t }},
			problem{Drift: 1, D: 0.5, Lower: -inf, Upper: 1},
		},
		"a sliding box with a reflecting wall": {
			problem{D: 0.5, Reflect: [2]bool{true}, Walls: func(t float64) (float64, float64) { return -t, 1 - t }},
			problem{Drift: 1, D: 0.5, Reflect: [2]bool{true}, Upper: 1},
		},
		"D(x)": {
			problem{Drive: still, Diffusion: func(x float64) float64 { return x * x }, Start: 1, Lower: 0.5, Upper: 4},
			problem{Drift: -1, D: 1, Lower: -math.Ln2, Upper: 2 * math.Ln2},
		},
	} {
		got, want := check.Must(c.got.Law()), check.Must(c.want.Law())
		for _, time := range []float64{0.1, 0.5, 2} {
			check.Near(t, name, got.CDF(time), want.CDF(time), 2e-5)
		}
		for _, time := range []float64{0.001, 0.01, 0.03} {
			check.Near(t, name+" early density", got.LogProb(time), want.LogProb(time), 1e-4)
			check.Near(t, name+" early CDF", got.LogCDF(time), want.LogCDF(time), 1e-4)
		}
		check.Close(t, name+" mean", got.Mean(), want.Mean(), 1e-4)
	}
}

// Walls that close linearly are fixed ones on the clock t/(1 − t), for a Brownian bridge.
func TestWallsThatMeet(t *testing.T) {
	p := problem{D: 0.5, Walls: func(t float64) (float64, float64) { return t - 1, 1 - t }}
	law, fixed := check.Must(p.Law()), check.Must(problem{D: 0.5, Lower: -1, Upper: 1}.Law())
	for _, time := range []float64{0.002, 0.02, 0.05, 0.08, 0.2, 0.5, 0.8, 0.95, 0.99, 0.997} {
		want := fixed.Prob(time/(1-time)) * math.Pow(1-time, -1.5) * math.Exp((1-time)/2)
		check.Close(t, "density", law.Prob(time), want, 1e-4)
	}
	if law.Survival(1.01) != 0 || law.Prob(1.01) != 0 {
		t.Errorf("%v survive the meeting", law.Survival(1.01))
	}
}

// On the clock (e²ᵗ − 1)/2, this drive is a steady drift.
func TestEarlyTailUnderADrive(t *testing.T) {
	p := problem{Drive: func(x, t float64) float64 { return -x - math.Exp(t) }, D: 0.5, Start: 1, Upper: inf}
	law := check.Must(p.LawUntil(ctx, 1, nil))
	steady := check.Must(problem{Drift: -1, D: 0.5, Start: 1, Upper: inf}.Law())
	for _, time := range []float64{0.002, 0.02, 0.06} {
		clock := math.Expm1(2*time) / 2
		check.Near(t, "density", law.LogProb(time), steady.LogProb(clock)+2*time, 1e-4)
		check.Near(t, "CDF", law.LogCDF(time), steady.LogCDF(clock), 1e-4)
	}
}

// A kick that is far too brief to be sampled moves the particle by its impulse.
func TestTimeBreaksShowAPulse(t *testing.T) {
	if testing.Short() {
		t.Skip("the kick needs fine grids")
	}
	const from, to = 1e-4, 1e-4 + 1e-9
	p := problem{D: 0.5, Lower: -1, Upper: 1, TimeBreaks: []float64{to, from}, Drive: func(_, t float64) float64 {
		if t > from && t <= to {
			return 0.05 / (to - from)
		}
		return 0
	}}
	share, err := p.Probability(upper)
	if err != nil {
		t.Fatal(err)
	}
	check.Near(t, "share", share, 0.525, 2e-5)
}

func TestDrivenTailsMatchTheBackwardEquation(t *testing.T) {
	leak := func(x float64) float64 { return 1.5 - x }
	jump := func(x float64) float64 { return -0.5 - math.Copysign(2.5, x-0.3) }
	for name, p := range map[string]problem{
		"weak noise":          {Force: leak, D: 1e-6, Lower: -inf, Upper: 1},
		"a start near a wall": {Drift: -1, D: 1, Start: 1e-7, Upper: inf},
		"an unmarked jump":    {Force: jump, D: 0.3, Start: 0.25, Upper: 1},
		"a barrier":           leftWell(0.05, 1),
		"a steep pole":        {Force: func(x float64) float64 { return 1 / (x * x) }, D: 1, Start: 0.5, Upper: 1},
		"a pole":              {Force: func(x float64) float64 { return 2 / x }, D: 1, Start: 0.5, Upper: 1},
	} {
		if testing.Short() && name != "an unmarked jump" {
			continue
		}
		want := check.Must(p.Law())
		p.Drive = func(_, _ float64) float64 { return 0 }
		got := check.Must(p.Law())
		for _, level := range []float64{1e-200, 1e-5} {
			for _, time := range []float64{want.Quantile(level), want.InverseSurvival(level)} {
				check.Near(t, name+" density", got.LogProb(time), want.LogProb(time), 1e-4)
				check.Near(t, name+" CDF", got.LogCDF(time), want.LogCDF(time), 1e-4)
				check.Near(t, name+" survival", got.LogSurvival(time), want.LogSurvival(time), 1e-4)
			}
		}
	}
}

// The logarithm of this geometric Brownian motion has a steady drift, in a box that shakes with the drive.
func TestFastPeriodicDriveWithMovingWallsAndDiffusion(t *testing.T) {
	shake := func(t float64) float64 { return 0.1 * math.Sin(40*t) }
	got := check.Must(problem{
		Start: 1, Diffusion: func(x float64) float64 { return x * x },
		Drive: func(x, t float64) float64 { return 4 * x * math.Cos(40*t) },
		Walls: func(t float64) (float64, float64) { return math.Exp(shake(t) - 0.5), math.Exp(shake(t) + 0.3) },
	}.Law())
	want := check.Must(problem{Drift: -1, D: 1, Lower: -0.5, Upper: 0.3}.Law())
	for _, time := range []float64{1e-4, 1e-3, 0.02, 0.3, 2} {
		check.Near(t, "density", got.LogProb(time), want.LogProb(time), 1e-4)
		check.Near(t, "CDF", got.LogCDF(time), want.LogCDF(time), 1e-4)
		check.Near(t, "survival", got.LogSurvival(time), want.LogSurvival(time), 1e-4)
	}
	if !math.IsNaN(got.LogProb(100)) || got.CDF(100) != 1 {
		t.Errorf("far past the last step the log density is %v and the CDF %v", got.LogProb(100), got.CDF(100))
	}
}

func TestUnmarkedPulseIsSeen(t *testing.T) {
	p := problem{D: 0.1, Lower: -1, Upper: 1, Drive: func(_, t float64) float64 {
		if t > 6 && t < 6.21 {
			return 2
		}
		return 0
	}}
	got := check.Must(p.Probability(upper))
	p.TimeBreaks = []float64{6, 6.21}
	check.Close(t, "share", got, check.Must(p.Probability(upper)), 1e-5)
}

// Far from the path of a wall that moves, a thin barrier lets through what it does between fixed walls.
func TestBreaksBetweenMovingWalls(t *testing.T) {
	const at, width = 0.61234, 1e-6
	p := problem{D: 1, Start: 0.5, Upper: 1, Reflect: [2]bool{true}, Lower: -3, Breaks: []float64{at, at + width}}
	p.Force = func(x float64) float64 {
		if x > at && x < at+width {
			return -1 / width
		}
		return -4 * x
	}
	want := check.Must(p.Law())
	p.Walls = func(t float64) (float64, float64) { return math.Sin(5*t)/2 - 3.5, 1 }
	got := check.Must(p.Law())
	for _, time := range []float64{0.01, 0.3, 3, 100} {
		check.Near(t, "density", got.LogProb(time), want.LogProb(time), 1e-4)
	}
}

// Each problem is symmetric about a jump of the force at 0, so it is one with a reflecting wall there.
func TestWallsPassBreaks(t *testing.T) {
	for name, wall := range map[string]func(t float64) float64{
		"collapsing": func(t float64) float64 { return 1 - t/2 },
		"swinging":   func(t float64) float64 { return 0.7 + 0.3*math.Cos(4*t) },
	} {
		walls := func(t float64) (float64, float64) { return -wall(t), wall(t) }
		p := problem{D: 0.5, Start: 0.2, Force: func(x float64) float64 { return -math.Copysign(2, x) }, Walls: walls}
		p.Breaks = []float64{-0.9, 0, 0.6, 1}
		half := problem{D: 0.5, Start: 0.2, Drift: -2, Reflect: [2]bool{true}}
		half.Walls = func(t float64) (float64, float64) { return 0, wall(t) }
		got, want := check.Must(p.LawUntil(ctx, 1.9, nil)), check.Must(half.LawUntil(ctx, 1.9, nil))
		for _, time := range []float64{0.01, 0.3, 0.81, 1.2, 1.85} {
			check.Near(t, name+" density", got.LogProb(time), want.LogProb(time), 1e-4)
			check.Near(t, name+" survival", got.LogSurvival(time), want.LogSurvival(time), 1e-4)
		}
	}
}

// A wall swings to and fro over a jump of the force. The oracle is a simulation.
func TestWallSweepsOverAJump(t *testing.T) {
	if testing.Short() {
		t.Skip("it simulates")
	}
	const n = 20_000
	p := problem{
		D: 0.5, Breaks: []float64{0.8}, Force: func(x float64) float64 { return -x - math.Copysign(1, x-0.8) },
		Walls: func(t float64) (float64, float64) { return -inf, 1 - 0.5*math.Sin(3*t) },
	}
	law := check.Must(p.LawUntil(ctx, 3, nil))
	r, err := p.Simulate(ctx, n, 0.01, stochastic.NewSource(1), &firstpassage.Settings{Horizon: 3})
	check.Wraps(t, "survivors", stochastic.ErrNoConvergence, err)
	for _, time := range []float64{0.3, 1, 2.5} {
		check.CoversShare(t, "survival", r.Survival(time), law.Survival(time), n)
	}
}
