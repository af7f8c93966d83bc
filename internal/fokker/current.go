package fokker

import (
	"math"

	"github.com/stochastic/stochastic/internal/chains"
	"github.com/stochastic/stochastic/internal/wide"
)

// currents returns the integral of the current over each cell, for each axis, and the gross flow of the jumps,
// of which those are differences.
func (m *mesh) currents(x []float64) (currents [][]float64, gross float64) {
	for range m.Axes {
		currents = append(currents, make([]float64, m.size))
	}
	through := make([]float64, m.size) // the mean of the flows along the two links of each cell
	for _, d := range m.directions {
		lines := d.lines()
		lines.Each(m.Run, func(i, j int, rate float64, up bool) {
			flow := rate * x[i] / 2
			if !up {
				flow = -flow
			}
			through[i] += flow
			if j != absorbed {
				through[j] += flow
			}
		})
		for _, line := range lines.Spans {
			for at := line.From; at < line.To && chains.Live(m.Run, at); at++ {
				cell := lines.States[at]
				place := m.locate(int(cell))
				for k, g := range m.axes {
					length := float64(d.step[k]) / g.inverseWidth[place[k]]
					currents[k][cell] += length * through[cell]
					gross += math.Abs(length/2*x[cell]) * (math.Abs(lines.Up[at]) + math.Abs(lines.Down[at]))
				}
				through[cell] = 0
			}
		}
	}
	return currents, gross
}

// Currents returns the integrals of the current over the caller's cells, axis after axis, given their masses.
// It takes the jumps between those very cells.
func (e *Equation) Currents(masses []float64, t float64) ([][]float64, error) {
	plain := *e
	plain.Axes = make([]Axis, len(e.Axes))
	var partitions []partition
	for k, a := range e.Axes {
		if a.Cells < leastCells {
			return nil, fail.Invalid("there is 1 cell along axis %d; a current needs at least %d", k, leastCells)
		}
		a.Breaks = nil
		plain.Axes[k], partitions = a, append(partitions, newPartition(&a, a.Cells, 0))
	}
	m := plain.newMesh(partitions)
	if !e.Run.Live() {
		return nil, nil
	}
	_, err := m.update(t)
	if err != nil || !e.Run.Live() {
		return nil, err
	}
	currents, _ := m.currents(masses)
	return currents, nil
}

// EdgeCurrents returns the current through each edge of the caller's cells on a line, given their masses. It is the
// one that would be steady in the two cells beside the edge, so it is right for a stationary density on any cells.
func (e *Equation) EdgeCurrents(masses []float64, t float64) ([]float64, error) {
	s := e.newSurvey(t)
	l := &ladder{base: []partition{newPartition(&s.Axes[0], len(masses), 1e-6)}, parts: 1}
	g := goal{aim: 1e-13, limit: math.Inf(1), patience: 1e7, budget: 2e9}
	solve := func(m *mesh, _ *ladder, budget *float64) (result, error) {
		cost, err := m.update(t)
		*budget -= 10 * cost
		if err != nil || !e.Run.Live() {
			return result{}, err
		}
		return m.edgeCurrents(masses), nil
	}
	if l.nextCells() > maxMesh { // So many cells need no parts.
		r, err := solve(e.newMesh(l.base), l, new(float64))
		return r.values, err
	}
	return e.race([]*ladder{l}, g, solve)
}

// edgeCurrents is [Equation.EdgeCurrents] on a mesh that has the caller's edges among its own.
func (m *mesh) edgeCurrents(masses []float64) result {
	a, n := &m.Axes[0], len(masses)
	firsts := make([]int, n+1) // the first cell of the mesh in each of the caller's
	for i := m.size - 1; i >= 0; i-- {
		firsts[int(m.partitions[0].centre(i)*float64(n))] = i
	}
	firsts[n] = m.size
	r := result{values: make([]float64, n+1)}
	for edge := 0; edge <= n && chains.Live(m.Run, edge); edge++ {
		below, above := (edge+n-1)%n, edge%n
		lower, upper := m.side(firsts[below], firsts[below+1]-1, true), m.side(firsts[above+1]-1, firsts[above], false)
		switch {
		case a.Periodic || edge > 0 && edge < n:
		case edge == 0:
			lower = side{}
		default:
			upper = side{}
		}
		// Each side acts as one cell whose rate is the share of its mass that is at the edge times the rate there.
		resistance := wide.New(1).Add(lower.resistance).Add(upper.resistance)
		up, down := masses[below]*lower.rate.Div(resistance).Float(), masses[above]*upper.rate.Div(resistance).Float()
		r.values[edge], r.floor = up-down, r.floor+up+down
	}
	return r
}

// side is some cells in a row, seen from the edge after the last. In balance, their mass leaves at this rate.
// A steady current depletes the last cell, as would links in series with this resistance, in units of the edge's own.
type side struct{ rate, resistance wide.Number }

// side returns that of the cells from first to last, which lie below the edge or above it.
func (m *mesh) side(first, last int, below bool) side {
	onward, backward, next := m.lines[0].Up, m.lines[0].Down, 1
	if !below {
		onward, backward, next = backward, onward, -1
	}
	// The weights are those of detailed balance. Each link counts by the share of the weight behind it.
	weight, total, resistance := wide.New(1), wide.New(1), wide.Number{}
	for i := first; i != last; i += next {
		least := 1e-250*(onward[i]+backward[i+next]) + 1e-300
		flow := weight.Mul(wide.New(max(onward[i], least)))
		resistance, weight = resistance.Add(total.Div(flow)), flow.Div(wide.New(max(backward[i+next], least)))
		total = total.Add(weight)
	}
	rate := weight.Mul(wide.New(onward[last])).Div(total)
	return side{rate, rate.Mul(resistance)}
}
