//go:build !purego

package rng

import "golang.org/x/sys/cpu"

func words(l *Lanes, dst *[blockWords]uint64) {
	if cpu.X86.HasAVX2 {
		wordsAVX2(l, dst)
	} else {
		wordsGo(l, dst)
	}
}

func points(z *Ziggurat, dst []float64, words []uint64, shift, scale float64) uint64 {
	if cpu.X86.HasAVX2 && len(words) == group {
		return pointsAVX2(z, (*[group]float64)(dst), (*[group]uint64)(words), shift, scale)
	}
	return pointsGo(z, dst, words, shift, scale)
}

//go:noescape
func pointsAVX2(z *Ziggurat, dst *[group]float64, words *[group]uint64, shift, scale float64) (open uint64)

//go:noescape
func wordsAVX2(l *Lanes, dst *[blockWords]uint64)
