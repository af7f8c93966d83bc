package kalman

import (
	"math"

	"github.com/stochastic/stochastic/internal/dense"
	"github.com/stochastic/stochastic/internal/watch"
)

// Model is x′ = Ax + Bu + N(0, Q) and y = Cx + N(0, R).
type Model struct {
	run                     *watch.Run
	states, sensors, inputs int
	motion, c               dense.Matrix // [A B] and C
	q, r                    factor
}

// New returns a model. B may have no columns, and Q and R are positive semidefinite.
func New(run *watch.Run, a, b, c, q, r dense.Matrix) *Model {
	n := a.Rows
	motion := dense.New(n, n+b.Cols)
	motion.Slice(0, n, 0, n).Copy(a)
	motion.Slice(0, n, n, motion.Cols).Copy(b)
	return &Model{run, n, c.Rows, b.Cols, motion, c, factorOf(run, q), factorOf(run, r)}
}

// Dims returns the sizes of x, y and u.
func (m *Model) Dims() (states, sensors, inputs int) { return m.states, m.sensors, m.inputs }

// update returns the array of an observation and the state that it observes.
func (m *Model) update() *array {
	n, p := m.states, m.sensors
	a := newArray(m.run, p, n, n, 0)
	a.effects(0, p).CopyTransposed(m.c)
	dense.AddIdentity(a.effects(p, p+n), 1)
	a.noise.block(0, p).set(&m.r)
	return a
}

// prediction returns the array of the next state.
func (m *Model) prediction() *array {
	a := newArray(m.run, 0, m.states, m.states, m.inputs)
	a.effects(0, m.states).CopyTransposed(m.motion)
	a.noise.set(&m.q)
	return a
}

// step returns the array of the next observation and the next state, given that of an update.
func (m *Model) step(update *array) *array {
	n, p := m.states, m.sensors
	a := newArray(m.run, p, n, n, m.inputs)
	dense.Multiply(m.run, dense.TransposeA, a.effects(0, p+n), m.motion, update.effects(0, p+n))
	update.factorise(&m.q, make([]float64, p))
	a.noise.set(&update.joint)
	return a
}

// determinant is a product of the variances of innovations, each times 2π.
type determinant struct{ product, log float64 }

// include multiplies in those of a factorised array. It reports false if one is 0.
func (d *determinant) include(a *array) bool {
	const wide = 0x1p300
	for i, pivot := range a.joint.pivots[:a.observed] {
		switch x := 2 * math.Pi * pivot; {
		case math.IsNaN(a.values[i]):
		case pivot == 0:
			return false
		case x < wide && x > 1/wide && d.product < wide && d.product > 1/wide:
			d.product *= x
		default:
			d.product, d.log = 1, d.log+math.Log(d.product)+math.Log(x)
		}
	}
	return true
}

func (d *determinant) logarithm() float64 { return d.log + math.Log(d.product) }

var errOverflow = fail.TooLarge("a mean, a variance or the likelihood passes the range of a float64")

const (
	noDensity = "has a variance of 0 given what came before, so it has no density; give it some in R"
	drowned   = "is over 10¹² times the observation and its noise, so rounding would swamp the correction; " +
		"if an unstable mode has long gone unobserved, start again from a diffuse prior"
)
