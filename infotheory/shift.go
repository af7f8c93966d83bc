package infotheory

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"

	"github.com/stochastic/stochastic/internal/alias"
	"github.com/stochastic/stochastic/internal/fault"
	"github.com/stochastic/stochastic/internal/rng"
	"github.com/stochastic/stochastic/internal/watch"
)

// ShiftTest is the circular time-shift test of whether two stationary time series are independent. It compares
// a statistic, such as [KSG] or a transfer entropy, with its values when x is rotated by so many random shifts.
// A rotation keeps the autocorrelation of each series, which the shuffles of [PermutationTest] destroy.
//
// If b of the shifts give at least the data's value, the p-value is (b+1)/(shifts+1). The shifts are uniform
// over the n rotations, the short ones included, since leaving those out raises the false-alarm rate. So the
// p-value cannot fall much below the memory of the series over n. If shifts is n−1 or more, each rotation
// is tried once. The test is exact for independent draws, and otherwise errs only through the join of the
// two ends of x. Take out trends and seasons first. With a transfer entropy, the null hypothesis is still that
// the series are independent, and not just that nothing flows one way.
//
// The statistic may be called from several goroutines at once, and must not change its arguments. A call of it
// is not interrupted, so for long series give it ctx too, with [Neighbors.WithContext]. Its first error ends
// the test. Dependence.Bits is its value for the data.
func ShiftTest[X, Y any](
	ctx context.Context, x []X, y []Y, statistic func(x []X, y []Y) (float64, error), shifts int,
	src rand.Source, settings *Settings,
) (Dependence, error) {
	n := len(x)
	every := shifts >= n-1
	total := max(0, min(shifts, n-1))
	_, run, err := settings.start(ctx, total)
	err = cmp.Or(err, PlugIn.checkSamples(n, len(y)), fail.AtLeast("shifts", shifts, 1),
		checkBytes(n, "samples", 2*float64(n)*float64(reflect.TypeFor[X]().Size())))
	if err != nil {
		return Dependence{}, err
	}
	if statistic == nil {
		return Dependence{}, fail.Invalid("the statistic is nil")
	}
	twice := slices.Concat(x, x)
	shifted := func(shift int) (float64, error) {
		value, err := statistic(twice[shift:shift+n:shift+n], y)
		if err == nil && !fault.IsFinite(value) {
			err = fail.Invalid("the statistic is %v at a shift of %d", value, shift)
		}
		return value, err
	}
	observed, err := shifted(0)
	if err != nil {
		return Dependence{}, err
	}
	// Equal values may differ by the rounding of their sums.
	threshold, reached := observed*(1-math.Copysign(1e-12, observed)), 0
	workers := run.Cores(int(min(float64(total), float64(total)*float64(n)/1e4))) // Each has to pay for its start.
	err = watch.Jobs(run, workers, total, rng.KeyFrom(src), func(j *watch.Job, _ *struct{}) error {
		shift := j.Index + 1
		if !every {
			random := rng.New(j.Key())
			shift, _ = alias.Pick(random.Uint64(), n)
		}
		value, err := shifted(shift)
		if value >= threshold {
			j.Merge(func() { reached++ })
		}
		j.Step()
		return err
	})
	if err != nil {
		return Dependence{}, err
	}
	return Dependence{observed, float64(reached+1) / float64(total+1)}, nil
}
