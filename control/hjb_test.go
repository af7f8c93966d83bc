package control

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/check"
)

func springOnGrid(points int) HJB {
	return HJB{
		State:   []Axis{{-8, 8, points}, {-8, 8, points}},
		Control: []Axis{{-1, 1, 2}},
		Drift:   func(dst, x, u []float64, _ float64) { dst[0], dst[1] = x[1], u[0]-x[0] },
		Final:   func(x []float64) float64 { return -x[0] },
		Time:    2 * math.Pi,
		Steady:  true,
	}
}

// converges checks that each doubling of the points shrinks the error at x to at most a share of what it was,
// and that CostError covers it.
func converges(t *testing.T, problem func(int) HJB, points []int, x vector, want, share float64) {
	t.Helper()
	last := inf
	for _, n := range points {
		f := must(problem(n).Solve(ctx, nil))
		off := math.Abs(f.CostToGo(x, 0) - want)
		if !(off <= share*last && off <= f.CostError(x, 0)) {
			t.Errorf("%d points are off by %g and claim %g; half were off by %g", n, off, f.CostError(x, 0), last)
		}
		last = off
	}
}

// The shares that an error of the first and of the second order keeps, with room for the terms of the next order.
const firstOrder, secondOrder = 0.6, 0.3

func TestHJBFindsTheBangBangControlOfASpring(t *testing.T) {
	const points, spacing = 41, 16.0 / 40
	f := must(springOnGrid(points).Solve(ctx, nil))
	path := must(f.Trajectory(vector{0, 0}, nil))
	within(t, "J", f.CostToGo(vector{0, 0}, 0), -4, 1e-3) // J is linear in x, so only the time step counts.
	within(t, "z(2π)", path.States[len(path.Controls)][0], 4, 1e-3)
	within(t, "the cost", path.Cost, -4, 1e-3)
	for k, u := range path.Controls {
		if at := path.Times[k]; math.Abs(math.Sin(at)) > spacing/4 && u[0] != math.Copysign(1, at-math.Pi) {
			t.Fatalf("the control at time %v is %v", at, u)
		}
	}
}

// calmSpring is brought to rest at a quadratic cost, so J is the quadratic form of a Riccati equation.
func calmSpring(points, levels int) HJB {
	h := springOnGrid(points)
	h.State, h.Control, h.Time = []Axis{{-2, 2, points}, {-2, 2, points}}, []Axis{{-2, 2, levels}}, 6
	h.Cost = func(_, u vector, _ float64) float64 { return u[0] * u[0] }
	h.Final = func(x vector) float64 { return x[0]*x[0] + x[1]*x[1] }
	return h
}

func TestHJBMatchesRiccatiBetweenTheLevels(t *testing.T) {
	a, b := table(vector{0, 1}, vector{-1, 0}), table(vector{0}, vector{1})
	exact := must(ContinuousLQRHorizon(a, b, mat.NewDense(2, 2, nil), eye(1), eye(2), 6, 1))[0]
	f := must(calmSpring(41, 5).Solve(ctx, nil))
	for _, x := range []vector{{0.48, 0}, {0.77, -0.9}, {-0.33, 0.61}} {
		state := mat.NewVecDense(2, x)
		want := mat.Inner(state, exact.CostToGo, state)
		within(t, "J", f.CostToGo(x, 0), want, min(0.01*want, f.CostError(x, 0)))
		within(t, "the estimate", f.CostError(x, 0), 0, 0.05*want)
		within(t, "the control", must(f.Control(x, 0))[0], -mat.Dot(exact.Gain.RowView(0), state), 0.01)
	}
}

func TestHJBRefusesACoarseGrid(t *testing.T) {
	f, err := calmSpring(9, 5).Solve(ctx, nil)
	check.Wraps(t, "9 × 9 points", stochastic.ErrNoConvergence, err)
	if off := f.CostError(vector{0.48, 0}, 0); !(off > 0.056) { // The cost itself is 0.056.
		t.Errorf("the estimate is %v", off)
	}
}

func regulatorOnGrid(points int, d float64) HJB {
	return HJB{
		State: []Axis{{-4, 4, points}}, Control: []Axis{{-5, 5, points}}, D: vector{d}, Time: 1, Steady: true,
		Drift: func(dst, _, u []float64, _ float64) { dst[0] = u[0] },
		Cost:  func(x, u []float64, _ float64) float64 { return x[0]*x[0] + u[0]*u[0] },
	}
}

// For ẋ = u at the cost x² + u², J = x² tanh(T − t) + 2D log cosh(T − t).
func TestHJBMatchesANoisyRegulator(t *testing.T) {
	const d = 0.3
	f := must(regulatorOnGrid(41, d).Solve(ctx, nil))
	want := math.Tanh(1) + 2*d*math.Log(math.Cosh(1))
	within(t, "J", f.CostToGo(vector{1}, 0), want, min(1e-3, f.CostError(vector{1}, 0)))
	within(t, "the control", must(f.Control(vector{1}, 0.5))[0], -math.Tanh(0.5), 1e-3)
	if testing.Short() {
		return
	}
	totals, src := make(vector, 100), stochastic.NewSource(1)
	for k := range totals {
		totals[k] = must(f.Trajectory(vector{1}, src)).Cost
	}
	mean, spread := stat.MeanStdDev(totals, nil)
	// The cost's variance is 2D∫⟨(∂J/∂x)²⟩dt = 8D∫⟨x²⟩tanh²(T − t)dt, and ⟨x²⟩ stays near or under 1.
	got := stochastic.Estimate{Value: mean, StdErr: spread / 10, DoF: 99}
	check.CoversMean(t, "the mean cost", got, want, 8*d*(1-math.Tanh(1)), 100)
}

func TestHJBInThreeDimensions(t *testing.T) {
	a, b := table(vector{-1, 1, 0}, vector{0, -1, 1}, vector{0, 0, -1}), table(vector{0}, vector{0}, vector{1})
	start := vector{0.5, -0.5, 0.75}
	state := mat.NewVecDense(3, start)
	want := mat.Inner(state, must(ContinuousLQRHorizon(a, b, eye(3), eye(1), nil, 1, 1))[0].CostToGo, state)
	f := must(HJB{
		State: slices.Repeat([]Axis{{-1.5, 1.5, 13}}, 3), Control: []Axis{{-1, 1, 3}}, Time: 1, Steady: true,
		Drift: func(dst, x, u vector, _ float64) { dst[0], dst[1], dst[2] = x[1]-x[0], x[2]-x[1], u[0]-x[2] },
		Cost:  func(x, u vector, _ float64) float64 { return x[0]*x[0] + x[1]*x[1] + x[2]*x[2] + u[0]*u[0] },
	}.Solve(ctx, nil))
	within(t, "J", f.CostToGo(start, 0), want, min(0.01*want, f.CostError(start, 0)))
}

func steer(dst, _, u vector, _ float64) { copy(dst, u) }

func TestHJBConvergesAtItsOrder(t *testing.T) {
	t.Run("a cosine fades between reflecting walls", func(t *testing.T) {
		converges(t, func(points int) HJB {
			return HJB{
				State: []Axis{{0, math.Pi, points}}, D: vector{1}, Time: 1, Steady: true,
				Drift: steer, Final: func(x vector) float64 { return math.Cos(x[0]) },
			}
		}, []int{21, 41, 81}, vector{0}, math.Exp(-1), secondOrder)
	})
	// With the cost u²/2, J = −2D log ψ for a ψ that diffuses (the Hopf-Cole transformation).
	t.Run("a smooth cost that is no parabola", func(t *testing.T) {
		const d = 0.2
		converges(t, func(points int) HJB {
			return HJB{
				State: []Axis{{0, math.Pi, points}}, Control: []Axis{{-2, 2, 5}}, D: vector{d}, Time: 1, Steady: true,
				Drift: steer, Cost: func(_, u vector, _ float64) float64 { return u[0] * u[0] / 2 },
				Final: func(x vector) float64 { return -2 * d * math.Log(1.2+math.Cos(x[0])) },
			}
		}, []int{129, 257, 513}, vector{0.75 * math.Pi}, -2*d*math.Log(1.2-math.Exp(-d)/math.Sqrt2), secondOrder)
	})
	t.Run("a kink, and a speed that is 0 at the final time", func(t *testing.T) {
		converges(t, func(points int) HJB {
			return HJB{
				State: []Axis{{-4, 4, points}}, Control: []Axis{{-1, 1, 3}}, Time: 1,
				Drift: func(dst, _, u vector, t float64) { dst[0] = 3 * (1 - t) * (1 - t) * u[0] },
				Final: func(x vector) float64 { return -math.Abs(x[0]) },
			}
		}, []int{161, 321, 641}, vector{0}, -1, firstOrder)
	})
}

// The state moves at unit speed along each axis, through a gap in a wall of great cost, and pays its distance from
// x = 1.95. The straight way through the gap is the best, and the error is within the squared spacing.
func TestHJBStaysTrueBesideALargePenalty(t *testing.T) {
	axis := Axis{-3, 3, 41}
	f := must(HJB{
		State: []Axis{axis, axis}, Control: []Axis{{-1, 1, 3}, {-1, 1, 3}}, Time: 6, Steady: true, Drift: steer,
		Cost: func(x, _ vector, _ float64) float64 {
			if math.Abs(x[0]) < 0.5 && math.Abs(x[1]-1) > 0.35 {
				return 1e6
			}
			return max(0, 1.95-x[0])
		},
	}.Solve(ctx, nil))
	for _, x := range (vector{-2, 0, 1, 2.5}) {
		left := max(0, 1.95-x)
		within(t, "J", f.CostToGo(vector{x, 1}, 0), left*left/2, 0.15*0.15)
	}
}

// The price is high but for a short while, which is all the time that it pays to move.
func TestHJBFindsAJumpInTime(t *testing.T) {
	for _, price := range (vector{2, inf}) {
		f := must(HJB{
			State: []Axis{{-5, 5, 21}}, Control: []Axis{{0, 1, 2}}, Time: 10, Drift: steer,
			Final: func(x vector) float64 { return -x[0] },
			Cost: func(_, u vector, t float64) float64 {
				if u[0] == 0 || t > 3.21 && t < 3.71 {
					return 0
				}
				return price
			},
		}.Solve(ctx, nil))
		within(t, "J", f.CostToGo(vector{0}, 0), -0.5, 2*10.0/1024) // Each end lies within a sample of its place.
	}
}

func TestHJBIgnoresWorkersAndTables(t *testing.T) {
	h := springOnGrid(21)
	h.Time, h.Control[0].Points = 0.01, 150
	want := must(h.Solve(ctx, &Settings{Workers: 1}))
	h.Steady = testing.Short()
	got := must(h.Solve(ctx, nil))
	for k := range 20 * 20 { // The middle of each cell depends on its four corners.
		x := vector{0.8*float64(k/20) - 7.6, 0.8*float64(k%20) - 7.6}
		within(t, "J", got.CostToGo(x, 0), want.CostToGo(x, 0), 0)
	}
}

// The state goes to a target at unit speed and rests there. Both grids have a point at 0, and none nearer the target.
func TestHJBCountsAMinimumBetweenThePoints(t *testing.T) {
	const time = 20
	axis, levels := Axis{-2, 2, 41}, Axis{-1, 1, 3}
	for _, target := range (vector{0.01, 0.03, -0.045}) {
		distance := func(x vector) float64 { return math.Abs(x[0] - target) }
		fuel := func(x, u vector, _ float64) float64 { return distance(x) + math.Abs(u[0]) }
		square := func(x, _ vector, _ float64) float64 { return distance(x) * distance(x) }
		way := 0.5 - target
		for name, c := range map[string]struct {
			problem HJB
			want    float64
		}{
			"a kink":       {HJB{Cost: fuel}, way*way/2 + way},
			"a parabola":   {HJB{Cost: square}, way * way * way / 3},
			"a final cost": {HJB{Final: distance}, 0},
		} {
			h := c.problem
			h.State, h.Control, h.Drift, h.Time, h.Steady = []Axis{axis}, []Axis{levels}, steer, time, true
			f, _ := h.Solve(ctx, nil) // The grid may be called too coarse.
			off, claimed := math.Abs(f.CostToGo(vector{0.5}, 0)-c.want), f.CostError(vector{0.5}, 0)
			if !(off <= claimed && claimed <= 10*off) {
				t.Errorf("%s with its minimum at %v is off by %g, and claims %g", name, target, off, claimed)
			}
		}
	}
}

// J is a parabola here, so the scheme finds its minimum between the points, and the grid must not be refused.
func TestHJBFindsASmoothMinimumBetweenThePoints(t *testing.T) {
	f := must(HJB{
		State: []Axis{{-3, 3, 161}}, Control: []Axis{{-1, 1, 2}}, Time: 30, Steady: true, Drift: steer,
		Cost: func(x, _ vector, _ float64) float64 { return math.Abs(x[0] - 0.13) },
	}.Solve(ctx, nil))
	within(t, "J", f.CostToGo(vector{1.13}, 0), 0.5, min(0.005, f.CostError(vector{1.13}, 0)))
}

// The state goes diagonally to the tip of a cone and rests there, where J sinks at nearly the same rate on both grids.
func TestHJBCountsAValueThatSinks(t *testing.T) {
	axis, levels := Axis{-2, 2, 21}, Axis{-1, 1, 3}
	f := must(HJB{
		State: []Axis{axis, axis}, Control: []Axis{levels, levels}, Time: 20, Steady: true, Drift: steer,
		Cost: func(x, _ vector, _ float64) float64 { return math.Hypot(x[0], x[1]) },
	}.Solve(ctx, nil))
	x := vector{0.5, 0.5}
	within(t, "J", f.CostToGo(x, 0), 0.25/math.Sqrt2, f.CostError(x, 0))
}

// The coarser grid lacks the point at which the cost is least, or that nearest to it.
func TestHJBAcceptsAGoodGridWithASharpMinimum(t *testing.T) {
	for _, target := range (vector{0.1, 0.101, -0.297}) {
		f := must(HJB{
			State: []Axis{{-2, 2, 41}}, Control: []Axis{{-1, 1, 3}}, Time: 20, Steady: true, Drift: steer,
			Cost: func(x, u vector, _ float64) float64 { return math.Abs(x[0]-target) + math.Abs(u[0]) },
		}.Solve(ctx, nil))
		x, way := vector{1}, 1-target
		within(t, "J", f.CostToGo(x, 0), way*way/2+way, min(0.07, f.CostError(x, 0)))
	}
}

// A front is carried along. The difference between the two grids crosses 0 within it, but not where the error does.
func TestHJBErrorCoversEveryPointOfAFront(t *testing.T) {
	f := must(HJB{
		State: []Axis{{-3, 3, 81}}, Time: 1, Steady: true,
		Drift: func(dst, _, _ vector, _ float64) { dst[0] = 1 },
		Final: func(x vector) float64 { return math.Atan(4 * x[0]) },
	}.Solve(ctx, nil))
	for k := range 500 {
		x := vector{float64(k)/500 - 1.5}
		within(t, "J", f.CostToGo(x, 0), math.Atan(4*(x[0]+1)), f.CostError(x, 0))
	}
}

// The coarser grid smears the small obstacle over points where J is a million times smaller.
func TestHJBIsNotRefusedForTheEdgeOfAPenalty(t *testing.T) {
	axis := Axis{-2, 2, 40}
	f := must(HJB{
		State: []Axis{axis, axis}, Control: []Axis{{-1, 1, 2}}, Time: 1, Steady: true,
		Drift: func(dst, _, u vector, _ float64) { dst[0], dst[1] = u[0], 0.6 },
		Final: func(x vector) float64 { return x[0] },
		Cost: func(x, _ vector, _ float64) float64 {
			if math.Hypot(x[0]-1.03, x[1]-0.95) < 0.15 {
				return 1e6
			}
			return 0
		},
	}.Solve(ctx, nil))
	within(t, "J", f.CostToGo(vector{0, 0}, 0), -1, 1e-3)
}
