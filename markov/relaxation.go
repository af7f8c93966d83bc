package markov

import (
	"cmp"
	"math"
	"math/cmplx"
	"slices"

	"github.com/stochastic/stochastic/internal/chains"
	"github.com/stochastic/stochastic/internal/eigen"
)

// Eigenvalues returns the count eigenvalues of the generator that lie nearest 0, nearest first, repeated ones
// included. Each closed class has one that is 0. A mode decays at the rate −Re λ, and turns at Im λ.
//
// Small ones keep a relative accuracy of about 1e-6 or better, even beside rates that are 1e15 times as large.
// The costs, the limits and the errors for a defective chain are those of [Chain.Eigenvalues].
func (c *Continuous) Eigenvalues(count int) ([]complex128, error) {
	if err := c.scaled().checkCount(count); err != nil {
		return nil, err
	}
	ticks, err := c.uniformized()
	if err != nil {
		return nil, err
	}
	var all []eigen.Value
	err = ticks.eachBlock(func(b *block) error {
		losses, err := b.losses(min(count, b.p.N))
		for _, v := range losses {
			all = append(all, eigen.Value{Z: complex(0-2*real(v.Z)/c.unit, 2*imag(v.Z)/c.unit), Reliable: v.Reliable})
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	sortFunc(ticks.run, all, nearerZero)
	return reliableValues(ticks.run, all[:count])
}

func nearerZero(x, y eigen.Value) int {
	return cmp.Or(cmp.Compare(cmplx.Abs(x.Z), cmplx.Abs(y.Z)), cmp.Compare(imag(y.Z), imag(x.Z)))
}

// SpectralGap returns the least decay rate −Re λ among the eigenvalues of the generator, other than the 0 of the
// stationary distribution. The distance from that shrinks in the end as exp(−gap·t), so 1/gap is the relaxation time.
// The gap is 0 if the chain has several closed classes, and +Inf if it has one state.
//
// Its accuracy and errors are those of [Chain.SpectralGap].
func (c *Continuous) SpectralGap() (float64, error) {
	ticks, err := c.uniformized()
	if err != nil {
		return 0, err
	}
	if err := cmp.Or(ticks.classify(), ticks.checkLeft(nil)); err != nil {
		return 0, err
	}
	if _, err := ticks.onlyClosedClass(); err != nil {
		return 0, ticks.run.Err()
	}
	least := math.Inf(1)
	err = ticks.eachBlock(func(b *block) error {
		decay, err := b.decay()
		least = min(least, 2*decay/c.unit)
		return err
	})
	return unlessStopped(ticks.run, least, err)
}

// decay returns the least 1 − Re λ of a uniformised block, apart from the 0 of a closed one.
func (b *block) decay() (float64, error) {
	n := b.p.N
	if n == 1 {
		return cmp.Or(b.exit[0], math.Inf(1)), nil
	}
	best := unknown
	keep := func(g estimate) bool {
		best = best.or(g)
		return best.within(fair)
	}
	if b.symmetric || b.known == nil { // The eigenvalue of largest modulus is real.
		keep(b.gap())
	} else if b.isFew(2) {
		iterate := func(work float64) func() bool { return func() bool { return keep(b.decayByModulus(work)) } }
		b.cheapestFirst(strategy{
			func() float64 { return float64(min(n, budget(b.p, quickWork))) * productWork(b.p) },
			iterate(quickWork),
		}, strategy{
			func() float64 { return boundProducts * productWork(b.p) },
			func() bool {
				return keep(b.leastByInverse(1, func(z complex128) float64 { return real(z) }, b.additive()))
			},
		}, strategy{
			func() float64 { return costIf(n > chains.MaxDense/4 && best == unknown, lastResort) },
			iterate(longWork / 4),
		})
	}
	if best.within(sure) {
		return best.value, nil
	}
	if n > chains.MaxDense/4 && (n > chains.MaxDense || !b.p.IsDense()) {
		return best.value, fail.NoConvergence("in a class of %d states, many modes decay at nearly the rate of "+
			"the slowest, or that is nearly defective, so the spectral gap may be far off", n)
	}
	losses, err := b.losses(n)
	if err != nil {
		return math.NaN(), err
	}
	byDecay := func(x, y eigen.Value) int { return cmp.Compare(real(x.Z), real(y.Z)) }
	slowest := slices.MinFunc(losses[len(b.withKnown(nil)):], byDecay)
	if !slowest.Reliable {
		return real(slowest.Z), fail.NoConvergence("the slowest eigenvalue is defective or nearly so, " +
			"and rounding may have moved the spectral gap far from its true value")
	}
	return real(slowest.Z), nil
}

// decayByModulus is decay for a closed block, from its eigenvalues of largest modulus. No other has a real
// part beyond the last modulus.
func (b *block) decayByModulus(work float64) estimate {
	const most = 16 // searches, which limits only the cost
	s, op, worst := eigen.NewSearch(b.run, b.p.N, b.known), b.operator(b.scaled), 0.0
	enough := func(lead eigen.Leading) bool { return gapOfLeading(lead, 0).within(precise) }
	for range most {
		lead := s.Next(op, 1, budget(b.p, work), enough)
		values, _ := s.Eigenvalues(op)
		if !lead.Converged || len(values) < 2 {
			break
		}
		slices.SortFunc(values, func(x, y eigen.Value) int { return cmp.Compare(real(y.Z), real(x.Z)) })
		worst = max(worst, lead.Error)
		if top := real(values[1].Z); top >= lead.Modulus-precise*(1-top) {
			return estimate{1 - top, worst + max(0, lead.Modulus-top)}
		}
	}
	return unknown
}

// losses returns at least the count values of 1 − λ that lie nearest 0, in that order, for a uniformised block.
func (b *block) losses(count int) ([]eigen.Value, error) {
	if b.p.N == 1 {
		return []eigen.Value{{Z: complex(b.exit[0], 0), Reliable: true}}, nil
	}
	if b.isFew(count) && (!b.symmetric || b.inverseWork(1) < longWork) {
		if losses := b.lossesByInverse(count); losses != nil {
			return losses, nil
		}
	}
	if !b.symmetric { // The largest moduli need not be those nearest 1.
		count = b.p.N
	}
	losses, err := b.eigenvalues(count)
	if err != nil {
		return nil, err
	}
	small := 0 // Subtraction leaves these fewer than six digits.
	for k := range losses {
		losses[k].Z = 1 - losses[k].Z
		if cmplx.Abs(losses[k].Z) < 1e-5 {
			small++
		}
	}
	slices.SortFunc(losses, nearerZero)
	if small > len(b.withKnown(nil)) {
		refined := b.lossesByInverse(small)
		if refined == nil {
			return nil, b.unresolved(count)
		}
		copy(losses, refined)
	}
	return losses, nil
}

// lossesByInverse is losses to a relative accuracy, or nil.
func (b *block) lossesByInverse(count int) (losses []eigen.Value) {
	inverse := b.inverse(1)
	if inverse == nil {
		return nil
	}
	if b.symmetric {
		for _, p := range b.leading(inverse, count, 0, inverseProducts+8*count) {
			losses = append(losses, eigen.Value{Z: complex(p.Value, 0), Reliable: true})
		}
	} else {
		_, losses = b.search(inverse, 0, count, inverseProducts)
		slices.SortFunc(losses, nearerZero) // The inverse takes the known vector to 0.
	}
	for k := range losses {
		losses[k].Z = 1 / losses[k].Z
		if k == 0 && b.known != nil {
			losses[k].Z = 0
		}
	}
	slices.SortFunc(losses, nearerZero)
	return losses
}
