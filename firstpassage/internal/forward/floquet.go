package forward

import (
	"math"
	"sort"

	"github.com/stochastic/stochastic/firstpassage/internal/period"
)

// Under a periodic model the density tends to the leading solution of Floquet's theory, which keeps its shape from
// period to period and only fades. One period then stands for all the rest. A constant model has every period.

// cycle is the end of a solution, in which its last steps repeat.
type cycle struct {
	first         int // of those steps
	period, count float64
	fade          float64 // the fall of the log survival in one period
}

// shapeTolerance is the change of the log density by which a shape still repeats. What is left of a transient is
// about the square of this, since the shape has changed by 1 or more in as long a time before.
const shapeTolerance = 1e-4

// round follows the model for half as long again, and then ends the solution with a cycle if there is one.
func (s *solver) round() {
	period, before, first := s.findPeriod(s.time), s.shape(), len(s.steps)
	span := s.time / 2
	if period > 0 {
		span = period * math.Ceil(span/period)
		s.pause = s.time + span
	}
	s.advance(s.time + span)
	if !s.going() || !(s.time+span+2*period < s.Horizon) || !s.hasShape(before) {
		return
	}
	rate := s.fadeSince(first) / (s.time - s.steps[first].from)
	farthest := min(s.Horizon, s.time+(s.logAlive()+underflow)/(rate+s.Decay), latest)
	if period > 0 {
		period = s.findPeriod(farthest)
	} else {
		period = span / 4
	}
	if period > 0 && s.time+span+2*period < farthest && s.modelRepeats(period, farthest) && s.forgets(span) {
		s.closeCycle(period, span, farthest)
	}
}

// closeCycle follows one more period, which ends a whole number of them before the farthest time. Its error adds up
// over hundreds of factors of e, so the density first settles on a finer mesh, for half of a span.
func (s *solver) closeCycle(period, span, farthest float64) {
	s.meshTolerance = min(s.meshTolerance, meshTolerance/16)
	settling := period*math.Ceil(span/2/period) + math.Mod(farthest-s.time, period)
	first := 0
	for _, length := range [2]float64{settling, period} {
		first, s.pause = len(s.steps), s.time+length
		s.advance(s.pause)
	}
	if s.going() {
		s.cycle = cycle{first, period, math.Round((farthest - s.time) / period), s.fadeSince(first)}
		s.time, s.logMass = farthest, s.logMass-s.cycle.count*s.cycle.fade
	}
}

// fadeSince returns the fall of the log survival from the start of a step. A small one comes from the fluxes.
func (s *solver) fadeSince(first int) float64 {
	before, lost := s.steps[first-1].logLeft, 0.0
	if before-s.logMass > 1 {
		return before - s.logMass
	}
	for _, st := range s.steps[first:] {
		lost += math.Exp(st.logLost - before)
	}
	return -math.Log1p(-lost)
}

// snapshot appends to dst the walls at a time, and the force at every so many nodes, all as velocities.
func (s *solver) snapshot(dst []float64, t float64, stride int) []float64 {
	f, pace := s.frameAt(t), s.D/(s.unit*s.unit)
	dst = append(dst, f.moved[0]*pace, f.moved[1]*pace)
	for _, e := range s.mesh {
		x := s.positions(e, &f)
		for i := stride / 2; i < len(x); i += stride {
			force := math.NaN()
			if f.apart() && s.Run.Live() {
				force = s.Force(x[i], t)
			}
			dst = append(dst, force)
		}
	}
	return dst
}

// findPeriod returns the period that the model has over the later steps, and as far as some time, or else 0.
func (s *solver) findPeriod(farthest float64) float64 {
	weights := s.snapshot(nil, s.time, degree+1)
	for i, y := range weights { // They have no pattern, so that the changes of a symmetric model do not cancel.
		weights[i] = (1 + math.Mod(float64(i)*math.Phi, 1)) / (math.Abs(y) + s.D/s.unit)
	}
	var places, values []float64
	for k := max(0, stepAt(s.steps, s.time/3)); k < len(s.steps); k++ {
		places = append(places, s.steps[k].from)
	}
	return period.Find(s.Run, func(t float64) (sum float64) {
		values = s.snapshot(values[:0], t, degree+1)
		for i, y := range values {
			sum += weights[i] * y
		}
		return sum
	}, places, farthest)
}

// modelRepeats reports whether the model goes on as in its last period until some time. It looks as closely as the
// steps would, and between any two TimeBreaks. After 2³⁰ periods, when rounding blurs the phase, the model need only
// keep to about its range.
func (s *solver) modelRepeats(period, farthest float64) bool {
	var now, later []float64
	lows, highs := s.snapshot(nil, s.time, 1), s.snapshot(nil, s.time, 1)
	for k := range probes {
		now = s.snapshot(now[:0], s.time-period*(float64(k)+0.5)/probes, 1)
		for i, y := range now {
			lows[i], highs[i] = min(lows[i], y), max(highs[i], y)
		}
	}
	repeatsAt := func(t float64) bool {
		later = s.snapshot(later[:0], t, 1)
		const rounding = 0x1p-44
		blur := 2.0
		if t < 0x1p30*period {
			now, blur = s.snapshot(now[:0], s.time-period+math.Mod(t-s.time, period), 1), rounding*t/period
		}
		for i, y := range now {
			if !(math.Abs(later[i]-y) <= blur*(highs[i]-lows[i])+rounding*(math.Abs(y)+s.D/s.unit)) {
				return false
			}
		}
		return true
	}
	for t := s.time; t < farthest; t += t / probes {
		if !repeatsAt(t) {
			return false
		}
	}
	for k := 1; k < len(s.TimeBreaks); k++ {
		lo, hi := max(s.TimeBreaks[k-1], s.time), min(s.TimeBreaks[k], farthest)
		if lo < hi && !repeatsAt(lo+(hi-lo)/2) {
			return false
		}
	}
	return true
}

// forgets reports whether a density that is tilted now has the present shape again after a span. A shape alone can
// seem to repeat while two wells exchange their particles too slowly to show it.
func (s *solver) forgets(span float64) bool {
	twin := *s
	twin.mesh, twin.spare, twin.steps, twin.lastStep = nil, nil, nil, 0
	for _, e := range s.mesh {
		tilted := *e
		for i, x := range &lobatto.nodes { // The tilt is level at both ends, so the conditions there still hold.
			u := (e.lo - s.mesh[0].lo + x*e.width()) / s.span()
			tilted.last[3][i] += s.time * u * u * (3 - 2*u)
		}
		twin.mesh = append(twin.mesh, &tilted)
	}
	twin.logMass, twin.pause = twin.measure(&twin.frames[3]), s.time+span
	twin.advance(twin.pause)
	s.work = twin.work
	return twin.time >= twin.pause && twin.hasShape(s.shape())
}

// shape is the logarithm of the density, up to a constant.
type shape struct {
	frame  frame
	pieces []piece
}

type piece struct {
	lo, hi float64
	w      values
}

func (s *solver) shape() shape {
	sh := shape{s.frames[3], make([]piece, len(s.mesh))}
	for n, e := range s.mesh {
		sh.pieces[n] = piece{e.lo, e.hi, e.last[3]}
	}
	return sh
}

// hasShape reports whether the density is a multiple of an earlier one.
func (s *solver) hasShape(other shape) bool {
	pieces, top, f := other.pieces, s.peak(lastState), &s.frames[3]
	if len(s.steps) == 0 || pieces[0].lo != s.mesh[0].lo || pieces[len(pieces)-1].hi != s.mesh[len(s.mesh)-1].hi {
		return false
	}
	least, most := math.Inf(-1), math.Inf(1) // the range of the logarithm of that multiple
	for _, e := range s.mesh {
		for i := 1; i < degree; i++ {
			at := e.lo + e.width()*lobatto.nodes[i]
			p := &pieces[sort.Search(len(pieces)-1, func(n int) bool { return pieces[n].hi >= at })]
			change := e.last[3][i]/s.time - p.w.at((at-p.lo)/(p.hi-p.lo))/other.frame.time
			for side, k := range f.k {
				if s.kinds[side] == absorbing {
					distance := s.wallDistance(e, f, side) + s.widthOf(e, f)*math.Abs(lobatto.nodes[i]-float64(side))
					change += math.Log(math.Expm1(-k*distance) / math.Expm1(-other.frame.k[side]*distance))
				}
			}
			tolerance := shapeTolerance / 2 * (1 + (top-e.last[3][i])/(s.time*fullDepth))
			least, most = max(least, change-tolerance), min(most, change+tolerance)
			if !(least <= most) {
				return false
			}
		}
	}
	return true
}
