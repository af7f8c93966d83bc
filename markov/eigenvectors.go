package markov

import (
	"cmp"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic/internal/chains"
	"github.com/stochastic/stochastic/internal/eigen"
	"github.com/stochastic/stochastic/internal/vec"
)

// Eigenvectors returns what [Chain.Eigenvalues] does, with a left and a right eigenvector for each:
//
//	left[k]·P = values[k]·left[k]    P·right[k] = values[k]·right[k]    Σᵢ left[k][i]·right[m][i] = 1 if k = m, else 0
//
// For an irreducible chain, left[0] is the stationary distribution π, right[0] is all 1, and Σᵢ πᵢ|right[k][i]|² = 1.
// For any other, the mean of |right[k][i]|² is 1. The entry of right[k] with the greatest term in that sum is
// positive. A reversible, irreducible chain has only real vectors, and left[k][i] = πᵢ·right[k][i].
//
// The cost and the errors are those of Eigenvalues; a reducible chain counts as one class. Each vector satisfies
// its equation to about 1e-8 of its largest entry. If one of the eigenvalues is defective, or too nearly so for
// that, it lacks eigenvectors, and the error wraps [stochastic.ErrNoConvergence].
func (c *Chain) Eigenvectors(count int) (values []complex128, left, right [][]complex128, err error) {
	if err := cmp.Or(c.checkCount(count), c.classify(), c.checkLeft(nil)); err != nil {
		return nil, nil, nil, err
	}
	if err := checkTable(4*count, c.p.N); err != nil {
		return nil, nil, nil, err
	}
	return c.eigenvectors(func(b *block) ([]mode, error) {
		if b.symmetric {
			return b.symmetricModes(count)
		}
		return b.generalModes(c, count)
	})
}

// eigenvectors finds some modes of the block that holds all the states, and undoes its scaling.
func (c *Chain) eigenvectors(
	find func(*block) ([]mode, error),
) (values []complex128, left, right [][]complex128, err error) {
	n := c.p.N
	b := &block{run: c.run, p: c.p, scaled: c.p, root: vec.Constant(n, 1/math.Sqrt(float64(n)))}
	if c.Irreducible() && n > 1 {
		err = c.eachBlock(func(only *block) error {
			b = only
			return nil
		})
	}
	var modes []mode
	if err == nil {
		modes, err = find(b)
	}
	for k := 0; k < len(modes) && err == nil; k++ {
		err = b.unscale(modes[k], k == 0)
		values = append(values, modes[k].value)
		left, right = append(left, modes[k].left), append(right, modes[k].right)
	}
	if err := cmp.Or(c.run.Err(), err); err != nil {
		return nil, nil, nil, err
	}
	return values, left, right, nil
}

// Modes expands a starting distribution in the left eigenvectors of [Chain.Eigenvectors]. After t steps
// the distribution is Σₖ values[k]^t·modes[k]: exactly if count is the number of states, and otherwise apart from
// the modes that die out faster. For an irreducible chain, modes[0] is the stationary distribution.
func (c *Chain) Modes(start []float64, count int) (values []complex128, modes [][]complex128, err error) {
	start, err = copyDistribution("start", start, c.States())
	if err := cmp.Or(c.check(), err); err != nil {
		return nil, nil, err
	}
	values, modes, right, err := c.Eigenvectors(count)
	from := complexOf(start)
	for k := range modes {
		cmplxs.Scale(bilinear(from, right[k]), modes[k])
	}
	return values, modes, err
}

// mode is an eigenvalue with its eigenvectors.
type mode struct {
	value       complex128
	left, right []complex128
}

func complexOf(x []float64) []complex128 {
	z := make([]complex128, len(x))
	for i := range x {
		z[i] = complex(x[i], 0)
	}
	return z
}

func realParts(z []complex128) []float64 { return cmplxs.Real(make([]float64, len(z)), z) }

// bilinear is the scalar product with no conjugate.
func bilinear(x, y []complex128) (sum complex128) {
	for i := range x {
		sum += x[i] * y[i]
	}
	return sum
}

// symmetricModes returns the leading modes of the scaled matrix.
func (b *block) symmetricModes(count int) ([]mode, error) {
	pairs, err := b.pairs(count, true)
	if err != nil {
		return nil, err
	}
	sortSpectrum(b.run, pairs, func(p eigen.Pair) complex128 { return complex(p.Value, 0) })
	modes := make([]mode, count)
	for k, p := range pairs[:count] {
		modes[k] = mode{complex(p.Value, 0), complexOf(p.Vector), complexOf(p.Vector)}
	}
	return modes, b.run.Err()
}

// generalModes is symmetricModes for any block, which holds all the states of c.
func (b *block) generalModes(c *Chain, count int) ([]mode, error) {
	values, err := c.Eigenvalues(count)
	if err != nil {
		return nil, err
	}
	left, err := b.vectors(chains.Left, values)
	if err != nil {
		return nil, err
	}
	right, err := b.vectors(chains.Right, values)
	if err != nil {
		return nil, err
	}
	return b.biorthogonal(values, left, right)
}

// biorthogonal makes modes of some eigenvectors, so that left[k]·right[m] is 1 if k = m and otherwise 0.
func (b *block) biorthogonal(values []complex128, left, right [][]complex128) ([]mode, error) {
	count := len(values)
	if b.known != nil {
		left[0], right[0] = complexOf(b.known), complexOf(b.known)
	}
	modes := make([]mode, count)
	for k := 0; k < count && b.run.Live(); k++ {
		m := mode{values[k], left[k], right[k]}
		for _, other := range modes[:k] { // Only the vectors of close eigenvalues need parting.
			if cmplx.Abs(other.value-m.value) < math.Sqrt(eigen.Tolerance) {
				cmplxs.AddScaled(m.left, -bilinear(m.left, other.right), other.left)
				cmplxs.AddScaled(m.right, -bilinear(other.left, m.right), other.right)
			}
		}
		cmplxs.ScaleReal(1/cmplxs.Norm(m.right, 2), m.right)
		overlap := bilinear(m.left, m.right)
		if !(cmplx.Abs(overlap) > eigen.Tolerance*max(eigen.Tolerance, cmplxs.Norm(m.left, 2))) {
			return nil, errDefective(m.value)
		}
		cmplxs.Scale(1/overlap, m.left)
		modes[k] = m
	}
	return modes, b.run.Err()
}

func errDefective(value complex128) error {
	return fail.NoConvergence("the eigenvalue %.6g is defective or nearly so, and its eigenvectors "+
		"cannot be resolved: Evolve needs none", value)
}

// vectors returns eigenvectors of the scaled matrix for its leading eigenvalues.
func (b *block) vectors(side chains.Side, values []complex128) (vectors [][]complex128, err error) {
	count, p := len(values), b.scaled
	if side == chains.Right {
		p = p.Transpose(b.run)
	}
	losses, isSlow := make([]complex128, count), b.known != nil && b.isFew(count) && count > 1
	for k := 1; k < count; k++ {
		losses[k] = 1 - values[k]
		isSlow = isSlow && losses[k] != 0 && cmplx.Abs(losses[k]) < narrow
	}
	done := b.cheapestFirst(strategy{
		func() float64 { return costIf(isSlow && b.inverseWork(1) < longWork, 0) },
		func() bool {
			vectors = b.vectorsByInverse(side, losses)
			return vectors != nil
		},
	}, strategy{
		func() float64 { return costIf(b.isFew(count), float64(count*quickProducts)*productWork(p)) },
		func() bool {
			vectors = b.searchVectors(b.operator(p), 1, values, budget(p, longWork/4))
			return vectors != nil
		},
	}, strategy{
		func() float64 { return b.denseCost(count, 4) },
		func() bool {
			vectors = eigen.Vectors(b.run, p.Transpose(b.run).Dense(b.run), values)
			return true
		},
	})
	if !done || !b.run.Live() {
		return nil, b.unresolved(count)
	}
	return vectors, nil
}

// searchVectors returns the eigenvectors of op for its leading eigenvalues, by Arnoldi's method, or nil.
func (b *block) searchVectors(op eigen.Operator, norm float64, values []complex128, products int) [][]complex128 {
	count := len(values)
	// Among equal moduli the search may come on others first.
	for extra := 0; extra <= min(2*count+8, b.p.N-count); extra = 2*extra + 2 {
		s, found := b.search(op, norm, count+extra, products)
		if found == nil {
			return nil
		}
		if holdsAll(found, values) {
			return s.Vectors(op, values)
		}
	}
	return nil
}

// holdsAll reports whether each value has a partner of its own among those found, which it spoils.
func holdsAll(found []eigen.Value, values []complex128) bool {
	for _, value := range values {
		k := slices.IndexFunc(found, func(v eigen.Value) bool { return cmplx.Abs(v.Z-value) < eigen.Tolerance })
		if k < 0 {
			return false
		}
		found = slices.Delete(found, k, k+1)
	}
	return true
}

// unscale turns a mode of the scaled matrix into one of the chain.
func (b *block) unscale(m mode, isFirst bool) error {
	top := m.right[cmplxs.MaxAbsIdx(m.right)]
	phase := top / complex(cmplx.Abs(top), 0)
	var faint []int // the states on which the scaled vector may be mostly rounding error
	for i, root := range b.root {
		if size := cmplx.Abs(m.right[i]); root < 1e-3 && size < 1e-3 {
			faint = append(faint, i)
			if size < 1e-10 { // That is within ten times the residual of the iteration, so no digit is sure.
				m.right[i] = 0
			}
		}
		m.left[i] *= phase * complex(root, 0)
		m.right[i] /= phase * complex(root, 0)
	}
	if isFirst && b.known != nil {
		copy(m.left, complexOf(floats.MulTo(make([]float64, b.p.N), b.root, b.root)))
		copy(m.right, complexOf(vec.Constant(b.p.N, 1)))
		return nil
	}
	return b.mend(m, faint)
}

// mend checks the right eigenvector. Dividing by √π magnifies its errors on rare states, so there it takes
// the values that the equation gives from the other states, by Gauss-Seidel sweeps forth and back.
func (b *block) mend(m mode, faint []int) error {
	excess := func(i int) complex128 {
		cols, vals := b.p.Row(i)
		sum := -m.value * m.right[i]
		for k, j := range cols {
			sum += complex(vals[k]*real(m.right[j]), vals[k]*imag(m.right[j]))
		}
		return sum
	}
	var original []complex128
	for sweep := range budget(b.p, longWork/100) {
		worst, largest := 0.0, 0.0
		for i := 0; i < b.p.N && chains.Live(b.run, i); i++ {
			worst, largest = max(worst, cmplx.Abs(excess(i))), max(largest, cmplx.Abs(m.right[i]))
		}
		if sweep == 0 {
			original = slices.Clone(m.right)
		}
		if worst <= 1e-8*largest || !b.run.Live() {
			// The sweeps must not have grown a mode of their own.
			for _, i := range faint {
				if !(cmplx.Abs(m.right[i]-original[i])*b.root[i] < eigen.Tolerance) {
					return errDefective(m.value)
				}
			}
			return b.run.Err()
		}
		if faint == nil || math.IsNaN(worst) {
			break
		}
		for _, i := range faint {
			m.right[i] += excess(i) / (m.value - complex(b.p.At(i, i), 0))
		}
		slices.Reverse(faint)
	}
	return errDefective(m.value)
}
