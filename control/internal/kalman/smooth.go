package kalman

import (
	"cmp"

	"github.com/stochastic/stochastic/internal/dense"
	"github.com/stochastic/stochastic/internal/vec"
)

// Smooth returns the distribution of each state given all the observations.
//
// It is a two-filter smoother. A backward pass reduces what follows each time to as many independent observations
// of the state as that has entries, and they update the filter's estimate. Unlike the recursion of Rauch, Tung and
// Striebel, it never inverts the motion, so it needs no noise in a mode that decays.
// See Fraser and Potter (1969), "The optimum linear smoother as a combination of two optimum linear filters".
//
// Where the covariances of both passes are steady they are kept, and only the means move.
func (m *Model) Smooth(mean []float64, covariance dense.Matrix, data Series) (Estimates, error) {
	e, err := m.Filter(mean, covariance, data)
	if err != nil {
		return e, err
	}
	n, times := m.states, e.Means.Rows
	future, filtered, smoothed := m.newFuture(), newFactor(n), newHistory(n, times)
	update, values := newArray(m.run, n, n, n, 0), make([]float64, n)
	dense.AddIdentity(update.effects(n, 2*n), 1)
	correct := func(t int) bool {
		mean := e.Means.Row(t)
		advance(update, &stretch{steps: 1, start: mean, values: values, means: mean})
		return vec.AllFinite(mean)
	}
	for t := times - 1; t >= 0 && m.run.Live(); t-- {
		if t < times-1 {
			future.stepBack(data.Observations.Row(t+1), data.Inputs.Row(t))
		}
		future.observe(update, 0, values)
		filtered.unpack(e.Covariances.at(t))
		update.factorise(&filtered, values)
		finite, last := correct(t), t
		if future.hasSettled(t) && e.Covariances.isShared(t, t+settlingSteps) {
			steady := future.steadyStep()
			for ; finite && t > 0 && e.Covariances.isShared(t-1, t) && m.run.Live(); t-- {
				steady.take(values, data.Observations.Row(t), data.Inputs.Row(t-1))
				finite = correct(t - 1)
			}
			steady.handBack(future)
		}
		if !finite {
			return Estimates{}, cmp.Or(m.run.Err(), errOverflow)
		}
		smoothed.add(&update.posterior, t, last+1)
	}
	e.Covariances = smoothed
	return e, m.run.Err()
}
