//go:build !amd64 || purego

package packed

func bestInstructions() instructions { return plainGo }

func updateLanes(r *run, rule *Rule, streams *stripStreams, s *scratch) {
	updateGo(r, rule, streams, s)
}

func count(r *run, degree int) (up, broken int) { return countGo(r, degree) }

func mix(dst *span, b *blend, n int) { mixGo(dst, b, n) }
