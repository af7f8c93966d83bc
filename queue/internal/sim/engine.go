package sim

import (
	"math"

	"github.com/stochastic/stochastic/internal/alias"
	"github.com/stochastic/stochastic/internal/rng"
	"github.com/stochastic/stochastic/internal/watch"
)

// engine is the state of one replication. Its events carry customers from node to node, through the
// routers of groups and the joins of forks.
type engine struct {
	*Layout
	calendar
	handle    *watch.Run
	sites     []site
	lanes     []lane  // by station, then class
	journeys  []tally // by class of entry
	intervals []tally // by interval, then account
	routers   []router

	joins       []join
	unusedJoins []int32

	// The main stream of arrivals skips the calendar.
	main      *lane   // where it enters, unless it has several entrances
	entrances *choice // or nil
	merged    bool    // whether it is all the Poisson streams
	irregular bool    // whether it has several entrances or fixed gaps
	gap       clock
	due       float64 // the time of its next arrival

	now     float64 // the time of the last entry
	entered int64
	closing float64 // nobody enters after this
	fuel    int     // the visits left before run returns
	watch   float64 // what ends after this is noted

	random       rng.Stream // for choices
	draws        []*draws
	known        map[drawsKey]*draws
	longestBlock int
	builder      alias.Builder
	replication  int
	err          error

	block [blockLength]arrival // that a node is taking
}

// lane is one class at one station.
type lane struct {
	plain, direct bool // as in layout
	balanced      bool // whether its station, and the rest of its group, would be plain if they were alone
	open          bool // whether every arrival goes straight to the node
	renews        bool // whether each arrival from outside leads to the next
	screened      bool // whether those arrivals go through enter
	index         int32
	site          *site
	service, gap  clock
	next          *lane   // the only way on, or nil to leave, if there is no choice
	ways          *choice // or nil
	journey       *tally
	class         int
	becomes       *choice // of the lane at this station whose ways a served customer takes, or nil

	period, first, ticks float64 // of a stream with fixed gaps: their length, its first arrival, and those since
	tally
}

// choice draws one of several lanes.
type choice struct {
	cells []alias.Cell
	lanes []*lane
}

const choiceMask alias.Mask = 2*MaxLanes - 1

// newChoice returns the first lane, and a choice if there are several.
func (e *engine) newChoice(lanes []*lane, p []float64) (*lane, *choice) {
	switch len(lanes) {
	case 0:
		return nil, nil
	case 1:
		return lanes[0], nil
	}
	c := &choice{make([]alias.Cell, len(lanes)), lanes}
	e.builder.Fill(c.cells, p, alias.Indices(len(lanes)), choiceMask)
	return lanes[0], c
}

func (c *choice) draw(random *rng.Stream) *lane { return c.pick(random.Uint64()) }

func (c *choice) pick(word uint64) *lane {
	cell, fraction := alias.Pick(word, len(c.cells))
	return c.lanes[c.cells[cell].Choose(fraction, cell, choiceMask)]
}

// newEngine returns an engine that is whole only if the run is still live.
func newEngine(run *watch.Run, l *Layout) *engine {
	classes := len(l.Routes)
	e := &engine{
		Layout: l, calendar: newCalendar(l.EventRate, l.pending), handle: run, sites: make([]site, len(l.Stations)),
		lanes: make([]lane, len(l.Stations)*classes), journeys: make([]tally, classes),
		intervals: make([]tally, l.Intervals*l.accounts()), known: map[drawsKey]*draws{},
	}
	for r := gaps; r <= outages; r++ { // Their keys must not depend on the kinds of node.
		e.clockOf(Timing{}, r)
	}
	for k := range e.journeys {
		e.journeys[k].setBins(l.Bins[len(l.Stations)])
	}
	for k := range e.intervals {
		e.intervals[k].setBins(l.IntervalBins[k%l.accounts()/classes])
	}
	for i, given := range l.Stations {
		s := &e.sites[i]
		*s = site{
			servers: servers{count: given.Servers}, Station: given, engine: e, index: i,
			lanes: e.lanes[i*classes : (i+1)*classes], patience: e.clockOf(given.Patience, delays),
			backoff: e.clockOf(given.Backoff, delays), batch: e.clockOf(given.Batch, gaps),
		}
		s.free = s.only[:0]
		e.newNode(s)
		for k := range classes {
			if !run.Live() {
				return e
			}
			e.newLane(s, k)
		}
	}
	for i, s := range l.Stations {
		if len(s.Group) > 0 && s.Group[0] == i {
			e.routers = append(e.routers, e.newRouter(s.Group))
		}
	}
	e.chooseMain()
	e.longestBlock = max(256, min(1024, 1<<17/len(e.draws)))
	return e
}

func (e *engine) newLane(s *site, class int) {
	l, c := &s.lanes[class], s.Classes[class]
	*l = lane{
		plain: e.Plain(s.index), direct: e.direct[s.index], renews: s.Sources == 0 && c.Gap.Mean > 0,
		screened: s.screened(), index: int32(s.index*len(s.lanes) + class), site: s, class: class,
		journey: &e.journeys[class], service: e.clockOf(c.Service, services), gap: e.clockOf(c.Gap, gaps),
	}
	l.open = s.Group == nil && s.Fork == nil && s.Capacity == 0 && s.Retries == 0
	if l.renews && c.Gap.Fixed {
		l.period = c.Gap.Mean
	}
	l.setBins(e.Bins[s.index])
	to, p := e.Routes[class].Row(s.index)
	ways := make([]*lane, len(to))
	for k, j := range to {
		if int(j) < len(e.sites) {
			ways[k] = &e.lanes[int(j)*len(s.lanes)+class]
		}
	}
	l.next, l.ways = e.newChoice(ways, p)
	if s.Changes == nil {
		return
	}
	to, p = s.Changes.Row(class)
	l.becomes = &choice{make([]alias.Cell, len(to)), make([]*lane, len(to))}
	for k, j := range to {
		l.becomes.lanes[k] = &s.lanes[j]
	}
	e.builder.Fill(l.becomes.cells, p, alias.Indices(len(to)), choiceMask)
}

// seed starts the random streams.
func (e *engine) seed(key rng.Key) {
	keys := rng.New(key)
	e.random = rng.Open(&keys, math.MaxInt)
	for _, d := range e.draws {
		d.seed(rng.KeyFrom(&keys))
	}
}

// closeStreams gives up the memory of the random streams.
func (e *engine) closeStreams() {
	e.random.Close()
	for _, d := range e.draws {
		d.stream.Close()
	}
}

// begin empties the network, and schedules the first arrivals.
func (e *engine) begin(replication int) {
	e.empty()
	e.replication, e.now, e.due, e.entered, e.closing, e.watch = replication, 0, math.Inf(1), 0, e.last, e.last
	e.joins, e.unusedJoins = e.joins[:0], e.unusedJoins[:0]
	if e.Record != nil || e.Intervals > 0 {
		e.watch = -1
	}
	for i := range e.sites {
		s := &e.sites[i]
		s.lazy, s.alarm, s.replayed, s.firsts, s.asked = e.lazy[i], math.Inf(1), 0, 0, 0
		s.release()
		s.node.reset()
	}
	for _, r := range e.routers {
		r.reset()
	}
	e.inviteFirst()
}

func (e *engine) stop(err error) {
	e.fuel = 0
	if e.err == nil {
		e.err = err
	}
}
