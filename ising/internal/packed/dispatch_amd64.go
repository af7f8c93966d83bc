//go:build !purego

package packed

import (
	"golang.org/x/sys/cpu"

	"github.com/stochastic/stochastic/internal/rng"
)

//go:generate go run -C _asm . ..

func bestInstructions() instructions {
	switch x := &cpu.X86; {
	case !x.HasAVX2 || !x.HasBMI1 || !x.HasBMI2 || !x.HasPOPCNT:
		return plainGo
	case x.HasAVX512F && x.HasAVX512DQ && x.HasAVX512VL && x.HasAVX512VPOPCNTDQ:
		return avx512
	}
	return avx2
}

// shortRun is the length up to which a run is not worth a vector kernel.
const shortRun = 2

func decide(r *run, rule *Rule, lanes *rng.Lanes, s *scratch) int {
	switch {
	case isa == plainGo || r.length <= shortRun:
		return decideGo(r, rule, lanes, s)
	case isa == avx512:
		return decideAVX512(r, rule, lanes, s)
	}
	return decideAVX2(r, rule, lanes, s)
}

func count(r *run, degree int) (up, broken int) {
	switch {
	case isa == plainGo || r.length <= shortRun:
		return countGo(r, degree)
	case isa == avx512:
		return countAVX512(r, degree)
	}
	return countAVX2(r, degree)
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
func decideAVX2(r *run, rule *Rule, lanes *rng.Lanes, s *scratch) int

//go:noescape
func decideAVX512(r *run, rule *Rule, lanes *rng.Lanes, s *scratch) int

//go:noescape
func countAVX2(r *run, degree int) (up, broken int)

//go:noescape
func countAVX512(r *run, degree int) (up, broken int)

//go:noescape
func mixAVX2(dst *span, b *blend, n int)

//go:noescape
func mixAVX512(dst *span, b *blend, n int)
