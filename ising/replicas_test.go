package ising

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"hash/crc32"
	"math"
	"os"
	"runtime"
	"slices"
	"testing"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/check"
	"github.com/stochastic/stochastic/internal/watch"
	"github.com/stochastic/stochastic/ising/internal/lanes"
)

type replicaCase struct {
	name    string
	models  []*Model // twice the same list
	update  Update
	inLanes bool
}

func replicaCases() []replicaCase {
	src := stochastic.NewSource(3)
	samples := func(n int, sample func() *Model) (models []*Model) {
		for range n {
			models = append(models, sample())
		}
		return slices.Repeat(models, 2)
	}
	triangular := must(NewTriangular(3, 4, 1, 0))
	unrelated := func() *Model { return randomTerms(200, 100, 1, src.Uint64()).model() }
	return []replicaCase{
		{"glasses", slices.Repeat(glassSamples(150, 0, 3, 3, 4), 2), Metropolis, true},
		{"sides of 2", slices.Repeat(glassSamples(20, 0.3, 2, 2, 3), 2), Gibbs, true},
		{"diluted", samples(64, func() *Model {
			return must(must(must(triangular.RandomSigns(0.5, src)).Dilute(0.7, src)).RandomField(0.4, src))
		}), Metropolis, true},
		{"Gaussian", slices.Repeat(gaussianSamples(35, 12, 30), 2), Metropolis, true},
		{"one graph", slices.Repeat(gaussianSamples(1, 12, 30), 6), Metropolis, true},
		{"other graphs", samples(30, unrelated), Gibbs, false},
		{"large lattice", slices.Repeat([]*Model{periodic(1, 0, 128, 128)}, 2), Metropolis, false},
		{"clusters", slices.Repeat(gaussianSamples(2, 12, 30), 2), SwendsenWang, false},
		{"Wolff", slices.Repeat([]*Model{periodic(1, 0, 4, 3)}, 2), Wolff, false},
		{"random sites", slices.Repeat(gaussianSamples(1, 12, 30), 4), RandomMetropolis, false},
	}
}

// build gives the replicas betas from 0.1 to 0.3.
func (c replicaCase) build() *Replicas {
	r := must(NewReplicas(c.models, 0.2, c.update, stochastic.NewSource(1)))
	for i := range r.Len() {
		must(0, r.SetBeta(i, 0.1+0.05*float64(i%5)))
	}
	return r
}

func allSpins(r *Replicas) (spins [][]int8) {
	for i := range r.Len() {
		spins = append(spins, r.Spins(i, nil))
	}
	return spins
}

func sameSpins(a, b [][]int8) bool { return slices.EqualFunc(a, b, slices.Equal) }

func TestReplicasReportTheirSpins(t *testing.T) {
	for _, c := range replicaCases() {
		r, half := c.build(), len(c.models)/2
		if _, inLanes := r.engine.(*lanes.Lanes); inLanes != c.inLanes {
			t.Errorf("%s: the engine is a %T", c.name, r.engine)
		}
		r.Sweep(3)
		spins, chosen := allSpins(r), make([]bool, half)
		for i := 0; i < half; i += 2 {
			chosen[i], spins[i], spins[i+half] = true, spins[i+half], spins[i]
		}
		spins[1] = slices.Repeat([]int8{-1}, len(spins[1]))
		must(0, r.Exchange(half, chosen))
		must(0, r.SetSpins(1, spins[1]))
		if !sameSpins(allSpins(r), spins) || r.Beta(0) != 0.1 {
			t.Errorf("%s: Exchange and SetSpins give other spins", c.name)
		}
		energies, magnetizations := r.Totals(nil, nil)
		for i, m := range c.models {
			check.Near(t, c.name+": energy", energies[i], termsOf(m).energy(spins[i]), 1e-12*float64(m.Len()))
			check.Near(t, c.name+": magnetization", magnetizations[i], sumOf(spins[i]), 0)
		}
		for i, q := range must(r.Overlaps(nil, half)) {
			sum := 0.0
			for k, s := range spins[i] {
				sum += float64(s * spins[i+half][k])
			}
			check.Near(t, c.name+": overlap", q, sum/float64(len(spins[i])), 0)
		}
	}
}

// Samples are 16 sweeps apart, over which these warm models forget their state. An exchange of two states with
// tempering's probability keeps both distributions, but only if each replica then goes on at its own β.
func TestEachReplicaHasItsExactEnergy(t *testing.T) {
	const samples = 300
	for _, c := range replicaCases() {
		if c.models[0].Len() > 12 {
			continue
		}
		r, half, uniform := c.build(), len(c.models)/2, check.Uniforms(1, samples*len(c.models))
		sums, chosen := make([]float64, r.Len()), make([]bool, half)
		for sample := range samples {
			r.Sweep(16)
			energies, _ := r.Totals(nil, nil)
			for i, e := range energies {
				sums[i] += e
			}
			for i := range chosen {
				gain := (r.Beta(i) - r.Beta(i+half)) * (energies[i] - energies[i+half])
				chosen[i] = uniform[sample*half+i] < math.Exp(gain)
			}
			must(0, r.Exchange(half, chosen))
		}
		for i, m := range c.models[:min(len(c.models), 48)] {
			exact := termsOf(m).enumerate(r.Beta(i))
			energy := func(state int) float64 { return exact.energy[state] }
			spread := math.Sqrt(exact.variance(energy) / samples)
			check.Near(t, fmt.Sprint(c.name, " ", i), sums[i]/samples, exact.mean(energy), check.Sigmas*spread)
		}
	}
}

func TestReplicasResumeBitForBit(t *testing.T) {
	stopped, cancel := context.WithCancel(t.Context())
	cancel()
	for _, c := range replicaCases() {
		r, alone := c.build(), c.build()
		alone.SetWorkers(1)
		alone.Sweep(27)
		r.Sweep(6)
		if r.sweep(watch.Bind(stopped, fail), nil) {
			t.Errorf("%s: a cancelled sweep counts", c.name)
		}
		var fromJSON Replicas
		must(0, json.Unmarshal(must(json.Marshal(r)), &fromJSON))
		fromBinary := must(NewReplicas(c.models, 3, RandomGibbs, nil))
		must(0, fromBinary.UnmarshalBinary(must(r.MarshalBinary())))
		for _, resumed := range []*Replicas{r, &fromJSON, fromBinary} {
			resumed.Sweep(20)
			if !sameSpins(allSpins(resumed), allSpins(alone)) || resumed.Beta(1) != alone.Beta(1) {
				t.Errorf("%s: the spins or betas differ", c.name)
			}
		}
	}
}

var storeReplicas = flag.Bool("storereplicas", false, "rewrite the stored sample of replicas")

// The sample holds bit lanes and vector lanes. The checksums are of their spins after more sweeps.
func TestStoredReplicasGoOnAlike(t *testing.T) {
	const path = "../testdata/ising_replicas_v1.json"
	if *storeReplicas {
		signs := replicaCase{models: slices.Repeat(glassSamples(2, 0, 3, 4), 40)}.build()
		reals := replicaCase{models: slices.Repeat(gaussianSamples(2, 6, 9), 8)}.build()
		must(0, os.WriteFile(path, must(json.Marshal([]*Replicas{signs, reals})), 0o600))
	}
	var samples [2]*Replicas
	must(0, json.Unmarshal(must(os.ReadFile(path)), &samples))
	for name, tc := range map[string]struct {
		replicas *Replicas
		want     uint32
	}{
		"bit lanes":    {samples[0], 0x75b43938},
		"vector lanes": {samples[1], 0x78bcf0d3},
	} {
		tc.replicas.Sweep(20)
		if got := crc32.ChecksumIEEE(fmt.Append(nil, allSpins(tc.replicas))); got != tc.want {
			t.Errorf("%s: checksum %#x, want %#x", name, got, tc.want)
		}
	}
}

func TestReplicasRefuseBadInput(t *testing.T) {
	a, b := periodic(1, 0, 4, 4), periodic(-1, 0, 4, 4)
	r := must(NewReplicas([]*Model{a, a.WithContext(t.Context()), a, b}, 1, Metropolis, nil))
	spins, checkpoint := allSpins(r), must(r.MarshalBinary())
	other := must(NewReplicas([]*Model{a, a, b, a}, 1, Metropolis, nil))
	for name, err := range map[string]error{
		"no models":       check.Err(NewReplicas(nil, 1, Metropolis, nil)),
		"nil model":       check.Err(NewReplicas([]*Model{a, nil}, 1, Metropolis, nil)),
		"other sizes":     check.Err(NewReplicas([]*Model{a, periodic(1, 0, 4, 5)}, 1, Metropolis, nil)),
		"no such update":  check.Err(NewReplicas([]*Model{a}, 1, 9, nil)),
		"no such replica": r.SetBeta(4, 1),
		"NaN":             r.SetBeta(0, math.NaN()),
		"few spins":       r.SetSpins(0, spins[0][1:]),
		"stride":          check.Err(r.Overlaps(nil, 4)),
		"two pairs":       r.Exchange(1, []bool{true, true}),
		"two models":      r.Exchange(2, []bool{true, true}),
		"no partner":      r.Exchange(2, []bool{true, false, true}),
		"cut short":       r.UnmarshalBinary(checkpoint[:len(checkpoint)-8]),
		"other order":     r.UnmarshalBinary(must(other.MarshalBinary())),
	} {
		check.Wraps(t, name, stochastic.ErrInvalid, err)
	}
	if !sameSpins(allSpins(r), spins) {
		t.Error("a refused call changed the spins")
	}
	huge := slices.Repeat([]*Model{periodic(1, 0, 4096, 4096)}, 10_000)
	check.Wraps(t, "memory", stochastic.ErrTooLarge, check.Err(NewReplicas(huge, 1, Metropolis, nil)))
}

// The oracle is the runtime's count of what stays allocated.
func TestLanesCountTheirMemoryAndThenAllocateNone(t *testing.T) {
	for name, models := range map[string][]*Model{
		"bit lanes":    slices.Repeat(glassSamples(30, 0.1, 10, 10, 10), 20),
		"vector lanes": slices.Repeat(gaussianSamples(20, 2000, 6000), 4),
	} {
		counted := must(planLanes(nil, models, Metropolis)).Bytes()
		var before, after runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&before)
		r := replicaCase{models: models}.build()
		r.SetWorkers(1)
		r.Sweep(2)
		runtime.GC()
		runtime.ReadMemStats(&after)
		if used := float64(after.HeapAlloc) - float64(before.HeapAlloc); used > counted || used < counted/3 {
			t.Errorf("%s: %v bytes are in use, but %v counted", name, used, counted)
		}
		var energies, magnetizations, overlaps []float64
		chosen := []bool{true}
		step := func() {
			r.Sweep(1)
			energies, magnetizations = r.Totals(energies, magnetizations)
			overlaps = must(r.Overlaps(overlaps, len(models)/2))
			must(0, r.Exchange(len(models)/2, chosen))
		}
		if n := testing.AllocsPerRun(8, step); n != 0 {
			t.Errorf("%s: %v allocations a step", name, n)
		}
	}
}

// At β = 0 every attempt flips. A lone spin then keeps its sign for a unit of time with probability (1 + e⁻²)/2.
func TestRandomMetropolisRunsInContinuousTime(t *testing.T) {
	const sweeps = 20_000
	s, kept := must(NewSampler(must(NewGraph(nil, []float64{0})), 0, RandomMetropolis, stochastic.NewSource(1))), 0
	for range sweeps {
		_, before := s.Totals()
		s.Sweep(1)
		if _, after := s.Totals(); after == before {
			kept++
		}
	}
	check.Binomial(t, "sweeps that keep the sign", kept, sweeps, (1+math.Exp(-2))/2)
}
