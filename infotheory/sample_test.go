package infotheory

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/combin"
	"pgregory.net/rapid"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/check"
	"github.com/stochastic/stochastic/internal/rng"
)

func symbols(seed uint64, n, k int) []int {
	return apply(check.Uniforms(seed, n), func(u float64) int { return int(u * float64(k)) })
}

func apply[S, T any](x []S, f func(S) T) []T {
	y := make([]T, len(x))
	for i := range x {
		y[i] = f(x[i])
	}
	return y
}

// byDefinition estimates the entropy, in bits, of the symbols name(0) to name(n−1).
func byDefinition(e Estimator, n int, name func(i int) string) (bits float64) {
	counts, size, once := map[string]float64{}, float64(n), 0.0
	for i := range n {
		counts[name(i)]++
	}
	for _, count := range counts {
		once += math.Floor(1 / count)
	}
	for _, count := range counts {
		if p := count / size; e == ChaoShen {
			p *= 1 - min(once, size-1)/size
			bits -= p * math.Log2(p) / (1 - math.Pow(1-p, size))
		} else {
			bits -= p * math.Log2(p)
		}
	}
	if e == MillerMadow {
		bits += float64(len(counts)-1) / (2 * size * math.Ln2)
	}
	return bits
}

func TestEstimatorsMatchTheirDefinitions(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		n, e := rapid.IntRange(1, 32).Draw(r, "n"), Estimator(rapid.IntRange(0, 2).Draw(r, "estimator"))
		values := []int64{0, 1, 2, 2, 40, -3, math.MinInt64, math.MaxInt64}
		x := rapid.SliceOfN(rapid.SampledFrom(values), n, n).Draw(r, "x")
		top := rapid.SampledFrom([]int8{-128, -127, 127}).Draw(r, "top")
		y := rapid.SliceOfN(rapid.Int8Range(-128, top), n, n).Draw(r, "y")
		// h is the entropy of the runs of a values of x and b of y that start together.
		h := func(runs, a, b int) float64 {
			return byDefinition(e, runs, func(i int) string { return fmt.Sprint(x[i:i+a], y[i:i+b]) })
		}
		got := row{must(SampleEntropy(x, e)), must(SampleMutualInformation(x, y, e))}
		want := row{h(n, 1, 0), h(n, 1, 0) + h(n, 0, 1) - h(n, 1, 1)}
		if k := rapid.IntRange(1, 7).Draw(r, "history"); k < n {
			got = append(got, must(TransferEntropy(x, y, k, e)))
			want = append(want, h(n-k, k, k)+h(n-k, 0, k+1)-h(n-k, k, k+1)-h(n-k, 0, k))
		}
		for i := range got {
			if !(got[i] >= 0 && math.Abs(got[i]-max(0, want[i])) < 1e-11) {
				r.Fatalf("got %v, want %v", got, want)
			}
		}
	})
}

func TestTheTypeOfSymbolDoesNotMatter(t *testing.T) {
	text := func(x int) string { return fmt.Sprint(x) }
	for _, last := range []int{0, 255, 256, -1, 1 << 30} {
		x, y := append(symbols(1, 9000, 100), last), append(symbols(2, 9000, 30), 7)
		for e := range ChaoShen + 1 {
			want := must(SampleMutualInformation(apply(x, text), apply(y, text), e))
			check.Near(t, "integers", must(SampleMutualInformation(x, y, e)), want, 1e-13)
			unsigned := apply(x, func(x int) uint32 { return uint32(x) })
			check.Near(t, "swapped", must(SampleMutualInformation(y, unsigned, e)), want, 1e-13)
			check.Near(t, "entropy", must(SampleEntropy(x, e)), must(SampleEntropy(apply(x, text), e)), 1e-13)
		}
	}
}

func TestPermutationTestMatchesFishersTest(t *testing.T) {
	// Of the 70 ways to place four ones, 16 + 1 on each side are at least as lopsided as 3 to 1.
	const shuffles = 20_000
	groups, outcomes := []byte("aaaabbbb"), []int{1, 1, 1, 0, 1, 0, 0, 0}
	got := must(PermutationTest(background, groups, outcomes, shuffles, stochastic.NewSource(1), nil))
	check.Binomial(t, "shuffles", int(math.Round(got.PValue*(shuffles+1)))-1, shuffles, 34./70)
	check.Close(t, "bits", got.Bits, 1-must(BinaryEntropy(0.25)), 1e-15)
	constant, x := make([]int, 500), symbols(1, 500, 7)
	check.Close(t, "where all shuffles tie", must(PermutationTest(background, x, constant, 99, nil, nil)).PValue, 1, 0)
	got = must(PermutationTest(background, x, x, 99, stochastic.NewSource(1), nil))
	check.Close(t, "where none does", got.PValue, 0.01, 0)
}

// With two rows and two columns, a cell is hypergeometric and the p-value is a sum of its probabilities.
func TestRandomTablesMatchFishersTest(t *testing.T) {
	const n, rows, columns, cell, shuffles = 400, 150, 90, 41, 20_000
	x, y := make([]bool, n), make([]bool, n)
	for i := range x {
		x[i], y[i] = i < rows, i >= rows-cell && i < rows-cell+columns
	}
	bits := func(c float64) float64 {
		return must(MutualInformation(mat.NewDense(2, 2, row{c, rows - c, columns - c, n - rows - columns + c})))
	}
	want := 0.0
	for c := 0.0; c <= columns; c++ {
		if bits(c) >= bits(cell) {
			want += hypergeometricProb(n, rows, columns, c)
		}
	}
	got := must(PermutationTest(background, x, y, shuffles, stochastic.NewSource(1), nil))
	check.Binomial(t, "tables", int(math.Round(got.PValue*(shuffles+1)))-1, shuffles, want)
}

func hypergeometricProb(population, marked, drawn, count float64) float64 {
	ways := combin.LogGeneralizedBinomial
	return math.Exp(ways(marked, count) + ways(population-marked, drawn-count) - ways(population, drawn))
}

func TestHypergeometricDraws(t *testing.T) {
	f, random := newLogFactorials(nil, 5000), rng.New(rng.Key{1})
	for name, c := range map[string][3]int{
		"small": {10, 4, 5}, "forced overlap": {20, 17, 15}, "rare": {5000, 3, 900}, "wide": {5000, 2000, 1500},
	} {
		counts, want := map[int]int{}, map[int]float64{}
		for range 20_000 {
			counts[f.hypergeometric(&random, c[0], c[1], c[2])]++
		}
		for count := max(0, c[1]+c[2]-c[0]); count <= min(c[1], c[2]); count++ {
			want[count] = hypergeometricProb(float64(c[0]), float64(c[1]), float64(c[2]), float64(count))
		}
		check.Histogram(t, name, counts, want)
	}
}

// The terms count(count−1) count pairs in one cell. Two rows share a column with a known probability.
func TestRandomTablesHaveTheirMargins(t *testing.T) {
	rows, columns, terms := []int32{5, 20, 15}, []int32{10, 3, 8, 19}, make([]int64, 41)
	for count := range terms {
		terms[count] = int64(count * (count - 1))
	}
	f, random, sums := newLogFactorials(nil, 40), rng.New(rng.Key{2}), make(row, 5000)
	for i := range sums {
		left := slices.Clone(columns)
		sums[i] = float64(f.randomTable(nil, &random, rows, left, terms))
		if !slices.Equal(left, make([]int32, 4)) {
			t.Fatalf("the columns have %v left", left)
		}
	}
	mean, deviation := stat.MeanStdDev(sums, nil)
	check.Near(t, "pairs", mean, (20+380+210)*(90+6+56+342)/(40*39.), check.Sigmas*deviation/math.Sqrt(5000))
}

func TestDenseHistoriesMatchTheSparseOnes(t *testing.T) {
	text := func(x int) string { return fmt.Sprint(x) }
	for name, c := range map[string]struct{ sources, targets, history, late int }{
		"bits": {2, 2, 4, 0}, "unequal": {5, 3, 2, 0}, "constant source": {1, 3, 3, 0}, "constant": {1, 1, 1, 0},
		"a late wide symbol": {2, 2, 1, 9}, "a late negative one": {2, 2, 1, -1},
	} {
		x, y := symbols(1, 5000, c.sources), symbols(2, 5000, c.targets)
		for i := 3; i < len(x); i += 3 {
			y[i] = x[i-c.history%3] % c.targets
		}
		y[4500] = c.late
		for e := range ChaoShen + 1 {
			want := must(TransferEntropy(apply(x, text), apply(y, text), c.history, e))
			check.Near(t, name, must(TransferEntropy(x, y, c.history, e)), want, 1e-13)
		}
	}
}

func TestCountingRefusesSamplesThatAreNearlyAllDistinct(t *testing.T) {
	reals, x, y := check.Uniforms(1, 1000), symbols(2, 1000, 4), symbols(3, 1000, 4)
	for advice, errs := range map[string][]error{
		"NeighborEntropy": {check.Err(SampleEntropy(reals, ChaoShen)), check.Err(SampleEntropyEstimate(reals))},
		"KSG": {
			check.Err(SampleMutualInformation(reals, x, PlugIn)), check.Err(SampleMutualInformationEstimate(x, reals)),
			check.Err(SampleMutualInformation(symbols(4, 9000, 256), symbols(5, 9000, 256), MillerMadow)),
			check.Err(PermutationTest(background, x, reals, 9, nil, nil)),
		},
		"NeighborTransferEntropy": {check.Err(TransferEntropy(reals, reals, 1, PlugIn))},
		"shorter history": {
			check.Err(TransferEntropy(x, y, 3, MillerMadow)), check.Err(TransferEntropyEstimate(x, y, 3)),
		},
	} {
		for i, err := range errs {
			if !errors.Is(err, stochastic.ErrInvalid) || !strings.Contains(err.Error(), advice) {
				t.Errorf("%s, case %d: %v", advice, i, err)
			}
		}
	}
}

func TestJackknifeMatchesLeavingEachSampleOut(t *testing.T) {
	const n = 60
	x, y := symbols(1, n, 6), symbols(2, n, 3)
	h := func(x, y []int) float64 {
		of := func(name func(i int) string) float64 { return byDefinition(MillerMadow, len(x), name) }
		return of(func(i int) string { return fmt.Sprint(x[i]) }) +
			of(func(i int) string { return fmt.Sprint(y[i]) }) -
			of(func(i int) string { return fmt.Sprint(x[i], y[i]) })
	}
	pseudovalues := make(row, n)
	for i := range pseudovalues {
		pseudovalues[i] = n*h(x, y) - (n-1)*h(slices.Concat(x[:i], x[i+1:]), slices.Concat(y[:i], y[i+1:]))
	}
	mean, deviation := stat.MeanStdDev(pseudovalues, nil)
	got := must(SampleMutualInformationEstimate(x, y))
	check.Near(t, "the value", got.Value, mean, 1e-12)
	check.Near(t, "the error", got.StdErr, math.Hypot(deviation/math.Sqrt(n), mean-h(x, y)), 1e-12)
	// A second symbol with a chance of 1/100 goes unseen in over a third of such samples.
	if _, hi := must(SampleEntropyEstimate(make([]int, 100))).Interval(0.95); !(hi > must(BinaryEntropy(0.01))) {
		t.Errorf("100 equal symbols rule out an entropy over %v", hi)
	}
	for name, x := range map[string][]int{"constant": make([]int, 100), "balanced": slices.Repeat([]int{0, 1}, 50)} {
		if lo, hi := must(SampleEntropyEstimate(x)).Interval(0.95); !(lo < hi && hi-lo < 1) {
			t.Errorf("%s: the interval is from %v to %v", name, lo, hi)
		}
	}
}
