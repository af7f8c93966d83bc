package distributions

import (
	"cmp"
	"math"
)

// Sum returns the distribution of X + Y, for independent X and Y: their convolution. Either may be a sum itself, or
// your own.
//
// It is a named distribution where the family is closed under sums, as for two normal ones or two gamma
// ones of one rate. Any other two discrete ones give a [*Finite] by convolution, which leaves out tails below
// 1e-305. But if that would be slow for two large samples, or pass 2²⁴ values, the result keeps the two apart and
// passes once through them for each value of its CDF. A further discrete term is convolved with the shorter of
// the two, and a term with a density needs them convolved after all. That may take ten seconds (see [WithContext]),
// and past that the error wraps [stochastic.ErrTooLarge]: round such samples to a coarser step. The mean and the
// variance of a truncation or an order statistic of such a sum are NaN if [Expect] would refuse it.
//
// A sum of densities is tabulated when it is first used, in a few milliseconds for each term. It has a relative
// error near 1e-10 in both tails, heavy or light, and its logarithms end where the values underflow. Discrete
// terms cost a pass over their values in each call. Draws are sums of draws of the terms. The methods of
// a distribution of your own may be called from several goroutines at once.
//
// A term's log-density may have a noise of up to about 1e-6, which the sum then shares. With such noise, or a density
// that swings thousands of times, a tail below 1e-14 may be cut off. If a term cannot be tabulated at all, the methods
// of the sum return NaN, and [Expect] returns the reason.
func Sum(x, y Law) (Law, error) {
	if err := cmp.Or(checkLaw(x), checkLaw(y)); err != nil {
		return nil, err
	}
	if m, closed := memberOf(x).plus(memberOf(y)); closed {
		return m.law()
	}
	run := runOf(x, y)
	law, err := addTerms(run, withRun(x, nil), withRun(y, nil))
	return released(run, law, err)
}

// asLaw keeps a nil pointer from becoming a Law that is not nil.
func asLaw[T Law](law T, err error) (Law, error) {
	if err != nil {
		return nil, err
	}
	return law, nil
}

// Difference returns the distribution of X − Y, for independent X and Y, as [Sum] does.
func Difference(x, y Law) (Law, error) {
	if err := cmp.Or(checkLaw(x), checkLaw(y)); err != nil {
		return nil, err
	}
	switch d := y.(type) {
	case *Normal:
		return Sum(x, newNormal(-d.mu, d.sigma))
	case *Cauchy:
		opposite, _ := NewCauchy(-d.location, d.scale) // These are in range.
		return Sum(x, opposite)
	case discrete:
		finite, err := d.atoms(runOf(x, y))
		if err != nil {
			return nil, err
		}
		return Sum(x, finite.divided(-1))
	}
	return Sum(x, &negated{y})
}

// SumOf returns the distribution of the sum of n independent, identically distributed (i.i.d.) draws.
//
// It is a named one for the normal, Cauchy, exponential, gamma and most counting families. For other discrete
// distributions it is a [*Finite] by repeated convolution, in time about linear in n for evenly spaced values:
// ten million dice take seconds. For the rest it is as for [Sum], in time like log n; its draws are by inversion
// once n is in the hundreds.
func SumOf(law Law, n int) (Law, error) {
	if err := cmp.Or(checkLaw(law), checkCount("n", n, 1)); err != nil {
		return nil, err
	}
	run, m := runOf(law), memberOf(law)
	switch {
	case n == 1:
		return withRun(law, nil), nil
	case m.kind != 0:
		return m.times(float64(n)).law()
	case n == 2:
		return Sum(law, law)
	}
	total, err := repeatTerm(run, withRun(law, nil), n)
	return released(run, total, err)
}

// MeanOf returns the distribution of the sample mean of n independent draws, as [SumOf] does.
// The mean of counts is a [*Finite], so it may spread over at most 2²⁴ values.
func MeanOf(law Law, n int) (Law, error) {
	total, err := SumOf(law, n)
	if err != nil || n == 1 {
		return total, err
	}
	run, times := runOf(law), float64(n)
	switch d := total.(type) {
	case *Normal:
		return asLaw(NewNormal(law.Mean(), d.sigma/times))
	case *Gamma:
		return asLaw(NewGamma(d.shape, d.rate*times))
	case *Cauchy: // Averaging does not narrow it.
		return law, nil
	case discrete:
		finite, err := d.atoms(run)
		if err != nil {
			return nil, err
		}
		return released(run, finite.divided(times), nil)
	}
	return ShiftScale(total, 0, 1/times)
}

// member places a distribution in a family that is closed under sums.
type member struct {
	kind         int     // 0 if there is none
	shared       float64 // what two distributions must have in common
	size, spread float64 // what adds
}

const (
	normalKind = iota + 1
	cauchyKind
	gammaKind
	poissonKind
	binomialKind
	pascalKind
)

func memberOf(law Law) member {
	switch d := law.(type) {
	case *Normal:
		return member{normalKind, 0, d.mu, d.sigma}
	case *Cauchy:
		return member{cauchyKind, 0, d.location, d.scale}
	case *Exponential:
		return member{gammaKind, d.rate, 1, 0}
	case *Gamma:
		return member{gammaKind, d.rate, d.shape, 0}
	case *ChiSquared:
		return member{gammaKind, d.rate, d.shape, 0}
	case *Poisson:
		return member{poissonKind, 0, d.mean, 0}
	case *Bernoulli:
		return member{binomialKind, d.p, 1, 0}
	case *Binomial:
		return member{binomialKind, d.coins.p, d.coins.n, 0}
	case *Geometric:
		return member{pascalKind, d.trials.p, 1, 0}
	case *Pascal:
		return member{pascalKind, d.trials.p, d.trials.k, 0}
	}
	return member{}
}

// plus returns the member for the sum of two, if they are of one family.
func (m member) plus(other member) (sum member, closed bool) {
	if m.kind == normalKind {
		other.spread = math.Hypot(m.spread, other.spread)
	} else {
		other.spread += m.spread
	}
	other.size += m.size
	return other, m.kind != 0 && m.kind == other.kind && m.shared == other.shared
}

// times returns the member for the sum of n draws.
func (m member) times(n float64) member {
	if m.kind == normalKind {
		return member{m.kind, m.shared, m.size * n, m.spread * math.Sqrt(n)}
	}
	return member{m.kind, m.shared, m.size * n, m.spread * n}
}

func (m member) law() (Law, error) {
	if m.kind >= binomialKind && m.size > min(1<<53, math.MaxInt) {
		return nil, fail.TooLarge("the sum has %v trials or successes; the limit is 2⁵³ or the largest int", m.size)
	}
	switch m.kind {
	case normalKind:
		return asLaw(NewNormal(m.size, m.spread))
	case cauchyKind:
		return asLaw(NewCauchy(m.size, m.spread))
	case gammaKind:
		return asLaw(NewGamma(m.size, m.shared))
	case poissonKind:
		return asLaw(NewPoisson(m.size))
	case binomialKind:
		return asLaw(NewBinomial(int(m.size), m.shared))
	}
	return asLaw(NewPascal(int(m.size), m.shared))
}
