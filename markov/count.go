package markov

import (
	"cmp"
	"reflect"

	"github.com/stochastic/stochastic/internal/chains"
	"github.com/stochastic/stochastic/internal/dense"
	"github.com/stochastic/stochastic/internal/watch"
)

// numbering gives each value of the data a state.
type numbering[T comparable] struct {
	run          *watch.Run
	values       []T
	index        map[T]int32
	grows        bool // whether a new value gets a new state
	mayHoldSlice bool
}

// newNumbering starts from the given states. If they are nil, it takes the values as they come.
func newNumbering[T comparable](run *watch.Run, states []T) (*numbering[T], error) {
	kind := reflect.TypeFor[T]().Kind()
	n := &numbering[T]{run: run, index: make(map[T]int32, len(states)), grows: true}
	n.mayHoldSlice = kind == reflect.Interface || kind == reflect.Struct || kind == reflect.Array
	for k, value := range states {
		if i, ok := n.number(value); !ok || int(i) != k {
			return nil, fail.Invalid("states[%d] is %v, which is repeated or not equal to itself", k, value)
		}
	}
	n.grows = states == nil
	return n, nil
}

func (n *numbering[T]) number(value T) (int32, bool) {
	if n.mayHoldSlice && !isComparable(value) {
		return 0, false
	}
	i, found := n.index[value]
	if !found && n.grows {
		n.index[value], n.values = int32(len(n.values)), append(n.values, value)
		i, found = n.index[value] // NaN is never found.
	}
	return i, found
}

// encode returns the state of each value.
func (n *numbering[T]) encode(sequences [][]T) ([][]int32, error) {
	coded := make([][]int32, len(sequences))
	var small [1 << 12]int32 // 1 more than the state of each small int that has been seen, which saves hashing it
	for k, sequence := range sequences {
		codes := make([]int32, len(sequence))
		integers, _ := any(sequence).([]int)
		for t, value := range sequence {
			if t%watch.Piece == 0 && !n.run.Live() {
				return nil, n.run.Err()
			}
			isSmall := integers != nil && uint(integers[t]) < uint(len(small))
			if isSmall && small[integers[t]] > 0 {
				codes[t] = small[integers[t]] - 1
				continue
			}
			if t > 0 && !n.mayHoldSlice && value == sequence[t-1] {
				codes[t] = codes[t-1]
				continue
			}
			i, ok := n.number(value)
			if !ok {
				return nil, fail.Invalid("sequences[%d][%d] is %v, which is not among the states", k, t, value)
			}
			codes[t] = i
			if isSmall {
				small[integers[t]] = i + 1
			}
		}
		coded[k] = codes
	}
	return coded, checkSize(max(1, len(n.values)), 0)
}

// pairsIn returns how many pairs of values lie a lag apart.
func pairsIn[T any](sequences [][]T, lag int) (pairs int) {
	for _, sequence := range sequences {
		pairs += max(0, len(sequence)-lag)
	}
	return pairs
}

// countSteps numbers the values, and counts the steps from each to the one a lag later.
func countSteps[T comparable](run *watch.Run, sequences [][]T, states []T, lag int) ([]T, *chains.Rates, error) {
	n, err := newNumbering(run, states)
	if err := cmp.Or(err, fail.AtLeast("lag", lag, 1)); err != nil {
		return nil, nil, err
	}
	if pairsIn(sequences, lag) == 0 {
		return nil, nil, fail.Invalid("there is no step to count: every sequence has a length of %d or less", lag)
	}
	var counts *chains.Rates
	switch small := any(sequences).(type) {
	case [][]int:
		counts = countIntegers(any(n).(*numbering[int]), small, lag)
	case [][]int32:
		counts = countIntegers(any(n).(*numbering[int32]), small, lag)
	case [][]int64:
		counts = countIntegers(any(n).(*numbering[int64]), small, lag)
	case [][]byte:
		counts = countIntegers(any(n).(*numbering[byte]), small, lag)
	}
	if counts != nil {
		return n.values, counts, run.Err()
	}
	coded, err := n.encode(sequences)
	if err != nil {
		return nil, nil, err
	}
	if table := tally(run, coded, lag, len(n.values)); table.Rows > 0 {
		return n.values, chains.FromDense(table), run.Err()
	}
	counts = chains.Collect(run, len(n.values), func(add func(i, j int, count float64)) {
		for _, codes := range coded {
			for t := lag; t < len(codes) && chains.Live(run, t); t++ {
				add(int(codes[t-lag]), int(codes[t]), 1)
			}
		}
	})
	return n.values, counts, run.Err()
}

type integer interface{ int | int32 | int64 | byte }

// tally counts the pairs in a table with the given side. It returns none if a value is outside that, or the
// table would be larger than the data.
func tally[I integer](run *watch.Run, sequences [][]I, lag, side int) dense.Matrix {
	if side > pairsIn(sequences, lag)/side {
		return dense.Matrix{}
	}
	counts := make([]int, side*side)
	for _, sequence := range sequences {
		for from, to := range run.Pieces(max(0, len(sequence)-lag)) {
			if !tallyPairs(counts, uint64(side), sequence[from:to], sequence[from+lag:to+lag]) {
				return dense.Matrix{}
			}
		}
	}
	table := dense.New(side, side)
	for k, count := range counts {
		table.Data[k] = float64(count)
	}
	return table
}

func tallyPairs[I integer](counts []int, side uint64, from, to []I) (inside bool) {
	from = from[:len(to)]
	for t, value := range to {
		i, j := uint64(from[t]), uint64(value)
		if i >= side || j >= side {
			return false
		}
		counts[i*side+j]++
	}
	return true
}

// countIntegers counts small integers as they are, and numbers them afterward, which saves a look-up
// a step. It returns nil if they are not small, or one is not among the states.
func countIntegers[I integer](n *numbering[I], sequences [][]I, lag int) *chains.Rates {
	var table dense.Matrix
	for side := 32; table.Rows == 0; side *= 2 {
		if side > pairsIn(sequences, lag)/side || !n.run.Live() {
			return nil
		}
		table = tally(n.run, sequences, lag, side)
	}
	steps := chains.FromDense(table)
	pending := make([]bool, table.Rows)
	steps.Each(n.run, func(i, j int, _ float64) { pending[i], pending[j] = true, true })
	left, state := len(where(table.Rows, func(i int) bool { return pending[i] })), make([]int32, table.Rows)
	for _, sequence := range sequences {
		hasUnpaired := len(sequence)/2 < lag
		for t := 0; t < len(sequence) && (left > 0 || hasUnpaired) && chains.Live(n.run, t); t++ {
			value := sequence[t]
			isNew := uint64(value) < uint64(len(pending)) && pending[value]
			if !isNew && !hasUnpaired {
				continue
			}
			i, ok := n.number(value)
			if !ok {
				return nil
			}
			if isNew {
				state[value], pending[value], left = i, false, left-1
			}
		}
	}
	return chains.Collect(n.run, len(n.values), func(add func(i, j int, count float64)) {
		steps.Each(n.run, func(i, j int, count float64) { add(int(state[i]), int(state[j]), count) })
	})
}
