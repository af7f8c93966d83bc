package distributions

import (
	"math"
	"math/rand/v2"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic/internal/numeric"
	"github.com/stochastic/stochastic/internal/rng"
	"github.com/stochastic/stochastic/internal/special"
	"github.com/stochastic/stochastic/internal/watch"
)

// checkSize refuses a size past which a float64 does not hold every whole number.
func checkSize(name string, size float64) error {
	if size > 1<<53 {
		return fail.TooLarge("%s is %v; the limit is 2⁵³", name, size)
	}
	return nil
}

func checkCount(name string, count, least int) error {
	if int64(count) > 1<<53 {
		return checkSize(name, max(float64(count), 1<<53+2))
	}
	return fail.AtLeast(name, count, least)
}

// family is what differs between the distributions of counts. It is asked only of a distribution with more than one
// value.
type family interface {
	mass(k float64) special.Scaled // from lo to hi, and smooth between whole numbers
	above(k float64) special.Split // between k and k+1, for k from lo to hi−1
}

// counts holds the methods that the distributions on whole numbers share.
type counts struct {
	watched
	family                        family
	lo, hi                        float64
	mean, variance, cumulantRatio float64                     // The last is the third cumulant over the second.
	table                         *atomic.Pointer[aliasTable] // Copies of the distribution share it.
}

// newCounted returns a zero distribution and a place for its table, in one allocation.
func newCounted[T any]() (*T, *atomic.Pointer[aliasTable]) {
	both := new(struct {
		law   T
		table atomic.Pointer[aliasTable]
	})
	return &both.law, &both.table
}

func (d *counts) mass(x float64) special.Scaled {
	switch {
	case math.IsNaN(x):
		return special.Scaled{Factor: nan}
	case x < d.lo || x > d.hi || x != math.Floor(x) || x == inf:
		return special.Scaled{}
	case d.lo == d.hi:
		return special.Scaled{Factor: 1}
	}
	return d.family.mass(x)
}

// Prob returns P(X = x), which is 0 unless x is a whole number.
func (d *counts) Prob(x float64) float64 { return d.mass(x).Value() }

// LogProb returns the natural logarithm of Prob.
func (d *counts) LogProb(x float64) float64 { return d.mass(x).Log() }

func (d *counts) split(x float64) special.Split {
	switch {
	case x < d.lo:
		return special.Sure(special.Upper)
	case x >= d.hi:
		return special.Sure(special.Lower)
	case math.IsNaN(x):
		return special.Split{Scaled: special.Scaled{Factor: nan}}
	}
	return d.family.above(math.Floor(x))
}

// CDF returns P(X ≤ x).
func (d *counts) CDF(x float64) float64 { return d.split(x).Side(special.Lower) }

// LogCDF returns the natural logarithm of CDF.
func (d *counts) LogCDF(x float64) float64 { return d.split(x).LogSide(special.Lower) }

// Survival returns P(X > x).
func (d *counts) Survival(x float64) float64 { return d.split(x).Side(special.Upper) }

// LogSurvival returns the natural logarithm of Survival.
func (d *counts) LogSurvival(x float64) float64 { return d.split(x).LogSide(special.Upper) }

// Quantile returns the least x with CDF(x) ≥ p.
func (d *counts) Quantile(p float64) float64 { return d.invert(p, special.Lower) }

// InverseSurvival returns the least x with Survival(x) ≤ p.
func (d *counts) InverseSurvival(p float64) float64 { return d.invert(p, special.Upper) }

// invert searches on the smaller side, whose probability is not rounded toward 1.
func (d *counts) invert(p float64, upper bool) float64 {
	small, smallIsUpper := smallerSide(p, upper)
	switch {
	case !isProbability(p):
		return nan
	case small == 0 && smallIsUpper:
		return d.hi
	case small == 0 || d.lo == d.hi:
		return d.lo
	}
	z := special.NormalQuantile(small)
	if smallIsUpper {
		z = -z
	}
	// The expansion of Cornish and Fisher (1938, "Moments and cumulants in the specification of distributions").
	guess := d.mean + math.Sqrt(d.variance)*z + d.cumulantRatio*(z*z-1)/6
	if t, ok := d.family.(*pascalCounts); ok && t.k == 1 {
		split := special.Split{Scaled: special.Scaled{Factor: small}, IsUpper: smallIsUpper}
		guess = 0.5 + split.LogSide(special.Upper)/t.logQ
	}
	k := leastWhole(d.lo, d.hi, guess, func(k float64) bool {
		side := d.split(k).Side(smallIsUpper)
		return side == small || side < small == smallIsUpper
	})
	// A p that was rounded from the distribution's own tail leads back to its count.
	if p > 0.5 && k > d.lo && k < 1<<53 && d.split(k-1).Side(upper) == p && d.Prob(k) > 1e-14 {
		return k - 1
	}
	return k
}

// leastWhole returns the least whole number from lo to hi that passes a test, which hi does.
func leastWhole(lo, hi, guess float64, passes func(float64) bool) float64 {
	if !(guess > lo) {
		guess = lo
	}
	guess = math.Round(min(guess, hi, math.MaxFloat64))
	failing, passing := guess, guess
	step := max(1, math.Floor(guess*0x1p-51))
	if passes(guess) {
		for failing = max(guess-step, lo-1); failing >= lo && passes(failing); failing = max(failing-step, lo-1) {
			passing, step = failing, 4*step
		}
	} else {
		hi = min(hi, math.MaxFloat64)
		for passing = min(guess+step, hi); !passes(passing); passing = min(passing+step, hi) {
			failing, step = passing, 4*step
			if failing == math.MaxFloat64 {
				return inf
			}
		}
	}
	for {
		mid := math.Floor(failing + (passing-failing)/2)
		if mid <= failing || mid >= passing {
			return passing
		}
		if passes(mid) {
			passing = mid
		} else {
			failing = mid
		}
	}
}

// Mean returns the mean.
func (d *counts) Mean() float64 { return d.mean }

// Variance returns the variance.
func (d *counts) Variance() float64 { return d.variance }

// maxTable is the most counts that Fill tabulates.
const maxTable = 1 << 16

// Fill sets dst to independent draws. For many, it keeps a table of the counts that a 64-bit number can reach.
func (d *counts) Fill(dst []float64, src rand.Source) {
	s := rng.Open(src, len(dst))
	width := 20*math.Sqrt(d.variance) + 30*math.Abs(d.cumulantRatio)
	if d.table != nil && width < maxTable && float64(len(dst)) > 2000+8*width {
		d.tabulate().fill(dst, &s)
	} else {
		for i := range dst {
			dst[i] = d.draw(&s)
		}
	}
	s.Close()
}

func (d *counts) tabulate() *aliasTable {
	if d.table.Load() == nil {
		values, p := d.window(nil, 1e-20)
		d.table.Store(newAliasTable(values, p))
	}
	return d.table.Load()
}

// window lists the counts and their probabilities, but for tails of the given size.
func (d *counts) window(run *watch.Run, tail float64) (values, p []float64) {
	lo, hi := d.Quantile(tail), d.InverseSurvival(tail)
	values, p = make([]float64, int(hi-lo)+1), make([]float64, int(hi-lo)+1)
	for i := range indices(run, len(values)) {
		values[i] = lo + float64(i)
		p[i] = d.Prob(values[i])
	}
	return values, p
}

func (d *counts) atoms(run *watch.Run) (*Finite, error) {
	const tail = 1e-305
	last := d.InverseSurvival(tail)
	if width := last - d.Quantile(tail); !(width < maxAtoms) || last > 1<<53 {
		return nil, fail.TooLarge("the distribution spreads over %.3g counts; the limit is %d", width, maxAtoms)
	}
	values, p := d.window(run, tail)
	finite := newFinite(run, values, p)
	finite.lo, finite.hi = d.lo, d.hi
	return finite, run.Err()
}

// Rand returns one draw.
func (d *counts) Rand(src rand.Source) float64 {
	s := rng.Direct(src)
	return d.draw(&s)
}

func (d *counts) draw(s *rng.Stream) float64 {
	if d.lo == d.hi {
		return d.lo
	}
	switch f := d.family.(type) { // A call through the interface would move the stream to the heap.
	case *poissonCounts:
		return f.draw(s)
	case *binomialCounts:
		return f.draw(s)
	case *negativeBinomialCounts:
		return f.draw(s)
	case *urn:
		return f.draw(s)
	}
	return d.family.(*pascalCounts).draw(s)
}

// Entropy returns the entropy in bits.
func (d *counts) Entropy() float64 {
	if d.variance > 1e7 && d.variance > 1e7*d.cumulantRatio*d.cumulantRatio { // The next term is of order 1/variance².
		squaredSkewness := d.cumulantRatio * d.cumulantRatio / d.variance
		return (math.Log(d.variance)/2 + special.LogSqrt2Pi + 0.5 - squaredSkewness/12) / math.Ln2
	}
	surprise := func(mass special.Scaled) float64 { return -mass.Value() * max(mass.Log(), -800) }
	const summed = 1 << 15
	lo, hi, sum := d.Quantile(1e-25), min(d.InverseSurvival(1e-25)+1, d.hi), 0.0
	for j := min(hi-lo, summed); j >= 0; j-- {
		sum += surprise(d.mass(lo + j))
	}
	if hi-lo > summed { // So wide a distribution is smooth, and the rest of the sum is an integral.
		f, breaks := func(k float64) float64 { return surprise(d.family.mass(k)) }, make([]float64, 33)
		floats.Span(breaks, lo+summed+0.5, min(hi, math.MaxFloat64))
		sum += numeric.Integrate(nil, f, breaks, 1e-14, 200).Value + (f(lo+summed+1)-f(lo+summed))/24
	}
	return sum / math.Ln2
}
