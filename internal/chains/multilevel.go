package chains

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic/internal/vec"
	"github.com/stochastic/stochastic/internal/watch"
)

// This file finds the stationary distribution of a large chain that mixes slowly, by multilevel
// aggregation. Sweeps settle the ratios between close states. Groups of close states form
// a smaller chain, whose distribution corrects their totals, and so on down to a dense chain.

// These affect only the cost. The chains that converge at all take up to about 150 cycles.
const (
	coarsest, maxCycles = 100, 600
	regroupEvery        = 40
	largestGroup        = 7
	nearlyLinear        = 0.3 // a change in the logarithms below which extrapolation pays
	twiceBelow          = 0.4 // a level that keeps less of the entries is cycled twice, in linear work
)

// strong is the share of the strongest flow into a state that may lie within a group.
const strong = 0.3

// level is one chain of the hierarchy.
type level struct {
	run     *watch.Run
	in      *Rates // the transpose of its rates, with no diagonal
	leaving []float64
	order   []int32   // of a sweep
	before  []float64 // x at the start of one

	group       []int32 // the coarse state of each state
	slot        []int32 // the coarse entry of each entry, or none
	coarse      *level
	mass, fixed []float64 // the groups' totals, before and after correction
}

// hierarchy is the multilevel iteration on one chain. Its solutions share their vectors.
type hierarchy struct {
	rates       *Rates
	top         *level
	accelerator anderson
	step        []float64
	enough      float64 // a change at which to stop early
	cycles      int     // of the latest solution
}

func newHierarchy(run *watch.Run, r *Rates) *hierarchy {
	return &hierarchy{rates: r, top: newLevel(run, r), step: make([]float64, r.N)}
}

func newLevel(run *watch.Run, r *Rates) *level {
	top := &level{run: run, in: Collect(run, r.N, func(add func(i, j int, rate float64)) {
		r.Each(run, func(i, j int, rate float64) {
			if i != j {
				add(j, i, rate)
			}
		})
	})}
	top.sumRates()
	return top
}

// solve iterates from a random start until the distribution stops changing.
func (h *hierarchy) solve(seed uint64) (dist []float64, converged bool) {
	run, tolerance := h.top.run, Tolerance(h.rates.N)
	if !run.Live() {
		return nil, false
	}
	dist = vec.RandomStart(h.rates.N, seed)
	vec.Normalize(dist)
	h.regroup()
	change, best, bestAt, regrouped := math.Inf(1), math.Inf(1), 0, 0
	for h.cycles = 0; h.cycles < maxCycles; h.cycles++ {
		// The groups follow the distribution while it is off by more than a factor e, at ever longer intervals.
		// After that they are still chosen afresh now and then, in case one spans a weak flow and has stalled it.
		since := h.cycles - regrouped
		if change > 1 && since > regrouped/4 || since >= regroupEvery && change > 1e-6 {
			h.regroup()
			regrouped = h.cycles
		}
		before := extend(run, h.step[:0], dist)
		h.top.cycle(dist)
		if !run.Live() {
			break
		}
		vec.Normalize(dist)
		logRatio(run, h.step, dist, before)
		change = floats.Norm(h.step, math.Inf(1))
		if change < best/2 {
			best, bestAt = change, h.cycles
		}
		// These rules decide only when to stop: it is crossCheck that measures the error. Changes that are
		// small and have stopped halving are those of rounding.
		isRounding := change <= tolerance/10 && h.cycles-bestAt > 8
		if change <= max(tolerance/1000, 1e-14, h.enough) || isRounding {
			return dist, likelyStatesAreJoined(run, h.rates, dist)
		}
		if change < nearlyLinear {
			h.accelerator.extrapolate(run, dist, h.step)
		} else {
			h.accelerator.forget()
		}
	}
	return dist, false
}

// regroup has the next cycle choose the groups again.
func (h *hierarchy) regroup() {
	h.top.coarse = nil
	h.accelerator.forget()
}

// likelyStatesAreJoined reports whether the likeliest state leads to all likely ones by way of likely ones.
// If not, their shares depend on entries that were held up at negligible.
func likelyStatesAreJoined(run *watch.Run, r *Rates, dist []float64) bool {
	reached, sunk := make([]bool, r.N), make([]bool, r.N)
	for i, p := range dist {
		sunk[i] = !(p > 1e5*negligible)
	}
	reached[floats.MaxIdx(dist)] = true
	Spread(run, r, reached, sunk)
	for i, p := range dist {
		if !reached[i] && !(p < 1e9*negligible) {
			return false
		}
	}
	return true
}

func (l *level) sumRates() {
	if l.leaving == nil {
		l.leaving = make([]float64, l.in.N)
	}
	Zero(l.run, l.leaving)
	for from, to := range l.run.Pieces(len(l.in.Col)) {
		vals := l.in.Val[from:to]
		for k, i := range l.in.Col[from:to] {
			l.leaving[i] += vals[k]
		}
	}
}

// cycle improves x, a positive multiple of the stationary distribution.
func (l *level) cycle(x []float64) {
	if len(x) <= coarsest {
		total := vec.Sum(x)
		// A small dense chain has no error, and a cancelled run gives no entries.
		dist, _ := Stationary(l.run, FromDense(l.in.Transpose(l.run).Dense(l.run)))
		for i := range dist {
			x[i] = max(total*dist[i], negligible)
		}
		return
	}
	l.smooth(x)
	if l.coarse == nil && l.run.Live() {
		l.coarsen(x)
	}
	if !l.run.Live() {
		return
	}
	Zero(l.run, l.mass)
	for i, g := range l.group {
		l.mass[g] += x[i]
	}
	for i, g := range l.group {
		x[i] /= l.mass[g]
	}
	rates := l.coarse.in.Val
	for k := range rates {
		rates[k] = negligible // No rate may underflow, or the coarse chain could fall apart.
	}
	for from, to := range l.run.Pieces(len(l.slot)) {
		cols, vals := l.in.Col[from:to], l.in.Val[from:to]
		for k, slot := range l.slot[from:to] {
			if slot != none {
				rates[slot] += x[cols[k]] * vals[k]
			}
		}
	}
	l.coarse.sumRates()
	Copy(l.run, l.fixed, l.mass)
	l.coarse.cycle(l.fixed)
	if len(l.fixed) > coarsest && float64(len(rates)) < twiceBelow*float64(len(l.slot)) {
		l.coarse.cycle(l.fixed)
	}
	if !l.run.Live() {
		return
	}
	for i, g := range l.group {
		x[i] = max(x[i]*l.fixed[g], negligible)
	}
	l.smooth(x)
}

// smooth makes a Gauss-Seidel sweep with the flow and one against it, and keeps a quarter of x as it was.
// On a nearly closed cycle the sweeps alone can pass an error round for ever, which no coarse level sees.
func (l *level) smooth(x []float64) {
	relax := func(j int32) {
		cols, vals := l.in.Row(int(j))
		flow := 0.0
		for k, i := range cols {
			flow += x[i] * vals[k]
		}
		x[j] = min(max(flow/l.leaving[j], negligible), 1/negligible)
	}
	if l.order == nil {
		l.order, l.before = sequence(len(x)), make([]float64, len(x))
	}
	Copy(l.run, l.before, x)
	for k := 0; k < len(x) && Live(l.run, k); k++ {
		relax(l.order[k])
	}
	for k := len(x) - 1; k >= 0 && Live(l.run, k); k-- {
		relax(l.order[k])
	}
	for j, before := range l.before {
		if before < 2*x[j] { // That must not slow a long fall.
			x[j] += (before - x[j]) / 4
		}
	}
}

// follow orders the states so that each comes after its source, as far as cycles allow.
func (l *level) follow(source []int32) {
	placed := make([]bool, len(source))
	l.order = l.order[:0]
	for first := range int32(len(source)) {
		from := len(l.order)
		for j := first; !placed[j]; j = source[j] {
			placed[j], l.order = true, append(l.order, j)
		}
		slices.Reverse(l.order[from:])
	}
}

// coarsen builds the next level for the flows under x.
func (l *level) coarsen(x []float64) {
	groups := l.aggregate(x)
	if !l.run.Live() {
		return
	}
	in := Collect(l.run, groups, func(add func(i, j int, rate float64)) {
		l.in.Each(l.run, func(j, i int, _ float64) {
			if l.group[i] != l.group[j] {
				add(int(l.group[j]), int(l.group[i]), 1)
			}
		})
	})
	l.slot = slices.Grow(l.slot[:0], len(l.in.Col))
	for j, g := range l.group {
		if !Live(l.run, j) {
			return
		}
		cols, _ := l.in.Row(j)
		for _, i := range cols {
			l.slot = append(l.slot, int32(in.Find(int(g), int(l.group[i]))))
		}
	}
	l.coarse, l.mass, l.fixed = &level{run: l.run, in: in}, make([]float64, groups), make([]float64, groups)
}

// aggregate puts each state in a small group, and returns the number of groups.
// A group never spans a flow that is weak for the states at both its ends.
func (l *level) aggregate(x []float64) (groups int) {
	source, strongest := make([]int32, len(x)), make([]float64, len(x))
	if l.group == nil {
		l.group = make([]int32, len(x))
	}
	for j := 0; j < len(x) && Live(l.run, j); j++ {
		l.group[j] = none
		cols, vals := l.in.Row(j)
		for k, i := range cols {
			if flow := x[i] * vals[k]; flow >= strongest[j] {
				source[j], strongest[j] = i, flow
			}
		}
	}
	l.follow(source)
	var near []int32
	for j := 0; j < len(x) && Live(l.run, j); j++ {
		cols, vals := l.in.Row(j)
		free := l.group[j] == none
		near = near[:0]
		for k := 0; k < len(cols) && free && len(near) < largestGroup-1; k++ {
			if i := cols[k]; x[i]*vals[k] >= strong*max(strongest[i], strongest[j]) {
				near, free = append(near, i), l.group[i] == none
			}
		}
		if free && len(near) > 0 {
			for _, i := range append(near, int32(j)) {
				l.group[i] = int32(groups)
			}
			groups++
		}
	}
	// The rest join their source, unless that would string a whole tail into one group.
	depth := make([]uint8, len(x))
	for j := 0; j < len(x) && Live(l.run, j); j++ {
		switch i := source[j]; {
		case l.group[j] != none:
		case l.group[i] == none:
			l.group[i], l.group[j], depth[j] = int32(groups), int32(groups), 1
			groups++
		case depth[i] < 2:
			l.group[j], depth[j] = l.group[i], depth[i]+1
		default:
			l.group[j] = int32(groups)
			groups++
		}
	}
	return groups
}
