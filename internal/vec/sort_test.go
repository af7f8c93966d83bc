package vec

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// shapes gives entry i of each kind of input.
var shapes = map[string]func(r *rand.Rand, i int) float64{
	"normal":        func(r *rand.Rand, _ int) float64 { return r.NormFloat64() },
	"uniform":       func(r *rand.Rand, _ int) float64 { return r.Float64() },
	"sorted":        func(_ *rand.Rand, i int) float64 { return float64(i) },
	"mostly sorted": func(r *rand.Rand, i int) float64 { return 1e6 + float64(i/8*8) + r.Float64() },
	"reversed":      func(_ *rand.Rand, i int) float64 { return -float64(i) },
	"tied":          func(r *rand.Rand, _ int) float64 { return float64(r.IntN(10)) },
	"clustered":     func(r *rand.Rand, _ int) float64 { return float64(r.IntN(5)) + 1e-9*r.NormFloat64() },
	"bits":          func(r *rand.Rand, _ int) float64 { return math.Float64frombits(r.Uint64() >> r.IntN(64)) },
	"special": func(r *rand.Rand, _ int) float64 {
		return math.Copysign([]float64{0, 5e-324, 1, math.Inf(1), math.NaN()}[r.IntN(5)], r.NormFloat64())
	},
}

func shaped(name string, n int) []float64 {
	x, r := make([]float64, n), rand.New(rand.NewPCG(1, uint64(n)))
	for i := range x {
		x[i] = shapes[name](r, i)
	}
	return x
}

func indices(n int) []int {
	tags := make([]int, n)
	for i := range tags {
		tags[i] = i
	}
	return tags
}

func TestSortMatchesAStableSort(t *testing.T) {
	for name := range shapes {
		for _, n := range []int{0, 1, 2, 3, 5, 10, fewToSort, fewToSort + 1, 100, 256, 257, 263, 520, 1000, 20_000} {
			x, want, tags := shaped(name, n), indices(n), indices(n)
			slices.SortStableFunc(want, func(i, j int) int { return cmp.Compare(x[i], x[j]) })
			plain, carried := slices.Clone(x), slices.Clone(x)
			Sort(nil, plain)
			SortWith(nil, carried, tags)
			for k, i := range want {
				if tags[k] != i || !same(plain[k], x[i]) || !same(carried[k], x[i]) {
					t.Fatalf("%d %s numbers differ at %d", n, name, k)
				}
			}
		}
	}
}

func BenchmarkSort(b *testing.B) {
	for _, name := range slices.Sorted(maps.Keys(shapes)) {
		for _, n := range []int{100, 10_000, 1_000_000} {
			// A small input comes in many versions, or the branch predictor would learn it.
			pool, x, order, tags := shaped(name, 1_000_000), make([]float64, n), indices(n), indices(n)
			bench := func(method string, sort func()) {
				b.Run(fmt.Sprint(method, "/", name, "/", n), func(b *testing.B) {
					for from := 0; b.Loop(); from = (from + n) % len(pool) {
						copy(x, pool[from:])
						sort()
					}
				})
			}
			bench("Sort", func() { Sort(nil, x) })
			bench("SortWith", func() { SortWith(nil, x, append(tags[:0], order...)) })
			bench("slices.Sort", func() { slices.Sort(x) })
		}
	}
}
