package kalman

import (
	"math"

	"github.com/stochastic/stochastic/internal/dense"
	"github.com/stochastic/stochastic/internal/vec"
	"github.com/stochastic/stochastic/internal/watch"
)

const (
	// lanes is the number of floats that a kernel takes at once.
	lanes = 8
	// kernelWork bounds the multiplications in one call of a kernel, which cannot be pre-empted.
	kernelWork = 1 << 18
	// leastVariance is what counts as 0. Its reciprocal is finite.
	leastVariance = 1e-300
)

// array is the joint normal distribution of some observed variables and then some hidden ones, all of which are
// linear in an earlier state and in inputs, plus noise. The LDLᵀ factor of that distribution holds a whole step of
// the filter: the variances of the innovations, the gains, and the factor of the hidden variables given the others.
type array struct {
	run                      *watch.Run
	observed, hidden         int
	states, inputs           int
	width                    int       // the variables, rounded up to whole lanes
	transfer                 []float64 // Row a holds the effect of state a on each variable. The inputs follow.
	noise, joint, posterior  factor    // The last is the block of the hidden variables in the joint factor.
	noiseWords, jointWords   []float64 // all the memory of those two
	terms                    []float64 // one after another
	weights                  []float64 // The outer products of so many terms, with these weights, are yet to be added.
	count                    int
	values                   []float64 // of the observed variables, with NaN for a missing one
	expected                 []float64 // the means of all the variables
	termsAtOnce, stepsAtOnce int       // in one call of a kernel
}

func newArray(run *watch.Run, observed, hidden, states, inputs int) *array {
	size := observed + hidden
	width := (size + lanes - 1) / lanes * lanes
	a := &array{
		run: run, observed: observed, hidden: hidden, states: states, inputs: inputs, width: width,
		transfer: make([]float64, (states+inputs)*width), expected: make([]float64, width),
		noiseWords: make([]float64, (size+1)*width), jointWords: make([]float64, (size+1)*width),
		terms: make([]float64, (states+observed)*width), weights: make([]float64, states+observed),
		termsAtOnce: 1 + kernelWork/(width*(states+observed)),
		stepsAtOnce: 1 + kernelWork/(width*(states+observed+inputs)),
	}
	a.noise = factor{a.noiseWords[width:], a.noiseWords[:size], width}
	a.joint = factor{a.jointWords[width:], a.jointWords[:size], width}
	a.posterior = a.joint.block(observed, size)
	return a
}

func (a *array) term(k int) []float64 { return a.terms[k*a.width:][:a.width] }

// effect returns how a state or an input moves each variable.
func (a *array) effect(k int) []float64 { return a.transfer[k*a.width:][:len(a.joint.pivots)] }

// effects returns a view of the transposed matrix by which the state and the inputs move some variables.
func (a *array) effects(from, to int) dense.Matrix {
	all := dense.Matrix{Rows: a.states + a.inputs, Cols: a.width, Stride: a.width, Data: a.transfer}
	return all.Slice(0, all.Rows, from, to)
}

// factorise sets the joint factor, given that of the earlier state, which may be the posterior itself.
// It leaves out the observed variables whose values are NaN.
func (a *array) factorise(prior *factor, values []float64) {
	for k := 0; k < a.states && (k == 0 || a.run.Live()); k += a.termsAtOnce {
		spread(a, prior, k, min(k+a.termsAtOnce, a.states))
	}
	a.count, a.values = a.states, values
	copy(a.jointWords, a.noiseWords)
	a.absorbAll()
}

func (a *array) absorbAll() {
	size := len(a.joint.pivots)
	for i := 0; i < size && (i == 0 || a.run.Live()); i += a.termsAtOnce {
		absorb(a, i, min(i+a.termsAtOnce, size))
	}
}

// spreadGo sets some terms to the effects of those columns of the prior.
func spreadGo(a *array, prior *factor, from, to int) {
	for k := from; k < to; k++ {
		z := a.term(k)
		copy(z, a.transfer[k*a.width:])
		for j, x := range prior.below(k) {
			vec.Accumulate(z, x, a.effect(k+1+j))
		}
		a.weights[k] = prior.pivots[k]
	}
}

// absorbGo adds the terms to some columns of the joint factor, by Gentleman's rotations without square roots.
// The column of a missing variable conditions nothing, so it becomes one more term for the later ones.
// See Gentleman (1973), "Least squares computations by Givens transformations without square roots".
func absorbGo(a *array, from, to int) {
	for i := from; i < to; i++ {
		column, pivot := a.joint.below(i), a.joint.pivots[i]
		if i < a.observed && math.IsNaN(a.values[i]) {
			copy(a.term(a.count)[i+1:], column)
			a.weights[a.count] = pivot
			a.count++
			continue
		}
		for k, weight := range a.weights[:a.count] {
			z := a.term(k)[i:]
			first := z[0]
			gained := weight * first * first
			if gained < leastVariance {
				continue
			}
			precision := 1 / (pivot + gained)
			kept, taken := pivot*precision, weight*first*precision
			pivot, a.weights[k] = pivot+gained, weight*kept
			z = z[1:][:len(column)]
			for j, x := range column {
				column[j], z[j] = kept*x+taken*z[j], z[j]-first*x
			}
		}
		a.joint.pivots[i] = pivot
	}
}

// isDrowned reports whether the mean of the earlier state predicts an observation so wildly that the correction
// would cancel to rounding errors, of over a thousandth of the observation and of its noise.
func (a *array) isDrowned(mean []float64) bool {
	const most = 1e-3 * 0x1p52
	for i, variance := range a.joint.pivots[:a.observed] {
		// With a gain far from 1 nothing cancels, and an exact observation gives no scale.
		if noise := a.noise.pivots[i]; variance > most*noise && noise > 0 {
			size := 0.0
			for k, x := range mean[:a.states] {
				size += math.Abs(x * a.effect(k)[i])
			}
			if size > most*(math.Abs(a.values[i])+math.Sqrt(noise)) {
				return true
			}
		}
	}
	return false
}

// stretch is some steps that share one joint factor. The hidden variables of each are the state of the next.
type stretch struct {
	steps                    int
	start                    []float64 // the mean of the first state
	values, inputs           []float64 // a row for each step
	valueStride, inputStride int
	means                    []float64 // receives those of the hidden variables, step after step
	squares                  float64   // receives the sum of the squares of the standardised innovations
}

func advanceGo(a *array, s *stretch) {
	state, expected := s.start, a.expected[:len(a.joint.pivots)]
	s.squares = 0
	for t := range s.steps {
		clear(expected)
		for k, x := range state[:a.states] {
			vec.Accumulate(expected, x, a.effect(k))
		}
		for k := range a.inputs {
			vec.Accumulate(expected, s.inputs[t*s.inputStride+k], a.effect(a.states+k))
		}
		for i, y := range s.values[t*s.valueStride:][:a.observed] {
			if !math.IsNaN(y) {
				innovation := y - expected[i]
				s.squares += innovation / a.joint.pivots[i] * innovation
				vec.Accumulate(expected[i+1:], innovation, a.joint.below(i))
			}
		}
		state = s.means[t*a.hidden:]
		copy(state, expected[a.observed:])
	}
}
