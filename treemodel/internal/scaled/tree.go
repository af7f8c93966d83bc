// Package scaled does belief propagation on a tree in plain probabilities, which it rescales by powers of two.
// See Kschischang, Frey and Loeliger (2001), "Factor graphs and the sum-product algorithm".
//
// Every stored number is 0 or at least 2⁻³⁰⁰, so that a product of three cannot underflow. Tables or evidence that
// need a wider range are declined, and are left to a method that works in logarithms.
package scaled

import "math"

const (
	floor = 0x1p-300
	// lanes is the width of a vector, to which rows and columns are padded with zeros.
	lanes = 4
	// maxEntries keeps a pass over the padded tables under about a millisecond.
	maxEntries = 1 << 20
)

// node is a variable. Its places are offsets in the vectors that they name.
type node struct {
	variable, parent int
	levels, height   int // its values, and those of its parent
	widest           int // the greater of the two
	own, above       int // the places of its values and its parent's, in a vector over all values
	message, table   int
}

// Tree is a model laid out for belief propagation. Its roots hang from one more variable, which has one value.
type Tree struct {
	// Slots has the place of each variable's first value in a vector over all values, of length Size.
	Slots []int
	Size  int

	nodes           []node // parents come before their children
	byRow, byColumn []float64
	ones            []float64
	messages        int
}

func padded(n int) int { return (n + lanes - 1) &^ (lanes - 1) }

// New lays out a model, or returns nil if it is too large or has a probability that is too small. The order lists
// parents before their children. The row-major table of variable v starts at prob[cell[v]], and likewise in logProb.
func New(order, parent, levels, cell []int, prob, logProb []float64) *Tree {
	entries := 0
	for v, k := range levels {
		entries += padded(k) * padded((cell[v+1]-cell[v])/k)
		if entries > maxEntries {
			return nil
		}
	}
	for i, p := range prob {
		if p < floor && !math.IsInf(logProb[i], -1) {
			return nil
		}
	}
	t := &Tree{Slots: make([]int, len(order)), Size: lanes, nodes: make([]node, len(order))}
	t.byRow, t.byColumn = make([]float64, entries), make([]float64, entries)
	table := 0
	for i, v := range order {
		n := node{variable: v, parent: parent[v], levels: levels[v], height: 1}
		n.own, n.message, n.table = t.Size, t.messages, table
		if n.parent >= 0 {
			n.height, n.above = levels[n.parent], t.Slots[n.parent]
		}
		n.widest = max(n.levels, n.height)
		height, width := padded(n.height), padded(n.levels)
		for a := range n.height {
			for b, p := range prob[cell[v]+a*n.levels:][:n.levels] {
				t.byRow[table+a*width+b], t.byColumn[table+b*height+a] = p, p
			}
		}
		t.nodes[i], t.Slots[v] = n, n.own
		t.Size, t.messages, table = t.Size+width, t.messages+height, table+height*width
	}
	t.ones = make([]float64, t.Size)
	t.ones[0] = 1
	for _, n := range t.nodes {
		for b := range n.levels {
			t.ones[n.own+b] = 1
		}
	}
	return t
}
