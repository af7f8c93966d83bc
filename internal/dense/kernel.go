package dense

import "github.com/stochastic/stochastic/internal/simd"

// panel is the update c += sign·a·b for at most TileRows rows. A kernel reads b in strips
// of tileCols columns: strip s starts at s·bStep, and its rows lie bStride apart.
type panel struct {
	a, b, c                 []float64
	aRows                   [TileRows]int // where each row of a starts; 0 for those that do not exist
	aStepBytes              int           // from one entry of a row of a to the next
	bStride, bStep, cStride int
	rows, depth, cols       int
	sign                    float64
}

func multiplyGo(p *panel) {
	width, step, stride := tileCols(), p.aStepBytes/8, p.bStride
	for i := range p.rows {
		a, c := p.a[p.aRows[i]:], p.c[i*p.cStride:][:p.cols]
		factor := func(k int) float64 { return p.sign * a[k*step] }
		for start := 0; len(c) > 0; start += p.bStep {
			sums := c[:min(width, len(c))]
			c = c[len(sums):]
			k, n := 0, len(sums)
			for ; k+4 <= p.depth; k += 4 {
				b := p.b[start+k*stride:]
				b0, b1, b2, b3 := b[:n], b[stride:][:n], b[2*stride:][:n], b[3*stride:][:n]
				a0, a1, a2, a3 := factor(k), factor(k+1), factor(k+2), factor(k+3)
				for j := range sums {
					sums[j] += a0*b0[j] + a1*b1[j] + (a2*b2[j] + a3*b3[j])
				}
			}
			for ; k < p.depth; k++ {
				x := factor(k)
				for j, b := range p.b[start+k*stride:][:n] {
					sums[j] += x * b
				}
			}
		}
	}
}

// strip is the number of floats in a cache line.
const strip = 8

// pack lays b out in contiguous strips of the given width, a multiple of strip.
func pack(dst []float64, b Matrix, width int) {
	for j := 0; j < b.Cols; j += width {
		part, at := b.Slice(0, b.Rows, j, min(j+width, b.Cols)), j*b.Rows
		packStrip(Matrix{part.Rows, part.Cols, width, dst[at:]}, part)
	}
}

// packTransposed is pack for the transpose of b.
func packTransposed(dst []float64, b Matrix, width int) {
	for j := 0; j < b.Rows; j += width {
		part := b.Slice(j, min(j+width, b.Rows), 0, b.Cols)
		Matrix{part.Cols, part.Rows, width, dst[j*b.Cols:]}.CopyTransposed(part)
	}
}

// CopyTransposed sets a to the transpose of b, which it does not overlap.
func (a Matrix) CopyTransposed(b Matrix) Matrix {
	if b.Cols < strip { // Strips so short would not repay their calls.
		transposeStripGo(a, b)
		return a
	}
	for i := 0; i < b.Rows; i += strip {
		end := min(i+strip, b.Rows)
		for j := 0; j < b.Cols; j += simd.Batch / strip {
			last := min(j+simd.Batch/strip, b.Cols)
			transposeStrip(a.Slice(j, last, i, end), b.Slice(i, end, j, last))
		}
	}
	return a
}

func transposeStripGo(dst, src Matrix) {
	for j := range dst.Rows {
		row, data, at := dst.Row(j), src.Data, j
		for i := range row {
			row[i] = data[at]
			at += src.Stride
		}
	}
}
