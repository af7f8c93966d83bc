package sparse

import (
	"math/rand/v2"

	"github.com/stochastic/stochastic/internal/rng"
	"github.com/stochastic/stochastic/internal/team"
)

// Wolff flips one cluster at a time. A satisfied bond joins the cluster with
// probability 1 − exp(−2β|J|), and the fields then accept the flip by Metropolis's rule.
type Wolff struct {
	state
	random   *rand.Rand
	start    []int8   // where trial runs begin
	members  []uint32 // twice the spin's number, plus 1 if it was down
	clusters uint64   // in a sweep; 0 until it is known for this β
	Visited  int64    // spins in all clusters so far
}

// NewWolff returns a sampler whose spins are yet to be set.
func NewWolff(g *Graph, key rng.Key) *Wolff {
	w := &Wolff{start: g.Ordered(), members: make([]uint32, g.Len()+1)}
	w.init(g, nil, 1, key)
	w.random = rand.New(&w.streams[0])
	return w
}

// SetBeta sets the inverse temperature.
func (w *Wolff) SetBeta(beta float64) {
	w.state.SetBeta(beta)
	w.clusters = 0
}

// Words calls f on each word of the state other than the spins and β.
func (w *Wolff) Words(f func(*uint64)) {
	w.state.Words(f)
	f(&w.clusters)
	w.clusters = min(w.clusters, uint64(len(w.spins))) // whatever f has stored
}

// Sweep flips enough clusters to visit each spin about once. Their number does
// not depend on the state: stopping at a count of spins would favour the states
// that follow large clusters. A coin adds one, or else at β = 0 the parity of the
// magnetisation would be periodic.
func (w *Wolff) Sweep(*team.Team, bool) {
	if w.clusters == 0 {
		w.calibrate()
	}
	for range w.clusters + w.random.Uint64N(2) {
		w.Visited += int64(w.flipCluster())
	}
}

// calibrate finds the number of clusters in a sweep from a trial run on other spins.
func (w *Wolff) calibrate() {
	const sweeps = 4
	kept := w.spins
	w.spins = append([]int8(nil), w.start...)
	n := uint64(len(kept))
	var clusters, visited uint64
	for range 2 { // The first run only warms up.
		for clusters, visited = 0, 0; visited < sweeps*max(n, 256); clusters++ {
			visited += uint64(w.flipCluster())
		}
	}
	w.spins, w.clusters = kept, max(1, uint64(float64(n)*float64(clusters)/float64(visited)))
}

// flipCluster grows a cluster from a random spin, offers to flip it, and returns its size.
func (w *Wolff) flipCluster() int {
	g, spins, accept := w.graph, w.spins, Metropolis()
	members := w.members[:w.grow(uint32(w.random.Uint64N(uint64(len(spins)))), accept)]
	turn := int8(-1)
	if g.hasField {
		field := 0.0
		for _, m := range members {
			field += float64(g.Fields[m/2] * float64(1-2*int(m%2)))
		}
		turn = 1 - 2*int8(accept.Accepts(float64(w.twoBeta*field), w.random.Uint64()))
	}
	for _, m := range members {
		spins[m/2] = turn * (1 - 2*int8(m%2))
	}
	return len(members)
}

// grow lists the cluster of a spin in w.members and returns its size. It sets the
// members' spins to 0, so that no bond to them is satisfied and none joins twice.
func (w *Wolff) grow(seed uint32, accept *Acceptance) int {
	g, spins, members, stream := w.graph, w.spins, w.members, &w.streams[0]
	stride := 1
	if g.uniform {
		stride = 0 // One coupling in the cache stands for all.
	}
	members[0], spins[seed] = 2*seed+uint32(uint8(spins[seed])>>7), 0
	size := 1
	for head := 0; head < size; head++ {
		m := members[head]
		scale := w.twoBeta * value[uint8(1-2*(m%2))]
		for k, end := int(g.start[m/2]), int(g.start[m/2+1]); k < end; k++ {
			j := g.to[k]
			spin, random := spins[j], stream.Uint64()
			cost := float64(scale * (g.weight[k*stride] * value[uint8(spin)]))
			broken, sure := accept.guess(cost, random)
			if !sure {
				broken = accept.compute(cost, random)
			}
			members[size], spins[j] = 2*uint32(j)+uint32(uint8(spin)>>7), spin&-int8(broken)
			size += 1 - int(broken)
		}
	}
	return size
}
