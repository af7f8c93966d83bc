package sim

import (
	"math"
	"math/bits"
	"slices"
)

// Sums adds up the visits to a station, or the journeys through a network, over some period.
type Sums struct {
	Wait, Service, Squares      float64 // the last of the sojourns
	WaitSquares, ServiceSquares float64
	Admitted, Waited            float64
	Blocked, Abandoned          float64
	Dropped                     float64 // journeys that began, and ended at a full station
	Batches, BatchSquares       float64 // those that came from outside, and the squares of their sizes
	Repeats                     float64 // arrivals that are retries

	// These count what lies past a horizon.
	LateWait, LateService, LateServed, LateArrived, LateAbandoned, LateBlocked float64
}

// Add adds t to s.
func (s *Sums) Add(t *Sums) {
	s.Wait += t.Wait
	s.Service += t.Service
	s.Squares += t.Squares
	s.WaitSquares += t.WaitSquares
	s.ServiceSquares += t.ServiceSquares
	s.Admitted += t.Admitted
	s.Waited += t.Waited
	s.Blocked += t.Blocked
	s.Abandoned += t.Abandoned
	s.Dropped += t.Dropped
	s.Batches += t.Batches
	s.BatchSquares += t.BatchSquares
	s.Repeats += t.Repeats
	s.LateWait += t.LateWait
	s.LateService += t.LateService
	s.LateServed += t.LateServed
	s.LateArrived += t.LateArrived
	s.LateAbandoned += t.LateAbandoned
	s.LateBlocked += t.LateBlocked
}

// tally is the running count of one class at one station, or in the whole network.
type tally struct {
	noted           uint           // of the pending
	pending         [64][2]float64 // waits and services that are not yet counted
	waits, sojourns Histogram
	Sums
	lost [2][]int64 // the part of each histogram that left unserved
}

// put notes an admitted customer, and reports whether it is time to flush. It leaves that to the caller, so
// as to be inlined.
func (t *tally) put(wait, service float64) bool {
	t.pending[t.noted%uint(len(t.pending))] = [2]float64{wait, service}
	t.noted++
	return t.noted == uint(len(t.pending))
}

// flush counts the customers that have been noted. In a loop of their own, the sums and the binning stay in registers.
func (t *tally) flush() {
	for rest := t.pending[:t.noted]; len(rest) > 0; {
		rest = t.count(rest)
		if len(rest) > 0 {
			t.waits.reach(rest[0][0])
			t.sojourns.reach(rest[0][0] + rest[0][1])
		}
	}
	t.Admitted, t.noted = t.Admitted+float64(t.noted), 0
}

// count counts customers until one lies past a histogram's last bin, and returns those from that one on.
func (t *tally) count(times [][2]float64) [][2]float64 {
	waitSum, serviceSum, squares := t.Wait, t.Service, t.Squares
	waitSquares, serviceSquares := t.WaitSquares, t.ServiceSquares
	waits, sojourns, shift := t.waits.Counts, t.sojourns.Counts, t.waits.Shift&63 // The two have one Shift.
	waitOffset, waitBase, offset, base := t.waits.Offset, t.waits.base, t.sojourns.Offset, t.sojourns.base
	k := 0
	for ; k < len(times); k++ {
		wait, service := times[k][0], times[k][1]
		sojourn := wait + service
		i := (math.Float64bits(wait+waitOffset) - waitBase) >> shift
		j := (math.Float64bits(sojourn+offset) - base) >> shift
		if i >= uint64(len(waits)) || j >= uint64(len(sojourns)) {
			break
		}
		waits[i]++
		sojourns[j]++
		waitSum, serviceSum, squares = waitSum+wait, serviceSum+service, squares+sojourn*sojourn
		waitSquares, serviceSquares = waitSquares+wait*wait, serviceSquares+service*service
	}
	t.Wait, t.Service, t.Squares = waitSum, serviceSum, squares
	t.WaitSquares, t.ServiceSquares = waitSquares, serviceSquares
	return times[k:]
}

// end counts a journey, or a visit that is blocked unless it is admitted.
func (t *tally) end(wait, service float64, outcome Outcome, admitted bool) {
	if !admitted {
		t.Blocked++
		return
	}
	if t.put(wait, service) {
		t.flush()
	}
	switch outcome {
	case Served:
		return
	case Abandoned:
		t.Abandoned++
	case Blocked:
		t.Dropped++
	}
	t.lose(wait, service)
}

func (t *tally) setBins(bins [2]Binning) { t.waits.Binning, t.sojourns.Binning = bins[0], bins[1] }

// Histogram counts times in bins that are even below an offset, and logarithmic above it.
// Bin 0 is for a time of 0, and every other holds its upper edge.
type Histogram struct {
	Counts []int64
	Binning
}

// Binning is the edges of a histogram's bins.
type Binning struct {
	Offset float64 // a power of two
	Shift  uint8   // the bits of a float64 that a bin spans
	base   uint64
}

// newBinning has about so many bins for each doubling of a time above the offset.
func newBinning(offset, bins float64) Binning {
	b := Binning{Offset: math.Ldexp(1, math.Ilogb(offset)), Shift: uint8(53 - bits.Len(uint(bins)))}
	b.base = math.Float64bits(b.Offset) + 1 - 1<<b.Shift
	return b
}

// Valid reports whether the edges increase.
func (b Binning) Valid() bool { return b.Offset > 0 && b.Offset <= math.MaxFloat64 && b.Shift <= 52 }

func (b Binning) bin(x float64) uint64 {
	return (math.Float64bits(x+b.Offset) - b.base) >> (b.Shift & 63)
}

// Edge returns the greatest time of a bin.
func (b Binning) Edge(bin int) float64 {
	return math.Float64frombits(math.Float64bits(b.Offset)+uint64(bin)<<b.Shift) - b.Offset
}

// reach makes sure that there is a bin for x.
func (h *Histogram) reach(x float64) {
	if missing := int(h.bin(x)) + 1 - len(h.Counts); missing > 0 {
		h.Counts = append(h.Counts, make([]int64, missing)...)
	}
}

// Merge adds counts to those of dst, and returns it.
func Merge(dst, counts []int64) []int64 {
	for len(counts) > 0 && counts[len(counts)-1] == 0 {
		counts = counts[:len(counts)-1]
	}
	if len(dst) < len(counts) {
		dst, counts = slices.Clone(counts), dst
	}
	for bin, n := range counts {
		dst[bin] += n
	}
	return dst
}

// take returns the sums.
// Where customers are not marked as they arrive, it adds those with a wait to those who gave up at once.
func (t *tally) take(marked bool) Sums {
	t.flush()
	s := t.Sums
	if !marked && s.Admitted > 0 {
		s.Waited += s.Admitted - float64(t.waits.Counts[0])
	}
	return s
}
