package treemodel

import (
	"context"
	"io"
	"math"
	"reflect"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/check"
)

func TestAStoppedModelAnswersNothing(t *testing.T) {
	var none context.Context
	cancelled, cancel := context.WithCancel(background)
	m, evidence := frozen(1), []int{0, -1, -1}
	got := must(m.WithContext(cancelled).Marginals(evidence))
	if !reflect.DeepEqual(got, must(m.Marginals(evidence))) {
		t.Errorf("a context changes the marginals to %v", got)
	}
	cancel()
	for want, stopped := range map[error]*Model{
		context.Canceled: m.WithContext(cancelled), stochastic.ErrInvalid: m.WithContext(none),
	} {
		for call, err := range map[string]error{
			"LogProb":       check.Err(stopped.LogProb(evidence)),
			"Marginals":     check.Err(stopped.Marginals(nil)),
			"EdgeMarginals": check.Err(stopped.EdgeMarginals(nil)),
			"MostProbable":  check.Err(stopped.MostProbable(nil)),
			"Sample":        check.Err(stopped.Sample(1, nil, nil)),
			"WriteDOT":      stopped.WriteDOT(io.Discard),
		} {
			check.Wraps(t, call, want, err)
		}
		if !math.IsNaN(stopped.Entropy()) || !math.IsNaN(stopped.Information()) || stopped.Links() != nil {
			t.Error("a stopped model has information")
		}
	}
}

// A question that is stopped at any point gives the context's error or the right answer.
func TestAQuestionCanBeStoppedMidway(t *testing.T) {
	const n = 3000
	bonds := make([]Bond, n-1)
	for i := range bonds {
		bonds[i] = Bond{i, i + 1, 1}
	}
	m, evidence := must(NewIsing(bonds, make(row, n), 1)), append(slices.Repeat([]int{-1}, n-1), 0)
	for name, ask := range map[string]func(m *Model) (any, error){
		"LogProb":       func(m *Model) (any, error) { return m.LogProb(evidence) },
		"EdgeMarginals": func(m *Model) (any, error) { return m.EdgeMarginals(evidence) },
		"MostProbable":  func(m *Model) (any, error) { return m.MostProbable(evidence) },
		"Sample":        func(m *Model) (any, error) { return m.Sample(10, evidence, stochastic.NewSource(1)) },
	} {
		want := must(ask(m))
		for k := range 30 {
			ctx, cancel := context.WithTimeout(background, time.Duration(k)*30*time.Microsecond)
			got, err := ask(m.WithContext(ctx))
			if err != nil {
				check.Wraps(t, name, context.DeadlineExceeded, err)
			} else if !reflect.DeepEqual(got, want) {
				t.Errorf("%s gave a wrong answer with no error", name)
			}
			cancel()
		}
	}
}

func TestLimitsComeBeforeMemory(t *testing.T) {
	coin := must(NewModel([]int{-1}, []table{{{0.5, 0.5}}}))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for name, err := range map[string]error{
		"narrow rows": check.Err(coin.Sample(1<<26+1, nil, nil)),
		"wide tables": check.Err(ChowLiu(background, [][]int{slices.Repeat([]int{8000}, 3)}, nil)),
		"many states": check.Err(ChowLiuJoint(background,
			append(slices.Repeat([]int{1}, 30_000), 10_000), slices.Repeat(row{1}, 10_000), nil)),
	} {
		check.Wraps(t, name, stochastic.ErrTooLarge, err)
	}
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; used > 1<<23 {
		t.Errorf("the refusals took %d bytes", used)
	}
}

func TestOneWorkerStartsNoGoroutine(t *testing.T) {
	rows := slices.Repeat([][]int{slices.Repeat([]int{0, 20}, 100), slices.Repeat([]int{1, 3}, 100)}, 200)
	calls := 0
	started := check.Goroutines(t, func() {
		must(ChowLiu(background, rows, &Settings{Workers: 1, Progress: func(int, int) { calls++ }}))
	})
	if started > 0 {
		t.Errorf("%d goroutines were started", started)
	}
	if calls == 0 {
		t.Error("no progress was reported")
	}
}
