package infotheory

import (
	"github.com/stochastic/stochastic/internal/dense"
	"github.com/stochastic/stochastic/internal/vec"
	"github.com/stochastic/stochastic/internal/watch"
)

// folds is the number of folds of the cross-fitting. More would give each fit little more of the rows.
const folds = 8

// discriminant returns the quadratic discriminant of each row: twice the log ratio, up to a constant, of the normal
// densities fitted to the first n rows and to the rest. Each row is scored by the fits that leave out its fold, since
// a fit would tell apart the rows that it has seen. The result is meaningless if the run stops.
func (t frame) discriminant(run *watch.Run, n int) []float64 {
	variables, fold := t.folded(run)
	ratios := make([]float64, len(fold))
	var moments [2][folds]dense.Matrix
	for side, rows := range [2][2]int{{0, n}, {n, len(fold)}} {
		for f := range folds {
			moments[side][f] = dense.New(len(variables)+1, len(variables)+1)
		}
		eachBlock(run, variables, fold, rows[0], rows[1], func(f int, block dense.Matrix, _ []int) {
			dense.Multiply(run, dense.TransposeB|dense.Upper, moments[side][f], block, block)
		})
	}
	var inverses [folds]dense.Matrix
	var logDets [folds]float64
	for f := range folds {
		first, logFirst := precision(run, moments[0][:], f)
		second, logSecond := precision(run, moments[1][:], f)
		if !run.Live() {
			return ratios
		}
		vec.AddScaled(second.Data, second.Data, -1, first.Data)
		inverses[f], logDets[f] = second, logSecond-logFirst
	}
	eachBlock(run, variables, fold, 0, len(fold), func(f int, block dense.Matrix, rows []int) {
		product := dense.Product(run, inverses[f], block)
		for v := 0; v < block.Rows && run.Live(); v++ {
			left, right := block.Row(v), product.Row(v)
			for j, row := range rows {
				ratios[row] += left[j] * right[j]
			}
		}
		for _, row := range rows {
			ratios[row] += logDets[f]
		}
	})
	return ratios
}

// folded returns the normal scores of the midranks, and a fold for each row that is a hash of them. So equal rows
// have the same discriminant, and a row that is in both samples is left out of both fits.
func (t frame) folded(run *watch.Run) (scores [][]float64, fold []int8) {
	n := t.length()
	hashes, ofRank := make([]uint64, n), rankScores(run, n)
	for _, v := range t {
		column := make([]float64, n)
		for from, to := range v.ties(run) {
			score := (ofRank[(from+to-1)/2] + ofRank[(from+to)/2]) / (2 * scoreUnit)
			for _, row := range v.rows[from:to] {
				column[row], hashes[row] = score, stir(hashes[row]+uint64(from))
			}
		}
		scores = append(scores, column)
	}
	fold = make([]int8, n)
	for i, hash := range hashes {
		fold[i] = int8(stir(hash) % folds)
	}
	return scores, fold
}

// eachBlock calls f with some rows of one fold at a time, as the columns of a block. Its last row is all 1,
// so that the second moments of a block hold its mean and covariance.
func eachBlock(
	run *watch.Run, variables [][]float64, fold []int8, from, to int, f func(fold int, block dense.Matrix, rows []int),
) {
	const size = 256 * folds
	d, rows := len(variables), [folds][]int{}
	var store []float64
	for ; from < to && run.Live(); from += size {
		for i := from; i < min(to, from+size); i++ {
			rows[fold[i]] = append(rows[fold[i]], i)
		}
		for which, some := range rows {
			if len(some) == 0 {
				continue
			}
			store = vec.Resize(store, (d+1)*len(some))
			block := dense.Matrix{Rows: d + 1, Cols: len(some), Stride: len(some), Data: store}
			for j, row := range some {
				for v := range variables {
					store[v*len(some)+j] = variables[v][row]
				}
				store[d*len(some)+j] = 1
			}
			f(which, block, some)
			rows[which] = some[:0]
		}
	}
}

// precision returns the inverse and the log determinant of the mean second moments of all folds but one.
// One more row, spread as the standard normal scores are, keeps them definite.
func precision(run *watch.Run, moments []dense.Matrix, without int) (dense.Matrix, float64) {
	sum := dense.Algebra{Run: run}.Identity(moments[0].Rows)
	if !run.Live() {
		return sum, 0
	}
	for f, m := range moments {
		if f != without {
			vec.AddScaled(sum.Data, sum.Data, 1, m.Data)
		}
	}
	vec.Scale(1/sum.Data[len(sum.Data)-1], sum.Data)
	factor, _ := dense.NewCholesky(run, sum)
	return factor.Inverse(run), factor.LogDet()
}
