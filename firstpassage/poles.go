package firstpassage

import (
	"cmp"
	"math"

	"github.com/stochastic/stochastic/firstpassage/internal/forward"
)

// avoidPoles frees the Fokker-Planck solver's model of any pole of force/D at a fixed wall, and reports whether a wall
// is left at which particles end. Whether they can reach a wall is decided at time 0.
func (p *Problem) avoidPoles(m *forward.Model) (absorbs bool) {
	force, frozen := m.Force, *p
	frozen.Drift, frozen.Force = 0, func(x float64) float64 { return force(x, 0) }
	natural, naturalEdge := -1, 0.0
	for _, w := range walls {
		// Positions at this share of the way from a wall keep the seven digits that the solver works to.
		const share = 0x1p-28
		wall, way := *p.wall(w), cmp.Or(p.distance(w), p.distance(1-w))
		inset := -w.outward() * share * (math.Abs(wall) + way)
		edge, beyond := wall+inset, wall+2*inset
		var noisePower, forcePower float64
		if beyond > p.Lower && beyond < p.Upper {
			noisePower = math.Log2(p.diffusion(beyond) / p.diffusion(edge))
			forcePower = math.Log2(math.Abs(frozen.Force(beyond) / frozen.Force(edge)))
		}
		const weakest = 0.1 // The mesh resolves a lower power of the distance as it is.
		if !(math.Abs(noisePower) > weakest || forcePower < -weakest) {
			absorbs = absorbs || p.absorbs(w)
			continue
		}
		m.Reflect[w] = m.Reflect[w] || frozen.unattainable(w)
		absorbs = absorbs || !m.Reflect[w]
		switch {
		case noisePower > 2-weakest && m.Reflect[w] && p.distance(w) > 0:
			natural, naturalEdge = int(w), edge
		case p.Reflect[w] && noisePower < 1: // Particles gather there, and rounding grows as the time to cross falls.
			m.Line(int(w), edge-w.outward()*way*math.Pow(share, 1/(2-noisePower)), noisePower)
		default:
			m.Line(int(w), edge, noisePower)
		}
	}
	if natural >= 0 && absorbs {
		m.Open(natural, naturalEdge)
	}
	return absorbs
}
