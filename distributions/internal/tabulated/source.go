package tabulated

import (
	"cmp"
	"math"
	"slices"

	"github.com/stochastic/stochastic/internal/special"
	"github.com/stochastic/stochastic/internal/watch"
)

// Source describes a density to tabulate.
type Source struct {
	Log    func(x float64) float64 // its logarithm, plus Level
	Level  float64                 // the logarithm of the mass of exp(Log), to within a few units
	Lo, Hi float64                 // its support
	Centre float64                 // a point in the bulk, which may be a kink
	Breaks []float64               // points at which it may jump or have a pole, and Log is not asked
	Modes  []float64               // a point on each hump
	Scale  float64                 // the width of the narrowest hump
	Levels int                     // how many rounds of [Mix] it will pass through
	Noisy  bool                    // whether Log may lose its digits where the mass is slight
}

const (
	// deepest is the logarithm of the least mass that a finished density holds.
	deepest = -770
	// margin is how far the floor rises with each round of Mix. What its terms left out is then below rounding.
	margin = ledge + 30
	// termTolerance is that of a table that goes into Mix or comes from it, and finalTolerance that of another.
	termTolerance, finalTolerance = 2e-11, 1e-13
)

// New tabulates a density. It returns it scaled to a mass of 1, and the logarithm of the mass that it had.
func New(run *watch.Run, s Source) (*Density, float64, error) {
	b := builder{run: run, log: s.beside, tolerance: termTolerance, noise: 0x1p-51 * math.Abs(s.Level)}
	b.Density = &Density{modes: s.Modes, scale: s.Scale, floor: deepest - margin*float64(s.Levels), lo: s.Lo, hi: s.Hi}
	if s.Noisy {
		b.roughMarches = 4
	}
	if s.Levels == 0 {
		b.tolerance = finalTolerance
	}
	for _, at := range append([]float64{s.Lo, s.Hi}, s.Breaks...) {
		if !math.IsInf(at, 0) {
			b.anchors = append(b.anchors, anchor{at, s.orderAt(at)})
		}
	}
	// A hump that is narrow for its distance from the anchors needs its own, or u would not resolve it.
	const resolved = 1e3
	if !slices.ContainsFunc(b.anchors, func(a anchor) bool { return math.Abs(a.at-s.Centre) < resolved*s.Scale }) {
		b.anchors = append(b.anchors, s.centre())
	}
	b.anchors = merged(b.anchors)
	return b.build()
}

// centre returns the anchor in the bulk. A second difference over a step h is about h at a kink, and h² elsewhere.
// The order decides only the cost, since panels can cross a kink that has no anchor.
func (s Source) centre() anchor {
	const h = 1e-4
	if math.Abs(s.Log(s.Centre-h*s.Scale)-2*s.Log(s.Centre)+s.Log(s.Centre+h*s.Scale)) < h*math.Sqrt(h) {
		return anchor{s.Centre, inf}
	}
	return anchor{s.Centre, 2}
}

// orderAt measures the order of an end or a break.
func (s Source) orderAt(at float64) float64 {
	order := inf
	for _, side := range [...]float64{-1, 1} {
		if side < 0 && at > s.Lo || side > 0 && at < s.Hi {
			d := side * max(1e-30*s.Scale, 1e-290)
			if own := 1 + (s.beside(at, d)-s.beside(at, d/1024))/math.Log(1024); own < order {
				order = own
			}
		}
	}
	return order
}

// beside returns the logarithm of the density at anchor + offset. If no float64 is close enough to that point,
// it follows a power of the distance through the two nearest.
func (s Source) beside(anchor, offset float64) float64 {
	x, away := anchor+offset, math.Copysign(inf, offset)
	if x == anchor {
		x = math.Nextafter(x, away)
	}
	y, d := s.Log(x)-s.Level, x-anchor
	if math.Abs(d-offset) <= 0x1p-50*math.Abs(offset) || math.IsInf(y, 0) {
		return y
	}
	next := math.Nextafter(x, away)
	rise := s.Log(next) - s.Level - y
	if math.IsInf(rise, 0) {
		return y
	}
	return y + rise*special.LogRatio(math.Abs(offset), math.Abs(d))/math.Log1p((next-x)/d)
}

// merged sorts anchors, and joins those that differ only by rounding.
func merged(anchors []anchor) []anchor {
	slices.SortFunc(anchors, func(a, b anchor) int { return cmp.Compare(a.at, b.at) })
	kept := anchors[:1]
	for _, a := range anchors[1:] {
		if last := &kept[len(kept)-1]; a.at-last.at <= 0x1p-52*math.Abs(a.at) {
			last.order = min(last.order, a.order)
		} else {
			kept = append(kept, a)
		}
	}
	return kept
}
