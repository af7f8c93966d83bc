package markov

import (
	"cmp"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/stochastic/stochastic/internal/matrix"
)

// block is the transitions within one class. The chain's eigenvalues are those of its blocks.
//
// Scaling entry (i, j) by √(πᵢ/πⱼ) keeps the eigenvalues and makes a reversible block
// symmetric. Without it, those of a chain with a drift are lost to rounding.
type block struct {
	p         *matrix.Rates
	exit      []float64
	weights   []matrix.Wide // π, of the block with its exits taken away
	root      []float64     // √π
	known     []float64     // the eigenvector for 1, which is root, or nil if the class is open
	symmetric bool
	period    int
	scaled    *matrix.Rates
}

// eachBlock calls do on the block of each class. A class of one state gets no scaling.
func (c *Chain) eachBlock(do func(*block) error) (first error) {
	scratch := make([]int32, c.p.N)
	for _, class := range c.Classes() {
		b := &block{period: class.Period}
		if b.p, b.exit = c.p.Restrict(class.States, scratch); b.p.N > 1 {
			if err := b.scale(c, class.Closed); err != nil {
				return err
			}
		}
		first = cmp.Or(first, do(b))
	}
	return first
}

func (b *block) scale(c *Chain, closed bool) (err error) {
	b.weights = matrix.Balance(b.p, 1)
	if b.symmetric = b.weights != nil; !b.symmetric {
		var law []float64
		if b.p == c.p {
			law, err = c.law()
		} else if law, err = matrix.Stationary(b.p); err != nil {
			err = fail.Wrap(err)
		}
		if err != nil {
			return err
		}
		if b.weights, err = matrix.Weights(b.p, law); err != nil {
			return fail.Wrap(err)
		}
	}
	b.root = matrix.Shares(b.weights)
	for i, p := range b.root {
		b.root[i] = max(math.Sqrt(p), leastRoot)
	}
	if b.scaled = b.rescale(b.p); closed {
		b.known = b.root
	}
	return nil
}

const leastRoot = 1e-140

// rescale applies the block's scaling to its matrix or to a power of it.
func (b *block) rescale(p *matrix.Rates) *matrix.Rates {
	if floats.Min(b.root) > leastRoot {
		return p.Similar(b.root)
	}
	return p.Map(func(i, j int, prob float64) float64 {
		return math.Sqrt(prob) * math.Sqrt(matrix.NewWide(prob).Mul(b.weights[i]).Div(b.weights[j]).Float())
	})
}

// Budgets for an iteration, in multiplications.
const quickWork, longWork, eliminationWork = 2e7, 3e10, 1e12

// budget returns how many products with p so much work pays for.
func budget(p *matrix.Rates, work float64) int {
	cost := float64(len(p.Val) + 8*p.N)
	return int(max(200, min(2000, 2e9/cost)) + min(work/cost, float64(p.N)*work/1e6))
}

// inverse returns the scaled inverse of 1 − P^q, or nil if that takes too long. It brings out the
// eigenvalues near the q-th roots of 1, and gives their distances from these to a relative accuracy.
func (b *block) inverse(q int) matrix.Operator {
	// A chain that moves on to the next of q copies at each step is back on the first after q.
	n, pinned := b.p.N, -1
	if b.known != nil {
		pinned = floats.MaxIdx(b.root)
	}
	if checkSize(q*n, float64(q*len(b.p.Val))) != nil {
		return nil
	}
	copies := matrix.Collect(q*n+1, func(add func(i, j int, p float64)) {
		for k := range q {
			b.p.Each(func(i, j int, p float64) { add(k*n+i, (k+1)%q*n+j, p) })
			for i, p := range b.exit {
				add(k*n+i, q*n, p)
			}
		}
	})
	solve := matrix.NewSystem(copies, func(i int) bool { return i == pinned || i == q*n }).Inverse(matrix.Left, eliminationWork)
	if solve == nil {
		return nil
	}
	project := func(x []float64) {
		if b.known != nil {
			floats.AddScaled(x, -matrix.Dot(x, b.known), b.known)
		}
	}
	mass := make([]float64, copies.N)
	return func(dst, x []float64) {
		copy(dst, x)
		project(dst)
		clear(mass)
		if floats.MulTo(mass[:n], dst, b.root); pinned >= 0 {
			mass[pinned] = 0
		}
		solve(mass)
		project(floats.DivTo(dst, mass[:n], b.root))
	}
}

// Eigenvalues returns the count eigenvalues of largest modulus, largest first, repeated ones
// included. The first is 1, and among equal moduli the larger real part comes first; but if
// count cuts through such a group, any of its members may be left out.
//
// A few come from an iteration on the sparse or dense matrix. More than a tenth of a class's
// take time proportional to its states³, and an error wrapping [stochastic.ErrTooLarge] past
// 8192. Their error is absolute: about 1e-11 for a reversible chain, and that times their
// condition numbers for any other. For the distance from 1, use [Chain.SpectralGap].
func (c *Chain) Eigenvalues(count int) ([]complex128, error) {
	if err := c.check(); err != nil {
		return nil, err
	}
	if count < 1 || count > c.p.N {
		return nil, fail.Invalid("count is %d; need 1 to %d, the number of states", count, c.p.N)
	}
	var all []complex128
	err := c.eachBlock(func(b *block) error {
		values, err := b.eigenvalues(min(count, b.p.N))
		if b.known != nil && err == nil {
			slices.SortFunc(values, func(x, y complex128) int { return cmp.Compare(cmplx.Abs(x-1), cmplx.Abs(y-1)) })
			values[0] = 1
		}
		all = append(all, values...)
		return err
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(all, func(x, y complex128) int { return cmp.Compare(cmplx.Abs(y), cmplx.Abs(x)) })
	for from, to := 0, 0; from < count; from = to {
		for to < len(all) && cmplx.Abs(all[from])-cmplx.Abs(all[to]) <= 1e-13 {
			to++
		}
		slices.SortFunc(all[from:to], func(x, y complex128) int {
			return cmp.Or(cmp.Compare(real(y), real(x)), cmp.Compare(imag(y), imag(x)))
		})
	}
	return slices.Clone(all[:count]), nil
}

// eigenvalues returns at least the count largest.
func (b *block) eigenvalues(count int) ([]complex128, error) {
	n := b.p.N
	if n == 1 {
		return []complex128{complex(b.p.At(0, 0), 0)}, nil
	}
	if n > 100 && count <= n/10 {
		if err := checkTable(2*count, n); err != nil {
			return nil, err
		}
		values := b.search(b.scaled.Advance, 1, count, budget(b.p, quickWork))
		if values == nil && b.symmetric {
			values = b.searchInverse(count)
		}
		if values == nil && n > 600 {
			values = b.search(b.scaled.Advance, 1, count, budget(b.p, longWork/4))
		}
		if values != nil {
			return values, nil
		}
		if n > matrix.MaxDense/4 {
			return nil, fail.NoConvergence("the %d largest eigenvalues of a class of %d states lie too close to the next", count, n)
		}
	}
	if n > matrix.MaxDense {
		return nil, fail.TooLarge("%d eigenvalues of a class of %d states need a dense matrix, whose limit is %d states", count, n, matrix.MaxDense)
	}
	var general mat.Eigen
	var symmetric mat.EigenSym
	switch a := b.scaled.Dense(); {
	case b.symmetric && symmetric.Factorize(mat.NewSymDense(n, a.Data), false):
		values := make([]complex128, n)
		for i, x := range symmetric.Values(nil) {
			values[i] = complex(x, 0)
		}
		return values, nil
	case general.Factorize(a.Gonum(), mat.EigenNone):
		return general.Values(nil), nil
	}
	return nil, fail.NoConvergence("the QR iteration failed on a class of %d states", n)
}

// searchInverse is search for a symmetric block that mixes slowly. If its period is 2, the eigenvalues come in pairs ±λ.
func (b *block) searchInverse(count int) []complex128 {
	inverse := b.inverse(2 / b.period)
	if inverse == nil {
		return nil
	}
	values := b.search(inverse, 0, (count+b.period-1)/b.period, 600)
	for _, value := range values[:len(values)*(b.period-1)] {
		values = append(values, complex(-real(value), 0))
	}
	return values
}

// accurate returns the test for an eigenvalue of an operator with the given norm.
func accurate(norm float64) func(matrix.Leading) bool {
	return func(lead matrix.Leading) bool { return lead.Error <= 1e-11*max(norm, lead.Modulus) }
}

// search returns the block's eigenvalues for the count leading vectors of op, or nil if they are not found.
func (b *block) search(op matrix.Operator, norm float64, count, budget int) []complex128 {
	s := matrix.NewSearch(b.p.N, b.known)
	for s.Found() < count {
		if lead := s.Next(op, norm, budget, accurate(norm)); !lead.Converged || !(lead.Error <= 1e-6*max(norm, lead.Modulus)) {
			return nil
		}
	}
	values, residual := s.Eigenvalues(b.scaled.Advance)
	if !(residual < 1e-8) {
		return nil
	}
	for i, value := range values {
		if b.symmetric {
			values[i] = complex(real(value), 0)
		}
	}
	return values
}
