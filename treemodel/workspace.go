package treemodel

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/stochastic/stochastic/internal/compensated"
	"github.com/stochastic/stochastic/internal/vec"
	"github.com/stochastic/stochastic/treemodel/internal/scaled"
)

// workspace is the memory for questions about a model, one row at a time.
type workspace struct {
	m    *Model
	pass scaled.Pass

	// These serve the messages in logarithms.
	sums          []compensated.Sum
	heard         []bool
	vectors, rows []float64

	// After condition, variable v has its posterior distribution from posterior[slots[v]].
	posterior []float64
	slots     []int
	tables    []float64 // the conditional tables given the row, or empty if the pass has them
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// open returns a workspace, which is to be closed after use.
func (m *Model) open() *workspace {
	w := workspaces.Get().(*workspace)
	w.m = m
	return w
}

func (w *workspace) close() {
	w.m = nil
	workspaces.Put(w)
}

// zeroed makes a buffer hold n zeros, and returns it.
func zeroed[T any](buffer *[]T, n int) []T {
	*buffer = vec.Resize(*buffer, n)
	clear(*buffer)
	return *buffer
}

// up passes scaled messages, and reports whether they could take the row. If so, the row is valid.
func (w *workspace) up(row []int, maximize bool) bool {
	return w.m.scaled != nil && len(row) == len(w.m.parent) && w.pass.Up(w.m.scaled, row, maximize)
}

// logProb is [Model.LogProb] for any row.
func (w *workspace) logProb(row []int) (float64, error) {
	if logProb, complete := w.m.logProbOf(row); complete {
		return logProb, nil
	}
	return w.sumOut(row)
}

// sumOut is [Model.LogProb] by belief propagation.
func (w *workspace) sumOut(row []int) (float64, error) {
	if w.up(row, false) {
		// A probability near 1 leaves few digits for its logarithm.
		if logProb := w.pass.LogWeight(); logProb < -1./64 {
			return logProb, nil
		}
	}
	if err := w.m.checkRow(row); err != nil {
		return 0, err
	}
	return unlessStopped(w.m, min(0, w.gather(row, nil)))
}

// mostProbable is [Model.MostProbable] for a row that is not nil, which dst may be.
func (w *workspace) mostProbable(dst, row []int) error {
	if w.up(row, true) {
		if !w.pass.Possible() {
			return w.m.impossible()
		}
		w.pass.Backtrack(w.m.scaled, dst)
		return nil
	}
	if err := w.m.checkRow(row); err != nil {
		return err
	}
	if !w.maximize(dst, row) {
		return w.m.impossible()
	}
	return w.m.run.Err()
}

// condition finds the posterior distribution of each variable given a row.
func (w *workspace) condition(row []int) error {
	m := w.m
	if w.up(row, false) {
		if !w.pass.Possible() {
			return m.impossible()
		}
		w.posterior, w.slots, w.tables = vec.Resize(w.posterior, m.scaled.Size), m.scaled.Slots, w.tables[:0]
		w.pass.Down(m.scaled, w.posterior)
		return nil
	}
	if err := m.checkRow(row); err != nil {
		return err
	}
	w.tables = m.clone(w.tables, m.prob)
	if math.IsInf(w.gather(row, w.tables), -1) {
		return m.impossible()
	}
	w.posterior, w.slots = m.downward(w.posterior, w.tables), m.slot
	return m.run.Err()
}

// conditional returns the row-major table of the variable at place i of the model's order, given the row, after
// condition. It is valid until the workspace is next used.
func (w *workspace) conditional(i int) []float64 {
	from, to := w.m.cell[w.m.order[i]], w.m.cell[w.m.order[i]+1]
	if len(w.tables) > 0 {
		return w.tables[from:to]
	}
	w.rows = vec.Resize(w.rows, to-from)
	w.pass.Conditional(w.m.scaled, w.rows, i)
	return w.rows
}

// marginal returns the posterior distribution of v, after condition.
func (w *workspace) marginal(v int) []float64 {
	return slices.Clip(w.posterior[w.slots[v]:][:w.m.levels[v]])
}

func (m *Model) impossible() error {
	return cmp.Or(m.run.Err(), fail.NoSolution("impossible evidence: its probability is 0"))
}

// unlessStopped returns a result, which means nothing if the model's context ended while it was computed.
func unlessStopped[T any](m *Model, result T) (T, error) {
	if err := m.run.Err(); err != nil {
		var none T
		return none, err
	}
	return result, nil
}
