package langevin

import (
	"math"

	"github.com/stochastic/stochastic/internal/vec"
)

// Few reports whether EulerSteps can move the block: one path of a model with few coordinates, say.
// Then the overhead of Step would cost several times as much as its work.
func (b *Block) Few() bool {
	return len(b.X) < 8 && b.Forced() && b.Box == nil && b.Drift == nil && !b.SecondOrder && !b.ScaledNoise()
}

// Leg is one of several steps that are taken together.
type Leg struct {
	T, Dt float64
	Place int // where to record the coordinates after it
}

// EulerSteps is Step for each leg, and records the results in path. It returns the index of the first leg whose
// result is not finite, or else len(legs). It polls the run before each call of Forces, and leaves that to the
// caller for Force.
func (b *Block) EulerSteps(legs []Leg, path []float64) int {
	n := len(b.X)
	z := b.Normals(n * len(legs))
	b.force = vec.Resize(b.force, n)
	if n == 1 && b.Force != nil {
		return b.eulerAlone(legs, z, path)
	}
	for i := range legs {
		leg := &legs[i]
		switch {
		case b.Force != nil:
			for k, x := range b.X {
				b.force[k] = b.Force(x, leg.T)
			}
		case b.Run.Live():
			b.Forces(b.force, b.X, leg.T)
		default:
			return i
		}
		if !advanceGo(b.X, b.force, z[i*n:], leg.Dt, math.Sqrt(2*b.D*leg.Dt)) {
			return i
		}
		if i+1 == len(legs) || legs[i+1].Place != leg.Place {
			copy(path[leg.Place:], b.X)
		}
	}
	return len(legs)
}

// eulerAlone is EulerSteps for one coordinate. Each step waits for the last, so that stays out of the slices.
func (b *Block) eulerAlone(legs []Leg, z, path []float64) int {
	x, force := b.X[0], 0.0
	z = z[:len(legs)]
	for i := range legs {
		force = b.Force(x, legs[i].T)
		leg := &legs[i]
		x = x + float64(force*leg.Dt) + float64(math.Sqrt(2*b.D*leg.Dt)*z[i])
		path[leg.Place] = x
		if x*0 != 0 {
			return i
		}
	}
	b.X[0], b.force[0] = x, force
	return len(legs)
}
