package queue

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic/internal/fault"
)

// FewestServers returns the fewest servers that meet a target. It keeps the waiting room,
// Capacity − Servers, of a station that has both. If Servers is 0, it keeps the Capacity.
//
// It uses formulas where they are exact. Elsewhere it simulates the station's own laws, each
// candidate for as long as it takes to tell, up to Settings.Budget customers. A candidate passes
// only if the simulation shows it at a confidence of 99.9%, so a close call goes to more servers.
//
// If no number will do, the error wraps [stochastic.ErrNoSolution]. If the target is too rare an
// event for the budget to see, it wraps [stochastic.ErrNoConvergence].
func (s Station) FewestServers(ctx context.Context, target Target, src rand.Source, settings *Settings) (Plan, error) {
	p, err := newPlanner(ctx, target, src, settings)
	if err != nil {
		return Plan{}, fail.Wrap(err)
	}
	plan, err := p.fewestServers(s)
	return plan, fail.Wrap(err)
}

func (p *planner) fewestServers(s Station) (Plan, error) {
	most, room := Infinite/4, -1
	if s.Capacity > 0 && s.Servers > 0 && s.Servers <= s.Capacity {
		room = min(s.Capacity-s.Servers, Infinite/2)
	} else if s.Capacity > 0 && (s.Servers == 0 || s.Servers == Infinite) {
		most = min(most, s.Capacity)
	}
	if s.Servers == 0 {
		s.Servers = 1
	}
	checked, err := s.check()
	if err != nil {
		return Plan{}, err
	}
	try := func(servers int) (Plan, bool, error) {
		if s.Servers = servers; room >= 0 {
			s.Capacity = servers + room
		}
		return p.judge(s)
	}
	offered := checked.arrivalRate() * checked.mixedService().mean
	if s.Sources > 0 {
		offered *= float64(s.Sources) / (1 + offered)
	}
	if offered > float64(Infinite/8) {
		return Plan{}, fault.Internal.TooLarge("the offered load is %v", offered)
	}
	// The answer is above lo and at most hi. Start clear of a load of 1, which is slow to simulate.
	step := int(math.Sqrt(offered)/2) + 1
	lo, hi := 0, min(most, int(offered)+1+step)
	best, meets, err := try(hi)
	for ; !meets && err == nil; step *= 2 {
		if hi == most {
			return Plan{}, fault.Internal.NoSolution("even %d servers miss the target", hi)
		}
		lo, hi = hi, min(most, hi+step)
		best, meets, err = try(hi)
	}
	for hi-lo > 1 && err == nil {
		var plan Plan
		middle := max(lo+(hi-lo)/2, hi-step)
		if plan, meets, err = try(middle); meets {
			best, hi, step = plan, middle, min(2*step, hi)
		} else {
			lo = middle
		}
	}
	if err != nil {
		return Plan{}, err
	}
	return best, nil
}

// HighestArrival returns the highest arrival rate that meets a target. It speeds up or slows down
// the station's arrivals, those of all classes alike; with none given, they are Poisson.
//
// Its methods and errors are those of [Station.FewestServers]. Formulas give the rate to about 12
// digits. Simulation gives the highest that it can show to meet the target, in steps of 0.2%.
// If every rate meets the target, the error wraps [stochastic.ErrNoSolution].
func (s Station) HighestArrival(ctx context.Context, target Target, src rand.Source, settings *Settings) (Plan, error) {
	p, err := newPlanner(ctx, target, src, settings)
	if err != nil {
		return Plan{}, fail.Wrap(err)
	}
	plan, err := p.highestArrival(s)
	return plan, fail.Wrap(err)
}

func (p *planner) highestArrival(s Station) (Plan, error) {
	if s.Arrival == 0 && s.ArrivalLaw == nil && len(s.Classes) == 0 && s.Rate == nil && len(s.Trace) == 0 {
		s.Arrival = 1
	}
	checked, err := s.check()
	if err != nil {
		return Plan{}, err
	}
	if checked.varies() || checked.arrivalRate() == 0 {
		return Plan{}, fault.Internal.Invalid("the station needs arrivals at a constant rate")
	}
	full := float64(checked.Servers) * checked.mixedService().rate / checked.arrivalRate() / float64(max(1, s.Sources))
	var best Plan
	lo, hi := 0.0, math.Inf(1) // loads that meet the target and that miss it
	for load := 0.5; hi > lo*(1+1e-13) && (!p.simulated || hi > lo*1.002); {
		switch {
		case load > 1e15 || checked.Servers == Infinite:
			return Plan{}, fault.Internal.NoSolution("every arrival rate meets the target")
		case load < 1e-100:
			return Plan{}, fault.Internal.NoSolution("no arrival rate meets the target")
		}
		plan, meets, err := p.judge(s.faster(load * full))
		if err != nil {
			return Plan{}, err
		}
		if meets {
			best, lo = plan, load
		} else {
			hi = load
		}
		if load = (lo + hi) / 2; math.IsInf(hi, 1) {
			load = 2 * lo
		}
	}
	return best, nil
}

// faster returns the station with its arrival rates multiplied by a factor.
func (s Station) faster(factor float64) Station {
	speed := func(rate *float64, law *Law) {
		if *rate *= factor; *law != nil && isExponential(*law) {
			*rate, *law = factor/(*law).Mean(), nil
		} else if *law != nil {
			*law = scaled{*law, 1 / factor}
		}
	}
	speed(&s.Arrival, &s.ArrivalLaw)
	s.Classes = slices.Clone(s.Classes)
	for k := range s.Classes {
		speed(&s.Classes[k].Arrival, &s.Classes[k].ArrivalLaw)
	}
	return s
}

// scaled is a law of times, multiplied by a factor.
type scaled struct {
	Law
	factor float64
}

func (s scaled) Mean() float64     { return s.Law.Mean() * s.factor }
func (s scaled) Variance() float64 { return s.Law.Variance() * s.factor * s.factor }

func (s scaled) Fill(dst []float64, src rand.Source) {
	s.Law.Fill(dst, src)
	floats.Scale(s.factor, dst)
}
