//go:build !purego

package bitcount

import "github.com/stochastic/stochastic/internal/simd"

// vectorWords is the width of the kernels in use, or 1 for plain Go. Tests lower it.
var vectorWords = simd.CountingWords()

func plane(dst []uint64, block []byte, bit int, ceiling byte) byte {
	if vectorWords == 1 {
		return planeGo(dst, block, bit, ceiling)
	}
	var seen [4]uint64
	planeAVX2(&dst[0], &block[:64*len(dst)][0], len(dst), bit, uint64(ceiling), &seen)
	return orBytes(seen[0] | seen[1] | seen[2] | seen[3])
}

// overlaps is overlapsGo. Shifted comes from appendShifted for a.
func overlaps(t *tile, a, shifted, b []line) {
	b = b[:len(a)]
	switch vectorWords {
	case 1:
		overlapsGo(t, a, b)
	case 4:
		const most = 31
		for w := 0; w < len(a); w += most {
			overlapsAVX2(t, &a[w], &b[w], min(most, len(a)-w), &shifted[:len(a)][w])
		}
	default:
		overlapsAVX512(t, &a[0], &b[0], len(a))
	}
}

// addMasked is addMaskedGo for as many whole words as it returns.
func addMasked[W int64 | float64](sums *[16]W, a, b []uint64, weights []W) (words int) {
	words = len(weights) / 64
	if vectorWords == 1 || words == 0 {
		return 0
	}
	switch first := any(&weights[0]).(type) {
	case *int64:
		addMaskedCountsAVX2(any(sums).(*[16]int64), &a[:words][0], &b[:words][0], first, words)
	case *float64:
		addMaskedWeightsAVX2(any(sums).(*[16]float64), &a[:words][0], &b[:words][0], first, words)
	}
	return words
}

//go:noescape
func addMaskedCountsAVX2(sums *[16]int64, a, b *uint64, weights *int64, words int)

//go:noescape
func addMaskedWeightsAVX2(sums *[16]float64, a, b *uint64, weights *float64, words int)

//go:noescape
func planeAVX2(dst *uint64, block *byte, width, bit int, ceiling uint64, seen *[4]uint64)

//go:noescape
func overlapsAVX2(tile *tile, a, b *line, words int, shifted *line)

//go:noescape
func overlapsAVX512(tile *tile, a, b *line, words int)
