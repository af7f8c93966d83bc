package treemodel

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/stochastic/stochastic/internal/compensated"
	"github.com/stochastic/stochastic/internal/vec"
	"github.com/stochastic/stochastic/internal/watch"
	"github.com/stochastic/stochastic/treemodel/internal/bitcount"
	"github.com/stochastic/stochastic/treemodel/internal/structure"
)

const (
	maxVariables = 1 << 15
	maxLevels    = 1<<16 - 1
)

// Settings adjusts the learning of a tree. Nil or the zero value gives the tree of greatest likelihood.
type Settings struct {
	// Pseudocount smooths the tables, so that no row is impossible. It keeps the marginal distribution of each
	// variable and the choice of edges, and shrinks each edge toward independence: an edge between variables of j and k
	// values gets Pseudocount·(j+k) more rows, in which they are independent. The values of a variable that the data
	// lack share Pseudocount rows among them. With none, a pair of values that the data lack has probability 0.
	// [TAN] and [ChowLiuGaussian] say what it means for them.
	Pseudocount float64
	// Levels, if set, gives each variable's number of values. By default that is 1 more than its largest.
	Levels []int
	// Weights, if set, gives the number of times that each row counts, which need not be whole.
	Weights []float64
	// BIC keeps only the edges that pay for their parameters by the Bayesian information criterion,
	// and so learns a forest. With n rows, and j and k values found, an edge needs more than
	// (j−1)(k−1)·ln(n)/2n nats. Weights must then be counts, not probabilities.
	BIC bool
	// Workers limits the goroutines; 0 means one a core. It does not change the result.
	Workers int
	// Progress is told how many variables have been compared with those before them, up to about a
	// thousand times, on the goroutine that started the run. It covers the first pass over the pairs, which with
	// complete data is the only one.
	Progress func(done, total int)
}

// ChowLiu returns the Chow-Liu tree, under which the rows are most likely: the spanning tree with the greatest sum of
// mutual information (Chow and Liu, 1968, "Approximating discrete probability distributions with dependence trees").
// Each row has a value from 0 up for each variable.
//
// Edges within 1e-12 nats of each other tie, and the pair of variables that comes first in
// dictionary order wins. A constant column is kept, on an edge of 0 bits. The root of each tree is
// the lowest of its variables that are missing least often, so with complete data variable 0 is a root.
//
// A negative value is missing. The tree and its tables then maximise the likelihood of the values that are there,
// by the structural expectation-maximisation (EM) algorithm. That is sound if values are missing at random (MAR):
// whether one is missing may depend on the others in its row that are seen, but not on itself. The search is local, and
// ends at a tree that none of its proposals improves. No pair of values that were each seen gets probability 0.
//
// For n complete rows and d variables the time is proportional to n·d². Variables with values below 16 are
// packed in bits and counted by population count, hundreds of rows at a time; rows of bytes are the quickest to pack.
// Beyond the input and the model it takes 4d² bytes, from two bits an entry for binary data to four bytes,
// and scratch space of about 1 GiB at most, however many workers there are. Missing values take a few passes of
// belief propagation over the distinct rows, and some tens of passes over the missing values. They need up to 32 bytes
// each, and 32 for each ordered pair of values of two variables.
//
// It returns stochastic.ErrTooLarge past 32768 variables, 65535 values of one, 2²⁶ cells in
// a pair table or in the model, or 10 GB for missing values.
func ChowLiu[T ~uint8 | ~int8 | ~int16 | ~int32 | ~int](
	ctx context.Context, rows [][]T, settings *Settings,
) (*Model, error) {
	s := cmp.Or(settings, &Settings{})
	run, err := startRows(ctx, rows, s)
	if err != nil {
		return nil, err
	}
	return learn(run, rows, s)
}

// startRows is start for rows, which it checks too.
func startRows[T bitcount.Integer](ctx context.Context, rows [][]T, s *Settings) (*watch.Run, error) {
	if len(rows) == 0 || len(rows[0]) == 0 {
		return nil, fail.Invalid("the data have no rows, or the first is empty")
	}
	run, err := s.start(ctx, len(rows), len(rows[0]))
	if err != nil {
		return nil, err
	}
	for from, to := range run.Pieces(len(rows)) {
		for r := from; r < to; r++ {
			if len(rows[r]) != len(rows[0]) {
				return nil, fail.Invalid("row %d has %d values, and row 0 has %d", r, len(rows[r]), len(rows[0]))
			}
		}
	}
	return run, run.Err()
}

// learn is ChowLiu for rows and settings that have been checked.
func learn[T bitcount.Integer](run *watch.Run, rows [][]T, s *Settings) (*Model, error) {
	data, err := load(run, rows, s)
	if err != nil {
		return nil, err
	}
	price := 0.0
	if s.BIC {
		price = parameterPrice(data.logRows)
	}
	models, err := learnShared(run, []*dataset{data}, price)
	if err != nil {
		return nil, err
	}
	return models[0], nil
}

// sharesOf returns the share of each group in the total weight, and the logarithm of that total.
func sharesOf(groups []*dataset) (shares []float64, logTotal float64) {
	shares, logRows := make([]float64, len(groups)), make([]float64, len(groups))
	for g, d := range groups {
		logRows[g] = d.logRows
	}
	return shares, softmax(shares, logRows)
}

// learnShared learns one tree for some groups of rows that have the same levels, and returns a model for each group.
// If their settings ask for a forest, each parameter of an edge costs the price, in nats a row.
func learnShared(run *watch.Run, groups []*dataset, price float64) ([]*Model, error) {
	shares, logTotal := sharesOf(groups)
	rules := structure.Rules{Order: mostSeenFirst(vec.Constant(len(groups[0].levels), 1))}
	if groups[0].BIC {
		rules.Cost = func(v, u int) (cost float64) {
			for _, d := range groups {
				cost += price * d.freedom[v] * d.freedom[u]
			}
			return cost
		}
	}
	if slices.ContainsFunc(groups, (*dataset).hasGaps) {
		return learnIncomplete(run, groups, structure.Search{Rules: rules, Shares: shares, Rows: math.Exp(logTotal)})
	}
	scores := structure.NewTriangle(len(rules.Order))
	for g, d := range groups {
		if err := d.addInformation(scores, shares[g]); err != nil {
			return nil, err
		}
	}
	parent, err := rules.Span(run, scores)
	if err == nil {
		err = checkClassCells(cellsOf(parent, groups[0].levels), len(groups))
	}
	models := make([]*Model, len(groups))
	for g := 0; g < len(groups) && err == nil; g++ {
		models[g], err = groups[g].fit(parent)
	}
	return models, err
}

// cellsOf returns the size of the tables of a tree.
func cellsOf(parent, levels []int) (cells int64) {
	for v, p := range parent {
		height := 1
		if p >= 0 {
			height = levels[p]
		}
		cells += int64(height) * int64(levels[v])
	}
	return cells
}

// parameterPrice returns what BIC charges for a parameter in nats a row, given the logarithm of the number of rows.
// See Schwarz (1978), "Estimating the dimension of a model".
func parameterPrice(logRows float64) float64 { return logRows / 2 * math.Exp(-logRows) }

// mostSeenFirst lists the variables from the least often missing to the most. The distribution of a root reaches its
// whole tree, so it should not rest on a few rows.
func mostSeenFirst(seen []float64) []int {
	order := make([]int, len(seen))
	for v := range order {
		order[v] = v
	}
	slices.SortStableFunc(order, func(u, v int) int { return cmp.Compare(seen[v], seen[u]) })
	return order
}

// start checks the settings against the shape of the data, and returns a run with a step for each variable.
func (s *Settings) start(ctx context.Context, rows, variables int) (*watch.Run, error) {
	run, err := watch.Start(ctx, fail, variables, s.Workers, s.Progress)
	if err != nil {
		return nil, err
	}
	return run, s.check(rows, variables)
}

func (s *Settings) check(rows, variables int) error {
	switch {
	case variables > maxVariables:
		return fail.TooLarge("%d variables; the limit is %d", variables, maxVariables)
	case s.Levels != nil && len(s.Levels) != variables:
		return fail.Invalid("%d levels for %d variables", len(s.Levels), variables)
	case s.Weights != nil && len(s.Weights) != rows:
		return fail.Invalid("%d weights for %d rows", len(s.Weights), rows)
	case s.Weights != nil:
		if err := fail.Weights("Weights", s.Weights); err != nil {
			return err
		}
		if total := compensated.Total(s.Weights).Value(); s.BIC && total < 2 {
			return fail.Invalid("the weights add up to %.6g rows; BIC needs counts, not probabilities", total)
		}
	}
	return fail.NonNegative("Pseudocount", s.Pseudocount)
}
