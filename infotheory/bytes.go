package infotheory

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/stochastic/stochastic/internal/entropy"
)

// This file counts small integers in a dense table, in one pass that copies nothing whole.

// byteBlock is how many symbols are narrowed at a time. It is small, so that those which the kernel has asked for
// arrive from memory while a block is counted. The thresholds in this file only choose the quicker of two methods.
const byteBlock = 256

// bytePairs returns the contingency table of n pairs. It fails unless the symbols are integers that fit in bytes,
// and enough to pay for a table of all pairs.
func bytePairs(x, y numbers, n int) (_ contingency, ok bool) {
	if x == nil || y == nil || n < 8192 {
		return contingency{}, false
	}
	counts, a, b := new([1 << 16]int32), make([]byte, byteBlock), make([]byte, byteBlock)
	var allX, allY uint64
	for start := 0; start < n; start += byteBlock {
		size := min(byteBlock, n-start)
		a, b := a[:size], b[:size]
		allX, allY = allX|x.bytes(a, start), allY|y.bytes(b, start)
		if allX|allY > math.MaxUint8 {
			return contingency{}, false
		}
		for i := range a {
			counts[uint16(b[i])<<8|uint16(a[i])]++
		}
	}
	height, width := int(allY)+1, int(allX)+1
	cells := make([]float64, height*width)
	for i := range cells {
		cells[i] = float64(counts[i/width<<8|i%width])
	}
	return denseContingency(cells, height, width), true
}

// byteHistories returns the contingency table of a transfer entropy. It fails unless the symbols are integers
// of so few bits that a table of all their histories is smaller than the series.
func byteHistories(source, target numbers, n, history int) (_ contingency, ok bool) {
	if source == nil || target == nil || n < byteBlock || history > 16 {
		return contingency{}, false
	}
	h := histories{history: history}
	// A symbol that is wider than any before it starts the count again.
	for !h.count(source, target, n) {
		if h.sourceBits+h.targetBits > 8 || h.tableBits() >= min(bits.Len(uint(n)), 23) {
			return contingency{}, false
		}
	}
	height, width := 1<<h.targetBits, 1<<(history*h.sourceBits)
	cells := make([]float64, len(h.counts))
	for past := range len(h.counts) / height {
		rest, sources, targets := past, 0, 0
		for range history {
			sources, rest = sources<<h.sourceBits|rest&(1<<h.sourceBits-1), rest>>h.sourceBits
			targets, rest = targets<<h.targetBits|rest&(height-1), rest>>h.targetBits
		}
		for next, count := range h.counts[past*height:][:height] {
			cells[(targets*height+next)*width+sources] = float64(count)
		}
	}
	return denseContingency(cells, height, width), true
}

// histories counts the windows of two series. From its lowest bits up, the code of a window is
// target[t], source[t−1], target[t−1], and so on to target[t−history].
type histories struct {
	history, sourceBits, targetBits int
	counts                          []int32
}

func (h *histories) tableBits() int { return h.history*(h.sourceBits+h.targetBits) + h.targetBits }

// count reports whether every symbol fits its bits, and otherwise widens them.
func (h *histories) count(source, target numbers, n int) bool {
	h.counts = make([]int32, 1<<h.tableBits())
	a, b := make([]byte, byteBlock), make([]byte, byteBlock)
	allY, allX, code := target.bytes(b[:1], 0), uint64(0), uint(b[0])
	for start := 1; start < n; start += byteBlock {
		size := min(byteBlock, n-start)
		allX, allY = allX|source.bytes(a[:size], start-1), allY|target.bytes(b[:size], start)
		if bits.Len64(allX) > h.sourceBits || bits.Len64(allY) > h.targetBits {
			h.sourceBits, h.targetBits = max(h.sourceBits, bits.Len64(allX)), max(h.targetBits, bits.Len64(allY))
			return false
		}
		for i := 0; i < byteBlock; i += 8 { // No bit crosses into the next byte.
			pairs := binary.LittleEndian.Uint64(a[i:])<<(h.targetBits&63) | binary.LittleEndian.Uint64(b[i:])
			binary.LittleEndian.PutUint64(b[i:], pairs)
		}
		pairs, shift := b[:size], uint(h.sourceBits+h.targetBits)
		if start == 1 { // The first windows are not full.
			code, pairs = slide(make([]int32, 1), pairs[:h.history-1], code, shift), pairs[h.history-1:]
		}
		code = slide(h.counts, pairs, code, shift)
	}
	return true
}

// slide shifts each pair into the code, and counts the code's low bits in a table whose length is a power of two.
//
//go:noinline
func slide(counts []int32, pairs []byte, code, shift uint) uint {
	mask, one := uint(len(counts)-1), uint(1)<<shift
	two := one * one
	for ; len(pairs) >= 4; pairs = pairs[4:] { // Taking two steps at once halves the chain of multiplications.
		first, third := uint(pairs[0]), uint(pairs[2])
		counts[(code*one+first)&mask]++
		code = code*two + (first*one + uint(pairs[1]))
		counts[code&mask]++
		counts[(code*one+third)&mask]++
		code = code*two + (third*one + uint(pairs[3]))
		counts[code&mask]++
	}
	for _, pair := range pairs {
		code = code*one + uint(pair)
		counts[code&mask]++
	}
	return code
}

// denseContingency summarises the counts of some strata, one after another, each with so many rows and columns.
func denseContingency(cells []float64, height, width int) (c contingency) {
	sum, columns := 0.0, make([]float64, width)
	for from := 0; from < len(cells); from += height * width {
		stratum, total := cells[from:][:height*width], 0.0
		clear(columns)
		for i := range height {
			row := 0.0
			for j, count := range stratum[i*width:][:width] {
				row, columns[j] = row+count, columns[j]+count
			}
			total, c.rows = total+row, append(c.rows, row)
		}
		if total > 0 {
			sum += total * entropy.Mutual(nil, stratum, width)
		}
		c.columns, c.strata, c.n = append(c.columns, columns...), append(c.strata, total), c.n+total
	}
	c.cells, c.plugIn = cells, sum/c.n
	return c
}
