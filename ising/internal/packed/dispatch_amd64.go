//go:build !purego

package packed

import "github.com/stochastic/stochastic/internal/simd"

func bestInstructions() instructions {
	switch simd.CountingWords() {
	case 1:
		return plainGo
	case 8:
		return avx512
	}
	return avx2
}

func updateLanes(r *run, rule *Rule, streams *strip, s *scratch) {
	switch isa {
	case avx512:
		updateAVX512(r, rule, streams, s)
	case avx2:
		updateAVX2(r, rule, streams, s)
	default:
		updateGo(r, rule, streams, s)
	}
}

func count(r *run, degree int, both bool) (up, broken int) {
	switch {
	case isa == plainGo || r.length <= shortRun:
		return countGo(r, degree, both)
	case isa == avx512:
		return countAVX512(r, degree, both)
	}
	return countAVX2(r, degree, both)
}

func mix(dst *span, b *blend, n int) {
	switch {
	case isa == plainGo || n <= shortRun:
		mixGo(dst, b, n)
	case isa == avx512:
		mixAVX512(dst, b, n)
	default:
		mixAVX2(dst, b, n)
	}
}

//go:noescape
func updateAVX2(r *run, rule *Rule, streams *strip, s *scratch)

//go:noescape
func updateAVX512(r *run, rule *Rule, streams *strip, s *scratch)

//go:noescape
func countAVX2(r *run, degree int, both bool) (up, broken int)

//go:noescape
func countAVX512(r *run, degree int, both bool) (up, broken int)

//go:noescape
func mixAVX2(dst *span, b *blend, n int)

//go:noescape
func mixAVX512(dst *span, b *blend, n int)
