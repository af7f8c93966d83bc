package chains

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic/internal/vec"
	"github.com/stochastic/stochastic/internal/watch"
)

// Driven is a chain on a lattice, whose rates may change with time and may be negative, as those of central
// differences are. It steps by the implicit Euler method along each direction in turn, in 1 to 6 parts, and
// extrapolates to parts of length 0 by Aitken and Neville's table. Every step keeps the mass to rounding.
type Driven struct {
	Directions []*Lines
	// Update, if it is not nil, sets the rates of the directions to those at time t.
	Update func(t float64) error
	// Closed promises that nothing leaves the chain, that the masses add up to about 1, and that the states of a single
	// line are in order.
	Closed bool
	// Tolerance bounds the error of a step, as a share of the mass that is left.
	Tolerance float64
	// Budget is reduced by the cost of the steps, which end with an error once it is negative.
	Budget *float64

	dt      float64
	steps   int
	active  span // the states that a step moves
	margin  int  // of empty states on either side of the mass, which are among those
	columns [eulerColumns][]float64
	scratch eulerScratch
}

const eulerColumns = 6

// eulerPart is one Euler step of a column of the table: it ends at this share of the whole step.
type eulerPart struct {
	column int
	end    float64
}

// eulerParts are in the order of time, so that parts which end together share their rates.
// The weights combine the columns into the result, and into its difference from that of one order less.
var eulerParts, resultWeights, errorWeights = func() (parts []eulerPart, result, miss [eulerColumns]float64) {
	for c := range eulerColumns {
		result[c] = 1
		for k := range eulerColumns {
			if k <= c {
				parts = append(parts, eulerPart{c, float64(k+1) / float64(c+1)})
			}
			if k != c {
				result[c] *= float64(c+1) / float64(c-k)
			}
		}
		miss[c] = result[c] / float64(c+1)
	}
	slices.SortStableFunc(parts, func(a, b eulerPart) int { return cmp.Compare(a.end, b.end) })
	return parts, result, miss
}()

// Advance moves the masses x on from time 0 to duration. Entries may come out negative, by about the tolerance.
func (d *Driven) Advance(run *watch.Run, x []float64, duration float64) error {
	if d.columns[0] == nil {
		for c := range d.columns {
			d.columns[c] = make([]float64, len(x))
		}
		d.dt, d.margin = duration, leastMargin
	}
	for now := 0.0; now < duration; {
		dt := min(d.dt, duration-now)
		if duration-now < 1.1*dt {
			dt = duration - now
		}
		moved := d.narrow(x)
		if err := d.fillColumns(run, moved, now, dt); err != nil {
			return err
		}
		result, miss := d.extrapolate(run)
		if !run.Live() {
			return stopped(run)
		}
		// The errors of many steps can add up. This way their sum grows only as the logarithm of the steps.
		// The bounds on the growth, and its margin, affect only how many steps are rejected.
		tolerance := d.Tolerance / (1 + float64(d.steps)/50)
		growth := 0.05
		if miss < 1 {
			growth = max(growth, min(0.85*math.Pow(tolerance/miss, 1./eulerColumns), 10))
		}
		switch {
		case miss <= tolerance && len(moved) < len(x) && d.leaks(moved, result, tolerance):
			d.margin *= 4
		case miss <= tolerance && dt == duration-now:
			Copy(run, moved, result)
			now, d.dt, d.steps = duration, max(d.dt, dt*growth), d.steps+1
		case miss <= tolerance:
			Copy(run, moved, result)
			now, d.dt, d.steps = now+dt, dt*growth, d.steps+1
			d.margin = max(d.margin-d.margin/16, leastMargin)
		case now+dt*growth == now:
			return fail.TooLarge("no step is short enough after a time of %.6g", now)
		default:
			d.dt = dt * growth
		}
		if *d.Budget < 0 {
			return fail.TooLarge("%d steps cover a time of only %.3g in %.3g", d.steps, now, duration)
		}
	}
	return nil
}

// A step looks at so many states beyond the mass at least, and may lose this share of its tolerance past them.
const leastMargin, lostShare = 64, 1e-3

// narrow chooses the active states, and returns their masses. On a single closed line they are those around the mass,
// so a narrow pulse costs little however long the line is.
func (d *Driven) narrow(x []float64) []float64 {
	d.active = span{0, len(x)}
	line := d.Directions[0]
	if !d.Closed || len(d.Directions) > 1 || len(line.Spans) > 1 || line.Spans[0].Ring || len(x) < 8*leastMargin {
		return x
	}
	from, to, least := 0, len(x), lostShare*lostShare*d.Tolerance/float64(len(x))
	for from < to && x[from] < least && -x[from] < least {
		from++
	}
	for from < to && x[to-1] < least && -x[to-1] < least {
		to--
	}
	*d.Budget -= float64(len(x))
	d.active = span{max(0, from-d.margin), min(to+d.margin, len(x))}
	return x[d.active.from:d.active.to]
}

// leaks reports whether too much has left the active states.
func (d *Driven) leaks(before, after []float64, tolerance float64) bool {
	return math.Abs(vec.Sum(after)-vec.Sum(before)) > max(lostShare*tolerance, 1e-13)
}

// fillColumns sets column c to the active masses x after c+1 equal Euler steps, which together last dt.
func (d *Driven) fillColumns(run *watch.Run, x []float64, now, dt float64) error {
	for _, column := range d.columns {
		Copy(run, column[d.active.from:], x)
	}
	directions, updated := d.Directions, 0.0
	if len(x) < len(d.columns[0]) {
		part := *directions[0]
		part.Spans = []Line{{From: d.active.from, To: d.active.to}}
		directions = []*Lines{&part}
	}
	for _, p := range eulerParts {
		if d.Update != nil && p.end != updated {
			updated = p.end
			if err := d.Update(now + p.end*dt); err != nil {
				return err
			}
		}
		for _, lines := range directions {
			lines.eulerStep(run, d.columns[p.column], dt/float64(p.column+1), &d.scratch)
		}
	}
	*d.Budget -= float64(len(eulerParts)) * (10*float64(len(x))*float64(len(d.Directions)) + 100)
	return nil
}

// extrapolate returns the result of a step, in the memory of the last column, and its relative error.
func (d *Driven) extrapolate(run *watch.Run) (result []float64, miss float64) {
	const last = eulerColumns - 1
	columns := d.columns
	for c := range columns {
		columns[c] = columns[c][d.active.from:d.active.to]
	}
	result, size := columns[last], 0.0
	for from, to := range run.Pieces(len(result)) {
		// Differences from the last column are small, and so are their rounding errors.
		sum, doubt := result[from:to], columns[0][from:to]
		for _, column := range columns[:last] {
			floats.Sub(column[from:to], sum)
		}
		vec.AddScaled(sum, sum, resultWeights[0], doubt)
		vec.Scale(errorWeights[0], doubt)
		for c := 1; c < last; c++ {
			vec.AddScaled(sum, sum, resultWeights[c], columns[c][from:to])
			vec.AddScaled(doubt, doubt, errorWeights[c], columns[c][from:to])
		}
		miss, size = miss+floats.Norm(doubt, 1), size+floats.Norm(sum, 1)
	}
	const gone = 1e-250 // a mass that is too small to follow
	return result, miss / (size + gone)
}
