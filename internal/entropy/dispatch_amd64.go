//go:build !purego

package entropy

import "github.com/stochastic/stochastic/internal/simd"

var vectorWords = simd.Words()

func deviances(dst, cells, high, low []float64, f *factors) {
	done := 0
	switch n := len(cells); {
	case vectorWords == 8 && n >= 32: // A shorter row would leave too large a share to plain Go.
		done = n &^ 7
		deviancesAVX512(&dst[0], &cells[0], &high[0], &low[0], f, done)
	case vectorWords > 1 && n >= 4:
		done = n &^ 3
		deviancesAVX2(&dst[0], &cells[0], &high[0], &low[0], f, done)
	}
	deviancesGo(dst[done:], cells[done:], high[done:], low[done:], f)
}

func addTo(high, low, row []float64) {
	for vectorWords > 1 && len(row) >= 4 {
		done := min(len(row)&^3, simd.Batch)
		addToAVX2(&high[0], &low[0], &row[0], done)
		high, low, row = high[done:], low[done:], row[done:]
	}
	addToGo(high, low, row)
}

//go:noescape
func addToAVX2(high, low, row *float64, n int)

//go:noescape
func deviancesAVX2(dst, cells, high, low *float64, factors *factors, n int)

//go:noescape
func deviancesAVX512(dst, cells, high, low *float64, factors *factors, n int)
