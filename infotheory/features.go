package infotheory

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/stochastic/stochastic/internal/dense"
	"github.com/stochastic/stochastic/internal/team"
	"github.com/stochastic/stochastic/internal/watch"
)

// Feature is a column in a ranking by [Neighbors.RankFeatures].
type Feature struct {
	Column    int
	Relevance float64 // its mutual information with the target, in bits
	// Gain is the least that it tells about the target, in bits, alone or given any one column before it.
	// For a column that is chosen for its synergy with another, that other is given as well.
	Gain float64
}

// RankFeatures selects so many columns that tell about a target and do not repeat each other, best first, by
// conditional mutual information maximisation (CMIM), as in Fleuret (2004), "Fast binary feature selection with
// conditional mutual information". Each is the column with the greatest [Feature.Gain], so a copy of an earlier column
// comes among the useless ones, whose gains are noise near 0. The columns and the target may be continuous, discrete
// or mixed, as in [NeighborInformation].
//
// Two columns may tell more together than apart, as the inputs of an exclusive or do. Every pair is screened for that
// on its quartiles. Such a pair is chosen as one, by the lesser gain of its columns, if there is room for both.
// Three or more columns that tell only together are not found.
//
// It takes one [KSG] for each column, and at most a few conditional estimates for each column and each earlier
// choice. Far fewer are needed while the best columns stand out. The screening takes time proportional to the square
// of the number of columns, and dominates from some hundreds. Only memory limits that number.
func (e Neighbors) RankFeatures(features mat.Matrix, target []float64, count int) ([]Feature, error) {
	n, d := dense.Dims(features)
	switch {
	case d < 1:
		return nil, fail.Invalid("features is nil or empty")
	case n != len(target):
		return nil, fail.Invalid("features has %d rows and the target has %d values", n, len(target))
	case count < 1 || count > d:
		return nil, fail.Invalid("the count is %d; need from 1 to the %d columns", count, d)
	}
	cores := e.run.WithWorkers(max(0, e.Workers)).Cores(d)
	run, err := e.start(4, min(d, math.MaxInt/2)+1+2*cores, n) // Each core's trees take as much as two variables.
	if err := cmp.Or(err, fail.Finite("target", target)); err != nil {
		return nil, err
	}
	columns, err := readColumns(run, "features", features)
	if err != nil {
		return nil, err
	}
	sample, err := e.sample(run, append(columns, slices.Clone(target)))
	if err != nil {
		return nil, err
	}
	ranking := rankFeatures(run, e.K, sample.score(run), sample.synergies(run), count)
	if err := run.Err(); err != nil {
		return nil, err
	}
	return ranking, nil
}

// candidate is one column, or a pair of which each is given the other.
type candidate struct {
	columns  []int   // those that are not yet chosen
	given    []int   // the one of a pair that is
	gain     float64 // the least of the columns, as far as they are compared
	compared int     // with so many of: nothing, the first choice, the second... The others can only lower the gain.
}

// rankFeatures ranks the variables by what they tell about the last one, alone or in the given pairs.
func rankFeatures(run *watch.Run, k int, all []scored, pairs [][2]int, count int) (chosen []Feature) {
	d := len(all) - 1
	bits := func(run *watch.Run, column int, given ...int) float64 {
		var conditions []scored
		for _, v := range slices.Compact(given) {
			conditions = append(conditions, all[v])
		}
		return max(0, conditionalInformation(run, k, all[column:column+1], all[d:], conditions)) / math.Ln2
	}
	candidates, relevance, serial := make([]candidate, d), make([]float64, d), run.Serial()
	workers := team.New(run.Cores(min(d, len(all[d].scores)*d/8192))) // Each has a millisecond of work.
	workers.Do(d, team.Func(func(_, column int) {
		relevance[column] = bits(serial, column)
		candidates[column] = candidate{columns: []int{column}, gain: relevance[column], compared: 1}
	}))
	workers.Stop()
	for _, pair := range pairs {
		candidates = append(candidates, candidate{columns: pair[:], gain: math.Inf(1)})
	}
	for len(chosen) < count && run.Live() {
		var best *candidate
		for i, c := range candidates {
			if 0 < len(c.columns) && len(c.columns) <= count-len(chosen) && (best == nil || c.gain > best.gain) {
				best = &candidates[i]
			}
		}
		if best.compared > len(chosen) || best.gain == 0 {
			winners, gain := slices.Clone(best.columns), best.gain
			slices.SortStableFunc(winners, func(a, b int) int { return cmp.Compare(relevance[b], relevance[a]) })
			for _, column := range winners {
				chosen = append(chosen, Feature{column, relevance[column], gain})
				withdraw(candidates, column)
			}
			continue
		}
		for i, column := range best.columns {
			given := slices.Concat(best.columns[:i], best.columns[i+1:], best.given)
			if best.compared > 0 {
				given = append(given, chosen[best.compared-1].Column)
			}
			best.gain = min(best.gain, bits(run, column, given...))
		}
		best.compared++
	}
	return chosen
}

// withdraw takes a chosen column out of the candidates. The rest of its pair is compared anew.
func withdraw(candidates []candidate, column int) {
	for i, c := range candidates {
		if at := slices.Index(c.columns, column); at >= 0 {
			rest := slices.Delete(c.columns, at, at+1)
			candidates[i] = candidate{columns: rest, given: []int{column}, gain: math.Inf(1)}
		}
	}
}
