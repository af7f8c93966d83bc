package queue_test

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/distributions"
	"github.com/stochastic/stochastic/internal/check"
	"github.com/stochastic/stochastic/queue"
)

func TestBadStations(t *testing.T) {
	changes := map[string]func(*queue.Station){
		"no service":       func(s *queue.Station) { s.Service = 0 },
		"servers below 0":  func(s *queue.Station) { s.Servers = -1 },
		"no room to serve": func(s *queue.Station) { s.Capacity = 1 },
		"capacity below 0": func(s *queue.Station) { s.Capacity = -1 },
		"sources below 0":  func(s *queue.Station) { s.Sources = -1 },
		"discipline":       func(s *queue.Station) { s.Discipline = 9 },
		"two services":     func(s *queue.Station) { s.ServiceLaw = constant(1) },
		"nil pointer":      func(s *queue.Station) { s.Arrival, s.ArrivalLaw = 0, (*distributions.Gamma)(nil) },
		"negative time":    func(s *queue.Station) { s.Service, s.ServiceLaw = 0, constant(-1) },
		"two arrivals":     func(s *queue.Station) { s.Classes = []queue.Class{{}} },
		"unsorted trace":   func(s *queue.Station) { s.Arrival, s.Trace = 0, []queue.Job{{Time: 2}, {Time: 1}} },
		"nobody in line":   func(s *queue.Station) { s.Abandon, s.Discipline = 1, queue.Sharing },
	}
	for _, x := range []float64{math.NaN(), math.Inf(1), -1, 1e300} {
		changes[fmt.Sprint("Arrival ", x)] = func(s *queue.Station) { s.Arrival = x }
		changes[fmt.Sprint("Service ", x)] = func(s *queue.Station) { s.Service = x }
		changes[fmt.Sprint("Abandon ", x)] = func(s *queue.Station) { s.Abandon = x }
	}
	for name, change := range changes {
		s := queue.Station{Arrival: 1, Service: 1, Servers: 2}
		change(&s)
		n, target := alone(s), queue.Target{Wait: 1}
		for call, err := range map[string]error{
			"Steady":         check.Err(s.Steady()),
			"SteadyClasses":  check.Err(s.SteadyClasses()),
			"Approximate":    check.Err(s.Approximate()),
			"Occupancy":      check.Err(s.Occupancy()),
			"WaitLaw":        check.Err(s.WaitLaw()),
			"SojournLaw":     check.Err(s.SojournLaw()),
			"Transient":      check.Err(s.Transient(0, 1)),
			"FewestServers":  check.Err(s.FewestServers(ctx, target, nil, nil)),
			"HighestArrival": check.Err(s.HighestArrival(ctx, target, nil, nil)),
			"Network.Steady": check.Err(n.Steady()),
			"Simulate":       check.Err(n.Simulate(ctx, 10, nil, nil)),
			"Follow":         check.Err(n.Follow(ctx, 1, 1, nil, nil)),
		} {
			if !errors.Is(err, stochastic.ErrInvalid) || strings.Count(err.Error(), "queue: ") != 1 {
				t.Errorf("%s, %s: %v", name, call, err)
			}
		}
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	s := queue.Station{Arrival: 1, Service: 2, Servers: 1}
	routed := func(p ...float64) queue.Network {
		return queue.Network{Stations: []queue.Station{s, s}, Routing: mat.NewDense(2, 2, p)}
	}
	negative := queue.Station{Arrival: 0.1, ServiceLaw: check.Must(distributions.NewNormal(1, 1)), Servers: 1}
	rushed := queue.Station{Arrival: 1, Rate: func(t float64) float64 { return t }, Service: 1, Servers: 1}
	for _, c := range []struct {
		text      string
		want, err error
	}{
		{"servers is -1", stochastic.ErrInvalid, check.Err(queue.ErlangB(-1, 1))},
		{"load is NaN", stochastic.ErrInvalid, check.Err(queue.ErlangC(3, math.NaN()))},
		{"load of 1", stochastic.ErrNoSolution,
			check.Err(queue.Station{Arrival: 0.3, Service: 0.1, Servers: 3}.Steady())},
		{"spreads", stochastic.ErrTooLarge,
			check.Err(queue.Station{Arrival: 2, Service: 1, Abandon: 1e-15, Servers: 1}.Steady())},
		{"start is -1", stochastic.ErrInvalid, check.Err(s.Transient(-1, 1))},
		{"customers", stochastic.ErrTooLarge,
			check.Err(queue.Station{Arrival: 2, Service: 1, Servers: 1}.Transient(0, 1e12))},
		{"no station", stochastic.ErrInvalid, check.Err(queue.Network{}.Steady())},
		{"station 1 has a load of 2", stochastic.ErrNoSolution, check.Err(routed(0, 1, 0, 0.5).Steady())},
		{"never lets", stochastic.ErrNoSolution, check.Err(routed(0, 1, 1, 0).Simulate(ctx, 10, nil, nil))},
		{"row 0 of Routing sums to 1.2", stochastic.ErrInvalid, check.Err(routed(0.6, 0.6, 0, 0).Steady())},
		{"row 0, column 1", stochastic.ErrInvalid, check.Err(routed(0, -0.1, 0, 0).Steady())},
		{"0 by 0", stochastic.ErrInvalid,
			check.Err(queue.Network{Stations: []queue.Station{s}, Routing: (*mat.Dense)(nil)}.Steady())},
		{"Shortest[0] has 1", stochastic.ErrInvalid,
			check.Err(queue.Network{Stations: []queue.Station{s}, Shortest: [][]int{{0, 1}}}.Steady())},
		{"closes", stochastic.ErrInvalid,
			check.Err(queue.Network{Stations: []queue.Station{s}, Population: 3}.Steady())},
		{"customers is 0", stochastic.ErrInvalid, check.Err(alone(s).Simulate(ctx, 0, nil, nil))},
		{"visits", stochastic.ErrTooLarge, check.Err(alone(s).Follow(ctx, 1e300, 1, nil, nil))},
		{"drew -", stochastic.ErrInvalid, check.Err(alone(negative).Simulate(ctx, 1000, nil, nil))},
		{"use Follow", stochastic.ErrInvalid, check.Err(alone(rushed).Simulate(ctx, 1000, nil, nil))},
		{"Rate(", stochastic.ErrInvalid, check.Err(alone(rushed).Follow(ctx, 1000, 1, nil, nil))},
		{"no limit", stochastic.ErrInvalid, check.Err(s.FewestServers(ctx, queue.Target{}, nil, nil))},
		{"Level is 99", stochastic.ErrInvalid,
			check.Err(s.FewestServers(ctx, queue.Target{Level: 99, Within: 1}, nil, nil))},
		{"", nil, check.Err(s.HighestArrival(ctx, queue.Target{PBlock: 1}, nil, nil))},
		{"even 3", stochastic.ErrNoSolution,
			check.Err(queue.Station{Arrival: 9, Service: 1, Capacity: 3}.FewestServers(ctx,
				queue.Target{PBlock: 0.1}, nil, nil))},
		{"not from", stochastic.ErrInvalid, check.Err(queue.Report{}.WaitQuantile(0.5))},
	} {
		if !errors.Is(c.err, c.want) || c.err != nil && !strings.Contains(c.err.Error(), c.text) {
			t.Errorf("%v; want %v with %q", c.err, c.want, c.text)
		}
	}
	var law queue.Occupancy
	var delay queue.Delay
	for name, x := range map[string]float64{
		"a zero Occupancy, Prob": law.Prob(0),
		"a zero Occupancy, CDF":  law.CDF(0),
		"a zero Delay, CDF":      delay.CDF(1),
		"a zero Delay, Quantile": delay.Quantile(0.5),
		"a zero Delay, Mean":     delay.Mean(),
		"a zero Equilibrium":     queue.Equilibrium{}.Prob(),
		"the survival at NaN":    check.Must(s.WaitLaw()).Survival(math.NaN()),
	} {
		if !math.IsNaN(x) {
			t.Errorf("%s: got %v, want NaN", name, x)
		}
	}
}
