package vec

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stochastic/stochastic/internal/check"
	"github.com/stochastic/stochastic/internal/simd"
)

var functions = map[string]struct {
	id     function
	slices func(dst, x []float64)
	scalar func(float64) float64
}{
	"Exp": {exp, Exp, math.Exp}, "Expm1": {expm1, Expm1, math.Expm1}, "Log": {log, Log, math.Log},
	"Log1p": {log1p, Log1p, math.Log1p}, "Erfc": {erfc, Erfc, math.Erfc},
}

func same(x, y float64) bool {
	return math.Float64bits(x) == math.Float64bits(y) || math.IsNaN(x) && math.IsNaN(y)
}

// The table is from mpmath at 60 digits: see testdata/tables.py.
func TestFunctionsAreWithinTwoUnitsInTheLastPlace(t *testing.T) {
	worst := map[string]float64{}
	for line := range strings.Lines(string(check.Must(os.ReadFile("testdata/exact.txt")))) {
		var name string
		var x, want, above float64
		check.Must(fmt.Sscan(line, &name, &x, &want, &above))
		got := []float64{x}
		functions[name].slices(got, got)
		_, exponent := math.Frexp(max(math.Abs(want), 0x1p-1022))
		off := math.Abs((got[0]-want)/math.Ldexp(1, exponent-53) - above)
		if !(off <= 2) {
			t.Errorf("%s(%v) = %v, which is %.2f units from %v", name, x, got[0], off, want)
		}
		worst[name] = max(worst[name], off)
	}
	if len(worst) != len(functions) {
		t.Error("the table lacks a function")
	}
	t.Log("the largest errors:", worst)
}

func TestSpecialValues(t *testing.T) {
	inf, nan, minusZero := math.Inf(1), math.NaN(), math.Copysign(0, -1)
	for name, pairs := range map[string][][2]float64{
		"Exp": {
			{0, 1}, {minusZero, 1}, {5e-324, 1}, {inf, inf}, {-inf, 0}, {1e300, inf}, {-1e300, 0},
			{709.7827128933841, inf}, {-745.1332191019411, 5e-324}, {-745.1332191019412, 0},
		},
		"Expm1": {{0, 0}, {minusZero, minusZero}, {inf, inf}, {-inf, -1}, {1e300, inf}, {709.7827128933841, inf}},
		"Log":   {{1, 0}, {0, -inf}, {minusZero, -inf}, {inf, inf}, {-inf, nan}, {-5e-324, nan}, {-1, nan}},
		"Log1p": {
			{0, 0}, {minusZero, minusZero}, {-5e-324, -5e-324}, {-1, -inf}, {inf, inf}, {-inf, nan},
			{-1 - 0x1p-52, nan},
		},
		"Erfc": {{0, 1}, {minusZero, 1}, {5e-324, 1}, {inf, 0}, {-inf, 2}, {27.3, 0}, {1e300, 0}, {-6, 2}},
	} {
		for _, pair := range append(pairs, [2]float64{nan, nan}, [2]float64{-nan, nan}) {
			got, twin := Constant(31, pair[0]), []float64{pair[0]}
			functions[name].slices(got, got)
			applyGo(functions[name].id, twin, twin)
			if slices.ContainsFunc(append(got, twin...), func(y float64) bool { return !same(y, pair[1]) }) {
				t.Errorf("%s(%v) = %v, and %v in plain Go; want %v", name, pair[0], got, twin, pair[1])
			}
		}
	}
}

func TestKernelsMatchTheirTwins(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	x := make([]float64, 2*simd.Batch+5)
	for i := range x {
		x[i] = r.NormFloat64() * []float64{1e-310, 1e-16, 1e-3, 1, 1, 10, 400}[r.IntN(7)]
		if r.IntN(4) == 0 {
			x[i] = math.Float64frombits(r.Uint64())
		}
	}
	for name, f := range functions {
		for n := range 61 {
			if n == 60 {
				n = len(x)
			}
			got, want := Constant(n+8, 7), Constant(n+8, 7)
			f.slices(got[3:], x[len(x)-n:])
			applyGo(f.id, want[3:], x[len(x)-n:])
			if !slices.EqualFunc(got, want, same) {
				t.Errorf("%s differs on %d numbers", name, n)
			}
		}
	}
}

func BenchmarkFunctions(b *testing.B) {
	for _, name := range []string{"Exp", "Expm1", "Log", "Log1p", "Erfc"} {
		for _, n := range []int{10, 1000, 1_000_000} {
			f, x, dst := functions[name], check.Uniforms(1, n), make([]float64, n)
			for i := range x {
				x[i] *= 10
			}
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				for b.Loop() {
					f.slices(dst, x)
				}
			})
			b.Run(fmt.Sprint("math.", name, "/", n), func(b *testing.B) {
				for b.Loop() {
					for i, value := range x {
						dst[i] = f.scalar(value)
					}
				}
			})
		}
	}
}
