package treemodel

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/check"
	"github.com/stochastic/stochastic/internal/vec"
)

func pairTable(rows [][]int, s *Settings, levels []int, u, v int) table {
	counts := zeros(levels[u], levels[v])
	for r, x := range rows {
		if x[u] >= 0 && x[v] >= 0 {
			if s.Weights == nil {
				counts[x[u]][x[v]]++
			} else {
				counts[x[u]][x[v]] += s.Weights[r]
			}
		}
	}
	return counts
}

// kruskal returns the edges of the Chow-Liu tree, by the textbook's method.
func kruskal(rows [][]int, s *Settings, levels []int) (edges [][2]int) {
	scores, group := map[[2]int]float64{}, make([]int, len(levels))
	var pairs [][2]int
	for u := range levels {
		group[u] = u
		for v := u + 1; v < len(levels); v++ {
			counts := pairTable(rows, s, levels, u, v)
			_, n := information(counts)
			down, across := map[int]bool{}, map[int]bool{}
			for a := range counts {
				for b, w := range counts[a] {
					if w > 0 {
						down[a], across[b] = true, true
					}
				}
			}
			score, _ := information(counts)
			parameters := float64((len(down) - 1) * (len(across) - 1))
			if s.BIC {
				score -= parameters * math.Log(n) / (2 * n)
			}
			if !s.BIC || score > 1e-12 && n > 1 && parameters > 0 {
				pairs, scores[[2]int{u, v}] = append(pairs, [2]int{u, v}), math.Round(score*1e11)
			}
		}
	}
	slices.SortStableFunc(pairs, func(a, b [2]int) int { return cmp.Compare(scores[b], scores[a]) })
	for _, pair := range pairs {
		if from, to := group[pair[0]], group[pair[1]]; from != to {
			edges = append(edges, pair)
			for v := range group {
				if group[v] == from {
					group[v] = to
				}
			}
		}
	}
	return sorted(edges)
}

func sorted(edges [][2]int) [][2]int {
	slices.SortFunc(edges, func(a, b [2]int) int { return slices.Compare(a[:], b[:]) })
	return edges
}

func edgesOf(m *Model) (edges [][2]int) {
	for _, link := range m.Links() {
		edges = append(edges, [2]int{min(link.Parent, link.Child), max(link.Parent, link.Child)})
	}
	return sorted(edges)
}

// messyRows has constant, repeated, sparsely numbered and many-valued columns.
func messyRows(random *rand.Rand, n, d int, missing float64) [][]int {
	rows := make([][]int, n)
	for v := range d {
		k, shift := []int{1, 2, 2, 2, 3, 5, 16, 17, 40, 300}[random.IntN(10-d/20*2%7)], random.IntN(3)/2
		source, noise := random.IntN(v+1), float64(random.IntN(3))/2
		for r := range rows {
			x := random.IntN(k) + shift
			if source < v && random.Float64() >= noise {
				x = max(0, rows[r][source]) % (k + shift)
			}
			if random.Float64() < missing*float64(v%3) {
				x = -1 - random.IntN(1000)
			}
			rows[r] = append(rows[r], x)
		}
	}
	return rows
}

func TestChowLiuMatchesKruskal(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(r, "seed"), 0))
		n, d := 1+random.IntN(1+random.IntN(400)), 1+random.IntN(1+random.IntN(45))
		rows := messyRows(random, n, d, 0)
		s := &Settings{Pseudocount: []float64{0, 0, 0.3, 1}[random.IntN(4)], BIC: random.IntN(3) == 0}
		for kind := random.IntN(4); kind < 2 && len(s.Weights) < n; {
			s.Weights = append(s.Weights, []float64{float64(random.IntN(9)), random.ExpFloat64()}[kind])
			s.Weights[0] = 2
		}
		m := must(ChowLiu(background, rows, s))
		if random.IntN(3) == 0 {
			s.Levels = m.Levels()
			s.Levels[random.IntN(d)] += 3
			m = must(ChowLiu(background, rows, s))
		}
		if got, want := edgesOf(m), kruskal(rows, s, m.Levels()); !slices.Equal(got, want) {
			r.Fatalf("%d×%d, %+v: edges %v, want %v", n, d, s, got, want)
		}
		joint, marginals := must(m.EdgeMarginals(nil)), must(m.Marginals(nil))
		for v, k := range m.Levels() {
			counts, want := pairTable(rows, s, m.Levels(), v, v), make(row, k)
			_, total := information(counts)
			unseen := 0.0
			for b := range want {
				want[b] = counts[b][b]
				if want[b] == 0 {
					unseen++
				}
			}
			for b := range want {
				want[b] = cmp.Or(want[b], s.Pseudocount/unseen) / (total + min(unseen, 1)*s.Pseudocount)
			}
			check.AllClose(t, "a marginal distribution", marginals[v], want, 1e-12)
			if p := m.parent[v]; p >= 0 && s.Pseudocount == 0 {
				want = slices.Concat(pairTable(rows, s, m.Levels(), p, v)...)
				vec.Normalize(want)
				check.AllClose(t, "a table", slices.Concat(joint[v]...), want, 1e-12)
			}
		}
		for i, x := range rows[:min(n, 20)] {
			if (s.Weights == nil || s.Weights[i] > 0) && math.IsInf(must(m.LogProb(x)), -1) {
				r.Fatalf("row %d of the data is impossible", i)
			}
		}
	})
}

func convert[T, S int | int8 | uint8 | int16 | level](rows [][]S) [][]T {
	out := make([][]T, len(rows))
	for r := range rows {
		for _, x := range rows[r] {
			out[r] = append(out[r], T(x))
		}
	}
	return out
}

type level uint8

func TestWorkersAndTypesDoNotChangeTheModel(t *testing.T) {
	rows := treeRows(20_000, 110, 3, 1)
	for r := range rows {
		rows[r][7] = uint8(r % 100)
	}
	reports := 0
	want := must(ChowLiu(background, rows, &Settings{Workers: 1}))
	for name, m := range map[string]*Model{
		"with progress":     must(ChowLiu(background, rows, &Settings{Progress: func(done, _ int) { reports = done }})),
		"from int16":        must(ChowLiu(background, convert[int16](rows), nil)),
		"from a named type": must(ChowLiu(background, convert[level](rows), nil)),
		"from int8":         must(ChowLiu(background, convert[int8](rows), nil)),
	} {
		if !reflect.DeepEqual(m, want) || reports != 110 {
			t.Errorf("the model %s differs, or progress ended at %d", name, reports)
		}
	}
}

func TestTheScaleOfWeightsDoesNotMatter(t *testing.T) {
	rows := treeRows(300, 9, 3, 2)
	for _, pseudocount := range []float64{0, 1} {
		want := must(ChowLiu(background, rows, &Settings{Pseudocount: pseudocount}))
		for _, scale := range []float64{5e-324, 1e-200, 0.1, 1e18, 1e308} {
			settings := &Settings{Pseudocount: pseudocount * scale, Weights: slices.Repeat(row{scale}, 300)}
			m := must(ChowLiu(background, rows, settings))
			check.AllClose(t, fmt.Sprint("tables at ", scale), flat(m.Tables()), flat(want.Tables()), 1e-13)
		}
	}
	for name, s := range map[string]*Settings{
		"swamped by a huge pseudocount": {Pseudocount: 1e308},
		"swamped by tiny weights":       {Pseudocount: 1e300, Weights: slices.Repeat(row{1e-300}, 300)},
	} {
		plain := must(ChowLiu(background, rows, nil))
		independent := plain.Entropy() + plain.Information()
		check.Close(t, name, must(ChowLiu(background, rows, s)).Entropy(), independent, 1e-14)
	}
}

func TestChowLiuRecoversAForest(t *testing.T) {
	truth := must(NewIsing([]Bond{{0, 3, 0.5}, {3, 1, -0.8}, {2, 4, 0.4}}, row{0.1, 0, -0.3, 0.2, 0, 0.5}, 1))
	rows := must(truth.Sample(50_000, nil, stochastic.NewSource(1)))
	if m := must(ChowLiu(background, rows, &Settings{BIC: true})); !slices.Equal(m.Parents(), truth.Parents()) {
		t.Errorf("parents %v, want %v", m.Parents(), truth.Parents())
	}
}

func TestANearlyEmptyColumnLeavesTheOthersAlone(t *testing.T) {
	const n, seen = 10_000, 4
	truth := must(NewIsing([]Bond{{1, 2, 0.5}, {2, 3, 0.5}, {4, 5, 0.5}, {5, 6, 0.5}}, make(row, 8), 1))
	for seed := range uint64(6) {
		rows := must(truth.Sample(n, nil, stochastic.NewSource(seed)))
		for r, x := range rows {
			x[0] *= 1 + 20*int(seed%2)
			if r >= seen { // packed or plain
				x[0] = -1
			}
		}
		weights := table{nil, nil, slices.Repeat(row{0.1}, n)}[seed%3]
		m := must(ChowLiu(background, rows, &Settings{Weights: weights}))
		for _, edge := range edgesOf(truth) {
			if !slices.Contains(edgesOf(m), edge) {
				t.Errorf("seed %d: the edge %v is not in %v", seed, edge, edgesOf(m))
			}
		}
		for _, marginal := range must(m.Marginals(nil))[1:] {
			check.Near(t, "a fair variable", marginal[0], 0.5, 2.5/math.Sqrt(n)) // five standard errors
		}
	}
}

func TestSmoothingShrinksTheCovariance(t *testing.T) {
	s := &Settings{Pseudocount: 1, Weights: row{90, 6, 1, 3}}
	joint := must(must(ChowLiu(background, everyState([]int{2, 2}), s)).EdgeMarginals(nil))
	check.Close(t, "both are 1", joint[1][1][1], (3+4*0.04*0.09)/104, 1e-15)
}
