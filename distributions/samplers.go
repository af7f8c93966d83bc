package distributions

import (
	"math"

	"github.com/stochastic/stochastic/internal/alias"
	"github.com/stochastic/stochastic/internal/rng"
	"github.com/stochastic/stochastic/internal/special"
)

// hat is Hörmann's transformed rejection for a bell of counts. A uniform u in ±½ becomes the count
// ⌊centre + (2a/(½−|u|) + b)·u⌋, and is kept with a probability that makes up the difference.
type hat struct {
	a, b          float64
	whole, offset float64 // the centre in two parts
	sure, perSure float64 // the least probability of keeping a u within ±0.43, and 1 over it
	height        float64 // turns a count's probability times the slope of the map into that of keeping it
}

func newHat(a, b, whole, offset, sure, height float64) hat {
	return hat{a, b, whole, offset, sure, 1 / sure, height}
}

// leastBell is the mean from which a hat fits and is quicker than a search.
const leastBell = 16

func (h *hat) count(u, margin float64) float64 {
	return h.whole + math.Floor((2*h.a/margin+h.b)*u+h.offset)
}

// level returns the probability that a count from the margin ½ − |u| needs, to be kept for certain.
func (h *hat) level(margin float64) float64 {
	return h.height * margin * margin / (h.a + h.b*margin*margin)
}

// propose returns a count, to be kept if its probability is at least the level. That is mostly 0.
func (h *hat) propose(s *rng.Stream) (k, level float64) {
	// The point (u, v) is uniform. One word places it if it falls in the rectangle that is sure to be kept.
	v := rng.Unit(s.Uint64())
	if v <= 0.86*h.sure {
		u := v*h.perSure - 0.43
		return h.count(u, 0.5-math.Abs(u)), 0
	}
	u := rng.Unit(s.Uint64())
	if v >= h.sure {
		u -= 0.5
	} else {
		side := v*h.perSure - 0.93
		u, v = math.Copysign(0.5, side)-side, u*h.sure
	}
	margin := max(0.5-math.Abs(u), 1e-20)
	return h.count(u, margin), v * h.level(margin)
}

// search returns a count by inversion from 0, where each probability is (first − fall·k)/(k+1) times the last.
func search(s *rng.Stream, zero, first, fall float64) float64 {
	for {
		rest := rng.Unit(s.Uint64())
		for k, p := 0.0, zero; p > 0; k, p = k+1, p*((first-fall*k)/(k+1)) {
			if rest -= p; rest <= 0 {
				return k
			}
		}
	}
}

// table draws from a finite law.
type table struct {
	values []float64
	cells  []alias.Cell
	mask   alias.Mask
}

func newTable(values, p []float64) *table {
	t := &table{values, make([]alias.Cell, len(p)), alias.MaskFor(len(p))}
	new(alias.Builder).Fill(t.cells, p, alias.Indices(len(p)), t.mask)
	return t
}

func (t *table) draw(word uint64) float64 {
	k, fraction := alias.Pick(word, len(t.cells))
	return t.values[t.cells[k].Choose(fraction, k, t.mask)]
}

func (t *table) fill(dst []float64, s *rng.Stream) {
	for len(dst) > 0 {
		words := s.Take(len(dst))
		if len(words) == 0 {
			dst[0], dst = t.draw(s.Uint64()), dst[1:]
		}
		for i, word := range words {
			dst[i] = t.draw(word)
		}
		dst = dst[len(words):]
	}
}

// gammaSampler is the method of Marsaglia and Tsang: size·(1+t)³ for a normal t, with some rejected.
type gammaSampler struct {
	size, spread float64
	power        float64 // 1/shape if that is over 1, when a draw for shape + 1 is shrunk
}

func newGammaSampler(shape float64) (g gammaSampler) {
	if shape < 1 {
		g.power, shape = 1/shape, shape+1
	}
	g.size = shape - 1./3
	g.spread = 1 / math.Sqrt(9*g.size)
	return g
}

// A draw is kept if an exponential allowance exceeds 3·size·(t − t²/2 + t³/3 − ln(1+t)).
// Bounds on that settle nearly all, in plainlyKeeps.
func (g *gammaSampler) keeps(t, allowance float64) bool {
	return t > -1 && allowance >= 3*g.size*(special.Deviance(1, 1+t, 1, t)-t*t*(0.5-t/3))
}

func (g *gammaSampler) plainlyKeeps(t, allowance float64) bool {
	bound := 0.75 * g.size * (t * t) * (t * t)
	return allowance >= bound && allowance*(1+t) >= bound
}

func (g *gammaSampler) value(t float64) float64 { return g.size * (1 + t) * (1 + t) * (1 + t) }

// shrink returns y·exp(exponent)/rate, even if a part of that is out of range.
func shrink(y, exponent, rate float64) float64 {
	if rate < 1e-290 {
		return special.Scaled{Factor: y, Exponent: exponent - special.Log(rate)}.Value()
	}
	return special.Scaled{Factor: y / rate, Exponent: exponent}.Value()
}

func (g *gammaSampler) kept(s *rng.Stream) float64 {
	for {
		if t, allowance := g.spread*rng.Normal.Next(s), rng.Exponential.Next(s); g.plainlyKeeps(t, allowance) || g.keeps(t, allowance) {
			return t
		}
	}
}

func (g *gammaSampler) draw(s *rng.Stream, rate float64) float64 {
	y := g.value(g.kept(s))
	if g.power == 0 {
		return y / rate
	}
	return shrink(y, -g.power*rng.Exponential.Next(s), rate)
}

const gammaBlock = 256

// fill is draw on the vector kernels.
func (g *gammaSampler) fill(dst *[gammaBlock]float64, s *rng.Stream, rate float64) {
	var exponentials [gammaBlock]float64
	rng.Normal.Fill(dst[:], 0, g.spread, s)
	rng.Exponential.Fill(exponentials[:], 0, 1, s)
	for i, t := range dst {
		if !g.plainlyKeeps(t, exponentials[i]) && !g.keeps(t, exponentials[i]) {
			t = g.kept(s)
		}
		if dst[i] = g.value(t); g.power == 0 {
			dst[i] /= rate
		}
	}
	if g.power != 0 {
		rng.Exponential.Fill(exponentials[:], 0, -g.power, s)
		for i, x := range dst {
			dst[i] = shrink(x, exponentials[i], rate)
		}
	}
}
