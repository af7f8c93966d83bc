package rng

import (
	"math/rand/v2"
	"sync"
)

// Stream hands out the random words for some draws. For a few, they come straight from the
// caller's source. For many, they come in blocks from lanes that it keys, whatever its speed.
type Stream struct {
	words []uint64 // what is left of the block
	src   rand.Source
	bulk  *bulk
}

const blockWords = 256

type bulk struct {
	lanes Lanes
	block [blockWords]uint64
	spare SFC64 // for draws in the middle of a block
}

var bulks = sync.Pool{New: func() any { return new(bulk) }}

// Direct returns a stream of the words of src, or of unpredictable ones if src is nil.
func Direct(src rand.Source) Stream { return Stream{src: src} }

// Open returns a stream for about so many draws. Close it afterward.
func Open(src rand.Source, draws int) Stream {
	if draws < 128 {
		return Direct(src)
	}
	b, keys := bulks.Get().(*bulk), New(KeyFrom(src))
	b.lanes = NewLanes(&keys)
	b.spare = keys
	return Stream{bulk: b}
}

// Close gives up the stream's memory.
func (s *Stream) Close() {
	if s.bulk != nil {
		bulks.Put(s.bulk)
		*s = Stream{}
	}
}

// Word returns the next 64 bits of src, or unpredictable ones if src is nil.
func Word(src rand.Source) uint64 {
	if src == nil {
		src = unpredictable{}
	}
	return src.Uint64()
}

type unpredictable struct{}

func (unpredictable) Uint64() uint64 { return rand.Uint64() }

// Uint64 returns the next 64 random bits.
func (s *Stream) Uint64() (u uint64) {
	if len(s.words) == 0 {
		return s.fetch()
	}
	u, s.words = s.words[0], s.words[1:]
	return u
}

func (s *Stream) fetch() uint64 {
	if s.bulk == nil {
		return Word(s.src)
	}
	return s.Take(1)[0]
}

// Take returns up to n of the next words: at least one, unless the stream is direct.
// They are valid until the stream is next used.
func (s *Stream) Take(n int) []uint64 {
	if b := s.bulk; len(s.words) == 0 && b != nil {
		words(&b.lanes, &b.block)
		b.lanes.Counter += blockWords / LaneCount
		s.words = b.block[:]
	}
	taken := s.words[:min(n, len(s.words))]
	s.words = s.words[len(taken):]
	return taken
}

// wordsGo fills a block with the lanes' outputs side by side. It leaves the counter to the caller.
func wordsGo(l *Lanes, dst *[blockWords]uint64) {
	for lane := range LaneCount {
		g := l.Lane(lane)
		for i := lane; i < blockWords; i += LaneCount {
			g, dst[i] = g.Next()
		}
		l.Set(lane, g)
	}
}

// Unit turns a word into a uniform number strictly between 0 and 1.
func Unit(u uint64) float64 { return float64(int64(u>>11|1)) * 0x1p-53 }
