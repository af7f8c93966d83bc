//go:build !amd64 || purego

package packed

func bestInstructions() instructions { return plainGo }

func updateLanes(r *run, rule *Rule, streams *strip, s *scratch) {
	updateGo(r, rule, streams, s)
}

func count(r *run, degree int, both bool) (up, broken int) { return countGo(r, degree, both) }

func mix(dst *span, b *blend, n int) { mixGo(dst, b, n) }
