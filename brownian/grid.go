package brownian

import (
	"cmp"
	"context"
	"slices"

	"github.com/stochastic/stochastic/internal/fokker"
	"github.com/stochastic/stochastic/internal/watch"
)

// grid returns the Fokker-Planck equation on equal cells of the Box.
func (l Langevin) grid(run *watch.Run, cells []int) (*fokker.Equation, error) {
	m, err := l.model()
	switch d := max(1, l.Dimensions); {
	case err != nil:
		return nil, err
	case len(cells) != d:
		return nil, fail.Invalid("cells has %d entries for %d dimensions", len(cells), d)
	case d > 3:
		return nil, fail.TooLarge("%d dimensions; the limit for a grid is 3", d)
	case len(l.Box) == 0 || slices.ContainsFunc(l.Box, func(a Axis) bool { return a.Lower == Open || a.Upper == Open }):
		return nil, fail.Invalid("a grid needs a Box with no Open end; " +
			"put Reflecting walls where the density is negligible")
	}
	return l.equation(run, m, l.Box, cells)
}

// startGrid begins a run on a grid.
func (l Langevin) startGrid(ctx context.Context, cells []int, settings *Settings) (*fokker.Equation, error) {
	run, read, err := settings.start(ctx)
	if err != nil {
		return nil, err
	}
	run.Total = fokker.Ticks
	e, err := l.grid(run, cells)
	if err != nil {
		return nil, err
	}
	e.Tolerance = read.densityTolerance()
	return e, nil
}

// checkGridDensity checks that p is a density on the cells of a grid.
func checkGridDensity(p []float64, cells []int) error {
	total := 1
	for _, count := range cells {
		total *= count
	}
	if len(p) != total {
		return fail.Invalid("p has %d entries for %d cells", len(p), total)
	}
	return checkDensity(p)
}

// StationaryGrid returns the stationary probability density of the Fokker-Planck equation in one to three dimensions,
//
//	∂p/∂t = −∇·(F·p) + D·∇∇:(B·Bᵀ·p),
//
// for the force F and the noise B as they are at time 0. The force need not have a potential. The Box needs walls
// all round, and is cut into cells[k] equal parts along coordinate k. The result holds the mean density of each cell,
// in row-major order: cell (i, j) is at i·cells[1] + j. No probability flows through a reflecting wall.
//
// The cells only carry the answer. The equation is solved on meshes of its own, which are refined until the errors
// of all cells add up to less than Settings.Tolerance of the mass. If no mesh within some seconds of work gets there,
// the error wraps [stochastic.ErrNoConvergence]. A feature of the force or the noise is sure to be seen if it is as
// wide as a cell, or as 1/1000 of the Box in two dimensions and 1/100 in three. Give the edges of others as Breaks.
//
// A coordinate may have no noise, and the noise of coordinates may be correlated. That needs equal cells, so with
// Breaks the error wraps [stochastic.ErrInvalid].
//
// If a wall absorbs, there is Decay, or there are many stationary densities, the error wraps
// [stochastic.ErrNoSolution]. Past 10⁷ cells or three dimensions it wraps [stochastic.ErrTooLarge].
func (l Langevin) StationaryGrid(ctx context.Context, cells []int, settings *Settings) ([]float64, error) {
	e, err := l.startGrid(ctx, cells, settings)
	if err != nil {
		return nil, err
	}
	return l.stationary(e, e.Stationary)
}

// StationaryCurrents returns the probability current of the density of [Langevin.StationaryGrid]: for each coordinate,
// the mean of that component over each cell. The tolerance is a share of the current, or where that all but vanishes,
// of the separate currents of drift and diffusion.
func (l Langevin) StationaryCurrents(ctx context.Context, cells []int, settings *Settings) ([][]float64, error) {
	e, err := l.startGrid(ctx, cells, settings)
	if err != nil {
		return nil, err
	}
	currents, err := l.stationary(e, e.StationaryCurrents)
	if err != nil {
		return nil, err
	}
	return slices.Collect(slices.Chunk(currents, len(currents)/len(cells))), nil
}

// EvolveGrid is [Langevin.EvolveDensity] in one to three dimensions, on the cells of [Langevin.StationaryGrid].
// Walls may absorb. A change in time is seen if it lasts (t1 − t0)/1000 and reaches one of 256 points that are
// spread evenly over the Box.
func (l Langevin) EvolveGrid(ctx context.Context, p []float64, cells []int, t0, t1 float64, settings *Settings) error {
	e, err := l.startGrid(ctx, cells, settings)
	if err != nil {
		return err
	}
	if err := checkGridDensity(p, cells); err != nil {
		return err
	}
	return l.evolveDensity(e, p, t0, t1)
}

// GridCurrents returns the probability current F·p − D·∇·(B·Bᵀ·p) at time t of a density on the cells of
// [Langevin.StationaryGrid]: for each coordinate, the mean of that component over each cell.
//
// It has only the caller's cells to go by, and its error is of second order in their width once that is below
// D/|F|. For the stationary density, [Langevin.StationaryCurrents] controls the error.
func (l Langevin) GridCurrents(p []float64, cells []int, t float64) ([][]float64, error) {
	e, err := l.grid(l.run, cells)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(checkGridDensity(p, cells), fail.Number("t", t)); err != nil {
		return nil, err
	}
	currents, err := e.Currents(p, t) // The volume of a cell cancels.
	err = finished(l.run, err)
	if err != nil {
		return nil, err
	}
	return currents, nil
}

// MeanExitTimes returns the mean first-passage time (MFPT) to an absorbing wall or into the target, from the centre of
// each cell of [Langevin.StationaryGrid], with the force as it is at time 0. The target may be nil. It must not change
// x, and is sure to be seen where it is two cells wide.
//
// The errors of the times add up to less than Settings.Tolerance of their sum. If some paths never end,
// the error wraps [stochastic.ErrNoSolution].
func (l Langevin) MeanExitTimes(
	ctx context.Context, cells []int, target func(x []float64) bool, settings *Settings,
) ([]float64, error) {
	e, err := l.startBackward(ctx, cells, settings)
	if err != nil {
		return nil, err
	}
	if target == nil && !e.Absorbs() {
		return nil, fail.NoSolution("there is neither a target nor an absorbing wall, so no path ends")
	}
	times, err := e.ExitTimes(target)
	err = finished(e.Run, err)
	if err != nil {
		return nil, err
	}
	return times, nil
}

// Committor returns the committor, or splitting probability: that of reaching the region to before the region from,
// from the centre of each cell of [Langevin.StationaryGrid]. The points of an absorbing wall belong to from, which may
// be nil, unless to holds them. The regions and the errors are as in [Langevin.MeanExitTimes].
func (l Langevin) Committor(
	ctx context.Context, cells []int, from, to func(x []float64) bool, settings *Settings,
) ([]float64, error) {
	e, err := l.startBackward(ctx, cells, settings)
	if err != nil {
		return nil, err
	}
	if to == nil {
		return nil, fail.Invalid("the region to is nil")
	}
	probs, err := e.Committor(from, to)
	err = finished(e.Run, err)
	if err != nil {
		return nil, err
	}
	return probs, nil
}

// startBackward is startGrid for the backward equation.
func (l Langevin) startBackward(ctx context.Context, cells []int, settings *Settings) (*fokker.Equation, error) {
	if l.Decay > 0 {
		return nil, fail.Invalid("Decay is %v, but exit times and committors take none", l.Decay)
	}
	return l.startGrid(ctx, cells, settings)
}
