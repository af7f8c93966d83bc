package markov

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"reflect"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/check"
)

// roundTrip stores a value, not a pointer to it, and returns what comes back.
func roundTrip[T any](t *testing.T, value *T) *T {
	t.Helper()
	back := new(T)
	if err := json.Unmarshal(must(json.Marshal(*value)), back); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal([]byte("null"), back); err != nil {
		t.Fatal(err)
	}
	return back
}

func sameChain(c, d *Chain) bool {
	return reflect.DeepEqual([]any{c.p, c.names, c.index}, []any{d.p, d.names, d.index})
}

func TestChainsComeBackBitForBit(t *testing.T) {
	rounded := chainOf(row{0.333, 0.333, 0.333}, row{0.1, 0.2, 0.7 + 1e-10}, row{5e-324, 1, 0})
	for name, c := range map[string]*Chain{
		"zero value":       new(Chain),
		"rounded rows":     rounded,
		"awkward names":    must(rounded.WithNames(`"a"`, "", "<é>")),
		"a power":          must(rounded.Power(7)),
		"dense":            must(New(denseRandom(50))),
		"drifting":         drifting(5, true),
		"reversed":         must(drifting(5, false).Reverse()),
		"large and sparse": must(NewCycle(10_000, 0.1, 0.7)),
	} {
		if !sameChain(c, roundTrip(t, c)) {
			t.Errorf("%s: the chain changed", name)
		}
	}
	for name, c := range map[string]*Continuous{
		"no jumps":      must(NewContinuousSparse(3, nil)),
		"dense":         must(NewContinuous(rows(row{0, 0.1}, row{1. / 3, 0}))),
		"extreme rates": must(NewContinuousSparse(9, []Jump{{0, 1, 1e140}, {0, 1, 1e140}, {8, 0, 1e-140}})),
	} {
		back := roundTrip(t, c)
		if !sameChain(c.rates, back.rates) || c.unit != back.unit || !reflect.DeepEqual(c.leaving, back.leaving) {
			t.Errorf("%s: the continuous chain changed", name)
		}
	}
	if roundTrip(t, new(Continuous)).States() != 0 || roundTrip(t, new(SpanningTrees)).heaviest.up != nil {
		t.Error("a zero value changed")
	}
}

func TestTreesComeBack(t *testing.T) {
	trees := must(NewSpanningTrees(4, append(completeGraph(), Edge{2, 2, 1e9}, Edge{0, 1, 0.1})))
	back := roundTrip(t, trees)
	check.Close(t, "total", must(back.LogTotal(ProductWeight)), must(trees.LogTotal(ProductWeight)), 0)
	draw := func(from *SpanningTrees) []int {
		return must(from.Sample(t.Context(), ProductWeight, stochastic.NewSource(1), nil))
	}
	if got, want := draw(back), draw(trees); !reflect.DeepEqual(got, want) {
		t.Errorf("drew %v, want %v", got, want)
	}
}

func sameFit[T comparable](t *testing.T, f *Fitted[T]) {
	t.Helper()
	back := roundTrip(t, f)
	same := sameChain(f.Chain, back.Chain) &&
		reflect.DeepEqual([]any{f.States, f.NeverLeft}, []any{back.States, back.NeverLeft})
	for i := range f.States {
		for j := range f.States {
			same = same && f.Count(i, j) == back.Count(i, j) && f.Prob(i, j) == back.Prob(i, j)
		}
	}
	if !same {
		t.Errorf("the fit on %v changed", f.States)
	}
}

func TestFitsComeBack(t *testing.T) {
	sameFit(t, must(Fit([][]string{{"a", "b", "a", "c"}}, nil, 0)))
	sameFit(t, must(Fit([][]byte{[]byte("abbaabababbb")}, nil, 0.5)))
	sameFit(t, must(Fit([]row{{1, math.Inf(1), 1}}, nil, 0)))
	sameFit(t, must(Fit([][]Edge{{{U: 1}, {V: 1}}}, nil, 0)))
}

func TestWhatWouldNotComeBackIsRefused(t *testing.T) {
	type private struct{ Shown, hidden int }
	for name, value := range map[string]any{
		"private fields": must(Fit([][]private{{{1, 2}, {2, 3}}}, nil, 0)),
		"int in any":     must(Fit([][]any{{1, [1]int{2}}}, nil, 0)),
		"pointers":       must(Fit([][]*int{{new(int), new(int)}}, nil, 0)),
		"not UTF-8":      must(triangle().WithNames("a", "b", "\xff")),
		"sampler":        gammaSampler(1, nil),
	} {
		check.Wraps(t, name, stochastic.ErrInvalid, check.Err(json.Marshal(value)))
	}
}

func TestAbsorptionComesBack(t *testing.T) {
	a := must(chainOf(row{1, 5e-324}, row{0, 1}).Absorption())
	back := roundTrip(t, &a)
	if !math.IsInf(back.Steps[0], 1) || !mat.Equal(a.Prob, back.Prob) || !reflect.DeepEqual(a.Classes, back.Classes) {
		t.Errorf("got %+v, want %+v", back, a)
	}
}

type samples struct {
	Chain      Chain
	Continuous Continuous
	Fitted     Fitted[string]
	Trees      SpanningTrees
}

func TestVersion1Opens(t *testing.T) {
	var s samples
	if err := json.Unmarshal(must(os.ReadFile("../testdata/markov_v1.json")), &s); err != nil {
		t.Fatal(err)
	}
	check.Close(t, "sunny days", must(s.Chain.Stationary())[s.Chain.Index("sunny")], 5./6, 1e-15)
	check.AllClose(t, "continuous", must(s.Continuous.Stationary()), row{0.25, 0.75}, 1e-15)
	check.Close(t, "trees", must(s.Trees.LogTotal(ProductWeight)), math.Log(1*2+2*3+3*1), 1e-14)
	if f := s.Fitted; fmt.Sprint(f.States, f.NeverLeft, f.Count(0, 1), f.Prob(0, 2).Value) != "[a b c] [2] 1 0.5" {
		t.Errorf("the fit is %+v", f)
	}
}

// Before they had a form of their own, results were stored with {} for a chain or a matrix.
func TestJSONWithNoVersionOpens(t *testing.T) {
	var s struct {
		F Fitted[string]
		A Absorption
	}
	err := json.Unmarshal([]byte(`{"F": {"Chain": {}, "States": ["a", "b"], "NeverLeft": [1]},
		"A": {"Classes": [{"States": [1], "Closed": true, "Period": 1}], "Prob": {}, "Steps": [2, 0]}}`), &s)
	got := fmt.Sprint(s.F.States, s.F.NeverLeft, s.A.Classes, s.A.Steps)
	if err != nil || got != "[a b] [1] [{[1] true 1}] [2 0]" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestDamagedJSONIsRefused(t *testing.T) {
	good := string(must(os.ReadFile("../testdata/markov_v1.json")))
	for _, change := range [][2]string{
		{`"version": 1`, `"version": 2`}, {`markov.Chain`, `markov.Continuous`}, {`"transitions"`, `"other"`},
		{`[2, 2]`, `[2, 3]`}, {`[2, 2]`, `[2, 1]`}, {`[2, 2]`, `[-1, 5]`}, {`[2, 2]`, `[]`},
		{`[0, 1, 0, 1]`, `[0, 2, 0, 1]`},
		{`[0, 1, 0, 1]`, `[1, 1, 0, 1]`}, {`0.9, 0.1`, `0.9, 0.3`}, {`0.9, 0.1`, `1.1, -0.1`},
		{`0.9, 0.1`, `0.9, "NaN"`},
		{`"rainy"`, `"sunny"`}, {`"to": [1, 0]`, `"to": [0, 0]`},
		{`"rates"`, `"other"`}, {`[1, 1, 1]}`, `[1, 1.5, 1]}`},
		{`"states": ["a", "b", "c"]`, `"states": ["a", "b"]`},
		{`"states": ["a", "b", "c"]`, `"states": ["a", "b", "a"]`},
		{`"neverLeft": [2]`, `"neverLeft": [7]`}, {`"vertices": 3`, `"vertices": 2`},
	} {
		err := json.Unmarshal([]byte(strings.Replace(good, change[0], change[1], 1)), new(samples))
		check.Wraps(t, change[1], stochastic.ErrInvalid, err)
	}
}

func TestTreeWeightsPrint(t *testing.T) {
	got := fmt.Sprint(UniformWeight, ProductWeight, SumWeight, TreeWeight(-1))
	if got != "UniformWeight ProductWeight SumWeight TreeWeight(-1)" {
		t.Error(got)
	}
}
