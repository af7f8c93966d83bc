package tabulated

import (
	"cmp"
	"math"
	"slices"

	"github.com/stochastic/stochastic/internal/fault"
	"github.com/stochastic/stochastic/internal/watch"
)

const (
	fail = fault.Internal
	// reach bounds |u|, with room for the integrals. Beyond it a density goes on as a power law.
	reach = 660
	// maxPanels bounds the panels that are tried for one density, and so the time.
	maxPanels = 5000
	// slight is the mass that a panel may get wrong, or a tail leave out, once the function has proved too rough.
	slight = 1e-14
	// quiet is the most noise that a logarithm is taken to have, and loud the same once it has proved too rough.
	quiet, loud = 1e-9, 1e-5
	// smoothOrder is the order of a kink from which panels cross it more cheaply than an anchor would mark it.
	smoothOrder = 5
)

// builder tabulates a function. Its Density has all but the arms and what follows from them.
type builder struct {
	*Density
	run *watch.Run
	// log returns the logarithm of the density at anchor + offset.
	log          func(anchor, offset float64) float64
	tolerance    float64
	noise        float64 // the rounding error of log, beyond that of its own size
	tried        int
	roughMarches int // how many marches that prove too rough may go on with an absolute error
	provedRough  bool
	err          error
}

// build returns the density, scaled to a mass of 1, and the logarithm of the mass that it had.
func (b *builder) build() (*Density, float64, error) {
	for i, a := range b.anchors {
		before, after := inf, inf
		if i > 0 {
			before = a.at/2 - b.anchors[i-1].at/2
		}
		if i+1 < len(b.anchors) {
			after = b.anchors[i+1].at/2 - a.at/2
		}
		if a.at > b.lo {
			left := b.stretches(a, -1, before)
			slices.Reverse(left)
			b.arms = append(b.arms, left...)
		}
		if a.at < b.hi {
			b.arms = append(b.arms, b.stretches(a, 1, after)...)
		}
	}
	if err := cmp.Or(b.run.Err(), b.err); err != nil {
		return nil, 0, err
	}
	if len(b.arms) == 0 {
		return nil, 0, fail.NoSolution("the density is 0 wherever it was tried")
	}
	logMass := b.accumulate()
	b.findModes()
	return b.Density, logMass, nil
}

// isRegular reports whether the density comes smoothly to a positive value on one side of an anchor.
// At a jump it does not count as that, since a tail that starts there needs distances far below the shift.
func (b *builder) isRegular(a anchor, side, scale float64) bool {
	if a.order < 1.5 || a.order <= smoothOrder && math.Abs(a.order-math.Round(a.order)) > 1e-6 {
		return false
	}
	return math.Abs(b.log(a.at, side*scale*1e-9)-b.log(a.at, side*scale*1e-13)) < 1e-3
}

// stretches tabulates one side of an anchor, up to a distance. It returns an arm for each stretch on which
// the density is above the floor, nearest first.
func (b *builder) stretches(from anchor, side, length float64) []arm {
	a, scale := arm{anchor: from.at, side: side}, min(b.scale, length)
	inner, outer := -float64(reach), float64(reach)
	var starts []float64
	if b.isRegular(from, side, scale) {
		a.shift, inner = scale, math.Log(scale)
		starts = append(starts, inner)
	}
	if length < inf {
		outer = a.coordinate(length)
		starts = append(starts, outer)
	}
	for _, mode := range b.modes {
		if d := side * (mode - from.at); d > 0 && d < length {
			starts = append(starts, max(inner, min(a.coordinate(d), outer)))
		}
	}
	if a.shift == 0 {
		// No mode need lead to the mass around a pole, which may lie well within the scale of the humps.
		u := max(inner, min(a.coordinate(scale), outer))
		for from.order < 1 && u-1 > inner && b.value(&a, u)+u < b.floor {
			u--
		}
		starts = append(starts, u)
	}
	slices.Sort(starts)
	starts = slices.Compact(starts)
	done := inner
	for i, start := range starts {
		b.march(&a, start, done)
		next := outer
		if i+1 < len(starts) {
			next = starts[i+1]
		}
		done = b.march(&a, start, next)
	}
	if len(a.panels) == 0 {
		return nil
	}
	slices.SortFunc(a.panels, func(p, q panel) int { return cmp.Compare(p.from, q.from) })
	if a.panels[0].from == -reach {
		a.panels = slices.Insert(a.panels, 0, b.powerLaw(&a, -reach))
	}
	if a.panels[len(a.panels)-1].to == reach {
		a.panels = append(a.panels, b.powerLaw(&a, reach))
	}
	var arms []arm
	for rest := a.panels; len(rest) > 0; rest = rest[len(a.panels):] {
		n := 1
		for n < len(rest) && rest[n].from == rest[n-1].to {
			n++
		}
		a.panels, a.near, a.far = rest[:n], a.distance(rest[0].from), a.distance(rest[n-1].to)
		if rest[0].from == inner && a.shift > 0 {
			a.near = 0
		}
		if rest[n-1].to == outer && length < inf {
			a.far = length
		}
		arms = append(arms, a)
	}
	return arms
}

// value returns the logarithm of the density at u.
func (b *builder) value(a *arm, u float64) float64 {
	d := max(a.distance(u), 1e-14*a.shift)
	y := b.log(a.anchor, a.side*d)
	if b.err == nil && !(y < inf) {
		b.err = fail.Invalid("the logarithm of the density is %v at %v", y, a.anchor+a.side*d)
	}
	return y
}

// powerLaw continues an arm from the end of the range of a float64 to the floor.
func (b *builder) powerLaw(a *arm, u float64) panel {
	step := math.Copysign(20, u)
	y := b.value(a, u)
	fall := (b.value(a, u-step) - y - step) / 20 // of the mass
	if b.err == nil && !(fall > 1e-6) {
		b.err = fail.NoSolution("the density's integral diverges toward %v", a.anchor+a.side*math.Exp(2*u))
	}
	end := u + math.Copysign(max(1, (y+u-b.floor)/max(fall, 1e-6)), u)
	return straight(u, end, y, y-fall*math.Abs(end-u)-(end-u))
}

// march adds panels from u toward a limit. If the function proves too rough, it may start again and ask for less.
// It returns where it ended: at the limit, or where the mass fell to the floor.
func (b *builder) march(a *arm, u, limit float64) float64 {
	panels := len(a.panels)
	end := b.follow(a, u, limit, false)
	if b.tried > maxPanels && b.roughMarches > 0 {
		a.panels, b.tried, b.roughMarches = a.panels[:panels], 0, b.roughMarches-1
		end = b.follow(a, u, limit, true)
	}
	if b.err == nil && b.tried > maxPanels {
		b.err = fail.NoConvergence("the density is too rough to tabulate near %v", a.anchor+a.side*a.distance(end))
	}
	return end
}

// follow is one try at a march. Each panel is as wide as the tolerance allows, as a solver of differential
// equations picks its steps.
func (b *builder) follow(a *arm, u, limit float64, rough bool) float64 {
	if u == limit {
		return u
	}
	var values samples
	values[0] = b.value(a, u)
	width, floor := 1.0, b.floor
	if rough {
		floor, b.provedRough = math.Log(slight), true
	}
	for u != limit && values[0]+u >= floor && b.tried <= maxPanels && b.err == nil && b.run.Live() {
		end := limit
		if math.Abs(limit-u) > 1.2*width {
			end = u + math.Copysign(width, limit-u)
		}
		width = math.Abs(end - u)
		b.tried++
		if last, alive := b.sample(a, &values, u, end); !alive {
			limit = last
			continue
		}
		p := newPanel(u, end, &values)
		fits, factor := b.judge(a, &p, &values)
		if rough && !fits && values.doubt(u, end) < slight {
			fits, factor = true, 2
		}
		if !fits && width < 0x1p-46*(1+math.Abs(u)) { // The density jumps here.
			p, fits, factor = straight(u, end, values[0], values[degree]), true, 4
		}
		if fits {
			a.panels = append(a.panels, p)
			u, values[0] = end, values[degree]
		}
		width *= factor
	}
	return u
}

// sample fills in all the values but the first. If the mass falls to the floor on the way, it returns a last u
// before that instead.
func (b *builder) sample(a *arm, values *samples, start, end float64) (last float64, alive bool) {
	for k := 1; k <= degree; k++ {
		dead := pointOf(k, start, end)
		values[k] = b.value(a, dead)
		if values[k]+dead >= b.floor {
			continue
		}
		last = pointOf(k-1, start, end)
		for mass := values[k-1] + last; mass > b.floor+ledge; {
			middle := last/2 + dead/2
			if middle == last || middle == dead {
				break
			}
			if y := b.value(a, middle) + middle; y >= b.floor {
				last, mass = middle, y
			} else {
				dead = middle
			}
		}
		return last, false
	}
	return end, true
}

// doubt returns about the mass that a panel gets wrong, to judge by its last coefficients.
func (values *samples) doubt(from, to float64) float64 {
	coefficients := values.analyse()
	return coefficients.size(degree-4, degree) * math.Abs(to-from) * math.Exp(slices.Max(values[:])+max(from, to))
}

// ledge is how far above the floor a tail may end.
const ledge = 10

// judge reports whether a panel follows the function, and by what factor to change the width of the next.
func (b *builder) judge(a *arm, p *panel, values *samples) (fits bool, factor float64) {
	coefficients := values.analyse()
	// Rounding moves u itself, and the point that it stands for. Within a few floats of the anchor, nothing is left.
	argument := 1 + math.Abs(p.middle) + min(math.Abs(a.anchor)*math.Exp(-p.to), 0x1p46)
	rounding := b.noise + 0x1p-51*(values.size(0, degree)+argument*p.steepest)
	allowed, miss := b.tolerance+rounding, coefficients.size(degree-2, degree)
	upper, lower := coefficients.size(degree-4, degree), coefficients.size(degree-9, degree-5)
	loudest := quiet
	if b.provedRough {
		loudest = loud
	}
	switch change := 0.9 * math.Pow(allowed/miss, 1./(degree-4)); {
	case max(upper, lower) <= allowed:
		return true, 4
	case upper < loudest && lower < 2*upper: // Coefficients that have stopped falling are the function's own noise.
		return true, 2
	case miss <= allowed:
		return true, min(1.3*change, 3)
	default:
		return false, max(0.25, min(change, 0.7))
	}
}

// findModes sets the modes to the peaks of the density if it has several, and otherwise to its median.
func (t *Density) findModes() {
	const prominence, most = 1e-3, 32
	type peak struct{ x, height float64 }
	var peaks []peak
	top, trough, rising := peak{height: -inf}, -inf, true
	for _, c := range t.cells {
		for _, u := range [...]float64{c.left, c.left/2 + c.right/2} {
			y := c.panel.at(u)
			switch {
			case rising && y > top.height, !rising && y > trough+prominence:
				top, rising = peak{c.arm.anchor + c.arm.side*c.arm.distance(u), y}, true
			case rising && y < top.height-prominence:
				peaks, trough, rising = append(peaks, top), y, false
			case !rising:
				trough = min(trough, y)
			}
		}
	}
	if rising {
		peaks = append(peaks, top)
	}
	t.modes = []float64{t.Invert(-math.Ln2, false)}
	if len(peaks) > 1 {
		slices.SortFunc(peaks, func(p, q peak) int { return cmp.Compare(q.height, p.height) })
		for _, p := range peaks[:min(len(peaks), most)] {
			t.modes = append(t.modes, p.x)
		}
	}
}
