package sim

import "math"

// A run that ends at a horizon follows its customers past it. What they do there is counted as late, and taken off.
// An interval of the run is kept in the same way: it counts its own arrivals in full, and as late whatever they do
// outside it, less what others do inside it.

// note passes a visit to the caller, and counts it in the intervals and past the horizon.
func (e *engine) note(v *visit, leave float64, outcome Outcome) {
	l := v.lane
	if e.Record != nil {
		e.Record(Visit{e.replication, int(v.id), l.site.index, l.class, v.arrival, leave, v.delay, v.needed, outcome})
	}
	if v.join == 0 && !e.Lone {
		e.noteStage(v.customer, v.arrival, v.delay, v.needed, leave, v.late)
	}
	e.noteTime(&l.tally, int(l.index), v.arrival, v.delay, v.needed, leave, v.late)
	if leave > e.last {
		l.countLate(outcome, 1)
	}
	if v.arrival > e.last {
		l.LateArrived++
	} else if e.Intervals > 0 {
		t := e.noteEnd(int(l.index), v.arrival, v.delay, v.needed, leave, outcome, outcome != Blocked)
		t.Waited += v.waited
	}
}

// lateness returns how much of the time between two instants lies past the horizon.
func (l *Layout) lateness(from, to float64) float64 {
	if to <= l.Horizon {
		return 0
	}
	return to - max(l.Horizon, from)
}

// noteStage counts a stage of a journey: a visit, a fork or a back-off.
func (e *engine) noteStage(who customer, from, wait, service, to, lateService float64) {
	origin := &e.lanes[who.origin]
	e.noteTime(origin.journey, len(e.lanes)+origin.class, from, wait, service, to, lateService)
}

// noteJourney counts the end of one.
func (e *engine) noteJourney(leave float64, who customer, outcome Outcome, admitted bool) {
	origin := &e.lanes[who.origin]
	if leave > e.last {
		origin.journey.countLate(outcome, 1)
	}
	if e.Intervals > 0 && !e.Lone {
		entry := max(0, math.Float64frombits(instant(leave))-who.wait-who.service)
		t := e.noteEnd(len(e.lanes)+origin.class, entry, who.wait, who.service, leave, outcome, admitted)
		t.Waited += waited(who.wait, outcome)
	}
}

// noteTime counts where the time between two instants was spent, for an account whose running count is t.
func (e *engine) noteTime(t *tally, account int, from, wait, service, to, lateService float64) {
	if from > e.last {
		t.LateWait, t.LateService = t.LateWait+wait, t.LateService+service
		return
	}
	if to > e.last {
		lateService = max(0, lateService)
		t.LateWait, t.LateService = t.LateWait+max(0, min(wait, to-e.Horizon-lateService)), t.LateService+lateService
	}
	if e.Intervals == 0 {
		return
	}
	for k := e.intervalOf(from); k <= e.intervalOf(to); k++ {
		start, end := e.Bounds(k)
		own := e.during(k, account)
		own.LateWait -= max(0, min(end, from+wait)-max(start, from))
		own.LateService -= max(0, min(end, to)-max(start, from+wait))
	}
}

// noteEnd counts a visit or a journey in the interval where it began, and returns that count.
func (e *engine) noteEnd(account int, from, wait, service, to float64, outcome Outcome, admitted bool) *tally {
	t := e.during(e.intervalOf(from), account)
	t.end(wait, service, outcome, admitted)
	t.LateWait, t.LateService = t.LateWait+wait, t.LateService+service
	t.countLate(outcome, 1)
	if to <= e.last {
		e.during(e.intervalOf(to), account).countLate(outcome, -1)
	}
	return t
}

func (l *Layout) intervalOf(time float64) int {
	return int(min(math.Float64frombits(instant(time))/l.Interval, float64(l.Intervals-1)))
}

// Bounds returns when an interval starts and ends.
func (l *Layout) Bounds(interval int) (start, end float64) {
	return float64(interval) * l.Interval, min(float64(interval+1)*l.Interval, l.Horizon)
}

func (e *engine) during(interval, account int) *tally {
	return &e.intervals[interval*e.accounts()+account]
}

func (s *Sums) countLate(outcome Outcome, count float64) {
	switch outcome {
	case Served:
		s.LateServed += count
	case Blocked:
		s.LateBlocked += count
	case Abandoned:
		s.LateAbandoned += count
	}
}
