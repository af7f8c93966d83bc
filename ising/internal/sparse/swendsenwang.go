package sparse

import (
	"github.com/stochastic/stochastic/internal/rng"
	"github.com/stochastic/stochastic/internal/team"
)

// SwendsenWang splits all spins into the clusters that [Wolff] would grow, and
// points each by Gibbs's rule on its total field.
type SwendsenWang struct {
	state
	bonds   [][2]int32 // each bond once, the higher spin first
	weights []float64  // of the bonds; only one if they are all the same
	parent  []int32    // a forest of the clusters, in which no parent is above its child
	fields  []float64  // summed over each subtree; nil without a field
	frozen  [1024][2]int32
}

// NewSwendsenWang returns a sampler whose spins are yet to be set.
func NewSwendsenWang(g *Graph, key rng.Key) *SwendsenWang {
	s := &SwendsenWang{bonds: make([][2]int32, 0, g.BondCount()), parent: make([]int32, g.Len())}
	s.init(g, nil, 1, key)
	for b := range g.Bonds {
		s.bonds = append(s.bonds, [2]int32{int32(b.J), int32(b.I)})
		if !g.uniform || s.weights == nil {
			s.weights = append(s.weights, b.Coupling)
		}
	}
	if g.hasField {
		s.fields = make([]float64, g.Len())
	}
	return s
}

// Sweep redraws every cluster once.
func (s *SwendsenWang) Sweep(*team.Team, bool) {
	for i := range s.parent {
		s.parent[i] = int32(i)
	}
	for from := 0; from < len(s.bonds); from += len(s.frozen) {
		join(s.parent, s.freeze(from, min(from+len(s.frozen), len(s.bonds))))
	}
	s.turn()
}

// freeze returns those of bonds from to to−1 that join their spins. Listing them
// first spares the union a branch that no processor could predict.
func (s *SwendsenWang) freeze(from, to int) [][2]int32 {
	spins, accept, stream, n := s.spins, Metropolis(), &s.streams[0], 0
	stride := min(1, len(s.weights)-1)
	for k, b := range s.bonds[from:to] {
		cost := float64(s.twoBeta * (s.weights[(from+k)*stride] * value[uint8(spins[b[0]]*spins[b[1]])]))
		random := stream.Uint64()
		broken, sure := accept.guess(cost, random)
		if !sure {
			broken = accept.compute(cost, random)
		}
		s.frozen[uint(n)%uint(len(s.frozen))] = b
		n += 1 - int(broken)
	}
	return s.frozen[:n]
}

// join merges the clusters at the ends of each bond.
func join(parent []int32, bonds [][2]int32) {
	for _, b := range bonds {
		i, j := parent[parent[b[0]]], parent[parent[b[1]]]
		for (parent[i]^i)|(parent[j]^j) != 0 {
			pi, pj := parent[parent[i]], parent[parent[j]]
			parent[i], parent[j] = pi, pj
			i, j = pi, pj
		}
		root := j + (i-j)&((i-j)>>31) // the lower, without a branch
		parent[i], parent[j], parent[b[0]], parent[b[1]] = root, root, root, root
	}
}

// turn flips each cluster or leaves it. It reuses parent to hand the choice down.
func (s *SwendsenWang) turn() {
	spins, parent, stream := s.spins, s.parent, &s.streams[0]
	if s.fields != nil {
		for i, h := range s.graph.Fields {
			s.fields[i] = h * value[uint8(spins[i])]
		}
		for i := len(parent) - 1; i >= 0; i-- {
			if int(parent[i]) != i {
				s.fields[parent[i]] += s.fields[i]
			}
		}
	}
	accept := Gibbs()
	var coins uint64
	for i, p := range parent {
		if i%64 == 0 {
			coins = stream.Uint64()
		}
		parent[i] = int32(coins >> (i % 64) & 1)
		if s.fields != nil && int(p) == i {
			parent[i] = int32(accept.Accepts(float64(s.twoBeta*s.fields[i]), stream.Uint64()))
		}
		parent[i] = parent[p] // a root's own choice, or one already made
		spins[i] ^= -2 * int8(parent[i])
	}
}
