package firstpassage_test

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/check"
)

// shaken moves the force and the upper wall of a problem to and fro, which changes no time if particles keep far
// from the lower wall.
func shaken(p problem, frequency float64) problem {
	force, lo, hi := p.Force, p.Lower, p.Upper
	offset := func(t float64) float64 { return 0.1 * math.Sin(frequency*t) }
	p.Force, p.Walls = nil, func(t float64) (float64, float64) { return lo, hi + offset(t) }
	p.Drive = func(x, t float64) float64 { return force(x-offset(t)) + 0.1*frequency*math.Cos(frequency*t) }
	return p
}

// steady hands the force of a problem over as a Drive.
func steady(p problem) problem {
	force := p.Force
	p.Force, p.Drive = nil, func(x, _ float64) float64 { return force(x) }
	return p
}

func TestDeepWellsUnderADrive(t *testing.T) {
	spring := problem{Force: func(x float64) float64 { return -x }, D: 0.02, Lower: -3, Upper: 1}
	decaying := leftWell(0.01, 1)
	decaying.Decay = 1e-11
	for name, c := range map[string]struct{ got, want problem }{
		"a constant drive":  {steady(leftWell(0.002, 1)), leftWell(0.002, 1)},
		"decay":             {steady(decaying), decaying},
		"10¹⁰ periods":      {shaken(spring, 2), spring},
		"a shaking barrier": {shaken(leftWell(0.01, 1), 1), leftWell(0.01, 1)},
	} {
		if testing.Short() && name != "decay" {
			continue
		}
		got, want := check.Must(c.got.Law()), check.Must(c.want.Law())
		check.Close(t, name+" mean", got.Mean(), want.Mean(), 1e-5)
		check.Close(t, name+" variance", got.Variance(), want.Variance(), 1e-4)
		for _, time := range []float64{3, 1e4, want.Quantile(1e-3), want.Mean(), want.InverseSurvival(1e-200)} {
			check.Near(t, name+" density", got.LogProb(time), want.LogProb(time), 1e-4)
			check.Near(t, name+" CDF", got.LogCDF(time), want.LogCDF(time), 1e-4)
			check.Near(t, name+" survival", got.LogSurvival(time), want.LogSurvival(time), 1e-4)
		}
	}
}

// This drive stops being periodic long after the horizon, which the second solver is not told.
func TestPeriodicTailMatchesItsSteps(t *testing.T) {
	if testing.Short() {
		t.Skip("it steps through sixty periods")
	}
	const horizon = 120.3
	p := problem{D: 0.2, Lower: -1.2, Upper: 1, Drive: func(x, t float64) float64 { return math.Sin(3*t)/2 - 2*x }}
	repeated, cut := check.Must(p.Law()), check.Must(p.LawUntil(ctx, horizon, nil))
	drive := p.Drive
	p.Drive = func(x, t float64) float64 { return drive(x, t) + 1e-11*t }
	stepped := check.Must(p.LawUntil(ctx, horizon, nil))
	for _, time := range []float64{100, 100.5, 101, 120, horizon} {
		check.Near(t, "density", repeated.LogProb(time), stepped.LogProb(time), 1e-4)
		check.Near(t, "CDF", repeated.LogCDF(time), stepped.LogCDF(time), 1e-5)
		check.Near(t, "survival", repeated.LogSurvival(time), stepped.LogSurvival(time), 1e-5)
		check.Near(t, "survival until a horizon", cut.LogSurvival(time), stepped.LogSurvival(time), 1e-5)
	}
	check.Close(t, "share until a horizon", cut.Probability(lower), stepped.Probability(lower), 1e-5)
	got, want := check.Must(cut.Given(upper)), check.Must(stepped.Given(upper))
	check.Close(t, "mean until a horizon", got.Mean(), want.Mean(), 1e-5)
	check.Close(t, "survival at one wall", got.Survival(119), want.Survival(119), 1e-4)

	const n = 4000
	draws, below := make([]float64, n), [2]int{}
	repeated.Fill(draws, stochastic.NewSource(1))
	for _, time := range draws {
		if time < 100 {
			below[0]++
		}
		if math.Sin(3*time) > 0 {
			below[1]++
		}
	}
	check.Binomial(t, "early draws", below[0], n, repeated.CDF(100))
	pushed := 0.0
	for k := 0.0; k < 4000; k += 2 {
		pushed += repeated.CDF((k+1)*math.Pi/3) - repeated.CDF(k*math.Pi/3)
	}
	check.Binomial(t, "draws while the drive pushes", below[1], n, pushed)
}

// The drive never repeats, but changes too little to matter. So the errors of the steps add up over the whole tail.
func TestSlowEscapeUnderADriveThatNeverRepeats(t *testing.T) {
	p := leftWell(0.05, 1)
	want := check.Must(p.Law())
	p.Drive = func(_, t float64) float64 { return 1e-12 * math.Log1p(t) }
	time := want.InverseSurvival(1e-250)
	check.Near(t, "density", check.Must(p.Law()).LogProb(time), want.LogProb(time), 1e-4)
}

// A tail is not extrapolated over a change of the drive, nor from two wells that have yet to share their particles.
func TestOnlyASettledTailRepeats(t *testing.T) {
	well := leftWell(0.025, 1)
	p := steady(well)
	p.Drive = func(x, t float64) float64 { return doubleWell(x) + math.Floor(min(1, t/3e4)) }
	law := check.Must(p.Law())
	check.Close(t, "before the change", law.Survival(2.9e4), check.Must(well.Law()).Survival(2.9e4), 1e-4)
	check.Near(t, "after the change", law.Survival(3.01e4), 0, 1e-9)
	if testing.Short() {
		return
	}
	wells := problem{Force: doubleWell, D: 0.014, Lower: -2, Upper: 1.4}
	got, want := check.Must(steady(wells).Law()), check.Must(wells.Law())
	check.Close(t, "two wells", got.Mean(), want.Mean(), 1e-4)
}

// Under a ramp that takes 10¹¹ relaxation times, the hazard is one over the mean time at the present tilt.
func TestSlowRampOnADeepWell(t *testing.T) {
	const rate, time = 1e-12, 1e11
	p := leftWell(0.007, 1)
	hazard := func(t float64) float64 {
		tilted := leftWell(0.007, 1)
		tilted.Drift = rate * t
		return 1 / check.Must(tilted.MeanTime())
	}
	p.Drive = func(_, t float64) float64 { return rate * t }
	want := -quad.Fixed(hazard, 0, time, 24, nil, 0)
	check.Close(t, "log survival", check.Must(p.Law()).LogSurvival(time), want, 1e-4)
}

func TestAPeriodicTailEndsInZero(t *testing.T) {
	for _, amplitude := range []float64{0.3, 0.6, 1, 1.5, 2, 3} {
		drive := func(_, t float64) float64 { return amplitude * math.Sin(t) }
		law := check.Must(problem{Drive: drive, D: 1, Lower: -1, Upper: 1}.Law())
		check.AllClose(t, fmt.Sprint("amplitude ", amplitude), []float64{law.Prob(1e4), law.Survival(1e4)},
			[]float64{0, 0}, 0)
	}
}
