//go:build !amd64 || purego

package entropy

func deviances(dst, cells, high, low []float64, f *factors) { deviancesGo(dst, cells, high, low, f) }

func addTo(high, low, row []float64) { addToGo(high, low, row) }
