package queue

import (
	"cmp"
	"math"

	"github.com/stochastic/stochastic/internal/fault"
	"github.com/stochastic/stochastic/queue/internal/birthdeath"
)

// Steady returns the exact steady state, over all classes. It takes these stations, of which all but
// the last need arrivals that are given by a rate or an exponential distribution:
//
//   - any with one exponential service time: M/M/c, with or without Capacity, Abandon (Erlang A)
//     and Sources (Engset);
//   - any service distributions, if nobody waits in line: Sharing, Infinite servers, or Capacity = Servers;
//   - M/G/1: any service distributions at one server with no Capacity, Abandon or Sources, by the formulas of
//     Pollaczek and Khinchine, and of Cobham (1954), "Priority assignment in waiting line problems".
//     A distribution of infinite variance makes the waits +Inf;
//   - M/M/c+G: one exponential service time and any Patience, fixed timeouts included, in one line with
//     no Capacity or Sources;
//   - G/M/c: any ArrivalLaw and one exponential service time, in one line with no losses, Sources or Classes.
//
// The last two integrate the distribution, which needs Prob, CDF, Survival and Quantile, as those of package
// distributions have. No formula takes Retries, a Batch, breakdowns or a Schedule.
//
// Other stations get an error wrapping [stochastic.ErrInvalid]: use [Network.Simulate].
// If the queue grows without end, the error wraps [stochastic.ErrNoSolution].
//
// The relative error is below 1e-9, and the time at most proportional to the standard deviation
// of the number of customers. Past a deviation of about 10⁵ the error wraps [stochastic.ErrTooLarge],
// unless the spread is that of a plain queue, which is summed in closed form for any Capacity.
func (s Station) Steady() (Metrics, error) { return solve(s, (*station).steady) }

// solve checks a station and applies a formula.
func solve[T any](s Station, formula func(*station) (T, error)) (result T, err error) {
	checked, err := s.check()
	if err == nil {
		result, err = formula(checked)
	}
	return result, fail.Wrap(err)
}

func (s *station) steady() (Metrics, error) {
	b, err := s.insensitiveChain()
	if err == nil {
		return chainMetrics(s.run, b)
	}
	switch {
	case s.isImpatient():
		_, m, err := s.impatient()
		return m, err
	case s.isRenewal():
		m, _, err := s.renewal()
		return m, err
	case !s.singleServer():
		return Metrics{}, err
	}
	classes, err := s.oneServerClasses()
	var all Metrics
	for k, m := range classes {
		if share := s.classes[k].share; share > 0 {
			all.InSystem, all.Waiting = all.InSystem+m.InSystem, all.Waiting+m.Waiting
			all.Sojourn, all.Wait = all.Sojourn+share*m.Sojourn, all.Wait+share*m.Wait
			all.PWait += share * m.PWait
			all.Throughput, all.Utilization = all.Throughput+m.Throughput, all.Utilization+m.Utilization
		}
	}
	return all, err
}

// noFormula is the error for a station that a formula is not exact for.
func noFormula(because string) error {
	return fault.Internal.Invalid("no exact formula here for %s; simulate instead", because)
}

// checkFormula refuses a station with a feature that only the simulator takes.
func (s *station) checkFormula() error {
	if feature := s.simulatedOnly(); feature != "" {
		return noFormula("a station with " + feature)
	}
	return nil
}

func (s *station) poisson() bool {
	for _, c := range s.classes {
		if !c.arrival.exponential {
			return false
		}
	}
	return !s.varies()
}

// chain returns the chain with the station's mean rates, exact or not.
func (s *station) chain() birthdeath.Chain {
	return birthdeath.Chain{
		Arrival: s.arrivalRate(), Service: s.mixedService().rate, Abandon: s.Abandon,
		Servers: s.Servers, Capacity: cmp.Or(s.Capacity, Infinite), Sources: cmp.Or(s.Sources, Infinite),
	}
}

// markovChain returns the chain, if it is exact at all times.
func (s *station) markovChain() (birthdeath.Chain, error) {
	err := s.checkFormula()
	switch {
	case err != nil:
		return birthdeath.Chain{}, err
	case s.Patience != nil && !s.lineless():
		return birthdeath.Chain{}, noFormula("this station with a Patience that is not exponential")
	case !s.poisson():
		return birthdeath.Chain{}, noFormula("arrivals that are not Poisson at a constant rate")
	case !s.mixedService().exponential:
		return birthdeath.Chain{}, noFormula("service that is not one exponential distribution")
	}
	return s.chain(), nil
}

// lineless reports whether every customer starts service on arrival.
func (s *station) lineless() bool {
	preempts := s.Discipline == Preemptive && len(s.classes) > 1
	serverForEach := s.Servers == Infinite || s.Sources > 0 && s.Sources <= s.Servers
	return s.Discipline == Sharing || serverForEach || s.Capacity == s.Servers && !preempts
}

// insensitiveChain returns the chain, if its steady state is exact. With no line, only the mean service time matters.
func (s *station) insensitiveChain() (birthdeath.Chain, error) {
	if err := s.checkFormula(); err != nil {
		return birthdeath.Chain{}, err
	}
	if s.poisson() && s.lineless() {
		return s.chain(), nil
	}
	if s.Discipline == Preemptive && len(s.classes) > 1 {
		return birthdeath.Chain{}, noFormula("this station under pre-emption")
	}
	return s.markovChain()
}

// Approximate returns an approximate steady state of a G/G/c queue, by the Allen-Cunneen approximation in
// Allen (1990), "Probability, Statistics, and Queueing Theory with Computer Science Applications":
// the wait of the M/M/c queue times the mean of the squared coefficients of variation of
// the gaps and the service. That is exact for M/M/c and M/G/1, and good near a load of 1. At moderate
// loads it can be off by tens of percent, and at light ones by much more. PWait is that of M/M/c.
//
// The station must be FirstCome, with no Capacity, Abandon, Sources, Classes, Rate or Trace.
func (s Station) Approximate() (Metrics, error) {
	return solve(s, func(s *station) (Metrics, error) {
		if err := s.checkFormula(); err != nil {
			return Metrics{}, err
		}
		if s.lossy() || s.Sources > 0 || len(s.Classes) > 0 || s.varies() || s.Discipline != FirstCome {
			return Metrics{}, fault.Internal.Invalid("Approximate needs a station that is first come first served, " +
				"with one class, constant arrivals and no losses")
		}
		m, err := chainMetrics(s.run, s.chain())
		if c := s.classes[0]; m.Wait > 0 {
			m.setWait(m.Wait*(c.arrival.variability+c.service.variability)/2, c)
		}
		return m, err
	})
}

// setWait sets the times and the numbers of a class that loses nobody.
func (m *Metrics) setWait(wait float64, c class) {
	m.Wait, m.Sojourn = wait, wait+c.service.mean
	if c.arrival.rate > 0 {
		m.Waiting, m.InSystem = c.arrival.rate*m.Wait, c.arrival.rate*m.Sojourn
	}
}

// SteadyClasses returns the steady state of each class. It takes one server as in [Station.Steady],
// any station where nobody waits in line, and one exponential service time under FirstCome.
// It also takes that under Priority, if there is no Capacity or Abandon.
func (s Station) SteadyClasses() ([]Metrics, error) {
	return solve(s, (*station).steadyClasses)
}

func (s *station) steadyClasses() ([]Metrics, error) {
	_, err := s.insensitiveChain()
	switch {
	case s.singleServer() && !s.lineless():
		return s.oneServerClasses()
	case err != nil && !s.isImpatient() && !s.isRenewal():
		return nil, err
	case s.Discipline == Priority && len(s.classes) > 1 && s.lossy() && !s.lineless():
		return nil, noFormula("priorities with losses")
	}
	all, err := s.steady()
	if err != nil {
		return nil, err
	}
	return s.apportion(all), nil
}

// apportion splits the figures of an exact chain among the classes.
func (s *station) apportion(all Metrics) []Metrics {
	classes, mixed, spare := make([]Metrics, len(s.classes)), s.mixedService(), s.spareShares()
	for k, c := range s.classes {
		m, share, length := all, c.share, 1.0
		if c.service.rate > 0 {
			length = c.service.mean / mixed.mean
		}
		m.Wait, m.Sojourn = length*m.Wait, length*m.Sojourn
		m.Waiting, m.InSystem = share*length*m.Waiting, share*length*m.InSystem
		m.Throughput, m.Utilization = share*m.Throughput, share*length*m.Utilization
		if s.Discipline == Priority && len(classes) > 1 && !s.lineless() {
			m.setWait(all.Wait*spare[len(classes)]/(spare[k]*spare[k+1]), c)
		}
		classes[k] = m
	}
	return classes
}

// spareShares returns the share of the servers' time that the first 0, 1, 2, ... classes leave.
func (s *station) spareShares() []float64 {
	spare, servers := []float64{1}, float64(s.Servers)
	for k, c := range s.classes {
		left := spare[k]
		if c.arrival.rate > 0 {
			left = math.FMA(left*servers, c.service.rate, -c.arrival.rate) / c.service.rate / servers
		}
		spare = append(spare, left)
	}
	return spare
}

func (s *station) singleServer() bool {
	return s.Servers == 1 && !s.lossy() && s.Sources == 0 && s.poisson() && s.simulatedOnly() == ""
}

// oneServerClasses solves the M/G/1 queue. An arrival waits for the rest of the service in
// progress, for those who are ahead, and for those who overtake it meanwhile.
func (s *station) oneServerClasses() ([]Metrics, error) {
	n, spare := len(s.classes), s.spareShares()
	rest, busy := make([]float64, n+1), make([]float64, n+1) // from the first so many classes
	for k, c := range s.classes {
		load := c.arrival.rate * c.service.mean
		rest[k+1], busy[k+1] = rest[k], busy[k]+load
		if load > 0 {
			rest[k+1] += load * c.service.mean * (1 + c.service.variability) / 2
		}
	}
	if !(spare[n] > 0x1p-51) {
		return nil, birthdeath.Overloaded("the station", busy[n])
	}
	classes := make([]Metrics, n)
	for k, c := range s.classes {
		m := Metrics{PWait: busy[n], Throughput: c.arrival.rate, Utilization: c.arrival.rate * c.service.mean}
		switch s.Discipline {
		case Priority:
			m.setWait(rest[n]/(spare[k]*spare[k+1]), c)
		case Preemptive:
			m.PWait = busy[k+1]
			m.setWait((c.service.mean*busy[k]+rest[k+1]/spare[k+1])/spare[k], c)
		default:
			m.setWait(rest[n]/spare[n], c)
		}
		classes[k] = m
	}
	return classes, nil
}
