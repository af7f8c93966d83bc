// Package packed runs checkerboard sweeps of square and cubic Ising tori, with
// one bit for each spin.
//
// layout.go says which bit, rule.go how a spin is decided, and kernel.go holds the
// Go twins of the vector code that _asm generates.
package packed

import (
	"github.com/stochastic/stochastic/internal/rng"
	"github.com/stochastic/stochastic/internal/team"
)

const (
	maxDegree = 6

	// maxRun is the most words that one kernel call takes. Its data fits the L1 cache.
	maxRun = 512

	// A strip has at least stripWords words of each colour, a few microseconds' work,
	// and the strips' random state stays small beside the spins.
	stripWords = 2048
	maxStrips  = 1024
)

// Lattice is the state of a torus: its spins and its random streams.
type Lattice struct {
	layout
	sites   int
	degree  int
	words   []uint64            // 1 is up; bits that hold no site are 0
	signs   [maxDegree][]uint64 // laid out as words: 1 where the bond to that neighbour is negated
	runs    int                 // runs in half a row
	streams []stripStreams      // one for each strip
	workers []*scratch
	sweep   sweepTask
	census  censusTask
}

// stripStreams is the random state of a strip. The strips depend only on the size, so
// the number of workers has no effect on the result.
type stripStreams struct {
	Lanes  rng.Lanes
	Single rng.SFC64 // for late draws and the shortest runs
	_      [3]uint64 // fills the cache line
}

// New returns a torus of two or three sides, each at least 2, with all spins down.
func New(dims []int, key rng.Key) *Lattice {
	l := &Lattice{layout: newLayout(dims), sites: 1, degree: 2 * len(dims)}
	for _, side := range dims {
		l.sites *= side
	}
	l.words = l.newPlane()
	l.runs = ceilDiv(l.columns/2, maxRun)
	l.streams = make([]stripStreams, max(1, min(l.rows*(l.columns/2)/stripWords, maxStrips)))
	for i := range l.streams {
		strip := key.Child(uint64(i))
		l.streams[i] = stripStreams{Lanes: rng.NewLanes(strip), Single: rng.New(strip)}
	}
	l.workers = []*scratch{newScratch()}
	l.sweep.Lattice = l
	l.census = censusTask{l, make([]Census, len(l.streams))}
	return l
}

// newPlane returns a bit for each site, with room for a kernel to read past the last.
func (l *Lattice) newPlane() []uint64 { return make([]uint64, l.rows*l.rowStride+maxRun) }

// Pieces returns how many workers a sweep can use.
func (l *Lattice) Pieces() int { return len(l.streams) }

// Words calls f on each word of the random state.
func (l *Lattice) Words(f func(*uint64)) {
	for i := range l.streams {
		l.streams[i].Lanes.Words(f)
		l.streams[i].Single.Words(f)
	}
}

// do runs task on every strip.
func (l *Lattice) do(t *team.Team, task team.Task) {
	for len(l.workers) < t.Size() {
		l.workers = append(l.workers, newScratch())
	}
	t.Do(len(l.streams), task)
}

// cursor walks through the runs of a strip.
type cursor struct {
	place
	from, to int // the run's words, counted within half a row
	left     int // runs that remain
}

// start puts c just before the first run of a strip.
func (l *Lattice) start(c *cursor, strip int) {
	first, end := 0, l.rows*l.runs
	if n := int64(len(l.streams)); n > 1 {
		first, end = int(int64(end)*int64(strip)/n), int(int64(end)*int64(strip+1)/n)
	}
	l.locate(&c.place, first/l.runs)
	c.to, c.left = first%l.runs*maxRun, end-first
}

// advance moves c to the next run and reports whether there is one.
func (l *Lattice) advance(c *cursor) bool {
	if c.left == 0 {
		return false
	}
	if c.to == l.columns/2 {
		l.locate(&c.place, c.row+1)
		c.to = 0
	}
	c.from, c.to, c.left = c.to, min(c.to+maxRun, l.columns/2), c.left-1
	return true
}

// Sweep updates every spin once: one colour and then the other. An odd side has
// no two-colouring, so the sites along its seam follow the rest of their colour.
func (l *Lattice) Sweep(t *team.Team, r *Rule) {
	seams := 0
	for i := range l.folds {
		if l.folds[i].hasSeam() {
			seams = 1
		}
	}
	l.sweep.rule = r
	for colour := range 2 {
		for seam := range seams + 1 {
			l.sweep.colour, l.sweep.seam = colour, seam
			l.do(t, &l.sweep)
		}
	}
}

// sweepTask updates the half rows of one colour that are on, or off, a seam.
// None of them neighbours another, so they can run in any order.
type sweepTask struct {
	*Lattice
	rule         *Rule
	colour, seam int
}

func (t *sweepTask) Run(worker, strip int) {
	l, s, streams := t.Lattice, t.workers[worker], &t.streams[strip]
	var c cursor
	var r run
	for l.start(&c, strip); l.advance(&c); {
		if c.seam != t.seam {
			continue
		}
		odd := c.parity ^ t.colour
		l.aim(&r, s, &c.place, 2*c.from+odd, c.to-c.from, true)
		r.update(t.rule, streams, s)
		if odd == 0 && c.from == 0 {
			if l.columns%2 == 1 {
				l.aim(&r, s, &c.place, l.columns-1, 1, true)
				r.update(t.rule, streams, s)
			}
			l.copyEvenEdge(c.row)
		} else if odd == 1 && 2*c.to == l.columns {
			l.copyLastColumn(c.row)
		}
	}
}

// copyEvenEdge refreshes the one copy of an even column that a row holds.
func (l *Lattice) copyEvenEdge(row int) {
	if l.columns%2 == 1 {
		l.copyLastColumn(row)
	} else {
		l.words[l.column(row, l.columns)] = l.words[l.column(row, 0)]
	}
}

func (l *Lattice) copyLastColumn(row int) {
	l.words[l.column(row, -1)] = l.words[l.column(row, l.columns-1)]
}

// Census holds the counts that give the energy and the magnetisation.
type Census struct {
	Up     int64 // spins that are +1
	Broken int64 // bonds whose spins differ or, if the bond is negated, agree
}

// Census counts the whole torus.
func (l *Lattice) Census(t *team.Team) Census {
	l.do(t, &l.census)
	var total Census
	for _, c := range l.census.strips {
		total.Up += c.Up
		total.Broken += c.Broken
	}
	return total
}

type censusTask struct {
	*Lattice
	strips []Census
}

func (t *censusTask) Run(worker, strip int) {
	l, s := t.Lattice, t.workers[worker]
	var total Census
	var c cursor
	var r run
	add := func(x, n int) {
		l.aim(&r, s, &c.place, x, n, false)
		up, broken := count(&r, l.degree)
		total.Up += int64(up)
		total.Broken += int64(broken)
	}
	for l.start(&c, strip); l.advance(&c); {
		add(2*c.from, c.to-c.from)
		add(2*c.from+1, c.to-c.from)
		if c.from == 0 && l.columns%2 == 1 {
			add(l.columns-1, 1)
		}
	}
	t.strips[strip] = total
}
