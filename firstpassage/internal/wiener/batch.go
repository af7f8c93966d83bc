// Package wiener sums the two series for the first-passage density of a Wiener process between two walls:
// over images of the start at early times, and over sine waves at late ones. See Navarro and Fuss (2009), "Fast and
// accurate calculations for first-passage times in Wiener diffusion models".
package wiener

import (
	"math"

	"github.com/stochastic/stochastic/internal/simd"
	"github.com/stochastic/stochastic/internal/vec"
)

// ImageTime is the time, in units of width²/D, up to which a density is a sum over images.
const ImageTime = 0.2

// Images returns Σ y·exp(−(y² − near²)/4Dt) over the signed distances y = near + k·period, where the period is twice
// the width. Each image fades by a power of a = exp(−near·width/Dt) and of b = exp(−far·width/Dt).
// Up to ImageTime, those left out are below 1e-18.
func Images(near, period, a, b float64) float64 {
	a *= a
	q := a * b * b
	y := near - period
	return near + b*((near+period)*a+y+q*b*(y-period+(y-2*period)*b*q*q)) + (near+2*period)*a*q*q
}

// Waves adds three sine waves with these weights, over the fade exp(−π²Dt/width²) of the first.
// After ImageTime the fourth wave is below 3e-12.
func Waves(weights *[3]float64, fade float64) float64 {
	square := fade * fade
	return weights[0] + weights[1]*fade*square + weights[2]*((square*square)*(square*square))
}

// Size is the most times in a batch, whose intermediate results stay in the first cache.
const Size = 128

// faded is the exponent past which a term does not count. Stopping there keeps its powers in range.
const faded = -45

// vectorized tells whether the assembly is in use. Tests clear it.
var vectorized = simd.Words() > 1

// Batch evaluates many densities of one process, a stage at a time, with no branch that depends on a time.
// The assembly reads its fields.
type Batch struct {
	Times [Size]float64 // each from [Batch.Range]
	Walls [Size]uint64  // 0 for the lower, 1 for the upper

	near, drift [2]float64    // toward each wall
	waves       [2][3]float64 // the weights at each
	period      float64
	turn        float64 // the time at which the waves take over
	rate, decay float64 // of the first wave, and of the particles
	growth      float64 // the variance of the drift, over 2D
	quarter     float64 // 1/4D

	// A log density is an exponent plus half the logarithm of a square.
	exponents, squares [Size]float64
	fades              [2][Size]float64
}

// Reset sets the distances from the walls, the mean and the standard deviation of a normal drift, the diffusion
// coefficient and the rate of decay. It is not ok if a wall is missing or so near that the images cancel,
// or if the powers of the sizes would be out of range.
func (b *Batch) Reset(near [2]float64, drift, deviation, d, decay float64) (ok bool) {
	const most = 1e20
	width := near[0] + near[1]
	if !(near[0]*near[1] >= 1e-3*width*width && max(width, d, deviation) < most && min(width, d) > 1/most) {
		return false
	}
	b.near, b.drift, b.period, b.decay = near, [2]float64{-drift, drift}, 2*width, decay
	b.turn, b.rate = ImageTime*width*width/d, math.Pi*math.Pi*d/(width*width)
	b.growth, b.quarter = deviation*deviation/(2*d), 1/(4*d)
	sin, cos := math.Sincos(math.Pi * near[0] / width)
	first := 2 / math.Pi * b.rate * sin
	b.waves[0] = [3]float64{first, 4 * cos * first, (12*cos*cos - 3) * first}
	b.waves[1] = [3]float64{first, -b.waves[0][1], b.waves[0][2]}
	return true
}

// Range returns the times that a batch can take.
func (b *Batch) Range() (least, most float64) { return b.turn * 1e-10, b.turn * 1e10 }

// LogProbs sets dst to the log densities at the first times and walls.
func (b *Batch) LogProbs(dst []float64) {
	n := len(dst)
	b.prepare(n)
	vec.Exp(b.fades[0][:n], b.fades[0][:n])
	vec.Exp(b.fades[1][:n], b.fades[1][:n])
	b.sum(n)
	vec.Log(b.squares[:n], b.squares[:n])
	vec.Plane{A: 0.5, B: 1, Limit: math.MaxFloat64}.Apply(dst, b.squares[:n], b.exponents[:n])
}

// prepareGo sets the exponents, the logarithms of the fades, and the squares but for their series.
// A normal drift widens the variance of the position by a factor.
func (b *Batch) prepareGo(n int) {
	for i, t := range b.Times[:n] {
		w := b.Walls[i] & 1
		near, drift, widened := b.near[w], b.drift[w], 1+b.growth*t
		shrink, gap := 1/(t*widened), near-drift*t
		inverse := shrink * widened
		scale := -2 * b.quarter * b.period * inverse
		exponent, fade := -gap*gap*shrink*b.quarter, near*scale
		square := inverse * inverse * shrink * b.quarter * (1 / math.Pi)
		if b.turn < t {
			fade, square = -b.rate*t, shrink*t
			exponent = (drift*(near+gap)+b.growth*near*near)*square*b.quarter + fade
		}
		b.exponents[i], b.squares[i] = exponent-b.decay*t, square
		b.fades[0][i], b.fades[1][i] = max(fade, faded), max(b.near[1-w]*scale, faded)
	}
}

// sumGo multiplies each square by that of its series.
func (b *Batch) sumGo(n int) {
	for i, t := range b.Times[:n] {
		w := b.Walls[i] & 1
		sum := Waves(&b.waves[w], b.fades[0][i])
		if !(b.turn < t) {
			sum = Images(b.near[w], b.period, b.fades[0][i], b.fades[1][i])
		}
		b.squares[i] *= sum * sum
	}
}
