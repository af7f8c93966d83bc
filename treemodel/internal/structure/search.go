package structure

import (
	"fmt"
	"math"
	"slices"

	"github.com/stochastic/stochastic/internal/watch"
)

// These are gains of log-likelihood in nats a row. The first tells trees apart, and the second ends the last fit.
const searchTolerance, fitTolerance = 1e-6, 1e-9

// Step makes one step of the EM algorithm. It also returns the mean log-likelihood before the step.
type Step func(params []float64) (next []float64, logLikelihood float64, err error)

// Data is rows with missing values, together with a family of distributions on trees.
type Data interface {
	// On prepares the EM algorithm on a fixed tree.
	On(parent []int) (Step, error)
	// Confine moves extrapolated parameters among the valid ones, with the help of some that are.
	Confine(params, valid []float64)
	// Expect finds two sets of statistics of every pair: those that a model implies, and those that it expects of
	// the data. The next two methods use the implied ones, moved by step times the way to the expected ones.
	Expect(parent []int, params []float64) error
	// Information returns the mutual information of a pair in nats.
	Information(v, u int, step float64) float64
	// Start returns the parameters for a tree. If that has no edge, it may come before Expect.
	Start(parent []int, step func(v, u int) float64) []float64
}

// Search is the structural EM algorithm of Friedman (1997), "Learning belief networks in the presence of missing values
// and hidden variables", for groups of rows that share a tree, and have parameters of their own.
//
// The plain algorithm fills the gaps from the current tree, and so keeps finding that tree in them. If a share f of the
// rows has both ends of a pair, the statistics of the pair move only about f of the way to the truth. So each round
// also tries the trees of ever longer over-relaxed steps, and keeps the one of greatest likelihood. Those are the steps
// of Salakhutdinov and Roweis (2003), "Adaptive overrelaxed bound optimization methods".
type Search struct {
	Rules
	Groups []Data
	// Shares has the part of the total weight in each group.
	Shares []float64
	// Overlap has the part of the total weight in the rows that have both ends of each pair.
	Overlap Triangle
	// Rows is the size of the sample.
	Rows float64
}

// Fit is a tree with the parameters of each group.
type Fit struct {
	Parent []int
	Params [][]float64
	// score is the mean log-likelihood less the costs of the edges.
	score float64
}

// longestStep is 1/f for a pair that a share f of the rows has, which undoes the pull of the filled gaps.
// It is no more than the rows that it rests on, since a few rows can agree by chance, and none say nothing.
func (s Search) longestStep(v, u int) float64 {
	overlap := *s.Overlap.At(v, u)
	return max(1, min(1/overlap, overlap*s.Rows))
}

// Run climbs from independent variables until no tree that it tries is more likely.
func (s Search) Run(run *watch.Run) (Fit, error) {
	best, err := s.fit(slices.Repeat([]int{-1}, len(s.Order)), nil)
	if err != nil {
		return Fit{}, err
	}
	if s.Cost == nil && len(s.Order) > 1 {
		best.score = math.Inf(-1) // The result must be a spanning tree.
	}
	tried := map[string]bool{fmt.Sprint(best.Parent): true}
	for last := math.NaN(); best.score != last; {
		last = best.score
		best, err = s.round(run, best, tried)
		if err == nil && best.score == last {
			best, err = s.swap(run, best, tried)
		}
		if err != nil {
			return Fit{}, err
		}
	}
	for g, data := range s.Groups {
		best.Params[g], _, err = converge(data, best.Parent, best.Params[g], fitTolerance)
		if err != nil {
			return Fit{}, err
		}
	}
	return best, nil
}

// round returns the best of a fit and the new trees that it suggests.
func (s Search) round(run *watch.Run, best Fit, tried map[string]bool) (Fit, error) {
	for g, data := range s.Groups {
		if err := data.Expect(best.Parent, best.Params[g]); err != nil {
			return Fit{}, err
		}
	}
	scores := NewTriangle(len(s.Order))
	for length, longer := 1.0, true; longer; length *= 3 { // A finer ladder would only fit more trees.
		step := func(v, u int) float64 { return min(length, s.longestStep(v, u)) }
		longer = false
		for v, row := range scores {
			for u := 0; u < v && run.Live(); u++ {
				row[u], longer = s.information(v, u, step(v, u)), longer || s.longestStep(v, u) > length
			}
		}
		parent, err := s.Span(run, scores)
		if err != nil {
			return Fit{}, err
		}
		if !isNew(tried, parent) {
			continue
		}
		fit, err := s.fit(parent, step)
		if err != nil {
			return Fit{}, err
		}
		if fit.score > best.score+searchTolerance {
			best = fit
		}
	}
	return best, nil
}

// isNew reports whether a tree has not been tried, and notes that it now has.
func isNew(tried map[string]bool, parent []int) bool {
	key := fmt.Sprint(parent)
	old := tried[key]
	tried[key] = true
	return !old
}

// information returns the mutual information of a pair given the group, after a step.
func (s Search) information(v, u int, step float64) (nats float64) {
	for g, data := range s.Groups {
		nats += s.Shares[g] * data.Information(v, u, step)
	}
	return nats
}

// fit estimates the parameters on a tree.
func (s Search) fit(parent []int, step func(v, u int) float64) (Fit, error) {
	fit := Fit{Parent: parent}
	for g, data := range s.Groups {
		params, logLikelihood, err := converge(data, parent, data.Start(parent, step), searchTolerance)
		if err != nil {
			return Fit{}, err
		}
		fit.Params, fit.score = append(fit.Params, params), fit.score+s.Shares[g]*logLikelihood
	}
	for v, p := range parent {
		if p >= 0 && s.Cost != nil {
			fit.score -= s.Cost(v, p)
		}
	}
	return fit, nil
}
