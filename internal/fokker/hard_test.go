package fokker

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"

	"github.com/stochastic/stochastic/internal/check"
	"github.com/stochastic/stochastic/internal/vec"
)

// question is a problem on a line that has a closed form.
type question struct {
	*Equation
	solve func(e *Equation) ([]float64, error)
	want  []float64
}

// miss returns the error of the answer, in tolerances.
func (q question) miss(tolerance float64) (float64, error) {
	q.Tolerance = tolerance
	got, err := q.solve(q.Equation)
	if err != nil {
		return 0, err
	}
	return floats.Distance(got, q.want, 1) / floats.Norm(q.want, 1) / tolerance, nil
}

func forced(cells int, d float64, force func(x float64) float64) *Equation {
	e := unitLine(cells)
	e.D, e.Drift = d, pointwise(func(x, _ float64) float64 { return force(x) })
	return e
}

// increments returns those of a function over equal cells of the unit interval.
func increments(cells int, f func(x float64) float64) (all []float64) {
	for i := range cells {
		all = append(all, f(float64(i+1)/float64(cells))-f(float64(i)/float64(cells)))
	}
	return all
}

// boltzmann asks for the stationary masses in a potential.
func boltzmann(cells int, d float64, potential, force func(x float64) float64) question {
	const panels = 2000
	want, nodes, weights := make([]float64, cells), make([]float64, 6), make([]float64, 6)
	quad.Legendre{}.FixedLocations(nodes, weights, 0, 1)
	parts := panels/cells + 1
	for panel := range cells * parts {
		for k, node := range nodes {
			want[panel/parts] += weights[k] * math.Exp(-potential((float64(panel)+node)/float64(cells*parts))/d)
		}
	}
	vec.Normalize(want)
	return question{forced(cells, d, force), (*Equation).Stationary, want}
}

// wells has two of one depth, at 0.2 and at another place, whose curvatures differ.
func wells(cells int, d, at float64) question {
	return boltzmann(cells, d,
		func(x float64) float64 { return (x - 0.2) * (x - 0.2) * (x - at) * (x - at) * math.Exp(2*x) },
		func(x float64) float64 {
			return -2 * (x - 0.2) * (x - at) * (2*x - 0.2 - at + (x-0.2)*(x-at)) * math.Exp(2*x)
		})
}

// power has the stationary density x^(a−1), under a diffusion coefficient of x.
func power(cells int, a float64) question {
	e := forced(cells, 1, func(float64) float64 { return a })
	e.Diffusion = pointwise(func(x, _ float64) float64 { return x })
	return question{e, (*Equation).Stationary, increments(cells, func(x float64) float64 { return math.Pow(x, a) })}
}

// ramp is the integral of the distribution function of a normal variable with this deviation.
func ramp(x, deviation float64) float64 {
	z := x / deviation
	return x*math.Erfc(-z/math.Sqrt2)/2 + deviation*math.Exp(-z*z/2)/math.Sqrt(2*math.Pi)
}

// block starts evenly on some cells, and follows them for a time of 1 on a spring about the middle.
func block(cells, from, to int, d, spring float64) question {
	start, kept := make([]float64, cells), math.Exp(-spring)
	copy(start[from:], vec.Constant(to-from, 1/float64(to-from)))
	moved := func(edge int) float64 { return 0.5 + kept*(float64(edge)/float64(cells)-0.5) }
	lo, hi, deviation := moved(from), moved(to), math.Sqrt(d*(1-kept*kept)/spring)
	below := func(x float64) float64 { return (ramp(x-lo, deviation) - ramp(x-hi, deviation)) / (hi - lo) }
	return question{
		forced(cells, d, func(x float64) float64 { return spring * (0.5 - x) }),
		func(e *Equation) ([]float64, error) { return e.Evolve(start, 0, 1) },
		increments(cells, below),
	}
}

// drain starts evenly, and loses mass for a time of 1 at the lower wall.
func drain(cells int, d float64) question {
	e := unitLine(cells)
	e.D, e.Axes[0].Absorbing[0] = d, true
	return question{
		e, func(e *Equation) ([]float64, error) { return e.Evolve(vec.Constant(cells, 1/float64(cells)), 0, 1) },
		increments(cells, func(x float64) float64 { return 2*ramp(x, math.Sqrt(2*d)) - x }),
	}
}

// climbing asks for the probability of passing a place before the lower wall, against a force of 1.
func climbing(cells int, d, place float64) question {
	e, want := forced(cells, d, func(float64) float64 { return -1 }), make([]float64, cells)
	e.Axes[0].Absorbing[0] = true
	for i := range want {
		x := min((float64(i)+0.5)/float64(cells), place)
		want[i] = math.Exp((x-place)/d) * math.Expm1(-x/d) / math.Expm1(-place/d)
	}
	past := func(x []float64) bool { return x[0] > place }
	return question{e, func(e *Equation) ([]float64, error) { return e.Committor(nil, past) }, want}
}

// falling asks for the mean time to the lower wall or to a narrow target, under a force of −1 and weak noise.
func falling(cells int, d, place, width float64) question {
	e, want := forced(cells, d, func(float64) float64 { return -1 }), make([]float64, cells)
	e.Axes[0].Absorbing[0] = true
	target := func(x []float64) bool { return x[0] > place && x[0] < place+width }
	for i := range want {
		switch x, top := (float64(i)+0.5)/float64(cells), place+width; {
		case x < place:
			want[i] = x - place*math.Exp((x-place)/d)*math.Expm1(-x/d)/math.Expm1(-place/d)
		case x > top:
			want[i] = x - top - d*(math.Exp((x-1)/d)-math.Exp((top-1)/d))
		}
	}
	return question{e, func(e *Equation) ([]float64, error) { return e.ExitTimes(target) }, want}
}

// On each of these, a few meshes agree on a wrong answer, for the reason that its name gives.
func TestHardQuestionsKeepTheirTolerance(t *testing.T) {
	for name, c := range map[string]struct {
		question
		tolerance float64
	}{
		"peaks narrower than a cell":        {wells(6, 1.5e-6, 0.799), 1e-2},
		"peaks that agree for a while":      {wells(11, 2.9e-6, 0.767), 1e-3},
		"a steep density on few cells":      {wells(25, 6e-5, 0.594), 1e-3},
		"a fractional order":                {power(23, 0.579), 1e-3},
		"the rest of a slow series":         {power(20, 0.886), 1e-4},
		"an order that three levels show":   {power(13, 0.419), 1e-2},
		"a gap that is small by chance":     {block(42, 15, 26, 3.3e-8, 0.025), 1e-3},
		"a gap that breaks its trend":       {wells(31, 6.5e-5, 0.813), 1e-2},
		"a thin layer at a jump":            {block(14, 8, 9, 1.7e-6, 0.02), 1e-3},
		"a thin layer at a wall":            {drain(6, 9e-6), 1e-3},
		"masked diffusion":                  {block(12, 7, 8, 3.8e-5, 0.67), 1e-2},
		"a break at the edge of the target": {climbing(60, 0.0027, 0.614), 1e-4},
		"breaks at a narrow target":         {falling(24, 0.0023, 0.337, 0.084), 1e-4},
	} {
		if miss, err := c.miss(c.tolerance); err != nil || !(miss <= 1) {
			t.Errorf("%s: the error is %.2g tolerances, %v", name, miss, err)
		}
	}
}

func TestStationaryTailsKeepTheirDigits(t *testing.T) {
	q := boltzmann(2000, 0.002, func(x float64) float64 { return x * x / 2 }, func(x float64) float64 { return -x })
	q.Tolerance = 1e-3
	check.AllClose(t, "masses", check.Must(q.Stationary()), q.want, 1e-3)
}
