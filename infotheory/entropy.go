package infotheory

import (
	"cmp"
	"math"
	"slices"

	"github.com/stochastic/stochastic/internal/compensated"
	"github.com/stochastic/stochastic/internal/entropy"
	"github.com/stochastic/stochastic/internal/probability"
	"github.com/stochastic/stochastic/internal/special"
)

// weighProbabilities checks them, and returns them with their sum, in a copy if any has to be raised to 0.
// It does not rescale them, which would round away a small difference.
func weighProbabilities(name string, p []float64) (entropy.Weights, error) {
	if w, ok := weighPlain(p); ok && probability.AddsUp(p, w.Total.Value(), len(p)) {
		return w, nil
	}
	if _, err := probability.Sum(p, len(p)); err != nil {
		return entropy.Weights{}, fail.Invalid("%s %v", name, err)
	}
	p = slices.Clone(p)
	for i, x := range p {
		p[i] = max(x, 0)
	}
	return entropy.Weigh(p), nil
}

// weighPlain adds up some weights, and reports whether package entropy can take them as they are.
func weighPlain(weights []float64) (entropy.Weights, bool) {
	w := entropy.Weights{Values: weights}
	for part := range slices.Chunk(weights, 1<<14) { // The second pass finds a part in the cache.
		if compensated.Within(part, 0, math.MaxFloat64) < len(part) {
			return entropy.Weights{}, false
		}
		sum := compensated.Total(part)
		w.Total = compensated.Sum{Hi: w.Total.Hi, Lo: w.Total.Lo + sum.Lo}.Plus(sum.Hi)
	}
	return w, w.Total.Hi > 0x1p-20 && w.Total.Hi < 0x1p60
}

func weighBoth(p, q []float64) (first, second entropy.Weights, err error) {
	if len(p) != len(q) {
		return first, second, fail.Invalid("p has %d entries, and q has %d", len(p), len(q))
	}
	first, errP := weighProbabilities("p", p)
	second, errQ := weighProbabilities("q", q)
	return first, second, cmp.Or(errP, errQ)
}

// SelfInformation returns −log₂ p, the surprise of an outcome of probability p. It is +Inf at 0.
func SelfInformation(p float64) (float64, error) {
	p, err := probability.Chance(fail, "p", p)
	if err != nil {
		return 0, err
	}
	if fraction, exponent := math.Frexp(p); fraction == 0.5 {
		return float64(1 - exponent), nil
	}
	return -special.Log(p) / math.Ln2, nil
}

// Entropy returns the Shannon entropy −Σ p·log₂ p. For counts, use [NewJoint] with one variable.
func Entropy(p []float64) (float64, error) {
	w, err := weighProbabilities("p", p)
	if err != nil {
		return 0, err
	}
	return entropyBits(w), nil
}

// entropyBits returns the entropy of some weights, which rounding does not take past its bound.
func entropyBits(w entropy.Weights) float64 {
	return min(w.Entropy(nil)/math.Ln2, math.Log2(float64(len(w.Values))))
}

// BinaryEntropy returns the entropy of a coin that shows heads with probability p.
func BinaryEntropy(p float64) (float64, error) {
	p, err := probability.Chance(fail, "p", p)
	if err != nil {
		return 0, err
	}
	return entropyBits(entropy.Weigh([]float64{p, 1 - p})), nil
}

// Renyi returns the Rényi entropy log₂(Σ p^order) / (1 − order), for an order from 0 to +Inf.
// Order 0 counts the possible outcomes, 1 is [Entropy], and +Inf is the least self-information.
func Renyi(p []float64, order float64) (float64, error) {
	if !(order >= 0) {
		return 0, fail.Invalid("the order is %v; need order ≥ 0", order)
	}
	if order == 1 {
		return Entropy(p)
	}
	w, err := weighProbabilities("p", p)
	if err != nil {
		return 0, err
	}
	p, total := w.Values, w.Total
	least := entropy.Surprise(slices.Max(p), total)
	if math.IsInf(order, 1) {
		return least / math.Ln2, nil
	}
	var excess, relative compensated.Sum // Σ p^order − 1, whose terms have one sign, and Σ (p/max p)^order
	for _, x := range p {
		if x == 0 {
			continue
		}
		surprise, share := entropy.Surprise(x, total), x/total.Value()
		if exponent := (1 - order) * surprise; exponent < 1 {
			excess.Add(share * math.Expm1(exponent))
		} else {
			excess.Add(math.Exp(-order*surprise) - share)
		}
		relative.Add(math.Exp(-order * max(0, surprise-least)))
	}
	if excess.Value() > -0.5 {
		return math.Abs(math.Log1p(excess.Value()) / (1 - order) / math.Ln2), nil // not −0
	}
	return (least*(order/(order-1)) - math.Log(relative.Value())/(order-1)) / math.Ln2, nil
}

// KL returns the Kullback-Leibler (KL) divergence Σ p·log₂(p/q): the bits wasted by a code made for q
// when the distribution is p. It is +Inf if q rules out an outcome that p allows.
func KL(p, q []float64) (float64, error) {
	first, second, err := weighBoth(p, q)
	if err != nil {
		return 0, err
	}
	return first.Divergence(second) / math.Ln2, nil
}

// CrossEntropy returns the cross-entropy −Σ p·log₂ q, which is the [Entropy] of p plus [KL].
func CrossEntropy(p, q []float64) (float64, error) {
	first, second, err := weighBoth(p, q)
	if err != nil {
		return 0, err
	}
	return entropyBits(first) + first.Divergence(second)/math.Ln2, nil
}

// JensenShannon returns the Jensen-Shannon divergence (JSD), the mean of the divergences of p and q from their
// midpoint. It lies from 0 to 1. Its square root is a distance.
func JensenShannon(p, q []float64) (float64, error) {
	first, second, err := weighBoth(p, q)
	if err != nil {
		return 0, err
	}
	return min(1, first.JensenShannon(second)/math.Ln2), nil
}
