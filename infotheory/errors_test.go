package infotheory

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/stochastic/stochastic"
)

func second[T any](_ T, err error) error { return err }

// vast is a matrix too large to copy.
type vast struct{ mat.Matrix }

func (vast) Dims() (rows, cols int) { return math.MaxInt, math.MaxInt }

func TestBadInputIsRefused(t *testing.T) {
	nan, inf, coin, x := math.NaN(), math.Inf(1), row{0.5, 0.5}, row{1, 2, 3, 4}
	c, j, hamming := must(NewErasure(0)), must(NewJoint([]int{2, 2}, row{1, 1, 0, 0})), rows(row{0, 1}, row{1, 0})
	var none context.Context
	cancelled, cancel := context.WithCancel(background)
	cancel()
	expected := map[error][]error{
		stochastic.ErrInvalid: {
			second(Entropy(nil)), second(Entropy(row{0.5, 0.6})), second(Entropy(row{1.5, -0.5})), second(Entropy(row{nan})), second(Entropy(row{1e308, 1e308})),
			second(SelfInformation(2)), second(BinaryEntropy(nan)), second(Renyi(coin, -1)), second(Renyi(coin, nan)), second(Renyi(nil, 2)),
			second(KL(coin, row{1})), second(CrossEntropy(coin, row{1, 1})), second(JensenShannon(nil, nil)),
			second(MutualInformation(nil)), second(MutualInformation((*mat.Dense)(nil))), second(MutualInformation(rows(row{0, 0}))), second(MutualInformation(rows(row{1, inf}))),
			second(NewJoint(nil, row{1})), second(NewJoint([]int{-1, -2}, coin)), second(NewJoint([]int{math.MaxInt, 2}, coin)), second(NewJoint([]int{1}, row{0})),
			second(j.Marginal()), second(j.Marginal(2)), second(j.Entropy(nil)), second(j.Entropy([]int{0}, 0)), second(j.MutualInformation([]int{0}, nil)),
			second(j.MutualInformation([]int{0}, []int{-1})), second(j.Conditional(0, 2)), second(j.Conditional(5, 0)), second(must(j.Marginal(0)).Conditional(0, 0)),
			second(NewChannel(&mat.Dense{})), second(NewChannel(rows(row{0.5, 0.48}))), second(NewChannel(rows(row{0, 0}))), second(NewZ(1.1)), second(NewBinarySymmetric(nan)),
			second(c.Output(row{1})), second(c.Posterior(coin, 3)), second(c.MutualInformation(row{1, 1})), second(c.Cascade(c)), second(c.Cascade(nil)),
			c.Transmit(nil, []int{0}, nil), c.Transmit([]int{0}, []int{2}, nil), second(c.Capacity(none, nil)),
			second(c.Capacity(background, &Settings{Tolerance: -1})), second(c.Capacity(background, &Settings{Workers: -1})),
			second(RateDistortion(background, row{1}, hamming, 0, nil)), second(RateDistortion(background, coin, nil, 0, nil)), second(RateDistortion(background, coin, hamming, nan, nil)),
			second(SampleEntropy([]int{}, PlugIn)), second(SampleEntropy(x, 3)), second(SampleEntropy(row{nan}, PlugIn)), second(SampleEntropy([]any{x}, PlugIn)),
			second(SampleMutualInformation(x, coin, PlugIn)), second(TransferEntropy(x, x, 0, PlugIn)), second(TransferEntropy(x, x, 4, PlugIn)),
			second(PermutationTest(background, x, x, 0, nil, nil)), second(PermutationTest(none, x, x, 1, nil, nil)),
			second(KSG(x, x, 0)), second(KSG(x, x, 4)), second(KSG(x, coin, 1)), second(KSG(coin, row{0, inf}, 1)), second(KSG(nil, nil, 1)),
			second(NeighborEntropy(nil, 1)), second(NeighborEntropy(rows(x), 1)), second(NeighborEntropy(rows(row{0, nan}).T(), 1)),
		},
		stochastic.ErrNoSolution: {
			second(j.Conditional(0, 1)), second(c.Posterior(coin, 2)), second(NeighborEntropy(rows(coin).T(), 1)),
			second(RateDistortion(background, coin, rows(row{1}, row{0}), 0.4, nil)),
		},
		stochastic.ErrTooLarge: {second(NewChannel(vast{})), second(MutualInformation(vast{})), second(NeighborEntropy(mat.NewDense(2, 17, nil), 1))},
		context.Canceled: {
			second(c.Capacity(cancelled, nil)), second(RateDistortion(cancelled, coin, hamming, 0.1, nil)), second(PermutationTest(cancelled, x, x, math.MaxInt, nil, nil)),
		},
	}
	for _, c := range []*Channel{nil, {}} {
		expected[stochastic.ErrInvalid] = append(expected[stochastic.ErrInvalid], second(c.Output(nil)), second(c.Capacity(background, nil)), c.Transmit(nil, nil, nil))
		if !c.Matrix().IsEmpty() {
			t.Error("an empty channel has a matrix")
		}
	}
	for _, j := range []*Joint{nil, {}} {
		expected[stochastic.ErrInvalid] = append(expected[stochastic.ErrInvalid], second(j.Entropy([]int{0})), second(j.Conditional(0, 0)))
		if j.Probs() != nil || !math.IsNaN(j.TotalCorrelation()) {
			t.Error("an empty law has values")
		}
	}
	for sentinel, errs := range expected {
		for i, err := range errs {
			if !errors.Is(err, sentinel) || !strings.HasPrefix(err.Error(), "infotheory: ") {
				t.Errorf("case %d: %v, want %v", i, err, sentinel)
			}
		}
	}
}
