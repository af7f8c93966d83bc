package fokker

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic/internal/chains"
	"github.com/stochastic/stochastic/internal/vec"
)

// steady races the ladders on a problem whose fields are those at time 0, with one of central differences if that is
// asked for. The meshes that count have at least this share of the caller's cells along each axis.
func (e *Equation) steady(g goal, share float64, central bool, solve solver) ([]float64, error) {
	s := e.newSurvey(0)
	for k, a := range e.Axes {
		s.needed[k] = max(s.needed[k], min(int(share*float64(a.Cells)), [...]int{1 << 20, 1 << 9, 50}[len(e.Axes)-1]))
	}
	usual, aligned := s.ladders()
	ladders := []*ladder{usual, aligned}
	if central {
		ladders = append(ladders, usual.withCentralDifferences())
	}
	return e.race(ladders, g, func(m *mesh, l *ladder, budget *float64) (result, error) {
		cost, err := m.update(0)
		*budget -= cost
		if err != nil || !e.Run.Live() {
			return result{}, err
		}
		return solve(m, l, budget)
	})
}

// raceStationary is steady for a result that follows from the stationary masses of a mesh. In a plane, central
// differences join in, since they do not smear a density that circulates much faster than it diffuses. A line has no
// need of them, and in three dimensions their elimination costs too much.
func (e *Equation) raceStationary(g goal, share float64, read func(m *mesh, x []float64) result) ([]float64, error) {
	var mode []float64 // by the latest mesh that has no negative rates
	return e.steady(g, share, len(e.Axes) == 2, func(m *mesh, _ *ladder, budget *float64) (r result, err error) {
		var x []float64
		var doubt float64
		if m.central {
			x, doubt, err = m.centralStationary(mode, budget)
		} else {
			x, err = m.stationary(budget)
		}
		if x == nil || err != nil || !e.Run.Live() {
			return result{}, err
		}
		r = read(m, x)
		r.unresolved, r.hidden = m.isUnresolved(x), doubt*floats.Norm(r.values, 1)
		r.firstOrder = m.wallLayer(x)
		if !m.central {
			r.masked, mode = m.maskedShare(x), make([]float64, len(e.Axes))
			m.point(mode, floats.MaxIdx(x))
		}
		return r, nil
	})
}

// fineGoal is the goal, but on a line, where meshes are cheap, it first aims near the rounding errors.
func (e *Equation) fineGoal() goal {
	g := e.goal()
	if len(e.Axes) == 1 && e.Tolerance == 0 {
		g.aim, g.patience, g.stretch = 1e-11, 1e7, 0
	}
	return g
}

// Stationary returns the stationary masses of the caller's cells. No wall may absorb.
func (e *Equation) Stationary() ([]float64, error) {
	share := 0.0
	if len(e.Axes) == 1 {
		share = 1 // This keeps the relative accuracy of the tails.
	}
	masses, err := e.raceStationary(e.fineGoal(), share, func(m *mesh, x []float64) result {
		return result{values: m.gather(x, false)}
	})
	if err == nil && e.Run.Live() {
		clip(masses)
		vec.Normalize(masses)
	}
	return masses, err
}

// StationaryCurrents returns the integrals of the stationary current over the caller's cells, axis after axis.
func (e *Equation) StationaryCurrents() ([]float64, error) {
	return e.raceStationary(e.goal(), 0, func(m *mesh, x []float64) result {
		currents, gross := m.currents(x)
		// The jumps' gross flow grows with the cells in a row, and so do its rounding errors.
		r := result{floor: 0x1p-48 * gross / e.goal().aim, scale: gross / float64(slices.Max(m.counts))}
		for k := range currents {
			r.values = append(r.values, m.gather(currents[k], true)...)
		}
		return r
	})
}

// fastest returns the largest rate, or 1 if there is none.
func (m *mesh) fastest() (rate float64) {
	for _, lines := range m.lines {
		rate = max(rate, vec.Largest(lines.Up), vec.Largest(lines.Down))
	}
	if rate == 0 {
		return 1
	}
	return rate
}

// iterates reports whether multilevel iteration takes less time than elimination.
func (m *mesh) iterates() bool { return len(m.Axes) == 3 && m.size > 10_000 }

// solvingCost is that of a linear system on the mesh.
func (m *mesh) solvingCost() float64 {
	n := float64(m.size)
	return m.stepLength() * n * [...]float64{200, 600 + 2*math.Sqrt(n), 1000 + min(n/2, 6000)}[len(m.Axes)-1]
}

// stationary returns the stationary masses of the mesh.
func (m *mesh) stationary(budget *float64) ([]float64, error) {
	*budget -= m.solvingCost()
	unit := 1 / (2 * m.fastest())
	rates := chains.Collect(m.Run, m.size, func(add func(i, j int, rate float64)) {
		m.each(func(i, j int, rate float64, _ bool) { add(i, j, max(rate*unit, 1e-300)) })
	})
	solve := func(r *chains.Rates) ([]float64, error) {
		if m.iterates() {
			return chains.Approximate(m.Run, r, m.goal().aim/1000)
		}
		return chains.Stationary(m.Run, r)
	}
	if m.Diffusion == nil && m.D > 0 {
		return solve(rates)
	}
	closed := closedClass(m, rates)
	if closed == nil {
		return nil, fail.NoSolution("there are many stationary states, since no noise leads from some places to others")
	}
	inner, _ := rates.Restrict(m.Run, closed, nil)
	prob, err := solve(inner)
	x := make([]float64, m.size)
	for at, p := range prob {
		x[closed[at]] = p
	}
	return x, err
}

// centralStationary returns the stationary masses of a mesh whose rates may be negative, given a place where the
// density is high. It eliminates all other cells, and drops the negative masses. A chain magnifies such a change by up
// to the longest mean time to reach that cell, over the mean time to return to it (Cho and Meyer, 2000, "Markov chain
// sensitivity measured by mean first passage times"). That gives the doubt, which is large if two metastable states
// exchange their mass by way of cells that are not resolved.
func (m *mesh) centralStationary(mode []float64, budget *float64) (x []float64, doubt float64, err error) {
	root, unit := m.cellAt(mode), 1/m.fastest()
	x, times := make([]float64, m.size), vec.Constant(m.size, 1)
	rates := chains.Collect(m.Run, m.size, func(add func(i, j int, rate float64)) {
		m.each(func(i, j int, rate float64, _ bool) { add(i, j, rate*unit) })
	})
	system := chains.Without(m.Run, rates, root)
	work := *budget / multiplyCost
	forward, backward := system.Inverse(chains.Left, work), system.Inverse(chains.Right, work)
	if forward == nil || backward == nil {
		return nil, 0, fail.TooLarge("%d cells take too long to eliminate", m.size)
	}
	*budget -= 600*float64(m.size) + multiplyCost*system.Work()
	cells, leaving := rates.Row(root)
	for k, cell := range cells {
		x[cell] = leaving[k]
	}
	forward(x)
	backward(times)
	x[root], times[root] = 1, 0
	vec.Scale(1/vec.Sum(x), x)
	before := floats.Norm(x, 1)
	clip(x)
	dropped := before - 1
	vec.Normalize(x)
	return x, (max(dropped, 0) + 0x1p-52) * vec.Largest(times) * x[root] * floats.Norm(leaving, 1), nil
}

// multiplyCost is that of a multiplication in an elimination.
const multiplyCost = 0.1

// closedClass returns the states of the only class that cannot be left, or nil if there are several.
func closedClass(m *mesh, rates *chains.Rates) (states []int) {
	class := make([]int32, rates.N)
	leaks := make([]bool, rates.Components(m.Run, class, make([]int32, rates.N), nil))
	rates.Each(m.Run, func(i, j int, _ float64) { leaks[class[i]] = leaks[class[i]] || class[i] != class[j] })
	closed := slices.Index(leaks, false)
	if closed < 0 || slices.Contains(leaks[closed+1:], false) {
		return nil
	}
	for i, c := range class {
		if int(c) == closed {
			states = append(states, i)
		}
	}
	return states
}
