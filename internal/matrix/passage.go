package matrix

import (
	"slices"

	"gonum.org/v1/gonum/floats"
)

// PassageTimes returns the mean time from every state to each state but the first few, the
// sources. The rest must be irreducible, and every source must lead to them. Entries past the
// range of a float64 spoil others, and show as +Inf or NaN.
//
// It watches the chain on one half of the states, solves that, and then does the same for the
// other half. That takes 4n³/3 multiplications and no subtraction.
func PassageTimes(rates Dense, sources int) Dense {
	n := rates.Rows
	times := NewDense(n, n-sources)
	newEliminator().passageTo(times, rates, Constant(n, 1), span{0, sources}, span{sources, n})
	return times
}

type span struct{ from, to int }

func (a Dense) block(rows, cols span) Dense { return a.Slice(rows.from, rows.to, cols.from, cols.to) }

// passageTo fills times with those from all states to the kept ones. A unit of time in
// state i counts as pace[i].
func (e *eliminator) passageTo(times, rates Dense, pace []float64, dropped, kept span) {
	defer func(used int) { e.used = used }(e.used)
	d, k := dropped.to-dropped.from, kept.to-kept.from
	stay, leaving := e.borrow(d, d).Copy(rates.block(dropped, dropped)), rates.block(dropped, kept)
	exit, delay := e.borrow(1, d).Data, e.borrow(1, d).Data
	for i := range exit {
		exit[i] = Sum(leaving.Row(i))
	}
	e.invert(stay, exit)
	arrival, all := e.borrow(d, k), span{0, k}
	MulAdd(arrival, stay, leaving)
	for i := range delay {
		delay[i] = floats.Dot(stay.Row(i), pace[dropped.from:dropped.to])
	}
	within := times.block(kept, all)
	if k > 1 {
		watched, entering := e.borrow(k, k).Copy(rates.block(kept, kept)), rates.block(kept, dropped)
		MulAdd(watched, entering, arrival)
		slower := slices.Clone(pace[kept.from:kept.to])
		for i := range slower {
			slower[i] += floats.Dot(entering.Row(i), delay)
		}
		first, second := span{0, k / 2}, span{k / 2, k}
		e.passageTo(within.block(all, first), watched, slower, second, first)
		e.passageTo(within.block(all, second), watched, slower, first, second)
	}
	outside := times.block(dropped, all)
	MulAdd(outside, arrival, within)
	for i := range delay {
		floats.AddConst(delay[i], outside.Row(i))
	}
}
