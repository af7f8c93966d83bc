package markov

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/chains"
	"github.com/stochastic/stochastic/internal/dense"
	"github.com/stochastic/stochastic/internal/series"
	"github.com/stochastic/stochastic/internal/vec"
	"github.com/stochastic/stochastic/internal/watch"
)

// ImpliedTimescales returns the count longest relaxation times −lag/ln|λ| of the model of [FitMSM], longest first
// and in steps of the data. The lag is long enough for a Markov model once they no longer grow with it.
//
// The error bars are statistical, and do not include the bias of a lag that is too short. They come from the
// effect that each pair of values has on an eigenvalue (the delta method), summed over stretches of the data, so
// they allow for the overlap of pairs and for memory that the model lacks. They mean little for a time scale
// below the lag, or for two that lie within each other's bars. The ESS is the length of the data in time scales.
//
// It returns the errors of [FitMSMContext], and one wrapping [stochastic.ErrInvalid] unless count is at least 1 and
// less than the number of connected states.
func ImpliedTimescales[T comparable](
	ctx context.Context, sequences [][]T, lag, count int,
) ([]stochastic.Estimate, error) {
	run := watch.Bind(ctx, fail)
	values, _ := newNumbering[T](run, nil) // With no states, it has no error.
	coded, err := values.encode(sequences)
	if err := cmp.Or(err, fail.AtLeast("count", count, 1)); err != nil {
		return nil, err
	}
	codes, counts, err := countSteps(run, coded, nil, lag)
	if err != nil {
		return nil, err
	}
	f, l, err := fitMSM(run, codes, counts, lag)
	if err != nil {
		return nil, err
	}
	if count >= len(f.States) {
		return nil, fail.Invalid("count is %d; need less than %d, the number of connected states",
			count, len(f.States))
	}
	state := slices.Repeat([]int32{-1}, len(codes))
	for i, code := range f.States {
		state[code] = int32(i)
	}
	for _, sequence := range coded {
		for from, to := range run.Pieces(len(sequence)) {
			for t, code := range sequence[from:to] {
				sequence[from+t] = state[code]
			}
		}
	}
	lambda, left, right, err := f.Chain.with(run).Eigenvectors(count + 1)
	if err != nil {
		return nil, err
	}
	times, solve := make([]stochastic.Estimate, count), l.hessian()
	for k := range times {
		effect, err := l.influence(f.Chain, realParts(left[0]), realParts(right[k+1]), real(lambda[k+1]), solve)
		if err != nil {
			return nil, err
		}
		times[k] = timescale(run, math.Abs(real(lambda[k+1])), coded, lag, effect)
	}
	return unlessStopped(run, times, nil)
}

// timescale returns the estimate for an eigenvalue of the given modulus, on which each pair has the given effect.
func timescale(
	run *watch.Run, modulus float64, states [][]int32, lag int, effect func(i, j int32) float64,
) stochastic.Estimate {
	pairs, at := pairsIn(states, lag), 0
	deviations := make([]float64, min(1024, (pairs-1)/lag+1))
	perPair := float64(len(deviations)) / float64(pairs)
	for _, sequence := range states {
		for t := lag; t < len(sequence) && chains.Live(run, at); t++ {
			if i, j := sequence[t-lag], sequence[t]; i >= 0 && j >= 0 {
				deviations[int(float64(at)*perPair)] += effect(i, j)
			}
			at++
		}
	}
	spread, time := series.Correlated(deviations), float64(lag)/math.Abs(math.Log(modulus))
	e := stochastic.Estimate{Value: time, StdErr: math.Inf(1), ESS: float64(pairs) / max(time, float64(lag))}
	if modulus > 0 && modulus < 1 {
		e.StdErr = spread.StdErr * time * time / (float64(lag) * modulus)
		// What is known of a slow process comes from its round trips, and one takes at least four time scales.
		e.DoF = min(spread.DoF, max(1, e.ESS/4))
	}
	return e
}

// influence returns the derivative of an eigenvalue of the fitted chain by each count, given its right
// eigenvector r, with Σπᵢrᵢ² = 1.
//
// A change of the flux between i and j moves it by gᵢⱼ = rᵢrⱼ − λ(rᵢ² + rⱼ²)/2. A count changes its own flux
// at once, and all others through v, which one solution with the Hessian accounts for.
func (l *likelihood) influence(
	c *Chain, pi, r []float64, lambda float64, solve func([]float64) ([]float64, error),
) (func(i, j int32) float64, error) {
	g := func(i, j int) float64 { return r[i]*r[j] - lambda*(r[i]*r[i]+r[j]*r[j])/2 }
	byV := make([]float64, len(r))
	c.p.Each(l.run, func(i, j int, p float64) { byV[i] += 2 * pi[i] * p * g(i, j) * l.share(i, j) })
	z, err := solve(byV)
	if err != nil {
		return nil, err
	}
	effects := l.counts.Map(l.run, func(i, j int, _ float64) float64 {
		return 2*g(i, j)*l.share(i, j)*pi[i]/l.totals[i] - l.share(j, i)*(z[i]-z[j])
	})
	if n := float64(effects.N); n <= chains.MaxDense && n*n <= vec.Sum(l.totals) {
		table := dense.New(effects.N, effects.N) // It is no larger than the data, and saves a search for each pair.
		l.counts.Each(l.run, func(i, j int, _ float64) { table.Row(i)[j] = effects.At(i, j) })
		return func(i, j int32) float64 { return table.Data[int(i)*table.Stride+int(j)] }, nil
	}
	return func(i, j int32) float64 { return effects.At(int(i), int(j)) }, nil
}
