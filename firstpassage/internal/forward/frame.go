package forward

import (
	"math"
	"slices"

	"github.com/stochastic/stochastic/internal/numeric"
)

// The mesh is laid out in offsets ξ, which the walls carry along while the breaks stay in place. The function w does
// not depend on that motion, so the offsets can be chosen afresh whenever a wall passes a break.

// affine is the function shift + gain·ξ.
type affine struct{ shift, gain float64 }

func (a affine) at(offset float64) float64 { return a.shift + a.gain*offset }

// motion gives the displacement or the velocity of each offset: below the breaks, among them, and above them.
type motion [3]affine

// frame places the offset ξ at x = origin + ξ + displacement(ξ).
type frame struct {
	time                   float64
	moved                  [2]float64 // the displacements of the walls
	displacement, velocity motion
	k                      [2]float64 // of the image factors
}

// motionOf returns the motion that goes with that of the walls.
func (s *solver) motionOf(walls [2]float64) (m motion) {
	switch {
	case s.Moving && len(s.breaks) > 0:
		for side, kind := range s.kinds {
			if fixed := s.breaks[side*(len(s.breaks)-1)]; kind != open {
				gain := walls[side] / (s.ends[side] - fixed)
				m[2*side] = affine{-gain * fixed, gain}
			}
		}
		return m
	case s.kinds[0] == open:
		m[0].shift = walls[1]
	case s.kinds[1] == open:
		m[0].shift = walls[0]
	default:
		gain := (walls[1] - walls[0]) / (s.ends[1] - s.ends[0])
		m[0] = affine{walls[0] - gain*s.ends[0], gain}
	}
	return motion{m[0], m[0], m[0]}
}

// part returns the index of the piece of a motion that holds just above an offset.
func (s *solver) part(offset float64) int {
	switch {
	case len(s.breaks) == 0 || offset < s.breaks[0]:
		return 0
	case offset >= s.breaks[len(s.breaks)-1]:
		return 2
	}
	return 1
}

// frameAt returns the frame at a time, without its velocity.
func (s *solver) frameAt(t float64) frame {
	f := frame{time: t}
	for side, wall := range s.wallsAt(t) {
		if s.kinds[side] != open {
			f.moved[side], f.k[side] = wall-s.origin-s.ends[side], s.imageRates[side]/t
		}
	}
	f.displacement = s.motionOf(f.moved)
	return f
}

// apart reports whether neither wall has met the other, or a break.
func (f *frame) apart() bool { return f.displacement[0].gain > -1 && f.displacement[2].gain > -1 }

// widthOf returns the width of an element in a frame.
func (s *solver) widthOf(e *element, f *frame) float64 {
	return e.width() * (1 + f.displacement[s.part(e.lo)].gain)
}

// positions returns those of an element's nodes. The outer two lie just inside, where a function may jump.
func (s *solver) positions(e *element, f *frame) (x values) {
	d := f.displacement[s.part(e.lo)]
	from, width := s.origin+d.shift+(1+d.gain)*e.lo, (1+d.gain)*e.width()
	for i := range x {
		x[i] = from + width*lobatto.nodes[i]
	}
	hair := 0x1p-50 * (math.Abs(s.origin) + math.Abs(from) + math.Abs(d.shift) + width)
	x[0], x[degree] = max(x[0], s.passed[0])+hair, min(x[degree], s.passed[1])-hair
	return x
}

// wallDistance returns the distance from a wall to an element.
func (s *solver) wallDistance(e *element, f *frame, side int) float64 {
	d, end := f.displacement[s.part(e.lo)], s.ends[side]
	return math.Abs((1+d.gain)*([2]float64{e.lo, e.hi}[side]-end) + (d.at(end) - f.displacement[2*side].at(end)))
}

// place sets the frames of a step, and reports whether the walls stay apart. Their speeds are those of the cubic
// through their positions.
func (s *solver) place(end float64) bool {
	h := end - s.time
	var moves [2]cubic
	for k, share := range stages {
		t := min(max(s.time+share*h, math.Nextafter(s.time, end)), math.Nextafter(end, 0))
		f := s.frameAt(t)
		if sum := f.moved[0] + f.moved[1]; sum-sum != 0 {
			s.err = fail.Invalid("at t = %v the walls are %v and %v", t, s.wallsAt(t)[0], s.wallsAt(t)[1])
		}
		if s.err != nil || !f.apart() {
			return false
		}
		s.frames[k], moves[0][k], moves[1][k] = f, f.moved[0], f.moved[1]
	}
	for k := range s.frames {
		s.frames[k].velocity = s.motionOf([2]float64{moves[0].slope(k) / h, moves[1].slope(k) / h})
	}
	return true
}

// clearance returns how far a break is inside a wall, in units of a width that changes no density by the tolerance.
// A break joins the mesh once that is over 2, and leaves it once that is under 1.
func (s *solver) clearance(x float64, side int, walls [2]float64) float64 {
	return float64(1-2*side) * (x - walls[side]) / (0x1p-26*s.unit + 0x1p-44*math.Abs(x))
}

// crossing is not negative if a break has to join or leave the mesh at a time.
func (s *solver) crossing(t float64) float64 {
	walls, most := s.wallsAt(t), -1.0
	for side, kind := range s.kinds {
		if kind != open && !math.IsInf(s.passed[side], 0) {
			most = max(most, s.clearance(s.passed[side], side, walls)-2)
		}
		if kind != open && len(s.breaks) > 0 {
			most = max(most, 1-s.clearance(s.kept[side*(len(s.kept)-1)], side, walls))
		}
	}
	return most
}

// keepBreaks chooses the breaks that the mesh keeps to.
func (s *solver) keepBreaks(walls [2]float64) {
	s.kept, s.breaks, s.passed = nil, nil, [2]float64{math.Inf(-1), math.Inf(1)}
	for _, x := range s.Breaks {
		switch {
		case s.Moving && s.clearance(x, 0, walls) < 1.5:
			s.passed[0] = x
		case s.Moving && s.clearance(x, 1, walls) < 1.5:
			s.passed[1] = min(s.passed[1], x)
		default:
			s.kept, s.breaks = append(s.kept, x), append(s.breaks, x-s.origin)
		}
	}
}

// relabel makes the offsets those of the present positions, and fits the mesh to the breaks between the walls.
func (s *solver) relabel() {
	f, walls := s.frameAt(s.time), s.wallsAt(s.time)
	shift, kept, breaks := f.displacement[s.part(0)].shift, s.kept, s.breaks
	s.origin += shift
	moved := func(offset float64) float64 {
		if at, found := slices.BinarySearch(breaks, offset); found {
			return kept[at] - s.origin
		}
		return offset + f.displacement[s.part(offset)].at(offset) - shift
	}
	for _, e := range s.mesh {
		e.lo, e.hi = moved(e.lo), moved(e.hi)
	}
	s.keepBreaks(walls)
	s.mesh = slices.DeleteFunc(s.mesh, func(e *element) bool {
		left := func(side int) bool { return slices.Contains(kept, s.passed[side]) }
		return left(0) && e.hi <= s.passed[0]-s.origin || left(1) && e.lo >= s.passed[1]-s.origin || !(e.lo < e.hi)
	})
	s.ends = [2]float64{walls[0] - s.origin, walls[1] - s.origin}
	if s.kinds[0] != open {
		s.mesh[0].lo = s.ends[0]
	}
	if s.kinds[1] != open {
		s.mesh[len(s.mesh)-1].hi = s.ends[1]
	}
	for _, x := range s.breaks {
		if n := slices.IndexFunc(s.mesh, func(e *element) bool { return e.lo < x && x < e.hi }); n >= 0 {
			s.cut(n, x)
		}
	}
}

// nextCrossing relabels the mesh if it needs that now. It returns the next time within a span at which a wall passes
// a break, or +Inf.
func (s *solver) nextCrossing(span float64) float64 {
	const stretched = 16 // Offsets that are stretched by more have lost a digit.
	f := s.frameAt(s.time)
	if s.crossing(s.time) >= 0 {
		s.relabel()
		s.lastStep = 0
	} else if len(s.breaks) > 0 && max(f.displacement[0].gain, f.displacement[2].gain) > stretched {
		s.relabel()
	}
	for k := 1.0; k <= probes; k++ {
		if t := s.time + span*k/probes; s.crossing(t) >= 0 {
			return numeric.Root(s.crossing, s.time+span*(k-1)/probes, t, 0)
		}
	}
	return math.Inf(1)
}
