package main

import (
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// listLate appends the words whose bit in whole is 0 to scratch.late, eight at a time.
func (u *updater) listLate(whole reg.GPVirtual) {
	table := u.GP64()
	u.LEAQ(u.positions, table)
	for first := 0; first < together*u.words; first += 8 {
		eight, base, list := u.scalar(whole), u.XMM(), u.XMM()
		if first > 0 {
			u.SHRQ(op.U8(uint8(first)), eight)
		}
		u.MOVBLZX(eight.As8(), eight.As32())
		u.VPMOVZXBW(op.Mem{Base: table}.Idx(eight, 8), list)
		start := u.GP64()
		u.LEAQ(op.Mem{Base: u.i, Disp: first}, start)
		u.VMOVD(start.As32(), base)
		u.VPBROADCASTW(base, base)
		u.VPADDW(base, list, list)
		u.VMOVDQU(list, field(u.scratch, "scratch_late").Idx(u.late, 2))
		u.POPCNTL(eight.As32(), eight.As32())
		u.ADDQ(op.U8(8), u.late)
		u.SUBQ(eight, u.late)
	}
}

// settle emits the late draws, in scalar code: one for each open bit of each listed word.
func (u *updater) settle() {
	nextWord, nextBit, done := u.label("nextWord"), u.label("nextBit"), u.label("done")
	u.TESTQ(u.late, u.late)
	u.JEQ(done)
	single := field(u.streams, "strip_Single")
	a, b, c := u.scalar(single), u.scalar(single.Offset(8)), u.scalar(single.Offset(16))
	spins, listed := u.scalar(field(u.run, "run_spins")), u.scalar(op.U32(0))

	u.here(nextWord)
	u.MOVWLZX(field(u.scratch, "scratch_late").Idx(listed, 2), u.i.As32())
	open := u.scalar(u.perWord("scratch_open", 0))

	u.here(nextBit)
	bit, class, t := u.GP64(), u.GP64(), u.GP64()
	u.TZCNTQ(open, bit)
	for k := range u.planes {
		dst := class
		if k > 0 {
			dst = t
		}
		u.SHRXQ(bit, u.perWord(classPlane(k), 0), dst)
		u.ANDL(op.U8(1), dst.As32())
		if k > 0 {
			u.ADDQ(t, class)
		}
	}
	u.MOVQ(field(u.rule, "Rule_rest").Idx(class, 8), class)

	// One step of SFC64, with its output in t.
	u.MOVQ(single.Offset(24), t)
	u.INCQ(single.Offset(24))
	u.ADDQ(a, t)
	u.ADDQ(b, t)
	u.MOVQ(b, a)
	u.SHRQ(op.U8(11), a)
	u.XORQ(b, a)
	u.LEAQ(op.Mem{Base: c}.Idx(c, 8), b)
	u.ROLQ(op.U8(24), c)
	u.ADDQ(t, c)

	u.SHRQ(op.U8(1), t)
	u.SUBQ(class, t)
	u.SHRQ(op.U8(63), t)
	u.SHLXQ(bit, t, t)
	u.XORQ(t, op.Mem{Base: spins}.Idx(u.i, 8))
	u.BLSRQ(open, open)
	u.JNE(nextBit)
	u.INCQ(listed)
	u.CMPQ(listed, u.late)
	u.JLT(nextWord)

	for f, r := range []reg.Register{a, b, c} {
		u.MOVQ(r, single.Offset(8*f))
	}
	u.here(done)
}
