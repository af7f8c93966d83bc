package control

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/check"
)

// walk has one action for each chance of stepping up. State 0 is a goal, and the last state reflects.
func walk(n int, ups ...float64) [][]Action {
	actions := [][]Action{{goTo(0, 0)}}
	for s := 1; s <= n; s++ {
		var open []Action
		for _, up := range ups {
			open = append(open, Action{1, []Outcome{{min(s+1, n), up}, {s - 1, 1 - up}}})
		}
		actions = append(actions, open)
	}
	return actions
}

// server may work faster at a price, while each waiting customer costs 1.
func server(n int) [][]Action {
	actions := make([][]Action, n)
	for s := range actions {
		for k, rate := range (vector{0.2, 0.35, 0.6}) {
			next := []Outcome{{min(s+1, n-1), 0.3}, {max(s-1, 0), rate}, {s, 0.7 - rate}}
			actions[s] = append(actions[s], Action{float64(s + 20*k*k), next})
		}
	}
	return actions
}

func edit(actions [][]Action, f func(s int, a *Action)) [][]Action {
	for s := range actions {
		for k := range actions[s] {
			f(s, &actions[s][k])
		}
	}
	return actions
}

// families are processes of about n states, each hard for some method.
func families(n int) map[string][][]Action {
	side, u := int(math.Sqrt(float64(n))), check.Uniforms(9, n)
	rare := edit(randomProcess(n), func(_ int, a *Action) { a.Cost = -a.Cost })
	rare[0] = []Action{goTo(0, 0)}
	ring, stopping := make([][]Action, n), walk(n, 0.5)
	for s := range ring {
		ring[s] = []Action{goTo(u[s], (s+1)%n), goTo(3*u[n-1-s], (s+3)%n)}
		reward := math.Sqrt(float64(s)) * (1 + math.Sin(float64(20*s)/float64(n)))
		stopping[s+1] = []Action{{0, stopping[s+1][0].Next}, goTo(-reward, 0)}
	}
	height := func(s int) float64 { return float64(s % 7) }
	return map[string][][]Action{
		"random": randomProcess(n), "rare goal": rare, "grid": gridProcess(side), "fair walk": walk(n, 0.6, 0.5),
		"server": server(n), "ring": ring, "stopping": stopping,
		"terrain": edit(gridProcess(side), func(s int, a *Action) {
			a.Cost, a.Next = a.Cost*u[s], []Outcome{{a.Next[0].State, 1}}
		}),
		"swamps": edit(gridProcess(side), func(s int, a *Action) { a.Cost *= math.Floor(2 * u[s]) }),
		"hills": edit(gridProcess(side), func(s int, a *Action) {
			to := a.Next[0].State
			a.Cost, a.Next = a.Cost*math.Floor(1.5*u[s])+height(to)-height(s), []Outcome{{to, 1}}
		}),
	}
}

// Two proven bounds must overlap, and so must those of a solution and of its policy's cost.
func TestMethodsAgree(t *testing.T) {
	n := 900
	if testing.Short() {
		n = 100
	}
	for name, actions := range families(n) {
		m := must(NewMDP(actions))
		for _, discount := range (vector{0.9, 0.9999, 1 - 1e-11, 1, average}) {
			name := fmt.Sprint(name, " at ", discount)
			want, err := solveBy(m, discount, &Settings{Method: PolicyIteration})
			got, errAuto := solveBy(m, discount, nil)
			cost, errCost := solveBy(&MDP{process: must(m.process.Follow(nil, got.Policy))}, discount, nil)
			if err != nil || errAuto != nil || errCost != nil {
				t.Errorf("%s: %v, %v, %v", name, err, errAuto, errCost)
				continue
			}
			for s, v := range got.Value {
				within(t, name, v, want.Value[s], got.Bound+want.Bound)
				if t.Failed() {
					return
				}
				within(t, name+", the policy", v, cost.Value[s], got.Bound+cost.Bound)
			}
		}
	}
}

// From state s of n, a fair walk takes s(2n + 1 − s) steps to reach 0.
func TestLongWaysToAGoal(t *testing.T) {
	const n = 20000
	got := must(must(NewMDP(walk(n, 0.9, 0.5))).Solve(ctx, 1, nil))
	for s := 0; s <= n && !t.Failed(); s++ {
		within(t, "the fair walk", got.Value[s], float64(s)*float64(2*n+1-s), got.Bound)
	}
	if most := got.Value[n]; !(got.Bound <= 1e-14*most*most) {
		t.Errorf("the bound is %g", got.Bound)
	}
	// Against a drift of 3 to 1, the step from 1 to 0 takes 2(3ⁿ − 1).
	for _, n := range []int{20, 60, 500} {
		got := must(must(NewMDP(walk(n, 0.75))).Solve(ctx, 1, nil))
		check.Close(t, "the uphill walk", got.Value[1], 2*(math.Pow(3, float64(n))-1), 1e-12)
		if !(got.Bound <= 1e-11*got.Value[n]) {
			t.Errorf("uphill, the bound is %g on %g", got.Bound, got.Value[n])
		}
	}
	uphill := must(NewMDP(walk(1000, 0.75)))
	check.Wraps(t, "a time of 3¹⁰⁰⁰", stochastic.ErrTooLarge, check.Err(uphill.Solve(ctx, 1, nil)))

	// Round a loop that is left once in 10¹² turns, the dearer action leaves twice as often.
	loop := must(NewMDP([][]Action{
		{goTo(0, 0)},
		{{1, []Outcome{{0, 1e-12}, {2, 1 - 1e-12}}}, {2, []Outcome{{0, 2e-12}, {2, 1 - 2e-12}}}},
		{goTo(0.3, 1)},
	}))
	got = must(loop.Solve(ctx, 1, nil))
	check.Close(t, "the loop", got.Value[2], 2.3/2e-12, 1e-14)
	if !(got.Bound <= 1e-6*got.Value[2]) {
		t.Errorf("round the loop, the bound is %g", got.Bound)
	}

	lingering := must(NewMDP([][]Action{
		{goTo(0, 0)},
		{{1, []Outcome{{0, 1e-30}, {1, 1}}}, {1, []Outcome{{0, 2e-30}, {1, 1}}}},
		{goTo(1, 1), goTo(math.MaxFloat64, 0)},
	}))
	check.AllClose(t, "a rare exit", must(lingering.Solve(ctx, 1, nil)).Value, vector{0, 5e29, 5e29}, 1e-15)
}

// Every policy ends at the same cost, and some take 9ⁿ steps to do so.
func TestFreeDetours(t *testing.T) {
	for _, n := range []int{5, 30, 300} {
		for _, step := range (vector{0, 1e-25}) {
			actions := edit(walk(n, 0.9, 0.1, 0.5), func(_ int, a *Action) { a.Cost *= step })
			actions = append(actions, []Action{goTo(0, n+1)})
			actions[0] = []Action{goTo(0.7e9, n+1)}
			got := must(must(NewMDP(actions)).Solve(ctx, 1, nil))
			within(t, "the cost", got.Value[n], 0.7e9, got.Bound)
			if !(got.Bound <= 1e-14*0.7e9*float64(n*n)) {
				t.Errorf("with %d states the bound is %g", n, got.Bound)
			}
		}
	}
	// A penalty that dwarfs the other costs must not hide them.
	penalised := must(NewMDP([][]Action{{goTo(0, 0)}, {goTo(1, 2), goTo(3, 0)}, {goTo(1e30, 0), goTo(1, 1)}}))
	got := must(penalised.Solve(ctx, 1, nil))
	check.AllClose(t, "the costs beside a penalty", got.Value, vector{0, 3, 4}, 0)
}

func TestResultsIgnoreWorkers(t *testing.T) {
	for discount, actions := range map[float64][][]Action{0.99: randomProcess(7000), 1: gridProcess(110)} {
		m := must(NewMDP(actions))
		one, all := must(m.Solve(ctx, discount, &Settings{Workers: 1})), must(m.Solve(ctx, discount, nil))
		if !slices.Equal(one.Value, all.Value) || !slices.Equal(one.Policy, all.Policy) || one.Bound != all.Bound {
			t.Error("the solutions differ")
		}
		simulate := func(workers int) stochastic.Estimate {
			settings := &Settings{Workers: workers}
			return must(m.Simulate(ctx, all.Policy, 0, discount, 400, stochastic.NewSource(1), settings))
		}
		check.CoversMean(t, "the simulated cost", simulate(0), all.Value[0],
			costVariance(actions, all, discount, 0), 400)
		if simulate(1) != simulate(0) {
			t.Error("the estimates differ")
		}
	}
}

func TestSettings(t *testing.T) {
	m := must(NewMDP(gridProcess(20)))
	for _, discount := range (vector{0.99, 1, average}) {
		if discount == average {
			m = must(NewMDP(server(100)))
		}
		want := must(solveBy(m, discount, &Settings{Tolerance: 1e-9}))
		if !(want.Bound <= 1e-9) {
			t.Errorf("at %v the bound is %g", discount, want.Bound)
		}
		check.Wraps(t, "an impossible tolerance", stochastic.ErrNoConvergence,
			check.Err(solveBy(m, discount, &Settings{Tolerance: 1e-30})))
		for _, method := range methods {
			got, err := solveBy(m, discount, &Settings{Method: method, MaxIterations: 1})
			check.Wraps(t, "one iteration", stochastic.ErrNoConvergence, err)
			if got.Iterations != 1 || !(floats.Distance(got.Value, want.Value, inf) <= got.Bound+want.Bound) {
				t.Errorf("at %v, %v gives %v", discount, method, got)
			}
		}
	}
	var reports []int
	record := func(done, total int) { reports = append(reports, total-done) }
	must(m.Solve(ctx, 0.9, &Settings{Method: ValueIteration, Progress: record}))
	slices.Reverse(reports)
	if len(reports) < 10 || reports[0] != 0 || !slices.IsSorted(reports) {
		t.Errorf("the work left was %v", reports)
	}
	stopped, cancel := context.WithCancel(ctx)
	defer cancel()
	cancelling := &Settings{Method: ValueIteration, Progress: func(_, _ int) { cancel() }}
	check.Wraps(t, "cancelling", context.Canceled, check.Err(m.Solve(stopped, 0.9, cancelling)))
}

// The action that is fewest moves from the goal drifts away from it, and would take about 3¹⁰⁰⁰ moves.
func TestAFirstPolicyTooSlowToCount(t *testing.T) {
	const n = 1000
	actions := make([][]Action, 2*n+1)
	actions[0] = []Action{goTo(0, 0)}
	for s := 1; s <= n; s++ {
		actions[s] = []Action{{1, []Outcome{{s - 1, 0.25}, {min(s+1, n), 0.75}}}, goTo(1, n+s)}
		actions[n+s] = []Action{goTo(1, s-1)}
	}
	got := must(must(NewMDP(actions)).Solve(ctx, 1, &Settings{Method: PolicyIteration}))
	within(t, "the time", got.Value[n], 2*n, got.Bound)
}
