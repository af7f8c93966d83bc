package packed

import (
	"math/bits"

	"github.com/stochastic/stochastic/internal/rng"
)

// update gives every spin of r its next value.
func update(r *run, rule *Rule, streams *Streams, s *scratch) {
	late := decide(r, rule, &streams.Lanes, s)
	if late > 0 {
		settle(r.spins, rule, &streams.Late, s, s.late[:late])
	}
}

// decideGo runs the rounds of [Rule] on r, with word i drawing from lane i mod 16.
// A spin that stays unsettled is left in its favoured direction. It fills in
// s.open, s.classes and s.late, and returns the length of s.late.
func decideGo(r *run, rule *Rule, lanes *rng.Lanes, s *scratch) int {
	var table [tableSize]uint64
	table[1] = ^uint64(0)
	entry := func(offset uint32) uint64 { return table[offset/entryBytes%tableSize] }
	late := 0
	for i := range min(r.length, maxRun) {
		a, b, c, d := r.near[0][i], r.near[1][i], r.near[2][i], r.near[3][i]
		var e, f uint64
		if rule.degree == 6 {
			e, f = r.near[4][i], r.near[5][i]
		}
		if r.signs[0] != nil {
			a, b, c, d = a^r.signs[0][i], b^r.signs[1][i], c^r.signs[2][i], d^r.signs[3][i]
			if rule.degree == 6 {
				e, f = e^r.signs[4][i], f^r.signs[5][i]
			}
		}

		// Sort the neighbours, so that the k-th has a 1 where more than k are up.
		a, b, c, d = a|b, a&b, c|d, c&d
		a, c, b, d = a|c, a&c, b|d, b&d
		b, c = b|c, b&c
		var favoured uint64
		if rule.degree == 6 {
			e, f = e|f, e&f
			a, b, c, d, e, f = a|e, b|a&e|f, c|b&e|a&f, d|c&e|b&f, d&e|c&f, d&f
			if rule.symmetric() {
				favoured, a, b, c = d^rule.reversed, a^f, b^e, c^d
			}
		} else if rule.symmetric() {
			favoured, a, b = c^rule.reversed, a^d, b^c
		}
		s.classes[0].words[i], s.classes[1].words[i] = a, b
		table[2], table[3], table[4], table[5], table[6], table[7] = a, ^a, b, ^b, a^b, ^(a ^ b)

		stream := lanes.Lane(i % rng.LaneCount)
		var defy, settled, random uint64
		if rule.planes == 2 {
			defy = entry(rule.changes[0][0])
			for k := 1; k <= rounds; k++ {
				stream, random = stream.Next()
				defy, settled = defy&^random^entry(rule.changes[k][0]), settled|random
			}
		} else {
			s.classes[2].words[i], s.classes[3].words[i], s.classes[4].words[i], s.classes[5].words[i] = c, d, e, f
			table[9], table[10], table[11], table[13], table[14], table[15] = c, d, c^d, e, f, e^f
			entries := func(l *lookup) uint64 { return entry(l[0]) ^ entry(l[1]) ^ entry(l[2]) }
			if !rule.symmetric() {
				favoured = entries(&rule.favoured)
			}
			defy = entries(&rule.changes[0])
			for k := 1; k <= rounds; k++ {
				stream, random = stream.Next()
				defy, settled = defy&^random^entries(&rule.changes[k]), settled|random
			}
		}
		lanes.Set(i%rng.LaneCount, stream)

		free := r.active &^ ((r.spins[i] ^ favoured) & rule.metropolis)
		r.spins[i] = favoured&r.active ^ defy&free
		open := free &^ settled
		s.open.words[i], s.late[late%maxRun] = open, uint16(i)
		if open != 0 {
			late++
		}
	}
	return late
}

// settle decides the spins that the rounds left open, one at a time.
func settle(spins *span, rule *Rule, stream *rng.SFC64, s *scratch, late []uint16) {
	g := *stream
	for _, i := range late {
		i %= maxRun
		for open := s.open.words[i]; open != 0; open &= open - 1 {
			bit := bits.TrailingZeros64(open) & 63
			class := s.classes[0].words[i]>>bit&1 + s.classes[1].words[i]>>bit&1
			for k := 2; k < rule.planes; k++ {
				class += s.classes[k].words[i] >> bit & 1
			}
			var random uint64
			g, random = g.Next()
			spins[i] ^= (random>>1 - rule.rest[class&7]) >> 63 << bit
		}
	}
	*stream = g
}

// countGo returns the up spins of r, and the broken bonds that lead ahead from them.
func countGo(r *run, degree int) (up, broken int) {
	n := min(r.length, maxRun)
	spins := r.spins[:n]
	for _, w := range spins {
		up += bits.OnesCount64(w)
	}
	for k := 0; k < degree; k += 2 {
		near := r.near[k][:n]
		if r.signs[0] == nil {
			for i, w := range spins {
				broken += bits.OnesCount64(w ^ near[i])
			}
			continue
		}
		signs := r.signs[k][:n]
		for i, w := range spins {
			broken += bits.OnesCount64(w ^ near[i] ^ signs[i])
		}
	}
	return up, broken
}

// mixGo writes the first n words of b to dst.
func mixGo(dst *span, b *blend, n int) {
	for i := range min(n, maxRun) {
		dst[i] = bits.RotateLeft64(b.a[i], b.turnA)&b.maskA | bits.RotateLeft64(b.b[i], b.turnB)&b.maskB
	}
}
