package markov

import (
	"cmp"
	"math"
	"math/cmplx"
	"slices"

	"github.com/stochastic/stochastic/internal/chains"
	"github.com/stochastic/stochastic/internal/eigen"
)

// SpectralGap returns 1 less the second largest modulus of an eigenvalue. The distance from
// the stationary distribution shrinks in the end by a factor of 1 − gap a step. The gap is 0 if the
// chain has several closed classes or a periodic one, and 1 if it has one state.
//
// It iterates on the sparse or dense matrix, and keeps its relative accuracy for a gap of
// 1e-18 too. The relative error is usually below 1e-9. If it may be above 1e-5, the best
// value comes with an error wrapping [stochastic.ErrNoConvergence]. That happens when rounding the
// matrix would already move the eigenvalues, as for a shift register, and when a class of over 8192
// states is not reversible and has dozens whose modulus is nearly the largest. Finding that out can take a minute.
func (c *Chain) SpectralGap() (float64, error) {
	if err := cmp.Or(c.classify(), c.checkLeft(nil)); err != nil {
		return 0, err
	}
	if closed, err := c.onlyClosedClass(); err != nil || c.structure().period[closed] > 1 {
		return 0, c.run.Err() // Several closed classes have a gap of 0.
	}
	least, lowest := 1.0, 1.0 // of the gaps, and of what they could be
	err := c.eachBlock(func(b *block) error {
		g := b.gap()
		least, lowest = min(least, g.value), min(lowest, g.value-g.err)
		return nil
	})
	if err != nil {
		return 0, err
	}
	if !(estimate{least, least - lowest}).within(sure) {
		return max(least, 0), fail.NoConvergence("the spectral gap is %.6g, but may be off by %.1e",
			least, least-lowest)
	}
	return least, nil
}

// RelaxationTime returns 1 over [Chain.SpectralGap], in steps. It is +Inf for a chain that never mixes.
func (c *Chain) RelaxationTime() (float64, error) {
	gap, err := c.SpectralGap()
	return 1 / gap, err
}

// estimate is a gap with a bound on its error.
type estimate struct{ value, err float64 }

func (e estimate) within(tolerance float64) bool { return e.value > 0 && e.err <= tolerance*e.value }

// or returns the more precise of two estimates.
func (e estimate) or(other estimate) estimate {
	if other.err < e.err || math.IsNaN(e.value+e.err) {
		return other
	}
	return e
}

var unknown = estimate{0, math.Inf(1)}

// The relative errors that a method aims for, at which no slower one is tried, and past which the caller is warned.
const precise, fair, sure = 1e-9, 1e-7, 1e-5

// narrow is the gap below which an inverse parts the leading eigenvalues far better than the matrix does.
const narrow = 0.01

// gap returns the gap of the block.
func (b *block) gap() estimate {
	n := b.p.N
	if n == 1 && b.exit[0] == 0 {
		return estimate{1, 0}
	} else if n == 1 {
		return estimate{b.exit[0], 0}
	}
	best := unknown
	keep := func(g estimate) bool {
		best = best.or(g)
		return best.within(fair)
	}
	isReal := b.symmetric || b.known == nil // for an open block, by Perron's theorem
	canSquare := !isReal && (b.p.IsDense() || n <= chains.MaxDense/4)
	quick := float64(min(n, budget(b.p, quickWork))) * productWork(b.p)
	isNarrow := func(g estimate) bool { return g != unknown && g.value < narrow }
	// The inverse of 1 − P serves unless an eigenvalue near −1 may be the largest.
	power := func(g estimate) int {
		if b.known == nil || b.symmetric && g.value < b.negativeGap() {
			return 1
		}
		return 2
	}
	// Lanczos's method bounds the gap from above at every step, so it can give way early.
	givesWay := func(g estimate) bool { return isNarrow(g) && b.inverseWork(power(g)) < quick }
	// The costs choose only the order. Each result has its own error bound, whichever method gave it.
	b.cheapestFirst(strategy{
		func() float64 { return quick },
		func() bool { return keep(b.gapOfPower(b.scaled, 0, quickWork, givesWay)) },
	}, strategy{
		func() float64 { return costIf(!b.symmetric && b.p.IsDense(), float64(longKrylov(n))*productWork(b.p)) },
		func() bool { return keep(b.gapOfLongKrylov()) },
	}, strategy{ // A few products, and the small eigenproblems that follow each.
		func() float64 { return costIf(canSquare, 4*b.cubeWork()+1e6) },
		func() bool { return keep(b.gapBySquaring()) },
	}, strategy{
		func() float64 {
			if isReal && isNarrow(best) {
				return b.inverseWork(power(best))
			}
			return costIf(isNarrow(best), boundProducts*productWork(b.p))
		},
		func() bool { return keep(b.gapByInverse(power(best), isReal)) },
	}, strategy{
		func() float64 { return costIf(best.err > 1e-12 && !canSquare, lastResort) },
		func() bool { return keep(b.gapOfPower(b.scaled, 0, longWork, nil)) },
	}, strategy{
		func() float64 {
			fits := canSquare || !isReal && isNarrow(best) && n <= chains.MaxDense
			return costIf(fits && !best.within(sure), lastResort)
		},
		func() bool { return keep(b.gapOfSpectrum()) },
	})
	return best
}

// gapOfSpectrum returns the gap of a closed block from all its eigenvalues. No iteration can single out the
// largest when many have one modulus, as those of a lifted walk do.
func (b *block) gapOfSpectrum() estimate {
	// A value that moves by less than the tolerance under so much more noise is moved by less than this by rounding.
	const accuracy = 1e-10
	rounding := math.Sqrt(float64(b.p.N)) * 0x1p-52
	values, ok := eigen.All(b.run, b.scaled.Dense(b.run), rounding*eigen.Tolerance/accuracy)
	if !ok {
		return unknown
	}
	sortSpectrum(b.run, values, func(v eigen.Value) complex128 { return v.Z })
	gap := 1 - cmplx.Abs(values[1].Z)
	isDoubtful := func(v eigen.Value) bool { return !v.Reliable && 1-cmplx.Abs(v.Z) < 2*gap }
	if slices.ContainsFunc(values[1:], isDoubtful) {
		return unknown
	}
	return estimate{gap, accuracy}
}

// gapOfPower returns the gap, from the scaled matrix after so many squarings. A symmetric
// block stops early if givesWay, which may be nil, says so.
func (b *block) gapOfPower(scaled *chains.Rates, squarings int, work float64, givesWay func(estimate) bool) estimate {
	gap := func(lead eigen.Leading) estimate { return gapOfLeading(lead, squarings) }
	enough := func(lead eigen.Leading) bool {
		return gap(lead).within(precise) || b.symmetric && givesWay != nil && givesWay(gap(lead))
	}
	if b.symmetric {
		return gap(eigen.Lanczos(b.run, b.operator(scaled), scaled.N, b.known, budget(scaled, work), enough))
	}
	return gap(eigen.NewSearch(b.run, scaled.N, b.known).Next(b.operator(scaled), 1, budget(scaled, work), enough))
}

// gapOfLeading returns the gap, from the leading eigenvalue after so many squarings.
func gapOfLeading(lead eigen.Leading, squarings int) estimate {
	root := func(modulus float64) float64 { return -math.Expm1(math.Ldexp(math.Log(modulus), -squarings)) }
	return estimate{root(lead.Modulus), root(lead.Modulus) - root(lead.Modulus+lead.Error)}
}

// longKrylov returns the steps of Arnoldi's method that part the outermost of n eigenvalues which fill a disc, as
// those of a random matrix do. After m steps the residual is about exp(−m²/4n), and here that is e⁻¹⁶.
func longKrylov(n int) int { return int(8 * math.Sqrt(float64(n))) }

// gapOfLongKrylov returns the gap of a dense block, for which the products cost far more than a long basis.
func (b *block) gapOfLongKrylov() estimate {
	s := eigen.NewSearch(b.run, b.p.N, b.known)
	s.Steps = longKrylov(b.p.N)
	enough := func(lead eigen.Leading) bool { return gapOfLeading(lead, 0).within(precise) }
	return gapOfLeading(s.Next(b.operator(b.scaled), 1, 0, enough), 0)
}

// gapBySquaring squares a closed block until its gap is wide.
func (b *block) gapBySquaring() estimate {
	p, best := b.p, unknown
	for squarings, more := 0, 1; squarings < 1000 && b.run.Live(); {
		for k := 0; k < more && b.run.Live(); k++ {
			p = p.Squared(b.run)
		}
		squarings += more
		g := b.gapOfPower(b.rescale(p), squarings, 0, nil)
		best = best.or(g)
		// The power's eigenvalue is about exp(−decay), which must not sink into the rounding errors.
		decay := math.Ldexp(max(g.value, 0)+g.err, squarings)
		if best.within(precise) || !(math.Ldexp(-math.Log1p(-g.value), squarings) < 5) {
			break
		}
		more = max(1, int(-math.Log2(min(1, decay+1e-15)))-1)
	}
	return best
}
