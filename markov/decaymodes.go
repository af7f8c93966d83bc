package markov

import (
	"cmp"
	"math"
	"math/cmplx"
	"slices"

	"github.com/stochastic/stochastic/internal/chains"
	"github.com/stochastic/stochastic/internal/eigen"
	"github.com/stochastic/stochastic/internal/vec"
)

// Eigenvectors returns what [Continuous.Eigenvalues] does, with a left and a right eigenvector of the generator for
// each, normalised as in [Chain.Eigenvectors]. A distribution p at time 0 becomes
// Σₖ exp(values[k]·t)·(p·right[k])·left[k] at time t, apart from the modes that are left out.
//
// The slow modes of an irreducible chain are resolved even beside rates that are 1e15 times as large. Those of a
// reducible one are resolved up to a ratio of 1e9, past which the error wraps [stochastic.ErrNoConvergence].
// The costs and the other errors are those of Chain.Eigenvectors.
func (c *Continuous) Eigenvectors(count int) (values []complex128, left, right [][]complex128, err error) {
	if err := cmp.Or(c.scaled().checkCount(count), checkTable(4*count, c.States())); err != nil {
		return nil, nil, nil, err
	}
	values, err = c.Eigenvalues(count)
	if err != nil {
		return nil, nil, nil, err
	}
	ticks, err := c.uniformized()
	if err != nil {
		return nil, nil, nil, err
	}
	losses := make([]complex128, count)
	for k, value := range values {
		losses[k] = -value * complex(c.unit/2, 0)
	}
	_, left, right, err = ticks.eigenvectors(func(b *block) ([]mode, error) { return b.decayModes(losses) })
	if err != nil {
		return nil, nil, nil, err
	}
	return values, left, right, nil
}

// decayModes returns the modes of a uniformised block that have some values of 1 − λ, the nearest to 0 first.
//
// Rounding errs in the vector for a value z by about ε/|z| if it comes from the matrix, and by ε|z/z₁| if it comes
// from the inverse, where z₁ is the least that is not 0. So the inverse serves up to √|z₁|,
// and as far beyond as it keeps eleven digits.
func (b *block) decayModes(losses []complex128) ([]mode, error) {
	count, slow := len(losses), 0
	if k := slices.IndexFunc(losses, func(z complex128) bool { return z != 0 }); k >= 0 {
		least := cmplx.Abs(losses[k])
		if b.known == nil && least < 1e-9 {
			return nil, fail.NoConvergence("the slowest mode of this reducible chain is over 1e9 times slower than " +
				"its fastest jump, so its eigenvectors cannot be resolved: Evolve needs none")
		}
		if b.known != nil && (least < 1e-5 || b.isFew(count) && b.inverseWork(1) < longWork) {
			for slow < count && cmplx.Abs(losses[slow]) < max(math.Sqrt(least), 1e5*least) {
				slow++
			}
		}
	}
	if b.symmetric {
		return b.symmetricDecayModes(losses, slow)
	}
	values := make([]complex128, count)
	for k, loss := range losses {
		values[k] = 1 - loss
	}
	var sides [2][][]complex128
	for s, side := range [...]chains.Side{chains.Left, chains.Right} {
		sides[s] = make([][]complex128, count)
		if slow < count {
			var err error
			sides[s], err = b.vectors(side, values)
			if err != nil {
				return nil, err
			}
		}
		if slow > 0 && copy(sides[s], b.vectorsByInverse(side, losses[:slow])) == 0 {
			return nil, b.unresolved(count)
		}
	}
	return b.biorthogonal(values, sides[0], sides[1])
}

// symmetricDecayModes takes so many slow modes from the inverse, and the rest from the matrix.
func (b *block) symmetricDecayModes(losses []complex128, slow int) (modes []mode, err error) {
	modes = make([]mode, len(losses))
	if slow < len(losses) {
		modes, err = b.symmetricModes(len(losses))
	}
	if slow == 0 || err != nil {
		return modes, err
	}
	var pairs []eigen.Pair
	if inverse := b.inverse(1); inverse != nil {
		pairs = b.leading(inverse, slow, 0, inverseProducts+8*slow)
	}
	if pairs == nil {
		return nil, b.unresolved(len(losses))
	}
	for k, p := range pairs {
		modes[k] = mode{1 - losses[k], complexOf(p.Vector), complexOf(p.Vector)}
	}
	return modes, nil
}

// vectorsByInverse returns the eigenvectors of a closed block for at least two values of 1 − λ, or nil.
// The first, for 0, means nothing.
func (b *block) vectorsByInverse(side chains.Side, losses []complex128) [][]complex128 {
	inverse, least := b.inverseOn(side, 1), cmplx.Abs(losses[1])
	if inverse == nil {
		return nil
	}
	op := func(dst, x []float64) {
		inverse(dst, x)
		vec.Scale(least, dst)
	}
	values := make([]complex128, len(losses))
	for k := 1; k < len(losses); k++ {
		values[k] = complex(least, 0) / losses[k]
	}
	return b.searchVectors(op, 0, values, inverseProducts)
}
