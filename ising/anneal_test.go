package ising

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"gonum.org/v1/gonum/stat"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/check"
)

func mustQUBO(variables int, terms []Edge) *Model {
	m, _, err := FromQUBO(variables, terms)
	return must(m, err)
}

// fullQUBO has a term for every pair.
func fullQUBO(variables int, weight func(*rand.Rand) float64) *Model {
	r := rand.New(rand.NewPCG(1, 2))
	var terms []Edge
	for i := range variables {
		for j := range i + 1 {
			terms = append(terms, Edge{j, i, weight(r)})
		}
	}
	return mustQUBO(variables, terms)
}

func wholeWeight(r *rand.Rand) float64 { return float64(r.IntN(201) - 100) }

// randomCut has edges of one size between random vertices.
func randomCut(vertices, edges int) *Model {
	r := rand.New(rand.NewPCG(1, 2))
	list := make([]Edge, edges)
	for k := range list {
		u := r.IntN(vertices)
		list[k] = Edge{u, (u + 1 + r.IntN(vertices-1)) % vertices, 1}
	}
	return must(FromMaxCut(vertices, list))
}

// Restarts freeze into feasible states long before the worths matter, so only one that remembers finds the best.
// The oracle is the dynamic program.
func TestAnnealSolvesKnapsacks(t *testing.T) {
	const items, room, penalty = 12, 63, 40
	for seed := range uint64(5) {
		r := rand.New(rand.NewPCG(seed, 0))
		sizes := append(make([]int, items), 1, 2, 4, 8, 16, 32)
		var terms []Edge
		var best [room + 1]float64
		for i := range items {
			sizes[i] = 4 + r.IntN(13)
			worth := float64(sizes[i]) * (1 + r.Float64())
			terms = append(terms, Edge{i, i, -worth})
			for load := room; load >= sizes[i]; load-- {
				best[load] = max(best[load], best[load-sizes[i]]+worth)
			}
		}
		for i, size := range sizes {
			terms = append(terms, Edge{i, i, float64(-2 * penalty * room * size)})
			for j, other := range sizes {
				terms = append(terms, Edge{i, j, float64(penalty * size * other)})
			}
		}
		m, offset, err := FromQUBO(len(sizes), terms)
		got := must(Anneal(t.Context(), must(m, err), 10_000, 64, stochastic.NewSource(seed), nil))
		check.Close(t, "worth", -(got.Energy + offset + penalty*room*room), best[room], 1e-9)
	}
}

func TestSearchListsTheLowestStates(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, field := rapid.IntRange(1, 9).Draw(t, "spins"), float64(rapid.IntRange(0, 1).Draw(t, "field"))
		g := randomTerms(n, rapid.IntRange(0, 30).Draw(t, "bonds"), field, rapid.Uint64().Draw(t, "seed"))
		var want []float64
		for state := range 1 << n {
			if spins := spinsOf(state, n); field != 0 || spins[0] == 1 {
				want = append(want, g.energy(spins))
			}
		}
		slices.Sort(want)
		search := Annealing{Sweeps: 300, Restarts: 64, States: 6, Betas: []float64{0.1, 0.3, 1}}
		got := must(search.Search(context.Background(), g.model(), stochastic.NewSource(1), nil))
		seen := map[string]bool{}
		for k, state := range got {
			seen[fmt.Sprint(state.Spins)] = true
			if !(math.Abs(state.Energy-want[k]) < 1e-12 && math.Abs(g.energy(state.Spins)-want[k]) < 1e-12) {
				t.Fatalf("state %d is %v, want the energy %v", k, state, want[k])
			}
			if field == 0 && state.Spins[0] != 1 {
				t.Fatalf("state %d starts with a down spin", k)
			}
		}
		if len(seen) != min(6, len(want)) || len(got) != len(seen) {
			t.Fatalf("%d states, of which %d are distinct, from %d", len(got), len(seen), len(want))
		}
	})
}

// In a frustrated ring, only the weakest bond is broken. One sweep could never find that.
func TestAnnealSolvesARingExactly(t *testing.T) {
	const spins = 20_001
	r := rand.New(rand.NewPCG(1, 2))
	bonds, want := make([]Bond, spins), 0.0
	place := r.Perm(spins)
	for i := range bonds {
		bonds[i] = Bond{place[i], place[(i+1)%spins], -float64(1 + i)}
		want += bonds[i].Coupling
	}
	got := must(Anneal(t.Context(), must(NewGraph(bonds, make([]float64, spins))), 1, 1, nil, nil))
	check.Close(t, "energy", got.Energy, want+2, 0)
}

// Each of 200 separate cliques is solved by some restart, but no restart solves them all.
func TestAnnealCombinesItsRestarts(t *testing.T) {
	const cliques, size = 200, 7
	var bonds []Bond
	want := 0.0
	for c := range cliques {
		g := randomTerms(size, 60, 0, uint64(c))
		want += g.enumerate(1).ground
		for _, b := range g.bonds {
			bonds = append(bonds, Bond{b.I + c*size, b.J + c*size, b.Coupling})
		}
	}
	search := Annealing{Sweeps: 1, Restarts: 128, Betas: []float64{math.Inf(1)}}
	m := must(NewGraph(bonds, make([]float64, cliques*size)))
	got := must(search.Search(t.Context(), m, stochastic.NewSource(1), nil))
	check.Close(t, "energy", got[0].Energy, want, 1e-12)
}

// annealingKinds has a model for each way of sweeping.
func annealingKinds() map[string]*Model {
	return map[string]*Model{
		"whole":       randomCut(300, 900),
		"real":        randomTerms(300, 1500, 1, 1).model(),
		"dense whole": fullQUBO(450, func(r *rand.Rand) float64 { return 7*wholeWeight(r) + 1 }),
		"dense real":  fullQUBO(150, (*rand.Rand).NormFloat64),
	}
}

func TestSearchKeepsAGoodStart(t *testing.T) {
	for name, m := range annealingKinds() {
		start := must(Anneal(t.Context(), m, 200, 16, stochastic.NewSource(1), nil))
		for _, betas := range [][]float64{nil, {0}, {math.Inf(1)}} {
			search := Annealing{Sweeps: 2, Restarts: 2, Start: slices.Clone(start.Spins), Betas: betas}
			got := must(search.Search(t.Context(), m, stochastic.NewSource(2), nil))[0]
			if !(got.Energy <= start.Energy) || !slices.Equal(search.Start, start.Spins) {
				t.Errorf("%s at %v: energy %v from a start at %v", name, betas, got.Energy, start.Energy)
			}
		}
	}
}

// The typical local field is about 3 here. The margin is that of a difference of means, by Welch's test.
func TestTheDefaultScheduleMatchesTheBestLinearOne(t *testing.T) {
	const sweeps, runs = 64, 24
	m := randomTerms(1000, 4000, 0, 1).model()
	search := func(betas []float64) (mean, variance float64) {
		energies, src := make([]float64, runs), stochastic.NewSource(1)
		for i := range energies {
			found := must(Annealing{Sweeps: sweeps, Restarts: 1, Betas: betas}.Search(t.Context(), m, src, nil))
			energies[i] = found[0].Energy
		}
		return stat.MeanVariance(energies, nil)
	}
	got, variance := search(nil)
	for _, hottest := range []float64{1, 2, 4} {
		betas := make([]float64, sweeps)
		for i := range betas {
			betas[i] = sweeps / (hottest * float64(sweeps-i))
		}
		linear, other := search(betas)
		if !(got <= linear+check.Sigmas*math.Sqrt((variance+other)/runs)) {
			t.Errorf("the mean energy is %v, and %v from a temperature of %v down", got, linear, hottest)
		}
	}
}

// All spins down is a local minimum, which only a warm schedule leaves.
func TestSearchFollowsItsSchedule(t *testing.T) {
	m, down := must(NewLattice([]int{8, 8}, 1, 0.5)), slices.Repeat([]int8{-1}, 64)
	for name, tc := range map[string]struct {
		betas []float64
		spin  int8
	}{"cold": {[]float64{10}, -1}, "reheated": {[]float64{10, 0.3, 10}, 1}} {
		search := Annealing{Sweeps: 60, Restarts: 1, Start: down, Betas: tc.betas}
		got := must(search.Search(t.Context(), m, stochastic.NewSource(1), nil))[0]
		if slices.Contains(got.Spins, -tc.spin) {
			t.Errorf("%s: %v", name, got.Spins)
		}
	}
}

// A state at β = 0 has an energy near 0, far above any local minimum. Only the best state is also recombined.
func TestEveryRestartEndsInAQuench(t *testing.T) {
	search := Annealing{Sweeps: 1, Restarts: 16, States: 4, Betas: []float64{0}}
	got := must(search.Search(t.Context(), randomTerms(300, 1500, 1, 1).model(), stochastic.NewSource(1), nil))
	if !(got[3].Energy < got[0].Energy/2) {
		t.Errorf("the energies run from %v to %v", got[0].Energy, got[3].Energy)
	}
}

func TestSearchDoesNotDependOnWorkers(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	search := Annealing{Sweeps: 150, Restarts: 200, States: 4}
	for name, m := range annealingKinds() {
		var done, total int
		progress := func(d, t int) { done, total = d, t }
		want := must(search.Search(t.Context(), m, stochastic.NewSource(1), &Settings{Workers: 1}))
		got := must(search.Search(t.Context(), m, stochastic.NewSource(1), &Settings{Workers: 3, Progress: progress}))
		if !reflect.DeepEqual(got, want) || len(got) != search.States || done != total || total == 0 {
			t.Errorf("%s: %d states differ, or the progress ends at %d of %d", name, len(got), done, total)
		}
	}
}

func TestCancelledSearchReturnsItsBestState(t *testing.T) {
	for name, m := range annealingKinds() {
		ctx, cancel := context.WithCancel(t.Context())
		search := Annealing{Sweeps: 20_000, Restarts: 1, States: 3}
		got, err := search.Search(ctx, m, stochastic.NewSource(1), &Settings{Progress: func(int, int) { cancel() }})
		if !errors.Is(err, context.Canceled) || len(got) != 1 || got[0].Energy != must(m.Energy(got[0].Spins)) {
			t.Errorf("%s: %d states, and %v", name, len(got), err)
		}
		cancel()
	}
}

func TestSearchNamesTheFault(t *testing.T) {
	for name, tc := range map[string]struct {
		search Annealing
		want   error
	}{
		"short start":     {Annealing{Start: []int8{1}}, stochastic.ErrInvalid},
		"start of bits":   {Annealing{Start: []int8{1, 0, 1}}, stochastic.ErrInvalid},
		"negative beta":   {Annealing{Betas: []float64{-1}}, stochastic.ErrInvalid},
		"NaN beta":        {Annealing{Betas: []float64{1, math.NaN()}}, stochastic.ErrInvalid},
		"too many betas":  {Annealing{Betas: []float64{1, 2, 3}}, stochastic.ErrInvalid},
		"negative states": {Annealing{States: -1}, stochastic.ErrInvalid},
		"too many states": {Annealing{States: maxStates + 1}, stochastic.ErrTooLarge},
	} {
		tc.search.Sweeps, tc.search.Restarts = 2, 1
		if _, err := tc.search.Search(t.Context(), randomCut(3, 3), nil, nil); !errors.Is(err, tc.want) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func BenchmarkAnnealKinds(b *testing.B) {
	for _, tc := range []struct {
		name   string
		model  func() *Model
		sweeps int
	}{
		{"cut of 2000 vertices", func() *Model { return randomCut(2000, 20_000) }, 5000},
		{"square glass", func() *Model { return must(NewGlass([]int{50, 50}, 1, 0, stochastic.NewSource(1))) }, 5000},
		{"whole QUBO of 3000", func() *Model { return fullQUBO(3000, wholeWeight) }, 200},
		{"real QUBO of 3000", func() *Model { return fullQUBO(3000, (*rand.Rand).NormFloat64) }, 200},
	} {
		b.Run(tc.name, func(b *testing.B) {
			const restarts = 64
			m := tc.model()
			for b.Loop() {
				must(Anneal(b.Context(), m, tc.sweeps, restarts, stochastic.NewSource(1), nil))
			}
			updates := float64(b.N) * float64(tc.sweeps) * restarts * float64(m.Len())
			b.ReportMetric(updates/float64(b.Elapsed()), "updates/ns")
		})
	}
}
