package brownian_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/brownian"
	"github.com/stochastic/stochastic/internal/check"
)

func BenchmarkEvolve(b *testing.B) {
	well := brownian.Langevin{Force: doubleWell, D: 0.25}
	boxed := well
	boxed.Box = []brownian.Axis{{Lo: -1.5, Hi: 1.5, Lower: brownian.Reflecting, Upper: brownian.Absorbing}}
	for _, c := range []struct {
		name             string
		m                brownian.Model
		particle         []float64
		particles, steps int
	}{
		{"function", well, []float64{-1}, 10_000, 2000},
		{"blocks", brownian.Langevin{Forces: doubleWells, D: 0.25}, []float64{-1}, 10_000, 2000},
		{"one_particle", well, []float64{-1}, 1, 1e6},
		{"ten_particles", well, []float64{-1}, 10, 1e5},
		{"one_step", well, []float64{-1}, 10_000, 1},
		{"walls", boxed, []float64{-1}, 10_000, 200},
		{"inertial", brownian.Inertial{Force: doubleWell, Mass: 1, Friction: 1, Temperature: 0.25}, []float64{-1, 0}, 10_000, 200},
		{"swimmer", brownian.Swimmer{Speed: 1, Rotation: 1}, []float64{0, 0, 0}, 10_000, 200},
	} {
		b.Run(c.name, func(b *testing.B) {
			src, x, end := stochastic.NewSource(1), copies(c.particles, c.particle...), 1e-3*float64(c.steps)
			for b.Loop() {
				check.Must(brownian.Trajectory(ctx, c.m, x, []float64{0, end}, 1e-3, src, nil))
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/float64(c.particles*c.steps), "ns/particle-step")
		})
	}
}

func BenchmarkEvolveDensity(b *testing.B) {
	start := cells(2000, -2.5, 2.5, brownian.Gaussian{Mean: -1, Variance: 0.04}.Prob)
	b.Run("double_well", func(b *testing.B) {
		var p []float64
		for b.Loop() {
			p = evolved(b, brownian.Langevin{Force: doubleWell, D: 0.25}, start, -2.5, 2.5, 0, 2)
		}
		check.Close(b, "second moment", floats.Dot(p, cells(2000, -2.5, 2.5, func(x float64) float64 { return x * x }))/floats.Sum(p), 0.84769, 1e-5)
	})
	b.Run("rocked", func(b *testing.B) {
		for b.Loop() {
			evolved(b, brownian.Langevin{Force: func(x, t float64) float64 { return doubleWell(x, t) + 0.3*math.Cos(t) }, D: 0.25}, start, -2.5, 2.5, 0, 2)
		}
	})
}
