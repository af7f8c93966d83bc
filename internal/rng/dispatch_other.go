//go:build !amd64 || purego

package rng

func words(l *Lanes, dst *[blockWords]uint64) { wordsGo(l, dst) }

func points(z *Ziggurat, dst []float64, words []uint64, shift, scale float64) uint64 {
	return pointsGo(z, dst, words, shift, scale)
}
