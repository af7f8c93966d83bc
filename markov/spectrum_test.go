package markov

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math"
	"math/cmplx"
	"os"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/cmplxs"
	"pgregory.net/rapid"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/check"
	"github.com/stochastic/stochastic/internal/vec"
)

func shiftRegister(bits int) *Chain {
	var transitions []Transition
	for i := range 1 << bits {
		next := 2 * i % (1 << bits)
		transitions = append(transitions, Transition{i, next, 0.3}, Transition{i, next + 1, 0.7})
	}
	return must(NewSparse(1<<bits, transitions))
}

func successRuns(n int) *Chain {
	var transitions []Transition
	for i := range n {
		transitions = append(transitions, Transition{i, 0, 0.4}, Transition{i, min(i+1, n-1), 0.6})
	}
	return must(NewSparse(n, transitions))
}

// These chains forget their start in finitely many steps, so every eigenvalue but the first is 0, or ½ if lazy.
func TestDefectiveEigenvaluesAreRightOrAnError(t *testing.T) {
	for name, c := range map[string]*Chain{
		"register of 2": shiftRegister(2), "register of 3": shiftRegister(3),
		"register of 5": shiftRegister(5), "register of 8": shiftRegister(8),
		"runs of 3": successRuns(3), "runs of 4": successRuns(4),
		"runs of 30": successRuns(30), "runs of 120": successRuns(120),
	} {
		for want, c := range map[complex128]*Chain{0: c, 0.5: c.Lazy()} {
			for _, count := range []int{3, c.States()} {
				values, err := c.Eigenvalues(count)
				isWrong := func(z complex128) bool { return !(cmplx.Abs(z-want) < 1e-6) }
				isRight := !slices.ContainsFunc(values[1:], isWrong)
				if !errors.Is(err, stochastic.ErrNoConvergence) && (err != nil || !isRight) {
					t.Errorf("%s: %v, %v", name, values, err)
				}
			}
			if _, _, _, err := c.Eigenvectors(c.States()); !errors.Is(err, stochastic.ErrNoConvergence) {
				t.Errorf("the vectors of the %s: %v", name, err)
			}
		}
		must(c.Eigenvalues(1))
	}
}

func checkEigenvectors(t *testing.T, name string, c *Chain, count int) {
	t.Helper()
	values, left, right, err := c.Eigenvectors(count)
	if err != nil {
		t.Errorf("%s: %v", name, err)
		return
	}
	want := moduli(must(c.Eigenvalues(count)))
	for k, value := range values {
		check.Near(t, name, cmplx.Abs(value), want[k], 1e-10)
		l, r := slices.Clone(left[k]), slices.Clone(right[k])
		cmplxs.Scale(-value, l)
		cmplxs.Scale(-value, r)
		for step := range c.Transitions() {
			l[step.To] += left[k][step.From] * complex(step.P, 0)
			r[step.From] += right[k][step.To] * complex(step.P, 0)
		}
		check.Near(t, name+", left", cmplxs.Norm(l, math.Inf(1))/cmplxs.Norm(left[k], math.Inf(1)), 0, 1e-8)
		check.Near(t, name+", right", cmplxs.Norm(r, math.Inf(1))/cmplxs.Norm(right[k], math.Inf(1)), 0, 1e-8)
		for m := range values {
			overlap := bilinear(left[k], right[m])
			if m == k {
				overlap--
			}
			check.Near(t, name+", overlap", cmplx.Abs(overlap), 0, 1e-7)
		}
	}
}

func TestEigenvectorsSatisfyTheirEquations(t *testing.T) {
	for name, tc := range map[string]struct {
		c     *Chain
		count int
	}{
		"one state":         {chainOf(row{1}), 1},
		"dense":             {must(New(denseRandom(40))), 40},
		"reversible":        {must(New(denseReversible(40))), 40},
		"rank one":          {must(NewIndependent(row{.1, .2, .3, .4})), 4},
		"clock":             {must(NewCycle(6, 1, 0)), 6},
		"gambler":           {chainOf(row{1, 0, 0, 0}, row{.4, 0, .6, 0}, row{0, .4, 0, .6}, row{0, 0, 0, 1}), 4},
		"repeated":          {grid(20), 6},
		"even ring":         {must(NewCycle(1000, 0.5, 0.5)), 5},
		"odd ring":          {must(NewCycle(1001, 0.5, 0.5)), 5},
		"hypercube":         {must(NewHypercube(9)).Lazy(), 12},
		"deep wells":        {threeWells(300, 90), 3},
		"sparse":            {must(NewSparse(400, sparseRandom(400, 1))), 4},
		"sparse, periodic":  {must(NewSparse(400, sparseRandom(400, 4))), 3},
		"defective further": {successRuns(30), 1},
	} {
		checkEigenvectors(t, name, tc.c, tc.count)
	}
}

func TestModesAddUpToTheEvolution(t *testing.T) {
	answered := 0
	rapid.Check(t, func(r *rapid.T) {
		c := drawChain(r, 0)
		start := make(row, c.States())
		start[0] = 1
		values, modes, err := c.Modes(start, c.States())
		if errors.Is(err, stochastic.ErrNoConvergence) {
			return
		}
		answered++
		for i, want := range must(c.Evolve(start, 3)) {
			var got complex128
			for k, value := range values {
				got += value * value * value * modes[k][i]
			}
			if !(cmplx.Abs(got-complex(want, 0)) < 1e-8) {
				r.Fatalf("state %d has %v, want %v", i, got, want)
			}
		}
	})
	if answered == 0 {
		t.Error("every chain was called defective")
	}
}

// ring returns a walk in continuous time, and its eigenvalues, which are those of a circulant.
func ring(n int, forward, backward float64) (*Continuous, []complex128) {
	var jumps []Jump
	values := make([]complex128, n)
	for i := range n {
		jumps = append(jumps, Jump{i, (i + 1) % n, forward}, Jump{i, (i + n - 1) % n, backward})
		sin, cos := math.Sincos(math.Pi * float64(i) / float64(n))
		values[i] = complex(-2*(forward+backward)*sin*sin, 2*(forward-backward)*sin*cos)
	}
	slices.SortFunc(values, func(x, y complex128) int { return cmp.Compare(cmplx.Abs(x), cmplx.Abs(y)) })
	return must(NewContinuousSparse(n, jumps)), values
}

func TestContinuousSpectrum(t *testing.T) {
	for _, n := range []int{5, 40, 300} {
		for _, backward := range []float64{3e5, 1e5, 0} {
			c, want := ring(n, 3e5, backward)
			for k, got := range must(c.Eigenvalues(5)) {
				check.Close(t, "real part", real(got), real(want[k]), 1e-6)
				check.Close(t, "modulus", cmplx.Abs(got), cmplx.Abs(want[k]), 1e-6)
			}
			check.Close(t, "gap", must(c.SpectralGap()), -real(want[1]), 1e-6)
		}
	}
	// Independent parts have the sums of their eigenvalues: here a slow switch, and a fast ring of three.
	for _, backward := range []float64{1e6, 0} {
		var jumps []Jump
		for i := range 6 {
			jumps = append(jumps, Jump{i, i ^ 1, 1e-9}, Jump{i, (i + 2) % 6, 1e6}, Jump{i, (i + 4) % 6, backward})
		}
		stiff := must(NewContinuousSparse(6, jumps))
		check.Close(t, "stiff", real(must(stiff.Eigenvalues(6))[1]), -2e-9, 1e-6)
		check.Close(t, "stiff gap", must(stiff.SpectralGap()), 2e-9, 1e-6)
	}
	decay := must(NewContinuousSparse(3, []Jump{{0, 1, 5}, {1, 2, 3}}))
	check.AllClose(t, "decay", realParts(must(decay.Eigenvalues(3))), row{0, -3, -5}, 0)
	check.Close(t, "decay's gap", must(decay.SpectralGap()), 3, 0)
	check.AllClose(t, "lifetime", must(decay.Absorption()).Steps, row{1./5 + 1./3, 1. / 3, 0}, 1e-15)
}

func TestContinuousReversalAndPaths(t *testing.T) {
	c := must(must(NewContinuousSparse(3, []Jump{{0, 1, 2}, {1, 2, 30}, {2, 0, 500}})).WithNames("a", "b", "c"))
	back := roundTrip(t, must(c.Reverse()))
	if c.Reversible() || back.Index("c") != 2 || back.JumpChain().Name(1) != "b" ||
		len(slices.Collect(back.Jumps())) != 3 {
		t.Error("the reversal is reversible, or lost its names")
	}
	check.AllClose(t, "rates", row{back.Rate(0, 2), back.Rate(1, 0), back.Rate(2, 1)}, row{2, 30, 500}, 1e-15)
	check.Close(t, "rate constant", must(c.TransitionPaths([]int{0}, []int{2})).Rate, 1/(1./2+1./30), 1e-14)
	lumped, _, _ := c.Lump([]int{0, 0, 1})
	check.Close(t, "lumped", lumped.Rate(0, 1), 1/(1./2+1./30), 1e-14)
}

func TestFitContinuous(t *testing.T) {
	paths, times := [][]string{{"up", "down", "up", "up"}, {"up", "down", "gone"}}, []row{{0, 3, 4, 9}, {10, 12, 13}}
	f := roundTrip(t, must(FitContinuous(t.Context(), paths, times, nil)))
	got := row{f.Rate(0, 1).Value, f.Chain.Rate(1, 0), f.Rate(0, 2).StdErr, float64(f.Count(0, 1))}
	check.AllClose(t, "fit", got, row{2. / 10, 1. / 2, math.Sqrt2 / 10, 2}, 1e-15)
	check.Wraps(t, "a state never left", stochastic.ErrNoSolution, check.Err(f.Chain.Stationary()))
	for name, times := range map[string][]row{"falling": {{1, 0}}, "no time": {{1, 1}}, "too few": {{1}}} {
		check.Wraps(t, name, stochastic.ErrInvalid, check.Err(FitContinuous(t.Context(), [][]int{{0, 1}}, times, nil)))
	}
}

func TestStoredFitsOpen(t *testing.T) {
	var s struct {
		MSM   Fitted[string]
		Rates FittedContinuous[string]
	}
	if err := json.Unmarshal(must(os.ReadFile("../testdata/markov_fits_v1.json")), &s); err != nil {
		t.Fatal(err)
	}
	got := row{s.MSM.Prob(0, 1).ESS, s.Rates.Rate(0, 1).Value, float64(s.Rates.Chain.Index("down"))}
	check.AllClose(t, "fits", got, row{2, 0.25, 1}, 0)
}

func TestSpectraStopWhenCancelled(t *testing.T) {
	walk, _ := ring(150, 2, 1)
	for name, call := range map[string]func(context.Context) error{
		"Metastable": func(ctx context.Context) error {
			return check.Err(threeWells(150, 8).WithContext(ctx).Metastable(3))
		},
		"Modes": func(ctx context.Context) error {
			_, _, err := must(New(denseRandom(40))).WithContext(ctx).Modes(vec.Constant(40, 1./40), 40)
			return err
		},
		"Eigenvalues": func(ctx context.Context) error { return check.Err(walk.WithContext(ctx).Eigenvalues(3)) },
		"SpectralGap": func(ctx context.Context) error { return check.Err(walk.WithContext(ctx).SpectralGap()) },
		"MixingTime": func(ctx context.Context) error {
			return check.Err(threeWells(30, 2).WithContext(ctx).MixingTime(0.25))
		},
	} {
		for delay := time.Microsecond; delay < 10*time.Millisecond; delay += delay / 2 {
			ctx, cancel := context.WithTimeout(t.Context(), delay)
			if err := call(ctx); err != nil && !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("%s, stopped after %v: %v", name, delay, err)
			}
			cancel()
		}
	}
}
