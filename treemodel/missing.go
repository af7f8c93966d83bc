package treemodel

import (
	"cmp"
	"encoding/binary"
	"iter"
	"slices"

	"github.com/stochastic/stochastic/internal/vec"
	"github.com/stochastic/stochastic/internal/watch"
	"github.com/stochastic/stochastic/treemodel/internal/bitcount"
	"github.com/stochastic/stochastic/treemodel/internal/repeats"
	"github.com/stochastic/stochastic/treemodel/internal/structure"
)

// learnIncomplete is learnShared for data with missing values. The search has its costs, shares and rows.
func learnIncomplete(run *watch.Run, groups []*dataset, search structure.Search) ([]*Model, error) {
	levels, rows, gaps := groups[0].levels, 0, 0.0
	for _, d := range groups {
		rows, gaps = rows+d.rows, gaps+d.countGaps()
	}
	variables, pairs := float64(len(levels)), pairEntries(levels)
	bytes := 8*pairs*float64(3*len(groups)+1) + float64(rows)*(4*variables+64) + 32*gaps + 8*variables*variables
	err := fail.Memory(bytes, "learning from %d rows with missing values, over %.0f pairs of values", rows, pairs/2)
	if err != nil {
		return nil, err
	}
	search.Rows, search.Overlap = max(search.Rows, float64(rows)), structure.NewTriangle(len(levels))
	seen, parts, scratch := make([]float64, len(levels)), make([]*incomplete, len(groups)), new(pairTables)
	for g, d := range groups {
		parts[g] = newIncomplete(d, scratch)
		if err := parts[g].countObserved(search.Overlap, search.Shares[g]); err != nil {
			return nil, err
		}
		search.Groups = append(search.Groups, parts[g])
		vec.AddScaled(seen, seen, search.Shares[g], parts[g].seen)
	}
	search.Order = mostSeenFirst(seen)
	fit, err := search.Run(run)
	models := make([]*Model, len(groups))
	for g := 0; g < len(groups) && err == nil; g++ {
		models[g], err = parts[g].smoothed(fit.Parent, fit.Params[g])
	}
	return models, err
}

// incomplete is a dataset with missing values, as a [structure.Data]. Its parameters are the cells of a model.
type incomplete struct {
	*dataset
	// distinct has the columns of the distinct rows, with the number of levels for a missing value. Each of those rows
	// has a share of the total weight.
	distinct [][]uint16
	shares   []float64
	repeats  *repeats.Data
	// seen has the part of the weight in which each variable is there, and frequencies its distribution in that part.
	seen        []float64
	frequencies [][]float64

	expected, implied pairTables
	scratch           *pairTables
	marginals         [][]float64 // of the model that implies the pairs
	table             []float64
}

func newIncomplete(d *dataset, scratch *pairTables) *incomplete {
	width := len(d.levels)
	in := &incomplete{dataset: d, scratch: scratch, seen: make([]float64, width), frequencies: make([][]float64, width)}
	var decoder bitcount.Decoder
	in.distinct = make([][]uint16, width)
	for v := 0; v < width && d.run.Live(); v++ {
		values, column := d.values[v], d.column(v, &decoder)
		in.distinct[v] = make([]uint16, d.rows)
		for r, code := range column {
			in.distinct[v][r] = uint16(min(uint(values[code]), uint(d.levels[v]))) // A missing value wraps round.
		}
		in.frequencies[v] = make([]float64, d.levels[v])
		for code, weight := range histogram(nil, column, 1, len(values), d.weights) {
			if values[code] != bitcount.Missing {
				in.frequencies[v][values[code]] = weight
			}
		}
		in.seen[v] = d.observed(v)
		if slices.Max(in.frequencies[v]) == 0 {
			in.frequencies[v] = vec.Constant(d.levels[v], 1)
		}
		vec.Normalize(in.frequencies[v])
	}
	in.mergeRows()
	in.repeats = repeats.NewData(d.run, d.levels, in.distinct, in.shares)
	return in
}

// mergeRows leaves each row once, with the share of all its copies. It drops the rows of no weight.
func (in *incomplete) mergeRows() {
	places, text := map[string]int{}, make([]byte, 2*len(in.distinct))
	for r := 0; r < in.rows && in.run.Live(); r++ {
		next := len(in.shares)
		for v, column := range in.distinct {
			column[next] = column[r]
			binary.LittleEndian.PutUint16(text[2*v:], column[r])
		}
		share := in.of(r) / in.total
		if i, known := places[string(text)]; known {
			in.shares[i] += share
		} else if share > 0 {
			places[string(text)], in.shares = next, append(in.shares, share)
		}
	}
	for v, column := range in.distinct {
		in.distinct[v] = column[:len(in.shares)]
	}
}

// decode sets row to distinct row r, and reports whether that is complete.
func (in *incomplete) decode(row []int, r int) bool {
	signs := 0
	for v, column := range in.distinct {
		x := int(column[r])
		if x == in.levels[v] {
			x = -1
		}
		row[v], signs = x, signs|x
	}
	return signs >= 0
}

// model returns the model whose rows are in proportion to the parameters.
func (in *incomplete) model(parent []int, params []float64) (*Model, error) {
	m, err := lay(parent, in.levels)
	if err != nil {
		return nil, err
	}
	m.run = in.run
	for v := range parent {
		for a := 0; a < m.height(v) && m.run.Live(); a++ {
			m.setRow(v, a, m.row(params, v, a))
		}
	}
	return unlessStopped(m, m.finish())
}

// smoothed returns the final model.
func (in *incomplete) smoothed(parent []int, params []float64) (*Model, error) {
	m, err := in.model(parent, params)
	if err != nil {
		return nil, err
	}
	if in.prior > 0 {
		m.prob = m.pairs(m.prob)
		for v, f := range m.factors {
			m.smooth(in.run, v, in.priorFor(in.seen[f.parent]), in.priorFor(in.seen[v]))
		}
		m.finish()
	}
	m.run = nil // The model outlives this call.
	return m, in.run.Err()
}

// interior is the part of each conditional distribution that is the variable's own. The EM algorithm could never leave
// a probability of 0, and this costs a row less likelihood than the search can tell.
const interior = 1e-9

// normalize turns the joint weights of v and its parent into parameters.
func (in *incomplete) normalize(table []float64, v int) {
	for row := range slices.Chunk(table, in.levels[v]) {
		if total := vec.Sum(row); total > 0 {
			for b, own := range in.frequencies[v] {
				row[b] = (1-interior)*(row[b]/total) + interior*own
			}
		} else {
			copy(row, in.frequencies[v])
		}
	}
}

// Confine lets an extrapolation shrink no probability by more than a factor.
func (in *incomplete) Confine(params, valid []float64) {
	for i, p := range valid {
		if params[i] < p/structure.MostShrinkage || p == 0 {
			params[i] = p / structure.MostShrinkage
		}
	}
}

// On returns the EM step on a tree, which gives the tables that are most likely for the expected counts.
func (in *incomplete) On(parent []int) (structure.Step, error) {
	order, _ := topDown(parent) // A spanning tree has no cycle.
	patterns, err := in.repeats.On(parent, order)
	return func(params []float64) ([]float64, float64, error) {
		tables := slices.Clone(params) // Confine can leave a row with a sum above 1.
		for v, table := range in.eachTable(parent, tables) {
			for row := range slices.Chunk(table, in.levels[v]) {
				vec.Normalize(row)
			}
		}
		counts, logLikelihood, err := patterns.Expect(tables)
		for v, table := range in.eachTable(parent, counts) {
			in.normalize(table, v)
		}
		return counts, logLikelihood, cmp.Or(err, in.run.Err())
	}, err
}

// eachTable yields each variable with its part of a vector over all cells, while the run is live.
func (in *incomplete) eachTable(parent []int, cells []float64) iter.Seq2[int, []float64] {
	return func(yield func(int, []float64) bool) {
		for v, p := range parent {
			size := in.levels[v]
			if p >= 0 {
				size *= in.levels[p]
			}
			if !in.run.Live() || !yield(v, cells[:size]) {
				return
			}
			cells = cells[size:]
		}
	}
}
