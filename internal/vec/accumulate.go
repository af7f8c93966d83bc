package vec

// Accumulate adds c·x to the start of dst. Unlike [AddScaled] it is inlined, which suits short vectors.
func Accumulate(dst []float64, c float64, x []float64) {
	dst = dst[:len(x)]
	for i, entry := range x {
		dst[i] += c * entry
	}
}
