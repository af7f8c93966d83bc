package matrix

import (
	"reflect"
	"runtime"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Dense is a row-major matrix, or a view of one. Unlike gonum's, it may have no rows or columns.
type Dense struct {
	Rows, Cols, Stride int
	Data               []float64
}

// NewDense returns a matrix of zeros.
func NewDense(rows, cols int) Dense { return Dense{rows, cols, cols, allocate[float64](rows * cols)} }

// allocate returns n zeros. Before a huge array it lets those of the last stage make room,
// since they would otherwise double the peak of memory.
func allocate[T any](n int) []T {
	if float64(n)*float64(reflect.TypeFor[T]().Size()) >= 128<<20 {
		runtime.GC()
	}
	return make([]T, n)
}

// RowVector returns a view of x as one row.
func RowVector(x []float64) Dense { return Dense{1, len(x), len(x), x} }

// Identity returns the identity matrix.
func Identity(n int) Dense {
	a := NewDense(n, n)
	for i := range n {
		a.Row(i)[i] = 1
	}
	return a
}

// Row returns a view of row i.
func (a Dense) Row(i int) []float64 { return a.Data[i*a.Stride:][:a.Cols] }

// Slice returns a view of rows i to k−1 and columns j to l−1.
func (a Dense) Slice(i, k, j, l int) Dense {
	return Dense{k - i, l - j, a.Stride, a.Data[min(i*a.Stride+j, len(a.Data)):]}
}

// Gonum returns a view of a, which must not be empty.
func (a Dense) Gonum() *mat.Dense {
	view := new(mat.Dense)
	view.SetRawMatrix(blas64.General{Rows: a.Rows, Cols: a.Cols, Stride: a.Stride, Data: a.Data})
	return view
}

// Copy sets a to b, which has the same shape.
func (a Dense) Copy(b Dense) Dense {
	for i := range a.Rows {
		copy(a.Row(i), b.Row(i))
	}
	return a
}

// Clone returns a copy of a.
func (a Dense) Clone() Dense { return NewDense(a.Rows, a.Cols).Copy(a) }

func (a Dense) clear() {
	for i := range a.Rows {
		clear(a.Row(i))
	}
}

// NormalizeRows scales each row to a sum of 1.
func (a Dense) NormalizeRows() Dense {
	for i := range a.Rows {
		Normalize(a.Row(i))
	}
	return a
}

// Normalize scales x to a sum of 1.
func Normalize(x []float64) {
	sum := Sum(x)
	for i := range x {
		x[i] /= sum
	}
}

// Sum adds in pairs, so that its rounding error grows only with the logarithm of the length.
func Sum(x []float64) float64 {
	if len(x) <= 256 {
		return floats.Sum(x)
	}
	return Sum(x[:len(x)/2]) + Sum(x[len(x)/2:])
}

// Dot is the scalar product, added like [Sum].
func Dot(x, y []float64) float64 {
	if len(x) <= 1024 {
		return floats.Dot(x, y)
	}
	half := len(x) / 2
	return Dot(x[:half], y[:half]) + Dot(x[half:], y[half:])
}

// Constant returns n copies of x.
func Constant(n int, x float64) []float64 { return slices.Repeat([]float64{x}, n) }
