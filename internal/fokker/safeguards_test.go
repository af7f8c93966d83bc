package fokker

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic/internal/check"
	"github.com/stochastic/stochastic/internal/vec"
)

// In each case some meshes agree on 2, and all the finer ones give 1.
func TestRaceDistrustsAgreement(t *testing.T) {
	for name, c := range map[string]struct {
		first     []float64
		seeing    int
		sharpness float64 // the power of the cells
	}{
		"of two meshes":                   {first: []float64{2, 2}},
		"that comes at once":              {first: []float64{2.9, 2, 2}},
		"of meshes that miss a feature":   {first: []float64{2, 2, 2, 2, 2}, seeing: 8},
		"while the density still narrows": {first: []float64{2.1, 2, 2, 2, 2}, sharpness: 0.5},
	} {
		e := unitLine(1)
		l := &ladder{base: []partition{newPartition(&e.Axes[0], 2, 0)}, parts: 1, seeing: c.seeing}
		solve := func(m *mesh, l *ladder, _ *float64) (result, error) {
			r := result{values: []float64{1}, sharpness: math.Pow(float64(m.size), c.sharpness)}
			if l.climbed <= len(c.first) {
				r.values[0] = c.first[l.climbed-1]
			}
			return r, nil
		}
		got, err := e.race([]*ladder{l}, goal{aim: 1e-3, limit: 1e-3, patience: 1e9, budget: 1e9}, solve)
		check.AllClose(t, name, check.Must(got, err), []float64{1}, 1e-3)
	}
}

// square returns the unit square with a drift.
func square(cells int, d float64, force func(x, y float64) (fx, fy float64)) *Equation {
	drift := func(dst, x []float64, _ float64) []float64 {
		dst = vec.Resize(dst, len(x))
		for i := 0; i < len(x); i += 2 {
			dst[i], dst[i+1] = force(x[i], x[i+1])
		}
		return dst
	}
	return &Equation{Axes: slices.Repeat([]Axis{{Hi: 1, Cells: cells}}, 2), D: d, Drift: drift}
}

// One well is deeper by D·ln 3, so it holds three quarters of the mass. Central differences resolve both, but not the
// way between them.
func TestCentralDifferencesDoubtMetastableStates(t *testing.T) {
	const d, cells = 1e-4, 100
	e := square(cells, d, func(x, y float64) (fx, fy float64) {
		return -4*(x-0.2)*(x-0.8)*(x-0.5) + d*math.Log(3)/0.6, (0.5 - y) / 4
	})
	m := e.newMesh(slices.Repeat([]partition{newPartition(&e.Axes[0], cells, 0)}, 2))
	m.central = true
	budget := check.Must(m.update(0)) + 1e9
	x, doubt, err := m.centralStationary([]float64{0.8, 0.5}, &budget)
	if miss := 2 * math.Abs(vec.Sum(x[:len(x)/2])-0.25); err != nil || !(doubt >= miss) {
		t.Errorf("the error is %.2g, but the doubt %.2g; %v", miss, doubt, err)
	}
}

// A target that no line of the survey meets, and no centre of a coarse mesh, still takes the paths beside it.
func TestSmallTargetIsSeen(t *testing.T) {
	const cells = 192
	e := square(cells, 1, nil)
	e.Drift, e.Tolerance, e.Axes[0].Absorbing[0] = nil, 0.5, true
	target := func(x []float64) bool { return max(math.Abs(x[0]-0.75), math.Abs(x[1]-0.75)) < 1.01/cells }
	times := check.Must(e.ExitTimes(target))
	if far := times[cells*cells-1]; !(far < 0.45) { // It is ½ with no target.
		t.Errorf("the time from the far corner is %v", far)
	}
}

// The drift between two cells is exact, so a committor on a line is too, wherever the target cuts a link.
func TestCutLinkKeepsTheDrift(t *testing.T) {
	q := climbing(20, 0.05, 0.71)
	m, past := meshOf(q.Equation, 20), Region(func(x []float64) bool { return x[0] > 0.71 })
	budget := check.Must(m.update(0))
	got := check.Must(m.backward(check.Must(m.classify(m.size, m.point, nil, past)), nil, past, &budget))
	check.AllClose(t, "committor", got, q.want, 1e-7)
}

// The slowest mode of n cells between absorbing walls decays at the rate 4n²·sin²(π/2n).
func TestHoldFollowsAMassBelowItsFloor(t *testing.T) {
	const n, time = 200, 6
	e := unitLine(n)
	e.Axes[0].Absorbing = [2]bool{true, true}
	m, x := meshOf(e, n), increments(n, func(x float64) float64 { return -math.Cos(math.Pi*x) / 2 })
	budget := check.Must(m.update(0)) + 1e9
	want := math.Exp(-4 * n * n * math.Pow(math.Sin(math.Pi/2/n), 2) * time)
	check.Close(t, "mass", vec.Sum(check.Must(m.hold(x, time, &budget))), want, 1e-5)
}

// Rates that underflow must not cut the chain in two.
func TestSteepWellsStayConnected(t *testing.T) {
	m := meshOf(forced(40, 1, func(x float64) float64 { return 1e120 * math.Sin(4*math.Pi*x) }), 40)
	budget := check.Must(m.update(0))
	x := check.Must(m.stationary(&budget))
	check.Close(t, "mass at the two minima", x[9]+x[10]+x[29]+x[30], 1, 1e-9)
}

// Where there is no current, meshes are not refined to compare their rounding errors.
func TestEquilibriumCurrentsEndEarly(t *testing.T) {
	calls := 0
	e := forced(4, 0.1, func(x float64) float64 {
		calls++
		return 0.5 - x
	})
	if size := floats.Norm(check.Must(e.StationaryCurrents()), 1); !(size < 1e-12) || calls > 10_000 {
		t.Errorf("the current is %v after %d calls", size, calls)
	}
}

func TestSpansSeeAPulseBetweenTwoBreaks(t *testing.T) {
	e := unitLine(10, 0.5, 0.5001)
	e.Drift = pointwise(func(x, t float64) float64 { return t * math.Max(0, (x-0.5)*(0.5001-x)) })
	if spans := check.Must(e.spans(0, 1)); spans[0].steady {
		t.Error("the force is taken to be constant")
	}
}

func TestCellsFitOneSourceOfNoise(t *testing.T) {
	s := survey{Equation: square(1, 1, nil), tensors: []float64{1, math.Sqrt2, math.Sqrt2, 2}}
	counts := s.shape(12)
	check.Close(t, "ratio of the cells", float64(counts[0])/float64(counts[1]), math.Sqrt2, 1./96)
}
