// Package forward solves the forward Kolmogorov (Fokker-Planck) equation of a first-passage problem that depends on
// the time, and keeps the relative accuracy of the flux at each wall.
//
// On a mesh that moves and stretches with the walls, it writes the density P as
//
//	D(x)·P = b·exp(w/t)·√(D(start)/4πt),
//
// where b is a product of one image factor 1 − exp(−k·distance) for each absorbing wall, and k falls as 1/t.
// The unknown w is smooth down to t = 0, where it is minus a quarter of the squared distance in Lamperti's coordinate,
// and it stays smooth under weak noise. An absolute error of w/t is a relative error of the density.
// It is held on adaptive spectral elements, and stepped by the Radau IIA method.
package forward

import (
	"math"

	"github.com/stochastic/stochastic/internal/fault"
	"github.com/stochastic/stochastic/internal/watch"
)

// Model is the diffusion dx = Force(x, t) dt + √(2D) dW. Its arrays are indexed by side, the lower first.
type Model struct {
	Force              func(x, t float64) float64
	Diffusion          func(x float64) float64 // nil for a constant D
	Walls              func(t float64) (lower, upper float64)
	Moving             bool    // whether they may move
	D, Start           float64 // D is that at Start
	Reflect            [2]bool
	Breaks, TimeBreaks []float64 // sorted
	Horizon, Decay     float64   // Decay only tells when to stop
	Run                *watch.Run
}

func (m *Model) wallsAt(t float64) (walls [2]float64) {
	walls[0], walls[1] = m.Walls(t)
	return walls
}

// boundary is the kind of one end of the mesh.
type boundary int

const (
	open boundary = iota
	absorbing
	reflecting
)

// coefficients are those of the equation on one element at one time. With z = w/t and W = drift − diffusion·z′,
//
//	∂z/∂t = −diffusion·(W/diffusion)′ − W·z′ + image·(2·diffusion·z′ − drift) + source.
type coefficients struct {
	width     float64
	diffusion values
	ratio     values // drift/diffusion
	image     values // b′/b, without the pole on a wall
	source    values
}

// negligible is an exponent whose exp(−negligible) is lost in rounding.
const negligible = 40

// sample evaluates the caller's functions on an element.
func (s *solver) sample(e *element, f *frame, c *coefficients) {
	x, velocity := s.positions(e, f), f.velocity[s.part(e.lo)]
	c.width = s.widthOf(e, f)
	perTime := 1 / f.time
	source := perTime/2 - velocity.gain*e.width()/c.width
	var carried values // the velocity of the mesh
	for i := range x {
		force, d := s.Force(x[i], f.time), s.D
		if s.Diffusion != nil {
			d = s.Diffusion(x[i])
		}
		if !(force-force == 0 && d > 0 && d <= math.MaxFloat64) && s.err == nil {
			s.err = fail.Invalid("at x = %v and t = %v the force is %v and D is %v", x[i], f.time, force, d)
		}
		carried[i] = velocity.at(e.lo + e.width()*lobatto.nodes[i])
		c.diffusion[i], c.ratio[i] = d, (force-carried[i])/d
		c.image[i], c.source[i] = 0, source
	}
	// With the degree of a slope, the ratio leaves a state of no flux exact, so a steep well makes no particles.
	top := lobatto.highest[1].dot(&c.ratio)
	for i, y := range &lobatto.last {
		c.ratio[i] -= top * y
	}
	if s.Diffusion != nil && velocity != (affine{}) {
		var slope values
		c.diffusion.slope(&slope)
		for i := range x {
			c.source[i] += carried[i] * slope[i] / (c.width * c.diffusion[i])
		}
	}
	for side, k := range f.k {
		if s.kinds[side] != absorbing {
			continue
		}
		inward, gap := float64(1-2*side), s.wallDistance(e, f, side)
		wallSpeed := f.velocity[2*side].at(s.ends[side])
		for i := range x {
			exponent := k * (gap + c.width*math.Abs(lobatto.nodes[i]-float64(side)))
			if exponent > 0 && exponent < negligible {
				g := 1 / math.Expm1(exponent)
				growth := inward*k*(carried[i]-wallSpeed) - exponent*perTime // of the exponent
				c.source[i] += g * (c.diffusion[i]*k*(2*inward*c.image[i]-k) - growth)
				c.image[i] += inward * k * g
			}
		}
	}
}

var fail = fault.Package("firstpassage")

// rate sets r to ∂w/∂t on element n, weighted by its mass and with the flux through each of its ends.
// On an absorbing wall it is instead the residual of the condition that keeps the equation's pole away.
func (s *solver) rate(n int, f *frame, c *coefficients, w, r *values) {
	e, t := s.mesh[n], f.time
	var slope, flux, divergence values
	w.slope(&slope)
	scale, perWidth, perTime := 1/(t*c.width), 1/c.width, 1/t
	for i := range slope {
		slope[i] *= scale
		flux[i] = c.ratio[i] - slope[i]
	}
	flux.slope(&divergence)
	for i := range r {
		terms := c.image[i]*(slope[i]-flux[i]) - flux[i]*slope[i] - divergence[i]*perWidth
		r[i] = e.mass[i] * (t*(c.diffusion[i]*terms+c.source[i]) + w[i]*perTime)
	}
	for side, i := range [2]int{0, degree} {
		outward := float64(2*side - 1)
		switch s.kindAt(n, side) {
		case absorbing:
			r[i] = t * (outward*(c.ratio[i]-2*(slope[i]+c.image[i])) - f.k[side])
		case reflecting:
			r[i] += t * outward * (flux[i] - c.image[i])
		case open:
		}
	}
}

// kindAt returns the kind of one end of an element. An inner end counts as reflecting: the two fluxes there are summed.
func (s *solver) kindAt(n, side int) boundary {
	if n == side*(len(s.mesh)-1) {
		return s.kinds[side]
	}
	return reflecting
}

// linearize sets the masses of element n and the Jacobian of its rate.
func (s *solver) linearize(n int, t float64, c *coefficients, w *values, jacobian *matrix) {
	e, width := s.mesh[n], c.width
	var peclet values // of the characteristics, across the element
	w.slope(&peclet)
	for i := range peclet {
		peclet[i] = (c.ratio[i]-2*c.image[i])*width - 2*peclet[i]/t
		e.mass[i] = lobatto.weights[i] * width / c.diffusion[i]
	}
	for side, i := range [2]int{0, degree} {
		inflow := max(0, float64(1-2*side)*peclet[i]*lobatto.weights[i])
		e.mass[i] /= 1 + inflow*inflow // The upwind element decides a shared node.
	}
	for i := range jacobian {
		scale, row := e.mass[i]*c.diffusion[i]/(width*width), &jacobian[i]
		first, second, advection := &lobatto.first[i], &lobatto.second[i], scale*peclet[i]
		for j := range row {
			row[j] = scale*second[j] - advection*first[j]
		}
		row[i] += e.mass[i] / t
	}
	for side, i := range [2]int{0, degree} {
		inward := float64(1-2*side) / width
		switch s.kindAt(n, side) {
		case absorbing:
			e.mass[i], jacobian[i], inward = 0, values{}, 2*inward
		case open:
			continue
		case reflecting:
		}
		for j, y := range &lobatto.first[i] {
			jacobian[i][j] += inward * y
		}
	}
}

// logFlux returns the logarithm of the flux through an absorbing wall, times t^(3/2) and then t.
func (s *solver) logFlux(side int, f *frame, w float64) float64 {
	factor := s.imageRates[side] * math.Sqrt(s.D/(4*math.Pi))
	if s.kinds[1-side] == absorbing {
		factor *= -math.Expm1(-f.k[1-side] * (s.ends[1] - s.ends[0] + f.moved[1] - f.moved[0]))
	}
	return w + f.time*math.Log(factor)
}
