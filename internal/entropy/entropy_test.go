package entropy

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stochastic/stochastic/internal/check"
	"github.com/stochastic/stochastic/internal/watch"
)

// The oracles are closed forms, expanded where the plain formulas cancel.
func TestSmallValuesKeepTheirDigits(t *testing.T) {
	const digits = 1e-14
	check.Close(t, "a fair die", Of(nil, []float64{3, 3, 0, 3, 3, 3, 3}), math.Log(6), digits)
	check.Close(t, "a near certainty", Of(nil, []float64{1, 1e-30}), 1e-30*(1+30*math.Ln10), digits)
	const d = 0x1p-40 // Both of the next are d²/2 + O(d⁴).
	check.Close(t, "near distributions", Divergence([]float64{1 + d, 1 - d}, []float64{5, 5}), d*d/2, digits)
	check.Close(t, "near independence", Mutual(nil, []float64{1 + d, 1 - d, 1 - d, 1 + d}, 2), d*d/2, digits)
	if got := Divergence([]float64{1, 1}, []float64{1, 0}); !math.IsInf(got, 1) {
		t.Errorf("an outcome that is ruled out gives %v", got)
	}
	if Of(nil, []float64{0, 0}) != 0 || Mutual(nil, make([]float64, 4), 2) != 0 {
		t.Error("no weight has information")
	}
}

// definition returns Σ p·ln(p / (row·column)).
func definition(cells []float64, width int) (nats float64) {
	rows, columns, total := make([]float64, len(cells)/width), make([]float64, width), 0.0
	for i, x := range cells {
		rows[i/width] += x
		columns[i%width] += x
		total += x
	}
	for i, x := range cells {
		if x > 0 {
			nats += x / total * math.Log(x*total/(rows[i/width]*columns[i%width]))
		}
	}
	return nats
}

func TestMutualMatchesTheDefinition(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, shape := range [][2]int{{1, 5}, {5, 1}, {3, 9}, {watch.Piece/100 + 7, 100}, {2, watch.Piece + 7}} {
		cells, width := make([]float64, shape[0]*shape[1]), shape[1]
		for i := range cells {
			cells[i] = float64(max(0, random.IntN(12)-3))
		}
		name := fmt.Sprintf("%d by %d", shape[0], width)
		check.Near(t, name, Mutual(nil, cells, width), definition(cells, width), float64(len(cells)+100)*0x1p-52)
	}
}

func TestScaledKeepsRatiosAtAnySize(t *testing.T) {
	for _, unit := range []float64{0x1p-1074, 1, 0x1p1021} {
		got := Scaled([]float64{3 * unit, 0, 7 * unit})
		if top := slices.Max(got); got[0]*7 != got[2]*3 || got[1] != 0 || !(top > 1e-7 && top < 1e7) {
			t.Errorf("in units of %v: %v", unit, got)
		}
	}
}
