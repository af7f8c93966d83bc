package fokker

import (
	"math"

	"github.com/stochastic/stochastic/internal/chains"
)

// stencil is the number of cells that a polynomial goes through. It reaches past no wall or break.
const stencil = 7

// differences is Newton's table of divided differences.
type differences struct {
	nodes   []float64
	inverse [stencil][]float64 // of the spans of the nodes
	table   [stencil][]float64 // row 0 holds the values
	signed  bool               // whether the values may pass through 0, which is then no sign of steepness
	steep   []int32            // the number of steep steps between the values, up to each
}

// newDifferences prepares for values at the nodes or, with a gap of 1, for mean values between them.
func newDifferences(nodes []float64, gap int) *differences {
	d := &differences{nodes: nodes, steep: make([]int32, len(nodes)-gap)}
	for order := range stencil {
		n := max(0, len(nodes)-gap-order)
		d.inverse[order], d.table[order] = make([]float64, n), make([]float64, n)
		for i := range n {
			d.inverse[order][i] = 1 / (nodes[i+order+gap] - nodes[i])
		}
	}
	return d
}

// fill completes the table from its values.
func (d *differences) fill() {
	for order := 1; order < stencil; order++ {
		row := d.table[order]
		if len(row) > 0 {
			low, high := d.table[order-1][:len(row)], d.table[order-1][1:][:len(row)]
			inverse := d.inverse[order][:len(row)]
			for i := range row {
				row[i] = (high[i] - low[i]) * inverse[i]
			}
		}
	}
	// A polynomial that follows a steeper exponential than this errs by more than a line through the logarithms.
	const steepest = 6
	values, steep := d.table[0], int32(0)
	for i := 1; i < len(values) && !d.signed; i++ {
		if a, b := values[i-1], values[i]; a >= 0 && b >= 0 && (a > steepest*b || b > steepest*a) {
			steep++
		}
		d.steep[i] = steep
	}
}

// window returns the first and the number of the cells around cell i, among those of a piece,
// and whether their values are too steep for a polynomial.
func (d *differences) window(i, from, to int) (first, count int, steep bool) {
	count = min(stencil, to-from)
	first = max(from, min(i-stencil/2, to-count))
	return first, count, d.steep[first+count-1] > d.steep[first]
}

// polynomial is that of a window, in Newton's form. It has zeros in place of the terms that the window lacks.
type polynomial struct {
	terms [stencil]float64
	nodes [stencil - 1]float64
}

// load sets the polynomial of a window, whose factors start at the node first+gap.
func (d *differences) load(p *polynomial, first, count, gap int) {
	if count < stencil {
		*p = polynomial{}
	}
	for order := range count {
		p.terms[order] = d.table[order][first]
	}
	copy(p.nodes[:count-1], d.nodes[first+gap:])
}

func (p *polynomial) at(x float64) float64 {
	c, n := &p.terms, &p.nodes
	return c[0] + (x-n[0])*(c[1]+(x-n[1])*(c[2]+(x-n[2])*(c[3]+(x-n[3])*(c[4]+(x-n[4])*(c[5]+(x-n[5])*c[6])))))
}

// gather returns the masses of the caller's cells, from those of the mesh. It keeps their sum.
func (m *mesh) gather(masses []float64, signed bool) []float64 {
	return transfer(m.Run, masses, m.counts, m.cells(), func(k int) lineMap {
		p, cells := &m.partitions[k], m.Axes[k].Cells
		d := newDifferences(p.edges, 1)
		d.signed = signed
		return func(dst, src []float64) {
			for i, mass := range src {
				d.table[0][i] = mass * d.inverse[0][i]
			}
			d.fill()
			j := 0
			for piece := range len(p.pieces) - 1 {
				from, to := p.pieces[piece], p.pieces[piece+1]
				for i := from; i < to && chains.Live(m.Run, i); i++ {
					// The cell reaches into the caller's from j to last.
					last := max(j, min(int(math.Ceil(p.edges[i+1]*float64(cells)))-1, cells-1))
					done := 0.0
					if last > j {
						done = d.share(dst[j:last], src, i, from, to, float64(j+1)/float64(cells), 1/float64(cells))
					}
					dst[last] += src[i] - done
					j = last
				}
			}
		}
	})
}

// share adds to dst the masses of cell i that lie below x, from there to x+step, and so on. It returns their sum.
func (d *differences) share(dst, masses []float64, i, from, to int, x, step float64) (done float64) {
	first, count, steep := d.window(i, from, to)
	if steep {
		low, high := max(i-1, from), min(i+1, to-1)
		slope := math.Log(d.table[0][high]/d.table[0][low]) / float64(high-low)
		return shareExponential(dst, masses[i], slope, (x-d.nodes[i])*d.inverse[0][i], step*d.inverse[0][i])
	}
	var p polynomial
	d.load(&p, first, count, 1)
	before, start := 0.0, d.nodes[first]
	for _, mass := range masses[first:i] {
		before += mass
	}
	for k := range dst {
		at := x + float64(k)*step
		below := (at-start)*p.at(at) - before
		dst[k], done = dst[k]+(below-done), below
	}
	return done
}

// shareExponential is share for a cell from 0 to 1, across which the logarithm of the density rises by the slope.
func shareExponential(dst []float64, mass, slope, x, step float64) (done float64) {
	// A term is exp(slope·x) − 1, and grows by a factor and a step. With no slope it is x.
	term, factor, whole := x, 1.0, 1.0
	if size := math.Abs(slope); size > 0 && size < 700 {
		term, whole = math.Expm1(slope*x), math.Expm1(slope)
		if len(dst) > 1 {
			step = math.Expm1(slope * step)
			factor += step
		}
	}
	scale := 1 / whole
	for k := range dst {
		below := mass * (term * scale)
		dst[k], done, term = dst[k]+(below-done), below, term*factor+step
	}
	return done
}

// sample returns the values at the centres of the caller's cells, from those at the centres of the mesh.
func (m *mesh) sample(values []float64) []float64 {
	return transfer(m.Run, values, m.counts, m.cells(), func(k int) lineMap {
		p, centres := &m.partitions[k], make([]float64, m.counts[k])
		for i := range centres {
			centres[i] = p.centre(i)
		}
		d := newDifferences(centres, 0)
		return func(dst, src []float64) {
			copy(d.table[0], src)
			d.fill()
			i, piece := 0, 0
			for j := 0; j < len(dst) && chains.Live(m.Run, j); j++ {
				x := (float64(j) + 0.5) / float64(len(dst))
				for p.edges[i+1] < x {
					i++
				}
				for p.pieces[piece+1] <= i {
					piece++
				}
				dst[j] = d.valueAt(i, p.pieces[piece], p.pieces[piece+1], x)
			}
		}
	})
}

// valueAt returns the value at x, which lies in cell i.
func (d *differences) valueAt(i, from, to int, x float64) float64 {
	first, count, steep := d.window(i, from, to)
	if !steep || math.IsNaN(d.table[count-1][first]) { // A NaN in the window spreads.
		var p polynomial
		d.load(&p, first, count, 0)
		return p.at(x)
	}
	if x < d.nodes[i] {
		i--
	}
	i = max(from, min(i, to-2))
	a, b, share := d.table[0][i], d.table[0][i+1], (x-d.nodes[i])*d.inverse[1][i]
	if a > 0 && b > 0 && share >= 0 && share <= 1 {
		return a * math.Pow(b/a, share)
	}
	return max(0, a+share*(b-a))
}
