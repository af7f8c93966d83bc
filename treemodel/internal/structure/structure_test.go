package structure

import (
	"slices"
	"testing"

	"github.com/stochastic/stochastic/internal/check"
)

func TestSpanKeepsTheEdgesThatPay(t *testing.T) {
	scores := Triangle{{}, {1}, {5, 4}, {2, 0, 2}}
	for name, c := range map[string]struct {
		rules Rules
		want  []int
	}{
		"a tie":    {Rules{Order: []int{0, 1, 2, 3}}, []int{-1, 2, 0, 0}},
		"a forest": {Rules{[]int{1, 0, 2, 3}, func(_, _ int) float64 { return 3 }}, []int{2, -1, 1, -1}},
	} {
		if got := check.Must(c.rules.Span(nil, scores)); !slices.Equal(got, c.want) {
			t.Errorf("%s: the parents %v, want %v", name, got, c.want)
		}
	}
}

// sparseMean is the mean of normal values, of which one in a thousand is seen. Those average 1.
type sparseMean struct {
	Data
	steps int
}

func (d *sparseMean) On(_ []int) (Step, error) { return d.step, nil }

func (d *sparseMean) step(mean []float64) ([]float64, float64, error) {
	d.steps++
	return []float64{0.999*mean[0] + 0.001}, -0.001 * (mean[0] - 1) * (mean[0] - 1) / 2, nil
}

func (*sparseMean) Confine(_, _ []float64) {}

func TestExtrapolationOutrunsPlainEM(t *testing.T) {
	var data sparseMean
	mean, _, err := converge(&data, nil, []float64{0}, fitTolerance)
	if err != nil || data.steps > 50 { // Plain steps would number thousands.
		t.Errorf("%d steps, %v", data.steps, err)
	}
	check.Near(t, "the mean", mean[0], 1, 1e-6)
}
