package distributions

import (
	"cmp"
	"math"
	"slices"

	"github.com/stochastic/stochastic"
)

// Fitted is the result of maximum-likelihood estimation (MLE).
type Fitted struct {
	Law Law
	// Params are the arguments of the constructor, in its order. One that was not fitted has no error.
	Params []stochastic.Estimate
	// LogLikelihood is the natural logarithm of the likelihood. AIC is Akaike's information criterion: twice
	// the number of fitted parameters less twice that (Akaike, 1974, "A new look at the statistical model
	// identification"). Of fits to one sample, the lowest is the best.
	LogLikelihood, AIC float64
}

// Fit returns the maximum-likelihood estimate (MLE) within a family for a sample, which may have weights and censored
// points.
//
// It uses the closed form or the family's own equations where the points are exact and those exist, and otherwise
// Newton's method. The standard errors come from the observed information, so they hold for a sample of some
// dozens or more from the family itself. An end of the support, a whole number or the location of a kink has no
// such information: its error is half the reach of the 95% confidence interval of its profile likelihood.
// An estimate at the edge of its range, such as a probability of 0, has an error of +Inf. Where the likelihood
// rises toward a limit, as that of Student's t does for light tails, the parameter and its error are huge.
//
// A point that the family cannot take is an error that names it and wraps [stochastic.ErrInvalid]. If the
// likelihood has no maximum, as when all values are equal, the error wraps [stochastic.ErrNoSolution] or
// [stochastic.ErrNoConvergence].
func Fit(family Family, sample Sample) (Fitted, error) {
	d, err := family.observe(sample)
	if err != nil {
		return Fitted{}, err
	}
	return family.fit(d)
}

func (f Family) fit(d *observed) (Fitted, error) {
	s, err := f.estimate(d, nil)
	if err == nil && s.errors == nil {
		s, err = f.newOptimizer(cmp.Or(s.summary, d), s.params).assess()
	}
	if err := cmp.Or(d.run.Err(), err); err != nil {
		return Fitted{}, err
	}
	law, err := f.build(s.params)
	if err != nil {
		return Fitted{}, err
	}
	return s.fitted(law, d, f.freedom()), nil
}

// solution holds the parameters at a maximum. Errors may be nil, and then the log-likelihood is not set.
type solution struct {
	params []float64
	// The standard errors and the log-likelihood are those of a unit of weight.
	errors        []float64
	logLikelihood float64
	// summary, if set, is a few points that have the likelihood of the sample under every member of the family.
	summary *observed
}

func solved(params ...float64) (solution, error) { return solution{params: params}, nil }

// fitted returns the result for a solution with so many free parameters.
func (s solution) fitted(law Law, d *observed, freedom int) Fitted {
	f := Fitted{Law: law, LogLikelihood: s.logLikelihood * d.total}
	f.AIC = 2*float64(freedom) - 2*f.LogLikelihood
	events := d.total // A point that is only known to lie beyond some value tells little of the spread.
	for i, count := range d.counts {
		if d.hi[i] == inf {
			events -= count
		}
	}
	for i, value := range s.params {
		f.Params = append(f.Params, stochastic.Estimate{
			Value: value, StdErr: s.errors[i] / math.Sqrt(d.total), ESS: d.total, DoF: max(1, events-float64(freedom)),
		})
	}
	return f
}

// check returns the error of a family that was not made right.
func (f Family) check() error {
	if f.definition == nil {
		return fail.Invalid("the family is a zero Family: use one such as NormalFamily")
	}
	return f.err
}

func (f Family) observe(sample Sample) (*observed, error) {
	if err := f.check(); err != nil {
		return nil, err
	}
	return observe(sample, f.name, f.domain)
}

// maxSearched is the most parameters that a search takes, since each step needs their square of likelihoods.
const maxSearched = 100

// estimate returns the maximum-likelihood parameters. A search starts from near, unless that is nil.
func (f Family) estimate(d *observed, near []float64) (solution, error) {
	if err := f.checkSpread(d); err != nil {
		return solution{}, err
	}
	if f.solve != nil && len(d.lo) == 0 {
		return f.solve(d)
	}
	if f.components != nil {
		return f.estimateMixture(d, near)
	}
	if f.freedom() > maxSearched {
		return solution{}, fail.TooLarge("a search over %d parameters; the limit is %d", f.freedom(), maxSearched)
	}
	if near == nil {
		var err error
		near, err = f.firstGuess(d)
		if err != nil {
			return solution{}, err
		}
	}
	return f.newOptimizer(d, near).climb()
}

// checkSpread refuses a sample that a limit of the family explains perfectly.
func (f Family) checkSpread(d *observed) error {
	lo, hi := d.common()
	switch {
	case lo > hi || f.freedom() == 0:
	case hi == inf:
		return fail.NoSolution("every point is censored above, so the likelihood grows without end with the scale")
	case f.isDiscrete():
	case lo == hi && len(d.lo) == 0 && (f.freedom() > 1 || lo == f.lo):
		return fail.NoSolution("every value is %v, so the likelihood grows without end as the fit narrows", lo)
	case f.freedom() > 1 || lo == f.lo:
		return fail.NoSolution("every point could be %v, so the likelihood grows as the fit narrows to that", hi)
	}
	return nil
}

// firstGuess returns the likeliest of the family's guesses for the sample with its intervals made exact.
func (f Family) firstGuess(d *observed) ([]float64, error) {
	points := d.standIns(f.domain)
	guesses := [][]float64{f.typical()}
	if len(points.x) > 0 {
		guesses = append(f.guess(points), guesses...)
	}
	var best []float64
	highest := -inf
	for _, guess := range guesses {
		guess = slices.Clone(guess)
		for i, p := range f.parameters {
			if p.kind == fixed {
				guess[i] = p.value
			}
		}
		// A guess that rules out a point gets wider.
		for range 64 {
			value := f.logLikelihood(d, guess)
			if value > highest && value < inf {
				best, highest = guess, value
			}
			if value > -inf || !f.widen(guess, cmp.Or(points.deviation, 1)/16) {
				break
			}
		}
	}
	if best == nil {
		return nil, cmp.Or(d.run.Err(), f.outsider(d, guesses[0]))
	}
	return best, nil
}

// outsider returns the error for a sample that no guess can explain.
func (f Family) outsider(d *observed, guess []float64) error {
	for i, p := range f.parameters {
		if p.kind == fixed {
			guess[i] = p.value
		}
	}
	law, err := f.build(guess)
	if err != nil {
		return err
	}
	for _, x := range d.x {
		if law.LogProb(x) == -inf {
			return fail.Invalid("the sample holds %v, which the %s family cannot take", x, f.name)
		}
	}
	return fail.NoSolution("no member of the %s family gives the sample a likelihood above 0", f.name)
}

func (f Family) logLikelihood(d *observed, params []float64) float64 {
	law, err := f.build(params)
	if err != nil {
		return -inf
	}
	return d.logLikelihood(law)
}

// fitExact returns just the distribution that Fit would.
func fitExact[L Law](family Family, sample []float64) (law L, err error) {
	d, err := family.observe(Sample{Values: sample})
	if err != nil {
		return law, err
	}
	s, err := family.estimate(d, nil)
	if err != nil {
		return law, err
	}
	built, err := family.build(s.params)
	if err != nil {
		return law, err
	}
	return built.(L), nil
}

// FitBernoulli returns the maximum-likelihood distribution for a sample of 0s and 1s. Like the other such functions,
// it is [Fit] for exact values, without the standard errors.
func FitBernoulli(sample []float64) (*Bernoulli, error) {
	return fitExact[*Bernoulli](BernoulliFamily, sample)
}

// FitBinomial returns the maximum-likelihood distribution for a sample of the successes in n trials.
func FitBinomial(sample []float64, n int) (*Binomial, error) {
	return fitExact[*Binomial](BinomialFamily(n), sample)
}

// FitPoisson returns the maximum-likelihood distribution for a sample of counts.
func FitPoisson(sample []float64) (*Poisson, error) { return fitExact[*Poisson](PoissonFamily, sample) }

// FitGeometric returns the maximum-likelihood distribution for a sample of the trials up to a success.
func FitGeometric(sample []float64) (*Geometric, error) {
	return fitExact[*Geometric](GeometricFamily, sample)
}

// FitPascal returns the maximum-likelihood distribution for a sample of the trials up to the k-th success.
func FitPascal(sample []float64, k int) (*Pascal, error) {
	return fitExact[*Pascal](PascalFamily(k), sample)
}

// FitCategorical returns the maximum-likelihood distribution for a sample of indices: their frequencies.
// For other values, pass the sample to [NewFinite].
func FitCategorical(sample []float64) (*Categorical, error) {
	if _, err := observe(Sample{Values: sample}, "categorical", wholeNumbers(0, inf)); err != nil {
		return nil, err
	}
	return (*Categorical)(newEmpirical(sample)), nil
}

// FitUniform returns the maximum-likelihood distribution for a sample, which runs from its least value to its greatest.
func FitUniform(sample []float64) (*Uniform, error) { return fitExact[*Uniform](UniformFamily, sample) }

// FitNormal returns the maximum-likelihood distribution for a sample. Its variance divides by n, not by n−1.
func FitNormal(sample []float64) (*Normal, error) { return fitExact[*Normal](NormalFamily, sample) }

// FitLogNormal returns the maximum-likelihood distribution for a sample of positive numbers.
func FitLogNormal(sample []float64) (*LogNormal, error) {
	return fitExact[*LogNormal](LogNormalFamily, sample)
}

// FitExponential returns the maximum-likelihood distribution for a sample of waits.
func FitExponential(sample []float64) (*Exponential, error) {
	return fitExact[*Exponential](ExponentialFamily, sample)
}

// FitGamma returns the maximum-likelihood distribution for a sample of positive numbers.
func FitGamma(sample []float64) (*Gamma, error) { return fitExact[*Gamma](GammaFamily, sample) }

// FitCauchy returns the maximum-likelihood distribution for a sample. There is one only if fewer than half
// of the values are equal, so the sample needs at least three.
func FitCauchy(sample []float64) (*Cauchy, error) { return fitExact[*Cauchy](CauchyFamily, sample) }

// FitBoltzmann returns the maximum-likelihood distribution on the given states for a sample of their energies:
// that whose beta gives the sample's mean energy.
func FitBoltzmann(sample, energies []float64) (*Boltzmann, error) {
	return fitExact[*Boltzmann](BoltzmannFamily(energies), sample)
}
