package markov

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/rng"
	"github.com/stochastic/stochastic/internal/series"
	"github.com/stochastic/stochastic/internal/stored"
	"github.com/stochastic/stochastic/internal/watch"
	"github.com/stochastic/stochastic/markov/internal/adaptive"
)

// Draws is the output of [SampleDensity].
type Draws struct {
	// Values[i][c][t] is coordinate i of draw t of chain c. So Values[i] suits [Mean] and [SplitRHat].
	Values [][][]float64

	Mean       []stochastic.Estimate // of each coordinate
	RHat       []float64             // the [SplitRHat] of each coordinate
	Acceptance float64               // the share of the proposals that were accepted after the warm-up
}

// SampleDensity draws real vectors by Markov chain Monte Carlo (MCMC), given only the logarithm of their density, up
// to a constant. That is −Inf outside the support. It is called from several goroutines at once, and must neither
// keep nor change x.
//
// It runs a chain from each of the starts, using them again in turn to make at least four. Scatter them if there may
// be several modes: no run can tell of a mode that no chain has found. Each chain gives so many draws, at least 4.
//
// The method is adaptive Metropolis. A draw is a sweep of random-walk steps, one along each of d directions in d
// dimensions, and for a roughly normal target it is worth a quarter of an independent sample. A burn-in (warm-up) of
// 2000 + 100d sweeps, or half the draws if that is more, learns the covariance and the size of each step. It lasts up
// to twice as long if the start is far from the bulk of the density. So the units and the correlations of the
// coordinates hardly matter, but curved ridges and funnels are slow. It suits up to about a hundred dimensions; the
// limit is 1000. Coordinates lie within ±1e150. Progress counts the sweeps.
//
// After the burn-in, steps grow with the distance from the centre, so that the chains explore heavy tails.
//
// The draws come with an error wrapping [stochastic.ErrNoConvergence] if the R-hat of a coordinate is over 1.05,
// if [Mean] distrusts its chains, joined end to end, or if a tail is too heavy for a mean (a Pareto k over 0.7), as
// a Cauchy distribution's is. In the last case only that mean is in doubt: the draws still give quantiles, and
// [Draws.Estimate] gives probabilities.
func SampleDensity(
	ctx context.Context, logDensity func(x []float64) float64, starts [][]float64, draws int,
	src rand.Source, settings *Settings,
) (Draws, error) {
	if err := cmp.Or(checkStarts(starts), fail.AtLeast("draws", draws, 4)); err != nil {
		return Draws{}, err
	}
	if logDensity == nil {
		return Draws{}, fail.Invalid("logDensity is nil")
	}
	d, chains := len(starts[0]), max(4, len(starts))
	bytes := float64(chains) * (float64(draws)*float64(8*d+64) + float64(32*d*d))
	if err := fail.Memory(bytes, "%d chains of %d draws in %d dimensions", chains, draws, d); err != nil {
		return Draws{}, err
	}
	warmUp := max(adaptive.Sweeps(d), draws/2)
	run, err := settings.start(ctx, int(min(float64(chains)*float64(warmUp+draws), math.MaxInt32)))
	if err != nil {
		return Draws{}, err
	}
	result := Draws{Values: make([][][]float64, d)}
	for i := range result.Values {
		result.Values[i] = make([][]float64, chains)
	}
	err = watch.Jobs(run, run.Cores(chains), chains, rng.KeyFrom(src), func(job *watch.Job, _ *struct{}) error {
		c, err := adaptive.New(logDensity, starts[job.Index%len(starts)], job.Key(), job.Live)
		if err != nil {
			return fail.Wrap(err)
		}
		err = c.WarmUp(warmUp, func() { job.Step() })
		for i := 0; i < d && job.Live(); i++ {
			result.Values[i][job.Index] = make([]float64, draws)
		}
		for t := 0; t < draws && err == nil && job.Step(); t++ {
			err = c.Sweep()
			for i, x := range c.X {
				result.Values[i][job.Index][t] = x
			}
		}
		job.Merge(func() { result.Acceptance += float64(c.Accepted) / float64(d) / float64(draws*chains) })
		return fail.Wrap(err)
	})
	if err != nil {
		return Draws{}, err
	}
	return result.summarise(run)
}

func checkStarts(starts [][]float64) error {
	if len(starts) == 0 || len(starts[0]) == 0 {
		return fail.Invalid("there is no start, or it has no coordinates")
	}
	if len(starts[0]) > 1000 {
		return fail.TooLarge("%d dimensions; the limit is 1000", len(starts[0]))
	}
	for c, start := range starts {
		if len(start) != len(starts[0]) {
			return fail.Invalid("start %d has %d coordinates, and start 0 has %d", c, len(start), len(starts[0]))
		}
		if i := slices.IndexFunc(start, func(x float64) bool { return !(math.Abs(x) <= 1e150) }); i >= 0 {
			return fail.Invalid("coordinate %d of start %d is %v; need a number within ±1e150", i, c, start[i])
		}
	}
	return nil
}

func (d Draws) summarise(run *watch.Run) (_ Draws, doubt error) {
	for i := 0; i < len(d.Values) && run.Live(); i++ {
		mean, rHat, err := judgeChains(run, d.Values[i])
		if err != nil && doubt == nil {
			doubt = fmt.Errorf("%w (coordinate %d)", err, i)
		}
		d.Mean, d.RHat = append(d.Mean, mean), append(d.RHat, rHat)
	}
	return unlessStopped(run, d, doubt)
}

// greatestRHat is the limit that Stan's rstan advises. The stricter 1.01 often fails by chance in many dimensions.
const greatestRHat = 1.05

// judgeChains joins chains that are past their warm-up end to end, so that a difference between them counts as a
// slow fluctuation. Judging each by itself would often distrust one of many by chance.
func judgeChains(run *watch.Run, chains [][]float64) (mean stochastic.Estimate, rHat float64, err error) {
	if err := checkRuns(chains, 4); err != nil {
		return mean, 0, err
	}
	rHat, stuck := splitRHat(run, chains)
	joined := slices.Concat(chains...)
	mean, err = Mean(joined)
	if rHat > greatestRHat && stuck == nil {
		stuck = fail.NoConvergence("the chains disagree, with an R-hat of %.3g: take more draws", rHat)
		if err == nil {
			mean = series.Distrust(mean, mean.ESS)
		}
	}
	if err := cmp.Or(stuck, err); err != nil {
		return mean, rHat, err
	}
	if err := series.CheckTails(joined, mean.ESS); err != nil {
		return series.Distrust(mean, 1), rHat, fail.Wrap(err)
	}
	return mean, rHat, nil
}

// Estimate estimates the mean of a function of the draws, such as a square or an indicator. It comes with the
// errors that [SampleDensity] has for a coordinate.
func (d Draws) Estimate(f func(x []float64) float64) (stochastic.Estimate, error) {
	if f == nil || len(d.Values) == 0 {
		return stochastic.Estimate{}, fail.Invalid("f is nil, or there are no draws")
	}
	x, runs := make([]float64, len(d.Values)), make([][]float64, len(d.Values[0]))
	for c, first := range d.Values[0] {
		if slices.ContainsFunc(d.Values, func(v [][]float64) bool { return len(v) <= c || len(v[c]) != len(first) }) {
			return stochastic.Estimate{}, fail.Invalid("the coordinates of chain %d differ in length", c)
		}
		runs[c] = make([]float64, len(first))
		for t := range first {
			for i := range x {
				x[i] = d.Values[i][c][t]
			}
			runs[c][t] = f(x)
		}
	}
	mean, _, err := judgeChains(nil, runs)
	return mean, err
}

// MarshalJSON stores an infinite R-hat as "+Inf".
func (d Draws) MarshalJSON() ([]byte, error) { return stored.Marshal(fail, d) }

// UnmarshalJSON reads what [Draws.MarshalJSON] writes.
func (d *Draws) UnmarshalJSON(data []byte) error { return stored.Unmarshal(fail, data, d) }
