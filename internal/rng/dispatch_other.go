//go:build !amd64 || purego

package rng

func words(l *Lanes, dst *[blockWords]uint64) { wordsGo(l, dst) }

func points(z *Ziggurat, dst []float64, words []uint64, shift, scale float64, open *marks) {
	pointsGo(z, dst, words, 0, shift, scale, open)
}

// vectorWords is the width of the kernels in use.
var vectorWords = 1
