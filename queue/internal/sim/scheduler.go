package sim

import "math"

// scheduler is the general node of a station with a line: it takes priorities at many servers, patience, shifts and
// breakdowns. Each customer has one timer, for the end of its service or of its patience.
type scheduler struct {
	supply
	present, busy int
	lines         []classLine // one for all classes under FirstCome
	timers        []*task     // a heap
	spare         *task
}

// classLine is a ring of the customers of a class in order of arrival. Those in service come first.
type classLine struct {
	ends    task
	waiting *task // the first who is not in service, or the ends
}

type task struct {
	visit
	since, left     float64 // when its service last started or stopped, and what remained of it then
	line            *classLine
	previous, next  *task
	timer, patience float64
	place           int // in the heap
	serving         bool
}

func newScheduler(s supply) *scheduler {
	if s.Discipline == FirstCome {
		return &scheduler{supply: s, lines: make([]classLine, 1)}
	}
	return &scheduler{supply: s, lines: make([]classLine, len(s.lanes))}
}

func (s *scheduler) reset() {
	s.restart()
	s.present, s.busy, s.timers = 0, 0, s.timers[:0]
	for k := range s.lines {
		l := &s.lines[k]
		l.ends.previous, l.ends.next, l.waiting = &l.ends, &l.ends, &l.ends
	}
}

// next returns the time of the next timer or change that matters.
func (s *scheduler) next() float64 {
	if len(s.timers) == 0 {
		return math.Inf(1)
	}
	return earlier(s.timers[0].timer, s.change)
}

func (s *scheduler) admit(arrivals []arrival) {
	for i := range arrivals {
		s.take(&arrivals[i])
	}
	s.wake(s.next())
}

func (s *scheduler) take(a *arrival) {
	l, now, who, service := &s.lanes[a.class], a.time, a.customer, a.service
	s.release(now)
	s.skipTo(now)
	t := s.spare
	if t == nil {
		t = new(task)
	}
	s.spare = t.next
	t.customer, t.lane, t.arrival, t.since, t.place = who, l, now, now, len(s.timers)
	t.needed, t.left, t.delay, t.late, t.waited = service, service, 0, 0, 1
	s.timers, s.present = append(s.timers, t), s.present+1
	if s.present > maxPresent {
		s.engine.overflow()
	}
	line := &s.lines[min(l.class, len(s.lines)-1)]
	t.line, t.previous, t.next = line, line.ends.previous, &line.ends
	t.previous.next, line.ends.previous = t, t
	if line.waiting == &line.ends {
		line.waiting = t
	}
	s.hold(t, now)
	s.fill(now)
	if t.serving {
		t.waited = 0
	}
}

// hold starts a customer's wait. Its timer is a little late, so that a server who is free at that instant takes it.
func (s *scheduler) hold(t *task, now float64) {
	deadline := math.Inf(1)
	if s.patience.scale > 0 {
		t.patience = s.patience.time()
		deadline = math.Float64frombits(math.Float64bits(now+t.patience) + sameInstant/2)
	}
	t.serving, t.since = false, now
	s.setTimer(t, deadline)
}

// stop ends a piece of a customer's service.
func (s *scheduler) stop(t *task, now float64) {
	t.late += s.engine.lateness(t.since, now)
	t.left, t.since = t.timer-now, now
}

// displace stops the service of the latest customer of the least urgent class after this one, if there is any.
func (s *scheduler) displace(class int, now float64) bool {
	for k := len(s.lines) - 1; k > class; k-- {
		line := &s.lines[k]
		if t := line.waiting.previous; t != &line.ends {
			line.waiting, s.busy = t, s.busy-1
			s.stop(t, now)
			s.hold(t, now)
			return true
		}
	}
	return false
}

// fill gives the servers to the most urgent customers.
func (s *scheduler) fill(now float64) {
	preempts := s.Discipline == Preemptive
	for k := 0; s.busy < s.present && s.working() > 0 && (preempts || s.busy < s.onDuty); {
		line := &s.lines[k]
		t := line.waiting
		if t == &line.ends {
			k++
			continue
		}
		if s.busy >= s.onDuty && !s.displace(k, now) {
			return
		}
		t.serving, t.delay, t.since = true, t.delay+(now-t.since), now
		line.waiting, s.busy = t.next, s.busy+1
		s.setTimer(t, now+t.left)
	}
}

// suspend puts off every service until the repair that starts now is over.
func (s *scheduler) suspend(now float64) {
	for k := range s.lines {
		line := &s.lines[k]
		for t := line.ends.next; t != line.waiting; t = t.next {
			s.stop(t, now)
			t.delay, t.since = t.delay+(s.flip-now), s.flip
			s.setTimer(t, s.flip+t.left)
		}
	}
}

// release handles every timer and change that is due.
func (s *scheduler) release(now float64) {
	for next := s.next(); due(next, now); next = s.next() {
		at, t := earlier(next, now), s.timers[0]
		if t.serving && due(t.timer, at) || t.timer < s.change {
			s.letGo(t, at)
		} else {
			wasDown := s.down
			s.step()
			if s.down && !wasDown {
				s.suspend(at)
			}
		}
		if !due(s.change, at) { // A server whose shift ends takes nobody.
			s.fill(at)
		}
	}
}

// letGo ends the visit of the customer with the first timer.
func (s *scheduler) letGo(t *task, now float64) {
	last := s.timers[len(s.timers)-1]
	s.timers, s.present = s.timers[:len(s.timers)-1], s.present-1
	if last != t {
		last.place = 0
		s.setTimer(last, last.timer)
	}
	if t.line.waiting == t {
		t.line.waiting = t.next
	}
	t.previous.next, t.next.previous = t.next, t.previous
	outcome := Served
	if t.serving {
		s.stop(t, now)
		s.busy--
	} else {
		t.delay, t.needed, outcome = t.delay+t.patience, max(0, t.needed-t.left), Abandoned
		now = earlier(now, t.since+t.patience)
	}
	t.lane.Waited += t.waited
	s.engine.depart(&t.visit, now, outcome)
	t.next, s.spare = s.spare, t
}

func (s *scheduler) ring(now float64) {
	s.release(now)
	s.wake(s.next())
}

func (s *scheduler) holds(now float64) int {
	s.ring(now)
	return s.present
}

func (s *scheduler) oldest(now float64) float64 {
	for _, t := range s.timers {
		now = min(now, t.arrival)
	}
	return now
}

// setTimer changes a customer's timer, and restores the heap.
func (s *scheduler) setTimer(t *task, timer float64) {
	h, i := s.timers, t.place
	for ; i > 0 && timer < h[(i-1)/2].timer; i = (i - 1) / 2 {
		h[i] = h[(i-1)/2]
		h[i].place = i
	}
	for child := 2*i + 1; child < len(h); child = 2*i + 1 {
		if child+1 < len(h) && h[child+1].timer < h[child].timer {
			child++
		}
		if h[child].timer >= timer {
			break
		}
		h[i], h[child].place, i = h[child], i, child
	}
	h[i], t.place, t.timer = t, i, timer
}
