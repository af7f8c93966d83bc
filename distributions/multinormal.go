package distributions

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/stochastic/stochastic/internal/compensated"
	"github.com/stochastic/stochastic/internal/dense"
	"github.com/stochastic/stochastic/internal/fault"
	"github.com/stochastic/stochastic/internal/rng"
	"github.com/stochastic/stochastic/internal/special"
	"github.com/stochastic/stochastic/internal/vec"
	"github.com/stochastic/stochastic/internal/watch"
)

// MultiNormal is the multivariate normal (Gaussian, MVN) distribution, with density exp(−(x−μ)ᵀA(x−μ)/2) / N. The
// precision matrix A is the inverse of the covariance. It is immutable and safe for concurrent use.
type MultiNormal struct {
	mean       []float64
	covariance dense.Matrix
	root       dense.Cholesky
	logZ       float64
	run        *watch.Run
}

// maxVariables is the most variables of a MultiNormal, which then holds 1 GiB.
const maxVariables = 8192

// NewMultiNormal returns the distribution with the given mean, which is 0 if nil, and covariance.
// That must be symmetric and positive definite, of at most 8192 variables.
func NewMultiNormal(mean []float64, covariance mat.Matrix) (*MultiNormal, error) {
	sym, err := dense.ReadSymmetric(nil, fail, "covariance", covariance, maxVariables, dense.OwnScale)
	if err != nil {
		return nil, err
	}
	return newMultiNormal(nil, "covariance", mean, sym)
}

// NewMultiNormalPrecision is [NewMultiNormal] for the precision matrix.
func NewMultiNormalPrecision(mean []float64, precision mat.Matrix) (*MultiNormal, error) {
	sym, err := dense.ReadSymmetric(nil, fail, "precision", precision, maxVariables, dense.OwnScale)
	if err != nil {
		return nil, err
	}
	root, definite := dense.NewCholesky(nil, sym)
	if !definite {
		return nil, fail.Invalid("precision is singular or not positive definite")
	}
	return newMultiNormal(nil, "precision", mean, root.Inverse(nil))
}

func newMultiNormal(run *watch.Run, name string, mean []float64, covariance dense.Matrix) (*MultiNormal, error) {
	n := covariance.Rows
	if mean == nil {
		mean = make([]float64, n)
	}
	if len(mean) != n {
		return nil, fail.Invalid("mean has %d entries for %d variables", len(mean), n)
	}
	if err := fail.Finite("mean", mean); err != nil {
		return nil, err
	}
	root, definite := dense.NewCholesky(run, dense.Algebra{Run: run}.Clone(covariance))
	if err := run.Err(); err != nil {
		return nil, err
	}
	if !definite {
		return nil, fail.Invalid("%s is singular or not positive definite", name)
	}
	logZ := root.LogDet()/2 + float64(n)*special.LogSqrt2Pi
	return &MultiNormal{mean: slices.Clone(mean), covariance: covariance, root: root, logZ: logZ}, nil
}

// WithContext returns a shallow copy whose [MultiNormal.Marginal], [MultiNormal.Conditional], [MultiNormal.Fill]
// and [MultiNormal.Moment] stop soon after ctx is done, with an error that wraps the context's.
// [MultiNormal.LogProbs] stops too.
// If ctx is nil, their error wraps [stochastic.ErrInvalid]. The distributions that they return do not keep the context.
func (d *MultiNormal) WithContext(ctx context.Context) *MultiNormal {
	bound := *cmp.Or(d, new(MultiNormal))
	bound.run = watch.Bind(ctx, fail)
	return &bound
}

type multiNormalParams struct {
	Mean       []float64     `json:"mean"`
	Covariance *mat.SymDense `json:"covariance"`
}

var multiNormalForm = newForm("MultiNormal",
	func(d MultiNormal) multiNormalParams { return multiNormalParams{d.mean, d.Covariance()} },
	func(s multiNormalParams) (*MultiNormal, error) { return NewMultiNormal(s.Mean, s.Covariance) })

// String returns "MultiNormal(mean=[…], covariance=[[…] …])". Past 8 variables it gives only their number.
func (d MultiNormal) String() string {
	if d.Dim() > 8 {
		return fmt.Sprintf("MultiNormal(%d variables)", d.Dim())
	}
	rows := slices.Collect(slices.Chunk(d.covariance.Data, max(1, d.Dim())))
	return fmt.Sprintf("MultiNormal(mean=%v, covariance=%v)", d.mean, rows)
}

// MarshalJSON stores the mean and the covariance in a versioned form.
func (d MultiNormal) MarshalJSON() ([]byte, error) {
	if d.Dim() == 0 {
		return nil, fail.Invalid("the distribution has no variables: make it with NewMultiNormal")
	}
	return multiNormalForm.marshal(d)
}

// UnmarshalJSON checks them as [NewMultiNormal] does.
func (d *MultiNormal) UnmarshalJSON(data []byte) error { return multiNormalForm.unmarshal(data, d) }

// Dim returns the number of variables.
func (d *MultiNormal) Dim() int { return len(d.mean) }

// Mean returns a copy of the mean.
func (d *MultiNormal) Mean() []float64 { return slices.Clone(d.mean) }

// Covariance returns a copy of the covariance matrix.
func (d *MultiNormal) Covariance() *mat.SymDense {
	if d.Dim() == 0 {
		return new(mat.SymDense)
	}
	return mat.NewSymDense(d.Dim(), d.covariance.Clone().Data)
}

// LogZ returns the logarithm of the normaliser Z = √((2π)ⁿ / det A).
func (d *MultiNormal) LogZ() float64 { return d.logZ }

// Entropy returns the differential entropy in bits.
func (d *MultiNormal) Entropy() float64 { return (d.LogZ() + float64(d.Dim())/2) / math.Ln2 }

// whiten returns the independent standard values behind those of the first len(x) variables.
func (d *MultiNormal) whiten(x []float64) []float64 {
	n := len(x)
	z := floats.SubTo(make([]float64, n), x, d.mean[:n])
	dense.Cholesky{U: d.root.U.Slice(0, n, 0, n)}.SolveLower(nil, dense.ColumnVector(z))
	return z
}

// LogProb returns the natural logarithm of the density, or NaN if x has a NaN or the wrong length.
func (d *MultiNormal) LogProb(x []float64) float64 {
	if len(x) != d.Dim() || floats.HasNaN(x) {
		return nan
	}
	z := d.whiten(x)
	if square := floats.Dot(z, z); square < inf {
		return -square/2 - d.LogZ()
	}
	return -inf
}

// LogProbs returns LogProb of each point of x, which holds one after another. It writes them to dst, or to a new
// slice if that is too short. A part of a point at the end of x gives a NaN, and so does every point once the
// context of [MultiNormal.WithContext] is done.
func (d *MultiNormal) LogProbs(dst, x []float64) []float64 {
	const block = 248 // points, whose rows do not then share sets of the cache
	n := d.Dim()
	if n == 0 || len(x) < leastBatch*n {
		return eachPoint(dst, x, n, d.LogProb)
	}
	points := len(x) / n
	dst = resized(dst, (len(x)+n-1)/n)
	columns, logs := make([]float64, n*min(points, block)), make([]float64, min(points, block))
	halves := dense.RowVector(vec.Constant(n, 0.5))
	for from := 0; from < points; from += block {
		logs = logs[:min(block, points-from)]
		z := dense.Matrix{Rows: n, Cols: len(logs), Stride: len(logs), Data: columns[:n*len(logs)]}
		z.CopyTransposed(dense.Matrix{Rows: z.Cols, Cols: n, Stride: n, Data: x[from*n:]})
		for i, mean := range d.mean {
			vec.Affine(z.Row(i), z.Row(i), mean, 1, 0)
		}
		d.root.SolveLower(d.run, z)
		vec.Parabola(z.Data, z.Data, 0, 1, 0)
		clear(logs)
		dense.MulAdd(d.run, dense.RowVector(logs), halves, z)
		for j := compensated.Within(logs, -inf, 0); j < len(logs); j++ {
			if math.IsNaN(logs[j]) && !floats.HasNaN(x[(from+j)*n:][:n]) { // The point is infinite.
				logs[j] = -inf
			}
		}
		vec.Affine(dst[from:], logs, d.logZ, 1, 0)
		if !d.run.Live() {
			points = 0
		}
	}
	for i := points; i < len(dst); i++ {
		dst[i] = nan
	}
	return dst
}

// Prob returns the density, as [MultiNormal.LogProb] does.
func (d *MultiNormal) Prob(x []float64) float64 { return math.Exp(d.LogProb(x)) }

// Marginal returns the distribution of some distinct variables, in the order given.
func (d *MultiNormal) Marginal(variables ...int) (*MultiNormal, error) {
	if err := fail.AtLeast("the number of variables", len(variables), 1); err != nil {
		return nil, err
	}
	mean, seen := make([]float64, len(variables)), make([]bool, d.Dim())
	for k, i := range variables {
		if i < 0 || i >= d.Dim() || seen[i] {
			return nil, fail.Invalid("variable %d is repeated, or not among 0 to %d", i, d.Dim()-1)
		}
		mean[k], seen[i] = d.mean[i], true
	}
	covariance := dense.New(len(mean), len(mean))
	for k := 0; k < len(mean) && d.run.Live(); k++ {
		from, to := d.covariance.Row(variables[k]), covariance.Row(k)
		for l, j := range variables {
			to[l] = from[j]
		}
	}
	return newMultiNormal(d.run, "the marginal covariance", mean, covariance)
}

// Conditional returns the distribution of the other variables, in their order, given the values of some.
func (d *MultiNormal) Conditional(variables []int, values []float64) (*MultiNormal, error) {
	given := len(variables)
	if len(values) != given || given >= d.Dim() {
		return nil, fail.Invalid(
			"%d of %d variables are given, with %d values; need a value for each, and a variable left",
			given, d.Dim(), len(values))
	}
	order := slices.Clone(variables)
	for i := range d.mean {
		if !slices.Contains(variables, i) {
			order = append(order, i)
		}
	}
	joint, err := d.Marginal(order...)
	if err := cmp.Or(err, fail.Finite("values", values)); err != nil {
		return nil, err
	}
	// With the given variables first, the rest of the root is that of the conditional distribution.
	n, mean := d.Dim(), joint.mean[given:]
	for i, z := range joint.whiten(values) {
		floats.AddScaled(mean, z, joint.root.U.Row(i)[given:])
	}
	root, covariance := joint.root.U.Slice(given, n, given, n), dense.New(n-given, n-given)
	if err := fail.Finite("the conditional mean", mean); err != nil {
		return nil, err
	}
	dense.Multiply(d.run, dense.TransposeA|dense.Upper, covariance, root, root)
	return newMultiNormal(d.run, "the conditional covariance", mean, covariance.Mirror(d.run))
}

// Fill sets dst to independent draws, one vector after another, so its length must be a multiple of Dim.
func (d *MultiNormal) Fill(dst []float64, src rand.Source) error {
	n := d.Dim()
	if err := checkVectors(dst, n); err != nil {
		return err
	}
	s := rng.Open(src, len(dst))
	defer s.Close()
	const rows, strip = 240, 96
	normals := make([]float64, min(len(dst), rows*n))
	for block := range slices.Chunk(dst, rows*n) {
		rng.Normal.Fill(normals[:len(block)], 0, 1, &s)
		for done := copy(block, d.mean); done < len(block); done *= 2 {
			copy(block[done:], block[:done])
		}
		draws := dense.Matrix{Rows: len(block) / n, Cols: n, Stride: n, Data: block}
		z := dense.Matrix{Rows: draws.Rows, Cols: n, Stride: n, Data: normals}
		for from := 0; from < n; from += strip { // Strips of the root skip the zeros below its diagonal.
			to := min(from+strip, n)
			root := d.root.U.Slice(0, to, from, to)
			dense.MulAdd(d.run, draws.Slice(0, z.Rows, from, to), z.Slice(0, z.Rows, 0, to), root)
		}
		if !d.run.Live() {
			break
		}
	}
	return d.run.Err()
}

// Moment returns the mean of the product of each variable to its power; give one power for each.
//
// Wick's (Isserlis') theorem makes that a sum over all pairings (Isserlis, 1918, "On a formula for the product-moment
// coefficient of any order of a normal frequency distribution in any number of variables"). This takes one factor at a
// time and keeps the lower moments, so its cost is the product of each power plus 1, which must be at most 2²⁴.
func (d *MultiNormal) Moment(powers ...int) (float64, error) {
	if len(powers) != d.Dim() {
		return 0, fail.Invalid("there are %d powers for %d variables", len(powers), d.Dim())
	}
	var variables, strides []int
	size := 1
	for i, power := range powers {
		if power < 0 {
			return 0, fail.Invalid("powers[%d] is %d", i, power)
		}
		if power >= 1<<24/size {
			return 0, fail.TooLarge("these powers need more than 2²⁴ lower moments")
		}
		if power > 0 {
			variables, strides, size = append(variables, i), append(strides, size), size*(power+1)
		}
	}
	moments, now := make([]float64, size), make([]int, len(variables))
	moments[0] = 1
	for at := 1; at < size && (at%watch.Piece != 0 || d.run.Live()); at++ {
		first := 0 // Count up to the next powers; this one is the first that is not 0.
		for ; now[first] == powers[variables[first]]; first++ {
			now[first] = 0
		}
		// That factor either takes its mean or pairs with one of the rest.
		i, rest := variables[first], at-strides[first]
		moments[at] = d.mean[i] * moments[rest]
		for k := first; k < len(now); k++ {
			if now[k] > 0 {
				moments[at] += float64(now[k]) * d.covariance.Row(i)[variables[k]] * moments[rest-strides[k]]
			}
		}
		now[first]++
	}
	if err := d.run.Err(); err != nil {
		return 0, err
	}
	if !fault.IsFinite(moments[size-1]) {
		return 0, fail.TooLarge("the moment passes the range of a float64")
	}
	return moments[size-1], nil
}
