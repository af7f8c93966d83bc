package simplex

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic/internal/dense"
	"github.com/stochastic/stochastic/internal/vec"
	"github.com/stochastic/stochastic/internal/watch"
)

// system solves (A·Aᵀ + diag(1/give))·x = b, where A is the rows with each column times its bend.
//
// A row that is pinned near 0 has so little give that it hardly moves the others, and is left out
// of the factor. If more rows remain than there are columns, the factor is that of
// I + Aᵀ·diag(give)·A, by Woodbury's identity. So its order is the lesser of the two counts.
type system struct {
	rows        dense.Matrix
	bends, give []float64
	free        []int
	cholesky    dense.Cholesky

	store, panel []float64
	run          *watch.Run
}

// panelDepth is how much of A is scaled at a time.
const panelDepth = 256

// factor prepares to solve with a give of p/slack, unless the run stops.
func (s *system) factor(p, slack []float64) bool {
	n, m := s.rows.Rows, s.rows.Cols
	s.give, s.free = slices.Grow(s.give[:0], n)[:n], s.free[:0]
	for i := range n {
		if !s.run.Live() {
			return false
		}
		stiffness := 0.0
		for j, w := range s.rows.Row(i) {
			stiffness += (w * s.bends[j]) * (w * s.bends[j])
		}
		s.give[i] = p[i] / slack[i]
		// The rows left out then change the system by under a tenth in all, which only slows the last digits.
		if s.give[i]*stiffness > 0.1/float64(n) {
			s.free = append(s.free, i)
		}
	}
	order, depth := min(len(s.free), m), max(len(s.free), m)
	gram := reuse(&s.store, order, order)
	for from, to := range s.run.Pieces(len(gram.Data)) {
		clear(gram.Data[from:to])
	}
	for start := 0; start < depth && order > 0 && s.run.Live(); start += panelDepth {
		size := min(panelDepth, depth-start)
		if s.byRows() {
			panel := reuse(&s.panel, order, size)
			for k, i := range s.free {
				s.scale(panel.Row(k), i, start, 1)
			}
			dense.Multiply(s.run, dense.TransposeB|dense.Upper, gram, panel, panel)
		} else {
			panel := reuse(&s.panel, size, order)
			for k, i := range s.free[start:][:size] {
				s.scale(panel.Row(k), i, 0, math.Sqrt(s.give[i]))
			}
			dense.Multiply(s.run, dense.TransposeA|dense.Upper, gram, panel, panel)
		}
	}
	for k := range order {
		if s.byRows() {
			gram.Row(k)[k] += 1 / s.give[s.free[k]]
		} else {
			gram.Row(k)[k]++
		}
	}
	// Where only rounding is left of a pivot, that unknown is held still.
	s.cholesky, _ = dense.NewCholesky(s.run, gram)
	return s.run.Live()
}

func (s *system) byRows() bool { return len(s.free) <= s.rows.Cols }

// scale sets dst to a multiple of row i of A, from a column on.
func (s *system) scale(dst []float64, i, from int, by float64) {
	row, bends := s.rows.Row(i)[from:][:len(dst)], s.bends[from:][:len(dst)]
	for j := range dst {
		dst[j] = row[j] * bends[j] * by
		if dst[j] < 1e-100 { // Its products would be subnormal, and slow.
			dst[j] = 0
		}
	}
}

// solve replaces b by x, unless the run stops.
func (s *system) solve(b []float64) {
	// First find Aᵀ·x, taking x = give·b in the rows that the factor does not hold.
	x := make([]float64, len(b))
	for i := range x {
		x[i] = s.give[i] * b[i]
	}
	var held []float64
	if s.byRows() {
		held = make([]float64, len(s.free))
		for _, i := range s.free {
			x[i] = 0
		}
	}
	pull := s.spread(x)
	if s.byRows() {
		s.bend(pull)
		for k, i := range s.free {
			if !s.run.Live() {
				return
			}
			held[k] = b[i] - vec.Dot(s.rows.Row(i), pull)
		}
		s.cholesky.Solve(s.run, dense.ColumnVector(held))
		for k, i := range s.free {
			x[i] = held[k]
		}
		pull = s.spread(x)
	} else {
		s.cholesky.Solve(s.run, dense.ColumnVector(pull))
	}
	s.bend(pull)
	for i := 0; i < len(b) && s.run.Live(); i++ {
		b[i] = s.give[i] * (b[i] - vec.Dot(s.rows.Row(i), pull))
	}
	for k, value := range held {
		b[s.free[k]] = value
	}
}

// spread returns Aᵀ·x.
func (s *system) spread(x []float64) []float64 {
	return s.bend(dense.Product(s.run, dense.RowVector(x), s.rows).Data)
}

func (s *system) bend(y []float64) []float64 {
	floats.Mul(y, s.bends)
	return y
}

// reuse returns a matrix that holds whatever was in the store.
func reuse(store *[]float64, rows, cols int) dense.Matrix {
	if cap(*store) < rows*cols {
		*store = make([]float64, rows*cols) // Unlike slices.Grow, this need not touch gigabytes at once.
	}
	*store = (*store)[:rows*cols]
	return dense.Matrix{Rows: rows, Cols: cols, Stride: cols, Data: *store}
}
