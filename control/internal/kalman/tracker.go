package kalman

import (
	"cmp"

	"github.com/stochastic/stochastic/internal/dense"
	"github.com/stochastic/stochastic/internal/fault"
	"github.com/stochastic/stochastic/internal/vec"
)

// Tracker is a filter that takes one step at a time, without allocating. A step that fails changes nothing.
type Tracker struct {
	*Model
	Mean []float64

	covariance            factor
	observing, predicting *array
	next, idle            []float64 // room for a mean, and inputs of 0
}

// Start returns a tracker at a prior.
func (m *Model) Start(mean []float64, covariance dense.Matrix) *Tracker {
	return &Tracker{
		Model: m, Mean: append([]float64(nil), mean...), covariance: factorOf(m.run, covariance),
		observing: m.update(), predicting: m.prediction(),
		next: make([]float64, m.states), idle: make([]float64, m.inputs),
	}
}

// Update conditions the state on an observation, and returns the logarithm of its density.
func (t *Tracker) Update(observation []float64) (logProb float64, err error) {
	a, d := t.observing, determinant{product: 1}
	a.factorise(&t.covariance, observation)
	if !d.include(a) {
		return 0, cmp.Or(t.run.Err(), fail.NoSolution("the observation %s", noDensity))
	}
	if a.isDrowned(t.Mean) {
		return 0, cmp.Or(t.run.Err(), fail.NoConvergence("the prediction %s", drowned))
	}
	s := stretch{steps: 1, start: t.Mean, values: observation, means: t.next}
	advance(a, &s)
	logProb = 0 - (s.squares+d.logarithm())/2
	if !fault.IsFinite(logProb) {
		return 0, cmp.Or(t.run.Err(), errOverflow)
	}
	return logProb, t.accept(a)
}

// Predict moves the state one step under some inputs, which are 0 if there are none.
func (t *Tracker) Predict(inputs []float64) error {
	if len(inputs) == 0 {
		inputs = t.idle
	}
	t.predicting.factorise(&t.covariance, nil)
	advance(t.predicting, &stretch{steps: 1, start: t.Mean, inputs: inputs, means: t.next})
	return t.accept(t.predicting)
}

func (t *Tracker) accept(a *array) error {
	if !t.run.Live() || !vec.AllFinite(t.next) || !vec.AllFinite(a.posterior.pivots) {
		return cmp.Or(t.run.Err(), errOverflow)
	}
	t.Mean, t.next = t.next, t.Mean
	t.covariance.set(&a.posterior)
	return nil
}

// Covariance sets the upper triangle of dst to the covariance of the state.
func (t *Tracker) Covariance(dst dense.Matrix) { t.covariance.expand(dst) }

// Steady returns the gain of a complete observation, and the covariance after it, given that before.
func (m *Model) Steady(predicted dense.Matrix) (gain, filtered dense.Matrix, err error) {
	n, p := m.states, m.sensors
	a, prior := m.update(), factorOf(m.run, predicted)
	a.factorise(&prior, make([]float64, p))
	// The columns of L are the gains of innovations that are each given those before. This undoes that.
	gains := dense.New(p, n)
	for i := p - 1; i >= 0 && m.run.Live(); i-- {
		column := a.joint.below(i)
		copy(gains.Row(i), column[p-1-i:])
		for k, x := range column[:p-1-i] {
			vec.Accumulate(gains.Row(i), -x, gains.Row(i+1+k))
		}
	}
	filtered = dense.New(n, n)
	a.posterior.expand(filtered)
	return dense.New(n, p).CopyTransposed(gains), filtered.Mirror(m.run), m.run.Err()
}
