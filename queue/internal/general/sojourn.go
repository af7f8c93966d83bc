package general

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/stochastic/stochastic/internal/rng"
	"github.com/stochastic/stochastic/internal/special"
)

// Sojourn is the time at the M/G/1 queue: the wait, and then a service that does not depend on it.
type Sojourn struct {
	Wait            *Single
	ServiceVariance float64
}

// convolve returns the mean over the services x up to t of f(t − x), and counts 0 for longer ones.
// The function is linear between its values, which are evenly spaced from 0 to t.
func (d Sojourn) convolve(f []float64, t float64) float64 {
	n := len(f) - 1
	h := t / float64(n)
	return d.Wait.average(func(c *Curve) float64 {
		sum := c.CDF(0) * f[n]
		for j := 0; j < n && float64(j)*h < c.end(); j++ {
			lo, hi, rising := float64(j)*h, float64(j+1)*h, c.CDF
			if c.CDF(lo) > 0.5 { // Differences of the smaller side keep their digits.
				rising = func(x float64) float64 { return -c.Survival(x) }
			}
			start, end := rising(lo), rising(hi)
			c.each(lo, hi, func(x, w float64) {
				at := rising(x)
				sum += w / h * ((at-start)*f[n-j] + (end-at)*f[n-j-1])
			})
		}
		return sum
	})
}

// Split returns the probabilities of a sojourn of at most t, and of a longer one.
func (d Sojourn) Split(t float64) special.Split {
	if split, ok := outside(t); ok {
		return split
	}
	q := d.Wait
	if t < shortest {
		below := (1 - q.Load) * d.Wait.average(func(c *Curve) float64 { return c.CDF(t) })
		return special.Split{Scaled: special.Scaled{Factor: below}}
	}
	unfinished := d.Wait.average(func(c *Curve) float64 { return c.Survival(t) })
	above := func(cells int) float64 { return unfinished + d.convolve(q.solve(t, cells).survival, t) }
	if above(fewestCells) < 0.5 {
		return special.Split{Scaled: special.Scaled{Factor: min(1, refine(above))}, IsUpper: true}
	}
	return special.Split{Scaled: special.Scaled{Factor: min(1, refine(func(cells int) float64 {
		below := q.solve(t, cells).survival
		for i, p := range below {
			below[i] = 1 - p
		}
		return d.convolve(below, t)
	}))}}
}

// Late returns the probability of a sojourn over t.
func (d Sojourn) Late(t float64) float64 { return d.Split(t).Side(special.Upper) }

// LogProb returns the logarithm of the density at t, leaving out the point masses.
func (d Sojourn) LogProb(t float64) float64 {
	if split, ok := outside(t); ok {
		return special.Log(split.Factor)
	}
	prompt := (1 - d.Wait.Load) * d.Wait.average(func(c *Curve) float64 {
		if steps, _ := atoms(c.Law); slices.Contains(steps, t) {
			return 0
		}
		return c.Prob(t)
	})
	if math.IsInf(prompt, 1) {
		return prompt
	}
	t = max(t, shortest)
	return special.Log(refine(func(cells int) float64 {
		return prompt + d.convolve(d.Wait.solve(t, cells).densities(0), t)
	}))
}

// Atoms returns the point masses above 0, which are fixed services with no wait, and their probabilities.
func (d Sojourn) Atoms() (values, probs []float64) {
	masses := map[float64]float64{}
	for _, s := range d.Wait.Streams {
		steps, shares := atoms(s.Service.Law)
		for i, t := range steps {
			if t > 0 && shares[i] > 0 {
				masses[t] += (1 - d.Wait.Load) * s.Share * shares[i]
			}
		}
	}
	values = slices.Sorted(maps.Keys(masses))
	for _, t := range values {
		probs = append(probs, masses[t])
	}
	return values, probs
}

// Mean returns the mean.
func (d Sojourn) Mean() float64 { return d.Wait.Mean() + d.Wait.average((*Curve).Mean) }

// Variance returns the variance.
func (d Sojourn) Variance() float64 { return d.Wait.Variance() + d.ServiceVariance }

// Invert returns the least t whose lower side is at least p, or whose upper side is at most p.
func (d Sojourn) Invert(p float64, upper bool) float64 {
	v := inverse{split: d.Split, typical: d.Mean(), longest: math.Inf(1), precision: precision}
	if math.IsInf(v.typical, 1) {
		v.typical = d.Wait.average((*Curve).Mean)
	}
	return v.at(p, upper)
}

// Fill sets dst to independent draws.
func (d Sojourn) Fill(dst []float64, src rand.Source) {
	d.Wait.Fill(dst, src)
	s := rng.Open(src, 2*len(dst))
	defer s.Close()
	for i := range dst {
		service := d.Wait.pick(rng.Unit(s.Uint64()), func(*Curve) float64 { return 1 })
		dst[i] += service.Quantile(rng.Unit(s.Uint64()))
	}
}
