package treemodel

import (
	"context"
	"errors"
	"io"
	"math"
	"strings"
	"testing"

	"github.com/stochastic/stochastic"
)

func second[T any](_ T, err error) error { return err }

func TestBadInputIsRefused(t *testing.T) {
	m, nan, coin, data := frozen(1), math.NaN(), row{0.5, 0.5}, [][]int{{0, 1}, {1, 2}}
	learn := func(s Settings) error { return second(ChowLiu(background, data, &s)) }
	read := func(records ...[]string) error { return second(ChowLiuRecords(background, records, nil)) }
	var none context.Context
	cancelled, cancel := context.WithCancel(background)
	cancel()
	expected := map[error][]error{
		stochastic.ErrInvalid: {
			second(NewModel(nil, nil)), second(NewModel([]int{-1}, nil)), second(NewModel([]int{-1}, []table{nil})), second(NewModel([]int{1}, []table{{coin}})),
			second(NewModel([]int{-1}, []table{{coin, coin}})), second(NewModel([]int{-1}, []table{{{0.5, 0.48}}})), second(NewModel([]int{-1}, []table{{{nan}}})),
			second(NewModel([]int{-1, 0}, []table{{coin}, {coin, {1}}})), second(NewFromPotentials(nil, nil)), second(NewFromPotentials(table{nil}, nil)),
			second(NewFromPotentials(table{{-1}}, nil)), second(NewFromPotentials(table{coin}, []Edge{{0, 1, nil}})), second(NewFromPotentials(table{coin, coin}, []Edge{{0, 1, nil}})),
			second(NewFromMarginals(table{{1, 1}}, nil)), second(NewFromMarginals(table{coin, coin}, []Edge{{0, 1, table{{0.5, 0}, {0.1, 0.4}}}})),
			second(NewIsing(nil, nil, 1)), second(NewIsing(nil, coin, -1)), second(NewIsing(nil, row{nan}, 1)), second(NewIsing([]Bond{{0, 1, nan}}, coin, 1)),
			second(m.LogProb(nil)), second(m.LogProb([]int{0, 0, 2})), second(m.Marginals([]int{0})), second(m.MostProbable([]int{9, 0, 0})), second(m.Sample(-1, nil, nil)),
			second(m.Divergence(coin)), m.WriteDOT(nil), second(m.WithNames([]string{"a"}, nil)), second(m.WithNames([]string{"a", "b", "\xe9"}, nil)),
			second(m.Encode([]string{"3"}, []string{"0"})), second(m.Encode([]string{"0"}, []string{"2"})), second(m.Encode([]string{"0", "0"}, []string{"", ""})), second(m.Encode(nil, []string{""})),
			second(ChowLiu[int](background, nil, nil)), second(ChowLiu(background, [][]int{{}}, nil)), second(ChowLiu(background, [][]int{{0}, {0, 1}}, nil)), second(ChowLiu(none, data, nil)),
			learn(Settings{Pseudocount: nan}), learn(Settings{Levels: []int{2}}), learn(Settings{Levels: []int{2, 2}}), learn(Settings{Workers: -1}),
			learn(Settings{Weights: row{1}}), learn(Settings{Weights: row{0, 0}}), learn(Settings{Weights: row{1, -1}}), learn(Settings{Weights: coin, BIC: true}),
			second(ChowLiuJoint(background, []int{3}, coin, nil)), second(ChowLiuJoint(background, []int{-1, -2}, coin, nil)), second(ChowLiuJoint(background, []int{2}, coin, &Settings{Weights: coin})),
			read(), read([]string{"a"}), read([]string{"a", "a"}, []string{"0", "1"}), read([]string{"a"}, []string{"0", "1"}), read([]string{"a"}, []string{""}),
		},
		stochastic.ErrNoSolution: {second(NewFromPotentials(table{{1, 0}, {0, 1}}, []Edge{{0, 1, table{{1, 0}, {0, 1}}}}))},
		stochastic.ErrTooLarge: {
			second(NewIsing([]Bond{{0, 1, 1e200}}, coin, 1e200)), second(m.Sample(math.MaxInt, nil, nil)), learn(Settings{Levels: []int{2, math.MaxInt}}),
			second(ChowLiu(background, [][]int{{math.MaxInt}}, nil)), second(ChowLiu(background, [][]int{{9000, 9000}}, nil)), second(ChowLiu(background, [][]uint8{make([]uint8, 40_000)}, nil)),
		},
		context.Canceled: {second(ChowLiu(cancelled, data, nil)), second(ChowLiuRecords(cancelled, [][]string{{"a"}, {"b"}}, nil))},
	}
	for _, m := range []*Model{nil, {}} {
		expected[stochastic.ErrInvalid] = append(expected[stochastic.ErrInvalid], second(m.LogProb(nil)), second(m.Marginals(nil)), second(m.EdgeMarginals(nil)),
			second(m.MostProbable(nil)), second(m.Sample(1, nil, nil)), second(m.Divergence(nil)), second(Model{}.MarshalJSON()), m.UnmarshalJSON([]byte("null")),
			m.WriteDOT(io.Discard), second(m.WithNames(nil, nil)), second(m.Encode(nil, nil)))
		if !math.IsNaN(m.LogZ()) || !math.IsNaN(m.Entropy()) || !math.IsNaN(m.Information()) ||
			len(m.Parents())+len(m.Levels())+len(m.Tables())+len(m.Links())+len(m.Values(0)) != 0 || m.Name(3) != "3" {
			t.Error("an empty model has values")
		}
	}
	for sentinel, errs := range expected {
		for i, err := range errs {
			if !errors.Is(err, sentinel) || !strings.HasPrefix(err.Error(), "treemodel: ") {
				t.Errorf("case %d: %v, want %v", i, err, sentinel)
			}
		}
	}
}

func TestACycleIsNamedByOneOfItsEdges(t *testing.T) {
	one := table{{1}}
	for edge, err := range map[string]error{
		"2-1": second(NewModel([]int{1, 2, 1}, []table{one, one, one})),
		"0-0": second(NewModel([]int{0}, []table{one})),
		"1-1": second(NewIsing([]Bond{{0, 1, 1}, {1, 1, 1}}, row{0, 0}, 1)),
		"2-3": second(NewIsing([]Bond{{0, 1, 1}, {1, 2, 1}, {2, 3, 1}, {3, 1, 1}}, make(row, 4), 1)),
		"0-1": second(NewFromPotentials(table{{1}, {1}}, []Edge{{0, 1, one}, {0, 1, one}})),
	} {
		if !errors.Is(err, stochastic.ErrInvalid) || !strings.Contains(err.Error(), edge+" lies on a cycle") {
			t.Errorf("%v, want the edge %s", err, edge)
		}
	}
}
