package bitcount

import "math/bits"

// MaxWeighedCells is the largest table for which [Weigh], with a pass of vectors for each cell, costs less than one
// pass of scalars over decoded columns.
const MaxWeighedCells = 16

// pieceWords is so many words that the weights of their rows stay in the first-level cache.
const pieceWords = 32

// Weigh returns the total weight of each pair of Values of the packed columns u and v, with a row for each of u's.
// If u is −1, it stands for a column of one value. No sum is found by subtraction, so a small one keeps its digits.
func Weigh[W int64 | float64](t *Table, u, v int, weights []W) []W {
	var down, across [MaxLevels + 1][pieceWords]uint64
	height, width := 1, len(t.Values[v])
	if u >= 0 {
		height = len(t.Values[u])
	}
	sums := make([][16]W, height*width)
	for from := 0; from < len(weights); from += 64 * pieceWords {
		piece := weights[from:min(from+64*pieceWords, len(weights))]
		t.masks(down[:height], u, from/64, len(piece))
		t.masks(across[:width], v, from/64, len(piece))
		for cell := range sums {
			a, b := down[cell/width][:], across[cell%width][:]
			done := addMasked(&sums[cell], a, b, piece)
			addMaskedGo(&sums[cell], a[done:], b[done:], piece[64*done:])
		}
	}
	cells := make([]W, len(sums))
	for cell, lanes := range sums {
		for _, sum := range lanes {
			cells[cell] += sum
		}
	}
	return cells
}

// masks sets a column of bits for each of the Values of column j, for so many rows from a word on.
func (t *Table) masks(dst [][pieceWords]uint64, j, word, rows int) {
	first := dst[0][:(rows+63)/64]
	for w := range first {
		first[w] = ^uint64(0) >> max(0, 64*w+64-rows)
	}
	for code := 1; code < len(dst); code++ {
		i := t.start[j] + code - 1
		lines := t.panel(i / 8)[word:][:len(first)]
		for w := range lines {
			dst[code][w] = lines[w][i&7] & first[w]
			first[w] &^= dst[code][w]
		}
	}
}

// addMaskedGo adds the weight of each row r that is set in both a and b to the sum r mod 16.
func addMaskedGo[W int64 | float64](sums *[16]W, a, b []uint64, weights []W) {
	for w := range (len(weights) + 63) / 64 {
		for both := a[w] & b[w]; both != 0; both &= both - 1 {
			r := bits.TrailingZeros64(both)
			sums[r&15] += weights[64*w+r]
		}
	}
}
