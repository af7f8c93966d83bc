// Package entropy computes entropy, divergence and mutual information in nats.
//
// Its inputs are probabilities or counts: finite weights, not negative, whose sum is 0 or lies
// between 1e-100 and 1e100, as [Scaled] ensures. Results are sums of terms that are never
// negative, so they keep their relative accuracy however small they are.
package entropy

import (
	"math"

	"github.com/stochastic/stochastic/internal/special"
)

// Surprise returns −ln(w/total) for one of the weights that make up total.
func Surprise(w float64, total Sum) float64 {
	if w > total.Hi/2 {
		return math.Log1p(((total.Hi - w) + total.Lo) / w)
	}
	if share := w / total.Value(); share > 1e-300 {
		return -math.Log(share)
	}
	return math.Log(total.Value()) - special.Log(w)
}

// Of returns the entropy of the law proportional to weights, or 0 if all are 0.
func Of(weights []float64) float64 {
	var sum Sum
	total := Total(weights)
	whole := total.Value()
	for _, w := range weights {
		if w > 0 {
			sum = sum.plus(w / whole * Surprise(w, total))
		}
	}
	return sum.Value()
}

// Shortfall returns the expected weight row·column/total less the cell's own, without cancellation.
func Shortfall(cell float64, row, column, total Sum) float64 {
	return cross(row, column, cell, total) / total.Value()
}

// Deviance returns cell·ln(cell/m) + m − cell for the expected weight m = row·column/total.
// Its sum over a table, divided by the total, is the mutual information.
func Deviance(cell float64, row, column, total Sum) float64 {
	return special.Deviance(cell, row.Value()/total.Value(), column.Value(), Shortfall(cell, row, column, total))
}

// Divergence returns the Kullback-Leibler divergence of the law proportional to p from that
// proportional to q.
func Divergence(p, q []float64) float64 {
	var sum Sum
	totalP, totalQ := Total(p), Total(q)
	for i, x := range p {
		if x > 0 && q[i] == 0 {
			return math.Inf(1)
		}
		sum = sum.plus(Deviance(x, totalP, Sum{Hi: q[i]}, totalQ))
	}
	return sum.Value() / totalP.Value()
}

// Mutual returns the mutual information of the row and the column of a row-major table.
func Mutual(cells []float64, width int) float64 {
	var small [8]Sum
	columns := append(small[:0], make([]Sum, width)...)
	var total, sum Sum
	for start := 0; start < len(cells); start += width {
		for j, x := range cells[start:][:width] {
			columns[j].Add(x)
			total = total.plus(x)
		}
	}
	for start := 0; start < len(cells); start += width {
		row := Total(cells[start:][:width])
		for j, x := range cells[start:][:width] {
			if row.Hi > 0 && columns[j].Hi > 0 {
				sum = sum.plus(Deviance(x, row, columns[j], total))
			}
		}
	}
	if total.Hi == 0 {
		return 0
	}
	return sum.Value() / total.Value()
}
