package neighbors

import (
	"math"

	"github.com/stochastic/stochastic/internal/watch"
)

// Line counts neighbours in one dimension, in constant time where the points are not clustered.
type Line struct {
	points []float64
	starts []int32 // the first point of each of some equal cells
	scale  float64 // cells in a unit of length
}

// NewLine indexes some whole numbers in rising order, whose sums and differences must be exact.
func NewLine(run *watch.Run, sorted []float64) *Line {
	n := len(sorted)
	l := &Line{sorted, make([]int32, 2*n+2), 2 * float64(n) / (sorted[n-1] - sorted[0] + 1)}
	for from, to := range run.Pieces(n) {
		for _, x := range sorted[from:to] {
			l.starts[l.cell(x)+1]++
		}
	}
	total := int32(0)
	for i, count := range l.starts {
		total += count
		l.starts[i] = total
	}
	return l
}

func (l *Line) cell(x float64) int { return int((x - l.points[0]) * l.scale) }

// Counts returns how many points are nearer to each query than its radius. All are whole numbers.
func (l *Line) Counts(run *watch.Run, queries, radii []float64) []int32 {
	counts := make([]int32, len(queries))
	for from, to := range run.Pieces(len(queries)) {
		for i := from; i < to; i++ {
			counts[i] = int32(max(0, l.before(queries[i]+radii[i])-l.before(queries[i]-radii[i]+1)))
		}
	}
	return counts
}

// Radii returns the distance from each of some queries, in rising order, to the k-th nearest of at least k points.
// It takes one pass, since the window of those k points only moves right.
func (l *Line) Radii(queries []float64, k int) []float64 {
	radii, start := make([]float64, len(queries)), 0
	for i, x := range queries {
		for start+k < len(l.points) && l.points[start+k]-x <= x-l.points[start] {
			start++
		}
		radii[i] = max(x-l.points[start], l.points[start+k-1]-x)
	}
	return radii
}

// before returns how many points are less than x.
func (l *Line) before(x float64) int {
	if x <= l.points[0] {
		return 0
	}
	if x > l.points[len(l.points)-1] {
		return len(l.points)
	}
	cell := l.cell(x)
	first := int(l.starts[cell])
	size := int(l.starts[cell+1]) - first
	for ; size > 2; size -= size / 2 {
		first += size / 2 & -below(l.points[first+size/2-1], x)
	}
	first += below(l.points[first], x)
	return first + below(l.points[first], x)
}

// LineRadii sets dst to the distances from some of the sorted points, the first of which has the given index,
// to their k-th nearest other points. It takes a few thousand at a time.
func LineRadii(dst, sorted []float64, first, k int) { lineRadii(dst, sorted, first, k) }

func lineRadiiGo(dst, sorted []float64, first, k int) {
	for j := range dst {
		// The neighbours and the point fill a window of k+1 places. It moves right while that brings in a nearer one.
		i := first + j
		x, start, last := sorted[i], max(0, i-k), min(i, len(sorted)-1-k)
		for last-start > 4 {
			if middle := (start + last) / 2; sorted[middle+k+1]-x < x-sorted[middle] {
				start = middle + 1
			} else {
				last = middle
			}
		}
		lefts := sorted[start:last]
		rights := sorted[start+k+1:][:len(lefts)]
		for w, left := range lefts {
			start += below(rights[w]-x, x-left)
		}
		const magnitude = 1<<63 - 1 // The bits of a distance sort as it does.
		left, right := math.Float64bits(x-sorted[start])&magnitude, math.Float64bits(sorted[start+k]-x)&magnitude
		dst[j] = math.Float64frombits(max(left, right))
	}
}
