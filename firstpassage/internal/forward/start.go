package forward

import (
	"math"
	"slices"
)

// onsetShare is the share of the problem's shortest time scale at which the steps take over from the short-time
// expansion. The relative error of that expansion's logarithm is about the square of this.
const onsetShare = 1e-7

func newSolver(m *Model) *solver {
	s := &solver{Model: m, origin: m.Start, unit: math.Inf(1), meshTolerance: meshTolerance}
	lower, upper := m.Walls(0)
	s.ends = [2]float64{lower - m.Start, upper - m.Start}
	for side, end := range s.ends {
		switch {
		case math.IsInf(end, 0):
		case m.Reflect[side]:
			s.kinds[side] = reflecting
		default:
			s.kinds[side], s.unit = absorbing, min(s.unit, math.Abs(end))
		}
	}
	s.onset = s.findOnset()
	s.time = s.onset
	early := m.wallsAt(s.onset)
	s.keepBreaks([2]float64{max(lower, early[0]), min(upper, early[1])})
	return s
}

// findOnset returns a time until which neither the noise, nor the force, nor a wall has moved far.
func (s *solver) findOnset() float64 {
	t := min(onsetShare*s.unit*s.unit/s.D, s.Horizon/2)
	for _, at := range s.TimeBreaks {
		if at > 0 {
			t = min(t, at/2)
		}
	}
	for ; t > 1e-280; t /= 2 {
		lower, upper := s.Walls(t)
		moved := math.Abs(s.Force(s.Start, t)) * t
		for side, wall := range [2]float64{lower, upper} {
			if s.kinds[side] != open {
				moved += math.Abs(wall - s.Start - s.ends[side])
			}
		}
		if !(moved > onsetShare*s.unit) {
			break
		}
	}
	return t
}

// begin lays a mesh that resolves the short-time expansion.
func (s *solver) begin() {
	edges := []float64{0}
	for side, end := range s.ends {
		if s.kinds[side] == open {
			end = math.Copysign(math.Sqrt(8*negligible*s.D*s.onset), end)
		}
		edges = append(edges, end)
	}
	for _, x := range s.breaks {
		if x > edges[1] && x < edges[2] {
			edges = append(edges, x)
		}
	}
	slices.Sort(edges)
	edges = slices.Compact(edges)
	for k := 1; k < len(edges); k++ {
		s.mesh = append(s.mesh, s.newElement(edges[k-1], edges[k]))
	}
	for again := true; again && s.err == nil && s.Run.Live() && len(s.mesh) <= maxElements; {
		s.expand()
		again = s.split(lastState, s.time, 1)
	}
	s.frames[3] = s.frameAt(s.time)
	s.shift(-s.measure(&s.frames[3]), &cubic{3: s.time})
}

// expand sets w to its short-time expansion. In Lamperti's coordinate that is a Gaussian, tilted by half the work of
// the force, plus an image in each reflecting wall.
func (s *solver) expand() {
	f, t := s.frameAt(s.time), s.time
	shift := f.displacement[s.part(0)].shift
	origin := slices.IndexFunc(s.mesh, func(e *element) bool { return e.hi > 0 })
	if origin < 0 {
		origin = len(s.mesh)
	}
	// The sums run outward from the frame's origin, which has moved a little from the start.
	for side := range s.reach {
		lamperti, tilt := shift/math.Sqrt(s.D), 0.0
		for n := origin - 1 + side; n >= 0 && n < len(s.mesh); n += 2*side - 1 {
			e, near, far := s.mesh[n], (1-side)*degree, side*degree
			c := &e.coefficients[3]
			s.sample(e, &f, c)
			var slowness values
			for i, d := range c.diffusion {
				slowness[i] = 1 / math.Sqrt(d)
			}
			distance, ratio := lobatto.integral.apply(&slowness), c.ratio
			for i := range ratio { // Beside a far, reflecting wall the whole work counts. That matters at a pole.
				y, wall := lamperti+c.width*(distance[i]-distance[near]), s.reach[side]
				if s.kinds[side] == reflecting && wall*wall > negligible*t {
					gap := wall * (wall - y) / (4 * t)
					ratio[i] *= 1 + 1/(1+gap*gap)
				}
			}
			work := lobatto.integral.apply(&ratio)
			for i := range distance {
				e.next[0][i] = lamperti + c.width*(distance[i]-distance[near])
				e.next[1][i] = tilt + c.width*(work[i]-work[near])/2 + math.Log(c.diffusion[i]/c.diffusion[near])/4
			}
			lamperti, tilt = e.next[0][far], e.next[1][far]
			s.endRatios[side] = c.ratio[far]
			if s.kinds[side] == absorbing {
				rootD := math.Sqrt(c.diffusion[far])
				s.distances[side] = math.Abs(lamperti - f.moved[side]/rootD)
				s.imageRates[side] = s.distances[side] / rootD
			}
		}
		s.reach[side] = lamperti
	}
	drift := s.Force(s.Start, t/2)
	for _, e := range s.mesh {
		for i, y := range e.next[0] {
			z := e.next[1][i] + (shift/2-drift*t/4)*drift/s.D
			for side, wall := range s.reach {
				if s.kinds[side] == reflecting {
					z += math.Log1p(math.Exp(-math.Abs(wall*(wall-y)) / t))
				}
			}
			e.last[3][i] = t*z - y*y/4
		}
	}
}
