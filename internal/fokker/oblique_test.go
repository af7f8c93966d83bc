package fokker

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic/internal/check"
)

func TestSellingTermsAddUpToTheTensor(t *testing.T) {
	for name, c := range map[string]struct {
		d int
		a tensor
	}{
		"diagonal":                 {2, tensor{{1}, {0, 3}}},
		"nearly singular":          {2, tensor{{1, -math.Pi}, {-math.Pi, 9.87}}},
		"all three correlated":     {3, tensor{{1, 0.8, 0.8}, {0.8, 1, 0.8}, {0.8, 0.8, 1}}},
		"mixed signs":              {3, tensor{{9, -2.9, 1}, {-2.9, 1, -0.3}, {1, -0.3, 5}}},
		"a coordinate with none":   {3, tensor{{1, 0, 1.9}, {}, {1.9, 0, 4}}},
		"no noise on a coordinate": {2, tensor{{}, {0, 2}}},
	} {
		var sum tensor
		for _, term := range newSuperbase(c.d).decompose(nil, &c.a) {
			if !(term.weight > 0) {
				t.Errorf("%s: the term %v", name, term)
			}
			for i, u := range term.offset {
				for j, v := range term.offset {
					sum[i][j] += term.weight * float64(u*v)
				}
			}
		}
		for i := range sum {
			if !floats.EqualApprox(sum[i][:], c.a[i][:], 1e-12) {
				t.Errorf("%s: row %d is %v, want %v", name, i, sum[i], c.a[i])
			}
		}
	}
}

// uniformMesh returns a mesh of the unit box, with a constant tensor and a constant drift.
func uniformMesh(count int, periodic bool, diffusion, drift []float64) *mesh {
	d := len(drift)
	constant := func(value []float64) Field {
		return func(_, x []float64, _ float64) []float64 { return slices.Repeat(value, len(x)/d) }
	}
	e := &Equation{Axes: slices.Repeat([]Axis{{Hi: 1, Cells: count, Periodic: periodic}}, d)}
	e.Diffusion, e.Drift = constant(diffusion), constant(drift)
	m := e.newMesh(slices.Repeat([]partition{newPartition(&e.Axes[0], count, 0)}, d))
	check.Must(m.update(0))
	return m
}

// The mean of a cell's jumps is the drift, and their covariance is twice the tensor, to second order.
func TestObliqueJumpsHaveTheMomentsOfTheDiffusion(t *testing.T) {
	const count = 20
	diffusion, drift := []float64{1, 0.8, -0.8, 0.8, 1, -0.8, -0.8, -0.8, 1}, []float64{0.3, -0.2, 0.1}
	m := uniformMesh(count, false, diffusion, drift)
	middle := m.cellAt([]float64{0.5, 0.5, 0.5})
	mean, spread := make([]float64, 3), make([]float64, 9)
	m.each(func(i, j int, rate float64, _ bool) {
		from, to := m.locate(i), m.locate(j)
		for k := 0; k < 3 && i == middle; k++ {
			mean[k] += rate * float64(to[k]-from[k]) / count
			for l := range 3 {
				spread[3*k+l] += rate * float64((to[k]-from[k])*(to[l]-from[l])) / count / count / 2
			}
		}
	})
	check.AllClose(t, "drift", mean, drift, 1e-12)
	check.AllClose(t, "tensor", spread, diffusion, 4./count/count) // The correlations lose 3/count².
}

// Here no step is along an axis, and those from two of the corners all meet a wall.
func TestNoCornerIsCutOff(t *testing.T) {
	m := uniformMesh(40, false, []float64{14, 9, 9, 6}, []float64{0, 0})
	leaving := make([]float64, m.size)
	m.each(func(i, _ int, rate float64, _ bool) { leaving[i] += rate })
	if slowest := slices.Min(leaving); !(slowest > 40) {
		t.Errorf("a cell is left at the rate %v", slowest)
	}
}

func TestObliqueLinesCloseOnATorus(t *testing.T) {
	m := uniformMesh(12, true, []float64{5, 2, 2, 1}, []float64{1, -2})
	currents, _ := m.currents(check.Must(m.stationary(new(float64))))
	for k, drift := range []float64{1, -2} {
		check.AllClose(t, fmt.Sprint("axis ", k), currents[k], slices.Repeat([]float64{drift / 144}, 144), 1e-10)
	}
}
