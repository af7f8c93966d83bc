package main

import (
	"math"

	op "github.com/mmcloughlin/avo/operand"
)

// sorting emits the kernels of the radix sort in package vec. Each takes n floats, a positive multiple of 8.
func (g *generator) sorting() {
	g.function("widen", "func(sums, x *byte, n int)")
	g.eachLine(3, 2048, func(x vector, rows []vector) {
		g.VMINPD(rows[0], x, rows[0])
		g.VMAXPD(rows[1], x, rows[1])
		g.VPOR(g.compare(x, unordered, x), rows[2], rows[2])
	})
	g.digits()
	g.inversions()
}

// digits emits the twin of digit.of.
func (g *generator) digits() {
	g.function("digits", "func(dst, x *byte, n int, d *byte)")
	dst, x, n, d := g.param("dst"), g.param("x"), g.param("n"), g.param("d")
	least, shift := g.broadcast(field(d, "digit_least")), g.broadcast(field(d, "digit_shift"))
	zero, magnitude := g.zero(), g.load(g.pattern(math.MaxInt64))
	loop := g.label("loop")
	g.here(loop)
	g.PREFETCHT0(op.Mem{Base: x, Disp: 2048})
	for half := range 2 {
		bits, sign, digit := g.load(op.Mem{Base: x, Disp: 32 * half}), g.vector(), g.vector()
		g.VPCMPGTQ(bits, zero, sign)
		key := g.apply(g.VPSUBQ, g.xor(g.and(bits, magnitude), sign), sign)
		g.VPSRLVQ(shift, g.apply(g.VPSUBQ, key, least), digit)
		g.move(digit, op.Mem{Base: dst, Disp: 32 * half})
	}
	g.ADDQ(op.U8(64), x)
	g.ADDQ(op.U8(64), dst)
	g.SUBQ(op.U8(8), n)
	g.JGT(loop)
	g.RET()
}

// inversions emits the count, for each float, of the smaller ones among the next seven less the larger ones among
// the last seven.
func (g *generator) inversions() {
	const reach, greater = 7, op.U8(14)
	g.function("inversions", "func(dst, x *byte, n int)")
	dst, x, n := g.param("dst"), g.param("x"), g.param("n")
	loop := g.label("loop")
	g.here(loop)
	own := g.load(op.Mem{Base: x})
	var before, after vector
	for k := 1; k <= reach; k++ { // A comparison that holds gives −1.
		larger := g.compare(own, less, op.Mem{Base: x, Disp: -8 * k})
		smaller := g.compare(own, greater, op.Mem{Base: x, Disp: 8 * k})
		if k > 1 {
			larger, smaller = g.apply(g.VPADDQ, larger, before), g.apply(g.VPADDQ, smaller, after)
		}
		before, after = larger, smaller
	}
	g.move(g.apply(g.VPSUBQ, before, after), op.Mem{Base: dst})
	g.ADDQ(op.U8(32), x)
	g.ADDQ(op.U8(32), dst)
	g.SUBQ(op.U8(4), n)
	g.JGT(loop)
	g.RET()
}
