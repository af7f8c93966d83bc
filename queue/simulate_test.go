package queue_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/distributions"
	"github.com/stochastic/stochastic/internal/check"
	"github.com/stochastic/stochastic/queue"
)

var ctx = context.Background()

// constant is a distribution with one value.
type constant float64

func (c constant) Mean() float64     { return float64(c) }
func (c constant) Variance() float64 { return 0 }

func (c constant) Fill(dst []float64, _ rand.Source) {
	for i := range dst {
		dst[i] = float64(c)
	}
}

func alone(s queue.Station) queue.Network { return queue.Network{Stations: []queue.Station{s}} }

func simulate(n queue.Network, customers int) queue.Report {
	return check.Must(n.Simulate(ctx, customers, stochastic.NewSource(1), nil))
}

// memory returns how many successive customers of an M/M/1 queue are worth one independent sample: twice the
// autocorrelation time, which is at most 2/(1 − load)² (Daley, 1968).
func memory(load float64) float64 { return 4 / (1 - load) / (1 - load) }

// spreads returns the standard deviations of the estimates from so many arrivals, of which a run of memory is worth
// one. Services, and the waits that are not 0, are taken as exponential. Whatever can happen may do so twice more.
func spreads(m queue.Metrics, arrivals int, memory float64) queue.Metrics {
	n, admitted := float64(arrivals), float64(arrivals)*(1-m.PBlock)
	share := func(p float64) float64 { return math.Sqrt((p*(1-p) + 2*memory/n) * memory / n) }
	service, depth := m.Sojourn-m.Wait, m.Wait/max(m.PWait, 1e-300)
	wait := math.Sqrt(2 * depth * depth * (m.PWait + 2*memory/n) * memory / admitted)
	sojourn := wait + service/math.Sqrt(admitted)
	rate := 1 / math.Sqrt(admitted*(1-m.PAbandon)) // the relative error of a Poisson count
	return queue.Metrics{
		Wait: wait, Waiting: m.InSystem/m.Sojourn*wait + m.Waiting*rate,
		Sojourn: sojourn, InSystem: m.InSystem * (sojourn/m.Sojourn + rate),
		PWait: share(m.PWait), PBlock: share(m.PBlock), PAbandon: share(m.PAbandon),
		Throughput: m.Throughput * rate, Utilization: m.Utilization * math.Sqrt2 * rate,
	}
}

func covers(t *testing.T, name string, r queue.Report, m queue.Metrics, memory float64) {
	t.Helper()
	want, spread := reflect.ValueOf(m), reflect.ValueOf(spreads(m, r.Arrived, memory))
	for i := range want.NumField() {
		field := want.Type().Field(i).Name
		e := reflect.ValueOf(r).FieldByName(field).Interface().(stochastic.Estimate)
		check.Covers(t, name+" "+field, e, want.Field(i).Float(), spread.Field(i).Float())
	}
}

// coversQuantile maps the spread of the share beyond a quantile through the distribution.
func coversQuantile(t *testing.T, name string, e stochastic.Estimate, law *queue.Delay, p, independent float64) {
	t.Helper()
	spread := math.Sqrt(p * (1 - p) / independent)
	check.Covers(t, name, e, law.Quantile(p), (law.Quantile(p+spread)-law.Quantile(p-spread))/2)
}

func TestStationsMatchFormulas(t *testing.T) {
	uniform, skewed := check.Must(distributions.NewUniform(0, 2)), check.Must(distributions.NewGamma(0.5, 0.5))
	mixed := []queue.Class{
		{Arrival: 0.2, ServiceLaw: uniform}, {Arrival: 0.6, Service: 4}, {Arrival: 0.3, ServiceLaw: skewed},
	}
	alike := []queue.Class{{Arrival: 0.7}, {Arrival: 1.5}}
	for name, s := range map[string]queue.Station{
		"M/M/1":           {Arrival: 0.7, Service: 1, Servers: 1},
		"M/M/10":          {Arrival: 8, Service: 1, Servers: 10},
		"M/M/50":          {Arrival: 45, Service: 1, Servers: 50},
		"M/G/∞":           {Arrival: 5, ServiceLaw: skewed, Servers: queue.Infinite},
		"Erlang B":        {Arrival: 9, ServiceLaw: uniform, Servers: 8, Capacity: 8},
		"M/M/3/9":         {Arrival: 4, Service: 1, Servers: 3, Capacity: 9},
		"Erlang A":        {Arrival: 12, Service: 1, Abandon: 0.5, Servers: 10},
		"every limit":     {Arrival: 0.3, Service: 1, Abandon: 0.2, Servers: 2, Capacity: 6, Sources: 9},
		"machines":        {Arrival: 0.1, Service: 1, Servers: 1, Sources: 30},
		"M/G/1":           {Arrival: 0.7, ServiceLaw: skewed, Servers: 1},
		"M/D/1":           {Arrival: 0.7, ServiceLaw: constant(1), Servers: 1},
		"sharing":         {Arrival: 2.2, ServiceLaw: uniform, Servers: 3, Discipline: queue.Sharing},
		"limited sharing": {Classes: mixed, Servers: 1, Capacity: 4, Discipline: queue.Sharing},
		"classes":         {Classes: mixed, Servers: 1},
		"priority":        {Classes: mixed, Servers: 1, Discipline: queue.Priority},
		"pre-emption":     {Classes: mixed, Servers: 1, Discipline: queue.Preemptive},
		"priority at 3":   {Classes: alike, Service: 1, Servers: 3, Discipline: queue.Priority},
		"lossy priority": {
			Classes: alike, Service: 1, Abandon: 1, Servers: 2, Capacity: 5, Discipline: queue.Priority,
		},
		"almost idle": {Arrival: 1e-12, Service: 1e3, Servers: 1},
	} {
		r, m := simulate(alone(s), 300_000), check.Must(s.Steady())
		// A line that is limited forgets once those in it have been replaced a few times.
		run := memory(m.Utilization)
		if s.Capacity > 0 || s.Abandon > 0 || s.Sources > 0 {
			run = min(run, 4*(1+m.InSystem))
		}
		covers(t, name, r, m, run)
		covers(t, name, r.Stations[0], m, run)
		if classes, err := s.SteadyClasses(); err == nil {
			for k, class := range r.Stations[0].Classes {
				covers(t, fmt.Sprint(name, " class ", k), class, classes[k], run)
			}
		}
		if law, err := s.WaitLaw(); err == nil {
			coversQuantile(t, name+" p90 wait", check.Must(r.WaitQuantile(0.9)), law, 0.9, float64(r.Served)/run)
		}
		if law, err := s.SojournLaw(); err == nil {
			coversQuantile(t, name+" median sojourn", check.Must(r.SojournQuantile(0.5)), law, 0.5,
				float64(r.Served)/run)
		}
	}
}

// With one exponential service time, the first class does not see the second, and the total is that of one class.
func TestPreemptionWithManyServers(t *testing.T) {
	r := simulate(alone(queue.Station{
		Classes: []queue.Class{{Arrival: 2}, {Arrival: 2}},
		Service: 1, Abandon: 0.3, Servers: 3, Discipline: queue.Preemptive,
	}), 300_000)
	const run = 2 * 4 / 0.3 // the arrivals in twice the mean patience
	urgent := check.Must(queue.Station{Arrival: 2, Service: 1, Abandon: 0.3, Servers: 3}.Steady())
	covers(t, "urgent", r.Stations[0].Classes[0], urgent, run/2)
	all := check.Must(queue.Station{Arrival: 4, Service: 1, Abandon: 0.3, Servers: 3}.Steady())
	check.Covers(t, "sojourn", r.Sojourn, all.Sojourn, spreads(all, 300_000, run).Sojourn)
	check.Covers(t, "abandonment", r.PAbandon, all.PAbandon, spreads(all, 300_000, run).PAbandon)
}

func feedback() queue.Network {
	return queue.Network{
		Stations: []queue.Station{
			{Arrival: 0.6, Service: 1, Servers: 1}, {Service: 1.25, Servers: 1}, {Service: 1.6, Servers: 1},
		},
		Routing: mat.NewDense(3, 3, []float64{0, 1, 0, 0, 0, 1, 0.25, 0, 0}),
	}
}

// mesh returns stations at a load of about ½, each with two ways on and four visits to a customer.
func mesh(size int) queue.Network {
	routing, u := mat.NewDense(size, size, nil), check.Uniforms(1, size)
	n := queue.Network{Routing: routing}
	for i := range size {
		routing.Set(i, (i+1)%size, 0.5)
		j := int(u[i] * float64(size))
		routing.Set(i, j, routing.At(i, j)+0.25)
		n.Stations = append(n.Stations, queue.Station{Arrival: 1, Service: 1, Servers: queue.Infinite})
	}
	for i, m := range check.Must(n.Steady()).Stations {
		n.Stations[i].Servers, n.Stations[i].Service = 1, 2*m.Throughput
	}
	return n
}

func TestNetworksMatchFormulas(t *testing.T) {
	check.Close(t, "feedback", check.Must(feedback().Steady()).Sojourn, (4+16./9+1)/0.6, 1e-13)
	loop := mat.NewDense(3, 3, []float64{0.2, 0.5, 0.3, 0.5, 0, 0.5, 1, 0, 0})
	uniform := check.Must(distributions.NewUniform(0, 1))
	two := []queue.Class{{Arrival: 1, Service: 5}, {Arrival: 0.5, ServiceLaw: uniform}}
	for name, n := range map[string]queue.Network{
		"feedback": feedback(),
		"a mesh":   mesh(40),
		"a closed loop": {Population: 7, Routing: loop, Stations: []queue.Station{
			{Service: 1, Servers: 2},
			{ServiceLaw: uniform, Servers: 1, Discipline: queue.Sharing},
			{ServiceLaw: uniform, Servers: queue.Infinite},
		}},
		"classes with their own routes": {
			Stations: []queue.Station{
				{Classes: two, Servers: 1, Discipline: queue.Sharing}, {Service: 1, Servers: 2},
			},
			Routing:      mat.NewDense(2, 2, []float64{0, 0.6, 0.1, 0}),
			ClassRouting: []mat.Matrix{nil, mat.NewDense(2, 2, []float64{0.3, 0.3, 0, 0})},
		},
	} {
		r, e := simulate(n, 400_000), check.Must(n.Steady())
		// A journey takes about an exponential time, and the busiest station remembers longest.
		busiest := slices.MaxFunc(e.Stations, func(a, b queue.Metrics) int {
			return cmp.Compare(a.Utilization, b.Utilization)
		})
		run := memory(busiest.Utilization)
		if n.Population > 0 {
			run = 4 * float64(n.Population)
		}
		check.CoversMean(t, name+", sojourn", r.Sojourn, e.Sojourn, e.Sojourn*e.Sojourn, 400_000/run)
		check.CoversMean(t, name+", wait", r.Wait, e.Wait, e.Sojourn*e.Sojourn, 400_000/run)
		check.CoversMean(t, name+", throughput", r.Throughput, e.Throughput, e.Throughput*e.Throughput,
			400_000)
		for j, m := range e.Stations[:2] {
			covers(t, fmt.Sprint(name, ", station ", j), r.Stations[j], m, run)
		}
	}
}

func TestShortestQueueMatchesItsChain(t *testing.T) {
	const room = 4
	start := make([]float64, (room+1)*(room+1))
	start[0] = 1
	law := evolve(start, 300, func(add func(i, j int, rate float64)) {
		for k := range start {
			a, b := k/(room+1), k%(room+1)
			share := 1.0
			if a == b {
				share = 0.5
			}
			if a <= b && a < room {
				add(k, k+room+1, 2.5*share)
			}
			if b <= a && b < room {
				add(k, k+1, 2.5*share)
			}
			if a > 0 {
				add(k, k-room-1, 1)
			}
			if b > 0 {
				add(k, k-1, 2)
			}
		}
	})
	first, square := 0.0, 0.0
	for k, p := range law {
		count := float64(k / (room + 1))
		first, square = first+p*count, square+p*count*count
	}
	r := simulate(queue.Network{Shortest: [][]int{{0, 1}}, Stations: []queue.Station{
		{Arrival: 2.5, Service: 1, Servers: 1, Capacity: room},
		{Service: 2, Servers: 1, Capacity: room, Discipline: queue.Sharing},
	}}, 300_000)
	const independent = 300_000 / (4 * room * room / 5.) // A walk over 2·room places forgets in a fifth of its square.
	check.CoversMean(t, "first station", r.Stations[0].InSystem, first, square-first*first, independent)
	check.CoversShare(t, "blocked", r.PBlock, law[len(law)-1], independent)
}

func TestRunsThatCannotAnswer(t *testing.T) {
	one := func(arrival float64) queue.Station { return queue.Station{Arrival: arrival, Service: 1, Servers: 1} }
	for name, c := range map[string]struct {
		n         queue.Network
		customers int
		want      error
	}{
		"one customer":     {alone(one(0.9)), 1, stochastic.ErrNoConvergence},
		"short run":        {alone(one(0.9)), 5000, stochastic.ErrNoConvergence},
		"near a load of 1": {alone(one(0.999)), 1e6, stochastic.ErrNoConvergence},
		"huge room": {alone(queue.Station{Arrival: 1.01, Service: 1, Servers: 1, Capacity: 5000}),
			3e5, stochastic.ErrNoConvergence},
		"huge pool": {alone(queue.Station{Arrival: 99_990, Service: 1, Servers: 1e5}),
			1e5, stochastic.ErrNoConvergence},
		"starved class": {alone(queue.Station{
			Classes: []queue.Class{{Arrival: 1.5}, {Arrival: 0.001}},
			Service: 1, Servers: 1, Capacity: 200, Discipline: queue.Priority,
		}), 3e5, stochastic.ErrNoConvergence},
		"long ring": {queue.Network{
			Stations: []queue.Station{one(0), one(0)}, Routing: mat.NewDense(2, 2, []float64{0, 1, 1, 0}),
			Population: 1000,
		}, 1e6, stochastic.ErrNoConvergence},
		"spills over": {queue.Network{
			Stations: []queue.Station{{Arrival: 3, Service: 1, Servers: 1, Capacity: 3}, one(0)},
			Shortest: [][]int{{0, 1}},
		}, 1e5, stochastic.ErrNoSolution},
		"clockwork": {queue.Tandem(
			queue.Station{ArrivalLaw: constant(1), ServiceLaw: constant(1), Servers: 1},
			queue.Station{ServiceLaw: constant(0.99), Servers: 1},
		), 1e4, nil},
		"load of 1": {alone(one(1)), 1e5, stochastic.ErrNoSolution},
		"slow second": {queue.Tandem(queue.Station{Arrival: 1.2, Service: 2, Servers: 1}, one(0)),
			1e5, stochastic.ErrNoSolution},
		"after losses": {queue.Tandem(queue.Station{Arrival: 3, Service: 1.2, Servers: 1, Capacity: 9}, one(0)),
			1e5, stochastic.ErrNoSolution},
		"full group": {queue.Network{
			Stations: []queue.Station{one(2.2), one(0)}, Shortest: [][]int{{0, 1}},
		}, 1e5, stochastic.ErrNoSolution},
		"throttled": {queue.Tandem(queue.Station{Arrival: 3, Service: 0.6, Servers: 1, Capacity: 9}, one(0)),
			1e5, nil},
		"sources": {queue.Tandem(queue.Station{Arrival: 1, Service: 9, Servers: 1, Sources: 20}, one(0)),
			1e5, nil},
		"group": {queue.Network{
			Stations: []queue.Station{one(1.6), one(0)}, Shortest: [][]int{{0, 1}},
		}, 1e5, nil},
	} {
		r, err := c.n.Simulate(ctx, c.customers, stochastic.NewSource(1), nil)
		wide := r.Sojourn.DoF <= 1 && r.Sojourn.Value >= 0
		if !errors.Is(err, c.want) || errors.Is(err, stochastic.ErrNoConvergence) && !wide {
			t.Errorf("%s: %+v, %v; want %v", name, r.Sojourn, err, c.want)
		}
	}
}

func counts(r queue.Report) [5]int {
	return [5]int{r.Arrived, r.Served, r.Blocked, r.Abandoned, r.Remaining}
}

func TestSimultaneousEvents(t *testing.T) {
	var trace []queue.Job
	for k := range 10 {
		trace = append(trace, queue.Job{Time: float64(2*k + 2), Service: 2})
	}
	for _, d := range []queue.Discipline{queue.FirstCome, queue.Sharing} {
		for name, s := range map[string]queue.Station{
			"a trace":     {Trace: trace},
			"fixed times": {ArrivalLaw: constant(2), ServiceLaw: constant(2)},
		} {
			s.Servers, s.Capacity, s.Discipline = 1, 1, d
			r := check.Must(alone(s).Follow(ctx, 20, 1, nil, nil))
			if counts(r) != [5]int{10, 9, 0, 0, 1} || r.Utilization.Value != 0.9 {
				t.Error(name, d, counts(r), r.Utilization)
			}
			second := queue.Station{ServiceLaw: constant(2), Servers: 1, Capacity: 1, Discipline: d}
			r = check.Must(queue.Tandem(s, second).Follow(ctx, 21, 1, nil, nil))
			if counts(r) != [5]int{10, 8, 0, 0, 2} || r.InSystem.Value != 36./21 {
				t.Error(name, "in tandem", d, counts(r), r.InSystem)
			}
		}
	}
	r := check.Must(alone(queue.Station{Trace: trace, Servers: 1, Capacity: 1}).Follow(ctx, 99, 1, nil, nil))
	if counts(r) != [5]int{10, 10, 0, 0, 0} {
		t.Error(counts(r))
	}
}

func TestDecimalTies(t *testing.T) {
	for name, s := range map[string]queue.Station{
		"unlimited room":       {},
		"no room":              {Capacity: 3},
		"sharing with no room": {Capacity: 3, Discipline: queue.Sharing},
	} {
		s.ArrivalLaw, s.ServiceLaw, s.Servers = constant(0.1), constant(0.3), 3
		if r := simulate(alone(s), 10_000); r.Blocked > 0 || r.PWait.Value > 0 {
			t.Error(name, r.Blocked, r.PWait)
		}
	}
}

// A server that never rests must keep in step with the arrivals, as it does in whole numbers.
func TestDecimalTimesDoNotDrift(t *testing.T) {
	for _, d := range []queue.Discipline{queue.FirstCome, queue.Priority} {
		for _, c := range []struct{ gap, service, servers, capacity int }{
			{3, 7, 1, 4}, {1, 4, 2, 10}, {1, 2, 1, 5}, {7, 30, 3, 9},
		} {
			sojourn := func(unit float64) float64 {
				classes := []queue.Class{{ArrivalLaw: constant(float64(c.gap) / unit)}, {}}
				s := queue.Station{Classes: classes, Servers: c.servers, Capacity: c.capacity, Discipline: d}
				s.ServiceLaw = constant(float64(c.service) / unit)
				return unit * simulate(alone(s), 50_000).Sojourn.Value
			}
			check.AllClose(t, fmt.Sprintf("%v, %+v", d, c), []float64{sojourn(10), sojourn(100)},
				[]float64{sojourn(1), sojourn(1)}, 1e-7)
		}
	}
}

func TestManyStationsRaiseNoFalseAlarm(t *testing.T) {
	n := queue.Network{Stations: slices.Repeat([]queue.Station{{Arrival: 0.5, Service: 1, Servers: 1}}, 500)}
	check.CoversMean(t, "sojourn", simulate(n, 5e5).Sojourn, 2, 2*2, 5e5/memory(0.5))
}

func TestTraceUnderEachDiscipline(t *testing.T) {
	trace := []queue.Job{{Time: 0, Service: 4, Class: 1}, {Time: 1, Service: 1, Class: 1}, {Time: 2, Service: 2}}
	for d, want := range map[queue.Discipline][]float64{
		queue.FirstCome: {4, 5, 7}, queue.Priority: {4, 7, 6},
		queue.Preemptive: {6, 7, 4}, queue.Sharing: {7, 3.5, 6.5},
	} {
		got := make([]float64, 3)
		n := alone(queue.Station{Trace: trace, Servers: 1, Discipline: d})
		r := check.Must(n.Follow(ctx, 3, 1, nil, &queue.Settings{Record: func(r queue.Record) {
			got[r.Customer] = r.Departure
			check.Close(t, "times", r.Arrival+r.Wait+r.Service, r.Departure, 1e-15)
		}}))
		check.AllClose(t, fmt.Sprint(d), got, want, 1e-15)
		check.AllClose(t, fmt.Sprint(d), []float64{r.InSystem.Value, r.Waiting.Value, r.Utilization.Value},
			[]float64{2, 1, 1}, 1e-15)
	}
}

func TestFollowMatchesTransients(t *testing.T) {
	for horizon, want := range map[float64]float64{200: 5.930491409756167391, 2000: 8.5502370165224362522} {
		n := alone(queue.Station{Arrival: 0.9, Service: 1, Servers: 1})
		r := check.Must(n.Follow(ctx, horizon, int(2e6/horizon), stochastic.NewSource(1), nil))
		// A day's average varies less than the number at one time, which is at most geometric.
		check.CoversMean(t, fmt.Sprint(horizon), r.InSystem, want, want*(1+want), 2e6/horizon)
	}
	// With unlimited servers, the mean number is the arrival rate smoothed by the service.
	ramp := queue.Station{
		Arrival: 10, Rate: func(t float64) float64 { return min(t, 10) }, Service: 1, Servers: queue.Infinite,
	}
	r := check.Must(alone(ramp).Follow(ctx, 10, 5000, stochastic.NewSource(1), nil))
	// By Campbell's theorem, each of 50 arrivals adds at most the mean square of a service to the area's variance.
	check.CoversMean(t, "ramp", r.InSystem, (50-10+1-math.Exp(-10))/10, 50*2/(10*10.), 5000)
}

func TestRecordsLoseNobody(t *testing.T) {
	n := feedback()
	n.Stations[1].Capacity, n.Stations[2].Abandon, n.Stations[0].Discipline = 3, 0.4, queue.Sharing
	const customers = 100_000
	departures, visits := map[[2]int]float64{}, 0
	settings := &queue.Settings{Replications: 3, Record: func(r queue.Record) {
		who := [2]int{r.Replication, r.Customer}
		if before, ok := departures[who]; ok && before != r.Arrival || !ok && r.Station != 0 {
			t.Fatal(before, r)
		}
		departures[who], visits = r.Departure, visits+1
	}}
	recorded := check.Must(n.Simulate(ctx, customers, stochastic.NewSource(1), settings))
	plain := check.Must(n.Simulate(ctx, customers, stochastic.NewSource(1), &queue.Settings{Replications: 3}))
	if len(departures) != customers || plain.Sojourn != recorded.Sojourn {
		t.Error(len(departures), visits, plain.Sojourn, recorded.Sojourn)
	}
}

func TestWorkersDoNotMatter(t *testing.T) {
	n := feedback()
	n.Stations[1].Service, n.Stations[1].ServiceLaw = 0, check.Must(distributions.NewUniform(0, 1))
	results := func(workers int) (all []stochastic.Estimate) {
		steady := check.Must(n.Simulate(ctx, 2e5, stochastic.NewSource(1),
			&queue.Settings{Workers: workers, Replications: 5}))
		day := check.Must(n.Follow(ctx, 100, 1000, stochastic.NewSource(1), &queue.Settings{Workers: workers}))
		for _, r := range []queue.Report{steady, steady.Stations[2], day} {
			all = append(all, r.Sojourn, r.Throughput, check.Must(r.WaitQuantile(0.9)))
		}
		return all
	}
	if one, two := results(1), results(2); !reflect.DeepEqual(one, two) {
		t.Error(one, two)
	}
}

func TestMemoryDoesNotGrow(t *testing.T) {
	n := feedback()
	n.Stations[0].Discipline = queue.Sharing
	allocated := func(customers int) uint64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		check.Must(n.Simulate(ctx, customers, stochastic.NewSource(1), &queue.Settings{Replications: 1}))
		runtime.ReadMemStats(&after)
		return after.Mallocs - before.Mallocs
	}
	if few, many := allocated(1e5), allocated(1e6); many > 2*few {
		t.Error(few, many)
	}
}

func TestCancellation(t *testing.T) {
	stopping, cancel := context.WithCancel(ctx)
	n := feedback()
	seen := 0
	_, err := n.Simulate(stopping, 2e9, nil, &queue.Settings{Record: func(queue.Record) {
		seen++
		if seen == 1000 {
			cancel()
		}
	}})
	_, followErr := n.Follow(stopping, 1e9, 10, nil, nil)
	_, planErr := n.Stations[0].FewestServers(stopping, queue.Target{Wait: 1}, nil, nil)
	for call, err := range map[string]error{"Simulate": err, "Follow": followErr, "FewestServers": planErr} {
		if !errors.Is(err, context.Canceled) {
			t.Error(call, err)
		}
	}
	cancel()
}
