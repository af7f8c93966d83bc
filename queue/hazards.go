package queue

import (
	"math"

	"github.com/stochastic/stochastic/internal/fault"
	"github.com/stochastic/stochastic/internal/series"
	"github.com/stochastic/stochastic/queue/internal/sim"
)

// A run's own spread says nothing of what the run has not seen. The model does: it knows how rare each class
// is, the moments of each time, and about how long a queue lasts.

// hazards is what one station's run may have missed.
type hazards struct {
	exposure
	urgent    []exposure // under Preemptive, that of each class, which sees no later class
	lanes     []laneHazards
	rare      []rareVisits
	undrawn   float64 // the share of the mean square of the services that was not drawn, where that sets the wait
	unbatched float64 // the same for the sizes of the batches
}

// exposure is what may hold up the customers of a station.
type exposure struct {
	timeScale
	delayed float64 // the error in the share of the time that long jobs hold the station up
	wait    float64 // the error in the mean wait
}

// laneHazards is the errors of one class at one station.
type laneHazards struct {
	work   float64 // in the sum of the services, from those that were not drawn
	visits float64 // in the number of visits, if they are rare
	mean   float64 // of a service
}

// rareVisits is a class that comes to a station too seldom.
type rareVisits struct {
	class       int
	episodes    float64
	here, inAll float64 // what it adds to the sum of the sojourns, at the station and in the network
}

// findHazards sets those of every station, and the error of the rate of arrivals.
func (a *analysis) findHazards(traffic []traffic) {
	a.rateError = a.journeys.lulls()
	callers := a.callers()
	for i, p := range a.parts {
		h := hazards{lanes: make([]laneHazards, len(a.routes))}
		h.timeScale = a.timeScale(i, traffic[i])
		if a.flow(i) > 0 && len(a.stations[i].Trace) == 0 && p.duration > 0 {
			work := h.find(p, traffic[i])
			if a.Returns { // Customers who are held up do not come back.
				a.rateError = max(a.rateError, work/p.duration/min(h.servers, callers))
			}
		}
		a.hazards = append(a.hazards, h)
	}
}

// find looks at each class of a station, and returns the error in the sum of all its services.
func (h *hazards) find(p *part, asked traffic) (work float64) {
	i, s := p.station, p.stations[p.station]
	scale := arrived(&p.journeys.total) * p.Pace / p.EntryRate // from flows to visits
	if (p.vague[i] || !p.steady()) && arrived(&p.total) >= series.Episodes {
		scale = arrived(&p.total) / p.flow(i)
	}
	var visits, mean, square, drawn, missing float64 // the sums of the classes so far
	for k := 0; k < len(p.routes) && p.handle.Live(); k++ {
		service, expected := s.class(k).service, scale*p.flows[k][i]
		if expected > 0 && service.mean > 0 {
			lane := p
			if len(p.routes) > 1 {
				lane = p.newPart(i, k, k)
			}
			d := lane.draws(service)
			h.lanes[k] = laneHazards{work: d.work, mean: service.mean}
			h.allowForRareVisits(lane, expected, h.allowForLongJobs(lane, expected, d.long))
			drawn, missing, work = drawn+lane.total.ServiceSquares, missing+d.squares, math.Hypot(work, d.work)
			visits, mean = visits+expected, mean+expected*service.mean
			square += expected * service.mean * service.mean * (1 + service.variability)
		}
		if s.Discipline == Preemptive {
			own := h.exposure
			if visits > 0 && fault.IsFinite(square) {
				asked.load = min(h.load, mean/p.duration/h.servers)
				asked.service = timing{mean: mean / visits, variability: max(0, square/mean*visits/mean-1)}
				own.timeScale = p.timeScale(i, asked)
			}
			own.allowForUndrawn(p, work, missing)
			own.allowForBreakdowns(p)
			own.allowForBatches(p, asked)
			h.urgent = append(h.urgent, own)
		}
	}
	h.allowForUndrawn(p, work, missing)
	h.allowForBreakdowns(p)
	h.unbatched = h.allowForBatches(p, asked)
	pilesUp := p.queues(i) && math.IsInf(h.room, 1) && s.patience.rate == 0 && s.Discipline != Sharing
	if pilesUp && missing > 0 && fault.IsFinite(missing) {
		h.undrawn = missing / (missing + drawn)
	}
	return work
}

// queues reports whether a customer can have to wait at station i.
func (n *network) queues(i int) bool {
	s := n.stations[i]
	if s.Repair != nil || len(s.Schedule) > 0 {
		return true
	}
	return s.Servers != Infinite && (s.Capacity != s.Servers || s.Discipline == Preemptive) &&
		(n.population == 0 || n.population > s.Servers || n.straggles(i))
}

// regularity returns the variance of the number of a lane's visits over its mean, if that is less than 1.
func (p *part) regularity() float64 {
	arrival := p.stations[p.station].class(p.low).arrival
	return 1 - (1-min(1, arrival.variability))*min(1, arrival.rate/p.flows[p.low][p.station])
}

// allowForRareVisits notes a lane that expects few visits, or whose visits come in few bursts, as those of a
// loop that is seldom entered do. Its jobs add so much delay to the waits.
func (h *hazards) allowForRareVisits(lane *part, expected, delay float64) {
	l, came, episodes := &h.lanes[lane.low], arrived(&lane.total), expected
	if expected < series.Episodes {
		l.visits = series.Unseen(expected*lane.regularity(), 1)
	} else if bursts := series.Concentration(lane.amounts(arrived)); lane.steady() && bursts < series.Episodes {
		l.visits = math.Abs(came - expected)
		if came < series.Episodes || bursts < came/series.Episodes {
			episodes = max(1, bursts)
		}
	}
	if episodes < series.Episodes {
		all := &lane.parts[lane.station].total
		unusual := math.Abs(l.mean - all.Service/max(all.Admitted, 1))
		h.rare = append(h.rare, rareVisits{lane.low, episodes, delay + expected*unusual, delay + expected*l.mean})
	}
}

// draws compares the services of one class at one station with their distribution.
type draws struct {
	squares float64 // how far the sum of their squares falls short, beyond two of its standard errors
	work    float64 // the error that this leaves in their sum
	long    float64 // the length of the services that carry the variance
}

func (p *part) draws(service timing) draws {
	s, t := p.stations[p.station], &p.total
	d := draws{long: service.mean * (1 + service.variability)}
	interrupted := s.Discipline == Preemptive && s.patience.rate > 0 // Then the services are cut short.
	if service.exponential || service.variability == 0 || interrupted || t.Service == 0 {
		return d
	}
	count := func(s *sim.Sums) float64 { return s.Admitted - s.Abandoned }
	_, spread := p.spread(func(s *sim.Sums) float64 { return s.ServiceSquares }, count)
	noise := spread.Fitted * count(t)
	if short := count(t)*service.mean*d.long - t.ServiceSquares; short > 2*noise {
		d.squares = math.Sqrt(short-2*noise) * math.Sqrt(short+2*noise)
		d.work = min(math.Sqrt(d.squares), max(0, count(t)*service.mean-t.Service))
	}
	drawn := noise / math.Sqrt(t.ServiceSquares) // √(Σx⁴/Σx²), the length that carries the squares of the run
	if fault.IsFinite(drawn) && (drawn > d.long || math.IsInf(d.long, 1)) {
		d.long = drawn
	}
	return d
}

// allowForLongJobs allows for the times when a lane's jobs of one length take so many servers that the rest cannot
// keep up. Their number is about Poisson, and the other work is a fluid. It returns what such jams add to the
// waits in all.
func (e *exposure) allowForLongJobs(lane *part, expected, length float64) (delay float64) {
	s, all := lane.stations[lane.station], &lane.parts[lane.station].total
	service, spare := s.class(lane.low).service, e.servers*(1-e.load)
	if !lane.queues(lane.station) || !(spare > 0) || !fault.IsFinite(length) {
		return 0
	}
	// As many jobs of that length would have the lane's mean square.
	jobs := expected * service.mean / length * min(1, service.mean*(1+service.variability)/length)
	busy := min(jobs*length/lane.duration, e.servers-spare) // the servers that they take, on average
	peakedness := 1 - (1-lane.regularity())/(1+service.variability)
	first := math.Ceil(spare + busy)
	if s.Discipline == Sharing { // One is enough to slow the others, but it never stops them.
		first = max(1, math.Floor(spare))
	}
	for jamming := first; jamming <= min(e.servers, first+series.Episodes); jamming++ {
		jams, random := jobs, peakedness
		if jamming > 1 {
			// Regular jobs overlap as seldom as more and smaller Poisson ones do. That is Hayward's approximation,
			// in Fredericks (1980), "Congestion in blocking systems: a simple approximation technique".
			others, mean := jamming/peakedness-1, busy/peakedness
			logFactorial, _ := math.Lgamma(others + 1)
			jams, random = jobs*math.Exp(others*math.Log(mean)-mean-logFactorial), 1
		}
		if !(jams > 0) {
			break
		}
		held := min(2*length/(jamming+1), lane.Horizon) // A long overlap counts for more than a short one.
		backlog := held * max(0, jamming-spare-busy) / (e.servers * e.slack)
		share := min(held+backlog, lane.Horizon) / lane.duration
		wait := min(held/2, e.room*held, 1/math.Abs(s.patience.rate))
		if s.Discipline == Sharing {
			wait = min(wait, sojourns(all)/max(all.Admitted, 1)/e.servers)
		}
		if jams < series.Episodes {
			e.delayed = math.Hypot(e.delayed, series.Unseen(jams*random, share))
			e.wait = math.Hypot(e.wait, series.Unseen(jams*random, share*wait))
		}
		delay += jams * share * wait * all.Admitted
	}
	return delay
}

// allowForUndrawn allows for long services that were never drawn, given their work and their squares.
// With one server, the formula of Pollaczek and Khinchine says what they add to the wait. Anything that
// keeps customers from piling up behind them makes it less.
func (e *exposure) allowForUndrawn(p *part, work, squares float64) {
	s, t := p.stations[p.station], &p.total
	switch {
	case squares == 0:
		return
	case !p.queues(p.station): // Erlang's loss B grows with the logarithm of the load at B times the idle servers.
		idle := max(0, e.servers-t.Service/p.duration)
		e.delayed = math.Hypot(e.delayed, work/t.Service*t.Blocked/arrived(t)*idle)
		return
	}
	spare, mean := e.servers*e.slack, t.Wait/t.Admitted
	delayed, wait := min(1, work/p.duration/spare), squares/p.duration/(2*e.servers*spare)
	if !math.IsInf(e.room, 1) {
		wait = min(wait, work/t.Admitted*e.room)
	}
	if s.patience.rate > 0 {
		wait = min(wait, delayed*s.patience.mean)
	}
	if !p.steady() {
		wait = min(wait, work/float64(p.replications)/(2*e.servers))
	}
	switch {
	case s.Discipline == Sharing: // The wait depends only on the load.
		wait = min(wait, 2*mean*delayed/e.load)
	case spare > 1: // One such job only takes a server away.
		wait = min(wait, mean*delayed*spare/(spare-1)/e.load)
	}
	e.delayed, e.wait = math.Hypot(e.delayed, delayed), math.Hypot(e.wait, wait)
}

// allowForBreakdowns allows for them if they are rare. Each holds up those who come until its backlog has gone.
func (e *exposure) allowForBreakdowns(p *part) {
	s := p.stations[p.station]
	count := s.breakdowns(p.duration)
	if s.Repair == nil || count >= series.Episodes {
		return
	}
	held := min(s.outage(), p.Horizon)
	share := min(held/e.slack, p.Horizon) / p.duration
	e.delayed = math.Hypot(e.delayed, series.Unseen(count, share))
	e.wait = math.Hypot(e.wait, series.Unseen(count, share*min(s.outage()/2, 1/math.Abs(s.patience.rate))))
}

// allowForBatches allows for large ones that were never drawn, and returns the share of the mean square of the sizes
// that is missing. A batch of x adds about x²/2 turns of the servers to the waits, and more as others pile up behind.
func (e *exposure) allowForBatches(p *part, asked traffic) float64 {
	s, t := p.stations[p.station], &p.total
	if t.Batches == 0 || s.batch.variability == 0 {
		return 0
	}
	squares := func(s *sim.Sums) float64 { return s.BatchSquares }
	_, spread := p.spread(squares, func(s *sim.Sums) float64 { return s.Batches })
	expected, noise := t.Batches*s.batch.mean*s.batch.mean*(1+s.batch.variability), spread.Fitted*t.Batches
	short := expected - t.BatchSquares
	if !(short > 2*noise) {
		return 0
	}
	missing, customers := math.Sqrt(short-2*noise)*math.Sqrt(short+2*noise), t.Batches*s.batch.mean
	delayed := min(1, math.Sqrt(missing)/customers/e.slack)
	wait := missing / customers * asked.service.mean / (2 * e.servers * e.slack)
	if s.lossy() { // Nobody waits for longer than the station lets it.
		wait = min(wait, delayed*min(e.room*asked.service.mean/e.servers, 1/math.Abs(s.patience.rate)))
	}
	e.delayed, e.wait = math.Hypot(e.delayed, delayed), math.Hypot(e.wait, wait)
	if s.lossy() || !p.queues(p.station) {
		return 0
	}
	return missing / expected
}

// lulls returns the relative error in the rate of arrivals from long gaps that were never drawn. Renewal
// theory gives the variance of their number, which counts where it is over twice the error that the run shows.
func (p *part) lulls() float64 {
	variance, drawn := 0.0, false
	for _, s := range p.stations {
		for _, c := range s.classes {
			variance += c.arrival.rate * s.batchSize() * s.dispersion(c.arrival) / p.duration
			drawn = drawn || !c.arrival.exponential && c.arrival.variability > 0 || s.Batch != nil
		}
	}
	if !drawn || !p.steady() || p.Returns {
		return 0
	}
	rate, s := p.spread(arrived, nil)
	hidden := math.Sqrt(max(0, variance-4*s.Fitted*s.Fitted))
	return min(hidden, max(0, rate-p.EntryRate)) / p.EntryRate
}
