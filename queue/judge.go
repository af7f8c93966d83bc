package queue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/fault"
	"github.com/stochastic/stochastic/internal/rng"
	"github.com/stochastic/stochastic/internal/watch"
)

// planner judges the candidates of a search.
type planner struct {
	ctx       context.Context
	run       *watch.Run
	target    Target
	key       rng.Key // Every candidate gets the same random numbers.
	settings  Settings
	judged    int
	exactOnly bool
}

func newPlanner(ctx context.Context, t Target, src rand.Source, settings *Settings) (*planner, error) {
	run, read, err := settings.start(ctx)
	err = cmp.Or(err, t.check())
	if err != nil {
		return nil, err
	}
	return &planner{ctx: ctx, run: run, target: t, key: rng.KeyFrom(src), settings: read}, nil
}

var errMisses = errors.New("the candidate misses the target")

// judge returns a station's figures, and no error if it meets the target.
func (p *planner) judge(s Station) (Plan, error) {
	s.run = p.run
	checked, err := s.check()
	s.run = nil // The plan outlives the run.
	err = cmp.Or(err, p.run.Err())
	if err != nil {
		return Plan{}, err
	}
	plan := Plan{Station: s, Servers: s.Servers, Arrival: checked.arrivalRate()}
	delay := func(includingService bool) (*Delay, error) {
		if includingService && len(p.target.Classes) > 0 && !checked.mixedService().exponential {
			return nil, noFormula("the distribution of each class's sojourn")
		}
		return checked.delay(includingService)
	}
	err = p.decide(&plan, Network{Stations: []Station{s}}, checked.means, delay)
	return plan, err
}

// means returns the exact figures of a station, and of its classes if they are asked for.
func (s *station) means(byClass bool) (all Metrics, classes []Metrics, err error) {
	all, err = s.steady()
	if err == nil && byClass {
		classes, err = s.steadyClasses()
	}
	return all, classes, err
}

// The formulas for a candidate. They return an error that wraps [stochastic.ErrInvalid] where they are not exact.
type (
	meanFormula  func(byClass bool) (all Metrics, classes []Metrics, err error)
	delayFormula func(includingService bool) (*Delay, error) // the same for every class
)

// decide fills in the figures of a plan, by formulas if they are exact and otherwise by simulation.
func (p *planner) decide(plan *Plan, n Network, means meanFormula, delay delayFormula) error {
	p.judged++
	if p.settings.Progress != nil {
		p.settings.Progress(p.judged, p.judged+1)
	}
	figures, err := p.compute(plan, means, delay)
	if errors.Is(err, stochastic.ErrInvalid) && !p.exactOnly {
		err = p.simulate(plan, n)
	} else if err == nil && slices.ContainsFunc(figures, figure.over) {
		err = errMisses
	}
	if errors.Is(err, stochastic.ErrNoSolution) {
		return errMisses
	}
	return err
}

func (p *planner) compute(plan *Plan, means meanFormula, delay delayFormula) ([]figure, error) {
	all, classes, err := means(len(p.target.Classes) > 0)
	if err != nil {
		return nil, err
	}
	if len(p.target.Classes) > len(classes) {
		return nil, p.tooManyClasses(len(classes))
	}
	figures, err := plan.compute(p.target, all, delay)
	for k := 0; k < len(p.target.Classes) && err == nil; k++ {
		var class Plan
		var more []figure
		more, err = class.compute(p.target.Classes[k], classes[k], delay)
		plan.Classes, figures = append(plan.Classes, class), append(figures, more...)
	}
	return figures, err
}

func (p *planner) tooManyClasses(classes int) error {
	return fault.Internal.Invalid("the target has %d Classes, and the model %d", len(p.target.Classes), classes)
}

func (plan *Plan) compute(t Target, m Metrics, delay delayFormula) ([]figure, error) {
	plan.Wait, plan.Sojourn = exactly(m.Wait), exactly(m.Sojourn)
	plan.PBlock, plan.PAbandon, plan.Quantile = exactly(m.PBlock), exactly(m.PAbandon), exactly(0)
	var late [2]stochastic.Estimate
	shares, times := t.levels()
	for kind, share := range shares {
		if share == 0 {
			continue
		}
		d, err := delay(kind == ofSojourns)
		if err != nil {
			return nil, err
		}
		late[kind] = exactly(d.law().Late(times[kind]))
		if !fault.IsFinite(late[kind].Value) {
			return nil, fault.Internal.NoConvergence("the share of the times over %v cannot be resolved", times[kind])
		}
		quantile := exactly(0)
		if late[kind].Value <= 1-share { // Only a plan that passes is ever seen.
			quantile = exactly(d.Quantile(share))
		}
		plan.setLevel(kind, late[kind], quantile)
	}
	return t.figures(*plan, late), nil
}

// simulate runs a candidate for longer and longer, until the verdict is clear.
func (p *planner) simulate(plan *Plan, n Network) error {
	const defaultBudget, rareBudget = 1 << 25, 1 << 28
	plan.Simulated, n.searching = true, true
	settings := Settings{Workers: p.settings.Workers, Replications: p.settings.Replications}
	budget := cmp.Or(p.settings.Budget, defaultBudget)
	for customers := max(1, budget>>6); ; customers += min(budget-customers, 3*customers) {
		source := rng.New(p.key)
		report, short := n.simulate(p.ctx, customers, &source, &settings)
		if short != nil && !errors.Is(short, stochastic.ErrNoConvergence) {
			return short
		}
		figures, err := p.read(plan, report)
		var rare shortRun
		if errors.As(short, &rare) && p.settings.Budget == 0 && float64(customers)*rare.factor < rareBudget {
			budget = max(budget, int(min(2*float64(customers)*rare.factor, rareBudget)))
		}
		worth := float64(customers) // those that a run with no control variate would need for such errors
		if gain := report.Wait.StdErr / plan.Wait.StdErr; gain > 1 {
			worth *= gain * gain
		}
		hopeless := func(f figure) bool { return f.hopeless(float64(budget) / worth) }
		switch {
		case err != nil:
			return err
		case short == nil && !slices.ContainsFunc(figures, figure.mayMiss):
			return nil
		case slices.ContainsFunc(figures, figure.misses), short == nil && slices.ContainsFunc(figures, hopeless):
			return errMisses
		case customers < budget:
		case slices.ContainsFunc(figures, figure.over):
			return errMisses
		default:
			reason := "raise Settings.Budget"
			if short != nil {
				reason += fmt.Sprintf(" (%v)", short)
			}
			return fault.Internal.NoConvergence("%d customers cannot tell whether %d servers at an arrival rate "+
				"of %.6g meet the target: %s", budget, plan.Servers, plan.Arrival, reason)
		}
	}
}

// read fills in a plan and its classes from a report.
func (p *planner) read(plan *Plan, r Report) ([]figure, error) {
	classes := r.Classes
	if classes == nil {
		classes = []Report{r}
	}
	if len(p.target.Classes) > len(classes) {
		return nil, p.tooManyClasses(len(classes))
	}
	figures := plan.read(p.target, r)
	plan.Classes = nil
	for k, t := range p.target.Classes {
		class := Plan{Simulated: true}
		figures = append(figures, class.read(t, classes[k])...)
		plan.Classes = append(plan.Classes, class)
	}
	return figures, nil
}

func (plan *Plan) read(t Target, r Report) []figure {
	e := r.times.evidence
	plan.Wait, plan.Sojourn = e.sharpen(r.Wait, waits, admitted), e.sharpen(r.Sojourn, sojourns, admitted)
	plan.PBlock, plan.PAbandon = e.sharpen(r.PBlock, blocked, arrived), e.sharpen(r.PAbandon, gaveUp, arrived)
	var late [2]stochastic.Estimate
	shares, times := t.levels()
	for kind, share := range shares {
		if share > 0 {
			late[kind] = r.times.late(kind, times[kind])
			quantile, _ := r.times.quantile(kind, share) // If it is rough, its interval says so.
			plan.setLevel(kind, late[kind], quantile)
		}
	}
	return t.figures(*plan, late)
}
