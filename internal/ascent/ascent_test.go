package ascent

import (
	"math"
	"testing"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/check"
)

// Rosenbrock's valley has its top at (1, 1), where the inverse Hessian has the diagonal ½ and 2.005.
func TestNewtonClimbsRosenbrocksValley(t *testing.T) {
	for _, unit := range []float64{1, 1e-6} {
		f := func(p []float64) float64 {
			x, y := p[0], p[1]/unit
			return -(1-x)*(1-x) - 100*(y-x*x)*(y-x*x)
		}
		scales := []float64{1, 1}
		s := check.Must(Newton(f, []float64{-1.2, unit}, scales, Rounding, 1e-9))
		check.AllClose(t, "the top", s.At, []float64{1, unit}, 1e-5)
		check.AllClose(t, "errors", s.Errors(func(p []float64) []float64 { return p }, scales),
			[]float64{math.Sqrt(0.5), unit * math.Sqrt(2.005)}, 1e-4)
	}
}

func TestNewtonLeavesSaddlesAndReportsNoTop(t *testing.T) {
	wells := func(p []float64) float64 { return -(p[0]*p[0] - 1) * (p[0]*p[0] - 1) }
	top := check.Must(Newton(wells, []float64{0}, []float64{1}, Rounding, 1e-9))
	check.Close(t, "from a valley", math.Abs(top.At[0]), 1, 1e-7)
	slope := func(p []float64) float64 { return p[0] }
	_, err := Newton(slope, []float64{0}, []float64{1}, Rounding, 1e-9)
	check.Wraps(t, "a slope", stochastic.ErrNoConvergence, err)
}

func TestGoldenAndWidth(t *testing.T) {
	kink := func(x float64) float64 { return -math.Abs(x - 70.3) }
	cliff := func(x float64) float64 { return 4*x + math.Log(math.Floor(min(1, 3-x))) }
	check.AllClose(t, "peaks",
		[]float64{Golden(kink, 0, 1, false), Golden(kink, 900, 1, true), Golden(cliff, 0, 1, false)},
		[]float64{70.3, 70, 2}, 1e-10)
	check.AllClose(t, "widths", []float64{Width(kink, 70.3, 1, 2, false), Width(cliff, 2, 1, 2, false)},
		[]float64{2, 0.5}, 1e-3)
}

// Newton's own step on −ln cosh x, from 5, would go to −5500.
func TestNewtonStaysNearItsStart(t *testing.T) {
	farthest := 0.0
	top := check.Must(Newton(func(p []float64) float64 {
		farthest = max(farthest, math.Abs(p[0]))
		return -math.Log(math.Cosh(p[0]))
	}, []float64{5}, []float64{1}, Rounding, 1e-9))
	check.Near(t, "the top", top.At[0], 0, 1e-7)
	if farthest > 10 {
		t.Errorf("it asked as far out as %v", farthest)
	}
}

// The gain of the last step is below the rounding of the level.
func TestNewtonTakesTheLastStep(t *testing.T) {
	f := func(p []float64) float64 { return 500 - p[0]*p[0]/2 }
	check.Near(t, "the top", check.Must(Newton(f, []float64{1e-7}, []float64{1}, Rounding, 1e-9)).At[0], 0, 1e-8)
}

func TestErrorsAlongALongAxis(t *testing.T) {
	s := Summit{At: []float64{0}, Axes: [][]float64{{1e5}}, precision: precisionOf(Rounding)}
	exp := func(p []float64) []float64 { return []float64{math.Exp(p[0])} }
	check.Close(t, "the error", s.Errors(exp, []float64{1})[0], 1e5, 1e-6)
}

func TestNewtonClimbsANoisyFunction(t *testing.T) {
	const noise = 1e-3
	f := func(p []float64) float64 { return noise*math.Sin(1e6*p[0])/2 - p[0]*p[0]/2 }
	top := check.Must(Newton(f, []float64{3}, []float64{1}, noise, noise))
	check.Close(t, "the axis", math.Abs(top.Axes[0][0]), 1, 2*math.Sqrt(noise))
}
