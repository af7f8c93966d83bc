// Package gauss does inference on linear Gaussian trees, and the statistics for learning them. NaN is a missing value.
package gauss

import (
	"math"

	"github.com/stochastic/stochastic/internal/compensated"
)

// MaxCorrelation bounds the magnitude of a correlation. It is 1 less a few hundred roundings, so that a column and its
// copy still have a density.
const MaxCorrelation = 1 - 0x1p-44

// Regression says that a variable is Intercept + Slope·parent, plus normal noise of a positive Variance.
type Regression struct{ Intercept, Slope, Variance float64 }

// Tree is a linear Gaussian model in which each variable has at most one parent.
type Tree struct {
	Parent      []int // −1 for a root
	Order       []int // Parents come before their children.
	Regressions []Regression

	logScales []float64
}

// New returns a tree, which keeps its arguments.
func New(parent, order []int, regressions []Regression) Tree {
	t := Tree{parent, order, regressions, make([]float64, len(parent))}
	for v, r := range regressions {
		t.logScales[v] = math.Log(2*math.Pi*r.Variance) / 2
	}
	return t
}

// LogProb returns the log-likelihood of a complete row, and NaN for any other.
func (t *Tree) LogProb(row []float64) float64 {
	regressions, logScales := t.Regressions[:len(row)], t.logScales[:len(row)]
	var surprise compensated.Sum
	for v, p := range t.Parent[:len(row)] {
		r := &regressions[v]
		predicted := r.Intercept
		if p >= 0 {
			predicted += r.Slope * row[p]
		}
		surprise = surprise.PlusFinite((row[v]-predicted)*(row[v]-predicted)/(2*r.Variance) + logScales[v])
	}
	return 0 - surprise.Value()
}

// Posterior is the distribution of the variables given a row, which is again a linear Gaussian tree.
type Posterior struct {
	// Mean and Variance are those of each variable. One that is observed has its value, and 0.
	Mean, Variance []float64
	// Slope is that of each variable on its parent, and Noise is its variance given the parent.
	Slope, Noise []float64

	// The evidence below a variable has the likelihood exp(shift·x − precision·x²/2).
	precision, shift []float64
}

// NewPosterior returns room for so many variables.
func NewPosterior(n int) *Posterior {
	vector := func() []float64 { return make([]float64, n) }
	return &Posterior{vector(), vector(), vector(), vector(), vector(), vector()}
}

// Condition finds the posterior given a row by Gaussian belief propagation, and returns the row's log-likelihood. See
// Weiss and Freeman (2001), "Correctness of belief propagation in Gaussian graphical models of arbitrary topology".
//
// The result is log p(row, x) − log p(x | row) for any values x of the missing variables. It is taken at their
// posterior means, where it is a sum of squared residuals and nothing cancels.
func (q *Posterior) Condition(t Tree, row []float64) float64 {
	// Slices of one length share their bounds checks.
	n := len(row)
	parent, regressions, logScales := t.Parent[:n], t.Regressions[:n], t.logScales[:n]
	means, variances, slopes, noises := q.Mean[:n], q.Variance[:n], q.Slope[:n], q.Noise[:n]
	precisions, shifts := q.precision[:n], q.shift[:n]
	clear(precisions)
	clear(shifts)
	for i := len(t.Order) - 1; i >= 0; i-- {
		v := t.Order[i]
		p, r := parent[v], &regressions[v]
		if p < 0 || !math.IsNaN(row[p]) {
			continue
		}
		precision, shift := 1/r.Variance, (row[v]-r.Intercept)/r.Variance
		if math.IsNaN(row[v]) {
			damping := 1 / (1 + r.Variance*precisions[v])
			precision, shift = damping*precisions[v], damping*(shifts[v]-r.Intercept*precisions[v])
		}
		precisions[p] += r.Slope * r.Slope * precision
		shifts[p] += r.Slope * shift
	}
	var surprise compensated.Sum
	gained := 0.0 // ∏(1 + gain) − 1, whose logarithm is taken once it is large
	for _, v := range t.Order {
		r := &regressions[v]
		predicted, above := r.Intercept, 0.0
		if p := parent[v]; p >= 0 {
			predicted, above = predicted+r.Slope*means[p], variances[p]
		}
		if x := row[v]; !math.IsNaN(x) {
			means[v], variances[v], slopes[v], noises[v] = x, 0, 0, 0
			surprise = surprise.PlusFinite((x-predicted)*(x-predicted)/(2*r.Variance) + logScales[v])
			continue
		}
		gain := r.Variance * precisions[v]
		damping := 1 / (1 + gain)
		noises[v], slopes[v] = damping*r.Variance, damping*r.Slope
		residual := noises[v] * (shifts[v] - precisions[v]*predicted)
		means[v], variances[v] = predicted+residual, noises[v]+slopes[v]*slopes[v]*above
		surprise = surprise.PlusFinite(residual * residual / (2 * r.Variance))
		gained += gain + gain*gained
		if gained > 0x1p500 {
			surprise = surprise.PlusFinite(math.Log1p(gained) / 2)
			gained = 0
		}
	}
	return 0 - surprise.Value() - math.Log1p(gained)/2
}
