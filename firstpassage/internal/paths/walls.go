package paths

import (
	"math"
	"math/bits"

	"github.com/stochastic/stochastic/internal/fault"
	"github.com/stochastic/stochastic/internal/langevin"
	"github.com/stochastic/stochastic/internal/rng"
	"github.com/stochastic/stochastic/internal/special"
	"github.com/stochastic/stochastic/internal/vec"
)

// bridges holds the draws that shape the paths of a chunk between the ends of a step: a word for each leg.
//
// A fine step has one leg. A coarse one has two, which take the words of the fine steps that it spans, and meet
// at a midpoint that the difference of their noises sets (Giles, 2008, "Improved multilevel Monte Carlo convergence
// using the Milstein scheme"). It is still a Brownian bridge, so coarse paths are distributed as if alone.
type bridges struct {
	words [][chunk]uint64
	bends []float64 // with two legs, that difference: it has a variance of 2
}

// noises holds, for each wall, the mean amplitude of the noise between it and each end of a step, and that at the
// wall. Over such a mean, a distance is the one in which the noise is uniform (Lamperti's transform).
type noises struct{ before, after, wall [2]float64 }

// confine applies the walls to paths that have just moved.
func (b *Block) confine(e *ensemble, c span, s *step, draws *bridges) {
	if b.Diffusion != nil {
		b.confineWithNoise(e, c, s, draws)
		return
	}
	x, dt, amplitude := c.of(e.x), s.to-s.from, math.Sqrt(2*b.D)
	var near [chunk / 64]uint64
	mark := func(before, after []float64, words *[chunk]uint64) {
		for _, flag := range b.flags[:screen(&b.scratch, before, after, words[:])] {
			first := flag >> lanes
			near[first/64] |= flag % (1 << lanes) << (first % 64)
		}
	}
	b.from, b.to, b.steepness = s.before, s.after, float64(len(draws.words))/(16*b.D*dt)
	if draws.bends == nil {
		mark(b.before[:], x, &draws.words[0])
	} else {
		middles, bend := b.probes[:len(x)], amplitude*math.Sqrt(dt/8)
		vec.Plane{A: 0.5, B: 0.5, Limit: math.MaxFloat64}.Apply(middles, b.before[:len(x)], x)
		vec.Plane{A: 1, B: bend, Limit: math.MaxFloat64}.Apply(middles, middles, draws.bends)
		b.to = [2]float64{s.before[0]/2 + s.after[0]/2, s.before[1]/2 + s.after[1]/2}
		mark(b.before[:], middles, &draws.words[0])
		b.from, b.to = b.to, s.after
		mark(middles, x, &draws.words[1])
	}
	for word, set := range near {
		for ; set != 0; set &= set - 1 {
			if k := 64*word + bits.TrailingZeros64(set); k < c.count {
				same := [2]float64{amplitude, amplitude}
				b.meet(e, c, k, s, draws, &noises{same, same, same})
			}
		}
	}
}

func (b *Block) confineWithNoise(e *ensemble, c span, s *step, draws *bridges) {
	var n noises
	for w, kind := range b.Kinds {
		if kind != Open {
			n.wall[w] = b.amplitude(b.inner[w])
		}
	}
	const unlikely = 30 // the exponent of a crossing that is not worth a look
	threshold := unlikely * (s.to - s.from) / 2
	for k := 0; k < c.count && langevin.GoOn(b.Run, 2*k); k++ {
		i := c.first + k
		x, earlier := e.x[i], e.amplitude[i]
		amplitude, outside := earlier, !(x > b.inner[0] && x < b.inner[1])
		if !outside {
			amplitude = b.amplitude(x)
		}
		near := outside
		for w := range 2 {
			n.before[w], n.after[w] = (earlier+n.wall[w])/2, (amplitude+n.wall[w])/2
			near = near || !((b.before[k]-s.before[w])*(x-s.after[w]) > threshold*n.before[w]*n.after[w])
		}
		if near && b.meet(e, c, k, s, draws, &n) || outside {
			amplitude = b.amplitude(b.clamp(e.x[i]))
		}
		e.amplitude[i] = amplitude
	}
}

// meet applies the walls to path k of a chunk, and reports whether they moved it. The push of a reflecting wall is
// that of Lépingle (1995), "Euler scheme for reflected stochastic differential equations".
func (b *Block) meet(e *ensemble, c span, k int, s *step, draws *bridges, n *noises) (moved bool) {
	i, before := c.first+k, b.before[k]
	x, legs := e.x[i], len(draws.words)
	if !(math.Abs(x) < far) || !fault.IsFinite(n.after[0]+n.after[1]+s.after[0]+s.after[1]) {
		b.diverged, e.x[i] = true, before
		return true
	}
	// A leg touches a wall if the product of its ends' distances from it is below its depth.
	dt := (s.to - s.from) / float64(legs)
	var depths [2]float64
	for leg := range legs {
		depths[leg] = -special.QuickLog(rng.Unit(draws.words[leg][k])) * dt / 2
	}
	end, outcome, pushed := math.Inf(1), running, x
	for w, kind := range b.Kinds {
		if kind == Open || kind == Unattainable {
			continue
		}
		last := inward[w] * (x - s.after[w]) / n.after[w]
		gaps, push := [3]float64{max(0, inward[w]*(before-s.before[w])/n.before[w]), last, last}, 0.0
		if legs == 2 {
			gaps[1] = (gaps[0]+last)/2 + float64(inward[w]*math.Sqrt(dt/4)*draws.bends[k])
		}
		for leg, depth := range depths[:legs] {
			from, to := gaps[leg], gaps[leg+1]
			if from > 0 && from*to > depth {
				continue
			}
			if kind == Reflecting { // It pushes by the depth of the bridge's minimum.
				push = max(push, (math.Sqrt(float64((from-to)*(from-to))+4*depth)-from-to)/2)
				continue
			}
			if t := s.from + float64(leg)*dt + b.touchTime(from, to, dt, draws.words[leg][k]); t < end {
				end, outcome = t, Outcome(w)
			}
			break
		}
		pushed += float64(inward[w] * n.wall[w] * push)
	}
	for w, kind := range b.Kinds {
		switch {
		case inward[w]*(pushed-s.after[w]) >= 0:
		case kind == Reflecting || kind == Unattainable:
			pushed = 2*s.after[w] - pushed
		case outcome == running: // The other wall has pushed it through this one.
			end, outcome = s.to, Outcome(w)
		}
	}
	switch {
	case outcome != running:
		b.finish(e, i, end, outcome)
		e.x[i] = b.clamp(before) // It goes on from there while its partner does.
	case pushed != x:
		e.x[i] = min(max(pushed, s.after[0]), s.after[1])
		e.force[i] = min(max(pushed, b.lo), b.hi)
		b.forces(e.force[i:i+1], s.sampled)
	default:
		return false
	}
	return true
}

// touchTime draws when a bridge of unit noise first touched a wall, given its distances from it. A change of clock
// turns the bridge into a path with constant drift. The draws come from its word, so that a pair shares them.
func (b *Block) touchTime(from, to, dt float64, word uint64) float64 {
	if from == 0 {
		return 0
	}
	b.touches.Seed(word, ^word)
	random := rng.Direct(&b.touches)
	return dt / (1 + dt/langevin.PassageTime(from, math.Abs(to)/dt, 0.5, &random))
}
