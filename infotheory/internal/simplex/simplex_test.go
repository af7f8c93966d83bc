package simplex

import (
	"context"
	"math"
	"testing"

	"github.com/stochastic/stochastic/internal/check"
	"github.com/stochastic/stochastic/internal/dense"
	"github.com/stochastic/stochastic/internal/vec"
	"github.com/stochastic/stochastic/internal/watch"
)

// likelihood is Σ target·ln(mixture), over sure outcomes that are repeated and then some blurred ones.
// By Gibbs's inequality the best mixture is the target.
func likelihood(target []float64, repeats, blurred int) Problem {
	m := len(target)
	rows := dense.New(repeats*m+blurred, m)
	copy(rows.Data[repeats*m*m:], check.Uniforms(1, blurred*m))
	for i := range repeats * m {
		rows.Row(i)[i%m] = 1
	}
	return Problem{Rows: rows.NormalizeRows(), Shape: func(mix, slopes, bends []float64) {
		for j, x := range mix {
			slopes[j], bends[j] = target[j]/x, math.Sqrt(target[j])/x
		}
	}}
}

// shortfall returns how much less than the best a distribution achieves.
func shortfall(p Problem, target, weights []float64) (nats float64) {
	for j, x := range dense.Product(nil, dense.RowVector(weights), p.Rows).Data {
		nats += target[j] * math.Log(target[j]/x)
	}
	return nats
}

func TestMaximizeFindsTheTarget(t *testing.T) {
	const tolerance = 1e-11
	for name, size := range map[string][3]int{
		"two outcomes": {2, 1, 0}, "many outcomes": {30, 1, 0}, "repeated rows": {30, 3, 0}, "idle rows": {30, 1, 270},
	} {
		target := check.Uniforms(2, size[0])
		vec.Normalize(target)
		problem := likelihood(target, size[1], size[2])
		best := problem.Maximize(nil, tolerance, func(float64) {})
		check.Near(t, name+": the gap", best.Gap, 0, tolerance)
		check.Near(t, name+": the sum of the distribution", vec.Sum(best.Weights), 1, 0x1p-51)
		short := shortfall(problem, target, best.Weights)
		check.Near(t, name+": the shortfall", short, 0, best.Gap+float64(size[0])*0x1p-53)
	}
}

func TestAStoppedRunStillHasATrueGap(t *testing.T) {
	target := []float64{0.9, 0.09, 0.01}
	problem, steps := likelihood(target, 1, 5), 0
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	best := problem.Maximize(watch.Bind(ctx, "test"), 1e-11, func(float64) {
		steps++
		if steps == 2 {
			cancel()
		}
	})
	if short := shortfall(problem, target, best.Weights); steps != 2 || !(short > 1e-11 && short <= best.Gap) {
		t.Errorf("after %d steps the shortfall is %v, and the gap %v", steps, short, best.Gap)
	}
}
