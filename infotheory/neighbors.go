package infotheory

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/stochastic/stochastic/infotheory/internal/neighbors"
	"github.com/stochastic/stochastic/internal/compensated"
	"github.com/stochastic/stochastic/internal/special"
	"github.com/stochastic/stochastic/internal/watch"
)

// Neighbors holds the k-nearest-neighbour (k-NN) estimators for samples of real numbers. Its methods can be
// cancelled and kept to a few cores, and some give error bars:
//
//	estimate, err := infotheory.Neighbors{K: 3, Workers: 1}.WithContext(ctx).InformationEstimate(x, y, nil)
//
// # Data
//
// A matrix has a row for each sample and a column for each variable; for one variable, pass a [mat.VecDense].
// Distances are in the maximum norm, between the normal scores of each variable's ranks. So outliers, skew and
// units do no harm, and an increasing map of a variable changes no information or divergence.
//
// Variables may be rounded, discrete or partly discrete, and need no jitter. Ties are broken by a little
// pseudo-random noise, which depends only on the ranks, and where more than K rows are equal they are counted.
// In a variable that has ties, a few values that are 10⁸ times closer to each other than to the rest are tied too,
// as the differences of rounded readings should be.
//
// Rows that repeat more often than rounding explains, as those of a bootstrap do, are copies and count once.
// Heaps on round numbers are kept, and so are atoms of the distribution, such as the zeros of zero-inflated amounts.
// If most rows repeat, on a grid too coarse to tell the copies from symbols or from chance, the error wraps
// stochastic.ErrInvalid.
//
// # Error bars
//
// [Neighbors.DivergenceEstimate] has a method of its own.
// An entropy or an information with an error bar takes about twice as long, since it is repeated on up to
// eight parts of the sample. The scatter of those gives the noise, and their distance from the whole sample's
// estimate gives the bias, which is added to the error. A bias that hardly falls as the sample
// grows cannot be measured so: that of strong dependence among ten or more variables, or of an
// information near log₂ n. The value is the plain estimate, but is not held within its bounds. With fewer than
// 10(K+1) rows, the error wraps stochastic.ErrNoConvergence.
//
// # Limits
//
// The time is proportional to n·(k + log n), and grows steeply with the number of variables, whose limit is 64.
// That on memory is 10 GB, at about 130 bytes a row and 90 more for each variable.
type Neighbors struct {
	K       int // which neighbour, counted from the nearest; 3 is usual, and more give less noise and more bias
	Workers int // the most goroutines to use, or 0 for one a core

	run *watch.Run
}

const maxVariables = 64

// WithContext returns a copy of e whose methods stop once ctx is done, with an error that wraps that of ctx.
func (e Neighbors) WithContext(ctx context.Context) Neighbors {
	e.run = watch.Bind(ctx, fail)
	return e
}

// start returns the run of an estimate in d dimensions, from so many variables and the rows of one or two samples.
func (e Neighbors) start(d, variables int, rows ...int) (*watch.Run, error) {
	run, n := e.run.WithWorkers(e.Workers), 0
	if err := cmp.Or(fail.AtLeast("k", e.K, 1), fail.AtLeast("Workers", e.Workers, 0)); err != nil {
		return nil, err
	}
	for _, length := range rows {
		if length <= e.K {
			return nil, fail.Invalid("k is %d; need more than k samples, each in a row, not %d", e.K, length)
		}
		if length > maxSamples-n {
			return nil, fail.TooLarge("%d samples; the limit is 2³⁰", length)
		}
		n += length
	}
	if d > maxVariables {
		return nil, fail.TooLarge("%d variables; the limit is %d, with a row for each sample", d, maxVariables)
	}
	// A variable is kept sorted, in parts and scored. A row may be in the table of repeats, and in two trees.
	each := 88 + 72*float64(variables) + 2*neighbors.Bytes(d)
	heaps := neighbors.SearchBytes(e.K) * widerBalls * float64(run.Cores(n))
	return run, cmp.Or(checkBytes(n, "samples", float64(n)*each+heaps), run.Err())
}

// question is a quantity to estimate by nearest neighbours, with the sample to estimate it from.
type question struct {
	run         *watch.Run
	k           int
	sample      frame // with no copied rows
	measure     func(sample frame) (nats float64)
	least, most float64 // bounds on the quantity
	series      bool    // whether the rows are successive times
}

// sample sorts some columns in place, and drops the rows that are copies.
func (e Neighbors) sample(run *watch.Run, columns [][]float64) (frame, error) {
	t, err := newFrame(run, columns...).withoutCopies(run)
	if err == nil && t.length() <= e.K {
		err = fail.Invalid("k is %d; need more than k rows that are not copies, not %d", e.K, t.length())
	}
	return t, err
}

// ask returns the question about the sample in some columns, which it sorts in place.
func (e Neighbors) ask(run *watch.Run, measure func(frame) float64, columns [][]float64) (question, error) {
	t, err := e.sample(run, columns)
	return question{run: run, k: e.K, sample: t, measure: measure, most: math.Inf(1)}, err
}

// inBits answers a question, unless it comes with an error.
func inBits(q question, err error) (float64, error) {
	if err != nil {
		return 0, err
	}
	nats := q.measure(q.sample)
	if err := q.run.Err(); err != nil {
		return 0, err
	}
	return max(q.least, min(nats, q.most)) / math.Ln2, nil
}

func digamma(n int) float64 { return math.Log(float64(n)) - special.LogLessDigamma(float64(n)) }

// meanDigamma returns the mean of ψ(count), which is meaningless if the run stops.
func meanDigamma(run *watch.Run, counts []int32) float64 {
	if !run.Live() {
		return 0
	}
	frequencies := codes{counts, int(slices.Max(counts)) + 1}.counts(run)
	var sum compensated.Sum
	for from, to := range run.Pieces(len(frequencies)) {
		for count := from; count < to; count++ {
			if frequencies[count] > 0 {
				sum.Add(float64(frequencies[count]) * digamma(count))
			}
		}
	}
	return sum.Value() / float64(len(counts))
}
