package brownian

import (
	"github.com/stochastic/stochastic/internal/langevin"
	"github.com/stochastic/stochastic/internal/rng"
	"github.com/stochastic/stochastic/internal/vec"
	"github.com/stochastic/stochastic/internal/watch"
)

// walker moves one block of an ensemble at a time through all the times.
type walker struct {
	*ensemble
	job   *watch.Job
	first int // where the block's particles begin in the state

	// If the ensemble is paired, the coarse block takes its steps, and the fine one two for each of those.
	fine, coarse  block
	merged        []float64 // the draws of a coarse step
	bends, dips   []float64 // and those of its bridge
	before, after []float64 // the force at its two ends

	done        int64 // steps
	ticks, told int   // of progress
}

// stepError is a failure that a shorter step may cure.
type stepError struct {
	error
	steps float64 // that the block had taken
}

func (e stepError) Unwrap() error { return e.error }

// blame returns err as the fault of the steps, if there have been any.
func (w *walker) blame(err error) error {
	if w.done == 0 {
		return err
	}
	return stepError{err, float64(w.done)}
}

// checkEvery is the number of steps between two checks of stability.
const checkEvery = 32

// due reports whether the present step is one to check.
func (w *walker) due() bool { return w.done%checkEvery == 0 || w.done == int64(w.steps) }

// begin takes up the block whose particles start at first.
func (w *walker) begin(first int) {
	particles := w.state[first:min(first+w.span, len(w.state))]
	w.first, w.done, w.told = first, 0, 0
	w.load(&w.fine, particles)
	if w.paired {
		w.load(&w.coarse, particles)
	}
}

// follow moves the block through the times, for as long as the job is live, and visits it at each.
func (w *walker) follow(visit func(w *walker, k int) error) error {
	start, k := w.times[0], 0
	for _, end := range w.stops {
		steps := w.stepsOver(end - start)
		dt := (end - start) / steps
		for i := range int64(steps) {
			t := start + float64(i)*dt
			w.done++
			if !w.step(t, dt) {
				return w.diverged(t, dt)
			}
			due := w.due()
			if due && w.unstable(t, dt) {
				return w.diverged(t, dt)
			}
			if (due || len(w.fine.X) > langevin.Size) && !w.report(float64(w.done)/w.steps) {
				return nil
			}
		}
		if !w.job.Live() {
			return nil
		}
		start = end
		if end == w.times[k] {
			if err := visit(w, k); err != nil {
				return err
			}
			k++
		}
	}
	w.report(1)
	return nil
}

// record is follow, and stores the block at times[k] in the row of path that starts at k·stride.
func (w *walker) record(path []float64, stride int) error {
	if w.extras == 0 && w.steps > 0 && len(w.stops) == len(w.times) && w.fine.Few() {
		return w.recordFew(path, stride)
	}
	return w.follow(func(w *walker, k int) error {
		if stride > 0 || k == len(w.times)-1 {
			w.store(path[k*stride+w.first:], &w.fine)
		}
		return nil
	})
}

// recordFew gathers the steps between two checks, however many of the times they pass, and takes them together.
func (w *walker) recordFew(path []float64, stride int) error {
	var legs [checkEvery]langevin.Leg
	w.store(path[w.first:], &w.fine)
	ahead := itinerary{ensemble: w.ensemble, place: w.first, stride: stride}
	for n := ahead.fill(&legs); n > 0; n = ahead.fill(&legs) {
		taken := w.fine.EulerSteps(legs[:n], path)
		if last := legs[min(taken, n-1)]; taken < n || last.Dt > 0 && w.unstable(last.T, last.Dt) {
			return w.diverged(last.T, last.Dt)
		}
		w.done += int64(n)
		if !w.report(float64(w.done) / w.steps) {
			break
		}
	}
	return nil
}

// itinerary lists the steps through the times of an ensemble.
type itinerary struct {
	*ensemble
	passed        int     // the times that are behind, after the first
	taken         float64 // the steps since the last of those
	place, stride int     // of its row in the path
}

// fill sets the next legs, and returns their number.
func (it *itinerary) fill(legs *[checkEvery]langevin.Leg) (n int) {
	times, place, stride, longest := it.times[it.passed:], it.place, it.stride, it.dt
	for ; n < len(legs) && len(times) > 1; times, place = times[1:], place+stride {
		start, span := times[0], times[1]-times[0]
		if span <= longest {
			legs[n] = langevin.Leg{T: start, Dt: span, Place: place + stride}
			n++
			continue
		}
		steps, i := countSteps(span, longest), it.taken
		for dt := span / steps; i < steps && n < len(legs); i, n = i+1, n+1 {
			legs[n] = langevin.Leg{T: start + i*dt, Dt: dt, Place: place + stride}
		}
		if i < steps {
			it.taken = i
			break
		}
		it.taken = 0
	}
	it.passed, it.place = len(it.times)-len(times), place
	return n
}

func (w *walker) diverged(t, dt float64) error {
	if err := w.Run.Err(); err != nil {
		return err
	}
	return w.blame(fail.Wrap(langevin.Diverged(t, dt)))
}

// report tells the job that the block has come a share of its way, and returns whether to go on.
func (w *walker) report(share float64) bool {
	for w.told < w.ticks && float64(w.told+1) <= share*float64(w.ticks) && w.job.Step() {
		w.told++
	}
	return w.job.Live()
}

func (w *walker) unstable(t, dt float64) bool {
	if w.paired {
		return w.scheme.unstable(&w.coarse, t, dt)
	}
	return w.scheme.unstable(&w.fine, t, dt)
}

// step takes a step, and reports whether it was sound.
func (w *walker) step(t, dt float64) bool {
	draws := w.scheme.draws(&w.fine)
	if w.paired {
		return w.stepPair(draws, t, dt)
	}
	return w.scheme.step(&w.fine, w.fine.Normals(draws), t, dt)
}

// stepPair takes a coarse step, and two fine ones with the same noise.
func (w *walker) stepPair(draws int, t, dt float64) bool {
	n, bridged := len(w.fine.X), w.hasWall(langevin.Absorbing) || w.hasWall(langevin.Reflecting)
	if bridged {
		w.dips = vec.Resize(w.dips, 2*n)
		rng.Exponential.Fill(w.dips, 0, 1, &w.fine.Random)
		w.fine.Bridge.Dips[0] = w.dips[:n]
	}
	w.merged = append(w.merged[:0], w.fine.Normals(draws)...)
	if !w.scheme.step(&w.fine, w.merged, t, dt/2) {
		return false
	}
	second := w.fine.Normals(draws)
	if bridged {
		w.bends = vec.AddScaled(vec.Resize(w.bends, draws), w.merged, -1, second)
		w.coarse.Bridge = langevin.Bridge{Dips: [2][]float64{w.dips[:n], w.dips[n:]}, Bends: w.bends}
		w.fine.Bridge.Dips[0] = w.dips[n:]
	}
	w.scheme.merge(w.merged, second, dt/2)
	if w.due() {
		w.before = w.Evaluate(w.before, w.coarse.X, t)
	}
	sound := w.scheme.step(&w.fine, second, t+dt/2, dt/2) && w.scheme.step(&w.coarse, w.merged, t, dt)
	if sound && w.due() {
		w.after = w.Evaluate(w.after, w.coarse.X, t+dt)
		w.memory.add(w.before, w.after)
	}
	return sound && !w.fine.Unresolved
}
