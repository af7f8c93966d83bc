package ascent

import (
	"math"

	"github.com/stochastic/stochastic/internal/numeric"
)

// Golden returns where f is greatest, by golden sections (Kiefer, 1953, "Sequential minimax search for a maximum").
// The function has one peak, which may be a kink or the edge of a cliff to −Inf, and is finite at the start. If whole
// is set, it is asked only at whole numbers.
func Golden(f func(float64) float64, x, scale float64, whole bool) float64 {
	least := max(1e-11*scale, 0x1p-51*math.Abs(x))
	if whole {
		least = 1
	}
	best := f(x)
	ends := [2]float64{}
	for i, side := range [...]float64{-1, 1} {
		step := least
		for ends[i] = x + side*step; step < 1e15*scale; ends[i] = x + side*step {
			y := f(ends[i])
			if !(y > best) {
				break
			}
			// A first gain shows that x is not at a kink. Going on from 1/1024 of the scale then only saves time.
			ends[1-i], x, best, step = x, ends[i], y, max(4*step, math.Floor(scale/least/1024)*least)
		}
	}
	for max(x-ends[0], ends[1]-x) > 1.5*least {
		far := 0
		if ends[1]-x > x-ends[0] {
			far = 1
		}
		next := x + (2-math.Phi)*(ends[far]-x)
		if whole {
			next = math.Round(next)
		}
		if next == x || next == ends[far] {
			break
		}
		if y := f(next); y > best {
			ends[1-far], x, best = x, next, y
		} else {
			ends[far] = next
		}
	}
	return x
}

// Width returns the mean distance from the peak of f at x to where it has fallen by drop, over the sides on which
// it does not start with a cliff. It is +Inf if f never falls so far.
func Width(f func(float64) float64, x, scale, drop float64, whole bool) float64 {
	level, sum, sides := f(x)-drop, 0.0, 0.0
	for _, side := range [...]float64{-1, 1} {
		fall := func(distance float64) float64 {
			if whole {
				distance = math.Round(distance)
			}
			if y := f(x + side*distance); y > math.Inf(-1) {
				return (level - y) / drop
			}
			return math.Inf(1)
		}
		near := max(1e-11*scale, 0x1p-51*math.Abs(x))
		if math.IsInf(fall(near), 1) {
			continue
		}
		far := scale * drop
		for ; fall(far) < 0; far *= 4 {
			if far > 1e15*scale {
				return math.Inf(1)
			}
		}
		sum += numeric.Root(fall, 0, far, 1e-4)
		sides++
	}
	if sides == 0 {
		return math.Inf(1)
	}
	return sum / sides
}
