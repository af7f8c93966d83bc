package fokker

import (
	"math"
	"slices"

	"github.com/stochastic/stochastic/internal/chains"
)

// sampleBeside is [mesh.sample] for a solution that has a corner at the edge of the regions, given the kinds of the
// mesh's cells and of the caller's. No polynomial reaches across that edge, where its error would be of first order.
func (m *mesh) sampleBeside(x []float64, kinds, places []uint8) []float64 {
	known := slices.Clone(x)
	for cell, kind := range kinds {
		if kind != free {
			known[cell] = math.NaN()
		}
	}
	values, point := m.sample(known), make([]float64, len(m.Axes))
	for i := 0; i < len(values) && chains.Live(m.Run, i); i++ {
		switch {
		case places[i] == inFrom:
			values[i] = 0
		case places[i] == inTo:
			values[i] = 1
		case math.IsNaN(values[i]):
			m.centre(point, i)
			values[i] = m.tangentPlane(x, kinds, point)
		}
	}
	return values
}

// tangentPlane returns the value at a point of the plane through the nearest free cell and its free neighbours.
func (m *mesh) tangentPlane(x []float64, kinds []uint8, point []float64) float64 {
	home, centre := m.cellAt(point), make([]float64, len(point))
	nearest, least := home, math.Inf(1)
	for code := 0; code < 27 && kinds[home] != free; code++ {
		s := step{code%3 - 1, code/3%3 - 1, code/9 - 1}
		if cell := m.neighbour(home, s, 1); cell != absorbed && kinds[cell] == free {
			m.point(centre, cell)
			distance := 0.0
			for k, a := range m.Axes {
				distance += math.Abs(centre[k]-point[k]) * float64(m.counts[k]) / (a.Hi - a.Lo)
			}
			if distance < least {
				nearest, least = cell, distance
			}
		}
	}
	m.point(centre, nearest)
	value, at := x[nearest], m.locate(nearest)
	for k := range point {
		g, stride, rise := &m.axes[k], product(m.counts[k+1:]), point[k]-centre[k]
		below := at[k] > 0 && kinds[nearest-stride] == free
		above := at[k]+1 < m.counts[k] && kinds[nearest+stride] == free
		switch {
		case math.Abs(rise) > (m.Axes[k].Hi-m.Axes[k].Lo)/2: // The cell lies past a periodic wall.
		case above && (rise > 0 || !below):
			value += rise * (x[nearest+stride] - x[nearest]) / g.length[at[k]+1]
		case below:
			value += rise * (x[nearest] - x[nearest-stride]) / g.length[at[k]]
		}
	}
	return value
}
