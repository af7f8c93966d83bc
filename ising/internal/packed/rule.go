package packed

import (
	"math"

	"github.com/stochastic/stochastic/internal/portable"
	"github.com/stochastic/stochastic/internal/rng"
)

// rounds is the number of random words that each word of spins draws.
const rounds = 9

// Rule decides spins, 64 or more at a time.
//
// A spin's neighbours favour one direction, and the spin defies them with a
// probability p that depends only on its class. Under Gibbs every spin may defy
// them; under Metropolis one that points the wrong way always turns.
//
// Each spin has a random bit of its own in each round. The last round with a 1 is
// the k-th from the end with probability 2⁻ᵏ, so a spin that takes the k-th binary
// digit of p as its answer defies with probability exactly p. The one spin in 512
// that draws no 1 is settled late, by comparing 63 fresh bits with the rest of p.
// In all, p is resolved to 2⁻⁷².
//
// A class is a count of set planes: plane k says that more than k neighbours are
// up or, without a field, that more than k are in the minority. Any function of the
// class, such as a digit of p, is an XOR of planes and the constant 1. A kernel
// tabulates those XORs, two planes to a group, and the rule only holds lookups.
type Rule struct {
	// A kernel keeps its answer XOR the current digit. A 1 then clears it, and a round
	// is answer&^random ^ change, where change is the XOR of two successive digits.
	changes [rounds + 1]lookup

	// Up is favoured where (more than threshold neighbours are up)&varies ^ reversed.
	threshold        int
	varies, reversed uint64

	metropolis uint64 // all ones for Metropolis
	rest       [maxDegree + 1]uint64
	degree     int
	planes     int
}

// lookup holds the index of a table entry for each group of planes.
// Entries 0 to 7 combine the constant and planes 0 and 1; 8 to 11 combine planes
// 2 and 3; and 12 to 15, planes 4 and 5.
type lookup [4]uint8

const (
	tableSize  = 16
	tableWidth = rng.LaneCount
)

// NewRule returns the rule for spins with degree neighbours.
func NewRule(degree int, coupling, field, beta float64, metropolis bool) Rule {
	r := Rule{degree: degree, planes: degree}
	if field == 0 {
		r.planes = degree / 2
	}
	local := func(up int) float64 { return float64(coupling*float64(2*up-degree)) + field }
	if local(0) > 0 {
		r.reversed = math.MaxUint64
	}
	for k := range degree {
		if (local(k) > 0) != (local(k+1) > 0) {
			r.threshold, r.varies = k, math.MaxUint64
		}
	}
	if field == 0 { // A tie may go either way, so the kernels can fix the threshold.
		r.threshold, r.varies = degree/2, math.MaxUint64
	}
	if metropolis {
		r.metropolis = math.MaxUint64
	}
	var digits [maxDegree + 1]uint32
	for class := range r.planes + 1 {
		p := 1.0
		if local(class) != 0 { // At β = +Inf a tie is still a tie.
			p = portable.Exp(-2 * (beta * math.Abs(local(class))))
		}
		if !metropolis {
			p /= 1 + p
		}
		p *= 1 << rounds
		digits[class] = min(uint32(p), 1<<rounds-1) // 1 is written 0.111...
		r.rest[class] = uint64((p - float64(digits[class])) * (1 << 63))
	}
	for k := range r.changes {
		r.changes[k] = r.lookup(func(class int) uint32 { return (digits[class] ^ digits[class]<<1) >> k & 1 })
	}
	return r
}

// lookup returns the table entries whose XOR is f of the class.
func (r *Rule) lookup(f func(class int) uint32) lookup {
	planes := uint32(0)
	for k := range r.planes {
		planes |= (f(k) ^ f(k+1)) << k
	}
	return lookup{uint8(f(0)|planes&3<<1) * tableWidth, uint8(8+planes>>2&3) * tableWidth, uint8(12+planes>>4) * tableWidth}
}

// symmetric reports whether there is no field.
func (r *Rule) symmetric() bool { return r.planes < r.degree }
