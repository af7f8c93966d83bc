package infotheory

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"

	"github.com/stochastic/stochastic/internal/alias"
	"github.com/stochastic/stochastic/internal/rng"
	"github.com/stochastic/stochastic/internal/team"
)

// Dependence is the result of a [PermutationTest].
type Dependence struct {
	Bits   float64 // the plug-in mutual information
	PValue float64 // the chance of at least so many bits, were the samples independent
}

// PermutationTest asks whether paired symbols depend on each other, by shuffling y so many times.
// If b of the shuffles show at least as much information as the data, ties included, the p-value
// is (b+1)/(permutations+1). That is valid at any size of sample, provided the pairs are
// independent of each other, as those of a time series are not. A shuffle takes time
// proportional to the length.
func PermutationTest[X, Y comparable](ctx context.Context, x []X, y []Y, permutations int, src rand.Source, settings *Settings) (Dependence, error) {
	s, run, err := settings.start(ctx, permutations)
	if err := cmp.Or(err, PlugIn.checkSamples(len(x), len(y)), fail.AtLeast("permutations", permutations, 1)); err != nil {
		return Dependence{}, err
	}
	a, b, err := encodeBoth(x, y)
	if err != nil {
		return Dependence{}, err
	}
	// With the margins fixed, the information rises with Σ count·ln count, which is added in fixed point.
	// Equal sums may differ by the rounding of each term.
	n, groups := len(x), seen(a.counts())
	terms, unit := make([]int64, n+1), float64(n)*math.Log(float64(n+1))/(1<<60)
	for count := 2; count <= n; count++ {
		terms[count] = int64(float64(count) * math.Log(float64(count)) / unit)
	}
	threshold := -int64(n) - 1<<12
	for _, count := range join(a, b).counts() {
		threshold += terms[count]
	}

	const batch = 16 // shuffles on one stream
	jobs, key := (permutations-1)/batch+1, rng.KeyFrom(src)
	shufflers := make([]shuffler, team.Limit(s.Workers, int(min(float64(jobs), float64(permutations)*float64(n)/1e5))))
	err = run.Parallel(len(shufflers), jobs, func(worker, job int, step func() bool) {
		sh, random := &shufflers[worker], rng.New(key.Child(uint64(job)))
		if sh.symbols = append(sh.symbols[:0], b.of...); sh.counts == nil {
			sh.counts = make([]int32, b.size)
		}
		for range min(batch, permutations-job*batch) {
			if sh.shuffle(&random); sh.statistic(groups, terms) >= threshold {
				sh.reached++
			}
			if !step() {
				return
			}
		}
	})
	if err != nil {
		return Dependence{}, err
	}
	reached := 0
	for _, sh := range shufflers {
		reached += sh.reached
	}
	return Dependence{PlugIn.mutual(a, b, codes{make([]int32, n), 1}), (float64(reached) + 1) / (float64(permutations) + 1)}, nil
}

type shuffler struct {
	symbols, counts []int32
	reached         int
}

func (s *shuffler) shuffle(random *rng.SFC64) {
	state, symbols := *random, s.symbols
	for i := range symbols {
		var word uint64
		state, word = state.Next()
		j, _ := alias.Pick(word, i+1)
		symbols[i], symbols[j] = symbols[j], symbols[i]
	}
	*random = state
}

// statistic deals the symbols into groups of the given sizes, and adds the terms of their counts.
func (s *shuffler) statistic(groups []float64, terms []int64) (sum int64) {
	rest, counts := s.symbols, s.counts
	for _, size := range groups {
		group := rest[:int(size)]
		rest = rest[len(group):]
		for _, symbol := range group {
			counts[symbol]++
		}
		if len(counts) <= len(group) {
			for _, count := range counts {
				sum += terms[count]
			}
			clear(counts)
			continue
		}
		for _, symbol := range group {
			sum, counts[symbol] = sum+terms[counts[symbol]], 0
		}
	}
	return sum
}
