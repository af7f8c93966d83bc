package dense

import (
	"math"
	"sync"

	"github.com/stochastic/stochastic/internal/team"
	"github.com/stochastic/stochastic/internal/watch"
)

// gonum's products are about six times slower than this kernel with AVX2. The blocks and their packing follow Goto and
// van de Geijn (2008, "Anatomy of high-performance matrix multiplication"). Their sizes decide only the cost.

const (
	// TileRows is the number of rows that the kernel multiplies at once.
	TileRows = 6
	// A packed block of b stays in the second-level cache.
	blockDepth, blockCols = 256, 256
	// A product of so few rows, with a b of so few words, is taken at once.
	smallRows, smallWords = 4 * TileRows, 1 << 12
	// workToShare is the number of multiplications that are worth waking a core for.
	workToShare = 1 << 23
)

// Form is a set of changes to the update c += a·b.
type Form uint8

// The changes that a [Form] can hold.
const (
	Subtract   Form = 1 << iota // Subtract the product.
	TransposeA                  // Take the transpose of a.
	TransposeB                  // Take the transpose of b.
	Upper                       // Update c on and above its diagonal. The entries below may change too.
)

// Product returns a·b.
func Product(run *watch.Run, a, b Matrix) Matrix {
	c := New(a.Rows, b.Cols)
	MulAdd(run, c, a, b)
	return c
}

// MulAdd adds a·b to c, which overlaps neither.
func MulAdd(run *watch.Run, c, a, b Matrix) { Multiply(run, 0, c, a, b) }

// Multiply is [MulAdd] in any form. Large products use the run's workers, whose number changes no result.
func Multiply(run *watch.Run, form Form, c, a, b Matrix) {
	if form == 0 && c.Rows == 1 && b.Rows >= strip && b.Cols >= wideRow && vectorWords > 1 {
		done := b.Rows / strip * strip
		addVectorProduct(run, c.Row(0), a.Row(0), b.Slice(0, done, 0, b.Cols))
		a, b = a.Slice(0, 1, done, a.Cols), b.Slice(done, b.Rows, 0, b.Cols)
	}
	if form&TransposeB == 0 && c.Rows <= smallRows && b.Rows*b.Stride <= smallWords {
		multiplySmall(form, &c, &a, &b)
		return
	}
	u := update{form, c, a, b}
	work := float64(c.Rows) * float64(c.Cols) * float64(u.depth())
	workers := run.Cores(int(min(work/workToShare, float64(c.Rows/64))))
	if workers == 1 {
		u.rows(run, 0, c.Rows)
		return
	}
	shared, t := u, team.New(workers)
	defer t.Stop()
	t.Do(workers, team.Func(func(_, w int) { shared.rows(run, shared.edge(w, workers), shared.edge(w+1, workers)) }))
}

// multiplySmall is Multiply for factors that need no blocks, whose set-up would take as long as the product.
func multiplySmall(form Form, c, a, b *Matrix) {
	if b.Rows == 0 || c.Cols == 0 {
		return
	}
	var p panel
	p.b, p.bStride, p.bStep, p.cStride = b.Data, b.Stride, tileCols(), c.Stride
	p.depth, p.cols, p.sign, p.aStepBytes = b.Rows, c.Cols, 1, 8
	if form&Subtract != 0 {
		p.sign = -1
	}
	rowStep := a.Stride
	if form&TransposeA != 0 {
		rowStep, p.aStepBytes = 1, 8*a.Stride
	}
	for i := 0; i < c.Rows; i += TileRows {
		p.setRows(min(TileRows, c.Rows-i), rowStep)
		p.a, p.c = a.Data[i*rowStep:], c.Data[i*c.Stride:]
		multiply(&p)
	}
}

// update is one call of Multiply.
type update struct {
	form    Form
	c, a, b Matrix
}

func (u *update) depth() int {
	if u.form&TransposeB != 0 {
		return u.b.Cols
	}
	return u.b.Rows
}

// edge returns the row at which one of so many equal shares starts. It starts a tile too, so that the sums
// do not depend on the shares.
func (u *update) edge(share, shares int) int {
	if share == shares {
		return u.c.Rows
	}
	part, rows, cols := float64(share)/float64(shares), float64(u.c.Rows), float64(u.c.Cols)
	row := part * rows
	if u.form&Upper != 0 && rows <= cols { // The rows above r hold r·(2·cols − r)/2 entries.
		row = cols - math.Sqrt(cols*cols-part*rows*(2*cols-rows))
	}
	return int(row) / TileRows * TileRows
}

// packing holds a block of b and a tile of a, laid out as the kernel reads them.
type packing struct {
	b [blockDepth * blockCols]float64
	a [blockDepth * strip]float64
}

var packings = sync.Pool{New: func() any { return new(packing) }}

// rows updates some rows of c, one block of b at a time.
func (u *update) rows(run *watch.Run, from, to int) {
	b, total := u.b, u.depth()
	if from == to || total == 0 {
		return
	}
	var packed *packing
	depth := blockDepth
	if u.form&TransposeB != 0 || u.c.Rows > 4*TileRows && b.Rows*b.Stride > 4096 {
		packed = packings.Get().(*packing)
		defer packings.Put(packed)
	} else if b.Rows*b.Stride > 1<<16 {
		depth = 8 // The hardware can prefetch along this many rows.
	}
	width, cols := tileCols(), u.c.Cols
	depth = min(depth, total)
	if cols > blockCols { // The bound on a block also keeps each call of the kernel short.
		cols = blockDepth * blockCols / depth / width * width
	}
	p := panel{bStride: b.Stride, bStep: width, cStride: u.c.Stride, sign: 1}
	if u.form&Subtract != 0 {
		p.sign = -1
	}
	for k := 0; k < total; k += depth {
		p.depth = min(depth, total-k)
		for j := 0; j < u.c.Cols; j += cols {
			end := min(j+cols, u.c.Cols)
			if u.form&Upper != 0 && end <= from {
				continue
			}
			var block []float64
			if packed == nil {
				block = b.Data[k*b.Stride+j:]
			} else {
				block, p.bStride, p.bStep = packed.b[:], width, width*p.depth
				if u.form&TransposeB != 0 {
					packTransposed(block, b.Slice(j, end, k, k+p.depth), width)
				} else {
					pack(block, b.Slice(k, k+p.depth, j, end), width)
				}
			}
			for i := from; i < to; i += TileRows {
				first := j
				p.b = block
				if u.form&Upper != 0 && i > j {
					if i >= end {
						break
					}
					skipped := (i - j) / width
					first, p.b = j+skipped*width, block[skipped*p.bStep:]
				}
				if !run.Live() {
					return
				}
				p.c, p.cols = u.c.Data[i*u.c.Stride+first:], end-first
				u.aim(&p, packed, i, min(TileRows, to-i), k)
				multiply(&p)
			}
		}
	}
}

// aim points p at so many rows of the left factor, from row i and column k on.
func (u *update) aim(p *panel, packed *packing, i, rows, k int) {
	a, rowStep, step := u.a, u.a.Stride, 1
	switch {
	case u.form&TransposeA == 0:
		p.a = a.Data[i*a.Stride+k:]
	case packed == nil:
		p.a, rowStep, step = a.Data[k*a.Stride+i:], 1, a.Stride
	default: // Entries that lie a row apart would crowd each other out of the cache.
		p.a, rowStep, step = packed.a[:], 1, strip
		pack(p.a, a.Slice(k, k+p.depth, i, min(i+strip, a.Cols)), strip)
	}
	p.aStepBytes = 8 * step
	p.setRows(rows, rowStep)
}

func (p *panel) setRows(rows, rowStep int) {
	if rows != p.rows {
		p.rows, p.aRows = rows, [TileRows]int{}
		for r := range rows {
			p.aRows[r] = r * rowStep
		}
	}
}
