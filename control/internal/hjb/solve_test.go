package hjb

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic/internal/check"
	"github.com/stochastic/stochastic/internal/watch"
)

// regulator is ẋ = u at the cost x² + u², for which J = x² tanh(1 − t).
func regulator(points int) *Problem {
	return &Problem{
		State: []Axis{{-4, 4, points}}, Control: []Axis{{-5, 5, 5}}, Time: 1, Steady: true,
		Drift: func(dst, _, u []float64, _ float64) { dst[0] = u[0] },
		Cost:  func(x, u []float64, _ float64) float64 { return x[0]*x[0] + u[0]*u[0] },
	}
}

func start(t *testing.T) *watch.Run {
	return check.Must(watch.Start(t.Context(), fail, ProgressParts, 1, nil))
}

// With little memory, neither the options nor J at every step are kept. Linear interpolation over a gap g in time is
// off by g²/8 × the second derivative, which is below 1 here.
func TestLittleMemoryChangesOnlyTheInterpolation(t *testing.T) {
	h, x := regulator(41), []float64{1}
	all := check.Must(h.solve(start(t), variation{}, 32, maxTabulated))
	few := check.Must(h.solve(start(t), variation{}, 32, 9*56))
	if len(few.times) > 11 {
		t.Errorf("%d times are kept", len(few.times))
	}
	check.Near(t, "J at time 0", few.CostToGo(x, 0), all.CostToGo(x, 0), 0)
	for k := range 21 {
		at := float64(k) / 20
		check.Near(t, "J", all.CostToGo(x, at), math.Tanh(1-at), 1e-3)
		check.Near(t, "J from few times", few.CostToGo(x, at), all.CostToGo(x, at), 0.25*0.25/8)
	}
}

func TestSlopesOfParabolasAndKinks(t *testing.T) {
	for name, c := range map[string]struct {
		j             func(x float64) float64
		ahead, behind float64
	}{
		"a parabola":        {func(x float64) float64 { return x*x + 7*x }, 7, 7},
		"a smooth minimum":  {func(x float64) float64 { return (x - 0.25) * (x - 0.25) }, -0.5, -0.5},
		"a smooth maximum":  {func(x float64) float64 { return -(x - 0.25) * (x - 0.25) }, 0.5, 0.5},
		"a kink":            {math.Abs, 1, -1},
		"a two-point notch": {func(x float64) float64 { return 100 * min(1, math.Floor(math.Abs(x-0.5))) }, 0, -100},
	} {
		var s slopes
		j := []float64{c.j(-2), c.j(-1), c.j(0), c.j(1), c.j(2)}
		s.differenceGo(make([]float64, 1), j, j, 2, 1, 0)
		check.Near(t, name+", ahead", s.ahead[0], c.ahead, 1e-14)
		check.Near(t, name+", behind", s.behind[0], c.behind, 1e-14)
	}
}

func TestKernelsMatchTheirTwins(t *testing.T) {
	const n, stride, options = 12, 20, 7
	for axes := 1; axes <= MaxAxes; axes++ {
		j, numbers := check.Uniforms(1, 5*stride), check.Uniforms(uint64(axes), n*options*(1+axes))
		for i := range j {
			j[i] = 0.1*j[i] + float64((i-2*stride-5)*(i-2*stride-5))
		}
		for i := range numbers {
			numbers[i] = math.Round(4*numbers[i]) - 2 // Some options tie.
		}
		numbers[0] = math.Inf(1)
		kernel := &hamiltonian{axes: axes, rows: slices.Collect(slices.Chunk(numbers, n))}
		twin := *kernel
		got, want := make([]float64, n), make([]float64, n)
		for d, step := range []int{1, stride, 2}[:axes] {
			kernel.slopes[d].difference(got, j, j, 2*stride, step, 0.3)
			twin.slopes[d].differenceGo(want, j, j, 2*stride, step, 0.3)
		}
		kernel.advance(got, 0.7)
		twin.advanceGo(want, 0.7)
		chosen, best := make([]int, n), make([]int, n)
		values, twinValues := make([]float64, options*n), make([]float64, options*n)
		kernel.choose(chosen, values)
		twin.chooseGo(best, twinValues)
		if !slices.Equal(values, twinValues) {
			t.Errorf("on %d axes the kernel's options have the values %v, and its twin's %v", axes, values, twinValues)
		}
		if kernel.slopes != twin.slopes || !slices.Equal(got, want) || !slices.Equal(chosen, best) {
			t.Errorf("on %d axes the kernels give %v by %v, and their twins %v by %v", axes, got, chosen, want, best)
		}
	}
}

func TestScaleMatchesItsTwin(t *testing.T) {
	const n, stride = 8, 3
	for _, entry := range []float64{0.5, -7, math.Inf(-1), math.NaN()} {
		for i := range n {
			x, got, want := check.Uniforms(1, n*stride), check.Uniforms(2, 2*n), check.Uniforms(2, 2*n)
			x[i*stride] = entry
			got = append(got, scale(got[:n], got[n:], x, stride, 3))
			want = append(want, scaleGo(want[:n], want[n:], x, stride, 3))
			if !floats.Same(got, want) {
				t.Errorf("with %v at point %d the kernel gives %v, and its twin %v", entry, i, got, want)
			}
		}
	}
}
