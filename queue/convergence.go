package queue

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/stochastic/stochastic/internal/fault"
	"github.com/stochastic/stochastic/internal/series"
	"github.com/stochastic/stochastic/internal/vec"
	"github.com/stochastic/stochastic/queue/internal/sim"
)

// checkSteady refuses a network that is known to have no steady state with finite means.
func (n *network) checkSteady() error {
	for i, s := range n.stations {
		if s.varies() {
			return fault.Internal.Invalid("station %d has a Rate or a Trace, and so no steady state; use Follow", i)
		}
		if len(s.Schedule) > 0 {
			return fault.Internal.Invalid("station %d has a Schedule, and so no steady state; use Follow", i)
		}
		endless := s.Servers == 1 && s.Discipline != Sharing && !s.lossy() && !n.vague[i]
		if endless && n.flow(i) > 0 && math.IsInf(n.fed(i).mixedService().variability, 1) {
			return fault.Internal.NoSolution(
				"the service at station %d has an infinite variance, so the mean wait is infinite", i)
		}
	}
	return n.checkLoads()
}

// shortRun is the error of a run that is too short for a rare kind of customer.
type shortRun struct {
	error
	factor float64 // how many times too short
}

func (s shortRun) Unwrap() error { return s.error }

func moreCustomers(factor float64) string {
	return fmt.Sprintf("simulate about %.3g times as many customers", math.Ceil(2*factor))
}

func tooShort(name string, samples, least float64) error {
	return fault.Internal.NoConvergence("%s has only %.3g independent samples, and an error bar needs %.0f: %s",
		name, samples, least, moreCustomers(least/max(samples, 1e-9)))
}

// steadyReport discards the warm-up, and judges whether the rest is long enough. What the model
// says comes first, since a run that is too short looks long enough just when it has missed something.
func (r *run) steadyReport(replications int) (Report, error) {
	a, err := r.analyze(replications, periods/2, periods)
	if err != nil {
		return Report{}, err
	}
	a.weighClasses(a.cycles())
	traffic, err := a.measuredTraffic()
	if err != nil {
		return Report{}, err
	}
	warmup := a.warmup(traffic)
	a, err = r.analyze(replications, min(warmup, periods/2), periods)
	if err != nil {
		return Report{}, err
	}
	a.findHazards(traffic)
	short := cmp.Or(a.checkRareVisits(), a.checkBreakdowns(), a.checkTimeScales(), r.Stranded)
	if short == nil && warmup > periods/2 {
		short = fault.Internal.NoConvergence("the warm-up takes more than half of the run: simulate more customers")
	}
	if short == nil {
		short = cmp.Or(a.checkDraws(), a.checkSpread())
	}
	a.excess = a.likelyOverload(traffic)
	if short != nil && a.excess != nil {
		return Report{}, a.excess
	}
	a.distrusted = short != nil
	report, err := a.report()
	return report, cmp.Or(err, short)
}

// analyze reads some periods of the ledger, unless the run is cancelled.
func (r *run) analyze(replications, first, end int) (*analysis, error) {
	a := &analysis{
		network: r.network, Layout: r.Layout, Ledger: r.Ledger, handle: r.handle,
		replications: replications, first: first, end: end,
	}
	for i := 0; i < len(r.stations) && r.handle.Live(); i++ {
		a.parts = append(a.parts, a.whole(i))
	}
	a.journeys = a.whole(len(r.stations))
	return a, r.handle.Err()
}

// warmup returns the periods to discard: the most that the model or any station's times ask for.
func (a *analysis) warmup(traffic []traffic) int {
	journeys := a.journeys.total
	longest := settlingTimes * sojourns(&journeys) / max(journeys.Admitted, 1)
	for i, asked := range traffic {
		longest = max(longest, a.timeScale(i, asked).settling)
	}
	needed := math.Ceil(periods * longest * float64(a.replications) / vec.Sum(a.Times[:]))
	if !(needed < periods) {
		return periods
	}
	skip := max(1, int(needed))
	for i := 0; i <= len(a.stations) && a.handle.Live(); i++ {
		skip = max(skip, a.transient(i))
	}
	return skip
}

// clockRounding is the relative change of a time that may be only the rounding of a growing clock.
const clockRounding = 1e-7

// transient returns the periods of warm-up that the times at a station, or in the network, show.
func (a *analysis) transient(station int) int {
	accounts := (&part{analysis: a, high: len(a.routes) - 1}).accounts(station)
	var waits, sojourns [periods]float64
	for p := range waits {
		var s sim.Sums
		for k := range accounts {
			s.Add(&accounts[k].Sums[p])
		}
		if s.Admitted == 0 {
			return 0
		}
		waits[p], sojourns[p] = s.Wait/s.Admitted, (s.Wait+s.Service)/s.Admitted
	}
	const last = periods - 1
	for p := range waits {
		if math.Abs(waits[p]-waits[last])+math.Abs(sojourns[p]-sojourns[last]) < clockRounding*sojourns[last] {
			waits[p], sojourns[p] = waits[last], sojourns[last]
		}
	}
	return max(series.Warmup(sojourns[:]), series.Warmup(waits[:]))
}

// checkTimeScales refuses a run that is too short for some station by the diffusion limit. In heavy traffic,
// an episode that carries the variance of the wait comes once in three or four of its independent samples.
func (a *analysis) checkTimeScales() error {
	const least = 4 * series.Episodes
	duration := vec.Sum(a.Times[:])
	for i, s := range a.hazards {
		if duration < least*s.queueing {
			return tooShort(fmt.Sprintf("station %d, at a load of %.4g,", i, s.load), duration/s.queueing, least)
		}
	}
	return nil
}

// checkRareVisits refuses a run that is too short for a class, or a route, that is rare but matters:
// one that adds more to the mean sojourn at a station, or in the network, than the error of that.
func (a *analysis) checkRareVisits() error {
	var worst shortRun
	network := a.journeys.resolution()
	for i := 0; i < len(a.parts) && a.handle.Live(); i++ {
		if a.hazards[i].rare == nil {
			continue
		}
		station := a.parts[i].resolution()
		for _, v := range a.hazards[i].rare {
			factor := series.Episodes / v.episodes
			if factor > worst.factor && (v.here > station || v.inAll > network) {
				worst = shortRun{fault.Internal.NoConvergence("class %d is rare at station %d, yet changes the "+
					"result: it comes about %.2g times in the run, and must come %d times: %s",
					v.class, i, v.episodes, series.Episodes, moreCustomers(factor)), factor}
			}
		}
	}
	if worst.error == nil {
		return nil
	}
	return worst
}

// checkBreakdowns refuses a run that has too few of them.
func (a *analysis) checkBreakdowns() error {
	for i, s := range a.stations {
		if count := s.breakdowns(a.parts[i].duration); s.Repair != nil && a.flow(i) > 0 && count < series.Episodes {
			factor := series.Episodes / count
			return shortRun{fault.Internal.NoConvergence("station %d breaks down about %.2g times in the run, "+
				"and must do so %d times: %s", i, count, series.Episodes, moreCustomers(factor)), factor}
		}
	}
	return nil
}

// resolution returns how much time, added to the sojourns, would change their mean by its error. That is taken
// from the quartiles of the periods, which a rare job that the run happened to meet does not inflate.
func (p *part) resolution() float64 {
	var means []float64
	for i := range p.periods {
		if s := &p.periods[i]; s.Admitted > 0 {
			means = append(means, sojourns(s)/s.Admitted)
		}
	}
	if len(means) < series.Episodes {
		return math.Inf(1)
	}
	slices.Sort(means)
	quartile := func(k int) float64 { return means[len(means)*k/4] }
	const normalRange = 1.349 // between the quartiles, in standard deviations
	stdErr := (quartile(3) - quartile(1)) / normalRange / math.Sqrt(float64(len(means)))
	return p.total.Admitted * max(stdErr, clockRounding*quartile(2))
}

// checkDraws refuses a run in which most of some station's mean wait may come from services that were never drawn.
func (a *analysis) checkDraws() error {
	for i, h := range a.hazards {
		if h.unbatched > 0.5 {
			return fault.Internal.NoConvergence("the batches drawn at station %d lack %.0f%% of their distribution's "+
				"mean square, which rests on rare, large ones and sets the wait: simulate many more customers",
				i, 100*h.unbatched)
		}
		if h.undrawn > 0.5 {
			return fault.Internal.NoConvergence("the services drawn at station %d lack %.0f%% of their distribution's "+
				"mean square, which rests on rare, long ones and sets the wait: simulate many more customers",
				i, 100*h.undrawn)
		}
	}
	return nil
}

// checkSpread refuses a run whose own sojourns show that it is too short.
func (a *analysis) checkSpread() error {
	for i, p := range append(slices.Clip(a.parts), a.journeys) {
		if !a.handle.Live() {
			break
		}
		name := fmt.Sprint("station ", i)
		mean, s := p.spread(sojourns, admitted)
		if i == len(a.stations) {
			name = "the network"
			if ess := effective(mean, s, p.total.Squares, p.total.Admitted); ess < series.LeastESS {
				return tooShort(name, ess, series.LeastESS)
			}
		}
		if s.Short > 0 && s.StdErr > clockRounding*mean && a.random {
			return tooShort("the slowest change at "+name, series.Episodes/s.Short, series.Episodes)
		}
	}
	return nil
}
