package distributions

import (
	"math"
	"reflect"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/check"
)

func third[T any](_, _ T, err error) error { return err }

func TestBadInputIsRefused(t *testing.T) {
	normal, cauchy, die := must(NewNormal(0, 1)), must(NewCauchy(0, 1)), must(NewFinite(row{1, 2, 3, 4, 5, 6}, nil))
	pair := must(NewMultiNormal(nil, mat.NewDiagDense(2, row{1, 2})))
	arrivals := must(NewPoissonProcess(1))
	unit := must(NewUniform(0, 1))
	skew := mat.NewDense(2, 2, row{1, 0, 0.5, 1})
	var tooFast error
	for _, tooFast = range arrivals.Thin(math.Exp, 100, nil) {
		continue
	}
	for sentinel, errs := range map[error]map[string]error{
		stochastic.ErrInvalid: {
			"a chance of NaN":             check.Err(NewBernoulli(nan)),
			"negative trials":             check.Err(NewBinomial(-1, 0.5)),
			"a chance above 1":            check.Err(NewBinomial(1, 1.1)),
			"a negative mean count":       check.Err(NewPoisson(-1)),
			"an infinite mean count":      check.Err(NewPoisson(inf)),
			"no chance of success":        check.Err(NewGeometric(0)),
			"no successes to wait for":    check.Err(NewPascal(0, 0.5)),
			"no categories":               check.Err(NewCategorical(nil)),
			"weights of 0":                check.Err(NewCategorical(row{0, 0})),
			"a negative weight":           check.Err(NewCategorical(row{1, -1})),
			"no values":                   check.Err(NewFinite(nil, nil)),
			"a value of NaN":              check.Err(NewFinite(row{nan}, nil)),
			"more weights than values":    check.Err(NewFinite(row{1}, row{1, 1})),
			"a beta of NaN":               check.Err(NewBoltzmann(row{0}, nan)),
			"an infinite energy":          check.Err(NewBoltzmann(row{inf}, 1)),
			"a uniform of no width":       check.Err(NewUniform(1, 1)),
			"a uniform without end":       check.Err(NewUniform(0, inf)),
			"a sigma of 0":                check.Err(NewNormal(0, 0)),
			"a mu of NaN":                 check.Err(NewLogNormal(nan, 1)),
			"a negative scale":            check.Err(NewCauchy(0, -1)),
			"a rate of 0":                 check.Err(NewExponential(0)),
			"a shape of 0":                check.Err(NewGamma(0, 1)),
			"a count that is not whole":   check.Err(FitPoisson(row{1.5})),
			"more successes than trials":  check.Err(FitBinomial(row{3}, 2)),
			"a success in no trials":      check.Err(FitGeometric(row{0})),
			"a gamma sample with 0":       check.Err(FitGamma(row{0, 1})),
			"an empty sample":             check.Err(FitNormal(nil)),
			"an energy of no state":       check.Err(FitBoltzmann(row{1}, row{0, 2})),
			"a nil term":                  check.Err(Sum(nil, normal)),
			"a nil pointer as a term":     check.Err(Sum(normal, (*Gamma)(nil))),
			"a zero value as a term":      check.Err(Difference(normal, new(Poisson))),
			"the mean of no draws":        check.Err(MeanOf(die, 0)),
			"Markov with negative values": check.Err(MarkovBound(normal, 1)),
			"Chebyshev at no distance":    check.Err(ChebyshevBound(normal, 0)),
			"Chernoff at NaN":             check.Err(ChernoffBound(normal, nan, 1)),
			"Jensen with no function":     check.Err(JensenGap(normal, nil)),
			"no characteristic function":  check.Err(DensityFromCharFunc(nil, 0)),
			"no moments":                  check.Err(MomentsToCumulants(nil)),
			"an infinite cumulant":        check.Err(CumulantsToMoments(row{inf})),
			"accumulating NaN":            new(Accumulator).Add(1, nan),
			"half a day":                  third(Birthday(2, 0.5)),
			"no coupons":                  third(CouponCollector(0, 1)),
			"no covariance":               check.Err(NewMultiNormal(nil, nil)),
			"a mean that is too short":    check.Err(NewMultiNormal(row{0}, pair.Covariance())),
			"a singular covariance":       check.Err(NewMultiNormal(nil, mat.NewDense(2, 2, row{1, 1, 1, 1}))),
			"an asymmetric precision":     check.Err(NewMultiNormalPrecision(nil, skew)),
			"a repeated variable":         check.Err(pair.Marginal(0, 0)),
			"an unknown variable":         check.Err(pair.Conditional([]int{2}, row{0})),
			"too few powers":              check.Err(pair.Moment(1)),
			"half a vector":               pair.Fill(row{0}, nil),
			"a negative arrival rate":     check.Err(NewPoissonProcess(-1)),
			"a duration of NaN":           check.Err(arrivals.Count(nan)),
			"the 0th arrival":             check.Err(arrivals.Arrival(0)),
			"keeping more than all":       third(arrivals.Split(2)),
			"a trial's chance above 1":    check.Err(NewBernoulliProcess(2)),
			"a rate past its bound":       tooFast,
		},
		stochastic.ErrNoSolution: {
			"equal values":               check.Err(FitNormal(row{1, 1})),
			"half the values equal":      check.Err(FitCauchy(row{1, 1, 2, 3})),
			"only waits of 0":            check.Err(FitExponential(row{0})),
			"a limit with no variance":   check.Err(CentralLimit(cauchy, 9)),
			"Chebyshev with no variance": check.Err(ChebyshevBound(cauchy, 1)),
			"a tail that diverges":       check.Err(JensenGap(must(NewExponential(1)), math.Exp)),
			"a pole that diverges":       check.Err(JensenGap(unit, func(x float64) float64 { return 1 / x })),
		},
		stochastic.ErrNoConvergence: {
			"two tight clusters": check.Err(FitCauchy(row{0, 1, 1e15, 1e15 + 3})),
		},
		stochastic.ErrTooLarge: {
			"a vast mean count":       check.Err(NewPoisson(1e16)),
			"a vast shape":            check.Err(NewGamma(1e16, 1)),
			"a billion dice":          check.Err(SumOf(die, 1e9)),
			"a sum with a wide count": check.Err(Sum(die, must(NewGeometric(1e-9)))),
			"a vast power":            check.Err(pair.Moment(math.MaxInt, 1)),
			"over 1000 moments":       check.Err(MomentsToCumulants(make(row, 1001))),
		},
	} {
		for name, err := range errs {
			check.Wraps(t, name, sentinel, err)
		}
	}
}

func TestZeroValuesDoNotPanic(t *testing.T) {
	for _, receiver := range []any{
		new(Bernoulli), new(Binomial), new(Poisson), new(Geometric), new(Pascal), new(Categorical), new(Finite),
		new(Boltzmann), new(Uniform), new(Normal),
		new(LogNormal), new(Cauchy), new(Exponential), new(Gamma), new(MultiNormal), new(Accumulator),
		new(PoissonProcess), new(BernoulliProcess),
	} {
		v := reflect.ValueOf(receiver)
		for m := range v.NumMethod() {
			var args []reflect.Value
			for k := 0; k < v.Method(m).Type().NumIn() && !v.Method(m).Type().IsVariadic(); k++ {
				in := v.Method(m).Type().In(k)
				arg, known := map[reflect.Kind]any{reflect.Float64: 0.5, reflect.Int: 3}[in.Kind()]
				args = append(args, reflect.Zero(in))
				if known {
					args[k] = reflect.ValueOf(arg)
				} else if in == reflect.TypeFor[row]() {
					args[k] = reflect.ValueOf(make(row, 3000))
				}
			}
			t.Run(v.Type().Elem().Name()+v.Type().Method(m).Name, func(*testing.T) { v.Method(m).Call(args) })
		}
	}
}
