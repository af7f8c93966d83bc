package ising

import (
	"math"
	"slices"

	"github.com/stochastic/stochastic/internal/rng"
)

// stirPeriod is the number of samples from one stir by clusters to the next.
const stirPeriod = 8

// maxStirredStrip limits the packed lattices that are also held as a graph, to be stirred.
const maxStirredStrip = 1 << 24

// stirrer mixes sweeps of a second kind into a measurement, to cross the barriers
// that the sampler's own update cannot. It keeps no state from one to the next.
type stirrer struct {
	update Update
	period int64
	engine engine // nil until the first stir
}

// newStirrer returns what a measurement by s needs, which may be nil.
//
// Single flips cannot turn a strongly bound group of spins, and clusters can. Where
// there is frustration the clusters grow too large, and single flips do better.
func newStirrer(s *Sampler) *stirrer {
	switch m := s.model; {
	case m.hot(s.beta):
		return nil
	case s.update == Wolff || s.update == SwendsenWang:
		if s.frustrated() {
			return &stirrer{update: Gibbs, period: 1}
		}
		return nil
	case !m.isPacked(s.update) || m.grid.walled(s.beta) && m.spins <= maxStirredStrip:
		return &stirrer{update: SwendsenWang, period: stirPeriod}
	}
	return nil
}

// stir gives the spins of s a sweep, if one is due after so many samples.
func (st *stirrer) stir(s *Sampler, samples int64) {
	if st == nil || (samples+1)%st.period != 0 {
		return
	}
	if st.engine == nil {
		st.engine = newEngine(s.model, st.update, rng.Key{})
		st.engine.SetBeta(s.beta)
	}
	st.engine.Words(func(w *uint64) { *w = s.mirror.Uint64() })
	st.engine.SetBits(s.bits())
	st.engine.Sweep(nil, true)
	st.engine.Bits(s.buffer)
	s.engine.SetBits(s.buffer)
}

// hot reports whether single flips are sure to mix fast, by Dobrushin's condition.
func (m *Model) hot(beta float64) bool { return times(beta, m.steepest) < 2 }

// walled reports whether g is a uniform strip that domain walls cut across often
// enough to matter, though they cost too much for single flips to make them.
func (g *grid) walled(beta float64) bool {
	sides := slices.Sorted(slices.Values(g.dims))
	length, width := sides[len(sides)-1], sides[len(sides)-2]
	if g.negated != nil || length < 2*width {
		return false
	}
	critical := CriticalBeta
	if len(sides) == 3 {
		critical = 0.2216546
	}
	// The tension of a wall is at least about 2(βJ − critical), and two walls cross the strip.
	pairCost := func(j float64) float64 { return 4 * (times(beta, j) - critical) * float64(g.stride(-1)/length) }
	j := math.Abs(g.coupling)
	weakened := j
	if g.coupling < 0 { // A field works against staggered order.
		weakened -= math.Abs(g.field) / float64(2*len(sides))
	}
	const easy, unseen = 2, 21 // 1 in e²¹ is 1 in 10⁹
	return weakened > 0 && pairCost(j) > easy && pairCost(weakened) < unseen+2*math.Log(float64(length))
}
