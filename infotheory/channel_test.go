package infotheory

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/check"
	"github.com/stochastic/stochastic/internal/dense"
	"github.com/stochastic/stochastic/internal/vec"
)

var rounds = flag.Int("rounds", 12, "how many random problems of each kind to solve")

func brackets(t *testing.T, name string, c Capacity, want float64) {
	t.Helper()
	if !(c.Bits <= want && want <= c.Bits+c.Gap && c.Gap <= 1e-9) {
		t.Errorf("%s: capacity %.15g + %.3g, want %.15g", name, c.Bits, c.Gap, want)
	}
}

func table(n, m int, entry func(x, y int) float64) dense.Matrix {
	w := dense.New(n, m)
	for i := range w.Data {
		w.Data[i] = entry(i/m, i%m)
	}
	return w
}

// kinds returns matrices of weights that are hard in different ways. Each row has a positive entry.
func kinds(random *rand.Rand, n, m int) map[string]dense.Matrix {
	width, faint := math.Pow(10, -2.5*random.Float64()), math.Pow(10, -1-6*random.Float64())
	base := table(3, m, func(_, _ int) float64 { return random.ExpFloat64() })
	all := map[string]dense.Matrix{}
	for _, kind := range []struct {
		name  string
		entry func(x, y int) float64
	}{
		{"dense", func(_, _ int) float64 { return random.Float64() }},
		{"spiky", func(_, _ int) float64 { return math.Pow(random.Float64(), 30) }},
		{"wild", func(_, _ int) float64 { return math.Exp(-745 * random.Float64()) }},
		{"sparse", func(_, _ int) float64 { return max(0, random.Float64()-1+2/float64(m)) }},
		{"faint", func(_, _ int) float64 { return 1 + faint*random.Float64() }},
		{"repeated", func(x, y int) float64 {
			return base.Row(x % 3)[y] * (1 + faint*faint*float64(x%2)*random.Float64())
		}},
		{"blended", func(x, y int) float64 { return base.Row(0)[y]*float64(x) + base.Row(1)[y]*float64(n-x) }},
		{"gaussian", func(x, y int) float64 {
			return math.Exp(-math.Pow((float64(x)/float64(n)-float64(y)/float64(m))/width, 2))
		}},
		{"private", func(x, y int) float64 { // Poor inputs alone reach some outputs.
			switch {
			case y < 2 && (x == y || x > 1):
				return 1
			case x == y:
				return math.Pow(random.Float64(), 4)
			}
			return 0
		}},
		{"lopsided", func(x, y int) float64 { return float64(min(x, 1) ^ min(y, 1) ^ 1) }},
	} {
		w := table(n, m, kind.entry)
		for x := range n {
			if slices.Max(w.Row(x)) < 1e-300 {
				w.Row(x)[x%m] = 1
			}
		}
		all[kind.name] = w.NormalizeRows()
	}
	return all
}

// bounds returns the information of an input and the greatest divergence of a row, by their definitions.
func bounds(w dense.Matrix, input row) (lower, upper float64) {
	var q mat.VecDense
	q.MulVec(w.Gonum().T(), mat.NewVecDense(len(input), input))
	for x, p := range input {
		divergence := 0.0
		for y, entry := range w.Row(x) {
			if entry > 1e-290 {
				divergence += entry * (math.Log2(entry) - math.Log2(q.AtVec(y)))
			}
		}
		upper = max(upper, divergence)
		if p > 0 {
			lower += p * divergence
		}
	}
	return lower, upper
}

func TestCapacityIsCertified(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	shapes := [][2]int{{1, 1}, {1, 5}, {5, 1}, {1500, 3}, {3, 1500}, {300, 20}, {100, 110}}
	for range *rounds {
		shapes = append(shapes, [2]int{2 + random.IntN(1+random.IntN(90)), 2 + random.IntN(1+random.IntN(90))})
	}
	for _, shape := range shapes {
		for name, w := range kinds(random, shape[0], shape[1]) {
			c, err := must(NewChannel(w.Gonum())).Capacity(background, nil)
			lower, upper := bounds(w, c.Input)
			if err != nil || !(c.Bits <= lower+1e-15 && upper <= c.Bits+c.Gap && c.Gap <= 1e-9) {
				t.Errorf("%s %v: %.15g + %.3g, %v; its input gives %.15g to %.15g",
					name, shape, c.Bits, c.Gap, err, lower, upper)
			}
		}
	}
}

func TestCapacityMatchesClosedForms(t *testing.T) {
	for _, f := range []float64{0, 1e-300, 1e-9, 0.15, 0.5, 0.999, 1} {
		brackets(t, "symmetric", must(must(NewBinarySymmetric(f)).Capacity(background, nil)), 1-must(BinaryEntropy(f)))
		brackets(t, "erasure", must(must(NewErasure(f)).Capacity(background, nil)), 1-f)
		brackets(t, "Z", must(must(NewZ(f)).Capacity(background, nil)), math.Log1p((1-f)*math.Pow(f, f/(1-f)))/math.Ln2)
	}
	c := must(must(NewChannel(rows(row{1, 0}, row{0.5, 0.5}, row{0, 1}))).Capacity(background, nil))
	check.AllClose(t, "the input with a useless symbol", c.Input, row{0.5, 0, 0.5}, 1e-9)
}

func TestWorkersDoNotChangeTheResult(t *testing.T) {
	x := symbols(1, 3000, 4)
	test := func(workers int) Dependence {
		settings := &Settings{Workers: workers}
		return must(PermutationTest(background, x, symbols(2, 3000, 3), 200, stochastic.NewSource(1), settings))
	}
	if test(1) != test(2) {
		t.Errorf("%v, then %v", test(1), test(2))
	}
	if !testing.Short() {
		c := must(NewChannel(randomChannel(530, 530)))
		if !reflect.DeepEqual(must(c.Capacity(background, &Settings{Workers: 1})), must(c.Capacity(background, nil))) {
			t.Error("the capacities differ")
		}
	}
}

func TestAnEarlyStopKeepsItsBounds(t *testing.T) {
	c := must(NewChannel(randomChannel(40, 30)))
	want := must(c.Capacity(background, nil)).Bits
	ctx, cancel := context.WithCancel(background)
	defer cancel()
	for sentinel, s := range map[error]*Settings{
		context.Canceled:            {Progress: func(_, _ int) { cancel() }},
		stochastic.ErrNoConvergence: {Tolerance: 1e-30},
	} {
		got, err := c.Capacity(map[bool]context.Context{true: ctx, false: background}[s.Progress != nil], s)
		if !errors.Is(err, sentinel) || !(got.Bits <= want+1e-9 && want <= got.Bits+got.Gap) {
			t.Errorf("%v + %v, %v; want %v, %v", got.Bits, got.Gap, err, want, sentinel)
		}
	}
}

func TestChannelsTransmitAndCascade(t *testing.T) {
	c := must(must(NewBinarySymmetric(0.1)).Cascade(must(NewErasure(0.25))))
	check.AllClose(t, "the cascade", c.Matrix().RawRowView(1), row{0.075, 0.675, 0.25}, 1e-15)
	sent, counts := slices.Repeat([]int{1}, 50_000), map[int]int{}
	if err := c.Transmit(sent, sent, stochastic.NewSource(1)); err != nil {
		t.Fatal(err)
	}
	for _, y := range sent {
		counts[y]++
	}
	check.Histogram(t, "the outputs", counts, map[int]float64{0: 0.075, 1: 0.675, 2: 0.25})
	rare := must(NewChannel(rows(row{1, 0}, row{1, 1e-200}, row{1, 3e-200})))
	check.AllClose(t, "a rare posterior", must(rare.Posterior(row{1, 1e-200, 1e-200}, 1)), row{0, 0.25, 0.75}, 1e-15)
}

// rate calls RateDistortion, and checks that its channel does what it claims.
func rate(t *testing.T, name string, source row, distortion dense.Matrix, limit float64) Rate {
	t.Helper()
	r, err := RateDistortion(background, source, distortion.Gonum(), limit, nil)
	if err != nil {
		t.Errorf("%s at %v: %v", name, limit, err)
		return r
	}
	mean, w := 0.0, r.Channel.Matrix()
	for x, p := range source {
		mean += p * vec.Dot(w.RawRowView(x), distortion.Row(x))
	}
	bits := must(r.Channel.MutualInformation(source))
	if !(bits <= r.Bits+1e-25 && bits >= r.Bits-r.Gap && mean <= limit*(1+1e-12) && r.Gap <= 1e-9) {
		t.Errorf("%s at %v: %v − %v bits, but the channel has %v bits and the distortion %v",
			name, limit, r.Bits, r.Gap, bits, mean)
	}
	return r
}

func TestRateDistortionMatchesClosedForms(t *testing.T) {
	h := func(p float64) float64 { return must(BinaryEntropy(p)) }
	for _, scale := range []float64{1, 1e-200, 1e200} {
		hamming := func(n int) dense.Matrix {
			return table(n, n, func(x, y int) float64 { return scale * float64(min(x^y, 1)) })
		}
		erasing := dense.CopyOf(rows(row{0, 1e30 * scale, scale}, row{1e30 * scale, 0, scale})) // a straight line
		for _, d := range []float64{0, 1e-100, 1e-12, 1e-4, 0.1, 0.2999999, 0.3, 0.7} {
			for name, c := range map[string]struct {
				source     row
				distortion dense.Matrix
				want       float64
			}{
				"coin":    {row{0.7, 0.3}, hamming(2), h(0.3) - h(min(d, 0.3))},
				"die":     {append(vec.Constant(6, 1./6), 0), hamming(7), math.Log2(6) - h(d) - d*math.Log2(5)},
				"erasure": {row{0.5, 0.5}, erasing, 1 - d},
			} {
				if r := rate(t, name, c.source, c.distortion, d*scale); !(r.Bits-r.Gap <= c.want && c.want <= r.Bits) {
					t.Errorf("%s at %v times %v: %.15g − %.3g, want %.15g", name, d, scale, r.Bits, r.Gap, c.want)
				}
			}
		}
	}
}

func TestRateDistortionInSubnormalUnits(t *testing.T) {
	const unit = 0x1p-1040
	hamming := dense.CopyOf(rows(row{0, unit}, row{unit, 0}))
	got := must(RateDistortion(background, row{0.5, 0.5}, hamming.Gonum(), unit/8, nil))
	check.Near(t, "the rate", got.Bits, 1-must(BinaryEntropy(0.125)), 1e-9)
}

func TestRateDistortionConvergesOnHardSources(t *testing.T) {
	seeds := []uint64{27} // This one needs the steps to backtrack.
	for seed := range uint64(*rounds / 4) {
		seeds = append(seeds, seed)
	}
	for _, seed := range seeds {
		random := rand.New(rand.NewPCG(seed, 4))
		n, m := 2+random.IntN(30), 2+random.IntN(30)
		sources := kinds(random, 1, n)
		for name, d := range kinds(random, n, m) {
			for x := range d.Data {
				d.Data[x] = 1 - d.Data[x]
			}
			for _, kind := range []string{"dense", "spiky", "wild", "sparse"} {
				source, least, most := sources[kind].Data, 0.0, slices.Min(dense.Product(nil, sources[kind], d).Data)
				for x, p := range source {
					least += p * slices.Min(d.Row(x))
				}
				name := fmt.Sprintf("seed %d, %s distortions, %s source", seed, name, kind)
				rate(t, name, source, d, least+(most-least)*float64(n*m%7)/7)
			}
		}
	}
}
