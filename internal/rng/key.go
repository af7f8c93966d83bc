package rng

import (
	"encoding/binary"
	"math/rand/v2"
)

// Key names a stream.
type Key [3]uint64

// KeyFrom draws a key from src, or an unpredictable one if src is nil.
func KeyFrom(src rand.Source) Key {
	if src == nil {
		return Key{rand.Uint64(), rand.Uint64(), rand.Uint64()}
	}
	return Key{src.Uint64(), src.Uint64(), src.Uint64()}
}

// Child returns the key of the i-th stream below k. ChaCha8 hashes the pair, so
// related keys and neighbouring indices give unrelated streams.
func (k Key) Child(i uint64) Key {
	var seed [32]byte
	for j, word := range [...]uint64{k[0], k[1], k[2], i} {
		binary.LittleEndian.PutUint64(seed[8*j:], word)
	}
	hash := rand.NewChaCha8(seed)
	return Key{hash.Uint64(), hash.Uint64(), hash.Uint64()}
}
