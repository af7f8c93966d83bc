// Package langevin steps blocks of particles through dx = F dt + √(2D) g dW, in Itô's sense.
package langevin

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic/internal/rng"
	"github.com/stochastic/stochastic/internal/vec"
	"github.com/stochastic/stochastic/internal/watch"
)

// Size is the number of coordinates in a full block, which stays in the first cache.
const Size = 1024

// Model is an equation and a scheme, in one run. Once that is cancelled, the model's functions are
// hardly called again, and steps mean nothing.
type Model struct {
	Force        func(x, t float64) float64        // on each coordinate alone, or nil
	Forces       func(dst, x []float64, t float64) // on whole particles, or nil; it replaces Force
	Noise        func(x, t float64) float64        // g, for each coordinate alone; nil for 1
	Noises       func(dst, x []float64, t float64) // g, for whole particles; it replaces Noise
	NoiseMatrix  func(dst, x []float64, t float64) // g as a row-major matrix, for one particle; it replaces Noise
	NoiseSources int                               // the columns of that matrix; 0 means as many as its rows
	D            float64
	Dimensions   int    // 0 means 1
	Box          []Axis // nil, or one for each dimension
	SecondOrder  bool
	Run          *watch.Run
}

// Forced reports whether there is any force.
func (m *Model) Forced() bool { return m.Force != nil || m.Forces != nil }

// GoOn reports whether a loop that calls a user's function may make its ith call. It polls the run
// at every 32nd, which stops a function of 3 ms within 100 ms.
func GoOn(run *watch.Run, i int) bool { return i&31 != 0 || run.Live() }

// Block is some particles, with their own random stream.
type Block struct {
	*Model
	X      []float64 // the coordinates, particle by particle
	Before []float64 // and as they were before the last step, if there are walls
	Drift  []float64 // nil, or what the next step adds to the force
	Random rng.Stream
	Bridge Bridge // how the path is filled in between the ends of a step

	// Unresolved is set by a step whose noise could carry a particle from one wall to the other.
	Unresolved bool

	normals, unused []float64
	force, scale    []float64 // F and g at the start of the step
	guess, later    []float64 // the predictor of a step of second order, and the force there
	moves           []float64 // g·dW in units of √dt
	signs, reach    []float64 // the signs of the draws, and g times those: the way to Platen's supporting points
	above, below    []float64 // g at the two supporting points
	lows, highs     []float64 // for each coordinate, the range within which a step does not feel the walls
	draws           []float64 // for the bridges of the coordinates that are outside those ranges
}

// Seed starts the random stream, for about so many draws. Close the stream afterward.
func (b *Block) Seed(key rng.Key, draws float64) {
	source := rng.New(key)
	b.Random.Close()
	b.Random, b.unused = rng.Open(&source, int(min(draws, 1e9))), nil
	b.normals = vec.Resize(b.normals, int(max(1, min(draws, Size))))
}

// Normals returns n standard normal draws, which are valid until the next call.
func (b *Block) Normals(n int) (draws []float64) {
	if len(b.unused) < n {
		b.refill(n)
	}
	draws, b.unused = b.unused[:n], b.unused[n:]
	return draws
}

func (b *Block) refill(n int) {
	b.unused = b.normals
	if n > len(b.normals)/2 {
		b.normals = vec.Resize(b.normals, max(n, len(b.normals)))
		b.unused = b.normals[:n]
	}
	rng.Normal.Fill(b.unused, 0, 1, &b.Random)
}

// Evaluate returns the force at x, in the memory of dst.
func (m *Model) Evaluate(dst, x []float64, t float64) []float64 {
	dst = vec.Resize(dst, len(x))
	switch {
	case m.Force != nil:
		apply(m.Run, m.Force, dst, x, t)
	case m.Forces != nil && m.Run.Live():
		m.Forces(dst, x, t)
	default:
		clear(dst)
	}
	return dst
}

// Draws returns the number of normal draws that a step takes.
func (b *Block) Draws() int {
	if b.NoiseMatrix == nil {
		return len(b.X)
	}
	return len(b.X) / max(1, b.Dimensions) * b.Sources()
}

// Step moves the particles as if there were no walls, and reports whether all are still finite.
func (b *Block) Step(t, dt float64) bool { return b.StepWith(b.Normals(b.Draws()), t, dt) }

// StepWith is Step with the given standard normal draws, which it does not change.
func (b *Block) StepWith(z []float64, t, dt float64) bool {
	x, kick := b.X, math.Sqrt(2*b.D*dt)
	if b.Box != nil {
		b.Before = append(b.Before[:0], x...)
	}
	b.force = b.Evaluate(b.force, x, t)
	if b.Drift != nil {
		vec.AddScaled(b.force, b.force, 1, b.Drift)
	}
	moves := z
	if b.ScaledNoise() {
		b.scale = b.scales(b.scale, x, t)
		b.moves = b.multiply(b.moves, b.scale, z)
		moves = b.moves
	}
	if b.SecondOrder { // Heun's method, which is Platen's for a constant g.
		b.guess = append(b.guess[:0], x...)
		advance(b.guess, b.force, moves, dt, kick)
		b.KeepInside(b.guess)
		b.later = b.Evaluate(b.later, b.guess, t+dt)
		if b.Drift != nil {
			vec.AddScaled(b.later, b.later, 1, b.Drift)
		}
		if b.ScaledNoise() {
			b.correctMoves(z, t, dt, kick)
		}
		vec.AddScaled(b.later, b.later, 1, b.force)
		return advance(x, b.later, moves, dt/2, kick)
	}
	return advance(x, b.force, moves, dt, kick)
}

// Spread returns the variance of the last step of coordinate i, which took dt.
func (b *Block) Spread(i int, dt float64) float64 {
	switch {
	case b.NoiseMatrix != nil:
		return 2 * b.D * dt * floats.Dot(b.row(i), b.row(i))
	case b.ScaledNoise():
		return 2 * b.D * dt * b.scale[i] * b.scale[i]
	}
	return 2 * b.D * dt
}
