package markov

import (
	"context"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/stochastic/stochastic"
)

func TestBadInputIsRefused(t *testing.T) {
	c, nan, inf := triangle(), math.NaN(), math.Inf(1)
	absorbing, large := chainOf(row{0.5, 0.5}, row{0, 1}), must(NewCycle(10_001, 0.5, 0.25))
	continuous, trees := must(NewContinuousSparse(2, []Jump{{0, 1, 1}})), must(NewSpanningTrees(4, completeGraph()))
	start := append(row{1}, make(row, 10_000)...)
	step := func(x float64, _ *rand.Rand) (float64, float64) { return x - 2, 0 }
	var none context.Context
	for sentinel, errs := range map[error][]error{
		stochastic.ErrInvalid: {
			second(New(nil)), second(New((*mat.Dense)(nil))), second(New((*mat.Dense)(nil).T())), second(New(&mat.Dense{})), second(New(mat.NewDense(2, 3, nil))),
			second(NewSparse(0, nil)), second(NewSparse(1e8, nil)), second(NewSparse(1, []Transition{{0, 1, 1}})), second(NewSparse(1, []Transition{{0, 0, nan}})),
			second(NewWalk(2, nil)), second(NewWalk(2, []Edge{{0, 1, -1}})), second(NewWalk(-1, nil)), second(NewCycle(3, 0.7, 0.4)), second(NewCycle(3, nan, 0)),
			second(NewHypercube(0)), second(NewBirthDeath(row{1}, nil)), second(NewBirthDeath(row{.6, .6}, row{.6, .6})), second(NewIndependent(nil)),
			second(NewMetropolis(row{0, 0, 0}, c)), second(NewMetropolis(row{1}, c)), second(NewMetropolis(row{1}, nil)),
			second(c.WithNames("a")), second(c.WithNames("a", "b", "a")), second(c.CyclicClasses(3)), second(c.Evolve(row{1, 1, 1}, 1)), second(c.Evolve(row{1, 0, 0}, -1)),
			second(c.Power(-1)), second(c.Distance(-1)), second(c.MixingTime(0)), second(c.MixingTime(nan)), second(c.Eigenvalues(4)), second(TotalVariation(row{1}, row{0, 1})),
			second(c.HittingTimes()), second(c.HittingProbabilities(-1)), second(c.Committor([]int{0}, []int{0})), second(c.ExpectedVisits(3)), second(c.AsymptoticVariance(row{1, 2, inf})),
			second(c.AddCycleFlux([]int{0, 1, 1}, 0)), second(c.AddCycleFlux([]int{0, 1, 2}, nan)), second(c.Lift(nil, 1)), second(large.Lift(nil, 0)),
			c.Simulate(make([]int, 1), c.Index("none"), nil), second(c.Path(3, nil)), c.WriteDOT(nil),
			second(NewContinuous(rows(row{-1, 2}, row{1, -1}))), second(NewContinuous(rows(row{nan, 1}, row{1, -1}))), second(NewContinuousSparse(2, []Jump{{0, 1, -1}})),
			second(continuous.Evolve(row{1, 0}, inf)), second(continuous.Reward(row{1, 0}, row{1}, 1)),
			second(Fit[int](nil, nil, 0)), second(Fit([]row{{nan, 1}}, nil, 0)), second(Fit([][]int{{0, 1}}, []int{0}, 0)), second(Fit([][]int{{0, 1}}, []int{0, 1, 0}, 0)),
			second(Fit([][]int{{0, 1}}, nil, -1)), second(Fit([][]any{{row{1}, 2}}, nil, 0)),
			second(Mean()), second(Mean(nil)), second(Mean(row{1, nan})), second(Mean(row{1}, row{1, 2})), second(SplitRHat(row{1, 2, 3})),
			second(NewSampler(0, math.Log, step, nil)), second(NewSampler(1, nil, step, nil)), second(must(NewSampler(1, math.Log, step, nil)).Step()),
			second(gammaSampler(1, nil).Measure(none, 9, math.Abs, nil)), second(trees.LogTotal(SumWeight)), second(trees.Swaps(9, nil)),
		},
		stochastic.ErrNoSolution: {second(absorbing.Reverse()), second(must(NewCycle(2, 0, 0)).Accelerate()), second(NewSpanningTrees(3, nil))},
		stochastic.ErrTooLarge: {
			second(NewSparse(math.MaxInt, nil)), second(NewCycle(math.MaxInt, 0, 0)), second(NewHypercube(64)), second(NewIndependent(start)),
			second(large.Matrix()), second(large.Power(2)), second(large.MixingTime(0.25)), second(large.PassageTimes()), second(large.Kemeny()),
			second(large.Accelerate()), second(large.Eigenvalues(10_001)), second(large.Evolve(start, math.MaxInt)),
		},
	} {
		for k, err := range errs {
			if !errors.Is(err, sentinel) {
				t.Errorf("case %d of %q gives %v", k, sentinel, err)
			}
		}
	}
}

// Each method of a nil or zero value returns ErrInvalid, if it can return an error at all.
func TestZeroValuesDoNotPanic(t *testing.T) {
	for _, receiver := range []any{new(Chain), new(Continuous), new(SpanningTrees), new(Sampler[int]), new(Fitted[int])} {
		for _, v := range []reflect.Value{reflect.ValueOf(receiver), reflect.Zero(reflect.TypeOf(receiver))} {
			for m := range v.NumMethod() {
				method := v.Method(m)
				var args []reflect.Value
				for k := range method.Type().NumIn() {
					if !method.Type().IsVariadic() {
						args = append(args, reflect.Zero(method.Type().In(k)))
					}
				}
				last := method.Call(args)[method.Type().NumOut()-1]
				if err, _ := last.Interface().(error); last.Type() == reflect.TypeFor[error]() && !errors.Is(err, stochastic.ErrInvalid) {
					t.Errorf("%v.%s gives %v", v.Type(), v.Type().Method(m).Name, err)
				}
			}
		}
	}
	wantError(t, "a closed writer", io.ErrClosedPipe, triangle().WriteDOT(closedPipe()))
}

func closedPipe() io.Writer {
	r, w := io.Pipe()
	_ = r.Close()
	return w
}
