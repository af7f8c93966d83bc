package backward

import (
	"math"
	"sync"

	"github.com/stochastic/stochastic/firstpassage/internal/chebyshev"
)

// Passage is the distribution of the time, given that the end is at one wall. It inverts the Laplace transform for
// a window of times when the first of them is asked for. The windows do not depend on the order of the questions.
type Passage struct {
	profile         *Profile
	wall            int
	decay, logShare float64
	Typical         func() float64 // a time at which the density is about its greatest

	residues []complex128
	windows  map[[2]float64]*window
}

// The functions of a distribution: its density, and its tails before and after a time.
const (
	density = iota
	before
	after
)

// window is an interval of times, which is an octave or a part of one.
type window struct {
	logs  *[3]chebyshev.Series // if it is resolved
	parts float64              // the number of equal parts, if it is divided
}

const (
	maxWindows = 1 << 14

	// Where the logarithm of a tail is below this, Chernoff's bound is within 1e-4 of it.
	remote = -1e6
)

// Passage returns the distribution of an outcome, which must have been found with the same rate of decay.
// From then on the profile heeds no cancellation.
func (p *Profile) Passage(wall int, decay float64, o Outcome) *Passage {
	p.run = nil
	d := &Passage{profile: p, wall: wall, decay: decay, logShare: o.LogShare, windows: map[[2]float64]*window{}}
	d.Typical = sync.OnceValue(func() float64 {
		t := o.Mean
		if !(t < 1e290) {
			t = 0
			for edge := p.start; edge != p.edgeOf(wall, p.depth(wall)); edge += 2*wall - 1 {
				t += math.Sqrt(p.inner(1-wall, edge).slow)
			}
			t *= t
		}
		// No time before t has a density much above the mean density until t.
		best, height := t, d.LogProb(t)
		for t /= 2; d.LogCDF(t)-math.Log(t) > height-4; t /= 2 {
			y := d.LogProb(t)
			if y > height {
				best, height = t, y
			}
			for math.Abs(y-height) < tolerance && math.Abs(d.LogCDF(t)-math.Log(t)-y) < 1e-9 {
				t /= 1024 // This saves work on the plateau of a slow escape, where the mean density is the density.
			}
		}
		return best
	})
	return d
}

// LogProb returns the logarithm of the density, or NaN if it cannot be resolved.
func (d *Passage) LogProb(t float64) float64 {
	if !(t > 0 && t <= math.MaxFloat64) {
		return math.Inf(-1)
	}
	return d.at(t, density)
}

// LogCDF returns the logarithm of the probability of an earlier time, for 0 < t < +Inf.
func (d *Passage) LogCDF(t float64) float64 { return min(0, d.at(t, before)) }

// LogSurvival returns the logarithm of the probability of a later time, for 0 < t < +Inf.
func (d *Passage) LogSurvival(t float64) float64 { return min(0, d.at(t, after)) }

func (d *Passage) at(t float64, function int) float64 {
	p := d.profile
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if t > min(p.ends[0].horizon, p.ends[1].horizon) && d.decay == 0 {
		return math.NaN()
	}
	// Past these times the contours would overflow, and nothing is left of a tail.
	if early := t < 1e-100*min(1, p.quickest()); early || t > 1e300 {
		if function == after && early || function == before && !early {
			return 0
		}
		return math.Inf(-1)
	}
	_, octave := math.Frexp(t)
	lo := math.Ldexp(0.5, octave)
	for width := lo; ; {
		w := d.windows[[2]float64{lo, width}]
		if w == nil {
			if len(d.windows) == maxWindows {
				clear(d.windows)
			}
			w = d.solve(lo, width)
			d.windows[[2]float64{lo, width}] = w
		}
		if w.logs != nil {
			return w.logs[function].At((t - lo) / width)
		}
		if w.parts == 0 {
			return math.NaN()
		}
		width /= w.parts
		lo += width * math.Floor((t-lo)/width)
	}
}

// bound tabulates Chernoff's bound, by Hermite's cubic, if a window is so far out that this serves.
func (d *Passage) bound(lo, width float64) *window {
	if width > lo/8 {
		return &window{parts: math.Exp2(math.Ceil(math.Log2(8 * width / lo)))}
	}
	from, _ := d.newContour(lo, 0)
	to, _ := d.newContour(lo+width, 0)
	first, rise := from.exponent(lo), to.exponent(lo+width)-from.exponent(lo)
	if !(max(first, first+rise) < remote) {
		return &window{}
	}
	early, late := (from.saddle-d.decay)*width-rise, (to.saddle-d.decay)*width-rise
	var logs values
	for k, x := range chebyshev.Nodes {
		logs[k] = first + x*(rise+(1-x)*((1-x)*early-x*late))
	}
	w := &window{logs: &[3]chebyshev.Series{density: *logs.Series()}}
	if from.saddle > d.decay {
		w.logs[before] = w.logs[density]
	} else {
		w.logs[after] = w.logs[density]
	}
	return w
}

// solve tabulates a window, with the fewest poles that resolve its middle, or divides it.
func (d *Passage) solve(lo, width float64) *window {
	times := timesOf(lo, lo+width)
	var found [3]chebyshev.Series
	var have [2]bool // The density and the tails may need different contours.
	divisible := width > 0x1p-40*lo
	for poles := 0; poles <= maxPoles; poles += 1 + poles/2 {
		if poles > 0 && !math.IsInf(min(d.profile.ends[0].horizon, d.profile.ends[1].horizon), 1) {
			break // A power-law tail has a branch cut in place of poles.
		}
		c, ok := d.newContour(lo+width/2, poles)
		if !ok {
			continue
		}
		if poles == 0 && max(c.exponent(lo), c.exponent(lo+width)) < remote {
			return d.bound(lo, width)
		}
		// Away from its own time, a contour cancels like the tail of a Gaussian.
		if excess := c.reach * width / 16; excess > 1 && poles == 0 && divisible {
			return &window{parts: math.Exp2(min(4, math.Ceil(math.Log2(excess))))}
		}
		logs, errors := c.integrate(times)
		for i, functions := range [2][]int{{density}, {before, after}} {
			worst := errors[i].Size()
			if have[i] || !(errors[i][last/2] < tolerance/10) && !(worst < tolerance) {
				continue
			}
			have[i] = worst < tolerance
			for _, f := range functions {
				have[i] = have[i] && logs[f].Roughness() < 1e-9+worst/10+1e-13*logs[f].Size()
				found[f] = *logs[f].Series()
			}
			if !have[i] && divisible {
				return &window{parts: 2}
			}
		}
		if have[0] && have[1] {
			return &window{logs: &found}
		}
	}
	return d.bound(lo, width)
}

// quickest returns the time that it takes to diffuse across a panel beside the start.
func (p *Profile) quickest() float64 { return p.panels[min(p.start, len(p.panels)-1)].slow }

func (d *Passage) residue(k int) complex128 {
	for len(d.residues) <= k {
		d.residues = append(d.residues, d.profile.logResidue(d.wall, len(d.residues)))
	}
	return d.residues[k]
}
