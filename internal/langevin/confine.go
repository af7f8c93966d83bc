package langevin

import (
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic/internal/fault"
	"github.com/stochastic/stochastic/internal/rng"
	"github.com/stochastic/stochastic/internal/vec"
)

// Bridge holds the draws that shape a path between the ends of a step, so that two paths can share them.
// With the zero value, each is drawn when it is needed.
//
// A step that spans two steps of another path goes through a midpoint, which is set by the difference of their
// noises, and dips in each half as they do (Giles, 2008, "Improved multilevel Monte Carlo convergence using the
// Milstein scheme"). It is then still a Brownian bridge.
type Bridge struct {
	Dips  [2][]float64 // an exponential draw for each coordinate: for the step, or for each of its halves
	Bends []float64    // nil, or that difference for each source of noise: it has a variance of 2
}

// Confine applies the walls after a step of dt from t, and reports whether it was sound. An absorbed
// particle stays on its wall.
func (b *Block) Confine(t, dt float64) bool {
	return b.confine(contact{t: t, dt: dt, variance: 2 * b.D * dt, push: b.SecondOrder})
}

// ConfineInertial is Confine for particles whose velocities turn round and stop with them. Given those at both
// its ends, a step has this variance.
func (b *Block) ConfineInertial(velocities []float64, variance float64) bool {
	return b.confine(contact{velocities: velocities, variance: variance})
}

// contact is a step, as the walls see it.
type contact struct {
	t, dt      float64
	variance   float64   // unless the noise is scaled
	velocities []float64 // or nil

	// push makes a reflecting wall push a path back by as much as it went through, which solves Skorokhod's problem
	// and is exact for a constant force (Lépingle, 1995, "Euler scheme for reflected stochastic differential
	// equations"). Otherwise the wall mirrors the end of the step.
	push bool

	dips []float64 // Bridge.Dips[0], or draws for the coordinates that are near a wall, or nil
}

// bridges reports whether a wall acts on the path between the ends of the step.
func (c *contact) bridges(w Wall) bool { return w == Absorbing || w == Reflecting && c.push }

func (b *Block) confine(c contact) bool {
	if len(b.X) == 0 {
		return true
	}
	b.findInterior(c)
	d, sound, next := len(b.Box), true, 0
	c.dips = b.Bridge.Dips[0]
	sifts := !b.ScaledNoise() && b.Bridge.Bends == nil && len(b.X) <= Size &&
		slices.ContainsFunc(b.Box, func(a Axis) bool { return c.bridges(a.Lower) || c.bridges(a.Upper) })
	for from := 0; from < len(b.X); from += Size {
		var near marks
		outside(&near, b.X[from:min(from+Size, len(b.X))], b.Before[from:], b.lows[from:], b.highs[from:])
		if sifts {
			b.sift(&near, &c)
		}
		for k, word := range near {
			for ; word != 0; word &= word - 1 {
				if i := from + 64*k + bits.TrailingZeros64(word); i >= next {
					next = i - i%d + d
					sound = b.confineParticle(&c, next-d) && sound
				}
			}
		}
	}
	return sound
}

// sift draws the dips of the coordinates that are near a wall, unless they are given, and unmarks those whose bridges
// keep clear of both ends of their axis. Most do, and this costs far less than the full treatment of a particle.
func (b *Block) sift(near *marks, c *contact) {
	var draws []float64
	if c.dips == nil {
		count := 0
		for _, word := range near {
			count += bits.OnesCount64(word)
		}
		b.draws = vec.Resize(b.draws, len(b.X)+count)
		c.dips, draws = b.draws[:len(b.X)], b.draws[len(b.X):]
		rng.Exponential.Fill(draws, 0, 1, &b.Random)
	}
	x, box, half := b.X, b.Box, c.variance/2
	if slices.ContainsFunc(box, func(a Axis) bool { return !a.resolves(c.variance) }) {
		half = math.Inf(1)
	}
	before, dips := b.Before[:len(x)], c.dips[:len(x)]
	for k, word := range near {
		for rest := word; rest != 0; rest &= rest - 1 {
			i, axis := 64*k+bits.TrailingZeros64(rest), &box[0]
			if len(box) > 1 {
				axis = &box[i%len(box)]
			}
			if len(draws) > 0 {
				dips[i], draws = draws[0], draws[1:]
			}
			// Before the step it was not outside, so a positive product also puts its end inside.
			least, from, to := half*dips[i], before[i], x[i]
			if (from-axis.Lo)*(to-axis.Lo) > least && (from-axis.Hi)*(to-axis.Hi) > least {
				word &^= rest & -rest
			}
		}
		near[k] = word
	}
}

// findInterior finds the range of each coordinate within which a step does not feel the walls.
func (b *Block) findInterior(c contact) {
	changed := len(b.lows) != len(b.X)
	b.lows, b.highs = vec.Resize(b.lows, len(b.X)), vec.Resize(b.highs, len(b.X))
	for k, axis := range b.Box {
		variance := c.variance
		if b.ScaledNoise() && (c.bridges(axis.Lower) || c.bridges(axis.Upper)) {
			variance = 0
			for i := k; i < len(b.X); i += len(b.Box) {
				if spread := b.Spread(i, c.dt); spread > variance {
					variance = spread
				}
			}
		}
		lo, hi, margin := axis.Lo, axis.Hi, math.Sqrt(unlikely/2*variance)
		if c.bridges(axis.Lower) {
			lo += margin
		}
		if c.bridges(axis.Upper) {
			hi -= margin
		}
		changed = changed || b.lows[k] != lo || b.highs[k] != hi
		b.lows[k], b.highs[k] = lo, hi
	}
	for n := len(b.Box); changed && n < len(b.X); n *= 2 {
		copy(b.lows[n:], b.lows[:n])
		copy(b.highs[n:], b.highs[:n])
	}
}

func (b *Block) confineParticle(c *contact, first int) (sound bool) {
	d := len(b.Box)
	x, before := b.X[first:first+d], b.Before[first:first+d]
	sound = true
	if b.Absorbed(before) {
		copy(x, before)
	} else {
		for k := range x {
			sound = fault.IsFinite(x[k]) && b.confineCoordinate(c, first+k, &b.Box[k]) && sound
		}
		for k := 0; k < d && b.NoiseMatrix != nil; k++ { // One wall may have pushed it through another.
			x[k], _ = b.Box[k].Fold(x[k])
			x[k] = min(max(x[k], b.Box[k].Lo), b.Box[k].Hi)
		}
	}
	if c.velocities != nil && b.Absorbed(x) {
		clear(c.velocities[first : first+d])
	}
	return sound
}

func (b *Block) confineCoordinate(c *contact, i int, axis *Axis) (sound bool) {
	variance := c.variance
	if b.ScaledNoise() {
		variance = b.Spread(i, c.dt)
	}
	resolved := axis.resolves(variance)
	b.Unresolved = b.Unresolved || !resolved
	for _, end := range [2]side{{axis.Lower, axis.Lo, 1}, {axis.Upper, axis.Hi, -1}} {
		if end.wall != Absorbing && (end.wall != Reflecting || !c.push || !resolved) {
			continue
		}
		nearest := b.nearest(c, i, end, variance)
		switch {
		case nearest > 0:
		case end.wall == Absorbing:
			b.X[i] = end.at
			return c.velocities != nil || !b.Overshot(i, end.at, c.t, c.dt)
		default:
			b.reflect(i, b.X[i]-end.inward*nearest)
		}
	}
	if y := b.X[i]; y < axis.Lo || y >= axis.Hi {
		y, turned := axis.Fold(y)
		if axis.Lower != Periodic {
			b.reflect(i, y)
		}
		b.X[i] = y
		if turned && c.velocities != nil {
			c.velocities[i] *= -1
		}
	}
	return true
}

// reflect moves coordinate i to y. Coordinates that share its noise follow along the conormal, which is the
// reflection that lets no current through the wall.
func (b *Block) reflect(i int, y float64) {
	if b.NoiseMatrix != nil {
		row, first := b.row(i), i-i%len(b.Box)
		own, push := floats.Dot(row, row), y-b.X[i]
		for j := first; j < first+len(b.Box) && own > 0; j++ {
			if !b.Box[j-first].Absorbs(b.X[j]) {
				b.X[j] += floats.Dot(row, b.row(j)) / own * push
			}
		}
	}
	b.X[i] = y
}

// side is one end of an axis.
type side struct {
	wall       Wall
	at, inward float64
}

// nearest draws the least distance of coordinate i from a wall during its step, which is negative past the wall.
// If the path kept clear, the result is only some positive number.
func (b *Block) nearest(c *contact, i int, end side, variance float64) float64 {
	before, after := end.inward*(b.Before[i]-end.at), end.inward*(b.X[i]-end.at)
	switch {
	case 2*before*after > unlikely*variance, after <= 0 && end.wall == Absorbing:
		return after
	case !b.SecondOrder || !b.ScaledNoise():
		return b.lowest(c, i, before, after, end.inward, variance)
	}
	// The path is a bridge in Lamperti's coordinate ∫dx/g, which the midpoint rule gives.
	scale := func(distance float64) float64 { return b.scaleAt(i, end.at+end.inward*distance, c.t+c.dt/2) }
	first, last := scale(before/2), scale(min(max(0, after), b.Box[i%len(b.Box)].Hi-b.Box[i%len(b.Box)].Lo)/2)
	if !(first > 0 && last > 0) {
		return after
	}
	least := b.lowest(c, i, before/first, after/last, end.inward, 2*b.D*c.dt)
	if least < 0 && end.wall == Reflecting {
		least *= scale(0)
	}
	return least
}

// scaleAt returns the size of g on coordinate i, with that at y and the rest of its particle as before the step.
func (b *Block) scaleAt(i int, y, t float64) float64 {
	if b.Noise != nil && b.Run.Live() {
		return math.Abs(b.Noise(y, t))
	}
	k := i % len(b.Box)
	b.guess = append(b.guess[:0], b.Before[i-k:][:len(b.Box)]...)
	b.guess[k] = y
	b.above = b.scales(b.above, b.guess, t)
	columns := len(b.above) / len(b.guess)
	return floats.Norm(b.above[k*columns:][:columns], 2)
}

// lowest is bridgeMinimum for coordinate i, with the draws that there are.
func (b *Block) lowest(c *contact, i int, before, after, inward, variance float64) float64 {
	switch {
	case c.dips == nil:
		return bridgeMinimum(before, after, variance, rng.Exponential.Next(&b.Random))
	case b.Bridge.Bends == nil:
		return bridgeMinimum(before, after, variance, c.dips[i])
	}
	middle := (before+after)/2 + inward*math.Sqrt(variance/8)*b.bend(i)
	return min(bridgeMinimum(before, middle, variance/2, b.Bridge.Dips[0][i]),
		bridgeMinimum(middle, after, variance/2, b.Bridge.Dips[1][i]))
}

// bend returns the part of Bridge.Bends that acts on coordinate i.
func (b *Block) bend(i int) float64 {
	switch {
	case b.NoiseMatrix != nil:
		row := b.row(i)
		if !slices.ContainsFunc(row, func(entry float64) bool { return entry != 0 }) {
			return 0
		}
		return floats.Dot(row, b.Bridge.Bends[i/len(b.Box)*len(row):][:len(row)]) / floats.Norm(row, 2)
	case b.ScaledNoise() && b.scale[i] < 0:
		return -b.Bridge.Bends[i]
	}
	return b.Bridge.Bends[i]
}

// bridgeMinimum turns an exponential draw into the minimum of a Brownian bridge from a to b, if that is not
// positive. Otherwise it returns b.
func bridgeMinimum(a, b, variance, exponential float64) float64 {
	if a > 0 && 2*a*b > variance*exponential {
		return b
	}
	return min(0, (a+b-math.Sqrt((a-b)*(a-b)+2*variance*exponential))/2)
}
