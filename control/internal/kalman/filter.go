package kalman

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic/internal/compensated"
	"github.com/stochastic/stochastic/internal/dense"
	"github.com/stochastic/stochastic/internal/fault"
	"github.com/stochastic/stochastic/internal/vec"
)

// Series has a row of observations for each time, in which NaN is missing, and of the inputs that follow them.
type Series struct{ Observations, Inputs dense.Matrix }

// Estimates are the distributions of the state at each time.
type Estimates struct {
	LogLikelihood float64
	Means         dense.Matrix
	Covariances   *History
}

// settlingSteps is how long a covariance must stay within the rounding of one step to count as steady.
// It also spaces the checks, which then cost little.
const settlingSteps = 16

// Filter returns the distribution of each state given the observations up to it.
//
// The covariances depend only on which observations are missing. Once they are steady they are kept,
// and only the means move, until that pattern changes.
// See Kalman (1960), "A new approach to linear filtering and prediction problems".
func (m *Model) Filter(mean []float64, covariance dense.Matrix, data Series) (Estimates, error) {
	y, n := data.Observations, m.states
	e := Estimates{Means: dense.New(y.Rows, n), Covariances: newHistory(n, y.Rows)}
	first, prior := m.update(), factorOf(m.run, covariance)
	a, later, state := first, m.step(first), &prior
	s := stretch{start: mean, valueStride: y.Stride, inputStride: data.Inputs.Stride}
	moving := determinant{product: 1}
	var deviance compensated.Sum
	for t := 0; t < y.Rows && m.run.Live(); {
		a.factorise(state, y.Data[t*y.Stride:])
		if !moving.include(a) {
			return Estimates{}, cmp.Or(m.run.Err(), fail.NoSolution("the observation in row %d %s", t, noDensity))
		}
		if t > 0 && a.isDrowned(e.Means.Data[(t-1)*n:]) {
			return Estimates{}, cmp.Or(m.run.Err(), fail.NoConvergence("the prediction of row %d %s", t, drowned))
		}
		end := t + 1
		if t%settlingSteps == 0 && t > settlingSteps && keptItsGaps(y, t) && e.Covariances.isSteady(a, t) {
			end = nextChange(y, t)
			steady := determinant{product: 1}
			steady.include(a)
			deviance = deviance.PlusFinite(float64(end-t-1) * steady.logarithm())
		}
		e.Covariances.add(&a.posterior, t, end)
		for ; t < end && m.run.Live(); t += s.steps {
			s.steps, s.values, s.means = min(end-t, a.stepsAtOnce), y.Data[t*y.Stride:], e.Means.Data[t*n:]
			if t > 0 {
				s.start, s.inputs = e.Means.Data[(t-1)*n:], data.Inputs.Data[(t-1)*s.inputStride:]
			}
			advance(a, &s)
			deviance = deviance.PlusFinite(s.squares)
		}
		a, state = later, &a.posterior
	}
	e.LogLikelihood = 0 - (deviance.Value()+moving.logarithm())/2
	// Whatever overflows reaches every later step.
	if !fault.IsFinite(e.LogLikelihood) || !vec.AllFinite(e.Means.Row(y.Rows-1)) || !vec.AllFinite(state.pivots) {
		return Estimates{}, cmp.Or(m.run.Err(), errOverflow)
	}
	return e, m.run.Err()
}

// keptItsGaps reports whether row t and the settlingSteps before it have the same entries missing.
func keptItsGaps(y dense.Matrix, t int) bool {
	for before := t - settlingSteps; before < t; before++ {
		if !sameGaps(y.Row(before), y.Row(t)) {
			return false
		}
	}
	return true
}

// sameGaps reports whether y has NaN just where x has.
func sameGaps(x, y []float64) bool {
	for i, entry := range x {
		if math.IsNaN(entry) != math.IsNaN(y[i]) {
			return false
		}
	}
	return true
}

// nextChange returns the first row after row t that has other entries missing, or else the number of rows.
func nextChange(y dense.Matrix, t int) int {
	pattern := y.Row(t)
	if !slices.ContainsFunc(pattern, math.IsNaN) {
		return t + FirstUnusual(y.Slice(t, y.Rows, 0, y.Cols))
	}
	for t < y.Rows && sameGaps(pattern, y.Row(t)) {
		t++
	}
	return t
}

// FirstUnusual returns the first row that has an entry that is not finite, or else the number of rows.
func FirstUnusual(y dense.Matrix) int {
	const block = 256 // If the sum of so many rows is finite, so is each entry.
	t := 0
	for y.Stride == y.Cols && t+block <= y.Rows && fault.IsFinite(floats.Sum(y.Data[t*y.Cols:][:block*y.Cols])) {
		t += block
	}
	for t < y.Rows && vec.AllFinite(y.Row(t)) {
		t++
	}
	return t
}
