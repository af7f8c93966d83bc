package chains

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic/internal/dense"
	"github.com/stochastic/stochastic/internal/vec"
	"github.com/stochastic/stochastic/internal/watch"
)

// anderson speeds up an iteration on positive vectors, by Anderson's method on their
// logarithms: it mixes the last few results so that the mix of their steps is least.
// See Anderson (1965), "Iterative procedures for nonlinear integral equations".
type anderson struct {
	// past holds the differences between successive iterates, oldest first, and then the latest
	// iterate itself. Its spare capacity keeps the vectors of forgotten ones.
	past []iterate
}

type iterate struct{ result, step []float64 }

// forget starts the mixing afresh.
func (a *anderson) forget() { a.past = a.past[:0] }

// remember adds an iterate, and turns the one before into a difference.
func (a *anderson) remember(run *watch.Run, x, step []float64) {
	const memory = 6 // More iterates save too few cycles to pay for their passes.
	if a.past == nil {
		a.past = make([]iterate, 0, memory+1)
	}
	if len(a.past) > 0 {
		last := a.past[len(a.past)-1]
		logRatio(run, last.result, x, last.result)
		for from, to := range run.Pieces(len(x)) {
			floats.SubTo(last.step[from:to], step[from:to], last.step[from:to])
		}
	}
	if len(a.past) > memory {
		oldest := a.past[0]
		copy(a.past, a.past[1:])
		a.past[memory] = oldest
	} else {
		a.past = a.past[:len(a.past)+1]
	}
	latest := &a.past[len(a.past)-1]
	if latest.result == nil {
		*latest = iterate{make([]float64, len(x)), make([]float64, len(x))}
	}
	Copy(run, latest.result, x)
	Copy(run, latest.step, step)
}

// extrapolate improves x, which the iteration has just multiplied by exp(step). It overwrites step.
func (a *anderson) extrapolate(run *watch.Run, x, step []float64) {
	a.remember(run, x, step)
	differences := a.past[:len(a.past)-1]
	if len(differences) == 0 {
		return
	}
	gram, mix := dense.New(len(differences), len(differences)), make([]float64, len(differences))
	for from, to := range run.Pieces(len(x)) {
		for i, d := range differences {
			for j := i; j < len(differences); j++ {
				gram.Row(i)[j] += floats.Dot(d.step[from:to], differences[j].step[from:to])
			}
			mix[i] += floats.Dot(d.step[from:to], step[from:to])
		}
	}
	cholesky, definite := dense.NewCholesky(run, gram)
	if !definite {
		return
	}
	cholesky.Solve(run, dense.ColumnVector(mix)) // If it is ill-conditioned, the test below bounds the harm.
	for from, to := range run.Pieces(len(x)) {
		shift := step[from:to]
		clear(shift)
		for i, d := range differences {
			floats.AddScaled(shift, -mix[i], d.result[from:to])
		}
		for i, s := range shift {
			if math.Abs(s) < 1 {
				x[from+i] *= math.Exp(s)
			}
		}
	}
	vec.Normalize(x)
}

// logRatio sets dst to log(x/y).
func logRatio(run *watch.Run, dst, x, y []float64) {
	for from, to := range run.Pieces(len(dst)) {
		for i := from; i < to; i++ {
			dst[i] = math.Log(x[i] / y[i])
		}
	}
}
