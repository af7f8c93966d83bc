package riccati

import (
	"math"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/stochastic/stochastic/control/internal/costs"
	"github.com/stochastic/stochastic/internal/dense"
	"github.com/stochastic/stochastic/internal/fault"
)

// StepBack returns the regulators of a discrete system at so many steps before the cost x.
func (e *Equation) StepBack(x dense.Matrix, steps int) ([]Regulator, error) {
	n, m := e.B.Rows, e.B.Cols
	r, stages, headers := e.newRecursion(), make([]Regulator, steps), make([]mat.Dense, 2*steps)
	var room []float64
	take := func(header *mat.Dense, rows int) dense.Matrix {
		header.SetRawMatrix(blas64.General{Rows: rows, Cols: n, Stride: n, Data: room[: rows*n : rows*n]})
		room = room[rows*n:]
		return view(header)
	}
	for t := steps - 1; t >= 0 && e.Live(); t-- {
		if len(room) == 0 {
			room = make([]float64, n*(n+m)*min(t+1, 1+4096/(n*(n+m))))
		}
		stages[t] = Regulator{&headers[2*t], &headers[2*t+1]}
		gain, before := take(stages[t].Gain, m), take(stages[t].CostToGo, n)
		if !r.step(gain, before, x) {
			return nil, fail.NoSolution("at time %d some control costs nothing or less, so no one gain is best", t)
		}
		if !fault.IsFinite(floats.Sum(before.Data)) {
			return nil, costs.ErrOverflow
		}
		x = before
	}
	return stages, e.Err()
}

// recursion takes steps of the Riccati difference equation without allocating.
type recursion struct {
	*Equation
	system, prices dense.Matrix // [B A] and [R S]
	pulls          dense.Matrix // [R + BᵀXB, S + BᵀXA]
	bx, turn       dense.Matrix
	// The cost before a step is Q + leftᵀ·right. With L = A − BK they are [L; K; S] and [XL; RK − S; −K].
	// An error in the gain K changes that form only in the second order.
	left, right dense.Matrix
}

func (e *Equation) newRecursion() *recursion {
	n, m := e.B.Rows, e.B.Cols
	depth := n + m
	if e.Largest(e.S) > 0 {
		depth += m
	}
	r := &recursion{
		Equation: e, system: dense.New(n, m+n), prices: dense.New(m, m+n), pulls: dense.New(m, m+n),
		bx: dense.New(m, n), turn: dense.New(m, n), left: dense.New(depth, n), right: dense.New(depth, n),
	}
	e.Copy(r.system.Slice(0, n, 0, m), e.B)
	e.Copy(r.system.Slice(0, n, m, m+n), e.A)
	e.Copy(r.prices.Slice(0, m, 0, m), e.R)
	e.Copy(r.prices.Slice(0, m, m, m+n), e.S)
	e.Copy(r.left.Slice(n+m, depth, 0, n), e.S.Slice(0, depth-n-m, 0, n))
	return r
}

// step sets the gain and the cost one step before the cost x. It reports whether one gain is best.
func (r *recursion) step(gain, before, x dense.Matrix) (unique bool) {
	n, m := r.B.Rows, r.B.Cols
	clear(r.bx.Data)
	copy(r.pulls.Data, r.prices.Data)
	dense.Multiply(r.Run, dense.TransposeA, r.bx, r.B, x)
	dense.MulAdd(r.Run, r.pulls, r.bx, r.system)
	hessian, unique := dense.NewCholesky(r.Run, r.pulls.Slice(0, m, 0, m))
	if !unique {
		return !r.Live()
	}
	hessian.Solve(r.Run, gain.Copy(r.pulls.Slice(0, m, m, m+n)))
	r.follow(gain, x)
	// Cheap controls that do nearly the same share the work by R, which the Hessian has all but lost.
	for last, refine := math.Inf(1), isIllConditioned(hessian); refine && r.Live(); {
		floats.ScaleTo(r.turn.Data, -1, r.right.Data[n*n:][:m*n])
		dense.Multiply(r.Run, dense.TransposeA, r.turn, r.B, r.right.Slice(0, n, 0, n))
		size := floats.Norm(hessian.Solve(r.Run, r.turn).Data, 1)
		if !(size < 0.9*last) {
			break
		}
		floats.Add(gain.Data, r.turn.Data)
		r.follow(gain, x)
		last = size
	}
	copy(before.Data, r.Q.Data)
	dense.Multiply(r.Run, dense.TransposeA|dense.Upper, before, r.left, r.right)
	before.Mirror(r.Run)
	return true
}

// follow sets left and right for a gain.
func (r *recursion) follow(gain, x dense.Matrix) {
	n, m := r.B.Rows, r.B.Cols
	loop, price := r.left.Slice(0, n, 0, n), r.right.Slice(n, n+m, 0, n)
	copy(r.left.Data, r.A.Data)
	copy(r.left.Data[n*n:], gain.Data)
	clear(r.right.Data)
	if r.right.Rows > n+m {
		floats.ScaleTo(price.Data[:m*n], -1, r.S.Data)
		floats.ScaleTo(price.Data[m*n:], -1, gain.Data)
	}
	dense.Multiply(r.Run, dense.Subtract, loop, r.B, gain)
	dense.MulAdd(r.Run, r.right.Slice(0, n, 0, n), x, loop)
	dense.MulAdd(r.Run, price, r.R, gain)
}

// isIllConditioned reports whether elimination cancelled five digits of some pivot. Otherwise the gain keeps eleven,
// and refining it would only cost time.
func isIllConditioned(f dense.Cholesky) bool {
	for i := 1; i < f.U.Rows; i++ {
		if root := f.U.Row(i)[i]; root*root < 1e-5*diagonalOf(f, i) {
			return true
		}
	}
	return false
}

// diagonalOf returns a diagonal entry of the matrix that was factored.
func diagonalOf(f dense.Cholesky, i int) (sum float64) {
	for k := range i + 1 {
		sum += f.U.Row(k)[i] * f.U.Row(k)[i]
	}
	return sum
}
