// Package alias draws from a finite law in constant time, by Walker's alias method.
//
// A table has a cell for each outcome. One random word picks a cell, and what is left of
// it picks between the cell's own outcome and the cell's alias.
package alias

import (
	"math"
	"math/bits"
)

// Cell holds the alias in its low bits, and in the rest the probability of the cell's own outcome.
type Cell uint64

// Mask covers the low bits of a cell.
type Mask uint64

// MaskFor returns the mask for labels below n. The probabilities are then resolved to 2⁻⁶⁴·n.
func MaskFor(n int) Mask { return 1<<bits.Len(uint(n-1)) - 1 }

// Pick splits a random word into one of n cells and a fraction.
func Pick(random uint64, n int) (cell int, fraction uint64) {
	hi, lo := bits.Mul64(random, uint64(n))
	return int(hi), lo
}

// Choose returns own or the alias. An outcome of weight 0 is never chosen.
func (c Cell) Choose(fraction uint64, own int, m Mask) int {
	_, below := bits.Sub64(fraction|uint64(m), uint64(c), 0) // A branch here would be mispredicted.
	other := int(uint64(c) & uint64(m))
	return other ^ (other^own)&-int(below)
}

// Builder fills tables, and keeps its scratch space from one to the next.
type Builder struct{ light, heavy []int32 }

// Fill builds the table for probabilities that add up to 1. Outcome k has the label labels[k].
func (b *Builder) Fill(table []Cell, p []float64, labels []int32, m Mask) {
	if len(p) >= len(b.light) {
		b.light, b.heavy = make([]int32, len(p)+1), make([]int32, len(p)+1)
	}
	n, lights, heavies, largest := float64(len(p)), 0, 0, 0
	for k, x := range p {
		b.light[lights], b.heavy[heavies] = int32(k), int32(k)
		isLight := int(math.Float64bits(float64(x*n)-1) >> 63)
		lights, heavies = lights+isLight, heavies+1-isLight
		if x > p[largest] {
			largest = k
		}
	}
	cell := func(share float64, alias int32) Cell {
		return Cell(uint64(int64(share*0x1p63))<<1&^uint64(m)) | Cell(labels[alias])
	}
	// Each heavy outcome tops up light cells until it is light itself, and the next tops it up.
	heavy, donor, left := b.heavy[:heavies], int32(largest), 1.0
	if heavies > 0 {
		donor, left, heavy = heavy[0], float64(p[heavy[0]]*n), heavy[1:]
	}
	for _, k := range b.light[:lights] {
		share := float64(p[k] * n) // The conversions keep the table the same where Go would fuse.
		table[k], left = cell(share, donor), left-(1-share)
		for left < 1 && len(heavy) > 0 {
			table[donor] = cell(max(left, 0), heavy[0])
			donor, left, heavy = heavy[0], float64(p[heavy[0]]*n)-(1-left), heavy[1:]
		}
	}
	table[donor] = cell(0, donor)
	for _, k := range heavy {
		table[k] = cell(0, k)
	}
}
