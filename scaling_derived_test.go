package stochastic_test

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/stochastic/stochastic/brownian"
	"github.com/stochastic/stochastic/distributions"
	"github.com/stochastic/stochastic/firstpassage"
	"github.com/stochastic/stochastic/internal/check"
	"github.com/stochastic/stochastic/ising"
	"github.com/stochastic/stochastic/markov"
	"github.com/stochastic/stochastic/queue"
)

// kineticsWork analyses a non-reversible continuous-time chain on a square of n states.
func kineticsWork(n int) work {
	k := side(n)
	var jumps []markov.Jump
	rates, rows := check.Uniforms(1, 4*k*k), make([]int, k*k)
	for v := range rows {
		rows[v] = v / k
		for d, to := range []int{v - 1, v + 1, v - k, v + k} {
			if to >= 0 && to < k*k && (d > 1 || to/k == v/k) {
				jumps = append(jumps, markov.Jump{From: v, To: to, Rate: 1 + rates[4*v+d]})
			}
		}
	}
	build := func() *markov.Continuous { return check.Must(markov.NewContinuousSparse(k*k, jumps)) }
	gene := check.Must(markov.NewReactions(2, []markov.Reaction{{Rate: float64(k) / 2, Out: []int{0}},
		{Rate: 1, In: []int{0}, Out: []int{1}}, {Rate: 1, In: []int{1}}}))
	start := randomLaw(1, k*k)
	return work{
		"Stationary":      func() error { return check.Err(build().Stationary()) },
		"Eigenvectors":    func() error { _, _, _, err := build().Eigenvectors(3); return err },
		"Metastable":      func() error { return check.Err(build().Metastable(3)) },
		"TransitionPaths": func() error { return check.Err(build().TransitionPaths([]int{0}, []int{k*k - 1})) },
		"Lump":            func() error { _, _, err := build().Lump(rows); return err },
		"Reward":          func() error { return check.Err(build().Reward(start, rates[:k*k], 100)) },
		"MasterEquation":  func() error { _, _, err := gene.Continuous(ctx, []int{0, 0}, []int{k, k}); return err },
		"Gillespie": func() error {
			return check.Err(gene.Simulate(ctx, []int{0, 0}, []float64{5}, k, src, nil))
		},
	}
}

// disorderWork builds and samples disordered models of n spins.
func disorderWork(n int) work {
	lattice := check.Must(ising.NewLattice([]int{side(n), side(n)}, 1, 0))
	glass := check.Must(lattice.RandomSigns(0.5, src))
	copies := slices.Repeat([]*ising.Model{glass}, 64)
	replicas := check.Must(ising.NewReplicas(copies, 0.5, ising.Metropolis, src))
	tempered, err := ising.Temper(ctx, glass, []float64{0.3, 0.305, 0.31}, 2000, src, nil)
	first := map[string]func([]int8) float64{"first": func(spins []int8) float64 { return float64(spins[0]) }}
	check.Must(0, err)
	return work{
		"Dilute":      func() error { return check.Err(lattice.Dilute(0.8, src)) },
		"DiluteSites": func() error { return check.Err(lattice.DiluteSites(0.8, src)) },
		"RandomField": func() error { return check.Err(lattice.RandomField(0.5, src)) },
		"NewReplicas": func() error { return check.Err(ising.NewReplicas(copies, 0.5, ising.Metropolis, src)) },
		"Overlaps":    func() error { return check.Err(replicas.Overlaps(nil, 1)) },
		"Reweight":    with(tempered.At, 0.307),
		"Search": func() error {
			return check.Err(ising.Annealing{Sweeps: 100, Restarts: 64, States: 10}.Search(ctx, glass, src, nil))
		},
		"MeasureWith": func() error {
			_, _, err := check.Must(ising.NewSampler(lattice, 0.3, ising.Gibbs, src)).MeasureWith(ctx, 1000, first, nil)
			return err
		},
	}
}

// sizingWork plans for a load of about n/10 erlangs, and evaluates the distribution of a wait n times.
func sizingWork(n int) work {
	load, spread := float64(n)/10, check.Must(distributions.NewLogNormal(-0.5, 1))
	single := queue.Station{Arrival: 0.8, ServiceLaw: spread, Servers: 1}
	closed := queue.Network{Population: n, Routing: mat.NewDense(2, 2, []float64{0, 1, 1, 0}),
		Stations: []queue.Station{{Service: 0.1, Servers: queue.Infinite}, {Service: 1, Servers: 16}}}
	pools := queue.Tandem(queue.Station{Arrival: load, Service: 1}, queue.Station{Service: 2})
	impatient := queue.Station{Arrival: load, Service: 1, Patience: spread, Servers: n / 10}
	times := check.Uniforms(1, n)
	return work{
		"Approximate": of(closed.Approximate),
		"Patience":    of(impatient.Steady),
		"WaitCDFs":    sure(func() { distributions.CDFs(nil, check.Must(single.WaitLaw()), times) }),
		"WaitDraws":   sure(func() { check.Must(single.WaitLaw()).Fill(make([]float64, n), src) }),
		"Network": func() error {
			return check.Err(pools.FewestServers(ctx, queue.Target{Sojourn: 1.6}, src, nil))
		},
		"Staff": func() error {
			rates := []float64{load / 2, load, load, load / 3}
			return check.Err(queue.Station{Service: 1}.Staff(ctx, queue.Target{Wait: 0.1}, rates, 5, src, nil))
		},
	}
}

// pathWork draws n points of paths and first passages, and evaluates their densities.
func pathWork(n int) work {
	times, step := slices.Sorted(slices.Values(check.Uniforms(1, n))), check.Must(distributions.NewLaplace(0, 1))
	drift := firstpassage.Problem{Drift: 1, D: 0.5, Start: 0.6, Upper: 1.2}
	well := firstpassage.Problem{Force: func(x float64) float64 { return -math.Sin(x) }, D: 1, Lower: -2, Upper: 3}
	decision := firstpassage.Decision{Problem: drift, NonDecision: 0.3, DriftSD: 0.5}
	trials := make([]firstpassage.Response, n)
	check.Must(0, decision.Fill(trials, src))
	free := firstpassage.Free{Shared: []firstpassage.Parameter{firstpassage.Drift, firstpassage.NonDecision}}
	return work{
		"Bridge": func() error {
			return check.Err(brownian.OrnsteinUhlenbeck{D: 1, Spring: 1}.Bridge(0, 1, times, src))
		},
		"RandomWalk": func() error {
			return check.Err(brownian.RandomWalk(ctx, step, times, []int{1, 10, 100}, src, nil))
		},
		"PassageDraws": sure(func() { check.Must(well.Law()).Fill(make([]float64, n), src) }),
		"PassageCDFs":  sure(func() { distributions.CDFs(nil, check.Must(well.Law()), times) }),
		"TrialCDFs":    func() error { return check.Err(decision.CDFs(nil, trials)) },
		"FitTrials": func() error {
			return check.Err(decision.Fit(ctx, [][]firstpassage.Response{trials}, free, nil))
		},
	}
}

// derivedWork builds distributions from others, and evaluates each at n points.
func derivedWork(n int) work {
	gamma, normal := check.Must(distributions.NewGamma(3, 1)), check.Must(distributions.NewLogNormal(0, 0.5))
	u, w := check.Uniforms(1, n), work{}
	for name, build := range map[string]func() (distributions.Law, error){
		"Sum":            func() (distributions.Law, error) { return distributions.Sum(gamma, normal) },
		"Truncate":       func() (distributions.Law, error) { return distributions.Truncate(gamma, 0.1, 4) },
		"OrderStatistic": func() (distributions.Law, error) { return distributions.OrderStatistic(gamma, 2, 9) },
		"FromDensity":    func() (distributions.Law, error) { return distributions.FromDensity(math.Sin, 0, 9) },
		"Mixture": func() (distributions.Law, error) {
			return distributions.NewMixture([]distributions.Law{gamma, normal}, []float64{0.3, 0.7})
		},
	} {
		w[name+"CDFs"] = sure(func() { distributions.CDFs(nil, check.Must(build()), u) })
		w[name+"Quantiles"] = sure(func() { distributions.Quantiles(nil, check.Must(build()), u) })
		w[name+"Draws"] = sure(func() { check.Must(build()).Fill(make([]float64, n), src) })
	}
	return w
}
