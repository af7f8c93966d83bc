package hjb

import (
	"cmp"
	"math"
	"slices"

	"github.com/stochastic/stochastic/control/internal/costs"
	"github.com/stochastic/stochastic/internal/fault"
	"github.com/stochastic/stochastic/internal/vec"
	"github.com/stochastic/stochastic/internal/watch"
)

const (
	// ProgressParts is the number of parts in which the time is reported.
	ProgressParts = 1000
	// maxUpdates limits the stages × points × controls: about an hour's work.
	maxUpdates = 4e12
	// maxTabulated is the most numbers kept of the drift and the cost, and of J over time.
	maxTabulated = 1 << 25
	// maxError is the greatest [Solution.meanError] of a solution that can be trusted, as control.HJB.Solve promises.
	maxError = 0.1
)

// Solve steps the cost to go J back from the final time, on the problem's grid and on one of twice the spacing.
// If they disagree, the solution comes with an error.
func (h *Problem) Solve(run *watch.Run) (*Solution, error) {
	longest := slices.MaxFunc(h.State, func(a, b Axis) int { return cmp.Compare(a.Points, b.Points) }).Points
	// The error of holding the functions for a step must shrink with the grid, or the coarser one would not show it.
	fewest := max(32, float64(longest)/4)
	if work := fewest * h.updates(); work > maxUpdates {
		return nil, fail.TooLarge("this grid needs at least %.2g updates; the limit is %.0g", work, maxUpdates)
	}
	changes := h.sampleVariation(run)
	f, err := h.solve(run, changes, fewest, maxTabulated)
	if err != nil {
		return nil, err
	}
	f.coarse, err = f.coarsened(run).solve(run.Side(ProgressParts), changes, fewest/2, maxTabulated/4)
	if err != nil {
		return nil, err
	}
	f.rest = f.coarse.restingPoint()
	off := f.meanError(run)
	if !run.Live() {
		return nil, run.Stopped(run.Reported)
	}
	run.Report(ProgressParts)
	if off > maxError {
		advice := ""
		if f.coarse.problem.hidesAMinimum() {
			advice = ", or put a point at the minimum of Cost or Final if that lies between two"
		}
		return f, fail.NoConvergence("the grid is too coarse: with half the points the cost to go changes by "+
			"%.0f%% on average; give State more points or a narrower range%s", 100*off, advice)
	}
	return f, nil
}

// updates returns the work of a step, whose stages each have some overhead.
func (h *Problem) updates() float64 {
	return stages * (float64(count(h.State))*float64(count(h.Control)) + 1000)
}

// solve takes at least so many steps, and keeps about so many values of J and as many of the options.
// In a step the caller's functions change by at most 4/fewest of their size, and are held at its middle.
func (h *Problem) solve(run *watch.Run, changes variation, fewest float64, kept int) (*Solution, error) {
	f := newSolution(run, h)
	if err := run.Err(); err != nil {
		return nil, err
	}
	s := newScheme(f, run, kept)
	defer s.team.Stop()
	if err := s.setFinal(); err != nil {
		return nil, err
	}
	t, every, stable := h.Time, 1, math.Inf(1)
	f.record(t, s.now)
	for t > 0 {
		end := changes.earliest(t, 4/fewest)
		if steps := math.Ceil((t - end) / min(h.Time/fewest, stable)); steps > 1 {
			end = t - (t-end)/steps
		}
		// Where the speed varies with time, only the steps that were taken are known to be needed.
		needed := float64(f.steps)
		if h.Steady || f.steps == 0 || f.steps > 1e5 {
			needed += t / stable
		}
		if work := needed * h.updates(); !(work <= maxUpdates) || end == t {
			return nil, fail.TooLarge("stability needs steps of %.2g, and so %.2g updates; the limit is %.0g",
				stable, work, maxUpdates)
		}
		longest, err := s.hold((t + end) / 2)
		if err != nil {
			return nil, err
		}
		stable = 0.95 * longest // The margin only saves time: it spares most second tries as the speed grows.
		if t-end > longest {
			continue
		}
		if err := s.step(t - end); err != nil {
			return nil, err
		}
		t = end
		f.steps++
		if t == 0 || f.steps%every == 0 {
			f.record(t, s.now)
		}
		if t > 0 && len(f.times)%2 == 1 && len(f.times) > max(2, kept/(f.grid.size+8)) {
			f.times, f.values, every = everyOther(f.times), everyOther(f.values), 2*every
		}
		run.Report(int((1 - t/h.Time) * (ProgressParts - 1)))
	}
	if !vec.AllFinite(s.now) {
		return nil, costs.ErrOverflow
	}
	slices.Reverse(f.times)
	slices.Reverse(f.values)
	return f, nil
}

// setFinal sets J to the final cost.
func (s *scheme) setFinal() error {
	final, x := s.problem.Final, s.workers[0].x
	for i, nodes := 0, count(s.problem.State); i < nodes && final != nil; i++ {
		place := s.grid.locate(x, i)
		s.now[place] = final(x)
		if !fault.IsFinite(s.now[place]) {
			return fail.Invalid("Final(%v) is %v", x, s.now[place])
		}
		if !s.run.Live() {
			return s.run.Stopped(0)
		}
	}
	for _, t := range s.problem.finalTroughs {
		s.now[s.grid.locate(x, t.point)] -= t.depth
	}
	s.grid.extrapolate(s.now)
	return nil
}

func (f *Solution) record(t float64, j []float64) {
	f.times, f.values = append(f.times, t), append(f.values, slices.Clone(j))
}

func everyOther[T any](x []T) (kept []T) {
	for i := 0; i < len(x); i += 2 {
		kept = append(kept, x[i])
	}
	return kept
}

// meanError returns the mean relative difference from the coarser solution at time 0. Where J is below its mean size,
// that size is the scale. No point counts for more than 1, since no grid resolves the edge of a large penalty.
func (f *Solution) meanError(run *watch.Run) (mean float64) {
	x, nodes := make([]float64, len(f.problem.State)), count(f.coarse.problem.State)
	values, differences, size := make([]float64, nodes), make([]float64, nodes), 0.0
	for i := 0; i < nodes && run.Live(); i++ {
		point(x, f.coarse.problem.State, i)
		values[i] = f.CostToGo(x, 0)
		differences[i] = math.Abs(values[i] - f.coarse.CostToGo(x, 0))
		size += math.Abs(values[i]) / float64(nodes)
	}
	for i, difference := range differences {
		if difference > 0 {
			mean += min(difference/max(size, math.Abs(values[i])), 1) / float64(nodes)
		}
	}
	return mean
}
