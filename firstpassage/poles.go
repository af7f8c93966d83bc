package firstpassage

import (
	"cmp"
	"math"
	"slices"

	"github.com/stochastic/stochastic/firstpassage/internal/forward"
	"github.com/stochastic/stochastic/internal/langevin"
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

// smoothPoles prepares a checked problem for a simulation of so many particles. Where a pole all but keeps them off
// an absorbing wall, or gathers them at a reflecting one, the bias of a step would hardly fall with its length. So the
// pole gives way to the widest layer that, by the backward equation, changes no result by about an eighth of its error.
func (p *Problem) smoothPoles(particles int) {
	for _, w := range walls {
		const least = 0.49 // The search for a step allows for the order ½, which is measured to a hundredth.
		if !p.homogeneous() || !(p.orderAt(w) < least) {
			continue
		}
		way, want := p.distance(w), p.fingerprint(p.distance(w))
		same := func(x, y float64) bool {
			return x == y || math.Abs(x-y) <= math.Abs(y)/(8*math.Sqrt(float64(particles)))
		}
		for width := way / 2; width > 0x1p-40*way && p.run.Live(); width /= 2 {
			lined := p.lined(w, width)
			if lined.check() == nil && slices.EqualFunc(lined.fingerprint(way), want, same) {
				*p = lined
				break
			}
		}
	}
}

// orderAt returns the weak order that a pole at a wall leaves the steps, or +Inf if there is none.
func (p *Problem) orderAt(w Wall) float64 {
	if !p.has(w) {
		return math.Inf(1)
	}
	s := langevin.SingularityAt(p.startingForce, p.diffusion, *p.wall(w), p.Start)
	if p.Reflect[w] {
		s.Scale = 2 - s.Noise - s.Scale // The speed measure counts instead.
	}
	return s.Order()
}

// lined returns the problem whose coefficients are constant within a width of a wall. The wall moves so that the layer
// keeps its scale measure or, if the wall reflects, its speed measure. With force/D = a/distance and D = distanceⁿ,
// these are width/(1 − a) and width/(1 + a − n) times their densities at the edge.
func (p *Problem) lined(w Wall, width float64) Problem {
	old, lined, outward := *p, *p, w.outward()
	edge := *p.wall(w) - outward*width
	clamp := func(x float64) float64 { return outward * min(outward*x, outward*edge) }
	inside, depth := p.force(edge), width
	if a := -outward * width * inside / p.diffusion(edge); p.Reflect[w] {
		n := math.Log2(p.diffusion(edge) / p.diffusion(edge+outward*width/2))
		inside, depth = 0, width/(1+a-n)
	} else if a != 0 {
		depth *= -math.Log1p(-a) / a
	}
	*lined.wall(w) = edge + outward*depth
	lined.Breaks = slices.DeleteFunc(slices.Clone(p.Breaks), func(x float64) bool { return clamp(x) != x })
	lined.Breaks = append(lined.Breaks, edge, *lined.wall(w))
	lined.Drift, lined.Force = 0, func(x float64) float64 {
		if outward*(x-edge) > 0 {
			return inside
		}
		return old.force(x)
	}
	if p.Diffusion != nil {
		lined.Diffusion = func(x float64) float64 { return old.Diffusion(clamp(x)) }
	}
	return lined
}

// fingerprint returns the mean time, and the probability of each wall, both outright and within about the time that it
// takes to diffuse over a length. A figure that cannot be found is NaN.
func (p *Problem) fingerprint(length float64) []float64 {
	profile, err := p.profile()
	if err != nil {
		return []float64{math.NaN()}
	}
	figures := []float64{profile.Moment(1, p.Decay)}
	for _, decay := range [2]float64{p.Decay, p.Decay + p.D/(length*length)} {
		for _, w := range walls {
			figures = append(figures, math.Exp(profile.Outcome(int(w), decay, 0).LogShare))
		}
	}
	return figures
}
