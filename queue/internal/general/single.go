package general

import (
	"math"
	"math/rand/v2"

	"github.com/stochastic/stochastic/internal/rng"
	"github.com/stochastic/stochastic/internal/special"
	"github.com/stochastic/stochastic/internal/vec"
)

// Stream is one class's share of the Poisson arrivals, and its service.
type Stream struct {
	Share   float64
	Service *Curve
}

// Single is the wait in the M/G/1 queue, first come first served. With k(x) the rate of the arrivals whose service
// is over x, its survival function solves the renewal equation of Pollaczek and Khinchine,
//
//	P(t) = ∫_t^∞ k(x) dx + ∫_0^t k(x) P(t − x) dx
//
// in which nothing is subtracted, so that the tail keeps its relative accuracy.
type Single struct {
	Streams             []Stream
	Arrival, Load, Wait float64 // The load is below 1.
}

// The grid is halved until a result changes by less than precision. If the finest grid does not bring
// the change below roughest, the result is NaN.
const (
	precision, roughest    = 1e-6, 1e-3
	fewestCells, mostCells = 1 << 6, 1 << 14
	shortest               = 1e-200 // The cells of a grid up to a shorter time could underflow.
)

// grid is the wait's survival function P, taken as linear on each of some cells up to a time.
type grid struct {
	*Single
	width    float64
	survival []float64 // at the ends of the cells
	kernel   []float64 // the integral of k on each cell
}

// solve returns the grid of n cells up to t.
func (q *Single) solve(t float64, n int) grid {
	h, tail := t/float64(n), 0.0
	near, far := make([]float64, n), make([]float64, n) // the integral of k on each cell, shared between its two ends
	for _, s := range q.Streams {
		tail += q.Arrival * s.Share * s.Service.from(t)
		for j := 0; j < n && float64(j)*h < s.Service.end(); j++ {
			lo := float64(j) * h
			s.Service.each(lo, float64(j+1)*h, func(x, w float64) {
				w *= q.Arrival * s.Share * s.Service.Survival(x)
				near[j], far[j] = near[j]+w*(1-(x-lo)/h), far[j]+w*(x-lo)/h
			})
		}
	}
	p, reversed := make([]float64, n+1), make([]float64, n)
	p[n] = tail
	for j := n - 1; j >= 0; j-- {
		p[j] = p[j+1] + near[j] + far[j]
		if j > 0 {
			reversed[n-j] = near[j] + far[j-1]
		}
	}
	for i := 1; i <= n; i++ {
		p[i] = (p[i] + far[i-1]*p[0] + vec.Dot(p[1:i], reversed[n-i+1:])) / (1 - near[0])
	}
	vec.AddScaled(near, near, 1, far)
	return grid{q, h, p, near}
}

// densities returns the wait's density at the ends of the cells, from the given one on.
func (g grid) densities(first int) []float64 {
	n := len(g.kernel)
	slopes, densities := make([]float64, n), make([]float64, 0, n+1-first) // The slopes are in reverse.
	for j := range slopes {
		slopes[j] = (g.survival[n-j-1] - g.survival[n-j]) / g.width
	}
	for i := first; i <= n; i++ {
		edge := g.Arrival * g.average(func(c *Curve) float64 { return c.Survival(float64(i) * g.width) })
		densities = append(densities, (1-g.Load)*edge+vec.Dot(g.kernel[:i], slopes[n-i:]))
	}
	return densities
}

// average returns the mean over the arrivals of a figure of their service.
func (q *Single) average(figure func(service *Curve) float64) (sum float64) {
	for _, s := range q.Streams {
		sum += s.Share * figure(s.Service)
	}
	return sum
}

// refine extrapolates a result of second order from finer and finer grids.
func refine(on func(cells int) float64) float64 {
	coarse, best, change := on(fewestCells/2), math.NaN(), math.NaN()
	for cells, settled := fewestCells, 0; cells <= mostCells && settled < 2; cells *= 2 {
		fine := on(cells)
		better := fine + (fine-coarse)/3
		change, coarse, best = math.Abs(better-best), fine, better
		settled++ // It must hold twice running, since a kink between two points of the grid makes the error erratic.
		if !(change <= precision*best+1e-300) {
			settled = 0
		}
	}
	if !(change <= roughest*best+1e-300) {
		return math.NaN()
	}
	return max(0, best)
}

// Late returns the probability of a wait over t ≥ 0.
func (q *Single) Late(t float64) float64 {
	if t < shortest || q.Load == 0 {
		return q.Load
	}
	return min(q.Load, refine(func(cells int) float64 { return q.solve(t, cells).survival[cells] }))
}

// Split returns the probabilities of a wait of at most t, and of a longer one.
func (q *Single) Split(t float64) special.Split {
	if split, ok := outside(t); ok {
		return split
	}
	return special.Split{Scaled: special.Scaled{Factor: q.Late(t)}, IsUpper: true}
}

// LogProb returns the logarithm of the density at t.
func (q *Single) LogProb(t float64) float64 {
	if split, ok := outside(t); ok {
		return special.Log(split.Factor)
	}
	return special.Log(refine(func(cells int) float64 { return q.solve(max(t, shortest), cells).densities(cells)[0] }))
}

// Mean returns the mean.
func (q *Single) Mean() float64 { return q.Wait }

// Variance returns the variance, which rests on the third moment of the service.
func (q *Single) Variance() float64 {
	if q.Load == 0 {
		return 0
	}
	return q.Wait*q.Wait + q.Arrival*q.average((*Curve).thirdMoment)/3/(1-q.Load)
}

// Invert returns the least t whose lower side is at least p, or whose upper side is at most p.
func (q *Single) Invert(p float64, upper bool) float64 {
	v := inverse{split: q.Split, typical: q.Wait / q.Load, longest: math.Inf(1), precision: precision}
	if math.IsInf(q.Wait, 1) {
		v.typical = q.Streams[0].Service.Mean()
	}
	return v.at(p, upper)
}

// Fill sets dst to independent draws. A wait is the sum of a geometric number of times whose density is k/Load.
func (q *Single) Fill(dst []float64, src rand.Source) {
	s := rng.Open(src, 8*len(dst))
	defer s.Close()
	for i := range dst {
		dst[i] = 0
		for u := rng.Unit(s.Uint64()); u < q.Load; u = rng.Unit(s.Uint64()) {
			dst[i] += q.pick(u/q.Arrival, (*Curve).Mean).residual(&s)
		}
	}
}

// pick returns the service at which the running sum of [Single.average] passes u.
func (q *Single) pick(u float64, figure func(service *Curve) float64) (service *Curve) {
	for i := 0; i < len(q.Streams) && u >= 0; i++ {
		service = q.Streams[i].Service
		u -= q.Streams[i].Share * figure(service)
	}
	return service
}
