package treemodel

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/stochastic/stochastic/internal/check"
)

func TestMain(m *testing.M) { check.Main(m) }

type (
	row   = []float64
	table = [][]float64
)

var background = context.Background()

func must[T any](value T, err error) T { return check.Must(value, err) }

func flat(tables []table) row { return slices.Concat(slices.Concat(tables...)...) }

// everyState lists the states, with the last variable changing fastest.
func everyState(levels []int) [][]int {
	states := [][]int{nil}
	for _, k := range levels {
		var longer [][]int
		for _, state := range states {
			for b := range k {
				longer = append(longer, append(slices.Clone(state), b))
			}
		}
		states = longer
	}
	return states
}

func agrees(state, evidence []int) bool {
	for v, x := range evidence {
		if x >= 0 && state[v] != x {
			return false
		}
	}
	return true
}

func zeros(height, width int) (t table) {
	for range height {
		t = append(t, make(row, width))
	}
	return t
}

// information returns the mutual information of a table in nats, by its definition, and its sum.
func information(t table) (nats, total float64) {
	rows, columns := make(row, len(t)), make(row, len(t[0]))
	for a := range t {
		for b, w := range t[a] {
			rows[a], columns[b], total = rows[a]+w, columns[b]+w, total+w
		}
	}
	for a := range t {
		for b, w := range t[a] {
			if w > 0 {
				nats += w / total * math.Log(w*total/(rows[a]*columns[b]))
			}
		}
	}
	return nats, total
}
