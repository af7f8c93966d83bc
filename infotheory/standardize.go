package infotheory

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/stochastic/stochastic/infotheory/internal/neighbors"
)

// standardize returns x divided by its standard deviation, the same sorted, and the logarithm
// of the deviation, which is −Inf for a constant. It may shift x too, and mends its ties.
func standardize(x []float64) (z []float64, line neighbors.Line, logDeviation float64) {
	lo, hi := slices.Min(x), slices.Max(x)
	z = make([]float64, len(x))
	if lo == hi {
		return z, slices.Clone(z), math.Inf(-1)
	}
	origin := 0.0
	if lo > hi/2 || hi < lo/2 { // The division would round away small differences, and this shift is exact.
		origin = lo
	}
	_, exponent := math.Frexp(max(math.Abs(lo-origin), math.Abs(hi-origin)))
	first, second := math.Ldexp(1, -exponent/2), math.Ldexp(1, exponent/2-exponent) // Squares must not overflow.
	for i := range z {
		z[i] = (x[i] - origin) * first * second
	}
	deviation := stat.PopStdDev(z, nil)
	for i := range z {
		z[i] /= deviation
	}
	line = neighbors.NewLine(z)
	if moved := brokenTies(line, origin*first*second/deviation); len(moved) > 0 {
		move(z, moved)
		move(line, moved)
	}
	return z, line, math.Log(deviation) + float64(exponent)*math.Ln2
}

func move(x []float64, moved map[float64]float64) {
	for i := range x {
		if to, found := moved[x[i]]; found {
			x[i] = to
		}
	}
}

// brokenTies finds the values that only floating-point error parts, as it does 0.3 − 0.2 and 0.2 − 0.1,
// and maps each to the lowest of its cluster. They are a few values, far closer to each other than to
// the rest, in a variable that has exact ties too. The shift is what has been taken from each entry.
func brokenTies(line neighbors.Line, shift float64) map[float64]float64 {
	const few, closer = 64, 1e-8
	tied := false
	for i := 1; i < len(line) && !tied; i++ {
		tied = line[i] == line[i-1]
	}
	if !tied {
		return nil
	}
	values := slices.Concat([]float64{math.Inf(-1)}, slices.Compact(slices.Clone(line)), []float64{math.Inf(1)})
	moved, last := map[float64]float64{}, len(values)-2
	for from := 1; from < last; from++ {
		low, before, end := values[from], values[from]-values[from-1], from
		for to := from + 1; to <= min(last, from+few) && values[to]-low < closer*before; to++ {
			room := min(before, values[to+1]-values[to])
			if from == 1 || to == last { // One outlier must not make a cluster of all the rest.
				room = min(room, math.Abs(low+shift))
			}
			if values[to]-low < closer*room && to-from < last-1 {
				end = to
			}
		}
		for ; from < end; from++ {
			moved[values[from+1]] = low
		}
	}
	return moved
}
