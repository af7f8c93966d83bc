package gauss

import (
	"math"
	"slices"

	"github.com/stochastic/stochastic/internal/dense"
	"github.com/stochastic/stochastic/internal/watch"
	"github.com/stochastic/stochastic/treemodel/internal/structure"
)

// Data is standardised rows: the values that a column has are of mean 0 and variance 1. It is a structure.Data, whose
// parameters are the intercept, the slope and the variance of each variable in turn.
type Data struct {
	Run  *watch.Run
	Rows dense.Matrix
	// Shares has the part of the total weight in each row.
	Shares []float64
	// Order returns a new list of the variables of a tree, with parents before their children.
	Order func(parent []int) []int

	expected, implied dense.Matrix            // correlations, in the upper triangle
	edges             map[[2]int]leastSquares // the results of observed
}

// BlockRows is how many rows go into one matrix product.
const BlockRows = 256

// Moments returns the weighted means of the products of some functions of a row, in the upper triangle.
func (d *Data) Moments(functions func(dst []float64, r int)) dense.Matrix {
	width := d.Rows.Cols
	moments, block := dense.New(width, width), dense.New(min(BlockRows, d.Rows.Rows), width)
	for from := 0; from < d.Rows.Rows && d.Run.Live(); from += BlockRows {
		some := block.Slice(0, min(BlockRows, d.Rows.Rows-from), 0, width)
		for i := 0; i < some.Rows && d.Run.Live(); i++ {
			row, root := some.Row(i), math.Sqrt(d.Shares[from+i])
			functions(row, from+i)
			for v := range row {
				row[v] *= root
			}
		}
		dense.Multiply(d.Run, dense.TransposeA|dense.Upper, moments, some, some)
	}
	return moments
}

// Correlate turns the upper triangle of a covariance matrix into correlations, but for its diagonal.
func Correlate(run *watch.Run, covariance dense.Matrix) dense.Matrix {
	scales := make([]float64, covariance.Rows)
	for v := range scales {
		scales[v] = 1 / math.Sqrt(covariance.Row(v)[v])
	}
	for u := 0; u < len(scales) && run.Live(); u++ {
		row := covariance.Row(u)
		for v := u + 1; v < len(row); v++ {
			row[v] = Clamp(row[v] * scales[u] * scales[v])
		}
	}
	return covariance
}

// Clamp limits a correlation to MaxCorrelation.
func Clamp(correlation float64) float64 {
	return max(-MaxCorrelation, min(correlation, MaxCorrelation))
}

// Unexplained returns 1 − ρ².
func Unexplained(correlation float64) float64 { return (1 - correlation) * (1 + correlation) }

// Information returns the mutual information of two normal variables in nats.
func Information(correlation float64) float64 {
	if square := correlation * correlation; square < 0.5 {
		return -math.Log1p(-square) / 2
	}
	return -math.Log(Unexplained(correlation)) / 2
}

// Tree returns the tree with some parameters.
func (d *Data) Tree(parent []int, params []float64) Tree {
	regressions := make([]Regression, len(parent))
	for v := range regressions {
		regressions[v] = Regression{params[3*v], params[3*v+1], params[3*v+2]}
	}
	return New(parent, d.Order(parent), regressions)
}

// Confine keeps the variances positive.
func (*Data) Confine(params, valid []float64) {
	for i := 2; i < len(params); i += 3 {
		params[i] = max(params[i], valid[i]/structure.MostShrinkage, leastVariance)
	}
}

// Expect finds the correlations that a tree implies, and those that it expects of the data.
func (d *Data) Expect(parent []int, params []float64) error {
	n := len(parent)
	t, q := d.Tree(parent, params), NewPosterior(n)
	walker := gapWalker{run: d.Run, covariance: dense.New(n, n), top: make([]int, n), members: make([][]int, n)}
	none := slices.Repeat([]float64{math.NaN()}, n)
	q.Condition(t, none)
	d.implied = dense.New(n, n)
	walker.add(d.implied, t, q, none, 1)

	within, means := dense.New(n, n), make([]float64, n)
	d.expected = d.Moments(func(dst []float64, r int) {
		q.Condition(t, d.Rows.Row(r))
		walker.add(within, t, q, d.Rows.Row(r), d.Shares[r])
		for v, x := range q.Mean {
			dst[v], means[v] = x, means[v]+d.Shares[r]*x
		}
	})
	for u := 0; u < n && d.Run.Live(); u++ {
		for v := u; v < n; v++ {
			d.expected.Row(u)[v] += within.Row(u)[v] - means[u]*means[v]
		}
	}
	Correlate(d.Run, d.expected)
	Correlate(d.Run, d.implied)
	return d.Run.Err()
}

// gapWalker finds posterior covariances. Only missing variables that are joined through missing ones have any,
// and such a connected set is a gap.
type gapWalker struct {
	run        *watch.Run
	covariance dense.Matrix
	top        []int   // of the gap of each variable
	members    [][]int // of the gap of each top
}

// add adds a multiple of the covariances given a row to the upper triangle of dst. Each member of a gap depends on the
// earlier ones only through its parent.
func (g *gapWalker) add(dst dense.Matrix, t Tree, q *Posterior, row []float64, multiple float64) {
	for _, v := range t.Order {
		if !math.IsNaN(row[v]) || !g.run.Live() {
			continue
		}
		own := g.covariance.Row(v)
		g.top[v], g.members[v], own[v] = v, g.members[v][:0], q.Variance[v]
		dst.Row(v)[v] += multiple * own[v]
		if p := t.Parent[v]; p >= 0 && math.IsNaN(row[p]) {
			above := g.covariance.Row(p)
			g.top[v] = g.top[p]
			for _, u := range g.members[g.top[v]] {
				own[u] = q.Slope[v] * above[u]
				g.covariance.Data[u*g.covariance.Stride+v] = own[u]
				dst.Data[min(u, v)*dst.Stride+max(u, v)] += multiple * own[u]
			}
		}
		g.members[g.top[v]] = append(g.members[g.top[v]], v)
	}
}

// proposal returns the correlation of a pair after a step.
func (d *Data) proposal(v, u int, step float64) float64 {
	expected, implied := d.expected.Row(min(u, v))[max(u, v)], d.implied.Row(min(u, v))[max(u, v)]
	most := 1 - (1-math.Abs(expected))/structure.MostShrinkage
	return Clamp(max(-most, min(expected+(step-1)*(expected-implied), most)))
}

// Information returns the mutual information of a proposal.
func (d *Data) Information(v, u int, step float64) float64 {
	return Information(d.proposal(v, u, step))
}

// Start returns the regressions of standard normal variables with the proposed correlations.
func (d *Data) Start(parent []int, step func(v, u int) float64) (params []float64) {
	for v, p := range parent {
		correlation := 0.0
		if p >= 0 {
			correlation = d.proposal(v, p, step(v, p))
		}
		params = append(params, 0, correlation, Unexplained(correlation))
	}
	return params
}
