package mdp

import (
	"github.com/stochastic/stochastic/internal/alias"
	"github.com/stochastic/stochastic/internal/rng"
	"github.com/stochastic/stochastic/internal/watch"
)

// maxEpisode is the most steps that one episode may take.
const maxEpisode = 1 << 30

var errLongEpisode = fail.TooLarge("an episode takes more than %d steps; use Evaluate", maxEpisode)

// Walker runs episodes of a process that has one action in each state. It is safe for concurrent use.
type Walker struct {
	*Process
	from     int32
	discount float64
	cells    []alias.Cell
	mask     alias.Mask
	goal     []bool
}

// NewWalker returns a walker from one state, unless an episode may be endless or is sure to be too long.
func NewWalker(run *watch.Run, m *Process, from int, discount float64) (*Walker, error) {
	w := &Walker{
		Process: m.under(run), from: int32(from), discount: discount,
		cells: make([]alias.Cell, len(m.next)), mask: alias.MaskFor(m.States()), goal: make([]bool, m.States()),
	}
	var builder alias.Builder
	for s, row := range w.actions {
		next, prob := m.row(row)
		builder.Fill(w.cells[m.start[row]:m.start[row+1]], prob, next, w.mask)
		w.goal[s] = m.cost[row] == 0 && m.stays(s, row)
	}
	switch {
	case discount <= 1-1.0/maxEpisode || w.ends() || !run.Live():
		return w, run.Err()
	case discount == 1:
		return nil, fail.NoSolution("the policy may never reach a goal from state %d", from)
	}
	return nil, errLongEpisode
}

// Walk records the costs of so many episodes, each of which is a step of the job.
func (w *Walker) Walk(job *watch.Job, episodes int, record func(cost float64)) error {
	g := rng.New(job.Key())
	for range episodes {
		cost, ended := w.episode(job, &g)
		if !ended {
			return errLongEpisode // A job that was stopped has its error ignored.
		}
		record(cost)
		if !job.Step() {
			break
		}
	}
	return nil
}

// ends reports whether a goal is certain.
func (w *Walker) ends() bool {
	g := &graph{Process: w.Process}
	toGoal := g.distances(func(s int32) bool { return w.goal[s] }, nil)
	return g.distances(func(s int32) bool { return toGoal[s] == unreached }, nil)[w.from] == unreached
}

// episode returns the cost of one episode, unless that is too long or the job is stopped.
func (w *Walker) episode(job *watch.Job, source *rng.SFC64) (cost float64, ended bool) {
	s, g, weight := w.from, *source, 1.0
	var word uint64
	for steps := 1; !w.goal[s]; steps++ {
		cost += weight * w.cost[s]
		if weight > 1e-3 { // From any weight on, ending by chance is unbiased. This one adds little variance.
			weight *= w.discount
		} else {
			g, word = g.Next()
			if rng.Unit(word) > w.discount {
				break
			}
		}
		if steps&0xffff == 0 && (steps == maxEpisode || !job.Live()) {
			return 0, false
		}
		g, word = g.Next()
		cell, fraction := alias.Pick(word, int(w.start[s+1]-w.start[s]))
		cell += int(w.start[s])
		s = int32(w.cells[cell].Choose(fraction, int(w.next[cell]), w.mask))
	}
	*source = g
	return cost, true
}
