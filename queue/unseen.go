package queue

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic/internal/series"
	"github.com/stochastic/stochastic/internal/vec"
	"github.com/stochastic/stochastic/queue/internal/sim"
)

// unseen is the errors that a part's own spread may miss.
type unseen struct {
	wait, service           float64 // of the means
	waited, blocked, gaveUp float64 // of the shares
	visits, work            float64 // of the number of rare visits, and of the sum of their services

	delayed float64 // of the share of any long times
	episode float64 // the share of the customers that one long queue holds
}

// unseen adds up the hazards of a part's stations.
func (p *part) unseen() unseen {
	var known, rare unseen
	if !p.random || !(p.duration > 0) {
		return known
	}
	if p.station < len(p.stations) {
		known, rare = p.known(known, p), p.counted(rare, p)
	} else {
		for i, visited := range p.parts {
			if (p.low > 0 || p.high < len(p.routes)-1) && !p.switching {
				visited = p.newPart(i, p.low, p.high)
			}
			known, rare = visited.known(known, p), visited.counted(rare, p)
		}
	}
	known.wait, known.waited = math.Hypot(known.wait, rare.wait), math.Hypot(known.waited, rare.waited)
	known.blocked, known.gaveUp = math.Hypot(known.blocked, rare.blocked), math.Hypot(known.gaveUp, rare.gaveUp)
	known.episode = rare.episode
	return known
}

// exposure returns that of a part at a station.
func (p *part) exposure() *exposure {
	h := &p.hazards[p.station]
	if p.high < len(h.urgent)-1 {
		return &h.urgent[p.high]
	}
	return &h.exposure
}

// known adds a station's hazards to the errors of a whole that it is part of.
func (p *part) known(u unseen, whole *part) unseen {
	e, s := p.exposure(), p.stations[p.station]
	customers := max(whole.total.Admitted, 1)
	visits := p.total.Admitted / customers
	for _, l := range p.hazards[p.station].lanes[p.low : p.high+1] {
		unusual := l.mean // A visit is added to a journey, but is one of the visits that a station averages.
		if whole == p || whole.low > 0 || whole.high < len(p.routes)-1 {
			unusual -= p.total.Service / max(p.total.Admitted, 1)
		}
		u.service = math.Hypot(u.service, math.Hypot(l.work, l.visits*unusual)/customers)
		u.work = math.Hypot(u.work, l.visits*l.mean)
		if whole == p || p.total.Admitted == whole.total.Admitted {
			u.visits = math.Hypot(u.visits, l.visits)
		}
	}
	delayed := min(visits, 1) * e.delayed
	if s.Capacity > 0 {
		u.blocked = math.Hypot(u.blocked, delayed)
	}
	if !p.queues(p.station) {
		return u
	}
	u.wait = math.Hypot(u.wait, visits*e.wait)
	u.delayed, u.waited = math.Hypot(u.delayed, delayed), math.Hypot(u.waited, delayed)
	if s.patience.rate > 0 {
		u.gaveUp = math.Hypot(u.gaveUp, delayed)
	}
	return u
}

// counted raises the errors of a whole to those of a station's waits and losses, where these are rare.
// So a network counts the two episodes that were not seen only once, at the station where they are largest.
func (p *part) counted(u unseen, whole *part) unseen {
	e, s := p.exposure(), p.stations[p.station]
	customers, all := arrived(&p.total), arrived(&p.parts[p.station].total)
	if customers == 0 {
		return u
	}
	allow := func(allowed *float64, x amount, size float64) {
		*allowed = max(*allowed, rareEpisodes(p.amounts(x), size, p.steady())/max(arrived(&whole.total), 1))
	}
	losses := max(1, min(e.losses*customers/all, customers/float64(p.replications)))
	if s.Capacity > 0 {
		allow(&u.blocked, blocked, losses)
	}
	if !p.queues(p.station) {
		return u
	}
	queue := max(s.batchSize(), customers*min(e.queueing, p.Horizon)/p.duration)
	// Long episodes have long waits too. In the diffusion limit, with a drift of −g and a variance of 2, the area A
	// under an excursion has E[A²]/E[A] = 10/g³, while queueing is 4/g² and depth is 1/g.
	wait := queue * min(e.depth, p.Horizon) * 10 / 4
	u.episode = max(u.episode, queue/max(customers, arrived(&whole.total)))
	allow(&u.waited, waited, queue)
	allow(&u.waited, func(s *sim.Sums) float64 { return arrived(s) - s.Waited }, losses)
	allow(&u.wait, waits, wait)
	if s.patience.rate > 0 {
		allow(&u.gaveUp, gaveUp, max(1, wait*s.patience.rate))
	}
	return u
}

// episodes returns how many the amounts of the periods show themselves to have come in. Unless the run is
// steady its periods are independent, so each that has any holds one, and none is rare if most do.
func episodes(amounts []float64, steady bool) float64 {
	if steady {
		return series.Concentration(amounts)
	}
	seen := float64(floats.Count(func(x float64) bool { return x > 0 }, amounts))
	return seen / (1 - seen/float64(len(amounts)))
}

// rareEpisodes returns the error that a sum over periods may hide, if it comes in too few episodes to show their
// spread. The diffusion limit gives their size in a steady state. A day may never get there, so in one the size
// yields to the largest amount that was seen, as more days show any.
func rareEpisodes(amounts []float64, size float64, steady bool) float64 {
	shown := episodes(amounts, steady)
	if max(shown, vec.Sum(amounts)/size) >= series.Episodes {
		return 0
	}
	if shown > 0 && !steady {
		size = min(size, floats.Max(amounts)*(series.Episodes/shown-1))
	}
	return series.Unseen(math.Inf(1), size)
}
