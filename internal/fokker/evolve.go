package fokker

import (
	"math"
	"slices"

	"github.com/stochastic/stochastic/internal/chains"
	"github.com/stochastic/stochastic/internal/vec"
)

// Evolve returns the masses of the caller's cells at t1, given those at t0, which add up to 1.
func (e *Equation) Evolve(masses []float64, t0, t1 float64) ([]float64, error) {
	spans, err := e.spans(t0, t1)
	if err != nil || !e.Run.Live() {
		return nil, err
	}
	end, err := e.evolve(masses, spans)
	if err != nil || !e.Run.Live() {
		return nil, err
	}
	left := 1.0
	if e.Absorbs() {
		left = min(vec.Sum(end), 1)
	}
	clip(end)
	if sum := vec.Sum(end); sum > 0 {
		vec.Scale(max(left, 0)/sum, end)
	}
	return end, nil
}

// evolve races three ladders. The usual one smooths the start onto meshes of any size. The aligned one keeps the start
// as it is, which suits a rough one and a short time. The last has central differences, which do not smear a density
// that drifts much faster than it diffuses. If the first few meshes do not do, it may start again in a window.
func (e *Equation) evolve(masses []float64, spans []span) ([]float64, error) {
	s := e.newSurvey(surveyTimes(spans, len(masses))...)
	usual, aligned := s.ladders()
	g := e.goal()
	var w window
	mayCrop := !e.Absorbs() && !s.correlated
	solve := func(m *mesh, l *ladder, budget *float64) (result, error) {
		if mayCrop && l != usual && usual.latest.values != nil {
			mayCrop, w = false, s.findWindow(masses, usual.latest.values, spans, g.aim/1000)
			if w != nil {
				return result{}, errAbandoned
			}
		}
		return m.evolve(masses, spans, l.aligned, budget)
	}
	end, err := e.race([]*ladder{usual, usual.withCentralDifferences(), aligned}, g, solve)
	if w == nil {
		return end, err
	}
	inner, start := e.within(w, masses)
	end, err = inner.evolve(start, spans)
	if err != nil || !e.Run.Live() {
		return nil, err
	}
	return e.around(w, end), nil
}

// evolve returns the result on one mesh.
func (m *mesh) evolve(masses []float64, spans []span, aligned bool, budget *float64) (result, error) {
	project := m.spread
	if aligned {
		project = m.cut
	}
	start := project(masses)
	x, err := m.follow(slices.Clone(start), spans, max(m.goal().aim/4, 1e-13), budget)
	if err != nil || !m.Run.Live() {
		return result{}, err
	}
	r := result{values: m.gather(x, false), scale: 1, sharpness: m.sharpness(x), firstOrder: m.wallLayer(x)}
	r.hidden = m.thinLayers(start, spans[len(spans)-1].to-spans[0].from)
	if !m.central {
		r.masked = max(m.maskedShare(start), m.maskedShare(x))
	}
	return r, nil
}

// surveyTimes returns times at which to survey so many cells: the middles of up to 16 spans.
func surveyTimes(spans []span, cells int) (times []float64) {
	count := min(len(spans), 16, 1+(1<<22)/cells)
	for k := range count {
		s := &spans[(2*k+1)*len(spans)/(2*count)]
		times = append(times, s.time((s.to-s.from)/2))
	}
	return times
}

// On a line, implicit steps to the tolerance cost less than so many ticks of a [chains.Process], which keeps
// the relative accuracy of every entry.
const mostTicks = 2e4

// follow moves the masses of the mesh through the spans.
func (m *mesh) follow(x []float64, spans []span, tolerance float64, budget *float64) (_ []float64, err error) {
	driven := chains.Driven{Directions: m.lines, Closed: !m.Absorbs(), Budget: budget}
	for k := 0; k < len(spans) && err == nil && m.Run.Live(); k++ {
		s := &spans[k]
		length := s.to - s.from
		update := func(elapsed float64) error {
			cost, err := m.update(s.time(elapsed))
			*budget -= cost
			return err
		}
		driven.Update, driven.Tolerance = update, tolerance
		if s.steady { // Then the errors of the steps are all alike, and none cancel.
			driven.Update, driven.Tolerance, err = nil, tolerance/8, update(length/2)
		}
		switch {
		case err != nil || !m.Run.Live():
		case s.steady && !m.central && (len(m.Axes) > 1 || m.fastest()*length < mostTicks):
			x, err = m.hold(x, length, budget)
		default:
			err = driven.Advance(m.Run, x, length)
		}
	}
	return x, err
}

// hold moves the masses on for a time at the present rates.
func (m *mesh) hold(x []float64, t float64, budget *float64) ([]float64, error) {
	clip(x)
	total := vec.Sum(x)
	if total < 1e-280 {
		return x, nil
	}
	rates, states := m.paddedChain()
	start := make([]float64, rates.N)
	for cell, state := range states {
		start[state] = x[cell] / total
	}
	const floor = 1e-20 // Smaller masses are dropped, which only saves work.
	process := chains.Process{Rates: rates, Floor: floor, Near: m.goal().aim / 100, Budget: budget}
	if !m.Absorbs() {
		process.Limit = func() *chains.Limit {
			prob, err := m.stationary(budget)
			if err != nil {
				return nil
			}
			return &chains.Limit{Prob: prob, Group: make([]int32, len(prob)), Periods: []int{1}}
		}
	}
	for {
		*budget -= 50 * float64(len(rates.Val))
		end, _, err := process.Time(m.Run, start, t)
		if err != nil {
			return nil, err
		}
		for cell, state := range states {
			x[cell] = total * end[state]
		}
		if process.Floor == 0 || vec.Sum(x) > total*math.Sqrt(floor) {
			return x, nil
		}
		process.Floor = 0 // So little is left that the floor could show.
	}
}

// paddedChain returns the rates, and the state of each cell. Beyond an absorbing wall is a layer of states that
// keep what is absorbed, so that the rates stay on a few diagonals of their matrix.
func (m *mesh) paddedChain() (rates *chains.Rates, states []int32) {
	var before, counts, strides step
	size := 1
	for k := len(m.Axes) - 1; k >= 0; k-- {
		counts[k], strides[k] = m.counts[k], size
		if m.Axes[k].Absorbing[0] {
			before[k], counts[k] = 1, counts[k]+1
		}
		if m.Axes[k].Absorbing[1] {
			counts[k]++
		}
		size *= counts[k]
	}
	states = make([]int32, m.size)
	for cell := 0; cell < m.size; {
		at, first := m.locate(cell), 0
		for k := range m.Axes {
			first += (at[k] + before[k]) * strides[k]
		}
		for i := range m.counts[len(m.counts)-1] {
			states[cell], cell = int32(first+i), cell+1
		}
	}
	beyond := func(cell int) int {
		at := m.locate(cell)
		for k, a := range m.Axes {
			if at[k] == 0 && a.Absorbing[0] {
				return int(states[cell]) - strides[k]
			}
			if at[k] == m.counts[k]-1 && a.Absorbing[1] {
				return int(states[cell]) + strides[k]
			}
		}
		if states[0] > 0 { // A long step may end in any such state, and the first or the last is one.
			return 0
		}
		return size - 1
	}
	return chains.Collect(m.Run, size, func(add func(i, j int, rate float64)) {
		m.each(func(i, j int, rate float64, _ bool) {
			if j == absorbed {
				add(int(states[i]), beyond(i), rate)
			} else {
				add(int(states[i]), int(states[j]), rate)
			}
		})
	}), states
}
