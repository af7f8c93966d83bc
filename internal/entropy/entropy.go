// Package entropy computes entropy, divergence and mutual information in nats.
//
// Its inputs are probabilities or counts: finite weights, not negative, whose sum is 0 or lies
// between 1e-100 and 1e100, as [Scaled] ensures. Results are sums of terms that are never
// negative, so they keep their relative accuracy however small they are.
// A function that takes a run returns early once that stops, with a meaningless result.
package entropy

import (
	"math"
	"slices"

	"github.com/stochastic/stochastic/internal/compensated"
	"github.com/stochastic/stochastic/internal/special"
	"github.com/stochastic/stochastic/internal/vec"
	"github.com/stochastic/stochastic/internal/watch"
)

// Surprise returns −ln(w/total) for one of the weights that make up total.
func Surprise(w float64, total compensated.Sum) float64 {
	if w > total.Hi/2 {
		return math.Log1p(((total.Hi - w) + total.Lo) / w)
	}
	if share := w / total.Value(); share > 1e-300 {
		return -math.Log(share)
	}
	return math.Log(total.Value()) - special.Log(w)
}

// Weights is some weights with their total.
type Weights struct {
	Values []float64
	Total  compensated.Sum
}

// Weigh adds up some weights.
func Weigh(weights []float64) Weights { return Weights{weights, compensated.Total(weights)} }

// Of returns the entropy of the distribution proportional to weights, or 0 if all are 0.
func Of(run *watch.Run, weights []float64) float64 { return Weigh(weights).Entropy(run) }

// Entropy is [Of].
func (w Weights) Entropy(run *watch.Run) float64 {
	// Rounding a share moves its logarithm by a rounding of 1, which matters only if the entropy is less than that.
	if len(w.Values) >= 32 && w.Total.Hi > 0 {
		if nats := w.roundedEntropy(run); nats >= 0.5 {
			return nats
		}
	}
	var sum compensated.Sum
	whole := w.Total.Value()
	for from, to := range run.Pieces(len(w.Values)) {
		for _, x := range w.Values[from:to] {
			if x > 0 {
				sum = sum.Plus(x / whole * Surprise(x, w.Total))
			}
		}
	}
	return sum.Value()
}

// roundedEntropy returns the entropy to within a few roundings of 1, or of itself if that is more.
func (w Weights) roundedEntropy(run *watch.Run) float64 {
	var sum compensated.Sum
	var buffer [2 * block]float64
	whole := w.Total.Value()
	for from, to := range run.Pieces(len(w.Values)) {
		for part := range slices.Chunk(w.Values[from:to], len(buffer)) {
			logs := buffer[:len(part)]
			vec.Affine(logs, part, 0, 1/whole, 1e-300) // An empty cell gets a finite logarithm.
			vec.Log(logs, logs)
			sum = sum.Plus(-vec.Dot(part, logs))
		}
	}
	return sum.Value() / whole
}

// Shortfall returns the expected weight row·column/total less the cell's own, without cancellation.
func Shortfall(cell float64, row, column, total compensated.Sum) float64 {
	return cross(row, column, cell, total) / total.Value()
}

// Deviance returns cell·ln(cell/m) + m − cell for the expected weight m = row·column/total.
// Its sum over a table, divided by the total, is the mutual information.
func Deviance(cell float64, row, column, total compensated.Sum) float64 {
	return special.Deviance(cell, row.Value()/total.Value(), column.Value(), Shortfall(cell, row, column, total))
}

// Divergence returns the Kullback-Leibler divergence of the distribution proportional to p from that
// proportional to q.
func Divergence(p, q []float64) float64 { return Weigh(p).Divergence(Weigh(q)) }

// Divergence is the function [Divergence].
func (w Weights) Divergence(q Weights) float64 {
	var terms [block]float64
	return rowDeviance(terms[:], w.Values, q.Values, nil, w.Total, q.Total).Value() / w.Total.Value()
}

// JensenShannon returns the mean of the divergences of two distributions from their midpoint.
// Their totals must lie between 2⁻¹⁰⁰ and 2¹⁰⁰.
func (w Weights) JensenShannon(q Weights) float64 {
	// The midpoint is p·Q + q·P in twice the working precision, lifted so that no product with a total underflows.
	const lift = 0x1p100
	a, b := renormalized(w.Total), renormalized(q.Total)
	a, b = compensated.Sum{Hi: lift * a.Hi, Lo: lift * a.Lo}, compensated.Sum{Hi: lift * b.Hi, Lo: lift * b.Lo}
	total := mix(w.Total.Hi, b, q.Total.Hi, a).Plus(w.Total.Lo*b.Hi + q.Total.Lo*a.Hi)
	var terms, high, low [block]float64
	var sum compensated.Sum
	for from := 0; from < len(w.Values); from += block {
		to := min(from+block, len(w.Values))
		x, y := w.Values[from:to], q.Values[from:to]
		for i := range x {
			middle := mix(x[i], b, y[i], a)
			high[i], low[i] = middle.Hi, middle.Lo
		}
		sum.Add(rowDeviance(terms[:], x, high[:], low[:], w.Total, total).Value() / w.Total.Value())
		sum.Add(rowDeviance(terms[:], y, high[:], low[:], q.Total, total).Value() / q.Total.Value())
	}
	return sum.Value() / 2
}

// mix returns x·a + y·b, in twice the working precision.
func mix(x float64, a compensated.Sum, y float64, b compensated.Sum) compensated.Sum {
	left, right := float64(x*a.Hi), float64(y*b.Hi)
	low := math.FMA(x, a.Lo, math.FMA(x, a.Hi, -left)) + math.FMA(y, b.Lo, math.FMA(y, b.Hi, -right))
	return compensated.Sum{Hi: left, Lo: low}.PlusFinite(right)
}

// Mutual returns the mutual information of the row and the column of a row-major table.
func Mutual(run *watch.Run, cells []float64, width int) float64 {
	var small [3 * 8]float64
	room := append(small[:0], make([]float64, 2*width+min(width, block))...)
	high, low, terms := room[:width], room[width:2*width], room[2*width:]
	const poll = watch.Piece // cells between two polls of the run
	for start, unpolled := 0, 0; start < len(cells); start, unpolled = start+width, unpolled+width {
		if unpolled >= poll && !run.Live() {
			return 0
		}
		unpolled %= poll
		addTo(high, low, cells[start:][:width])
	}
	var total, sum compensated.Sum
	for j := range high {
		column := renormalized(compensated.Sum{Hi: high[j], Lo: low[j]})
		high[j], low[j] = column.Hi, column.Lo
		total = compensated.Sum{Hi: total.Hi, Lo: total.Lo + column.Lo}.Plus(column.Hi)
	}
	if total.Hi == 0 {
		return 0
	}
	for start, unpolled := 0, 0; start < len(cells); start += width {
		row := Weigh(cells[start:][:width])
		for from := 0; from < width && row.Total.Hi > 0; from += poll {
			to := min(width, from+poll)
			sum.Add(rowDeviance(terms, row.Values[from:to], high[from:to], low[from:to], row.Total, total).Value())
			unpolled += to - from
			if unpolled >= poll && !run.Live() {
				return 0
			}
			unpolled %= poll
		}
	}
	return sum.Value() / total.Value()
}

// addToGo adds a row to the compensated sums high + low.
func addToGo(high, low, row []float64) {
	high, low = high[:len(row)], low[:len(row)]
	for j, x := range row {
		s := compensated.Sum{Hi: high[j], Lo: low[j]}.PlusFinite(x)
		high[j], low[j] = s.Hi, s.Lo
	}
}

// cross returns a·b − c·d, with an error of about 2⁻¹⁰⁴·a·b beyond its rounding.
// The conversions keep the compiler from fusing one product and not its twin.
func cross(a, b compensated.Sum, c float64, d compensated.Sum) float64 {
	left, right := float64(a.Hi*b.Hi), float64(c*d.Hi)
	low := math.FMA(a.Hi, b.Hi, -left) - math.FMA(c, d.Hi, -right)
	return (left - right) + low + (float64(a.Hi*b.Lo) + float64(a.Lo*b.Value()) - float64(c*d.Lo))
}

// Scaled returns a copy of some weights, times a power of two that puts the largest near 1
// if it was far from it. That keeps their ratios exact and their sum finite.
func Scaled(weights []float64) []float64 {
	top := 0.0
	for _, w := range weights {
		if w > top {
			top = w
		}
	}
	_, exponent := math.Frexp(top)
	if -20 < exponent && exponent < 20 {
		exponent = 0
	}
	scaled := make([]float64, len(weights))
	first, second := math.Ldexp(1, -exponent/2), math.Ldexp(1, exponent/2-exponent) // One factor could overflow.
	for i, w := range weights {
		scaled[i] = math.Abs(w) * first * second // not −0
	}
	return scaled
}
