//go:build !purego

package vec

import (
	"math"

	"github.com/stochastic/stochastic/internal/simd"
)

// bounds returns the least and the greatest number in x, and whether it also has a NaN.
func bounds(x []float64) (least, most float64, hasNaN bool) {
	least, most = math.Inf(1), math.Inf(-1)
	if vectorized && len(x) >= 64 { // A shorter slice would not repay the work on the lanes.
		var rows [3][8]float64
		for lane := range rows[0] {
			rows[0][lane], rows[1][lane] = least, most
		}
		for len(x) >= 8 {
			n := min(len(x), simd.Batch) &^ 7
			widen(&rows, x[:n])
			x = x[n:]
		}
		least, _, _ = boundsGo(rows[0][:], least, most)
		_, most, _ = boundsGo(rows[1][:], least, most)
		_, _, hasNaN = boundsGo(rows[2][:], least, most)
	}
	least, most, inRest := boundsGo(x, least, most)
	return least, most, hasNaN || inRest
}

//go:noinline
func widen(rows *[3][8]float64, x []float64) { widenAVX2(rows, &x[0], len(x)) }

func (d digit) apply(dst []int, x []float64) []int {
	n := 0
	if vectorized && len(x) >= 8 {
		n = len(x) &^ 7
		digitsAVX2(&dst[:n][0], &x[0], n, &d)
	}
	d.applyGo(dst[n:], x[n:])
	return dst[:len(x)]
}

// finish is finishGo without a branch on the values, which an insertion sort would often mispredict. A value moves
// up by one for each smaller one after it, and down for each larger one before it, and all those share its bucket.
func (s *sorter) finish(dst, src tagged) {
	n := len(src.x)
	if !vectorized || n <= smallBucket {
		finishGo(dst, src)
		return
	}
	for from := 0; from < n; from += sortChunk {
		to := min(from+sortChunk, n)
		first := &src.x[from]
		if from == 0 || to+smallBucket > n {
			first = s.pad(src.x, from, to)
		}
		inversionsAVX2(&s.words[0], first, (to-from+7)&^7)
		move(dst.x, src.x[from:to], from, s.words[:])
		if dst.tags != nil {
			move(dst.tags, src.tags[from:to], from, s.words[:])
		}
	}
}

// pad returns the start of a copy of x[from:to] and its neighbours, with infinities for those that do not exist.
func (s *sorter) pad(x []float64, from, to int) *float64 {
	after := s.padded[smallBucket+to-from:]
	for k := range smallBucket {
		s.padded[k], after[k] = math.Inf(-1), math.Inf(1)
	}
	before := min(from, smallBucket)
	copy(s.padded[smallBucket-before:], x[from-before:min(to+smallBucket, len(x))])
	return &s.padded[smallBucket]
}

// move puts src in dst from a place on, with each entry moved by so many more.
//
//go:noinline
func move[T any](dst, src []T, from int, by []int) {
	by = by[:len(src)]
	for i, x := range src {
		dst[from+i+by[i]] = x
	}
}

//go:noescape
func widenAVX2(sums *[3][8]float64, x *float64, n int)

//go:noescape
func digitsAVX2(dst *int, x *float64, n int, d *digit)

//go:noescape
func inversionsAVX2(dst *int, x *float64, n int)
