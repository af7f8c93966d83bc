package main

import (
	"math"

	op "github.com/mmcloughlin/avo/operand"
)

// This file emits the twins of the elementary functions in package vec, whose comments explain the steps.
// No kernel branches on its data. Each works on several vectors at once, to hide the latency of its polynomial.

const (
	ln2High  = 0x1.62e42feep-1
	ln2Low   = math.Ln2 - ln2High
	rounder  = 0x1.8p52 + 2*1023
	rootHalf = 0x3fe6a09e667f3bcd
	signBit  = 1 << 63
)

// input loads one of the vectors that a kernel is working on.
type input func() vector

func (g *generator) elementary() {
	g.declareTails()
	g.elementwise("exp", 6, g.exp)
	g.elementwise("expm1", 4, g.expm1)
	g.elementwise("log", 4, g.log)
	g.elementwise("log1p", 4, g.log1p)
	if !g.wide() { // Its time goes to loading coefficients, which wider vectors would not shorten.
		g.elementwise("erfc", 4, g.erfc)
	}
}

// elementwise emits a kernel that applies f to n floats: so many vectors at a time, and then the rest.
func (g *generator) elementwise(name string, vectors int, f func([]input) []vector) {
	g.function(name, "func(dst, x *byte, n int)")
	g.Attributes(0) // The frame is too large to skip the check of the stack.
	dst, x, n := g.param("dst"), g.param("x"), g.param("n")
	for _, count := range []int{vectors, 1} {
		loop, done := g.label("loop"), g.label("done")
		g.here(loop)
		g.CMPQ(n, op.U8(uint8(g.words*count)))
		g.JLT(done)
		inputs := make([]input, count)
		for v := range inputs {
			inputs[v] = func() vector { return g.load(op.Mem{Base: x, Disp: 8 * g.words * v}) }
		}
		for v, y := range f(inputs) {
			g.move(y, op.Mem{Base: dst, Disp: 8 * g.words * v})
		}
		g.ADDQ(op.U32(uint32(8*g.words*count)), x)
		g.ADDQ(op.U32(uint32(8*g.words*count)), dst)
		g.SUBQ(op.U8(uint8(g.words*count)), n)
		g.JMP(loop)
		g.here(done)
	}
	end := g.label("end")
	g.TESTQ(n, n)
	g.JEQ(end)
	mask := g.tail(n, 0)
	y := f([]input{func() vector { return g.loadMasked(op.Mem{Base: x}, mask) }})
	g.storeMasked(y[0], mask, op.Mem{Base: dst})
	g.here(end)
	g.RET()
}

// horner returns the polynomial whose coefficients are in a Go array of some length, at each vector.
func (g *generator) horner(array string, length int, xs []vector) []vector {
	term := func(i int) vector { return g.float(op.NewDataAddr(op.Symbol{Name: "·" + array}, 8*i)) }
	sums := make([]vector, len(xs))
	for v := range sums {
		sums[v] = term(0)
	}
	for i := 1; i < length; i++ {
		c := term(i)
		for v, x := range xs {
			g.VFMADD213PD(c, x, sums[v])
		}
	}
	return sums
}

// rounded returns x/ln 2 + rounder.
func (g *generator) rounded(x vector) vector {
	t := g.load(g.constant(rounder))
	g.VFMADD231PD(g.constant(math.Log2E), x, t)
	return t
}

func (g *generator) scaledExp(rs []vector, ts []op.Op) []vector {
	ys := g.horner("expTerms", 12, rs)
	for v, y := range ys {
		t := g.load(ts[v])
		half := g.apply(g.VPSRLQ, t, op.U8(1))
		y = g.mul(y, g.apply(g.VPSLLQ, half, op.U8(52)))
		ys[v] = g.mul(y, g.apply(g.VPSLLQ, g.apply(g.VPSUBQ, t, half), op.U8(52)))
	}
	return ys
}

func (g *generator) exp(inputs []input) []vector {
	rs, ts := make([]vector, len(inputs)), make([]op.Op, len(inputs))
	for v, load := range inputs {
		x := load()
		counts := g.where(x, notLess, g.constant(-746))
		r := g.smaller(g.load(g.constant(710)), g.keep(x, counts)) // NaN passes through.
		t := g.rounded(r)
		k := g.sub(t, g.constant(rounder))
		g.VFNMADD231PD(g.constant(ln2High), k, r)
		g.VFNMADD231PD(g.constant(ln2Low), k, r)
		rs[v], ts[v] = r, g.aside(g.keep(t, counts))
	}
	return g.scaledExp(rs, ts)
}

func (g *generator) expm1(inputs []input) []vector {
	n := len(inputs)
	rs, highs, lows, halves := make([]vector, n), make([]op.Op, n), make([]op.Op, n), make([]vector, n)
	for v, load := range inputs {
		high := g.larger(g.load(g.constant(-40)), g.smaller(g.load(g.constant(710)), load())) // NaN passes through.
		t := g.rounded(high)
		k := g.sub(t, g.constant(rounder))
		g.VFNMADD231PD(g.constant(ln2High), k, high)
		low := g.mul(k, g.constant(-ln2Low))
		rs[v], highs[v], lows[v] = g.add(high, low), g.aside(high), g.aside(low)
		halves[v] = g.apply(g.VPSLLQ, g.apply(g.VPSUBQ, t, g.pattern(1024)), op.U8(52))
	}
	ys := g.horner("expTerms", 10, rs)
	for v, y := range ys {
		g.VFMADD213PD(lows[v], g.mul(rs[v], rs[v]), y)
		y = g.add(y, highs[v])
		g.VFMADD213PD(g.sub(halves[v], g.constant(0.5)), halves[v], y)
		ys[v] = g.or(g.add(y, y), g.and(inputs[v](), g.pattern(signBit)))
	}
	return ys
}

// split returns the k and m of x = 2ᵏ·m, with √½ ≤ m < √2. Where the logarithm of x is not finite, k or m is not.
// The flag says whether x may be subnormal.
func (g *generator) split(x vector, subnormal bool) (k, m vector) {
	if g.wide() {
		const positiveOrNaN = 0b1100 // a mantissa from 1 to 2
		k, m = g.vector(), g.vector()
		g.VGETEXPPD(x, k)
		g.VGETMANTPD(op.U8(positiveOrNaN), x, m)
		high := g.where(g.load(g.pattern(rootHalf+1<<52)), atMost, m)
		g.VADDPD(g.constant(1), k, high, k)
		g.VPSUBQ(g.pattern(1<<52), m, high, m)
		return k, m
	}
	const bias = 1023 + 64
	bits := x
	if subnormal {
		boost := g.and(g.compare(x, less, g.constant(0x1p-1022)), g.pattern(54<<52))
		bits = g.apply(g.VPSUBQ, g.mul(x, g.apply(g.VPADDQ, boost, g.constant(1))), boost)
	}
	bits = g.apply(g.VPADDQ, bits, g.pattern(bias<<52-rootHalf))
	k = g.sub(g.or(g.apply(g.VPSRLQ, bits, op.U8(52)), g.constant(0x1p52)), g.constant(0x1p52+bias))
	k = g.choose(k, x, g.compare(x, notLess, g.constant(math.Inf(1))))
	k = g.choose(k, g.constant(math.Inf(-1)), g.compare(x, atMost, g.constant(0)))
	k = g.spoil(k, g.compare(x, less, g.constant(0)))
	return k, g.apply(g.VPADDQ, g.and(bits, g.pattern(1<<52-1)), g.pattern(rootHalf))
}

// reduced is the argument of a logarithm as 2ᵏ(1+f), with what is to be added to the result.
type reduced struct {
	s            vector
	f, high, low op.Op
}

// reduce takes apart x. If extra is not nil, that is added to the logarithm, and x is not subnormal.
func (g *generator) reduce(x, extra vector) reduced {
	k, m := g.split(x, extra == nil)
	f := g.sub(m, g.constant(1))
	s := g.apply(g.VDIVPD, f, g.add(m, g.constant(1)))
	if extra == nil {
		extra = g.mul(k, g.constant(ln2Low))
	} else {
		g.VFMADD231PD(g.constant(ln2Low), k, extra)
	}
	g.VFMADD132PD(g.constant(ln2High), f, k)
	return reduced{s, g.aside(f), g.aside(k), g.aside(extra)}
}

func (g *generator) logOfReduced(parts []reduced) []vector {
	squares := make([]vector, len(parts))
	for v, part := range parts {
		squares[v] = g.mul(part.s, part.s)
	}
	ys := g.horner("logTerms", 7, squares)
	for v, part := range parts {
		g.VFMSUB213PD(part.f, squares[v], ys[v])
		g.VFMADD213PD(part.low, part.s, ys[v])
		ys[v] = g.add(ys[v], part.high)
	}
	return ys
}

func (g *generator) log(inputs []input) []vector {
	parts := make([]reduced, len(inputs))
	for v, load := range inputs {
		parts[v] = g.reduce(load(), nil)
	}
	return g.logOfReduced(parts)
}

func (g *generator) log1p(inputs []input) []vector {
	parts := make([]reduced, len(inputs))
	for v, load := range inputs {
		x := load()
		u := g.add(x, g.constant(1))
		lost := g.apply(g.VDIVPD, g.sub(x, g.sub(u, g.constant(1))), u)
		parts[v] = g.reduce(u, g.keep(lost, g.where(lost, ordered, lost)))
	}
	ys := g.logOfReduced(parts)
	for v, load := range inputs {
		ys[v] = g.or(ys[v], g.and(load(), g.pattern(signBit)))
	}
	return ys
}

func (g *generator) erfc(inputs []input) []vector {
	const terms, pieceShift = 12, 49
	size := func(v int) vector { // NaN becomes the limit, so it reads no memory outside the table.
		return g.smaller(g.and(inputs[v](), g.pattern(signBit-1)), g.constant(27.5))
	}
	table := g.GP64()
	g.LEAQ(op.NewDataAddr(op.Symbol{Name: "·erfcPieces"}, 0), table)
	n := len(inputs)
	offsets, ds, sums := make([]op.Mem, n), make([]vector, n), make([]vector, n)
	for v := range inputs {
		a := size(v)
		start := g.and(g.add(a, g.constant(1)), g.pattern(1<<64-1<<pieceShift))
		piece := g.apply(g.VPSRLQ, g.apply(g.VPSUBQ, start, g.constant(1)), op.U8(pieceShift))
		offsets[v] = g.park(g.apply(g.VPMULUDQ, piece, g.pattern(8*terms)))
		ds[v] = g.sub(a, g.sub(g.or(start, g.pattern(1<<(pieceShift-1))), g.constant(1)))
	}
	pair := func(v, first int) (vector, vector) {
		return g.columns(func(i int) op.Mem {
			return op.Mem{Base: table, Disp: 8 * first}.Idx(g.scalar(offsets[v].Offset(8*i)), 1)
		})
	}
	for i := 0; i < terms-2; i += 2 {
		for v, d := range ds {
			first, second := pair(v, i)
			if i == 0 {
				sums[v] = first
			} else {
				g.VFMADD213PD(first, d, sums[v])
			}
			g.VFMADD213PD(second, d, sums[v])
		}
	}
	rs, ts := make([]vector, n), make([]op.Op, n)
	for v, rest := range sums {
		low, high := pair(v, terms-2)
		g.VFMADD213PD(low, ds[v], rest)
		a := size(v)
		square := g.mul(a, a)
		g.VFMSUB213PD(square, a, a)
		rest = g.sub(rest, a)
		t := g.rounded(g.add(g.sub(high, square), rest))
		ts[v] = g.park(t)
		k := g.sub(t, g.constant(rounder))
		g.VFNMADD231PD(g.constant(ln2High), k, high)
		g.VFNMADD231PD(g.constant(ln2Low), k, rest)
		rs[v] = g.add(g.sub(high, square), rest)
	}
	ys := g.scaledExp(rs, ts)
	for v, load := range inputs {
		x := load()
		ys[v] = g.or(g.choose(ys[v], g.sub(g.load(g.constant(2)), ys[v]), x), g.compare(x, unordered, x))
	}
	return ys
}
