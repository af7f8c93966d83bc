package main

import (
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// plane emits the twin of planeGo in package bitcount, 32 columns at a time.
func (g *generator) plane() {
	lowBits := g.data("lowBits", 4, repeat(0x0101010101010101))
	g.function("plane", "func(dst, block *byte, width, bit int, ceiling uint64, seen *byte)")
	dst, block, width := g.param("dst"), g.param("block"), g.param("width")
	shift, ceiling, ones, seen := g.XMM(), g.YMM(), g.load(lowBits), g.zero()
	g.VMOVQ(g.param("bit"), shift)
	g.VMOVQ(g.param("ceiling"), ceiling.AsX())
	g.VPBROADCASTB(ceiling.AsX(), ceiling)
	left, next := g.scalar(width), g.label("next")

	g.here(next)
	row := g.scalar(block)
	octets := make([]vector, 8) // For each column, a byte holds the bits of eight rows.
	for i := range octets {
		for r := range 8 {
			values := g.apply(g.VPMINUB, ceiling, op.Mem{Base: row})
			g.ADDQ(width, row)
			g.VPOR(values, seen, seen)
			bits := g.and(g.apply(g.VPSRLQ, values, shift), ones)
			if r > 0 {
				bits = g.or(g.apply(g.VPSLLQ, bits, op.U8(uint8(r))), octets[i])
			}
			octets[i] = bits
		}
	}
	// Three rounds of interleaving gather each column's bytes in one word. Vector i then
	// holds columns 2i and 2i+1 in its lower half, and those 16 later in its upper.
	for range 3 {
		var mixed []vector
		for i, a := range octets[:4] {
			mixed = append(mixed, g.apply(g.VPUNPCKLBW, a, octets[i+4]), g.apply(g.VPUNPCKHBW, a, octets[i+4]))
		}
		octets = mixed
	}
	for i, words := range octets {
		g.VMOVDQU(words.AsX(), op.Mem{Base: dst, Disp: 16 * i})
		g.VEXTRACTI128(op.U8(1), words, op.Mem{Base: dst, Disp: 128 + 16*i})
	}
	g.ADDQ(op.U32(256), dst)
	g.ADDQ(op.U8(32), block)
	g.SUBQ(op.U8(32), left)
	g.JGT(next)

	g.move(seen, op.Mem{Base: g.param("seen")})
	g.RET()
}

const overlapsSignature = "func(tile, a, b *byte, words int)"

// overlaps emits the twin of overlapsGo in package bitcount: a row of the tile is one vector.
func (g *generator) overlaps() {
	g.function("overlaps", overlapsSignature)
	tile, count := g.param("tile"), g.counter()
	sums := make([]vector, 8)
	for i := range sums {
		sums[i] = g.load(op.Mem{Base: tile, Disp: 64 * i})
	}
	g.eachWord(func(a, b reg.Register) {
		columns := g.load(op.Mem{Base: b})
		for i, sum := range sums {
			count(sum, g.apply(g.VPANDQ_BCST, columns, op.Mem{Base: a, Disp: 8 * i}))
		}
	})
	for i, sum := range sums {
		g.move(sum, op.Mem{Base: tile, Disp: 64 * i})
	}
	g.RET()
}

// overlapsByNibble is overlaps without a vector population count. It looks up the ones of each
// nibble and adds them in bytes, so it takes at most 31 words.
// Shifted is a, with each word shifted down by a nibble.
func (g *generator) overlapsByNibble() {
	counts := g.data("nibbleCounts", 4, repeat(0x0302020102010100, 0x0403030203020201))
	lowNibbles := g.data("lowNibbles", 4, repeat(0x0f0f0f0f0f0f0f0f))
	g.function("overlaps", "func(tile, a, b *byte, words int, shifted *byte)")
	tile, table := g.param("tile"), g.load(counts)
	for _, half := range []int{0, 32} {
		sums := make([]vector, 8)
		for i := range sums {
			sums[i] = g.vector()
			g.VXORPD(sums[i], sums[i], sums[i])
		}
		shifted := g.param("shifted")
		g.eachWord(func(a, b reg.Register) {
			columns := g.load(op.Mem{Base: b, Disp: half})
			low, high := g.and(columns, lowNibbles), g.and(g.apply(g.VPSRLQ, columns, op.U8(4)), lowNibbles)
			for i, sum := range sums {
				lows := g.apply(g.VPSHUFB, table, g.and(g.broadcast(op.Mem{Base: a, Disp: 8 * i}), low))
				highs := g.apply(g.VPSHUFB, table, g.and(g.broadcast(op.Mem{Base: shifted, Disp: 8 * i}), high))
				g.VPADDB(lows, sum, sum)
				g.VPADDB(highs, sum, sum)
			}
			g.ADDQ(op.U8(64), shifted)
		})
		zero := g.vector()
		g.VXORPD(zero, zero, zero)
		for i, sum := range sums {
			at := op.Mem{Base: tile, Disp: 64*i + half}
			g.VPSADBW(zero, sum, sum)
			g.move(g.apply(g.VPADDQ, sum, at), at)
		}
	}
	g.RET()
}

// eachWord emits a loop along the panels a and b, which are not empty.
func (g *generator) eachWord(body func(a, b reg.Register)) {
	a, b, words, loop := g.param("a"), g.param("b"), g.param("words"), g.label("loop")
	g.here(loop)
	body(a, b)
	g.ADDQ(op.U8(64), a)
	g.ADDQ(op.U8(64), b)
	g.DECQ(words)
	g.JNE(loop)
}

// maskedSums emits the twins of addMaskedGo in package bitcount, for counts and for real weights.
func (g *generator) maskedSums() {
	// These shifts bring the last four bits of a word to the sign bits of the lanes.
	shifts := g.data("lastFourBits", 4, func(i int) uint64 { return uint64(3 - i) })
	g.maskedSum("addMaskedCounts", shifts, g.VPADDQ)
	g.maskedSum("addMaskedWeights", shifts, g.VADDPD)
}

func (g *generator) maskedSum(name string, shifts op.Mem, add func(...op.Op)) {
	g.function(name, "func(sums, a, b, weights *byte, words int)")
	dst, a, b, weights, words := g.param("sums"), g.param("a"), g.param("b"), g.param("weights"), g.param("words")
	var sums [4]vector
	for i := range sums {
		sums[i] = g.load(op.Mem{Base: dst, Disp: 32 * i})
	}
	next := g.label("next")
	g.here(next)
	both := g.apply(g.VPSLLVQ, g.and(g.broadcast(op.Mem{Base: a}), g.broadcast(op.Mem{Base: b})), shifts)
	for i := range 16 {
		mask := g.apply(g.VPSLLQ, both, op.U8(uint8(60-4*i)))
		add(g.loadMasked(op.Mem{Base: weights, Disp: 32 * i}, mask), sums[i%4], sums[i%4])
	}
	g.ADDQ(op.U8(8), a)
	g.ADDQ(op.U8(8), b)
	g.ADDQ(op.U32(8*64), weights)
	g.DECQ(words)
	g.JNE(next)
	for i, sum := range sums {
		g.move(sum, op.Mem{Base: dst, Disp: 32 * i})
	}
	g.RET()
}
