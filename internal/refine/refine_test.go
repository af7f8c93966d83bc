package refine_test

import (
	"math"
	"testing"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/check"
	"github.com/stochastic/stochastic/internal/refine"
)

// The oracle is the bias itself, as a function of the step, in standard errors.
func TestAcceptedBiasIsSmallAndReported(t *testing.T) {
	for name, bias := range map[string]func(h float64) float64{
		"order ½":        func(h float64) float64 { return 30 * math.Sqrt(h) },
		"order 1":        func(h float64) float64 { return -500 * h },
		"order 2":        func(h float64) float64 { return 900 * h * h },
		"a gap of 0":     func(h float64) float64 { return 1600*h*h - 300*h },
		"0 at first":     func(h float64) float64 { return 100*h*h - 300*h },
		"small at first": func(h float64) float64 { return 0.9 * math.Sqrt(h) },
	} {
		control, h := refine.Control{Order: 1}, 1.0
		if name == "order 2" {
			control.Order = 2
		}
		for {
			v := control.Judge([]refine.Comparison{{Gap: bias(h) - bias(2*h), StdErr: 1}}, 1)
			if v.Halvings == 0 {
				if !(math.Abs(bias(h)) <= 1.01*v.Bias[0] && v.Bias[0] <= 0.5 && math.Abs(bias(8*h)) > 0.5) {
					t.Errorf("%s: at h = %v the bias is %v, and is reported as %v", name, h, bias(h), v.Bias[0])
				}
				break
			}
			h = math.Ldexp(h, -v.Halvings)
		}
	}
}

func TestNoiseAsksForPairsAndNotForSteps(t *testing.T) {
	control := refine.Control{Order: 1}
	noisy := []refine.Comparison{{Gap: 0.7, Noise: 0.5, StdErr: 1}}
	check.Close(t, "halvings at first", float64(control.Judge(noisy, 0.01).Halvings), 1, 0)
	v := control.Judge(noisy, 0.01)
	check.Close(t, "halvings", float64(v.Halvings), 0, 0)
	check.Close(t, "share", v.Share, 0.08, 1e-12)
}

// At order 1 a gap of 16 is still 4 after two halvings, whatever noisy pairs happen to show.
func TestNoiseHidesNoKnownGap(t *testing.T) {
	control := refine.Control{Order: 1}
	gap := 16.0
	for shown := gap; ; shown = 0 {
		v := control.Judge([]refine.Comparison{{Gap: shown, Noise: 1.5, StdErr: 1}}, 1)
		if v.Halvings == 0 {
			break
		}
		gap = math.Ldexp(gap, -v.Halvings)
	}
	if gap > 1 {
		t.Errorf("a bias of %v standard errors is accepted", gap)
	}
}

// At order ¼ the bias is over five gaps.
func TestALowOrderWidensWhatNoiseHides(t *testing.T) {
	control := refine.Control{Order: 0.25}
	v := control.Judge([]refine.Comparison{{Noise: 0.5, StdErr: 1}}, 1)
	if !(v.Bias[0] > 2 && v.Bias[0] < 2.7) {
		t.Errorf("the bias is reported as %v", v.Bias[0])
	}
}

func TestIncludeAddsInQuadrature(t *testing.T) {
	check.Close(t, "noisy", refine.Include(stochastic.Estimate{StdErr: 4, DoF: 9}, 3).StdErr, 5, 1e-15)
	check.Close(t, "without noise", refine.Include(stochastic.Estimate{DoF: 9}, 3).StdErr, 3, 0)
}

// Each case is the second trial, after one whose gap was 0. The standard error is 1.
func TestVerdictsOnNoisyGaps(t *testing.T) {
	for name, c := range map[string]struct {
		order, share        float64
		pairs               refine.Comparison
		halvings            int
		nextShare, wantBias float64
	}{
		"a gap within the noise is the likely bias": {
			order: 1, share: 1, pairs: refine.Comparison{Gap: 0.3, Noise: 0.2}, nextShare: 1, wantBias: 0.3,
		},
		"but counts less as the noise passes the allowed bias": {
			order: 1, share: 1, pairs: refine.Comparison{Gap: 1.5, Noise: 1.5}, nextShare: 1, wantBias: 0.5,
		},
		"coarse paths that spread far need a shorter step": {
			order: 1, share: 1, pairs: refine.Comparison{Noise: 3}, halvings: 1, nextShare: 1,
		},
		"order 2 bears twice the noise": {order: 2, share: 0.01, pairs: refine.Comparison{Noise: 0.4}, nextShare: 0.01},
		"rare differences need more pairs": {
			order: 1, share: 0.01, pairs: refine.Comparison{Unseen: 2}, nextShare: 0.08,
		},
	} {
		control := refine.Control{Order: c.order}
		control.Judge([]refine.Comparison{{StdErr: 1}}, c.share)
		c.pairs.StdErr = 1
		v := control.Judge([]refine.Comparison{c.pairs}, c.share)
		check.AllClose(t, name, []float64{float64(v.Halvings), v.Share, v.Bias[0]},
			[]float64{float64(c.halvings), c.nextShare, c.wantBias}, 1e-12)
	}
}

func TestOnlyAFallingGapShrinks(t *testing.T) {
	for gap, want := range map[float64]bool{3: true, 5: false} {
		control := refine.Control{Order: 1}
		control.Judge([]refine.Comparison{{Gap: 4, StdErr: 1}}, 1)
		if v := control.Judge([]refine.Comparison{{Gap: gap, StdErr: 1}}, 1); v.Shrinking != want {
			t.Errorf("a gap of %v after 4: Shrinking is %v", gap, v.Shrinking)
		}
	}
}
