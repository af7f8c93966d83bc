package dense

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/stochastic/stochastic/internal/compensated"
	"github.com/stochastic/stochastic/internal/fault"
	"github.com/stochastic/stochastic/internal/vec"
	"github.com/stochastic/stochastic/internal/watch"
)

// Scale is what the two sides of a symmetric matrix may differ by a small part of.
type Scale int

const (
	// OwnScale is √|aᵢᵢ·aⱼⱼ| for the entry aᵢⱼ, so that the unit of no variable matters. It suits a definite matrix.
	OwnScale Scale = iota
	// CommonScale is the largest entry. It suits a matrix that may be singular, in which a whole row can be
	// the rounding errors of larger ones.
	CommonScale
)

// ReadSymmetric copies a caller's matrix, which must be square with 1 to limit rows, finite, and symmetric
// within 1e-9 of the scale. The copy has the mean of the two sides.
func ReadSymmetric(
	run *watch.Run, fail fault.Package, name string, m mat.Matrix, limit int, scale Scale,
) (Matrix, error) {
	n, cols := Dims(m)
	if n != cols || n < 1 {
		return Matrix{}, fail.Invalid("%s is %d by %d; need a square matrix with at least one row", name, n, cols)
	}
	if n > limit {
		return Matrix{}, fail.TooLarge("%s has %d variables; the limit is %d", name, n, limit)
	}
	a, roots, largest := Read(run, m), make([]float64, n), 0.0
	for i := 0; i < n && run.Live(); i++ {
		row := a.Row(i)
		if j := compensated.Within(row, -math.MaxFloat64, math.MaxFloat64); j < n {
			return Matrix{}, fail.Invalid("%s has %v in row %d, column %d", name, row[j], i, j)
		}
		if scale == CommonScale {
			largest = max(largest, vec.Largest(row))
		}
		roots[i] = math.Sqrt(math.Abs(a.Row(i)[i]))
	}
	if scale == CommonScale {
		clear(roots)
		floats.AddConst(math.Sqrt(largest), roots)
	}
	columns, uneven := New(min(strip, n), n), false
	for band := 0; band < n && run.Live(); band += strip { // Each cache line below the diagonal is fetched once.
		end := min(band+strip, n)
		columns.Slice(0, end-band, band, n).CopyTransposed(a.Slice(band, n, band, end))
		for i := band; i < end; i++ {
			above, below := a.Row(i)[i:], columns.Row(i - band)[i:]
			if slices.Equal(above, below) {
				continue
			}
			for k, x := range above {
				j, y := i+k, below[k]
				if !(math.Abs(x-y) <= 1e-9*roots[i]*roots[j]) {
					return Matrix{}, fail.Invalid(
						"%s is not symmetric: it has %v in row %d, column %d, and %v opposite", name, y, j, i, x)
				}
				above[k] += (y - x) / 2
			}
			uneven = true
		}
	}
	if uneven {
		a.Mirror(run)
	}
	return a, run.Err()
}

// Mirror copies the upper triangle of a square matrix to the lower, and returns the matrix.
func (a Matrix) Mirror(run *watch.Run) Matrix {
	for from, to := 0, 0; from < a.Rows && run.Live(); from = to {
		to = from + strip
		if to+strip > a.Rows {
			to = a.Rows
		}
		mirrorBlock(a.Data[from*a.Stride+from:], a.Stride, to-from)
		if to < a.Rows {
			a.Slice(to, a.Rows, from, to).CopyTransposed(a.Slice(from, to, to, a.Rows))
		}
	}
	return a
}

func mirrorBlock(data []float64, stride, n int) {
	for i := 1; i < n; i++ {
		row, above := data[i*stride:][:i], i
		for j := range row {
			row[j] = data[above]
			above += stride
		}
	}
}
