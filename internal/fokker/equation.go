// Package fokker solves the Fokker-Planck equation and its backward equation in one to three dimensions.
//
// A mesh (mesh.go) turns the diffusion into a Markov chain of jumps between its cells (jumps.go and oblique.go),
// which package chains solves. A ladder (ladder.go) does so on ever finer meshes, moves each result to the caller's
// cells (transfer.go), and extrapolates the results by Richardson's method until two of them agree.
// The model is known only by its samples, from which survey.go chooses the meshes and spans.go the spans of time.
package fokker

import (
	"github.com/stochastic/stochastic/internal/fault"
	"github.com/stochastic/stochastic/internal/watch"
)

const fail = fault.Internal

// Equation is ∂p/∂t = −∇·(F p) + ∇∇:(A p) in a box, for the drift F and the diffusion tensor A.
// Values on the caller's cells are in row-major order. Once the run is cancelled, results and errors mean nothing.
type Equation struct {
	Axes []Axis
	// Drift returns F at the points x, which follow one another, in the memory of dst. Nil is no drift.
	Drift Field
	// Diffusion returns the row-major A at each point. If it is nil, A is D times the identity.
	Diffusion Field
	D         float64
	// TimeBreaks are times at which the fields need not be smooth.
	TimeBreaks []float64
	// Tolerance bounds the sum of a result's errors, as a share of the sum of its entries. For 0, see [Equation.goal].
	Tolerance float64
	Run       *watch.Run

	regions Field // nil, or a number that jumps at the edges of the regions where paths end
}

// Field is a function of points and of the time.
type Field func(dst, x []float64, t float64) []float64

// Axis is one coordinate of the box, with the caller's equal cells.
type Axis struct {
	Lo, Hi    float64
	Cells     int
	Periodic  bool
	Absorbing [2]bool   // of the lower and the upper wall, which otherwise lets nothing through
	Breaks    []float64 // places at which the fields need not be smooth
}

// place returns the point at a share u of the way along the axis.
func (a *Axis) place(u float64) float64 { return a.Lo + u*(a.Hi-a.Lo) }

// cells returns the number of the caller's cells along each axis.
func (e *Equation) cells() []int {
	counts := make([]int, len(e.Axes))
	for k, a := range e.Axes {
		counts[k] = a.Cells
	}
	return counts
}

// CellVolume returns the volume of one of the caller's cells.
func (e *Equation) CellVolume() float64 {
	volume := 1.0
	for _, a := range e.Axes {
		volume *= (a.Hi - a.Lo) / float64(a.Cells)
	}
	return volume
}

// Absorbs reports whether any wall does.
func (e *Equation) Absorbs() bool {
	for _, a := range e.Axes {
		if a.Absorbing != [2]bool{} {
			return true
		}
	}
	return false
}

// centre sets x to the centre of one of the caller's cells.
func (e *Equation) centre(x []float64, cell int) {
	for k := len(x) - 1; k >= 0; k-- {
		a := &e.Axes[k]
		x[k], cell = a.place((float64(cell%a.Cells)+0.5)/float64(a.Cells)), cell/a.Cells
	}
}

func product(counts []int) int {
	n := 1
	for _, count := range counts {
		n *= count
	}
	return n
}
