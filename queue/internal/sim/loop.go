package sim

import (
	"math"

	"github.com/stochastic/stochastic/internal/fault"
)

// run handles events until so many customers have entered, or it has run for a while.
// It reports whether there is more to do.
func (e *engine) run(entries int64) bool {
	e.fuel = 1 << 12
	if e.feeds() {
		e.feed(entries)
	}
	for ; e.fuel > 0 && e.entered < entries; e.fuel-- {
		var l *lane
		var now float64
		var who customer
		entering := true
		if e.due < e.earliest {
			e.gap.ready()
			l, now = e.main, e.due
			e.due = now + e.gap.take()
			if e.irregular {
				if e.entrances != nil {
					l = e.entrances.draw(&e.random)
				} else {
					e.due = l.tick()
				}
			}
		} else {
			if e.due == e.earliest && !e.breakTie() {
				return e.rouse()
			}
			next := e.pop()
			l, now, who = &e.lanes[next.lane], next.time, next.customer
			if next.kind == move {
				entering = false
			} else if !e.dispatch(next.kind, l, now, who) {
				continue
			}
		}
		if entering {
			if now > e.closing {
				e.due = math.Inf(1)
				continue
			}
			if l.screened {
				e.enter(l, now)
				continue
			}
			who.id, who.origin, e.entered, e.now = e.entered, uint16(l.index), e.entered+1, now
		}
		switch {
		case l.plain:
		case l.balanced:
			l = &l.site.router.choose(now).lanes[l.class]
		case l.open:
			l.service.ready()
			l.site.node.admit(e.single(l, now, who, l.service.take()))
			continue
		default:
			e.arrive(l, now, who, math.NaN(), entering)
			continue
		}
		for { // through every station that can take the customer ahead of the calendar
			l.service.ready()
			s, service := l.site, l.service.take()
			start := s.start(now)
			leave, wait := start+service, start-now
			s.book(now, leave)
			if l.balanced {
				s.firstCome.count(leave)
				s.router.joined(s, now, service)
			}
			if l.put(wait, service) {
				l.flush()
			}
			if leave > e.watch {
				late, waited := min(service, leave-e.Horizon), math.Ceil(min(wait, 1))
				e.note(&visit{who, l, now, wait, service, late, waited}, leave, Served)
			}
			who.wait, who.service = who.wait+wait, who.service+service
			next := l.next
			if l.ways != nil {
				next = l.ways.draw(&e.random)
			}
			if next == nil {
				if !e.Lone {
					e.exit(leave, who, Served, true)
				}
				break
			}
			if !next.direct {
				e.push(leave, move, next.index, who)
				break
			}
			l, now = next, leave
			e.fuel--
		}
	}
	if len(e.events) > maxPresent {
		e.overflow()
	}
	return e.entered < entries && e.err == nil
}

// dispatch handles an event other than a move, and reports whether it is an arrival from outside.
func (e *engine) dispatch(k kind, l *lane, now float64, who customer) bool {
	switch k {
	case entry:
		e.inviteNext(l, now)
	case alarm:
		l.site.ring(now)
	case retry:
		e.attempt(l, now, who, math.NaN(), false)
	default:
		e.rejoin(now, who, Outcome(k-copyServed))
	}
	return k == entry
}

// breakTie lets the calendar order the next arrival of the main stream. It reports whether there is one.
func (e *engine) breakTie() bool {
	if math.IsInf(e.due, 1) {
		return false
	}
	if !e.merged {
		e.invite(e.main, e.due)
		e.due = math.Inf(1)
	}
	return true
}

// rouse sets the alarms of the lazy stations, which no further arrival will wake. It reports whether there are any.
func (e *engine) rouse() bool {
	for i := range e.sites {
		if s := &e.sites[i]; s.lazy {
			if math.IsInf(e.earliest, 1) {
				e.empty() // Their timers may lie in the calendar's past.
			}
			s.lazy = false
			s.timed.ring(0)
		}
	}
	return !math.IsInf(e.earliest, 1) && e.err == nil
}

// maxPresent bounds the customers that are remembered at once.
const maxPresent = 1 << 24

func (e *engine) overflow() {
	e.stop(fault.Internal.TooLarge("more than %d customers are in the network at time %.6g; is it overloaded?",
		maxPresent, e.now))
}
