package distributions

import (
	"errors"
	"math"
	"reflect"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/stochastic/stochastic"
)

func second[T any](_ T, err error) error { return err }

func third[T any](_, _ T, err error) error { return err }

func TestBadInputIsRefused(t *testing.T) {
	normal, cauchy, die := must(NewNormal(0, 1)), must(NewCauchy(0, 1)), must(NewFinite(row{1, 2, 3, 4, 5, 6}, nil))
	pair, arrivals, unit := must(NewMultiNormal(nil, mat.NewDiagDense(2, row{1, 2}))), must(NewPoissonProcess(1)), must(NewUniform(0, 1))
	var tooFast error
	for _, tooFast = range arrivals.Thin(math.Exp, 100, nil) {
		continue
	}
	for sentinel, errs := range map[error][]error{
		stochastic.ErrInvalid: {
			second(NewBernoulli(nan)), second(NewBinomial(-1, 0.5)), second(NewBinomial(1, 1.1)), second(NewPoisson(-1)), second(NewPoisson(inf)),
			second(NewGeometric(0)), second(NewPascal(0, 0.5)), second(NewCategorical(nil)), second(NewCategorical(row{0, 0})), second(NewCategorical(row{1, -1})),
			second(NewFinite(nil, nil)), second(NewFinite(row{nan}, nil)), second(NewFinite(row{1}, row{1, 1})), second(NewBoltzmann(row{0}, nan)), second(NewBoltzmann(row{inf}, 1)),
			second(NewUniform(1, 1)), second(NewUniform(0, inf)), second(NewNormal(0, 0)), second(NewLogNormal(nan, 1)), second(NewCauchy(0, -1)), second(NewExponential(0)), second(NewGamma(0, 1)),
			second(FitPoisson(row{1.5})), second(FitBinomial(row{3}, 2)), second(FitGeometric(row{0})), second(FitGamma(row{0, 1})), second(FitNormal(nil)), second(FitBoltzmann(row{1}, row{0, 2})),
			second(Sum(nil, normal)), second(Sum(normal, (*Gamma)(nil))), second(Difference(normal, new(Poisson))), second(Sum(opaque{die}, normal)), second(SumOf(unit, 2)), second(MeanOf(die, 0)),
			second(MarkovBound(normal, 1)), second(ChebyshevBound(normal, 0)), second(ChernoffBound(normal, nan, 1)), second(JensenGap(normal, nil)), second(DensityFromCharFunc(nil, 0)),
			second(MomentsToCumulants(nil)), second(CumulantsToMoments(row{inf})), new(Accumulator).Add(1, nan), third(Birthday(2, 0.5)), third(CouponCollector(0, 1)),
			second(NewMultiNormal(nil, nil)), second(NewMultiNormal(row{0}, pair.Covariance())), second(NewMultiNormal(nil, mat.NewDense(2, 2, row{1, 1, 1, 1}))),
			second(NewMultiNormalPrecision(nil, mat.NewDense(2, 2, row{1, 0, 0.5, 1}))), second(pair.Marginal(0, 0)), second(pair.Conditional([]int{2}, row{0})), second(pair.Moment(1)), pair.Fill(row{0}, nil),
			second(NewPoissonProcess(-1)), second(arrivals.Count(nan)), second(arrivals.Arrival(0)), third(arrivals.Split(2)), second(NewBernoulliProcess(2)), tooFast,
		},
		stochastic.ErrNoSolution: {
			second(FitNormal(row{1, 1})), second(FitCauchy(row{1, 1, 2, 3})), second(FitExponential(row{0})), second(CentralLimit(cauchy, 9)),
			second(ChebyshevBound(cauchy, 1)), second(JensenGap(must(NewExponential(1)), math.Exp)), second(JensenGap(unit, func(x float64) float64 { return 1 / x })),
		},
		stochastic.ErrNoConvergence: {second(FitCauchy(row{0, 1, 1e15, 1e15 + 3}))},
		stochastic.ErrTooLarge: {
			second(NewPoisson(1e16)), second(NewGamma(1e16, 1)), second(SumOf(die, 1e9)), second(Sum(die, must(NewGeometric(1e-9)))),
			second(Sum(must(Sum(unit, unit)), must(Sum(unit, unit)))), second(pair.Moment(math.MaxInt, 1)), second(MomentsToCumulants(make(row, 1001))),
		},
	} {
		for k, err := range errs {
			if !errors.Is(err, sentinel) {
				t.Errorf("case %d of %q gives %v", k, sentinel, err)
			}
		}
	}
}

func TestZeroValuesDoNotPanic(t *testing.T) {
	for _, receiver := range []any{
		new(Bernoulli), new(Binomial), new(Poisson), new(Geometric), new(Pascal), new(Categorical), new(Finite), new(Boltzmann), new(Uniform), new(Normal),
		new(LogNormal), new(Cauchy), new(Exponential), new(Gamma), new(MultiNormal), new(Accumulator), new(PoissonProcess), new(BernoulliProcess),
	} {
		v := reflect.ValueOf(receiver)
		for m := range v.NumMethod() {
			var args []reflect.Value
			for k := 0; k < v.Method(m).Type().NumIn() && !v.Method(m).Type().IsVariadic(); k++ {
				in := v.Method(m).Type().In(k)
				arg, known := map[reflect.Kind]any{reflect.Float64: 0.5, reflect.Int: 3}[in.Kind()]
				if args = append(args, reflect.Zero(in)); known {
					args[k] = reflect.ValueOf(arg)
				} else if in == reflect.TypeFor[row]() {
					args[k] = reflect.ValueOf(make(row, 3000))
				}
			}
			t.Run(v.Type().Elem().Name()+v.Type().Method(m).Name, func(*testing.T) { v.Method(m).Call(args) })
		}
	}
}
