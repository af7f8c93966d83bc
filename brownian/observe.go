package brownian

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/rng"
	"github.com/stochastic/stochastic/internal/watch"
)

// Observable is a number that depends on one particle. It may be called from several goroutines at
// once, and must neither change nor keep the particle.
type Observable func(particle []float64) float64

// maxResults bounds the numbers that a run returns.
const maxResults = 1 << 28

// Observe follows an ensemble from the first of some times through the rest, and returns the mean
// of each observable at each time, in a row for each observable. It keeps no path, and leaves the
// ensemble as it was.
//
// The step dt is an upper limit. Observe takes a scheme of weak order 2, and follows some particles twice with the
// same noise, at two step sizes. It halves the step until the bias that those pairs show is below half the
// statistical error, and the error bar includes what is left. Where there is hardly any noise, it aims for 1e-5 of
// the range of the means. A step that is unstable, or too long for the space between two walls, is halved too. The
// model's functions are only sampled: a pulse is sure to be seen if it lasts for dt or its ends are in
// Langevin.TimeBreaks, and a feature in space if it is as wide as a step of dt.
//
// The statistical errors are those of independent particles from the distribution of the ensemble. Where an
// observable is the same for all particles, such as an event that none has met yet, its error allows for a few
// that differ as they do at the other times.
//
// The means come with an error wrapping [stochastic.ErrNoConvergence] if an observable never changes although
// the particles do, or if its tail is too heavy for so many particles. Only those intervals are then wide.
// The work stops growing at 256 times that of dt, or at 2³⁴ steps of one coordinate if that is more. A bias that is
// still shrinking then widens the error bars. If it is not, or if the paths diverge, the error is of the same kind.
func Observe(
	ctx context.Context, m Model, ensemble, times []float64, dt float64, observables []Observable,
	src rand.Source, settings *Settings,
) ([][]stochastic.Estimate, error) {
	e, err := newEnsemble(ctx, m, ensemble, times, dt, settings)
	switch cells := float64(len(times)) * float64(len(observables)); {
	case err != nil:
		return nil, err
	case cells == 0 || slices.ContainsFunc(observables, func(f Observable) bool { return f == nil }):
		return nil, fail.Invalid("there is no observable, or one is nil")
	case cells > maxResults/32:
		return nil, fail.TooLarge("%d observables at %d times; the limit is %d in all",
			len(observables), len(times), maxResults/32)
	}
	return newStepSearch(ctx, e, observables, rng.KeyFrom(src), settings).means()
}

// Trajectory returns sample paths: a copy of the ensemble, which may be one particle, for each of some times.
// It starts at the first, and takes the steps of Evolve.
// Past 2 GiB the error wraps [stochastic.ErrTooLarge].
func Trajectory(
	ctx context.Context, m Model, ensemble, times []float64, dt float64, src rand.Source, settings *Settings,
) ([][]float64, error) {
	e, err := newEnsemble(ctx, m, ensemble, times, dt, settings)
	if err != nil {
		return nil, err
	}
	if len(times) > maxResults/(len(ensemble)+3) { // A slice takes three words.
		return nil, fail.TooLarge("%d numbers and 3 words at each of %d times; the limit is %d in all",
			len(ensemble), len(times), maxResults)
	}
	states := newTable(len(times), len(ensemble))
	err = e.run(rng.KeyFrom(src), func(w *walker) error { return w.record(states.all, len(ensemble)) })
	if err != nil {
		return nil, err
	}
	return states.cut(e.Run)
}

// table is rows of one length, in one array.
type table struct {
	rows [][]float64
	all  []float64
}

// newTable leaves the rows empty. A garbage collection that their memory starts is then over before they are
// set, and would otherwise make that ten times as slow.
func newTable(rows, width int) table {
	return table{make([][]float64, rows), make([]float64, rows*width)}
}

// cut sets the rows, and returns them.
func (t table) cut(run *watch.Run) ([][]float64, error) {
	width := len(t.all) / len(t.rows)
	for from, to := range run.Pieces(len(t.rows)) {
		setRows(t.rows[from:to], t.all[from*width:], width)
	}
	if err := run.Err(); err != nil {
		return nil, err
	}
	return t.rows, nil
}

// As a function of its own, this loop keeps to the registers.
//
//go:noinline
func setRows(rows [][]float64, all []float64, width int) {
	at := 0
	for k := range rows {
		rows[k], at = all[at:at+width:at+width], at+width
	}
}
