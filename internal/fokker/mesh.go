package fokker

import (
	"math"
	"slices"

	"github.com/stochastic/stochastic/internal/chains"
)

// partition cuts an axis into cells. Places in it run from 0 to 1.
type partition struct {
	edges  []float64
	pieces []int // the indices of the edges that are walls or breaks
}

func (p *partition) count() int           { return len(p.edges) - 1 }
func (p *partition) width(i int) float64  { return p.edges[i+1] - p.edges[i] }
func (p *partition) centre(i int) float64 { return (p.edges[i] + p.edges[i+1]) / 2 }

// leastCells is the fewest cells between two breaks.
const leastCells = 2

// newPartition cuts the pieces between the breaks into cells that are about 1/count wide.
// With a margin, their edges are the multiples of 1/count that are further than so many cells from a break.
func newPartition(a *Axis, count int, margin float64) partition {
	const apart = 1e-12 // Closer breaks are one.
	p, n := partition{edges: []float64{0}, pieces: []int{0}}, float64(count)
	for _, at := range append(slices.Sorted(slices.Values(a.Breaks)), a.Hi) {
		from, to := p.edges[p.count()], (at-a.Lo)/(a.Hi-a.Lo)
		if !(to > from+apart) || at != a.Hi && to >= 1-apart {
			continue
		}
		first, last := math.Ceil(from*n+margin), math.Floor(to*n-margin)
		if margin > 0 && last-first+2 >= leastCells {
			for k := first; k <= last; k++ {
				p.edges = append(p.edges, k/n)
			}
		} else {
			cells := max(leastCells, math.Round((to-from)*n))
			for k := 1.0; k < cells; k++ {
				p.edges = append(p.edges, from+(to-from)*(k/cells))
			}
		}
		p.edges = append(p.edges, to)
		p.pieces = append(p.pieces, p.count())
	}
	return p
}

// divide returns the partition with each cell cut into equal parts.
func (p *partition) divide(parts int) partition {
	finer := partition{edges: make([]float64, 0, parts*p.count()+1)}
	for i := range p.count() {
		for k := range parts {
			finer.edges = append(finer.edges, p.edges[i]+p.width(i)*(float64(k)/float64(parts)))
		}
	}
	finer.edges = append(finer.edges, 1)
	for _, i := range p.pieces {
		finer.pieces = append(finer.pieces, i*parts)
	}
	return finer
}

// mesh is the cells of one level, in row-major order, and the jumps between them.
type mesh struct {
	*Equation
	partitions []partition
	counts     []int
	size       int
	central    bool // whether the rates are those of central differences, and may be negative

	// The lines are those of each axis. If the noise could be correlated, one more holds all the oblique ones.
	lines      []*chains.Lines
	directions []direction // the axes come first
	stencils   *stencils   // nil until the noise is found to be correlated

	sampler
}

// step is a jump, in cells along each axis. It also holds the place of a cell.
type step [3]int

// axis returns the axis of a step that is one cell forward along it, or else −1.
func (s step) axis() int { return slices.Index([]step{{0: 1}, {1: 1}, {2: 1}}, s) }

// length returns the cells along the longest side of a step.
func (s step) length() int { return max(s[0], -s[0], s[1], -s[1], s[2], -s[2]) }

// direction is a range of the spans of some lines, which all run along one step.
type direction struct {
	step     step
	all      *chains.Lines
	from, to int
}

func (d direction) lines() *chains.Lines {
	own := *d.all
	own.Spans = own.Spans[d.from:d.to]
	return &own
}

func (e *Equation) newMesh(partitions []partition) *mesh {
	m := &mesh{Equation: e, partitions: partitions}
	for k := range partitions {
		m.counts = append(m.counts, partitions[k].count())
	}
	m.size = product(m.counts)
	for k := range partitions {
		var along step
		along[k] = 1
		lines := m.axisLines(k)
		m.lines = append(m.lines, lines)
		m.directions = append(m.directions, direction{along, lines, 0, len(lines.Spans)})
	}
	if e.Diffusion != nil && len(partitions) > 1 {
		m.lines = append(m.lines, new(chains.Lines))
	}
	return m
}

// locate returns the place of a cell.
func (m *mesh) locate(cell int) (at step) {
	for k := len(m.counts) - 1; k > 0; k-- {
		at[k], cell = cell%m.counts[k], cell/m.counts[k]
	}
	at[0] = cell
	return at
}

// point sets x to the centre of a cell.
func (m *mesh) point(x []float64, cell int) {
	at := m.locate(cell)
	for k := range x {
		x[k] = m.Axes[k].place(m.partitions[k].centre(at[k]))
	}
}

// cellAt returns the cell that holds a point.
func (m *mesh) cellAt(x []float64) (cell int) {
	for k, place := range x {
		a, p := &m.Axes[k], &m.partitions[k]
		i, _ := slices.BinarySearch(p.edges[1:p.count()], (place-a.Lo)/(a.Hi-a.Lo))
		cell = cell*p.count() + i
	}
	return cell
}

// Past a wall there is no cell.
const absorbed = -1

// neighbour returns the cell that a step, times a sign, leads to, or absorbed if there is none.
func (m *mesh) neighbour(cell int, s step, sign int) int {
	at, next := m.locate(cell), 0
	for k, count := range m.counts {
		i := at[k] + sign*s[k]
		switch {
		case i >= 0 && i < count:
		case m.Axes[k].Periodic:
			i = (i%count + count) % count
		default:
			return absorbed
		}
		next = next*count + i
	}
	return next
}

// reach returns the share of a step, times a sign, that lies before the first wall, and whether that wall reflects.
// The cells are equal.
func (m *mesh) reach(at, s step, sign int) (share float64, reflects bool) {
	share = 1
	for k, count := range m.counts {
		cells, a := sign*s[k], &m.Axes[k]
		if i := at[k] + cells; i >= 0 && i < count || a.Periodic {
			continue
		}
		end := max(0, min(cells, 1))
		before := (float64(end*count-at[k]) - 0.5) / float64(cells)
		if before < share || before == share && a.Absorbing[end] {
			share, reflects = before, !a.Absorbing[end]
		}
	}
	return share, reflects
}

// axisLines lays out the lines of cells along an axis.
func (m *mesh) axisLines(k int) *chains.Lines {
	l := &chains.Lines{States: make([]int32, 0, m.size), Up: make([]float64, m.size), Down: make([]float64, m.size)}
	count, stride := m.counts[k], product(m.counts[k+1:])
	for line := range m.size / count {
		first, from := line/stride*stride*count+line%stride, len(l.States)
		for i := range count {
			l.States = append(l.States, int32(first+i*stride))
		}
		l.Spans = append(l.Spans, chains.Line{From: from, To: from + count, Ring: m.Axes[k].Periodic})
	}
	return l
}

// each calls f on every jump. One that is absorbed leads to −1.
func (m *mesh) each(f func(i, j int, rate float64, up bool)) {
	for _, lines := range m.lines {
		lines.Each(m.Run, f)
	}
}

// volume returns that of a cell, as a share of the box.
func (m *mesh) volume(cell int) float64 {
	at, volume := m.locate(cell), 1.0
	for k := range m.partitions {
		volume *= m.partitions[k].width(at[k])
	}
	return volume
}
