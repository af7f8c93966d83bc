package queue

import (
	"math"

	"github.com/stochastic/stochastic/internal/fault"
	"github.com/stochastic/stochastic/queue/internal/birthdeath"
	"github.com/stochastic/stochastic/queue/internal/general"
)

// exponentialTime is the distribution of a time that is given by its rate.
type exponentialTime float64

func (rate exponentialTime) Prob(x float64) float64     { return float64(rate) * rate.Survival(x) }
func (rate exponentialTime) CDF(x float64) float64      { return -math.Expm1(-float64(rate) * x) }
func (rate exponentialTime) Survival(x float64) float64 { return math.Exp(-float64(rate) * x) }
func (rate exponentialTime) Quantile(p float64) float64 { return -math.Log1p(-p) / float64(rate) }
func (rate exponentialTime) Mean() float64              { return 1 / float64(rate) }

// curve returns the survival function of one of the station's times, ready to be integrated.
func (s *station) curve(t timing) (*general.Curve, error) {
	if t.exponential {
		return general.NewCurve(s.run, exponentialTime(t.rate))
	}
	law, ok := generalLaw(t.law)
	if !ok {
		return nil, noFormula("a distribution that lacks one of Prob, CDF, Survival and Quantile")
	}
	return general.NewCurve(s.run, law)
}

// generalLaw returns a distribution with all that the formulas need, if it has that.
func generalLaw(law Law) (general.Law, bool) {
	if s, ok := law.(*scaled); ok {
		inner, ok := generalLaw(s.Law)
		return general.Stretched{Law: inner, Factor: s.factor}, ok
	}
	full, ok := law.(general.Law)
	return full, ok
}

// oneLine reports whether the station has one endless line, served in order of arrival, and no other feature.
func (s *station) oneLine() bool {
	inOrder := s.Discipline == FirstCome || s.Discipline != Sharing && len(s.classes) == 1
	return inOrder && s.Capacity == 0 && s.Sources == 0 && !s.varies() && s.simulatedOnly() == ""
}

// isImpatient reports whether the station is M/M/c+G.
func (s *station) isImpatient() bool {
	return s.Patience != nil && s.oneLine() && !s.lineless() && s.poisson() && s.mixedService().exponential
}

// isRenewal reports whether the station is G/M/c.
func (s *station) isRenewal() bool {
	return s.oneLine() && !s.lossy() && len(s.classes) == 1 && !s.poisson() && s.classes[0].service.exponential
}

func (s *station) impatient() (*general.Impatient, Metrics, error) {
	patience, err := s.curve(s.patience)
	if err != nil {
		return nil, Metrics{}, err
	}
	arrival, service := s.arrivalRate(), s.mixedService()
	// The exponent of the density is a difference of two terms of about this size.
	reach := arrival * s.patience.mean
	if reach > 1e9 && arrival*service.mean > float64(s.Servers) {
		return nil, Metrics{}, fault.Internal.TooLarge("%.3g arrive in a mean Patience; the limit is 1e9", reach)
	}
	logB, _ := LogErlangB(s.Servers-1, arrival*service.mean) // The rates have been checked.
	q := general.NewImpatient(arrival, service.rate, s.Servers, patience, logB)
	m := Metrics{
		Wait: q.Wait, Sojourn: q.Delay(true).Mean(), PWait: q.PWait, PAbandon: q.PAbandon,
		Throughput: arrival * q.PServed, Utilization: utilization(arrival*q.PServed*service.mean, s.Servers),
	}
	m.Waiting, m.InSystem = arrival*m.Wait, arrival*m.Sojourn
	return q, m, s.run.Err()
}

// renewal also returns the rate of a wait, which is exponential.
func (s *station) renewal() (m Metrics, rate float64, err error) {
	c := s.classes[0]
	busy := c.arrival.rate * c.service.mean
	m, rate = Metrics{Throughput: c.arrival.rate, Utilization: utilization(busy, s.Servers)}, c.service.rate
	if m.Utilization >= fullLoad {
		return Metrics{}, 0, birthdeath.Overloaded("the station", busy/float64(s.Servers))
	}
	if s.Servers != Infinite {
		gaps, err := s.curve(c.arrival)
		if err != nil {
			return Metrics{}, 0, err
		}
		m.PWait, rate = general.Renewal(s.run, gaps, c.service.rate, s.Servers)
	}
	m.setWait(m.PWait/rate, c)
	return m, rate, s.run.Err()
}

// generalDelay solves a station that has no birth-death chain. If it has no formula either, it returns the refusal.
func (s *station) generalDelay(includingService bool, refusal error) (delayLaw, error) {
	switch {
	case s.isImpatient():
		q, _, err := s.impatient()
		return q.Delay(includingService), err
	case s.isRenewal():
		m, rate, err := s.renewal()
		return birthdeath.ExponentialDelay(s.mixedService().rate, m.PWait, rate, includingService), err
	case s.oneLine() && s.singleServer():
		q, err := s.single()
		if includingService {
			service := s.mixedService()
			return general.Sojourn{Wait: q, ServiceVariance: service.variability * service.mean * service.mean}, err
		}
		return q, err
	}
	return nil, refusal
}

func (s *station) single() (*general.Single, error) {
	m, err := s.steady()
	q := &general.Single{Arrival: s.arrivalRate(), Load: m.PWait, Wait: m.Wait}
	for _, c := range s.classes {
		if c.share > 0 && err == nil {
			var service *general.Curve
			service, err = s.curve(c.service)
			q.Streams = append(q.Streams, general.Stream{Share: c.share, Service: service})
		}
	}
	return q, err
}
