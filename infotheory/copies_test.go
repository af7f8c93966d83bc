package infotheory

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/check"
)

// Each case needs one clause of the rule for repeated rows. None may lose a row: it is kept whole, or refused.
func TestRepeatsThatMayBeNoCopies(t *testing.T) {
	const n = 2000
	x, y := normals(rand.New(rand.NewPCG(1, 2)), n, 0)
	picks := symbols(5, n, n)
	bootstrap := func(x row) row { return apply(picks, func(i int) float64 { return x[i] }) }
	someRepeated := func(x row) row { return slices.Concat(x[:1000], slices.Repeat(x[:30], 5)) }
	// coded has so many copies of each of some symbols, as f codes them.
	coded := func(count, copies int, f func(int) int) (codes row) {
		for i := range count {
			codes = append(codes, float64(f(i)))
		}
		return slices.Repeat(codes, copies)
	}
	same := func(i int) int { return i }
	recoded := func(factor, count int) func(int) int { return func(i int) int { return i * factor % count } }
	for name, c := range map[string]struct {
		x, y    row
		refused bool
	}{
		"copies among many chance ties": {bootstrap(rounded(x, 0.03)), bootstrap(rounded(y, 0.03)), true},
		"many symbols in two codes":     {coded(80, 8, same), coded(80, 8, recoded(37, 80)), true},
		"few symbols in two codes":      {coded(10, 10, same), coded(10, 10, recoded(3, 10)), false},
		"a few common rows on a grid":   {someRepeated(rounded(x, 0.01)), someRepeated(rounded(y, 0.01)), false},
		"one variable twice":            {rounded(x, 0.02), rounded(x, 0.02), false},
		"180 ties against 160 steps": {
			coded(30, 4, same), coded(30, 4, func(i int) int { return max(i/2, i-10) * 7 % 20 }), false,
		},
	} {
		kept, err := newFrame(nil, slices.Clone(c.x), slices.Clone(c.y)).withoutCopies(nil)
		if c.refused {
			check.Wraps(t, name, stochastic.ErrInvalid, err)
		} else if err != nil || kept.length() != len(c.x) {
			t.Errorf("%s: not all %d rows are kept: %v", name, len(c.x), err)
		}
	}
}

func TestHeapsAndPointMassesLoseNoRow(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	// heaped rounds a share of the values to a multiple of one of some steps, and the others to a whole number.
	heaped := func(x, share float64, steps ...float64) float64 {
		step := 1.0
		if random.Float64() < share {
			step = steps[random.IntN(len(steps))]
		}
		return step * math.Round(x/step)
	}
	normal := func(mean, sd float64) float64 { return mean + sd*random.NormFloat64() }
	income := func() float64 { return math.Exp(normal(10, 0.6)) }
	orZero := func(share, x float64) float64 { return x * float64(btoi(random.Float64() >= share)) }
	for name, draw := range map[string]func() row{
		"weights":                func() row { return row{heaped(normal(170, 35), 0.7, 5)} },
		"weights in other units": func() row { return row{0.45359237 * heaped(normal(170, 35), 0.7, 5)} },
		"incomes":                func() row { return row{heaped(income(), 0.5, 1000)} },
		"heaps of three sizes":   func() row { return row{heaped(income(), 0.9, 100, 1000, 5000)} },
		"a few zeros":            func() row { return row{orZero(0.02, income())} },
		"incomes and claims":     func() row { return row{heaped(income(), 0.5, 1000), orZero(0.9, income())} },
		"people who round both": func() row {
			share := float64(random.IntN(2))
			return row{heaped(normal(45, 15), share, 5), heaped(normal(170, 25), share, 5)}
		},
	} {
		for _, n := range []int{400, 2000} {
			columns := make([]row, len(draw()))
			for range n {
				for v, x := range draw() {
					columns[v] = append(columns[v], x)
				}
			}
			if kept, err := newFrame(nil, columns...).withoutCopies(nil); err != nil || kept.length() != n {
				t.Errorf("%s: not all %d rows are kept: %v", name, n, err)
			}
		}
	}
}

func TestAnAtomKeepsItsShareAmongCopies(t *testing.T) {
	x := slices.Concat(slices.Repeat(check.Uniforms(1, 200), 3), make(row, 600))
	kept := must(newFrame(nil, x).withoutCopies(nil))
	if zeros, _ := slices.BinarySearch(kept[0].sorted, 1e-300); zeros != 200 || kept.length() != 400 {
		t.Errorf("%d of the %d rows kept are 0; want 200 of 400", zeros, kept.length())
	}
}
