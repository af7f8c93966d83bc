//go:build !purego

package rng

import "golang.org/x/sys/cpu"

// vectorWords is the width of the kernels in use, or 1 for plain Go. Tests lower it.
var vectorWords = func() int {
	switch x := &cpu.X86; {
	case !x.HasAVX2:
		return 1
	case x.HasAVX512F && x.HasAVX512DQ:
		return 8
	}
	return 4
}()

func words(l *Lanes, dst *[blockWords]uint64) {
	switch vectorWords {
	case 8:
		wordsAVX512(l, dst)
	case 4:
		wordsAVX2(l, dst)
	default:
		wordsGo(l, dst)
	}
}

func points(z *Ziggurat, dst []float64, words []uint64, shift, scale float64, open *marks) {
	n := len(words) &^ 7
	switch {
	case n == 0 || vectorWords == 1:
		n = 0
	case vectorWords == 4:
		pointsAVX2(z, &dst[:n][0], &words[0], n, shift, scale, z.span(), open)
	default:
		pointsAVX512(z, &dst[:n][0], &words[0], n, shift, scale, z.span(), open)
	}
	if n < len(words) {
		pointsGo(z, dst, words, n, shift, scale, open)
	}
}

//go:noescape
func pointsAVX2(z *Ziggurat, dst *float64, words *uint64, n int, shift, scale, span float64, open *marks)

//go:noescape
func pointsAVX512(z *Ziggurat, dst *float64, words *uint64, n int, shift, scale, span float64, open *marks)

//go:noescape
func wordsAVX2(l *Lanes, dst *[blockWords]uint64)

//go:noescape
func wordsAVX512(l *Lanes, dst *[blockWords]uint64)
