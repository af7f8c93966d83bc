package treemodel

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/stochastic/stochastic/internal/dense"
	"github.com/stochastic/stochastic/internal/vec"
	"github.com/stochastic/stochastic/internal/watch"
	"github.com/stochastic/stochastic/treemodel/internal/gauss"
	"github.com/stochastic/stochastic/treemodel/internal/structure"
)

// ChowLiuGaussian returns the Gaussian Chow-Liu tree, under which rows of real numbers are most likely: the spanning
// tree with the greatest squared correlations. The means and variances are those of greatest likelihood too, so a
// variance is divided by n and not n − 1. The edges do not depend on the units or the origin of any column.
//
// NaN is a missing value, and is treated by structural EM as in [ChowLiu], whose rules for ties and roots hold too.
// The settings give no Levels. Pseudocount is a number of uncorrelated rows, which shrink each correlation and leave
// the means and variances alone. BIC charges an edge for one parameter.
//
// A normal distribution sees only linear dependence, and is swayed by outliers: transform a skewed column first.
// A column that is a linear function of another has a correlation within 6e-14 of ±1. A constant column is kept, with
// the standard deviation 0 and no edge. A column with no value at all is an error that names it.
//
// For n complete rows and d variables the time is that of a matrix product, n·d² operations. The memory is up to 12
// bytes an entry and 12d² more, or 48d² with missing values. It returns stochastic.ErrTooLarge past 32768 variables
// or 10 GB.
func ChowLiuGaussian(ctx context.Context, data mat.Matrix, settings *Settings) (*Gaussian, error) {
	s := cmp.Or(settings, &Settings{})
	rows, width := dense.Dims(data)
	if rows < 1 || width < 1 {
		return nil, fail.Invalid("the data have no rows or no columns")
	}
	if s.Levels != nil {
		return nil, fail.Invalid("real columns have no Levels")
	}
	run, err := s.start(ctx, rows, width)
	if err := cmp.Or(err, checkGaussianMemory(rows, width, 12)); err != nil {
		return nil, err
	}
	weights := weigh(run, rows, s)
	d := &gauss.Data{Run: run, Rows: dense.Read(run, data), Shares: make([]float64, rows)}
	for r := range d.Shares {
		d.Shares[r] = weights.of(r) / weights.total
	}
	ranges, err := rangesOf(d)
	if err != nil {
		return nil, err
	}
	parent, mean := slices.Repeat([]int{-1}, width), make([]float64, width)
	stdDev, correlation := make([]float64, width), make([]float64, width)
	var varying []int
	for v, r := range ranges {
		mean[v] = r.low
		if r.low < r.high {
			ranges[len(varying)], varying = r, append(varying, v)
		}
	}
	if varying != nil {
		keepColumns(d, varying)
		tree, err := s.learnGaussian(d, ranges[:len(varying)], weights)
		if err != nil {
			return nil, err
		}
		for i, v := range varying {
			mean[v], stdDev[v], correlation[v] = tree.Means[i], tree.StdDevs[i], tree.Correlations[i]
			if p := tree.Parents[i]; p >= 0 {
				parent[v] = varying[p]
			}
		}
	}
	run.Report(run.Total)
	return NewGaussian(parent, mean, stdDev, correlation)
}

// keepColumns leaves the data with only some columns, which are listed in rising order.
func keepColumns(d *gauss.Data, columns []int) {
	for r := 0; r < d.Rows.Rows && len(columns) < d.Rows.Cols && d.Run.Live(); r++ {
		row := d.Rows.Row(r)
		for i, v := range columns {
			row[i] = row[v]
		}
	}
	d.Rows = d.Rows.Slice(0, d.Rows.Rows, 0, len(columns))
}

// learnGaussian returns the parameters of the tree of some columns that all vary.
func (s *Settings) learnGaussian(d *gauss.Data, ranges []columnRange, weights weighting) (*storedGaussian, error) {
	columns, err := standardize(d, ranges)
	if err != nil {
		return nil, err
	}
	rules := structure.Rules{Order: mostSeenFirst(columns.seen)}
	if s.BIC {
		price := parameterPrice(weights.logRows)
		rules.Cost = func(_, _ int) float64 { return price }
	}
	var parent []int
	var correlation []float64
	if columns.hasGaps {
		parent, correlation, err = columns.search(d, rules, math.Exp(weights.logRows))
	} else {
		parent, correlation, err = spanCorrelations(d, rules)
	}
	if err != nil {
		return nil, err
	}
	for v, p := range parent {
		if p >= 0 {
			correlation[v] /= 1 + weights.priorFor(min(columns.seen[v], columns.seen[p]))
		}
	}
	return &storedGaussian{parent, columns.mean, columns.stdDev, correlation}, nil
}

// checkGaussianMemory checks a copy of the data, and so many bytes for each ordered pair of columns.
func checkGaussianMemory(rows, width int, bytes float64) error {
	n, d := float64(rows), float64(width)
	copied := 12 * (n + gauss.BlockRows) * (d + 4) // with the lists of the gaps
	return fail.Memory(copied+bytes*d*d, "a Gaussian tree of %d rows by %d columns", rows, width)
}

// columnMoments describes the values that each column has.
type columnMoments struct {
	mean, stdDev []float64
	seen         []float64 // the part of the weight in the rows that have it
	hasGaps      bool
}

// columnRange describes the values that a column has in the rows of positive weight.
type columnRange struct {
	low, high float64
	seen      float64 // the part of the weight in the rows that have it
	hasGaps   bool
}

// rangesOf checks the data, clears the rows of no weight, and returns the range of each column.
func rangesOf(d *gauss.Data) ([]columnRange, error) {
	ranges := slices.Repeat([]columnRange{{low: math.Inf(1), high: math.Inf(-1)}}, d.Rows.Cols)
	for r := 0; r < d.Rows.Rows && d.Run.Live(); r++ {
		row := d.Rows.Row(r)
		if v := slices.IndexFunc(row, func(x float64) bool { return math.Abs(x) > math.MaxFloat64 }); v >= 0 {
			return nil, fail.Invalid("row %d, column %d is %v; write NaN for a missing value", r, v, row[v])
		}
		if d.Shares[r] == 0 {
			clear(row)
		} else {
			widen(ranges, row, d.Shares[r])
		}
	}
	if v := slices.IndexFunc(ranges, func(c columnRange) bool { return c.seen == 0 }); v >= 0 {
		return nil, cmp.Or(d.Run.Err(), fail.Invalid("column %d has no values; leave it out", v))
	}
	return ranges, d.Run.Err()
}

// widen makes the ranges cover a row. The built-in min and max would take several times as long.
func widen(ranges []columnRange, row []float64, share float64) {
	ranges = ranges[:len(row)]
	for v, x := range row {
		c := &ranges[v]
		if x < c.low {
			c.low = x
		}
		if x > c.high {
			c.high = x
		}
		if math.IsNaN(x) {
			c.hasGaps = true
		} else {
			c.seen += share
		}
	}
}

// standardize gives each column the mean 0 and the variance 1, and returns what it had.
func standardize(d *gauss.Data, ranges []columnRange) (*columnMoments, error) {
	width := d.Rows.Cols
	c := &columnMoments{mean: make([]float64, width), stdDev: vec.Constant(width, 1), seen: make([]float64, width)}
	// Each pass refines the centre and the scale. The first brings the values within ±2, where no square overflows.
	centre, scale := make([]float64, width), make([]float64, width)
	for v, r := range ranges {
		centre[v], scale[v] = max(r.low, min(0, r.high)), r.high/2-r.low/2
		c.seen[v], c.hasGaps = r.seen, c.hasGaps || r.hasGaps
	}
	for pass := range 3 {
		if slices.ContainsFunc(scale, func(x float64) bool { return !(x > 0) }) {
			return nil, cmp.Or(d.Run.Err(), fail.Invalid("a column varies so little that its variance underflows"))
		}
		sums, squares := rescaleColumns(d, centre, scale)
		for v := range centre {
			c.mean[v] += c.stdDev[v] * centre[v]
			c.stdDev[v] *= scale[v]
			centre[v], scale[v] = sums[v]/c.seen[v], 1
			if pass > 0 { // The mean is nearly 0 now, so this does not cancel.
				scale[v] = math.Sqrt(squares[v]/c.seen[v] - centre[v]*centre[v])
			}
		}
	}
	return c, d.Run.Err()
}

// rescaleColumns replaces each value by (x − centre)/scale, and returns the weighted sums of those and their squares.
func rescaleColumns(d *gauss.Data, centre, scale []float64) (sums, squares []float64) {
	sums, squares = make([]float64, len(centre)), make([]float64, len(centre))
	for r := 0; r < d.Rows.Rows && d.Run.Live(); r++ {
		if d.Shares[r] > 0 {
			rescaleRow(d.Rows.Row(r), centre, scale, sums, squares, d.Shares[r])
		}
	}
	return sums, squares
}

func rescaleRow(row, centre, scale, sums, squares []float64, share float64) {
	n := len(row)
	centre, scale, sums, squares = centre[:n], scale[:n], sums[:n], squares[:n]
	for v, x := range row {
		if !math.IsNaN(x) {
			x = (x - centre[v]) / scale[v]
			row[v], sums[v], squares[v] = x, sums[v]+share*x, squares[v]+share*x*x
		}
	}
}

// spanCorrelations returns the tree of complete data, and the correlation of each variable with its parent.
func spanCorrelations(d *gauss.Data, rules structure.Rules) ([]int, []float64, error) {
	all := gauss.Correlate(d.Run, d.Moments(func(dst []float64, r int) { copy(dst, d.Rows.Row(r)) }))
	parent, err := rules.Span(d.Run, triangleOf(d.Run, all, gauss.Information))
	correlation := make([]float64, len(parent))
	for v, p := range parent {
		if p >= 0 {
			correlation[v] = all.Row(min(p, v))[max(p, v)]
		}
	}
	return parent, correlation, err
}

// triangleOf returns a function of each entry above the diagonal of a matrix.
func triangleOf(run *watch.Run, a dense.Matrix, f func(float64) float64) structure.Triangle {
	t := structure.NewTriangle(a.Rows)
	for v := 0; v < a.Rows && run.Live(); v++ {
		for u := range t[v] {
			t[v][u] = f(a.Row(u)[v])
		}
	}
	return t
}

// search is spanCorrelations for data with missing values. It corrects the moments, which those can bias.
func (c *columnMoments) search(d *gauss.Data, rules structure.Rules, rows float64) ([]int, []float64, error) {
	if err := checkGaussianMemory(d.Rows.Rows, d.Rows.Cols, 48); err != nil {
		return nil, nil, err
	}
	overlap := d.Moments(func(dst []float64, r int) {
		for v, x := range d.Rows.Row(r) {
			dst[v] = 1
			if math.IsNaN(x) {
				dst[v] = 0
			}
		}
	})
	d.Order = func(parent []int) []int {
		order, _ := topDown(parent) // A spanning tree has no cycle.
		return order
	}
	fit, err := structure.Search{
		Rules: rules, Groups: []structure.Data{d}, Shares: []float64{1},
		Overlap: triangleOf(d.Run, overlap, math.Abs), Rows: max(rows, float64(d.Rows.Rows)),
	}.Run(d.Run)
	if err != nil {
		return nil, nil, err
	}
	q, correlation := gauss.NewPosterior(len(c.mean)), make([]float64, len(c.mean))
	q.Condition(d.Tree(fit.Parent, fit.Params[0]), vec.Constant(len(c.mean), math.NaN()))
	for v, p := range fit.Parent {
		c.mean[v] += c.stdDev[v] * q.Mean[v]
		c.stdDev[v] *= math.Sqrt(q.Variance[v])
		if p >= 0 {
			correlation[v] = gauss.Clamp(q.Slope[v] * math.Sqrt(q.Variance[p]/q.Variance[v]))
		}
	}
	return fit.Parent, correlation, nil
}
