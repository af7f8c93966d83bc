package kalman

import (
	"math"

	"github.com/stochastic/stochastic/internal/dense"
	"github.com/stochastic/stochastic/internal/vec"
)

// future is what the later observations say of a state x, as independent observations z = Hx + N(0, variance).
type future struct {
	*Model
	rows      dense.Matrix // [H z], where H is unit upper triangular
	variances []float64    // +Inf for a row that says nothing

	next    *array       // of the next observations, real and reduced
	values  []float64    // their values
	moved   dense.Matrix // how the state and the inputs move them
	pending dense.Matrix // their rows, before they are reduced

	information factor       // a view of H, with the reciprocals of the variances
	marks       [2][]float64 // that factor, packed, at the last times 0 and 1 past a multiple of settlingSteps
}

func (m *Model) newFuture() *future {
	n, size := m.states, m.sensors+m.states
	f := &future{
		Model: m, rows: dense.New(n, n+1), variances: vec.Constant(n, math.Inf(1)),
		next: newArray(m.run, size, 0, n, 0), values: make([]float64, size),
		moved: dense.New(size, n+m.inputs), pending: dense.New(size, n+1),
	}
	f.information = factor{f.rows.Data, make([]float64, n), f.rows.Stride}
	f.marks = [2][]float64{vec.Constant(packedSize(n), math.NaN()), vec.Constant(packedSize(n), math.NaN())}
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
	f.reduce()
}

// reduce sets the rows from the pending ones. The columns after those of H may be any number of right-hand sides.
func (f *future) reduce() {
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

// hasSettled reports whether H and the variances at time t are within rounding of those 1 and settlingSteps later.
// It must be called at each time in turn.
func (f *future) hasSettled(t int) bool {
	phase := t % settlingSteps
	if phase >= len(f.marks) {
		return false
	}
	for i, variance := range f.variances {
		f.information.pivots[i] = 1 / variance
	}
	operations := 2 * len(f.values)
	settled := phase == 0 &&
		f.information.isNear(f.marks[0], operations) && f.information.isNear(f.marks[1], operations)
	f.information.pack(f.marks[phase])
	return settled
}

// steadyStep is a step back that leaves H and the variances as they are. It is linear in z, y and u.
type steadyStep struct {
	matrix    *array    // from z as its state, and y and u as its inputs, to the earlier z
	z, inputs []float64 // with 0 for what is missing
}

// steadyStep returns the last step back, which it repeats with a right-hand side for each entry of y, z and u.
func (f *future) steadyStep() *steadyStep {
	n, p, size := f.states, f.sensors, len(f.values)
	wide := *f
	wide.rows, wide.pending = dense.New(n, n+size+f.inputs), dense.New(size, n+size+f.inputs)
	for i := range size {
		row, moved := wide.pending.Row(i), f.moved.Row(i)
		copy(row, moved[:n])
		row[n+(n+i)%size] = 1 // The values list y before z.
		vec.Affine(row[n+size:], moved[n:], 0, -1, 0)
	}
	wide.reduce()
	s := &steadyStep{newArray(f.run, 0, n, n, p+f.inputs), make([]float64, n), make([]float64, p+f.inputs)}
	s.matrix.effects(0, n).CopyTransposed(wide.rows.Slice(0, n, n, wide.rows.Cols))
	for i, variance := range f.variances {
		if !math.IsInf(variance, 1) {
			s.z[i] = f.rows.Row(i)[n]
		}
	}
	return s
}

// take makes the step, and copies the entries of z that say something to values, where the others are NaN.
func (s *steadyStep) take(values, observation, inputs []float64) {
	for i, y := range observation {
		if !math.IsNaN(y) {
			s.inputs[i] = y
		}
	}
	copy(s.inputs[len(observation):], inputs)
	advance(s.matrix, &stretch{steps: 1, start: s.z, inputs: s.inputs, means: s.z})
	for i, z := range s.z {
		if !math.IsNaN(values[i]) {
			values[i] = z
		}
	}
}

// handBack gives f the z that the steps have reached.
func (s *steadyStep) handBack(f *future) {
	for i, z := range s.z {
		f.rows.Row(i)[f.states] = z
	}
}
