package control

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/check"
)

func scalar(x float64) *mat.Dense { return table(vector{x}) }

func product(factors ...mat.Matrix) *mat.Dense {
	var p mat.Dense
	p.Product(factors...)
	return &p
}

func sameMatrix(t *testing.T, name string, got, want mat.Matrix, tolerance float64) {
	t.Helper()
	var off mat.Dense
	off.Sub(got, want)
	if !(mat.Norm(&off, 2) <= tolerance*mat.Norm(want, 2)) {
		t.Errorf("%s = %v, want %v", name,
			mat.Formatted(got, mat.FormatMATLAB()), mat.Formatted(want, mat.FormatMATLAB()))
	}
}

func poles(a, b, gain mat.Matrix) (radius, rightmost float64) {
	var loop mat.Dense
	var eigen mat.Eigen
	loop.Sub(a, product(b, gain))
	eigen.Factorize(&loop, mat.EigenNone)
	rightmost = -inf
	for _, value := range eigen.Values(nil) {
		radius, rightmost = max(radius, cmplx.Abs(value)), max(rightmost, real(value))
	}
	return radius, rightmost
}

// In one dimension each equation is a quadratic.
// Near the edge of stability, rounding counts for the time that the loop lasts.
func TestScalarRegulators(t *testing.T) {
	for _, a := range (vector{0, 0.5, -1, 1, 1.001, 3, 1e6}) {
		for _, q := range (vector{0, 1e-18, 1, 1e80}) {
			for _, b := range (vector{1, 1e-3, 1e30}) {
				name, g := fmt.Sprint(a, b, q), b*b
				root := func(half float64) float64 { // of g·x² − 2·half·x − q
					if half < 0 {
						return q / (math.Sqrt(half*half+g*q) - half)
					}
					return (half + math.Sqrt(half*half+g*q)) / g
				}
				got, err := DiscreteLQR(scalar(a), scalar(b), scalar(q), scalar(1))
				x := root(((a-1)*(a+1) + g*q) / 2)
				switch {
				case q == 0 && a*a == 1:
					check.Wraps(t, name, stochastic.ErrNoSolution, err)
				case err != nil:
					t.Errorf("discrete %s: %v", name, err)
				default:
					check.Close(t, "discrete "+name, got.CostToGo.At(0, 0), x, 1e-13+1e-15/(1-math.Abs(a)/(1+g*x)))
				}
				got, err = ContinuousLQR(scalar(a), scalar(b), scalar(q), scalar(1))
				switch {
				case q == 0 && a == 0:
					check.Wraps(t, name, stochastic.ErrNoSolution, err)
				case err != nil:
					t.Errorf("continuous %s: %v", name, err)
				default:
					check.Close(t, "continuous "+name, got.CostToGo.At(0, 0), root(a), 1e-13)
				}
			}
		}
	}
	free := must(DiscreteLQR(scalar(2), scalar(4), scalar(3), scalar(0)))
	check.AllClose(t, "free control", vector{free.Gain.At(0, 0), free.CostToGo.At(0, 0)}, vector{0.5, 3}, 1e-15)
}

func gaussian(r *rand.Rand, rows, cols int) *mat.Dense {
	m := mat.NewDense(rows, cols, nil)
	m.Apply(func(_, _ int, _ float64) float64 { return r.NormFloat64() }, m)
	return m
}

// Only one solution of the equation is stabilising, so gonum's residual and eigenvalues check it.
// A change of units must then change it to match.
func TestRandomRegulators(t *testing.T) {
	for trial := range manyTrials() / 2 {
		r := rand.New(stochastic.NewSource(uint64(trial)))
		n, m := 1+r.IntN(6), 2+r.IntN(2)
		a, b, c, d := gaussian(r, n, n), gaussian(r, n, m), gaussian(r, 1+r.IntN(n), n), gaussian(r, m+2, m)
		switch trial % 4 {
		case 0:
			c.Zero()
		case 1:
			a.SetRow(0, make(vector, n))
		case 2:
			d.SetCol(0, make(vector, m+2))
		}
		q, weight, units, inverse := product(c.T(), c), product(d.T(), d), eye(n), eye(n)
		for i := range n {
			units.Set(i, i, math.Pow(10, float64(r.IntN(9)-4)))
			inverse.Set(i, i, 1/units.At(i, i))
		}
		for kind, solve := range map[string]func(a, b, q, r mat.Matrix) (Regulator, error){
			"discrete": DiscreteLQR, "continuous": ContinuousLQR,
		} {
			if kind == "continuous" && trial%4 == 2 {
				continue
			}
			name := fmt.Sprint(kind, " trial ", trial)
			got, err := solve(a, b, q, weight)
			other, errUnits := solve(product(inverse, a, units), product(inverse, b), product(units, q, units), weight)
			if err != nil || errUnits != nil {
				t.Errorf("%s: %v, %v", name, err, errUnits)
				continue
			}
			x, k := got.CostToGo, got.Gain
			var left, right mat.Dense
			radius, rightmost := poles(a, b, k)
			if kind == "discrete" {
				left.Add(q, product(a.T(), x, a))
				right.Add(x, product(a.T(), x, b, k))
			} else {
				left.Add(q, product(a.T(), x))
				right.Sub(product(k.T(), weight, k), product(x, a))
			}
			sameMatrix(t, name, &left, &right, 1e-10)
			if !(map[string]float64{"discrete": radius - 1, "continuous": rightmost}[kind] < 0) {
				t.Errorf("%s is unstable", name)
			}
			sameMatrix(t, name+" in other units", product(inverse, other.CostToGo, inverse), x, 1e-8)
		}
	}
}

// Rounding in another basis must not hide that there is no solution.
func TestRegulatorsThatDoNotExist(t *testing.T) {
	for trial := range manyTrials() / 10 {
		var qr mat.QR
		var turn mat.Dense
		qr.Factorize(gaussian(rand.New(stochastic.NewSource(uint64(trial))), 3, 3))
		qr.QTo(&turn)
		if trial == 0 {
			turn = *eye(3)
		}
		all, last := upright(1, 1, 1), diagonal(0, 0, 1)
		swing := table(vector{0, 1, 0}, vector{-1, 0, 0}, vector{0, 0, 3})
		for name, c := range map[string]struct{ discrete, continuous, b, q *mat.Dense }{
			"out of reach":      {diagonal(2, .5, 3), diagonal(2, -1, 3), upright(0, 1, 1), eye(3)},
			"marginal, no grip": {diagonal(1, .5, 3), diagonal(0, -1, 3), upright(0, 1, 1), eye(3)},
			"free integrator":   {diagonal(1, .5, 3), diagonal(0, -1, 3), all, last},
			"free oscillator":   {swing, swing, all, last},
			"free jerk": {
				table(vector{1, 1, 0}, vector{0, 1, 1}, vector{0, 0, 1}),
				table(vector{0, 1, 0}, vector{0, 0, 1}, vector{0, 0, 0}),
				all, mat.NewDense(3, 3, nil),
			},
			"free mass": {
				table(vector{1, 1, 0}, vector{0, 1, 0}, vector{0, 0, 3}),
				table(vector{0, 1, 0}, vector{0, 0, 0}, vector{0, 0, 3}),
				all, last,
			},
		} {
			name, b, q := fmt.Sprint(name, ", basis ", trial), product(&turn, c.b), product(&turn, c.q, turn.T())
			check.Wraps(t, "discrete "+name, stochastic.ErrNoSolution,
				check.Err(DiscreteLQR(product(&turn, c.discrete, turn.T()), b, q, eye(1))))
			check.Wraps(t, "continuous "+name, stochastic.ErrNoSolution,
				check.Err(ContinuousLQR(product(&turn, c.continuous, turn.T()), b, q, eye(1))))
		}
	}
}

func TestFiniteHorizonRegulators(t *testing.T) {
	// With A = B = Q = R = 1 the costs are ratios of Fibonacci numbers.
	stages := must(DiscreteLQRHorizon(scalar(1), scalar(1), scalar(1), scalar(1), nil, 4))
	for at, want := range (vector{21. / 13, 8. / 5, 3. / 2, 1}) {
		got := vector{stages[at].CostToGo.At(0, 0), stages[at].Gain.At(0, 0)}
		check.AllClose(t, "the stage", got, vector{want, want - 1}, 1e-15)
	}
	for _, duration := range (vector{1e-200, 1e-6, 1, 30, 1e4, 1e200}) {
		for k, stage := range must(ContinuousLQRHorizon(scalar(0), scalar(1), scalar(1), scalar(1), nil, duration, 4)) {
			check.Close(t, "tanh", stage.Gain.At(0, 0), math.Tanh(duration*float64(4-k)/4), 1e-14)
		}
		// An unstable mode that costs only at the end gives a logistic curve.
		got := must(ContinuousLQRHorizon(scalar(1), scalar(1), scalar(0), scalar(1), scalar(1e-9), duration, 1))
		check.Close(t, "the logistic", got[0].CostToGo.At(0, 0), 2/(1+(2e9-1)*math.Exp(-2*duration)), 1e-13)
	}
	a, b := randomMatrix(1, 12, 12, 0.6), randomMatrix(2, 12, 4, 1)
	for _, q := range []*mat.Dense{eye(12), mat.NewDense(12, 12, nil)} {
		discrete := must(DiscreteLQRHorizon(a, b, q, eye(4), eye(12), 2000))[0]
		sameMatrix(t, "a long horizon", discrete.Gain, must(DiscreteLQR(a, b, q, eye(4))).Gain, 1e-11)
		continuous := must(ContinuousLQRHorizon(a, b, q, eye(4), eye(12), 1e4, 1))[0]
		sameMatrix(t, "a long duration", continuous.Gain, must(ContinuousLQR(a, b, q, eye(4))).Gain, 1e-11)
	}
}

// A very fast stable mode leaves the slow one with the scalar gain 1 + √2.
func TestStiffRegulators(t *testing.T) {
	both := table(vector{1}, vector{1})
	for _, rate := range (vector{1e14, 1e16, 1e30}) {
		a := table(vector{-rate, 0}, vector{0, 1})
		stages := must(ContinuousLQRHorizon(a, both, eye(2), eye(1), nil, 100, 1))
		check.Close(t, "the slow gain", stages[0].Gain.At(0, 1), 1+math.Sqrt2, 1e-12)
		steady := must(ContinuousLQR(a, both, eye(2), eye(1)))
		check.Close(t, "the steady slow gain", steady.Gain.At(0, 1), 1+math.Sqrt2, 1e-12)
	}

	a, b := table(vector{.3, 1, .2}, vector{-.7, .1, .5}, vector{.4, -.3, .9}), upright(.3, 1, -.6)
	for _, q := range []*mat.Dense{eye(3), table(vector{1, 0, 0}, vector{0, 1, 0}, vector{0, 0, 0})} {
		// As control gets cheap, the gain tends to a limit over the root of its price, and is off by about that root.
		var want mat.Dense
		want.Scale(1e4, must(ContinuousLQR(a, b, q, scalar(1e-12))).Gain)
		got := must(ContinuousLQR(a, b, q, scalar(1e-20)))
		sameMatrix(t, "cheap control", got.Gain, &want, 1e-4)
		for _, price := range (vector{1e-10, 1e-20}) {
			first := must(ContinuousLQRHorizon(a, b, q, scalar(price), nil, 1000, 1))[0]
			steady := must(ContinuousLQR(a, b, q, scalar(price)))
			sameMatrix(t, "cheap control for a time", first.Gain, steady.Gain, 1e-7)
		}

		got, err := ContinuousLQR(a, b, q, scalar(1e-40))
		check.Wraps(t, "cheaper control", stochastic.ErrNoConvergence, err)
		if _, rightmost := poles(a, b, got.Gain); !(rightmost < 0) {
			t.Errorf("the gain leaves a pole at %v", rightmost)
		}
	}
	// The slow mode is a small difference of the entries.
	mixed := table(vector{-1e14, 1e14 + 1}, vector{1e14 + 1, -1e14})
	check.Wraps(t, "a mixed stiff system", stochastic.ErrNoConvergence,
		check.Err(ContinuousLQRHorizon(mixed, table(vector{1}, vector{0}), eye(2), eye(1), nil, 1, 1)))
}

// Two cheap controls cancel A between them, each in proportion to its effect.
func TestRedundantControls(t *testing.T) {
	for _, price := range (vector{1e-13, 1e-14}) {
		got := must(DiscreteLQR(scalar(0.5), table(vector{1, 2}), scalar(1), table(vector{price, 0}, vector{0, price})))
		sameMatrix(t, "the gain", got.Gain, table(vector{0.1}, vector{0.2}), 1e-13)
		p := problemOf(scalar(0.5), table(vector{0.1, 0.7}), eye(1), diagonal(price, price))
		sameMatrix(t, "the gain of a step", must(p.DiscreteHorizon(eye(1), 1))[0].Gain, upright(0.1, 0.7), 1e-10)
	}
	// If the controls are free, any split will do, although rounding can keep their Hessian regular.
	for k := range 40 {
		b := table(vector{0.1 * float64(k+1), 0.7})
		err := check.Err(DiscreteLQR(scalar(0.5), b, eye(1), diagonal(0, 0)))
		check.Wraps(t, "free controls", stochastic.ErrNoSolution, err)
	}
}
