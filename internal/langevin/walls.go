package langevin

import (
	"math"

	"github.com/stochastic/stochastic/internal/rng"
)

// Wall is what an end of an axis does.
type Wall int

// The walls.
const (
	Open Wall = iota
	Reflecting
	Absorbing
	Periodic
)

// Axis is the range of one coordinate. An open end is infinite.
type Axis struct {
	Lo, Hi       float64
	Lower, Upper Wall
}

// LongestStep returns a step in which a particle all but never meets both walls, if one absorbs.
func (a Axis) LongestStep(d float64) float64 {
	if a.Lower != Absorbing && a.Upper != Absorbing {
		return math.Inf(1)
	}
	return a.widestVariance() / (2 * d)
}

// widestVariance is that of a step for which the walls are five standard deviations apart.
func (a Axis) widestVariance() float64 { return (a.Hi - a.Lo) * (a.Hi - a.Lo) / 25 }

// resolves reports whether a step of this variance, which may be rounded, all but never meets both walls.
func (a Axis) resolves(variance float64) bool {
	return a.Lower == Periodic || variance <= a.widestVariance()*(1+1e-9)
}

// Fold returns where walls that do not absorb put x, and whether they turn it round.
func (a Axis) Fold(x float64) (y float64, turned bool) {
	width := a.Hi - a.Lo
	switch {
	case a.Lower == Periodic && !(x >= a.Lo && x < a.Hi):
		y = x - width*math.Floor((x-a.Lo)/width)
		if y >= a.Hi || y < a.Lo {
			y = a.Lo
		}
		return y, false
	case a.Lower == Reflecting && a.Upper == Reflecting && (x < a.Lo-width || x > a.Hi+width):
		y, turned = a.Fold(a.Lo + math.Mod(math.Abs(x-a.Lo), 2*width))
		return y, turned != (x < a.Lo)
	case a.Lower == Reflecting && x < a.Lo:
		return min(a.Lo+(a.Lo-x), a.Hi), true
	case a.Upper == Reflecting && x > a.Hi:
		return max(a.Hi-(x-a.Hi), a.Lo), true
	}
	return x, false
}

// Absorbs reports whether x is at or past an absorbing wall.
func (a Axis) Absorbs(x float64) bool {
	return a.Lower == Absorbing && x <= a.Lo || a.Upper == Absorbing && x >= a.Hi
}

// inside returns a place near x, for coordinate i, where the model's functions may be called.
func (b *Block) inside(i int, x float64) float64 {
	if b.Box == nil {
		return x
	}
	axis := &b.Box[i%len(b.Box)]
	if x > axis.Lo && x < axis.Hi {
		return x
	}
	x, _ = axis.Fold(x)
	if axis.Absorbs(x) {
		return b.X[i]
	}
	return x
}

// KeepInside moves a guess at the result of a step to where the model's functions may be called.
func (b *Block) KeepInside(x []float64) {
	for k, axis := range b.Box {
		for i := k; i < len(x); i += len(b.Box) {
			if !(x[i] > axis.Lo && x[i] < axis.Hi) {
				x[i] = b.inside(i, x[i])
			}
		}
	}
}

// unlikely is the exponent of a crossing that is not worth a draw.
const unlikely = 36

// Touched reports whether a path touched a wall, given its distances from it before and after a
// step of this variance. The second is negative past the wall. In between it is a Brownian bridge.
func (b *Block) Touched(before, after, variance float64) bool {
	product := 2 * before * after
	return product <= unlikely*variance && b.dips(product, variance)
}

func (b *Block) dips(product, variance float64) bool {
	return product <= 0 || product < variance*rng.Exponential.Next(&b.Random)
}

// TouchTime draws when such a path first touched the wall, within a step of dt.
// A change of clock turns the bridge into a path with constant drift.
func (b *Block) TouchTime(before, after, dt float64) float64 {
	t := PassageTime(before, math.Abs(after)/dt, b.D, &b.Random)
	return dt / (1 + dt/t)
}

// PassageTime draws the time to cover a distance, with a drift toward it that is not negative,
// by the method of Michael, Schucany and Haas (1976), "Generating random variates using transformations with
// multiple roots".
func PassageTime(distance, drift, d float64, random *rng.Stream) float64 {
	z := rng.Normal.Next(random)
	spread := d * z * z / distance
	// The speeds distance/t of the two times with this deviation multiply to drift².
	fast := drift + spread + math.Sqrt(spread)*math.Sqrt(spread+2*drift)
	if rng.Unit(random.Uint64())*(fast+drift) <= fast {
		return distance / fast
	}
	return distance / drift * (fast / drift)
}

// Absorbed reports whether the particle that x starts with is on an absorbing wall.
func (m *Model) Absorbed(x []float64) bool {
	for k := range m.Box {
		if m.Box[k].Absorbs(x[k]) {
			return true
		}
	}
	return false
}
