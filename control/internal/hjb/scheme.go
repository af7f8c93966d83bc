package hjb

import (
	"slices"

	"github.com/stochastic/stochastic/internal/team"
	"github.com/stochastic/stochastic/internal/vec"
	"github.com/stochastic/stochastic/internal/watch"
)

// A step is the third-order method of 16 stages in Ketcheson (2008), "Highly efficient strong stability-preserving
// Runge-Kutta methods with low-storage implementations". Each stage is an Euler step of a twelfth of the time, and
// one weighted mean joins them, so the step adds no oscillation that Euler's would not.
const (
	stages       = 16
	eulerSteps   = 12
	savedAfter   = 3
	blendedAfter = 10
	savedWeight  = 4.0 / 7
)

// tileOptions is about the number of points × controls in a tile. It affects only the speed.
const tileOptions = 1 << 15

// tile is a run of segments, and a worker's unit of work.
type tile struct {
	first, end int
	table      *table // nil if it would take too much memory
	fastest    float64
	err        error
}

// scheme is the work space of [Problem.Solve].
type scheme struct {
	*Solution
	run     *watch.Run
	team    *team.Team
	workers []*worker
	tiles   []tile
	width   int              // the most points in a segment
	perLine int              // segments
	line    []float64        // the coordinates along the last axis
	troughs map[int][]trough // by segment, with the points numbered within it

	now, next, saved []float64
	refined          [][]float64 // the cost and the velocities of the refined control; nil if there is none
	time             float64     // at which the caller's functions are held
	tabulated        bool
	keep             int // the most words in the table of a tile
}

func newScheme(f *Solution, run *watch.Run, kept int) *scheme {
	axes, levels := f.problem.State, f.levels
	last := axes[len(axes)-1]
	s := &scheme{Solution: f, run: run, line: make([]float64, last.Points)}
	for i := range s.line {
		s.line[i] = last.at(i)
	}
	pieces := (last.Points-1)/min(max(tileOptions/levels, vectorWords), maxSegment) + 1
	s.width = wholeVectors((last.Points-1)/pieces + 1)
	s.perLine = (last.Points-1)/s.width + 1
	segments, perTile := count(axes)/last.Points*s.perLine, max(1, tileOptions/(s.width*levels))
	for first := 0; first < segments; first += perTile {
		s.tiles = append(s.tiles, tile{first: first, end: min(first+perTile, segments)})
	}
	s.troughs = map[int][]trough{}
	for _, t := range f.problem.troughs {
		along := t.point % last.Points
		segment := t.point/last.Points*s.perLine + along/s.width
		t.point = along % s.width
		s.troughs[segment] = append(s.troughs[segment], t)
	}
	s.keep = kept / len(s.tiles)
	s.team = team.New(run.Cores(min(len(s.tiles), count(axes)*levels/tileOptions)))
	for range s.team.Size() {
		s.workers = append(s.workers, f.newWorker(run, s.width))
	}
	array := func() []float64 { return make([]float64, f.grid.size) }
	s.now, s.next, s.saved = array(), array(), array()
	for f.refines() && len(s.refined) <= len(axes) {
		s.refined = append(s.refined, array())
	}
	return s
}

// visit moves a worker to a segment, and returns the place of its first point.
func (s *scheme) visit(w *worker, segment int) (place int) {
	from := segment % s.perLine * s.width
	w.along = s.line[from:min(from+s.width, len(s.line))]
	w.troughs = s.troughs[segment]
	return s.grid.locate(w.x, segment/s.perLine*len(s.line)+from)
}

// tableOf returns the options of a tile at s.time, and keeps them if they fit.
func (s *scheme) tableOf(t *tile, w *worker) (*table, error) {
	if t.table != nil && s.tabulated {
		return t.table, nil
	}
	dst := w.spare
	if t.table != nil {
		dst = t.table
	}
	dst.reset()
	var refined [1 + MaxAxes][]float64
	t.table, t.fastest = nil, 0
	for segment := t.first; segment < t.end; segment++ {
		place := s.visit(w, segment)
		for k, array := range s.refined {
			refined[k] = array[place:]
		}
		speed, err := w.tabulate(dst, refined[:len(s.refined)], s.time)
		if err != nil {
			return nil, err
		}
		t.fastest = max(t.fastest, speed)
	}
	if dst.size() <= s.keep {
		t.table = dst
	}
	if t.table == w.spare {
		w.spare = new(table)
	}
	return dst, nil
}

// sweep calls do for every segment, with a worker that holds its options and the slopes of s.now.
// By then s.next holds s.now after diffusing for the time dt.
func (s *scheme) sweep(dt float64, do func(t *tile, w *worker, place int) error) error {
	s.team.Do(len(s.tiles), team.Func(func(worker, i int) {
		if s.run.Live() {
			s.tiles[i].err = s.sweepTile(&s.tiles[i], s.workers[worker], dt, do)
		}
	}))
	if !s.run.Live() {
		return s.run.Stopped(s.run.Reported)
	}
	for i := range s.tiles {
		if s.tiles[i].err != nil {
			return s.tiles[i].err
		}
	}
	s.tabulated = true
	return nil
}

func (s *scheme) sweepTile(t *tile, w *worker, dt float64, do func(t *tile, w *worker, place int) error) error {
	options, err := s.tableOf(t, w)
	if err != nil {
		return err
	}
	rows := len(options.rows) / (t.end - t.first)
	for segment := t.first; segment < t.end && s.run.Live(); segment++ {
		place := s.visit(w, segment)
		w.rows = options.rows[(segment-t.first)*rows:][:rows]
		from, next := s.now[place:], s.next[place:][:wholeVectors(len(w.along))]
		for d := range w.axes {
			w.slopes[d].difference(next, from, s.now, place, s.grid.strides[d], dt*s.grid.spread[d])
			from = next
			for _, trough := range w.troughs {
				if trough.along[d] {
					w.slopes[d].tighten(trough.point, s.now, place+trough.point, s.grid.strides[d])
				}
			}
		}
		if err := do(t, w, place); err != nil {
			return err
		}
	}
	return nil
}

// hold fixes the caller's functions at time t, refines the control for the present J, and returns the longest step
// that is stable. An Euler step with the limiter may cross half a spacing.
func (s *scheme) hold(t float64) (longest float64, err error) {
	s.time, s.tabulated = t, s.tabulated && s.problem.Steady
	if !s.tabulated || s.refined != nil {
		err = s.sweep(0, s.refineSegment)
	}
	fastest := 0.0
	for i := range s.tiles {
		fastest = max(fastest, s.tiles[i].fastest)
	}
	noise := 0.0
	for _, spread := range s.grid.spread {
		noise += 2 * spread
	}
	return eulerSteps / (2*fastest + noise), err
}

func (s *scheme) refineSegment(t *tile, w *worker, _ int) error {
	if s.refined == nil {
		return nil
	}
	split, width := len(w.rows)-len(s.refined), wholeVectors(len(w.along))
	refined := w.rows[split:]
	w.rows, w.values = w.rows[:split], vec.Resize(w.values, s.levels*width)
	w.choose(w.chosen[:width], w.values)
	speed, err := w.refine(refined, width, s.time)
	t.fastest = max(t.fastest, speed)
	return err
}

// step takes s.now back by the time dt.
func (s *scheme) step(dt float64) error {
	dt /= eulerSteps
	euler := func(_ *tile, w *worker, place int) error {
		w.advance(s.next[place:][:wholeVectors(len(w.along))], dt)
		return nil
	}
	for stage := 1; stage <= stages; stage++ {
		if err := s.sweep(dt, euler); err != nil {
			return err
		}
		s.now, s.next = s.next, s.now
		s.grid.extrapolate(s.now)
		switch stage {
		case savedAfter:
			copy(s.saved, s.now)
		case blendedAfter:
			vec.AddScaled(s.saved, s.saved, -1, s.now)
			vec.AddScaled(s.now, s.now, savedWeight, s.saved)
		}
	}
	return nil
}

// refines reports whether some entry of the control has enough levels for a parabola.
func (f *Solution) refines() bool {
	return slices.ContainsFunc(f.problem.Control, func(a Axis) bool { return a.Points >= 3 })
}
