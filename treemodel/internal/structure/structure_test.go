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

// vanishingWeight is the weight of a component of a mixture that the data hardly need. It falls ever more quickly, so
// a leap passes 0.
type vanishingWeight struct {
	Data
	least float64
}

func (d *vanishingWeight) On(_ []int) (Step, error) {
	return func(w []float64) ([]float64, float64, error) {
		d.least = min(d.least, w[0])
		return []float64{w[0] * (0.8 + 0.19*w[0])}, -w[0], nil
	}, nil
}

func (*vanishingWeight) Confine(w, valid []float64) { w[0] = max(w[0], valid[0]/MostShrinkage) }

func TestALeapStaysAmongValidParameters(t *testing.T) {
	data := vanishingWeight{least: 1}
	if w, _, err := converge(&data, nil, []float64{1}, fitTolerance); err != nil || !(data.least > 0 && w[0] < 1e-8) {
		t.Errorf("it passed %v on its way to %v, %v", data.least, w, err)
	}
}

// hiddenEdge is a chain of four variables whose ends are joined in truth. A tenth of the rows have both ends, so a
// plain step sees a tenth of their information, and no interchange reaches them.
type hiddenEdge struct{ Data }

func (hiddenEdge) Expect([]int, []float64) error { return nil }

func (hiddenEdge) Start([]int, func(v, u int) float64) []float64 { return nil }

func (hiddenEdge) Information(v, u int, step float64) float64 {
	return []float64{0, 0.5, 0, 0.1 * step}[max(v-u, u-v)]
}

func (hiddenEdge) On(parent []int) (Step, error) {
	logLikelihood := -1.0
	if parent[3] == 0 {
		logLikelihood = 0
	}
	return func([]float64) ([]float64, float64, error) { return nil, logLikelihood, nil }, nil
}

func TestOverRelaxationFindsAnEdgeThatFewRowsShow(t *testing.T) {
	for name, c := range map[string]struct {
		rows, overlap float64
		parent        int
	}{
		"a hundred rows have the pair": {1000, 0.1, 0},
		"two rows have it":             {20, 0.1, 2},
		"no row has it":                {1000, 0, 2},
	} {
		fit := check.Must(Search{
			Rules: Rules{Order: []int{0, 1, 2, 3}}, Groups: []Data{hiddenEdge{}}, Shares: []float64{1},
			Overlap: Triangle{{}, {1}, {1, 1}, {c.overlap, 1, 1}}, Rows: c.rows,
		}.Run(nil))
		if fit.Parent[3] != c.parent {
			t.Errorf("%s: the parents %v", name, fit.Parent)
		}
	}
}

func TestEqualStepsGiveAFiniteLeap(t *testing.T) {
	leap, length := extrapolate([]float64{0}, []float64{1}, []float64{2}, 4)
	check.AllClose(t, "the leap and its length", append(leap, length), []float64{8, 4}, 0)
}
