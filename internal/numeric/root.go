package numeric

import "math"

// Root returns where an increasing f, which may be infinite, passes 0 between lo and hi, or the
// nearer end if it does not. It stops at |f| ≤ tolerance or at neighbouring floats.
//
// It takes secant steps, and halves the floats that are left whenever those are slow.
// So it needs about ten values of a smooth f, and never more than 200.
func Root(f func(float64) float64, lo, hi, tolerance float64) float64 {
	below, above := f(lo), f(hi)
	if !(below < -tolerance) {
		return lo
	}
	if !(above > tolerance) {
		return hi
	}
	x1, y1, x2, y2 := lo, below, hi, above
	for step := 1; ; step++ {
		left := rank(hi) - rank(lo)
		if left <= 1 {
			return hi
		}
		x := x2 - y2*((x2-x1)/(y2-y1))
		if step%3 == 0 || !(x > lo && x < hi) {
			x = unrank(rank(lo) + left/2)
		}
		y := f(x)
		switch {
		case !(math.Abs(y) > tolerance):
			return x
		case y < 0:
			lo = x
		default:
			hi = x
		}
		if math.Abs(y1) > math.Abs(y2) { // Keeping the better of the last two points only saves time.
			x1, y1 = x2, y2
		}
		x2, y2 = x, y
	}
}

// rank numbers the floats in order.
func rank(x float64) uint64 {
	bits := math.Float64bits(math.Abs(x))
	if x < 0 {
		return 1<<63 - bits
	}
	return 1<<63 + bits
}

func unrank(r uint64) float64 {
	if r < 1<<63 {
		return -math.Float64frombits(1<<63 - r)
	}
	return math.Float64frombits(r - 1<<63)
}
