package fokker

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic/internal/chains"
	"github.com/stochastic/stochastic/internal/fault"
	"github.com/stochastic/stochastic/internal/vec"
)

// Along an axis the jumps have the rates of Scharfetter and Gummel (1969), "Large-signal analysis of a silicon Read
// diode oscillator", which carry the exact current of a constant drift. They are never negative, and keep the Boltzmann
// weights of the cells' centres. Correlated noise has the jumps of oblique.go instead.

// sampler holds what the rates of one line of cells are made from.
type sampler struct {
	axes              []axisGeometry
	x, force, tensors []float64
	drift, diffusion  []float64 // along the line, at the nodes; the second also at the centres, after those
	linkDrift         []float64
}

// axisGeometry is a partition in the units of its axis. Link i joins the cells i−1 and i.
type axisGeometry struct {
	// Each cell has two nodes, placed so that the two beside an edge are Gauss's for its link. So the mean drift on
	// a link is exact for a cubic, and for a jump at the edge. The centres follow the nodes.
	points       []float64
	inverseWidth []float64
	length       []float64 // of each link
	shareBelow   []float64 // of each link, in the cell below it
	speed        []float64 // of diffusion across each link: the coefficient over the length

	largestSpread float64 // the largest diffusion coefficient of any link so far
}

func (m *mesh) geometry(k int) axisGeometry {
	a, p, n := &m.Axes[k], &m.partitions[k], m.counts[k]
	g := axisGeometry{
		points: make([]float64, 3*n), inverseWidth: make([]float64, n),
		length: make([]float64, n+1), shareBelow: make([]float64, n+1), speed: make([]float64, n+1),
	}
	if m.Diffusion == nil {
		g.largestSpread = m.D
	}
	for i := 0; i < n && chains.Live(m.Run, i); i++ {
		width, reach := p.width(i)*(a.Hi-a.Lo), p.width(i)/math.Sqrt(12)
		g.points[2*i], g.points[2*i+1] = a.place(p.edges[i]+reach), a.place(p.edges[i+1]-reach)
		g.points[2*n+i], g.inverseWidth[i] = a.place(p.centre(i)), 1/width
		g.length[i] += width / 2
		g.length[i+1], g.shareBelow[i+1] = width/2, width/2
	}
	if a.Periodic {
		g.length[0] += g.length[n]
		g.length[n], g.shareBelow[0] = g.length[0], g.shareBelow[n]
	}
	for i, length := range g.length {
		g.shareBelow[i], g.speed[i] = g.shareBelow[i]/length, m.D/length
	}
	return g
}

// update sets the rates to those at time t, and returns the cost.
func (m *mesh) update(t float64) (cost float64, err error) {
	for k := len(m.axes); k < len(m.Axes); k++ {
		m.axes = append(m.axes, m.geometry(k))
	}
	if m.stencils == nil {
		err = m.updateAxes(t)
	}
	d := float64(len(m.Axes))
	cost = d * (10*float64(m.size)*d + 200)
	if m.Diffusion != nil {
		cost *= 5
	}
	if m.stencils == nil || err != nil {
		return cost, err
	}
	if slices.ContainsFunc(m.partitions, func(p partition) bool { return len(p.pieces) > 2 }) {
		return 0, fail.Invalid("correlated noise needs equal cells, so it allows no Breaks")
	}
	return 2 * cost, m.updateCorrelated(t)
}

// updateAxes sets the rates along the axes, unless it finds that the noise is correlated.
func (m *mesh) updateAxes(t float64) error {
	for k, lines := range m.lines[:len(m.Axes)] {
		for _, line := range lines.Spans {
			states := lines.States[line.From:line.To]
			up, down := lines.Up[line.From:line.To], lines.Down[line.From:line.To]
			m.sampleLine(k, int(states[0]), t)
			switch {
			case !m.Run.Live():
				return nil
			case isCorrelated(m.tensors, len(m.Axes)):
				m.stencils = new(stencils)
				return nil
			case !m.setRates(k, up, down):
				return m.notFinite(states, up, down, t)
			}
		}
	}
	return nil
}

// isCorrelated reports whether any of some tensors has an entry off its diagonal.
func isCorrelated(tensors []float64, d int) bool {
	for ; d > 1 && len(tensors) > 0; tensors = tensors[d*d:] {
		if tensors[1] != 0 || d == 3 && (tensors[2] != 0 || tensors[5] != 0) {
			return true
		}
	}
	return false
}

func (m *mesh) notFinite(states []int32, up, down []float64, t float64) error {
	i, x := 0, make([]float64, len(m.Axes))
	for i+1 < len(up) && fault.IsFinite(up[i]) && fault.IsFinite(down[i]) {
		i++
	}
	m.point(x, int(states[i]))
	return notFinite(x, t)
}

func notFinite(x []float64, t float64) error {
	var place any = x
	if len(x) == 1 {
		place = x[0]
	}
	return fail.Invalid("the force or the noise is not finite near x = %.6g at t = %.6g", place, t)
}

// sampleLine sets the drift and the diffusion along axis k, on the line that starts at a cell.
func (m *mesh) sampleLine(k, first int, t float64) {
	d, n, along := len(m.Axes), m.counts[k], m.axes[k].points
	if m.Diffusion == nil {
		along = along[:2*n]
	}
	x := along
	if d > 1 {
		m.x = vec.Resize(m.x, d*len(along))
		x = m.x
		m.point(x[:d], first)
		for filled := d; filled < len(x); filled *= 2 {
			copy(x[filled:], x[:filled])
		}
		for i, place := range along {
			x[i*d+k] = place
		}
	}
	m.drift = vec.Resize(m.drift, 2*n)
	switch {
	case m.Drift == nil:
		clear(m.drift)
	case d == 1:
		m.drift = m.Drift(m.drift, x[:2*n], t)
	default:
		m.force = m.Drift(m.force, x[:2*n*d], t)
		for i := range m.drift {
			m.drift[i] = m.force[i*d+k]
		}
	}
	if m.Diffusion != nil {
		m.tensors, m.diffusion = m.Diffusion(m.tensors, x, t), vec.Resize(m.diffusion, 3*n)
		for i := range m.diffusion {
			m.diffusion[i] = m.tensors[(i*d+k)*d+k]
		}
	}
}

// roundingSlack allows for the rounding of the cells' widths.
const roundingSlack = 1e-9

// setRates sets the rates of the line that was sampled last, and reports whether they are finite.
func (m *mesh) setRates(k int, up, down []float64) (finite bool) {
	a, g, n := &m.Axes[k], &m.axes[k], len(up)
	m.setLinks(k)
	if m.central {
		centralRates(up, down, m.linkDrift, g)
	} else {
		fittedRates(up, down, m.linkDrift, g)
	}
	for i := 0; m.Diffusion != nil && i < n; i++ { // Then it is A·p that diffuses, under the drift F/A.
		own := m.diffusion[2*n+i]
		for side, rate := range [...]*float64{&down[i], &up[i]} {
			if speed := g.speed[i+side]; speed > 0 && own > 0 {
				*rate *= own / (speed * g.length[i+side])
			} else {
				*rate += own / g.length[i+side] * g.inverseWidth[i]
			}
		}
	}
	if !a.Periodic && !a.Absorbing[0] {
		down[0] = 0
	}
	if !a.Periodic && !a.Absorbing[1] {
		up[n-1] = 0
	}
	return fault.IsFinite(floats.Sum(up) + floats.Sum(down))
}

// fittedRates sets those of Scharfetter and Gummel.
func fittedRates(up, down, drift []float64, g *axisGeometry) {
	n := len(up)
	down, speeds, inverse := down[:n], g.speed[:n+1], g.inverseWidth[:n]
	for i, f := range drift[:n+1] {
		var rising, falling float64
		switch speed := speeds[i]; {
		case f < speed && -f < speed:
			falling = speed * bernoulliSeries(f/speed)
			rising = falling + f
		case f > 0:
			falling = speed * bernoulliFunction(f/speed)
			rising = falling + f
		default:
			rising = speed * bernoulliFunction(-f/speed)
			falling = rising - f
		}
		if i > 0 {
			up[i-1] = rising * inverse[i-1]
		}
		if i < n {
			down[i] = falling * inverse[i]
		}
	}
}

func centralRates(up, down, drift []float64, g *axisGeometry) {
	for i, inverse := range g.inverseWidth {
		up[i] = (g.speed[i+1] + drift[i+1]*(1-g.shareBelow[i+1])) * inverse
		down[i] = (g.speed[i] - drift[i]*g.shareBelow[i]) * inverse
	}
}

// setLinks sets the mean drift of each link and, if the diffusion varies, its speed.
func (m *mesh) setLinks(k int) {
	g, n := &m.axes[k], m.counts[k]
	m.linkDrift = vec.Resize(m.linkDrift, n+1)
	f, drift, shares := m.drift[:2*n], m.linkDrift[:n+1], g.shareBelow[:n+1]
	// These are the nodes below and above a link. One at a wall has only one.
	nodes := func(link int) (below, above int) {
		switch {
		case link > 0 && link < n:
			return 2*link - 1, 2 * link
		case m.Axes[k].Periodic:
			return 2*n - 1, 0
		}
		return max(2*link-1, 0), max(2*link-1, 0)
	}
	for i := 1; i < n; i++ {
		below, above := f[2*i-1], f[2*i]
		drift[i] = above + shares[i]*(below-above)
	}
	for _, i := range [...]int{0, n} {
		below, above := nodes(i)
		drift[i] = f[above] + shares[i]*(f[below]-f[above])
	}
	for i := 0; m.Diffusion != nil && i <= n; i++ {
		below, above := nodes(i)
		g.speed[i] = 0
		if m.diffusion[below] > 0 && m.diffusion[above] > 0 {
			lower := shares[i] / m.diffusion[below]
			spread := 1 / (lower + (1-shares[i])/m.diffusion[above])
			drift[i], g.speed[i] = f[above]+lower*spread*(f[below]-f[above]), spread/g.length[i]
			g.largestSpread = max(g.largestSpread, spread)
		}
	}
}

// bernoulliFunction returns x/(eˣ−1). It stops falling near the end of the range, so that no jump becomes impossible.
func bernoulliFunction(x float64) float64 {
	const steepest = 500
	switch {
	case math.Abs(x) < 1:
		return bernoulliSeries(x)
	case !(x < steepest):
		return 3.5622882033706425e-215
	}
	return x / (math.Exp(x) - 1)
}

// bernoulliSeries is x/(eˣ−1) for |x| ≤ 1, by Lambert's continued fraction for (x/2)·coth(x/2).
func bernoulliSeries(x float64) float64 {
	s := x * x / 4
	return (2027025+s*(945945+s*(51975+s*(630+s))))/(2027025+s*(270270+s*(6930+s*36))) - x/2
}
