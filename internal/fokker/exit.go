package fokker

import (
	"math"
	"slices"

	"github.com/stochastic/stochastic/internal/chains"
	"github.com/stochastic/stochastic/internal/vec"
)

// Region tells whether a point belongs to it. A nil Region is empty.
type Region func(x []float64) bool

func (r Region) has(x []float64) bool { return r != nil && r(x) }

// ExitTimes returns the mean time to reach the target or an absorbing wall, from the centres of the caller's cells.
func (e *Equation) ExitTimes(target Region) ([]float64, error) {
	return e.backward(target, nil)
}

// Committor returns the probability of reaching the region to before the region from, from the centres of the
// caller's cells. The points of an absorbing wall that are not in to count as from.
func (e *Equation) Committor(from, to Region) ([]float64, error) {
	return e.backward(from, to)
}

// backward solves the backward equation: for the committor, or for the mean time if to is nil.
func (e *Equation) backward(from, to Region) ([]float64, error) {
	marked, share, isEmpty := *e, 0.0, true
	if from != nil || to != nil {
		share = 0.5 // A region that is two of the caller's cells wide then holds a centre.
		marked.regions = func(dst, x []float64, _ float64) []float64 {
			dst = dst[:0]
			for point := range slices.Chunk(x, len(e.Axes)) {
				dst = append(dst, 0)
				if e.Run.Live() && (from.has(point) || to.has(point)) {
					dst[len(dst)-1] = 1
				}
			}
			return dst
		}
	}
	places, err := e.classify(product(e.cells()), e.centre, from, to)
	if err != nil {
		return nil, err
	}
	values, err := marked.steady(e.goal(), share, false, func(m *mesh, l *ladder, budget *float64) (result, error) {
		kinds, err := e.classify(m.size, m.point, from, to)
		if err != nil {
			return result{}, err
		}
		x, err := m.backward(kinds, from, to, budget)
		switch {
		case err != nil || !e.Run.Live():
			return result{}, err
		case x == nil && isEmpty && l.parts > max(4*l.seeing/len(e.Axes), 8):
			return result{}, fail.NoSolution("no absorbing wall or centre of a cell lies in the region to be reached")
		case x == nil:
			return result{}, nil
		}
		isEmpty = false
		values := m.sampleBeside(x, kinds, places)
		return result{values: values, masked: m.maskedShare(x), firstOrder: m.wallLayer(x)}, nil
	})
	clip(values)
	for i := 0; i < len(values) && to != nil; i++ {
		values[i] = min(values[i], 1)
	}
	return values, err
}

// The kinds of cell.
const (
	free = iota
	inFrom
	inTo
)

// classify returns the kind of each of so many cells, given their centres.
func (e *Equation) classify(cells int, centre func(x []float64, cell int), from, to Region) ([]uint8, error) {
	kinds, x := make([]uint8, cells), make([]float64, len(e.Axes))
	for cell := 0; cell < cells && (from != nil || to != nil) && e.Run.Live(); cell++ {
		centre(x, cell)
		switch a, b := from.has(x), to.has(x); {
		case a && b:
			return nil, fail.Invalid("the point %.6g is in both regions", x)
		case a:
			kinds[cell] = inFrom
		case b:
			kinds[cell] = inTo
		}
	}
	return kinds, nil
}

// backward solves on the mesh. It returns nil if the mesh does not see the region to be reached.
func (m *mesh) backward(kinds []uint8, from, to Region, budget *float64) ([]float64, error) {
	ends := m.endings(kinds, [...]Region{inFrom: from, inTo: to})
	unit, b, seen := m.fastest(), make([]float64, m.size+1), to == nil && len(ends) > 0 || slices.Contains(kinds, inTo)
	for _, end := range ends {
		unit, seen = max(unit, end.rate), seen || end.kind == inTo
	}
	if !seen && (to != nil || !slices.Contains(kinds, inFrom)) || !m.Run.Live() {
		return nil, nil
	}
	unit = 1 / (16 * unit) // Up to so many endings of a cell add up.
	rates := chains.Collect(m.Run, m.size+1, func(add func(i, j int, rate float64)) {
		m.each(func(i, j int, rate float64, _ bool) {
			if j != absorbed && kinds[i] == free && kinds[j] == free {
				add(i, j, max(rate*unit, 1e-300))
			}
		})
		for _, end := range ends {
			add(end.cell, m.size, max(end.rate*unit, 1e-300))
		}
	})
	outside := func(i int) bool { return i == m.size || kinds[i] != free }
	if trapped := m.trapped(rates, outside); trapped >= 0 && m.Run.Live() {
		x := make([]float64, len(m.Axes))
		m.point(x, trapped)
		return nil, fail.NoSolution("no path from x = %.6g ever ends", x)
	}
	if to == nil {
		b = vec.Constant(len(b), 1)
	}
	for _, end := range ends {
		if end.kind == inTo {
			b[end.cell] += max(end.rate*unit, 1e-300)
		}
	}
	values, err := m.solveBackward(chains.NewSystem(m.Run, rates, outside), b, budget)
	if err != nil {
		return nil, err
	}
	if to == nil {
		vec.Scale(unit, values)
	}
	if !vec.AllFinite(values) {
		return nil, fail.NoSolution("the mean time is past the range of a float64")
	}
	for cell, kind := range kinds {
		if kind == inTo {
			values[cell] = 1
		}
	}
	return values[:m.size], nil
}

func (m *mesh) solveBackward(s *chains.System, b []float64, budget *float64) ([]float64, error) {
	*budget -= m.solvingCost()
	if !m.iterates() {
		return s.Solve(chains.Right, b)
	}
	*budget -= m.solvingCost() // It iterates twice.
	return s.Approximate(b, m.goal().aim/1000)
}

// trapped returns a state from which the last one cannot be reached, or −1.
func (m *mesh) trapped(rates *chains.Rates, outside func(int) bool) int {
	if m.Diffusion == nil && m.D > 0 {
		return -1
	}
	leaves := make([]bool, rates.N)
	leaves[m.size] = true
	chains.Spread(m.Run, rates.Transpose(m.Run), leaves, nil)
	for i, does := range leaves {
		if !does && !outside(i) {
			return i
		}
	}
	return -1
}

// ending is a jump from a free cell into a region or a wall.
type ending struct {
	cell int
	rate float64
	kind uint8
}

// endings returns them all. A link is cut short where it meets a region, which keeps the error of second order
// (Gibou, Fedkiw, Cheng and Kang, 2002, "A second-order-accurate symmetric discretization of the Poisson equation on
// irregular domains").
func (m *mesh) endings(kinds []uint8, regions [3]Region) (ends []ending) {
	d := len(m.Axes)
	start, end, x := make([]float64, d), make([]float64, d), make([]float64, d)
	for _, along := range m.directions {
		lines := along.lines()
		back := map[[2]int]float64{} // the rates out of the regions, which tell the drift
		lines.Each(m.Run, func(i, j int, rate float64, _ bool) {
			if j != absorbed && kinds[i] != free && kinds[j] == free {
				back[[2]int{j, i}] = rate * m.volume(i) / m.volume(j)
			}
		})
		lines.Each(m.Run, func(i, j int, rate float64, up bool) {
			if kinds[i] != free || j != absorbed && kinds[j] == free || !m.Run.Live() {
				return
			}
			m.point(start, i)
			m.linkEnd(end, i, along.step, up)
			kind := uint8(inFrom)
			if j != absorbed {
				kind = kinds[j]
			} else if regions[inTo].has(end) {
				kind = inTo
			}
			share := 1.0
			if j != absorbed || regions[kind].has(end) {
				share = m.crossing(regions[kind], start, end, x)
			}
			rise := 0.0 // of the potential over D along the link
			if reverse := back[[2]int{i, j}]; reverse > 0 {
				rise = math.Log(reverse) - math.Log(rate)
			}
			ends = append(ends, ending{i, rate * bernoulliFunction(rise*share) / bernoulliFunction(rise) / share, kind})
		})
	}
	return ends
}

// linkEnd sets x to the end of a cell's link: the centre of its neighbour, which may lie past a periodic wall,
// or the point of the absorbing wall.
func (m *mesh) linkEnd(x []float64, cell int, s step, up bool) {
	at, sign := m.locate(cell), -1
	if up {
		sign = 1
	}
	share, _ := m.reach(at, s, sign)
	for k := range x {
		a, p := &m.Axes[k], &m.partitions[k]
		i, n := at[k]+sign*s[k], p.count()
		if share == 1 {
			inBox := (i%n + n) % n
			x[k] = a.place(p.centre(inBox) + float64((i-inBox)/n))
			continue
		}
		switch cells := float64(at[k]) + 0.5 + share*float64(sign*s[k]); {
		case !a.Periodic && cells < roundingSlack:
			x[k] = a.Lo
		case !a.Periodic && cells > float64(n)-roundingSlack:
			x[k] = a.Hi
		default:
			x[k] = a.place(p.centre(at[k]) + share*float64(sign*s[k])/float64(n))
		}
	}
}

// crossing returns the share of the way from start to end at which a region begins. It overwrites x.
func (m *mesh) crossing(region Region, start, end, x []float64) float64 {
	outside, inside := 0.0, 1.0
	for range 30 {
		share := (outside + inside) / 2
		for k, a := range m.Axes {
			x[k] = start[k] + share*(end[k]-start[k])
			if a.Periodic {
				x[k] -= math.Floor((x[k]-a.Lo)/(a.Hi-a.Lo)) * (a.Hi - a.Lo)
			}
		}
		if m.Run.Live() && region(x) {
			inside = share
		} else {
			outside = share
		}
	}
	return inside
}
