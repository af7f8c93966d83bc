//go:build !amd64 || purego

package bitcount

var vectorWords = 1

func plane(dst []uint64, block []byte, bit int, ceiling byte) byte {
	return planeGo(dst, block, bit, ceiling)
}

func overlaps(t *tile, a, _, b []line) { overlapsGo(t, a, b) }

func addMasked[W int64 | float64](_ *[16]W, _, _ []uint64, _ []W) (words int) { return 0 }
