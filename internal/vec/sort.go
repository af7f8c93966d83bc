package vec

import (
	"math"
	"math/bits"
	"slices"

	"github.com/stochastic/stochastic/internal/simd"
	"github.com/stochastic/stochastic/internal/watch"
)

// Sort puts x in the order of [slices.Sort]: NaNs first, and −0 equal to 0. It takes linear time, and memory
// for a copy of x. If the run stops, x is left meaningless.
func Sort(run *watch.Run, x []float64) { SortWith(run, x, nil) }

// SortWith is [Sort], and moves each entry of tags along with that of x. Equal values keep their order.
func SortWith(run *watch.Run, x []float64, tags []int) {
	if slices.IsSorted(x) {
		return
	}
	all := tagged{x, tags}
	least, most, hasNaN := bounds(x)
	if hasNaN {
		all = all.pastNaNs()
	}
	n := len(all.x)
	if n <= fewToSort {
		all.insert()
		return
	}
	spare := tagged{x: make([]float64, n)}
	if tags != nil {
		spare.tags = make([]int, n)
	}
	s := sorter{run: run}
	s.sort(all, spare, least, most)
}

// These sizes decide only the cost.
const (
	fewToSort   = 24  // the most values that are sorted by insertion
	widestDigit = 16  // in bits, so that the counts of the buckets stay in the second-level cache
	sortChunk   = 256 // the values that a kernel takes at once
)

// smallBucket is the size up to which buckets are finished together, by [sorter.finish].
const smallBucket = 8

type tagged struct {
	x    []float64
	tags []int // nil for none
}

func (t tagged) slice(from, to int) tagged {
	if t.tags == nil {
		return tagged{x: t.x[from:to]}
	}
	return tagged{t.x[from:to], t.tags[from:to]}
}

// pastNaNs moves the NaNs to the front, keeping the order of each kind, and returns the rest.
func (t tagged) pastNaNs() tagged {
	var nans tagged
	first := len(t.x)
	for i, x := range slices.Backward(t.x) {
		if math.IsNaN(x) {
			nans.x = append(nans.x, x)
			if t.tags != nil {
				nans.tags = append(nans.tags, t.tags[i])
			}
			continue
		}
		first--
		t.x[first] = x
		if t.tags != nil {
			t.tags[first] = t.tags[i]
		}
	}
	slices.Reverse(nans.x)
	slices.Reverse(nans.tags)
	copy(t.x, nans.x)
	copy(t.tags, nans.tags)
	return t.slice(first, len(t.x))
}

// key returns an integer that is ordered as the number x is. Both zeros give 0.
func key(x float64) int64 {
	b := int64(math.Float64bits(x))
	sign := b >> 63
	return (b&math.MaxInt64 ^ sign) - sign
}

// digit is the part of a key that one pass sorts by.
type digit struct {
	least int64
	shift int
}

func (d digit) of(x float64) int { return int(uint64(key(x)-d.least) >> (d.shift & 63)) }

// applyGo returns the digits of x, in the first entries of dst.
func (d digit) applyGo(dst []int, x []float64) []int {
	for i, value := range x {
		dst[i] = d.of(value)
	}
	return dst[:len(x)]
}

// Bounds returns the least and the greatest of some numbers, none of which is NaN.
func Bounds(x []float64) (least, most float64) {
	least, most, _ = bounds(x)
	return least, most
}

// boundsGo widens least and most to hold the numbers in x, and reports whether it also has a NaN.
func boundsGo(x []float64, least, most float64) (_, _ float64, hasNaN bool) {
	for _, value := range x {
		if value < least {
			least = value
		}
		if value > most {
			most = value
		}
		if math.IsNaN(value) {
			hasNaN = true
		}
	}
	return least, most, hasNaN
}

// sorter is a radix sort that starts from the most significant digit. A digit spans just the range of the keys
// at hand, in about as many buckets as there are keys, so that clusters and ties cost no empty passes.
type sorter struct {
	run    *watch.Run
	ends   []int // a stack, with the ends of the buckets at each level
	words  [sortChunk]int
	padded [sortChunk + 2*smallBucket]float64
}

// sort sorts t, whose values run from least to most, and overwrites a spare of the same length.
func (s *sorter) sort(t, spare tagged, least, most float64) {
	if least == most || !s.run.Live() {
		return
	}
	span := uint64(key(most) - key(least))
	d := digit{key(least), max(0, bits.Len64(span)-min(bits.Len(uint(len(t.x)))-1, widestDigit))}
	base, buckets := len(s.ends), d.of(most)+1
	s.ends = append(s.ends, make([]int, buckets)...)
	ends := s.ends[base:]
	for part := range slices.Chunk(t.x, sortChunk) {
		count(ends, d.apply(s.words[:], part))
	}
	fullest := toStarts(ends)
	for from := 0; from < len(t.x); from += sortChunk {
		part := t.slice(from, min(from+sortChunk, len(t.x)))
		deal(spare, part, d.apply(s.words[:], part.x), ends)
	}
	done, from := 0, 0
	if fullest > smallBucket {
		for _, to := range ends {
			if to-from > smallBucket {
				s.finish(t.slice(done, from), spare.slice(done, from))
				s.sortInto(t.slice(from, to), spare.slice(from, to))
				done = to
			}
			from = to
		}
	}
	s.ends = s.ends[:base]
	if s.run.Live() {
		s.finish(t.slice(done, len(t.x)), spare.slice(done, len(t.x)))
	}
}

// sortInto sets dst to the sorted src, which it overwrites.
func (s *sorter) sortInto(dst, src tagged) {
	if len(src.x) <= fewToSort {
		src.insert()
	} else {
		least, most, _ := bounds(src.x)
		s.sort(src, dst, least, most)
	}
	dst.set(src)
}

// count adds each digit to the size of its bucket. Inlined, its loop would spill registers.
//
//go:noinline
func count(counts, digits []int) {
	for _, d := range digits {
		counts[d]++
	}
}

// toStarts turns the size of each bucket into where it starts, and returns the size of the fullest.
//
//go:noinline
func toStarts(sizes []int) (fullest int) {
	start := 0
	for bucket, size := range sizes {
		sizes[bucket] = start
		start += size
		fullest = max(fullest, size)
	}
	return fullest
}

// deal puts each entry of src at the next place in the bucket of its digit.
func deal(dst, src tagged, digits, next []int) {
	values, tags := dst.x, dst.tags
	if tags == nil { // A loop of its own keeps all its variables in registers.
		for i, x := range src.x[:len(digits)] {
			at := next[digits[i]]
			next[digits[i]], values[at] = at+1, x
		}
		return
	}
	tags, own := tags[:len(values)], src.tags[:len(digits)]
	for i, x := range src.x[:len(digits)] {
		at := next[digits[i]]
		next[digits[i]], values[at], tags[at] = at+1, x, own[i]
	}
}

// finishGo sets dst to the sorted src, which is a row of small buckets.
func finishGo(dst, src tagged) {
	dst.set(src)
	dst.insert()
}

func (t tagged) set(src tagged) {
	for from := 0; from < len(t.x); from += simd.Batch { // One long copy could not be pre-empted.
		to := min(from+simd.Batch, len(t.x))
		into, part := t.slice(from, to), src.slice(from, to)
		copy(into.x, part.x)
		copy(into.tags, part.tags)
	}
}

// insert sorts by insertion.
func (t tagged) insert() {
	values, tags := t.x, t.tags
	for i := 1; i < len(values); i++ {
		x, at := values[i], i
		if x >= values[i-1] {
			continue
		}
		for ; at > 0 && x < values[at-1]; at-- {
			values[at] = values[at-1]
		}
		values[at] = x
		for j := i; j > at && tags != nil; j-- {
			tags[j], tags[j-1] = tags[j-1], tags[j]
		}
	}
}
