package series

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/stochastic/stochastic"
)

// leastESS is the least effective sample size at which error bars are trusted.
// With fewer, the autocorrelation time is itself too uncertain.
const leastESS = 50

// Analysis is a series with its warm-up removed, cut into nearly independent batches.
type Analysis struct {
	Warmup int64   // samples discarded at the start
	Time   float64 // longest integrated autocorrelation time, in samples: ½ for independent ones

	origin  []float64
	times   []float64 // by quantity
	total   batch
	batches []batch
	trusted bool

	rare      batch
	rareCount float64
}

type batch struct {
	count float64
	sums  []Sum // by quantity
}

// Analyze discards the warm-up and measures the autocorrelation of the rest.
// The series must not be empty.
//
// If the run is too short for its error bars, the error wraps
// [stochastic.ErrNoConvergence] and the Analysis is still usable.
func (s *Series) Analyze() (*Analysis, error) {
	width, length := len(s.Origin), blockLength(s.Count)
	blocks := int(s.Count / length)
	a := &Analysis{origin: s.Origin, times: make([]float64, width)}

	// A transient that takes t to sink into the noise is far below it at 2t. One that
	// never stands out is gone after a few autocorrelation times.
	skip := 0
	for q := range width {
		skip = max(skip, 2*SettlingBlock(s.means(q, 0, blocks)))
	}
	a.correlate(s, min(skip, blocks/2), blocks)
	skip += int(min(math.Ceil(5*a.Time/float64(length)), maxBlocks))
	settled := skip <= blocks/2
	skip = min(skip, blocks/2)
	a.correlate(s, skip, blocks)

	a.Warmup = int64(skip) * length
	a.total = s.gather(skip, blocks)
	ess := a.total.count / (2 * a.Time)
	n := min(max(int(math.Sqrt(2*ess)), 2), 128, blocks-skip)
	for i := range n {
		a.batches = append(a.batches, s.gather(skip+(blocks-skip)*i/n, skip+(blocks-skip)*(i+1)/n))
	}
	switch {
	case ess < leastESS:
		return a, fmt.Errorf("%w: the run is worth %.1f independent samples, and an error bar needs %d: run at least %.0f times as long",
			stochastic.ErrNoConvergence, ess, leastESS, math.Ceil(1.5*leastESS/ess))
	case !settled:
		return a, fmt.Errorf("%w: the warm-up takes more than half of %d samples: run longer", stochastic.ErrNoConvergence, s.Count)
	}
	a.trusted = true
	return a, nil
}

// Distrust makes the error bars those of a run that has not converged.
func (a *Analysis) Distrust() { a.trusted = false }

// gather adds up blocks from to to−1.
func (s *Series) gather(from, to int) batch {
	width := len(s.Origin)
	b := batch{float64(to-from) * float64(blockLength(s.Count)), make([]Sum, width)}
	for i := from; i < to; i++ {
		for q := range b.sums {
			b.sums[q] = b.sums[q].plus(s.Sums[i*width+q])
		}
	}
	return b
}

// means returns the means of quantity q, less its origin, in blocks from to to−1.
func (s *Series) means(q, from, to int) []float64 {
	means, length := make([]float64, to-from), float64(blockLength(s.Count))
	for i := range means {
		means[i] = s.Sums[(from+i)*len(s.Origin)+q].X / length
	}
	return means
}

// SettlingBlock returns the first block that comes within a standard deviation
// of the mean of the second half, or passes it.
func SettlingBlock(means []float64) int {
	mean, deviation := stat.PopMeanStdDev(means[len(means)/2:], nil)
	deviation += 1e-12 * math.Abs(mean) // Even the mean of a constant is rounded.
	side := math.Copysign(1, means[0]-mean)
	for i, x := range means {
		if side*(x-mean) <= deviation {
			return i
		}
	}
	return len(means)
}

// correlate sets the autocorrelation times from blocks from to to−1.
func (a *Analysis) correlate(s *Series, from, to int) {
	all := s.gather(from, to)
	for q, sum := range all.sums {
		a.times[q] = 0.5
		// Below this the variance is the rounding error of a constant.
		if _, variance := sum.moments(all.count); variance > 1e-14*sum.XX/all.count {
			asymptotic := float64(blockLength(s.Count)) * asymptoticVariance(s.means(q, from, to))
			a.times[q] = max(0.5, asymptotic/(2*variance))
		}
	}
	a.Time = floats.Max(a.times)
}

func (s Sum) moments(count float64) (mean, variance float64) {
	mean = s.X / count
	return mean, max(0, s.XX/count-mean*mean)
}

// asymptoticVariance returns n times the variance of the mean of x, by Geyer's
// initial positive sequence: autocovariances are summed in pairs for as long as
// the pairs are positive. It overwrites x.
func asymptoticVariance(x []float64) float64 {
	n := len(x)
	floats.AddConst(-stat.Mean(x, nil), x)
	covariance := func(lag int) float64 { return floats.Dot(x[lag:], x[:n-lag]) / float64(n) }
	sum := -covariance(0)
	for lag := 0; lag+1 < n; lag += 2 {
		pair := covariance(lag) + covariance(lag+1)
		if !(pair > 0) {
			break
		}
		sum += 2 * pair
	}
	return sum
}
