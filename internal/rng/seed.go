package rng

import "golang.org/x/exp/rand" //nolint:staticcheck // Deprecated upstream, so confined to this file.

// Expand returns the key for a user's seed: the first outputs of a 128-bit PCG.
func Expand(seed uint64) Key {
	var pcg rand.PCGSource
	pcg.Seed(seed)
	return KeyFrom(&pcg)
}
