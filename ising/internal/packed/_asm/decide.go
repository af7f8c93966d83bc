package main

import (
	"fmt"

	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These repeat constants of package packed. Its tests fail if they disagree.
const (
	rounds     = 9
	laneCount  = 16
	entryBytes = 8 * laneCount
	lookupSize = 12
)

// together is the number of vectors in one pass of the loop. A step of SFC64 waits
// on the one before, so a second vector keeps the execution units busy.
const together = 2

// decider emits the twin of decideGo.
type decider struct {
	*generator
	run, rule, lanes, scratch reg.Register
	i, late                   reg.GPVirtual
	degree, planes            int
}

// stream is the state of SFC64 in the lanes of one vector.
type stream struct{ a, b, c, counter vector }

func (s *stream) fields() []*vector { return []*vector{&s.a, &s.b, &s.c, &s.counter} }

// decide emits a loop for each kind of rule, and a branch to the right one.
func (g *generator) decide() {
	g.function("decide", "func(r, rule, lanes, s *byte) int")
	d := decider{generator: g, run: g.param("r"), rule: g.param("rule"), lanes: g.param("lanes"), scratch: g.param("s")}
	d.i, d.late = g.scalar(op.U32(0)), g.scalar(op.U32(0))
	for _, kind := range [][2]int{{4, 2}, {4, 4}, {6, 3}, {6, 6}} {
		d.degree, d.planes = kind[0], kind[1]
		other := g.label("other")
		g.Commentf("%d neighbours, %d class planes.", d.degree, d.planes)
		g.CMPQ(field(d.rule, "Rule_planes"), op.U8(uint8(d.planes)))
		g.JNE(other)
		d.loop()
		g.Store(d.late, g.ReturnIndex(0))
		g.VZEROUPPER()
		g.RET()
		g.here(other)
	}
	g.UD2()
}

func (d *decider) loop() {
	loop, tail := d.label("loop"), d.label("tail")
	step := op.U8(uint8(together * d.words))
	d.here(loop)
	for v := range together {
		d.classify(v)
	}

	// AVX2 covers half of the lanes in one pass, and the other half in the next.
	lanes := op.Mem{Base: d.lanes}
	if !d.wide() {
		first := d.scalar(d.i)
		d.ANDQ(op.U8(laneCount-1), first)
		lanes = lanes.Idx(first, 8)
	}
	laneField := func(v, f int) op.Mem { return lanes.Offset(8 * (laneCount*f + d.words*v)) }
	var streams [together]stream
	for v := range streams {
		for f, r := range streams[v].fields() {
			*r = d.load(laneField(v, f))
		}
	}

	spins, settled := d.rounds(&streams)

	store := func(put func(a vector, v int, dst op.Mem)) {
		for v := range together {
			put(spins[v], v, d.word(field(d.run, "run_spins"), d.i, v))
			for f, r := range streams[v].fields() {
				put(*r, v, laneField(v, f))
			}
		}
	}
	left := d.scalar(field(d.run, "run_length"))
	d.SUBQ(d.i, left)
	d.CMPQ(left, step)
	d.JLT(tail)
	store(func(a vector, _ int, dst op.Mem) { d.move(a, dst) })
	d.listLate(settled)
	d.ADDQ(step, d.i)
	d.CMPQ(left, step)
	d.JNE(loop)
	done := d.label("done")
	d.JMP(done)

	d.here(tail)
	masks := [together]op.Op{d.tail(left, 0), d.tail(left, 1)}
	store(func(a vector, v int, dst op.Mem) { d.storeMasked(a, masks[v], dst) })
	beyond := d.scalar(op.I32(-1))
	d.SHLXQ(left, beyond, beyond)
	d.ORQ(beyond, settled)
	d.listLate(settled)
	d.here(done)
}

// entry addresses vector v of table entry e.
func (d *decider) entry(e, v int) op.Mem {
	return field(d.scratch, "scratch_table").Offset(e*entryBytes + 8*d.words*v)
}

// perWord addresses vector v of a scratch span, from the current word on.
func (d *decider) perWord(name string, v int) op.Mem {
	return field(d.scratch, name).Idx(d.i, 8).Offset(8 * d.words * v)
}

// entries loads a lookup of the rule, and returns the entries that it names for each vector.
func (d *decider) entries(lookup op.Mem) (entries [together][]op.Mem) {
	for group := range (d.planes + 1) / 2 {
		offset := d.GP64()
		d.MOVL(lookup.Offset(4*group), offset.As32())
		for v := range entries {
			entries[v] = append(entries[v], d.entry(0, v).Idx(offset, 1))
		}
	}
	return entries
}

func (d *decider) xorAll(a vector, entries []op.Mem) vector {
	for _, e := range entries {
		a = d.xor(a, e)
	}
	return a
}

// Sorting networks with the fewest comparators.
var networks = map[int][][2]int{
	4: {{0, 1}, {2, 3}, {0, 2}, {1, 3}, {1, 2}},
	6: {{0, 5}, {1, 3}, {2, 4}, {1, 2}, {3, 4}, {0, 3}, {2, 5}, {0, 1}, {2, 3}, {4, 5}, {1, 2}, {3, 4}},
}

// classify fills the class planes and the table for vector v. Without a field it
// leaves the favoured direction in scratch.open, which is not yet in use.
func (d *decider) classify(v int) {
	near := make([]vector, d.degree)
	for k := range near {
		near[k] = d.load(d.word(field(d.run, "run_near").Offset(8*k), d.i, v))
	}
	unsigned := d.label("unsigned")
	d.CMPQ(field(d.run, "run_signs"), op.U8(0))
	d.JEQ(unsigned)
	for k := range near {
		d.move(d.xor(near[k], d.word(field(d.run, "run_signs").Offset(8*k), d.i, v)), near[k])
	}
	d.here(unsigned)
	for _, pair := range networks[d.degree] {
		a, b := near[pair[0]], near[pair[1]]
		near[pair[0]], near[pair[1]] = d.or(a, b), d.and(a, b)
	}

	planes := near[:d.planes]
	if d.planes < d.degree {
		d.move(d.xor(d.broadcast(field(d.rule, "Rule_reversed")), near[d.planes]), d.perWord("scratch_open", v))
		for k := range planes {
			planes[k] = d.xor(near[k], near[d.degree-1-k])
		}
	}
	for k, plane := range planes {
		d.move(plane, d.perWord(fmt.Sprintf("(scratch_classes+%d*paddedSpan__size)", k), v))
	}
	for k := 0; k < len(planes); k += 2 {
		combinations := []vector{planes[k]}
		if k+1 < len(planes) {
			combinations = append(combinations, planes[k+1], d.xor(planes[k], planes[k+1]))
		}
		for c, a := range combinations {
			if k == 0 {
				d.move(a, d.entry(2*c+2, v))
				d.move(d.xor(a, d.entry(1, v)), d.entry(2*c+3, v))
			} else {
				d.move(a, d.entry(5+2*k+c, v))
			}
		}
	}
}

// next emits one step of SFC64 and returns its output.
func (d *decider) next(s *stream) vector {
	out := d.apply(d.VPADDQ, d.apply(d.VPADDQ, s.a, s.counter), s.b)
	s.counter = d.apply(d.VPADDQ, s.counter, d.one)
	s.a = d.xor(d.apply(d.VPSRLQ, s.b, op.U8(11)), s.b)
	s.b = d.apply(d.VPADDQ, d.apply(d.VPSLLQ, s.c, op.U8(3)), s.c)
	s.c = d.apply(d.VPADDQ, d.rotate24Left(s.c), out)
	return out
}

// rounds returns the new spins, and a bit for each word that is wholly settled.
func (d *decider) rounds(streams *[together]stream) (spins [together]vector, whole reg.GPVirtual) {
	var defy, settled [together]vector
	for k := range rounds + 1 {
		for v, change := range d.entries(field(d.rule, "Rule_changes").Offset(k * lookupSize)) {
			if k == 0 {
				defy[v] = d.xorAll(d.load(change[0]), change[1:])
				continue
			}
			random := d.next(&streams[v])
			defy[v] = d.xorAll(d.clearXor(defy[v], random, change[0]), change[1:])
			if k > 1 {
				random = d.or(settled[v], random)
			}
			settled[v] = random
		}
	}

	for v := range together {
		var favoured vector
		if d.planes < d.degree {
			favoured = d.load(d.perWord("scratch_open", v))
		} else {
			entries := d.entries(field(d.rule, "Rule_favoured"))[v]
			favoured = d.xorAll(d.load(entries[0]), entries[1:])
		}
		turning := d.and(d.xor(favoured, d.word(field(d.run, "run_spins"), d.i, v)), d.broadcast(field(d.rule, "Rule_metropolis")))
		active := d.broadcast(field(d.run, "run_active"))
		free := d.notAnd(turning, active)
		spins[v] = d.xor(d.and(favoured, active), d.and(defy[v], free))
		open := d.notAnd(settled[v], free)
		d.move(open, d.perWord("scratch_open", v))
		bits := d.equalWords(open, d.entry(0, v))
		if v == 0 {
			whole = bits
		} else {
			d.SHLQ(op.U8(uint8(d.words)), bits)
			d.ORQ(bits, whole)
		}
	}
	return spins, whole
}

// listLate appends the words whose bit in whole is 0 to scratch.late, eight at a time.
func (d *decider) listLate(whole reg.GPVirtual) {
	table := d.GP64()
	d.LEAQ(d.positions, table)
	for first := 0; first < together*d.words; first += 8 {
		eight, base, list := d.scalar(whole), d.XMM(), d.XMM()
		if first > 0 {
			d.SHRQ(op.U8(uint8(first)), eight)
		}
		d.MOVBLZX(eight.As8(), eight.As32())
		d.VPMOVZXBW(op.Mem{Base: table}.Idx(eight, 8), list)
		start := d.GP64()
		d.LEAQ(op.Mem{Base: d.i, Disp: first}, start)
		d.VMOVD(start.As32(), base)
		d.VPBROADCASTW(base, base)
		d.VPADDW(base, list, list)
		d.VMOVDQU(list, field(d.scratch, "scratch_late").Idx(d.late, 2))
		d.POPCNTL(eight.As32(), eight.As32())
		d.ADDQ(op.U8(8), d.late)
		d.SUBQ(eight, d.late)
	}
}
