package infotheory

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/mathext"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/check"
)

func normals(random *rand.Rand, n int, correlation float64) (x, y row) {
	for range n {
		z := random.NormFloat64()
		x, y = append(x, z), append(y, correlation*z+math.Sqrt(1-correlation*correlation)*random.NormFloat64())
	}
	return x, y
}

func columnsOf(columns ...row) mat.Matrix { return rows(columns...).T() }

func rounded(x row, step float64) row {
	return apply(x, func(x float64) float64 { return math.Round(x/step) * step })
}

// scoresOf returns the normal scores of values that are all distinct.
func scoresOf(x row) row {
	sorted, n := slices.Sorted(slices.Values(x)), float64(len(x))
	return apply(x, func(x float64) float64 {
		rank, _ := slices.BinarySearch(sorted, x)
		below, above := float64(rank+1), n-float64(rank)
		return math.Copysign(mathext.NormalQuantile(min(below, above)/(n+1)), below-above)
	})
}

// distancesFrom returns the sorted distances from row i to a range of rows.
func distancesFrom(i, from, to int, columns ...row) row {
	distances := make(row, to-from)
	for _, column := range columns {
		for j, x := range column[from:to] {
			distances[j] = max(distances[j], math.Abs(x-column[i]))
		}
	}
	slices.Sort(distances)
	return distances
}

func TestNeighborEstimatesMatchAFullSearch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	psi := func(n int) float64 { return mathext.Digamma(float64(n)) } // good to 1e-10
	inside := func(distances row, radius float64) int {
		count, _ := slices.BinarySearch(distances, radius)
		return count
	}
	for name, c := range map[string]struct{ n, k int }{"tiny": {5, 1}, "small": {60, 3}, "a large k": {170, 130}} {
		n, k, size := c.n, c.k, float64(c.n)
		a, b := normals(random, n, 0.9)
		u, v := normals(random, n, 0.5)
		b = apply(b, func(y float64) float64 { return math.Exp(3 * y) })
		x, y, z, w := scoresOf(a), scoresOf(b), scoresOf(u), scoresOf(v)
		pooled := []row{scoresOf(slices.Concat(a, u)), scoresOf(slices.Concat(b, v))}
		var pair, vector, conditional, entropy, divergence float64
		for i := range n {
			mass := func(radius float64, columns ...row) float64 {
				return psi(inside(distancesFrom(i, 0, n, columns...), radius))
			}
			r := distancesFrom(i, 0, n, x, y)[k]
			term := psi(k) + psi(n) - mass(r, x) - mass(r, y)
			pair += term
			entropy += 2*(psi(n)-psi(k)) - term
			entropy += math.Log(4 * distancesFrom(i, 0, n, a)[k] * distancesFrom(i, 0, n, b)[k])
			r = distancesFrom(i, 0, n, x, y, z, w)[k]
			vector += psi(k) + psi(n) - mass(r, x, z) - mass(r, y, w)
			conditional += psi(k) - mass(r, x, z, w) - mass(r, y, z, w) + mass(r, z, w)
			own, other := distancesFrom(i, 0, n, pooled...), distancesFrom(i, n, 2*n, pooled...)
			r = max(own[k], other[k-1])
			divergence += psi(n+1) - psi(n) + psi(inside(own, r)) - psi(inside(other, r)+1)
		}
		near := func(what string, got, nats float64) { check.Near(t, name+what, got, nats/size/math.Ln2, 1e-9) }
		near(" pair", must(KSG(a, b, k)), max(0, pair))
		near(" vectors", must(NeighborInformation(columnsOf(a, u), columnsOf(b, v), nil, k)), max(0, vector))
		near(" given", must(NeighborInformation(columnsOf(a), columnsOf(b), columnsOf(u, v), k)), max(0, conditional))
		near(" entropy", must(NeighborEntropy(columnsOf(a, b), k)), entropy)
		both := newFrame(nil, slices.Concat(a, u), slices.Concat(b, v)).score(nil)
		near(" divergence", newBallSearch(nil, both, n).count(nil, k, n).counted/math.Ln2, divergence)
		line, twice := newBallSearch(nil, both[:1], n), newBallSearch(nil, []scored{both[0], both[0]}, n)
		check.Near(t, name+" on a line", line.count(nil, k, n).counted, twice.count(nil, k, n).counted, 1e-12)
	}
}

func TestMonotoneMapsChangeNothing(t *testing.T) {
	x, y := normals(rand.New(rand.NewPCG(1, 2)), 500, 0.9)
	huge := apply(x, func(x float64) float64 { return x * 0x1p1022 })
	falling := apply(y, func(y float64) float64 { return math.Exp(-9 * y) })
	check.Near(t, "continuous", must(KSG(falling, huge, 3)), must(KSG(x, y, 3)), 0)
	want := must(NeighborEntropy(columnsOf(x), 3)) + 1022
	check.Near(t, "entropy", must(NeighborEntropy(columnsOf(huge), 3)), want, 1e-9)
	x, y = rounded(x, 0.3), rounded(y, 0.01)
	check.Near(t, "tied", must(KSG(apply(x, math.Exp), apply(y, math.Atan), 3)), must(KSG(x, y, 3)), 0)
}

// Each estimate is a mean of n terms. Their variance, overlaps included, is below 4 bits², so five
// standard errors are 10/√n: a false alarm less than once in a million.
func TestNeighborEstimatesSurviveTiesAndCopies(t *testing.T) {
	n := 10_000
	if testing.Short() {
		n = 2500
	}
	tolerance, random := 10/math.Sqrt(float64(n)), rand.New(rand.NewPCG(3, 4))
	x, y := normals(random, n, 0.8)
	other, _ := normals(random, n, 0)
	truth, normal := -math.Log2(0.6), math.Log2(2*math.Pi*math.E)/2
	for _, step := range []float64{1e-4, 0.01, 0.03, 0.1} { // Rounding loses at most step²/6 of the signal.
		near := func(name string, got, want float64) { check.Near(t, fmt.Sprint(name, step), got, want, tolerance) }
		a, b := rounded(x, step), rounded(y, step)
		near("both rounded to ", must(KSG(a, b, 3)), truth)
		near("one rounded to ", must(KSG(a, y, 3)), truth)
		near("independent, rounded to ", must(KSG(a, rounded(other, step), 3)), 0)
		near("entropy, rounded to ", must(NeighborEntropy(columnsOf(a), 3)), normal)
		near("joint entropy, rounded to ", must(NeighborEntropy(columnsOf(a, b), 3)), 2*normal-truth)
	}
	sign := apply(x, func(x float64) float64 { return math.Copysign(1, x) })
	check.Near(t, "a sign", must(KSG(sign, x, 3)), 1, tolerance)
	check.Near(t, "a constant", must(KSG(make(row, n), x, 3)), 0, 1e-14)
	past := apply(rounded(x, 0.01), func(x float64) float64 { return float64(btoi(x > 1.005)) })
	want := must(BinaryEntropy(math.Erfc(1.005/math.Sqrt2) / 2))
	check.Near(t, "a threshold on a grid", must(KSG(rounded(x, 0.01), past, 3)), want, tolerance)

	picks := symbols(5, n, n)
	resampled := func(x row) row { return apply(picks, func(i int) float64 { return x[i] }) }
	wider := tolerance / math.Sqrt(1-1/math.E) // That share of the rows is drawn.
	check.Near(t, "a bootstrap", must(KSG(resampled(x), resampled(y), 3)), truth, wider)
	check.Near(t, "with labels", must(KSG(resampled(sign), resampled(other), 3)), 0, wider)
	fine := func(x row) row { return resampled(rounded(x, 0.002)) }
	check.Near(t, "on a grid", must(KSG(fine(x), fine(other), 3)), 0, wider)
	check.Near(t, "its entropy", must(NeighborEntropy(columnsOf(resampled(x)), 3)), normal, wider)
	few := func(x row) row { return slices.Concat(x[:475], x[:25]) }
	check.Near(t, "a few copies", must(KSG(few(x), few(y), 3)), must(KSG(x[:475], y[:475], 3)), 0)
	tenfold := func(x row) row { return slices.Repeat(x[:500], 10) }
	check.Near(t, "ten copies", must(KSG(tenfold(x), tenfold(y), 3)), must(KSG(x[:500], y[:500], 3)), 0)
	check.Wraps(t, "ten copies on a grid", stochastic.ErrInvalid,
		check.Err(KSG(tenfold(rounded(x, 0.02)), tenfold(rounded(other, 0.02)), 3)))

	// Half of the pairs are both 0, and the others independent: they share one bit.
	for i := 0; i < n; i += 2 {
		x[i], other[i] = 0, 0
	}
	check.Near(t, "an atom", must(KSG(x, other, 3)), 1, tolerance)
	check.Near(t, "an atom among copies", must(KSG(resampled(x), resampled(other), 3)), 1, wider)
}

// People round half of their answers to a multiple of 5, so equal rows far outnumber those a step apart.
func TestHeapedValuesAreNotCopies(t *testing.T) {
	const n = 4000
	random := rand.New(rand.NewPCG(11, 12))
	x, y := normals(random, n, 0)
	reported := func(x float64) float64 {
		step := float64(1 + 4*random.IntN(2))
		return step * math.Round(15*x/step)
	}
	check.Near(t, "independent", must(KSG(apply(x, reported), apply(y, reported), 3)), 0, 10/math.Sqrt(n)) // as above
}

func TestZeroInflationDoesNotHideCopies(t *testing.T) {
	const n = 1000
	x, y := normals(rand.New(rand.NewPCG(13, 14)), n, 0)
	clipped := func(x row) row { return apply(rounded(x, 0.001), func(x float64) float64 { return max(0, x) }) }
	x, y = clipped(x), clipped(y)
	tolerance := 5 / math.Sqrt(n) // The terms of independent variables have a variance below 1 bit².
	check.Near(t, "two copies", must(KSG(slices.Repeat(x, 2), slices.Repeat(y, 2), 3)), 0, tolerance)
}

func TestFloatingPointErrorDoesNotBreakTies(t *testing.T) {
	x, y := normals(rand.New(rand.NewPCG(5, 6)), 3000, 0.6)
	for name, c := range map[string]struct{ step, mean float64 }{"fine": {0.01, 0}, "coarse": {0.7, 70}} {
		differences := func(x row) row {
			total := 0.0
			return apply(rounded(x, c.step), func(value float64) float64 {
				before := total
				total += value + c.mean
				return total - before
			})
		}
		// The noise that breaks the ties is new, and its variance is below 1 bit² a row for each estimate.
		tolerance, a, b := check.Sigmas*math.Sqrt(2./3000), rounded(x, c.step), rounded(y, c.step)
		entropy := func(x row) float64 { return must(NeighborEntropy(columnsOf(x), 3)) }
		check.Near(t, name+" entropy", entropy(differences(x)), entropy(a), tolerance)
		check.Near(t, name+" KSG", must(KSG(differences(x), differences(y), 3)), must(KSG(a, b, 3)), tolerance)
	}
	for _, x := range []row{{1, 1, 2, 3, 1e12}, {-1e30, 0, 0, 1, 2}, {1e15, 1e15, 1e15 + 1}, {0, 1, 1 + 1e-12, 2}} {
		if !slices.Equal(newVariable(nil, slices.Clone(x), false).sorted, x) {
			t.Errorf("values of %v were merged", x)
		}
	}
}

func TestTransferEntropyFindsItsLag(t *testing.T) {
	const n = 4000
	x, noise := normals(rand.New(rand.NewPCG(7, 8)), n, 0)
	y := make(row, n)
	for i := 3; i < n; i++ {
		y[i] = 0.5*y[i-1] + x[i-3] + 0.5*noise[i]
	}
	tolerance := 10 / math.Sqrt(n) // as above
	want := math.Log2(5) / 2
	check.Near(t, "at the lag", must(NeighborTransferEntropy(x, y, Lags{Source: []int{3}}, 3)), want, tolerance)
	check.Near(t, "before it", must(NeighborTransferEntropy(x, y, Lags{Source: []int{1, 2}}, 3)), 0, tolerance)
	check.Near(t, "backward", must(NeighborTransferEntropy(y, x, Lags{}, 3)), 0, tolerance)
}

// The oracle works out every gain in full, where the ranking leaves out those that cannot matter.
func TestRankFeaturesMatchesTheFullCriterion(t *testing.T) {
	const n = 400
	random := rand.New(rand.NewPCG(9, 10))
	strong, twin := normals(random, n, 0.999)
	weak, idle := normals(random, n, 0)
	target, spare := normals(random, n, 0)
	for i := range target {
		target[i] = 0.3*target[i] + 1.5*strong[i] + weak[i]
	}
	columns := []row{idle, strong, twin, weak, spare}
	sample := newFrame(nil, must(readColumns(nil, "", columnsOf(append(columns, target)...)))...)
	ranking := rankFeatures(nil, 3, sample.score(nil), nil, len(columns))
	if ranking[1].Column != 3 {
		t.Errorf("the weak column is not second in %v", ranking)
	}
	for place, chosen := range ranking {
		for _, f := range ranking[place:] {
			gain := must(KSG(columns[f.Column], target, 3))
			check.Near(t, "relevance", f.Relevance, gain, 0)
			for _, earlier := range ranking[:place] {
				given := columnsOf(columns[earlier.Column])
				gain = min(gain, must(NeighborInformation(columnsOf(columns[f.Column]), columnsOf(target), given, 3)))
			}
			if !(gain <= chosen.Gain) || f == chosen && gain != chosen.Gain {
				t.Errorf("at place %d, column %d gains %v, but the choice is %+v", place, f.Column, gain, chosen)
			}
		}
	}
}

// The columns 2 and 5 determine a part of the target together, and neither tells anything alone. Column 6 is a copy
// of 5, column 0 tells a little alone, and the rest are idle.
func TestRankFeaturesFindsPairs(t *testing.T) {
	const n = 500
	random := rand.New(rand.NewPCG(15, 16))
	digit := func(base int) func() float64 { return func() float64 { return float64(random.IntN(base)) } }
	for name, c := range map[string]struct {
		draw    func() float64
		combine func(a, b float64) float64
	}{
		"an exclusive or":  {digit(2), func(a, b float64) float64 { return math.Abs(a - b) }},
		"a sum modulo 3":   {digit(3), func(a, b float64) float64 { return math.Mod(a+b, 3) }},
		"a product's sign": {random.NormFloat64, func(a, b float64) float64 { return math.Copysign(1, a*b) }},
	} {
		features, target := mat.NewDense(n, 8, nil), make(row, n)
		for i := range n {
			x := apply(make(row, 8), func(float64) float64 { return c.draw() })
			target[i] = c.combine(x[2], x[5])
			x[0], x[6] = target[i]+random.NormFloat64(), x[5]
			features.SetRow(i, x)
		}
		var order []int
		for _, f := range must(Neighbors{K: 3}.RankFeatures(features, target, 3)) {
			order = append(order, f.Column)
		}
		if !slices.Equal(order, []int{2, 5, 0}) && !slices.Equal(order, []int{5, 2, 0}) {
			t.Errorf("%s: the order is %v; want the pair and then column 0", name, order)
		}
		if only := must(Neighbors{K: 3}.RankFeatures(features, target, 1)); len(only) != 1 || only[0].Column != 0 {
			t.Errorf("%s: with no room for the pair the choice is %v; want column 0", name, only)
		}
	}
}

func TestIdleColumnsHaveNoSynergy(t *testing.T) {
	var columns []row
	for seed := range uint64(40) {
		columns = append(columns, check.Uniforms(seed, 300))
	}
	// Of the 741 pairs, each passes a χ² with 27 degrees of freedom at 67 with a chance of 3e-5.
	if pairs := newFrame(nil, columns...).synergies(nil); len(pairs) > 3 {
		t.Errorf("the pairs %v passed", pairs)
	}
}

func TestEntropyOfTiesWithLittleRoom(t *testing.T) {
	const n = 2000
	entropy := func(x row) float64 { return must(NeighborEntropy(columnsOf(x), 3)) }
	tolerance := 10 / math.Sqrt(n) // as above
	// Eight neighbouring floats leave no room between them, unless they are shifted to 0.
	digits := apply(symbols(1, n, 8), func(i int) float64 { return 0x1p52 + float64(i) })
	check.Near(t, "at the last bit", entropy(digits), 3, tolerance)
	// One value far below forbids that shift, and the ties then stay. The result must still be finite.
	digits = apply(symbols(2, n, 100), func(i int) float64 { return 0x1p52 + float64(i) })
	if bits := entropy(append(digits, 0)); math.IsInf(bits, 0) || math.IsNaN(bits) {
		t.Errorf("with an outlier: %v bits", bits)
	}
	// One more row changes at most 2k+1 of the n terms, by a few bits each, and must not shake the others.
	x := check.Uniforms(3, n)
	check.Near(t, "with one tie", entropy(append(x, x[0])), entropy(x), 7*3./n)
}
