package mdp

import (
	"context"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mathext"

	"github.com/stochastic/stochastic/internal/check"
	"github.com/stochastic/stochastic/internal/rng"
	"github.com/stochastic/stochastic/internal/watch"
)

// corridor steps toward the goal 0 at a cost of 1, at the first try or, by the other action, at every second one.
func corridor(n int) *Process {
	actions := [][]action{{goTo(0, 0)}}
	for s := 1; s < n; s++ {
		actions = append(actions, []action{{1, []int32{int32(s), int32(s - 1)}, []float64{0.5, 0.5}}, goTo(1, s-1)})
	}
	return build(actions)
}

func TestEveryMethodMeetsItsBound(t *testing.T) {
	const n = 200
	m := corridor(n)
	for method := range ModifiedPolicyIteration + 1 {
		goal := check.Must(m.Solve(start(t.Context()), 1, Options{Method: method}))
		discounted := check.Must(m.Solve(start(t.Context()), 0.5, Options{Method: method}))
		average := check.Must(m.SolveAverage(start(t.Context()), Options{Method: method}))
		for s := range n {
			check.Near(t, "the total", goal.Value[s], float64(s), goal.Bound)
			check.Near(t, "the discounted total", discounted.Value[s], 2-math.Ldexp(2, -s), discounted.Bound)
			check.Near(t, "the average", average.Value[s], 0, average.Bound)
		}
	}
	check.Must(0, m.SolveHorizon(start(t.Context()), 5, 1, nil, func(at int, s Solution) {
		check.AllClose(t, "the stage", []float64{s.Value[1], s.Value[n-1]}, []float64{1, float64(5 - at)}, 0)
	}))
}

// Each of three steps takes a geometric number of tries, with mean 2 and variance 2.
func TestEpisodesHaveTheRightMean(t *testing.T) {
	const episodes = 10000
	run, sum := start(t.Context()), 0.0
	w := check.Must(NewWalker(run, check.Must(corridor(4).Follow(run, make([]int, 4))), 3, 1))
	check.Must(0, watch.Jobs(run, 1, 1, rng.Key{1}, func(job *watch.Job, _ *struct{}) error {
		return w.Walk(job, episodes, func(cost float64) { sum += cost })
	}))
	sigmas := -mathext.NormalQuantile(check.FalseAlarm / 2)
	check.Near(t, "the mean", sum/episodes, 6, sigmas*math.Sqrt(6.0/episodes))
}

func TestPassesEndSoonAfterCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	run, visited := start(ctx), 0
	m := corridor(9999).under(run)
	for range m.actions {
		cancel()
		visited++
	}
	g, values := &graph{Process: m}, make([]float64, len(m.cost))
	m.expect(run, values, values, 0, 1)
	distance := g.distances(func(s int32) bool { return s == 0 }, nil)
	if visited > 64 || slices.Max(values) > 0 || slices.Max(distance) > 0 {
		t.Errorf("a pass goes on; the first took %d actions", visited)
	}
	_, _, err := m.merge(make([]int32, m.States()), 1, nil, nil)
	check.Wraps(t, "merging", context.Canceled, err)
	check.Wraps(t, "following", context.Canceled, check.Err(m.Follow(run, make([]int, m.States()))))
	check.Wraps(t, "walking", context.Canceled, check.Err(NewWalker(run, corridor(1), 0, 1)))
}

func TestAHalfBuiltChainIsNotUpdated(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	j := &job{run: start(ctx)}
	c := chain{solver: j.solver(corridor(3).under(j.run), 1)}
	cancel()
	c.build(nil)
	if changed := c.update(); changed != 0 {
		t.Errorf("%d actions were copied after the cancellation", changed)
	}
}
