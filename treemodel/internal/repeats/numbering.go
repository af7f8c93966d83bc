package repeats

import (
	"math/bits"

	"github.com/stochastic/stochastic/internal/vec"
)

// pair is a pattern of one variable with a state of its child or its parent.
type pair struct{ pattern, state int32 }

// numbering numbers distinct pairs in the order in which they come. It is a hash table with linear probing, which
// is sized once and emptied by one clear, where a map would grow anew for each variable.
type numbering struct {
	pairs []pair
	slots []int32 // 1 + a place in pairs, or 0
	shift uint
}

// reset makes room for so many pairs.
func (n *numbering) reset(most int) {
	size := bits.Len(uint(2 * most))
	n.pairs, n.slots, n.shift = n.pairs[:0], vec.Resize(n.slots, 1<<size), uint(64-size)
	clear(n.slots)
}

// number returns the place of a pair in the list, to which it adds a new one.
func (n *numbering) number(key pair) int32 {
	const golden = 0x9E3779B97F4A7C15 // 2⁶⁴/φ, the multiplier of Fibonacci hashing
	at := int((uint64(key.pattern)<<32 | uint64(key.state)) * golden >> (n.shift & 63))
	for ; n.slots[at] != 0; at = (at + 1) & (len(n.slots) - 1) {
		if place := n.slots[at] - 1; n.pairs[place] == key {
			return place
		}
	}
	n.pairs = append(n.pairs, key)
	n.slots[at] = int32(len(n.pairs))
	return n.slots[at] - 1
}
