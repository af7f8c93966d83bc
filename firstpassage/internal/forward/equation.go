// Package forward solves the forward Kolmogorov (Fokker-Planck) equation of a first-passage problem that depends on
// the time, and keeps the relative accuracy of the flux at each wall.
//
// In a frame that moves and stretches with the walls, it writes the density P as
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
	D, Start           float64 // D is that at Start
	Reflect            [2]bool
	Breaks, TimeBreaks []float64 // sorted
	Horizon, Decay     float64   // Decay only tells when to stop
	Run                *watch.Run
}

// boundary is the kind of one end of the mesh.
type boundary int

const (
	open boundary = iota
	absorbing
	reflecting
)

// frame places the offset ξ at x = origin + stretch·ξ. At time 0 that is the offset from the start.
type frame struct {
	time, lower, upper         float64
	shift, stretch             float64 // origin less the start
	shiftSpeed, stretchingRate float64
	k                          [2]float64 // of the image factors
}

// coefficients are those of the equation on one element at one time. With z = w/t and W = drift − diffusion·z′,
//
//	∂z/∂t = −diffusion·(W/diffusion)′ − W·z′ + image·(2·diffusion·z′ − drift) + source.
type coefficients struct {
	diffusion values
	ratio     values // drift/diffusion
	image     values // b′/b, without the pole on a wall
	source    values
}

// frameAt returns the frame at a time, without its speeds. Its stretch is not positive once the walls have met.
func (s *solver) frameAt(t float64) frame {
	f := frame{time: t, stretch: 1}
	f.lower, f.upper = s.Walls(t)
	switch {
	case s.kinds[0] == open:
		f.shift = f.upper - s.Start - s.ends[1]
	case s.kinds[1] == open:
		f.shift = f.lower - s.Start - s.ends[0]
	default:
		below, above := f.lower-s.Start-s.ends[0], f.upper-s.Start-s.ends[1]
		gain := (above - below) / (s.ends[1] - s.ends[0])
		f.shift, f.stretch = below-gain*s.ends[0], 1+gain
	}
	for side, rate := range s.imageRates {
		f.k[side] = rate * f.stretch / t
	}
	return f
}

// positions returns those of an element's nodes. The outer two lie just inside, where a function may jump.
func (s *solver) positions(e *element, f *frame) (x values) {
	from, width := s.Start+f.shift+f.stretch*e.lo, f.stretch*e.width()
	for i := range x {
		x[i] = from + width*lobatto.nodes[i]
	}
	hair := 0x1p-50 * (math.Abs(s.Start) + math.Abs(from) + math.Abs(f.shift) + width)
	x[0] += hair
	x[degree] -= hair
	return x
}

// wallDistance returns the offset from a wall to the point a share of the way along an element.
func (s *solver) wallDistance(e *element, side int, share float64) float64 {
	if side == 0 {
		return e.lo - s.ends[0] + e.width()*share
	}
	return s.ends[1] - e.hi + e.width()*(1-share)
}

// negligible is an exponent whose exp(−negligible) is lost in rounding.
const negligible = 40

// sample evaluates the caller's functions on an element.
func (s *solver) sample(e *element, f *frame, c *coefficients) {
	x, shrink, width := s.positions(e, f), 1/f.stretch, e.width()
	var carried values // the frame's velocity
	for i := range x {
		force, d := s.Force(x[i], f.time), s.D
		if s.Diffusion != nil {
			d = s.Diffusion(x[i])
		}
		if !(force-force == 0 && d > 0 && d <= math.MaxFloat64) && s.err == nil {
			s.err = fail.Invalid("at x = %v and t = %v the force is %v and D is %v", x[i], f.time, force, d)
		}
		carried[i] = (f.shiftSpeed + f.stretchingRate*(e.lo+width*lobatto.nodes[i])) * shrink
		c.diffusion[i] = d * shrink * shrink
		c.ratio[i] = (force*shrink - carried[i]) / c.diffusion[i]
		c.image[i], c.source[i] = 0, 0.5/f.time
	}
	// With the degree of a slope, the ratio leaves a state of no flux exact, so a steep well makes no particles.
	top := lobatto.highest[1].dot(&c.ratio)
	for i, y := range &lobatto.last {
		c.ratio[i] -= top * y
	}
	if s.Diffusion != nil && (f.shiftSpeed != 0 || f.stretchingRate != 0) {
		var slope values
		c.diffusion.slope(&slope)
		for i := range x {
			c.source[i] += carried[i] * slope[i] / (width * c.diffusion[i])
		}
	}
	growth := f.stretchingRate*shrink - 1/f.time // of log k
	for side, k := range f.k {
		if s.kinds[side] != absorbing {
			continue
		}
		inward := float64(1 - 2*side)
		for i := range x {
			exponent := k * s.wallDistance(e, side, lobatto.nodes[i])
			if exponent > 0 && exponent < negligible {
				g := 1 / math.Expm1(exponent)
				c.source[i] += g * (c.diffusion[i]*k*(2*inward*c.image[i]-k) - growth*exponent)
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
	scale, perWidth, perTime := 1/(t*e.width()), 1/e.width(), 1/t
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
	e := s.mesh[n]
	width := e.width()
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
	factor := s.imageRates[side] / f.stretch * math.Sqrt(s.D/(4*math.Pi))
	if s.kinds[1-side] == absorbing {
		factor *= -math.Expm1(-f.k[1-side] * (s.ends[1] - s.ends[0]))
	}
	return w + f.time*math.Log(factor)
}
