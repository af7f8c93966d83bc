package infotheory

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/check"
)

// vast is a matrix too large to copy.
type vast struct{ mat.Matrix }

func (vast) Dims() (rows, cols int) { return math.MaxInt, math.MaxInt }

func TestBadInputIsRefused(t *testing.T) {
	nan, inf, coin, x := math.NaN(), math.Inf(1), row{0.5, 0.5}, row{1, 2, 3, 4}
	c, j, hamming := must(NewErasure(0)), must(NewJoint([]int{2, 2}, row{1, 1, 0, 0})), rows(row{0, 1}, row{1, 0})
	var none context.Context
	cancelled, cancel := context.WithCancel(background)
	cancel()
	expected := map[error]map[string]error{
		stochastic.ErrInvalid: {
			"no probabilities":         check.Err(Entropy(nil)),
			"a sum over 1":             check.Err(Entropy(row{0.5, 0.6})),
			"a negative probability":   check.Err(Entropy(row{1.5, -0.5})),
			"a NaN probability":        check.Err(Entropy(row{nan})),
			"a sum that overflows":     check.Err(Entropy(row{1e308, 1e308})),
			"a chance over 1":          check.Err(SelfInformation(2)),
			"a NaN chance":             check.Err(BinaryEntropy(nan)),
			"a negative order":         check.Err(Renyi(coin, -1)),
			"a NaN order":              check.Err(Renyi(coin, nan)),
			"Renyi of nothing":         check.Err(Renyi(nil, 2)),
			"unequal lengths":          check.Err(KL(coin, row{1})),
			"q sums to 2":              check.Err(CrossEntropy(coin, row{1, 1})),
			"JensenShannon of nothing": check.Err(JensenShannon(nil, nil)),
			"a nil table":              check.Err(MutualInformation(nil)),
			"a nil pointer to a table": check.Err(MutualInformation((*mat.Dense)(nil))),
			"a table of zeros":         check.Err(MutualInformation(rows(row{0, 0}))),
			"an infinite count":        check.Err(MutualInformation(rows(row{1, inf}))),
			"no shape":                 check.Err(NewJoint(nil, row{1})),
			"a negative shape":         check.Err(NewJoint([]int{-1, -2}, coin)),
			"a shape that overflows":   check.Err(NewJoint([]int{math.MaxInt, 2}, coin)),
			"a joint table of zeros":   check.Err(NewJoint([]int{1}, row{0})),
			"a marginal of nothing":    check.Err(j.Marginal()),
			"a marginal out of range":  check.Err(j.Marginal(2)),
			"an entropy of nothing":    check.Err(j.Entropy(nil)),
			"a variable given itself":  check.Err(j.Entropy([]int{0}, 0)),
			"one side empty":           check.Err(j.MutualInformation([]int{0}, nil)),
			"a negative variable":      check.Err(j.MutualInformation([]int{0}, []int{-1})),
			"a value out of range":     check.Err(j.Conditional(0, 2)),
			"a condition out of range": check.Err(j.Conditional(5, 0)),
			"no variable left":         check.Err(must(j.Marginal(0)).Conditional(0, 0)),
			"an empty channel":         check.Err(NewChannel(&mat.Dense{})),
			"a row that sums to 0.98":  check.Err(NewChannel(rows(row{0.5, 0.48}))),
			"a row of zeros":           check.Err(NewChannel(rows(row{0, 0}))),
			"a flip over 1":            check.Err(NewZ(1.1)),
			"a NaN flip":               check.Err(NewBinarySymmetric(nan)),
			"a short input":            check.Err(c.Output(row{1})),
			"an output out of range":   check.Err(c.Posterior(coin, 3)),
			"an input that sums to 2":  check.Err(c.MutualInformation(row{1, 1})),
			"channels that do not fit": check.Err(c.Cascade(c)),
			"a nil second channel":     check.Err(c.Cascade(nil)),
			"no room to receive":       c.Transmit(nil, []int{0}, nil),
			"a symbol out of range":    c.Transmit([]int{0}, []int{2}, nil),
			"Capacity with no context": check.Err(c.Capacity(none, nil)),
			"a negative tolerance":     check.Err(c.Capacity(background, &Settings{Tolerance: -1})),
			"negative workers":         check.Err(c.Capacity(background, &Settings{Workers: -1})),
			"a short source":           check.Err(RateDistortion(background, row{1}, hamming, 0, nil)),
			"no distortions":           check.Err(RateDistortion(background, coin, nil, 0, nil)),
			"a NaN limit":              check.Err(RateDistortion(background, coin, hamming, nan, nil)),
			"no samples":               check.Err(SampleEntropy([]int{}, PlugIn)),
			"an unknown estimator":     check.Err(SampleEntropy(x, 3)),
			"a NaN symbol":             check.Err(SampleEntropy(row{nan}, PlugIn)),
			"a slice as a symbol":      check.Err(SampleEntropy([]any{x}, PlugIn)),
			"unpaired symbols":         check.Err(SampleMutualInformation(x, coin, PlugIn)),
			"no history":               check.Err(TransferEntropy(x, x, 0, PlugIn)),
			"a history too long":       check.Err(TransferEntropy(x, x, 4, PlugIn)),
			"no permutations":          check.Err(PermutationTest(background, x, x, 0, nil, nil)),
			"a test with no context":   check.Err(PermutationTest(none, x, x, 1, nil, nil)),
			"k of 0":                   check.Err(KSG(x, x, 0)),
			"k of n":                   check.Err(KSG(x, x, 4)),
			"unpaired numbers":         check.Err(KSG(x, coin, 1)),
			"an infinite number":       check.Err(KSG(coin, row{0, inf}, 1)),
			"no numbers":               check.Err(KSG(nil, nil, 1)),
			"a nil sample":             check.Err(NeighborEntropy(nil, 1)),
			"one row":                  check.Err(NeighborEntropy(rows(x), 1)),
			"a NaN number":             check.Err(NeighborEntropy(rows(row{0, nan}).T(), 1)),
		},
		stochastic.ErrNoSolution: {
			"an impossible condition": check.Err(j.Conditional(0, 1)),
			"an impossible output":    check.Err(c.Posterior(coin, 2)),
			"a constant variable":     check.Err(NeighborEntropy(rows(coin).T(), 1)),
			"a limit out of reach":    check.Err(RateDistortion(background, coin, rows(row{1}, row{0}), 0.4, nil)),
		},
		stochastic.ErrTooLarge: {
			"a vast channel": check.Err(NewChannel(vast{})),
			"a vast table":   check.Err(MutualInformation(vast{})),
			"65 variables":   check.Err(NeighborEntropy(mat.NewDense(2, 65, nil), 1)),
		},
		context.Canceled: {
			"Capacity":        check.Err(c.Capacity(cancelled, nil)),
			"RateDistortion":  check.Err(RateDistortion(cancelled, coin, hamming, 0.1, nil)),
			"PermutationTest": check.Err(PermutationTest(cancelled, x, x, math.MaxInt, nil, nil)),
		},
	}
	invalid := expected[stochastic.ErrInvalid]
	for name, c := range map[string]*Channel{"a nil channel": nil, "a zero channel": {}} {
		invalid["Output of "+name] = check.Err(c.Output(nil))
		invalid["Capacity of "+name] = check.Err(c.Capacity(background, nil))
		invalid["Transmit of "+name] = c.Transmit(nil, nil, nil)
		if !c.Matrix().IsEmpty() {
			t.Error("an empty channel has a matrix")
		}
	}
	for name, j := range map[string]*Joint{"a nil table": nil, "a zero table": {}} {
		invalid["Entropy of "+name] = check.Err(j.Entropy([]int{0}))
		invalid["Conditional of "+name] = check.Err(j.Conditional(0, 0))
		if j.Probs() != nil || !math.IsNaN(j.TotalCorrelation()) {
			t.Error("an empty distribution has values")
		}
	}
	for sentinel, errs := range expected {
		for name, err := range errs {
			if !errors.Is(err, sentinel) || !strings.HasPrefix(err.Error(), "infotheory: ") {
				t.Errorf("%s: %v, want %v", name, err, sentinel)
			}
		}
	}
}
