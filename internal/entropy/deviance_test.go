package entropy

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stochastic/stochastic/internal/check"
	"github.com/stochastic/stochastic/internal/compensated"
)

// The oracle is Deviance, which takes a logarithm of the ratio. Each of the two is good to about 14 digits.
func TestRowDevianceMatchesItsTerms(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 3000 {
		n := []int{9, 9, 35}[trial%7%3] // for each width of vector
		cells, high, low := make([]float64, n), make([]float64, n), make([]float64, n)
		row := renormalized(compensated.Sum{Hi: 1 + random.Float64(), Lo: 1e-17 * random.NormFloat64()})
		total, spread := compensated.Sum{Hi: 3, Lo: 1e-17}, math.Pow(10, 2-float64(trial%18))
		for i := range cells {
			high[i] = math.Ldexp(random.Float64(), -random.IntN(1+trial%4*350))
			low[i] = 1e-17 * high[i] * random.NormFloat64()
			cells[i] = high[i] * row.Hi / total.Hi * math.Exp(spread*random.NormFloat64()/4)
		}
		cells[random.IntN(n)] *= float64(min(1, trial%5))
		got, twin, f, want := make([]float64, n), make([]float64, n), factors{total, row}, 0.0
		deviances(got, cells, high, low, &f)
		deviancesGo(twin, cells, high, low, &f)
		for i, cell := range cells {
			if got[i] != twin[i] && !(math.IsNaN(got[i]) && math.IsNaN(twin[i])) {
				t.Fatalf("trial %d, cell %d: %v, but the twin gives %v", trial, i, got[i], twin[i])
			}
			want += Deviance(cell, row, compensated.Sum{Hi: high[i], Lo: low[i]}, total)
		}
		sum := rowDeviance(got, cells, high, low, row, total).Value()
		check.AllClose(t, "the sum", []float64{sum}, []float64{want}, 2e-14)
	}
}

func TestAddToMatchesItsTwin(t *testing.T) {
	const width = 11
	got, twin := make([]float64, 2*width), make([]float64, 2*width)
	for seed := range uint64(20) {
		row := check.Uniforms(seed, width)
		addTo(got[:width], got[width:], row)
		addToGo(twin[:width], twin[width:], row)
	}
	check.AllClose(t, "the high and the low parts", got, twin, 0)
}
