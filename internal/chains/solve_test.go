package chains

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic/internal/check"
	"github.com/stochastic/stochastic/internal/vec"
	"github.com/stochastic/stochastic/internal/wide"
)

func TestStationaryOfHardChains(t *testing.T) {
	sizes := []int{30, 700, 8000}
	if testing.Short() {
		sizes = sizes[:2]
	}
	for _, n := range sizes {
		for name, build := range hardChains(n) {
			s := build()
			r := s.rates()
			check.AllClose(t, name, check.Must(Stationary(nil, r)), s.dist, Tolerance(r.N))
			if n > 700 {
				continue
			}
			full := FromDense(r.Dense(nil))
			check.AllClose(t, name+", dense", check.Must(Stationary(nil, full)), s.dist, Tolerance(r.N))
			iterated, err := crossCheck(r.N, newHierarchy(nil, r).solve)
			check.AllClose(t, name+", multilevel", check.Must(iterated, err), s.dist, Tolerance(r.N))
			system, b := pin(nil, r, 0)
			check.AllClose(t, name+", wide", wide.Shares(nil, check.Must(system.weights(0, b))), s.dist, Tolerance(r.N))
		}
	}
}

// The residual of nearly closed blocks is 1e-18 whatever their shares are.
func TestSweepsDoNotTrustASmallResidual(t *testing.T) {
	r := hardChains(900)["blocks"]().rates()
	for name, r := range map[string]*Rates{"sparse": r, "dense": FromDense(r.Dense(nil))} {
		if _, converged := sweepStationary(nil, r); converged {
			t.Errorf("the %s sweeps claim to have converged", name)
		}
	}
}

// Elimination is checked against exact arithmetic in package markov; here it is the oracle for the iterations.
func TestIterationsMatchElimination(t *testing.T) {
	swept := 0
	for name, build := range hardChains(600) {
		r := build().rates()
		s := Without(nil, r, 5)
		b := make([]float64, r.N)
		for i := 0; i < len(b); i += 7 {
			b[i] = 1 / float64(i+1)
		}
		solve := func(r *Rates) ([]float64, bool) { return newHierarchy(nil, r).solve(1) }
		for _, side := range []Side{Left, Right} {
			want := check.Must(s.Solve(side, b))
			if x, converged := (equations{Without(nil, r, 5), side, b}).sweep(); converged {
				swept++
				check.AllClose(t, name+", sweeps", x, want, Tolerance(r.N))
			}
			x, converged := s.occupancy(s.out, s.exit, b, solve)
			if side == Right {
				x, converged = s.rewardByReversal(b, solve)
			}
			check.AllClose(t, name+", multilevel", x, want, Tolerance(r.N))
			if !converged {
				t.Errorf("%s did not converge", name)
			}
		}
	}
	if swept < 2 {
		t.Errorf("only %d sweeps converged", swept)
	}
}

// Cycles of three on a line whose distribution falls by 1e-1500 between two wells, or falls away from one.
func TestStationaryPastTheRangeOfAFloat(t *testing.T) {
	const n = 3001
	for name, height := range map[string]func(i int) int{
		"two wells": func(i int) int { return min(i, n-1-i+2) },
		"far well":  func(i int) int { return n - i },
	} {
		want := make([]float64, n)
		for i := range want {
			want[i] = math.Ldexp(1, -3*height(i))
		}
		vec.Normalize(want)
		for _, width := range []int{2, 40} {
			r := Collect(nil, n, func(add func(i, j int, rate float64)) {
				for i := range n {
					for far := 2; far <= width && i+far < n; far++ {
						cycle := []int{i, i + 1, i + far, i}
						top := max(height(i), height(i+1), height(i+far))
						for k, from := range cycle[:3] {
							add(from, cycle[k+1], math.Ldexp(1, 3*(height(from)-top)-8))
						}
					}
				}
			})
			dist := check.Must(Stationary(nil, r))
			check.AllClose(t, name, dist, want, Tolerance(n))
			weights := check.Must(Weights(nil, r, dist))
			logRatio := weights[1400].Div(weights[floats.MaxIdx(want)]).Log()
			rise := float64(height(1400) - height(floats.MaxIdx(want)))
			check.Close(t, name+", ratio", logRatio, -3*math.Ln2*rise, 1e-14)
		}
	}
}

func TestDroppedBranchesAreMadeAgain(t *testing.T) {
	defer func(entries float64) { wholeEntries = entries }(wholeEntries)
	wholeEntries = 2e4
	for _, name := range []string{"square", "rugged", "hub"} {
		s := hardChains(5000)[name]()
		system, b := pin(nil, s.rates(), 0)
		dist, _ := system.solvePlain(Left, b)
		dist[0] = 1
		vec.Normalize(dist)
		check.AllClose(t, name, dist, s.dist, 1e-12)
		if len(system.plan.sections) < 3 {
			t.Errorf("%s has %d sections", name, len(system.plan.sections))
		}
	}
}
