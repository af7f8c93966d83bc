package mva

import (
	"math"

	"github.com/stochastic/stochastic/internal/fault"
	"github.com/stochastic/stochastic/internal/vec"
	"github.com/stochastic/stochastic/internal/watch"
)

// Approximate is the approximate MVA of Bard (1979), "Some extensions to multiclass queueing network analysis", and
// Schweitzer (1979), "Approximate analysis of multiclass closed networks of queues". It finds the fixed point at
// which an arrival sees the mean queues, with those of its own class shrunk by one customer's share.
//
// A queue of s servers counts as one server that is s times as fast,
// followed by a delay for the rest of the service. PWait is left as the mean number of busy servers that is seen.
func (n Network) Approximate(run *watch.Run) (Solution, error) {
	const tolerance, maxSteps = 1e-10, 2e9
	s, queues := n.newSolution(), len(n.Servers)
	lengths, totals := make([][]float64, len(n.Population)), make([]float64, queues)
	for c := range lengths {
		lengths[c] = make([]float64, queues)
	}
	work := float64(len(lengths) * (queues + 4))
	for change, steps := 1.0, 0.0; !(change < tolerance); steps += work {
		if !run.Live() {
			return s, run.Err()
		}
		if steps > maxSteps {
			return s, fault.Internal.NoConvergence("the approximate queues still change by %.1g a step", change)
		}
		change = 0
		for c := range lengths {
			change = max(change, n.update(c, &s.Classes[c], lengths[c], totals))
		}
		clear(totals)
		for _, own := range lengths {
			vec.AddScaled(totals, totals, 1, own)
		}
	}
	clear(totals)
	for c, class := range s.Classes {
		vec.AddScaled(totals, totals, class.Throughput, n.Demand[c])
	}
	for c, class := range s.Classes {
		vec.AddScaled(class.PWait, totals, -class.Throughput/float64(n.Population[c]), n.Demand[c])
	}
	return s, nil
}

// update gives class c new figures and queue lengths, from the lengths of all classes together.
// It returns the largest relative change.
func (n Network) update(c int, class *Class, lengths, totals []float64) (change float64) {
	size, cycle := float64(n.Population[c]), n.Think[c]
	for k, demand := range n.Demand[c] {
		class.Stretch[k] = (totals[k] - lengths[k]/size) / float64(n.Servers[k])
		cycle += demand * (1 + class.Stretch[k])
	}
	class.Throughput = size / cycle
	for k, demand := range n.Demand[c] {
		length := class.Throughput * demand * (1/float64(n.Servers[k]) + class.Stretch[k])
		if length > 0 {
			change = max(change, math.Abs(1-lengths[k]/length))
		}
		lengths[k] = length
	}
	return change
}
