package sim

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stochastic/stochastic/internal/chains"
	"github.com/stochastic/stochastic/internal/check"
	"github.com/stochastic/stochastic/internal/watch"
)

// departures replays a trace of three classes at one station.
func departures(trace []Job, d Discipline, servers int) []float64 {
	leave := chains.Collect(nil, 2, func(add func(i, j int, p float64)) { add(0, 1, 1) })
	s := &Station{Servers: servers, Discipline: d, Trace: trace, Flow: 1}
	s.Classes = slices.Repeat([]Class{{Outside: 1}}, 3)
	n := Network{Stations: []*Station{s}, Routes: []*chains.Rates{leave, leave, leave}, Isolated: true}
	times, run := make([]float64, len(trace)), (*watch.Run)(nil).Serial()
	l := check.Must(NewLayout(run, n, 1e6, func(v Visit) { times[v.Customer] = v.Departure }))
	check.Must(l.Follow(run, nil, float64(len(trace)), 1))
	return times
}

// speeds returns how fast each job is served, straight from the definition of the discipline.
func speeds(trace []Job, present []int, left []float64, d Discipline, servers int) map[int]float64 {
	rank := func(i int) int {
		if d == FirstCome || d == Priority && left[i] < trace[i].Service {
			return -1
		}
		return trace[i].Class
	}
	slices.SortFunc(present, func(i, j int) int { return cmp.Or(rank(i)-rank(j), i-j) })
	speed := map[int]float64{}
	for place, i := range present {
		if d == Sharing {
			speed[i] = min(1, float64(servers)/float64(len(present)))
		} else if place < servers {
			speed[i] = 1
		}
	}
	return speed
}

// slowDepartures works every job's remaining service down, from one change to the next.
func slowDepartures(trace []Job, d Discipline, servers int) []float64 {
	times, left := make([]float64, len(trace)), make([]float64, len(trace))
	var present []int
	for now, next := 0.0, 0; next < len(trace) || len(present) > 0; {
		speed, span, ending := speeds(trace, present, left, d, servers), math.Inf(1), -1
		if next < len(trace) {
			span = trace[next].Time - now
		}
		for i, v := range speed {
			if left[i]/v < span {
				span, ending = left[i]/v, i
			}
		}
		now += span
		for i, v := range speed {
			left[i] -= v * span
		}
		if ending >= 0 {
			times[ending], present = now, slices.DeleteFunc(present, func(i int) bool { return i == ending })
		} else {
			left[next], present = trace[next].Service, append(present, next)
			next++
		}
	}
	return times
}

func TestDisciplinesMatchTheirDefinitions(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, servers := range []int{1, 3} {
		trace, now := make([]Job, 300), 0.0
		for i := range trace {
			now += random.ExpFloat64()
			trace[i] = Job{now, float64(servers) * random.ExpFloat64(), random.IntN(3)}
		}
		for name, d := range map[string]Discipline{
			"first come": FirstCome, "priority": Priority, "preemption": Preemptive, "sharing": Sharing,
		} {
			name := fmt.Sprintf("%s at %d servers", name, servers)
			// Each of 600 events rounds a time once, and sharing among up to 30 magnifies that.
			check.AllClose(t, name, departures(trace, d, servers), slowDepartures(trace, d, servers), 600*30*0x1p-53)
		}
	}
}
