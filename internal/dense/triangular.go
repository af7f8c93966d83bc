package dense

import (
	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic/internal/team"
	"github.com/stochastic/stochastic/internal/vec"
	"github.com/stochastic/stochastic/internal/watch"
)

// triangle says how a square matrix holds a triangular one.
type triangle int

const (
	unitLower       triangle = iota // below the diagonal, with ones on it
	upper                           // on and above the diagonal
	upperTransposed                 // the transpose of that
)

// thin is the size of a block that is not worth halving.
const thin = 8

// split returns about half of n > thin, in whole tiles.
func split(n int) int {
	unit := TileRows
	if n >= 16*TileRows {
		unit *= 4 // a whole number of strips too
	}
	return (n/2 + unit/2) / unit * unit
}

// solve replaces b by T⁻¹b, where t holds T. Workers take whole columns of b.
func (kind triangle) solve(run *watch.Run, t, b Matrix) {
	const share = 2 * blockCols // The shares are fixed, so that the sums do not depend on the workers.
	if b.Cols <= share {
		kind.halve(run, t, b)
		return
	}
	shares := (b.Cols + share - 1) / share
	work := float64(t.Rows) * float64(t.Rows) * float64(b.Cols) / 2
	workers, serial := team.New(run.Cores(int(min(work/workToShare, float64(shares))))), run.Serial()
	defer workers.Stop()
	workers.Do(shares, team.Func(func(_, s int) {
		kind.halve(serial, t, b.Slice(0, b.Rows, s*share, min((s+1)*share, b.Cols)))
	}))
}

// halve solves by halves, so that nearly all the work is done by [Multiply] (Gustavson, 1997, "Recursion leads to
// automatic variable blocking for dense linear-algebra algorithms"). The Cholesky and LU factorisations do the same.
func (kind triangle) halve(run *watch.Run, t, b Matrix) {
	n := t.Rows
	if n <= thin {
		kind.substitute(t, b)
		return
	}
	if !run.Live() {
		return
	}
	half := split(n)
	first, second := t.Slice(0, half, 0, half), t.Slice(half, n, half, n)
	known, rest := b.Slice(0, half, 0, b.Cols), b.Slice(half, n, 0, b.Cols)
	form, corner := Subtract, t.Slice(0, half, half, n)
	switch kind {
	case unitLower:
		corner = t.Slice(half, n, 0, half)
	case upper:
		first, second, known, rest = second, first, rest, known
	case upperTransposed:
		form |= TransposeA
	}
	kind.halve(run, first, known)
	Multiply(run, form, rest, corner, known)
	kind.halve(run, second, rest)
}

// substitute solves one row at a time.
func (kind triangle) substitute(t, b Matrix) {
	for step := range t.Rows {
		i, from, to := step, 0, step
		if kind == upper {
			i, from, to = t.Rows-1-step, t.Rows-step, t.Rows
		}
		row := b.Row(i)
		if b.Cols >= wideRow && vectorWords > 1 { // The kernel takes all the known rows in one pass.
			form, factors := Subtract, t.Slice(i, i+1, from, to)
			if kind == upperTransposed {
				form, factors = Subtract|TransposeA, t.Slice(from, to, i, i+1)
			}
			unknown, known := RowVector(row), b.Slice(from, to, 0, b.Cols)
			multiplySmall(form, &unknown, &factors, &known)
			from = to
		}
		for k := from; k < to; k++ {
			at := i*t.Stride + k
			if kind == upperTransposed {
				at = k*t.Stride + i
			}
			floats.AddScaled(row, -t.Data[at], b.Row(k))
		}
		if kind != unitLower {
			vec.Affine(row, row, 0, 1/t.Row(i)[i], 0)
		}
	}
}
