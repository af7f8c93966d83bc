package packed

import (
	"math/bits"

	"github.com/stochastic/stochastic/internal/rng"
)

// shortRun is the length up to which a run is not worth a vector.
const shortRun = 2

// updateGo gives every spin of r its next value. Word i draws from lane i mod 16,
// and lanes that the last words do not reach advance all the same.
func updateGo(r *run, rule *Rule, streams *strip, s *scratch) {
	classify(r, rule, s)
	lanes, draws := &streams.Lanes, uint64(ceilDiv(r.length, rng.LaneCount)*rounds)
	for lane := range rng.LaneCount {
		stream := lanes.Lane(lane)
		for i := lane; i < r.length; i += rng.LaneCount {
			s.draw(uint(i)%maxRun, rule, &stream)
		}
		for stream.Counter != lanes.Counter+draws {
			stream, _ = stream.Next()
		}
		lanes.Set(lane, stream)
	}
	lanes.Counter += draws
	finish(r, rule, &streams.Single, s)
}

// updateShort is updateGo with one stream in place of the lanes.
func updateShort(r *run, rule *Rule, streams *strip, s *scratch) {
	classify(r, rule, s)
	for i := range uint(r.length) {
		s.draw(i%maxRun, rule, &streams.Single)
	}
	finish(r, rule, &streams.Single, s)
}

// classify sets the class planes of r, points its spins the favoured way, and
// marks as open those that may defy it.
func classify(r *run, rule *Rule, s *scratch) {
	n, near, planes := min(r.length, maxRun), r.near, &s.classes
	if r.signs[0] != nil {
		for k, signs := range r.signs[:rule.degree] {
			for i := range n {
				planes[k].words[i] = near[k][i] ^ signs[i]
			}
			near[k] = &planes[k].words
		}
	}

	// Sort the neighbours, so that plane k has a 1 where more than k are up.
	for i := range n {
		a, b, c, d := near[0][i], near[1][i], near[2][i], near[3][i]
		a, b, c, d = a|b, a&b, c|d, c&d
		a, c, b, d = a|c, a&c, b|d, b&d
		planes[0].words[i], planes[1].words[i], planes[2].words[i], planes[3].words[i] = a, b|c, b&c, d
	}
	for k := 4; k < rule.degree; k++ {
		for i := range n {
			x := near[k][i]
			for j := range k {
				planes[j].words[i], x = planes[j].words[i]|x, planes[j].words[i]&x
			}
			planes[k].words[i] = x
		}
	}

	spins, threshold := r.spins, &planes[rule.threshold].words
	for i := range n {
		favoured := threshold[i]&rule.varies ^ rule.reversed
		s.open.words[i] = r.active &^ ((spins[i] ^ favoured) & rule.metropolis)
		spins[i] = favoured & r.active
	}
	if rule.symmetric() {
		for k := range rule.planes {
			plane, mirror := &planes[k].words, &planes[rule.degree-1-k].words
			for i := range n {
				plane[i] ^= mirror[i]
			}
		}
	}
}

// draw runs the rounds of [Rule] on word i. It sets the open spins that defy their
// neighbours in s.defy, and leaves open those that draw no 1.
func (s *scratch) draw(i uint, rule *Rule, stream *rng.SFC64) {
	t, a, b := &s.table, s.classes[0].words[i], s.classes[1].words[i]
	t[2*tableWidth], t[4*tableWidth], t[6*tableWidth] = a, b, a^b
	t[3*tableWidth], t[5*tableWidth], t[7*tableWidth] = ^a, ^b, ^(a ^ b)
	g, defy, open := *stream, t[rule.changes[0][0]], ^uint64(0)
	var random uint64
	if rule.planes == 2 {
		for k := 1; k <= rounds; k++ {
			g, random = g.Next()
			defy, open = defy&^random^t[rule.changes[k][0]], open&^random
		}
	} else {
		c, d, e, f := s.classes[2].words[i], s.classes[3].words[i], s.classes[4].words[i], s.classes[5].words[i]
		t[9*tableWidth], t[10*tableWidth], t[11*tableWidth] = c, d, c^d
		t[13*tableWidth], t[14*tableWidth], t[15*tableWidth] = e, f, e^f
		defy ^= t[rule.changes[0][1]] ^ t[rule.changes[0][2]]
		for k := 1; k <= rounds; k++ {
			g, random = g.Next()
			change := &rule.changes[k]
			defy, open = defy&^random^t[change[0]]^t[change[1]]^t[change[2]], open&^random
		}
	}
	*stream = g
	s.defy.words[i] = defy & s.open.words[i]
	s.open.words[i] &= open
}

// finish turns the spins that defy, and settles the open ones, one at a time.
func finish(r *run, rule *Rule, stream *rng.SFC64, s *scratch) {
	spins, late := r.spins, uint(0)
	for i := range min(r.length, maxRun) {
		spins[i] ^= s.defy.words[i]
		s.late[late%maxRun] = uint16(i)
		if s.open.words[i] != 0 {
			late++
		}
	}
	for _, i := range s.late[:late] {
		for open := s.open.words[i]; open != 0; open &= open - 1 {
			bit, class := bits.TrailingZeros64(open)&63, uint64(0)
			for k := range rule.planes {
				class += s.classes[k].words[i] >> bit & 1
			}
			spins[i] ^= (stream.Uint64()>>1 - rule.rest[class]) >> 63 << bit
		}
	}
}

// countGo returns the up spins of r, and the broken bonds that lead ahead from them.
// With both, it adds the bonds behind, and the up spins next along the row.
func countGo(r *run, degree int, both bool) (up, broken int) {
	n, step := min(r.length, maxRun), 2
	spins, active := r.spins[:n], r.active
	for _, w := range spins {
		up += bits.OnesCount64(w)
	}
	if both {
		step = 1
		for _, w := range r.near[0][:n] {
			up += bits.OnesCount64(w)
		}
	}
	for k := 0; k < degree; k += step {
		near, signs := r.near[k][:n], noSigns[:n]
		if r.signs[0] != nil {
			signs = r.signs[k][:n]
		}
		for i, w := range spins {
			broken += bits.OnesCount64((w ^ near[i] ^ signs[i]) & active)
		}
	}
	return up, broken
}

var noSigns span

// mixGo writes the first n words of b to dst.
func mixGo(dst *span, b *blend, n int) {
	for i := range min(n, maxRun) {
		dst[i] = bits.RotateLeft64(b.a[i], b.turnA)&b.maskA | bits.RotateLeft64(b.b[i], b.turnB)&b.maskB
	}
}
