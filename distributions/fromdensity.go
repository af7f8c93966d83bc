package distributions

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic/distributions/internal/tabulated"
	"github.com/stochastic/stochastic/internal/numeric"
	"github.com/stochastic/stochastic/internal/special"
	"github.com/stochastic/stochastic/internal/watch"
)

// FromDensity returns the distribution whose density is in proportion to exp(logDensity(x)) from lo to hi, which may
// be infinite. The density may have several peaks, kinks, jumps and gaps, and poles at the ends.
//
// It finds the scale of the density, from 1e-150 to 1e150, and looks for the peaks at some 10⁴ points, which on an
// infinite range are 2% apart in their distance from 0. It approximates the logarithm by polynomials, and checks those
// at 10⁴ quantiles. So it sees any peak that has a slope leading to it, and any feature as wide as a stretch that
// holds 1e-4 of the probability. The formula may overflow far out, where the density is negligible.
// Tails and quantiles have a relative error near 1e-11, or that of logDensity if that is worse, down to
// probabilities of 1e-300. Where logDensity has lost most of its digits, as ln(eˣ − 1) does near 0, the error is
// absolute, and a tail below 1e-14 may be cut off. Draws are by inversion, at about a microsecond each.
//
// It calls logDensity some 30,000 times, and the result's Prob and LogProb call it too, perhaps from several
// goroutines at once. The result cannot be stored. If the density is 0 wherever it is tried, or its integral
// diverges, the error wraps [stochastic.ErrNoSolution].
func FromDensity(logDensity func(x float64) float64, lo, hi float64) (Law, error) {
	switch {
	case logDensity == nil:
		return nil, fail.Invalid("logDensity is nil")
	case !(lo < hi):
		return nil, fail.Invalid("the range is %v to %v; need lo < hi", lo, hi)
	}
	source, err := tabulated.Survey(logDensity, lo, hi)
	if err != nil {
		return nil, fail.Wrap(err)
	}
	d, err := tabulateSource(source)
	if err != nil {
		return nil, err
	}
	missed := d.missed()
	if missed == nil {
		return d, nil
	}
	source.Modes = append(source.Modes, missed...)
	return asLaw(tabulateSource(source))
}

func tabulateSource(source tabulated.Source) (*density, error) {
	table, logMass, err := tabulated.New(nil, source)
	if err != nil {
		return nil, fail.Wrap(err)
	}
	source.Level += logMass
	return newDensity(table, &source), nil
}

// missed returns a point in each run of quantiles at which the table departs from its source.
func (d *density) missed() (points []float64) {
	const step = 0.9 * numeric.SeenShare
	levels := floats.Span(make([]float64, int(math.Ceil(1/step))), step/2, 1-step/2)
	tolerance := 1e-7 + 0x1p-44*math.Abs(d.source.Level)
	worst := 0.0
	for _, x := range Quantiles(levels, d, levels) {
		switch miss := math.Abs(d.logProb(x) - d.table.LogProb(x)); {
		case !(miss > tolerance) || x <= d.lo || x >= d.hi:
			worst = 0
		case worst == 0:
			points, worst = append(points, x), miss
		case miss > worst:
			points[len(points)-1], worst = x, miss
		}
	}
	return points
}

// density is a distribution that is known from a table.
type density struct {
	continuous
	table   *tabulated.Density
	source  *tabulated.Source // the function that was tabulated, with a mass of 1; nil for a sum
	summary func() (mean, variance float64)
}

func newDensity(table *tabulated.Density, source *tabulated.Source) *density {
	d := &density{table: table, source: source}
	lo, hi := table.Support()
	d.continuous = continuous{d, lo, hi}
	d.summary = sync.OnceValues(func() (float64, float64) { return integratedMoments(d) })
	return d
}

func (d *density) logProb(x float64) float64 {
	if d.source != nil {
		if log := d.source.Log(x) - d.source.Level; !math.IsNaN(log) {
			return log
		}
	}
	return d.table.LogProb(x)
}

func (d *density) split(x float64) special.Split { return d.table.Split(x) }

func (d *density) invert(p float64, upper bool) float64 { return d.table.Invert(special.Log(p), upper) }

func (d *density) hasNoAtoms() {}

func (d *density) Mean() float64 {
	mean, _ := d.summary()
	return mean
}

func (d *density) Variance() float64 {
	_, variance := d.summary()
	return variance
}

func (d *density) Fill(dst []float64, src rand.Source) { fillByInversion(dst, d, src) }

func (d *density) String() string { return fmt.Sprintf("FromDensity(lo=%v, hi=%v)", d.lo, d.hi) }

func (d *density) MarshalJSON() ([]byte, error) {
	return nil, fail.Invalid("a distribution from FromDensity holds a function, so it cannot be stored")
}

// sourceOf describes a distribution with a density, for a table. Its Scale is 0 if a float64 cannot resolve it.
func sourceOf(law Law) tabulated.Source {
	if d, ok := law.(*density); ok && d.source != nil {
		return *d.source
	}
	s := tabulated.Source{Log: law.LogProb, Lo: law.Quantile(0), Hi: law.Quantile(1), Centre: law.Quantile(0.5)}
	s.Modes = []float64{s.Centre}
	for p := 0.25; !(s.Scale > 1e-250) && p > 1e-20; p *= p {
		s.Scale = law.InverseSurvival(p) - law.Quantile(p)
	}
	if isNamed(law) {
		return s
	}
	s.Noisy = true
	s.Log = func(x float64) float64 {
		log := law.LogProb(x)
		if math.IsNaN(log) && law.Prob(x) == 0 { // A numerical solution may know only that its tail has underflowed.
			return -inf
		}
		return log
	}
	// The quantiles are closest together on each hump.
	const steps = 256
	q := make([]float64, steps-1)
	for k := range q {
		q[k] = law.Quantile(float64(k+1) / steps)
	}
	falling := true
	for k := 1; k < len(q); k++ {
		gap, next := q[k]-q[k-1], inf
		if k+1 < len(q) {
			next = q[k+1] - q[k]
		}
		if falling && next > 1.001*gap && gap > 0 {
			s.Modes, s.Scale = append(s.Modes, q[k-1]+gap/2), min(s.Scale, gap*steps/2)
		}
		falling = next < gap/1.001 || falling && next <= 1.001*gap
	}
	return s
}

// tabulate returns the table of a source, and checks that it has the whole of a mass of 1.
func tabulate(run *watch.Run, law Law, s tabulated.Source) (*tabulated.Density, error) {
	table, logMass, err := tabulated.New(run, s)
	if err == nil && !(math.Abs(logMass) < 1e-7) {
		err = fail.NoConvergence("the density of the %T was found to hold %v of what it should: it may have very "+
			"narrow peaks, or point masses that it does not name as an Atomic", law, math.Exp(logMass))
		return nil, err
	}
	if err != nil && run.Live() {
		return nil, fail.Wrap(err)
	}
	return table, run.Err()
}

// remainder returns what is left of a distribution without its point masses, which has the given probability.
func remainder(run *watch.Run, law Law, atoms []float64, mass float64) (Law, error) {
	s := sourceOf(law)
	s.Breaks, s.Level, s.Levels = atoms, math.Log(mass), 1
	s.Log = func(x float64) float64 {
		if _, isAtom := slices.BinarySearch(atoms, x); isAtom {
			return nan
		}
		return law.LogProb(x)
	}
	// The point masses may hold all the quantiles that were tried.
	for p := mass / 4; p > mass/1e3; p /= 4 {
		s.Modes = append(s.Modes, law.Quantile(p), law.InverseSurvival(p))
	}
	table, err := tabulate(run, law, s)
	if err != nil {
		return nil, err
	}
	return newDensity(table, &s), nil
}
