package dense

import (
	"gonum.org/v1/gonum/mat"

	"github.com/stochastic/stochastic/internal/sparse"
	"github.com/stochastic/stochastic/internal/watch"
)

// Dims returns the shape of a caller's matrix, which is 0 by 0 if that is nil.
func Dims(m mat.Matrix) (rows, cols int) {
	if inner, _ := sparse.Untranspose(m); inner == nil {
		return 0, 0
	}
	return m.Dims()
}

// Read returns a copy of a caller's matrix, which is not empty. A sparse one is read by its entries, and
// those that it repeats add. The copy is incomplete if the run stops.
func Read(run *watch.Run, m mat.Matrix) Matrix {
	a := New(m.Dims())
	if list, isSparse := sparse.Entries(m); isSparse {
		list(func(i, j int, x float64) { a.Row(i)[j] += x })
		return a
	}
	if sym, ok := m.(*mat.SymDense); ok { // mat.Row would ask for one entry at a time.
		raw := sym.RawSymmetric()
		for i := 0; i < a.Rows && run.Live(); i++ {
			copy(a.Row(i)[i:], raw.Data[i*raw.Stride+i:])
		}
		return a.Mirror(run)
	}
	for i := 0; i < a.Rows && run.Live(); i++ {
		mat.Row(a.Row(i), i, m)
	}
	return a
}

// CopyOf returns a copy of a caller's matrix, which is not empty.
func CopyOf(m mat.Matrix) Matrix {
	rows, cols := m.Dims()
	const oneMove = 1 << 20 // A longer copy could not be pre-empted for over a millisecond.
	if d, ok := m.(*mat.Dense); ok && d.RawMatrix().Stride == cols && rows*cols <= oneMove {
		data := append([]float64(nil), d.RawMatrix().Data[:rows*cols]...) // This skips clearing the memory.
		return Matrix{rows, cols, cols, data}
	}
	return Matrix{rows, cols, cols, mat.DenseCopyOf(m).RawMatrix().Data}
}
