package packed

import (
	"math"
	"slices"
)

// A layout maps the sites of a torus to bits.
//
// One axis, the inner one, runs along a row of words, one word a site. Each other
// axis is folded: it is cut into blocks, a site's block picks its bit, and its
// place within the block picks its row. So the neighbours of a word's 64 sites
// are 64 sites of another word, in the same bits, whatever the size. Only rows at
// the edge of a block need a rotation to find theirs.
//
// A row keeps its even and its odd columns apart, since they are updated in turn:
//
//	0 2 4 ... | end | padding | start | 1 3 5 ...
//
// The word end is the column after the last odd one: a copy of column 0 or, if the
// number of columns is odd, the last column itself. The word start is a copy of
// the last column.
type layout struct {
	innerAxis    int
	columns      int // sites along the inner axis
	columnStride int // their distance in row-major order
	folds        []fold
	rows         int
	rowStride    int // in words
	oddOffset    int // of the odd columns in a row
}

// fold is an axis cut into blocks of equal height, but for a last that may be shorter.
type fold struct {
	axis, height, lastHeight, blocks int

	siteStride int    // distance between neighbours in row-major order
	rowStep    int    // distance between neighbours, in rows
	shift      int    // distance between blocks, in bits
	used       uint64 // the bits of all blocks
	first      uint64 // the bits of the first block
	last       uint64 // the bits of the last block
}

// newFold cuts size sites into at most maxBlocks blocks. Every block has at least
// two rows, so that no word holds two neighbours, and an even axis gets an even
// height, so that its rows alternate in colour.
func newFold(size, maxBlocks int) fold {
	for height := max(2, ceilDiv(size, maxBlocks)); ; height++ {
		blocks := ceilDiv(size, height)
		if last := size - (blocks-1)*height; last >= 2 && (size%2 == 1 || height%2 == 0) {
			return fold{height: height, lastHeight: last, blocks: blocks}
		}
	}
}

// hasSeam reports whether row 0 has neighbours in a row of its own colour.
func (f *fold) hasSeam() bool { return (f.height|f.lastHeight)&1 == 1 }

// newLayout returns the layout that wastes least on empty bits and short rows.
func newLayout(dims []int) layout {
	const rowOverhead = 12 // in words
	strides := make([]int, len(dims))
	for a, stride := len(dims)-1, 1; a >= 0; a-- {
		strides[a], stride = stride, stride*dims[a]
	}
	var best layout
	bestCost := math.Inf(1)
	for inner := len(dims) - 1; inner >= 0; inner-- {
		// The first fold gets up to budget blocks, and a second the bits that remain.
		for budget := 64; budget == 64 || budget > 0 && len(dims) > 2; budget-- {
			var folds [maxDegree/2 - 1]fold
			n, rows, bits := 0, 1, 1
			for a, size := range dims {
				if a == inner {
					continue
				}
				f := newFold(size, 64/bits)
				if n == 0 {
					f = newFold(size, budget)
				}
				f.axis, f.siteStride, f.rowStep, f.shift = a, strides[a], rows, bits
				folds[n], n, rows, bits = f, n+1, rows*f.height, bits*f.blocks
			}
			if cost := float64(rows) * (float64(dims[inner]) + rowOverhead); cost < bestCost {
				best, bestCost = layout{innerAxis: inner, columns: dims[inner], columnStride: strides[inner], folds: slices.Clone(folds[:n]), rows: rows}, cost
			}
		}
	}
	best.finish()
	return best
}

// finish sets the bit masks and the row's dimensions.
func (l *layout) finish() {
	outermost := l.folds[len(l.folds)-1]
	for i := range l.folds {
		f := &l.folds[i]
		for bit := range outermost.shift * outermost.blocks {
			f.used |= 1 << bit
			if f.block(bit) == 0 {
				f.first |= 1 << bit
			}
			if f.block(bit) == f.blocks-1 {
				f.last |= 1 << bit
			}
		}
	}
	half := l.columns / 2
	l.oddOffset, l.rowStride = half+2, 2*half+2
	if half >= 128 { // Long rows can afford to start on cache lines.
		l.oddOffset = ceilDiv(half+2, 8) * 8
		l.rowStride = l.oddOffset + ceilDiv(half, 8)*8
	}
}

// block returns the block of f that a bit belongs to.
func (f *fold) block(bit int) int { return bit / f.shift % f.blocks }

// column returns the index of the word for column x of a row.
func (l *layout) column(row, x int) int { return row*l.rowStride + (x&1)*l.oddOffset + x>>1 }

// place says where a row lies.
type place struct {
	row    int
	level  [maxDegree/2 - 1]int // within its block, for each fold
	parity int                  // of the sum of the levels
	seam   int                  // parity of the number of seams that it lies on
	active uint64               // the bits that hold sites
}

// locate sets p to the place of row.
func (l *layout) locate(p *place, row int) {
	p.row, p.parity, p.seam, p.active = row, 0, 0, l.folds[0].used
	for i := range l.folds {
		f := &l.folds[i]
		level := row
		if row >= f.height {
			row, level = row/f.height, row%f.height
		} else {
			row = 0
		}
		p.level[i] = level
		p.parity ^= level & 1
		if level == 0 && f.hasSeam() {
			p.seam ^= 1
		}
		if level >= f.lastHeight {
			p.active &^= f.last
		}
	}
}

func ceilDiv(a, b int) int { return (a-1)/b + 1 }
