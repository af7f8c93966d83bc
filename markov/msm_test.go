package markov

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/chains"
	"github.com/stochastic/stochastic/internal/check"
	"github.com/stochastic/stochastic/internal/vec"
)

// threeWells is a Metropolis walk on a path, whose barriers have the given height.
func threeWells(n int, barrier float64) *Chain {
	weights := make(row, n)
	for i := range weights {
		x := (float64(i) + 0.5) / float64(n)
		weights[i] = math.Exp(-barrier*(1+math.Cos(6*math.Pi*x))/2 - x)
	}
	return must(NewMetropolis(weights, constantWalk(n, 0.4, 0.4)))
}

func TestCountsMatchAMap(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		lag, top := rapid.IntRange(1, 4).Draw(r, "lag"), rapid.SampledFrom([]int{3, 40, 1000}).Draw(r, "top")
		random := rand.New(stochastic.NewSource(rapid.Uint64().Draw(r, "seed")))
		sequences := rapid.SliceOfN(rapid.SliceOfN(rapid.IntRange(-1, 50), 0, 7), 0, 2).Draw(r, "short")
		long := make([]int, rapid.SampledFrom([]int{5, 1200, 5000}).Draw(r, "length"))
		for k := range long {
			long[k] = random.IntN(top)
		}
		sequences = slices.Insert(sequences, len(sequences)/2, long)
		want, seen := map[[2]int]float64{}, map[int]bool{}
		var order []int
		for _, sequence := range sequences {
			for k, value := range sequence {
				if !seen[value] {
					seen[value], order = true, append(order, value)
				}
				if k >= lag {
					want[[2]int{sequence[k-lag], value}]++
				}
			}
		}
		values, counts, err := countSteps(nil, sequences, nil, lag)
		if err != nil || !slices.Equal(values, order) {
			r.Fatal(err, values, order)
		}
		counts.Each(nil, func(i, j int, count float64) {
			if pair := [2]int{values[i], values[j]}; want[pair] == count {
				delete(want, pair)
			} else {
				r.Fatal(pair, count)
			}
		})
		if len(want) > 0 {
			r.Fatal(want)
		}
	})
}

// shortRuns are far from equilibrium, and not reversible.
func shortRuns(states, runs int) (sequences [][]int) {
	c, src := must(NewSparse(states, sparseRandom(states, 1))), stochastic.NewSource(1)
	for k := range runs {
		path := make([]int, 12)
		check.Must(0, c.Simulate(path, k*k%states, src))
		sequences = append(sequences, path)
	}
	return sequences
}

// The oracle is the fixed-point iteration on the fluxes, which shares no step with Newton's method.
func TestFitMSMMatchesTheFixedPoint(t *testing.T) {
	for _, states := range []int{3, 12, 80} {
		f := must(FitMSM(shortRuns(states, 40), 2))
		n := len(f.States)
		pi := vec.Constant(n, 1)
		flux := func(i, j int) float64 {
			return float64(f.Count(i, j)+f.Count(j, i)) / (f.totals[i]/pi[i] + f.totals[j]/pi[j])
		}
		for change := 1.0; change > 1e-14; {
			next := make(row, n)
			for k := range n * n {
				next[k/n] += flux(k/n, k%n)
			}
			vec.Normalize(next)
			change, pi = floats.Distance(next, pi, 1), next
		}
		check.AllClose(t, "π", must(f.Chain.Stationary()), pi, 1e-10)
		for k := range n * n {
			check.Close(t, "P", f.Chain.Prob(k/n, k%n), flux(k/n, k%n)/pi[k/n], 1e-10)
		}
		if !f.Chain.Reversible() {
			t.Error("the fit is not reversible")
		}
		sameFit(t, f)
	}
}

// On a path every chain is reversible, so the fit is the ratio of the counts, however lopsided they are.
func TestFitMSMFarFromEquilibrium(t *testing.T) {
	const n = 200
	var sequences [][]int
	for i := range n - 1 {
		sequences = append(append(sequences, slices.Repeat([][]int{{i, i + 1}}, 99)...), []int{i + 1, i})
	}
	f := must(FitMSM(sequences, 1))
	for i := 1; i < n-1; i++ {
		check.Close(t, "down", f.Chain.Prob(i, i-1), 0.01, 1e-11)
	}
}

func TestLargestConnectedSet(t *testing.T) {
	for name, tc := range map[string]struct{ data, want string }{
		"a first and a last frame": {"x a b a b y", "a b"},
		"more states":              {"a b a b a b c d e c", "c d e"},
		"more counts":              {"a b a c d c d", "c d"},
		"one state":                {"x a a y", "a"},
	} {
		if got := must(FitMSM([][]string{strings.Fields(tc.data)}, 1)).States; strings.Join(got, " ") != tc.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
	check.Wraps(t, "no return", stochastic.ErrNoSolution, check.Err(FitMSM([][]int{{1, 2, 3}}, 1)))
	check.Wraps(t, "long lag", stochastic.ErrInvalid, check.Err(FitMSM([][]int{{1, 2, 1}}, 3)))
}

func TestAStateNeverLeftDecidesNoLongRun(t *testing.T) {
	f := must(Fit([][]int{{0, 1, 1, 0, 1, 2}}, nil, 0))
	for name, c := range map[string]*Chain{
		"fitted": f.Chain, "lazy": f.Chain.Lazy(),
		"stored": roundTrip(t, f.Chain), "stored fit": roundTrip(t, f).Chain,
		"jumps": roundTrip(t,
			must(FitContinuous(t.Context(), [][]int{{0, 1, 0, 2}}, []row{{0, 1, 2, 3}}, nil)).Chain).JumpChain(),
	} {
		for call, err := range map[string]error{
			"Stationary":   check.Err(c.Stationary()),
			"ClassLaws":    check.Err(c.ClassLaws()),
			"SpectralGap":  check.Err(c.SpectralGap()),
			"Eigenvalues":  check.Err(c.Eigenvalues(2)),
			"MixingTime":   check.Err(c.MixingTime(0.25)),
			"EntropyRate":  check.Err(c.EntropyRate()),
			"HittingTimes": check.Err(c.HittingTimes(1)),
			"Reverse":      check.Err(c.Reverse()),
			"Metastable":   check.Err(c.Metastable(2)),
			"ReturnTimes":  check.Err(c.ReturnTimes()),
			"Kemeny":       check.Err(c.Kemeny()),
		} {
			check.Wraps(t, name+", "+call, stochastic.ErrNoSolution, err)
			if !strings.Contains(fmt.Sprint(err), "FitMSM") {
				t.Errorf("%s, %s: %v", name, call, err)
			}
		}
		check.AllClose(t, name, must(c.HittingTimes(2)), must(c.Absorption()).Steps, 1e-14)
	}
	must(must(Fit([][]int{{0, 1, 0, 2}}, nil, 0.5)).Chain.Stationary())
}

// The oracle refits with one count changed each way.
func TestInfluenceIsTheDerivative(t *testing.T) {
	values, counts, _ := countSteps(nil, shortRuns(8, 30), nil, 1)
	f, l, _ := fitMSM(nil, values, counts, 1)
	lambda, left, right, _ := f.Chain.Eigenvectors(2)
	effect := must(l.influence(f.Chain, realParts(left[0]), realParts(right[1]), real(lambda[1]), l.hessian()))
	f.counts.Each(nil, func(i, j int, _ float64) {
		refit := func(by float64) float64 {
			g, _, _ := fitMSM(nil, f.States, chains.Collect(nil, f.counts.N, func(add func(i, j int, count float64)) {
				f.counts.Each(nil, add)
				add(i, j, by)
			}), 1)
			return real(must(g.Chain.Eigenvalues(2))[1])
		}
		check.Near(t, "derivative", effect(int32(i), int32(j)), (refit(1e-4)-refit(-1e-4))/2e-4, 1e-9)
	})
}

func TestMetastableFindsTheWells(t *testing.T) {
	for name, c := range map[string]*Chain{
		"small": threeWells(30, 8), "sparse": threeWells(1500, 12), "deep": threeWells(300, 90),
		"stirred": must(threeWells(30, 8).Lift(nil, 0.3)),
	} {
		m, n := must(c.Metastable(3)), c.States()
		if name == "stirred" {
			n /= 2
		}
		for i := range n {
			memberships := m.RawRowView(i)
			check.Close(t, name, floats.Sum(memberships), 1, 1e-14)
			atBottom := i%(n/3) == n/6
			if floats.Min(memberships) < 0 || atBottom && !(memberships[3*i/n] > 0.99) {
				t.Errorf("%s: state %d has %v", name, i, memberships)
			}
		}
	}
	check.Wraps(t, "a pair", stochastic.ErrNoSolution, check.Err(must(NewCycle(9, 0.5, 0)).Metastable(2)))
	check.Close(t, "one set", must(threeWells(30, 8).Metastable(1)).At(4, 0), 1, 0)
}

func TestClimbFindsAKink(t *testing.T) {
	f := func(x row) float64 { return 10 - math.Abs(x[0]-1) - 3*math.Abs(x[0]+x[1]) }
	check.AllClose(t, "top", climb(nil, f, row{0, 3}, 0.5, 1000), row{1, -1}, 1e-6)
}

func TestLumping(t *testing.T) {
	ones := make([]int, 16)
	for i := range ones {
		ones[i] = i&1 + i>>1&1 + i>>2&1 + i>>3
	}
	urn, exact, err := must(NewHypercube(4)).Lump(ones)
	if err != nil || !exact || urn.Prob(1, 2) != 0.75 || urn.Prob(4, 3) != 1 {
		t.Error("the hypercube does not give Ehrenfest's urn", err)
	}
	c := must(New(denseRandom(5)))
	pi := must(c.Stationary())
	lumped, exact, err := c.Lump([]int{1, 0, 1, 1, 0})
	if err != nil || exact {
		t.Fatal(exact, err)
	}
	check.Close(t, "π", must(lumped.Stationary())[0], pi[1]+pi[4], 1e-14)
	_, _, err = c.Lump([]int{0, 2, 2, 2, 2})
	check.Wraps(t, "an empty group", stochastic.ErrInvalid, err)
}

// A path starts once in each round trip between two states, which takes the sum of the two hitting times.
func TestTransitionPathsCountRoundTrips(t *testing.T) {
	for name, c := range map[string]*Chain{"rare": threeWells(30, 60), "not reversible": must(New(denseRandom(30)))} {
		r := must(c.TransitionPaths([]int{5}, []int{25}))
		there, back := must(c.HittingTimes(25))[5], must(c.HittingTimes(5))[25]
		check.Close(t, name+", total", r.Total, 1/(there+back), 1e-12)
		check.Close(t, name+", rate", r.Rate, 1/there, 1e-12)
		for _, flux := range [][]Jump{r.Flux, r.NetFlux} {
			across := 0.0
			for _, j := range flux {
				across += j.Rate * float64(j.To/21-j.From/21)
			}
			check.Close(t, name+", a cut", across, r.Total, 1e-11)
		}
	}
}

func TestPageRankMatchesTheDenseChain(t *testing.T) {
	const n, damping = 450, 0.85
	links := slices.DeleteFunc(sparseRandom(n, 1), func(l Transition) bool { return l.From%7 == 0 })
	teleport := check.Uniforms(1, n)
	clear(teleport[:n/2])
	var google []Transition
	for _, l := range links {
		google = append(google, Transition{l.From, l.To, damping * l.P})
	}
	total := floats.Sum(teleport)
	for k := range n * n {
		p := teleport[k%n] / total
		if k/n%7 != 0 {
			p *= 1 - damping
		}
		google = append(google, Transition{k / n, k % n, p})
	}
	want := must(must(NewSparse(n, google)).Stationary())
	check.AllClose(t, "ranks", must(PageRank(t.Context(), n, links, damping, teleport)), want, 2e-12)
	check.AllClose(t, "no damping", must(must(NewCycle(3, 1, 0)).PageRank(0, row{1, 3, 0})), row{0.25, 0.75, 0}, 1e-15)
}
