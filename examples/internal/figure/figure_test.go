package figure

import (
	"strings"
	"testing"
)

func TestTicksAreRound(t *testing.T) {
	for want, axis := range map[string][2]float64{
		"0.5 1 1.5 2":             {0.4, 2.1},
		"-0.2 -0.1 0 0.1 0.2 0.3": {-0.25, 0.3},
		"0 0.2 0.4 0.6 0.8 1":     {-0.01, 1},
		"2.265 2.27 2.275 2.28":   {2.262, 2.281},
		"0 50000 100000 150000":   {0, 170000},
		"3":                       {3, 3},
	} {
		var labels []string
		for _, mark := range ticks(axis[0], axis[1]) {
			labels = append(labels, mark.Label)
		}
		if got := strings.Join(labels, " "); got != want {
			t.Errorf("the ticks of %v are %s, want %s", axis, got, want)
		}
	}
}

func TestLegendLeavesTheLines(t *testing.T) {
	rising := NewPanel("x", "y")
	rising.Line("a diagonal", 0, []float64{0, 1}, []float64{0, 1})
	rising.placeLegend()
	if !rising.Legend.Top || !rising.Legend.Left || rising.Y.Max != 1 {
		t.Errorf("the legend is at the top: %v; on the left: %v", rising.Legend.Top, rising.Legend.Left)
	}
	rising.Line("the other", 1, []float64{0, 1}, []float64{1, 0})
	rising.placeLegend()
	if !rising.Legend.Top || !(rising.Y.Max > 1.1 && rising.Y.Max < 1.4) {
		t.Errorf("with no free corner the axis ends at %v", rising.Y.Max)
	}
}

func TestLogTicksAreRoundAndInView(t *testing.T) {
	for name, tc := range map[string]struct {
		lo, hi float64
		marks  int
		labels string
	}{
		"many decades": {1.5e-4, 0.99, 35, "0.001 0.01 0.1"},
		"a short axis": {0.04, 1, 16, "0.05 0.1 0.2 0.5 1"},
	} {
		marks, labels := logTicks(tc.lo, tc.hi), ""
		for _, mark := range marks {
			labels += " " + mark.Label
		}
		if got := strings.Join(strings.Fields(labels), " "); len(marks) != tc.marks || got != tc.labels {
			t.Errorf("%s: %d marks, with the labels %q", name, len(marks), got)
		}
	}
}
