package riccati

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic/internal/dense"
)

// settle returns the cost of the span repeated for ever, by at most so many rounds of doubling, which overwrite it.
// If that does not settle, the result is whatever it reached.
func (s *span) settle(rounds int) dense.Matrix {
	for ; rounds > 0 && s.Live(); rounds-- {
		size := s.Inner(s.a, s.a) // What H lacks is about so much of it, and each round squares that.
		if !(size > roundoff && size < math.MaxFloat64) || math.IsNaN(s.h.Data[0]) {
			break
		}
		if u, v, ok := s.lowRank(size); ok {
			rest := s.deflated(u, v)
			return s.addSymmetric(s.h, s.Transpose(v), s.Product(rest.settle(rounds), v))
		}
		last := size*size <= roundoff
		s.twice(last)
		if last {
			break
		}
	}
	return s.h
}

// deflated returns the span of the modes that have not died out, given A = UV. If Y is the cost of that span
// repeated for ever, then by Woodbury's identity the cost of this one is H + VᵀYV.
func (s *span) deflated(u, v dense.Matrix) span {
	back := s.Transpose(v)
	solved := s.Divide(dense.AddIdentity(s.Product(s.g, s.h), 1), u, s.Product(s.g, back))
	return span{
		Algebra: s.Algebra,
		a:       s.Product(v, solved[0]),
		g:       s.Symmetrize(s.Product(v, solved[1])),
		h:       s.Symmetrize(s.Product(s.Transpose(u), s.Product(s.h, solved[0]))),
	}
}

// lowRank factors A as UV to within rounding, where V has orthonormal rows, and at most half as many as A has.
// It is the Gram–Schmidt process on the longest rows in turn. Size is the sum of the squares of A.
// The tests by which it gives up early affect only the speed.
func (s *span) lowRank(size float64) (u, v dense.Matrix, ok bool) {
	const smallest = 32 // A smaller span is doubled sooner than it is deflated.
	n := s.a.Rows
	// Each mode that lives adds about 1 to the size, and the modes that decay outnumber those until they are few.
	if n < smallest || size > float64(n)/8 {
		return u, v, false
	}
	rest, lengths := s.Clone(s.a), make([]float64, n)
	u, v = s.Zeros(n, n/2), s.Zeros(n/2, n)
	const noise = 16 * roundoff
	for rank := 0; s.Live(); {
		for i := range lengths {
			lengths[i] = floats.Dot(rest.Row(i), rest.Row(i))
		}
		left := floats.Sum(lengths) / size
		if left <= noise*noise {
			return u.Slice(0, n, 0, rank), v.Slice(0, rank, 0, n), true
		}
		if rank > 0 && left > math.Pow(noise, float64(rank)/float64(n)) { // It falls at a quarter of the pace needed.
			break
		}
		end := extendBasis(v, rank, rest, lengths)
		if end == rank {
			break
		}
		parts, axes := u.Slice(0, n, rank, end), v.Slice(rank, end, 0, n)
		dense.Multiply(s.Run, dense.TransposeB, parts, rest, axes)
		dense.Multiply(s.Run, dense.Subtract, rest, parts, axes)
		rank = end
	}
	return u, v, false
}

// extendBasis adds a few of the longest rows of rest to the first rows of v, and returns how many those then are.
func extendBasis(v dense.Matrix, rank int, rest dense.Matrix, lengths []float64) int {
	const block = 12
	for range min(block, v.Rows-rank) {
		longest, row := floats.MaxIdx(lengths), v.Row(rank)
		copy(row, rest.Row(longest))
		for k := range 2 * rank { // The second pass removes the rounding of the first.
			floats.AddScaled(row, -floats.Dot(v.Row(k%rank), row), v.Row(k%rank))
		}
		if length := floats.Dot(row, row); length > roundoff*math.Abs(lengths[longest]) {
			floats.Scale(1/math.Sqrt(length), row)
			rank++
		}
		lengths[longest] = math.Inf(-1)
	}
	return rank
}
