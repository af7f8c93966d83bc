//go:build !amd64 || purego

package packed

import "github.com/stochastic/stochastic/internal/rng"

func bestInstructions() instructions { return plainGo }

func decide(r *run, rule *Rule, lanes *rng.Lanes, s *scratch) int { return decideGo(r, rule, lanes, s) }

func count(r *run, degree int) (up, broken int) { return countGo(r, degree) }

func mix(dst *span, b *blend, n int) { mixGo(dst, b, n) }
