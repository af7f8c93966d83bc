package firstpassage_test

import (
	"math"
	"testing"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/firstpassage"
	"github.com/stochastic/stochastic/internal/check"
)

// One particle in a million gets far from the wall, and those carry the variance.
// Between walls at 0 and 1 it is x(1 − x)(x² + (1 − x)²)/(12D²).
func TestTimeKnowsOfParticlesThatItDidNotSee(t *testing.T) {
	const x, n = 1e-6, 1000
	r := check.Must(problem{D: 1, Start: x, Upper: 1}.Simulate(ctx, n, 0.1, stochastic.NewSource(1), nil))
	check.Close(t, "the error", r.Time.StdErr, math.Sqrt(x*(1-x)*(x*x+(1-x)*(1-x))/12/n), 1e-6)
}

// Nearly all run down a slope to the wall in like times. One in about e¹² climbs back into a well, and stays for long.
func TestTimeKnowsOfAWellThatNobodyFellInto(t *testing.T) {
	const n = 2000
	p := problem{Force: doubleWell, D: 0.008, Start: 0.5, Lower: -inf, Upper: 0.9}
	r := check.Must(p.Simulate(ctx, n, 0.01, stochastic.NewSource(1), nil))
	check.Close(t, "the error", r.Time.StdErr, math.Sqrt(varianceOf(p)/n), 1e-6)
}

// A Drive leaves no exact moments to go by, and from beside a wall the times have a tail like 1/√t.
func TestTimeRefusesAHeavyTailThatItCannotCheck(t *testing.T) {
	p := problem{Drive: func(_, _ float64) float64 { return 0 }, D: 1, Start: 1e-4, Upper: 1}
	_, err := p.Simulate(ctx, 1000, 0.1, stochastic.NewSource(1), nil)
	check.Wraps(t, "beside a wall", stochastic.ErrNoConvergence, err)
}

// hardCase is a problem with a mean time and a share at the upper wall in closed form. Either may be NaN.
type hardCase struct {
	problem
	mean, upper float64
}

func hardCases() map[string]hardCase {
	nan, quartic := math.NaN(), problem{Force: func(x float64) float64 { return -x * x * x }, D: 1, Lower: -2, Upper: 2}
	identity, wright := func(x float64) float64 { return x }, func(x float64) float64 { return x * (1 - x) }
	jump := func(x float64) float64 { return -math.Copysign(1, x) }
	pulse := func(_, t float64) float64 { return 500 * math.Floor(math.Exp(5e-4-math.Abs(t-0.0105))) }
	return map[string]hardCase{
		"quartic": {quartic, check.Must(quartic.MeanTime()), 0.5},
		"jump":    {problem{Force: jump, D: 0.5, Lower: -1, Upper: 1}, math.Expm1(2)/2 - 1, 0.5},
		// In the radius of a disc, the reflecting centre is a pole.
		"pole": {problem{Force: func(x float64) float64 { return 1 / x }, D: 1, Start: 0.5, Upper: 1}, 0.75 / 4, nan},
		"reflection": {
			problem{Force: func(float64) float64 { return -2 }, D: 1, Upper: 1, Reflect: [2]bool{true}},
			(math.Expm1(2) - 2) / 4, nan,
		},
		// The logarithm of a geometric Brownian motion has the drift −D.
		"geometric": {
			problem{Diffusion: func(x float64) float64 { return x * x / 2 }, Start: 1, Lower: 0.5, Upper: 4},
			8 * math.Ln2 / 7, 1. / 7,
		},
		"Wright-Fisher": {
			problem{Diffusion: wright, Start: 0.3, Upper: 1}, -0.3*math.Log(0.3) - 0.7*math.Log(0.7), 0.3,
		},
		"reflected noise": {
			problem{Diffusion: identity, Start: 1, Lower: 1, Upper: 2, Reflect: [2]bool{true}}, 2*math.Ln2 - 1, nan,
		},
		"approaching wall": {
			problem{D: 1, Walls: func(t float64) (float64, float64) { return -inf, 1 - 2*t }}, 0.5, nan,
		},
		// Seen from a wall that swings, a particle that is driven in step with it drifts uniformly.
		"swinging walls": {
			problem{
				Drift: 1, D: 0.5, Drive: func(_, t float64) float64 { return 10 * math.Cos(10*t) },
				Walls: func(t float64) (float64, float64) { return math.Sin(10*t) - 1, math.Sin(10*t) + 1 },
			}, math.Tanh(1), 1 / (1 + math.Exp(-2)),
		},
		// Only one in e²⁰ has ended before the pulse moves them all by a half.
		"pulse": {
			problem{Drift: 1, D: 0.5, Drive: pulse, TimeBreaks: []float64{0.01, 0.011}, Lower: -inf, Upper: 1.5},
			1, nan,
		},
		"weak noise": {
			problem{Force: func(x float64) float64 { return 2 - x }, D: 1e-8, Lower: -inf, Upper: 1}, math.Ln2, nan,
		},
	}
}

func TestSimulationChoosesItsStep(t *testing.T) {
	for name, c := range hardCases() {
		if testing.Short() && c.Diffusion == nil {
			continue
		}
		const n = 4000
		r := check.Must(c.Simulate(ctx, n, 1, stochastic.NewSource(1), nil))
		// No time here has a standard deviation above its mean. A bias may widen an error bar by an eighth.
		check.CoversMean(t, name+" time", r.Time, c.mean, 1.25*c.mean*c.mean, n)
		if !math.IsNaN(c.upper) {
			check.CoversShare(t, name+" share", r.Upper, c.upper, n)
		}
	}
}

// To the centre of a spring, a change of clock gives free diffusion.
func TestSurvivalAtACoarseStep(t *testing.T) {
	const n = 50_000
	spring := problem{Force: func(x float64) float64 { return -x }, D: 0.5, Start: 1, Upper: inf}
	r := check.Must(spring.Simulate(ctx, n, 10, stochastic.NewSource(1), nil))
	for _, time := range []float64{0.1, 1, 4} {
		check.CoversShare(t, "survival", r.Survival(time), math.Erf(1/math.Sqrt(math.Expm1(2*time))), n)
	}
}

// The oracle is the quadrature for the same force as a Force.
func TestTimeKnowsOfAWellUnderADrive(t *testing.T) {
	const n = 500
	still := problem{Force: doubleWell, D: 0.01, Start: 0.4, Lower: -2, Upper: 0.8}
	driven := still
	driven.Force, driven.Drive = nil, func(x, _ float64) float64 { return doubleWell(x) }
	r := check.Must(driven.Simulate(ctx, n, 0.1, stochastic.NewSource(1), nil))
	if lo, hi := r.Time.Interval(0.95); !(lo < check.Must(still.MeanTime()) && check.Must(still.MeanTime()) < hi) {
		t.Errorf("%v; want %v", r.Time, check.Must(still.MeanTime()))
	}
}

func TestSplitChoosesItsStep(t *testing.T) {
	const n = 4000
	well := problem{Force: doubleWell, D: 0.02, Start: -0.9, Lower: -1, Upper: 0.5}
	// With the drift −12·D(x), the probability is that of a uniform drift.
	noise := func(x float64) float64 { return 1 + 4*x*x }
	noisy := problem{Force: func(x float64) float64 { return -12 * noise(x) }, Diffusion: noise, Start: 0.1, Upper: 1}
	// Beside a reflecting wall it is 1/cosh of the way over the length √(D/Decay).
	fading := problem{D: 1, Decay: 100, Upper: 1, Reflect: [2]bool{true}}
	for name, c := range map[string]struct {
		problem
		want float64
	}{
		"a well":     {well, check.Must(well.Probability(upper))},
		"noise":      {noisy, math.Expm1(1.2) / math.Expm1(12)},
		"reflection": {fading, 1 / math.Cosh(10)},
	} {
		e := check.Must(c.Split(ctx, upper, n, 10, stochastic.NewSource(1), nil))
		check.CoversMean(t, name, e, c.want, -4*math.Log(c.want)*c.want*c.want, n)
	}
}

// The first is an Ornstein-Uhlenbeck process between two walls, at a given step. The others reach an error of 0.4%
// in the mean time, bias included, from no step in particular.
func BenchmarkSimulate(b *testing.B) {
	spring := problem{Drift: 1, D: 0.5, Lower: -1, Upper: 1, Force: func(x float64) float64 { return -2 * x }}
	for _, c := range []struct {
		name string
		problem
		particles int
		dt        float64
	}{
		{"GivenStep", spring, 50_000, 0.01},
		{"Spring", spring, 60_000, 1},
		{"Quartic", hardCases()["quartic"].problem, 70_000, 1},
	} {
		b.Run(c.name, func(b *testing.B) {
			src, squares := stochastic.NewSource(1), 0.0
			for b.Loop() {
				e := check.Must(c.Simulate(ctx, c.particles, c.dt, src, nil)).Time
				squares += e.StdErr * e.StdErr / (e.Value * e.Value)
			}
			b.ReportMetric(100*math.Sqrt(squares/float64(b.N)), "%error")
		})
	}
}

// No longer step would ever sample this barrier, so it would agree with one of twice the length.
func TestStepsResolveTheSpaceBetweenBreaks(t *testing.T) {
	const at, width = 0.7, 1e-4
	p := problem{D: 1, Start: at - width, Upper: 1, Breaks: []float64{at, at + width}, Force: func(x float64) float64 {
		if x > at && x < at+width {
			return -2 / width
		}
		return 0
	}}
	r, _ := p.Simulate(ctx, 10, 1, stochastic.NewSource(1), &firstpassage.Settings{Horizon: width * width})
	if !(r.Step > 0 && math.Sqrt(2*p.D*r.Step) < width) {
		t.Errorf("the step is %v", r.Step)
	}
}
