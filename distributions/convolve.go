package distributions

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic/internal/fault"
	"github.com/stochastic/stochastic/internal/special"
)

// This file adds finite laws. It sums products directly, since a Fourier transform would lose the tails.

// maxConvolutionWork bounds the multiplications of one convolution: about ten seconds.
const maxConvolutionWork = 4e10

// negligible is the probability below which a convolution drops a value.
const negligible = 1e-305

// divided returns the law of X/by.
func (d *listed) divided(by float64) *Finite {
	values, result := make([]float64, len(d.values)), new(Finite)
	for i, x := range d.values {
		values[i] = x / by
	}
	result.init(values, func(i int) special.Scaled {
		if d.p[i] < tiny {
			return special.Scaled{Factor: 1, Exponent: d.logProb(i)}
		}
		return special.Scaled{Factor: d.p[i]}
	})
	return result
}

// decimalScale returns the least power of ten that makes all the values whole, even in sums
// of so many. Then 0.1 + 0.2 comes out as 0.3. It returns 0 if there is none.
func decimalScale(terms float64, laws ...*Finite) float64 {
	scale, largest := 1.0, 0.0
	for _, law := range laws {
		for _, x := range law.values {
			for largest = max(largest, math.Abs(x)); math.Round(x*scale)/scale != x && scale < 1e23; {
				scale *= 10
			}
		}
	}
	if scale > 1e22 || largest*scale*terms > 1<<53 {
		return 0
	}
	return scale
}

// spikes is a finite law on its way through convolutions.
type spikes struct {
	values, p []float64
	whole     bool // whether the values are whole numbers, whose sums are exact
}

func spikesOf(d *Finite, scale float64) spikes {
	s := spikes{slices.Clone(d.values), d.p, scale > 0}
	for i := 0; i < len(s.values) && s.whole; i++ {
		s.values[i] = math.Round(s.values[i] * scale)
	}
	return s
}

func (s spikes) law(scale float64) (*Finite, error) {
	if !fault.IsFinite(s.values[0]) || !fault.IsFinite(s.values[len(s.values)-1]) {
		return nil, fail.TooLarge("the sum passes the range of a float64")
	}
	for i := 0; i < len(s.values) && s.whole; i++ {
		s.values[i] /= scale
	}
	return newFinite(s.values, s.p), nil
}

func convolve(a, b *Finite) (*Finite, error) {
	scale := decimalScale(2, a, b)
	s, err := spikesOf(a, scale).plus(spikesOf(b, scale))
	if err != nil {
		return nil, err
	}
	return s.law(scale)
}

func convolvePower(d *Finite, n int) (*Finite, error) {
	scale := decimalScale(float64(n), d)
	one := spikesOf(d, scale)
	// A wide sum has at least one value in each step of its bell, 75 deviations across.
	step := slices.Max(append(gaps(d.values), 0))
	if one.whole && len(d.values) > 1 {
		step = one.step(0) / scale
	}
	if bell := min(37*math.Sqrt(float64(n)*d.variance)/step, float64(n)); bell*bell > maxConvolutionWork {
		return nil, fail.TooLarge("the sum of %d draws has too many values to convolve: see CentralLimit", n)
	}
	sum, err := one, error(nil)
	for bit := bits.Len(uint(n)) - 2; bit >= 0 && err == nil; bit-- {
		count := n >> (bit + 1)
		// Scattered values have so many sums that adding one draw at a time is quicker than doubling.
		if _, dense := sum.lattice(sum); dense || len(sum.values) < count*len(one.values) {
			sum, err = sum.plus(sum)
			count = 0
		}
		for count += n >> bit & 1; count > 0 && err == nil; count-- {
			if float64(count)*float64(len(sum.values))*float64(len(one.values)) > maxConvolutionWork/100 && count > 1 {
				return nil, fail.TooLarge("the sum of %d draws has too many values to convolve: see CentralLimit", n)
			}
			sum, err = sum.plus(one)
		}
	}
	if err != nil {
		return nil, err
	}
	return sum.law(scale)
}

func gaps(values []float64) []float64 {
	return floats.SubTo(make([]float64, len(values)-1), values[1:], values[:len(values)-1])
}

// step returns the greatest common divisor of the gaps between whole values, and of another step.
func (s spikes) step(step float64) float64 {
	for i := 1; i < len(s.values) && step != 1; i++ {
		for gap := s.values[i] - s.values[i-1]; gap != 0; {
			step, gap = gap, math.Mod(step, gap)
		}
	}
	return step
}

func (s spikes) width() float64 { return s.values[len(s.values)-1] - s.values[0] }

// lattice returns the spacing of the sums of two laws, and whether to hold a probability for each point of it.
func (s spikes) lattice(t spikes) (step float64, dense bool) {
	if !s.whole {
		return 0, false
	}
	step = max(1, s.step(t.step(0)))
	short, long := float64(len(s.values)), float64(len(t.values))
	return step, (s.width()+t.width())/step < min(maxAtoms, 100*short*long) && t.width()/step < 200*long
}

// plus returns the law of the sum.
func (s spikes) plus(t spikes) (spikes, error) {
	if len(s.values) > len(t.values) {
		s, t = t, s
	}
	step, dense := s.lattice(t)
	if pairs := float64(len(s.values)) * float64(len(t.values)); !dense && pairs > maxAtoms || dense && float64(len(s.values))*t.width()/step > maxConvolutionWork {
		return s, fail.TooLarge("laws of %d and %d values are too many to convolve: see CentralLimit", len(s.values), len(t.values))
	}
	sum := spikes{whole: s.whole}
	put := func(x, p float64) {
		if p >= negligible {
			sum.values, sum.p = append(sum.values, x), append(sum.p, p)
		}
	}
	// Scaling up keeps the products clear of subnormal numbers, which are slow.
	const lift = 0x1p500
	if dense {
		row, sums := make([]float64, int(t.width()/step)+1), make([]float64, int((s.width()+t.width())/step)+1)
		for i, y := range t.values {
			row[int((y-t.values[0])/step)] = t.p[i] * lift
		}
		for i, x := range s.values {
			floats.AddScaled(sums[int((x-s.values[0])/step):][:len(row)], s.p[i]*lift, row)
		}
		for k, p := range sums {
			put(s.values[0]+t.values[0]+float64(k)*step, p/(lift*lift))
		}
		return sum, nil
	}
	type pair struct{ x, p, rounding float64 }
	pairs := make([]pair, 0, len(s.values)*len(t.values))
	for i, x := range s.values {
		for j, y := range t.values {
			if pairs = append(pairs, pair{x + y, s.p[i] * t.p[j], 0}); !s.whole {
				pairs[len(pairs)-1].rounding = 0x1p-49*math.Abs(x) + 0x1p-49*math.Abs(y)
			}
		}
	}
	slices.SortFunc(pairs, func(a, b pair) int { return cmp.Compare(a.x, b.x) })
	for len(pairs) > 0 { // Sums that differ only by rounding are one value.
		first, p := pairs[0], 0.0
		for ; len(pairs) > 0 && (pairs[0].x == first.x || pairs[0].x-first.x <= max(first.rounding, pairs[0].rounding)); pairs = pairs[1:] {
			p += pairs[0].p
		}
		put(first.x, p)
	}
	return sum, nil
}
