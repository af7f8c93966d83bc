package chains

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic/internal/dense"
	"github.com/stochastic/stochastic/internal/vec"
	"github.com/stochastic/stochastic/internal/watch"
)

// This file holds the sweeps, which solve a chain that mixes quickly in a few
// passes over its rates, and soon give up on any other.

// negligible is the size below which an entry need not keep its relative accuracy.
const negligible = 1e-300

// sweepTolerance is the Tolerance without its floor, since a small chain can afford more sweeps.
func sweepTolerance(n int) float64 { return float64(n) * 1e-15 }

// stalled reports whether errors that fell like these would take too long to reach the goal. Its numbers, and
// the patience, only choose between sweeps and another method by cost.
func stalled(errors []float64, goal float64, patience int) bool {
	window := max(2, min(6, patience/24))
	n := len(errors)
	if n < 2*window {
		return false
	}
	decay := math.Log(errors[n-1-window]/errors[n-1]) / float64(window)
	if math.IsInf(errors[n-1], 1) {
		return n > min(14, patience)
	}
	return !(decay*float64(patience-n) > max(0, math.Log(errors[n-1]/goal)))
}

// sweepStationary seeks the stationary distribution.
//
// A small residual proves nothing, since a nearly closed group of states keeps whatever
// share it starts with. So it follows a second, random start, which gives every group
// another share, and demands that the two agree in every entry.
func sweepStationary(run *watch.Run, r *Rates) (dist []float64, converged bool) {
	if !run.Live() {
		return nil, false
	}
	dist = vec.RandomStart(r.N, 1)
	sweep, tolerance, patience := sparseSweep, sweepTolerance(r.N), min(400, r.N/4)
	if r.IsDense() { // Here a sweep costs more, and elimination less.
		sweep, tolerance, patience = denseSweep, 2e-14, r.N/16
	}
	step := sweep(run, r, dist)
	for errors := []float64{}; !converged && !stalled(errors, tolerance, patience); {
		if !run.Live() {
			return nil, false
		}
		p := step()
		// A mode that has died out within k sweeps has at most k/5 times its last change to go.
		errors = append(errors, max(4*p.disagreement, p.change*max(1, float64(len(errors))/5)))
		converged = errors[len(errors)-1] <= tolerance
	}
	vec.Scale(1/float64(r.N), dist)
	vec.Normalize(dist)
	return dist, converged && !math.IsNaN(vec.Sum(dist))
}

// progress is the largest relative difference from the last distribution, and between the two starts.
type progress struct{ change, disagreement float64 }

func (p progress) with(x, other, last float64) progress {
	if size := x + negligible; math.Abs(x-other) > p.disagreement*size || math.Abs(x-last) > p.change*size {
		return progress{max(p.change, math.Abs(x-last)/size), max(p.disagreement, math.Abs(x-other)/size)}
	}
	return p
}

// sparseSweep returns a Gauss-Seidel sweep from an even start and from distribution, which it keeps up to date.
// It passes on the flow that has arrived at each state in turn, so it needs no transpose.
func sparseSweep(run *watch.Run, r *Rates, dist []float64) func() progress {
	s := &flows{arrived: make([][2]float64, r.N), stay: make([]float64, r.N), dist: dist}
	for i := 0; i < r.N && Live(run, i); i++ {
		s.arrived[i], s.stay[i] = [2]float64{1, dist[i]}, 1/r.Leaving(i)
	}
	var before [][2]float64
	sweeps, wait := 0, 3
	return func() progress {
		sweeps++
		isDue := sweeps >= wait && s.progress.disagreement < 0.01
		if isDue {
			before = extend(run, slices.Grow(before[:0], r.N), s.arrived)
		}
		s.progress = progress{}
		for s.to = 0; s.to < r.N && run.Live(); {
			s.from = s.to
			ends := r.Start[s.from+1 : min(s.from+pushEntries, r.N)+1]
			rows, _ := slices.BinarySearch(ends, r.Start[s.from]+pushEntries+1)
			s.to += max(rows, 1)
			if rows > 0 {
				push(s, r)
			} else {
				pushGo(s, r) // The row is too long for assembly, which the runtime cannot interrupt.
			}
		}
		if isDue {
			sweeps = 0
			if !s.extrapolate(run, before) {
				wait++
			}
		}
		return s.progress
	}
}

// extrapolate carries the last sweep further, by the multiple that brings the two starts closest, and reports
// whether that was worth it. It helps when the slowest modes decay at like rates, as those of loosely joined
// communities do. The multiple is bounded, so that a mode which hardly decays is left as it is.
func (s *flows) extrapolate(run *watch.Run, before [][2]float64) bool {
	var gaps, product, moves float64
	for from, to := range run.Pieces(len(before)) {
		for i := from; i < to; i++ {
			now, then := s.arrived[i], before[i]
			scale := 1 / (now[0] + negligible)
			gap := (now[0] - now[1]) * scale
			move := gap - (then[0]-then[1])*scale
			gaps, product, moves = gaps+gap*gap, product+gap*move, moves+move*move
		}
	}
	// The gap between the starts must at least halve, and no entry may lose half of itself, so all stay positive.
	const furthest = 8
	multiple := min(-product/moves, furthest)
	if !(multiple > 0 && product*product > gaps*moves/2 && furthest*s.progress.change < 0.5) {
		return false
	}
	for from, to := range run.Pieces(len(before)) {
		for i := from; i < to; i++ {
			now, then := &s.arrived[i], before[i]
			now[0], now[1] = now[0]+multiple*(now[0]-then[0]), now[1]+multiple*(now[1]-then[1])
		}
	}
	return true
}

// pushEntries is the most entries in one call of assembly: under a millisecond, even if each misses the cache.
const pushEntries = 4096

type flows struct {
	arrived    [][2]float64 // for each start
	stay, dist []float64
	from, to   int // the rows that a push takes
	progress   progress
}

func pushGo(s *flows, r *Rates) {
	p := s.progress
	for i := s.from; i < s.to; i++ {
		x, y := s.arrived[i][0]*s.stay[i], s.arrived[i][1]*s.stay[i]
		cols, vals := r.Row(i)
		for k, j := range cols {
			to := &s.arrived[j]
			to[0] += x * vals[k]
			to[1] += y * vals[k]
		}
		s.arrived[i] = [2]float64{} // This also drops the diagonal.
		p, s.dist[i] = p.with(x, y, s.dist[i]), x
	}
	s.progress = p
}

// denseSweep is sparseSweep by plain steps of the chain, which the multiplication kernel can do.
func denseSweep(run *watch.Run, r *Rates, dist []float64) func() progress {
	now, next, idle := dense.New(2, r.N), dense.New(2, r.N), make([]float64, r.N)
	for i := 0; i < r.N && Live(run, i); i++ {
		_, row := r.Row(i)
		now.Row(0)[i], now.Row(1)[i], idle[i] = 1, dist[i], 1-vec.Sum(row)
	}
	return func() (p progress) {
		floats.MulTo(next.Row(0), now.Row(0), idle)
		floats.MulTo(next.Row(1), now.Row(1), idle)
		dense.MulAdd(run, next, now, r.view())
		now, next = next.NormalizeRows(), now
		for i, x := range now.Row(0) {
			p, dist[i] = p.with(x, now.Row(1)[i], dist[i]), x
		}
		return p
	}
}
