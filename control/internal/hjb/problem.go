// Package hjb solves the Hamilton-Jacobi-Bellman equation on a grid. Its input is already valid,
// but for what the caller's functions return.
package hjb

import "github.com/stochastic/stochastic/internal/fault"

const fail fault.Package = "control"

// MaxAxes is the most axes of the state.
const MaxAxes = 3

// Axis is a number of evenly spaced points from Lo to Hi, both included.
type Axis struct {
	Lo, Hi float64
	Points int
}

// Spacing returns the distance between neighbouring points.
func (a Axis) Spacing() float64 { return (a.Hi - a.Lo) / float64(a.Points-1) }

func (a Axis) at(i int) float64 {
	if a.Points == 1 {
		return a.Lo
	}
	share := float64(i) / float64(a.Points-1)
	return min(max(a.Lo*(1-share)+a.Hi*share, a.Lo), a.Hi)
}

// point sets x to the point with some number in the product of the axes, the last of which runs fastest.
func point(x []float64, axes []Axis, number int) {
	for d := len(axes) - 1; d >= 0; d-- {
		x[d], number = axes[d].at(number%axes[d].Points), number/axes[d].Points
	}
}

// count returns the number of points in the product of the axes.
func count(axes []Axis) int {
	points := 1
	for _, a := range axes {
		points *= a.Points
	}
	return points
}

// Problem has the exported fields of control.HJB, which says what they mean.
type Problem struct {
	State, Control []Axis
	Drift          func(dst, x, u []float64, t float64)
	Cost           func(x, u []float64, t float64) float64
	Final          func(x []float64) float64
	D              [MaxAxes]float64
	Time           float64
	Steady         bool

	troughs, finalTroughs []trough // those of Cost and Final, in the problem that a solution is compared with
}
