package queue

import (
	"math"
	"reflect"

	"github.com/stochastic/stochastic/internal/alias"
	"github.com/stochastic/stochastic/internal/rng"
)

// engine is the state of one replication. Its events are the arrivals at stations, and the
// alarms of those that are not first come first served.
type engine struct {
	*layout
	calendar
	sites    []site
	lanes    []lane  // by station, then class
	journeys []tally // by class

	main    *lane   // the busiest way in, which skips the calendar
	due     float64 // the time of its next arrival
	now     float64 // the time of the last entry
	entered int64
	closing float64 // nobody enters after this
	fuel    int     // the visits left before run returns
	watch   float64 // visits that end after this go through note

	random       rng.Stream
	source       rng.SFC64 // for the laws
	exponential  *draws
	laws         []*draws
	longestBlock int
	replication  int
	err          error
}

// site is a station as it runs.
type site struct {
	servers
	*station
	index     int
	present   times      // when each customer leaves, if the number matters
	scheduler *scheduler // unless it is first come first served
	group     []*site
	replayed  int // jobs of the trace
}

// lane is one class at one station.
type lane struct {
	plain, direct bool // as in layout
	renews        bool // whether each arrival from outside leads to the next
	index         int32
	site          *site
	service, gap  clock
	next          *lane // the only way on, or nil to leave, if there is no choice
	choices       []alias.Cell
	ways          []*lane
	journey       *tally
	tally
	class int
}

func newEngine(l *layout) *engine {
	classes := len(l.routes)
	e := &engine{layout: l, calendar: newCalendar(l.eventRate, l.pending), sites: make([]site, len(l.stations)), lanes: make([]lane, len(l.stations)*classes), journeys: make([]tally, classes)}
	e.exponential = &draws{engine: e}
	known := map[Law]*draws{}
	clockOf := func(t timing) clock {
		if t.exponential {
			return clock{e.exponential, t.mean}
		}
		scale := 1.0
		if s, ok := t.law.(scaled); ok {
			t.law, scale = s.Law, s.factor
		}
		hashable := reflect.ValueOf(t.law).Comparable()
		if hashable && known[t.law] != nil {
			return clock{known[t.law], scale}
		}
		d := &draws{law: t.law, engine: e}
		if e.laws = append(e.laws, d); hashable {
			known[t.law] = d
		}
		return clock{d, scale}
	}
	for k := range e.journeys {
		e.journeys[k].waits.binning, e.journeys[k].sojourns.binning = l.bins[len(l.stations)][0], l.bins[len(l.stations)][1]
	}
	var builder alias.Builder
	for i, s := range l.stations {
		e.sites[i] = site{servers: servers{count: s.Servers}, station: s, index: i}
		site := &e.sites[i]
		site.free = site.only[:0]
		if !l.firstCome(i) {
			site.scheduler = &scheduler{engine: e, site: site, lines: make([]classLine, classes)}
		}
		for k := range classes {
			ln := &e.lanes[i*classes+k]
			*ln = lane{plain: l.plain(i), direct: l.direct[i], index: int32(i*classes + k), site: site, class: k, journey: &e.journeys[k],
				service: clockOf(s.class(k).service), gap: clockOf(s.class(k).arrival)}
			ln.renews = s.Sources == 0 && s.class(k).arrival.rate > 0
			ln.waits.binning, ln.sojourns.binning = l.bins[i][0], l.bins[i][1]
			e.connect(ln, &builder)
			if ln.renews && (e.main == nil || s.outside(k) > e.main.site.outside(e.main.class)) {
				e.main = ln
			}
		}
	}
	for i, group := range l.groups {
		if len(group) > 0 && group[0] == i {
			sites := make([]*site, len(group))
			for k, j := range group {
				sites[k], e.sites[j].group = &e.sites[j], sites
			}
		}
	}
	e.longestBlock = max(256, min(2048, 1<<17/(1+len(e.laws))))
	return e
}

// connect sets the ways on from a lane.
func (e *engine) connect(l *lane, builder *alias.Builder) {
	to, p := e.routes[l.class].Row(l.site.index)
	ways := make([]*lane, len(to))
	for k, j := range to {
		if int(j) < len(e.sites) {
			ways[k] = &e.lanes[int(j)*len(e.routes)+l.class]
		}
	}
	if l.next = ways[0]; len(ways) > 1 {
		l.ways, l.choices = ways, make([]alias.Cell, len(ways))
		builder.Fill(l.choices, p, alias.Indices(len(ways)), wayMask)
	}
}

const wayMask alias.Mask = 2*maxLanes - 1

// seed starts the random streams.
func (e *engine) seed(key rng.Key) {
	e.source = rng.New(key)
	e.random.Close()
	e.random = rng.Open(&e.source, math.MaxInt)
	for _, d := range append(e.laws, e.exponential) {
		d.values = nil
	}
}

// begin empties the network, and schedules the first arrivals.
func (e *engine) begin(replication int) {
	e.empty()
	e.replication, e.now, e.due, e.entered, e.closing, e.watch = replication, 0, math.Inf(1), 0, e.horizon, e.horizon
	if e.record != nil {
		e.watch = -1
	}
	for i := range e.sites {
		s := &e.sites[i]
		if s.present, s.replayed = s.present[:0], 0; s.scheduler != nil {
			s.scheduler.reset()
		} else {
			s.release()
		}
		for k := range e.routes {
			if l := &e.lanes[i*len(e.routes)+k]; l == e.main {
				e.due = l.gap.time()
			} else if s.class(k).arrival.rate > 0 {
				for range max(1, s.Sources) {
					e.invite(l, l.gap.time())
				}
			}
		}
		e.inviteJob(s)
	}
	for range e.population {
		e.invite(&e.lanes[0], 0)
	}
}

// invite schedules an arrival from outside.
func (e *engine) invite(l *lane, time float64) {
	e.push(time, l.index, customer{id: newcomer + int64(l.index)})
}

func (e *engine) inviteJob(s *site) {
	if s.replayed < len(s.Trace) {
		job := s.Trace[s.replayed]
		e.invite(&e.lanes[s.index*len(e.routes)+job.Class], math.Abs(job.Time)) // not −0
	}
}

func (e *engine) stop(err error) {
	if e.fuel = 0; e.err == nil {
		e.err = err
	}
}
