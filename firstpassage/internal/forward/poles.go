package forward

import (
	"math"
	"slices"
)

// Line replaces the coefficients between a fixed wall and a nearby edge, where force/D has a pole, by bounded ones.
// D is a power of the distance there. The layer keeps what the rest of the solution feels of it: Feller's scale
// measure if the wall absorbs, and his speed measure if it reflects.
//
// At the distance y from the wall that measure has a density y⁻ᵇ, so the layer of width δ holds δ/(1 − b) times
// the density at its edge. So does the bounded density (δ − b·(δ − y))⁻².
func (m *Model) Line(side int, edge, noisePower float64) {
	force, diffusion, d, reflects := m.Force, m.Diffusion, m.D, m.Reflect[side]
	width := edge - m.wallsAt(0)[side] // with the sign of a move inward
	inside := func(x float64) bool { return (edge-x)/width > 0 }
	if diffusion != nil {
		d = diffusion(edge)
		m.Diffusion = func(x float64) float64 {
			if inside(x) {
				return d
			}
			return diffusion(x)
		}
	}
	m.Force = func(x, t float64) float64 {
		if !inside(x) {
			return force(x, t)
		}
		atEdge := force(edge, t)
		b, sign := atEdge*width/d, 1.0
		if reflects {
			b, sign = noisePower-b, -1
		}
		if !(b > 0) { // The layer holds no more than its width.
			return atEdge
		}
		b = math.Min(b, 1-0x1p-8) // No element could resolve a narrower peak.
		return sign * 2 * d * b / (width - b*(edge-x))
	}
	m.Breaks = append(slices.Clip(m.Breaks), edge)
	slices.Sort(m.Breaks)
}

// Open turns a fixed wall at which D vanishes as the square of the distance, or faster, into an open side. It changes
// the coordinate to the logarithm of that distance, by Itô's lemma. Past a nearby edge the coefficients are constant.
func (m *Model) Open(side int, edge float64) {
	old, inward := *m, float64(1-2*side)
	wall, other := m.wallsAt(0)[side], m.wallsAt(0)[1-side]
	way := math.Abs(m.Start - wall)
	coordinate := func(x float64) float64 { return inward * math.Log1p(inward*(x-old.Start)/way) }
	position := func(y float64) (x, distance float64) {
		x = wall + inward*way*math.Exp(inward*y)
		x = inward * min(max(inward*x, inward*edge), inward*math.Nextafter(other, wall))
		return x, math.Abs(x - wall)
	}
	m.Force = func(y, t float64) float64 {
		x, distance := position(y)
		return (old.Force(x, t) - inward*old.Diffusion(x)/distance) / distance
	}
	m.Diffusion = func(y float64) float64 {
		x, distance := position(y)
		return old.Diffusion(x) / distance / distance
	}
	var ends [2]float64
	ends[side], ends[1-side] = math.Inf(2*side-1), coordinate(other)
	m.Walls = func(float64) (lower, upper float64) { return ends[0], ends[1] }
	m.Start, m.D, m.Reflect[side], m.Breaks = 0, old.D/way/way, false, nil
	for _, x := range old.Breaks {
		if inward*(x-edge) > 0 {
			m.Breaks = append(m.Breaks, coordinate(x))
		}
	}
}
