package queue

import (
	"cmp"
	"fmt"
	"math"

	"github.com/stochastic/stochastic/queue/internal/birthdeath"
	"github.com/stochastic/stochastic/queue/internal/sim"
)

// Equilibrium is the steady state of a network.
type Equilibrium struct {
	// InSystem and Waiting are the mean numbers of customers over all stations. Sojourn and Wait
	// are the mean totals of an admitted customer, and Throughput is the rate at which they leave served.
	InSystem, Waiting, Sojourn, Wait, Throughput float64

	// Stations has the figures of each, with times for one visit.
	Stations []Metrics

	// Classes has the same for each class, if there are several. It is nil if customers change
	// class, or if there is a station that [Station.SteadyClasses] does not take.
	Classes []Equilibrium

	joint *joint
}

// Prob returns the joint probability that the stations hold so many customers. It is NaN unless
// there is a count for each station, or if one of them has no [Station.Occupancy]. It is NaN as well
// for one of the Classes, and for a closed network that has several.
func (e Equilibrium) Prob(counts ...int) float64 {
	if e.joint == nil || len(counts) != e.joint.stations() {
		return math.NaN()
	}
	return math.Exp(e.joint.logProb(counts))
}

// Steady returns the exact steady state of a network of product form: Jackson's if it is open, Gordon and Newell's
// if it is closed, and with several classes that of Baskett, Chandy, Muntz and Palacios (BCMP). Arrivals must be
// Poisson and nobody may be lost. A station that is Sharing or has Infinite servers may have any distribution of
// service for each class. Any other has one exponential service time, and one class unless it is FirstCome.
// With no routing, it takes all that [Station.Steady] does.
//
// A closed network is solved by mean-value analysis (MVA), or by convolution if it has one class or a queue of
// several servers. Neither subtracts. The time is proportional to the servers, times the classes, times the product
// over the classes of 1 + the population. Past about a minute or 2 GiB the error wraps [stochastic.ErrTooLarge]: use
// [Network.Approximate]. The other errors are those of [Station.Steady], and name the station.
// To cancel it, see [Network.WithContext].
func (n Network) Steady() (Equilibrium, error) { return n.solve((*network).closedExactly) }

// solve checks a network and applies a formula, which is given for a closed one. An open one is solved as in
// Jackson (1957), "Networks of waiting lines", and Baskett, Chandy, Muntz and Palacios (1975), "Open, closed, and
// mixed networks of queues with different classes of customers".
func (n Network) solve(closed func(*network) (Equilibrium, error)) (e Equilibrium, err error) {
	checked, err := n.check(sim.MaxLanes)
	if err == nil {
		e, err = checked.solve(closed)
	}
	if err != nil {
		return Equilibrium{}, fail.Wrap(err)
	}
	return e, nil
}

func (n *network) solve(closed func(*network) (Equilibrium, error)) (Equilibrium, error) {
	switch {
	case n.forked:
		return Equilibrium{}, noFormula("a network with Forks")
	case n.population > 0:
		return closed(n)
	}
	return n.open()
}

// addUp sets the totals, from the stations and the throughput.
func (e *Equilibrium) addUp() {
	admitted := e.Throughput
	for _, m := range e.Stations {
		if m.PAbandon > 0 && m.Sojourn > 0 {
			admitted += m.InSystem/m.Sojourn - m.Throughput
		}
		e.InSystem, e.Waiting = e.InSystem+m.InSystem, e.Waiting+m.Waiting
	}
	if admitted > 0 {
		e.Sojourn, e.Wait = e.InSystem/admitted, e.Waiting/admitted
	}
}

// checkProductForm refuses station i unless it behaves as if it were alone. It leaves that lone station in fed.
func (n *network) checkProductForm(i int, fed *station) error {
	s := n.stations[i]
	n.feed(i, fed)
	_, err := fed.insensitiveChain()
	switch {
	case s.simulatedOnly() != "":
	case !s.poisson() || s.Sources > 0:
		err = noFormula("arrivals that are not Poisson at a constant rate")
	case s.lossy() || n.groups[i] != nil:
		err = noFormula("a network with Capacity, Abandon, Patience or a group such as Shortest")
	case s.Discipline != FirstCome && len(n.flows) > 1 && !s.lineless():
		err = noFormula("a network with priorities")
	}
	if err != nil {
		return fmt.Errorf("station %d: %w", i, err)
	}
	return nil
}

func (n *network) open() (e Equilibrium, err error) {
	isolated, alone := n.isolated(), make([]*station, len(n.stations))
	for i, s := range n.stations {
		alone[i] = s
		if !isolated {
			alone[i] = new(station)
			err = n.checkProductForm(i, alone[i])
		}
		err = cmp.Or(err, n.run.Err())
		if err != nil {
			return e, err
		}
	}
	n.findLoads()
	if err := cmp.Or(n.run.Err(), n.checkLoads()); err != nil {
		return e, err
	}
	chains := make([]*birthdeath.Chain, len(alone))
	for i, s := range alone {
		m, err := s.steady()
		err = cmp.Or(err, n.run.Err())
		if err != nil {
			return e, fmt.Errorf("station %d: %w", i, err)
		}
		e.Stations = append(e.Stations, m)
		if b, err := s.insensitiveChain(); err == nil { // With none, Prob is NaN.
			chains[i] = &b
		}
		if isolated {
			e.Throughput += m.Throughput
		} else {
			e.Throughput += n.stations[i].arrivalRate()
		}
	}
	e.addUp()
	e.joint, e.Classes = newOpenJoint(n.run, chains), n.openClasses(alone, isolated)
	return e, n.run.Err()
}

// openClasses returns the figures of each class, given each station as it would be alone, or nil.
func (n *network) openClasses(alone []*station, isolated bool) []Equilibrium {
	if len(n.flows) == 1 || n.switching {
		return nil
	}
	classes := make([]Equilibrium, len(n.flows))
	for k := range classes {
		classes[k].Stations = make([]Metrics, len(alone))
	}
	for i, s := range alone {
		all, err := s.steadyClasses()
		if err != nil {
			return nil
		}
		for k, m := range all {
			classes[k].Stations[i] = m
			if isolated {
				classes[k].Throughput += m.Throughput
			} else {
				classes[k].Throughput += n.stations[i].class(k).arrival.rate
			}
		}
	}
	for k := range classes {
		classes[k].addUp()
	}
	return classes
}
