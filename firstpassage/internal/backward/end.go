package backward

import (
	"math"
	"sort"

	"github.com/stochastic/stochastic/firstpassage/internal/period"
	"github.com/stochastic/stochastic/internal/feller"
)

// limit is what ended a survey.
type limit int

const (
	none limit = iota
	atWall
	atPole
	atOverflow
	farOut
)

// end is the boundary condition that stands for everything beyond the last panel of a side.
type end struct {
	feller.Boundary
	takes   bool    // whether paths can converge to it, in a finite time or not
	reached bool    // whether it is an absorbing wall that they reach in a finite time
	exact   bool    // whether the last panel ends on the boundary
	origin  float64 // what the distance in the boundary's power laws is measured from
	period  int     // the number of last panels that repeat for ever, if any do
	tilt    float64 // the fall of the potential over D in one such period
	settled int     // the number of panels beyond which the potential holds no trap that matters
	horizon float64 // the time up to which the boundary condition is sure to hold
}

// Reached reports whether particles end at the wall of a side.
func (p *Profile) Reached(side int) bool { return p.ends[side].reached }

// Escapes reports whether particles can drift off toward the end of a side, and never arrive.
func (p *Profile) Escapes(side int) bool { return p.ends[side].takes && !p.ends[side].reached }

// close infers the boundary.
func (s *survey) close(at limit) error {
	e := &s.end
	*e = end{Boundary: feller.Ordinary, origin: s.Walls[s.side], settled: len(s.panels), horizon: math.Inf(1)}
	x, fall := s.edge()
	if s.open() {
		e.origin = s.Start
	}
	switch at {
	case atWall:
		e.exact = true
	case atOverflow: // The force sweeps particles to the end at once, or it is a reflecting wall.
		e.exact, e.Attraction = true, math.Copysign(math.Inf(1), fall)
	default:
		var scale, time [3]float64
		for k, factor := range [3]float64{4, 2, 1} {
			if s.open() {
				factor = 1 / factor
			}
			scale[k], time[k] = s.shell((x - e.origin) * factor)
		}
		var steady bool
		e.Attraction, steady = feller.Exponent(scale)
		e.Haste, _ = feller.Exponent(time)
		if !steady && math.Abs(fall) < underflow/10 && s.open() {
			return fail.NoConvergence("the force toward %v is neither periodic nor settled as far as x = %.6g; "+
				"put a reflecting or an absorbing wall there", s.Walls[s.side], x)
		}
		if s.open() && e.Haste < 0 && math.Abs(fall) < deepest/2 && math.Abs(e.Attraction) < underflow {
			e.horizon = math.Exp(time[2]) / underflow
		}
	}
	e.takes = e.Attraction > 0 && !s.Reflect[s.side]
	e.reached = e.takes && e.Attainable() && !s.open()
	if s.open() {
		e.settled = s.settled()
	}
	return nil
}

// shell returns the logarithms of the scale measure and of distance²/D at an offset from the boundary's origin.
// Where the force ripples, they are means over the nearest factor of 2, under a Hann window.
func (s *survey) shell(offset float64) (scale, time float64) {
	index := func(x float64) int {
		sign := outward(s.side)
		return sort.Search(len(s.panels)-1, func(i int) bool { return sign*s.panels[i].to >= sign*x })
	}
	count, total := 1, 0.0
	if x, _ := s.edge(); s.open() {
		count += max(0, len(s.panels)-index((s.Start+x)/2)-8)
	}
	for j := range count {
		share, at := (float64(j)+0.5)/float64(count), offset
		if count > 1 {
			at *= 1 - share/2
		}
		x := s.end.origin + at
		p := s.panels[index(x)]
		place, rise := (x-min(p.from, p.to))/p.width, p.a.Integral()
		fall := p.fall + rise.Series().At(place) - float64(s.side)*p.tilt
		weight, logDistance := math.Pow(math.Sin(math.Pi*share), 2), math.Log(math.Abs(x-s.end.origin))
		scale += weight * (logDistance - fall)
		time += weight * (2*(logDistance-math.Log(p.width)) + math.Log(p.b.Series().At(place)))
		total += weight
	}
	return scale / total, time / total
}

// settled returns the number of panels after which the potential has left for good.
func (s *survey) settled() int {
	_, final := s.edge()
	sign, monotone := math.Copysign(1, final), true
	for n := len(s.panels); n > 1; n-- {
		p, before := s.panels[n-1], s.panels[n-2]
		least, most := p.a.Range()
		monotone = monotone && min(least*sign*outward(s.side), most*sign*outward(s.side)) >= 0
		depth := sign * before.fall
		if !monotone {
			depth -= underflow + p.steep
		}
		// The tenth moment weighs an excursion by the twentieth power of its length.
		if depth < 4*underflow && depth < 50+20*math.Log1p(math.Abs(before.to-s.Start)/s.unit) {
			return n
		}
	}
	return min(1, len(s.panels))
}

// period returns the period that the coefficients have from the last panel on, or 0 if they have none.
func (s *survey) period() float64 {
	recent, sign := s.panels[len(s.panels)/2:], outward(s.side)
	if len(s.Breaks) > 0 && sign*s.Breaks[s.side*(len(s.Breaks)-1)] > sign*recent[0].from {
		return 0
	}
	var places []float64
	for _, p := range recent {
		for k := range last {
			places = append(places, sign*(p.from+(p.to-p.from)*(float64(k)+0.5)/last))
		}
	}
	return period.Find(s.Run, func(y float64) float64 {
		a, b := s.coefficients(sign * y)
		return a + b*s.D/(math.Phi*s.unit) // No force cancels this share of D.
	}, places, math.Inf(1))
}

// closePeriodic adds the panels of one period, which stand for all the rest.
func (s *survey) closePeriodic(period float64) error {
	x, _ := s.edge()
	goal, first := x+outward(s.side)*period, len(s.panels)
	for width := period / 16; x != goal; x, _ = s.edge() {
		var err error
		width, _, err = s.extend(min(2*width, period/8), goal)
		if err != nil {
			return err
		}
	}
	e, size := &s.end, 0.0
	*e = end{Boundary: feller.Free, period: len(s.panels) - first, settled: len(s.panels), horizon: math.Inf(1)}
	for _, p := range s.panels[first:] {
		e.tilt, size = e.tilt+outward(s.side)*p.tilt, size+p.steep
	}
	if math.Abs(e.tilt) > resolution*size {
		e.Attraction = math.Copysign(math.Inf(1), e.tilt)
	}
	e.takes = e.Attraction > 0
	return nil
}

// edgeOf returns the edge that is so many panels from the start on a side.
func (p *Profile) edgeOf(side, panels int) int { return p.start + (2*side-1)*panels }

// depth returns the number of panels on a side.
func (p *Profile) depth(side int) int {
	if side == 0 {
		return p.start
	}
	return len(p.panels) - p.start
}

// inner returns the panel that a path from a side's end crosses after an edge.
func (p *Profile) inner(side, edge int) *panel { return p.panels[edge-side] }

// euler describes the solution beyond an edge, where the equation is Euler's. With y the distance from the origin,
// y·u′/u is order0 + Σ δₙ, where δ₁ = s·time/κ₁, δₙ = −Σ δᵢδₙ₋ᵢ/κₙ and κₙ = margin + n·Haste.
func (p *Profile) euler(side, edge int) (y, order0, margin, time float64) {
	e, panel := &p.ends[side], p.inner(side, edge)
	y = math.Abs(panel.to - e.origin)
	if e.takes {
		order0 = e.Attraction
	}
	return y, order0, 2*order0 - e.Attraction, panel.b[side*last] * (y / panel.width) * (y / panel.width)
}

// finiteOrder returns the highest moment, up to n, that excursions toward an end leave finite without decay.
func (p *Profile) finiteOrder(side, n int) int {
	e := &p.ends[side]
	margin := -e.Attraction
	if e.takes {
		margin = e.Attraction
	}
	for order := 1; order <= n && !e.exact; order++ {
		if !(margin+float64(order)*e.Haste > 0) {
			return order - 1
		}
	}
	return n
}

// exactSlope returns u′/u on a wall. On one that absorbs, it is that of a zero 10⁻⁶⁰ of a panel away.
func (p *Profile) exactSlope(side, edge int) float64 {
	if !p.ends[side].takes {
		return 0
	}
	return 1e60 / p.inner(side, edge).width
}
