package fokker

import (
	"cmp"
	"math"
	"slices"

	"github.com/stochastic/stochastic/internal/chains"
	"github.com/stochastic/stochastic/internal/vec"
)

// This file sets the rates under correlated noise. Selling's decomposition splits each cell's tensor into diffusions
// along a few steps of the lattice, and each of those carries a part of the drift. The cells are equal, and lengths
// are in units of them.

// jump is the rates of a cell along a step and against it.
type jump struct {
	cell     int
	up, down float64
}

// stencils gathers the jumps of all cells by their steps.
type stencils struct {
	index map[step]int
	steps []step
	jumps [][]jump
	layer []int // the cells from which an oblique step meets a reflecting wall

	base     superbase
	terms    []term
	up, down []float64 // of each cell, along one step
	unplaced []bool    // whether a cell has yet to be put on a line along that step
}

func (s *stencils) add(along step, j jump) {
	k, known := s.index[along]
	if !known {
		k = len(s.steps)
		s.index[along], s.steps, s.jumps = k, append(s.steps, along), append(s.jumps, nil)
	}
	s.jumps[k] = append(s.jumps[k], j)
}

// stepLength returns the root mean square of the steps' lengths, with the variance that they add as weights.
// Long steps widen the fronts of an elimination.
func (m *mesh) stepLength() float64 {
	if m.stencils == nil {
		return 1
	}
	second, fourth := 0.0, 0.0
	for k, e := range m.stencils.steps {
		rates, square := 0.0, float64(e.length()*e.length())
		for _, j := range m.stencils.jumps[k] {
			rates += math.Abs(j.up + j.down)
		}
		second, fourth = second+rates*square, fourth+rates*square*square
	}
	return math.Sqrt(cmp.Or(fourth, 1) / cmp.Or(second, 1))
}

// updateCorrelated sets the rates to those at time t, and lays out the oblique lines anew.
func (m *mesh) updateCorrelated(t float64) error {
	d, s := len(m.Axes), m.stencils
	if s.index == nil {
		s.index, s.base = map[step]int{}, newSuperbase(d)
		s.up, s.down, s.unplaced = make([]float64, m.size), make([]float64, m.size), make([]bool, m.size)
	}
	for k := range s.jumps {
		s.jumps[k] = s.jumps[k][:0]
	}
	s.layer = s.layer[:0]
	row := m.counts[d-1]
	m.x, m.force = vec.Resize(m.x, d*row), vec.Resize(m.force, d*row)
	clear(m.force)
	for first := 0; first < m.size && m.Run.Live(); first += row {
		for i := range row {
			m.point(m.x[i*d:][:d], first+i)
		}
		m.tensors = m.Diffusion(m.tensors, m.x, t)
		if m.Drift != nil {
			m.force = m.Drift(m.force, m.x, t)
		}
		for i := 0; i < row && m.Run.Live(); i++ {
			a, f := m.inCells(m.tensors[i*d*d:][:d*d], m.force[i*d:][:d])
			if !vec.AllFinite([]float64{a[0][0] + a[1][1] + a[2][2], f[0], f[1], f[2]}) {
				return notFinite(m.x[i*d:][:d], t)
			}
			m.addJumps(first+i, &a, f)
		}
	}
	oblique := m.lines[d]
	oblique.States, oblique.Spans = oblique.States[:0], oblique.Spans[:0]
	oblique.Up, oblique.Down = oblique.Up[:0], oblique.Down[:0]
	m.directions = m.directions[:d]
	for k := 0; k < len(s.steps) && m.Run.Live(); k++ {
		first := len(oblique.Spans)
		m.layOut(s.steps[k], s.jumps[k])
		if len(oblique.Spans) > first {
			m.directions = append(m.directions, direction{s.steps[k], oblique, first, len(oblique.Spans)})
		}
	}
	return nil
}

// inCells returns a tensor and a drift in units of the cells. It weakens the correlations by a share of second order
// in their width. That makes a singular tensor definite, and keeps its steps shorter than the box.
func (m *mesh) inCells(diffusion, drift []float64) (a tensor, f [3]float64) {
	d, acrossBox := len(drift), 0.0
	for k := range d {
		g := &m.axes[k]
		inverse := g.inverseWidth[0]
		a[k][k], f[k] = diffusion[k*d+k]*inverse*inverse, drift[k]*inverse
		acrossBox += a[k][k] / float64(m.counts[k]*m.counts[k])
		g.largestSpread = max(g.largestSpread, diffusion[k*d+k])
	}
	var scale [3]float64
	for i := range d {
		if a[i][i] > 0 {
			scale[i] = m.axes[i].inverseWidth[0] * math.Sqrt(a[i][i]/(a[i][i]+acrossBox))
		}
		for j := range i {
			a[i][j] = diffusion[i*d+j] * scale[i] * scale[j]
			a[j][i] = a[i][j]
		}
	}
	return a, f
}

// addJumps adds those of one cell. A step e of weight w takes the drift w·e·(a + |f|·I)⁻¹·f, and the axes take the
// rest. So on a fine mesh every step has a small Péclet number, and on a coarse one no long step carries the drift.
func (m *mesh) addJumps(cell int, a *tensor, f [3]float64) {
	s, at := m.stencils, m.locate(cell)
	var g, axial [3]float64
	if speed := math.Abs(f[0]) + math.Abs(f[1]) + math.Abs(f[2]); speed > 0x1p-52*(a[0][0]+a[1][1]+a[2][2]) {
		g = a.solve(speed, f)
	}
	s.terms = s.base.decompose(s.terms[:0], a)
	blocked := false
	for _, t := range s.terms {
		if k := t.offset.axis(); k >= 0 {
			axial[k] = t.weight
			continue
		}
		drift := 0.0
		for k, cells := range t.offset {
			drift += t.weight * float64(cells) * g[k]
		}
		for k, cells := range t.offset {
			f[k] -= drift * float64(cells)
		}
		j := m.jump(cell, at, t, drift)
		blocked = blocked || j.up == 0 || j.down == 0
		s.add(t.offset, j)
	}
	if blocked {
		s.layer = append(s.layer, cell)
	}
	for k := range m.Axes {
		t := term{m.directions[k].step, axial[k]}
		if blocked { // A corner could be cut off. This is of first order, like the error at the wall itself.
			t.weight += a[k][k] / float64(m.counts[k])
		}
		s.add(t.offset, m.jump(cell, at, t, f[k]))
	}
}

// jump returns the rates that give a cell this diffusion and drift along a step. A wall cuts its link short.
func (m *mesh) jump(cell int, at step, t term, drift float64) jump {
	rate := func(sign int) float64 {
		share, reflects := m.reach(at, t.offset, sign)
		onward, speed := float64(sign)*drift, t.weight/share
		switch {
		case reflects:
			return 0
		case m.central:
			return speed + onward/2
		}
		return max(onward, 0) + speed*bernoulliFunction(math.Abs(onward)/speed)
	}
	return jump{cell, rate(1), rate(-1)}
}

// layOut puts the jumps along one step on their lines.
func (m *mesh) layOut(along step, jumps []jump) {
	s, lines := m.stencils, m.lines[len(m.Axes)]
	for _, j := range jumps {
		s.up[j.cell], s.down[j.cell] = j.up, j.down
	}
	if k := along.axis(); k >= 0 {
		lines = m.lines[k]
		lines.Up, lines.Down = lines.Up[:0], lines.Down[:0]
	} else {
		m.addLines(lines, along, jumps)
	}
	for _, cell := range lines.States[len(lines.Up):] {
		lines.Up, lines.Down = append(lines.Up, s.up[cell]), append(lines.Down, s.down[cell])
		s.up[cell], s.down[cell] = 0, 0
	}
}

// addLines adds the lines along a step through the cells that have jumps, and those that the jumps lead to.
func (m *mesh) addLines(lines *chains.Lines, along step, jumps []jump) {
	unplaced := m.stencils.unplaced
	for i := 0; i < len(jumps) && chains.Live(m.Run, i); i++ {
		cell := jumps[i].cell
		for _, near := range [...]int{cell, m.neighbour(cell, along, 1), m.neighbour(cell, along, -1)} {
			if near >= 0 {
				unplaced[near] = true
			}
		}
	}
	walk := func(cell, sign int) int {
		for ; cell >= 0 && unplaced[cell]; cell = m.neighbour(cell, along, sign) {
			unplaced[cell], lines.States = false, append(lines.States, int32(cell))
		}
		return cell
	}
	for _, j := range jumps {
		if from := len(lines.States); unplaced[j.cell] && m.Run.Live() {
			ring := walk(j.cell, -1) == j.cell
			slices.Reverse(lines.States[from:])
			walk(m.neighbour(j.cell, along, 1), 1)
			lines.Spans = append(lines.Spans, chains.Line{From: from, To: len(lines.States), Ring: ring})
		}
	}
}
