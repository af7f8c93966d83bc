package queue_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/check"
	"github.com/stochastic/stochastic/queue"
)

// day follows one day, and returns its figures and then the departure, wait and outcome of each customer.
func day(s queue.Station, horizon float64) (figures []float64, jobs []queue.Job) {
	records := map[int]queue.Record{}
	r := check.Must(alone(s).Follow(ctx, horizon, 1, stochastic.NewSource(1), &queue.Settings{
		Record: func(r queue.Record) { records[r.Customer] = r },
	}))
	figures = []float64{r.PWait.Value, r.Waiting.Value, r.Utilization.Value, float64(r.Remaining)}
	for i := range len(records) {
		r := records[i]
		figures = append(figures, r.Departure, r.Wait, float64(r.Outcome))
		jobs = append(jobs, queue.Job{Time: r.Arrival, Service: r.Service, Class: r.Class})
	}
	return figures, jobs
}

// A Schedule of one shift changes nothing, but takes the general node, which handles one event at a time.
func TestPriorityNodesMatchTheGeneralOne(t *testing.T) {
	const horizon = 1000
	random := rand.New(rand.NewPCG(1, 2))
	for name, s := range map[string]queue.Station{
		"priority at one server":   {Discipline: queue.Priority, Servers: 1},
		"priority at three":        {Discipline: queue.Priority, Servers: 3},
		"priority at forty":        {Discipline: queue.Priority, Servers: 40},
		"preemption at one server": {Discipline: queue.Preemptive, Servers: 1},
	} {
		c := float64(s.Servers)
		replay := func(what string, got []float64, s queue.Station) {
			s.Schedule = []queue.Shift{{Servers: s.Servers}}
			want, _ := day(s, horizon)
			for i := range want { // Each of 2000 events may round a time once.
				check.Near(t, fmt.Sprint(name, ", ", what, ", figure ", i), got[i], want[i], 2000*horizon*0x1p-53)
			}
		}
		s.Service, s.Classes = 1/c, []queue.Class{{Arrival: 0.3}, {Arrival: 0.3}, {Arrival: 0.4}}
		got, jobs := day(s, horizon)
		s.Classes, s.Trace = make([]queue.Class, 3), jobs
		replay("Poisson arrivals in blocks", got, s)

		for i := range jobs {
			jobs[i].Time, jobs[i].Service = float64(int(jobs[i].Time/3)*3), float64(1+random.IntN(2*s.Servers-1))
		}
		for _, s.Capacity = range []int{0, s.Servers + 2} {
			got, _ = day(s, horizon)
			replay(fmt.Sprint("simultaneous events with a capacity of ", s.Capacity), got, s)
		}
	}
}
