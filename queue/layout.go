package queue

import (
	"math"

	"github.com/stochastic/stochastic/internal/fault"
)

// layout is what the replications of a run share.
type layout struct {
	*network
	horizon float64 // +Inf for a steady state
	record  func(Record)

	// A direct station is fed only by one server who works in order of arrival, so it can take
	// each customer as soon as that server has, with no event.
	direct  []bool
	bins    [][2]binning // of waits and sojourns, for each station and then for journeys
	lone    bool         // whether journeys are just visits
	returns bool         // whether some customers come back

	// Rough figures, which tune the run.
	pace               float64 // what turns the flows into rates
	entryRate, visits  float64 // the second for one customer
	eventRate, pending float64
	memory             float64 // the time over which the slowest station forgets
}

func (n *network) firstCome(i int) bool {
	s := n.stations[i]
	return s.Discipline == FirstCome || s.Servers == Infinite || s.Discipline != Sharing && len(n.routes) == 1
}

// plain reports whether station i is first come first served, and nothing else.
func (n *network) plain(i int) bool {
	s := n.stations[i]
	return n.firstCome(i) && !s.lossy() && !s.varies() && n.groups[i] == nil
}

func (n *network) flow(i int) (rate float64) {
	for _, flows := range n.flows {
		rate += flows[i]
	}
	return rate
}

func newLayout(n *network, horizon float64, record func(Record)) (*layout, error) {
	l := &layout{network: n, horizon: horizon, record: record, pace: 1, returns: n.population > 0}
	l.findDirect()
	callers, demand, bottleneck := float64(n.population), 0.0, 0.0
	for i, s := range n.stations {
		for k := range n.routes {
			l.entryRate += s.outside(k)
		}
		l.returns, callers = l.returns || s.Sources > 0, callers+float64(s.Sources)
		demand, bottleneck = demand+n.work(i), max(bottleneck, n.load(i, n.work))
	}
	if callers > maxPresent/2 {
		return nil, fault.Internal.TooLarge("%.0f customers or sources; the limit is %d", callers, maxPresent/2)
	}
	if n.population > 0 {
		l.pace = min(1/bottleneck, callers/demand)
		l.entryRate = l.pace
	}
	if l.entryRate == 0 {
		return nil, fault.Internal.Invalid("no station has arrivals")
	}
	l.lone, l.pending = len(n.stations) == 1 && n.isolated() && !l.returns, callers
	for i, s := range n.stations {
		flow, load := l.pace*n.flow(i), min(l.pace*n.load(i, n.work), 0.9)
		l.visits += flow / l.entryRate
		l.pending += min(l.pace*n.work(i), float64(s.Servers)) + load*load/(1-load)
		if s.arrivalRate() > 0 {
			l.pending++
		}
		if !l.direct[i] {
			l.eventRate += flow
		}
		if !n.vague[i] {
			load = n.load(i, n.work)
		}
		queueing, settling := n.timeScales(i, load)
		l.memory = max(l.memory, queueing, settling/10)
	}
	return l, nil
}

func (l *layout) findDirect() {
	const none, several = -1, -2
	feeder := make([]int, len(l.stations)+1)
	for i := range feeder {
		feeder[i] = none
	}
	for _, routes := range l.routes {
		routes.Each(func(i, j int, _ float64) {
			if feeder[j] == none {
				feeder[j] = i
			} else if feeder[j] != i {
				feeder[j] = several
			}
		})
	}
	for j, s := range l.stations {
		i, entrance := feeder[j], s.arrivalRate() > 0 || l.population > 0 && j == 0
		l.direct = append(l.direct, i >= 0 && i != j && !entrance && l.plain(j) && l.plain(i) && l.stations[i].Servers == 1)
	}
}

// timeScales returns how long station i takes to give one independent sample of its queue, by the
// diffusion limit at this load, and how long it takes to forget an empty start.
func (n *network) timeScales(i int, load float64) (queueing, settling float64) {
	s := n.stations[i]
	if n.flow(i) == 0 {
		return 0, 0
	}
	service := n.fed(i).mixedService()
	gaps := 1.0
	if c := s.classes[0]; len(n.routes) == 1 && s.Sources == 0 {
		gaps += (c.arrival.variability - 1) * min(1, c.arrival.rate/n.flow(i))
	}
	servers, noise := float64(s.Servers), min((gaps+service.variability)/2, 1e100)
	if !n.random {
		noise = 0
	}
	for _, j := range n.groups[i] {
		if j != i {
			servers += float64(n.stations[j].Servers)
		}
	}
	turn, room := service.mean/servers, math.Inf(1)
	for _, limit := range []int{s.Capacity, s.Sources, n.population} {
		if limit > 0 {
			room = min(room, max(0, float64(limit-s.Servers)))
		}
	}
	patience, gap := 1/math.Abs(s.Abandon), max(math.Abs(1-load), 1e-100)
	queueing = min(noise*turn*min(4*min(load, 1)/gap/gap, room*room/5), 2*patience)
	settling = 3*queueing + 4*service.mean*(1+min(service.variability, 1e100))
	if load > 1 {
		settling += min(2*turn*min(room/gap, room*room), 10*patience)
	}
	return queueing, settling
}

// chooseBins sets the resolution of the histograms, for a run of so many customers: as fine as the
// run can use, if that takes little memory.
func (l *layout) chooseBins(customers float64) {
	finest := min(256, 8192/float64(len(l.stations)*len(l.routes)))
	coarsest := 16.0
	if !math.IsInf(l.horizon, 1) { // A trace has no noise for the bins to hide in.
		coarsest = 128
	}
	bins := func(visits float64) float64 { return max(4, min(max(coarsest, math.Sqrt(visits)/10), finest)) }
	shortest, total := math.Inf(1), 0.0
	for i, s := range l.stations {
		mean, servers := math.Inf(1), float64(min(s.Servers, 1<<20))
		for k := range l.routes {
			if own := s.class(k).service.mean; own > 0 {
				mean = min(mean, own)
			}
		}
		if jobs := s.Trace; math.IsInf(mean, 1) {
			mean = 1e-150
			for _, job := range jobs {
				mean += job.Service / float64(len(jobs))
			}
		}
		if s.Abandon > 0 {
			mean = min(mean, servers/s.Abandon)
		}
		share := l.pace * l.flow(i) / l.entryRate
		l.bins = append(l.bins, [2]binning{newBinning(mean/servers/4, bins(customers*share)), newBinning(mean/8, bins(customers*share))})
		shortest, total = min(shortest, mean/servers), total+min(share, 1)*mean
	}
	finest = 256
	l.bins = append(l.bins, [2]binning{newBinning(shortest/4, bins(customers)), newBinning(min(total/8, 1e300), bins(customers))})
}
