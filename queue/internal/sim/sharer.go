package sim

import "math"

// sharer is the node of processor sharing. Everyone present gets the same work, so on the clock of that work
// a customer's end is known on arrival.
type sharer struct {
	supply
	ends   []sharedEnd // a heap; past its length, up to that of visits, are the visits that are not in use
	visits []visit     // whose delay is the lag on arrival

	// The time of the last event, and the work and the delay of a customer who has been there since the station
	// was last empty.
	changed, work, lag float64
	workAtHorizon      float64
	slowdown           float64 // the time that a unit of work takes
	next               float64 // the time of the next end or change
}

type sharedEnd struct {
	work  uint64 // as bits
	visit int32
}

func (s *sharer) reset() {
	s.restart()
	s.ends, s.next = s.ends[:0], math.Inf(1)
}

// catchUp brings the clocks to now.
func (s *sharer) catchUp(now float64) {
	if horizon := s.engine.Horizon; horizon < now && s.changed <= horizon {
		s.workAtHorizon = s.work + (horizon-s.changed)/s.slowdown
	}
	passed := now - s.changed
	done := passed / s.slowdown
	s.changed, s.work, s.lag = now, s.work+done, s.lag+(passed-done)
}

// foresee sets the speed and the next event.
func (s *sharer) foresee() {
	switch servers := s.working(); {
	case len(s.ends) == 0:
		s.next = math.Inf(1)
	case servers == 0:
		s.slowdown, s.next = math.Inf(1), s.change
	default:
		s.slowdown = float64(max(len(s.ends), servers)) / float64(servers)
		left := later(math.Float64frombits(s.ends[0].work), s.work) - s.work
		s.next = earlier(s.change, s.changed+float64(left*s.slowdown))
	}
}

func (s *sharer) admit(arrivals []arrival) {
	for i := range arrivals {
		s.take(&arrivals[i])
	}
	s.wake(s.next)
}

func (s *sharer) take(a *arrival) {
	now := a.time
	if due(s.next, now) {
		s.release(now)
	}
	if len(s.ends) == 0 {
		s.skipTo(now)
		s.changed, s.work, s.lag = now, 0, 0
	} else {
		s.catchUp(now)
	}
	n := len(s.ends)
	if n == len(s.visits) {
		s.ends, s.visits = append(s.ends, sharedEnd{visit: int32(n)}), append(s.visits, visit{})
		if n > maxPresent {
			s.engine.overflow()
		}
	}
	s.ends = s.ends[:n+1]
	slot := s.ends[n].visit
	v := &s.visits[slot]
	v.customer, v.lane, v.arrival, v.delay, v.needed = a.customer, &s.lanes[a.class], now, s.lag, a.service
	v.waited = float64(1 - below(n, s.working()))
	s.siftUp(sharedEnd{math.Float64bits(s.work + a.service), slot})
	s.foresee()
}

// release lets go of everyone who is due.
func (s *sharer) release(now float64) {
	for due(s.next, now) {
		at := earlier(s.next, now)
		s.catchUp(at)
		first := s.ends[0]
		end := math.Float64frombits(first.work)
		if s.next == s.change && (s.working() == 0 || !due(at+(end-earlier(end, s.work))*s.slowdown, at)) {
			s.step()
		} else {
			s.pop()
			v := &s.visits[first.visit]
			s.work = later(end, s.work)
			v.delay, v.late = s.lag-v.delay, end-s.workAtHorizon
			v.lane.Waited += v.waited
			if e := s.engine; !e.justCounts(at) {
				e.depart(v, at, Served)
			} else if v.lane.put(v.delay, v.needed) {
				v.lane.flush()
			}
		}
		s.foresee()
	}
}

func (s *sharer) ring(now float64) {
	s.release(now)
	s.wake(s.next)
}

func (s *sharer) holds(now float64) int {
	s.ring(now)
	return len(s.ends)
}

func (s *sharer) oldest(now float64) float64 {
	for _, end := range s.ends {
		now = min(now, s.visits[end.visit].arrival)
	}
	return now
}

// siftUp puts an end in the heap, whose last place is free.
func (s *sharer) siftUp(end sharedEnd) {
	h, i := s.ends, uint(len(s.ends)-1)
	for ; i > 0 && end.work < h[(i-1)/2].work; i = (i - 1) / 2 {
		h[i] = h[(i-1)/2]
	}
	h[i] = end
}

func (s *sharer) pop() {
	h, n, i := s.ends, len(s.ends)-1, 0
	first, last := h[0], h[n]
	for child := 1; child < n; child = 2*i + 1 {
		child += int((h[child+1].work - h[child].work) >> 63)
		if h[child].work >= last.work {
			break
		}
		h[i], i = h[child], child
	}
	h[i] = last
	h[n] = first
	s.ends = s.ends[:n]
}
