package mdp

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic/control/internal/costs"
	"github.com/stochastic/stochastic/internal/team"
	"github.com/stochastic/stochastic/internal/vec"
	"github.com/stochastic/stochastic/internal/watch"
)

// Solution has the fields of control.Solution, which says what they mean.
type Solution struct {
	Value      []float64
	Policy     []int
	Bound      float64
	Bounds     []float64
	Bias       []float64
	Iterations int
}

// Method is a way to solve a process. Package control describes each.
type Method int

// The methods, in the order of package control.
const (
	Automatic Method = iota
	ValueIteration
	PolicyIteration
	ModifiedPolicyIteration
)

// Options are the valid settings of a solve. Zero means the default.
type Options struct {
	Method        Method
	Tolerance     float64
	MaxIterations int

	float64Only bool // lets a small test stand for a process too large for extended precision
}

// Solve minimises the total cost over an infinite horizon. With a discount of 1 that is the cost until a goal.
func (m *Process) Solve(run *watch.Run, discount float64, options Options) (Solution, error) {
	if err := m.checkSearch(); err != nil && discount == 1 {
		return Solution{}, err
	}
	return m.solve(run, options, func(j *job, m *Process) (answer, error) {
		if discount == 1 {
			return j.untilGoal(m)
		}
		return j.solver(m, discount).solve()
	})
}

// SolveAverage minimises the cost per step in the long run.
func (m *Process) SolveAverage(run *watch.Run, options Options) (Solution, error) {
	if err := m.checkSearch(); err != nil {
		return Solution{}, err
	}
	return m.solve(run, options, (*job).average)
}

const (
	roundoff, negligible = costs.Roundoff, costs.Negligible
	// The default Bound is plainBound, or boundPerStep times the values and the horizon.
	plainBound, boundPerStep = 1e-6, 1e-14
	// relativeBound is the share of each value that its bound may be, if the costs have one sign.
	relativeBound = 1e-6
	// underflow is the size below which a bound need not fall.
	underflow = 1e-280
	// ProgressParts is the number of parts in which the way to the tolerance is reported.
	ProgressParts = 1000
)

// job is what the stages of one solve share.
type job struct {
	Options
	run        *watch.Run
	workers    *team.Team
	scale      float64 // by which the costs were multiplied
	staged     bool    // whether the aims leave most of the error for other stages
	iterations int
	firstGap   float64 // the logarithm of the first bound over its target
}

// answer is a solution in scaled costs, whose policy lists rows.
type answer struct {
	value, bounds []float64
	policy        []int32
	horizon       float64 // the steps over which rounding adds up
	floor         float64 // for the average, the bound that rounding excuses
	bias          []float64
}

// solve runs a method on the process, with its costs scaled clear of overflow.
func (m *Process) solve(
	run *watch.Run, options Options, method func(*job, *Process) (answer, error),
) (Solution, error) {
	m = m.under(run)
	j := &job{Options: options, run: run, workers: m.team(run), scale: 1}
	defer j.workers.Stop()
	if m.costs.largest() > 0x1p800 {
		j.scale = 0x1p-224
		scaled := make([]float64, len(m.cost))
		for row, cost := range each(run, m.cost) {
			if cost != 0 { // A cost that vanished could make a goal.
				scaled[row] = math.Copysign(max(math.Abs(cost)*j.scale, math.SmallestNonzeroFloat64), cost)
			}
		}
		m = m.withCosts(scaled)
	}
	a, err := method(j, m)
	return j.finish(m, a, m.costs.sign(), err)
}

// finish judges an answer for costs of some sign, and puts it in the caller's units.
func (j *job) finish(m *Process, a answer, sign float64, err error) (Solution, error) {
	if err := cmp.Or(j.live(), err); err != nil {
		return Solution{}, err
	}
	if j.scale < 1 && vec.Largest(a.value) > math.MaxFloat64*j.scale {
		return Solution{}, costs.ErrOverflow
	}
	err = j.judge(a, sign)
	vec.Scale(1/j.scale, a.value)
	vec.Scale(1/j.scale, a.bounds)
	if a.bias != nil {
		vec.Shift(-a.bias[0], a.bias)
		vec.Scale(1/j.scale, a.bias)
	}
	if err == nil {
		j.run.Report(j.run.Total)
	}
	return Solution{a.value, m.choices(a.policy), floats.Max(a.bounds), a.bounds, a.bias, j.iterations}, err
}

// judge returns an error unless the bounds of an answer are what the caller was promised.
func (j *job) judge(a answer, sign float64) error {
	size := vec.Largest(a.value)
	allowed := j.Tolerance * j.scale
	if allowed == 0 {
		allowed = max(plainBound*j.scale, a.floor, boundPerStep*min(a.horizon, math.MaxFloat64)*size)
	}
	isRelative := j.isRelative(sign)
	for s, bound := range a.bounds {
		if !(bound <= allowed && bound <= math.MaxFloat64) {
			return fail.NoConvergence("the bound on the error is %.3g after %d iterations; need %.3g",
				max(bound, floats.Max(a.bounds))/j.scale, j.iterations, allowed/j.scale)
		}
		if isRelative && bound > j.relativeAim(a.value[s]) {
			return fail.NoConvergence("a value of %.3g may be off by %.3g after %d iterations; need a relative %g",
				math.Abs(a.value[s])/j.scale, bound/j.scale, j.iterations, relativeBound)
		}
	}
	return nil
}

// isRelative reports whether each value must keep its relative accuracy.
func (j *job) isRelative(sign float64) bool { return sign != 0 && j.Tolerance <= plainBound }

// relativeAim returns the most that the bound of a value may be, if that must keep its relative accuracy.
func (j *job) relativeAim(value float64) float64 {
	aim := relativeBound*math.Abs(value) + underflow
	if j.staged {
		return aim / 4
	}
	return aim
}

// meetsAim reports whether the search may stop. Unlike [job.judge], it excuses the rounding of each value
// over a horizon only in that value's own state.
func (j *job) meetsAim(a answer, sign, horizon float64) bool {
	target, excused := j.target(vec.Largest(a.value)), 0.0
	if j.Tolerance == 0 {
		excused = boundPerStep * min(horizon, math.MaxFloat64)
	}
	isRelative := j.isRelative(sign)
	for s, bound := range a.bounds {
		v := math.Abs(a.value[s])
		if !(bound <= target || bound <= excused*v) || isRelative && bound > j.relativeAim(v) {
			return false
		}
	}
	return true
}

// choices turns a policy of rows into one of indices into each state's actions.
func (m *Process) choices(policy []int32) []int {
	choices := make([]int, len(policy))
	for s, row := range policy {
		choices[s] = int(row - m.first[s])
	}
	return choices
}

// target returns the bound to aim for.
// By default it shrinks with values below 1, whose policy would otherwise be arbitrary.
func (j *job) target(size float64) float64 {
	target := j.Tolerance * j.scale
	if target == 0 {
		target = max(plainBound*min(j.scale, size), underflow)
	}
	if j.staged {
		return target / 4
	}
	return target
}

func (j *job) spent() bool { return j.MaxIterations > 0 && j.iterations >= j.MaxIterations }

// live returns an error if the run was cancelled.
func (j *job) live() error {
	if !j.run.Live() {
		return j.run.Stopped(j.run.Reported)
	}
	return nil
}

// report tells how far the bound has come toward its target, on a logarithmic scale.
func (j *job) report(bound, target float64) {
	if gap := math.Log(bound) - math.Log(target); gap > 0 && !math.IsInf(gap, 1) {
		j.firstGap = max(j.firstGap, gap)
		j.run.Report(int((1 - gap/j.firstGap) * (ProgressParts - 1)))
	}
}

// solver searches for the solution of one equation.
type solver struct {
	*job
	bellman
	// cutoff is a chance of ending at each move. A poor policy can take longer than a float64 can count,
	// and cutting it short still shows how to improve it. The proofs take no notice of it.
	cutoff    float64
	slight    float64 // a gain per move that the tolerance lets policy iteration ignore
	policy    []int32
	graph     *graph
	distance  []int32 // by which the first policy was steered, until the sweeps take it for their order
	evaluator evaluator
	scratch   [][]float64 // for each worker
	circled   bool        // whether an improved policy failed to reach the end
}

func (j *job) solver(m *Process, discount float64) *solver {
	return &solver{
		job: j, bellman: bellman{m, discount, 1 - discount, none, m.costs.sign()}, cutoff: 1e-50,
		policy: slices.Clone(m.first[:m.States()]), graph: &graph{Process: m},
	}
}

// sweepsFirst reports whether to begin with sweeps. A small process is solved exactly in less time.
// The choice affects only the speed.
func (s *solver) sweepsFirst() bool {
	return s.Method != PolicyIteration && (s.Method != Automatic || s.States() > 64)
}

func (s *solver) solve() (answer, error) {
	if s.Method == Automatic && s.end != none && s.sign > 0 && s.isCertain() {
		s.policy = s.dijkstra().policy
	} else if s.sweepsFirst() {
		if a, done, err := s.sweep(); done || err != nil {
			return a, err
		}
	}
	if err := s.checkSearch(); err != nil && s.end == none {
		return answer{}, err
	}
	return s.solveExactly()
}
