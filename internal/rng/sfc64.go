// Package rng is the random generator behind every simulation in the library.
//
// The generator is Chris Doty-Humphrey's SFC64, from the PractRand test suite,
// seeded as NumPy seeds it. A step takes only additions, shifts and one
// rotation, so it runs as well in vector lanes as in plain Go, and its counter
// gives every stream a period of at least 2⁶⁴.
//
// A [Key] names a stream, and derives the keys of further streams by index. A [Stream]
// supplies words in bulk, and [Normal] and [Exponential] turn words into draws.
package rng

import "math/bits"

// SFC64 is the state of one stream. It is a math/rand/v2 Source.
type SFC64 struct{ A, B, C, Counter uint64 }

// New returns the start of the stream that key names.
func New(key Key) SFC64 {
	g := SFC64{key[0], key[1], key[2], 1}
	for range 12 {
		g.Uint64()
	}
	return g
}

// Next returns the state after one step and that step's output. A hot loop that
// calls it on a local variable keeps the state in registers.
func (g SFC64) Next() (SFC64, uint64) {
	out := g.A + g.B + g.Counter
	return SFC64{g.B ^ g.B>>11, g.C * 9, bits.RotateLeft64(g.C, 24) + out, g.Counter + 1}, out
}

// Uint64 returns the next 64 random bits.
func (g *SFC64) Uint64() (out uint64) {
	*g, out = g.Next()
	return out
}

// Words calls f on each word of the state, to save or restore it.
func (g *SFC64) Words(f func(*uint64)) {
	for _, w := range [...]*uint64{&g.A, &g.B, &g.C, &g.Counter} {
		f(w)
	}
}

// LaneCount is the number of streams in [Lanes]: two 512-bit vectors.
const LaneCount = 16

// Lanes holds independent streams side by side, as vector code loads them.
// They advance together, so one counter serves all.
type Lanes struct {
	A, B, C [LaneCount]uint64
	Counter uint64
}

// NewLanes returns the streams named by the next keys drawn from keys.
func NewLanes(keys *SFC64) Lanes {
	var l Lanes
	for i := range LaneCount {
		g := New(Key{keys.Uint64(), keys.Uint64(), keys.Uint64()})
		l.Set(i, g)
		l.Counter = g.Counter
	}
	return l
}

// Lane returns the state of stream i.
func (l *Lanes) Lane(i int) SFC64 { return SFC64{l.A[i], l.B[i], l.C[i], l.Counter} }

// Words calls f on each word of the state, to save or restore it.
func (l *Lanes) Words(f func(*uint64)) {
	for i := range LaneCount {
		f(&l.A[i])
		f(&l.B[i])
		f(&l.C[i])
	}
	f(&l.Counter)
}

// Set stores the state of stream i. Once every stream is set, the caller advances Counter.
func (l *Lanes) Set(i int, g SFC64) { l.A[i], l.B[i], l.C[i] = g.A, g.B, g.C }
