package sim

import "math"

// Visit is one visit of a customer to a station.
type Visit struct {
	Replication, Customer, Station, Class int
	Arrival, Departure, Wait, Service     float64
	Outcome                               Outcome
}

// Outcome is how a visit ends.
type Outcome int

// The outcomes, numbered as in package queue.
const (
	Served Outcome = iota
	Blocked
	Abandoned
)

// arrival is a customer who comes to a station, and needs so much service.
type arrival struct {
	time, service float64
	customer
	class int
}

// single returns a block of one arrival.
func (e *engine) single(l *lane, now float64, who customer, service float64) []arrival {
	a := &e.block[0]
	a.time, a.service, a.customer, a.class = now, service, who, l.class
	return e.block[:1]
}

// visit is what a node knows of one.
type visit struct {
	customer
	lane                   *lane
	arrival, delay, needed float64 // Once it is over, needed is the service that it got.
	late                   float64 // the part of that past the horizon
	waited                 float64 // 1 if it found no server, or 0
}

// waited returns 1 for a customer who found no server, even if it gave up at once, and otherwise 0.
func waited(wait float64, outcome Outcome) float64 {
	if wait > 0 || outcome == Abandoned {
		return 1
	}
	return 0
}

// arrive takes a customer to a lane that is not plain. The service is drawn if it is NaN.
func (e *engine) arrive(l *lane, now float64, who customer, service float64, entering bool) {
	if l.site.Fork != nil {
		e.split(l, now, who, service)
	} else {
		e.attempt(l, now, who, service, entering)
	}
}

// attempt offers a customer, or a copy of one, to a station or its group.
func (e *engine) attempt(l *lane, now float64, who customer, service float64, entering bool) {
	s := l.site
	if s.router != nil {
		s = s.router.choose(now)
		l = &s.lanes[l.class]
	}
	if math.IsNaN(service) {
		l.service.ready()
		service = l.service.take()
	}
	if who.tries > 0 {
		l.Repeats++
	} else if s.Retries > 0 {
		s.firsts, s.asked = s.firsts+1, s.asked+s.Classes[l.class].Service.Mean
	}
	if s.Capacity > 0 && s.node.holds(now) >= s.Capacity {
		l.Blocked++
		if now > e.watch {
			e.note(&visit{customer: who, lane: l, arrival: now}, now, Blocked)
		}
		e.fail(l, now, who, Blocked, entering)
		return
	}
	s.node.admit(e.single(l, now, who, service))
	if s.router != nil {
		s.router.joined(s, now, service)
	}
}

// justCounts reports whether depart would only count a customer who is served at this time. A node may then do that.
func (e *engine) justCounts(leave float64) bool { return e.Lone && leave <= e.watch }

// settle is depart for a visit whose service, if it had any, came in one piece at its end.
func (e *engine) settle(l *lane, a *arrival, wait, service, leave float64, outcome Outcome) {
	var v visit
	v.customer, v.lane, v.arrival, v.delay, v.needed = a.customer, l, a.time, wait, service
	if leave > e.watch {
		v.late, v.waited = min(service, leave-e.Horizon), waited(wait, outcome)
	}
	e.depart(&v, leave, outcome)
}

// depart counts the visit of an admitted customer, and sends it on.
func (e *engine) depart(v *visit, leave float64, outcome Outcome) {
	l := v.lane
	if l.put(v.delay, v.needed) {
		l.flush()
	}
	if leave > e.watch {
		e.note(v, leave, outcome)
	}
	if outcome == Abandoned {
		l.Abandoned++
	}
	if e.Lone {
		if outcome == Abandoned {
			l.lose(v.delay, v.needed)
		}
		return
	}
	who := v.customer
	who.wait, who.service = who.wait+v.delay, who.service+v.needed
	switch {
	case outcome != Served:
		e.fail(l, leave, who, outcome, false)
	case who.join != 0:
		e.push(leave, copyServed, l.index, who)
	default:
		who.tries = 0
		e.proceed(l, leave, who)
	}
}

// proceed sends on a customer who has been served.
func (e *engine) proceed(l *lane, now float64, who customer) {
	if l.becomes != nil {
		l = l.becomes.draw(&e.random)
	}
	next := l.next
	if l.ways != nil {
		next = l.ways.draw(&e.random)
	}
	if next == nil {
		e.exit(now, who, Served, true)
	} else {
		e.push(now, move, next.index, who)
	}
}

// exit ends a journey, and frees its source.
func (e *engine) exit(time float64, who customer, outcome Outcome, admitted bool) {
	origin := &e.lanes[who.origin]
	j := origin.journey
	if outcome != Served {
		j.end(who.wait, who.service, outcome, admitted)
		if who.wait == 0 {
			j.Waited += waited(0, outcome)
		}
	} else if j.put(who.wait, who.service) {
		j.flush()
	}
	if time > e.watch {
		e.noteJourney(time, who, outcome, admitted)
	}
	if e.Returns && (e.Populations != nil || origin.site.Sources > 0) {
		e.invite(origin, time+origin.gap.time())
	}
}
