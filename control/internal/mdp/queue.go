package mdp

import (
	"math"
	"math/bits"
)

// buckets is the priority queue of Dijkstra's method. Keys wait unsorted in a ring of buckets that spans the dearest
// move. If a bucket is no wider than the cheapest, its states cannot improve each other and need no order at all.
// See Dial (1969), "Algorithm 360: Shortest-path forest with topological ordering".
type buckets struct {
	ring     [64][]keyed
	filled   uint64 // a bit for each bucket of the ring that has keys
	current  int64  // the number of the bucket that is being emptied
	perWidth float64
	narrow   bool
	ready    []keyed // the current bucket, if they are narrow
	sorted   heap    // the rest of it
}

func newBuckets(cheapest, dearest float64) *buckets {
	width := max(cheapest, dearest/62, negligible)
	return &buckets{perWidth: 1 / width, narrow: width == cheapest}
}

func (b *buckets) push(key float64, state int32) {
	number := int64(key * b.perWidth)
	if number <= b.current {
		b.sorted.push(key, state)
		return
	}
	b.ring[number&63] = append(b.ring[number&63], keyed{math.Float64bits(key), state})
	b.filled |= 1 << (number & 63)
}

// pop returns states whose keys are final, or none once the queue is empty. They are valid until the next pop.
func (b *buckets) pop() []keyed {
	if len(b.sorted) == 0 {
		if b.filled == 0 {
			return nil
		}
		b.current += int64(bits.TrailingZeros64(bits.RotateLeft64(b.filled, -int(b.current&63))))
		at := b.current & 63
		b.ready, b.ring[at], b.filled = b.ring[at], b.ready[:0], b.filled&^(1<<at)
		if b.narrow {
			return b.ready
		}
		for _, entry := range b.ready {
			b.sorted.push(math.Float64frombits(entry.key), entry.state)
		}
	}
	key, state := b.sorted.pop()
	b.ready = append(b.ready[:0], keyed{math.Float64bits(key), state})
	return b.ready
}

// heap is a binary heap of states by keys that are not negative. Those are held as integers, which have the
// same order, so that choosing a child needs no branch.
type heap []keyed

type keyed struct {
	key   uint64
	state int32
}

func (h *heap) push(key float64, state int32) {
	*h = append(*h, keyed{})
	h.rise(len(*h)-1, keyed{math.Float64bits(key), state})
}

// rise puts an entry into a hole, or above it.
func (h heap) rise(hole int, entry keyed) {
	for hole > 0 && entry.key < h[(hole-1)>>1].key {
		h[hole] = h[(hole-1)>>1]
		hole = (hole - 1) >> 1
	}
	h[hole] = entry
}

// pop moves the hole that the least entry leaves down to a leaf, and fills it with the last entry.
func (h *heap) pop() (key float64, state int32) {
	all := *h
	top, last, hole := all[0], len(all)-1, 0
	for child := 1; child < last; child = 2*hole + 1 {
		child += int((all[child+1].key - all[child].key) >> 63)
		all[hole] = all[child]
		hole = child
	}
	all.rise(hole, all[last])
	*h = all[:last]
	return math.Float64frombits(top.key), top.state
}
