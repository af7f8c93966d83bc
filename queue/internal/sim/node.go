package sim

import "math"

// node is how a station serves its customers. It passes each finished visit to depart.
type node interface {
	// reset empties the station.
	reset()

	// admit takes one or more arrivals, in order of time. Nothing else happens between them.
	admit(arrivals []arrival)

	// holds returns the number of customers, once those due to leave now have gone.
	holds(now float64) int
}

// timedNode is a node where later events can delay a customer, so that it must wake to let each one go.
type timedNode interface {
	node

	// ring lets go of everyone who is due by now, each at its own time, and sets the next alarm.
	ring(now float64)

	// oldest returns the arrival time of the customer who has been there longest, or now.
	oldest(now float64) float64
}

// site is a station as it runs.
type site struct {
	servers
	*Station
	engine *engine
	index  int
	lanes  []lane // by class
	node   node
	// One of these is the same, and the other is nil.
	timed     timedNode
	firstCome *firstCome
	counts    bool // whether the number of customers matters
	marks     bool // whether the node counts those who find no server, since not only they are delayed

	router   router    // of its group, or nil
	member   int       // its place in that
	reminded *shortest // the router, if that must hear of departures

	// A site is lazy while nothing depends on when it lets its customers go. It then needs no alarm, since it
	// can catch up at the next arrival.
	lazy  bool
	alarm float64

	patience, backoff, batch clock
	replayed                 int     // jobs of the trace
	firsts, asked            float64 // the first attempts and their mean work, if there are Retries
}

func (e *engine) newNode(s *site) {
	ranked := s.Patience.Mean == 0 && s.constant() && len(s.lanes) < maxRanks
	s.counts = s.Capacity > 0 || s.Group != nil && (s.Rule == Shortest || s.Rule == ShorterOfTwo)
	s.marks = !e.settled(s.index)
	switch {
	case e.settled(s.index):
		s.firstCome = newFirstCome(s)
		s.node = s.firstCome
		return
	case s.Discipline == Sharing:
		s.timed = &sharer{supply: e.newSupply(s)}
	case ranked && s.Discipline == Priority:
		s.timed = &nonpreemptive{site: s, pool: servers{count: s.Servers}}
		s.marks = false
	case ranked && s.Servers == 1:
		s.timed = &preemptive{site: s}
	default:
		s.timed = newScheduler(e.newSupply(s))
	}
	s.node = s.timed
}

// wake makes sure that a timed node rings by a time. An alarm that proves early does no harm.
func (s *site) wake(time float64) {
	if !s.lazy && time < s.alarm {
		s.setAlarm(time)
	}
}

func (s *site) setAlarm(time float64) {
	first := s.lanes[0].index
	s.alarm = time
	s.engine.push(time, alarm, first, customer{id: int64(first) - MaxLanes})
	s.remind(time)
}

// remind tells a router that must hear of departures when there may be one.
func (s *site) remind(time float64) {
	if s.reminded != nil {
		s.reminded.remind(s, time)
	}
}

// ring answers an alarm.
func (s *site) ring(now float64) {
	if math.Float64bits(s.alarm) <= instant(now) {
		s.alarm = math.Inf(1)
		s.timed.ring(now)
	}
}

// due reports whether a time has come by now.
func due(time, now float64) bool { return math.Float64bits(time) <= instant(now) }

// crowd returns a number of customers, or Infinite if they fill the station.
func (s *site) crowd(n int) int {
	if uint(n) > uint(s.Capacity-1) { // With no Capacity, this is never so.
		return Infinite
	}
	return n
}

// fifo is a first-in, first-out queue in a ring.
type fifo[T any] struct {
	items      []T // a power of two of them
	head, tail uint
}

func (f *fifo[T]) len() int     { return int(f.tail - f.head) }
func (f *fifo[T]) at(k uint) *T { return &f.items[k&uint(len(f.items)-1)] }
func (f *fifo[T]) first() *T    { return f.at(f.head) }
func (f *fifo[T]) full() bool   { return f.len() == len(f.items) }

// add returns the place of a new last item. The queue must not be full.
func (f *fifo[T]) add() *T {
	f.tail++
	return f.at(f.tail - 1)
}

func (f *fifo[T]) grow() {
	old := *f
	f.items = make([]T, max(8, 2*len(old.items)))
	for k := f.head; k != f.tail; k++ {
		*f.at(k) = *old.at(k)
	}
}
