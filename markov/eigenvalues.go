package markov

import (
	"cmp"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic/internal/chains"
	"github.com/stochastic/stochastic/internal/dense"
	"github.com/stochastic/stochastic/internal/eigen"
	"github.com/stochastic/stochastic/internal/watch"
)

// Eigenvalues returns the count eigenvalues of largest modulus, largest first, repeated ones
// included. The first is 1, and among equal moduli the larger real part comes first; but if
// count cuts through such a group, any of its members may be left out.
//
// A few come from an iteration on the sparse or dense matrix. More than a tenth of a class's
// take time proportional to its states³, and an error wrapping [stochastic.ErrTooLarge] past
// 8192. Their error is absolute: about 1e-11 for a reversible chain, and that times their
// condition numbers for any other. For the distance from 1, use [Chain.SpectralGap].
//
// Rounding alone moves the eigenvalues of a defective chain, such as a shift register, by as much as 0.1. If
// one may be off by more than 1e-6, the best values come with an error wrapping [stochastic.ErrNoConvergence].
func (c *Chain) Eigenvalues(count int) ([]complex128, error) {
	if err := c.checkCount(count); err != nil {
		return nil, err
	}
	var all []eigen.Value
	err := c.eachBlock(func(b *block) error {
		values, err := b.eigenvalues(min(count, b.p.N))
		all = append(all, values...)
		return err
	})
	if err != nil {
		return nil, err
	}
	sortSpectrum(c.run, all, func(v eigen.Value) complex128 { return v.Z })
	return reliableValues(c.run, all[:count])
}

// checkCount checks a number of eigenvalues.
func (c *Chain) checkCount(count int) error {
	if c.States() > 0 && (count < 1 || count > c.p.N) {
		return fail.Invalid("count is %d; need 1 to %d, the number of states", count, c.p.N)
	}
	return c.check()
}

// sortSpectrum puts eigenvalues in the order of [Chain.Eigenvalues].
func sortSpectrum[T any](run *watch.Run, all []T, value func(T) complex128) {
	modulus := func(x T) float64 { return cmplx.Abs(value(x)) }
	sortFunc(run, all, func(x, y T) int { return cmp.Compare(modulus(y), modulus(x)) })
	for from, to := 0, 0; from < len(all) && run.Live(); from = to {
		for to < len(all) && modulus(all[from])-modulus(all[to]) <= 1e-13 {
			to++
		}
		sortFunc(run, all[from:to], func(x, y T) int {
			a, b := value(x), value(y)
			return cmp.Or(cmp.Compare(real(b), real(a)), cmp.Compare(imag(b), imag(a)))
		})
	}
}

// reliableValues returns the numbers, with an error if one is not reliable.
func reliableValues(run *watch.Run, all []eigen.Value) (values []complex128, err error) {
	for k, v := range all {
		values = append(values, v.Z)
		if !v.Reliable && err == nil {
			err = fail.NoConvergence("only the first %d eigenvalues are sure: the chain is defective or nearly so, "+
				"and rounding may have moved the next, %.6g, far from its true value", k, v.Z)
		}
	}
	return unlessStopped(run, values, err)
}

// eigenvalues returns at least the count largest. The first of a closed block is 1.
func (b *block) eigenvalues(count int) ([]eigen.Value, error) {
	if b.p.N == 1 {
		return []eigen.Value{{Z: complex(b.p.At(0, 0), 0), Reliable: true}}, nil
	}
	var values []eigen.Value
	var err error
	if b.symmetric {
		var pairs []eigen.Pair
		pairs, err = b.pairs(count, false)
		for _, p := range pairs {
			values = append(values, eigen.Value{Z: complex(p.Value, 0), Reliable: true})
		}
	} else {
		values, err = b.generalValues(count)
	}
	if b.known != nil && err == nil {
		slices.SortFunc(values, func(x, y eigen.Value) int { return cmp.Compare(cmplx.Abs(x.Z-1), cmplx.Abs(y.Z-1)) })
		values[0] = eigen.Value{Z: 1, Reliable: true}
	}
	return values, err
}

// isFew reports whether an iteration suits so many eigenvalues.
func (b *block) isFew(count int) bool {
	return b.p.N > 100 && count <= b.p.N/10 && checkTable(2*count, b.p.N) == nil
}

// denseCost returns the work of all eigenvalues, which is that of so many products, or +Inf if it is
// out of proportion to a few.
func (b *block) denseCost(count int, products float64) float64 {
	fits := b.p.N <= chains.MaxDense/4 || b.p.N <= chains.MaxDense && (b.p.IsDense() || !b.isFew(count))
	return costIf(fits, products*b.cubeWork())
}

// unresolved returns the error for so many eigenvalues that no strategy found.
func (b *block) unresolved(count int) error {
	switch n := b.p.N; {
	case !b.run.Live():
		return b.run.Err()
	case b.isFew(count):
		return fail.NoConvergence("the %d largest eigenvalues of a class of %d states lie too close to the next, "+
			"or are defective", count, n)
	case n > chains.MaxDense:
		return fail.TooLarge("%d eigenvalues of a class of %d states need a dense matrix, "+
			"whose limit is %d states", count, n, chains.MaxDense)
	default:
		return fail.NoConvergence("the QR iteration failed on a class of %d states", n)
	}
}

// generalValues is eigenvalues for a block that is not symmetric.
func (b *block) generalValues(count int) (values []eigen.Value, err error) {
	few, op := b.isFew(count), b.operator(b.scaled)
	iterate := func(work float64) func() bool {
		return func() bool {
			_, values = b.search(op, 1, count, budget(b.p, work))
			return values != nil
		}
	}
	done := b.cheapestFirst(strategy{
		func() float64 { return costIf(few, float64(count*quickProducts)*productWork(b.p)) },
		iterate(quickWork),
	}, strategy{
		func() float64 {
			cost := float64(count*quickProducts+boundProducts) * productWork(b.p)
			return costIf(few && count > 1 && b.known != nil && !b.p.IsDense(), min(cost, longWork/5))
		},
		func() bool {
			values = b.valuesByInverse(count)
			return values != nil
		},
	}, strategy{
		func() float64 { return costIf(few, longWork/4) },
		iterate(longWork / 4),
	}, strategy{
		func() float64 { return b.denseCost(count, 20) },
		func() (ok bool) {
			values, ok = eigen.All(b.run, b.scaled.Dense(b.run), 0)
			return ok
		},
	})
	if !done {
		return nil, b.unresolved(count)
	}
	return values, nil
}

// quickProducts is about what an iteration takes for an eigenvalue that stands apart.
const quickProducts = 200

// inverseProducts is what an iteration on an inverse may take. Those that converge at all take far fewer.
const inverseProducts = 600

// accurate returns the test for an eigenvalue of an operator with the given norm.
func accurate(norm float64) func(eigen.Leading) bool {
	return func(lead eigen.Leading) bool { return lead.Error <= 1e-11*max(norm, lead.Modulus) }
}

// search finds at least the count leading eigenvalues of op, with the known one. It returns none unless all are
// reliable.
func (b *block) search(op eigen.Operator, norm float64, count, budget int) (*eigen.Search, []eigen.Value) {
	s := eigen.NewSearch(b.run, b.p.N, b.known)
	for s.Found() < count {
		lead := s.Next(op, norm, budget, accurate(norm))
		if !lead.Converged || !(lead.Error <= eigen.Tolerance*max(norm, lead.Modulus)) {
			return nil, nil
		}
	}
	values, _ := s.Eigenvalues(op)
	if slices.ContainsFunc(values, func(v eigen.Value) bool { return !v.Reliable }) {
		return nil, nil
	}
	return s, values
}

// pairs returns at least the count leading eigenpairs of a symmetric block. They may lack vectors unless asked.
func (b *block) pairs(count int, vectors bool) (pairs []eigen.Pair, err error) {
	n, few, op := b.p.N, b.isFew(count), b.operator(b.scaled)
	if b.known != nil && count == 1 {
		return b.withKnown(nil), nil
	}
	iterate := func(products int) func() bool {
		return func() bool {
			pairs = b.leading(op, count, 1, products)
			return pairs != nil
		}
	}
	quick, slow := budget(b.p, quickWork)+8*count, false
	if few { // A few steps show whether the gap is narrow.
		isNarrow := func(lead eigen.Leading) bool { return lead.Modulus > 1-narrow }
		slow = isNarrow(eigen.Lanczos(b.run, op, n, b.known, 24, isNarrow))
	}
	invert := func(q int, applies bool) strategy {
		return strategy{
			func() float64 {
				if !slow || !applies {
					return math.Inf(1)
				}
				return b.inverseWork(q)
			},
			func() bool {
				pairs = b.pairsByInverse(q, count)
				return pairs != nil
			},
		}
	}
	direct := b.period == 2 || b.negativeGap() > narrow
	// Each step of the iteration also passes over its basis.
	step := productWork(b.p) + float64(n)*float64(2*count+20)
	done := b.cheapestFirst(strategy{
		func() float64 { return costIf(few, float64(min(quick, n/2))*step) },
		iterate(quick),
	}, invert(1, direct), invert(2, !direct), strategy{
		func() float64 { return costIf(few, lastResort) },
		iterate(quick + int(longWork/step)),
	}, strategy{
		func() float64 { return b.denseCost(count, 4) },
		func() bool {
			pairs = b.allPairs(vectors)
			return pairs != nil
		},
	})
	if !done {
		return nil, b.unresolved(count)
	}
	return pairs, nil
}

// withKnown puts the eigenpair of 1 first, if the block is closed.
func (b *block) withKnown(pairs []eigen.Pair) []eigen.Pair {
	if b.known == nil {
		return pairs
	}
	return append([]eigen.Pair{{Value: 1, Vector: b.known}}, pairs...)
}

// leading returns the count leading eigenpairs of a symmetric operator, or nil. The known one has the value 1.
func (b *block) leading(op eigen.Operator, count int, norm float64, products int) []eigen.Pair {
	count -= len(b.withKnown(nil))
	if count == 0 {
		return b.withKnown(nil)
	}
	if pairs := eigen.Symmetric(b.run, op, b.p.N, b.known, count, norm, products); pairs != nil {
		return b.withKnown(pairs)
	}
	return nil
}

// pairsByInverse is pairs by the inverse of 1 − P^q, or nil. If the period is 2, the eigenvalues come as ±λ.
func (b *block) pairsByInverse(q, count int) []eigen.Pair {
	inverse := b.inverse(q)
	if inverse == nil {
		return nil
	}
	pairs := b.leading(inverse, (count+b.period-1)/b.period, 0, inverseProducts+8*count)
	if pairs == nil {
		return nil
	}
	if found := pairs[len(b.withKnown(nil)):]; len(found) > 0 {
		refined, residual := eigen.Refine(b.run, b.operator(b.scaled), found)
		if !(residual < 1e-8) {
			return nil
		}
		for k := range found {
			found[k].Value = 1 - 1/found[k].Value
		}
		if q > 1 { // Only the matrix itself tells λ from −λ.
			copy(found, refined)
		}
	}
	if q == 1 && b.period == 1 && pairs[count-1].Value < 1-b.negativeGap() {
		return b.pairsByInverse(2, count) // A negative eigenvalue may be larger.
	}
	for _, p := range pairs[:len(pairs)*(b.period-1)] {
		mirrored := floats.MulTo(make([]float64, b.p.N), p.Vector, b.signs)
		pairs = append(pairs, eigen.Pair{Value: -p.Value, Vector: mirrored})
	}
	return pairs
}

// allPairs returns every eigenpair, or nil.
func (b *block) allPairs(vectors bool) (pairs []eigen.Pair) {
	a, solve := b.scaled.Dense(b.run), dense.Eigenvalues
	if vectors {
		solve = dense.Eigenvectors
	}
	if vectors && b.known != nil {
		// A shift of the known vector parts it from those whose eigenvalues round to 1.
		dense.MulAdd(b.run, a, dense.ColumnVector(b.known), dense.RowVector(b.known))
	}
	values, ok := solve(b.run, a)
	if !ok {
		return nil
	}
	for k, value := range slices.Backward(values[:len(values)-len(b.withKnown(nil))]) {
		pairs = append(pairs, eigen.Pair{Value: value, Vector: a.Row(k)})
	}
	return b.withKnown(pairs)
}
