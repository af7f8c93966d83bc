package series

import (
	"math"
	"slices"

	"github.com/stochastic/stochastic"
)

// Sample gathers the first four moments of independent values. It works with deviations from the
// mean, so a large offset costs no accuracy. The zero value is empty.
type Sample struct {
	Count        float64
	M2, M3, M4   float64 // sums of powers of the deviations
	origin, mean float64 // the first value, and the mean less that
}

// Add takes in values.
func (a *Sample) Add(values []float64) {
	for block := range slices.Chunk(values, 512) {
		b := Sample{Count: float64(len(block)), origin: block[0]}
		for _, x := range block {
			b.mean += x - b.origin
		}
		b.mean /= b.Count
		for _, x := range block {
			d := x - b.origin - b.mean
			b.M2, b.M3, b.M4 = b.M2+d*d, b.M3+d*d*d, b.M4+(d*d)*(d*d)
		}
		a.Merge(b)
	}
}

// Merge takes in the values that b has gathered.
func (a *Sample) Merge(b Sample) {
	if a.Count == 0 {
		*a = b
		return
	}
	if b.Count == 0 {
		return
	}
	gap, count := (b.origin-a.origin)+(b.mean-a.mean), a.Count+b.Count
	shift := gap * b.Count / count
	a.recentre(-shift)
	b.recentre(gap * a.Count / count)
	a.Count, a.mean, a.M2, a.M3, a.M4 = count, a.mean+shift, a.M2+b.M2, a.M3+b.M3, a.M4+b.M4
}

// recentre adds d to every deviation.
func (a *Sample) recentre(d float64) {
	a.M4 += d * (4*a.M3 + d*(6*a.M2+d*d*a.Count))
	a.M3 += d * (3*a.M2 + d*d*a.Count)
	a.M2 += d * d * a.Count
}

// Mean returns the mean of a sample that is not empty. Skewed or heavy tails lower its degrees of freedom.
func (a *Sample) Mean() stochastic.Estimate {
	n := a.Count
	e := stochastic.Estimate{Value: a.origin + a.mean, StdErr: math.Inf(1), ESS: n, DoF: n - 1}
	if n > 1 {
		e.StdErr = math.Sqrt(a.M2 / (n - 1) / n)
	}
	if n > 1 && a.M4 > 1e-290 && a.M4 < 1e290 {
		e.DoF = satterthwaite(n, a.M3/a.M2/math.Sqrt(a.M2), a.M4/a.M2/a.M2)
	}
	return e
}

// Share returns the estimate of a probability from so many hits in n trials. Its error is that of
// Agresti and Coull, so it is not 0 when there are no hits or no misses.
func Share(hits, n int) stochastic.Estimate {
	trials := float64(n)
	p := (float64(hits) + 2) / (trials + 4)
	return stochastic.Estimate{Value: float64(hits) / trials, StdErr: math.Sqrt(p * (1 - p) / trials), ESS: trials, DoF: max(trials-1, 1)}
}
