package markov

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic/internal/chains"
	"github.com/stochastic/stochastic/internal/eigen"
	"github.com/stochastic/stochastic/internal/vec"
)

// reversibilization is a reversible chain made of a closed block P and its time reversal P̃. On the vectors that are
// orthogonal to some left eigenvectors of P, its gap bounds the gaps of all the other eigenvalues: by their moduli
// for the multiplicative one, P̃P, and by their real parts for the additive one, (P + P̃)/2.
//
// It is kept as a walk on copies of the states. With two, P leads to the second and P̃ back.
type reversibilization struct {
	*block
	copies int
}

func (b *block) additive() *reversibilization       { return &reversibilization{b, 1} }
func (b *block) multiplicative() *reversibilization { return &reversibilization{b, 2} }

// bound returns a lower bound on the gaps of the eigenvalues that a search has not found, which may be 0.
// It is most precise near the goal.
func (r *reversibilization) bound(s *eigen.Search, goal float64) float64 {
	resolvent := r.resolvent(goal)
	if resolvent == nil {
		return 0
	}
	// The resolvent of the restriction is a Schur complement, which loses one rank for each vector found.
	var lost [][]float64
	restricted := func(dst, x []float64) {
		resolvent(dst, x)
		for k := 0; k < len(lost) && r.run.Live(); k++ {
			vec.AddScaled(dst, dst, -vec.Dot(lost[k], x), lost[k])
		}
	}
	for k := 0; k < s.Found() && r.run.Live(); k++ {
		w := make([]float64, r.p.N)
		restricted(w, s.Basis(k))
		vec.Scale(1/math.Sqrt(vec.Dot(w, s.Basis(k))), w)
		lost = append(lost, w)
	}
	atGoal := 0.5 / float64(r.copies)
	settled := func(lead eigen.Leading) bool { return isDecided(lead, atGoal) }
	lead := eigen.Lanczos(r.run, restricted, r.p.N, nil, inverseProducts, settled)
	if !lead.Converged || !(lead.Modulus < atGoal) {
		return 0
	}
	// The eigenvalue is ε/(ε + gap) on one copy, and over half of that on two.
	return goal * (1/(float64(r.copies)*(lead.Modulus+lead.Error)) - 1)
}

// resolvent returns the scaled operator ε(ε + 1 − R)⁻¹ of the walk R, on its last copy, or nil if that takes too long.
func (r *reversibilization) resolvent(epsilon float64) eigen.Operator {
	n, last, exit := r.p.N, (r.copies-1)*r.p.N, r.copies*r.p.N
	if floats.Min(r.root) <= leastRoot || checkSize(exit, 2*float64(len(r.p.Val))+float64(exit)) != nil {
		return nil
	}
	share := float64(r.copies) / 2
	walk := chains.Collect(r.run, exit+1, func(add func(i, j int, rate float64)) {
		r.p.Each(r.run, func(i, j int, p float64) {
			ratio := r.root[i] / r.root[j]
			add(i, last+j, share*p)
			add(last+j, i, share*p*ratio*ratio)
		})
		for i := 0; i < exit && chains.Live(r.run, i); i++ {
			add(i, exit, epsilon)
		}
	})
	solve := chains.Without(r.run, walk, exit).Inverse(chains.Left, eliminationWork)
	if solve == nil {
		return nil
	}
	mass := make([]float64, exit+1)
	return func(dst, x []float64) {
		chains.Zero(r.run, mass)
		for from, to := range r.run.Pieces(n) {
			floats.MulTo(mass[last+from:last+to], x[from:to], r.root[from:to])
		}
		solve(mass)
		for from, to := range r.run.Pieces(n) {
			floats.DivTo(dst[from:to], mass[last+from:last+to], r.root[from:to])
		}
		vec.Scale(epsilon, dst)
	}
}

// isDecided reports whether a Lanczos iteration has shown on which side of a limit its eigenvalue lies. The estimate
// only rises. One that is below the limit must have a residual that is small beside the margin: a random start
// has about as much of any eigenvector as of this one, so a larger eigenvalue would have shown by then.
func isDecided(lead eigen.Leading, limit float64) bool {
	return lead.Modulus > limit+1e-14 || lead.Error < 0.003*(limit-lead.Modulus)
}
