package hjb

import "math"

// The kernels work on a segment: consecutive points along the last axis, rounded up to whole vectors.
const (
	vectorWords = 4
	maxSegment  = 256
)

func wholeVectors(points int) int { return (points + vectorWords - 1) &^ (vectorWords - 1) }

// slopes holds the change of J over one spacing along an axis, as seen by a motion towards Hi and towards Lo.
type slopes struct{ ahead, behind [maxSegment]float64 }

// minmod returns whichever of a and b is nearer 0, or 0 if their signs differ.
func minmod(a, b float64) float64 { return max(min(a, b), min(max(a, b), 0)) }

// limited returns what an upwind difference lacks of the slope, given the second differences at the point and at
// its upwind neighbour. The result is of the third order where those are alike, and never reaches across a kink.
// See Koren (1993), "A robust upwind discretization method for advection, diffusion and source terms".
func limited(here, upwind float64) float64 {
	return min(max((here+here+upwind)*(1.0/6), min(max(here, upwind), 0)), max(min(here, upwind), 0))
}

// differenceGo sets the slopes of the len(dst) points from j[place] on, whose neighbours lie stride apart.
// It also sets dst to from plus weight times the second difference.
//
// A slope that promised a descent towards a higher neighbour would let J sink without end in a narrow trough,
// such as a gap in a large penalty. So it may do that only at a smooth minimum, where a parabola's slope needs a slack
// of half its second difference. The slack fades as the three second differences part, and is gone once one is
// over 1.5 times another.
func (s *slopes) differenceGo(dst, from, j []float64, place, stride int, weight float64) {
	for i := range dst {
		at := place + i
		up, down := j[at+stride]-j[at], j[at]-j[at-stride]
		before, bend, after := down-(j[at-stride]-j[at-2*stride]), up-down, (j[at+2*stride]-j[at+stride])-up
		slack := max(float64(1.5*min(min(before, after), bend))-max(max(before, after), bend), 0)
		s.ahead[i] = max(up-limited(bend, after), min(up+up, 0)-slack)
		s.behind[i] = min(down+limited(bend, before), max(down+down, 0)+slack)
		dst[i] = from[i] + float64(weight*bend)
	}
}

// tighten takes away the slack of point i, which lies at j[place].
func (s *slopes) tighten(i int, j []float64, place, stride int) {
	s.ahead[i] = max(s.ahead[i], min(2*(j[place+stride]-j[place]), 0))
	s.behind[i] = min(s.behind[i], max(2*(j[place]-j[place-stride]), 0))
}

// hamiltonian evaluates Cost + Drift·∇J on a segment. The assembly reads its fields.
type hamiltonian struct {
	slopes [MaxAxes]slopes
	rows   [][]float64 // for each option, a row of costs and a row of velocities for each axis
	axes   int
}

// of returns the value of an option at point i.
func (h *hamiltonian) of(option, i int) float64 { return h.value(h.rows[option*(1+h.axes):], i, i) }

// value returns that of entry k of an option's rows, under the slopes of point i.
func (h *hamiltonian) value(rows [][]float64, k, i int) float64 {
	value := rows[0][k]
	for d, row := range rows[1:][:h.axes] {
		slope := h.slopes[d].ahead[i]
		if row[k] < 0 {
			slope = h.slopes[d].behind[i]
		}
		value += float64(row[k] * slope)
	}
	return value
}

// advanceGo adds dt times the least value to each entry of j.
func (h *hamiltonian) advanceGo(j []float64, dt float64) {
	for i := range j {
		least := math.Inf(1)
		for option := range len(h.rows) / (1 + h.axes) {
			least = min(least, h.of(option, i))
		}
		j[i] += float64(dt * least)
	}
}

// chooseGo sets each entry of best to the first option of least value, and a row of values to each option's.
func (h *hamiltonian) chooseGo(best []int, values []float64) {
	for i := range best {
		best[i] = 0
		for option := range len(h.rows) / (1 + h.axes) {
			values[option*len(best)+i] = h.of(option, i)
			if values[option*len(best)+i] < values[best[i]*len(best)+i] {
				best[i] = option
			}
		}
	}
}

// scaleGo sets dst to a factor times the entries of x that lie stride apart, and adds their magnitudes to the speeds.
// It returns the greatest speed, or NaN if one is not finite.
func scaleGo(dst, speeds, x []float64, stride int, factor float64) (fastest float64) {
	for i := range speeds {
		dst[i] = float64(x[i*stride] * factor)
		speeds[i] += math.Abs(dst[i])
		fastest = max(fastest, speeds[i]+0*speeds[i])
	}
	return fastest
}
