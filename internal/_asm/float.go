package main

import (
	"fmt"
	"math"

	op "github.com/mmcloughlin/avo/operand"
)

// This file holds floating-point arithmetic. Each operation returns a new register.

// The predicates of VCMPPD. Only those that start with "not", and unordered, hold for NaN.
const (
	less      = op.U8(1)
	atMost    = op.U8(2)
	unordered = op.U8(3)
	notLess   = op.U8(5)
	ordered   = op.U8(7)
)

// pattern returns a vector in memory with these bits in each word.
func (g *generator) pattern(bits uint64) op.Mem {
	if _, ok := g.patterns[bits]; !ok {
		g.patterns[bits] = g.data(fmt.Sprintf("all%016x", bits), g.words, repeat(bits))
	}
	return g.patterns[bits]
}

func (g *generator) constant(x float64) op.Mem { return g.pattern(math.Float64bits(x)) }

// number broadcasts a parameter of type float64.
func (g *generator) number(name string) vector {
	v := g.vector()
	g.VBROADCASTSD(g.Load(g.Param(name), g.XMM()), v)
	return v
}

func (g *generator) add(a vector, b op.Op) vector { return g.apply(g.VADDPD, a, b) }
func (g *generator) sub(a vector, b op.Op) vector { return g.apply(g.VSUBPD, a, b) }
func (g *generator) mul(a vector, b op.Op) vector { return g.apply(g.VMULPD, a, b) }

// larger and smaller return b where either is NaN.
func (g *generator) larger(a vector, b op.Op) vector  { return g.apply(g.VMAXPD, a, b) }
func (g *generator) smaller(a vector, b op.Op) vector { return g.apply(g.VMINPD, a, b) }

// compare returns ones in the words for which the predicate holds. It is for AVX2 alone.
func (g *generator) compare(a vector, predicate op.U8, b op.Op) vector {
	v := g.vector()
	g.VCMPPD(predicate, b, a, v)
	return v
}

// where returns the mask of the words for which the predicate holds.
func (g *generator) where(a vector, predicate op.U8, b op.Op) op.Op {
	if !g.wide() {
		return g.compare(a, predicate, b)
	}
	k := g.K()
	g.VCMPPD(predicate, b, a, k)
	return k
}

// whereZero returns the mask of the words that have no bit set.
func (g *generator) whereZero(a vector) op.Op {
	if !g.wide() {
		return g.apply(g.VPCMPEQQ, a, g.zero())
	}
	k := g.K()
	g.VPTESTNMQ(a, a, k)
	return k
}

// choose returns b in the words of a mask, and a in the others. AVX2 reads only the sign bits of the mask.
func (g *generator) choose(a vector, b, mask op.Op) vector {
	v := g.vector()
	if g.wide() {
		g.VBLENDMPD(b, a, mask, v)
	} else {
		g.VBLENDVPD(mask, b, a, v)
	}
	return v
}

// spoil returns NaN in the words of a mask, and a in the others.
func (g *generator) spoil(a vector, mask op.Op) vector {
	if g.wide() {
		return g.choose(a, g.constant(math.NaN()), mask)
	}
	return g.or(a, mask)
}

// aside parks a vector, unless there are the 32 registers of AVX-512.
func (g *generator) aside(a vector) op.Op {
	if g.wide() {
		return a
	}
	return g.park(a)
}

// park moves a vector to the stack, to free its register.
func (g *generator) park(a vector) op.Mem {
	slot := g.AllocLocal(8 * g.words)
	g.move(a, slot)
	return slot
}

// columns returns the first and the second floats at four addresses.
func (g *generator) columns(at func(i int) op.Mem) (first, second vector) {
	var pairs [2]vector
	for i := range pairs {
		pairs[i] = g.vector()
		g.VBROADCASTF128(at(i), pairs[i])
		g.VINSERTF128(op.U8(1), at(i+2), pairs[i], pairs[i])
	}
	return g.apply(g.VUNPCKLPD, pairs[0], pairs[1]), g.apply(g.VUNPCKHPD, pairs[0], pairs[1])
}
