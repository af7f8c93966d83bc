package ising

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/check"
	"github.com/stochastic/stochastic/internal/series"
	"github.com/stochastic/stochastic/ising/internal/sparse"
)

// overlapDistribution returns the probability that two independent states differ in each number of spins.
func (l ensemble) overlapDistribution() []float64 {
	p := make([]float64, l.n+1)
	for a, x := range l.p {
		for b, y := range l.p {
			p[bits.OnesCount(uint(a^b))] += x * y
		}
	}
	return p
}

// overlapMoment returns ⟨|q|ᵏ⟩ from an overlapDistribution.
func overlapMoment(p []float64, k float64) (sum float64) {
	for d, x := range p {
		sum += x * math.Pow(math.Abs(1-2*float64(d)/float64(len(p)-1)), k)
	}
	return sum
}

// checkOverlap compares the estimates with those of so many independent pairs.
func checkOverlap(t *testing.T, name string, got Observables, l ensemble, pairs float64) {
	t.Helper()
	p, n := l.overlapDistribution(), float64(l.n)
	abs, square, fourth := overlapMoment(p, 1), overlapMoment(p, 2), overlapMoment(p, 4)
	check.CoversMean(t, name+" |q|", got.AbsOverlap, abs, square-abs*abs, pairs)
	check.CoversMean(t, name+" N⟨q²⟩", got.GlassSusceptibility, n*square, n*n*(fourth-square*square), pairs)
	// To first order the ratio moves with a·q² − b·q⁴.
	a, b := fourth/(square*square*square), 1/(2*square*square)
	mean := a*square - b*fourth
	variance := a*a*fourth - 2*a*b*overlapMoment(p, 6) + b*b*overlapMoment(p, 8) - mean*mean
	check.CoversMean(t, name+" ratio", got.OverlapBinder, (3-fourth/square/square)/2, variance, pairs)
}

// boundRing is a frustrated ring of strongly bound pairs, which single flips do not turn at β = 1.
var boundRing = terms{
	[]Bond{{0, 1, 8}, {1, 2, 0.5}, {2, 3, 8}, {3, 4, 1}, {4, 5, -8}, {5, 0, 0.7}}, make([]float64, 6),
}

func TestMeasureNamesItsMoves(t *testing.T) {
	diluted := must(periodic(1, 0, 64, 64).Dilute(0.9, stochastic.NewSource(1)))
	for name, tc := range map[string]struct {
		m    *Model
		beta float64
		u    Update
		want string
	}{
		"wide":             {periodic(1, 0, 64, 64), 0.6, Metropolis, "metropolis"},
		"wide, in a field": {periodic(-1, 0.1, 64, 64), 0.6, Gibbs, "gibbs, reversal"},
		"hot":              {periodic(1, 0, 4, 4), 0.1, Gibbs, "gibbs"},
		"clusters":         {periodic(1, 0, 4, 4), 0.6, Wolff, "wolff"},
		"small":            {periodic(1, 0, 4, 4), 0.6, Gibbs, "gibbs, swendsen-wang every 1"},
		"strip":            {periodic(1, 0, 4, 1024), 0.6, Gibbs, "gibbs, swendsen-wang every 8"},
		"ribbon":           {periodic(1, 0, 64, 2048), 0.6, Gibbs, "gibbs, swendsen-wang every 8"},
		"strip in a field": {periodic(-1, 1, 4, 1024), 0.6, Gibbs, "gibbs, reversal, 5 copies"},
		"no sign reversed": {must(periodic(1, 0, 64, 64).RandomSigns(0, nil)), 0.6, Gibbs, "gibbs"},
		"diluted":          {diluted, 0.6, Gibbs, "gibbs, swendsen-wang every 8"},
		"frustrated":       {must(NewTriangular(6, 6, -1, 0)), 0.6, Wolff, "wolff, gibbs, 33 copies"},
	} {
		got, _ := must(NewSampler(tc.m, tc.beta, tc.u, nil)).Measure(t.Context(), 1, nil) // too short to converge
		if got.Moves.String() != tc.want {
			t.Errorf("%s: got %q, want %q", name, got.Moves, tc.want)
		}
	}
}

func TestMeasureTempersWhereCopiesDisagree(t *testing.T) {
	const sweeps, tau = 3000, 16 // A round trip over a handful of rungs renews a state.
	l, records, last := boundRing.enumerate(1), 0, 0
	s := metropolis(boundRing.model(), 1, 1)
	got := must(s.Measure(t.Context(), sweeps, &Settings{
		Record: func(float64, float64) { records++ },
		Progress: func(done, total int) {
			if done <= last || done > total {
				t.Errorf("progress %d of %d after %d", done, total, last)
			}
			last = done
		},
	}))
	if got.Moves.Rungs < 2 || records != sweeps || last != 2*sweeps {
		t.Errorf("moves %v, %d records, and progress ends at %d", got.Moves, records, last)
	}
	checkObservables(t, "tempered", got, l.averages(), l.spreads(sweeps*got.Moves.Copies, tau))
	checkOverlap(t, "tempered", got, l, float64(sweeps*got.Moves.Copies/2)/(2*tau))
}

// For some of these glasses a first round of tempering is too short, and Measure must answer all the same.
func TestTemperingOfASmallModelIsLengthened(t *testing.T) {
	const spins, sweeps, beta = 64, 400, 3
	lengthened := 0
	for seed := range uint64(3) {
		g, random := latticeTerms([]int{8, 8}, 1, 0, true), rand.New(stochastic.NewSource(seed))
		for k := range g.bonds {
			g.bonds[k].Coupling = random.NormFloat64()
		}
		m := g.model()
		got := must(metropolis(m, beta, 1).Measure(t.Context(), sweeps, nil))
		if got.Moves.Sweeps > 1 {
			lengthened++
		}
		// The errors also allow for four unseen excitations, each of which costs about ln(samples·N)/β.
		samples := float64(sweeps * got.Moves.Copies)
		unseen := 2 * math.Log(samples*spins) / beta / spins / samples
		check.Covers(t, fmt.Sprint("glass ", seed), got.EnergyPerSpin, must(m.Exact(beta)).EnergyPerSpin,
			math.Hypot(energySpread(m, beta, sweeps, 1), unseen)) // Eight copies make up for a τ of 8.
	}
	if lengthened == 0 {
		t.Error("no run was lengthened")
	}
}

// Fields this weak hold no domain, so the copies from random starts must agree, near Onsager's energy.
func TestRandomStartsLoseTheirDomains(t *testing.T) {
	const sweeps, beta = 1000, 0.7
	pure := periodic(1, 0, 64, 64)
	m := must(pure.RandomField(0.01, stochastic.NewSource(1)))
	for seed := range uint64(3) {
		got := must(metropolis(m, beta, seed).Measure(t.Context(), sweeps, nil))
		const fields = 4 * 0.01 / 64 // four standard deviations of their mean
		check.Near(t, "energy", got.EnergyPerSpin.Value, must(Onsager(beta)).EnergyPerSpin,
			fields+check.Sigmas*energySpread(pure, beta, sweeps, hotTau))
	}
}

// In its strong fields every start falls into one state, so the copies agree.
func TestSmallColdModelsAreAlwaysTempered(t *testing.T) {
	m := terms{[]Bond{{0, 1, 1}, {1, 2, 1}}, []float64{4, -4, 4}}.model()
	for beta, want := range map[float64]bool{0.5: false, 2: true} {
		got := must(metropolis(m, beta, 1).Measure(t.Context(), 1000, nil))
		if (got.Moves.Rungs > 0) != want {
			t.Errorf("at %v the moves are %v", beta, got.Moves)
		}
	}
}

func TestMeasureFindsTheGroundStatesOfGlasses(t *testing.T) {
	for seed := range uint64(4) {
		g := randomTerms(12, 40, 0.2*float64(seed%2), seed)
		s := must(NewSampler(g.model(), math.Inf(1), Gibbs, stochastic.NewSource(seed)))
		got := must(s.Measure(t.Context(), 1000, nil))
		check.Close(t, "energy", got.EnergyPerSpin.Value, g.enumerate(1).ground/12, 1e-12)
	}
}

func TestMeasureRefusesAGlassThatItCannotTemper(t *testing.T) {
	m := must(NewGlass([]int{16, 16, 16}, 1, 0, stochastic.NewSource(1)))
	got, err := metropolis(m, 3, 1).Measure(t.Context(), 400, nil)
	if !errors.Is(err, stochastic.ErrNoConvergence) || got.EnergyPerSpin.DoF > 1 {
		t.Errorf("got %v, %v", got.EnergyPerSpin, err)
	}
}

func TestStaggeredMagnetization(t *testing.T) {
	const sweeps, beta = 3000, 0.4
	parity := func(i int) int { return (i/4 + i%4) % 2 }
	lattice := must(NewOpenLattice([]int{3, 4}, -1, 0))
	for name, m := range map[string]*Model{
		"lattice": lattice, "graph": termsOf(lattice).model(), "field": must(NewOpenLattice([]int{3, 4}, -1, 0.8)),
	} {
		l := termsOf(m).enumerate(beta)
		staggered := func(state int) (sum float64) {
			for i, spin := range spinsOf(state, l.n) {
				sum += float64(int(spin) * (1 - 2*parity(i)))
			}
			return math.Abs(sum) / float64(l.n)
		}
		got := must(metropolis(m, beta, 1).Measure(t.Context(), sweeps, nil))
		independent := float64(sweeps*got.Moves.Copies) / (2 * warmTau)
		check.CoversMean(t, name, got.StaggeredMagnetization, l.mean(staggered), l.variance(staggered), independent)
	}
}

// ends is the product of the first spin and the last.
func ends(spins []int8) float64 { return float64(spins[0] * spins[len(spins)-1]) }

// Single flips never reverse this lattice, so its own spins stay up.
func TestOwnObservablesSeeBothOrderedStates(t *testing.T) {
	const sweeps = 1000
	s := metropolis(periodic(1, 0, 64, 64), 0.6, 1)
	own := map[string]func([]int8) float64{"first": func(spins []int8) float64 { return float64(spins[0]) }}
	_, means, err := s.MeasureWith(t.Context(), sweeps, own, nil)
	check.CoversMean(t, "one spin", must(means, err)["first"], 0, 1, sweeps)
}

// Two pairs of copies stay at overlaps that are close to each other, and may both be far from the mean.
func TestAStuckOverlapClaimsNothing(t *testing.T) {
	sc, moves := must(NewTriangular(60, 60, -1, 0)).scale(nil), Moves{Copies: 4, Sweeps: 1}
	tally, random := newTally(moves.Copies, 1000), rand.New(stochastic.NewSource(1))
	for range 1000 {
		x := reading{overlaps: []float64{100 + random.Float64(), 110 + random.Float64()}}
		for range moves.Copies {
			x.totals = append(x.totals, sparse.Totals{BondEnergy: random.NormFloat64()})
		}
		tally.add(&sc, 1.5, &x)
	}
	got := sc.observables(must(tally.analyze(&sc, 1.5, moves, 1, false)))
	if !math.IsInf(got.GlassSusceptibility.StdErr, 1) || !(got.EnergyPerSpin.StdErr < 1) {
		t.Errorf("got %+v", got)
	}
}

func TestOwnObservables(t *testing.T) {
	const sweeps, tau = 2000, 16
	for name, g := range map[string]terms{"one copy": boundChain, "tempered": boundRing} {
		s, l := metropolis(g.model(), 1, 1), g.enumerate(1)
		abs := func(spins []int8) float64 { return math.Abs(sumOf(spins)) / 6 }
		own := map[string]func([]int8) float64{"ends": ends, "m": abs}
		got, means, err := s.MeasureWith(t.Context(), sweeps, own, nil)
		want := l.mean(func(state int) float64 { return ends(spinsOf(state, 6)) })
		independent := float64(sweeps*got.Moves.Copies) / (2 * tau)
		check.CoversMean(t, name, must(means, err)["ends"], want, 1-want*want, independent)
		check.Close(t, name, means["m"].Value, got.AbsMagnetization.Value, 1e-12)
	}
	for name, tc := range map[string]struct {
		f    func([]int8) float64
		want error
	}{
		"nil":      {nil, stochastic.ErrInvalid},
		"NaN":      {func([]int8) float64 { return math.NaN() }, stochastic.ErrInvalid},
		"constant": {func([]int8) float64 { return 0 }, stochastic.ErrNoConvergence},
	} {
		s := must(NewSampler(periodic(1, 0, 4, 4), 0.1, Gibbs, stochastic.NewSource(1)))
		own := map[string]func([]int8) float64{"f": tc.f}
		check.Wraps(t, name, tc.want, third(s.MeasureWith(t.Context(), 500, own, nil)))
	}
}

// The oracle is a twin that is never interrupted. The run is stopped in every round, and between them.
func TestTemperedMeasureResumesThroughCheckpoints(t *testing.T) {
	const sweeps = 400
	g := terms{boundRing.bonds, []float64{0.1, 0, 0, -0.2, 0, 0}}
	m, own := g.model(), map[string]func([]int8) float64{"ends": ends}
	whole := must(NewSampler(m, 1, Wolff, stochastic.NewSource(1)))
	s := must(NewSampler(m, 1, Wolff, stochastic.NewSource(1)))
	want, wantMeans, wantErr := whole.MeasureWith(t.Context(), sweeps, own, nil)
	for stops := 0; ; stops++ {
		ctx, cancel := context.WithCancel(t.Context())
		calls := 0
		stopping := map[string]func([]int8) float64{"ends": func(spins []int8) float64 {
			calls++
			if calls == 1001 {
				cancel()
			}
			return ends(spins)
		}}
		got, means, err := s.MeasureWith(ctx, sweeps, stopping, &Settings{Progress: func(done, total int) {
			if done == total {
				cancel()
			}
		}})
		cancel()
		if !errors.Is(err, context.Canceled) {
			if got != want || !reflect.DeepEqual(means, wantMeans) || fmt.Sprint(err) != fmt.Sprint(wantErr) ||
				stops < 10 || got.Moves.Rungs == 0 ||
				!bytes.Equal(must(s.MarshalBinary()), must(whole.MarshalBinary())) {
				t.Errorf("after %d stops, got %+v, %v; want %+v, %v", stops, got, err, want, wantErr)
			}
			return
		}
		data := must(s.MarshalBinary())
		s = must(NewSampler(m, 0, Gibbs, nil))
		must(0, s.UnmarshalBinary(data))
	}
}

// Version 1 stored the samples of one chain, those of an antiferromagnetic torus with one more quantity.
func TestVersion1MeasurementsGoOn(t *testing.T) {
	const sweeps, done, tau = 3000, 2990, 16
	for name, tc := range map[string]struct {
		m     *Model
		beta  float64
		extra []float64
	}{
		"ferromagnet":     {periodic(1, 0.1, 3, 4), 0.3, nil},
		"antiferromagnet": {periodic(-1, 0, 4, 4), 0.3, []float64{7}},
		"glass":           {boundRing.model(), 1, nil},
	} {
		s, sc := metropolis(tc.m, tc.beta, 1), tc.m.scale(nil)
		var samples series.Series
		for range done {
			totals, _ := s.observe(nil, nil)
			samples.Add(slices.Concat(sc.appendSample(nil, tc.beta, totals), tc.extra)...)
		}
		must(0, s.decodeMeasurement(samples.Append(nil), 1, sweeps))
		records, l := 0, termsOf(tc.m).enumerate(tc.beta)
		must(0, s.UnmarshalBinary(must(s.MarshalBinary())))
		got := must(s.Measure(t.Context(), sweeps, &Settings{Record: func(float64, float64) { records++ }}))
		checkObservables(t, name, got, l.averages(), l.spreads(sweeps, tau))
		if records != sweeps-done {
			t.Errorf("%s: %d more sweeps", name, records)
		}
	}
}

// Damage that a checksum would not show must give an error or a run, and never a panic.
func TestDamagedMeasurementsDoNotPanic(t *testing.T) {
	const sweeps = 120
	m := boundRing.model()
	s := metropolis(m, 1, 1)
	var good []byte
	_, _ = s.Measure(t.Context(), sweeps, &Settings{Progress: func(done, _ int) { // It need not converge.
		if done == sweeps+2 {
			good = s.appendMeasurement(nil)
		}
	}})
	refused := 0
	ctx, cancel := context.WithCancel(t.Context())
	for i := 0; i < len(good); i += 5 {
		damaged := slices.Clone(good)
		damaged[i] ^= 0x41
		s := must(NewSampler(m, 1, Metropolis, nil))
		if err := s.decodeMeasurement(damaged, checkpointVersion, sweeps); err != nil {
			check.Wraps(t, "damage", stochastic.ErrInvalid, err)
			refused++
			continue
		}
		_, _ = s.Measure(ctx, sweeps, &Settings{Progress: func(int, int) { cancel() }})
		ctx, cancel = context.WithCancel(t.Context())
	}
	cancel()
	if refused == 0 {
		t.Errorf("none of the damage to %d bytes was refused", len(good))
	}
}
