package ising

import (
	"context"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/check"
)

// interrupt stops a Measure of 3000 sweeps after about 1500.
func interrupt(t testing.TB, s *Sampler) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := s.Measure(ctx, 3000, &Settings{Progress: func(done, _ int) {
		if done >= 1500 {
			cancel()
		}
	}})
	if !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
}

func TestCheckpointResumesBitForBit(t *testing.T) {
	for _, m := range []*Model{periodic(1, 0.05, 9, 14), randomTerms(30, 60, 0.3, 1).model()} {
		for _, u := range allUpdates {
			whole := must(NewSampler(m, 0.25, u, stochastic.NewSource(1)))
			split := must(NewSampler(m, 0.25, u, stochastic.NewSource(1)))
			var periodic []byte
			want := must(whole.Measure(t.Context(), 3000, &Settings{Progress: func(done, _ int) {
				if periodic == nil && done > 700 {
					periodic = must(whole.MarshalBinary())
				}
			}}))
			interrupt(t, split)
			for _, data := range [][]byte{must(split.MarshalBinary()), periodic} {
				resumed := must(NewSampler(m, 1, Gibbs, nil))
				if err := resumed.UnmarshalBinary(data); err != nil {
					t.Fatal(err)
				}
				got := must(resumed.Measure(t.Context(), 3000, nil))
				if got != want || !slices.Equal(must(resumed.MarshalBinary()), must(whole.MarshalBinary())) {
					t.Errorf("%v: resumed %+v, want %+v", u, got, want)
				}
			}
		}
	}
}

func TestOtherCallsForgetAnInterruptedMeasure(t *testing.T) {
	for name, change := range map[string]func(s *Sampler){
		"Sweep":    func(s *Sampler) { s.Sweep(1) },
		"SetBeta":  func(s *Sampler) { must(s, s.SetBeta(0.1)) },
		"SetSpins": func(s *Sampler) { must(s, s.SetSpins(s.Spins(nil))) },
	} {
		s, sweeps := must(NewSampler(periodic(1, 0, 6, 6), 0.2, Gibbs, stochastic.NewSource(1))), 0
		interrupt(t, s)
		change(s)
		must(s.Measure(t.Context(), 3000, &Settings{Record: func(float64, float64) { sweeps++ }}))
		if sweeps != 3000 {
			t.Errorf("after %s, Measure made %d sweeps", name, sweeps)
		}
	}
}

func TestBadCheckpointsChangeNothing(t *testing.T) {
	s := metropolis(periodic(1, 0, 6, 8), 0.3, 1)
	good := must(s.MarshalBinary())
	bad := map[string][]byte{"a byte added": append(slices.Clone(good), 0)}
	for i := range good {
		damaged := slices.Clone(good)
		damaged[i] ^= 1
		bad[fmt.Sprint("a change in byte ", i)] = damaged
		bad[fmt.Sprint("a cut at byte ", i)] = good[:i]
	}
	for name, other := range map[string]*Model{
		"other sides":      periodic(1, 0, 8, 6),
		"a field":          periodic(1, 0.1, 6, 8),
		"another coupling": periodic(2, 0, 6, 8),
		"a ring":           periodic(1, 0, 48),
		"open edges":       must(NewOpenLattice([]int{6, 8}, 1, 0)),
		"a glass":          must(NewGlass([]int{6, 8}, 1, 0, nil)),
		"a graph":          randomTerms(48, 96, 0, 1).model(),
	} {
		bad[name] = must(must(NewSampler(other, 0.3, Metropolis, nil)).MarshalBinary())
	}
	s.Sweep(1)
	want := must(s.MarshalBinary())
	for name, data := range bad {
		err := s.UnmarshalBinary(data)
		if !errors.Is(err, stochastic.ErrInvalid) || !slices.Equal(must(s.MarshalBinary()), want) {
			t.Fatalf("a checkpoint with %s was accepted or changed the sampler: %v", name, err)
		}
	}
}

func storedModel() *Model { return periodic(1, 0.05, 9, 14) }

// Each sample is a Measure of 900 sweeps of storedModel at β = 0.1 from seed 1, saved after 20.
func TestStoredCheckpointsStillResume(t *testing.T) {
	// Model.Exact takes seconds to give these.
	exact := Thermodynamics{EnergyPerSpin: -0.20386891528476087, SpecificHeat: 0.021109332260804026}
	for _, u := range []Update{Metropolis, Wolff} {
		resumed, sweeps := must(NewSampler(storedModel(), 1, Gibbs, nil)), 0
		must(0, resumed.UnmarshalBinary(must(os.ReadFile("../testdata/ising_checkpoint_v1_"+u.String()+".bin"))))
		got := must(resumed.Measure(t.Context(), 900, &Settings{Record: func(float64, float64) { sweeps++ }}))
		check.CoversMean(t, u.String(), got.EnergyPerSpin, exact.EnergyPerSpin, exact.SpecificHeat/0.01/126, 900/4)
		if sweeps != 880 {
			t.Errorf("%v: the stored run took %d more sweeps, want 880", u, sweeps)
		}
	}
}

// storedModels are those of testdata/ising_checkpoints_v1.json.
func storedModels() map[string]*Model {
	bonds, fields, _ := periodic(-1, 0, 4, 6).Graph()
	return map[string]*Model{
		"antiferromagnet": periodic(-1, 0.25, 6, 5),

		"glass":          must(NewGlass([]int{3, 4, 5}, 1, 0, stochastic.NewSource(1))),
		"open":           must(NewOpenLattice([]int{100, 200}, 1, -0.5)),
		"ring":           periodic(-1, 0, 300),
		"torus of bonds": must(NewGraph(bonds, fields)),
	}
}

// The samples were saved at β = 0.1, most of them a few sweeps into a Measure of 1000, with their totals.
func TestCheckpointsOfVersion1OpenWhole(t *testing.T) {
	var samples []struct {
		Model                 string
		Update                Update
		Left                  int
		Energy, Magnetization float64
		Checkpoint            []byte
	}
	must(0, json.Unmarshal(must(os.ReadFile("../testdata/ising_checkpoints_v1.json")), &samples))
	for _, sample := range samples {
		name, sweeps := sample.Model+", "+sample.Update.String(), 0
		s := must(NewSampler(storedModels()[sample.Model], 1, Gibbs, nil))
		if err := s.UnmarshalBinary(sample.Checkpoint); err != nil {
			t.Fatal(name, err)
		}
		e, m := s.Totals()
		if e != sample.Energy || m != sample.Magnetization || s.beta != 0.1 || s.update != sample.Update {
			t.Errorf("%s: energy %v and magnetisation %v at beta %v under %v", name, e, m, s.beta, s.update)
		}
		again := must(NewSampler(s.model, 1, Gibbs, nil))
		must(0, again.UnmarshalBinary(must(s.MarshalBinary())))
		got := must(again.Measure(t.Context(), 1000, &Settings{Record: func(float64, float64) { sweeps++ }}))
		if sweeps != sample.Left || !(got.EnergyPerSpin.StdErr > 0) {
			t.Errorf("%s: Measure gave %v in %d sweeps, want %d", name, got.EnergyPerSpin, sweeps, sample.Left)
		}
	}
	if len(samples) < len(storedModels()) {
		t.Errorf("only %d samples", len(samples))
	}
}

// The fuzzer's input is given a right checksum, so that it gets past that.
type checkpointed interface {
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

// restores reports whether c takes a checkpoint's body with the right checksum. If not, c must be as it was.
func restores(t *testing.T, c checkpointed, body []byte) bool {
	t.Helper()
	before := must(c.MarshalBinary())
	err := c.UnmarshalBinary(little.AppendUint32(slices.Clone(body), crc32.ChecksumIEEE(body)))
	if err != nil && (!errors.Is(err, stochastic.ErrInvalid) || !slices.Equal(must(c.MarshalBinary()), before)) {
		t.Fatal("the state changed, or the error is of another kind: ", err)
	}
	return err == nil
}

func withoutChecksum(c checkpointed) []byte {
	data := must(c.MarshalBinary())
	return data[:len(data)-4]
}

func FuzzReplicasCheckpoint(f *testing.F) {
	bitLanes, vectorLanes := slices.Repeat(glassSamples(2, 0, 3, 4), 20), gaussianSamples(4, 6, 9)
	build := func(signs bool, u Update) *Replicas {
		return replicaCase{models: map[bool][]*Model{true: bitLanes, false: vectorLanes}[signs], update: u}.build()
	}
	for _, u := range allUpdates {
		f.Add(true, withoutChecksum(build(true, u)))
		f.Add(false, withoutChecksum(build(false, u)))
	}
	f.Fuzz(func(t *testing.T, signs bool, body []byte) {
		r := build(signs, Metropolis)
		if !restores(t, r, body) {
			return
		}
		r.Sweep(2)
		energies, _ := r.Totals(nil, nil)
		for i, m := range r.models {
			check.Near(t, "a restored energy", energies[i], must(m.Energy(r.Spins(i, nil))), 1e-9)
		}
	})
}

func FuzzTempererCheckpoint(f *testing.F) {
	const sweeps = 32
	samples := glassSamples(2, 0.5, 3, 4)
	build := func(several bool) *Temperer {
		models := map[bool][]*Model{true: samples, false: samples[:1]}[several]
		return must(NewTemperer(models, []float64{0.1, 0.3}, stochastic.NewSource(1)))
	}
	for _, several := range []bool{false, true} {
		pt := build(several)
		f.Add(several, withoutChecksum(pt))
		_, _ = pt.Run(f.Context(), sweeps, &Settings{Progress: func(done, total int) { // too short to converge
			if done == total*3/4 {
				f.Add(several, withoutChecksum(pt))
			}
		}})
	}
	f.Fuzz(func(t *testing.T, several bool, body []byte) {
		pt := build(several)
		if !restores(t, pt, body) {
			return
		}
		if _, err := pt.Run(t.Context(), sweeps, nil); err != nil && !errors.Is(err, stochastic.ErrNoConvergence) {
			t.Fatal("a restored run: ", err)
		}
	})
}

func FuzzUnmarshalBinary(f *testing.F) {
	m := storedModel()
	for _, u := range allUpdates {
		s := must(NewSampler(m, 0.1, u, stochastic.NewSource(1)))
		_, _ = s.Measure(f.Context(), 10, &Settings{Progress: func(done, _ int) { // too short to converge
			if done == 3 {
				f.Add(withoutChecksum(s))
			}
		}})
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		s := metropolis(m, 0.3, 1)
		if !restores(t, s, body) {
			return
		}
		if _, err := s.Measure(t.Context(), 10, nil); !errors.Is(err, stochastic.ErrNoConvergence) {
			t.Fatal("ten sweeps: ", err)
		}
		if energy, _ := s.Totals(); !(math.Abs(energy-must(m.Energy(s.Spins(nil)))) < 1e-9) {
			t.Fatal("the restored spins are inconsistent")
		}
	})
}
