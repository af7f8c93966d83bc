package main

import (
	"math"

	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The layout of package hjb: the bytes in each of the two arrays of its type slopes, and in the header of a row.
const slopeBytes, rowHeaderBytes = 8 * 256, 24

// hamiltonian emits the kernels of package hjb.
func (g *generator) hamiltonian() {
	g.limitedSlopes()

	g.function("advance", "func(h, dst *byte, n int, dt float64)")
	dt := g.number("dt")
	g.leastOption(false, func(dst op.Mem, least, _ vector) { g.move(g.add(g.mul(least, dt), dst), dst) })

	g.function("choose", "func(h, dst, values *byte, n int)")
	g.leastOption(true, func(dst op.Mem, _, best vector) { g.move(best, dst) })

	g.scaledSpeeds()
}

// scaledSpeeds emits the twin of scaleGo.
func (g *generator) scaledSpeeds() {
	g.function("scale", "func(dst, speeds, x *byte, n, stride int, factor float64) float64")
	dst, speeds, x, n, stride := g.param("dst"), g.param("speeds"), g.param("x"), g.param("n"), g.param("stride")
	factor, fastest, invalid := g.number("factor"), g.zero(), g.zero()
	g.SHLQ(op.U8(3), stride)
	i, next := g.scalar(op.I32(0)), g.label("nextVector")
	at := func(base reg.Register) op.Mem { return op.Mem{Base: base}.Idx(i, 8) }
	g.here(next)
	low, high := g.vector(), g.vector()
	for _, pair := range []vector{low, high} {
		g.VMOVSD(op.Mem{Base: x}, pair.AsX())
		g.VMOVHPD(op.Mem{Base: x}.Idx(stride, 1), pair.AsX(), pair.AsX())
		g.LEAQ(op.Mem{Base: x}.Idx(stride, 2), x)
	}
	g.VINSERTF128(op.U8(1), high.AsX(), low, low)
	velocity := g.mul(low, factor)
	speed := g.add(g.and(velocity, g.pattern(math.MaxInt64)), at(speeds))
	g.move(velocity, at(dst))
	g.move(speed, at(speeds))
	g.VMAXPD(speed, fastest, fastest)
	g.VORPD(g.sub(speed, speed), invalid, invalid)
	g.ADDQ(op.U8(4), i)
	g.CMPQ(i, n)
	g.JLT(next)
	for _, fold := range []struct {
		all  vector
		join func(...op.Op)
	}{{fastest, g.VMAXPD}, {invalid, g.VADDPD}} {
		for _, order := range []op.U8{0b01001110, 0b10110001} {
			other := g.vector()
			g.VPERMPD(order, fold.all, other)
			fold.join(other, fold.all, fold.all)
		}
	}
	result, _ := g.ReturnIndex(0).Resolve()
	g.VMOVSD(g.add(fastest, invalid).AsX(), result.Addr)
	g.RET()
}

// limitedSlopes emits the twin of slopes.differenceGo.
func (g *generator) limitedSlopes() {
	g.function("difference", "func(s, dst, from, stencil *byte, n, stride int, weight float64)")
	s, dst, from, n, stride := g.param("s"), g.param("dst"), g.param("from"), g.param("n"), g.param("stride")
	weight, zero, sixth := g.number("weight"), g.zero(), g.load(g.constant(1.0/6))
	lines := []reg.Register{g.param("stencil")}
	for k := range 4 {
		next := g.GP64()
		g.LEAQ(op.Mem{Base: lines[k]}.Idx(stride, 8), next)
		lines = append(lines, next)
	}
	// The limiter's minima and maxima keep the adders busy, so the multipliers take its sums, which round alike.
	one, two := g.load(g.constant(1)), g.load(g.constant(2))
	fused := func(instruction func(...op.Op), sum, factor vector, x op.Op) vector {
		sum = g.load(sum)
		instruction(x, factor, sum)
		return sum
	}
	plus := func(a vector, b op.Op) vector { return fused(g.VFMADD231PD, a, one, b) }
	minus := func(a vector, b op.Op) vector { return fused(g.VFNMADD231PD, a, one, b) }

	i, next := g.scalar(op.I32(0)), g.label("nextVector")
	at := func(base reg.Register) op.Mem { return op.Mem{Base: base}.Idx(i, 8) }
	g.here(next)
	below, middle, above := g.load(at(lines[1])), g.load(at(lines[2])), g.load(at(lines[3]))
	up, down := g.sub(above, middle), g.sub(middle, below)
	bend := g.sub(up, down)
	g.move(plus(g.mul(bend, weight), at(from)), at(dst))
	before, after := g.sub(down, minus(below, at(lines[0]))), g.sub(minus(g.load(at(lines[4])), above), up)
	limited := func(upwind vector) (limit, least, most vector) {
		least, most = g.smaller(bend, upwind), g.larger(bend, upwind)
		mean := g.mul(fused(g.VFMADD231PD, upwind, two, bend), sixth)
		return g.smaller(g.larger(mean, g.smaller(most, zero)), g.larger(least, zero)), least, most
	}
	lacking, least, most := limited(after)
	flattest, sharpest := g.smaller(least, before), g.larger(most, before)
	slack := g.larger(minus(g.mul(flattest, g.constant(1.5)), sharpest), zero)
	descent, ascent := g.smaller(up, zero), g.larger(down, zero)
	g.VFMSUB213PD(slack, two, descent)
	g.VFMADD213PD(slack, two, ascent)
	g.move(g.larger(minus(up, lacking), descent), at(s))
	lacking, _, _ = limited(before)
	behind := g.smaller(plus(down, lacking), ascent)
	g.move(behind, at(s).Offset(slopeBytes))
	g.ADDQ(op.U8(4), i)
	g.CMPQ(i, n)
	g.JLT(next)
	g.RET()
}

// leastOption emits the twin of hamiltonian.least over a segment, with a loop for each number of axes.
// It hands finish the place of each result, the least value and, if asked to number the options, the best one.
// In that case it also stores the value of each.
func (g *generator) leastOption(numbered bool, finish func(dst op.Mem, least, best vector)) {
	h, dst, n := g.param("h"), g.param("dst"), g.param("n")
	first, end := g.scalar(field(h, "hamiltonian_rows")), g.scalar(field(h, "hamiltonian_rows").Offset(8))
	g.IMUL3Q(op.U8(rowHeaderBytes), end, end)
	g.ADDQ(first, end)
	i, done := g.scalar(op.I32(0)), g.label("done")
	at := func(base reg.Register) op.Mem { return op.Mem{Base: base}.Idx(i, 8) }
	for axes := 1; axes <= 3; axes++ {
		nextVector, nextOption, otherAxes := g.label("nextVector"), g.label("nextOption"), g.label("otherAxes")
		g.CMPQ(field(h, "hamiltonian_axes"), op.U8(axes))
		g.JNE(otherAxes)
		g.here(nextVector)
		var slopes []vector
		for k := range 2 * axes {
			slopes = append(slopes, g.load(at(h).Offset(k*slopeBytes)))
		}
		least, option := g.load(g.constant(math.Inf(1))), g.scalar(first)
		var best, number vector
		var values reg.Register
		if numbered {
			best, number, values = g.zero(), g.zero(), g.param("values")
		}
		row := func(k int) op.Mem { return at(g.scalar(op.Mem{Base: option, Disp: k * rowHeaderBytes})) }

		g.here(nextOption)
		var value op.Op = row(0)
		for d := range axes {
			velocity := g.load(row(1 + d))
			value = g.add(g.mul(g.choose(slopes[2*d], slopes[2*d+1], velocity), velocity), value)
		}
		if numbered {
			g.VBLENDVPD(g.compare(least, atMost, value), best, number, best)
			g.VPADDQ(g.pattern(1), number, number)
			g.move(value, at(values))
			g.LEAQ(op.Mem{Base: values}.Idx(n, 8), values)
		}
		g.VMINPD(value, least, least)
		g.ADDQ(op.U8((1+axes)*rowHeaderBytes), option)
		g.CMPQ(option, end)
		g.JCS(nextOption)

		finish(at(dst), least, best)
		g.ADDQ(op.U8(4), i)
		g.CMPQ(i, n)
		g.JLT(nextVector)
		g.JMP(done)
		g.here(otherAxes)
	}
	g.here(done)
	g.RET()
}
