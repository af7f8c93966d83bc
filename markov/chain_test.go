package markov

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/check"
)

func TestRowsAsPeopleTypeThem(t *testing.T) {
	c := chainOf(row{0.333333, 0.333333, 0.333333}, row{0.499999, 0.5, 0}, row{0.25, 0.25, 0.5})
	exact := row{0.3749998593747715, 0.3750002343753809, 0.24999990624984766}
	check.AllClose(t, "distribution", must(c.Stationary()), exact, 1e-14)
	path := make([]int, 1e7)
	if err := c.Simulate(path, 0, stochastic.NewSource(1)); err != nil {
		t.Fatal(err)
	}
	for k := 1; k < len(path); k++ {
		if c.Prob(path[k-1], path[k]) == 0 {
			t.Fatalf("step %d goes from %d to %d", k, path[k-1], path[k])
		}
	}

	tenth, ninth := 0.1, 0.9
	for _, tc := range []struct {
		first row
		valid bool
	}{
		{slices.Repeat(row{0.1}, 10), true}, {row{0.333, 0.333, 0.333}, true}, {row{0.667, 0.167, 0.167}, true},
		{row{0.5, 0.5 + 9e-10}, true}, {row{1 - ninth - tenth, 0.9, 0.1}, true}, {row{math.Copysign(0, -1), 1}, true},
		{row{0.33, 0.33, 0.33}, false}, {row{0.5, 0.5 + math.Pi*1e-6}, false},
		{row{0.5, 0.503}, false}, {row{0, 0}, false},
		{append(make(row, 200), 0.5, 0.48), false}, {row{1.5, -0.5}, false}, {row{1, -2e-6}, false},
		{row{math.NaN(), 1}, false}, {row{math.Inf(1), 0}, false}, {row{1e308, 1e308}, false},
	} {
		n := len(tc.first)
		p, transitions := mat.NewDense(n, n, nil), []Transition{}
		p.SetRow(0, tc.first)
		for i, x := range tc.first {
			transitions = append(transitions, Transition{0, i, x})
			if i > 0 {
				p.Set(i, 0, 1)
				transitions = append(transitions, Transition{i, 0, 1})
			}
		}
		for _, err := range []error{check.Err(New(p)), check.Err(NewSparse(n, transitions))} {
			if tc.valid && err != nil || !tc.valid && !errors.Is(err, stochastic.ErrInvalid) {
				t.Errorf("%v: %v", tc.first[max(0, n-3):], err)
			}
		}
	}
	if _, err := New(rows(row{0.9, 0.5}, row{0.1, 0.5})); err == nil || !strings.Contains(err.Error(), "transpose") {
		t.Errorf("columns that sum to 1: %v", err)
	}
}

func TestEveryKindOfMatrixGivesTheSameChain(t *testing.T) {
	want := rows(row{0.5, 0.5, 0}, row{0.25, 0.5, 0.25}, row{0, 1, 0})
	padded := mat.NewDense(5, 5, nil).Slice(1, 4, 1, 4).(*mat.Dense)
	padded.Copy(want)
	banded := mat.NewTridiag(3, row{0.25, 1}, row{0.5, 0.5, 0}, row{0.5, 0.25})
	for _, p := range []mat.Matrix{padded, mat.DenseCopyOf(want.T()).T(), banded} {
		c := must(New(p))
		padded.Set(0, 0, 7) // The chain has its own copy.
		if got := must(c.Matrix()); !mat.Equal(got, want) {
			t.Errorf("%T gives %v", p, got)
		}
	}
}

func TestClassesMatchTheirDefinition(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		c := drawChain(r, 0)
		n, leads := c.States(), reach(c, func(int) bool { return false })
		var want []Class
		for i := range n {
			class := Class{States: where(n, func(j int) bool { return leads[i][j] && leads[j][i] })}
			class.Closed = slices.Equal(class.States, where(n, func(j int) bool { return leads[i][j] }))
			for steps := 1; steps <= 3*n; steps++ {
				if must(c.Power(steps)).Prob(i, i) > 0 {
					class.Period = gcd(class.Period, steps)
				}
			}
			if class.States[0] == i {
				want = append(want, class)
			}
			sets := must(c.CyclicClasses(i))
			for k, set := range sets {
				for _, from := range set {
					for _, to := range class.States {
						if c.Prob(from, to) > 0 && !slices.Contains(sets[(k+1)%len(sets)], to) {
							r.Fatalf("cyclic classes %v", sets)
						}
					}
				}
			}
			missesStates := len(slices.Concat(sets...)) != len(class.States)
			if len(sets) != max(1, class.Period) || !slices.Contains(sets[0], i) || missesStates {
				r.Fatalf("cyclic classes %v of %+v", sets, class)
			}
		}
		if got := c.Classes(); !reflect.DeepEqual(got, want) {
			r.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestLongCyclesNeedNoRecursion(t *testing.T) {
	n := int(1e7)
	if testing.Short() {
		n = 1e5
	}
	for name, c := range map[string]*Chain{"forward": must(NewCycle(n, 1, 0)), "backward": must(NewCycle(n, 0, 1))} {
		if !c.Irreducible() || must(c.Period()) != n {
			t.Errorf("%s: period %v", name, must(c.Period()))
		}
	}
}

func TestReducibleAndPeriodic(t *testing.T) {
	c := must(chainOf(row{.2, .3, 0, 0, .5, 0}, row{0, 0, 1, 0, 0, 0}, row{0, 0, 0, 1, 0, 0}, row{0, 1, 0, 0, 0, 0},
		row{0, 0, 0, 0, .6, .4}, row{0, 0, 0, 0, .9, .1}).WithNames("10", "20", "30", "40", "50", "60"))
	want := []Class{{[]int{0}, false, 1}, {[]int{1, 2, 3}, true, 3}, {[]int{4, 5}, true, 1}}
	if got := c.Classes(); !reflect.DeepEqual(got, want) {
		t.Errorf("classes %v", got)
	}
	dists := must(c.ClassLaws())
	joined := slices.Concat(dists[0].Prob, dists[1].Prob)
	check.AllClose(t, "distributions", joined, row{1. / 3, 1. / 3, 1. / 3, 9. / 13, 4. / 13}, 1e-15)
	check.AllClose(t, "absorption", must(c.Absorption()).Prob.RawRowView(c.Index("10")), row{0.375, 0.625}, 1e-15)
	_, err := c.Stationary()
	check.Wraps(t, "Stationary", stochastic.ErrNoSolution, err)
	check.Wraps(t, "MixingTime", stochastic.ErrNoSolution, check.Err(c.MixingTime(0.25)))
	if must(c.SpectralGap()) != 0 || must(c.Period()) != 3 || !strings.Contains(err.Error(), "20 and 50") {
		t.Error(must(c.SpectralGap()), must(c.Period()), err)
	}
}

func TestAChainIsSafeToShare(t *testing.T) {
	c := must(New(denseRandom(30)))
	var group sync.WaitGroup
	for range 4 {
		group.Add(1)
		go func() {
			defer group.Done()
			clear(must(c.Stationary()))
			clear(c.Classes()[0].States)
			err := c.Simulate(make([]int, 9), 0, nil)
			if err != nil || must(c.Stationary())[0] == 0 || c.Classes()[0].States[1] != 1 {
				t.Error("a result shares memory with the chain", err)
			}
		}()
	}
	group.Wait()
}

func TestNamesStayTextInDOT(t *testing.T) {
	var text strings.Builder
	c := must(must(NewCycle(3, 0.5, 0)).WithNames(`a"]; x -> y [z="`, "<b>R&D</b>", "back\\N\nline\x00"))
	if err := c.WriteDOT(&text); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		`0 [label="a\"]; x -> y [z=\""];`,
		`1 [label="<b>R&amp;D</b>"];`,
		`2 [label="back\\N\nline "];`,
		`0 -> 0 [label="0.5"];`, `2 -> 0 [label="0.5"];`,
	} {
		if !strings.Contains(text.String(), want) {
			t.Errorf("no %s in %s", want, &text)
		}
	}
}
