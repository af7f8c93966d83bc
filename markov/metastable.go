package markov

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/stochastic/stochastic/internal/dense"
	"github.com/stochastic/stochastic/internal/vec"
	"github.com/stochastic/stochastic/internal/watch"
)

// Metastable splits an irreducible chain into sets that it seldom leaves, by PCCA+ (Röblitz and Weber, 2013, "Fuzzy
// spectral clustering by PCCA+"). Row i of the result holds the memberships of state i in each set, which are not
// negative and add up to 1. For crisp sets, take the largest entry of each row, and see [Chain.Lump]; the sets come
// in the order of their least states. A good number of sets is one after which [Chain.Eigenvalues] has a gap.
//
// The memberships are the crispest combinations of the slowest right eigenvectors that a local search finds. A
// chain that is not reversible uses the real and imaginary parts of its own.
//
// It returns the errors of [Chain.Eigenvectors]; one wrapping [stochastic.ErrInvalid] unless sets is from 1 to the
// number of states; and [stochastic.ErrNoSolution] if the chain is reducible, or sets would part a complex pair.
func (c *Chain) Metastable(sets int) (*mat.Dense, error) {
	return c.metastable(sets, func(count int) (values []complex128, left, right [][]complex128, err error) {
		return c.Lazy().Eigenvectors(count) // In the lazy chain, an eigenvalue near −1 is not slow.
	})
}

// slowModes returns the eigenvectors of a chain from the slowest on.
type slowModes func(count int) (values []complex128, left, right [][]complex128, err error)

func (c *Chain) metastable(sets int, modes slowModes) (*mat.Dense, error) {
	if err := cmp.Or(c.classify(), c.checkLeft(nil)); err != nil {
		return nil, err
	}
	if sets < 1 || sets > c.p.N {
		return nil, fail.Invalid("sets is %d; need 1 to %d, the number of states", sets, c.p.N)
	}
	if !c.Irreducible() {
		return nil, fail.NoSolution("the chain is reducible, so its sets are not metastable but closed: " +
			"see Classes and Absorption")
	}
	x, err := c.slowCoordinates(sets, modes)
	if err != nil {
		return nil, err
	}
	corners := simplexCorners(c.run, x)
	atCorners := dense.New(sets, sets)
	for k, i := range corners {
		copy(atCorners.Row(k), x.Row(i))
	}
	s := simplex{c.run, x, dense.Algebra{Run: c.run}.Divide(atCorners, dense.Identity(sets))[0]}
	s.sharpen()
	memberships := dense.Product(c.run, x, s.mix)
	var order []int
	for i := 0; i < x.Rows && len(order) < sets; i++ {
		if k := floats.MaxIdx(memberships.Row(i)); !slices.Contains(order, k) {
			order = append(order, k)
		}
	}
	order = append(order, where(sets, func(k int) bool { return !slices.Contains(order, k) })...)
	unordered := make([]float64, sets)
	for i := range x.Rows {
		copy(unordered, memberships.Row(i))
		for at, k := range order {
			memberships.Row(i)[at] = max(unordered[k], 0)
		}
	}
	return unlessStopped(c.run, memberships.NormalizeRows().Gonum(), nil)
}

// slowCoordinates returns columns that span the slowest right eigenvectors, and are orthonormal under π.
// The first is all 1.
func (c *Chain) slowCoordinates(count int, modes slowModes) (dense.Matrix, error) {
	values, left, right, err := modes(count)
	if err != nil {
		return dense.Matrix{}, err
	}
	n, pi := c.p.N, realParts(left[0])
	rows, weighted, unpaired := dense.New(count, n), make([]float64, n), 0
	for k := 0; k < count && c.run.Live(); k++ {
		row := cmplxs.Real(rows.Row(k), right[k])
		if imag(values[k]) < 0 {
			cmplxs.Imag(row, right[k])
			unpaired--
		} else if imag(values[k]) > 0 {
			unpaired++
		}
		for m := range k {
			vec.AddScaled(row, row, -vec.Dot(floats.MulTo(weighted, pi, row), rows.Row(m)), rows.Row(m))
		}
		vec.Scale(1/math.Sqrt(vec.Dot(floats.MulTo(weighted, pi, row), row)), row)
	}
	if unpaired != 0 && c.run.Live() {
		return dense.Matrix{}, fail.NoSolution("%d sets would part a pair of complex eigenvalues: "+
			"ask for one more or one fewer", count)
	}
	return dense.New(n, count).CopyTransposed(rows), c.run.Err()
}

// simplexCorners returns the rows of x that span a large simplex. The first found is furthest
// from the origin, and each later one furthest from the flat through those before (Deuflhard and Weber, 2005).
func simplexCorners(run *watch.Run, x dense.Matrix) []int {
	x = x.Clone()
	corners, squares := make([]int, x.Cols), make([]float64, x.Rows)
	for k := 0; k < x.Cols && run.Live(); k++ {
		for i := range squares {
			squares[i] = floats.Dot(x.Row(i), x.Row(i))
		}
		corners[k] = floats.MaxIdx(squares)
		corner := slices.Clone(x.Row(corners[k]))
		for i := range squares {
			along := 1.0
			if k > 0 {
				along = floats.Dot(x.Row(i), corner) / squares[corners[k]]
			}
			floats.AddScaled(x.Row(i), -along, corner)
		}
	}
	return corners
}

// simplex is the memberships x·mix. The entries of mix outside its first row and column are free.
type simplex struct {
	run    *watch.Run
	x, mix dense.Matrix
}

// complete sets the first row and column so that the memberships add up to 1 and just touch 0. It returns their
// crispness, Σⱼ⟨χⱼ, χⱼ⟩/⟨χⱼ, 1⟩, which is the number of sets if all are 0 or 1.
func (s simplex) complete() (crispness float64) {
	sets, first := s.mix.Cols, s.mix.Row(0)
	clear(first)
	for k := 1; k < sets; k++ {
		s.mix.Row(k)[0] = -floats.Sum(s.mix.Row(k)[1:])
	}
	partial := dense.Product(s.run, s.x, s.mix)
	for i := range partial.Rows {
		for j, x := range partial.Row(i) {
			if -x > first[j] {
				first[j] = -x
			}
		}
	}
	vec.Scale(1/floats.Sum(first), s.mix.Data)
	for k := range sets {
		for j, x := range s.mix.Row(k) {
			crispness += x * x / first[j]
		}
	}
	return crispness
}

// sharpen makes the memberships valid, and raises their crispness by the method of Nelder and Mead.
// One or two sets leave nothing to choose.
func (s simplex) sharpen() {
	side := s.mix.Rows - 1
	if side == 0 {
		return
	}
	free := s.mix.Slice(1, side+1, 1, side+1)
	s.complete()
	// Each trial is a product with x, and a pass over the side² + 1 points of the search.
	trials := min(200*side*side, int(longWork/30/(float64(s.x.Rows+side*side)*float64(side*side))))
	if side == 1 || trials <= side*side {
		return
	}
	crispness := func(entries []float64) float64 {
		free.Copy(dense.Matrix{Rows: side, Cols: side, Stride: side, Data: entries})
		return s.complete()
	}
	start := free.Clone().Data
	crispness(climb(s.run, crispness, start, 0.05*vec.Largest(start), trials))
}
