package control

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/check"
)

func entriesOf(m mat.Matrix) vector { return mat.DenseCopyOf(m).RawMatrix().Data }

func closeEntries(t *testing.T, name string, got, want mat.Matrix, tolerance float64) {
	t.Helper()
	for k, x := range entriesOf(want) {
		check.Close(t, fmt.Sprint(name, ", entry ", k), entriesOf(got)[k], x, tolerance)
	}
}

func TestDiscretizeMatchesClosedForms(t *testing.T) {
	for _, h := range (vector{1e-9, 0.1, 1, 1e6}) {
		mass := must(Linear{A: two(0, 1, 0, 0), B: upright(0, 1e9), Q: diagonal(0, 1e-20)}.Discretize(h))
		closeEntries(t, "the motion of a mass", mass.A, two(1, h, 0, 1), 1e-14)
		closeEntries(t, "the push of a mass", mass.B, upright(1e9*h*h/2, 1e9*h), 1e-14)
		closeEntries(t, "the noise of a mass", mass.Q, times(1e-20, two(h*h*h/3, h*h/2, h*h/2, h)), 1e-14)

		rates := vector{-1e12, -1e-3, 1e-5}
		integral := func(rate float64) float64 { return math.Expm1(rate*h) / rate }
		noise := filled(3, 3, func(i, j int) float64 { return 1 + ifEqual(i, j, 1) })
		stiff := must(Linear{A: diagonal(rates...), B: upright(1, 1, 1), Q: noise}.Discretize(h))
		for i, rate := range rates {
			check.Near(t, "a stiff decay", stiff.A.At(i, i), math.Exp(rate*h), 1e-13*math.Exp(rate*h))
		}
		closeEntries(t, "a stiff push", stiff.B,
			filled(3, 1, func(i, _ int) float64 { return integral(rates[i]) }), 1e-13)
		closeEntries(t, "a stiff noise", stiff.Q,
			filled(3, 3, func(i, j int) float64 { return noise.At(i, j) * integral(rates[i]+rates[j]) }), 1e-13)
	}
	check.Wraps(t, "an overflow", stochastic.ErrTooLarge, check.Err(Linear{A: eye(1)}.Discretize(1000)))
}

// The oracle solves the n² linear equations. A system and its discretisation have one stationary covariance.
func TestLyapunovEquations(t *testing.T) {
	for trial := range 20 {
		r := rand.New(stochastic.NewSource(uint64(trial)))
		n := 1 + r.IntN(6)
		a, q := gaussian(r, n, n), gram(r, n, 1+r.IntN(n))
		_, rightmost := poles(a, eye(n), mat.NewDense(n, n, nil))
		a.Sub(a, times(rightmost+0.01, eye(n)))
		var left, right, want, motion mat.Dense
		left.Kronecker(a, eye(n))
		right.Kronecker(eye(n), a)
		left.Add(&left, &right)
		check.Must(0, want.Solve(times(-1, &left), upright(entriesOf(q)...)))
		x, system := mat.NewDense(n, n, entriesOf(&want)), Linear{A: a, Q: q}
		sameMatrix(t, "in continuous time", must(system.ContinuousLyapunov()), x, 1e-11)
		discrete := must(system.Discretize(1))
		motion.Exp(a)
		sameMatrix(t, "the motion", discrete.A, &motion, 1e-13)
		sameMatrix(t, "in discrete time", must(discrete.DiscreteLyapunov()), x, 1e-10)
	}
	stiff := Linear{A: diagonal(-1e15, -1e-15), Q: two(2, 1, 1, -2)}
	closeEntries(t, "a stiff system", must(stiff.ContinuousLyapunov()), two(1e-15, 1e-15, 1e-15, -1e15), 1e-14)
	for name, err := range map[string]error{
		"a random walk": check.Err(Linear{A: eye(1), Q: eye(1)}.DiscreteLyapunov()),
		"a swing":       check.Err(Linear{A: two(0, 1, -1, 0), Q: eye(2)}.ContinuousLyapunov()),
		"a singular A":  check.Err(Linear{A: reflected(0, -1, -3), Q: eye(3)}.ContinuousLyapunov()),
		"a saddle":      check.Err(Linear{A: reflected(1, -1, 3), Q: eye(3)}.ContinuousLyapunov()),
		"2 and a half":  check.Err(Linear{A: reflected(2, 0.5, 3), Q: eye(3)}.DiscreteLyapunov()),
	} {
		check.Wraps(t, name, stochastic.ErrNoSolution, err)
	}
}

// With small integers in A and X, the Q that makes X the solution is exact.
func TestLyapunovEquationsOfUnstableSystems(t *testing.T) {
	r := rand.New(stochastic.NewSource(1))
	whole := func(int, int) float64 { return float64(r.IntN(201) - 100) }
	for name, a := range map[string]*mat.Dense{
		"a scalar":         scalar(3),
		"a saddle":         diagonal(3, -2),
		"a Jordan block":   table(vector{2, 0, 0}, vector{1, 2, 0}, vector{0, 1, 2}),
		"a cycle":          filled(5, 5, func(i, j int) float64 { return ifEqual((i+1)%5, j, 2) }),
		"a growing spiral": two(1, 5, -5, 1),
		"a full matrix":    filled(20, 20, whole),
	} {
		n, _ := a.Dims()
		x := filled(n, n, whole)
		x.Add(x, mat.DenseCopyOf(x.T()))
		var continuous, discrete mat.Dense
		continuous.Add(product(a, x), product(x, a.T()))
		discrete.Sub(x, product(a, x, a.T()))
		sameMatrix(t, name, must(Linear{A: a, Q: times(-1, &continuous)}.ContinuousLyapunov()), x, 1e-13)
		sameMatrix(t, name, must(Linear{A: a, Q: &discrete}.DiscreteLyapunov()), x, 1e-13)
	}
}

// The entries of X that are 0 come out as rounding, which has no relative accuracy.
func TestLyapunovSolutionWithZeros(t *testing.T) {
	r := rand.New(stochastic.NewSource(2))
	a, x := filled(6, 6, func(int, int) float64 { return float64(r.IntN(201) - 100) }), diagonal(1, 0, 3, 0, 0, 7)
	var q mat.Dense
	q.Add(product(a, x), product(x, a.T()))
	sameMatrix(t, "X", must(Linear{A: a, Q: times(-1, &q)}.ContinuousLyapunov()), x, 1e-13)
}
