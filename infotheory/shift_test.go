package infotheory

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/check"
)

// autoregression returns a stationary series of variance 1, whose successive values have this correlation.
func autoregression(random *rand.Rand, n int, correlation float64) row {
	x := row{random.NormFloat64()}
	for len(x) < n {
		x = append(x, correlation*x[len(x)-1]+math.Sqrt(1-correlation*correlation)*random.NormFloat64())
	}
	return x
}

func TestShiftTestKeepsItsLevelWhereShufflesDoNot(t *testing.T) {
	pairs := 600
	if testing.Short() {
		pairs = 150
	}
	random := rand.New(rand.NewPCG(1, 2))
	signs := func(x row) []int { return apply(x, func(x float64) int { return btoi(x > 0) }) }
	counted := func(x, y []int) (float64, error) { return SampleMutualInformation(x, y, PlugIn) }
	ksg := func(x, y row) (float64, error) { return KSG(x, y, 3) }
	var shifted, shuffled, byNeighbors, found int
	for pair := range pairs {
		x, y := autoregression(random, 500, 0.95), autoregression(random, 500, 0.95)
		shifted += btoi(must(ShiftTest(background, signs(x), signs(y), counted, 19, random, nil)).PValue <= 0.05)
		shuffled += btoi(must(PermutationTest(background, signs(x), signs(y), 19, random, nil)).PValue <= 0.05)
		if pair%5 == 0 {
			byNeighbors += btoi(must(ShiftTest(background, x[:200], y[:200], ksg, 9, random, nil)).PValue <= 0.1)
			found += btoi(must(ShiftTest(background, signs(x), signs(x), counted, 19, random, nil)).PValue <= 0.05)
		}
	}
	check.Binomial(t, "false alarms", shifted, pairs, 0.05)
	check.Binomial(t, "false alarms by KSG", byNeighbors, pairs/5, 0.1)
	check.AtLeast(t, "equal series, unless a shift is 0", found, pairs/5, math.Pow(1-1./500, 19))
	if shuffled < pairs/4 {
		t.Errorf("shuffles reject only %d of %d pairs, so the series are too easy", shuffled, pairs)
	}
}

func TestShiftTestTriesEveryRotationOfAShortSeries(t *testing.T) {
	first := func(x, _ row) (float64, error) { return x[0], nil }
	x := row{3, 1, 4, 3, 2}
	if got := must(ShiftTest(background, x, x, first, 1000, nil, nil)); got != (Dependence{3, 0.6}) {
		t.Errorf("got %+v; three of the five values are at least 3", got)
	}
	broken := errors.New("broken")
	failing := func(x, _ row) (float64, error) { return 0, map[float64]error{4: broken}[x[0]] }
	check.Wraps(t, "the statistic's error", broken, check.Err(ShiftTest(background, x, x, failing, 9, nil, nil)))
	x[1] = math.NaN()
	check.Wraps(t, "NaN", stochastic.ErrInvalid, check.Err(ShiftTest(background, x, x, first, 9, nil, nil)))
}

// A sum does not change under a rotation, but for its rounding.
func TestShiftTestCountsTiesThatRoundingParts(t *testing.T) {
	total := func(x, _ row) (sum float64, _ error) {
		for _, term := range x {
			sum += term
		}
		return sum, nil
	}
	x := row{0.1, 0.2, 0.3} // In this order the sum is 0.6000000000000001, and in another 0.6.
	check.Near(t, "the p-value", must(ShiftTest(background, x, x, total, 2, nil, nil)).PValue, 1, 0)
}
