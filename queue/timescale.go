package queue

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic/queue/internal/sim"
)

// timeScale is what the diffusion limit says of a station, as in Whitt (1989), "Planning queueing simulations".
type timeScale struct {
	load, servers float64 // of the station, or of its group

	queueing float64 // how long the queue takes to give one independent sample
	settling float64 // how long it takes to forget an empty start
	depth    float64 // the mean of the waits that are not 0
	losses   float64 // how many customers a full station loses in a row
	slack    float64 // how fast a backlog goes, in units of the service of all the servers
	room     float64 // the most who can wait
}

// settlingTimes is how many relaxation times leave 5% of a start's effect.
const settlingTimes = 3

// traffic is what a station is asked to do.
type traffic struct {
	load    float64
	gaps    float64 // the variability of the arrivals
	service timing

	onDuty, pooled float64 // the mean number of servers, of the station and of its pool

	// A waiting customer who would otherwise be away for so long before coming back holds
	// the queue in check, just as one who gives up does.
	away float64

	failing float64 // the share of the attempts that fail, if they are retried
}

// traffic returns that of station i by the model, in which customers from other stations come at random.
func (n *network) traffic(i int) traffic {
	s, flow := n.stations[i], n.flow(i)
	t := traffic{load: n.loads[i], gaps: 1, service: n.fed(i).mixedService(), away: math.Inf(1), failing: 1}
	t.onDuty, t.pooled = float64(s.Servers), n.pooled[i]
	for _, c := range s.classes {
		if s.Sources == 0 && c.arrival.rate > 0 {
			t.gaps += (s.dispersion(c.arrival) - 1) * min(1, s.batchSize()*c.arrival.rate/flow)
		}
	}
	if flow == 0 {
		t.service = timing{}
	}
	return t
}

func (n *network) timeScale(i int, asked traffic) timeScale {
	s, load, service := n.stations[i], asked.load, asked.service
	t := timeScale{load: load, servers: asked.pooled, room: math.Inf(1), slack: 1}
	if service.mean == 0 {
		return t
	}
	variability := min(service.variability, 1e100)
	noise := min((max(asked.gaps, 0)+variability+s.outageVariance()*t.servers/service.mean)/2, 1e100)
	if !n.random {
		noise = 0
	}
	limits := []int{s.Capacity, s.Sources, n.population}
	if n.straggles(i) {
		limits = limits[:1]
	}
	for _, limit := range limits {
		if limit > 0 {
			t.room = min(t.room, max(0, float64(limit)-asked.onDuty))
		}
	}
	turn, gap := service.mean/t.servers, max(math.Abs(1-load), 1e-100)
	patience := min(s.restraint(turn), asked.away)
	if s.patience.variability == 0 && s.patience.rate > 0 { // A timeout is a wall.
		t.room = min(t.room, max(1, s.patience.mean/turn))
	}
	// These are for Brownian motion with one reflecting wall and a drift, and with two walls and none.
	t.queueing = min(noise*turn*min(4*min(load, 1)/gap/gap, t.room*t.room/5), 2*patience)
	reach := min(t.room, math.Sqrt(patience/turn)) // the length of the queue at a load of 1
	t.slack = max(gap, min(1, 1/reach))
	t.depth = min(max(noise/t.slack, math.Sqrt(noise))*turn, t.room*turn, patience)
	t.losses = max(1, min(noise*(1+load)/gap, reach+math.Sqrt(t.servers)))
	if n.rules[i] == sim.ShorterOfTwo { // The stations even out only as fast as each one serves.
		t.queueing = max(t.queueing, min(noise*service.mean*4*min(load, 1)/t.slack, 2*patience))
	}
	if s.Repair != nil { // An outage holds up, or turns away, all who come during it.
		t.queueing = max(t.queueing, s.outage()/t.slack*(1-s.capacity()/float64(s.Servers)))
		t.depth, t.losses = max(t.depth, min(s.outage()/2, patience)), max(t.losses, s.outage()*load/turn)
	}
	if s.retries() {
		t.allowForRetries(s, asked, noise*turn)
	}
	t.settling = settlingTimes * (t.queueing + service.mean*(1+variability))
	if load > 1 { // The room must fill first, by drift or by diffusion, unless patience holds the queue short.
		t.settling += settlingTimes * min(turn*min(t.room/gap, t.room*t.room), settlingTimes*patience)
	}
	return t
}

// allowForRetries counts those who are away between attempts as a second queue. It is fed by the attempts that
// fail, and a customer stays in it for at most all its retries. The station's own queue has a step of this time.
func (t *timeScale) allowForRetries(s *station, asked traffic, step float64) {
	round, stay := s.backoff.mean*(1+min(s.backoff.variability, 1e100))/2+s.patience.mean, math.Inf(1)
	if s.Retries != Infinite {
		stay = 0
		for k, reached := 0, 1.0; k < s.Retries; k++ {
			stay, reached = stay+round*reached, reached*s.BackoffFactor*asked.failing
		}
	}
	gap := max(math.Abs(1-t.load), 1e-100)
	orbit := min(4*min(t.load, 1)*(step+round*asked.failing)/gap/gap, 2*stay)
	t.queueing = max(t.queueing, orbit)
}

// memory returns about how long the slowest station takes to forget, before anything has been measured.
// It only chooses the number of replications, so its guesses trade warm-up against workers.
func (r *run) memory() (longest float64) {
	for i := range r.stations {
		asked := r.traffic(i)
		if r.vague[i] {
			asked.load = min(r.Pace*asked.load, 0.9)
			asked.failing = asked.load
		}
		t := r.timeScale(i, asked)
		longest = max(longest, t.queueing, t.settling/10)
	}
	return longest
}

// measuredTraffic returns that of each station. What the model does not fix is taken from the run.
// In a steady run, an overload is an error.
func (a *analysis) measuredTraffic() ([]traffic, error) {
	all, loads := make([]traffic, len(a.stations)), make([]float64, len(a.stations))
	capacities, pooled := make([]float64, len(a.stations)), make([]float64, len(a.stations))
	for i, p := range a.parts {
		asked, t, work := a.traffic(i), &p.total, a.work(i)
		if t.Service > 0 && (math.IsInf(asked.service.variability, 1) || len(a.stations[i].Trace) > 0) {
			mean := t.Service / t.Admitted
			asked.service = timing{mean: mean, variability: max(0, t.ServiceSquares/t.Service/mean-1)}
		}
		if math.IsInf(asked.gaps, 1) {
			rate, s := p.spread(arrived, nil)
			asked.gaps = max(1, s.Fitted*s.Fitted*p.duration/max(rate, 1e-300))
		}
		switch {
		case a.flow(i) == 0:
		case !a.steady(): // It may never get near its load.
			work = atWork(t) / p.duration
		case a.vague[i]: // Judge it by what came, served or not.
			work = (arrived(t) - t.Repeats) / max(p.duration, 1e-300) * asked.service.mean
		}
		asked.failing = min(1, (t.Blocked+t.Abandoned)/max(arrived(t), 1))
		if s := a.stations[i]; len(s.Schedule) > 0 {
			asked.onDuty = max(1, s.staffed(a.from, a.from+a.Horizon))
		}
		all[i] = asked
		pooled[a.head(i)] += asked.onDuty
		loads[a.head(i)] += work
		capacities[a.head(i)] += a.capacity(i)
	}
	for i, capacity := range capacities {
		if capacity > 0 {
			loads[i] *= a.imbalance(a.pool(i)) / capacity
		}
	}
	busiest, callers := floats.MaxIdx(loads), a.callers()
	for i, p := range a.parts {
		load := loads[a.head(i)]
		if a.steady() && a.unsure[i] && load >= 1 && p.overloaded(load) {
			return nil, a.overload(i, load)
		}
		if a.Returns && a.vague[i] && p.total.Admitted > 0 && a.head(i) == busiest && !a.straggles(i) {
			all[i].away = max(0, callers*p.duration-sojourns(&p.total)) / p.total.Admitted // by Little's law
		}
		if a.steady() && !a.unsure[i] {
			load = a.loads[i]
		}
		all[i].load, all[i].pooled = load, pooled[a.head(i)]
	}
	return all, nil
}

// callers returns the number of customers who come back again and again.
func (n *network) callers() float64 {
	callers := float64(n.population)
	for _, s := range n.stations {
		callers += float64(s.Sources)
	}
	return callers
}

// head returns the first station of the pool that station i is in.
func (n *network) head(i int) int {
	if n.groups[i] == nil {
		return i
	}
	return n.pool(i)[0]
}

// capacity returns the mean number of servers of station i that can work.
func (a *analysis) capacity(i int) float64 {
	s := a.stations[i]
	if len(s.Schedule) == 0 {
		return s.capacity()
	}
	return s.capacity() / float64(s.Servers) * s.staffed(a.from, a.from+a.Horizon)
}

// likelyOverload returns an error if, in an open network, both the model and the run put a station's load at 1 or
// more, and its customers do not just leave. A longer run would then be no help.
func (a *analysis) likelyOverload(traffic []traffic) error {
	for i, s := range a.stations {
		if !a.Returns && a.random && (!s.lossy() || s.retries()) && min(a.loads[i], traffic[i].load) >= fullLoad {
			return a.overload(i, traffic[i].load)
		}
	}
	return nil
}

// overloaded reports whether a measured load is over 1 by more than six standard deviations, at a station that
// nothing else limits.
func (p *part) overloaded(load float64) bool {
	arrivals := (arrived(&p.total) - p.total.Repeats) * float64(len(p.pool(p.station)))
	// As a fluid, one who leaves an overload at time t has waited t(1 − 1/load). The part is the second half of
	// the run, so its mean wait would be 1.5 times that at its start. Half of that parts it from no growth.
	grown := 1.5 * (1 - 1/load) * p.duration / float64(p.replications)
	if p.Returns && p.total.Wait < p.total.Admitted*grown/2 {
		return false
	}
	bounded := !p.straggles(p.station)
	if bounded && p.population > 0 || !((load-1)*math.Sqrt(arrivals/p.Dispersion) > 6) {
		return false
	}
	for _, j := range p.pool(p.station) {
		if s := p.stations[j]; bounded && s.Sources > 0 || s.loses() && (j == p.station || s.patience.rate > 0) {
			return false
		}
	}
	return true
}
