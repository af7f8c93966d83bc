package main

import op "github.com/mmcloughlin/avo/operand"

// count emits the twin of countGo.
func (g *generator) count() {
	g.function("count", "func(r *byte, degree int) (up, broken int)")
	r, degree := g.param("r"), g.param("degree")
	up, broken, add := g.zero(), g.zero(), g.counter()
	i, left := g.scalar(op.U32(0)), g.scalar(field(r, "run_length"))
	done := g.label("done")

	for _, variant := range []struct {
		degree int
		signed bool
	}{{4, false}, {4, true}, {6, false}, {6, true}} {
		other, loop, tail := g.label("other"), g.label("loop"), g.label("tail")
		g.CMPQ(degree, op.U8(uint8(variant.degree)))
		g.JNE(other)
		g.CMPQ(field(r, "run_signs"), op.U8(0))
		if variant.signed {
			g.JEQ(other)
		} else {
			g.JNE(other)
		}
		body := func(keep func(vector) vector) {
			spins := g.load(g.word(field(r, "run_spins"), i, 0))
			var differences []vector
			for k := 0; k < variant.degree; k += 2 {
				d := g.xor(spins, g.word(field(r, "run_near").Offset(8*k), i, 0))
				if variant.signed {
					d = g.xor(d, g.word(field(r, "run_signs").Offset(8*k), i, 0))
				}
				differences = append(differences, keep(d))
			}
			add(broken, differences...)
			add(up, keep(spins))
		}
		g.here(loop)
		g.CMPQ(left, op.U8(uint8(g.words)))
		g.JLE(tail)
		body(func(a vector) vector { return a })
		g.ADDQ(op.U8(uint8(g.words)), i)
		g.SUBQ(op.U8(uint8(g.words)), left)
		g.JMP(loop)
		g.here(tail)
		mask := g.tail(left, 0)
		body(func(a vector) vector { return g.keep(a, mask) })
		g.JMP(done)
		g.here(other)
	}
	g.UD2()

	g.here(done)
	g.Store(g.total(up), g.Return("up"))
	g.Store(g.total(broken), g.Return("broken"))
	g.VZEROUPPER()
	g.RET()
}

// mix emits the twin of mixGo. It writes whole vectors.
func (g *generator) mix() {
	g.function("mix", "func(dst, b *byte, n int)")
	dst, b, n := g.param("dst"), g.param("b"), g.param("n")
	first, second := g.scalar(field(b, "blend_a")), g.scalar(field(b, "blend_b"))
	turnA, turnB := g.rotator(field(b, "blend_turnA")), g.rotator(field(b, "blend_turnB"))
	maskA, maskB := g.broadcast(field(b, "blend_maskA")), g.broadcast(field(b, "blend_maskB"))
	i, loop := g.scalar(op.U32(0)), g.label("loop")
	g.here(loop)
	fromA := g.and(turnA(op.Mem{Base: first}.Idx(i, 8)), maskA)
	fromB := g.and(turnB(op.Mem{Base: second}.Idx(i, 8)), maskB)
	g.move(g.or(fromA, fromB), op.Mem{Base: dst}.Idx(i, 8))
	g.ADDQ(op.U8(uint8(g.words)), i)
	g.CMPQ(i, n)
	g.JLT(loop)
	g.VZEROUPPER()
	g.RET()
}
