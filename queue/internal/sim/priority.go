package sim

import "math"

// nonpreemptive is the node of constant servers with priorities, whose customers never give up. It is a first-come
// station that takes its customers in another order, and settles each visit when the service starts.
type nonpreemptive struct {
	*site
	ranks
	pool    servers // Those of the site are for its router.
	leaving times   // of those in service, if the site counts them
}

func (n *nonpreemptive) reset() {
	n.empty(len(n.lanes))
	n.pool.release()
	n.leaving = n.leaving[:0]
}

func (n *nonpreemptive) admit(arrivals []arrival) {
	n.add(arrivals)
	if n.present > maxPresent {
		n.engine.overflow()
	}
	n.ring(arrivals[len(arrivals)-1].time)
}

func (n *nonpreemptive) ring(now float64) {
	for n.present > 0 {
		free := math.Float64frombits(n.pool.free[0])
		if !due(free, now) {
			n.wake(free)
			return
		}
		free = earlier(free, now)
		class := choose(n.lines, free)
		a, l := &n.table[class].first.arrival, &n.lanes[class]
		n.drop(&n.table[class])
		start := later(a.time, free)
		wait, leave := start-a.time, start+a.service
		n.pool.book(start, leave)
		if n.counts {
			n.leaving.push(leave)
			n.remind(leave)
		}
		if e := n.engine; !e.justCounts(leave) {
			e.settle(l, a, wait, a.service, leave, Served)
		} else if l.put(wait, a.service) {
			l.flush()
		}
	}
}

func (n *nonpreemptive) holds(now float64) int {
	n.ring(now)
	for len(n.leaving) > 0 && n.leaving[0] <= instant(now) {
		n.leaving.pop()
	}
	return n.present + len(n.leaving)
}

// preemptive is the node of one constant server with preemptive-resume priorities, whose customers never give up.
type preemptive struct {
	*site
	ranks
	since    float64 // when the last turn of service ended
	intruder uint64  // the order of the arrival that ended it, or nobody
}

func (p *preemptive) reset() {
	p.empty(len(p.lanes))
	p.since, p.intruder = 0, nobody
}

func (p *preemptive) admit(arrivals []arrival) {
	p.add(arrivals)
	if p.present > maxPresent {
		p.engine.overflow()
	}
	p.ring(arrivals[len(arrivals)-1].time)
}

func (p *preemptive) ring(now float64) {
	for p.present > 0 {
		class := choose(p.lines, p.since)
		if p.intruder != nobody {
			class = p.intruder % maxRanks
		}
		line := &p.table[class]
		a, past, rival := &line.first.arrival, &line.progress, p.table[line.rival%maxRanks].first
		start := later(a.time, p.since)
		end, delayed := start+(a.service-past.done), (math.Float64bits(a.time)-math.Float64bits(start))>>63
		if math.Float64bits(end) > rival.instant {
			p.since, p.intruder = rival.time, rival.order
			past.done, past.prompt = past.done+(later(p.since, start)-start), past.prompt|(1-delayed)
			past.late += p.engine.lateness(start, p.since)
			continue
		}
		if !due(end, now) {
			p.wake(end)
			return
		}
		l, end := &p.lanes[class], earlier(end, now)
		wait, waited := start-earlier(start, a.time+past.done), float64(int64(delayed&^past.prompt))
		late := past.late
		l.Waited += waited
		*past, p.since, p.intruder = progress{}, end, nobody
		p.drop(line)
		if e := p.engine; !e.justCounts(end) {
			e.depart(&visit{a.customer, l, a.time, wait, a.service, late + e.lateness(start, end), waited}, end, Served)
		} else if l.put(wait, a.service) {
			l.flush()
		}
	}
}

func (p *preemptive) holds(now float64) int {
	p.ring(now)
	return p.present
}
