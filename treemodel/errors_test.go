package treemodel

import (
	"context"
	"errors"
	"io"
	"math"
	"strings"
	"testing"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/check"
)

func TestBadInputIsRefused(t *testing.T) {
	m, nan, coin, data := frozen(1), math.NaN(), row{0.5, 0.5}, [][]int{{0, 1}, {1, 2}}
	learn := func(s Settings) error { return check.Err(ChowLiu(background, data, &s)) }
	read := func(records ...[]string) error { return check.Err(ChowLiuRecords(background, records, nil)) }
	var none context.Context
	cancelled, cancel := context.WithCancel(background)
	cancel()
	expected := map[error]map[string]error{
		stochastic.ErrInvalid: {
			"no variables":           check.Err(NewModel(nil, nil)),
			"too few tables":         check.Err(NewModel([]int{-1}, nil)),
			"an empty table":         check.Err(NewModel([]int{-1}, []table{nil})),
			"a parent past the last": check.Err(NewModel([]int{1}, []table{{coin}})),
			"a root of two rows":     check.Err(NewModel([]int{-1}, []table{{coin, coin}})),
			"a sum of 0.98":          check.Err(NewModel([]int{-1}, []table{{{0.5, 0.48}}})),
			"a NaN probability":      check.Err(NewModel([]int{-1}, []table{{{nan}}})),
			"a ragged table":         check.Err(NewModel([]int{-1, 0}, []table{{coin}, {coin, {1}}})),
			"no potentials":          check.Err(NewFromPotentials(nil, nil)),
			"an empty potential":     check.Err(NewFromPotentials(table{nil}, nil)),
			"a negative potential":   check.Err(NewFromPotentials(table{{-1}}, nil)),
			"an edge to nowhere":     check.Err(NewFromPotentials(table{coin}, []Edge{{0, 1, nil}})),
			"an edge with no table":  check.Err(NewFromPotentials(table{coin, coin}, []Edge{{0, 1, nil}})),
			"a marginal of sum 2":    check.Err(NewFromMarginals(table{{1, 1}}, nil)),
			"marginals that disagree": check.Err(NewFromMarginals(table{coin, coin},
				[]Edge{{0, 1, table{{0.5, 0}, {0.1, 0.4}}}})),
			"no spins":                check.Err(NewIsing(nil, nil, 1)),
			"a negative β":            check.Err(NewIsing(nil, coin, -1)),
			"a NaN field":             check.Err(NewIsing(nil, row{nan}, 1)),
			"a NaN coupling":          check.Err(NewIsing([]Bond{{0, 1, nan}}, coin, 1)),
			"a nil row":               check.Err(m.LogProb(nil)),
			"a value past the last":   check.Err(m.LogProb([]int{0, 0, 2})),
			"short evidence":          check.Err(m.Marginals([]int{0})),
			"evidence past the last":  check.Err(m.MostProbable([]int{9, 0, 0})),
			"a negative sample size":  check.Err(m.Sample(-1, nil, nil)),
			"a short joint table":     check.Err(m.Divergence(coin)),
			"a nil writer":            m.WriteDOT(nil),
			"too few names":           check.Err(m.WithNames([]string{"a"}, nil)),
			"a name not in UTF-8":     check.Err(m.WithNames([]string{"a", "b", "\xe9"}, nil)),
			"no known column":         check.Err(m.Encode([]string{"3"}, []string{"0"})),
			"an unknown value":        check.Err(m.Encode([]string{"0"}, []string{"2"})),
			"a repeated column":       check.Err(m.Encode([]string{"0", "0"}, []string{"", ""})),
			"a field with no name":    check.Err(m.Encode(nil, []string{""})),
			"no rows":                 check.Err(ChowLiu[int](background, nil, nil)),
			"an empty row":            check.Err(ChowLiu(background, [][]int{{}}, nil)),
			"ragged rows":             check.Err(ChowLiu(background, [][]int{{0}, {0, 1}}, nil)),
			"a nil context":           check.Err(ChowLiu(none, data, nil)),
			"a NaN pseudocount":       learn(Settings{Pseudocount: nan}),
			"too few levels":          learn(Settings{Levels: []int{2}}),
			"a level too low":         learn(Settings{Levels: []int{2, 2}}),
			"negative workers":        learn(Settings{Workers: -1}),
			"too few weights":         learn(Settings{Weights: row{1}}),
			"weights of 0":            learn(Settings{Weights: row{0, 0}}),
			"a negative weight":       learn(Settings{Weights: row{1, -1}}),
			"BIC on probabilities":    learn(Settings{Weights: coin, BIC: true}),
			"a joint of another size": check.Err(ChowLiuJoint(background, []int{3}, coin, nil)),
			"negative levels":         check.Err(ChowLiuJoint(background, []int{-1, -2}, coin, nil)),
			"a joint with weights":    check.Err(ChowLiuJoint(background, []int{2}, coin, &Settings{Weights: coin})),
			"no records":              read(),
			"only a header":           read([]string{"a"}),
			"a repeated name":         read([]string{"a", "a"}, []string{"0", "1"}),
			"a long record":           read([]string{"a"}, []string{"0", "1"}),
			"no value at all":         read([]string{"a"}, []string{""}),
		},
		stochastic.ErrNoSolution: {
			"no weight": check.Err(NewFromPotentials(table{{1, 0}, {0, 1}}, []Edge{{0, 1, table{{1, 0}, {0, 1}}}})),
		},
		stochastic.ErrTooLarge: {
			"an energy that overflows": check.Err(NewIsing([]Bond{{0, 1, 1e200}}, coin, 1e200)),
			"too many samples":         check.Err(m.Sample(math.MaxInt, nil, nil)),
			"too many levels":          learn(Settings{Levels: []int{2, math.MaxInt}}),
			"a huge value":             check.Err(ChowLiu(background, [][]int{{math.MaxInt}}, nil)),
			"a huge pair table":        check.Err(ChowLiu(background, [][]int{{9000, 9000}}, nil)),
			"too many variables":       check.Err(ChowLiu(background, [][]uint8{make([]uint8, 40_000)}, nil)),
		},
		context.Canceled: {
			"cancelled rows":    check.Err(ChowLiu(cancelled, data, nil)),
			"cancelled records": check.Err(ChowLiuRecords(cancelled, [][]string{{"a"}, {"b"}}, nil)),
		},
	}
	for kind, m := range map[string]*Model{"a nil model": nil, "a zero model": {}} {
		for call, err := range map[string]error{
			"LogProb":       check.Err(m.LogProb(nil)),
			"Marginals":     check.Err(m.Marginals(nil)),
			"EdgeMarginals": check.Err(m.EdgeMarginals(nil)),
			"MostProbable":  check.Err(m.MostProbable(nil)),
			"Sample":        check.Err(m.Sample(1, nil, nil)),
			"Divergence":    check.Err(m.Divergence(nil)),
			"MarshalJSON":   check.Err(Model{}.MarshalJSON()),
			"UnmarshalJSON": m.UnmarshalJSON([]byte("{}")),
			"WriteDOT":      m.WriteDOT(io.Discard),
			"WithNames":     check.Err(m.WithNames(nil, nil)),
			"Encode":        check.Err(m.Encode(nil, nil)),
		} {
			expected[stochastic.ErrInvalid][call+" of "+kind] = err
		}
		if !math.IsNaN(m.LogZ()) || !math.IsNaN(m.Entropy()) || !math.IsNaN(m.Information()) ||
			len(m.Parents())+len(m.Levels())+len(m.Tables())+len(m.Links())+len(m.Values(0)) != 0 || m.Name(3) != "3" {
			t.Error(kind, "has values")
		}
	}
	for sentinel, errs := range expected {
		for name, err := range errs {
			if !errors.Is(err, sentinel) || !strings.HasPrefix(err.Error(), "treemodel: ") {
				t.Errorf("%s: %v, want %v", name, err, sentinel)
			}
		}
	}
}

func TestACycleIsNamedByOneOfItsEdges(t *testing.T) {
	one := table{{1}}
	for edge, err := range map[string]error{
		"2-1": check.Err(NewModel([]int{1, 2, 1}, []table{one, one, one})),
		"0-0": check.Err(NewModel([]int{0}, []table{one})),
		"1-1": check.Err(NewIsing([]Bond{{0, 1, 1}, {1, 1, 1}}, row{0, 0}, 1)),
		"2-3": check.Err(NewIsing([]Bond{{0, 1, 1}, {1, 2, 1}, {2, 3, 1}, {3, 1, 1}}, make(row, 4), 1)),
		"0-1": check.Err(NewFromPotentials(table{{1}, {1}}, []Edge{{0, 1, one}, {0, 1, one}})),
	} {
		if !errors.Is(err, stochastic.ErrInvalid) || !strings.Contains(err.Error(), edge+" lies on a cycle") {
			t.Errorf("%v, want the edge %s", err, edge)
		}
	}
}
