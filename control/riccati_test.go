package control

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/check"
)

// The examples are those of the CAREX and DAREX collections, by Benner, Laub and Mehrmann, that formulas define.

func two(a, b, c, d float64) *mat.Dense { return mat.NewDense(2, 2, vector{a, b, c, d}) }

func upright(x ...float64) *mat.Dense { return mat.NewDense(len(x), 1, x) }

func diagonal(x ...float64) *mat.Dense { return mat.DenseCopyOf(mat.NewDiagDense(len(x), x)) }

func filled(rows, cols int, entry func(i, j int) float64) *mat.Dense {
	m := mat.NewDense(rows, cols, nil)
	m.Apply(func(i, j int, _ float64) float64 { return entry(i, j) }, m)
	return m
}

func times(factor float64, m *mat.Dense) *mat.Dense {
	m.Scale(factor, m)
	return m
}

func ifEqual(i, j int, x float64) float64 {
	if i == j {
		return x
	}
	return 0
}

// reflected returns a diagonal matrix in the basis of the reflection I − ⅔·11ᵀ.
func reflected(x ...float64) *mat.Dense {
	v := filled(3, 3, func(i, j int) float64 { return ifEqual(i, j, 1) - 2./3 })
	return product(v, diagonal(x...), v)
}

func integrators(n int) LQR {
	return LQR{
		A: filled(n, n, func(i, j int) float64 { return ifEqual(i+1, j, 1) }),
		B: filled(n, 1, func(i, _ int) float64 { return ifEqual(i, n-1, 1) }),
		Q: filled(n, n, func(i, j int) float64 { return ifEqual(i+j, 0, 1) }),
		R: eye(1),
	}
}

// checkRiccati checks by gonum's products and eigenvalues that a regulator is the stabilising solution.
func checkRiccati(t *testing.T, name string, p LQR, continuous bool, got Regulator, tolerance float64) {
	t.Helper()
	x, k := got.CostToGo, got.Gain
	pull, hessian, residual := product(p.B.T(), x), mat.DenseCopyOf(p.R), mat.DenseCopyOf(p.Q)
	terms := []*mat.Dense{product(p.A.T(), x), product(x, p.A)}
	if !continuous {
		hessian.Add(hessian, product(pull, p.B))
		pull, terms = product(pull, p.A), []*mat.Dense{product(p.A.T(), x, p.A), times(-1, mat.DenseCopyOf(x))}
	}
	if p.N != nil {
		pull.Add(pull, p.N.T())
	}
	size := 0.0
	for _, term := range append(terms, times(-1, product(pull.T(), k))) {
		residual.Add(residual, term)
		size += mat.Norm(term, 2)
	}
	check.Near(t, name+": the residual", mat.Norm(residual, 2), 0, tolerance*size)
	sameMatrix(t, name+": the Hessian times the gain", product(hessian, k), pull, tolerance)
	radius, rightmost := poles(p.A, p.B, k)
	if continuous && !(rightmost < 0) || !continuous && !(radius < 1) {
		t.Errorf("%s is unstable: %v, %v", name, radius, rightmost)
	}
}

type riccatiExample struct {
	name      string
	problem   LQR
	want      *mat.Dense // if there is a formula
	tolerance float64
}

func checkExamples(t *testing.T, continuous bool, examples []riccatiExample) {
	t.Helper()
	for _, c := range examples {
		got, err := c.problem.solve(continuous)
		switch {
		case err != nil:
			t.Errorf("%s: %v", c.name, err)
		case c.want != nil:
			sameMatrix(t, c.name, got.CostToGo, c.want, c.tolerance)
		default:
			checkRiccati(t, c.name, c.problem, continuous, got, c.tolerance)
		}
	}
}

func problemOf(a, b, q, r mat.Matrix) LQR { return LQR{A: a, B: b, Q: q, R: r} }

func TestCAREX(t *testing.T) {
	one, down, shift := eye(1), upright(0, 1), two(0, 1, 0, 0)
	hInfinity := func(e float64) LQR {
		return problemOf(two(3-e, 1, 4, 2-e), upright(1, 1), two(4*e-11, 2*e-5, 2*e-5, 2*e-2), one)
	}
	examples := []riccatiExample{
		{"1.1", problemOf(shift, down, diagonal(1, 2), one), two(2, 1, 1, 2), 1e-14},
		{
			"1.2", problemOf(two(4, 3, -4.5, -3.5), upright(1, -1), two(9, 6, 6, 4), one),
			times(1+math.Sqrt2, two(9, 6, 6, 4)), 1e-14,
		},
		{"2.5 on the edge", hInfinity(0), two(2, 1, 1, 1), 1e-7},
	}
	add := func(name string, e float64, p LQR, want *mat.Dense, tolerance float64) {
		examples = append(examples, riccatiExample{fmt.Sprint(name, " at ", e), p, want, tolerance})
	}
	for _, e := range (vector{1, 0x1p-10, 0x1p-20, 0x1p-27}) {
		root := math.Hypot(1, e)
		x12 := 1 / (2 + root)
		add("2.1", e, problemOf(diagonal(1, -2), upright(e, 0), two(1, 1, 1, 1), one),
			two((1+root)/e/e, x12, x12, (1-e*e*x12*x12)/4), 1e-14)
		add("2.2", e, problemOf(diagonal(-.1, -.02), two(.1, 0, .001, .01), two(100, 1e3, 1e3, 1e4),
			two(1+e, 1, 1, 1)), nil, 1e-14/e)
		root = math.Sqrt(1 + 2/e)
		add("2.3", e, problemOf(two(0, 1/e, 0, 0), down, eye(2), one), two(root*e, 1, 1, root), 1e-14)
		fast, slow := 2+e+math.Hypot(2+e, e), e*(1+math.Sqrt2)
		add("2.4", e, problemOf(two(1+e, 1, 1, 1+e), eye(2), diagonal(e*e, e*e), eye(2)),
			times(.5, two(fast+slow, fast-slow, fast-slow, fast+slow)), 1e-13)
		add("2.5", e, hInfinity(e), two(2, 1, 1, 1), 1e-7)
		f := 1 / e
		modal := func(k, q float64) float64 { return k*f*f + math.Sqrt(k*k*f*f*f*f+q*f) }
		add("2.6", e, problemOf(reflected(f, 2*f, 3*f), eye(3), reflected(e, 1, f), times(f, eye(3))),
			reflected(modal(1, e), modal(2, 1), modal(3, f)), 1e-13)
		tape := table(vector{0, .4, 0, 0}, vector{0, 0, .345, 0}, vector{0, -.524 * f, -.465 * f, .262 * f},
			vector{0, 0, 0, -f})
		add("2.7", e, problemOf(tape, upright(0, 0, 0, f), diagonal(1, 0, 1, 0), one), nil, 1e-13)
		swings := table(vector{-e, 1, 0, 0}, vector{-1, -e, 0, 0}, vector{0, 0, e, 1}, vector{0, 0, -1, e})
		if all := upright(1, 1, 1, 1); e > 1e-7 { // The slowest pole is at −e²/2.
			add("2.8", e, problemOf(swings, all, product(all, all.T()), one), nil, 1e-13)
		}
	}

	const vehicles, ring, masses = 39, 64, 30
	add("3.1", vehicles, problemOf(
		filled(vehicles, vehicles, func(i, j int) float64 {
			return ifEqual(i%2, 0, ifEqual(i, j, -1)) + ifEqual(i%2, 1, ifEqual(i-1, j, 1)-ifEqual(i+1, j, 1))
		}),
		filled(vehicles, vehicles/2+1, func(i, j int) float64 { return ifEqual(i, 2*j, 1) }),
		filled(vehicles, vehicles, func(i, j int) float64 { return ifEqual(i, j, 10*float64(i%2)) }),
		eye(vehicles/2+1)), nil, 1e-13)
	circulant := func(symbol func(rate float64) float64) *mat.Dense {
		var first [ring]float64
		for k := range ring * ring {
			angle := 2 * math.Pi / ring * float64(k/ring)
			first[k%ring] += symbol(2*math.Cos(angle)-2) * math.Cos(angle*float64(k%ring)) / ring
		}
		return filled(ring, ring, func(i, j int) float64 { return first[(i-j+ring)%ring] })
	}
	add("3.2", ring, problemOf(circulant(func(a float64) float64 { return a }), eye(ring), eye(ring), eye(ring)),
		circulant(func(a float64) float64 { return a + math.Hypot(a, 1) }), 1e-12)
	add("4.3", masses, problemOf(
		filled(2*masses, 2*masses, func(i, j int) float64 {
			if i < masses || j >= masses {
				return ifEqual(i+masses, j, 1) - ifEqual(i, j, float64(i/masses))
			}
			k := i - masses
			return (ifEqual(max(k-1, 0), j, 1) + ifEqual(min(k+1, masses-1), j, 1) - ifEqual(k, j, 2)) / 4
		}),
		filled(2*masses, 2, func(i, j int) float64 { return ifEqual(i, masses+j*(masses-1), .25-.5*float64(j)) }),
		eye(2*masses), eye(2)), nil, 1e-13)
	checkExamples(t, true, examples)
}

func TestDAREX(t *testing.T) {
	one, down := eye(1), upright(0, 1)
	crossed := problemOf(two(0, 1, 0, -1), two(1, 0, 2, 1), times(1./11, two(-4, -4, -4, 7)), two(9, 3, 3, 1))
	crossed.N = two(3, 1, -1, 7)
	outputs := table(vector{1, 1, 0, 0, 0, 0}, vector{0, 0, 0, 1, -1, 0})
	delays := problemOf(
		filled(6, 6, func(i, j int) float64 { return ifEqual(i+1, j, float64(min(j%3, 1))) }),
		filled(6, 2, func(i, j int) float64 { return ifEqual(i, 3*j+2, 1) }),
		product(outputs.T(), outputs), diagonal(3, 1))
	delays.N = product(outputs.T(), two(1, 0, 1, 0))
	long := integrators(100)
	long.Q = eye(100)
	examples := []riccatiExample{
		{"1.1", problemOf(two(2, -1, 1, 0), upright(1, 0), diagonal(0, 1), scalar(0)), eye(2), 1e-14},
		{"1.2", crossed, nil, 1e-12},
		{"1.3", problemOf(two(0, 1, 0, 0), down, two(1, 2, 2, 4), one), two(1, 2, 2, 2+math.Sqrt(5)), 1e-14},
		{"1.4", problemOf(table(vector{0, .1, 0}, vector{0, 0, .01}, vector{0, 0, 0}),
			table(vector{1, 0}, vector{0, 0}, vector{0, 1}), diagonal(1e5, 1e3, -10), diagonal(0, 1)),
			diagonal(1e5, 1e3, -9.9), 1e-14},
		{"1.9", delays, nil, 1e-14},
		{"4.1", long, filled(100, 100, func(i, j int) float64 { return ifEqual(i, j, float64(i+1)) }), 1e-14},
	}
	add := func(name string, e float64, p LQR, want *mat.Dense, tolerance float64) {
		examples = append(examples, riccatiExample{fmt.Sprint(name, " at ", e), p, want, tolerance})
	}
	for _, e := range (vector{1, 0x1p10, 0x1p20, 0x1p27}) {
		add("2.1", e, problemOf(two(4, 3, -4.5, -3.5), upright(1, -1), two(9, 6, 6, 4), scalar(e)),
			times((1+math.Sqrt(1+4*e))/2, two(9, 6, 6, 4)), 1e-13)
		add("2.2", e, problemOf(diagonal(.9512, .9048), two(4.877, 4.877, -1.1895, 3.569), diagonal(.005, .02),
			diagonal(1/(3*e), 3*e)), nil, 1e-13)
		add("2.3", e, problemOf(two(0, e, 0, 0), down, eye(2), one), diagonal(1, 1+e*e), 1e-14)
		add("2.4", e, problemOf(reflected(0, 1, 3), eye(3), times(e, eye(3)), times(e, eye(3))),
			reflected(e, e*math.Phi, e*(9+math.Sqrt(85))/2), 1e-14)
		const price = 0.25
		alpha, beta := 1-1/e, 1/e
		half := (price*(alpha+1)*(alpha-1) + beta*beta) / 2
		paper := filled(4, 4, func(i, j int) float64 { return ifEqual(i, j+1, 1) + ifEqual(i+j, 0, alpha) })
		add("2.5", e, problemOf(paper, upright(beta, 0, 0, 0), diagonal(0, 0, 0, 1), scalar(price)),
			diagonal(price/(math.Sqrt(half*half+beta*beta*price)-half), 1, 1, 1), 1e-13)
	}
	checkExamples(t, false, examples)
}

// This is CAREX 4.1. The closed loop has Butterworth's poles, whose polynomial has a product formula.
// Whether a long chain needs the defect correction of its first gain depends on the rounding: in pure Go, 27 does.
func TestChainOfIntegrators(t *testing.T) {
	for _, n := range []int{5, 21, 23, 24, 25, 26, 27, 40, 60} {
		got, err := integrators(n).Continuous()
		if n > 27 && errors.Is(err, stochastic.ErrNoConvergence) {
			continue
		}
		if err != nil {
			t.Fatalf("%d integrators: %v", n, err)
		}
		want, angle := 1.0, math.Pi/2/float64(n)
		for k := range n {
			check.Close(t, fmt.Sprint("gain ", k, " of ", n), got.Gain.At(0, k), want, 1e-7)
			want *= math.Cos(float64(k)*angle) / math.Sin(float64(k+1)*angle)
		}
	}
}

// The cost |Cx + Du|² has a cross term. Adding the change of xᵀSx along the way makes it indefinite,
// and takes S from the cost to go. A long horizon must agree.
func TestCrossTermsAndIndefiniteCosts(t *testing.T) {
	for trial := range 40 {
		r := rand.New(stochastic.NewSource(uint64(trial)))
		n, m, continuous := 1+r.IntN(5), 1+r.IntN(3), trial%2 == 0
		a, b := gaussian(r, n, n), gaussian(r, n, m)
		c, d, s := gaussian(r, n+m, n), gaussian(r, n+m, m), gaussian(r, n, n)
		s.Add(s, mat.DenseCopyOf(s.T()))
		q, cross, weight := product(c.T(), c), product(c.T(), d), product(d.T(), d)
		p, name := LQR{A: a, B: b, Q: q, R: weight, N: cross}, fmt.Sprint("trial ", trial)
		plain := must(p.solve(continuous))
		checkRiccati(t, name, p, continuous, plain, 1e-9)
		if continuous {
			q.Add(q, product(a.T(), s))
			q.Add(q, product(s, a))
			cross.Add(cross, product(s, b))
		} else {
			s = product(s, s)
			q.Add(q, product(a.T(), s, a))
			q.Sub(q, s)
			cross.Add(cross, product(a.T(), s, b))
			weight.Add(weight, product(b.T(), s, b))
		}
		final := times(-1, mat.DenseCopyOf(s))
		stages, err := p.DiscreteHorizon(final, 500)
		if continuous {
			stages, err = p.ContinuousHorizon(final, 500, 1)
		}
		for _, got := range []Regulator{must(p.solve(continuous)), must(stages, err)[0]} {
			got.CostToGo.Add(got.CostToGo, s)
			sameMatrix(t, name, got.CostToGo, plain.CostToGo, 1e-7)
			sameMatrix(t, name, got.Gain, plain.Gain, 1e-7)
		}
	}
}

// A chain of masses has enough states for its fast modes to be deflated.
func TestLargeRegulators(t *testing.T) {
	p := springs(64)
	checkRiccati(t, "continuous", p, true, must(p.Continuous()), 1e-13)
	sampled := must(Linear{A: p.A, B: p.B}.Discretize(0.5))
	p.A, p.B = sampled.A, sampled.B
	checkRiccati(t, "discrete", p, false, must(p.Discrete()), 1e-13)
}

// springs returns a lightly damped chain of n/2 masses, every other one of which is pushed.
func springs(n int) LQR {
	masses := n / 2
	a := filled(n, n, func(i, j int) float64 {
		if k := i - masses; k >= 0 && j < masses {
			return ifEqual(k-1, j, 1) + ifEqual(k+1, j, 1) - ifEqual(k, j, 2)
		}
		return ifEqual(i+masses, j, 1) - ifEqual(i, j, 0.01*float64(i/masses))
	})
	b := filled(n, (masses+1)/2, func(i, j int) float64 { return ifEqual(i, masses+2*j, 1) })
	return problemOf(a, b, eye(n), eye((masses+1)/2))
}

func BenchmarkRiccati(b *testing.B) {
	for _, n := range []int{4, 200} {
		p := springs(n)
		b.Run(fmt.Sprint("continuous_", n), func(b *testing.B) {
			for b.Loop() {
				must(p.Continuous())
			}
		})
	}
	p := springs(12)
	sampled := must(Linear{A: p.A, B: p.B}.Discretize(0.01))
	b.Run("horizon_12", func(b *testing.B) {
		for b.Loop() {
			must(DiscreteLQRHorizon(sampled.A, sampled.B, p.Q, p.R, nil, 1000))
		}
	})
}

// In a random basis, one mode of twelve is out of reach or costs nothing.
func TestHiddenModesAreFound(t *testing.T) {
	const n = 12
	for trial := range 36 {
		r := rand.New(stochastic.NewSource(uint64(trial)))
		var qr mat.QR
		var u mat.Dense
		qr.Factorize(gaussian(r, n, n))
		qr.QTo(&u)
		a, b, c, continuous := times(0.3, gaussian(r, n, n)), gaussian(r, n, 2), gaussian(r, 2, n), trial%2 == 0
		if trial%3 < 2 {
			a.SetRow(0, make(vector, n))
			b.SetRow(0, vector{0, 0})
		} else {
			a.SetCol(0, make(vector, n))
			c.SetCol(0, vector{0, 0})
		}
		a.Set(0, 0, float64(trial%2)+ifEqual(trial%3, 0, 0.3))
		p := problemOf(product(&u, a, u.T()), product(&u, b), product(&u, c.T(), c, u.T()), eye(2))
		check.Wraps(t, fmt.Sprint("trial ", trial), stochastic.ErrNoSolution, check.Err(p.solve(continuous)))
	}
}

// With ẋ = u and the cost u² − x², the cost to go is −tan of the time left.
func TestCostsWithNoLeastValue(t *testing.T) {
	p := problemOf(scalar(0), eye(1), scalar(-1), eye(1))
	check.Close(t, "the cost", must(p.ContinuousHorizon(nil, 1.5, 1))[0].CostToGo.At(0, 0), -math.Tan(1.5), 1e-13)
	for name, err := range map[string]error{
		"just past the pole": check.Err(p.ContinuousHorizon(nil, 1.6, 1)),
		"past many poles":    check.Err(p.ContinuousHorizon(nil, 100, 1)),
		"for ever":           check.Err(p.Continuous()),
		"in steps":           check.Err(p.DiscreteHorizon(nil, 3)),
		"in steps for ever":  check.Err(DiscreteLQR(scalar(.9), eye(1), scalar(-1), eye(1))),
		"two alike, one way": check.Err(ContinuousLQR(eye(2), upright(1, 1), eye(2), eye(1))),
	} {
		check.Wraps(t, name, stochastic.ErrNoSolution, err)
	}
}

// At these sizes rounding can spoil the gain from doubling, for one price and not for the next.
// The first entry of the gain is 1/√R.
func TestIntegratorsAtEveryPrice(t *testing.T) {
	for _, n := range []int{22, 25} {
		for k := range 20 {
			p, price := integrators(n), 1+0.37*float64(k)
			p.R = scalar(price)
			check.Close(t, fmt.Sprint(n, " at ", price), must(p.Continuous()).Gain.At(0, 0), 1/math.Sqrt(price), 1e-7)
		}
	}
}
