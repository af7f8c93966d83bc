package tabulated

import (
	"cmp"
	"math"
	"slices"

	"github.com/stochastic/stochastic/internal/numeric"
)

// Survey looks for the humps of a density of any scale, from lo to hi, by [numeric.SurveyPoints].
func Survey(log func(float64) float64, lo, hi float64) (Source, error) {
	x := surveyPoints(log, lo, hi)
	y := make([]float64, len(x))
	s := Source{Log: log, Lo: lo, Hi: hi, Scale: inf, Noisy: true}
	for i, at := range x {
		y[i] = log(at)
	}
	// A pole is at one point. A run of +Inf is an overflow, as that of ln cosh x is from 710 on.
	for i := range y {
		if y[i] == inf && (i > 0 && !(y[i-1] < inf) || i+1 < len(y) && !(y[i+1] < inf)) {
			y[i] = math.NaN()
		}
	}
	// Far out, a formula may overflow to NaN once the density is negligible.
	top := -inf
	for _, value := range y {
		if value > top && value < inf {
			top = value
		}
	}
	last := func(i, step int) float64 {
		for ; i >= 0 && i < len(y); i += step {
			if !math.IsNaN(y[i]) {
				return y[i]
			}
		}
		return -inf
	}
	type hump struct{ x, width, mass float64 }
	var humps []hump
	heaviest := hump{mass: -inf}
	for i, value := range y {
		before, after := max(i-1, 0), min(i+1, len(x)-1)
		switch {
		case math.IsNaN(value) && (i > 0 && !math.IsNaN(y[before]) || !math.IsNaN(y[after])) &&
			(top == -inf || max(last(i, -1), last(i, 1)) > top+deepest):
			return s, fail.Invalid("the logarithm of the density is %v at %v", log(x[i]), x[i])
		case value == inf:
			s.Breaks = append(s.Breaks, x[i])
		case value > -inf && (i == 0 || !(y[before] >= value)) && !(y[after] > value):
			at := x[i]
			if peak, _ := numeric.Peak(log, x[before], x[after], x[after]-x[before], 0.1); log(peak) > value {
				at = peak
			}
			if log(at) == inf {
				s.Breaks = append(s.Breaks, at)
				continue
			}
			h := hump{at, widthAt(log, at, lo, hi), 0}
			h.mass = log(at) + math.Log(h.width)
			humps = append(humps, h)
			if h.mass > heaviest.mass {
				heaviest = h
			}
		}
	}
	for _, at := range s.Breaks {
		if heaviest.mass == -inf { // Its only peaks are poles.
			heaviest = hump{at, max(1, math.Abs(at)), 0}
			heaviest.mass = max(log(math.Nextafter(at, lo)), log(math.Nextafter(at, hi)))
			heaviest.mass = min(heaviest.mass, top)
			humps = append(humps, heaviest)
		}
	}
	if math.IsInf(heaviest.mass, 0) {
		return s, fail.NoSolution("the density is 0 at each of the %d points tried; give a narrower range", len(x))
	}
	s.Log = withoutOverflows(log, x, y)
	s.Level, s.Centre = heaviest.mass, heaviest.x
	slices.SortStableFunc(humps, func(a, b hump) int { return cmp.Compare(b.mass, a.mass) })
	for _, h := range humps {
		// Rounding makes many peaks of a flat top, and each would only cost a panel.
		known := slices.ContainsFunc(s.Modes, func(x float64) bool { return math.Abs(x-h.x) < h.width/1024 })
		if h.mass > s.Level+deepest && !known {
			s.Modes, s.Scale = append(s.Modes, h.x), min(s.Scale, h.width)
		}
	}
	return s, nil
}

// withoutOverflows returns log, but −Inf where it has no value in a far tail: beyond the outermost x whose y is
// a number, unless the density ends there.
func withoutOverflows(log func(float64) float64, x, y []float64) func(float64) float64 {
	first, last := -inf, inf
	for i := 0; i+1 < len(y) && math.IsNaN(y[i]); i++ {
		if y[i+1] > -inf {
			first = x[i+1]
		}
	}
	for i := len(y) - 1; i > 0 && math.IsNaN(y[i]); i-- {
		if y[i-1] > -inf {
			last = x[i-1]
		}
	}
	return func(at float64) float64 {
		if value := log(at); value < inf || at >= first && at <= last {
			return value
		}
		return -inf
	}
}

// surveyPoints returns the inner points of [numeric.SurveyPoints], and as many again in the unit of the density if
// its mass lies near or past the ends of their scales. Squares of the distances that it tries do not overflow.
func surveyPoints(log func(float64) float64, lo, hi float64) []float64 {
	centre, unit, heaviest := max(lo, min(0, hi)), 1.0, -inf
	for power := -500; power <= 500; power++ {
		d := math.Ldexp(1, power)
		for _, x := range [...]float64{centre - d, centre + d} {
			if !(x > lo && x < hi) || x == centre {
				continue
			}
			if mass := log(x) + float64(power)*math.Ln2; mass > heaviest && mass < inf {
				unit, heaviest = d, mass
			}
		}
	}
	x := numeric.SurveyPoints(lo, hi)
	if unit < 1e6*numeric.NearestSurveyed || unit > 1e-6*numeric.FarthestSurveyed {
		for _, at := range numeric.SurveyPoints(lo/unit, hi/unit) {
			x = append(x, at*unit)
		}
		slices.Sort(x)
	}
	return slices.DeleteFunc(slices.Compact(x), func(x float64) bool { return !(x > lo && x < hi) })
}

// widthAt returns a distance from a peak, to the side where it is greater, within which the mass per unit of
// log distance stops growing.
func widthAt(log func(float64) float64, peak, lo, hi float64) (width float64) {
	for _, side := range [...]float64{-1, 1} {
		d, mass := max(0x1p-50*math.Abs(peak), 1e-290), -inf
		for ; d < 1e290; d *= 2 {
			x := peak + side*d
			if !(x > lo && x < hi) {
				break
			}
			next := log(x) + math.Log(d)
			if !(next > mass) {
				break
			}
			mass = next
		}
		width = max(width, d/2)
	}
	return width
}
