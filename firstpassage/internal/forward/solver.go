package forward

import (
	"math"
	"slices"

	"github.com/stochastic/stochastic/internal/numeric"
	"github.com/stochastic/stochastic/internal/special"
)

// Work is counted in steps of one element.
const (
	maxElements = 4096
	maxWork     = 1 << 20
	tailWork    = 1 << 13 // what the far tail may cost, beyond as much again as the rest
)

// A survival below exp(−drained) changes no probability, and one below exp(−underflow) is past the range of a float64.
const drained, underflow = 30, 800

// latest is the time at which a solution stops, before the square of a time overflows.
const latest = 1e140

// probes is the number of times in a step at which the model is searched for a pulse.
const probes = 32

type solver struct {
	*Model
	Solution
	kinds        [2]boundary
	origin       float64    // the position of the offset 0, but for its displacement
	ends         [2]float64 // the offsets of the walls
	imageRates   [2]float64 // k·t at time 0
	endRatios    [2]float64 // drift/diffusion at the ends of the mesh
	reach        [2]float64 // from the start to those ends, in Lamperti's coordinate
	unit         float64    // the distance to the nearest absorbing wall
	kept, breaks []float64  // those between the walls, as positions and as offsets
	passed       [2]float64 // the nearest breaks beyond them, or ±Inf

	mesh, spare    []*element
	frames         [4]frame
	reals          []block[float64]
	complexes      []block[complex128]
	time, lastStep float64 // lastStep is 0 if it predicts nothing
	nextStep       float64 // the length to try
	pause          float64 // a time on which a step is to end, if it is ahead
	meshTolerance  float64
	logMass        float64
	logEnded       float64
	balanced       bool // whether the mass falls so slowly that it is taken from the fluxes
	work, limit    int
	err            error
}

// Solve follows a model to its horizon, or until too little is left or can still end. If the work runs out before
// that, it returns the solution so far with an error that wraps ErrNoConvergence.
func Solve(m *Model) (*Solution, error) {
	s := newSolver(m)
	s.logEnded, s.Closes = math.Inf(-1), math.Inf(1)
	s.begin()
	s.nextStep, s.limit = s.time/16, maxWork
	s.advance(2 * s.time)
	for s.going() && s.cycle.count == 0 {
		s.round()
	}
	if !s.Run.Live() {
		return nil, s.Run.Err()
	}
	if s.err == nil && s.time < s.Horizon && !s.Escapes && s.logAlive() > -drained {
		s.err = fail.NoConvergence("%.1g of the particles are still there at t = %.6g, and %s",
			math.Exp(s.logMass), s.time, s.obstacle())
	}
	if len(s.steps) == 0 {
		return nil, s.err
	}
	solution := s.Solution
	solution.End, solution.LogLeft = s.time, s.logMass
	if s.logMass < -drained && s.time < s.Horizon {
		solution.Drains, solution.Closes = true, s.meeting()
	}
	return &solution, s.err
}

// going reports whether there is more to follow, and the means to do so.
func (s *solver) going() bool {
	wanted := s.err == nil && s.time < s.Horizon && s.logAlive() > -underflow && !s.Escapes && s.Run.Live()
	return wanted && s.work <= s.limit && len(s.mesh) <= maxElements && s.nextStep > 0x1p-46*s.time && s.time < latest
}

// advance takes steps until it has reached or passed a time.
func (s *solver) advance(until float64) {
	for s.time < until && s.going() {
		s.nextStep = s.try(s.nextStep)
		if s.logAlive() < -drained && math.IsInf(s.Horizon, 1) {
			s.limit = min(s.limit, 2*s.work+tailWork)
		}
	}
}

// logAlive returns the logarithm of the survival, with decay.
func (s *solver) logAlive() float64 { return s.logMass - s.Decay*s.time }

func (s *solver) obstacle() string {
	if s.work > s.limit || s.time >= latest {
		return "the work is used up; try LawUntil"
	}
	return "the density is too rough to follow; mark any jump with Breaks or TimeBreaks"
}

// meeting returns the time at which the walls meet, if that is within 1024 times the present one, or else +Inf.
func (s *solver) meeting() float64 {
	overlap := func(t float64) float64 {
		lower, upper := s.Walls(t)
		if lower >= upper {
			return 1
		}
		return -1
	}
	for ahead := s.time / 1024; ahead < 1024*s.time && s.time+ahead < s.Horizon; ahead *= 2 {
		if overlap(s.time+ahead) > 0 {
			return numeric.Root(overlap, s.time, s.time+ahead, 0)
		}
	}
	return math.Inf(1)
}

// try attempts a step of at most h, and returns the length of the next attempt.
func (s *solver) try(h float64) float64 {
	stop := s.Horizon
	at, _ := slices.BinarySearch(s.TimeBreaks, math.Nextafter(s.time, math.Inf(1)))
	if at < len(s.TimeBreaks) {
		stop = min(stop, s.TimeBreaks[at])
	}
	if s.Moving && len(s.Breaks) > 0 {
		stop = min(stop, s.nextCrossing(min(1.1*h, stop-s.time)))
	}
	end, goal := s.time+h, stop
	if s.pause > s.time && s.pause+h/1024 < stop { // It leaves no sliver before a break.
		goal = s.pause
	}
	if s.time+1.1*h > goal {
		end = goal
	}
	wanted := h
	h = end - s.time
	s.work += len(s.mesh)
	if !s.place(end) {
		return h / 2
	}
	top := s.peak(lastState)
	for _, e := range s.mesh {
		for i, w := range &e.last[3] {
			e.strictness[i] = 1 / (end * timeTolerance * slack((top-w)/s.time))
		}
	}
	s.prepare(h)
	if s.err != nil || !s.Run.Live() {
		return h
	}
	// The square-root transient after a jump in time is crossed by the shortest step, which damps it.
	shortest := 0x1p-40 * end
	size := s.collocate(h)
	if !(size < math.Inf(1)) {
		return h / 3
	}
	next := step{from: s.time, to: end}
	for side, kind := range s.kinds {
		for k := 0; k < len(stages) && kind == absorbing; k++ {
			w := s.mesh[side*(len(s.mesh)-1)].next[k][side*degree]
			next.fluxes[side][k] = s.logFlux(side, &s.frames[k], w)
		}
	}
	size = max(size, s.interpolationError(&next), s.samplingError(h))
	growth := max(0.1, min(0.85/math.Sqrt(math.Sqrt(size)), 4))
	if s.split(nextState, end, 4) {
		return max(h*max(0.5, min(growth, 1)), min(h, shortest))
	}
	if size > 1 && h > 2*shortest {
		return max(h*growth, shortest)
	}
	if s.overruns(end) {
		return 0.75 * h
	}
	s.accept(next, end)
	if end == stop {
		s.lastStep = 0
		return min(max(wanted/8, shortest), end)
	}
	if size > 1 {
		s.lastStep = 0
	}
	return min(max(h*growth, shortest), end)
}

// interpolationError returns that of a step's fluxes, in tolerances, from how far their cubics miss the step before.
// The method's own estimate leaves out what follows the problem without delay.
func (s *solver) interpolationError(next *step) (size float64) {
	if s.lastStep == 0 {
		return 0
	}
	last := &s.steps[len(s.steps)-1]
	x := (stages[1] - 1) * last.length() / next.length()
	const ripple = 0.0183 // the greatest size within a step of the quartic that is 0 at the stages
	scale := ripple / (x * (x - stages[1]) * (x - stages[2]) * (x - 1))
	for side := range next.fluxes {
		miss := math.Abs(next.fluxes[side].at(x) - last.fluxes[side][1])
		allowed := slack(math.Abs(next.fluxes[side][0]/s.time - s.logMass))
		if s.balanced { // The error then adds up, once for each factor of e in the survival.
			allowed /= 1 - s.logMass
		}
		size = max(size, miss*min(1, scale)/(s.time*timeTolerance*allowed))
	}
	return size
}

// samplingError returns how far the force at the peak and the walls stray from their cubics between the stages of a
// step, in tolerances. It shows a pulse that the stages miss.
func (s *solver) samplingError(h float64) (size float64) {
	e, i := s.mesh[0], 0
	for _, other := range s.mesh {
		for j, w := range &other.last[3] {
			if w > e.last[3][i] {
				e, i = other, j
			}
		}
	}
	var forces cubic
	var moves [2]cubic
	for k := range s.frames {
		f := &s.frames[k]
		forces[k], moves[0][k], moves[1][k] = s.Force(s.positions(e, f)[i], f.time), f.moved[0], f.moved[1]
	}
	const coarse = 1e-3 // The cubic's own error is left to the other estimates.
	for k := range probes {
		share := (float64(k) + 0.5) / probes
		f, row := s.frameAt(s.time+share*h), cubicCardinals(share)
		if !f.apart() {
			return 1 / coarse
		}
		force := s.Force(s.positions(e, &f)[i], f.time)
		miss := math.Abs(force-forces.dot(&row))*min(h, s.unit*s.unit/s.D) +
			max(math.Abs(f.moved[0]-moves[0].dot(&row)), math.Abs(f.moved[1]-moves[1].dot(&row)))
		if miss > 0 {
			size = max(size, miss/(coarse*(s.unit+math.Abs(e.lo)+math.Abs(e.hi))))
		}
	}
	return size
}

// shift adds a multiple of a cubic to w.
func (s *solver) shift(multiple float64, by *cubic) {
	for _, e := range s.mesh {
		for k := range e.last {
			for i := range e.last[k] {
				e.last[k][i] += multiple * by[k]
			}
		}
	}
}

// accept records a step, and adapts the mesh to its end.
func (s *solver) accept(next step, end float64) {
	for _, e := range s.mesh {
		e.last = e.next
	}
	before, logLoss := s.logMass, math.Inf(-1)
	s.time, s.lastStep = end, next.length()
	s.logMass = s.measure(&s.frames[3])
	for side, kind := range s.kinds {
		if kind == absorbing {
			logLoss = special.LogAdd(logLoss, next.logIntegral(side, 0, next.from, end, before-negligible))
		}
		s.endRatios[side] = s.mesh[side*(len(s.mesh)-1)].coefficients[3].ratio[side*degree]
	}
	// The equation for w does not conserve mass exactly. The fluxes tell the mass better while little leaves in a step,
	// or in the time that it takes to diffuse across the mesh.
	const little = 0.01
	span := 0.0
	for _, e := range s.mesh {
		span += e.coefficients[3].width
	}
	fall := before - s.logMass
	s.balanced = fall < next.length()*s.D/(span*span)
	if s.balanced || fall < little {
		loss := math.Exp(logLoss - before)
		if fall != 0 {
			loss *= fall / -math.Expm1(-fall) // the integral of the hazard
		}
		excess := loss - fall
		// In a step that outlasts that time, an excess comes from the mesh. It would move particles between two wells.
		if next.length()*s.D > span*span && math.Abs(excess) > meshTolerance*10 {
			s.meshTolerance = max(s.meshTolerance/4, finestTolerance)
		}
		var ramp cubic
		for k, share := range stages {
			ramp[k] = share * s.frames[k].time
			next.fluxes[0][k] -= excess * ramp[k]
			next.fluxes[1][k] -= excess * ramp[k]
		}
		s.shift(-excess, &ramp)
		s.logMass -= excess
		logLoss -= excess / 2
	}
	next.logLeft, next.logLost = s.logMass, logLoss
	s.steps = append(s.steps, next)
	s.logEnded = special.LogAdd(s.logEnded, logLoss)

	if !s.split(lastState, end, 1) {
		s.merge()
	}
	for side, kind := range s.kinds {
		if kind == open {
			if !s.outflows(side) {
				s.extend(side)
			}
			s.Escapes = s.escaped(logLoss + math.Log(end/next.length()))
		}
	}
}

// escaped reports whether the survivors have left for good by an open side: they are far away, nothing more is
// announced, and what ends in a time as long again would change no probability.
func (s *solver) escaped(logEnding float64) bool {
	const far = 1e4
	announced := len(s.TimeBreaks) > 0 && s.TimeBreaks[len(s.TimeBreaks)-1] >= s.time/2
	gone := math.IsInf(s.Horizon, 1) && s.span() > far*s.unit
	return gone && !announced && logEnding < min(s.logMass, s.logEnded)-drained
}
