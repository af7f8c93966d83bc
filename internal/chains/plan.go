package chains

import (
	"slices"

	"github.com/stochastic/stochastic/internal/watch"
)

// A sparse elimination works on a sequence of small dense matrices, the fronts. Each holds
// some pivots and the states next to them, and passes what remains on to a later front.

// Limits on an elimination: 2 GB for one front, and 4 GB for the part of the factor in memory.
// The whole factor may be four times that, since its small branches are cheap to make again.
const maxFront, maxHeld, maxFactorEntries = 16384, 5e8, 2e9

type front struct {
	size, pivots int32
	children     int32 // how many of the latest remainders it takes up
}

// plan is the order of an elimination.
type plan struct {
	fronts   []front
	states   []int32 // of each front in turn, pivots first
	entries  float64 // in the factor
	largest  int     // front
	work     float64 // multiplications
	sections []section
}

// factorEntries is the space that a front needs once its remainder is passed on.
func factorEntries(size, pivots float64) float64 { return pivots * (2*size - pivots + 1) }

func frontWork(size, pivots float64) float64 {
	return pivots * (size*(size-pivots) + pivots*pivots/3)
}

func (p *plan) add(f front) {
	size, pivots := float64(f.size), float64(f.pivots)
	p.fronts, p.largest = append(p.fronts, f), max(p.largest, int(f.size))
	p.entries += factorEntries(size, pivots)
	p.work += frontWork(size, pivots)
}

func densePlan(outside []bool) *plan {
	p := &plan{states: slices.DeleteFunc(sequence(len(outside)), func(i int32) bool { return outside[i] })}
	p.add(front{size: int32(len(p.states)), pivots: int32(len(p.states))})
	p.sections = []section{{p.fronts, p.states, p.entries, false}}
	return p
}

// sparsePlan orders sparse rates, given their transpose too. It returns nil if the factor would be too large,
// or the run is cancelled.
func sparsePlan(run *watch.Run, out, in *Rates, outside []bool) *plan {
	o := newOrderer(run, out, in, outside)
	hubs, entries := float64(len(o.hubs)), 0.0
	// The order can cost more than it is worth, when the fronts are bound to grow on. That guess only
	// chooses between elimination and iteration by cost.
	for o.remaining > 0 && run.Live() {
		c := o.step()
		size := float64(c.pivots + c.border)
		entries += factorEntries(size, float64(c.pivots))
		hopeless := float64(o.remaining)*float64(o.least) > 6e7+20*float64(out.N)
		if size+hubs > maxFront || entries > maxFactorEntries || hopeless {
			return nil
		}
	}
	t, ok := o.tree(run, outside)
	if !ok {
		return nil
	}
	p := t.plan(run, out, in, outside)
	if p == nil || !p.divide(wholeEntries) {
		return nil
	}
	return p
}

// tree is the fronts with the pivots of each. The last front is the root, and holds the hubs.
type tree struct {
	first, sibling []int32 // children, by front
	start, pivots  []int32 // front f has pivots[start[f]:start[f+1]]
	spare          []int32 // memory that the order no longer needs, for at least two entries a state
}

// worthMerging reports whether a child costs less as part of its parent, zeros and all,
// than by passing its remainder on. The weights are times in nanoseconds.
func worthMerging(child, parent clique) bool {
	pivots, border := float64(child.pivots), float64(child.border)
	apart, together := pivots+border, pivots+float64(parent.pivots+parent.border)
	extra := (frontWork(together, pivots)-frontWork(apart, pivots))/20 + 3*pivots*(together-apart)
	return extra < border*border+150-4*pivots*pivots
}

// tree returns the fronts of a finished order, and reports whether the run is still live.
func (o *orderer) tree(run *watch.Run, outside []bool) (tree, bool) {
	// Here a node's stamp becomes the index of its clique, and then of its front.
	for i := 0; i < len(o.nodes) && Live(run, i); i++ {
		o.nodes[i].stamp = none
	}
	for k := 0; k < len(o.cliques) && Live(run, k); k++ {
		o.nodes[o.cliques[k].node].stamp = int32(k)
	}
	kept := o.heads[:0] // The order has no more use for them.
	for k := 0; k < len(o.cliques) && Live(run, k); k++ {
		c := o.cliques[k]
		v := &o.nodes[c.node]
		if v.parent != none && worthMerging(c, o.cliques[o.nodes[v.parent].stamp]) {
			o.cliques[o.nodes[v.parent].stamp].pivots += c.pivots
			v.stamp = none
		} else {
			v.stamp, kept = int32(len(kept)), append(kept, c.node)
		}
	}
	root := int32(len(kept))
	for _, i := range o.hubs {
		o.nodes[i].stamp = root
	}
	frontOf := func(i int32) int32 {
		top := i
		for o.nodes[top].stamp == none {
			top = o.nodes[top].parent
		}
		for ; i != top; i = o.nodes[i].parent {
			o.nodes[i].stamp = o.nodes[top].stamp
		}
		return o.nodes[top].stamp
	}

	t := tree{first: make([]int32, root+1), sibling: make([]int32, root+1), start: make([]int32, root+3)}
	t.pivots, t.spare = o.pool[:len(o.nodes)], o.pool[len(o.nodes):cap(o.pool)]
	for f := range t.first {
		t.first[f] = none
	}
	for f := 0; f < len(kept) && Live(run, f); f++ {
		parent := root
		if above := o.nodes[kept[f]].parent; above != none {
			parent = frontOf(above)
		}
		t.first[parent], t.sibling[f] = int32(f), t.first[parent]
	}
	for i := 0; i < len(o.nodes) && Live(run, i); i++ {
		if !outside[i] {
			t.start[frontOf(int32(i))+2]++
		}
	}
	for f := 2; f < len(t.start); f++ {
		t.start[f] += t.start[f-1]
	}
	for i := 0; i < len(o.nodes) && Live(run, i); i++ {
		if !outside[i] {
			at := &t.start[o.nodes[i].stamp+1]
			t.pivots[*at] = int32(i)
			*at++
		}
	}
	return t, run.Live()
}

// plan lists the states of each front, children before parents.
func (t tree) plan(run *watch.Run, out, in *Rates, outside []bool) *plan {
	p := &plan{fronts: make([]front, 0, len(t.first)), states: t.spare[out.N:out.N]}
	const eliminated = 1<<31 - 1
	seen := t.spare[:out.N] // the last front that held each state, plus 1
	Zero(run, seen)
	type visit struct{ front, children int32 }
	var borders [][2]int // the spans of p.states that await a parent
	for path := []visit{{int32(len(t.first) - 1), 0}}; len(path) > 0; {
		top := &path[len(path)-1]
		f, children := top.front, int(top.children)
		if child := t.first[f]; child != none {
			t.first[f] = t.sibling[child]
			top.children++
			path = append(path, visit{child, 0})
			continue
		}
		if !run.Live() {
			return nil
		}
		path = path[:len(path)-1]
		from, pivots := len(p.states), t.pivots[t.start[f]:t.start[f+1]]
		for _, i := range pivots {
			seen[i] = eliminated
		}
		p.states = append(p.states, pivots...)
		take := func(states []int32) {
			for _, j := range states {
				if seen[j] <= int32(len(p.fronts)) && !outside[j] {
					seen[j], p.states = int32(len(p.fronts)+1), append(p.states, j)
				}
			}
		}
		for _, span := range borders[len(borders)-children:] {
			take(p.states[span[0]:span[1]])
		}
		for _, i := range pivots {
			take(out.Col[out.Start[i]:out.Start[i+1]])
			take(in.Col[in.Start[i]:in.Start[i+1]])
		}
		borders = append(borders[:len(borders)-children], [2]int{from + len(pivots), len(p.states)})
		size := len(p.states) - from
		if size > maxFront || p.entries+factorEntries(float64(size), float64(len(pivots))) > maxFactorEntries {
			return nil
		}
		p.add(front{int32(size), int32(len(pivots)), int32(children)})
	}
	return p
}
