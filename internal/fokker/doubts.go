package fokker

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic/internal/vec"
)

// This file measures the ways in which several meshes can agree on a wrong result.

// isUnresolved reports whether most of the mass lies in peaks that are under two cells wide. How a stationary density
// shares it among them then depends on where the cells happen to lie.
func (m *mesh) isUnresolved(x []float64) bool {
	for k, lines := range m.lines[:len(m.Axes)] {
		variation, inverse := 0.0, m.axes[k].inverseWidth
		for _, line := range lines.Spans {
			states := lines.States[line.From:line.To]
			for i := 1; i < len(states); i++ {
				rise := x[states[i]]*inverse[i] - x[states[i-1]]*inverse[i-1]
				variation += math.Abs(rise) / max(inverse[i], inverse[i-1])
			}
		}
		if variation > 0.75 { // A normal peak has this at a deviation of one cell: 2/√(2π) = 0.8.
			return true
		}
	}
	return false
}

// sharpness returns the integral of the square of the density, once that is scaled to a mass of 1.
func (m *mesh) sharpness(x []float64) (sum float64) {
	last, scale := &m.partitions[len(m.partitions)-1], 1/(vec.Sum(x)+1e-300)
	for first := 0; first < m.size; first += last.count() {
		row := 0.0
		for i, mass := range x[first:][:last.count()] {
			row += mass * scale * (mass * scale) / last.width(i)
		}
		sum += row * last.width(0) / m.volume(first)
	}
	return sum
}

// maskedShare returns the diffusion that the drift masks, as a share of that which the mesh adds, under the weights x.
// Where the cell Péclet number is large, the rates of Scharfetter and Gummel are those of no diffusion at all.
// So a series in all powers of the width leads to the solution without it.
func (m *mesh) maskedShare(x []float64) float64 {
	const large = 4 // The diffusion then differs from that of upwind rates by 2/(e⁴−1), or 4%.
	masked, added, steep := 0.0, 1e-300, math.Exp(large)
	for _, lines := range m.lines {
		for at, cell := range lines.States {
			with, against, weight := lines.Up[at], lines.Down[at], math.Abs(x[cell])
			if with < against {
				with, against = against, with
			}
			pull := with - against
			if against > 0 && with > steep*against && weight > 1e-20 {
				masked += weight * pull / (math.Log(with) - math.Log(against))
			}
			if pull > 0 {
				added += weight * pull * (pull / (with + against)) / 2
			}
		}
	}
	return masked / added
}

// thinLayers returns about how much of the masses x moves in layers that are thinner than two cells,
// when they diffuse for a time. A jump of the density makes such a layer.
func (m *mesh) thinLayers(x []float64, t float64) (mass float64) {
	for k, lines := range m.lines[:len(m.Axes)] {
		a := &m.Axes[k]
		reach := math.Sqrt(m.axes[k].largestSpread*t) * float64(m.counts[k]) / (a.Hi - a.Lo)
		for n := 0; n < len(lines.Spans) && reach < 2; n++ {
			states := lines.States[lines.Spans[n].From:lines.Spans[n].To]
			density := func(i int) float64 { return x[states[i]] / m.partitions[k].width(i) }
			for i := 4; i < len(states); i++ { // The fourth differences of a unit jump add up to 8.
				rough := density(i) - 4*density(i-1) + 6*density(i-2) - 4*density(i-3) + density(i-4)
				mass += reach * math.Abs(rough) / 8 / float64(len(states))
			}
			for end, i := range [...]int{0, len(states) - 1} {
				if a.Absorbing[end] {
					mass += reach * x[states[i]]
				}
			}
		}
	}
	return mass
}

// wallLayer returns the share of the weights x in cells whose oblique steps a reflecting wall blocks. The error that
// this makes is about as large at most, and is of first order.
func (m *mesh) wallLayer(x []float64) float64 {
	if m.stencils == nil {
		return 0
	}
	share, total := 0.0, floats.Norm(x, 1)+math.SmallestNonzeroFloat64
	for _, cell := range m.stencils.layer {
		share += math.Abs(x[cell]) / total
	}
	return share
}
