package infotheory

import (
	"math"
	"slices"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/entropy"
	"github.com/stochastic/stochastic/internal/series"
	"github.com/stochastic/stochastic/internal/vec"
)

// SampleEntropyEstimate is [SampleEntropy] with an error bar, for symbols that are drawn independently.
//
// The value is the jackknife of the [MillerMadow] estimate. The error is the jackknife's, together with the bias
// that it found, which is about the share of the symbols that occur once. That bias counts for more if far more
// symbols occur once than twice, which shows a long tail of unseen ones. If all samples are equal, the error allows
// for a second symbol.
func SampleEntropyEstimate[T comparable](x []T) (stochastic.Estimate, error) {
	n := float64(len(x))
	if err := checkBytes(len(x), "samples", 44*n); err != nil {
		return stochastic.Estimate{}, err
	}
	if _, err := SampleEntropy(x, MillerMadow); err != nil {
		return stochastic.Estimate{}, err
	}
	c, err := encode(nil, "x", x)
	if err != nil {
		return stochastic.Estimate{}, err
	}
	j := jackknife{pseudovalues: make([]float64, len(x))}
	j.add(1, c)
	e, err := j.estimate(false)
	if !slices.ContainsFunc(c.of, func(code int32) bool { return code != c.of[0] }) {
		// One symbol shows no spread at all. Each sample of a second would add about this much.
		e = series.Allow(e, series.Unseen(n, math.Log2(math.E*n)/n))
	}
	return e, err
}

// SampleMutualInformationEstimate is [SampleMutualInformation] with an error bar, for pairs that are drawn
// independently. The method is that of [SampleEntropyEstimate], and the value is not raised to 0.
// For independent variables the bar is up to twice too wide, and [PermutationTest] is the sharper test.
func SampleMutualInformationEstimate[X, Y comparable](x []X, y []Y) (stochastic.Estimate, error) {
	if err := MillerMadow.checkSamples(len(x), len(y)); err != nil {
		return stochastic.Estimate{}, err
	}
	s, err := stratifyPairs(x, y, 8)
	if err != nil {
		return stochastic.Estimate{}, err
	}
	return s.estimate(false, pairsAdvice)
}

// TransferEntropyEstimate is [TransferEntropy] with an error bar, which allows for the correlation along the
// series. The method is that of [SampleEntropyEstimate], and the value is not raised to 0. If the series are too
// short for their memory, the error wraps stochastic.ErrNoConvergence.
func TransferEntropyEstimate[X, Y comparable](source []X, target []Y, history int) (stochastic.Estimate, error) {
	if err := MillerMadow.checkSeries(len(source), len(target), history); err != nil {
		return stochastic.Estimate{}, err
	}
	s, err := stratifyHistories(source, target, history, 8)
	if err != nil {
		return stochastic.Estimate{}, err
	}
	return s.estimate(true, historiesAdvice)
}

func (s stratified) estimate(correlated bool, advice string) (stochastic.Estimate, error) {
	if _, err := s.contingency(nil).bits(PlugIn, advice); err != nil {
		return stochastic.Estimate{}, err
	}
	j := jackknife{pseudovalues: make([]float64, len(s.z.of))}
	j.add(1, s.xz)
	j.add(1, s.yz)
	j.add(-1, s.xyz)
	j.add(-1, s.z)
	return j.estimate(correlated)
}

// jackknife holds a sum of Miller-Madow entropies of the same n samples, in nats.
type jackknife struct {
	pseudovalues []float64 // for each sample, n times the sum less n−1 times the sum without that sample
	sum          float64
	slowness     float64 // how many times the measured bias to allow for
	freedom      float64 // the degrees of freedom of the sum's χ² distribution where its gradient vanishes
}

// add adds an entropy with a sign. Since nH = n·ln n − Σ c·ln c + (symbols−1)/2, leaving out a sample changes
// only the term of its own count c.
func (j *jackknife) add(sign float64, c codes) {
	rise := func(count float64) float64 { // count·ln count, less the same for count−1
		if count == 1 {
			return 0
		}
		return math.Log(count) - (count-1)*math.Log1p(-1/count)
	}
	counts, n := asFloats(c.counts(nil)), float64(len(c.of))
	correction := MillerMadow.correction(counts)
	j.sum += sign * (entropy.Of(nil, counts) + correction)
	j.freedom += sign * 2 * n * correction
	// With f1 singletons and f2 doubletons, the unseen mass falls as n^(−2·f2/f1). The jackknife measures the slope
	// of the bias in ln n, and the whole bias is that over the exponent. A 95% interval spans two errors.
	doubletons := 0
	for _, count := range counts {
		doubletons += btoi(count == 2)
	}
	j.slowness = max(j.slowness, 1, singletons(counts)/(4*float64(doubletons+1)))
	whole := rise(n)
	for code, count := range counts {
		if count > 0 {
			counts[code] = sign * (whole - rise(count) + float64(btoi(count == 1))/2)
		}
	}
	for i, code := range c.of {
		j.pseudovalues[i] += counts[code]
	}
}

// estimate returns the mean of the pseudovalues, in bits, and overwrites them.
func (j *jackknife) estimate(correlated bool) (stochastic.Estimate, error) {
	deviations, n := j.pseudovalues, float64(len(j.pseudovalues))
	vec.Scale(1/(n*math.Ln2), deviations)
	e := stochastic.Estimate{Value: vec.Sum(deviations), ESS: n}
	vec.Shift(-e.Value/n, deviations)
	var spread series.Spread
	if correlated {
		blocks := make([]float64, min(len(deviations), 1024)) // More would only cost time.
		for i, d := range deviations {
			blocks[int64(i)*int64(len(blocks))/int64(len(deviations))] += d
		}
		spread = series.Correlated(blocks)
		if ratio := series.Independent(deviations).StdErr / spread.StdErr; ratio < 1 {
			e.ESS *= ratio * ratio
		}
	} else {
		spread = series.Independent(deviations)
	}
	// The pseudovalues of a sample that happens to be uniform, or independent, are all equal.
	chiSquare := math.Sqrt(max(1, math.Abs(j.freedom))/2) / (n * math.Ln2)
	e.StdErr, e.DoF = max(spread.StdErr, chiSquare), spread.DoF
	e = series.Allow(e, j.slowness*math.Abs(e.Value-j.sum/math.Ln2))
	if spread.Short > 0 {
		return series.Distrust(e, e.ESS), fail.NoConvergence(
			"the series are %.0f times too short for an error bar, given their memory", math.Ceil(spread.Short))
	}
	return e, nil
}
