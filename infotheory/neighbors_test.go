package infotheory

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stochastic/stochastic/internal/check"
)

// A cancellation may come in any stage. The call then gives its error, or else the whole result.
func TestNeighborsStopOrFinish(t *testing.T) {
	x, y := check.Uniforms(1, 1500), check.Uniforms(2, 1500)
	for i := range y {
		y[i] = max(0, math.Round(100*(x[i]-y[i]))) // ties, and an atom
	}
	x, y = slices.Concat(x, x), slices.Concat(y, y)
	samples, wider := columnsOf(x, y), columnsOf(apply(x, func(x float64) float64 { return 1.2 * x }), y)
	for name, estimate := range map[string]func(Neighbors) (float64, error){
		"KSG":        func(e Neighbors) (float64, error) { return e.KSG(x, y) },
		"Entropy":    func(e Neighbors) (float64, error) { return e.Entropy(samples) },
		"Divergence": func(e Neighbors) (float64, error) { return e.Divergence(samples, wider) },
		"an error bar": func(e Neighbors) (float64, error) {
			got, err := e.TransferEntropyEstimate(x, y, Lags{})
			return got.StdErr, err
		},
		"RankFeatures": func(e Neighbors) (float64, error) {
			got, err := e.RankFeatures(samples, x, 2)
			return float64(len(got)), err
		},
	} {
		want := must(estimate(Neighbors{K: 3}))
		for wait := time.Duration(0); wait < 5*time.Millisecond; wait += 20*time.Microsecond + wait/2 {
			ctx, cancel := context.WithTimeout(t.Context(), wait)
			got, err := estimate(Neighbors{K: 3, Workers: 1}.WithContext(ctx))
			cancel()
			if !errors.Is(err, context.DeadlineExceeded) && (wait == 0 || err != nil || got != want) {
				t.Errorf("%s within %v: %v, %v; want %v", name, wait, got, err, want)
			}
		}
	}
}
