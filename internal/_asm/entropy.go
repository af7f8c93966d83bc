package main

import (
	"math"

	op "github.com/mmcloughlin/avo/operand"
)

// entropy emits the kernels of that package.
func (g *generator) entropy() {
	g.deviances()
	g.addColumns()
}

// deviances emits the twin of the function in package entropy, whose comments explain the steps.
// It takes whole vectors of cells.
func (g *generator) deviances() {
	g.function("deviances", "func(dst, cells, high, low, factors *byte, n int)")
	dst, cells, high, low := g.param("dst"), g.param("cells"), g.param("high"), g.param("low")
	factors, n, i := g.param("factors"), g.param("n"), g.scalar(op.I32(0))
	factor := func(index int) vector { return g.float(op.Mem{Base: factors, Disp: 8 * index}) }
	product := func(x vector, index int) (hi, lo vector) {
		lo = factor(index)
		hi = g.mul(x, lo)
		g.VFMSUB213PD(hi, x, lo)
		g.VFMADD231PD(factor(index+1), x, lo)
		return hi, lo
	}
	start := func() [5]vector {
		cell := g.load(op.Mem{Base: cells, Index: i, Scale: 8})
		a, aLow := product(cell, 0)
		m, mLow := product(g.load(op.Mem{Base: high, Index: i, Scale: 8}), 2)
		g.VFMADD231PD(op.Mem{Base: low, Index: i, Scale: 8}, factor(2), mLow)
		shift := g.and(g.apply(g.VPADDQ, g.apply(g.VPSUBQ, m, a), g.pattern(1<<51)), g.pattern(0xfff<<52))
		rest := g.keep(g.sub(mLow, aLow), g.whereZero(shift))
		scaled := g.apply(g.VPADDQ, a, shift)
		s := g.apply(g.VDIVPD, g.add(g.sub(m, scaled), rest), g.add(m, scaled))
		excess := g.add(g.sub(m, a), rest)
		return [5]vector{a, m, shift, s, excess}
	}
	// finish completes the vector of cells before i.
	finish := func(started [5]vector) {
		a, m, shift, s, excess := started[0], started[1], started[2], started[3], started[4]
		biased := g.apply(g.VPSRLQ, g.xor(shift, g.pattern(signBit)), op.U8(52))
		k := g.sub(g.or(biased, g.constant(0x1p52)), g.constant(0x1p52+2048))
		g.VFMADD132PD(g.constant(math.Ln2), g.add(s, s), k)
		g.VFNMADD213PD(excess, a, k)
		head := g.choose(k, g.mul(s, excess), g.whereZero(shift))

		square := g.mul(s, s)
		fourth := g.mul(square, square)
		var halves [2]vector
		for odd := range halves {
			halves[odd] = g.load(g.constant(2 / float64(19+2*odd)))
			for term := 15 + 2*odd; term >= 3; term -= 4 {
				g.VFMADD213PD(g.constant(2/float64(term)), fourth, halves[odd])
			}
		}
		g.VFMADD231PD(halves[1], square, halves[0])
		g.VFNMADD231PD(g.mul(g.mul(a, s), square), halves[0], head)

		tiny := g.where(g.smaller(a, m), less, g.constant(1e-250))
		empty := g.where(g.load(op.Mem{Base: cells, Index: i, Scale: 8, Disp: -8 * g.words}), atMost, g.zero())
		g.move(g.choose(g.spoil(head, tiny), m, empty), op.Mem{Base: dst, Index: i, Scale: 8, Disp: -8 * g.words})
	}
	// One chain from the loads to the store is too long for the CPU to overlap, so each round starts the next cells.
	started, loop, last := start(), g.label("loop"), g.label("last")
	g.here(loop)
	g.ADDQ(op.U8(uint8(g.words)), i)
	g.CMPQ(i, n)
	g.JGE(last)
	next := start()
	finish(started)
	for v := range next {
		g.move(next[v], started[v])
	}
	g.JMP(loop)
	g.here(last)
	finish(started)
	g.RET()
}

// addColumns emits the twin of addToGo in package entropy. It takes a multiple of four cells.
func (g *generator) addColumns() {
	g.function("addTo", "func(high, low, row *byte, n int)")
	high, low, row, n, i := g.param("high"), g.param("low"), g.param("row"), g.param("n"), g.scalar(op.I32(0))
	highs, lows := op.Mem{Base: high, Index: i, Scale: 8}, op.Mem{Base: low, Index: i, Scale: 8}
	loop := g.label("loop")
	g.here(loop)
	before, x := g.load(highs), g.load(op.Mem{Base: row, Index: i, Scale: 8})
	sum := g.add(before, x)
	added := g.sub(sum, before)
	g.move(g.add(g.add(g.sub(before, g.sub(sum, added)), g.sub(x, added)), lows), lows)
	g.move(sum, highs)
	g.ADDQ(op.U8(4), i)
	g.CMPQ(i, n)
	g.JLT(loop)
	g.RET()
}

// narrowWords emits a kernel that keeps the low byte of each of a multiple of 16 words, and returns the bitwise
// or of the words. The bytes are meaningless unless that fits a byte.
func (g *generator) narrowWords() {
	// Packing leaves pairs of bytes in the order of their vectors, with the upper halves of the vectors last.
	g.function("narrow", "func(dst, words *byte, n int) (all uint64)")
	dst, words, n := g.param("dst"), g.param("words"), g.param("n")
	const ahead = 2048 // bytes: the next block of the caller, which then arrives while this one is counted
	all, loop := g.zero(), g.label("loop")
	g.here(loop)
	var x [4]vector
	for v := range x {
		x[v] = g.load(op.Mem{Base: words, Disp: 32 * v})
	}
	g.PREFETCHT0(op.Mem{Base: words, Disp: ahead})
	g.PREFETCHT0(op.Mem{Base: words, Disp: ahead + 64})
	g.VPOR(g.or(g.or(x[0], x[1]), g.or(x[2], x[3])), all, all)
	pack := func(a, b vector) vector { return g.apply(g.VPACKUSDW, a, b) }
	pairs := pack(pack(x[0], x[1]), pack(x[2], x[3]))
	lower, upper := g.apply(g.VPACKUSWB, pairs, pairs), g.vector()
	g.VEXTRACTI128(op.U8(1), lower, upper.AsX())
	g.VPUNPCKLWD(upper.AsX(), lower.AsX(), lower.AsX())
	g.VMOVDQU(lower.AsX(), op.Mem{Base: dst})
	g.ADDQ(op.U8(16), dst)
	g.ADDQ(op.U32(128), words)
	g.SUBQ(op.U8(16), n)
	g.JGT(loop)
	slot := g.park(all)
	result := g.scalar(slot)
	for i := 1; i < 4; i++ {
		g.ORQ(slot.Offset(8*i), result)
	}
	g.Store(result, g.ReturnIndex(0))
	g.RET()
}
