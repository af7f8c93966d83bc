package forward

import (
	"math"
	"slices"

	"github.com/stochastic/stochastic/internal/special"
)

// element is an interval of offsets.
type element struct {
	lo, hi       float64
	last, next   [4]values // w at the stages of the last step, and of the one that is being tried
	coefficients [4]coefficients
	mass         values
	strictness   values // the reciprocal of the tolerance of w
}

func (e *element) width() float64 { return e.hi - e.lo }

// The tolerances of the log density, for estimates that are of a lower order than the solution.
const timeTolerance, meshTolerance = 1e-5, 2e-7

// finestTolerance is about the rounding of the log density, where that is hundreds below its peak.
const finestTolerance = 1e-12

// fullDepth is how far below its peak the log density has about the full accuracy.
const fullDepth = 100

// slack is the factor on a tolerance where the log density is so far below its peak. Deep down, the error that counts
// is the relative one of the logarithm.
func slack(depth float64) float64 { return 1 + depth/fullDepth }

func (s *solver) span() float64 { return s.mesh[len(s.mesh)-1].hi - s.mesh[0].lo }

func lastState(e *element) *values { return &e.last[3] }
func nextState(e *element) *values { return &e.next[3] }

// peak returns the greatest w at a node.
func (s *solver) peak(pick func(*element) *values) float64 {
	top := math.Inf(-1)
	for _, e := range s.mesh {
		_, most := pick(e).bounds()
		top = max(top, most)
	}
	return top
}

// unresolved returns the error of a polynomial for w, in tolerances.
func (s *solver) unresolved(w *values, top, t float64) float64 {
	_, most := w.bounds()
	return w.roughness() / (t * s.meshTolerance * slack((top-most)/t))
}

// divisible reports whether the halves of an element would have distinct positions.
func (s *solver) divisible(e *element) bool {
	size := math.Abs(s.origin) + max(math.Abs(e.lo), math.Abs(e.hi)) + math.Sqrt(s.D*s.onset)
	return e.width() > 0x1p-38*size
}

func (s *solver) newElement(lo, hi float64) *element {
	if len(s.spare) == 0 {
		return &element{lo: lo, hi: hi}
	}
	e := s.spare[len(s.spare)-1]
	s.spare, e.lo, e.hi = s.spare[:len(s.spare)-1], lo, hi
	return e
}

// split halves each element on which the state that is picked has an error over a limit, and reports whether any did.
func (s *solver) split(pick func(*element) *values, t, limit float64) bool {
	top, count := s.peak(pick), len(s.mesh)
	for n := count - 1; n >= 0; n-- {
		e := s.mesh[n]
		if s.unresolved(pick(e), top, t) > limit && s.divisible(e) {
			s.cut(n, e.lo+e.width()/2)
		}
	}
	return len(s.mesh) > count
}

// cut divides an element at an offset.
func (s *solver) cut(n int, at float64) {
	e := s.mesh[n]
	upper, share, whole := s.newElement(at, e.hi), (at-e.lo)/e.width(), e.last
	for i, x := range &lobatto.nodes {
		below, above := lobatto.cardinals(share*x), lobatto.cardinals(share+(1-share)*x)
		for k := range whole {
			e.last[k][i], upper.last[k][i] = below.dot(&whole[k]), above.dot(&whole[k])
		}
	}
	e.hi = at
	s.mesh = slices.Insert(s.mesh, n+1, upper)
}

// merge joins the neighbors that one polynomial resolves well.
func (s *solver) merge() {
	const margin = 0.25 // It keeps an element from being split again at once.
	top := s.peak(lastState)
	for n := len(s.mesh) - 2; n >= 0; n-- {
		a, b := s.mesh[n], s.mesh[n+1]
		_, marked := slices.BinarySearch(s.breaks, a.hi)
		if marked || s.unresolved(&a.last[3], top, s.time)+s.unresolved(&b.last[3], top, s.time) > margin {
			continue
		}
		var joined [4]values
		share := a.width() / (b.hi - a.lo)
		for i, x := range &lobatto.nodes {
			from, at := a, x/share
			if x > share {
				from, at = b, (x-share)/(1-share)
			}
			row := lobatto.cardinals(at)
			for k := range joined {
				joined[k][i] = row.dot(&from.last[k])
			}
		}
		// A narrow element may hold a layer that the nodes of the union would miss.
		if min(share, 1-share) > 0.1 && s.unresolved(&joined[3], top, s.time) < margin {
			a.hi, a.last = b.hi, joined
			s.mesh, s.spare = slices.Delete(s.mesh, n+1, n+2), append(s.spare, b)
			n--
		}
	}
}

// outflows reports whether the density at an open end is negligible, and is carried out too fast for anything to
// diffuse back, or is past the range of a float64 even in the latest tail.
func (s *solver) outflows(side int) bool {
	e, i, t := s.mesh[side*(len(s.mesh)-1)], side*degree, s.time
	var slopes values
	e.last[3].slope(&slopes)
	depth := (s.peak(lastState) - e.last[3][i]) / t
	peclet := (s.endRatios[side]*s.widthOf(e, &s.frames[3]) - 2*slopes[i]/t) / e.width() * [2]float64{e.lo, e.hi}[side]
	return depth > 2*negligible && peclet > 4*negligible || depth > 2*underflow
}

// overruns extends an open end that the density reaches in the step being tried, and reports whether it did.
func (s *solver) overruns(end float64) bool {
	for side, kind := range s.kinds {
		w := s.mesh[side*(len(s.mesh)-1)].next[3][side*degree]
		if kind == open && s.peak(nextState)-w < drained*end {
			s.extend(side)
			return true
		}
	}
	return false
}

// extend moves an open end outward. The new element continues w as a parabola.
func (s *solver) extend(side int) {
	n, i, outward := side*(len(s.mesh)-1), side*degree, float64(2*side-1)
	e := s.mesh[n]
	var slopes, curvatures values
	end := [2]float64{e.lo, e.hi}[side]
	far := 1.5 * end
	at, _ := slices.BinarySearch(s.breaks, math.Nextafter(end, far))
	at += side - 1
	if at >= 0 && at < len(s.breaks) {
		far = outward * min(outward*far, outward*s.breaks[at])
	}
	added := s.newElement(min(end, far), max(end, far))
	for k := range e.last {
		e.last[k].slope(&slopes)
		slopes.slope(&curvatures)
		for j, x := range &lobatto.nodes {
			u := (x - float64(1-side)) * added.width() / e.width()
			added.last[k][j] = e.last[k][i] + u*(slopes[i]+u*min(0, curvatures[i])/2)
		}
	}
	s.mesh = slices.Insert(s.mesh, n+side, added)
}

// measure returns the logarithm of the mass that w describes at the end of the last step.
func (s *solver) measure(f *frame) float64 {
	top, sum := s.peak(lastState), math.Inf(-1)
	for _, e := range s.mesh {
		sum = special.LogAdd(sum, s.logMassOf(e, f, &e.last[3], &e.coefficients[3].diffusion, 0, 1, &top))
	}
	return sum + math.Log(s.D/(4*math.Pi*f.time))/2
}

// logMassOf integrates over a part of an element, which it halves until the density varies little. It raises top to
// any higher w that it meets.
func (s *solver) logMassOf(e *element, f *frame, w, diffusion *values, from, share float64, top *float64) float64 {
	const gentle = 10 // the range of an exponent that the quadrature follows to 1e-9
	least, most := w.bounds()
	*top = max(*top, most)
	depth, spread := (*top-most)/f.time, (most-least)/f.time
	if !(depth-spread/8 < negligible) {
		return math.Inf(-1)
	}
	width := s.widthOf(e, f)
	var gaps [2]float64
	for side, k := range f.k {
		if s.kinds[side] == absorbing {
			gaps[side] = s.wallDistance(e, f, side) + width*[2]float64{from, 1 - from - share}[side]
			if k*gaps[side] < negligible/2 {
				spread += k * share * width
			}
		}
	}
	if spread > gentle+depth && share > 0x1p-40 {
		sum := math.Inf(-1)
		for half := range lobatto.halves {
			w, diffusion := lobatto.halves[half].apply(w), lobatto.halves[half].apply(diffusion)
			sum = special.LogAdd(sum, s.logMassOf(e, f, &w, &diffusion, from+float64(half)*share/2, share/2, top))
		}
		return sum
	}
	sum := 0.0
	for i, x := range &lobatto.nodes {
		term := lobatto.weights[i] * math.Exp((w[i]-most)/f.time) / math.Abs(diffusion[i])
		for side, k := range f.k {
			if s.kinds[side] == absorbing {
				term *= -math.Expm1(-k * (gaps[side] + share*width*math.Abs(x-float64(side))))
			}
		}
		sum += term
	}
	return most/f.time + math.Log(sum*share*width)
}
