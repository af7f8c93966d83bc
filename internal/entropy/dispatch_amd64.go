//go:build !purego

package entropy

import "github.com/stochastic/stochastic/internal/simd"

var vectorized = simd.Words() > 1

func deviances(dst, cells, high, low []float64, f *factors) {
	done := 0
	if vectorized && len(cells) >= 4 {
		done = len(cells) &^ 3
		deviancesAVX2(&dst[0], &cells[0], &high[0], &low[0], f, done)
	}
	deviancesGo(dst[done:], cells[done:], high[done:], low[done:], f)
}

func addTo(high, low, row []float64) {
	for vectorized && len(row) >= 4 {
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
