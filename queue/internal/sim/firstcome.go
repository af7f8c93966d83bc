package sim

import "math"

// firstCome is the node of a station whose constant servers work in order of arrival. It settles each visit on
// arrival. Where it has nothing else to do, the lanes are plain, and the event loop does the same in line.
type firstCome struct {
	*site
	inOrder bool // whether they leave in order of arrival

	// When each leaves, as bits: in the line if that is in order, and otherwise in the heap.
	line fifo[uint64]
	heap times
}

func newFirstCome(s *site) *firstCome {
	return &firstCome{site: s, inOrder: s.Servers == 1 && s.Patience.Mean == 0}
}

// never follows the last time of the line.
const never = 0x7ff << 52 // +Inf

func (f *firstCome) reset() {
	f.line.head, f.heap = f.line.tail, f.heap[:0]
	if f.line.full() {
		f.line.grow()
	}
	*f.line.first() = never
}

func (f *firstCome) admit(arrivals []arrival) {
	s := f.site
	for i := range arrivals {
		a := &arrivals[i]
		l, now, start := &s.lanes[a.class], a.time, s.start(a.time)
		if s.patience.scale > 0 {
			// Everyone draws, so that a customer's patience is the same at any number of servers.
			s.patience.ready()
			if patience := s.patience.take(); !due(start, now+patience) {
				f.abandon(l, a, patience)
				continue
			}
		}
		wait, leave := start-now, start+a.service
		s.book(now, leave)
		if s.counts {
			f.count(leave)
		}
		if e := s.engine; !e.justCounts(leave) {
			e.settle(l, a, wait, a.service, leave, Served)
		} else if l.put(wait, a.service) {
			l.flush()
		}
	}
}

func (f *firstCome) abandon(l *lane, a *arrival, wait float64) {
	if wait == 0 {
		l.Waited++ // The customer found no server, though the histogram of waits will not show it.
	}
	f.count(a.time + wait)
	f.engine.settle(l, a, wait, 0, a.time+wait, Abandoned)
}

// count remembers a customer until it leaves.
func (f *firstCome) count(leave float64) {
	switch {
	case !f.counts:
		return
	case f.inOrder:
		*f.line.add() = math.Float64bits(leave)
		if f.line.full() {
			f.line.grow()
		}
		*f.line.at(f.line.tail) = never
	default:
		f.heap.push(leave)
	}
	if f.line.len()+len(f.heap) > maxPresent {
		f.engine.overflow()
	}
	f.remind(leave)
}

func (f *firstCome) holds(now float64) int {
	// Seldom have more than two gone since the last look, and those take no branch.
	last, sure, head := instant(now), math.Float64bits(now)+1, f.line.head
	head += uint((*f.line.at(head) - sure) >> 63)
	head += uint((*f.line.at(head) - sure) >> 63)
	f.line.head = head
	if *f.line.at(head) > last && len(f.heap) == 0 {
		return f.line.len()
	}
	return f.release(now)
}

// release is holds for any number who have gone.
func (f *firstCome) release(now float64) int {
	last := instant(now)
	for *f.line.first() <= last {
		if drifted(*f.line.first(), now) {
			f.bringForward(*f.line.first(), now)
		}
		f.line.head++
	}
	for len(f.heap) > 0 && f.heap[0] <= last {
		if drifted(f.heap[0], now) {
			f.bringForward(f.heap[0], now)
		}
		f.heap.pop()
	}
	return f.line.len() + len(f.heap)
}

// drifted reports whether a time that counts as now is well on its way to counting as later.
// Over a long busy period, roundings would add up and part times that should be one.
func drifted(time uint64, now float64) bool {
	return time > math.Float64bits(now)+sameInstant/4
}

// bringForward moves every time by as much as makes one of them now.
func (f *firstCome) bringForward(time uint64, now float64) {
	drift := math.Float64frombits(time) - now
	for _, all := range []times{f.line.items, f.heap, f.free} {
		all.bringForward(drift)
	}
}
