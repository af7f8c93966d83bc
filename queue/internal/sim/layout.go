package sim

import (
	"math"

	"github.com/stochastic/stochastic/internal/fault"
	"github.com/stochastic/stochastic/internal/watch"
)

// Layout is what the replications of a run share.
type Layout struct {
	Network
	Horizon float64     // +Inf for a steady state
	Record  func(Visit) // or nil

	// A direct station is fed only by one server who works in order of arrival, so it can take
	// each customer as soon as that server has, with no event.
	direct     []bool
	lazy       []bool  // for each station, whether it may be: see site
	persistent [][]int // the pools whose customers retry for ever, in an open network with a steady state
	last       float64 // the last time that counts as the horizon

	Intervals          int
	Bins, IntervalBins [][2]Binning // of waits and sojourns, for each station and then for journeys
	Lone               bool         // whether journeys are just visits
	Returns            bool         // whether some customers come back

	// Rough figures, which tune the run.
	Pace               float64 // what turns the flows into rates
	EntryRate, visits  float64 // the second for one customer
	EventRate, pending float64
}

// NewLayout prepares a network for runs up to a horizon.
func NewLayout(run *watch.Run, n Network, horizon float64, record func(Visit)) (*Layout, error) {
	l := &Layout{Network: n, Horizon: horizon, Record: record, Pace: 1, Returns: n.Populations != nil, last: horizon}
	if err := l.divideTime(); err != nil {
		return nil, err
	}
	l.findDirect(run)
	var callers, demand, bottleneck float64
	for _, count := range n.Populations {
		callers += float64(count)
	}
	for _, s := range n.Stations {
		for _, c := range s.Classes {
			l.EntryRate += c.Outside
		}
		l.Returns, callers = l.Returns || s.Sources > 0, callers+float64(s.Sources)
		demand, bottleneck = demand+s.Work, max(bottleneck, s.Load)
	}
	if callers > maxPresent/2 {
		return nil, fault.Internal.TooLarge("%.0f customers or sources; the limit is %d", callers, maxPresent/2)
	}
	if n.Populations != nil {
		l.Pace = min(1/bottleneck, callers/demand)
		l.EntryRate = l.Pace
	}
	if l.EntryRate == 0 {
		return nil, fault.Internal.Invalid("no station has arrivals")
	}
	l.Lone, l.pending = len(n.Stations) == 1 && n.Isolated && !l.Returns, callers
	for i, s := range n.Stations {
		flow := l.Pace * s.Flow
		l.visits += flow / l.EntryRate
		if s.Repair.Mean > 0 { // A breakdown costs as much as a visit.
			l.visits += 1 / (s.Uptime.Mean + s.Repair.Mean) / l.EntryRate
		}
		if s.Retries == Infinite { // A customer may try again and again for as long as a service takes.
			l.visits += l.Pace * s.Work / l.EntryRate * min(1, s.Load) / (s.Backoff.Mean + s.Patience.Mean)
		}
		l.pending += l.usual(s)
		l.lazy = append(l.lazy, l.mayBeLazy(i))
		if s.Retries == Infinite && s.Pool[0] == i && !l.Returns && math.IsInf(horizon, 1) {
			l.persistent = append(l.persistent, s.Pool)
		}
		if s.entered() {
			l.pending++
		}
		if !l.direct[i] {
			l.EventRate += flow
		}
	}
	return l, run.Err()
}

// maxIntervalLanes bounds the intervals times the stations times the classes.
const maxIntervalLanes = 1 << 13

// divideTime sets what depends on a finite horizon.
func (l *Layout) divideTime() error {
	if math.IsInf(l.Horizon, 1) {
		return nil
	}
	l.last = math.Float64frombits(min(instant(l.Horizon), math.Float64bits(math.MaxFloat64)))
	if l.Interval == 0 {
		return nil
	}
	count := max(1, math.Ceil(l.Horizon/l.Interval*(1-1e-12))) // Rounding adds no sliver at the end.
	if lanes := len(l.Stations) * len(l.Routes); count*float64(lanes) > maxIntervalLanes {
		return fault.Internal.TooLarge("%.6g intervals times %d stations and classes; the limit is %d",
			count, lanes, maxIntervalLanes)
	}
	l.Intervals = int(count)
	return nil
}

// accounts returns the number of lanes and of classes of journeys.
func (l *Layout) accounts() int { return (len(l.Stations) + 1) * len(l.Routes) }

// usual returns about how many customers a station holds.
func (l *Layout) usual(s *Station) float64 {
	load := min(l.Pace*s.Load, 0.9)
	return min(l.Pace*s.Work, float64(s.Servers)) + load*load/(1-load)
}

// mayBeLazy reports whether station i has a timed node whose customers all leave the network for good.
func (l *Layout) mayBeLazy(i int) bool {
	s := l.Stations[i]
	if l.settled(i) || l.Returns || s.Retries > 0 || s.Fork != nil || s.Group != nil && s.Rule == Shortest {
		return false
	}
	for _, routes := range l.Routes {
		if to, _ := routes.Row(i); len(to) != 1 || int(to[0]) != len(l.Stations) {
			return false
		}
	}
	return true
}

func (l *Layout) findDirect(run *watch.Run) {
	const none, several = -1, -2
	feeder := make([]int, len(l.Stations)+1)
	for i := range feeder {
		feeder[i] = none
	}
	for _, routes := range l.Routes {
		routes.Each(run, func(i, j int, _ float64) {
			if feeder[j] == none {
				feeder[j] = i
			} else if feeder[j] != i {
				feeder[j] = several
			}
		})
	}
	for k := range l.Populations {
		feeder[l.Homes[k]] = several
	}
	for j, s := range l.Stations {
		i := feeder[j]
		oneFeeder := i >= 0 && i != j && !s.entered()
		l.direct = append(l.direct, oneFeeder && l.Plain(j) && l.Plain(i) && l.Stations[i].Servers == 1)
	}
}

// chooseBins sets the resolution of the histograms, for a run of so many customers: as fine as the
// run can use, if that takes little memory. A quantile's error includes the resolution, so this changes only the cost.
func (l *Layout) chooseBins(customers float64) {
	finest := min(256, 8192/float64(len(l.Stations)*len(l.Routes)))
	coarsest := 16.0
	if !math.IsInf(l.Horizon, 1) { // A trace has no noise for the bins to hide in.
		coarsest = 128
	}
	bins := func(visits float64) float64 { return max(4, min(max(coarsest, math.Sqrt(visits)/10), finest)) }
	shortest, total := math.Inf(1), 0.0
	for _, s := range l.Stations {
		mean, servers := math.Inf(1), float64(min(s.Servers, 1<<20))
		for k := range l.Routes {
			if own := s.Classes[k].Service.Mean; own > 0 {
				mean = min(mean, own)
			}
		}
		if jobs := s.Trace; math.IsInf(mean, 1) {
			mean = 1e-150
			for _, job := range jobs {
				mean += job.Service / float64(len(jobs))
			}
		}
		if s.Patience.Mean > 0 {
			mean = min(mean, servers*s.Patience.Mean)
		}
		share := l.Pace * s.Flow / l.EntryRate
		count := bins(customers * share)
		l.Bins = append(l.Bins, [2]Binning{newBinning(mean/servers/4, count), newBinning(mean/8, count)})
		part := min(share, 1)
		if f := s.Fork; f != nil { // The copies run side by side, and a quorum ends sooner than the typical one.
			copies := float64(len(f.Stations))
			part *= float64(f.Needed) / copies / copies
		}
		shortest, total = min(shortest, mean/servers), total+part*mean
	}
	finest = 256
	count := bins(customers)
	l.Bins = append(l.Bins, [2]Binning{newBinning(shortest/4, count), newBinning(min(total/8, 1e300), count)})
	for _, b := range l.Bins { // An interval has few customers, and there are many intervals.
		coarse := min(32, math.Ldexp(1, 52-int(b[0].Shift)))
		l.IntervalBins = append(l.IntervalBins,
			[2]Binning{newBinning(b[0].Offset, coarse), newBinning(b[1].Offset, coarse)})
	}
}
