package kalman

import (
	"cmp"
	"math"

	"github.com/stochastic/stochastic/internal/dense"
	"github.com/stochastic/stochastic/internal/vec"
)

// Smooth returns the distribution of each state given all the observations.
//
// It is a two-filter smoother. A backward pass reduces what follows each time to as many independent observations
// of the state as that has entries, and they update the filter's estimate. Unlike the recursion of Rauch, Tung and
// Striebel, it never inverts the motion, so it needs no noise in a mode that decays.
// See Fraser and Potter (1969), "The optimum linear smoother as a combination of two optimum linear filters".
func (m *Model) Smooth(mean []float64, covariance dense.Matrix, data Series) (Estimates, error) {
	e, err := m.Filter(mean, covariance, data)
	if err != nil {
		return e, err
	}
	n, times := m.states, e.Means.Rows
	future, filtered, smoothed := m.newFuture(), newFactor(n), newHistory(n, times)
	update, values := newArray(m.run, n, n, n, 0), make([]float64, n)
	dense.AddIdentity(update.effects(n, 2*n), 1)
	for t := times - 1; t >= 0 && m.run.Live(); t-- {
		if t < times-1 {
			future.stepBack(data.Observations.Row(t+1), data.Inputs.Row(t))
		}
		future.observe(update, 0, values)
		filtered.unpack(e.Covariances.at(t))
		update.factorise(&filtered, values)
		advance(update, &stretch{steps: 1, start: e.Means.Row(t), values: values, means: e.Means.Row(t)})
		smoothed.add(&update.posterior, t, t+1)
		if !vec.AllFinite(e.Means.Row(t)) {
			return Estimates{}, cmp.Or(m.run.Err(), errOverflow)
		}
	}
	e.Covariances = smoothed
	return e, m.run.Err()
}

// future is what the later observations say of a state x, as independent observations z = Hx + N(0, variance).
type future struct {
	*Model
	rows      dense.Matrix // [H z], where H is unit upper triangular
	variances []float64    // +Inf for a row that says nothing

	next    *array       // of the next observations, real and reduced
	values  []float64    // their values
	moved   dense.Matrix // how the state and the inputs move them
	pending dense.Matrix // their rows, before they are reduced
}

func (m *Model) newFuture() *future {
	n, size := m.states, m.sensors+m.states
	f := &future{
		Model: m, rows: dense.New(n, n+1), variances: vec.Constant(n, math.Inf(1)),
		next: newArray(m.run, size, 0, n, 0), values: make([]float64, size),
		moved: dense.New(size, n+m.inputs), pending: dense.New(size, n+1),
	}
	f.next.effects(0, m.sensors).CopyTransposed(m.c)
	f.next.noise.block(0, m.sensors).set(&m.r)
	return f
}

// observe makes the rows the observed variables of an array from some place on, and sets their values.
func (f *future) observe(a *array, from int, values []float64) {
	n := f.states
	for i, variance := range f.variances {
		row := f.rows.Row(i)
		values[from+i], a.noise.pivots[from+i] = row[n], variance
		if math.IsInf(variance, 1) {
			values[from+i], a.noise.pivots[from+i] = math.NaN(), 0
		}
		for j, x := range row[:n] {
			a.transfer[j*a.width+from+i] = x
		}
	}
}

// stepBack includes the observation of the state, and goes back to the state that the inputs followed.
func (f *future) stepBack(observation, inputs []float64) {
	n := f.states
	copy(f.values, observation)
	f.observe(f.next, f.sensors, f.values)
	f.next.factorise(&f.q, f.values)
	clear(f.moved.Data)
	dense.Multiply(f.run, dense.TransposeA, f.moved, f.next.effects(0, len(f.values)), f.motion)
	for i, value := range f.values {
		copy(f.pending.Row(i), f.moved.Row(i)[:n])
		f.pending.Row(i)[n] = value - vec.Dot(f.moved.Row(i)[n:], inputs)
	}
	for i := range f.variances {
		f.variances[i] = math.Inf(1)
	}
	for i := 0; i < len(f.values) && f.run.Live(); i++ {
		if math.IsNaN(f.values[i]) {
			continue
		}
		row := f.pending.Row(i)
		for k, x := range f.next.joint.below(i) { // This makes the noise of the later rows independent of this one's.
			vec.Accumulate(f.pending.Row(i+1+k), -x, row)
		}
		f.merge(row, f.next.joint.pivots[i])
	}
}

// merge adds an observation to the rows, and overwrites it. These are Gentleman's rotations with variances
// in place of weights, so that an observation may be exact.
func (f *future) merge(row []float64, variance float64) {
	// An entry this much smaller than the rest or the noise says nothing, and its inverse could overflow.
	const faint = 0x1p-200
	for i, held := range f.variances {
		first, own := row[i], f.rows.Row(i)[i:]
		if first == 0 {
			continue
		}
		if math.IsInf(held, 1) {
			if math.Abs(first) <= faint*max(vec.Largest(row[i:f.states]), math.Sqrt(variance*faint)) {
				continue
			}
			for j, x := range row[i:] {
				own[j] = x / first
			}
			f.variances[i] = variance / first / first
			return
		}
		kept, taken, total := 1.0, 0.0, variance+held*first*first
		if total > 0 {
			kept, taken = variance/total, held*first/total
		}
		f.variances[i], variance = held*kept, total
		rest := row[i+1:]
		for j, x := range own[1:][:len(rest)] {
			own[1+j], rest[j] = kept*x+taken*rest[j], rest[j]-first*x
		}
	}
}
