package distributions

import (
	"math"
	"sort"

	"github.com/stochastic/stochastic/internal/numeric"
	"github.com/stochastic/stochastic/internal/special"
)

// origin is a distribution that another is made from, with what is known of its point masses.
type origin struct {
	Law
	whole  bool    // Its values are all the whole numbers between its ends.
	apart  *pair   // or they are those of this sum,
	listed *Finite // or these are its point masses, if it has any,
	share  float64 // with this probability in all.
}

func newOrigin(law Law) (origin, error) {
	if err := checkLaw(law); err != nil {
		return origin{}, err
	}
	if takesEachCount(law) {
		return origin{Law: withRun(law, nil), whole: true, share: 1}, nil
	}
	if apart := pairOf(law); apart != nil {
		return origin{Law: withRun(law, nil), apart: apart, share: 1}, nil
	}
	p, err := partsOf(runOf(law), law)
	return origin{Law: withRun(law, nil), listed: p.atoms, share: p.share}, err
}

// takesEachCount reports whether the values of a distribution are all the whole numbers between its ends.
func takesEachCount(law Law) bool {
	_, ok := law.(interface{ takesEachCount() })
	return ok && isOurs(law)
}

func (*counts) takesEachCount() {}

func (*counts) counted() bool { return true }

// nearest returns the point mass that is nearest to x, or NaN if there is none.
func (o *origin) nearest(x float64) float64 {
	switch {
	case o.whole:
		return math.Round(x)
	case o.apart != nil && !math.IsNaN(x):
		return o.apart.nearest(x)
	case o.listed == nil || math.IsNaN(x):
		return nan
	}
	values := o.listed.values
	i := sort.SearchFloat64s(values, x)
	if i == len(values) || i > 0 && x-values[i-1] < values[i]-x {
		i--
	}
	return values[i]
}

// before returns a point up to which the probability is that of X < x.
func (o *origin) before(x float64) float64 {
	if o.nearest(x) != x {
		return x
	}
	if o.listed != nil && o.share == 1 { // Another package's CDF may round the float before x up to it.
		if i := sort.SearchFloat64s(o.listed.values, x); i > 0 {
			return o.listed.values[i-1]
		}
	}
	return math.Nextafter(x, -inf)
}

// logProb returns the logarithm of the mass at a point mass, and of the density elsewhere.
func (o *origin) logProb(x float64) float64 {
	if o.share < 1 && o.nearest(x) == x {
		return math.Log(o.share) + o.listed.LogProb(x)
	}
	return o.LogProb(x)
}

// logBetween returns ln P(a < X ≤ b). Where the tails at a and b would cancel, it adds up what lies between.
func (o *origin) logBetween(a, b float64) float64 {
	log, loss := tailDifference(o.Law, a, b)
	if loss < 1e3 || o.apart != nil || o.whole && b-a > 1e4 {
		return log
	}
	log = -inf
	if o.whole {
		for j, first := 0.0, math.Floor(a)+1; j <= b-first; j++ {
			log = special.LogAdd(log, o.LogProb(first+j))
		}
	} else if o.listed != nil {
		values := o.listed.values
		for i := sort.SearchFloat64s(values, math.Nextafter(a, inf)); i < len(values) && values[i] <= b; i++ {
			log = special.LogAdd(log, o.logProb(values[i]))
		}
	}
	if o.share == 1 {
		return log
	}
	density := func(t float64) float64 {
		if x := a + t*(b-a); o.nearest(x) != x {
			return o.LogProb(x)
		}
		return -inf
	}
	top := max(density(0.01), density(0.5), density(0.99))
	if math.IsInf(top, 0) {
		return log
	}
	scaled := func(t float64) float64 { return math.Exp(min(density(t)-top, 600)) }
	integral := numeric.Integrate(nil, scaled, []float64{0, 1}, 1e-13+1e-15*math.Abs(top), 50)
	return special.LogAdd(log, top+special.LogProduct(integral.Value, b-a))
}

// tailDifference returns ln P(a < X ≤ b) from the smaller tails, and by what factor that magnifies their rounding.
func tailDifference(law Law, a, b float64) (log, loss float64) {
	near, far := law.LogSurvival(a), 0.0
	if near < -math.Ln2 {
		far = law.LogSurvival(b)
	} else {
		near, far = law.LogCDF(b), law.LogCDF(a)
	}
	if math.IsNaN(near) || math.IsNaN(far) {
		return nan, 0
	}
	if a >= b || near == -inf {
		return -inf, 0
	}
	kept := max(-math.Expm1(far-near), 0)
	return near + special.Log(kept), max(1, -near) * (1 - kept) / kept
}

// bulk returns the ends of all but a negligible part of a distribution of counts.
func (o *origin) bulk(d Law) (lo, hi float64) {
	if !o.whole {
		return -inf, inf
	}
	return d.Quantile(negligible), d.InverseSurvival(negligible)
}
