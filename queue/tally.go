package queue

import (
	"math"
	"math/bits"
)

// sums adds up the visits to a station, or the journeys through a network, over some period.
type sums struct {
	wait, service, squares float64 // the last of the sojourns
	waitSquares            float64 // only roughly
	admitted, waited       float64
	blocked, abandoned     float64
	dropped                float64 // journeys that began, and ended at a full station

	// These count what lies past a horizon.
	lateWait, lateService, lateServed, lateArrived, lateAbandoned, lateBlocked float64
}

func (s *sums) add(t *sums) {
	s.wait, s.service, s.squares, s.waitSquares = s.wait+t.wait, s.service+t.service, s.squares+t.squares, s.waitSquares+t.waitSquares
	s.admitted, s.waited, s.blocked, s.abandoned = s.admitted+t.admitted, s.waited+t.waited, s.blocked+t.blocked, s.abandoned+t.abandoned
	s.dropped += t.dropped
	s.lateWait, s.lateService, s.lateServed = s.lateWait+t.lateWait, s.lateService+t.lateService, s.lateServed+t.lateServed
	s.lateArrived, s.lateAbandoned, s.lateBlocked = s.lateArrived+t.lateArrived, s.lateAbandoned+t.lateAbandoned, s.lateBlocked+t.lateBlocked
}

// tally is the running count of one class at one station, or in the whole network.
type tally struct {
	waits, sojourns histogram
	sums
}

// add counts an admitted customer.
func (t *tally) add(wait, service float64) {
	sojourn := wait + service
	t.wait, t.service, t.squares = t.wait+wait, t.service+service, t.squares+sojourn*sojourn
	if !t.waits.add(wait) {
		t.waits.extend(wait)
	}
	if !t.sojourns.add(sojourn) {
		t.sojourns.extend(sojourn)
	}
}

// histogram counts times in bins that are even below an offset, and logarithmic above it.
// Bin 0 is for a time of 0, and every other holds its upper edge.
type histogram struct {
	counts []int64
	binning
}

type binning struct {
	offset float64 // a power of two
	base   uint64
	shift  uint8
}

// newBinning has about so many bins for each doubling of a time above the offset.
func newBinning(offset, bins float64) binning {
	b := binning{offset: math.Ldexp(1, math.Ilogb(offset)), shift: uint8(53 - bits.Len(uint(bins)))}
	b.base = math.Float64bits(b.offset) + 1 - 1<<b.shift
	return b
}

func (b binning) bin(x float64) uint64 {
	return (math.Float64bits(x+b.offset) - b.base) >> (b.shift & 63)
}

// edge returns the greatest time of a bin.
func (b binning) edge(bin int) float64 {
	return math.Float64frombits(math.Float64bits(b.offset)+uint64(bin)<<b.shift) - b.offset
}

// add counts x, unless it lies past the last bin.
func (h *histogram) add(x float64) bool {
	bin := h.bin(x)
	if bin >= uint64(len(h.counts)) {
		return false
	}
	h.counts[bin]++
	return true
}

func (h *histogram) extend(x float64) {
	h.counts = append(h.counts, make([]int64, int(h.bin(min(x, math.MaxFloat64)))+1-len(h.counts))...)
	h.counts[len(h.counts)-1]++
}

// merge adds counts to those of dst, and returns it.
func merge(dst, counts []int64) []int64 {
	for len(counts) > 0 && counts[len(counts)-1] == 0 {
		counts = counts[:len(counts)-1]
	}
	if len(dst) < len(counts) {
		dst = append(make([]int64, 0, len(counts)), dst...)[:len(counts)]
	}
	for bin, n := range counts {
		dst[bin] += n
	}
	return dst
}

// take returns the sums, with those that follow from the histograms.
// Where customers are not marked as they arrive, those who waited are those with a wait.
func (t *tally) take(marked bool) sums {
	s := t.sums
	for bin, n := range t.waits.counts {
		edge := t.waits.edge(bin)
		s.admitted, s.waitSquares = s.admitted+float64(n), s.waitSquares+float64(n)*edge*edge
	}
	if !marked && s.admitted > 0 {
		s.waited = s.admitted - float64(t.waits.counts[0])
	}
	return s
}
