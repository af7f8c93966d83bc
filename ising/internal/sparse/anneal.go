package sparse

import (
	"math"
	"slices"

	"github.com/stochastic/stochastic/internal/rng"
)

// MaxReplicas is the number of annealing runs that share one pass over the graph.
const MaxReplicas = rng.LaneCount

// Replicas are independent annealing runs, one in each vector lane.
type Replicas struct {
	schedule *Schedule
	count    int
	down     []uint16 // for each spin, a bit for each run
	lanes    rng.Lanes
}

// NewReplicas returns count ≤ MaxReplicas runs in random states.
func NewReplicas(s *Schedule, count int, key rng.Key) *Replicas {
	stream := rng.New(key)
	r := &Replicas{s, count, make([]uint16, s.Len()), rng.NewLanes(&stream)}
	for i := range r.down {
		r.down[i] = uint16(stream.Uint64())
	}
	return r
}

// Sweep offers every spin of every run a Metropolis flip, while live is true.
//
// A search has no need of the exact Boltzmann law, so the logarithm of the random
// number is read off its floating-point form, which is within 0.06 of it.
func (r *Replicas) Sweep(temperature float64, live func() bool) {
	s, unit := r.schedule, -math.Ln2/2*temperature
	for from := 0; from < s.Len() && live(); from += chunk { // Assembly cannot be pre-empted, so keep each call short.
		to := min(from+chunk, s.Len())
		anneal(r, from, to, unit)
		r.lanes.Counter += uint64(to - from)
	}
}

// The bits of a float64 u, shifted right by 12 under the exponent of logBase, make
// the number logBase + 1023 + log₂ u, exactly at powers of two and linearly between.
const (
	logBase     = 1 << 12
	logBaseBits = (1023 + 12) << 52
	oneBits     = 1023 << 52
)

// annealGo sweeps spins from to to−1. A spin flips if its alignment with its local
// field is less than unit·log₂ u. It leaves the lanes' counter as it was.
func annealGo(r *Replicas, from, to int, unit float64) {
	g, lanes := r.schedule.Graph, &r.lanes
	for i := from; i < to; i++ {
		near, couplings := g.Neighbours(i)
		var flips uint16
		for first := 0; first < r.count; first += 4 {
			a, b, c, d := g.Fields[i], g.Fields[i], g.Fields[i], g.Fields[i]
			for k, j := range near {
				// These products are exact, so it does not matter whether they are fused.
				w, s := couplings[k], &nibbleSpins[r.down[j]>>first%16]
				a, b, c, d = a+w*s[0], b+w*s[1], c+w*s[2], d+w*s[3]
			}
			own := &nibbleSpins[r.down[i]>>first%16]
			for k, local := range [4]float64{a, b, c, d} {
				lane := (first + k) % MaxReplicas
				stream := lanes.Lane(lane)
				stream.Counter += uint64(i - from)
				stream, random := stream.Next()
				lanes.Set(lane, stream)
				u := 2 - math.Float64frombits(random>>12|oneBits)
				log := math.Float64frombits(math.Float64bits(u)>>12|logBaseBits) - (logBase + 1023)
				flips |= uint16(math.Float64bits(float64(own[k]*local)-float64(unit*log))>>63) << lane
			}
		}
		r.down[i] ^= flips
	}
}

// nibbleSpins holds the spins that each four bits of Replicas.down stand for.
var nibbleSpins = func() (table [16][4]float64) {
	for nibble := range table {
		for k := range 4 {
			table[nibble][k] = float64(1 - 2*(nibble>>k&1))
		}
	}
	return table
}()

// Best takes each run down to a local minimum, and returns the lowest. Once live
// returns false it does no more than it must to return a state.
func (r *Replicas) Best(live func() bool) []int8 {
	g := r.schedule
	best, spins, lowest := make([]int8, g.Len()), make([]int8, g.Len()), math.Inf(1)
	for lane := 0; lane == 0 || lane < r.count && live(); lane++ {
		for i, down := range r.down {
			spins[i] = 1 - 2*int8(down>>lane&1)
		}
		if energy := g.descend(spins, live); energy < lowest {
			lowest = energy
			for i, spin := range spins {
				best[g.original[i]] = spin
			}
		}
	}
	return best
}

// FieldsAtMinimum returns the sizes of the local fields in some local minimum, but for those that are 0.
func (g *Graph) FieldsAtMinimum(live func() bool) (sizes []float64) {
	spins := slices.Clone(g.Ordered())
	g.descend(spins, live)
	for i, h := range g.Fields {
		if size := math.Abs(g.pull(spins, i) + h); size > 16*g.rounding(i) {
			sizes = append(sizes, size)
		}
	}
	return sizes
}

// descend flips spins for as long as that lowers the energy, and returns it.
func (g *Graph) descend(spins []int8, live func() bool) float64 {
	stable := make([]bool, len(spins))
	for flipped := true; flipped && live(); {
		flipped = false
		for i, s := range spins {
			if stable[i] {
				continue
			}
			stable[i] = true
			// A gain that rounding could explain does not count, or flips might cycle.
			if gain := -float64(s) * (g.pull(spins, i) + g.Fields[i]); gain > 0 && gain > g.rounding(i) {
				spins[i], flipped = -s, true
				near, _ := g.Neighbours(i)
				for _, j := range near {
					stable[j] = false
				}
			}
		}
	}
	return g.Totals(spins).Energy()
}

// rounding bounds the error of the local field of spin i.
func (g *Graph) rounding(i int) float64 {
	return float64(g.start[i+1]-g.start[i]) * 0x1p-53 * g.Strength(i)
}
