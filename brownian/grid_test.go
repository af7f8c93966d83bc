package brownian_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/brownian"
	"github.com/stochastic/stochastic/internal/check"
)

// plane returns a model in two dimensions.
func plane(d float64, box []brownian.Axis, force func(x, y, t float64) (fx, fy float64)) brownian.Langevin {
	return brownian.Langevin{D: d, Dimensions: 2, Box: box, Forces: func(dst, x []float64, t float64) {
		for i := 0; i < len(x); i += 2 {
			dst[i], dst[i+1] = force(x[i], x[i+1], t)
		}
	}}
}

// gridMeans returns the means of f over the cells of a Box in two dimensions.
func gridMeans(box []brownian.Axis, counts []int, f func(x, y float64) float64) (p []float64) {
	width := (box[0].Hi - box[0].Lo) / float64(counts[0])
	for i := range counts[0] {
		row := make([]float64, counts[1])
		for k, weight := range []float64{5. / 18, 8. / 18, 5. / 18} {
			x := box[0].Lo + width*(float64(i)+0.5+float64(k-1)*math.Sqrt(0.15))
			alongY := func(y float64) float64 { return f(x, y) }
			floats.AddScaled(row, weight, cells(counts[1], box[1].Lo, box[1].Hi, alongY))
		}
		p = append(p, row...)
	}
	return p
}

// gridPoints returns f at their centres.
func gridPoints(box []brownian.Axis, counts []int, f func(x, y float64) float64) (values []float64) {
	centre := func(k, i int) float64 { return box[k].Lo + (box[k].Hi-box[k].Lo)*(float64(i)+0.5)/float64(counts[k]) }
	for i := range counts[0] * counts[1] {
		values = append(values, f(centre(0, i/counts[1]), centre(1, i%counts[1])))
	}
	return values
}

// binormal returns a normal density about (mx, my), with the variances a and c and the covariance b.
func binormal(mx, my, a, b, c float64) func(x, y float64) float64 {
	return func(x, y float64) float64 {
		x, y, det := x-mx, y-my, a*c-b*b
		return math.Exp(-(c*x*x-2*b*x*y+a*y*y)/(2*det)) / (2 * math.Pi * math.Sqrt(det))
	}
}

func spiral(x, y, _ float64) (fx, fy float64) { return -x - y, x - y }

// The covariances solve Lyapunov's equation. On the torus, the rotation runs along the levels of the potential.
func TestStationaryGrid(t *testing.T) {
	box, counts := walled(2, -6, 6, brownian.Reflecting), []int{40, 33}
	with := func(l brownian.Langevin, b ...float64) brownian.Langevin {
		l.NoiseMatrix = func(dst, _ []float64, _ float64) { copy(dst, b) }
		return l
	}
	const bessel = 2.2795853023360673 // I₀(2)
	for name, c := range map[string]struct {
		l    brownian.Langevin
		want func(x, y float64) float64
	}{
		"spiral": {plane(1, box, spiral), binormal(0, 0, 1, 0, 1)},
		"torus": {
			plane(0.5, walled(2, 0, 2*math.Pi, brownian.Periodic), func(x, y, _ float64) (fx, fy float64) {
				return math.Sin(x) + math.Sin(y), math.Sin(y) - math.Sin(x)
			}),
			func(x, y float64) float64 {
				return math.Exp(-2*math.Cos(x)-2*math.Cos(y)) / (4 * math.Pi * math.Pi * bessel * bessel)
			},
		},
		"correlated": {
			with(plane(1, box, func(x, y, _ float64) (fx, fy float64) { return -x, -3 * y }), 1, 0, -1, math.Sqrt(3)),
			binormal(0, 0, 1, -0.5, 4./3),
		},
		"noise on the velocity alone": {
			with(plane(1, box, func(x, v, _ float64) (fx, fv float64) { return v, -x - v }), 0, 0, 0, 1),
			binormal(0, 0, 1, 0, 1),
		},
	} {
		if !testing.Short() || c.l.NoiseMatrix == nil {
			within(t, name, check.Must(c.l.StationaryGrid(ctx, counts, nil)), gridMeans(c.l.Box, counts, c.want), 1e-4)
		}
	}
}

// A rotation leaves Boltzmann's density of a Hopf oscillator as it is, however weak the noise.
func TestStationaryGridOfALimitCycle(t *testing.T) {
	skipIfShort(t)
	const d, tolerance = 0.002, 1e-2
	l := plane(d, walled(2, -1.25, 1.25, brownian.Reflecting), func(x, y, _ float64) (fx, fy float64) {
		return (1-x*x-y*y)*x - y, (1-x*x-y*y)*y + x
	})
	counts := []int{50, 50}
	want := gridMeans(l.Box, counts, func(x, y float64) float64 {
		return math.Exp(-(1-x*x-y*y)*(1-x*x-y*y)/(4*d)) / (2 * math.Pi * math.Sqrt(math.Pi*d))
	})
	got := check.Must(l.StationaryGrid(ctx, counts, &brownian.Settings{Tolerance: tolerance}))
	within(t, "ring", got, want, tolerance)
}

// Noise along the circles about the origin is diagonally dominant on no cells. With the force that is its divergence,
// it does not disturb a density or a mean time that depends on the radius alone.
func TestGridsUnderNoiseThatTurns(t *testing.T) {
	skipIfShort(t)
	const radial, tolerance = 0.09, 1e-2
	l := plane(1, walled(2, -1.1, 1.1, brownian.Reflecting), func(x, y, _ float64) (fx, fy float64) { return -x, -y })
	l.NoiseSources, l.NoiseMatrix = 3, func(dst, x []float64, _ float64) {
		dst[0], dst[4], dst[2], dst[5] = math.Sqrt(radial), math.Sqrt(radial), -x[1], x[0]
	}
	counts, settings := []int{24, 24}, &brownian.Settings{Tolerance: tolerance}
	flat := check.Must(l.StationaryGrid(ctx, counts, &brownian.Settings{Tolerance: tolerance / 2}))
	within(t, "stationary", flat, copies(24*24, 1/2.2/2.2), tolerance/2)

	outside := func(x []float64) bool { return math.Hypot(x[0], x[1]) > 1 }
	within(t, "exit times", check.Must(l.MeanExitTimes(ctx, counts, outside, settings)),
		gridPoints(l.Box, counts, func(x, y float64) float64 { return max(0, 1-x*x-y*y) / (4 * radial) }), tolerance)

	p := gridMeans(l.Box, counts, binormal(0, 0, 0.05, 0, 0.05))
	check.Must(0, l.EvolveGrid(ctx, p, counts, 0, 0.1, settings))
	within(t, "evolved", p, gridMeans(l.Box, counts, binormal(0, 0, 0.068, 0, 0.068)), tolerance)
}

// Whatever noise the other coordinate shares, the way across a channel takes the time of free diffusion.
func TestObliqueJumpsEndAtAWall(t *testing.T) {
	const tolerance = 2e-3
	l := brownian.Langevin{D: 1, Dimensions: 2, Box: walled(2, 0, 1, brownian.Absorbing)}
	l.Box[1].Lower, l.Box[1].Upper = brownian.Periodic, brownian.Periodic
	l.NoiseMatrix = func(dst, x []float64, _ float64) { dst[0], dst[2], dst[3] = 0.1+x[0], 1, 0.2 }
	counts, settings := []int{10, 3}, &brownian.Settings{Tolerance: tolerance}
	within(t, "times", check.Must(l.MeanExitTimes(ctx, counts, nil, settings)),
		gridPoints(l.Box, counts, func(x, _ float64) float64 { return math.Log(1+10*x) - x*math.Log(11) }), tolerance)
	upper := func(x []float64) bool { return x[0] >= 1 }
	within(t, "committor", check.Must(l.Committor(ctx, counts, nil, upper, settings)),
		gridPoints(l.Box, counts, func(x, _ float64) float64 { return x }), tolerance)
}

// In the chemical Langevin equation of 0 → X → Y → 0, both species have the mean and the variance of a Poisson
// distribution, and no covariance.
func TestStationaryGridOfReactions(t *testing.T) {
	skipIfShort(t)
	const mean, n, width = 100, 50, 2.4
	box := walled(2, 45, 165, brownian.Reflecting)
	l := plane(0.5, box, func(x, y, _ float64) (fx, fy float64) { return mean - x, x - y })
	l.NoiseSources, l.NoiseMatrix = 3, func(dst, x []float64, _ float64) {
		dst[0], dst[1], dst[4], dst[5] = math.Sqrt(mean), -math.Sqrt(x[0]), math.Sqrt(x[0]), -math.Sqrt(x[1])
	}
	p := check.Must(l.StationaryGrid(ctx, []int{n, n}, nil))
	moment := func(f func(x, y float64) float64) float64 {
		return floats.Dot(p, gridPoints(box, []int{n, n}, f)) * width * width
	}
	got := []float64{
		moment(func(_, y float64) float64 { return y }),
		moment(func(_, y float64) float64 { return (y-mean)*(y-mean) - width*width/12 }),
		moment(func(x, y float64) float64 { return (x-mean)*(y-mean) + mean }),
	}
	check.AllClose(t, "moments", got, copies(3, mean), 1e-3) // An error of 1e-4, three deviations out.
}

func TestCurrentsOfASpiral(t *testing.T) {
	l, counts, p := plane(1, walled(2, -6, 6, brownian.Reflecting), spiral), []int{60, 50}, binormal(0, 0, 1, 0, 1)
	want := slices.Concat(
		gridMeans(l.Box, counts, func(x, y float64) float64 { return -y * p(x, y) }),
		gridMeans(l.Box, counts, func(x, y float64) float64 { return x * p(x, y) }),
	)
	within(t, "stationary", slices.Concat(check.Must(l.StationaryCurrents(ctx, counts, nil))...), want, 1e-4)
	given := check.Must(l.GridCurrents(gridMeans(l.Box, counts, p), counts, 0))
	within(t, "given", slices.Concat(given...), want, 0.24*0.24) // the square of a cell's width
}

func TestEvolveGrid(t *testing.T) {
	box, counts, kept := walled(2, -4, 4, brownian.Reflecting), []int{64, 80}, math.Exp(-1)
	variance := 0.5 - 0.25*kept*kept
	walls := []brownian.Axis{
		{Hi: math.Pi, Lower: brownian.Absorbing, Upper: brownian.Absorbing},
		{Hi: 2 * math.Pi, Lower: brownian.Periodic, Upper: brownian.Periodic},
	}
	for name, c := range map[string]struct {
		l          brownian.Langevin
		start, end func(x, y float64) float64
	}{
		"spiral": {
			plane(0.5, box, spiral), binormal(1, 0, 0.25, 0, 0.25),
			binormal(kept*math.Cos(1), kept*math.Sin(1), variance, 0, variance),
		},
		"driven between walls": {
			plane(0.5, walls, func(_, _, t float64) (fx, fy float64) { return 0, 2 * t }),
			func(x, y float64) float64 { return math.Sin(x) * (1 + math.Cos(y)) },
			func(x, y float64) float64 { return math.Sin(x) * (math.Sqrt(kept) + kept*math.Cos(y-1)) },
		},
	} {
		p := gridMeans(c.l.Box, counts, c.start)
		check.Must(0, c.l.EvolveGrid(ctx, p, counts, 0, 1, nil))
		within(t, name, p, gridMeans(c.l.Box, counts, c.end), 1e-4)
	}
}

func TestGridsInSpace(t *testing.T) {
	skipIfShort(t)
	l := brownian.Langevin{Force: func(x, _ float64) float64 { return -x }, D: 1, Dimensions: 3}
	l.Box = walled(3, 0, 2, brownian.Reflecting)
	counts, want := []int{3, 4, 5}, []float64{1}
	for _, n := range counts {
		var next []float64
		for _, outer := range want {
			for _, inner := range normalCells(n, 0, 2, 0, 1) {
				next = append(next, outer*inner*2/math.Erf(math.Sqrt2))
			}
		}
		want = next
	}
	within(t, "stationary", check.Must(l.StationaryGrid(ctx, counts, nil)), want, 1e-3)

	// The centre of a cube, from the triple series of sines.
	cube := brownian.Langevin{D: 1, Dimensions: 3, Box: walled(3, 0, 1, brownian.Absorbing)}
	check.Close(t, "cube", check.Must(cube.MeanExitTimes(ctx, []int{1, 1, 1}, nil, nil))[0], 0.0562128, 1e-3)
}

func TestExitTimesAndCommittors(t *testing.T) {
	skipIfShort(t)
	free := brownian.Langevin{D: 2, Dimensions: 2, Box: walled(2, -1.1, 1.1, brownian.Reflecting)}
	counts := []int{30, 41}
	outside := func(x []float64) bool { return math.Hypot(x[0], x[1]) > 1 }
	inside := func(x []float64) bool { return math.Hypot(x[0], x[1]) < 0.25 }
	within(t, "disc", check.Must(free.MeanExitTimes(ctx, counts, outside, nil)),
		gridPoints(free.Box, counts, func(x, y float64) float64 { return max(0, 1-x*x-y*y) / 8 }), 1e-4)
	within(t, "annulus", check.Must(free.Committor(ctx, counts, outside, inside, nil)),
		gridPoints(free.Box, counts, func(x, y float64) float64 {
			return max(0, min(math.Log(math.Hypot(x, y))/math.Log(0.25), 1))
		}), 1e-4)

	// A flow along a periodic channel changes nothing across it.
	channel := plane(0.1, []brownian.Axis{
		{Hi: 1, Lower: brownian.Absorbing, Upper: brownian.Absorbing},
		{Hi: 1, Lower: brownian.Periodic, Upper: brownian.Periodic},
	}, func(x, _, _ float64) (fx, fy float64) { return -0.5, x })
	across := func(x, _ float64) float64 { return math.Expm1(5*x) / math.Expm1(5) }
	farWall := func(x []float64) bool { return x[0] >= 1 }
	within(t, "across", check.Must(channel.Committor(ctx, counts, nil, farWall, nil)),
		gridPoints(channel.Box, counts, across), 1e-4)
	within(t, "out", check.Must(channel.MeanExitTimes(ctx, counts, nil, nil)),
		gridPoints(channel.Box, counts, func(x, y float64) float64 { return 2 * (x - across(x, y)) }), 1e-4)
}

func TestGridErrors(t *testing.T) {
	box, counts := walled(2, 0, 1, brownian.Reflecting), []int{8, 8}
	l, all := plane(1, box, spiral), func([]float64) bool { return true }
	open, frozen, broken := l, brownian.Langevin{D: 1, Dimensions: 2, Box: box}, l
	open.Box = nil
	frozen.NoiseMatrix = func(dst, _ []float64, _ float64) { dst[0] = 1 }
	broken.NoiseMatrix = func(dst, _ []float64, _ float64) { dst[0], dst[2], dst[3] = 1, 1, 1 }
	broken.Breaks = [][]float64{{0.3}}
	for name, c := range map[string]struct{ got, want error }{
		"no Box":          {check.Err(open.StationaryGrid(ctx, counts, nil)), stochastic.ErrInvalid},
		"one count":       {check.Err(l.StationaryGrid(ctx, counts[:1], nil)), stochastic.ErrInvalid},
		"too many cells":  {check.Err(l.StationaryGrid(ctx, []int{4000, 4000}, nil)), stochastic.ErrTooLarge},
		"short density":   {l.EvolveGrid(ctx, []float64{1}, counts, 0, 1, nil), stochastic.ErrInvalid},
		"many states":     {check.Err(frozen.StationaryGrid(ctx, counts, nil)), stochastic.ErrNoSolution},
		"unequal cells":   {check.Err(broken.StationaryGrid(ctx, counts, nil)), stochastic.ErrInvalid},
		"no way out":      {check.Err(l.MeanExitTimes(ctx, counts, nil, nil)), stochastic.ErrNoSolution},
		"regions overlap": {check.Err(l.Committor(ctx, counts, all, all, nil)), stochastic.ErrInvalid},
		"empty target": {
			check.Err(l.MeanExitTimes(ctx, counts, func([]float64) bool { return false }, nil)),
			stochastic.ErrNoSolution,
		},
	} {
		check.Wraps(t, name, c.want, c.got)
	}
}

// BenchmarkGrid takes a double well under a rotation, on 256 × 256 cells.
func BenchmarkGrid(b *testing.B) {
	force := func(x, y, _ float64) (fx, fy float64) { return x - x*x*x - y, x - y }
	l, counts := plane(0.25, walled(2, -2.5, 2.5, brownian.Reflecting), force), []int{256, 256}
	start := gridPoints(l.Box, counts, binormal(-1, 0, 0.04, 0, 0.04))
	b.Run("stationary", func(b *testing.B) {
		for b.Loop() {
			check.Must(l.StationaryGrid(ctx, counts, nil))
		}
	})
	b.Run("evolve", func(b *testing.B) {
		for b.Loop() {
			check.Must(0, l.EvolveGrid(ctx, slices.Clone(start), counts, 0, 1, nil))
		}
	})
}
