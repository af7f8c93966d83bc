package brownian

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/stochastic/stochastic/internal/fault"
	"github.com/stochastic/stochastic/internal/langevin"
	"github.com/stochastic/stochastic/internal/rng"
	"github.com/stochastic/stochastic/internal/watch"
)

// Settings adjusts a run. A nil pointer, like a zero field, means the default.
type Settings struct {
	// Workers limits the goroutines that an ensemble uses. The result does not depend on it.
	Workers int

	// Progress is told how much of the work is done, on the goroutine that started the run.
	Progress func(done, total int)

	// SecondOrder makes Evolve and Trajectory take Platen's explicit scheme, which without Noise is Heun's, as
	// Observe always does. It needs the force twice a step, and a scale of the noise three times. Away from walls the
	// error of its averages is of order dt², unless the noise on one coordinate depends on another.
	SecondOrder bool

	// Tolerance bounds the errors of a density's cells together, from the mesh and the time steps, as a share of the
	// mass. By default the aim is 1e-5 in one dimension, 1e-4 in two and 1e-3 in three. Where that takes more than
	// a second or two, the default settles for up to 1e-3 in one dimension and 1e-2 in more.
	Tolerance float64
}

// start checks the settings, which may be nil, and begins a run.
func (s *Settings) start(ctx context.Context) (*watch.Run, Settings, error) {
	given := *cmp.Or(s, &Settings{})
	run, err := watch.Start(ctx, fail, 0, given.Workers, given.Progress)
	return run, given, cmp.Or(err, fail.Probability("Settings.Tolerance", given.Tolerance))
}

// ensemble is a checked run.
type ensemble struct {
	dynamics
	state, times []float64
	stops        []float64 // the times, and those around each break, in order: no step passes one
	dt, steps    float64
	paired       bool         // whether each path has a twin with the same noise and twice as many steps
	halved       bool         // whether the paths take the steps of such a twin
	memory       *forceMemory // of the coarse paths of pairs
	width, span  int          // the numbers in a particle, and in a block
	blocks, jobs int
}

const (
	maxJobs = 256
	maxWork = 1e15 // steps of one coordinate
)

func newEnsemble(
	ctx context.Context, m Model, state, times []float64, dt float64, settings *Settings,
) (*ensemble, error) {
	if fault.IsNil(m) {
		return nil, fail.Invalid("the model is nil")
	}
	d, modelErr := m.dynamics()
	run, read, err := settings.start(ctx)
	if err := cmp.Or(modelErr, err, fail.Positive("dt", dt), checkTimes(run, times)); err != nil {
		return nil, err
	}
	d.Run = run
	e := &ensemble{dynamics: d, state: state, times: times, dt: dt, width: d.dimensions + d.extras}
	if err := e.checkState(); err != nil {
		return nil, err
	}
	for _, axis := range d.Box {
		if !d.ScaledNoise() {
			e.dt = min(e.dt, axis.LongestStep(d.D))
		}
	}
	d.SecondOrder, e.stops = read.SecondOrder, withBreaks(times, d.breaks)
	e.plan()
	if work := e.steps * float64(len(state)); !(work <= maxWork) {
		return nil, fail.TooLarge("%.3g steps of %d numbers; the limit is %g in all", e.steps, len(state), maxWork)
	}
	return e, run.Err()
}

// withBreaks adds to some times in order one just before and one just after each break, and none twice.
// Whatever their rounding, the steps on each side of a break then see only their own side of it.
func withBreaks(times, breaks []float64) []float64 {
	first, last := times[0], times[len(times)-1]
	margin := 0x1p-50 * max(math.Abs(first), math.Abs(last))
	var added []float64
	for _, t := range breaks {
		for _, stop := range [2]float64{t - margin, t + margin} {
			if _, found := slices.BinarySearch(times, stop); !found && stop > first && stop < last {
				added = append(added, stop)
			}
		}
	}
	if added == nil {
		return times
	}
	stops := slices.Concat(added, times)
	slices.Sort(stops)
	return stops
}

// plan counts the steps, and divides the particles into blocks and jobs.
func (e *ensemble) plan() {
	steps := 0.0
	for from, to := range e.Run.Pieces(len(e.stops) - 1) {
		start, dt := e.stops[from], e.dt
		for _, end := range e.stops[from+1 : to+1] {
			steps, start = steps+countSteps(end-start, dt), end
		}
	}
	if e.halved {
		steps *= 2
	}
	particles := langevin.Size / e.dimensions
	if e.NoiseMatrix != nil {
		particles = min(particles, 16*particles/e.Sources())
	}
	e.steps, e.span = steps, max(1, particles)*e.width
	e.blocks = (len(e.state)-1)/e.span + 1
	e.jobs = min(e.blocks, maxJobs)
}

// checkState refuses an ensemble that is not whole, finite particles inside the Box.
func (e *ensemble) checkState() error {
	if len(e.state) == 0 || e.dimensions > len(e.state) || len(e.state)%e.width != 0 {
		return fail.Invalid("the ensemble has %d numbers; need %d for each of at least one particle",
			len(e.state), e.width)
	}
	k := 0 // the place in the particle
	for from, to := range e.Run.Pieces(len(e.state)) {
		for i, x := range e.state[from:to] {
			if !fault.IsFinite(x) {
				return fail.Invalid("the ensemble[%d] is %v", from+i, x)
			}
			if k < len(e.Box) && (x < e.Box[k].Lo || x > e.Box[k].Hi) {
				return fail.Invalid("particle %d is at %v, outside Box[%d]", (from+i)/e.width, x, k)
			}
			k++
			if k == e.width {
				k = 0
			}
		}
	}
	return e.Run.Err()
}

// countSteps returns the number of steps of at most dt across a span of time. A span within rounding of a multiple of
// dt is one.
func countSteps(span, dt float64) float64 {
	switch {
	case span > dt:
		return math.Ceil(span / dt * (1 - 1e-10))
	case span > 0:
		return 1
	}
	return 0
}

// stepsOver returns the number of steps that the paths take across a span of time.
func (e *ensemble) stepsOver(span float64) float64 {
	if e.halved {
		return 2 * countSteps(span, e.dt)
	}
	return countSteps(span, e.dt)
}

// run has a walker take each block through all the times, one block at a time so that it stays in the cache.
// One job's blocks come in order.
func (e *ensemble) run(key rng.Key, walk func(w *walker) error) error {
	work := e.steps * float64(len(e.state))
	ticks := int(max(1, min(work/(1<<14), 1<<12)/float64(e.blocks))) // of progress, for each block
	e.Run.Total = ticks * e.blocks
	workers := e.Run.Cores(int(min(float64(e.jobs), work/(1<<16))))
	start := func(job int) int { return int(int64(e.blocks)*int64(job)/int64(e.jobs)) * e.span }
	return watch.Jobs(e.Run, workers, e.jobs, key, func(j *watch.Job, w *walker) error {
		from, to := start(j.Index), min(start(j.Index+1), len(e.state))
		w.ensemble, w.job, w.ticks, w.fine.Model, w.coarse.Model = e, j, ticks, e.Model, e.Model
		w.fine.Seed(j.Key(), e.steps*float64(to-from))
		defer w.fine.Random.Close()
		for first := from; first < to && j.Live(); first += e.span {
			w.begin(first)
			if err := walk(w); err != nil {
				return err
			}
		}
		return nil
	})
}

func evolve(
	ctx context.Context, m Model, state []float64, t0, t1, dt float64, src rand.Source, settings *Settings,
) error {
	if err := checkSpan(t0, t1); err != nil {
		return err
	}
	e, err := newEnsemble(ctx, m, state, []float64{t0, t1}, dt, settings)
	if err != nil {
		return err
	}
	moved := make([]float64, len(state))
	err = e.run(rng.KeyFrom(src), func(w *walker) error { return w.record(moved, 0) })
	if err != nil {
		return err
	}
	for piece := range slices.Chunk(moved, watch.Piece) { // One long copy could not be pre-empted.
		state = state[copy(state, piece):]
	}
	return nil
}

func checkSpan(t0, t1 float64) error {
	if span := t1 - t0; !(span >= 0 && span <= math.MaxFloat64) {
		return fail.Invalid("t0 is %v and t1 is %v; need finite times with t0 ≤ t1", t0, t1)
	}
	return nil
}
