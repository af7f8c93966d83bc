package markov

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/stochastic/stochastic/internal/compensated"
	"github.com/stochastic/stochastic/internal/dense"
	"github.com/stochastic/stochastic/internal/rng"
	"github.com/stochastic/stochastic/internal/vec"
	"github.com/stochastic/stochastic/internal/watch"
	"github.com/stochastic/stochastic/markov/internal/hmm"
)

// FitHidden learns a hidden Markov model of so many states, up to 1024, from independent sequences of the symbols
// 0 to symbols−1. The likelihood has many local maxima, so it runs the Baum-Welch algorithm some way from each of
// [Settings.Starts] random guesses, in parallel, and then finishes the best as [Hidden.Fit] does. Progress counts
// the guesses. The order of the states means nothing.
func FitHidden(
	ctx context.Context, sequences [][]int, states, symbols int, src rand.Source, settings *Settings,
) (HiddenFit[int], error) {
	data, err := startSearch(ctx, sequences, states, settings)
	if err := cmp.Or(err, fail.AtLeast("symbols", symbols, 1), checkAlphabet(states, symbols)); err != nil {
		return HiddenFit[int]{}, err
	}
	frequencies := vec.Constant(symbols, 1)
	for _, observed := range sequences {
		for _, s := range observed {
			if s >= 0 && s < symbols { // The first step reports any other.
				frequencies[s]++
			}
		}
	}
	guess := func(_ int, r *rand.Rand) emitter[int] {
		b := dense.New(states, symbols)
		for i := range b.Data {
			b.Data[i] = frequencies[i%symbols] * rng.Exponential.Draw(r)
		}
		return newCategorical(b.NormalizeRows())
	}
	return search(data, states, src, guess, func(emitter[int]) bool { return false })
}

// FitHiddenGaussian is [FitHidden] for sequences of numbers, and a Gaussian in each state. The states of the result
// are in the order of their means.
//
// A state can always raise the likelihood by shrinking onto a single value. A guess that ends so is used only if
// all of them do, as when the data really stay at one value for a while.
func FitHiddenGaussian(
	ctx context.Context, sequences [][]float64, states int, src rand.Source, settings *Settings,
) (HiddenFit[float64], error) {
	data, err := startSearch(ctx, sequences, states, settings)
	if err != nil {
		return HiddenFit[float64]{}, err
	}
	least, err := leastDeviation(data)
	if err != nil {
		return HiddenFit[float64]{}, err
	}
	values := slices.DeleteFunc(slices.Concat(sequences...), math.IsNaN)
	guess := func(index int, r *rand.Rand) emitter[float64] { return guessGaussian(values, states, index, least, r) }
	collapsed := func(e emitter[float64]) bool { return slices.Contains(mat.Col(nil, 1, e.Parameters()), least) }
	fit, err := search(data, states, src, guess, collapsed)
	if fit.Model == nil {
		return fit, err
	}
	sorted, sortErr := inOrderOfMeans(fit.Model)
	fit.Model = sorted
	return fit, cmp.Or(err, sortErr)
}

// guessGaussian spreads the means over the values as k-means++ does, so that a rare regime far from the rest is
// likely to get one. Every third guess takes them at random, and so leaves it to the deviations to differ.
// See Arthur and Vassilvitskii (2007), "k-means++: the advantages of careful seeding".
func guessGaussian(values []float64, states, index int, least float64, r *rand.Rand) *gaussian {
	sample := slices.Clone(values[:min(len(values), 1<<14)])
	for i := 0; len(sample) < len(values) && i < len(sample); i++ {
		sample[i] = values[r.IntN(len(values))]
	}
	unit := max(vec.Largest(sample), least)
	vec.Scale(1/unit, sample)
	means, gaps := make([]float64, states), vec.Constant(len(sample), math.Inf(1))
	for i := range means {
		at := r.IntN(len(sample))
		if i > 0 && index%3 != 2 {
			g := rng.New(rng.KeyFrom(r))
			at = hmm.Pick(slices.Clone(gaps), &g)
		}
		means[i] = sample[at] * unit
		for t, x := range sample {
			gaps[t] = min(gaps[t], (x-sample[at])*(x-sample[at]))
		}
	}
	spread := math.Sqrt(vec.Sum(gaps) / float64(len(sample)))
	if index%3 == 2 {
		spread = math.Sqrt(compensated.MomentsOf(sample).M2 / float64(len(sample)))
	}
	deviations := make([]float64, states)
	for i := range deviations {
		deviations[i] = max(least, unit*spread*(0.5+r.Float64()))
	}
	return newGaussian(means, deviations)
}

func inOrderOfMeans(h *Hidden[float64]) (*Hidden[float64], error) {
	b, states := h.Emissions(), len(h.start)
	order := make([]int, states)
	for i := range order {
		order[i] = i
	}
	means := mat.Col(nil, 0, b)
	vec.SortWith(nil, means, order)
	start, deviations, p := make([]float64, states), make([]float64, states), mat.NewDense(states, states, nil)
	for i, from := range order {
		start[i], deviations[i] = h.start[from], b.At(from, 1)
		for j, to := range order {
			p.Set(i, j, h.chain.Prob(from, to))
		}
	}
	chain, err := New(p)
	if err != nil {
		return nil, err
	}
	return NewHiddenGaussian(start, chain, means, deviations)
}

// startSearch checks what a fit from random guesses takes. Its run has a step for each guess, and one to finish.
func startSearch[T any](ctx context.Context, sequences [][]T, states int, settings *Settings) (*training[T], error) {
	starts := cmp.Or(cmp.Or(settings, &Settings{}).Starts, 10)
	if err := cmp.Or(fail.AtLeast("states", states, 1), fail.AtLeast("Starts", starts, 0)); err != nil {
		return nil, err
	}
	if states > 1024 || starts > 1e6 {
		return nil, fail.TooLarge("%d states and %d starts; the limits are 1024 and a million", states, starts)
	}
	run, err := settings.start(ctx, starts+1)
	if err != nil {
		return nil, err
	}
	return newTraining(run, sequences)
}

// search improves each guess until it slows down, and finishes the best.
func search[T any](
	data *training[T], states int, src rand.Source,
	guess func(index int, r *rand.Rand) emitter[T], collapsed func(emitter[T]) bool,
) (HiddenFit[T], error) {
	run, starts := data.run, data.run.Total-1
	var best HiddenFit[T]
	err := watch.Jobs(run, run.Cores(starts), starts, rng.KeyFrom(src), func(job *watch.Job, _ *struct{}) error {
		g := rng.New(job.Key())
		r, own := rand.New(&g), *data
		own.run = run.Serial()
		chain, err := guessChain(states, job.Index, r)
		if err != nil {
			return err
		}
		emit := func(int) (emitter[T], error) { return guess(job.Index, r), nil }
		h, err := newHidden(vec.Constant(states, 1/float64(states)), chain, emit)
		if err != nil {
			return err
		}
		fit, _, err := HiddenFit[T]{Model: h}.improve(&own, 300, 1e-6)
		job.Merge(func() {
			isBad := collapsed(fit.Model.emitter)
			switch {
			case best.Model == nil:
				best = fit
			case isBad != collapsed(best.Model.emitter):
				if !isBad {
					best = fit
				}
			case fit.LogLikelihood > best.LogLikelihood:
				best = fit
			}
		})
		job.Step()
		return err
	})
	if err != nil {
		return HiddenFit[T]{}, err
	}
	data.run = run.Side(0)
	best, err = best.converge(data)
	if err == nil {
		run.Report(run.Total)
	}
	return best, err
}

// guessChain returns random transitions. Every other guess mostly stays put, as regimes do.
func guessChain(states, index int, r *rand.Rand) (*Chain, error) {
	p := dense.New(states, states)
	for i := range p.Data {
		p.Data[i] = rng.Exponential.Draw(r)
	}
	for i := 0; index%2 == 0 && i < states; i++ {
		p.Row(i)[i] += 4 * float64(states)
	}
	return New(p.NormalizeRows().Gonum())
}
