package sim

import (
	"math"
	"math/bits"
)

// servers knows when each server of a first-come station is next free. So a customer's whole
// visit is settled on arrival, and takes no further event. That is the recursion of Kiefer and Wolfowitz (1955),
// "On the theory of queues with many servers".
type servers struct {
	count int
	free  times     // the earliest first: in order if there are few, and otherwise a tree of losers
	only  [1]uint64 // where that is kept for one server, in the same line of the cache

	// In a tournament of the times, node k is above nodes 2k and 2k+1, and keeps the time that lost there. A booking
	// replays the matches above one leaf, and takes no branch. The tree doubles whenever all its servers are busy.
	leaves []uint32 // of each time
}

// fewServers is the most for which a sorted list costs less than the tree.
const fewServers = 16

func (s *servers) release() {
	s.free = append(s.free[:0], 0)
	if s.count <= fewServers {
		s.free = append(s.free, make(times, s.count-1)...)
	} else {
		s.leaves = append(s.leaves[:0], 1)
	}
}

// grow makes the tree the left half of a new one. The right half has idle servers, and past the last of those,
// times that never come.
func (s *servers) grow() {
	n := len(s.free)
	s.free, s.leaves = append(s.free, make(times, n)...), append(s.leaves, make([]uint32, n)...)
	for node := n - 1; node > 0; node-- {
		below := node + 1<<(bits.Len(uint(node))-1)
		s.free[below], s.leaves[below] = s.free[node], s.leaves[node]+uint32(n)
	}
	s.free[1], s.leaves[1] = s.free[0], s.leaves[0]+uint32(n)
	s.free[0], s.leaves[0] = 0, uint32(3*n)
	for server := n + 1; server < 2*n; server++ { // Being in order, each loses when it first comes from the right.
		leaf := 2*n + server
		node := leaf >> (bits.TrailingZeros(uint(leaf)) + 1)
		s.free[node], s.leaves[node] = 0, uint32(leaf)
		if server >= s.count {
			s.free[node] = never
		}
	}
}

// instant returns the bits of the last time that counts as now. Sums such as 0.1 + 0.2 are a little off.
func instant(now float64) uint64 { return math.Float64bits(now) + sameInstant }

const sameInstant = 64 // units in the last place

// start returns when the service of an arrival would start.
func (s *servers) start(now float64) float64 {
	// Whether the server is busy is hard to predict, so this takes no branch.
	ahead := int64(s.free[0] - math.Float64bits(now))
	return math.Float64frombits(math.Float64bits(now) + uint64(ahead&((sameInstant-ahead)>>63)))
}

// book keeps the first free server busy until leave.
func (s *servers) book(now, leave float64) {
	s.free[0] = math.Float64bits(leave)
	if s.count > 1 {
		s.reorder(now)
	}
}

// reorder brings the earliest time to the front, after the one there has changed.
func (s *servers) reorder(now float64) {
	switch free, until := s.free, s.free[0]; {
	case s.count == Infinite:
		free[0] = 0
	case s.count <= fewServers:
		kept := until
		for k := 1; k < len(free); k++ {
			next := free[k]
			free[k-1], kept = min(kept, next), max(until, next)
		}
		free[len(free)-1] = kept
	default:
		leaves := s.leaves[:len(free)]
		leaf := leaves[0]
		for node := uint(leaf / 2); node > 0; node /= 2 {
			other, otherLeaf := free[node], leaves[node]
			both, bothLeaves := until^other, leaf^otherLeaf
			if other < until {
				until, leaf = other, otherLeaf
			}
			free[node], leaves[node] = both^until, bothLeaves^leaf
		}
		free[0], leaves[0] = until, leaf
		if len(free) < s.count && until > math.Float64bits(now) {
			s.grow()
		}
	}
}

// times is a heap of times, as bits.
//
// The calendar's heap breaks ties, and those of the nodes carry visits, so each has its own: one heap for all
// takes about a tenth more instructions.
type times []uint64

func (h *times) push(t float64) {
	x, i := math.Float64bits(t), len(*h)
	for *h = append(*h, x); i > 0 && x < (*h)[(i-1)/2]; i = (i - 1) / 2 {
		(*h)[i] = (*h)[(i-1)/2]
	}
	(*h)[i] = x
}

// pop drops the earliest time.
func (h *times) pop() {
	heap, n, i := *h, len(*h)-1, 0
	last := heap[n]
	for child := 1; child < n; child = 2*i + 1 {
		left, right := heap[child], heap[child+1]
		least := min(left, right)
		if least >= last {
			break
		}
		heap[i], i = least, child+int((right-left)>>63)
	}
	heap[i], *h = last, heap[:n]
}

func (h times) bringForward(by float64) {
	for i, t := range h {
		h[i] = math.Float64bits(max(0, math.Float64frombits(t)-by))
	}
}
