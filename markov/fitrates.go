package markov

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/chains"
	"github.com/stochastic/stochastic/internal/fault"
	"github.com/stochastic/stochastic/internal/series"
	"github.com/stochastic/stochastic/internal/stored"
	"github.com/stochastic/stochastic/internal/watch"
)

// FittedContinuous is a chain in continuous time, estimated from data by [FitContinuous].
type FittedContinuous[T comparable] struct {
	Chain     *Continuous // named after the values, if those print differently
	States    []T         // the value that each state stands for
	NeverLeft []int       // the states from which the data has no jump

	jumps    *Fitted[T]
	exposure []float64 // the time spent in each state
}

// FitContinuous estimates a continuous-time Markov chain (CTMC) from paths whose every jump was seen.
// Path k is in the state sequences[k][t] from times[k][t] on, and ends at its last time.
// So to record a stay that was still going on, repeat its state with the time at which the watch ended.
// The states are as for [Fit].
//
// The rate from i to j is the number of such jumps over the time spent in i, which is the maximum of the
// likelihood. A state that is never left is absorbing, with the same consequences as in Fit.
//
// It returns an error wrapping [stochastic.ErrInvalid] if times has another shape than sequences, the times
// of a path fall or are not finite, there is no jump, or a state is left but no time is spent in it.
func FitContinuous[T comparable](
	ctx context.Context, sequences [][]T, times [][]float64, states []T,
) (*FittedContinuous[T], error) {
	run := watch.Bind(ctx, fail)
	values, err := newNumbering(run, states)
	if err := cmp.Or(err, checkTimes(run, sequences, times)); err != nil {
		return nil, err
	}
	coded, err := values.encode(sequences)
	if err != nil {
		return nil, err
	}
	exposure, visited := make([]float64, len(values.values)), make([][]T, len(coded))
	for k, codes := range coded {
		visited[k] = make([]T, 0, len(codes))
		for t, i := range codes {
			if !chains.Live(run, t) {
				return nil, run.Err()
			}
			if t > 0 {
				exposure[codes[t-1]] += times[k][t] - times[k][t-1]
			}
			if t == 0 || i != codes[t-1] {
				visited[k] = append(visited[k], values.values[i])
			}
		}
	}
	if err := fail.AtLeast("the number of jumps in the sequences", pairsIn(visited, 1), 1); err != nil {
		return nil, err
	}
	jumps, err := fitChain(run, visited, values.values, 0)
	if err != nil {
		return nil, err
	}
	return newFittedContinuous(jumps, exposure)
}

func checkTimes[T any](run *watch.Run, sequences [][]T, times [][]float64) error {
	if len(times) != len(sequences) {
		return fail.Invalid("there are %d lists of times for %d sequences", len(times), len(sequences))
	}
	for k, list := range times {
		if len(list) != len(sequences[k]) {
			return fail.Invalid("times[%d] has %d entries, but sequences[%d] has %d",
				k, len(list), k, len(sequences[k]))
		}
		for t, time := range list {
			if !chains.Live(run, t) {
				return run.Err()
			}
			if !fault.IsFinite(time) || t > 0 && time < list[t-1] {
				return fail.Invalid("times[%d][%d] is %v; need finite times that never fall", k, t, time)
			}
		}
	}
	return nil
}

func newFittedContinuous[T comparable](jumps *Fitted[T], exposure []float64) (*FittedContinuous[T], error) {
	var err error
	rates := jumps.counts.Sparse(nil).Map(nil, func(i, j int, count float64) float64 {
		if err == nil && (i == j || !(exposure[i] > 0 && exposure[i] < math.Inf(1))) {
			err = fail.Invalid("state %s is left after a time of %v in all", jumps.Chain.Name(i), exposure[i])
		}
		err = cmp.Or(err, checkRate(Jump{i, j, count / exposure[i]}, maxRate))
		return count / exposure[i]
	})
	if err != nil {
		return nil, err
	}
	c := newContinuous(rates)
	c.rates.names, c.rates.index, c.rates.neverLeft = jumps.Chain.names, jumps.Chain.index, jumps.Chain.neverLeft
	return &FittedContinuous[T]{c, slices.Clone(jumps.States), slices.Clone(jumps.NeverLeft), jumps, exposure}, nil
}

// Count returns how many jumps in the data went from one state to another, or 0 if either is not a state.
func (f *FittedContinuous[T]) Count(from, to int) int {
	if f == nil {
		return 0
	}
	return f.jumps.Count(from, to)
}

// Rate returns the fitted rate of a jump, with its standard error √N/T for N jumps in a time T. The ESS is N.
//
// That gives no error to a jump that was never seen, so as in [Fitted.Prob], it is evaluated with two more.
// The error is +Inf if no time was spent in from, and the Value is NaN if either is not a state.
func (f *FittedContinuous[T]) Rate(from, to int) stochastic.Estimate {
	if f == nil || !f.jumps.has(from, to) {
		return stochastic.Estimate{Value: math.NaN(), StdErr: math.NaN()}
	}
	if from == to {
		return stochastic.Estimate{DoF: math.Inf(1)}
	}
	count, time := f.jumps.counts.At(from, to), f.exposure[from]
	e := stochastic.Estimate{Value: f.Chain.Rate(from, to), StdErr: math.Inf(1), ESS: count, DoF: math.Inf(1)}
	if time > 0 {
		e.StdErr = math.Hypot(math.Sqrt(count)/time, series.Unseen(math.Inf(1), 1/time))
	}
	return e
}

type storedRateFit[T comparable] struct {
	Jumps    *Fitted[T] `json:"jumps"` // nil for the zero value
	Exposure []float64  `json:"exposure"`
}

// rateFit stands for a FittedContinuous of any type, since they share one format.
type rateFit struct{}

var rateFitFormat = stored.NewFormat[rateFit](fail, "markov.FittedContinuous", 1)

// MarshalJSON stores the states, the counts and the time spent in each state, in a versioned form from which
// the rest follows. It fails as [Fitted.MarshalJSON] does.
func (f FittedContinuous[T]) MarshalJSON() ([]byte, error) {
	if f.jumps != nil {
		if _, err := f.jumps.MarshalJSON(); err != nil {
			return nil, err
		}
	}
	return rateFitFormat.Marshal(storedRateFit[T]{f.jumps, f.exposure})
}

// UnmarshalJSON replaces f by a stored fit.
func (f *FittedContinuous[T]) UnmarshalJSON(data []byte) error {
	if f == nil {
		return fail.Invalid("the *FittedContinuous to load into is nil")
	}
	return stored.Load(rateFitFormat, data, new(rateFit), func(s storedRateFit[T]) (*rateFit, error) {
		if s.Jumps == nil {
			*f = FittedContinuous[T]{}
			return new(rateFit), nil
		}
		if s.Jumps.counts == nil {
			return nil, fail.Invalid("the stored fit has no counts")
		}
		if err := cmp.Or(checkLength("exposure", s.Exposure, s.Jumps.counts.N),
			fail.Weights("exposure", s.Exposure)); err != nil {
			return nil, err
		}
		loaded, err := newFittedContinuous(s.Jumps, s.Exposure)
		if err == nil {
			*f = *loaded
		}
		return new(rateFit), err
	})
}
