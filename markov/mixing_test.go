package markov

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/check"
	"github.com/stochastic/stochastic/internal/dense"
	"github.com/stochastic/stochastic/internal/vec"
)

// cycleGap returns the gap of NewCycle, from 1 − |λ|² for each Fourier mode.
func cycleGap(n int, f, b float64) float64 {
	least := 1.0
	for k := 1; k < n; k++ {
		half := math.Sin(math.Pi * float64(k) / float64(n))
		full := math.Sin(math.Pi * math.Remainder(2*float64(k), float64(n)) / float64(n))
		loss := 4 * ((1-f-b)*(f+b)*half*half + f*b*full*full)
		least = min(least, loss/(1+math.Sqrt(max(0, 1-loss))))
	}
	return least
}

func grid(side int) *Chain {
	var edges []Edge
	for v := range side * side {
		edges = append(edges, Edge{v, v - v%side + (v+1)%side, 1}, Edge{v, (v + side) % (side * side), 1})
	}
	return must(NewWalk(side*side, edges)).Lazy()
}

func TestGapsInClosedForm(t *testing.T) {
	for _, n := range []int{3, 21, 301, 5001} {
		for _, fb := range [][2]float64{{0.5, 0.5}, {0.25, 0.25}, {0.75, 0.25}, {0.5, 0}, {0.375, 0.25}} {
			cycle := must(NewCycle(n, fb[0], fb[1]))
			check.Close(t, fmt.Sprint("cycle ", n, fb), must(cycle.SpectralGap()), cycleGap(n, fb[0], fb[1]), 1e-7)
		}
		// Without scaling, rounding would move these eigenvalues far into the complex plane.
		driftGap := 0.75 - 2*math.Sqrt(0.125)*math.Cos(math.Pi/float64(n))
		check.Close(t, "drift", must(constantWalk(n, 0.25, 0.5).SpectralGap()), driftGap, 1e-7)
	}
	clock := must(NewCycle(300, 1-0x1p-40, 0))
	check.Close(t, "nearly a clock", must(clock.SpectralGap()), cycleGap(300, 1-0x1p-40, 0), 1e-7)
	check.Close(t, "hypercube", must(must(NewHypercube(14)).Lazy().SpectralGap()), 1./14, 1e-9)
	check.Close(t, "one step", must(must(NewIndependent(row{.2, .3, .5})).SpectralGap()), 1, 1e-14)
	check.Close(t, "one state", must(chainOf(row{1}).SpectralGap()), 1, 0)
	leaky := chainOf(row{.5, .5, 0}, row{.5, .5, 1e-18}, row{0, 0, 1})
	check.Close(t, "slow leak", must(leaky.SpectralGap()), 0.5e-18, 1e-9)
	rotating := chainOf(row{1e-18, 1, 0}, row{0, 0, 1}, row{1, 0, 0})
	check.Close(t, "nearly period 3", must(rotating.SpectralGap()), 0.5e-18, 1e-7)
}

// The slowest mode goes round the long way. It is further from 1 than many faster ones, which spread across.
func TestGapOfADriftingTorus(t *testing.T) {
	for _, tc := range []struct {
		long, short   int
		along, across float64
	}{{50, 20, 0.97, 0.004}, {150, 10, 0.5, 0.001}, {200, 12, 0.9, 0.001}} {
		var transitions []Transition
		n := tc.long * tc.short
		for i := range n {
			ring := i - i%tc.short
			transitions = append(transitions,
				Transition{i, (i + tc.short) % n, tc.along},
				Transition{i, i, 1 - tc.along - 2*tc.across},
				Transition{i, ring + (i+1)%tc.short, tc.across},
				Transition{i, ring + (i+tc.short-1)%tc.short, tc.across})
		}
		gap := must(must(NewSparse(n, transitions)).SpectralGap())
		check.Close(t, fmt.Sprintf("%+v", tc), gap, cycleGap(tc.long, tc.along, 0), 1e-6)
		if testing.Short() {
			break
		}
	}
}

// A shift register forgets its start in 12 steps, but rounding gives it eigenvalues near 0.03.
func TestIllConditionedGapIsAnError(t *testing.T) {
	var transitions []Transition
	for i := range 1 << 12 {
		transitions = append(transitions,
			Transition{i, 2 * i % (1 << 12), 0.3}, Transition{i, (2*i + 1) % (1 << 12), 0.7})
	}
	check.Wraps(t, "gap", stochastic.ErrNoConvergence, check.Err(must(NewSparse(1<<12, transitions)).SpectralGap()))
}

func moduli(values []complex128) (sizes row) {
	for _, value := range values {
		sizes = append(sizes, cmplx.Abs(value))
	}
	slices.SortFunc(sizes, func(a, b float64) int { return cmp.Compare(b, a) })
	return sizes
}

func plainEigenvalues(c *Chain) []complex128 {
	var eigen mat.Eigen
	eigen.Factorize(must(c.Matrix()), mat.EigenNone)
	return eigen.Values(nil)
}

func TestLeadingEigenvaluesMatchQR(t *testing.T) {
	for name, c := range map[string]*Chain{
		"dense": must(New(denseRandom(150))), "reversible": must(New(denseReversible(150))),
		"sparse": must(NewSparse(200, sparseRandom(200, 1))), "periodic": must(NewSparse(200, sparseRandom(200, 4))),
		"repeated": grid(13),
	} {
		want := moduli(plainEigenvalues(c))
		check.AllClose(t, name, moduli(must(c.Eigenvalues(7))), want[:7], 1e-8)
		if gap := must(c.SpectralGap()); !(math.Abs(gap-1+want[1]) < 1e-9) || must(c.Eigenvalues(1))[0] != 1 {
			t.Errorf("%s: the gap is %v, want %v", name, gap, 1-want[1])
		}
	}
	next := math.Cos(2 * math.Pi / 3000)
	check.AllClose(t, "even ring", moduli(must(must(NewCycle(3000, 0.5, 0.5)).Eigenvalues(3))), row{1, 1, next}, 1e-11)
	slow := 0.75 + 0.25*math.Cos(2*math.Pi/100)
	leading := moduli(must(grid(100).Eigenvalues(6)))
	check.AllClose(t, "large grid", leading, row{1, slow, slow, slow, slow, 2*slow - 1}, 1e-11)
}

func TestMixingTimeMatchesStepping(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		c, eps := drawChain(r, 0), rapid.SampledFrom(row{0.7001, 0.2501, 0.0101, 1e-7}).Draw(r, "eps")
		got, err := c.MixingTime(eps)
		gap, gapErr := c.SpectralGap()
		if errors.Is(err, stochastic.ErrNoSolution) != (gap == 0) {
			r.Fatal(err, gap)
		}
		if gap == 0 || got > 5000 {
			return
		}
		want := 1 - moduli(append(plainEigenvalues(c), 0))[1]
		if gapErr == nil && !(math.Abs(gap-want) < 1e-2) { // QR is rough on defective matrices.
			r.Fatalf("the gap is %v, want %v", gap, want)
		}
		dist, power, p := must(c.Stationary()), dense.Identity(c.States()).Gonum(), must(c.Matrix())
		for steps := 0; steps <= got; steps++ {
			worst := 0.0
			for i := range dist {
				worst = max(worst, must(TotalVariation(power.RawRowView(i), dist)))
			}
			if worst <= eps != (steps == got) || steps == got && !(math.Abs(must(c.Distance(steps))-worst) < 1e-12) {
				r.Fatalf("the distance after %d of %d steps is %v", steps, got, worst)
			}
			power.Mul(power, p)
		}
	})
}

func TestSlowAndDeepMixing(t *testing.T) {
	for _, tc := range [][2]float64{{3e-8, 0.25}, {0.125, 1e-100}, {1e-3, 1e-30}} {
		p, eps := tc[0], tc[1]
		want := int(math.Ceil(math.Log(2*eps) / math.Log1p(-2*p)))
		if got := must(chainOf(row{1 - p, p}, row{p, 1 - p}).MixingTime(eps)); got != want {
			t.Errorf("p = %v: got %d, want %d", p, got, want)
		}
	}
	frozen := chainOf(row{1, 1e-30}, row{1e-30, 1})
	check.Wraps(t, "overflow", stochastic.ErrTooLarge, check.Err(frozen.MixingTime(0.25)))
}

func TestLiftingTurnsSquareIntoLinear(t *testing.T) {
	growth := func(lift func(c *Chain, n float64) *Chain) float64 {
		time := func(n int) float64 {
			return float64(must(lift(constantWalk(n, 0.5, 0.5), float64(n)).MixingTime(0.25)))
		}
		return math.Log2(time(128) / time(64))
	}
	plain := growth(func(c *Chain, _ float64) *Chain { return c })
	clock := growth(func(c *Chain, _ float64) *Chain { return must(c.Lift(nil, 0)) })
	lifted := growth(func(c *Chain, n float64) *Chain { return must(c.Lift(nil, 1/n)) })
	if !(math.Abs(plain-2) < 0.1 && math.Abs(clock-2) < 0.1 && math.Abs(lifted-1) < 0.1) {
		t.Errorf("the mixing times grow with powers %v, %v and %v", plain, clock, lifted)
	}
}

func TestMetropolisAndItsVariantsKeepTheTarget(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		n := rapid.IntRange(3, 9).Draw(r, "states")
		want, height := make(row, n), make(row, n)
		for i := range want {
			want[i] = math.Pow(3, float64(rapid.IntRange(-20, 20).Draw(r, "weight")))
			height[i] = float64(rapid.IntRange(0, 3).Draw(r, "height"))
		}
		proposal := must(NewCycle(n, 0.5, 0.25))
		if n%2 == 0 {
			proposal = must(New(denseRandom(n)))
		}
		c := must(NewMetropolis(want, proposal))
		vec.Normalize(want)
		check.AllClose(t, "Metropolis", must(c.Stationary()), want, 1e-13)
		lifted := must(must(c.Lift(height, 0.1)).Stationary())
		for i := range lifted {
			check.Close(t, "lifted", 2*lifted[i], want[i%n], 1e-12)
		}
		if n > 5 {
			return
		}
		fast := must(c.Accelerate())
		checkAccelerated(t, c, fast, 1)
		check.AllClose(t, "reversed", must(must(fast.Reverse()).Stationary()), want, 1e-11)
	})
}

func checkAccelerated(t *testing.T, c, fast *Chain, gain float64) {
	t.Helper()
	check.AllClose(t, "distribution", must(fast.Stationary()), must(c.Stationary()), 2e-12)
	check.AllClose(t, "a step", must(must(New(must(fast.Matrix()))).Stationary()), must(c.Stationary()), 2e-12)
	for step := range fast.Transitions() {
		if c.Prob(step.From, step.To) == 0 {
			t.Errorf("%v is new", step)
		}
	}
	if before, after := must(c.SpectralGap()), must(fast.SpectralGap()); !(after >= gain*before) {
		t.Errorf("the gap went from %v to %v", before, after)
	}
}

func TestAccelerate(t *testing.T) {
	path := constantWalk(5, 0.25, 0.25)
	if must(path.Accelerate()) != path {
		t.Error("a path has no cycle to stir")
	}
	// Flux turns the eigenvalue near −1 of an odd ring, but not toward 0.
	checkAccelerated(t, must(NewCycle(7, 0.5, 0.5)), must(must(NewCycle(7, 0.5, 0.5)).Accelerate()), 1)
	checkAccelerated(t, grid(6), must(grid(6).Accelerate()), 1.1)
}
