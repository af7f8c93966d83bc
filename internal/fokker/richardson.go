package fokker

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic/internal/vec"
	"github.com/stochastic/stochastic/internal/watch"
)

// An extrapolation is a polynomial, in one of so many powers of the width, through up to so many levels.
const families, depth = 3, 4

// extrapolate returns the extrapolation with the least estimated error, which follows from its gap to the same one of
// the level before. The error is a series in the even powers of the width if the cells resolve the diffusion, in all
// powers if the drift outweighs that, and led by a fractional power where the density is singular.
func (l *ladder) extrapolate(run *watch.Run) estimate {
	n := len(l.levels)
	last := l.levels[n-1]
	size := floats.Norm(last.values, 1) + last.floor + math.SmallestNonzeroFloat64
	found := estimate{last.values, math.Inf(1), min(1, size/last.scale), last.unresolved}
	if n < 2 {
		return found
	}
	sum := make([]float64, len(last.values))
	distance := func(a, b []float64) float64 {
		return l.combine(run, sum, floats.SubTo(make([]float64, n), a, b)) / size
	}
	gap := func(i, j int) float64 { return distance(l.weights(i+1, 1, 1), l.weights(j+1, 1, 1)) }
	powers, earlier := []float64{2, 1}, [...]float64{2, 1, l.order}
	if n > depth { // Every other level halves the cells.
		l.order = math.Log2(gap(n-3, n-5) / gap(n-1, n-3))
		if min(l.order, earlier[2]) > 0 && l.order < 2 {
			powers = append(powers, l.order)
		}
	}

	// A pace is a gap for each fold of the width. The error is the rest of their geometric series, and at least one
	// gap. An extrapolation may have missed the leading power, so its paces are not taken to fall faster than those of
	// the levels themselves.
	const slowest = 1.15 // the least fall at each level: √2 to the power 0.4, a little below an order of ½
	fold, paces := math.Log(l.levels[n-2].width/last.width), l.paces
	l.paces = [families][depth + 1]float64{}
	best, bestGap := l.weights(n, 1, 1), math.Inf(1)
	for family, power := range powers {
		for count := 1 + min(family, 1); count <= min(n, depth); count++ {
			weights := l.weights(n, count, power)
			change := distance(weights, l.weights(n-1, min(count, n-1), earlier[family]))
			pace, before := change/fold, cmp.Or(paces[family][count], paces[family][count-1])
			l.paces[family][count] = pace
			fall := min(before/(pace+1e-300), paces[0][1]/(l.paces[0][1]+1e-300))
			miss := change / max(slowest-1, min(fall-1, 1))
			if family == 0 { // Even powers leave an error of first order, which is one pace.
				miss = max(miss, min(pace, last.firstOrder))
			}
			if miss < found.miss {
				found.miss, best, bestGap = miss, weights, change
			}
		}
	}

	// A gap that falls far faster than the last did, or than any order here would explain, is small by chance.
	const fastest = 32 // for each level, at an order of 10
	trend := 0.0
	if l.gaps[1] > 0 {
		trend = min(l.gaps[0]/l.gaps[1], 1)
	}
	found.miss = max(found.miss, l.gaps[0]*max(trend*trend, 1./fastest)) + last.hidden/size
	if last.masked > 0 {
		found.miss += last.masked * distance(best, l.weights(n-1, 1, 1))
	}
	copy(l.gaps[1:], l.gaps[:])
	l.gaps[0] = bestGap
	if n < 3 { // It takes two gaps to show how fast they fall.
		found.miss = math.Inf(1)
	}
	l.combine(run, sum, best)
	found.values = sum
	return found
}

// combine sets dst to a weighted sum of the levels' values, and returns the sum of its entries' sizes.
func (l *ladder) combine(run *watch.Run, dst, weights []float64) (norm float64) {
	for from, to := range run.Pieces(len(dst)) {
		part := dst[from:to]
		clear(part)
		for k, weight := range weights {
			if weight != 0 {
				vec.AddScaled(part, part, weight, l.levels[k].values[from:to])
			}
		}
		norm += floats.Norm(part, 1)
	}
	return norm
}

// weights returns those of the polynomial in a power of the width, through so many levels before the end, at width 0.
func (l *ladder) weights(end, count int, power float64) []float64 {
	weights := make([]float64, len(l.levels))
	for i := end - count; i < end; i++ {
		weights[i] = 1
		for j := end - count; j < end; j++ {
			if j != i {
				weights[i] /= 1 - math.Pow(l.levels[i].width/l.levels[j].width, power)
			}
		}
	}
	return weights
}
