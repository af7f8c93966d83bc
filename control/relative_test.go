package control

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/check"
	"github.com/stochastic/stochastic/internal/vec"
)

// rareProcess has moves as rare as 1e-30, free cycles, ties, and costs of one sign over up to sixty orders.
func rareProcess(r *rand.Rand) [][]Action {
	n, sign := 2+r.IntN(4), float64(1-2*r.IntN(2))
	rarest, orders, free := []int{0, 4, 10, 31}[r.IntN(4)], []int{1, 1, 12, 60}[r.IntN(4)], r.Float64()
	actions := make([][]Action, n)
	for s := range actions {
		for range 1 + r.IntN(3) {
			a := Action{Next: make([]Outcome, 1+r.IntN(3))}
			if r.Float64() > free {
				a.Cost = sign * float64(1+r.IntN(3)) * math.Pow(10, float64(r.IntN(orders)-orders/2))
			}
			weights := make(vector, len(a.Next))
			for k := range weights {
				weights[k] = float64(1+r.IntN(3)) * math.Pow(10, -float64(r.IntN(2)*r.IntN(1+rarest)))
			}
			vec.Normalize(weights)
			for k, p := range weights {
				a.Next[k] = Outcome{r.IntN(n), p}
			}
			actions[s] = append(actions[s], a)
		}
	}
	for range r.IntN(3) {
		s := r.IntN(n)
		actions[s] = []Action{goTo(0, s)}
	}
	return actions
}

// holdsInEachState checks the bounds of a solution against exact values.
func holdsInEachState(t *testing.T, name string, got Solution, want []*big.Rat, slack float64) {
	t.Helper()
	for s, bound := range got.Bounds {
		if off := distance(got.Value[s:s+1], want[s:s+1]); !(off <= bound+slack && bound <= got.Bound) {
			t.Errorf("%s: state %d of %v is off by %g", name, s, got, off)
		}
	}
}

func isRelative(t *testing.T, name string, got Solution) {
	t.Helper()
	for s, v := range got.Value {
		if !(got.Bounds[s] <= 1e-6*math.Abs(v)+1e-280) {
			t.Errorf("%s: state %d has the value %g ± %g", name, s, v, got.Bounds[s])
			return
		}
	}
}

func TestRareCostsKeepTheirDigits(t *testing.T) {
	for trial := range manyTrials() / 2 {
		r := rand.New(stochastic.NewSource(uint64(trial)))
		actions := rareProcess(r)
		m := must(NewMDP(actions))
		for _, discount := range (vector{vector{0.3, 0.99, 1 - 1e-9, 1 - 1e-15}[r.IntN(4)], 1, average}) {
			least, slack := exactOptimum(actions, discount), 0.0
			if discount == average {
				slack = 0x1p-300 * vec.Largest(costsOf(actions))
			}
			if discount == 1 && slices.Min(costsOf(actions)) < 0 && hasNegativeCycle(actions, least) {
				check.Wraps(t, fmt.Sprint("trial ", trial), stochastic.ErrNoSolution, check.Err(m.Solve(ctx, 1, nil)))
				continue
			}
			for _, method := range []Method{Automatic, ModifiedPolicyIteration} {
				if method != Automatic && (discount > 0.99 || discount == average) && trial%16 > 0 {
					continue // It may take a million sweeps.
				}
				name := fmt.Sprintf("trial %d, discount %v, %v", trial, discount, method)
				got, err := solveBy(m, discount, &Settings{Method: method})
				if err != nil {
					t.Errorf("%s: %v: %v", name, err, actions)
					continue
				}
				isRelative(t, name, got)
				holdsInEachState(t, name, got, least, slack)
				own := exactValues(chainOf(actions, got.Policy), discount)
				holdsInEachState(t, name+", the policy", got, own, slack)
			}
		}
	}
}

// exactReach returns the probability that a chain reaches a target.
func exactReach(chain []Action, targets []int) []*big.Rat {
	chain, able := slices.Clone(chain), make([]bool, len(chain)+1)
	for s := range chain {
		chain[s].Cost = 0
	}
	for _, s := range targets {
		chain[s], able[s] = goTo(1, len(chain)), true
	}
	for range chain {
		for s, a := range chain {
			able[s] = able[s] || slices.ContainsFunc(a.Next, func(o Outcome) bool { return able[o.State] })
		}
	}
	return exactTotals(append(chain, goTo(0, len(chain))), rat(1), func(s int) bool { return able[s] })[:len(chain)]
}

func TestReachAndAvoidAgainstAllPolicies(t *testing.T) {
	for trial := range manyTrials() {
		r := rand.New(stochastic.NewSource(uint64(trial)))
		actions := rareProcess(r)
		n := len(actions)
		actions = append(actions, []Action{goTo(1, n)}, []Action{goTo(1, r.IntN(n))})
		for _, a := range slices.Concat(actions[:n]...) {
			if k := r.IntN(4); k < len(a.Next) && len(a.Next) > 1 {
				a.Next[k].State = n + r.IntN(2)
			}
		}
		m, targets := must(NewMDP(actions)), []int{n + 1, r.IntN(n)}[:1+r.IntN(8)/7]
		for sign, solve := range map[int]func() (Solution, error){
			1:  func() (Solution, error) { return m.Reach(ctx, targets, nil) },
			-1: func() (Solution, error) { return m.Avoid(ctx, targets, nil) },
		} {
			name := fmt.Sprintf("trial %d, sign %d", trial, sign)
			got, err := solve()
			if err != nil {
				t.Errorf("%s: %v: %v", name, err, actions)
				continue
			}
			isRelative(t, name, got)
			best := bestOfAll(actions, sign, func(chain []Action) []*big.Rat { return exactReach(chain, targets) })
			holdsInEachState(t, name, got, best, 0)
			holdsInEachState(t, name+", the policy", got, exactReach(chainOf(actions, got.Policy), targets), 0)
		}
	}
}

// gambler may bet on either coin or wait, until ruin at 0 or a fortune of n.
func gambler(n int, ups ...float64) [][]Action {
	actions := walk(n, ups...)
	for s := range actions {
		actions[s] = append([]Action{goTo(0, s)}, actions[s]...)
	}
	return actions
}

func TestGamblersRuin(t *testing.T) {
	for _, n := range []int{30, 63, 500} {
		ruin := func(odds float64, s int) float64 {
			return (math.Pow(odds, float64(s)) - 1) / (math.Pow(odds, float64(n)) - 1)
		}
		most := must(must(NewMDP(gambler(n, 0.125, 0.25))).Reach(ctx, []int{n}, nil))
		least := must(must(NewMDP(walk(n, 0.5, 0.25))).Avoid(ctx, []int{n}, nil))
		for s := range n + 1 {
			check.Close(t, "the greatest chance", most.Value[s], ruin(3, s), 1e-6)
			check.Close(t, "the least chance", least.Value[s], ruin(3, s), 1e-6)
		}
		if most.Policy[1] != 2 || least.Policy[1] != 1 {
			t.Errorf("with %d the first bets are %d and %d", n, most.Policy[1], least.Policy[1])
		}
	}
}

// From the middle, the walk goes to either side, and must then take n steps in a row without falling back.
// It takes 2ⁿ steps to get out, and only the choice in the middle decides where.
func TestAChoiceOnAnEndlessWay(t *testing.T) {
	for _, n := range []int{20, 100, 400} {
		actions := make([][]Action, 2*n+1)
		for k := 1; k < n; k++ {
			actions[n-k] = []Action{{0, []Outcome{{n - k - 1, 0.5}, {n, 0.5}}}}
			actions[n+k] = []Action{{0, []Outcome{{n + k + 1, 0.5}, {n, 0.5}}}}
		}
		actions[0], actions[2*n] = []Action{goTo(0, 0)}, []Action{goTo(0, 2*n)}
		for _, left := range (vector{0.5, 0.75, 0.125, 0.25}) {
			actions[n] = append(actions[n], Action{0, []Outcome{{n - 1, left}, {n + 1, 1 - left}}})
		}
		m := must(NewMDP(actions))
		check.Close(t, "the greatest chance", must(m.Reach(ctx, []int{0}, nil)).Value[n], 0.75, 1e-6)
		check.Close(t, "the least chance", must(m.Avoid(ctx, []int{0}, nil)).Value[n], 0.125, 1e-6)
	}
}

// plainValues repeats Bellman's minimisation, which for costs of one sign subtracts nothing.
func plainValues(actions [][]Action, discount float64, sweeps int) vector {
	v := make(vector, len(actions))
	for range sweeps {
		for s, open := range actions {
			least := inf
			for _, a := range open {
				q := a.Cost
				for _, o := range a.Next {
					q += discount * o.P * v[o.State]
				}
				least = min(least, q)
			}
			v[s] = least
		}
	}
	return v
}

func TestSmallValuesBesideLargeOnes(t *testing.T) {
	const n = 200
	u := check.Uniforms(5, 4*n)
	failure := func(rate float64) [][]Action {
		actions := edit(randomProcess(n), func(_ int, a *Action) {
			p := -rate * a.Cost
			a.Next[0].P -= p
			a.Cost, a.Next = 0, append(slices.Clone(a.Next), Outcome{n, p})
		})
		return append(actions, []Action{goTo(1, n+1)}, []Action{goTo(0, n+1)})
	}
	penalty := func(shift, size float64) [][]Action {
		actions := edit(randomProcess(n), func(_ int, a *Action) { a.Cost += shift })
		for s := range actions {
			actions[s] = append(slices.Clone(actions[s]), goTo(u[s], n))
		}
		return append(actions, []Action{goTo(size, 0)})
	}
	prize := edit(gridProcess(20), func(_ int, a *Action) { a.Cost-- })
	for name, c := range map[string]struct {
		actions  [][]Action
		discount float64
	}{
		"a rare failure":         {failure(1e-9), 0.9},
		"a very rare failure":    {failure(1e-40), 0.9},
		"a penalty":              {penalty(1, 1e18), 0.9},
		"a penalty beside gains": {penalty(0.9, 1e18), 0.9},
		"the largest penalty":    {penalty(1, 1e308), 0.9},
		"a far prize":            {prize, 0.2},
	} {
		want, m := plainValues(c.actions, c.discount, 400), must(NewMDP(c.actions))
		for _, method := range methods {
			got := must(m.Solve(ctx, c.discount, &Settings{Method: method}))
			for s, v := range got.Value {
				within(t, name, v, want[s], got.Bounds[s]+1e-13*math.Abs(v))
				if !(got.Bounds[s] <= 1e-6*max(1, math.Abs(v))) || t.Failed() {
					t.Fatalf("%s by %v: state %d has the value %g ± %g", name, method, s, v, got.Bounds[s])
				}
			}
			if name != "a penalty beside gains" {
				isRelative(t, name, got)
			}
		}
	}
	// The policy keeps clear of the penalty, so the average is as without it.
	want := must(must(NewMDP(edit(randomProcess(n), func(_ int, a *Action) { a.Cost++ }))).SolveAverage(ctx, nil))
	actions := edit(penalty(1, 1e18), func(_ int, a *Action) {
		if len(a.Next) == 1 {
			a.Cost++
		}
	})
	got := must(must(NewMDP(actions)).SolveAverage(ctx, nil))
	within(t, "the average beside a penalty", got.Value[0], want.Value[0], got.Bound+want.Bound)
	isRelative(t, "the average beside a penalty", got)
}

// A queue of n places that is served three times as fast as it fills is full for a share (2/3)·3⁻ⁿ of the time.
func TestARareAverageCost(t *testing.T) {
	for _, n := range []int{20, 80} {
		actions := edit(walk(n, 0.5, 0.25), func(s int, a *Action) { a.Cost = float64(s / n) })
		actions[0] = []Action{{0, []Outcome{{0, 0.75}, {1, 0.25}}}}
		got := must(must(NewMDP(actions)).SolveAverage(ctx, nil))
		check.Close(t, "the share", got.Value[0], 2/(math.Pow(3, float64(n+1))-1), 1e-6)
		isRelative(t, "the share", got)
	}
}

// mixedProcess is a rareProcess in which a third of the costs have the other sign.
func mixedProcess(r *rand.Rand) [][]Action {
	return edit(rareProcess(r), func(_ int, a *Action) {
		if r.IntN(3) == 0 {
			a.Cost = -a.Cost
		}
	})
}

// Each of these processes is one in thousands, and is refused or never finished without the step that names it.
func TestProcessesThatNeedARareStep(t *testing.T) {
	for name, c := range map[string]struct {
		draw     func(*rand.Rand) [][]Action
		seed     uint64
		discount float64
	}{
		"extended precision for both signs":          {mixedProcess, 747, 1},
		"extended precision for a cost and a gain":   {mixedProcess, 843, 1},
		"more than 512 bits for an average":          {rareProcess, 936, average},
		"stages that share the tolerance":            {rareProcess, 1047, average},
		"groups of equal value":                      {mixedProcess, 702, average},
		"an end to switches that come from noise":    {smallProcess, 1405, 1 - 1e-13},
		"a second margin":                            {mixedProcess, 6235, 1},
		"costs that are solved apart near underflow": {smallProcess, 43, 1},
	} {
		actions := c.draw(rand.New(stochastic.NewSource(c.seed)))
		got, err := solveBy(must(NewMDP(actions)), c.discount, nil)
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		slack := 0x1p-300 * vec.Largest(costsOf(actions))
		holdsInEachState(t, name, got, exactOptimum(actions, c.discount), slack)
	}
}

// A walk is pushed away from its goal, so it takes 10²⁰ moves or more. It pays or gains in each state.
func TestCostsOfBothSignsOnAnEndlessWay(t *testing.T) {
	const n = 60
	u, actions := check.Uniforms(3, 2*n), make([][]Action, n+1)
	for s := range n {
		for k, p := range (vector{0.25, 0.3125}) {
			actions[s] = append(actions[s], Action{u[2*s+k] - 0.4, []Outcome{{s + 1, p}, {max(s-1, 0), 1 - p}}})
		}
	}
	actions[n] = []Action{goTo(0, n)}
	got := must(must(NewMDP(actions)).Solve(ctx, 1, nil))
	within(t, "the bound", got.Bound, 0, 1e-6*vec.Largest(got.Value))
	// The cost of getting one state further follows from that of the state before.
	want, further := 0.0, 0.0
	for s := range n {
		least := inf
		for _, a := range actions[s] {
			least = min(least, (a.Cost+a.Next[1].P*further)/a.Next[0].P)
		}
		want, further = want+least, least
	}
	check.Close(t, "the total", got.Value[0], want, 1e-10)
}
