package packed

// span is a stretch of words. A kernel may read all of it, but uses and writes
// only those of its run.
type span = [maxRun]uint64

// run is some columns of one parity in one row, with their neighbours.
type run struct {
	length int
	active uint64 // the bits that hold sites
	spins  *span
	near   [maxDegree]*span // ahead and then behind: along the row, then along each fold
	signs  [maxDegree]*span // of the bonds to near; nil if none is negated

	upcoming [2]int // from spins to the words that the next run will be the first to read
}

// update gives every spin of r its next value.
func (r *run) update(rule *Rule, streams *strip, s *scratch) {
	if r.length <= shortRun {
		updateShort(r, rule, streams, s)
	} else {
		updateLanes(r, rule, streams, s)
	}
}

// blend describes a row that is made of two others, each rotated left and masked.
type blend struct {
	a, b         *span
	turnA, turnB int // from 0 to 63
	maskA, maskB uint64
}

func spanAt(plane []uint64, i int) *span { return (*span)(plane[i:]) }

// aim sets r to n words of the row at p, from column x on. The neighbours behind
// are set only if behind is true.
func (l *Lattice) aim(r *run, s *scratch, p *place, x, n int, behind bool) {
	at, next := l.column(p.row, x), x+1
	if next == l.columns {
		next = 0
	}
	r.length, r.active, r.spins = n, p.active, spanAt(l.words, at)
	r.near[0], r.near[1] = spanAt(l.words, l.column(p.row, next)), spanAt(l.words, l.column(p.row, x-1))
	if l.signs[0] != nil {
		for k, plane := range l.signs[:l.degree] {
			r.signs[k] = spanAt(plane, at)
		}
	}
	for i := range l.folds {
		f, level := &l.folds[i], p.level[i]
		step := f.rowStep * l.rowStride
		top := at - level*step           // the same columns at level 0
		wrap := (f.blocks - 1) * f.shift // from the first block to the last
		var b blend

		if level != f.height-1 && level != f.lastHeight-1 {
			r.near[2+2*i] = spanAt(l.words, at+step)
		} else {
			b.a, b.turnA, b.maskA = spanAt(l.words, top), -f.shift&63, p.active&^f.last
			if level != f.height-1 {
				b.a, b.turnA = spanAt(l.words, at+step), 0
			}
			b.b, b.turnB, b.maskB = spanAt(l.words, top), wrap, p.active&f.last
			r.near[2+2*i] = s.blended(2*i, &b, n)
		}

		if !behind {
			continue
		}
		if level != 0 {
			r.near[3+2*i] = spanAt(l.words, at-step)
		} else {
			b.a, b.turnA, b.maskA = spanAt(l.words, top+(f.height-1)*step), f.shift&63, p.active&^f.first
			b.b, b.turnB, b.maskB = spanAt(l.words, top+(f.lastHeight-1)*step), -wrap&63, p.active&f.first
			r.near[3+2*i] = s.blended(2*i+1, &b, n)
		}
	}
}

// scratch is one worker's memory. It holds no pointer, so the allocator aligns it.
type scratch struct {
	table   [tableSize * tableWidth]uint64 // XORs of the class planes of the current words
	counts  [16]uint64                     //nolint:unused // The assembly keeps the generator's counter for each round here.
	open    paddedSpan                     // for each word, the bits that need a late draw
	defy    paddedSpan                     // for each word, the bits that the rounds turn
	classes [maxDegree]paddedSpan          // for each word, its class planes
	edges   [maxDegree - 2]paddedSpan      // blended neighbours
	late    [maxRun + tableWidth]uint16    // the words that have an open bit
}

// paddedSpan keeps spans from lying 4096 bytes apart, where they would share cache sets.
type paddedSpan struct {
	words span
	_     [24]uint64
}

func newScratch() *scratch {
	s := new(scratch)
	for i := range tableWidth {
		s.table[tableWidth+i] = ^uint64(0)
	}
	return s
}

// blended builds the first n words of b in the given slot.
func (s *scratch) blended(slot int, b *blend, n int) *span {
	dst := &s.edges[slot].words
	mix(dst, b, n)
	return dst
}
