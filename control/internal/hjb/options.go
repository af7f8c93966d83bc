package hjb

import (
	"math"
	"slices"

	"github.com/stochastic/stochastic/control/internal/costs"
	"github.com/stochastic/stochastic/internal/fault"
	"github.com/stochastic/stochastic/internal/watch"
)

// An option is a control's cost and its velocity, in spacings per unit of time. The options at a point are those of
// the levels of the control and, last, that of a refined control between the levels.

// worker evaluates the options of one segment at a time.
type worker struct {
	hamiltonian
	*Solution
	run *watch.Run

	x       []float64   // the coordinates that the segment's points share, and room for the last
	along   []float64   // their last coordinates
	troughs []trough    // those among them
	us      []float64   // the refined control of one point after another
	drifts  []float64   // the drift of one point after another
	fresh   [][]float64 // the rows of one option
	spare   *table      // for segments whose table is not kept
	values  []float64   // a row of the Hamiltonian for each level, if the control is refined
	chosen  [maxSegment]int
	speeds  [maxSegment]float64
}

// newWorker returns a worker whose rows have room for so many points.
func (f *Solution) newWorker(run *watch.Run, width int) *worker {
	const apart = 16 // Padding keeps workers off each other's cache lines.
	n := len(f.problem.State)
	w := &worker{Solution: f, run: run, spare: new(table), drifts: make([]float64, n*width, n*width+apart)}
	w.axes, w.x = n, make([]float64, n+apart)[:n:n]
	w.fresh = slices.Collect(slices.Chunk(make([]float64, (1+n)*width), width))
	return w
}

// evaluate sets an option's rows, and returns the greatest sum of the speeds along the axes.
// The control of point i starts at us[i*step].
func (w *worker) evaluate(rows [][]float64, us []float64, step int, t float64) (fastest float64, err error) {
	points, n := len(w.along), w.axes
	cost, drifts := rows[0][:points], w.drifts[:n*wholeVectors(points)]
	at := sampler{x: w.x, along: w.along, us: us, entries: len(w.problem.Control), step: step, time: t}
	at.costs(cost, w.problem.Cost)
	clear(drifts)
	if i := at.drifts(drifts, cost, w.problem.Drift); i < points {
		return 0, fail.Invalid("Cost(%v, %v, %v) is %v", w.x, at.u, t, cost[i])
	}
	speeds := w.speeds[:wholeVectors(points)]
	clear(speeds)
	for d, row := range rows[1:] {
		fastest = scale(row, speeds, drifts[d:], n, w.grid.perUnit[d])
	}
	if math.IsNaN(fastest) {
		k := slices.IndexFunc(drifts, func(v float64) bool { return !fault.IsFinite(v) })
		if k < 0 {
			return math.Inf(1), nil
		}
		w.x[n-1] = w.along[k/n]
		at.control(k / n)
		return 0, fail.Invalid("entry %d of Drift(%v, %v, %v) is %v", k%n, w.x, at.u, t, drifts[k])
	}
	for _, trough := range w.troughs {
		cost[trough.point] -= trough.depth
	}
	w.holdAtWalls(rows[1:])
	return fastest, nil
}

// sampler calls the caller's functions along a segment. Go saves every live variable around a call,
// so each function has a bare loop of its own.
type sampler struct {
	x, u          []float64 // the present point and its control
	along, us     []float64
	entries, step int // of each control in us
	time          float64
}

func (s *sampler) control(i int) { s.u = s.us[i*s.step:][:s.entries:s.entries] }

func (s *sampler) costs(dst []float64, cost func(x, u []float64, t float64) float64) {
	if cost == nil {
		clear(dst)
		return
	}
	s.control(0)
	last := &s.x[len(s.x)-1]
	for i := range dst {
		if s.step != 0 {
			s.control(i)
		}
		*last = s.along[i]
		dst[i] = cost(s.x, s.u, s.time)
	}
}

// drifts skips the points where the control is forbidden. It stops at the first point whose cost is invalid,
// and returns that or else the number of points.
func (s *sampler) drifts(dst, cost []float64, drift func(dst, x, u []float64, t float64)) int {
	s.control(0)
	last := &s.x[len(s.x)-1]
	for i, c := range cost {
		if s.step != 0 {
			s.control(i)
		}
		*last = s.along[i]
		if n := len(s.x); fault.IsFinite(c) {
			drift(dst[i*n:i*n+n:i*n+n], s.x, s.u, s.time)
		} else if costs.Invalid(c) {
			return i
		}
	}
	return len(cost)
}

// holdAtWalls changes the velocities of points on a wall. None points outwards, and the noise that would pass through
// the wall comes back as a motion inwards, so that J meets the wall with no slope.
func (w *worker) holdAtWalls(velocities [][]float64) {
	for d, axis := range w.problem.State {
		row, inwards := velocities[d][:len(w.along)], 2*w.grid.spread[d]
		coordinate := func(i int) float64 {
			if d == w.axes-1 {
				return w.along[i]
			}
			return w.x[d]
		}
		for i := 0; i < len(row) && coordinate(i) == axis.Lo; i++ {
			row[i] = max(row[i], inwards)
		}
		for i := len(row) - 1; i >= 0 && coordinate(i) == axis.Hi; i-- {
			row[i] = min(row[i], -inwards)
		}
	}
}

// tabulate appends the rows of the segment's levels to dst, and then those given for the refined control.
func (w *worker) tabulate(dst *table, refined [][]float64, t float64) (fastest float64, err error) {
	start, perOption := len(dst.rows), len(w.fresh)
	likeRows := [2]int{perOption, w.levels*perOption + len(refined)} // the last level's, and the last segment's
	for _, row := range w.fresh {
		clear(row)
	}
	for k := range w.levels {
		if !w.run.Live() {
			return 0, w.run.Err()
		}
		speed, err := w.evaluate(w.fresh, w.level(k), 0, t)
		if err != nil {
			return 0, err
		}
		fastest = max(fastest, speed)
		for _, row := range w.fresh {
			dst.add(row, likeRows)
		}
	}
	if err := w.checkOpen(dst.rows[start:], t); err != nil {
		return 0, err
	}
	dst.rows = append(dst.rows, refined...)
	return fastest, nil
}

// checkOpen returns an error if Cost forbids every level at some point.
func (w *worker) checkOpen(rows [][]float64, t float64) error {
	for i, coordinate := range w.along {
		k := 0
		for k < len(rows) && rows[k][i] > math.MaxFloat64 {
			k += len(w.fresh)
		}
		if k == len(rows) {
			w.x[len(w.x)-1] = coordinate
			return forbidden(w.x, t)
		}
	}
	return nil
}

func forbidden(x []float64, t float64) error {
	return fail.Invalid("Cost forbids every control at %v, time %v; use a large finite cost", x, t)
}

// refine sets an option's rows to those of a control for each point, which it leaves in w.us. Each entry of that is
// the vertex of the parabola through the values of the chosen level and its neighbours, or else that level's. The
// caller's functions are evaluated there, so the option is a true one even where they are far from parabolas.
// The rows of w.values lie width apart.
func (w *worker) refine(rows [][]float64, width int, t float64) (fastest float64, err error) {
	entries, stride := len(w.problem.Control), 1
	w.us = slices.Grow(w.us[:0], entries*len(w.along))[:entries*len(w.along)]
	for c := entries - 1; c >= 0; c-- {
		axis := w.problem.Control[c]
		spacing, us, controls, values := axis.Spacing(), w.us[c:], w.controls[c:], w.values
		for i, best := range w.chosen[:len(w.along)] {
			u := controls[best*entries]
			us[i*entries] = u
			if axis.Points < 3 {
				continue
			}
			switch int(uint32(best) / uint32(stride) % uint32(axis.Points)) {
			case 0:
				best += stride
			case axis.Points - 1:
				best -= stride
			}
			at := best*width + i
			below, middle, above := values[at-stride*width], values[at], values[at+stride*width]
			bend := (above - middle) - (middle - below)
			vertex := controls[best*entries] - (above-below)/(2*bend)*spacing
			if bend > 0 && vertex > axis.Lo && vertex < axis.Hi {
				us[i*entries] = vertex
			}
		}
		stride *= axis.Points
	}
	return w.evaluate(rows, w.us, entries, t)
}
