package period

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic/internal/check"
)

func TestFind(t *testing.T) {
	for name, c := range map[string]struct {
		f    func(float64) float64
		want float64
	}{
		"a sine":           {func(x float64) float64 { return math.Sin(3 * x) }, 2 * math.Pi / 3},
		"a faint ripple":   {func(x float64) float64 { return 1 + 1e-4*math.Sin(x) }, 2 * math.Pi},
		"a square wave":    {func(x float64) float64 { return math.Floor(math.Mod(x, 2)) }, 2},
		"a high harmonic":  {func(x float64) float64 { return math.Sin(x)/9 + math.Sin(7*x) }, 2 * math.Pi},
		"a constant":       {func(float64) float64 { return 2 }, 0},
		"two frequencies":  {func(x float64) float64 { return math.Sin(x) + math.Sin(math.Sqrt2*x) }, 0},
		"a slow chirp":     {func(x float64) float64 { return math.Sin(x + 1e-15*x*x) }, 0},
		"a wave that ends": {func(x float64) float64 { return math.Sin(min(x, 1e5)) }, 0},
	} {
		got := Find(nil, c.f, floats.Span(make([]float64, 1000), 10, 40), math.Inf(1))
		check.Close(t, name, got, c.want, 1e-15)
	}
}

func TestFindKeepsToItsRange(t *testing.T) {
	const farthest = 100
	f := func(x float64) float64 {
		if x > farthest {
			t.Fatalf("f is called at %v", x)
		}
		return math.Sin(x)
	}
	check.Close(t, "period", Find(nil, f, floats.Span(make([]float64, 100), 0, 30), farthest), 2*math.Pi, 1e-14)
}
