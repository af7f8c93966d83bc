package control

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/check"
)

func listed(cost float64, counts ...int) vector {
	list := vector{cost}
	for _, count := range counts {
		list = append(list, float64(count))
	}
	return list
}

func TestExercises(t *testing.T) {
	layout := func(free bool) vector {
		l := must(Paragraph{Width: 12, FreeLastLine: free}.Break(vector{3, 2, 2, 5, 4, 1, 6, 2, 3, 7, 2}))
		return listed(l.Cost, l.Ends...)
	}
	costs := table(vector{1, 3, 1, 8}, vector{2, 9, 4, 2}, vector{5, 2, 1, 3})
	route := must(CheapestPath(costs))
	var cells []int
	for _, c := range route.Cells {
		cells = append(cells, c.Row, c.Col)
	}
	noisy := func(skid Skid) vector {
		return must(must(Grid{Costs: costs, Slip: 0.15, Skid: skid}.MDP()).Solve(ctx, 1, nil)).Value[:1]
	}
	run := must(must(Problem[int, int]{
		Steps:   4,
		Actions: func(_, _ int) []int { return []int{-1, 0, 1} },
		Next:    func(_, x, u int) int { return x + u },
		Cost:    func(_, x, u int) float64 { return float64(x*x + 2*u*u) },
		Final:   func(x int) float64 { return float64(3 * x * x) },
	}.Solve(ctx, []int{3}, nil)).Trajectory(3, nil))
	moving := spring(1, 5)
	moving.Start = vector{0.5, -1}
	last := must(spring(1, 2*math.Pi).Solve()).State(2 * math.Pi)
	check.Exercises(t, "control", map[string]vector{
		"E10.1 charged": layout(false),
		"E10.1 free":    layout(true),
		"X10.5":         listed(route.Cost, cells...),
		"X10.MDP A":     noisy(Clockwise),
		"X10.MDP B":     noisy(Rightward),
		"X10.9":         listed(run.Cost, run.Actions...),
		"X10.22":        {last[0], last[1] / last[0]}, // The speed is 0 on the scale of the swing.
		"X10.21":        {-must(moving.Solve()).Cost},
	})
}

func TestHardCases(t *testing.T) {
	var cases struct {
		Grid struct {
			Reward vector
			Best   [][]int
		}
		Undiscounted struct {
			P      [][]vector
			Cost   []vector
			Least  []*float64
			Policy []int
		}
		Regulators []struct {
			Name             string
			A, B, Q, R, X, K []vector
			Radius           float64
		}
	}
	err := json.Unmarshal(must(os.ReadFile("../testdata/control_hard.json")), &cases)
	if err != nil || len(cases.Regulators) != 3 {
		t.Fatal(err)
	}
	u := cases.Undiscounted
	actions := make([][]Action, len(u.P))
	for s := range actions {
		for a, row := range u.P[s] {
			actions[s] = append(actions[s], Action{Cost: u.Cost[s][a]})
			for j, p := range row {
				actions[s][a].Next = append(actions[s][a].Next, Outcome{j, p})
			}
		}
	}
	for _, method := range methods {
		got := must(must(NewMDP(gridProcess(5))).Solve(ctx, 0.99, &Settings{Method: method}))
		for s, reward := range cases.Grid.Reward {
			// The answers are for decimal probabilities, which a float64 only approaches.
			within(t, "the grid", got.Value[s], -reward, got.Bound+1e-14)
			if !slices.Contains(cases.Grid.Best[s], got.Policy[s]) {
				t.Errorf("%v takes action %d in state %d", method, got.Policy[s], s)
			}
		}
		if method != ValueIteration && got.Iterations > 25 {
			t.Errorf("%v takes %d iterations", method, got.Iterations)
		}
		got = must(must(NewMDP(actions)).Solve(ctx, 1, &Settings{Method: method}))
		for s, least := range u.Least {
			if least == nil {
				least = &inf
			}
			within(t, "no discount", got.Value[s], *least, got.Bound+1e-15)
		}
		if !slices.Equal(got.Policy[:2], u.Policy) {
			t.Errorf("%v gives %v", method, got)
		}
	}
	for _, c := range cases.Regulators {
		got, err := DiscreteLQR(table(c.A...), table(c.B...), table(c.Q...), table(c.R...))
		if c.X == nil {
			check.Wraps(t, c.Name, stochastic.ErrNoSolution, err)
			continue
		}
		sameMatrix(t, c.Name, must(got, err).CostToGo, table(c.X...), 1e-13)
		sameMatrix(t, c.Name, got.Gain, table(c.K...), 1e-13)
		radius, _ := poles(table(c.A...), table(c.B...), got.Gain)
		within(t, c.Name, radius, c.Radius, 1e-13)
	}
}
