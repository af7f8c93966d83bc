package queue

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"

	"github.com/stochastic/stochastic/internal/fault"
	"github.com/stochastic/stochastic/internal/watch"
	"github.com/stochastic/stochastic/queue/internal/sim"
)

// Settings adjusts a simulation. A nil pointer, like a zero field, means the default.
type Settings struct {
	// Workers limits the goroutines that the run uses. The result does not depend on it.
	Workers int

	// Replications is how many independent runs share the customers of [Network.Simulate], up to 256.
	// Each has its own warm-up, so by default there are several only if each is very long.
	Replications int

	// Budget is the most customers that a search simulates for one candidate. The default is 2²⁵,
	// or as many up to 2²⁸ as it takes to meet a rare class that matters.
	Budget int

	// Progress is told how much of the work is done, on the goroutine that started the run.
	// A search counts its candidates, and its total grows as it goes.
	Progress func(done, total int)

	// Record sees every visit, those of the warm-up included, on the goroutine that started the run.
	// The visits of one customer come in order, but for its copies at a [Fork]. So do those of one first-come
	// station that has no breakdowns or Schedule.
	Record func(Record)

	// Interval, unless 0, makes [Network.Follow] also report on each stretch of this length, such as
	// each half-hour of a day: see [Report]. The intervals times the stations and classes may be up to 2¹³.
	Interval float64
}

// start checks the settings, which may be nil, and begins a run. Its errors do not yet name the package.
func (s *Settings) start(ctx context.Context) (*watch.Run, Settings, error) {
	given := *cmp.Or(s, &Settings{})
	run, err := watch.Start(ctx, fault.Internal, 0, given.Workers, given.Progress)
	err = cmp.Or(err, fault.Internal.AtLeast("Settings.Replications", given.Replications, 0),
		fault.Internal.AtLeast("Settings.Budget", given.Budget, 0),
		fault.Internal.NonNegative("Settings.Interval", given.Interval))
	if err == nil && given.Replications > maxReplications {
		err = fault.Internal.TooLarge("%d Replications; the limit is %d", given.Replications, maxReplications)
	}
	return run, given, err
}

const (
	periods         = sim.Periods
	maxReplications = 256
)

// Simulate estimates the steady state by discrete-event simulation of so many customers in all, starting empty.
// It discards its own warm-up (burn-in). Its errors come from batch means, and allow for rare waits, rare classes
// and long services that the model has but the run may not have met. Its time is proportional to the visits, and
// its memory to the stations and the customers who are present at once.
//
// Each stream with an ArrivalLaw starts at a random phase. Those with fixed gaps keep in step with each
// other, as if all had started together at some earlier time.
//
// At one instant, services end first, and their servers take the next in line. Then the customers who
// move on arrive, in order of entry to the network, and last those from outside, by station and class.
// So a customer can take the place of one who leaves at that instant. Times within rounding of each other are
// one instant.
//
// If a station is overloaded, the error wraps [stochastic.ErrNoSolution]; [Network.Follow] takes
// such networks, and those with a Rate, a Trace or a Schedule. If the run is too short for its error bars, the
// error wraps [stochastic.ErrNoConvergence], and comes with a report whose intervals are wide.
// Each station at a load of ρ needs about 500/(1−ρ)² visits, and more if its times vary more than exponential ones.
// A class whose service changes the result must come at least 25 times, and so must a breakdown.
//
// Retries make a storm where first attempts alone are a load of 1 or more. With Infinite retries that is an
// overload. With a limit there is a steady state, in which many are lost; a run or a quantile that does not settle
// reports the overload too.
func (n Network) Simulate(ctx context.Context, customers int, src rand.Source, settings *Settings) (Report, error) {
	report, err := n.simulate(ctx, customers, src, settings)
	return report, fail.Wrap(err)
}

func (n Network) simulate(ctx context.Context, customers int, src rand.Source, settings *Settings) (Report, error) {
	r, err := n.prepare(ctx, math.Inf(1), settings)
	if err == nil {
		err = fault.Internal.AtLeast("customers", customers, 1)
	}
	if err == nil {
		err = r.checkSteady()
	}
	if err != nil {
		return Report{}, err
	}
	replications := min(r.Replications, customers)
	if replications == 0 {
		// Any number gives a right answer or a refusal, so these constants only trade warm-up, which they keep to
		// a tenth at most, against workers. The number grows as a square root, so that each replication grows too.
		each := max(1<<16, 300*r.memory()*r.EntryRate, float64(len(n.Stations))*r.EntryRate/r.EventRate)
		shares := float64(customers) / each
		replications = 1 << min(max(0, math.Ilogb(max(shares, 1))/2), 6)
	}
	r.Ledger, err = r.Simulate(r.handle, src, customers, replications)
	if storm := (sim.Storm{}); errors.As(err, &storm) {
		err = r.overload(storm.Station, storm.Load)
	}
	if err != nil {
		return Report{}, err
	}
	return r.steadyReport(replications)
}

// Follow is a terminating (finite-horizon) simulation: it runs the network from empty until the horizon, so many times
// over. It needs no steady state, so it takes overloads, a varying Rate, a Trace and a Schedule. Simultaneous events
// are as in [Network.Simulate], and those at the horizon count as before it.
//
// Counts and averages over time end at the horizon. Nobody enters after it, but those inside are
// followed until they leave, so that waits and sojourns are not cut short. The errors come from
// the spread of the replications, and are +Inf if there is only one.
func (n Network) Follow(ctx context.Context, horizon float64, replications int, src rand.Source,
	settings *Settings) (Report, error) {
	if err := fail.Positive("horizon", horizon); err != nil {
		return Report{}, err
	}
	if err := fail.AtLeast("replications", replications, 1); err != nil {
		return Report{}, err
	}
	r, err := n.prepare(ctx, horizon, settings)
	if err != nil {
		return Report{}, fail.Wrap(err)
	}
	customers := float64(r.population + len(n.Stations))
	for i, s := range r.stations {
		customers += float64(len(s.Trace)) + horizon*s.arrivalRate()*s.batchSize()*float64(max(1, s.Sources))
		if r.population > 0 && i == 0 {
			customers += horizon * r.EntryRate
		}
	}
	r.Ledger, err = r.Follow(r.handle, src, customers, replications)
	if err != nil {
		return Report{}, fail.Wrap(err)
	}
	a, err := r.analyze(replications, 0, min(replications, periods))
	if err != nil {
		return Report{}, fail.Wrap(err)
	}
	a.weighClasses(a.cycles())
	report, err := a.dayReport()
	if err == nil {
		report.Intervals, err = r.intervalReports(replications)
	}
	return report, fail.Wrap(err)
}

// run is a simulation with its settings and its results so far.
type run struct {
	Settings
	handle *watch.Run
	*network
	*sim.Layout
	*sim.Ledger
}

func (n Network) prepare(ctx context.Context, horizon float64, settings *Settings) (r run, err error) {
	r.handle, r.Settings, err = settings.start(ctx)
	if err != nil {
		return r, err
	}
	n.run = r.handle
	r.network, err = n.check(maxSimulated)
	if err != nil {
		return r, err
	}
	r.findLoads()
	if !r.handle.Live() {
		return r, r.handle.Err()
	}
	r.weighClasses(r.guessCycles())
	r.Layout, err = r.layout(horizon, r.Settings)
	return r, err
}
