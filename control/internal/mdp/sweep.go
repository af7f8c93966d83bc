package mdp

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic/internal/vec"
)

// sweeper is modified policy iteration: value iteration with rough evaluations of the policy between its backups.
// It begins with plain sweeps, whose differences even out as fast as the process mixes.
// If that is slow it turns to Gauss-Seidel sweeps, which carry values back from the goals.
// See Puterman and Shin (1978), "Modified policy iteration algorithms for discounted Markov decision problems".
//
// The numbers in this file, and in those of [chain] and [eliminator], affect only the speed. They choose when to change
// from one method to the next, and where each starts. Every answer is proven, and policy iteration takes over the rest.
type sweeper struct {
	*solver
	v, backed []float64
	chain     chain
	pruner    eliminator
	cheapest  []float64 // the least cost of each state, if there is an end
	prunes    bool      // whether the elimination of actions can help, and has the memory
	flowing   bool      // whether the sweeps are Gauss-Seidel
	slow      bool      // whether they left the last policy unsolved
	warmUp    int       // the sweeps that let quick modes die out, once the policy has nearly settled
	budget    int       // the sweeps left
}

func (s *solver) sweeper() *sweeper {
	n := s.States()
	w := &sweeper{solver: s, v: make([]float64, n), backed: make([]float64, n)}
	w.chain.solver, w.pruner.solver = s, s
	w.prunes = !s.isForced() && !s.isShared() && s.checkSearch() == nil
	w.budget = s.patience()
	if s.Method != Automatic {
		w.budget = max(w.budget, min(1e6, int(4e9/float64(len(s.next)+n+2)/2)))
	}
	return w
}

// patience returns about as many sweeps as policy iteration costs, on a flat grid or a band.
func (m *Process) patience() int { return 100 + 3*min(m.band, int(math.Sqrt(float64(m.States())))) }

// backup improves the policy, and skips what actions it can if that pays.
func (w *sweeper) backup() change {
	switch {
	case !w.prunes:
	case w.chain.held != nil && !w.flowing:
		return w.pruner.backup(w.backed, w.v, &w.chain)
	case w.hasManyActions():
		return w.pruner.backup(w.backed, w.v, nil)
	}
	return w.solver.backup(w.backed, w.v)
}

// sweep reports whether it is done. Otherwise it leaves a policy for policy iteration to start from.
func (s *solver) sweep() (a answer, done bool, err error) {
	w := s.sweeper()
	var c change
	if s.end == none {
		c = s.firstBackup(w.backed, w.v)
	} else {
		w.cheapest = make([]float64, len(w.v))
		s.fork().firstBackup(w.cheapest, w.v)
		if s.Method != ValueIteration {
			w.startFlow()
		}
		c = w.backup()
	}
	for ; s.live() == nil && c.size < math.MaxFloat64; c = w.backup() {
		s.iterations++
		a, target, stalled := w.assess(c)
		if a.bounds != nil {
			return a, true, s.live()
		}
		w.budget--
		if stalled || w.budget < 0 {
			s.slight = target * s.leak / 8
			break
		}
		w.v, w.backed = w.backed, w.v
		switch goal := max(2*target*s.leak, s.rounding(c.size)/2); {
		case s.Method == ValueIteration:
		case w.flowing:
			w.flow()
		case c.span() <= goal || !w.mix(c.span(), goal):
			w.startFlow()
		}
		if !s.run.Live() {
			break
		}
	}
	return answer{}, false, s.live()
}

// assess returns the answer of the last backup, if that is the end of the search. Otherwise it returns
// the bound that would do for every state, and whether rounding stops the sweeps from getting there.
func (w *sweeper) assess(c change) (a answer, target float64, stalled bool) {
	stalled = c.span() <= w.rounding(c.size)
	if w.end != none {
		return w.assessUndiscounted(c, stalled)
	}
	shift, bound := w.macQueen(c)
	target = w.target(c.size + math.Abs(shift))
	w.report(bound, target)
	if bound > target && !stalled && !w.spent() {
		return a, target, false
	}
	a = answer{value: slices.Clone(w.backed), policy: w.policy, bounds: vec.Constant(len(w.v), bound)}
	a.horizon = 1 / w.leak
	vec.Shift(shift, a.value)
	excused := 0.0
	if stalled {
		excused = a.horizon
	}
	if w.meetsAim(a, w.sign, excused) || w.spent() {
		return a, target, stalled
	}
	target = w.target(vec.Largest(a.value))
	if w.sign == 0 {
		return answer{}, target, stalled
	}
	if w.isRelative(w.sign) {
		target = min(target, w.relativeAim(floats.Min(magnitudes(a.value))))
	}
	delta := w.relativeResidual(w.v, w.backed)
	a.value, a.bounds = w.backed, w.certifyRelative(w.v, delta, bound+math.Abs(shift)+c.most()+w.rounding(c.size))
	if w.meetsAim(a, w.sign, excused) {
		return a, target, stalled
	}
	if stalled {
		w.budget = min(w.budget, w.patience())
	}
	// The small values may still be on their way when the large ones have stalled.
	return answer{}, target, stalled && (delta <= 2*w.rounding(1) || !w.isRelative(w.sign))
}

func (w *sweeper) assessUndiscounted(c change, stalled bool) (a answer, target float64, _ bool) {
	share, target := w.certifyShare(w.v, w.backed, w.cheapest), w.target(c.size)
	w.report(share*c.size, target)
	if share < 1 && (share*c.size <= 2*target || stalled) || w.spent() {
		a = answer{value: w.v, policy: w.policy, bounds: make([]float64, len(w.v)), horizon: 1}
		for s, x := range w.v {
			a.bounds[s] = share * (math.Abs(x) + negligible)
		}
		if w.meetsAim(a, w.sign, 1) || w.spent() {
			return a, target, stalled
		}
	}
	if w.sign > 0 && floats.Min(w.cheapest[:max(1, w.end)]) > 0 {
		return answer{}, target, stalled
	}
	// No sweep can be proven right, so they only serve to find a good policy.
	w.budget = min(w.budget, w.patience())
	settled := c.most() <= 1e-9*c.size && (w.sign == 0 || w.relativeResidual(w.v, w.backed) <= 1e-9)
	return answer{}, target, settled
}

// mix evaluates the policy by plain sweeps, for longer the less it has changed,
// and reports whether the span of the differences fell quickly.
func (w *sweeper) mix(span, goal float64) bool {
	changed := float64(w.chain.update()) / float64(len(w.v))
	goal = max(goal, span*min(0.25, 2*changed))
	sweeps, first := 0, span
	for span > goal && w.run.Live() {
		for range 2 {
			w.step()
		}
		span = noChange.with(w.v, w.backed).span()
		sweeps += 2
		if sweeps >= 4 && !(span <= first*math.Pow(0.93, float64(sweeps))) {
			return false
		}
	}
	return true
}

// step makes one plain sweep of the policy, and leaves the values from before it in backed.
func (w *sweeper) step() {
	w.shares(len(w.chain.next), func(_, from, to int) {
		w.chain.expect(w.run, w.backed[from:to], w.v, from, 1)
	})
	w.v, w.backed = w.backed, w.v
}

// startFlow heads for the end, or else for the states that look best, and guesses what that costs.
// Backups alone would spread the news of a far goal by one move at a time.
func (w *sweeper) startFlow() {
	w.flowing, w.pruner.floor = true, nil
	if w.end == none && !w.hasManyActions() { // With many, most states are a move or two apart.
		best := floats.Min(w.v)
		w.distance = w.graph.distances(func(s int32) bool { return w.v[s] == best }, nil)
		w.graph.steer(w.policy, w.distance, nil)
	}
	distance := w.distance
	if distance == nil || slices.Contains(distance, unreached) {
		distance = w.chain.depths()
	}
	w.chain.build(distance)
	w.chain.guess(w.v)
	w.flow()
}

// flow evaluates the policy by two batches of Gauss-Seidel sweeps. If the second repeats the change
// of the first in proportion, one slow mode is left, and it adds up the geometric series.
func (w *sweeper) flow() {
	const batch = 3
	c := &w.chain
	if changed := c.update(); changed > len(w.v)/100 || !w.slow {
		w.warmUp = 0
	} else {
		w.warmUp = min(w.warmUp+batch, 12*batch)
	}
	if !w.run.Live() {
		return
	}
	if c.work == nil {
		c.work = make([]float64, 2*len(w.v))
	}
	x, early, late := w.backed, c.work[:len(w.v)], c.work[len(w.v):]
	for at, s := range each(w.run, c.order) {
		x[at] = w.v[s]
	}
	c.relax(x, w.warmUp)
	for _, delta := range [][]float64{early, late} {
		if !w.run.Live() {
			return
		}
		copy(delta, x)
		c.relax(x, batch)
		vec.AddScaled(delta, x, -1, delta)
	}
	if !w.run.Live() {
		return
	}
	before, both, after := vec.Dot(early, early), vec.Dot(early, late), vec.Dot(late, late)
	w.slow = !(after <= 1e-6*before)
	if w.slow { // Sweeps that solve for the policy are as good as elimination.
		w.budget -= w.warmUp + 2*batch
	}
	if ratio := both / before; ratio > 0.2 && ratio < 1 {
		vec.AddScaled(early, late, -ratio, early)
		if vec.Dot(early, early) < 0.01*(1-ratio)*(1-ratio)*after {
			vec.AddScaled(x, x, ratio/(1-ratio), late)
		}
	}
	for at, s := range each(w.run, c.order) {
		w.v[s] = x[at]
	}
}
