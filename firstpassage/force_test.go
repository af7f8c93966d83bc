package firstpassage_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/firstpassage"
	"github.com/stochastic/stochastic/internal/check"
)

var ctx = context.Background()

// disguised hides the drift in a function, so that no closed form is used.
func disguised(p problem) problem {
	drift := p.Drift
	p.Drift, p.Force = 0, func(float64) float64 { return drift }
	return p
}

func TestQuadratureMatchesClosedForms(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		p := uniformProblem(r)
		if p.Upper == inf && p.Drift == 1e-9 && p.Decay > 0 {
			p.Drift = -0.1
		}
		figures := func(p problem) []float64 {
			return []float64{
				check.Must(p.MeanTime()),
				check.Must(p.Moment(3)),
				check.Must(p.Probability(lower)),
				check.Must(p.Probability(upper)),
			}
		}
		check.AllClose(t, fmt.Sprintf("%+v", p), figures(disguised(p)), figures(p), 1e-9)
	})
}

func TestQuadratureOfAwkwardForces(t *testing.T) {
	pull := func(k float64) problem {
		return problem{Force: func(x float64) float64 { return -k / x }, D: 1, Start: 2, Lower: 1, Upper: inf}
	}
	// This is the radius in three dimensions.
	sphere := problem{Force: func(x float64) float64 { return 2 / x }, D: 1, Start: 0.5, Upper: 1}
	disc := problem{Force: func(x float64) float64 { return 1 / x }, D: 1, Start: 0.5, Upper: 1}
	ridge := problem{
		Force: func(x float64) float64 { return -250 * math.Floor(math.Exp(0.01-math.Abs(x-3.31))) }, D: 1, Start: 1,
		Upper: 10,
	}
	vee := problem{
		Force: func(x float64) float64 { return -math.Copysign(1, x-0.1) }, D: 0.5, Start: 0.1, Lower: -0.9, Upper: 1.1,
	}
	washboard := problem{Force: math.Sin, D: 0.5, Start: 1, Upper: inf}
	// Half its weight is in the far well.
	hidden := problem{Force: doubleWell, D: 1e-4, Start: 1, Lower: -inf, Upper: 1.01}
	walled := hidden
	walled.Lower = 0.5
	deep := problem{Force: doubleWell, D: 0.002, Start: -1, Lower: -30, Upper: 1}
	resistance := 3.3 + math.Expm1(5)/250 + 6.68*math.Exp(5)
	summit := problem{Force: doubleWell, D: 0.002, Lower: -1, Upper: 1}
	for name, c := range map[string]struct{ got, want float64 }{
		"mean under a pull of 3/x": {check.Must(pull(3).MeanTime()), 3. / 4},
		"square under 2.5/x":       {check.Must(pull(2.5).Moment(2)), inf},
		"mean under 1/x":           {check.Must(pull(1).MeanTime()), inf},
		"return against 2/x":       {check.Must(pull(-2).Probability(lower)), 0.5},
		"return against 1/x":       {check.Must(pull(-1).Probability(lower)), 1},
		"return against 1.01/x":    {check.Must(pull(-1.01).Probability(lower)), math.Pow(2, -0.01)},
		"mean in a sphere":         {check.Must(sphere.MeanTime()), 0.75 / 6},
		"mean in a disc":           {check.Must(disc.MeanTime()), 0.75 / 4},
		"exit from a disc":         {check.Must(disc.Probability(upper)), 1},
		"mean under a jump":        {check.Must(vee.MeanTime()), math.Expm1(2)/2 - 1},
		"mean on a washboard":      {check.Must(washboard.MeanTime()), inf},
		"return on a washboard":    {check.Must(washboard.Probability(lower)), 1},
		"a mean that overflows":    {check.Must(leftWell(1e-4, 1).MeanTime()), inf},
		"mean in a deep well":      {check.Must(deep.MeanTime()), 8.625585637199938094e+54},
		"share from a summit":      {check.Must(summit.Probability(upper)), 0.5},
		"share over a ridge":       {check.Must(ridge.Probability(upper)), 1 / resistance},
	} {
		check.Close(t, name, c.got, c.want, 1e-9)
	}
	if with, without := check.Must(hidden.MeanTime()), check.Must(walled.MeanTime()); !(with > 2*without) {
		t.Error(with, without)
	}
}

func TestFokkerPlanckMatchesClosedForms(t *testing.T) {
	for name, p := range map[string]problem{
		"two walls":        {Drift: 1, D: 0.5, Start: 0.1, Upper: 1},
		"a strong drift":   {Drift: -30, D: 0.2, Start: 0.9, Upper: 1},
		"beside a wall":    {D: 1, Start: 1e-5, Upper: 1},
		"no drift":         {D: 0.7, Start: 1, Upper: inf},
		"an uncertain end": {Drift: 0.5, D: 0.5, Start: 1, Upper: inf},
		"decay":            {Drift: 1, D: 1, Start: 1, Upper: inf, Decay: 0.01},
		"beside one wall":  {Drift: -1, D: 1, Start: 1e-7, Upper: inf},
		"other units":      {Drift: 1e4, D: 1e5, Start: 1e6, Lower: -inf, Upper: 1e6 + 20, Decay: 300},
	} {
		want, driven := check.Must(p.Law()), p
		driven.Drift, driven.Drive = 0, func(_, _ float64) float64 { return p.Drift }
		for form, q := range map[string]problem{"a Force": disguised(p), "a Drive": driven} {
			if testing.Short() && (name != "two walls" || form != "a Force") {
				continue
			}
			name, got := name+" as "+form, check.Must(q.Law())
			for _, level := range []float64{0.01, 0.3, 0.7, 0.999} {
				time := want.Quantile(level * want.CDF(inf))
				check.Near(t, name+" survival", got.Survival(time), want.Survival(time), 1e-5)
				check.Near(t, name+" density", time*got.Prob(time), time*want.Prob(time), 1e-4)
			}
			check.Near(t, name+" share", got.Probability(lower), want.Probability(lower), 1e-5)
			check.Close(t, name+" mean", got.Mean(), want.Mean(), 1e-4)
		}
	}
}

func TestFokkerPlanckUnderForces(t *testing.T) {
	// To the centre of a spring, a change of clock gives free diffusion.
	spring := check.Must(problem{Force: func(x float64) float64 { return -x }, D: 0.5, Start: 1, Upper: inf}.Law())
	for _, time := range []float64{0.1, 1, 5} {
		check.Near(t, "spring", spring.Survival(time), math.Erf(1/math.Sqrt(math.Expm1(2*time))), 1e-5)
	}
	// So it does when the drift and the noise would both be steady on that clock.
	driven := check.Must(problem{
		Drive: func(x, t float64) float64 { return -x - math.Exp(t) }, D: 0.5, Start: 1, Upper: inf,
	}.LawUntil(ctx, 1, nil))
	steady := check.Must(problem{Drift: -1, D: 0.5, Start: 1, Upper: inf}.Law())
	check.Near(t, "driven", driven.Survival(0.6), steady.Survival(math.Expm1(1.2)/2), 1e-5)
	if !math.IsNaN(driven.Survival(2)) {
		t.Error("the distribution goes past its horizon")
	}
	stepped := problem{
		Force: func(x float64) float64 { return -0.5 - math.Copysign(2.5, x-0.3) }, D: 0.3, Start: 0.25, Upper: 1,
	}
	check.Close(t, "a jump",
		1e-5+integral(check.Must(stepped.Law()).Survival, 1e-5, 30), check.Must(stepped.MeanTime()), 3e-5)
	deep := check.Must(leftWell(0.002, 1).Law())
	check.Near(t, "deep well", deep.Survival(8.625585637199938094e+54), 1/math.E, 1e-5)
	check.Close(t, "its median", deep.Quantile(0.5), 8.625585637199938094e+54*math.Ln2, 1e-4)
}

func varianceOf(p problem) float64 {
	return check.Must(p.Moment(2)) - math.Pow(check.Must(p.MeanTime()), 2)
}

// varianceUntil returns that of a time which is cut off at a horizon.
func varianceUntil(survival func(float64) float64, horizon float64) float64 {
	mean := integral(survival, 1e-9, horizon)
	return integral(func(t float64) float64 { return 2 * t * survival(t) }, 1e-9, horizon) - mean*mean
}

func TestSimulationIsExactAtCoarseSteps(t *testing.T) {
	for name, p := range map[string]problem{
		"no drift": {D: 0.5, Start: 1, Upper: 2},
		"decay":    {Drift: 1, D: 0.7, Start: 0.6, Upper: 2, Decay: 1.5},
		"one wall": {Drift: -2, D: 0.5, Start: 0.3, Upper: inf},
	} {
		for _, dt := range []float64{0.01, 5} {
			name, law := fmt.Sprint(name, " at dt = ", dt), check.Must(p.Law())
			r := check.Must(p.Simulate(ctx, 100_000, dt, stochastic.NewSource(1), nil))
			check.CoversMean(t, name+" time", r.Time, law.Mean(), varianceOf(p), 100_000)
			check.CoversShare(t, name+" upper", r.Upper, law.Probability(upper), 100_000)
			check.CoversShare(t, name+" decayed", r.Decayed, p.Decay*law.Mean(), 100_000)
			for _, time := range []float64{0.03, 1} {
				check.CoversShare(t, name+" survival", r.Survival(time), law.Survival(time), 100_000)
			}
		}
	}
	check.Close(t, "survival",
		check.Must(problem{D: 0.5, Start: 1, Upper: 2}.Law()).Survival(1), 0.3707774297995239054, 1e-13)
}

func TestThreeMethodsAgree(t *testing.T) {
	p := leftWell(0.25, 0)
	r := check.Must(p.Simulate(ctx, 20_000, 0.02, stochastic.NewSource(1), nil))
	check.CoversMean(t, "mean", r.Time, 5.7434370680352359729, varianceOf(p), 20_000)
	check.CoversShare(t, "survival", r.Survival(3), check.Must(p.Law()).Survival(3), 20_000)

	p.Lower, p.Drive = -1.6, func(_, t float64) float64 { return 0.5 * math.Sin(2*t) }
	r, law := check.Must(p.Simulate(ctx, 20_000, 0.01, stochastic.NewSource(1), nil)), check.Must(p.Law())
	check.CoversMean(t, "driven mean", r.Time, law.Mean(), varianceUntil(law.Survival, 100), 20_000)
	check.CoversShare(t, "driven wall", r.Lower, law.Probability(lower), 20_000)
	check.CoversShare(t, "driven survival", r.Survival(2), law.Survival(2), 20_000)
}

func TestSurvivorsAreReported(t *testing.T) {
	free := problem{D: 0.5, Start: 1, Upper: inf}
	r, err := free.Simulate(ctx, 10_000, 0.1, stochastic.NewSource(1), &firstpassage.Settings{Horizon: 4.05})
	if !errors.Is(err, stochastic.ErrNoConvergence) || r.Alive+len(r.Times[lower]) != 10_000 {
		t.Error(err, r.Alive)
	}
	law := check.Must(free.Law())
	check.Binomial(t, "alive", r.Alive, 10_000, law.Survival(4.05))
	check.CoversMean(t, "cut mean", r.Time, integral(law.Survival, 1e-9, 4.05),
		varianceUntil(law.Survival, 4.05), 10_000)
	r, err = free.Simulate(ctx, 100, 0.1, stochastic.NewSource(1), nil)
	if !errors.Is(err, stochastic.ErrNoConvergence) || r.Horizon == inf {
		t.Error(err, r.Horizon)
	}
}

func TestEscapersAndStiffStarts(t *testing.T) {
	r, err := problem{
		Force: func(x float64) float64 { return x }, D: 1, Start: 1, Upper: inf,
	}.Simulate(ctx, 5000, 0.01, stochastic.NewSource(1), nil)
	check.CoversShare(t, "held back", r.Lower, math.Erfc(1/math.Sqrt2), 5000)
	if !errors.Is(err, stochastic.ErrNoConvergence) {
		t.Error(err)
	}
	r = check.Must(problem{
		Force: func(x float64) float64 { return 1 / x }, D: 0.5, Start: 0.5, Upper: 1,
	}.Simulate(ctx, 5000, 0.003, stochastic.NewSource(1), nil))
	// This is the exit from a ball, whose time has a variance of 2(1 − r⁴)/45.
	check.CoversMean(t, "a pole", r.Time, 0.25, 2*(1-1./16)/45, 5000)
	if r.Lower.Value > 0 {
		t.Error(r.Lower)
	}
	stiff := problem{Force: func(x float64) float64 { return -100 * x }, D: 1, Start: 1, Upper: inf}
	r = check.Must(stiff.Simulate(ctx, 1000, 0.05, stochastic.NewSource(1), nil))
	check.CoversMean(t, "stiff", r.Time, check.Must(stiff.MeanTime()), varianceOf(stiff), 1000)
}

// Kramers' rate is off by a share of order D/Height.
func TestKramersInAnyLandscape(t *testing.T) {
	tiny := func(x float64) float64 { return 1e-9 * doubleWell(1e9*x) }
	for name, p := range map[string]problem{
		"a washboard":        {Force: func(x float64) float64 { return -math.Sin(x) }, D: 0.05},
		"a force that fades": {Force: func(x float64) float64 { return 2 * x * (x*x - 1) * math.Exp(-x*x) }, D: 0.01},
		"tiny units":         {Force: tiny, D: 1e-20, Start: -1e-9},
	} {
		p.Lower, p.Upper = -inf, inf
		e := check.Must(p.Kramers(upper))
		check.Close(t, name, e.Exact, e.Rate, p.D/e.Height)
	}
}

func TestSplitting(t *testing.T) {
	for name, p := range map[string]problem{
		"a barrier":       {Force: doubleWell, D: 0.009, Start: -0.9, Lower: -1, Upper: 0.5},
		"against a drift": {Drift: -14, D: 0.5, Lower: -inf, Upper: 1},
		"decay":           {D: 0.01, Lower: -inf, Upper: 1, Decay: 4},
	} {
		want := check.Must(p.Probability(upper))
		e := check.Must(p.Split(ctx, upper, 8000, 0.01, stochastic.NewSource(1), nil))
		// Stages that each pass a tenth or more add at most 9/ln 10 < 4 to the relative variance for each factor e.
		check.CoversMean(t, name, e, want, -4*math.Log(want)*want*want, 8000)
		if want > 1e-8 || e.StdErr > 0.15*want {
			t.Error(name, e, want)
		}
	}
}

func TestWorkersDoNotMatter(t *testing.T) {
	run := func(workers int) firstpassage.Result {
		return check.Must(leftWell(1, 0).Simulate(ctx,
			5000, 0.01, stochastic.NewSource(1), &firstpassage.Settings{Workers: workers}))
	}
	if !reflect.DeepEqual(run(1), run(2)) {
		t.Error("the results differ")
	}
}
