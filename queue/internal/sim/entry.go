package sim

import (
	"math"

	"github.com/stochastic/stochastic/internal/fault"
	"github.com/stochastic/stochastic/internal/rng"
)

// chooseMain picks the arrivals that skip the calendar: all the Poisson streams, merged into one, or else the
// busiest other stream.
func (e *engine) chooseMain() {
	var poisson []*lane
	var rates []float64
	var total, busiest float64
	shared := map[*lane]int{} // Plain streams into one group are one stream.
	for i := range e.lanes {
		l := &e.lanes[i]
		if !l.renews {
			continue
		}
		s, gap := l.site, l.site.Classes[l.class].Gap
		if 1/gap.Mean > busiest {
			e.main, e.gap, busiest = l, l.gap, 1/gap.Mean
		}
		if gap.Law != nil {
			continue
		}
		if s.Group != nil && s.Fork == nil && !l.screened && !e.Returns {
			l = &e.sites[s.Group[0]].lanes[l.class]
			if l.screened {
				l = &e.lanes[i]
			}
		}
		if _, known := shared[l]; !known {
			shared[l], poisson, rates = len(poisson), append(poisson, l), append(rates, 0)
		}
		rates[shared[l]] += 1 / gap.Mean
		total += 1 / gap.Mean
	}
	e.merged = total > 0 && total >= busiest
	if e.merged {
		for k := range rates {
			rates[k] /= total
		}
		e.main, e.entrances = e.newChoice(poisson, rates)
		e.gap = e.clockOf(Timing{Mean: 1 / total}, gaps)
	}
	e.irregular = e.entrances != nil || e.main != nil && e.main.period > 0
}

// inviteFirst schedules the first arrivals of a replication.
func (e *engine) inviteFirst() {
	phase := e.phase()
	if e.merged {
		e.due = e.gap.time()
	}
	for i := range e.lanes {
		l := &e.lanes[i]
		switch gap := l.site.Classes[l.class].Gap; {
		case gap.Mean == 0 || e.merged && l.renews && gap.Law == nil:
		case l == e.main && !e.merged:
			e.due = e.firstArrival(l, phase)
			l.first, l.ticks = e.due, 0
		default:
			for range max(1, l.site.Sources) {
				l.first, l.ticks = e.firstArrival(l, phase), 0
				e.invite(l, l.first)
			}
		}
	}
	for i := range e.sites {
		e.inviteJob(&e.sites[i])
	}
	for k, count := range e.Populations {
		for range count {
			e.invite(&e.sites[e.Homes[k]].lanes[k], 0)
		}
	}
}

// invite schedules an arrival from outside.
func (e *engine) invite(l *lane, time float64) {
	e.push(time, entry, l.index, customer{id: newcomer + int64(l.index)})
}

func (e *engine) inviteJob(s *site) {
	if s.replayed < len(s.Trace) {
		job := s.Trace[s.replayed]
		e.invite(&s.lanes[job.Class], math.Abs(job.Time)) // not −0
	}
}

// tick returns the next arrival of a stream with fixed gaps. It multiplies, since a sum would drift.
func (l *lane) tick() float64 {
	l.ticks++
	return l.first + float64(l.ticks*l.period)
}

// inviteNext schedules the arrival from outside that follows one at now.
func (e *engine) inviteNext(l *lane, now float64) {
	switch s := l.site; {
	case now > e.closing:
	case l.renews:
		next := now + l.gap.time()
		if l.period > 0 {
			next = l.tick()
		}
		if l == e.main && !e.merged {
			e.due = next
		} else {
			e.invite(l, next)
		}
	case len(s.Trace) > 0:
		s.replayed++
		e.inviteJob(s)
	}
}

// enter lets in the customers of an arrival at a lane with a trace, a varying rate or batches.
func (e *engine) enter(l *lane, now float64) {
	s, service, count := l.site, math.NaN(), 1.0
	switch {
	case len(s.Trace) > 0:
		if job := s.Trace[s.replayed-1]; job.Service > 0 || l.service.scale == 0 {
			service = job.Service
		}
	case s.Rate != nil:
		// This is Lewis and Shedler (1979), "Simulation of nonhomogeneous Poisson processes by thinning".
		rate := s.Rate(now)
		if !(rate >= 0 && rate <= s.Peak*(1+1e-9)) {
			e.stop(fault.Internal.Invalid("station %d: Rate(%v) is %v; need 0 to its Arrival, %v",
				s.index, now, rate, s.Peak))
		}
		if !(rng.Unit(e.random.Uint64())*s.Peak < rate) {
			return
		}
	}
	if s.batch.scale > 0 {
		count = s.batch.time()
		l.Batches, l.BatchSquares = l.Batches+1, l.BatchSquares+count*count
	}
	if count != math.Floor(count) {
		e.stop(fault.Internal.Invalid("station %d: Batch drew %v; need whole numbers", s.index, count))
	}
	if count > maxPresent {
		e.overflow()
	}
	for ; count > 0 && e.err == nil && (e.fuel > 0 || e.handle.Live()); count-- {
		who := customer{id: e.entered, marks: marks{origin: uint16(l.index)}}
		e.entered, e.now, e.fuel = e.entered+1, now, e.fuel-1
		e.arrive(l, now, who, service, true)
	}
}
