package main

import op "github.com/mmcloughlin/avo/operand"

// randomWords emits the twin of wordsGo in package rng, for AVX2. It takes two vectors of lanes at a time.
func (g *generator) randomWords() {
	g.rotate24 = g.data("rotate24", 4, rotate24Shuffle)
	g.function("words", "func(l, dst *byte)")
	l, dst := g.param("l"), g.param("dst")
	for first := 0; first < laneCount; first += 8 {
		state := func(name string, v int) op.Mem { return field(l, "Lanes_"+name).Offset(8*first + 32*v) }
		var streams [2]stream
		for v := range streams {
			streams[v] = stream{g.load(state("A", v)), g.load(state("B", v)), g.load(state("C", v))}
		}
		counter := g.broadcast(field(l, "Lanes_Counter"))
		minusOne, i, loop := g.apply(g.VPCMPEQQ, counter, counter), g.scalar(op.U32(uint32(first))), g.label("loop")
		g.here(loop)
		for v := range streams {
			g.move(g.next(&streams[v], counter), op.Mem{Base: dst, Disp: 32 * v}.Idx(i, 8))
		}
		g.VPSUBQ(minusOne, counter, counter)
		g.ADDQ(op.U8(laneCount), i)
		g.CMPQ(i, op.U32(blockWords))
		g.JLT(loop)
		for v, s := range streams {
			g.move(s.a, state("A", v))
			g.move(s.b, state("B", v))
			g.move(s.c, state("C", v))
		}
	}
	g.VZEROUPPER()
	g.RET()
}

const blockWords = 256

// points emits the twin of pointsGo in package rng, for a group of 64 words.
func (g *generator) points() {
	magnitude, pattern := g.data("magnitude", 4, repeat(1<<63-1)), g.data("pattern", 4, repeat(1<<62|1))
	g.function("points", "func(z, dst, words *byte, shift, scale float64) (open uint64)")
	z, dst, words := g.param("z"), g.param("dst"), g.param("words")
	shift, scale, centre := g.YMM(), g.YMM(), g.broadcast(field(z, "Ziggurat_centre"))
	g.VBROADCASTSD(g.Load(g.Param("shift"), g.XMM()), shift)
	g.VBROADCASTSD(g.Load(g.Param("scale"), g.XMM()), scale)
	absolute, bits := g.load(magnitude), g.load(pattern)
	i, open, loop := g.scalar(op.U32(0)), g.scalar(op.U32(0)), g.label("loop")

	g.here(loop)
	layer := func(k int) op.Mem { // The layers come first in a Ziggurat.
		index := g.GP64()
		g.MOVL(op.Mem{Base: words, Disp: 8 * k}.Idx(i, 8), index.As32())
		g.ANDL(op.U32(1023), index.As32())
		g.ADDL(index.As32(), index.As32())
		return op.Mem{Base: z}.Idx(index, 8)
	}
	var pairs [2]vector // Plain loads beat a gather.
	for k := range pairs {
		pairs[k] = g.YMM()
		g.VBROADCASTF128(layer(k), pairs[k])
		g.VINSERTF128(op.U8(1), layer(k+2), pairs[k], pairs[k])
	}
	width, inner := g.apply(g.VUNPCKLPD, pairs[0], pairs[1]), g.apply(g.VUNPCKHPD, pairs[0], pairs[1])
	f := g.or(g.apply(g.VPSRLQ, g.load(op.Mem{Base: words}.Idx(i, 8)), op.U8(12)), bits)
	x := g.apply(g.VMULPD, g.apply(g.VSUBPD, f, centre), width)
	g.move(g.apply(g.VADDPD, g.apply(g.VMULPD, x, scale), shift), op.Mem{Base: dst}.Idx(i, 8))
	outside, mask := g.YMM(), g.GP64()
	g.VCMPPD(op.U8(5), inner, g.and(x, absolute), outside) // not less than
	g.VMOVMSKPD(outside, mask.As32())
	g.ORQ(mask, open)
	g.RORQ(op.U8(4), open)
	g.ADDQ(op.U8(4), i)
	g.CMPQ(i, op.U8(64))
	g.JLT(loop)
	g.Store(open, g.ReturnIndex(0))
	g.VZEROUPPER()
	g.RET()
}
