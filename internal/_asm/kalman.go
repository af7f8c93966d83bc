package main

import (
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// kalman emits the twins of the kernels of package kalman. They take a cache line of each row at once,
// so they also change entries of a factor that mean nothing.
func (g *generator) kalman() {
	g.kalmanSpread()
	g.kalmanAbsorb()
	g.kalmanAdvance()
}

// kalmanArray emits code for the array that a kernel is given.
type kalmanArray struct {
	*generator
	a     reg.Register
	width reg.Register // of a row, in bytes
}

func (g *generator) kalmanKernel(name, more string) kalmanArray {
	g.function(name, "func(a *byte, "+more+")")
	k := kalmanArray{generator: g, a: g.param("a")}
	k.width = g.scalar(k.field("width"))
	g.SHLQ(op.U8(3), k.width)
	return k
}

func (k kalmanArray) field(name string) op.Mem { return field(k.a, "array_"+name) }

// entry addresses float i of the slice at a pointer.
func (k kalmanArray) entry(pointer op.Mem, i reg.Register) op.Mem {
	return op.Mem{Base: k.scalar(pointer)}.Idx(i, 8)
}

// row returns the address of row i of the rows at a pointer.
func (k kalmanArray) row(pointer op.Mem, i op.Op) reg.Register {
	r := k.scalar(i)
	k.IMULQ(k.width, r)
	k.ADDQ(pointer, r)
	return r
}

// upTo emits a loop that raises i while it is below an end.
func (k kalmanArray) upTo(i reg.Register, end op.Op, body func()) {
	loop, done := k.label("loop"), k.label("done")
	k.CMPQ(i, end)
	k.JGE(done)
	k.here(loop)
	body()
	k.INCQ(i)
	k.CMPQ(i, end)
	k.JLT(loop)
	k.here(done)
}

// eachLine emits a loop over the cache lines of a row, from the one that holds entry i on.
func (k kalmanArray) eachLine(i op.Op, body func(offset reg.Register)) {
	offset, loop := k.scalar(i), k.label("line")
	if op.IsRegister(i) {
		k.ANDQ(op.I8(-8), offset)
		k.SHLQ(op.U8(3), offset)
	}
	k.here(loop)
	body(offset)
	k.ADDQ(op.U8(64), offset)
	k.CMPQ(offset, k.width)
	k.JLT(loop)
}

func halfLine(row, offset reg.Register, half int) op.Mem {
	return op.Mem{Base: row, Disp: 32 * half}.Idx(offset, 1)
}

// combine adds to two sums a line of each row from the one at row on, times the floats i to end at x.
func (k kalmanArray) combine(sums []vector, row, x, i reg.Register, end op.Op) {
	k.upTo(i, end, func() {
		weight := k.float(op.Mem{Base: x}.Idx(i, 8))
		for half, sum := range sums {
			k.VFMADD231PD(op.Mem{Base: row, Disp: 32 * half}, weight, sum)
		}
		k.ADDQ(k.width, row)
	})
}

// ifMissing jumps if a value is NaN.
func (k kalmanArray) ifMissing(value vector, to op.LabelRef) {
	k.VUCOMISD(value.AsX(), value.AsX())
	k.JPS(to)
}

func (g *generator) kalmanSpread() {
	k := g.kalmanKernel("spread", "prior *byte, from, to int")
	prior, term, to := g.param("prior"), g.param("from"), g.param("to")
	k.upTo(term, to, func() {
		column := g.scalar(field(prior, "factor_stride"))
		g.IMULQ(term, column)
		g.SHLQ(op.U8(3), column)
		g.ADDQ(field(prior, "factor_columns"), column)
		own, z := k.row(k.field("transfer"), term), k.row(k.field("terms"), term)
		k.eachLine(op.U32(0), func(offset reg.Register) {
			sums := []vector{g.load(halfLine(own, offset, 0)), g.load(halfLine(own, offset, 1))}
			row, next := g.GP64(), g.GP64()
			g.LEAQ(op.Mem{Base: own}.Idx(offset, 1), row)
			g.ADDQ(k.width, row)
			g.LEAQ(op.Mem{Base: term, Disp: 1}, next)
			k.combine(sums, row, column, next, k.field("states"))
			for half, sum := range sums {
				g.move(sum, halfLine(z, offset, half))
			}
		})
		g.VMOVSD(g.float(k.entry(field(prior, "factor_pivots"), term)).AsX(), k.entry(k.field("weights"), term))
	})
	g.RET()
}

func (g *generator) kalmanAbsorb() {
	k := g.kalmanKernel("absorb", "joint *byte, from, to int")
	joint, i, to, weights := g.param("joint"), g.param("from"), g.param("to"), g.scalar(k.field("weights"))
	one, least := g.load(g.constant(1)), g.load(g.constant(1e-300))
	k.upTo(i, to, func() {
		column, count := k.row(field(joint, "factor_columns"), i), g.scalar(k.field("count"))
		pivot := g.float(k.entry(field(joint, "factor_pivots"), i))
		present, missing, next := g.label("present"), g.label("missing"), g.label("next")
		g.CMPQ(i, k.field("observed"))
		g.JGE(present)
		k.ifMissing(g.float(k.entry(k.field("values"), i)), missing)

		g.here(present)
		// eachTerm emits the rotations of the column with every term, which a function applies to their entries.
		eachTerm := func(apply func(z reg.Register, rotate func(x vector, y op.Mem))) {
			z, term := g.scalar(k.field("terms")), g.scalar(op.U32(0))
			k.upTo(term, count, func() {
				slot, skip := op.Mem{Base: weights}.Idx(term, 8), g.label("skip")
				first, weight := g.float(op.Mem{Base: z}.Idx(i, 8)), g.float(slot)
				pull := g.mul(weight, first)
				gained := g.mul(pull, first)
				g.VUCOMISD(gained.AsX(), least.AsX())
				g.JHI(skip)
				sum := g.add(pivot, gained)
				precision := g.apply(g.VDIVPD, one, sum)
				kept, taken := g.mul(pivot, precision), g.mul(pull, precision)
				g.VMOVAPD(sum, pivot)
				g.VMOVSD(g.mul(weight, kept).AsX(), slot)
				apply(z, func(x vector, at op.Mem) {
					y := g.load(at)
					share := g.mul(taken, y)
					g.VFNMADD231PD(first, x, y)
					g.VFMADD213PD(share, kept, x)
					g.move(y, at)
				})
				g.here(skip)
				g.ADDQ(k.width, z)
			})
			g.VMOVSD(pivot.AsX(), k.entry(field(joint, "factor_pivots"), i))
		}
		// A column with few entries below the diagonal stays in registers.
		left := g.scalar(k.field("width"))
		g.SUBQ(i, left)
		for vectors := 1; vectors <= 2; vectors++ {
			longer := g.label("longer")
			g.CMPQ(left, op.U8(4*vectors+1))
			g.JGT(longer)
			fromEnd := func(row reg.Register, v int) op.Mem {
				return op.Mem{Base: row, Disp: -32 * (v + 1)}.Idx(k.width, 1)
			}
			var held []vector
			for v := range vectors {
				held = append(held, g.load(fromEnd(column, v)))
			}
			eachTerm(func(z reg.Register, rotate func(vector, op.Mem)) {
				for v, x := range held {
					rotate(x, fromEnd(z, v))
				}
			})
			for v, x := range held {
				g.move(x, fromEnd(column, v))
			}
			g.JMP(next)
			g.here(longer)
		}
		eachTerm(func(z reg.Register, rotate func(vector, op.Mem)) {
			k.eachLine(i, func(offset reg.Register) {
				for half := range 2 {
					x := g.load(halfLine(column, offset, half))
					rotate(x, halfLine(z, offset, half))
					g.move(x, halfLine(column, offset, half))
				}
			})
		})
		g.JMP(next)

		g.here(missing)
		extra := k.row(k.field("terms"), count)
		k.eachLine(i, func(offset reg.Register) {
			for half := range 2 {
				g.move(g.load(halfLine(column, offset, half)), halfLine(extra, offset, half))
			}
		})
		g.VMOVSD(pivot.AsX(), op.Mem{Base: weights}.Idx(count, 8))
		g.INCQ(k.field("count"))
		g.here(next)
	})
	g.RET()
}

func (g *generator) kalmanAdvance() {
	k := g.kalmanKernel("advance", "joint, s *byte")
	joint, s := g.param("joint"), g.param("s")
	own := func(name string) op.Mem { return field(s, "stretch_"+name) }
	state, values, inputs := g.scalar(own("start")), g.scalar(own("values")), g.scalar(own("inputs"))
	means, expected, squares := g.scalar(own("means")), g.scalar(k.field("expected")), g.zeros(1)[0]
	k.upTo(g.scalar(op.U32(0)), own("steps"), func() {
		k.eachLine(op.U32(0), func(offset reg.Register) {
			sums, row := g.zeros(2), g.scalar(k.field("transfer"))
			g.ADDQ(offset, row)
			k.combine(sums, row, state, g.scalar(op.U32(0)), k.field("states"))
			k.combine(sums, row, inputs, g.scalar(op.U32(0)), k.field("inputs"))
			for half, sum := range sums {
				g.move(sum, halfLine(expected, offset, half))
			}
		})
		i, column := g.scalar(op.U32(0)), g.scalar(field(joint, "factor_columns"))
		k.upTo(i, k.field("observed"), func() {
			value, skip := g.float(op.Mem{Base: values}.Idx(i, 8)), g.label("skip")
			k.ifMissing(value, skip)
			innovation := g.sub(value, g.float(op.Mem{Base: expected}.Idx(i, 8)))
			k.eachLine(i, func(offset reg.Register) {
				for half := range 2 {
					mean := g.load(halfLine(expected, offset, half))
					g.VFMADD231PD(halfLine(column, offset, half), innovation, mean)
					g.move(mean, halfLine(expected, offset, half))
				}
			})
			pivot := g.float(k.entry(field(joint, "factor_pivots"), i))
			g.VFMADD231PD(g.apply(g.VDIVPD, innovation, pivot), innovation, squares)
			g.here(skip)
			g.ADDQ(k.width, column)
		})
		hidden, j := g.GP64(), g.scalar(op.U32(0))
		g.LEAQ(op.Mem{Base: expected}.Idx(i, 8), hidden)
		k.upTo(j, k.field("hidden"), func() {
			g.VMOVSD(g.float(op.Mem{Base: hidden}.Idx(j, 8)).AsX(), op.Mem{Base: means}.Idx(j, 8))
		})
		g.MOVQ(means, state)
		g.LEAQ(op.Mem{Base: means}.Idx(j, 8), means)
		g.LEAQ(op.Mem{Base: values}.Idx(g.scalar(own("valueStride")), 8), values)
		g.LEAQ(op.Mem{Base: inputs}.Idx(g.scalar(own("inputStride")), 8), inputs)
	})
	g.VMOVSD(squares.AsX(), own("squares"))
	g.RET()
}
