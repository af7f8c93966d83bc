package queue

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic/internal/fault"
	"github.com/stochastic/stochastic/internal/series"
)

// checkSteady refuses a network that is known to have no steady state with finite means.
func (n *network) checkSteady() error {
	for i, s := range n.stations {
		if s.varies() {
			return fault.Internal.Invalid("station %d has a Rate or a Trace, and so no steady state; use Follow", i)
		}
		endless := s.Servers == 1 && s.Discipline != Sharing && !s.lossy() && !n.vague[i]
		if endless && n.flow(i) > 0 && math.IsInf(n.fed(i).mixedService().variability, 1) {
			return fault.Internal.NoSolution("the service at station %d has an infinite variance, so the mean wait is infinite", i)
		}
	}
	return n.checkLoads()
}

const (
	batchCount = 20

	// A run must be worth so many independent samples by theory, and each replication so many by its own spread.
	leastPredicted, leastMeasured = 100, 50
)

// steadyReport discards the warm-up, and judges whether the rest is long enough, unless it is known to be short.
func (r *run) steadyReport(replications int, short error) (Report, error) {
	a := &analysis{ledger: r.ledger, layout: r.layout, replications: replications, cuts: []int{periods / 2, periods}}
	duration, size := floats.Sum(r.times[:]), len(r.stations)
	late := floats.Sum(r.times[periods/2:])
	works := make([]float64, size)
	for i := range works {
		if works[i] = r.work(i); r.vague[i] { // Judge it by what came, served or not.
			t := a.whole(i).total
			works[i] = arrived(&t) / max(late, 1e-300) * r.fed(i).mixedService().mean
			if r.flow(i) == 0 {
				works[i] = 0
			}
		}
	}
	journeys := a.whole(size).total
	warmup := 3 * (journeys.wait + journeys.service) / max(journeys.admitted, 1)
	loads := make([]float64, size)
	for i := range loads {
		loads[i] = r.load(i, func(j int) float64 { return works[j] })
	}
	busiest := floats.MaxIdx(loads)
	for i, load := range loads {
		if r.vague[i] && load >= 1 && r.overloads(a.whole(i), load) {
			return Report{}, overloaded(fmt.Sprint("station ", i), load)
		}
		if r.returns && r.vague[i] && (i == busiest || slices.Contains(r.groups[busiest], i)) { // The bottleneck holds back its own arrivals, so only the run can tell.
			load = min(load, 0.8)
		}
		queueing, settling := r.timeScales(i, load)
		a.predicted = append(a.predicted, duration/queueing)
		if warmup = max(warmup, settling); duration < leastPredicted*queueing && short == nil {
			short = tooShort(fmt.Sprintf("station %d, at a load of %.4g,", i, load), duration/queueing, leastPredicted)
		}
	}
	a.predicted = append(a.predicted, slices.Min(a.predicted))
	needed := math.Ceil(periods * warmup * float64(replications) / duration)
	for i := range size + 1 {
		needed = max(needed, float64(2*a.settling(i)))
	}
	skip := periods / 2
	if needed <= periods/2 {
		skip = max(1, int(needed))
	} else if short == nil {
		short = fault.Internal.NoConvergence("the warm-up takes more than half of the run: simulate more customers")
	}
	a.cuts = make([]int, batchCount+1)
	for b := range a.cuts {
		a.cuts[b] = skip + (periods-skip)*b/batchCount
	}
	for i := size; i >= 0 && short == nil; i-- {
		if i < size && r.plain(i) && !r.vague[i] {
			continue
		}
		p, name, least := a.whole(i), "the network", float64(leastMeasured*replications)
		if i < size { // Where theory has not vouched for a station, the worst of many looks worse than it is.
			if p.ess >= p.total.admitted/8 {
				continue
			}
			name, least = fmt.Sprint("station ", i), least/(1+math.Log(float64(size))/5)
		}
		if p.ess < least {
			short = tooShort(name, p.ess, least)
		}
	}
	a.distrusted = short != nil
	return a.report(), short
}

func tooShort(name string, samples, least float64) error {
	return fault.Internal.NoConvergence("%s has only %.3g independent samples, and an error bar needs %.0f: simulate about %.0f times as many customers",
		name, samples, least, math.Ceil(2*least/max(samples, 1e-9)))
}

// overloads reports whether a measured load is over 1 by more than chance, at a station that nothing else limits.
func (r *run) overloads(p *part, load float64) bool {
	arrivals := arrived(&p.total)
	if r.returns && p.total.wait < p.total.service*arrivals/16*(load-1)/float64(p.replications) {
		return false // Its waits have not grown with the run.
	}
	group := r.groups[p.station]
	if group == nil {
		group = []int{p.station}
	}
	for _, j := range group {
		if s := r.stations[j]; s.Sources > 0 || s.lossy() && (j == p.station || s.Abandon > 0) {
			return false
		}
	}
	return r.population == 0 && (load-1)*math.Sqrt(arrivals) > 6
}

// settling returns the first period in which the times at a station, or in the network, look steady.
func (a *analysis) settling(station int) (period int) {
	accounts := (&part{analysis: a, last: len(a.routes) - 1}).accounts(station)
	var waits, sojourns [periods]float64
	for p := range waits {
		var s sums
		for k := range accounts {
			s.add(&accounts[k].sums[p])
		}
		if s.admitted == 0 {
			return 0
		}
		waits[p], sojourns[p] = s.wait/s.admitted, (s.wait+s.service)/s.admitted
	}
	const last = periods - 1
	for p := range waits { // The rounding of a growing clock is no trend.
		if math.Abs(waits[p]-waits[last])+math.Abs(sojourns[p]-sojourns[last]) < 1e-7*sojourns[last] {
			waits[p], sojourns[p] = waits[last], sojourns[last]
		}
	}
	if period = series.SettlingBlock(sojourns[:]); floats.Min(waits[periods/2:]) > 0 {
		period = max(period, series.SettlingBlock(waits[:]))
	}
	return period
}
