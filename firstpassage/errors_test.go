package firstpassage_test

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/firstpassage"
	"github.com/stochastic/stochastic/internal/check"
)

func TestBadProblems(t *testing.T) {
	nan := math.NaN()
	for name, p := range map[string]problem{
		"the zero value":    {},
		"no room":           {D: 1},
		"a negative D":      {D: -1, Start: 1, Upper: 2},
		"a D of NaN":        {D: nan, Start: 1, Upper: 2},
		"a start outside":   {D: 1, Start: 3, Upper: 2},
		"a wall at NaN":     {D: 1, Start: 1, Upper: nan},
		"an infinite start": {D: 1, Start: inf, Upper: inf},
		"an infinite drift": {D: 1, Start: 1, Upper: 2, Drift: inf},
		"a negative decay":  {D: 1, Start: 1, Upper: 2, Decay: -1},
		"a wall too far":    {D: 1, Start: 1, Upper: 1e300},
		"a force of NaN":    {D: 1, Start: 1, Upper: 2, Force: func(float64) float64 { return nan }},
	} {
		for call, err := range map[string]error{
			"MeanTime":    check.Err(p.MeanTime()),
			"Probability": check.Err(p.Probability(lower)),
			"Law":         check.Err(p.Law()),
			"LogProb":     check.Err(p.LogProb(1, upper)),
			"Kramers":     check.Err(p.Kramers(upper)),
			"Simulate":    check.Err(p.Simulate(ctx, 10, 0.1, nil, nil)),
			"Split":       check.Err(p.Split(ctx, upper, 10, 0.1, nil, nil)),
		} {
			if !errors.Is(err, stochastic.ErrInvalid) || strings.Count(err.Error(), "firstpassage: ") != 1 {
				t.Errorf("%s, %s: %v", name, call, err)
			}
		}
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	p := problem{D: 1, Start: 1, Upper: 2}
	stopped, cancel := context.WithCancel(ctx)
	cancel()
	broken := problem{Drive: func(_, t float64) float64 { return math.Sqrt(1e-3 - t) }, D: 1, Lower: -1, Upper: 1}
	for _, c := range []struct {
		err, want error
		text      string
	}{
		{check.Err(p.LogProb(math.NaN(), lower)), stochastic.ErrInvalid, "t is NaN"},
		{check.Err(p.LogProb(1, 2)), stochastic.ErrInvalid, "wall is 2"},
		{check.Err(p.Moment(-1)), stochastic.ErrInvalid, "n is -1"},
		{check.Err(p.Simulate(ctx, 0, 0.1, nil, nil)), stochastic.ErrInvalid, "particles is 0"},
		{check.Err(p.Simulate(ctx, 1, 0, nil, nil)), stochastic.ErrInvalid, "dt is 0"},
		{check.Err(p.Simulate(stopped, 1000, 1e-9, nil, nil)), context.Canceled, "stopped"},
		{check.Err(p.Split(stopped, upper, 1000, 1e-9, nil, nil)), context.Canceled, "stopped"},
		{check.Err(leftWell(0.1, 0).LawUntil(stopped, 1, nil)), context.Canceled, "stopped"},
		{check.Err(leftWell(0.002, 1).Simulate(ctx, 10, 0.01, nil, nil)), stochastic.ErrTooLarge, "steps"},
		{check.Err(broken.Simulate(ctx, 10, 0.01, nil, nil)), stochastic.ErrNoConvergence, "not finite"},
		{check.Err(p.Split(ctx, upper, 3, 0.01, stochastic.NewSource(1), nil)), stochastic.ErrNoConvergence, "too few"},
		{check.Err(p.Kramers(upper)), stochastic.ErrNoSolution, "well"},
		{check.Err(check.Must(firstpassage.FirstTurn(1, 1)).Given(upper)), stochastic.ErrNoSolution, "wall 1"},
		{check.Err(firstpassage.GamblersRuin(0.5, 3, 2)), stochastic.ErrInvalid, "goal is 2"},
		{check.Err(firstpassage.FirstFailure(2)), stochastic.ErrInvalid, "failure is 2"},
		{check.Err(firstpassage.Resonance{A: 1}.BestNoise()), stochastic.ErrInvalid, "Frequency is 0"},
	} {
		if !errors.Is(c.err, c.want) || !strings.Contains(c.err.Error(), c.text) {
			t.Errorf("%v; want %v with %q", c.err, c.want, c.text)
		}
	}
	for _, law := range []*firstpassage.Law{nil, {}} {
		for name, x := range map[string]float64{
			"Prob": law.Prob(1), "CDF": law.CDF(1), "Quantile": law.Quantile(0.5), "Mean": law.Mean(),
			"Mode": law.Mode(), "Probability": law.Probability(lower),
			"Survival of NaN": check.Must(p.Law()).Survival(math.NaN()),
		} {
			if !math.IsNaN(x) {
				t.Error(name, x)
			}
		}
	}
	if n := testing.AllocsPerRun(10, func() { check.Must(p.LogProb(0.3, upper)) }); n > 0 {
		t.Errorf("LogProb allocates %v times", n)
	}
}
