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

// gapByInverse returns the gap of the eigenvalues near the q-th roots of 1, or higher ones if the eigenvalue
// sought may not be real. Its error allows for the others.
func (b *block) gapByInverse(q int, isReal bool) estimate {
	for ; !isReal && b.turnsApartFrom(q); q++ {
		if q == longestTurn || !b.run.Live() {
			return unknown
		}
	}
	if isReal {
		return b.leastByInverse(q, modulusGap(q), nil)
	}
	return b.leastByInverse(q, modulusGap(q), b.multiplicative())
}

// modulusGap returns 1 − |λ| as a function of 1 − λ^q.
func modulusGap(q int) func(complex128) float64 {
	return func(z complex128) float64 {
		return -math.Expm1(math.Log1p(max(-1, real(z*cmplx.Conj(z))-2*real(z))) / float64(2*q))
	}
}

// valuesByInverse returns at least the count largest eigenvalues of a closed block, if they lie near 1, or else nil.
func (b *block) valuesByInverse(count int) []eigen.Value {
	if b.turnsApartFrom(1) {
		return nil
	}
	s := b.newInverseSearch(b.inverse(1))
	if s == nil || !b.searchPast(s, 1, count-1, modulusGap(1), b.multiplicative()).within(sure) {
		return nil
	}
	values := []eigen.Value{{Z: 1, Reliable: true}}
	for _, v := range s.values() {
		values = append(values, eigen.Value{Z: 1 - 1/v.Z, Reliable: v.Reliable})
	}
	return values
}

// longestTurn is the highest power that is inverted. It limits only the cost, which grows as its cube.
const longestTurn = 6

// leastByInverse returns the least gap among the eigenvalues whose 1 − λ^q lie nearest 0, where gap is a function
// of that. If the nearest may not have the least gap, rest is not nil, and the search goes on until that shows the
// others to have more.
func (b *block) leastByInverse(q int, gap func(complex128) float64, rest *reversibilization) estimate {
	s := b.newInverseSearch(b.inverse(q))
	if s == nil {
		return unknown
	}
	if rest == nil {
		s.extend(1)
		return s.least(1, gap)
	}
	return b.searchPast(s, q, 1, gap, rest)
}

// searchPast extends a search until it holds the eigenvalues with the rank least gaps, and returns the last of those.
func (b *block) searchPast(
	s *inverseSearch, q, rank int, gap func(complex128) float64, rest *reversibilization,
) estimate {
	// The search doubles, and each time the bound may spend what the next round would.
	for count := 3 + rank; ; count *= 2 {
		isWhole := s.extend(count)
		g := s.least(rank, gap)
		if !(g.value > 0) || s.Found() == b.p.N {
			return g
		}
		next := quickProducts * float64(2*count) * float64(s.Found()+2*count) * float64(b.p.N)
		isLast := !isWhole || next > longWork
		if isLast {
			next = longWork / 4
		}
		bound := rest.bound(s.Search, g.value)
		if bound < g.value {
			bound = max(bound, b.boundRest(s.Search, q, g.value, min(next, longWork/4)))
		}
		if isLast || g.value*(1-precise) <= bound {
			return estimate{g.value, max(g.err, g.value-bound)}
		}
	}
}

// inverseSearch finds the eigenvalues of an inverse, from the largest down.
type inverseSearch struct {
	*eigen.Search
	inverse           eigen.Operator
	states            int
	largest, relative float64 // of the moduli so far, and of their relative errors
}

// newInverseSearch returns nil if the inverse is.
func (b *block) newInverseSearch(inverse eigen.Operator) *inverseSearch {
	if inverse == nil {
		return nil
	}
	return &inverseSearch{Search: eigen.NewSearch(b.run, b.p.N, b.known), inverse: inverse, states: b.p.N}
}

// extend looks for so many more eigenvalues or complex pairs, and reports whether it found them all. It stops at
// one that is so small beside the largest that rounding leaves it fewer digits than are wanted.
func (s *inverseSearch) extend(count int) bool {
	settled := func(lead eigen.Leading) bool { return lead.Error <= precise*lead.Modulus }
	for range count {
		found, budget := s.Found(), quickProducts
		if found == s.states {
			return false
		}
		if s.largest == 0 {
			budget = inverseProducts
		}
		lead := s.Next(s.inverse, 0, budget, settled)
		if !lead.Converged || lead.Modulus*precise < 1e-15*s.largest {
			s.Keep(found)
			return false
		}
		s.largest, s.relative = max(s.largest, lead.Modulus), max(s.relative, lead.Error/lead.Modulus)
	}
	return true
}

// values returns the eigenvalues found, without the 0 of the known vector.
func (s *inverseSearch) values() []eigen.Value {
	if s.largest == 0 {
		return nil
	}
	values, _ := s.Eigenvalues(s.inverse)
	return slices.DeleteFunc(values, func(v eigen.Value) bool { return !(cmplx.Abs(v.Z) >= 1e-7*s.largest) })
}

// least returns the gap of a rank, from 1, among the eigenvalues found. It is a function of their reciprocals.
func (s *inverseSearch) least(rank int, gap func(complex128) float64) estimate {
	values := s.values()
	if len(values) < rank {
		return unknown
	}
	slices.SortFunc(values, func(x, y eigen.Value) int { return cmp.Compare(gap(1/x.Z), gap(1/y.Z)) })
	z := values[rank-1].Z
	size := cmplx.Abs(z)
	return estimate{gap(1 / z), max(s.relative, 1e-15*s.largest/size) / size}
}

// boundProducts is about the least that boundRest takes at its highest power: 8 steps, forth and back.
const boundProducts = 8 * 2 * 2048

// boundRest returns a lower bound on the gaps of the eigenvalues that a search has not found, and
// tries to raise it to the goal. One that is further from the roots of 1 may yet be closer to the
// unit circle. The bound is from the largest singular value of a power, on the rest of the space.
func (b *block) boundRest(s *eigen.Search, q int, goal, work float64) (bound float64) {
	both, other := [...]*chains.Rates{b.scaled, b.scaled.Transpose(b.run)}, make([]float64, b.p.N)
	for power := 32 * q; power <= 1024*q && bound < goal*(1-precise) && b.run.Live(); power *= 32 {
		square := func(dst, x []float64) {
			chains.Copy(b.run, dst, x)
			for _, p := range both {
				s.Deflate(dst)
				for k := 0; k < power && b.run.Live(); k++ {
					chains.Copy(b.run, other, dst)
					p.Advance(b.run, dst, other)
				}
			}
			s.Deflate(dst)
		}
		limit := math.Exp(float64(2*power) * math.Log1p(-goal))
		settled := func(lead eigen.Leading) bool { return isDecided(lead, limit) }
		steps := int(work/productWork(b.p)) / (2 * power)
		if steps < 8 {
			break
		}
		lead := eigen.Lanczos(b.run, square, b.p.N, nil, steps, settled)
		if lead.Converged && lead.Modulus <= limit+1e-14 {
			bound = max(bound, -math.Expm1(math.Log(lead.Modulus+lead.Error)/float64(2*power)))
		}
	}
	return bound
}

// turnsApartFrom reports whether an eigenvalue lies close to the unit circle and far from the q-th roots of 1.
// A wrong verdict costs only time, since the bound on the rest would fail.
func (b *block) turnsApartFrom(q int) bool {
	other := make([]float64, b.p.N)
	filter := func(dst, x []float64) { // (P^q − 1)P¹⁰⁰
		chains.Copy(b.run, other, x)
		for range q {
			b.scaled.Advance(b.run, dst, other)
			chains.Copy(b.run, other, dst)
		}
		vec.AddScaled(dst, dst, -1, x)
		for range 50 {
			b.scaled.Advance(b.run, other, dst)
			b.scaled.Advance(b.run, dst, other)
		}
	}
	return !(eigen.NewSearch(b.run, b.p.N, b.known).Next(filter, 1, 0, accurate(1)).Modulus < 0.7)
}
