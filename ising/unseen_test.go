package ising

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/check"
	"github.com/stochastic/stochastic/ising/internal/sparse"
)

func checkInterval(t *testing.T, name string, got stochastic.Estimate, want float64) {
	t.Helper()
	if lo, hi := got.Interval(0.95); !(lo <= want && want <= hi) {
		t.Errorf("%s = %v, want an interval that holds %v", name, got, want)
	}
}

// betaOfRareExcitations returns the β at which so many independent states are all ground states one time in 30.
func betaOfRareExcitations(l ensemble, states float64) float64 {
	hot, cold := 0.0, 20.0
	for range 40 {
		beta := (hot + cold) / 2
		ground := distributionOf(l.at(beta), func(s int) bool { return l.energy[s] == l.ground })[true]
		if math.Pow(ground, states) < 1.0/30 {
			hot = beta
		} else {
			cold = beta
		}
	}
	return cold
}

// One run in 30 sees no excitation here. That is more than the one in 40 that a 95% interval may miss on one side.
func TestARunThatSawOnlyTheGroundStateCoversTheExactValues(t *testing.T) {
	const samples = 1000
	uneven := latticeTerms([]int{12}, 1, 0, false)
	uneven.bonds[0].Coupling = 1.125
	for name, tc := range map[string]struct {
		m      *Model
		period int // the sweeps that an excitation lasts
	}{
		"single flips":            {periodic(1, 0, 3, 4), 1},
		"walls in a ring":         {periodic(1, 0, 12), 1},
		"walls in a graph":        {uneven.model(), 1},
		"walls that clusters end": {periodic(1, 0, 12), clusterPeriod},
	} {
		l := termsOf(tc.m).enumerate(0)
		beta := betaOfRareExcitations(l, samples/float64(tc.period))
		sc, record := tc.m.scale(nil), newTally(1, samples)
		ground := reading{totals: []sparse.Totals{{BondEnergy: l.ground, Magnetization: float64(l.n)}}}
		for range samples {
			record.add(&sc, beta, &ground)
		}
		moves := Moves{Clusters: tc.period, Copies: 1, Sweeps: 1}
		got, want := sc.observables(must(record.analyze(&sc, beta, moves, 1, true))), l.at(beta).averages()
		checkInterval(t, name+": energy", got.EnergyPerSpin, want.EnergyPerSpin)
		checkInterval(t, name+": |m|", got.AbsMagnetization, want.AbsMagnetization)
	}
}

// Over one run in 40 sees nothing but single flips here, though larger domains add much to the susceptibility.
func TestARunThatSawOnlySingleFlipsCoversTheSusceptibility(t *testing.T) {
	const samples, beta, spins, ground, flip = 500, 0.77, 25, -50, 8
	m := periodic(1, 0, 5, 5)
	exact := must(m.Enumerate(beta))
	ordered := 2 * math.Exp(-beta*ground-exact.LogZ)
	flipped := ordered * spins * math.Exp(-beta*flip)
	if chance := math.Pow(ordered+flipped, samples); !(chance > 1.0/40) {
		t.Fatalf("such a run has a chance of %v", chance)
	}
	sc, record := m.scale(nil), newTally(1, samples)
	for _, i := range rand.New(stochastic.NewSource(1)).Perm(samples) {
		totals := sparse.Totals{BondEnergy: ground, Magnetization: spins}
		if float64(i) < flipped*samples {
			totals = sparse.Totals{BondEnergy: ground + flip, Magnetization: spins - 2}
		}
		record.add(&sc, beta, &reading{totals: []sparse.Totals{totals}})
	}
	got := sc.observables(must(record.analyze(&sc, beta, Moves{Copies: 1, Sweeps: 1}, 1, true)))
	checkInterval(t, "susceptibility", got.Susceptibility, exact.Susceptibility)
}

// A field of 1 turns every domain back, so the run has no wall to allow for. Its error is that of single flips.
func TestAFieldLeavesNoWallsToAllowFor(t *testing.T) {
	const sweeps, beta = 2000, 1.5
	m := periodic(1, 1, 400)
	got, exact := must(metropolis(m, beta, 1).Measure(t.Context(), sweeps, nil)), must(m.Exact(beta))
	step := 1e-4
	variance := (must(periodic(1, 1+step, 400).Exact(beta)).Magnetization - exact.Magnetization) / step / beta / 400
	check.CoversMean(t, "magnetisation", got.Magnetization, exact.Magnetization, variance, sweeps/2)
}

// The rare flips that give this antiferromagnet a magnetisation make its cumulant hugely negative.
func TestBinderCumulantIsUnknownIfTheRunSawNoMagnetization(t *testing.T) {
	m := periodic(-1, 0, 4, 4)
	got := must(metropolis(m, 3, 1).Measure(t.Context(), 500, nil))
	checkInterval(t, "cumulant", got.Binder, must(m.Enumerate(3)).Binder)
}

// Neither temperature is likely to see an excitation.
func TestColdTemperingAllowsForUnseenExcitations(t *testing.T) {
	m, betas := periodic(1, 0, 3, 3), []float64{1.9, 2}
	got := must(Temper(t.Context(), m, betas, 2000, stochastic.NewSource(1), nil))
	exact := termsOf(m).enumerate(2)
	checkInterval(t, "reweighted energy", must(got.At(2)).EnergyPerSpin, exact.averages().EnergyPerSpin)
	for unlike, p := range exact.overlapDistribution()[1:9] {
		checkInterval(t, fmt.Sprint("P(q) in bin ", 8-unlike), got.OverlapDensity[1][8-unlike], p/(2.0/9))
	}
}
