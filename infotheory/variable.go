package infotheory

import (
	"iter"
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/stochastic/stochastic/internal/compensated"
	"github.com/stochastic/stochastic/internal/dense"
	"github.com/stochastic/stochastic/internal/rng"
	"github.com/stochastic/stochastic/internal/vec"
	"github.com/stochastic/stochastic/internal/watch"
)

// variable is a column of real numbers as its order statistics. It is meaningless if the run has stopped.
type variable struct {
	sorted []float64
	rows   []int // the row of each; nil for the only column of a sample, whose order does not matter
	tied   bool
}

// frame is some variables that share their rows.
type frame []variable

func (t frame) length() int { return len(t[0].sorted) }

// readColumns returns copies of the columns of a caller's matrix.
func readColumns(run *watch.Run, name string, m mat.Matrix) ([][]float64, error) {
	rows, cols := m.Dims()
	var data []float64
	rowStep, colStep := 1, rows
	switch m := m.(type) {
	case *mat.Dense:
		data, rowStep, colStep = m.RawMatrix().Data, m.RawMatrix().Stride, 1
	case *mat.VecDense:
		data, rowStep = m.RawVector().Data, m.RawVector().Inc
	default:
		data = dense.Read(run, mat.Transpose{Matrix: m}).Data
	}
	columns := make([][]float64, cols)
	for v := 0; v < cols && run.Live(); v++ {
		column := make([]float64, rows)
		for from, to := range run.Pieces(rows) {
			if rowStep == 1 {
				copy(column[from:to], data[v*colStep+from:])
				continue
			}
			for i := from; i < to; i++ {
				column[i] = data[i*rowStep+v*colStep]
			}
		}
		if i := compensated.Within(column, -math.MaxFloat64, math.MaxFloat64); i < rows {
			return nil, fail.Invalid("%s has %v in row %d, column %d; need a finite number, "+
				"so drop the rows with missing values", name, column[i], i, v)
		}
		columns[v] = column
	}
	return columns, run.Err()
}

// newFrame sorts some columns in place.
func newFrame(run *watch.Run, columns ...[]float64) frame {
	t := make(frame, len(columns))
	for v, column := range columns {
		t[v] = newVariable(run, column, len(columns) > 1)
	}
	return t
}

func newVariable(run *watch.Run, column []float64, withRows bool) variable {
	v := variable{sorted: column}
	if !run.Live() {
		return v
	}
	if withRows {
		v.rows = make([]int, len(column))
		for i := range v.rows {
			v.rows[i] = i
		}
	}
	vec.SortWith(run, column, v.rows)
	for i := 1; i < len(column) && !v.tied; i++ {
		v.tied = column[i] == column[i-1]
	}
	if v.tied && run.Live() {
		v.mendTies(run)
	}
	return v
}

// row returns the row of the value that has a rank, counted from 0.
func (v variable) row(rank int) int {
	if v.rows == nil {
		return rank
	}
	return v.rows[rank]
}

// ties yields the range of ranks of each distinct value, until the run stops.
func (v variable) ties(run *watch.Run) iter.Seq2[int, int] {
	return func(yield func(from, to int) bool) {
		for from, to, seen := 0, 0, 1; from < len(v.sorted); from, seen = to, seen+1 {
			for to = from + 1; to < len(v.sorted) && v.sorted[to] == v.sorted[from]; {
				to++
			}
			if seen%watch.Piece == 0 && !run.Live() || !yield(from, to) {
				return
			}
		}
	}
}

// noise returns a random stream for the variable in a column. It depends on the ranks alone, so it is the same
// after an increasing map, but new for another sample.
func (v variable) noise(run *watch.Run, column int) rng.SFC64 {
	hash := uint64(0)
	for from, to := range v.ties(run) {
		for rank := from; rank < to; rank++ {
			hash = stir(hash + uint64(v.row(rank)) + uint64(to)<<32)
		}
	}
	return rng.New(rng.Expand(hash).Child(uint64(column)))
}

// stir is one round of a multiplicative hash.
func stir(hash uint64) uint64 { return bits.RotateLeft64(hash*0x9e3779b97f4a7c15, 31) }

// gaps returns the distances from the value that has a range of ranks to the distinct ones beside it, or +Inf.
func (v variable) gaps(from, to int) (below, above float64) {
	below, above = math.Inf(1), math.Inf(1)
	if from > 0 {
		below = v.sorted[from] - v.sorted[from-1]
	}
	if to < len(v.sorted) {
		above = v.sorted[to] - v.sorted[to-1]
	}
	return below, above
}

// mendTies makes equal the values that only floating-point error parts, as it does 0.3 − 0.2 and 0.2 − 0.1.
// They are a few values that are closer to each other than to the rest by half the digits of a float64.
func (v variable) mendTies(run *watch.Run) {
	const few, closer = 64, 1e-8
	values, ends := []float64{math.Inf(-1)}, []int{0}
	for from, to := range v.ties(run) {
		values, ends = append(values, v.sorted[from]), append(ends, to)
	}
	last := len(values) - 1
	values = append(values, math.Inf(1))
	for from := 1; from < last && run.Live(); from++ {
		low, before, end := values[from], values[from]-values[from-1], from
		for to := from + 1; to <= min(last, from+few) && values[to]-low < closer*before; to++ {
			room := min(before, values[to+1]-values[to])
			if from == 1 || to == last { // One outlier must not make a cluster of all the rest.
				room = min(room, math.Abs(low))
			}
			if values[to]-low < closer*room && to-from < last-1 {
				end = to
			}
		}
		for i := ends[from]; i < ends[end]; i++ {
			v.sorted[i] = low
		}
		from = end
	}
}

// split deals the rows into so many frames. Row i goes to the frame parts[i], or to none if that is negative.
// Each frame keeps the rows in their order.
func (t frame) split(run *watch.Run, parts []int8, count int) []frame {
	places, sizes := make([]int, len(parts)), make([]int, count)
	for i, part := range parts {
		if part >= 0 {
			places[i] = sizes[part]
			sizes[part]++
		}
	}
	frames := make([]frame, count)
	for _, v := range t {
		pieces := make([]variable, count)
		for p, size := range sizes {
			pieces[p] = variable{make([]float64, 0, size), make([]int, 0, size), v.tied}
		}
		for from, to := range run.Pieces(len(parts)) {
			for rank := from; rank < to; rank++ {
				if row := v.row(rank); parts[row] >= 0 {
					piece := &pieces[parts[row]]
					piece.sorted, piece.rows = append(piece.sorted, v.sorted[rank]), append(piece.rows, places[row])
				}
			}
		}
		for p, piece := range pieces {
			frames[p] = append(frames[p], piece)
		}
	}
	return frames
}

// pooled returns the variable that has the rows of v and then those of w.
func (v variable) pooled(run *watch.Run, w variable) variable {
	n := len(v.sorted)
	both := variable{slices.Concat(v.sorted, w.sorted), make([]int, n+len(w.sorted)), true}
	for rank := range v.sorted {
		both.rows[rank] = v.row(rank)
	}
	for rank := range w.sorted {
		both.rows[n+rank] = n + w.row(rank)
	}
	vec.SortWith(run, both.sorted, both.rows)
	if (v.tied || w.tied) && run.Live() {
		both.mendTies(run)
	}
	return both
}
