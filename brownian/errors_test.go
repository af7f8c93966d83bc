package brownian_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/brownian"
	"github.com/stochastic/stochastic/internal/check"
)

func TestBadModels(t *testing.T) {
	for name, l := range map[string]brownian.Langevin{
		"negative D":          {D: -1},
		"D is NaN":            {D: math.NaN()},
		"infinite D":          {D: inf},
		"negative Decay":      {Decay: -1},
		"negative Dimensions": {Dimensions: -1},
		"two forces":          {Force: spring, Forces: doubleWells},
		"Noise without D":     {Noise: spring},
		"two axes":            {Box: make([]brownian.Axis, 2)},
		"no walls":            {Box: []brownian.Axis{{Hi: 1}}},
		"one periodic end":    {Box: []brownian.Axis{{Hi: 1, Lower: brownian.Periodic}}},
		"past the wall":       {Box: []brownian.Axis{{Lo: 0.7, Lower: brownian.Absorbing}}},
		"unknown wall":        {Box: []brownian.Axis{{Lower: 9}}},
	} {
		x := []float64{0.5}
		for call, err := range map[string]error{
			"Evolve":            l.Evolve(ctx, x, 0, 1, 0.1, nil, nil),
			"EvolveDensity":     l.EvolveDensity(ctx, x, 0, 1, 0, 1, nil),
			"Current":           check.Err(l.Current(x, 0, 1, 0)),
			"StationaryDensity": check.Err(l.StationaryDensity(3, 0, 1)),
			"Trajectory":        check.Err(brownian.Trajectory(ctx, l, x, []float64{0, 1}, 0.1, nil, nil)),
		} {
			if !errors.Is(err, stochastic.ErrInvalid) || strings.Count(err.Error(), "brownian: ") != 1 {
				t.Errorf("%s, %s: %v", name, call, err)
			}
		}
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	l, x, nan := brownian.Langevin{D: 1}, []float64{1}, math.NaN()
	broken := brownian.Langevin{Force: func(_, _ float64) float64 { return nan }, D: 1}
	for name, c := range map[string]struct {
		err, want error
		text      string
	}{
		"no particles": {l.Evolve(ctx, nil, 0, 1, 0.1, nil, nil), stochastic.ErrInvalid, "0 numbers"},
		"NaN particle": {
			l.Evolve(ctx, []float64{nan}, 0, 1, 0.1, nil, nil), stochastic.ErrInvalid, "[0] is NaN",
		},
		"backward in time": {l.Evolve(ctx, x, 1, 0, 0.1, nil, nil), stochastic.ErrInvalid, "t0 ≤ t1"},
		"no step":          {l.Evolve(ctx, x, 0, 1, 0, nil, nil), stochastic.ErrInvalid, "dt is 0"},
		"tiny step":        {l.Evolve(ctx, x, 0, 1, 1e-300, nil, nil), stochastic.ErrTooLarge, "steps"},
		"NaN force":        {broken.Evolve(ctx, x, 2, 3, 0.1, nil, nil), stochastic.ErrNoConvergence, "t = 2"},
		"NaN force, density": {
			broken.EvolveDensity(ctx, []float64{1, 1}, 0, 1, 0, 1, nil), stochastic.ErrInvalid, "not finite near",
		},
		"negative density": {
			l.EvolveDensity(ctx, []float64{-1}, 0, 1, 0, 1, nil), stochastic.ErrInvalid, "p[0] is -1",
		},
		"empty range": {l.EvolveDensity(ctx, x, 1, 1, 0, 1, nil), stochastic.ErrInvalid, "lo < hi"},
		"decay": {
			check.Err(brownian.Langevin{D: 1, Decay: 1}.StationaryDensity(3, 0, 1)), stochastic.ErrNoSolution, "drains",
		},
		"no mass": {
			brownian.Inertial{}.Evolve(ctx, []float64{0, 0}, 0, 1, 0.1, nil, nil), stochastic.ErrInvalid, "Mass is 0",
		},
		"short swimmer": {
			brownian.Swimmer{}.Evolve(ctx, []float64{0, 0}, 0, 1, 0.1, nil, nil), stochastic.ErrInvalid, "need 3",
		},
		"nil model": {
			check.Err(brownian.Observe(ctx, nil, x, x, 0.1, nil, nil, nil)), stochastic.ErrInvalid, "nil",
		},
		"times out of order": {
			check.Err(brownian.Wiener{D: 1}.Path(0, []float64{1, 0}, nil)), stochastic.ErrInvalid, "times[1] is 0",
		},
		"bridge of no time": {
			check.Err(brownian.Wiener{D: 1}.Bridge(0, 1, x, nil)), stochastic.ErrInvalid, "begin and end",
		},
		"no spring": {
			check.Err(brownian.OrnsteinUhlenbeck{D: 1}.Law(0, inf)), stochastic.ErrNoSolution, "stationary",
		},
		"overflow": {
			check.Err(brownian.OrnsteinUhlenbeck{D: 1, Spring: -1}.Law(0, 1000)), stochastic.ErrTooLarge, "range",
		},
		"negative rate": {
			check.Err(brownian.LatticeWalk{Right: -1}.Prob(0, 1)), stochastic.ErrInvalid, "Right is -1",
		},
		"linear potential": {
			check.Err(brownian.NewBoltzmann(func(x float64) float64 { return x }, 1, -inf, inf)),
			stochastic.ErrNoSolution, "diverges",
		},
		"periodic potential": {
			check.Err(brownian.NewBoltzmann(math.Cos, 1, 0, inf)), stochastic.ErrNoSolution, "diverges",
		},
		"shallow well": {
			check.Err(brownian.NewBoltzmann(func(x float64) float64 { return -math.Exp(-x * x) }, 0.001, -inf, inf)),
			stochastic.ErrNoSolution, "diverges",
		},
		"NaN potential": {check.Err(brownian.NewBoltzmann(math.Sqrt, 1, -1, 1)), stochastic.ErrInvalid, "NaN"},
	} {
		if !errors.Is(c.err, c.want) || !strings.Contains(c.err.Error(), c.text) {
			t.Errorf("%s: %v; want %v with %q", name, c.err, c.want, c.text)
		}
	}
}
