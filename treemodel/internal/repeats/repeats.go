// Package repeats does the E step of the EM algorithm on a fixed tree, once for each distinct pattern of evidence.
//
// An observed value cuts the tree. So the message that a missing variable sends up depends only on its pattern: the
// observed values that are reached from it by going down through missing ones. Patterns repeat far more than whole rows
// do. This is the method of site repeats in phylogenetics: Kobert, Stamatakis and Flouri (2017), "Efficient detection
// of repeating sites to accelerate phylogenetic likelihood calculations".
//
// The state of a variable of k values in a row is its value if that is observed, and otherwise k plus the number of its
// pattern. Pattern 0 has no evidence.
package repeats

import (
	"slices"

	"github.com/stochastic/stochastic/internal/rng"
	"github.com/stochastic/stochastic/internal/vec"
	"github.com/stochastic/stochastic/internal/watch"
)

// Data is weighted rows with missing values. It is not safe for concurrent use.
type Data struct {
	run     *watch.Run
	levels  []int
	columns [][]uint16
	weights []float64
	missing [][]int32            // the rows that lack each variable
	edges   map[[2]int][]float64 // the results of observed
}

// NewData keeps its arguments. A missing value in a column is written as that variable's number of levels.
func NewData(run *watch.Run, levels []int, columns [][]uint16, weights []float64) *Data {
	d := &Data{run, levels, columns, weights, make([][]int32, len(levels)), map[[2]int][]float64{}}
	rows := make([]int32, len(weights)+1)
	for v := 0; v < len(levels) && run.Live(); v++ {
		n := 0
		for r, x := range columns[v] {
			rows[n] = int32(r)
			if int(x) == levels[v] {
				n++
			}
		}
		d.missing[v] = slices.Clone(rows[:n])
	}
	return d
}

// observed returns the contingency table of v and its parent p, in the rows that have both. A root has the parent −1.
func (d *Data) observed(p, v int) []float64 {
	if table, known := d.edges[[2]int{p, v}]; known {
		return table
	}
	down, height, step, k := d.columns[v], 1, 0, d.levels[v]
	if p >= 0 {
		down, height, step = d.columns[p], d.levels[p], k+1
	}
	table := make([]float64, (height+1)*(k+1))
	for r, b := range d.columns[v] {
		table[int(down[r])*step+int(b)] += d.weights[r]
	}
	for a := range height {
		copy(table[a*k:], table[a*(k+1):][:k])
	}
	d.edges[[2]int{p, v}] = table[:height*k]
	return table[:height*k]
}

// Patterns is the data as one tree sees them.
type Patterns struct {
	*Data
	parent, order []int
	cell          []int     // Variable v has its row-major table from here, in a vector over all cells.
	complete      []float64 // the weight of each cell in the rows that have both its variables
	blocks        [][]node  // Each has a node for each variable, and covers a range of rows.
}

// node is the patterns of one variable.
type node struct {
	patterns int
	states   []int32 // its state in each pattern of its parent
	anchors  []anchor
}

// anchor is the weight of the rows in which a variable has a pattern with evidence, and its parent an observed value.
type anchor struct {
	pair
	weight float64
}

// blockWords bounds the messages of a block of rows, unless the tables are larger. It trades memory for repeats.
const blockWords = 1 << 22

// On finds the patterns on a tree. The order lists parents before their children.
func (d *Data) On(parent, order []int) (*Patterns, error) {
	t := &Patterns{Data: d, parent: parent, order: order, cell: []int{0}}
	words := make([]int, len(d.weights))
	for v := 0; v < len(parent) && d.run.Live(); v++ {
		t.complete = append(t.complete, d.observed(parent[v], v)...)
		t.cell = append(t.cell, len(t.complete))
		size := d.levels[v] + 2*t.height(v)
		for _, r := range d.missing[v] {
			words[r] += size
		}
	}
	starts, filled := []int{0}, 0
	for r, size := range words {
		if filled > max(blockWords, len(t.complete)) {
			starts, filled = append(starts, r), 0
		}
		filled += size
	}
	jobs := len(starts)
	starts, t.blocks = append(starts, len(words)), make([][]node, jobs)
	return t, watch.Jobs(d.run.Side(jobs), d.run.Cores(jobs), jobs, rng.Key{}, func(j *watch.Job, f *finder) error {
		f.Patterns, f.from, f.to = t, starts[j.Index], starts[j.Index+1]
		t.blocks[j.Index] = f.find()
		j.Step()
		return nil
	})
}

// height returns the number of rows in the table of v.
func (t *Patterns) height(v int) int {
	if p := t.parent[v]; p >= 0 {
		return t.levels[p]
	}
	return 1
}

// finder is one worker's scratch space for finding the patterns in a range of rows.
type finder struct {
	*Patterns
	from, to int
	numbering
	byRow []int32 // the pattern of one variable in each row of the range, and all zeros between uses
}

// gaps returns the rows of the range that lack v.
func (f *finder) gaps(v int) []int32 {
	first, _ := slices.BinarySearch(f.missing[v], int32(f.from))
	last, _ := slices.BinarySearch(f.missing[v], int32(f.to))
	return f.missing[v][first:last]
}

// refinement says how one child splits the patterns of its parent: each new one is an old one with a state.
type refinement struct {
	child int
	pairs []pair
}

// find goes from the leaves to the roots. Each variable splits its parent's patterns by its own state.
func (f *finder) find() []node {
	nodes, n := make([]node, len(f.parent)), len(f.parent)
	patterns, history := make([][]int32, n), make([][]refinement, n) // The first has an entry for each gap.
	f.byRow = vec.Resize(f.byRow, f.to-f.from)
	for _, v := range slices.Backward(f.order) {
		if !f.run.Live() {
			return nil
		}
		own, gaps := patterns[v], f.gaps(v)
		nodes[v].patterns = unwind(nodes, history[v])
		nodes[v].anchors = f.anchors(v, gaps, own)
		if p := f.parent[v]; p >= 0 {
			for i, pattern := range own {
				f.byRow[int(gaps[i])-f.from] = pattern
			}
			patterns[p] = f.split(patterns[p], f.gaps(p), v)
			history[p] = append(history[p], refinement{v, slices.Clone(f.pairs)})
			for i := range own {
				f.byRow[int(gaps[i])-f.from] = 0
			}
		}
		patterns[v], history[v] = nil, nil
	}
	return nodes
}

// split renumbers the patterns in some rows, so that they tell the states of v apart too. Nil patterns are all 0.
func (f *finder) split(patterns, rows []int32, v int) []int32 {
	if patterns == nil {
		patterns = make([]int32, len(rows))
	}
	f.reset(len(rows) + 1)
	f.number(pair{0, int32(f.levels[v])})
	column := f.columns[v]
	for i, r := range rows {
		patterns[i] = f.number(pair{patterns[i], int32(column[r]) + f.byRow[int(r)-f.from]})
	}
	return patterns
}

// unwind gives each child of a variable its state in each of the final patterns, whose number it returns.
func unwind(nodes []node, history []refinement) int {
	if history == nil {
		return 1
	}
	patterns := make([]int32, len(history[len(history)-1].pairs))
	for i := range patterns {
		patterns[i] = int32(i)
	}
	for _, step := range slices.Backward(history) {
		states := make([]int32, len(patterns))
		for i, pattern := range patterns {
			patterns[i], states[i] = step.pairs[pattern].pattern, step.pairs[pattern].state
		}
		nodes[step.child].states = states
	}
	return len(patterns)
}

// anchors returns those of v, given its pattern in each of some rows. The parent of a root always has the value 0.
func (f *finder) anchors(v int, rows, patterns []int32) (anchors []anchor) {
	f.reset(len(patterns))
	p, height := f.parent[v], int32(f.height(v))
	for i, pattern := range patterns {
		key := pair{pattern, 0}
		if p >= 0 {
			key.state = int32(f.columns[p][rows[i]])
		}
		if pattern == 0 || key.state == height {
			continue
		}
		n := f.number(key)
		if int(n) == len(anchors) {
			anchors = append(anchors, anchor{pair: key})
		}
		anchors[n].weight += f.weights[rows[i]]
	}
	return anchors
}
