package treemodel

import (
	"slices"

	"github.com/stochastic/stochastic/internal/entropy"
	"github.com/stochastic/stochastic/internal/vec"
	"github.com/stochastic/stochastic/treemodel/internal/bitcount"
	"github.com/stochastic/stochastic/treemodel/internal/structure"
)

// pairTables has a line for each value of each variable, with an entry for each value of every other variable.
// So each pair of values has two entries.
type pairTables struct {
	slot, start []int // Variable v has its values from slot[v] among all values, and its lines from entries[start[v]].
	entries     []float64
}

// pairEntries returns the number of entries for variables with so many values.
func pairEntries(levels []int) float64 {
	var sum, squares float64
	for _, k := range levels {
		sum, squares = sum+float64(k), squares+float64(k)*float64(k)
	}
	return sum*sum - squares
}

// reset makes tables of zeros.
func (t *pairTables) reset(levels []int) {
	t.slot, t.start = append(t.slot[:0], 0), append(t.start[:0], 0)
	for v, k := range levels {
		t.slot = append(t.slot, t.slot[v]+k)
	}
	for v, k := range levels {
		t.start = append(t.start, t.start[v]+k*(t.slot[len(levels)]-k))
	}
	zeroed(&t.entries, t.start[len(levels)])
}

// line returns the entries of the value b of v.
func (t *pairTables) line(v, b int) []float64 {
	length := t.slot[len(t.slot)-1] - (t.slot[v+1] - t.slot[v])
	return t.entries[t.start[v]+b*length:][:length]
}

// place returns where the values of u start in the lines of v.
func (t *pairTables) place(v, u int) int {
	if u < v {
		return t.slot[u]
	}
	return t.slot[u] - (t.slot[v+1] - t.slot[v])
}

// cell returns the sum of the two entries of the value b of v and the value a of u.
func (t *pairTables) cell(v, b, u, a int) float64 {
	return t.line(v, b)[t.place(v, u)+a] + t.line(u, a)[t.place(u, v)+b]
}

// observedSink stores the counts of pairs of values that are both there.
type observedSink struct {
	*incomplete
	overlap structure.Triangle
	share   float64
}

func (s observedSink) take(v, u int, counts []int64) {
	across, both, unit := s.values[u], int64(0), 1/float64(s.allCounts)
	for i, b := range s.values[v] {
		if b == bitcount.Missing {
			break
		}
		line := s.expected.line(v, b)[s.expected.place(v, u):]
		for j, count := range counts[i*len(across):][:len(across)] {
			if a := across[j]; a != bitcount.Missing {
				line[a], both = float64(count)*unit, both+count
			}
		}
	}
	if s.overlap != nil {
		*s.overlap.At(v, u) += s.share * float64(both) * unit
	}
}

func (observedSink) flush() {}

// countObserved starts the expected counts with the pairs of values that are both there. It adds a multiple of their
// weight to the overlap, unless that is nil.
func (in *incomplete) countObserved(overlap structure.Triangle, multiple float64) error {
	if err := in.run.Err(); err != nil {
		return err
	}
	in.expected.reset(in.levels)
	return in.countPairs(false, func() pairSink { return observedSink{in, overlap, multiple} })
}

// Expect finds the expected counts of all pairs, and the covariances that the model implies.
//
// The expected product of two indicators is the product of their posterior means plus their covariance.
// The time is proportional to the number of missing values, since the rest is counted as complete data are.
func (in *incomplete) Expect(parent []int, params []float64) error {
	m, err := in.model(parent, params)
	if err != nil {
		return err
	}
	if in.marginals != nil { // The first counts were made for the overlap.
		if err := in.countObserved(nil, 0); err != nil {
			return err
		}
	}
	w, row := &workspace{m: m}, m.orNone(nil)
	if err := w.condition(row); err != nil {
		return err
	}
	in.marginals = make([][]float64, len(row))
	for v := range row {
		in.marginals[v] = slices.Clone(w.marginal(v))
	}
	gaps := gapWalker{workspace: w, covariance: in.scratch}
	in.implied.reset(in.levels)
	gaps.addCovariances(&in.implied, row, 1)

	means := make([]float64, m.slot[len(row)])
	for r := 0; r < len(in.shares) && in.run.Live(); r++ {
		if in.decode(row, r) {
			continue
		}
		if err := w.condition(row); err != nil {
			return err
		}
		in.addProducts(w, means, row, in.shares[r])
		gaps.addCovariances(&in.expected, row, in.shares[r])
	}
	return in.run.Err()
}

// addProducts adds the products of posterior means for the pairs of which a row lacks an end.
func (in *incomplete) addProducts(w *workspace, means []float64, row []int, share float64) {
	slot := w.m.slot
	clear(means)
	for v, x := range row {
		if x >= 0 {
			means[slot[v]+x] = 1
		} else {
			vec.Accumulate(means[slot[v]:], 0.5, w.marginal(v)) // A pair that lacks both ends gets half from each.
		}
	}
	for v, x := range row {
		if x >= 0 || !in.run.Live() {
			continue
		}
		for b, p := range w.marginal(v) {
			line := in.expected.line(v, b)
			before, after := line[:slot[v]], line[slot[v]:]
			vec.AddScaled(before, before, share*p, means[:slot[v]])
			vec.AddScaled(after, after, share*p, means[slot[v+1]:])
		}
	}
}

// gapWalker finds posterior covariances. Only missing variables that are joined through missing ones have any,
// and such a connected set is a gap.
type gapWalker struct {
	*workspace
	covariance *pairTables // of the members of one gap, with both entries of a pair alike
	// For each variable: the top of its gap, and its number in that.
	top, number []int
	// For each top: the places in the model's order of the members of its gap.
	members      [][]int
	levels, cols []int
}

// addCovariances adds a multiple of the covariances given a row, to one entry of each pair, after condition.
func (g *gapWalker) addCovariances(dst *pairTables, row []int, multiple float64) {
	m := g.m
	g.top, g.number = vec.Resize(g.top, len(row)), vec.Resize(g.number, len(row))
	g.members = vec.Resize(g.members, len(row))
	for i, v := range m.order {
		g.members[v] = g.members[v][:0]
		if row[v] >= 0 {
			continue
		}
		top := v
		if p := m.parent[v]; p >= 0 && row[p] < 0 {
			top = g.top[p]
		}
		g.top[v], g.number[v], g.members[top] = top, len(g.members[top]), append(g.members[top], i)
	}
	for _, members := range g.members {
		if len(members) > 1 {
			g.addGap(dst, members, multiple)
		}
	}
}

// addGap takes the members of a gap from the top down. Each depends on the earlier ones only through its parent.
func (g *gapWalker) addGap(dst *pairTables, members []int, multiple float64) {
	m, c := g.m, g.covariance
	g.levels, g.cols = g.levels[:0], g.cols[:0]
	for _, i := range members {
		v := m.order[i]
		g.levels = append(g.levels, m.levels[v])
		for slot := m.slot[v]; slot < m.slot[v+1]; slot++ {
			g.cols = append(g.cols, slot)
		}
	}
	c.reset(g.levels)
	for n := 1; n < len(members) && m.run.Live(); n++ {
		v, table := m.order[members[n]], g.conditional(members[n])
		up, k := g.number[m.parent[v]], m.levels[v]
		for b, mean := range g.marginal(v) {
			line := c.line(n, b)[:c.slot[n]]
			for a, p := range g.marginal(m.parent[v]) {
				chance, above := table[a*k+b], c.line(up, a)
				vec.Accumulate(line, chance, above[:c.slot[up]])
				line[c.slot[up]+a] = p * (chance - mean)
				vec.Accumulate(line[c.slot[up+1]:], chance, above[c.slot[up]:][:len(line)-c.slot[up+1]])
			}
			out := dst.line(v, b)
			for j, col := range g.cols[:len(line)] {
				if col > m.slot[v] {
					col -= k
				}
				out[col] += multiple * line[j]
			}
			for earlier, size := range g.levels[:n] {
				at, stride := c.start[earlier]+c.slot[n]-size+b, len(g.cols)-size
				for a, x := range line[c.slot[earlier]:][:size] {
					c.entries[at+a*stride] = x
				}
			}
		}
	}
}

// proposal appends the joint table of a pair after a step, with a row for each value of u.
func (in *incomplete) proposal(dst []float64, v, u int, step float64) []float64 {
	for a, above := range in.marginals[u] {
		for b, own := range in.marginals[v] {
			expected, implied := in.expected.cell(v, b, u, a), in.implied.cell(v, b, u, a)+above*own
			dst = append(dst, max(0, expected+(step-1)*(expected-implied), expected/structure.MostShrinkage))
		}
	}
	return dst
}

// Information returns the mutual information of a proposal.
func (in *incomplete) Information(v, u int, step float64) float64 {
	in.table = in.proposal(in.table[:0], v, u, step)
	return entropy.Mutual(in.run, in.table, in.levels[v])
}

// Start returns the conditional tables of the proposals.
func (in *incomplete) Start(parent []int, step func(v, u int) float64) (params []float64) {
	for v, p := range parent {
		from := len(params)
		if p < 0 {
			params = append(params, in.frequencies[v]...)
		} else {
			params = in.proposal(params, v, p, step(v, p))
		}
		in.normalize(params[from:], v)
	}
	return params
}
