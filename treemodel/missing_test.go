package treemodel

import (
	"cmp"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/stochastic/stochastic/internal/check"
	"github.com/stochastic/stochastic/internal/vec"
	"github.com/stochastic/stochastic/internal/watch"
	"github.com/stochastic/stochastic/treemodel/internal/structure"
)

func branchedTree() *Model {
	return must(NewModel([]int{-1, 0, 1, 1}, []table{
		{{0.6, 0.4}},
		{{0.9, 0.07, 0.03}, {0.1, 0.3, 0.6}},
		{{0.95, 0.05}, {0.1, 0.9}, {0.05, 0.95}},
		{{0.7, 0.1, 0.1, 0.05, 0.05}, {0.1, 0.6, 0.1, 0.1, 0.1}, {0.05, 0.05, 0.1, 0.4, 0.4}},
	}))
}

// thinned lists every row with gaps and its exact count in 10⁶, if v is seen with a chance that depends on variable 0.
func thinned(m *Model, seen func(first, v int) float64) (rows [][]int, weights row) {
	for _, state := range everyState(m.Levels()) {
		for _, hidden := range everyState(slices.Repeat([]int{2}, len(state))) {
			x, weight := slices.Clone(state), 1e6*probabilityOf(m, state)
			for v := range x {
				chance := seen(state[0], v)
				if hidden[v] == 1 {
					x[v], chance = -1, 1-chance
				}
				weight *= chance
			}
			rows, weights = append(rows, x), append(weights, weight)
		}
	}
	return rows, weights
}

func probabilityOf(m *Model, state []int) float64 {
	p := 1.0
	for v, table := range m.Tables() {
		p *= table[m.rowOf(v, state)][state[v]]
	}
	return p
}

// With exact frequencies, the maximum of the likelihood is the true distribution.
func TestStructuralEMFindsTheTruth(t *testing.T) {
	truth := branchedTree()
	var joint row
	for _, state := range everyState(truth.Levels()) {
		joint = append(joint, probabilityOf(truth, state))
	}
	for name, seen := range map[string]func(first, v int) float64{
		"everywhere":   func(_, _ int) float64 { return 0.5 },
		"the middle":   func(_, v int) float64 { return row{1, 0.1, 0.3, 0.9}[v] },
		"by the first": func(first, v int) float64 { return table{{1, 0.1, 0.9, 0.2}, {1, 0.8, 0.2, 0.7}}[first][v] },
	} {
		rows, weights := thinned(truth, seen)
		for _, forest := range []bool{false, true} {
			m := must(ChowLiu(background, rows, &Settings{Weights: weights, BIC: forest}))
			// Sampling 10⁶ rows would itself cost 20 parameters / 2n nats.
			if lost := must(m.Divergence(joint)); !slices.Equal(edgesOf(m), edgesOf(truth)) || !(lost < 1e-5) {
				t.Errorf("%s: the edges %v lose %v bits", name, edgesOf(m), lost)
			}
		}
	}
}

// A variable is seen in as few as 2% of the rows that have one value of variable 0, though most rows may have it.
// Filling the gaps from a wrong tree then confirms that tree, and only the exchange of an edge leaves it.
func TestStructuralEMLeavesWrongTrees(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for range 60 {
		var bonds []Bond
		seen := table{{1}, {1}}
		for v := 1; v < 4; v++ {
			bonds = append(bonds, Bond{random.IntN(v), v, float64(1+random.IntN(4)) / 2})
			for first := range seen {
				seen[first] = append(seen[first], row{0.02, 0.1, 0.5, 1}[random.IntN(4)])
			}
		}
		truth := must(NewIsing(bonds, make(row, 4), 1))
		rows, weights := thinned(truth, func(first, v int) float64 { return seen[first][v] })
		m := must(ChowLiu(background, rows, &Settings{Weights: weights}))
		if !slices.Equal(edgesOf(m), edgesOf(truth)) {
			t.Errorf("the bonds %v, seen with the chances %v, give the edges %v", bonds, seen, edgesOf(m))
		}
	}
}

func TestExpectedCountsMatchEnumeration(t *testing.T) {
	m := branchedTree()
	rows, weights := thinned(m, func(_, _ int) float64 { return 0.3 })
	for r := range weights {
		weights[r] *= float64(1 + r%7)
	}
	run := must(watch.Start(background, fail, 4, 1, nil))
	in := newIncomplete(must(load(run, rows, &Settings{Weights: weights})), new(pairTables))
	if err := in.countObserved(nil, 0); err != nil {
		t.Fatal(err)
	}
	if err := in.Expect(m.parent, m.prob); err != nil {
		t.Fatal(err)
	}
	var filled [][]int
	var shares row
	states, x := everyState(m.levels), make([]int, 4)
	for r, share := range in.shares {
		in.decode(x, r)
		fitting := slices.DeleteFunc(slices.Clone(states), func(state []int) bool { return !agrees(state, x) })
		total := 0.0
		for _, state := range fitting {
			total += probabilityOf(m, state)
		}
		for _, state := range fitting {
			filled, shares = append(filled, state), append(shares, share*probabilityOf(m, state)/total)
		}
	}
	for v := range 4 {
		for u := range v {
			want := slices.Concat(pairTable(filled, &Settings{Weights: shares}, m.levels, u, v)...)
			check.AllClose(t, "expected counts", in.proposal(nil, v, u, 1), want, 1e-12)
		}
	}
}

func TestMessyRowsWithGapsStayPossible(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for i := range 8 {
		rows := messyRows(random, 1+random.IntN(60), 1+random.IntN(4), 0.4)
		for _, x := range rows {
			for v := range x {
				x[v] %= 20
			}
		}
		s := Settings{Pseudocount: float64(i % 2), BIC: i%3 == 0}
		m := must(ChowLiu(background, rows, &s))
		if !(slices.Min(must(m.LogProbs(nil, rows))) > -100) {
			t.Errorf("the model of %d rows with %+v rules out one of them", len(rows), s)
		}
		s.Workers = 1
		if !reflect.DeepEqual(m, must(ChowLiu(background, rows, &s))) {
			t.Errorf("the model of %d rows with %+v depends on the workers", len(rows), s)
		}
	}
}

// An extrapolation can leave rows that sum to more than 1. Taken as they are, those would beat any fit.
func TestAnEMStepScoresTheNormalisedTables(t *testing.T) {
	m := branchedTree()
	rows, weights := thinned(m, func(_, _ int) float64 { return 0.3 })
	run := must(watch.Start(background, fail, 4, 1, nil))
	in := newIncomplete(must(load(run, rows, &Settings{Weights: weights})), new(pairTables))
	swollen := slices.Clone(m.prob)
	vec.Scale(1.5, swollen)
	_, got, err := must(in.On(m.parent))(swollen)
	if err != nil {
		t.Fatal(err)
	}
	want := vec.Dot(weights, must(m.LogProbs(nil, rows))) / vec.Sum(weights)
	check.Close(t, "the mean log-likelihood", got, want, 1e-12)
}

func TestWithGapsNoPairOfSeenValuesIsImpossible(t *testing.T) {
	m := must(ChowLiu(background, [][]int{{0, 0, -1}, {1, 1, 0}}, nil))
	check.Close(t, "an unseen pair", math.Exp(must(m.LogProb([]int{0, 1, 0}))), interior/4, 1e-6)
}

// EM needs the more steps to regain a probability the smaller that is, so an overshoot must stop well short of 0.
func TestAnOvershootLeavesProbabilitiesPositive(t *testing.T) {
	m := branchedTree()
	rows, weights := thinned(m, func(_, _ int) float64 { return 0.3 })
	run := must(watch.Start(background, fail, 4, 1, nil))
	in := newIncomplete(must(load(run, rows, &Settings{Weights: weights})), new(pairTables))
	independent := slices.Repeat([]int{-1}, 4)
	if err := cmp.Or(in.countObserved(nil, 0), in.Expect(independent, in.Start(independent, nil))); err != nil {
		t.Fatal(err)
	}
	plain := in.proposal(nil, 1, 0, 1)
	for cell, p := range in.proposal(nil, 1, 0, 1000) {
		if !(p >= plain[cell]/structure.MostShrinkage) {
			t.Errorf("an over-relaxed step takes %v to %v", plain[cell], p)
		}
	}
	leap := row{1.2, -0.2, 0.1}
	in.Confine(leap, row{0.5, 0.5, 0})
	check.AllClose(t, "an extrapolation", leap, row{1.2, 0.5 / structure.MostShrinkage, 0}, 0)
}

func TestTheRootIsTheLeastMissingVariable(t *testing.T) {
	rows, weights := thinned(branchedTree(), func(_, v int) float64 { return row{0.5, 0.7, 0.9, 0.9}[v] })
	if parents := must(ChowLiu(background, rows, &Settings{Weights: weights})).Parents(); parents[2] != -1 {
		t.Errorf("the parents %v", parents)
	}
}
