package treemodel

import (
	"math/rand/v2"
	"slices"

	"github.com/stochastic/stochastic/internal/alias"
	"github.com/stochastic/stochastic/internal/rng"
)

// Sample returns n independent rows, drawn exactly from the model given the evidence. After one
// pass over the tables, each value takes constant time. The limit is 2²⁸ values in a call.
func (m *Model) Sample(n int, evidence []int, src rand.Source) ([][]int, error) {
	tables, err := m.given(evidence)
	if err != nil {
		return nil, err
	}
	if err := fail.AtLeast("n", n, 0); err != nil {
		return nil, err
	}
	width := len(m.parent)
	if n > 1<<28/width {
		return nil, fail.TooLarge("%d rows of %d values; the limit is 2²⁸ values", n, width)
	}
	labels := alias.Indices(slices.Max(m.levels))
	var builder alias.Builder
	cells, mask := make([]alias.Cell, len(tables)), alias.MaskFor(len(labels))
	for v, k := range m.levels {
		for start := m.cell[v]; start < m.cell[v+1]; start += k {
			builder.Fill(cells[start:][:k], tables[start:][:k], labels, mask)
		}
	}

	stream := rng.Open(src, n*width)
	defer stream.Close()
	rows, values := make([][]int, n), make([]int, n*width)
	for r := range rows {
		row := values[r*width:][:width:width]
		for _, v := range m.order {
			b, fraction := alias.Pick(stream.Uint64(), m.levels[v])
			row[v] = cells[m.cell[v]+m.rowOf(v, row)*m.levels[v]+b].Choose(fraction, b, mask)
		}
		rows[r] = row
	}
	return rows, nil
}
