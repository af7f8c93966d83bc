package infotheory

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/check"
)

func drawn(n, d int, draw func() float64) mat.Matrix {
	return mat.NewDense(n, d, apply(make(row, n*d), func(float64) float64 { return draw() }))
}

// The balls alone miss each of these by more than its tolerance. One estimate scatters by under a sixth of
// the divergence, so five standard errors of the mean of 16 are a fifth of it.
func TestDivergenceMakesUpForTheBalls(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	const n, repeats = 1000, 16
	random := rand.New(rand.NewPCG(1, 2))
	for name, c := range map[string]struct {
		d        int
		mean, sd float64
	}{
		"twice as wide":            {1, 0, 2},
		"wider in five variables":  {5, 0, 1.3},
		"shifted in ten variables": {10, 0.5, 1},
	} {
		p, sum, answered := func() float64 { return c.mean + c.sd*random.NormFloat64() }, 0.0, 0
		for range repeats {
			bits, err := NeighborDivergence(drawn(n, c.d, p), drawn(n, c.d, random.NormFloat64), 3)
			sum, answered = sum+bits, answered+btoi(err == nil)
		}
		check.AtLeast(t, name, answered, repeats, 0.95)
		want := float64(c.d) * ((c.sd*c.sd+c.mean*c.mean-1)/2 - math.Log(c.sd)) / math.Ln2
		check.Near(t, name, sum/float64(answered), want, want/5)
	}
}

// A chequerboard has nearly the mean and the covariance of its square, so only the balls can see it.
func TestDivergenceThatNoDiscriminantShows(t *testing.T) {
	const n = 2000
	random := rand.New(rand.NewPCG(3, 4))
	p := mat.NewDense(n, 2, nil)
	for i := range n { // the black squares of a board of 4 × 4
		x, y := random.IntN(4), 2*random.IntN(2)
		p.SetRow(i, row{(float64(x) + random.Float64()) / 4, (float64(y+x%2) + random.Float64()) / 4})
	}
	got := must(Neighbors{K: 3}.DivergenceEstimate(p, drawn(n, 2, random.Float64)))
	if !(math.Abs(got.Value-1) < 3*got.StdErr && got.StdErr < 0.3) {
		t.Errorf("%v; want 1 bit", got)
	}
}

func TestDivergenceBeyondTheSampleIsAnError(t *testing.T) {
	const n = 1000
	random := rand.New(rand.NewPCG(5, 6))
	normal, uniform := random.NormFloat64, random.Float64
	among := func(values ...float64) func() float64 {
		return func() float64 { return values[random.IntN(len(values))] }
	}
	for name, c := range map[string]struct {
		d    int
		p, q func() float64
	}{
		"five deviations apart":      {1, func() float64 { return 5 + normal() }, normal},
		"far apart in six variables": {6, func() float64 { return 2 + normal() }, normal},
		"a Cauchy tail":              {1, func() float64 { return normal() / normal() }, normal},
		"a wider support":            {1, func() float64 { return 1.1 * uniform() }, uniform},
		"narrower than a gap":        {1, func() float64 { return normal() / 1e4 }, normal},
		"disjoint symbols":           {1, among(1), among(0)},
		"a symbol that q lacks":      {1, among(0, 1, 2, 3), among(0, 1, 3)},
		"a pair of symbols likewise": {2, among(0, 1, 2), among(0, 2)},
	} {
		p, q := drawn(n, c.d, c.p), drawn(n, c.d, c.q)
		bits, err := NeighborDivergence(p, q, 3)
		check.Wraps(t, fmt.Sprint(name, ": ", bits), stochastic.ErrNoConvergence, err)
		check.Wraps(t, name, stochastic.ErrNoConvergence, check.Err(Neighbors{K: 3}.DivergenceEstimate(p, q)))
	}
}

func TestEqualDistributionsAreNotRefused(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for name, draw := range map[string]func() float64{
		"normal":  random.NormFloat64,
		"symbols": func() float64 { return float64(random.IntN(3)) },
	} {
		for _, c := range []struct{ n, m, d, k int }{
			{5, 5, 1, 1}, {12, 12, 2, 3}, {30, 30, 1, 3}, {30, 30, 3, 3},
			{20, 300, 2, 3}, {300, 20, 2, 3}, {60, 60, 1, 40},
		} {
			const runs = 100
			answered := 0
			for range runs {
				_, err := NeighborDivergence(drawn(c.n, c.d, draw), drawn(c.m, c.d, draw), c.k)
				answered += btoi(err == nil)
			}
			check.AtLeast(t, fmt.Sprintf("%s, %+v", name, c), answered, runs, 0.99)
		}
	}
}

// Each case lies well inside or outside one limit of what is answered.
func TestTheLimitsOfDivergence(t *testing.T) {
	const runs = 40
	random := rand.New(rand.NewPCG(9, 10))
	shifted := func(by float64) func() float64 { return func() float64 { return by + random.NormFloat64() } }
	orZero := func(draw func() float64) func() float64 {
		return func() float64 { return draw() * float64(random.IntN(2)) }
	}
	below := func(n int) func() float64 { return func() float64 { return float64(random.IntN(n)) } }
	for name, c := range map[string]struct {
		n, d     int
		p, q     func() float64
		answered bool
	}{
		"a small sample":         {40, 1, shifted(1), shifted(0), true},
		"fewer symbols":          {200, 2, below(2), below(4), true},
		"an atom beside a shift": {400, 1, orZero(shifted(1.5)), orZero(shifted(0)), true},
		"3.7 deviations apart":   {1000, 1, shifted(3.7), shifted(0), false},
	} {
		right := 0
		for range runs {
			_, err := NeighborDivergence(drawn(c.n, c.d, c.p), drawn(c.n, c.d, c.q), 3)
			right += btoi((err == nil) == c.answered)
		}
		check.AtLeast(t, name, right, runs, 0.98)
	}
}

func TestDivergenceOfASampleFromItself(t *testing.T) {
	random := rand.New(rand.NewPCG(11, 12))
	for name, p := range map[string]mat.Matrix{
		"one variable":   drawn(50, 1, random.NormFloat64),
		"five variables": drawn(50, 5, random.NormFloat64),
		"symbols":        drawn(50, 2, func() float64 { return float64(random.IntN(2)) }),
		"constants":      mat.NewDense(9, 3, nil),
	} {
		check.Near(t, name, must(NeighborDivergence(p, p, 3)), 0, 1e-12)
	}
}

func TestSmallSamplesThatDoNotMeetAreRefused(t *testing.T) {
	p, q := check.Uniforms(1, 10), apply(check.Uniforms(2, 10), func(x float64) float64 { return x + 100 })
	_, err := NeighborDivergence(columnsOf(p), columnsOf(q), 3)
	check.Wraps(t, "ten rows", stochastic.ErrNoConvergence, err)
}
