package distributions

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/stochastic/stochastic/internal/special"
	"github.com/stochastic/stochastic/internal/vec"
)

// The families with a density, each with the names of its parameters. A fit sets the lower end of a Pareto or
// generalised Pareto distribution too: to fit the values over a known threshold, see [Family.Fix].
var (
	NormalFamily                  = normalFamily                  // mu, sigma
	LogNormalFamily               = logNormalFamily               // mu, sigma
	ExponentialFamily             = exponentialFamily             // rate
	GammaFamily                   = gammaFamily                   // shape, rate
	WeibullFamily                 = weibullFamily                 // shape, scale
	InverseGaussianFamily         = inverseGaussianFamily         // mean, shape
	ParetoFamily                  = paretoFamily                  // shape, least
	GeneralizedParetoFamily       = generalizedParetoFamily       // shape, location, scale
	GeneralizedExtremeValueFamily = generalizedExtremeValueFamily // shape, location, scale
	UniformFamily                 = uniformFamily                 // lo, hi
	BetaFamily                    = betaFamily                    // a, b
	CauchyFamily                  = cauchyFamily                  // location, scale
	StudentsTFamily               = studentsTFamily               // nu, location, scale
	LaplaceFamily                 = laplaceFamily                 // location, scale
	LogisticFamily                = logisticFamily                // location, scale
	ChiSquaredFamily              = chiSquaredFamily              // nu
	FFamily                       = fFamily                       // nu1, nu2
)

// The families of counts that need no size. For the rest, see [BinomialFamily] and the functions beside it.
var (
	BernoulliFamily        = bernoulliFamily        // p
	PoissonFamily          = poissonFamily          // mean
	GeometricFamily        = geometricFamily        // p
	NegativeBinomialFamily = negativeBinomialFamily // size, p
)

// These keep the definitions out of the documentation.
var (
	normalFamily      = defineNormal()
	logNormalFamily   = defineLogNormal()
	exponentialFamily = defineExponential()
	gammaFamily       = define("gamma", positive, ofTwo(NewGamma), free("shape", magnitude), free("rate", magnitude)).
				solvedBy(solveGamma)
	weibullFamily = define("Weibull", positive, ofTwo(NewWeibull),
		free("shape", magnitude), free("scale", magnitude)).solvedBy(solveWeibull)
	inverseGaussianFamily = define("inverse Gaussian", positive, ofTwo(NewInverseGaussian),
		free("mean", magnitude), free("shape", magnitude)).solvedBy(solveInverseGaussian)
	paretoFamily = define("Pareto", positive, ofTwo(NewPareto), free("shape", magnitude), free("least", lowerEnd)).
			solvedBy(solvePareto)
	generalizedParetoFamily = define("generalised Pareto", anyNumber, ofThree(NewGeneralizedPareto),
		free("shape", unbounded), free("location", lowerEnd), free("scale", magnitude)).guessed(guessExcesses)
	generalizedExtremeValueFamily = define("generalised extreme value", anyNumber, ofThree(NewGeneralizedExtremeValue),
		free("shape", unbounded), free("location", location), free("scale", magnitude)).guessed(guessExtremes)
	uniformFamily = define("uniform", anyNumber, ofTwo(NewUniform), free("lo", lowerEnd), free("hi", upperEnd)).
			solvedBy(solveUniform)
	betaFamily = define("beta", domain{lo: 0, hi: 1, open: true}, ofTwo(NewBeta),
		free("a", magnitude), free("b", magnitude)).guessed(guessBeta)
	cauchyFamily = define("Cauchy", anyNumber, ofTwo(NewCauchy),
		free("location", location), free("scale", magnitude)).solvedBy(solveCauchy)
	studentsTFamily = define("Student's t", anyNumber, ofThree(NewStudentsT),
		free("nu", magnitude), free("location", location), free("scale", magnitude)).guessed(guessStudentsT)
	laplaceFamily = define("Laplace", anyNumber, ofTwo(NewLaplace), free("location", kink), free("scale", magnitude)).
			solvedBy(solveLaplace)
	logisticFamily = define("logistic", anyNumber, ofTwo(NewLogistic),
		free("location", location), free("scale", magnitude)).guessed(guessLogistic)
	chiSquaredFamily = define("chi-squared", positive, ofOne(NewChiSquared), free("nu", magnitude)).
				guessed(func(d *observed) [][]float64 { return [][]float64{{d.mean}} })
	fFamily = define("F", positive, ofTwo(NewF), free("nu1", magnitude), free("nu2", magnitude)).
		guessed(func(*observed) [][]float64 { return [][]float64{{4, 4}, {4, 30}, {30, 4}, {30, 30}} })
	bernoulliFamily = define("Bernoulli", wholeNumbers(0, 1), ofOne(NewBernoulli), free("p", chance)).
			byMoments(meanAlone)
	poissonFamily = define("Poisson", wholeNumbers(0, inf), ofOne(NewPoisson), free("mean", magnitude)).
			byMoments(meanAlone)
	geometricFamily = define("geometric", wholeNumbers(1, inf), ofOne(NewGeometric), free("p", chance)).
			byMoments(reciprocal)
	negativeBinomialFamily = define("negative binomial", wholeNumbers(0, inf), ofTwo(NewNegativeBinomial),
		free("size", magnitude), free("p", chance)).guessed(guessNegativeBinomial)
)

func meanAndDeviation(mean, deviation float64) []float64 { return []float64{mean, deviation} }

func meanAlone(mean, _ float64) []float64 { return []float64{mean} }

func reciprocal(mean, _ float64) []float64 { return []float64{1 / mean} }

// normalSolution returns that for normal values, which are the data or their logarithms. The logarithm of the
// Jacobian of that change has the given mean.
func normalSolution(mu, sigma, logJacobian float64) (solution, error) {
	logLikelihood := logJacobian - special.Log(sigma) - special.LogSqrt2Pi - 0.5
	return solution{[]float64{mu, sigma}, []float64{sigma, sigma / math.Sqrt2}, logLikelihood, nil}, nil
}

func defineNormal() Family {
	f := define("normal", anyNumber, ofTwo(NewNormal), free("mu", location), free("sigma", magnitude))
	f.sufficient = &sufficiency{asIs, meanAndDeviation}
	return f.solvedBy(func(d *observed) (solution, error) { return normalSolution(d.mean, d.deviation, 0) })
}

func defineLogNormal() Family {
	f := define("log-normal", positive, ofTwo(NewLogNormal), free("mu", location), free("sigma", magnitude))
	f.sufficient = &sufficiency{logarithms, meanAndDeviation}
	return f.solvedBy(func(d *observed) (solution, error) {
		logs, offset := d.logs()
		mean, variance := d.moments(logs)
		return normalSolution(offset+mean, math.Sqrt(variance), -(offset + mean))
	})
}

// BinomialFamily returns the binomial distributions of n trials.
func BinomialFamily(n int) Family {
	size := float64(n)
	build := func(p []float64) (Law, error) { return asLaw(NewBinomial(n, p[1])) }
	f := define("binomial", wholeNumbers(0, size), build, parameter{"n", fixed, size}, free("p", chance))
	f.err = checkCount("n", n, 1)
	return f.byMoments(func(mean, _ float64) []float64 { return []float64{size, mean / size} })
}

// PascalFamily returns the distributions of the trials up to the k-th success.
func PascalFamily(k int) Family {
	size := float64(k)
	build := func(p []float64) (Law, error) { return asLaw(NewPascal(k, p[1])) }
	f := define("Pascal", wholeNumbers(size, inf), build, parameter{"k", fixed, size}, free("p", chance))
	f.err = checkCount("k", k, 1)
	return f.byMoments(func(mean, _ float64) []float64 { return []float64{size, size / mean} })
}

// HypergeometricFamily returns the distributions of the successes in so many draws from a population,
// whose own number of successes is to be fitted.
func HypergeometricFamily(population, draws int) Family {
	all, drawn := float64(population), float64(draws)
	build := func(p []float64) (Law, error) { return asLaw(NewHypergeometric(population, int(p[1]), draws)) }
	f := define("hypergeometric", wholeNumbers(0, drawn), build,
		parameter{"population", fixed, all}, free("successes", wholeNumber), parameter{"draws", fixed, drawn})
	f.err = cmp.Or(checkCount("draws", draws, 1), checkCount("population", population, draws))
	return f.guessed(func(d *observed) [][]float64 {
		successes := max(slices.Max(d.x), min(math.Round(all*d.mean/drawn), all-drawn+slices.Min(d.x)))
		return [][]float64{{all, successes, drawn}}
	})
}

// CategoricalFamily returns the distributions on the numbers 0 to n−1, for n up to 2²⁴. Its parameters are their
// probabilities. With censored points a fit takes time like n³, so n is then limited to 100.
func CategoricalFamily(n int) Family {
	f := define("categorical", wholeNumbers(0, float64(n-1)), func(p []float64) (Law, error) {
		return asLaw(NewCategorical(p))
	})
	f.err = fail.AtLeast("n", n, 1)
	if n > maxAtoms {
		f.err = fail.TooLarge("n is %d; the limit is %d", n, maxAtoms)
	}
	for i := 0; f.err == nil && i < n; i++ {
		f.parameters = append(f.parameters, free(fmt.Sprint(i), share))
	}
	f.solve = func(d *observed) (solution, error) {
		s := solution{params: make([]float64, n), errors: make([]float64, n)}
		for i, x := range d.x {
			s.params[int(x)] += d.weight(i)
		}
		for i, weight := range s.params {
			p := min(1, weight/d.total)
			s.params[i], s.errors[i] = p, cmp.Or(math.Sqrt(p*(1-p)), inf)
			if p > 0 {
				s.logLikelihood += p * math.Log(p)
			}
		}
		return s, nil
	}
	return f.guessed(func(*observed) [][]float64 { return nil })
}

// BoltzmannFamily returns the distributions of the energy over the given states. Its one parameter is beta.
func BoltzmannFamily(energies []float64) Family {
	energies = slices.Clone(energies)
	build := func(p []float64) (Law, error) { return asLaw(NewBoltzmann(energies, p[0])) }
	f := define("Boltzmann", anyNumber, build, free("beta", perLocation))
	hot, err := NewBoltzmann(energies, 0)
	if err != nil {
		f.err = err
		return f
	}
	f.levels = hot.values
	return f.solvedBy(func(d *observed) (solution, error) {
		slope, _, _ := tilt([]*Finite{{hot.listed}}, []float64{1}, max(slices.Min(d.x), min(d.mean, slices.Max(d.x))))
		return solved(0 - slope)
	})
}

func defineExponential() Family {
	f := define("exponential", nonNegative, ofOne(NewExponential), free("rate", magnitude))
	f.sufficient = &sufficiency{asIs, reciprocal}
	return f.solvedBy(func(d *observed) (solution, error) {
		return solution{params: []float64{1 / d.mean}, summary: d.weighted([]float64{d.mean}, []float64{d.total})}, nil
	})
}

func solveUniform(d *observed) (solution, error) {
	least, most := vec.Bounds(d.x)
	return solution{params: []float64{least, most}, summary: d.atEnds(least, most, 0.5)}, nil
}

func solvePareto(d *observed) (solution, error) {
	least, most := vec.Bounds(d.x)
	unit, err := NewPareto(1, least)
	if err != nil {
		return solution{}, err
	}
	mean := -d.average(func(dst, x []float64) []float64 { return LogSurvivals(dst, unit, x) }) // of ln(x/least)
	summary := d.atEnds(least, most, -mean/unit.LogSurvival(most))
	return solution{params: []float64{1 / mean, least}, summary: summary}, nil
}

// atEnds returns two points with the weight of the sample, of which the greater has some share.
func (d *observed) atEnds(least, most, share float64) *observed {
	share = min(share, 1-0x1p-53)
	return d.weighted([]float64{least, most}, []float64{(1 - share) * d.total, share * d.total})
}

func solveInverseGaussian(d *observed) (solution, error) {
	spread := d.average(each(func(x float64) float64 { return (x - d.mean) / d.mean * ((x - d.mean) / x) }))
	shape := d.mean / spread
	return solution{
		params: []float64{d.mean, shape}, errors: []float64{d.mean * math.Sqrt(spread), shape * math.Sqrt2},
		logLikelihood: (special.Log(shape)-1)/2 - special.LogSqrt2Pi - 1.5*d.average(logarithms),
	}, nil
}

func solveLaplace(d *observed) (solution, error) {
	median := d.quantiles(len(d.x), 0.5)[0]
	scale := d.average(each(func(x float64) float64 { return math.Abs(x - median) }))
	return solution{[]float64{median, scale}, []float64{scale, scale}, -1 - math.Ln2 - special.Log(scale), nil}, nil
}

func guessBeta(d *observed) [][]float64 {
	size := d.mean*(1-d.mean)/(d.deviation*d.deviation) - 1
	return [][]float64{{size * d.mean, size * (1 - d.mean)}}
}

func guessLogistic(d *observed) [][]float64 {
	median, spread := d.middle()
	return [][]float64{{d.mean, d.deviation * math.Sqrt(3) / math.Pi}, {median, spread / math.Log(3)}}
}

func guessStudentsT(d *observed) [][]float64 {
	median, spread := d.middle()
	return [][]float64{{1, median, spread}, {4, median, 1.35 * spread}, {30, d.mean, d.deviation}}
}

// guessExcesses matches the median at a few shapes.
func guessExcesses(d *observed) [][]float64 {
	least := slices.Min(d.x)
	median, _ := d.middle()
	guesses := [][]float64{{0, least, cmp.Or(d.mean-least, 1)}}
	for _, shape := range []float64{-0.3, 0.3, 1} {
		guesses = append(guesses, []float64{shape, least, (median - least) * shape / math.Expm1(shape*math.Ln2)})
	}
	return guesses
}

// guessExtremes matches Gumbel's moments, and the quartiles at a few shapes.
func guessExtremes(d *observed) [][]float64 {
	scale := d.deviation * math.Sqrt(6) / math.Pi
	guesses := [][]float64{{0, d.mean - eulerGamma*scale, scale}}
	median, spread := d.middle()
	for _, shape := range []float64{-0.3, 0.1, 0.4, 1} {
		quantile := func(p float64) float64 { return math.Expm1(-shape*math.Log(-math.Log(p))) / shape }
		scale := 2 * spread / (quantile(0.75) - quantile(0.25))
		guesses = append(guesses, []float64{shape, median - scale*quantile(0.5), scale})
	}
	return guesses
}

func guessNegativeBinomial(d *observed) (guesses [][]float64) {
	mean := max(d.mean, 0.5/d.total)
	for _, size := range []float64{mean * mean / (d.deviation*d.deviation - mean), 1, 100 * mean} {
		guesses = append(guesses, []float64{size, size / (size + mean)})
	}
	return guesses
}
