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
	"github.com/stochastic/stochastic/internal/check"
)

func TestBadInputIsRefused(t *testing.T) {
	c, nan, inf := triangle(), math.NaN(), math.Inf(1)
	absorbing, large := chainOf(row{0.5, 0.5}, row{0, 1}), must(NewCycle(10_001, 0.5, 0.25))
	continuous, trees := must(NewContinuousSparse(2, []Jump{{0, 1, 1}})), must(NewSpanningTrees(4, completeGraph()))
	start := append(row{1}, make(row, 10_000)...)
	step := func(x float64, _ *rand.Rand) (float64, float64) { return x - 2, 0 }
	var none context.Context
	for sentinel, errs := range map[error]map[string]error{
		stochastic.ErrInvalid: {
			"a nil matrix":                  check.Err(New(nil)),
			"a nil Dense":                   check.Err(New((*mat.Dense)(nil))),
			"the transpose of nil":          check.Err(New((*mat.Dense)(nil).T())),
			"an empty matrix":               check.Err(New(&mat.Dense{})),
			"a matrix that is not square":   check.Err(New(mat.NewDense(2, 3, nil))),
			"no states":                     check.Err(NewSparse(0, nil)),
			"many empty rows":               check.Err(NewSparse(1e8, nil)),
			"a step to no state":            check.Err(NewSparse(1, []Transition{{0, 1, 1}})),
			"a NaN probability":             check.Err(NewSparse(1, []Transition{{0, 0, nan}})),
			"a walk with no edges":          check.Err(NewWalk(2, nil)),
			"a negative weight":             check.Err(NewWalk(2, []Edge{{0, 1, -1}})),
			"a negative number of vertices": check.Err(NewWalk(-1, nil)),
			"steps that add up to over 1":   check.Err(NewCycle(3, 0.7, 0.4)),
			"a NaN step":                    check.Err(NewCycle(3, nan, 0)),
			"no bits":                       check.Err(NewHypercube(0)),
			"births without deaths":         check.Err(NewBirthDeath(row{1}, nil)),
			"births and deaths over 1":      check.Err(NewBirthDeath(row{.6, .6}, row{.6, .6})),
			"an empty distribution":         check.Err(NewIndependent(nil)),
			"weights of 0":                  check.Err(NewMetropolis(row{0, 0, 0}, c)),
			"too few weights":               check.Err(NewMetropolis(row{1}, c)),
			"no proposal":                   check.Err(NewMetropolis(row{1}, nil)),
			"too few names":                 check.Err(c.WithNames("a")),
			"a repeated name":               check.Err(c.WithNames("a", "b", "a")),
			"the cycle of no state":         check.Err(c.CyclicClasses(3)),
			"a start that adds up to 3":     check.Err(c.Evolve(row{1, 1, 1}, 1)),
			"negative steps":                check.Err(c.Evolve(row{1, 0, 0}, -1)),
			"a negative power":              check.Err(c.Power(-1)),
			"a distance at a negative time": check.Err(c.Distance(-1)),
			"a mixing distance of 0":        check.Err(c.MixingTime(0)),
			"a NaN mixing distance":         check.Err(c.MixingTime(nan)),
			"more eigenvalues than states":  check.Err(c.Eigenvalues(4)),
			"distributions of two lengths":  check.Err(TotalVariation(row{1}, row{0, 1})),
			"no targets":                    check.Err(c.HittingTimes()),
			"a negative target":             check.Err(c.HittingProbabilities(-1)),
			"sets that overlap":             check.Err(c.Committor([]int{0}, []int{0})),
			"visits from no state":          check.Err(c.ExpectedVisits(3)),
			"an infinite observable":        check.Err(c.AsymptoticVariance(row{1, 2, inf})),
			"a cycle that repeats a state":  check.Err(c.AddCycleFlux([]int{0, 1, 1}, 0)),
			"a NaN flux":                    check.Err(c.AddCycleFlux([]int{0, 1, 2}, nan)),
			"a lift that always flips":      check.Err(c.Lift(nil, 1)),
			"a lift of a drifting cycle":    check.Err(large.Lift(nil, 0)),
			"an unknown name":               c.Simulate(make([]int, 1), c.Index("none"), nil),
			"a path from no state":          check.Err(c.Path(3, nil)),
			"no writer":                     c.WriteDOT(nil),
			"a generator row that is not 0": check.Err(NewContinuous(rows(row{-1, 2}, row{1, -1}))),
			"a NaN diagonal":                check.Err(NewContinuous(rows(row{nan, 1}, row{1, -1}))),
			"a negative rate":               check.Err(NewContinuousSparse(2, []Jump{{0, 1, -1}})),
			"an infinite time":              check.Err(continuous.Evolve(row{1, 0}, inf)),
			"too few rewards":               check.Err(continuous.Reward(row{1, 0}, row{1}, 1)),
			"no sequences":                  check.Err(Fit[int](nil, nil, 0)),
			"a NaN value":                   check.Err(Fit([]row{{nan, 1}}, nil, 0)),
			"a value outside the states":    check.Err(Fit([][]int{{0, 1}}, []int{0}, 0)),
			"a repeated state":              check.Err(Fit([][]int{{0, 1}}, []int{0, 1, 0}, 0)),
			"a negative pseudocount":        check.Err(Fit([][]int{{0, 1}}, nil, -1)),
			"a slice as a value":            check.Err(Fit([][]any{{row{1}, 2}}, nil, 0)),
			"no runs":                       check.Err(Mean()),
			"an empty run":                  check.Err(Mean(nil)),
			"a NaN sample":                  check.Err(Mean(row{1, nan})),
			"runs of two lengths":           check.Err(Mean(row{1}, row{1, 2})),
			"a run too short to split":      check.Err(SplitRHat(row{1, 2, 3})),
			"an impossible start":           check.Err(NewSampler(0, math.Log, step, nil)),
			"no log weight":                 check.Err(NewSampler(1, nil, step, nil)),
			"a NaN candidate":               check.Err(must(NewSampler(1, math.Log, step, nil)).Step()),
			"a nil context":                 check.Err(gammaSampler(1, nil).Measure(none, 9, math.Abs, nil)),
			"a total of summed weights":     check.Err(trees.LogTotal(SumWeight)),
			"an unknown tree weight":        check.Err(trees.Swaps(9, nil)),
		},
		stochastic.ErrNoSolution: {
			"reversing an absorbing chain":    check.Err(absorbing.Reverse()),
			"accelerating two closed classes": check.Err(must(NewCycle(2, 0, 0)).Accelerate()),
			"a graph that is not connected":   check.Err(NewSpanningTrees(3, nil)),
		},
		stochastic.ErrTooLarge: {
			"too many states":             check.Err(NewSparse(math.MaxInt, nil)),
			"too long a cycle":            check.Err(NewCycle(math.MaxInt, 0, 0)),
			"too many bits":               check.Err(NewHypercube(64)),
			"too many independent states": check.Err(NewIndependent(start)),
			"a large Matrix":              check.Err(large.Matrix()),
			"a large Power":               check.Err(large.Power(2)),
			"a large MixingTime":          check.Err(large.MixingTime(0.25)),
			"large PassageTimes":          check.Err(large.PassageTimes()),
			"a large Kemeny":              check.Err(large.Kemeny()),
			"a large Accelerate":          check.Err(large.Accelerate()),
			"all of many eigenvalues":     check.Err(large.Eigenvalues(10_001)),
		},
	} {
		for name, err := range errs {
			if !errors.Is(err, sentinel) {
				t.Errorf("%s: the error is %v, want %q", name, err, sentinel)
			}
		}
	}
}

// Each method of a nil or zero value returns ErrInvalid, if it can return an error at all.
func TestZeroValuesDoNotPanic(t *testing.T) {
	zeros := []any{new(Chain), new(Continuous), new(SpanningTrees), new(Sampler[int]), new(Fitted[int])}
	for _, receiver := range zeros {
		for _, v := range []reflect.Value{reflect.ValueOf(receiver), reflect.Zero(reflect.TypeOf(receiver))} {
			for m := range v.NumMethod() {
				method := v.Method(m)
				if v.Type().Method(m).Name == "MarshalJSON" { // It takes a value, and stores the zero one.
					continue
				}
				var args []reflect.Value
				for k := range method.Type().NumIn() {
					if !method.Type().IsVariadic() {
						args = append(args, reflect.Zero(method.Type().In(k)))
					}
				}
				last := method.Call(args)[method.Type().NumOut()-1]
				err, _ := last.Interface().(error)
				if last.Type() == reflect.TypeFor[error]() && !errors.Is(err, stochastic.ErrInvalid) {
					t.Errorf("%v.%s gives %v", v.Type(), v.Type().Method(m).Name, err)
				}
			}
		}
	}
	check.Wraps(t, "a closed writer", io.ErrClosedPipe, triangle().WriteDOT(closedPipe()))
}

func closedPipe() io.Writer {
	r, w := io.Pipe()
	_ = r.Close()
	return w
}
