package queue_test

import (
	"errors"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/distributions"
	"github.com/stochastic/stochastic/internal/check"
	"github.com/stochastic/stochastic/queue"
)

// Each of these runs is long enough, which only one part of the theory of its time scale shows.
func TestRunsThatAreLongEnoughAreAnswered(t *testing.T) {
	timeout := check.Must(distributions.NewFinite([]float64{20}, nil))
	patient := check.Must(distributions.NewGamma(2, 0.02))
	wild := check.Must(distributions.NewPareto(1.9, 1))
	for name, c := range map[string]struct {
		s         queue.Station
		customers int
		precision float64 // the relative error that so many should reach
	}{
		"a timeout bounds the queue":  {queue.Station{Arrival: 1, Patience: timeout}, 3e4, 0.1},
		"some give up before others":  {queue.Station{Arrival: 1, Patience: patient}, 2e5, 0.1},
		"gaps of infinite variance":   {queue.Station{ArrivalLaw: wild}, 5e4, 0.05},
		"a room that is slow to fill": {queue.Station{Arrival: 1.05, Capacity: 20_000}, 2.8e6, 0.01},
	} {
		c.s.Service, c.s.Servers = 1, 1
		r, err := alone(c.s).Simulate(ctx, c.customers, stochastic.NewSource(1), nil)
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		want := check.Must(c.s.Steady()).Wait
		check.Covers(t, name, r.Wait, want, c.precision*want)
	}
}

// The waits of 0 and of one service are rounded more and more as the clock grows.
func TestRoundingIsNoWarmup(t *testing.T) {
	s := queue.Station{Batch: constant(2), Servers: 1}
	for _, service := range []float64{0.1, 0.7} {
		s.ArrivalLaw, s.ServiceLaw = constant(3*service), constant(service)
		check.Close(t, "the wait", simulate(alone(s), 2e5).Wait.Value, service/2, 1e-9)
	}
}

// Five callers cannot overload a station. Its load looks like 1.2 only because its long services were not drawn.
func TestWaitsThatDoNotGrowAreNoOverload(t *testing.T) {
	callers := queue.Station{Arrival: 1, Sources: 5, Service: 10, Servers: 5}
	n := queue.Tandem(callers, queue.Station{ServiceLaw: unlucky{constant(1), 1.2, 1}, Servers: 1})
	if _, err := n.Simulate(ctx, 2e4, stochastic.NewSource(1), nil); errors.Is(err, stochastic.ErrNoSolution) {
		t.Error(err)
	}
}

// While all the servers are busy, the line is that of M/M/1. A first step gives the moments of the length B of
// such a period and of the sum A of its waits, in turns: with probability ρ/(1 + ρ), A is A′ + B′ + A″.
func TestAnUnseenQueueHasTheWaitsOfABusyPeriod(t *testing.T) {
	const servers, load, gap = 4900, 0.9, 0.1
	const b, bb, a = 1 / gap, 2 / (gap * gap * gap), load / (gap * gap)
	const ab = (a + load*(2*a*b+bb+b*b)) / gap
	const aa = load * (bb + 2*ab + 2*(a+b)*a) / gap
	r := simulate(alone(queue.Station{Arrival: load * servers, Service: 1, Servers: servers}), 1e5)
	// The error allows for two episodes, each weighted by its size. The diffusion limit is right to first order.
	check.Close(t, "the error of the wait", r.Wait.StdErr, math.Sqrt2*aa/a/servers/float64(r.Arrived), 2*gap)
}

func TestUnseenOutagesHaveAnError(t *testing.T) {
	// A repair that fills the room has 4 left on average, weighted by its length, and so loses 20 in a row.
	const customers = 4e4
	s := queue.Station{Arrival: 5, Service: 1, Servers: 30, Capacity: 100}
	s.Uptime, s.Repair = exponentialTime(200), exponentialTime(2)
	about(t, "blocking", simulate(alone(s), customers).PBlock, 1.5*20/customers)

	// The days hold 0.001 breakdowns. One would hold up a day's customers, of 100 days, for half of 10⁴.
	s = queue.Station{Arrival: 0.5, Service: 1, Servers: 1, Uptime: exponentialTime(1e7), Repair: constant(1e4)}
	r := check.Must(alone(s).Follow(ctx, 100, 100, stochastic.NewSource(1), nil))
	about(t, "the wait", r.Wait, math.Sqrt(0.001)/100*5e3)
}

// One customer in 10⁵ enters a loop, and makes 1000 quick visits there.
func TestVisitsThatComeInBurstsHaveAnError(t *testing.T) {
	n := queue.Network{
		Stations: []queue.Station{{Arrival: 0.5, Service: 1, Servers: 1}, {Service: 1e4, Servers: queue.Infinite}},
		Routing:  mat.NewDense(2, 2, []float64{0, 1e-5, 0, 0.999}),
	}
	about(t, "the throughput of the loop", simulate(n, 1e4).Stations[1].Throughput, 0.5*1e-5*1000)
}

// At two shared servers, every arrival during one long job that finds another customer is slowed. The others alone
// could keep up with one server, so that first come, first served it would take two long jobs to jam them.
func TestOneLongJobSlowsASharedPool(t *testing.T) {
	const days, horizon, length, expected = 100, 1000, 200, 0.04
	s := queue.Station{Servers: 2, Discipline: queue.Sharing, Classes: []queue.Class{
		{Arrival: 1, Service: 1000}, {Arrival: expected / (days * horizon), ServiceLaw: constant(length)},
	}}
	r := check.Must(alone(s).Follow(ctx, horizon, days, stochastic.NewSource(1), nil))
	about(t, "waiting", r.PWait, math.Sqrt(expected)*length/(days*horizon))
}

// A Schedule that starts at once leaves nothing to Servers, in the errors as in the run.
func TestErrorsCountTheServersOnDuty(t *testing.T) {
	s := queue.Station{Arrival: 30, ServiceLaw: unlucky{exponentialTime(1), 1.05, 3}, Abandon: 0.5, Capacity: 60}
	s.Schedule = []queue.Shift{{Servers: 40}}
	stdErrs := func(servers int) []float64 {
		s.Servers = servers
		r := check.Must(alone(s).Follow(ctx, 20, 8, stochastic.NewSource(1), nil))
		return []float64{r.Wait.StdErr, r.PWait.StdErr, r.PBlock.StdErr, r.PAbandon.StdErr}
	}
	check.AllClose(t, "with Servers of 1 and of 40", stdErrs(1), stdErrs(40), 1e-12)
}
