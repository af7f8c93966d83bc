package infotheory

import (
	"cmp"
	"fmt"
	"math"

	"github.com/stochastic/stochastic/internal/compensated"
	"github.com/stochastic/stochastic/internal/entropy"
)

// Estimator is a way to estimate entropy from a sample of n symbols, of which k are distinct.
type Estimator int

const (
	// PlugIn takes the frequencies for the distribution. Its entropy is too low, and its mutual information too high.
	PlugIn Estimator = iota
	// MillerMadow adds (k−1)/2n nats to each entropy, which removes the first order of that bias, as in
	// Miller (1955), "Note on the bias of information estimates".
	MillerMadow
	// ChaoShen allows for symbols not yet seen, as in Chao and Shen (2003), "Nonparametric estimation of Shannon's
	// index of diversity when there are unseen species in sample". It scales the frequencies p by
	// 1 − (symbols seen once)/n, and divides each term −p·log p by 1 − (1−p)ⁿ. If all are seen once,
	// it counts n−1 of them.
	ChaoShen
)

// String returns the name of the estimator's constant. In JSON an Estimator is its number.
func (e Estimator) String() string {
	names := [...]string{PlugIn: "PlugIn", MillerMadow: "MillerMadow", ChaoShen: "ChaoShen"}
	if e < 0 || int(e) >= len(names) {
		return fmt.Sprintf("Estimator(%d)", int(e))
	}
	return names[e]
}

// checkSamples checks the lengths of one or two samples.
func (e Estimator) checkSamples(n, other int) error {
	switch {
	case e < PlugIn || e > ChaoShen:
		return fail.Invalid("there is no estimator %d", e)
	case n != other:
		return fail.Invalid("samples of the lengths %d and %d", n, other)
	case n > maxSamples:
		return fail.TooLarge("%d samples; the limit is 2³⁰", n)
	}
	return fail.AtLeast("the number of samples", n, 1)
}

// checkSeries checks the lengths of two series and of their history.
func (e Estimator) checkSeries(n, other, history int) error {
	if err := cmp.Or(e.checkSamples(n, other), fail.AtLeast("history", history, 1)); err != nil {
		return err
	}
	if history >= n {
		return fail.Invalid("a history of %d needs more than %d samples", history, n)
	}
	return nil
}

// correction returns the nats that the estimator adds to the plug-in entropy of some counts, which may be 0.
func (e Estimator) correction(counts []float64) float64 {
	if e == PlugIn {
		return 0
	}
	n, seen := compensated.Total(counts).Value(), 0
	if e == MillerMadow {
		for _, count := range counts {
			seen += btoi(count > 0)
		}
		return float64(seen-1) / (2 * n)
	}
	var sum compensated.Sum
	coverage := (n - min(singletons(counts), n-1)) / n
	for _, count := range counts {
		if p := coverage * count / n; p > 0 {
			sum.Add(p * math.Log(p) / math.Expm1(n*math.Log1p(-p)))
		}
	}
	return sum.Value() - entropy.Of(nil, counts)
}

// These say what to do with samples that are nearly all distinct.
const (
	symbolsAdvice   = "for real numbers use NeighborEntropy, and otherwise fewer symbols or more samples"
	pairsAdvice     = "for real numbers use KSG or NeighborInformation, and otherwise fewer symbols or more samples"
	historiesAdvice = "for real numbers use NeighborTransferEntropy, and otherwise a shorter history or longer series"
)

// nearlyAll is the share of singletons past which the entropy of a sample says little but its length.
const nearlyAll = 0.9

// SampleEntropy estimates the Shannon entropy of the distribution behind a sample of symbols. It is not
// the statistic of time series that is known as SampEn. NaN is no symbol.
//
// If there are over 32 samples and over nine tenths of them occur only once, as real numbers do, the error wraps
// stochastic.ErrInvalid. Use [NeighborEntropy] for those. [SampleEntropyEstimate] gives an error bar.
func SampleEntropy[T comparable](x []T, e Estimator) (float64, error) {
	if err := e.checkSamples(len(x), len(x)); err != nil {
		return 0, err
	}
	var whole []int32
	if numbers := asNumbers(x); numbers != nil {
		whole = numbers.counts()
	}
	if whole == nil {
		c, err := encode(nil, "x", x)
		if err := cmp.Or(err, checkBytes(len(x), "samples", 4*float64(len(x))+32*float64(c.size))); err != nil {
			return 0, err
		}
		whole = c.counts(nil)
	}
	counts := asFloats(whole)
	if err := checkCoverage(counts, float64(len(x)), nearlyAll, symbolsAdvice); err != nil {
		return 0, err
	}
	return max(0, entropy.Of(nil, counts)+e.correction(counts)) / math.Ln2, nil
}

// SampleMutualInformation estimates the mutual information (MI) of paired symbols as H(X) + H(Y) − H(X, Y),
// or 0 if a correction takes that lower. Time and memory are proportional to the length, however
// many symbols there are. Built-in integers from 0 to 255 are the quickest.
//
// If there are over 32 pairs and over half of them occur only once, any estimate would be mostly bias, and the error
// wraps stochastic.ErrInvalid. Use [KSG] for real numbers. [SampleMutualInformationEstimate] gives an error bar.
func SampleMutualInformation[X, Y comparable](x []X, y []Y, e Estimator) (float64, error) {
	if err := e.checkSamples(len(x), len(y)); err != nil {
		return 0, err
	}
	if c, ok := bytePairs(asNumbers(x), asNumbers(y), len(x)); ok {
		return c.bits(e, pairsAdvice)
	}
	s, err := stratifyPairs(x, y, 0)
	if err != nil {
		return 0, err
	}
	return s.contingency(nil).bits(e, pairsAdvice)
}

// stratifyPairs numbers paired symbols, in one stratum, for work that takes some extra bytes for each pair.
func stratifyPairs[X, Y comparable](x []X, y []Y, extra float64) (stratified, error) {
	a, b, err := encodeBoth(nil, x, y, 12+extra)
	if err != nil {
		return stratified{}, err
	}
	return stratify(nil, a, b, codes{make([]int32, len(x)), 1}), nil
}

// TransferEntropy estimates the transfer entropy (TE) between two series of symbols: what the last history values
// of the source tell about the next value of the target, beyond what the target's own last history values do.
// It is from Schreiber (2000), "Measuring information transfer".
//
//	I(target[t]; source[t−history:t] | target[t−history:t])
//
// It is in bits a step, and never negative. A long history needs a very long series. If there are over 32 steps,
// and over half of them have histories and a next value that occur only once, any estimate would be mostly bias,
// and the error wraps stochastic.ErrInvalid. Use [NeighborTransferEntropy] for real numbers.
// [TransferEntropyEstimate] gives an error bar, and [ShiftTest] tells whether the result is more than chance.
func TransferEntropy[X, Y comparable](source []X, target []Y, history int, e Estimator) (float64, error) {
	if err := e.checkSeries(len(source), len(target), history); err != nil {
		return 0, err
	}
	if c, ok := byteHistories(asNumbers(source), asNumbers(target), len(target), history); ok {
		return c.bits(e, historiesAdvice)
	}
	s, err := stratifyHistories(source, target, history, 0)
	if err != nil {
		return 0, err
	}
	return s.contingency(nil).bits(e, historiesAdvice)
}

// stratifyHistories numbers the source's histories and the target's next values, in strata of the target's
// histories, for work that takes some extra bytes for each step.
func stratifyHistories[X, Y comparable](source []X, target []Y, history int, extra float64) (stratified, error) {
	bytesEach := 32 + extra // the codes, their windows, and those joined
	x, y, err := encodeBoth(nil, source, target, bytesEach)
	if err != nil {
		return stratified{}, err
	}
	n := len(target)
	symbols := math.Pow(float64(x.size)*float64(y.size), float64(history)) * float64(y.size)
	if err := checkBytes(n, "samples", bytesEach*float64(n)+countingBytes(n, symbols)); err != nil {
		return stratified{}, err
	}
	sources, targets := windows(x.slice(0, n-1), history), windows(y.slice(0, n-1), history)
	return stratify(nil, sources, y.slice(history, n), targets), nil
}

// windows numbers the runs of so many symbols, by joining shorter runs that overlap.
func windows(c codes, length int) codes {
	for have := 1; have < length; have *= 2 {
		shift := min(have, length-have)
		c = join(nil, c.slice(0, len(c.of)-shift), c.slice(shift, len(c.of)))
	}
	return c
}
