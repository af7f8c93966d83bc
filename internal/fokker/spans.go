package fokker

import (
	"math"
	"slices"

	"github.com/stochastic/stochastic/internal/fault"
	"github.com/stochastic/stochastic/internal/vec"
)

// span is a time during which the fields are constant, or close to polynomials, at the probes.
// No step leaves its span, so none passes over a pulse or a jump.
type span struct {
	from, to    float64
	first, last float64 // the times at which the fields may be taken, which are on this side of any break
	steady      bool
}

// time returns that at which to take the fields, so long after the start.
func (s *span) time(elapsed float64) float64 { return max(s.first, min(s.from+elapsed, s.last)) }

// The fields are sampled at so many equal intervals at least, and compared with a polynomial of this degree.
const timeSamples, timeDegree = 1024, 6

// spanner cuts time into spans.
type spanner struct {
	*Equation
	x        []float64
	fields   []Field
	interval float64 // the longest between two samples
	noise    float64 // the relative rounding error of the fields
	nodes    [timeDegree + 1][]float64
	values   []float64
	cost     float64
}

// spans cuts the time from t0 to t1, at the breaks and wherever else it takes.
func (e *Equation) spans(t0, t1 float64) (spans []span, err error) {
	s := &spanner{Equation: e, x: e.probes(), interval: (t1 - t0) / timeSamples, noise: 0x1p-46}
	for _, field := range []Field{e.Drift, e.Diffusion} {
		if field != nil {
			s.fields = append(s.fields, field)
		}
	}
	for _, to := range append(slices.Sorted(slices.Values(e.TimeBreaks)), t1) {
		if to > t0 && to <= t1 && err == nil {
			spans, err = s.cutUp(spans, t0, to)
			t0 = to
		}
	}
	return spans, err
}

// cutUp appends the spans between two breaks. It halves each until it is smooth, or too short to matter.
func (s *spanner) cutUp(spans []span, from, to float64) ([]span, error) {
	shortest, start := max(0x1p-40*(to-from), 0x1p-50*max(-from, to), math.SmallestNonzeroFloat64), len(spans)
	next := span{from: from, first: min(from+shortest, from+(to-from)/2), last: max(to-shortest, from+(to-from)/2)}
	for length := to - from; next.from < to && s.Run.Live(); {
		if s.cost > 1e10 {
			return nil, fail.NoConvergence("the force or the noise changes too often: it takes %d spans of time "+
				"to reach t = %.6g", len(spans), next.from)
		}
		next.to = next.from + length
		if to-next.from < 1.25*length {
			next.to = to
		}
		smooth := s.isSmooth(&next)
		if !smooth && length > shortest {
			length /= 2
			continue
		}
		// Spans halve on their way to a jump, and can then be joined, which only saves work.
		for n := len(spans); !smooth && n > start+1; n-- {
			joined := spans[n-2]
			joined.to = next.from
			if !s.isSmooth(&joined) {
				break
			}
			spans = append(spans[:n-2], joined)
		}
		if n := len(spans); n > start && next.steady && spans[n-1].steady {
			spans[n-1].to = next.to
		} else {
			spans = append(spans, next)
		}
		next.from, length = next.to, 2*length
		if !smooth {
			length = to - next.from
		}
	}
	return spans, nil
}

// isSmooth reports whether every field is within a thousandth of its variation of a polynomial during a span,
// and sets whether they are constant.
func (s *spanner) isSmooth(during *span) bool {
	during.steady = true
	length := during.to - during.from
	samples := int(min(max(2*timeDegree+1, math.Ceil(length/s.interval)), timeSamples))
	for _, field := range s.fields {
		sample := func(dst []float64, share float64) []float64 {
			dst = field(dst, s.x, during.time(share*length))
			s.cost += 10 * float64(len(dst))
			for i, finite := 0, vec.AllFinite(dst); !finite && i < len(dst); i++ {
				if !fault.IsFinite(dst[i]) { // A probe may lie on a pole.
					dst[i] = 0
				}
			}
			return dst
		}
		variation := 0.0
		for k := range s.nodes {
			s.nodes[k] = sample(s.nodes[k], float64(k)/timeDegree)
			if k > 0 {
				variation = max(variation, vec.Largest(vec.AddScaled(s.nodes[k], s.nodes[k], -1, s.nodes[0])))
			}
		}
		during.steady = during.steady && variation == 0
		allowed := 1e-3*variation + s.noise*vec.Largest(s.nodes[0])
		for i := 0; i < samples && s.Run.Live(); i++ {
			share := (float64(i) + 0.5) / float64(samples)
			s.values = sample(s.values, share)
			vec.AddScaled(s.values, s.values, -1, s.nodes[0])
			for k := 1; k <= timeDegree && variation > 0; k++ {
				vec.AddScaled(s.values, s.values, -lagrange(k, share*timeDegree), s.nodes[k])
			}
			if vec.Largest(s.values) > allowed {
				during.steady = false
				return false
			}
		}
	}
	return true
}

// lagrange returns the polynomial that is 1 at k, and 0 at the other whole numbers up to timeDegree.
func lagrange(k int, x float64) float64 {
	above, below := 1.0, 1.0
	for j := range timeDegree + 1 {
		if j != k {
			above, below = above*(x-float64(j)), below*float64(k-j)
		}
	}
	return above / below
}
