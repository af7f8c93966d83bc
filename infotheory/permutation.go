package infotheory

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/stochastic/stochastic/internal/alias"
	"github.com/stochastic/stochastic/internal/fault"
	"github.com/stochastic/stochastic/internal/rng"
	"github.com/stochastic/stochastic/internal/watch"
)

// Dependence is the result of a test of independence: [PermutationTest] or [ShiftTest].
type Dependence struct {
	Bits   float64 // the statistic, which for PermutationTest is the plug-in mutual information
	PValue float64 // the chance of at least so many bits, were the samples independent
}

// PermutationTest is the permutation test of whether paired symbols depend on each other. It shuffles y so many
// times. If b of the shuffles show at least as much information as the data, ties included, the p-value
// is (b+1)/(permutations+1). That is valid at any size of sample, provided the pairs are
// independent of each other. Those of a time series are not, and need [ShiftTest].
//
// A shuffle takes time proportional to the length, or to the size of the table of counts if that is far smaller.
// Where [SampleEntropy] would refuse x or y as nearly all distinct, no shuffle could differ from the data,
// and the error wraps stochastic.ErrInvalid.
func PermutationTest[X, Y comparable](
	ctx context.Context, x []X, y []Y, permutations int, src rand.Source, settings *Settings,
) (Dependence, error) {
	_, run, err := settings.start(ctx, permutations)
	err = cmp.Or(err, PlugIn.checkSamples(len(x), len(y)), fail.AtLeast("permutations", permutations, 1))
	if err != nil {
		return Dependence{}, err
	}
	const bytesEach = 28 // the codes, the terms, and the factorials or one worker's shuffle
	a, b, err := encodeBoth(run, x, y, bytesEach)
	if err != nil {
		return Dependence{}, err
	}
	n := len(x)
	observed := stratify(run, a, b, codes{make([]int32, n), 1}).contingency(run)
	if !run.Live() {
		return Dependence{}, run.Stopped(0)
	}
	const advice = "for real numbers use ShiftTest with KSG"
	err = cmp.Or(checkCoverage(observed.rows, observed.n, nearlyAll, advice),
		checkCoverage(observed.columns, observed.n, nearlyAll, advice))
	if err != nil {
		return Dependence{}, err
	}
	null := newNullTables(run, observed, b)
	threshold := -int64(n) - 1<<12 // Equal sums may differ by the rounding of each term.
	for _, count := range observed.cells {
		threshold += null.terms[int(count)]
	}

	const batch = 16 // shuffles on one stream, enough to pay for seeding it
	jobs, reached := (permutations-1)/batch+1, 0
	spare := fault.MaxBytes - bytesEach*float64(n) - countingBytes(n, float64(len(observed.cells)))
	worthwhile := min(float64(jobs), float64(permutations)*null.cost/1e5) // A worker has to pay for its start.
	workers := run.Cores(int(min(worthwhile, 1+spare/(4*float64(n+b.size)))))
	err = watch.Jobs(run, workers, jobs, rng.KeyFrom(src), func(j *watch.Job, sh *shuffler) error {
		random, count := rng.New(j.Key()), 0
		for i := range min(batch, permutations-j.Index*batch) {
			count += btoi(null.draw(run, &random, sh, i == 0) >= threshold)
			if !j.Step() {
				break
			}
		}
		j.Merge(func() { reached += count })
		return nil
	})
	if err != nil {
		return Dependence{}, err
	}
	return Dependence{observed.plugIn / math.Ln2, (float64(reached) + 1) / (float64(permutations) + 1)}, nil
}

// nullTables is the distribution of a table of counts under independence, given its margins.
type nullTables struct {
	rows, columns []int32       // the margins, without zeros
	terms         []int64       // from countTerms
	second        codes         // the sample to shuffle
	factorials    logFactorials // nil if shuffling is quicker than drawing the cells
	cost          float64       // of a table, in the time that it takes to shuffle one sample
}

func newNullTables(run *watch.Run, observed contingency, second codes) *nullTables {
	margin := func(counts []float64) (seen []int32) {
		for _, count := range counts {
			if count > 0 {
				seen = append(seen, int32(count))
			}
		}
		return seen
	}
	t := &nullTables{rows: margin(observed.rows), columns: margin(observed.columns), second: second, cost: observed.n}
	t.terms = countTerms(run, len(second.of), int(slices.Max(t.rows)))
	// Both ways give the same distribution. A cell takes about twelve times the instructions of a sample.
	if cost := 12 * float64(len(t.rows)) * float64(len(t.columns)); cost < t.cost {
		t.factorials, t.cost = newLogFactorials(run, len(second.of)), cost
	}
	return t
}

// draw returns the sum of the terms of a random table. The first draw of a stream forgets the scratch space's past.
func (t *nullTables) draw(run *watch.Run, random *rng.SFC64, scratch *shuffler, first bool) int64 {
	if t.factorials != nil {
		scratch.counts = append(scratch.counts[:0], t.columns...)
		return t.factorials.randomTable(run, random, t.rows, scratch.counts, t.terms)
	}
	if first {
		scratch.reset(run, t.second)
	}
	scratch.shuffle(run, random)
	if !run.Live() {
		return 0
	}
	return scratch.statistic(run, t.rows, t.terms)
}

// countTerms returns count·ln count for each count up to most, in a fixed point that holds their sum
// over n samples. With the margins fixed, the information rises with that sum.
func countTerms(run *watch.Run, n, most int) []int64 {
	terms, unit := make([]int64, most+1), float64(n)*math.Log(float64(n+1))/(1<<60)
	for from, to := range run.Pieces(len(terms)) {
		for count := max(from, 2); count < to; count++ {
			terms[count] = int64(float64(count) * math.Log(float64(count)) / unit)
		}
	}
	return terms
}

// shuffler is a worker's copy of a sample, and room to count its symbols.
type shuffler struct{ symbols, counts []int32 }

func (s *shuffler) reset(run *watch.Run, sample codes) {
	if s.symbols == nil {
		s.symbols, s.counts = make([]int32, len(sample.of)), make([]int32, sample.size)
	}
	for from, to := range run.Pieces(len(sample.of)) {
		copy(s.symbols[from:to], sample.of[from:to])
	}
}

func (s *shuffler) shuffle(run *watch.Run, random *rng.SFC64) {
	for from, to := range run.Pieces(len(s.symbols)) {
		shuffleIn(s.symbols[:to], from, random)
	}
}

// shuffleIn gives each symbol from first on a random place among those up to it.
func shuffleIn[T int8 | int32](symbols []T, first int, random *rng.SFC64) {
	state := *random
	for i := first; i < len(symbols); i++ {
		var word uint64
		state, word = state.Next()
		j, _ := alias.Pick(word, i+1)
		symbols[i], symbols[j] = symbols[j], symbols[i]
	}
	*random = state
}

// statistic deals the symbols into groups of the given sizes, and adds the terms of their counts.
func (s *shuffler) statistic(run *watch.Run, groups []int32, terms []int64) (sum int64) {
	rest, counts, unpolled := s.symbols, s.counts, 0
	for _, size := range groups {
		group := rest[:size]
		rest, unpolled = rest[size:], unpolled+len(group)
		for from, to := range run.Pieces(len(group)) {
			for _, symbol := range group[from:to] {
				counts[symbol]++
			}
		}
		if unpolled >= watch.Piece {
			if !run.Live() {
				return 0
			}
			unpolled = 0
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
