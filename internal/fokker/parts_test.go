package fokker

import (
	"fmt"
	"math"
	"testing"

	"github.com/stochastic/stochastic/internal/check"
	"github.com/stochastic/stochastic/internal/vec"
)

func unitLine(cells int, breaks ...float64) *Equation {
	return &Equation{Axes: []Axis{{Hi: 1, Cells: cells, Breaks: breaks}}, D: 1}
}

func meshOf(e *Equation, count int) *mesh {
	return e.newMesh([]partition{newPartition(&e.Axes[0], count, 0)})
}

// pointwise returns the field that is f on each coordinate.
func pointwise(f func(x, t float64) float64) Field {
	return func(dst, x []float64, t float64) []float64 {
		dst = vec.Resize(dst, len(x))
		for i := range x {
			dst[i] = f(x[i], t)
		}
		return dst
	}
}

// The transfers to the caller's cells are exact for a polynomial of degree 6, on unequal cells too.
func TestTransfersKeepPolynomials(t *testing.T) {
	density := func(x float64) float64 { return 1 + 7*math.Pow(x, 6) }
	mass := func(lo, hi float64) float64 { return hi - lo + math.Pow(hi, 7) - math.Pow(lo, 7) }
	for _, cells := range []int{1, 7, 100} {
		m := meshOf(unitLine(cells, 0.37), 23)
		var masses, values, wantMasses, wantValues []float64
		for i, p := 0, &m.partitions[0]; i < m.size; i++ {
			masses, values = append(masses, mass(p.edges[i], p.edges[i+1])), append(values, density(p.centre(i)))
		}
		for i, n := 0.0, float64(cells); i < n; i++ {
			wantMasses, wantValues = append(wantMasses, mass(i/n, (i+1)/n)), append(wantValues, density((i+0.5)/n))
		}
		check.AllClose(t, "gathered", m.gather(masses, false), wantMasses, 1e-12)
		check.AllClose(t, "sampled", m.sample(values), wantValues, 1e-12)
	}
}

// Wherever a source lies, spreading keeps its mass and mean, and adds half a squared cell to its variance.
func TestSpreadKeepsMoments(t *testing.T) {
	const cells, count = 1000, 37
	m := meshOf(unitLine(cells), count)
	for _, source := range []int{400, 411, 523} {
		masses, centre := make([]float64, cells), (float64(source)+0.5)/cells
		masses[source] = 1
		var moments [3]float64
		for i, mass := range m.spread(masses) {
			for k := range moments {
				moments[k] += mass * math.Pow(m.partitions[0].centre(i)-centre, float64(k))
			}
		}
		moments[1]++
		check.AllClose(t, fmt.Sprint(source), moments[:], []float64{1, 1, 0.5/count/count + 1./12/cells/cells}, 1e-12)
	}
}

func TestCutKeepsSteps(t *testing.T) {
	want := []float64{0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 0, 0, 2, 2, 2, 0, 0, 0}
	for i, mass := range meshOf(unitLine(8), 24).cut([]float64{0, 0, 3, 3, 0, 0, 6, 0}) {
		check.Close(t, fmt.Sprint(i), 1+mass, 1+want[i], 1e-13)
	}
}

func TestCutKeepsASpikeBesideAWall(t *testing.T) {
	check.AllClose(t, "halves", meshOf(unitLine(8), 16).cut([]float64{0, 2, 0, 0, 0, 0, 0, 0})[2:4], []float64{1, 1}, 0)
}

func TestCutFollowsASmoothPeak(t *testing.T) {
	mass := func(x float64) float64 { return x - (x-0.501)*(x-0.501)*(x-0.501) }
	got := meshOf(unitLine(12), 24).cut(increments(12, mass))
	check.AllClose(t, "halves", got[8:16], increments(24, mass)[8:16], 1e-12)
}

func TestBernoulliFunction(t *testing.T) {
	for _, x := range []float64{-30, -0.99, 1e-9, 0.5, 0.99, 1.01, 400} {
		check.Close(t, fmt.Sprint(x), bernoulliFunction(x), x/math.Expm1(x), 1e-14)
	}
}

func TestSpansEndAtAPulse(t *testing.T) {
	e := unitLine(10)
	e.Drift = pointwise(func(_, t float64) float64 { return math.Floor(math.Exp(0.001 - math.Abs(t-0.7))) })
	var ends []float64
	for _, s := range check.Must(e.spans(0, 1)) {
		if s.steady {
			ends = append(ends, 1+s.from, 1+s.to)
		} else if s.to-s.from > 1e-11 {
			t.Errorf("the force is taken to change from %v to %v", s.from, s.to)
		}
	}
	check.AllClose(t, "ends", ends, []float64{1, 1.699, 1.699, 1.701, 1.701, 2}, 1e-11)
}

func TestSurveySeesFeatures(t *testing.T) {
	for name, c := range map[string]struct {
		force       func(x, t float64) float64
		least, most int
		breaks      []float64
	}{
		"cubic":     {func(x, _ float64) float64 { return x * x * x }, 0, 0, nil},
		"ten waves": {func(x, _ float64) float64 { return math.Sin(20 * math.Pi * x) }, 50, 63, nil},
		"spike":     {func(x, _ float64) float64 { return x + math.Exp(-1e6*(x-0.3)*(x-0.3)) }, 1000, 1000, nil},
		"jump":      {func(x, _ float64) float64 { return math.Floor(x / 0.61234) }, 1000, 1000, []float64{0.61234}},
	} {
		e := unitLine(1000)
		e.Drift = pointwise(c.force)
		s := e.newSurvey(0)
		if s.needed[0] < c.least || s.needed[0] > c.most {
			t.Errorf("%s needs %d cells, want %d to %d", name, s.needed[0], c.least, c.most)
		}
		check.AllClose(t, name, s.Axes[0].Breaks, c.breaks, 1e-15)
	}
}

// Whatever the leading power of the error, the limit is found to the tolerance.
func TestRaceFindsLimits(t *testing.T) {
	for _, power := range []float64{0.5, 1, 2} {
		e := unitLine(1)
		l := &ladder{base: []partition{newPartition(&e.Axes[0], 2, 0)}, parts: 1}
		solve := func(m *mesh, _ *ladder, _ *float64) (result, error) {
			return result{values: []float64{math.Exp(math.Pow(float64(m.size), -power))}}, nil
		}
		got, err := e.race([]*ladder{l}, goal{aim: 1e-6, limit: 1e-6, patience: 1e9, budget: 1e9}, solve)
		check.AllClose(t, fmt.Sprint(power), check.Must(got, err), []float64{1}, 1e-6)
	}
}
