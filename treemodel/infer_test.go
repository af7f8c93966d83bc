package treemodel

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/check"
)

// randomForest returns potentials, some of them 0, on a forest with shuffled variables and edges.
func randomForest(random *rand.Rand) (levels []int, nodes table, edges []Edge) {
	weights := func(k int) (w row) {
		for range k {
			w = append(w, float64(min(1, random.IntN(8)))*math.Exp(4*random.NormFloat64()))
		}
		return w
	}
	order := random.Perm(1 + random.IntN(7))
	for range order {
		levels = append(levels, 1+random.IntN(4))
		nodes = append(nodes, weights(levels[len(levels)-1]))
	}
	for i, v := range order[1:] {
		e := Edge{U: v, V: order[random.IntN(i+1)]}
		for range levels[e.U] {
			e.Table = append(e.Table, weights(levels[e.V]))
		}
		if random.IntN(6) > 0 {
			edges = append(edges, e)
		}
	}
	return levels, nodes, edges
}

func TestInferenceMatchesEnumeration(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		for seed := range uint64(5) {
			compareWithEnumeration(t, rand.New(rand.NewPCG(rapid.Uint64().Draw(r, "seed"), seed)))
		}
	})
}

func compareWithEnumeration(t *testing.T, random *rand.Rand) {
	levels, nodes, edges := randomForest(random)
	states, z := everyState(levels), 0.0
	weight := func(state []int) float64 {
		w := 1.0
		for v, x := range state {
			w *= nodes[v][x]
		}
		for _, e := range edges {
			w *= e.Table[state[e.U]][state[e.V]]
		}
		return w
	}
	for _, state := range states {
		z += weight(state)
	}
	m, err := NewFromPotentials(nodes, edges)
	if (z == 0) != errors.Is(err, stochastic.ErrNoSolution) {
		t.Fatalf("Z = %v: %v", z, err)
	} else if z == 0 {
		return
	}
	check.Near(t, "ln Z", m.LogZ(), math.Log(z), 1e-12)

	// The factorisation into marginals, and the tables, give the same distribution.
	var pairs []Edge
	bits, shared, marginals := 0.0, 0.0, must(m.EdgeMarginals(nil))
	for _, link := range m.Links() {
		nats, _ := information(marginals[link.Child])
		pairs, shared = append(pairs, Edge{link.Parent, link.Child, marginals[link.Child]}), shared+nats/math.Ln2
	}
	copies := []*Model{
		m, must(NewFromMarginals(must(m.Marginals(nil)), pairs)), must(NewModel(m.Parents(), m.Tables())),
	}
	for _, state := range states {
		p := weight(state) / z
		for _, c := range copies {
			check.Close(t, "a state", math.Exp(must(c.LogProb(state))), p, 1e-12)
		}
		bits -= p * math.Log2(max(p, 1e-300))
	}
	check.Near(t, "entropy", m.Entropy(), bits, 1e-12)
	check.Near(t, "information", m.Information(), shared, 1e-12)

	evidence, singles, joint := make([]int, len(levels)), table{}, []table{}
	for v, k := range levels {
		evidence[v] = random.IntN(3*k) - 2*k
		singles, joint = append(singles, make(row, k)), append(joint, zeros(m.height(v), k))
	}
	states = slices.DeleteFunc(states, func(state []int) bool { return !agrees(state, evidence) })
	total, best := 0.0, 0.0
	for _, state := range states {
		total, best = total+weight(state), max(best, weight(state))
	}
	check.Close(t, "the evidence", math.Exp(must(m.LogProb(evidence))), total/z, 1e-12)
	if total == 0 {
		for call, err := range map[string]error{
			"Marginals":     check.Err(m.Marginals(evidence)),
			"EdgeMarginals": check.Err(m.EdgeMarginals(evidence)),
			"MostProbable":  check.Err(m.MostProbable(evidence)),
			"Sample":        check.Err(m.Sample(1, evidence, nil)),
		} {
			if !errors.Is(err, stochastic.ErrNoSolution) {
				t.Errorf("%s on impossible evidence: %v", call, err)
			}
		}
		return
	}
	for _, state := range states {
		for v, x := range state {
			singles[v][x] += weight(state) / total
			joint[v][m.rowOf(v, state)][x] += weight(state) / total
		}
	}
	check.AllClose(t, "marginals", slices.Concat(must(m.Marginals(evidence))...), slices.Concat(singles...), 1e-12)
	check.AllClose(t, "edge marginals", flat(must(m.EdgeMarginals(evidence))), flat(joint), 1e-12)
	mode := must(m.MostProbable(evidence))
	check.Close(t, "the mode", weight(mode), best, 1e-12)
	for _, state := range append(must(m.Sample(20, evidence, random)), mode) {
		if !agrees(state, evidence) || weight(state) == 0 {
			t.Errorf("%v, given %v", state, evidence)
		}
	}
}

func TestRoundedMarginalsAreAccepted(t *testing.T) {
	thirds := row{0.333, 0.333, 0.333}
	m := must(NewFromMarginals(table{thirds, {0.5, 0.5}}, []Edge{{1, 0, table{{0.167, 0.333, 0}, {0.167, 0, 0.333}}}}))
	check.Close(t, "information", m.Information(), 2./3, 1e-15)
}

func TestSamplesFollowTheModel(t *testing.T) {
	m := sixSpins()
	for _, evidence := range [][]int{{-1, -1, -1, -1, -1, -1}, {-1, 1, -1, -1, -1, 0}} {
		code := func(state []int) (c int) {
			for _, x := range state {
				c = 2*c + x
			}
			return c
		}
		counts, exact := map[int]int{}, map[int]float64{}
		for _, state := range must(m.Sample(50_000, evidence, stochastic.NewSource(1))) {
			counts[code(state)]++
		}
		for _, state := range everyState(m.Levels()) {
			if agrees(state, evidence) {
				exact[code(state)] = math.Exp(must(m.LogProb(state)) - must(m.LogProb(evidence)))
			}
		}
		check.Histogram(t, "states", counts, exact)
	}
}

func TestALongChainAndAWideStar(t *testing.T) {
	n := 1_000_000
	if testing.Short() {
		n = 10_000
	}
	const coupling = 7.0
	bonds, evidence := make([]Bond, n-1), slices.Repeat([]int{-1}, n)
	for i := range bonds {
		bonds[i] = Bond{i + 1, i, coupling}
	}
	chain, flip := must(NewIsing(bonds, make(row, n), 1)), 1/(1+math.Exp(2*coupling))
	check.Close(t, "ln Z", chain.LogZ(), math.Ln2+float64(n-1)*math.Log(2*math.Cosh(coupling)), 1e-14)
	check.Close(t, "entropy", chain.Entropy()*math.Ln2,
		math.Ln2-float64(n-1)*(flip*math.Log(flip)+(1-flip)*math.Log1p(-flip)), 1e-13)
	evidence[n-1] = 1
	// Each of the n steps rounds.
	check.Close(t, "the far end", must(chain.Marginals(evidence))[0][1],
		(1+math.Exp(float64(n-1)*math.Log1p(-2*flip)))/2, float64(n)*0x1p-52)
	if mode := must(chain.MostProbable(evidence)); slices.Contains(mode, 0) {
		t.Error("the mode is not all 1")
	}

	// The leaves of a star cancel, but for one.
	n /= 10
	for i := range bonds[:n-1] {
		bonds[i], evidence[i+1] = Bond{0, i + 1, 0.3}, 2*i/n
	}
	star := must(NewIsing(bonds[:n-1], make(row, n), 1))
	check.Close(t, "the hub", must(star.Marginals(evidence[:n]))[0][1], 1/(1+math.Exp(0.6)), 1e-14)
	check.Close(t, "the leaves", must(star.LogProb(evidence[:n])),
		math.Log(math.Cosh(0.3))-float64(n-1)*math.Log(2*math.Cosh(0.3)), 1e-14)
}

func frozen(coupling float64) *Model {
	return must(NewIsing([]Bond{{0, 1, coupling}, {1, 2, coupling / 2}, {2, 1, coupling / 2}}, row{0, 0.25, 0}, 1))
}

func TestUnlikelyEvidenceIsNotImpossible(t *testing.T) {
	for _, coupling := range []float64{30, 360, 1e4} {
		m, up := frozen(coupling), 1/(1+math.Exp(-0.5))
		check.Close(t, "the ends disagree", must(m.LogProb([]int{0, -1, 1})), -2*coupling, 1e-14)
		check.Close(t, "the middle", must(m.Marginals([]int{0, -1, 1}))[1][1], up, coupling*1e-15)
		check.Close(t, "divergence", must(m.Divergence(row{0, 0, 0, 1, 0, 0, 0, 0})),
			(2*coupling-math.Log(up))/math.Ln2, 1e-14)
	}
	check.Close(t, "a small field beside a huge coupling", must(frozen(1e200).Marginals(nil))[0][1],
		1/(1+math.Exp(-0.5)), 1e-15)
	extreme := must(NewFromPotentials(table{{1e308, 1e308}, {5e-324, 1e308}},
		[]Edge{{0, 1, table{{5e-324, 0}, {0, 1e308}}}}))
	check.Close(t, "extreme potentials", must(extreme.LogProb([]int{0, -1})), -2*(1074*math.Ln2+308*math.Ln10), 1e-14)
}
