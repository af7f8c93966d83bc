package numeric

import (
	"context"
	"fmt"
	"math"
	"testing"

	"github.com/stochastic/stochastic/internal/check"
	"github.com/stochastic/stochastic/internal/watch"
)

func TestIntegrateOwnsUpToItsError(t *testing.T) {
	kink := Integrate(nil, func(x float64) float64 { return math.Abs(x - 1/math.Pi) }, []float64{0, 1}, 1e-13, 500)
	if want := 0.5 - 1/math.Pi + 1/(math.Pi*math.Pi); !kink.Within(1e-13) || !(math.Abs(kink.Value-want) < 1e-12) {
		t.Errorf("got %+v, want %v", kink, want)
	}
	pole := Integrate(nil, func(x float64) float64 { return 1 / x }, []float64{0, 1}, 1e-6, 500)
	if pole.Within(1e-6) {
		t.Errorf("a divergent integral gives %+v", pole)
	}
}

func TestRootIsBoundedOnAnyScale(t *testing.T) {
	for _, want := range []float64{-1e300, -3, 1e-300, 7e40} {
		calls := 0
		step := func(x float64) float64 { calls++; return math.Copysign(math.Inf(1), x-want) }
		if got := Root(step, math.Inf(-1), math.Inf(1), 0); got != want || calls > 200 {
			t.Errorf("got %v in %d calls, want %v", got, calls, want)
		}
	}
}

func TestNodesAreExactToTheirDegree(t *testing.T) {
	for n := range 24 {
		sum := 0.0
		Nodes(0, 2, func(x, weight float64) { sum += weight * math.Pow(x, float64(n)) })
		// The end nodes are 1e-13 inside, and the last has under a sixth of the sum.
		check.Close(t, fmt.Sprint("degree ", n), sum, math.Pow(2, float64(n+1))/float64(n+1), 24e-13/6)
	}
}

func TestIntegrateStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	calls := 0
	got := Integrate(watch.Bind(ctx, "test"), func(x float64) float64 {
		calls++
		if calls == 100 {
			cancel()
		}
		return 1 / x
	}, []float64{0, 1}, 1e-6, 500)
	if got.Within(1) || calls > 100+degree {
		t.Errorf("got %+v after %d calls", got, calls)
	}
}

func TestPanelIntegratesAndSeesAKink(t *testing.T) {
	var at, smooth, kinked Panel
	k := 0
	Nodes(0, 1, func(x, _ float64) {
		at[k], smooth[k], kinked[k] = x, 9*math.Pow(x, 8), math.Abs(x-0.3)
		k++
	})
	const shift = 9e-13 // of the integral, by the last node's lying inside
	for k, got := range smooth.Integral(1) {
		check.Near(t, "integral", got, math.Pow(at[k], 9), 2*shift)
	}
	// That node has a weight of 1/156, and there the polynomials that weigh it, by 23 and 12,
	// have slopes of 156 at most.
	if !(smooth.Roughness() < 2*(23+12)*shift && kinked.Roughness() > 1e-3) {
		t.Errorf("the roughness is %v, and with a kink %v", smooth.Roughness(), kinked.Roughness())
	}
}

func TestSlopeIsOfSixthOrder(t *testing.T) {
	const h = 0.1
	check.Close(t, "error", Slope(math.Exp, 0, h)-1, math.Pow(h, 6)/140, h*h)
}

func TestPeakAndHumpOfAGammaDensity(t *testing.T) {
	for _, shape := range []float64{1, 2.5, 1e6} {
		for _, unit := range []float64{1e-100, 1, 1e100} {
			logf := func(x float64) float64 { return (shape-1)*math.Log(max(x/unit, 1e-300)) - x/unit }
			logGamma, _ := math.Lgamma(shape)
			want := logGamma + math.Log(unit)
			check.Near(t, "hump", LogHump(logf, 0, math.Inf(1), unit), want, 1e-12+1e-15*math.Abs(want))
			x, width := Peak(logf, 0, math.Inf(1), unit, 1e-6)
			if !(math.Abs(x-(shape-1)*unit) <= width && width < shape*unit/10) {
				t.Errorf("shape %v: the peak is at %v ± %v", shape, x, width)
			}
		}
	}
}

func TestQuantileKeepsBothTails(t *testing.T) {
	logCDF := func(t float64) float64 { return math.Log(-math.Expm1(-t)) }
	for _, p := range []float64{1e-200, 0.3, 0.5, 1 - 1e-15} {
		for _, typical := range []float64{1e-30, 1e30} {
			got := Quantile(p, typical, logCDF, func(t float64) float64 { return -t })
			check.Close(t, fmt.Sprint(p), got, -math.Log1p(-p), 3e-13) // It stops at 1e-13 of the tail.
		}
	}
	half := func(float64) float64 { return -math.Ln2 }
	if got := Quantile(0.6, 1, half, half); !math.IsInf(got, 1) {
		t.Errorf("a share that is never reached gives %v", got)
	}
}

func TestRefineLeavesNoHeavyPiece(t *testing.T) {
	breaks := Refine(func(x float64) float64 { return math.Exp(-x) }, []float64{0, 1, 50}, 1)
	for k := 1; k < len(breaks); k++ {
		if mass := math.Exp(-breaks[k-1]) - math.Exp(-breaks[k]); !(mass > 0 && mass <= PieceShare) {
			t.Errorf("the piece from %v to %v holds %v", breaks[k-1], breaks[k], mass)
		}
	}
}

func TestIntegrateNeverAsksAtAnEnd(t *testing.T) {
	check.Close(t, "ln x", Integrate(nil, math.Log, []float64{0, 1}, 1e-10, 500).Value, -1, 1e-9)
}

// Rounding leaves steps in a large logarithm. They must neither overflow nor be integrated one by one.
func TestLogHumpAtALargeLevel(t *testing.T) {
	for level, most := range map[float64]int{1e10: 1000, 1e20: 100_000} {
		calls := 0
		got := LogHump(func(x float64) float64 {
			calls++
			if math.Sin(1e3*x) > 0.95 {
				return math.Nextafter(level-x*x, math.Inf(1))
			}
			return level - x*x
		}, 0, 10, 1)
		check.Close(t, "the logarithm", got, level+math.Log(math.SqrtPi/2), 1e-15)
		if calls > most {
			t.Errorf("a level of %v took %d values", level, calls)
		}
	}
}

func TestScalesOfZeroDoNotStall(t *testing.T) {
	x, _ := Peak(func(x float64) float64 { return -(x - 3) * (x - 3) }, 1, math.Inf(1), 0, 1e-12)
	check.Close(t, "the peak", x, 3, 1e-6)
	// Two thirds of the times are 1, and the rest are 4.
	cdf := func(t float64) float64 { return (2*math.Floor(min(t, 1)) + math.Floor(min(t/4, 1))) / 3 }
	check.Close(t, "the variance", Variance(2, 0, cdf, func(t float64) float64 { return 1 - cdf(t) }), 2, 1e-9)
}
