// Package check holds what the library's tests share: a fixed seed for property
// tests, and statistical bounds derived from a false-alarm rate. Every comparison
// fails on NaN.
package check

import (
	"flag"
	"math"
	"os"
	"testing"

	"gonum.org/v1/gonum/mathext"
	_ "pgregory.net/rapid" // for its flags

	"github.com/stochastic/stochastic"
)

// FalseAlarm is the probability that one statistical check fails on correct code.
const FalseAlarm = 1e-6

// Main runs a package's tests, with property tests seeded unless a flag says otherwise.
func Main(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// Close checks that got is within a relative tolerance of want.
func Close(t testing.TB, name string, got, want, tolerance float64) {
	t.Helper()
	if got != want && !(math.Abs(got-want) <= tolerance*math.Abs(want) && !math.IsInf(want, 0)) {
		t.Errorf("%s = %.17g, want %.17g to a relative %.0e", name, got, want, tolerance)
	}
}

// Covers checks that want lies in the estimate's interval, and that this is bounded.
func Covers(t testing.TB, name string, e stochastic.Estimate, want float64) {
	t.Helper()
	if lo, hi := e.Interval(1 - FalseAlarm); !(lo <= want && want <= hi && hi-lo < math.Inf(1)) {
		t.Errorf("%s = %v, want %.9g", name, e, want)
	}
}

// Binomial checks a count of successes in independent trials of probability p.
func Binomial(t testing.TB, name string, successes, trials int, p float64) {
	t.Helper()
	// By Chernoff's bound, a tail beyond the count holds at most exp(−trials·divergence).
	f := float64(successes) / float64(trials)
	divergence := 0.0
	for _, pair := range [][2]float64{{f, p}, {1 - f, 1 - p}} {
		if pair[0] > 0 {
			divergence += pair[0] * math.Log(pair[0]/pair[1])
		}
	}
	if !(float64(trials)*divergence <= -math.Log(FalseAlarm/2)) {
		t.Errorf("%s: %d of %d is %.6g, want %.6g", name, successes, trials, f, p)
	}
}

// Histogram checks counts of independent draws against their probabilities, by
// Pearson's test. Cells that expect fewer than 20 are pooled.
func Histogram[K comparable](t testing.TB, name string, counts map[K]int, law map[K]float64) {
	t.Helper()
	n := 0
	for key, count := range counts {
		if n += count; !(law[key] > 0) {
			t.Errorf("%s: drew %v, which is impossible", name, key)
		}
	}
	var statistic, cells, rareP float64
	rareCount := 0
	for key, p := range law {
		if want := p * float64(n); want < 20 {
			rareP, rareCount = rareP+p, rareCount+counts[key]
		} else {
			d := float64(counts[key]) - want
			statistic, cells = statistic+d*d/want, cells+1
		}
	}
	Binomial(t, name+", rare cells", rareCount, n, rareP)
	if p := mathext.GammaIncRegComp(cells/2, statistic/2); !(p >= FalseAlarm) {
		t.Errorf("%s: χ² = %.1f on %v cells, p = %.2g", name, statistic, cells, p)
	}
}
