// Package simplex finds the best mixture of the rows of a matrix, by a primal-dual interior-point method.
//
// It maximises a concave function f(p) = p·Offsets + Σ φ(p·Rows) over distributions p. At the optimum the gradient g
// has g + s = level and p·s = 0, for some slacks s ≥ 0. Newton's method follows the path p·s = μ toward
// μ = 0, with the predictor and corrector of Mehrotra (1992), "On the implementation of a primal-dual interior
// point method". Scaling p shifts g about evenly for the functions served, so a step ignores Σ p = 1, and p is rescaled
// after it.
package simplex

import (
	"math"
	"slices"

	"github.com/stochastic/stochastic/internal/dense"
	"github.com/stochastic/stochastic/internal/vec"
	"github.com/stochastic/stochastic/internal/watch"
)

// Problem is a function to maximise.
type Problem struct {
	Rows    dense.Matrix
	Offsets []float64 // nil for none
	// Shape sets φ′, up to a constant, and √−φ″ at each entry of a mixture, which it may change.
	Shape func(mix, slopes, bends []float64)
}

// Solution is a distribution, with the mean of the gradient under it. The largest entry of the gradient
// is Gap above that, so by concavity no distribution is more than Gap better.
type Solution struct {
	Weights   []float64
	Mean, Gap float64
}

// A search takes about 10 steps, and seldom 30. These limits only end one that rounding has stalled,
// whose gap then tells the caller so.
const (
	maxSteps = 300
	patience = 40 // steps that close the gap no further
)

type solver struct {
	Problem
	system
	gradient, mix, slopes []float64
}

// Maximize returns the best distribution found once the gap is within the tolerance, has stopped closing,
// or the run stops. It passes the best gap so far to report before each step.
func (problem Problem) Maximize(run *watch.Run, tolerance float64, report func(gap float64)) Solution {
	n, m := problem.Rows.Rows, problem.Rows.Cols
	s := solver{Problem: problem, gradient: make([]float64, n), mix: make([]float64, m), slopes: make([]float64, m)}
	p := vec.Constant(n, 1/float64(n))
	s.system = system{rows: problem.Rows, bends: make([]float64, m), run: run}

	now := s.evaluate(p)
	best := Solution{slices.Clone(p), now.Mean, now.Gap}
	slack := make([]float64, n)
	for i, g := range s.gradient {
		slack[i] = 1.5*now.Gap + now.Mean - g // Mehrotra's start: half as much again as makes every slack positive
	}
	for step, bestStep := 0, 0; best.Gap > tolerance && step < min(maxSteps, bestStep+patience); step++ {
		report(best.Gap)
		if !s.advance(&now, slack) {
			break
		}
		if now.Gap < best.Gap {
			best, bestStep = Solution{append(best.Weights[:0], p...), now.Mean, now.Gap}, step
		}
	}
	if best.Gap <= tolerance && best.Gap > 0 {
		best = s.prune(best, slack, tolerance)
	}
	return best
}

// evaluate sets the gradient and the bends at p. If the run stops, the gap is +Inf.
func (s *solver) evaluate(p []float64) Solution {
	clear(s.mix)
	dense.MulAdd(s.run, dense.RowVector(s.mix), dense.RowVector(p), s.Rows)
	s.Shape(s.mix, s.slopes, s.bends)
	top := math.Inf(-1)
	for i := range s.gradient {
		if !s.run.Live() {
			return Solution{Weights: p, Gap: math.Inf(1)}
		}
		s.gradient[i] = vec.Dot(s.Rows.Row(i), s.slopes)
		if s.Offsets != nil {
			s.gradient[i] += s.Offsets[i]
		}
		top = max(top, s.gradient[i])
	}
	mean := vec.Dot(p, s.gradient)
	return Solution{p, mean, max(0, top-mean)}
}

// advance moves the distribution and the slacks by one Newton step, unless the run stops.
func (s *solver) advance(now *Solution, slack []float64) bool {
	p, n := now.Weights, float64(len(now.Weights))
	if !s.factor(p, slack) {
		return false
	}
	total := vec.Dot(p, slack)
	target, dp, ds := make([]float64, len(p)), make([]float64, len(p)), make([]float64, len(p))
	// direction aims at p·slack = target, and returns how far p and the slacks can go.
	direction := func() (primal, dual float64) {
		for i := range p {
			dp[i] = s.gradient[i] - (now.Mean + total) + target[i]/p[i]
		}
		s.solve(dp)
		for i := range p {
			ds[i] = (target[i]-slack[i]*dp[i])/p[i] - slack[i]
			primal, dual = max(primal, -dp[i]/p[i]), max(dual, -ds[i]/slack[i])
		}
		return 1 / primal, 1 / dual
	}

	// The predictor aims at 0. The cube of the share that it leaves is the corrector's aim.
	primal, dual := direction()
	primal, dual = min(1, primal), min(1, dual)
	reached := 0.0
	for i := range p {
		reached += (p[i] + primal*dp[i]) * (slack[i] + dual*ds[i])
		target[i] = -primal * dp[i] * dual * ds[i]
	}
	ratio := reached / total
	vec.Shift(total*ratio*ratio*ratio/n, target)
	const margin = 0.995 // the usual fraction of the step to the boundary
	primal, dual = direction()
	primal, dual = min(1, margin*primal), min(1, margin*dual)
	if math.IsNaN(primal+dual) || !s.run.Live() {
		return false
	}
	// Where the step takes a mixture near 0, the gradient soars and is slow to come back. So the step backtracks
	// until the gap has at most doubled, down to a twelfth of its length.
	start, allowed := slices.Clone(p), 2*max(now.Gap, total)
	for range 8 {
		for i := range p {
			p[i] = start[i] + primal*dp[i]
		}
		vec.Normalize(p)
		*now = s.evaluate(p)
		if now.Gap <= allowed || !s.run.Live() {
			break
		}
		primal, dual = 0.7*primal, 0.7*dual
	}
	for i := range slack {
		slack[i] += dual * ds[i]
	}
	return true
}

// prune sets to 0 the entries that only the barrier keeps above it, if the tolerance allows.
func (s *solver) prune(best Solution, slack []float64, tolerance float64) Solution {
	p := slices.Clone(best.Weights)
	for i := range p {
		if p[i] < slack[i] { // Their product tends to 0, and only one of the two does.
			p[i] = 0
		}
	}
	vec.Normalize(p)
	before := dense.Product(s.run, dense.RowVector(best.Weights), s.Rows).Data
	for j, after := range dense.Product(s.run, dense.RowVector(p), s.Rows).Data {
		if after == 0 && before[j] > 0 { // The gradient would be infinite.
			return best
		}
	}
	pruned := s.evaluate(p)
	if pruned.Gap <= tolerance && s.run.Live() {
		return pruned
	}
	return best
}
