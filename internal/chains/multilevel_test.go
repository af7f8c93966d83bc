package chains

import (
	"math"
	"testing"
)

// slope is a square grid whose distribution falls by a factor at each step, with rates that span some decades.
func slope(side int, fall, decades float64) *Rates {
	mass := func(i int) float64 { return math.Pow(fall, float64(i%side+i/side)) }
	return newSolved(side*side, mass).grid(source(2), side, 2, decades).rates()
}

// Each case takes over its limit of cycles without the rule that it is named after.
func TestAggregationTakesFewCycles(t *testing.T) {
	line := Collect(nil, 2000, func(add func(i, j int, rate float64)) {
		for i := range 1998 {
			add(i, i+2, 0.1)
			add(i+1, i, 0.3)
		}
		add(1998, 1997, 0.3)
		add(1999, 1998, 0.3)
	})
	for _, c := range []struct {
		name  string
		rates *Rates
		most  int
	}{
		{"groups follow the distribution and span no weak flow", hardChains(900)["wild"]().rates(), 45},
		{"sweeps are damped and coarse levels cycled twice", slope(40, 0.01, 4), 35},
		{"a long fall is not damped", slope(60, 0.01, 8), 100},
		{"a tail is not one group", line, 130},
	} {
		h := newHierarchy(nil, c.rates)
		if _, converged := h.solve(1); !converged || h.cycles > c.most {
			t.Errorf("%s: %d cycles, converged: %t", c.name, h.cycles, converged)
		}
	}
}

// The pass between these wells has a probability of 2⁻¹²⁰⁰, so an iteration in float64 cannot find their shares.
func TestAggregationDoesNotClaimTheSharesOfFarWells(t *testing.T) {
	const n = 801
	height := func(i int) int { return min(i, n+1-i) }
	r := Collect(nil, n, func(add func(i, j int, rate float64)) {
		for i := range n - 2 {
			top := max(height(i), height(i+1), height(i+2))
			for k := range 3 {
				add(i+k, i+(k+1)%3, math.Ldexp(1, 3*(height(i+k)-top)-8))
			}
		}
	})
	h := newHierarchy(nil, r)
	if _, converged := h.solve(1); converged || h.cycles == maxCycles {
		t.Errorf("%d cycles, converged: %t; want an end that is not trusted", h.cycles, converged)
	}
}
