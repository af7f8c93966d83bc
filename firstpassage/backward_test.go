package firstpassage_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/check"
)

// sameTails compares the density and both tails, in relative terms, from far before the peak to far after it.
func sameTails(t *testing.T, name string, got, want problem) {
	t.Helper()
	law, exact := check.Must(got.Law()), check.Must(want.Law())
	for _, level := range []float64{1e-200, 1e-9, 0.3} {
		times := []float64{exact.Quantile(level), exact.InverseSurvival(level + exact.Survival(inf))}
		for _, time := range times {
			if time > 1e30 || time == 0 {
				continue
			}
			name := fmt.Sprint(name, " at ", time)
			check.Near(t, name+" density", law.LogProb(time), exact.LogProb(time), 1e-5)
			check.Near(t, name+" CDF", law.LogCDF(time), exact.LogCDF(time), 1e-5)
			check.Near(t, name+" survival", law.LogSurvival(time), exact.LogSurvival(time), 1e-5)
		}
	}
	check.Close(t, name+" variance", law.Variance(), exact.Variance(), 1e-6)
}

func TestInversionKeepsBothTails(t *testing.T) {
	for name, p := range map[string]problem{
		"two walls":     {Drift: 1, D: 0.5, Start: 1, Upper: 2},
		"one wall":      {Drift: -1, D: 0.5, Start: 1, Upper: inf},
		"no drift":      {D: 0.7, Start: 1, Upper: inf},
		"decay":         {Drift: 1, D: 1, Start: 1, Upper: 3, Decay: 0.3},
		"weak noise":    {Drift: 1, D: 1e-8, Lower: -inf, Upper: 1},
		"beside a wall": {D: 1, Start: 1e-5, Upper: 1},
	} {
		if !testing.Short() || name == "two walls" {
			sameTails(t, name, disguised(p), p)
		}
	}
	sameTails(t, "reflection", problem{D: 1, Upper: 1, Reflect: [2]bool{true}}, problem{D: 1, Lower: -1, Upper: 1})
	geometric := problem{Diffusion: func(x float64) float64 { return x * x }, Start: 1, Lower: 0.5, Upper: 4}
	sameTails(t, "D(x)", geometric, problem{Drift: -1, D: 1, Lower: -math.Ln2, Upper: 2 * math.Ln2})
}

// As the noise vanishes, the mean tends to ∫dv/F and the variance to 2D·∫dv/F³.
func TestNeuronsUnderWeakNoise(t *testing.T) {
	for name, force := range map[string]func(float64) float64{
		"leaky":       func(v float64) float64 { return 10.5 - v },
		"quadratic":   func(v float64) float64 { return 1 + (v-5)*(v-5) },
		"exponential": func(v float64) float64 { return 6 - v + 0.1*math.Exp((v-5)/0.1) },
	} {
		if testing.Short() && name != "leaky" {
			continue
		}
		p := problem{Force: force, D: 1e-8, Lower: -inf, Upper: 10}
		var mean, variance float64
		for v := 5e-5; v < 10; v += 1e-4 {
			mean, variance = mean+1e-4/force(v), variance+2e-4*p.D/math.Pow(force(v), 3)
		}
		law := check.Must(p.Law())
		check.Close(t, name+" mean", law.Mean(), mean, 1e-6)
		check.Close(t, name+" variance", law.Variance(), variance, 1e-5)
		check.Near(t, name+" CDF", law.CDF(law.Mean()+math.Sqrt(variance)), 0.841345, 1e-4)
	}
}

// Stratonovich's speed down a washboard is tilt/I₀(1/D)² for a slight tilt.
func TestSlightlyTiltedWashboard(t *testing.T) {
	const besselAt2 = 2.2795853023360673
	p := problem{Force: func(x float64) float64 { return 1e-6 + math.Sin(x) }, D: 0.5, Lower: -inf, Upper: 2 * math.Pi}
	check.Close(t, "mean", check.Must(p.MeanTime()), 2*math.Pi*besselAt2*besselAt2/1e-6, 1e-7)
	p.Lower, p.Upper = -2*math.Pi, inf
	check.Close(t, "return", check.Must(p.Probability(lower)), math.Exp(-4e-6*math.Pi), 1e-10)
}

// Long after the start, all that is left is Kramers' slow leak from the well.
func TestSlowLeakAfterAQuickExit(t *testing.T) {
	p := leftWell(0.002, 1)
	p.Start = 0
	law := check.Must(p.Law())
	for _, time := range []float64{1e3, 1e30} {
		check.Near(t, "density", law.LogProb(time), math.Log(0.5/8.625585637199938094e+54), 1e-5)
	}
}

// A start high on the slope of a spring has a brief chance to leave. As the noise vanishes, the density then follows
// the free Gaussian at the wall, through thirty orders of magnitude and dozens of eigenvalues.
func TestFallFromAQuickExit(t *testing.T) {
	if testing.Short() {
		t.Skip("it finds many eigenvalues")
	}
	p := problem{Force: func(x float64) float64 { return -x }, D: 0.005, Start: 0.8, Lower: -1, Upper: 1}
	law := check.Must(p.Law())
	for _, time := range []float64{1} {
		gap, variance := 1-0.8*math.Exp(-time), -p.D*math.Expm1(-2*time)
		flux := math.Log(2*p.D*gap/variance-1) - gap*gap/(2*variance) - math.Log(2*math.Pi*variance)/2
		check.Near(t, "density", law.LogProb(time), flux, 0.1)
	}
}

func TestBreaksShowAThinBarrier(t *testing.T) {
	const at, width = 0.61234, 1e-7
	p := problem{D: 1, Start: 0.5, Upper: 1, Breaks: []float64{at + width, at}, Force: func(x float64) float64 {
		if x > at && x < at+width {
			return -1 / width
		}
		return 0
	}}
	check.Close(t, "share", check.Must(p.Probability(upper)), 0.5/(at+math.E*(1-at)), 1e-6)
}

// Each ridge is as narrow as MeanTime promises to see, so most lie between the nodes of a panel.
func TestUnmarkedRidgesAreSeen(t *testing.T) {
	const width = 0.5 / 2000
	for _, at := range []float64{0.5432, 0.7071, 0.9113} {
		p := problem{D: 1, Start: 0.5, Upper: 1, Force: func(x float64) float64 {
			if x > at && x < at+width {
				return -1 / width
			}
			return 0
		}}
		want := 0.5 / (at + (math.E-1)*width + math.E*(1-at-width))
		check.Close(t, fmt.Sprint("share past a ridge at ", at), check.Must(p.Probability(upper)), want, 1e-9)
	}
}

// A particle that starts beside a wall falls into a far well with the chance e⁻¹⁰⁰, and that is all of the late tail.
func TestFarTrapCarriesTheLateTail(t *testing.T) {
	p := problem{Force: doubleWell, D: 0.002, Start: 0.8, Lower: -inf, Upper: 0.9}
	halfway := p
	halfway.Lower = -0.9
	trapped := check.Must(halfway.Probability(lower))
	check.Close(t, "survival", check.Must(p.Law()).Survival(1e4), trapped, 1e-4)
}

func TestFarBehaviorOfAForce(t *testing.T) {
	if testing.Short() {
		t.Skip("the surveys are long")
	}
	// The potential has ripples on 3·log x. In the ripples' mean that pull leaves a finite mean time.
	pull := func(x float64) float64 { return math.Cos(x) - 3/x }
	rippled := problem{Force: pull, D: 1, Start: 2, Lower: 1, Upper: inf}
	walled := rippled
	walled.Upper, walled.Reflect[upper] = 2000, true
	check.Close(t, "a rippled pull", check.Must(rippled.MeanTime()), check.Must(walled.MeanTime()), 1e-4)

	// The survey of free diffusion ends, and with it the times that are known.
	if log := check.Must(disguised(problem{D: 1, Start: 1, Upper: inf}).Law()).LogProb(1e90); !math.IsNaN(log) {
		check.Near(t, "far density", log, -1.5*math.Log(1e90)-math.Log(4*math.Pi)/2, 1e-4)
	}
	waver := func(x float64) float64 { return math.Sin(2*math.Log(x)) / x }
	erratic := problem{Force: waver, D: 1, Start: 2, Lower: 1, Upper: inf}
	check.Wraps(t, "no power law", stochastic.ErrNoConvergence, check.Err(erratic.Probability(lower)))
}
