package langevin

import (
	"math"

	"github.com/stochastic/stochastic/internal/vec"
)

// ScaledNoise reports whether a function scales the noise.
func (m *Model) ScaledNoise() bool { return m.Noise != nil || m.Noises != nil || m.NoiseMatrix != nil }

// Sources returns the number of Wiener processes that drive one particle.
func (m *Model) Sources() int {
	if m.NoiseSources > 0 {
		return m.NoiseSources
	}
	return max(1, m.Dimensions)
}

// scales returns g at the particles x, in the memory of dst: a number for each coordinate, or a matrix
// for each particle. The noise must be scaled.
func (m *Model) scales(dst, x []float64, t float64) []float64 {
	if m.NoiseMatrix == nil {
		dst = vec.Resize(dst, len(x))
		if m.Noise != nil {
			apply(m.Run, m.Noise, dst, x, t)
		} else if m.Run.Live() {
			m.Noises(dst, x, t)
		}
		return dst
	}
	d, sources := max(1, m.Dimensions), m.Sources()
	dst = vec.Resize(dst, len(x)*sources)
	clear(dst)
	for p := 0; p*d < len(x) && GoOn(m.Run, p); p++ {
		m.NoiseMatrix(dst[p*d*sources:][:d*sources:d*sources], x[p*d:][:d:d], t)
	}
	return dst
}

// DiffusionTensors returns D·g·gᵀ for each of the particles x, row-major, in the memory of dst.
func (m *Model) DiffusionTensors(dst, x []float64, t float64) []float64 {
	d, sources := max(1, m.Dimensions), m.Sources()
	dst = vec.Resize(dst, len(x)*d)
	clear(dst)
	var g []float64
	if m.ScaledNoise() {
		g = m.scales(nil, x, t)
	}
	for i := range x {
		row, k := dst[i*d:][:d], i%d
		switch {
		case g == nil:
			row[k] = m.D
		case m.NoiseMatrix == nil:
			row[k] = m.D * g[i] * g[i]
		default:
			for j := range row {
				for s, entry := range g[i*sources:][:sources] {
					row[j] += m.D * entry * g[(i-k+j)*sources+s]
				}
			}
		}
	}
	return dst
}

// row returns the row of the noise matrix for coordinate i, at the start of the last step.
func (b *Block) row(i int) []float64 { return b.scale[i*b.Sources():][:b.Sources()] }

// multiply returns g·z for each particle, in the memory of dst.
func (b *Block) multiply(dst, g, z []float64) []float64 {
	dst = vec.Resize(dst, len(b.X))
	if b.NoiseMatrix == nil {
		g, z = g[:len(dst)], z[:len(dst)]
		for i := range dst {
			dst[i] = g[i] * z[i]
		}
		return dst
	}
	d, sources := max(1, b.Dimensions), b.Sources()
	for i := 0; i < len(dst); z = z[sources:] {
		for end := i + d; i < end; i++ {
			sum := 0.0
			for s, entry := range g[i*sources:][:sources] {
				sum += entry * z[s]
			}
			dst[i] = sum
		}
	}
	return dst
}

// Turnback serves Platen's step toward an absorbing wall at which the noise vanishes. The step is a parabola in its
// draw. A draw past the vertex has taken the true path to the wall, so the step must go on instead of turning back.
// Given the slope there and the coefficient of the square, Turnback returns what to subtract for that.
func Turnback(slope, square float64) float64 {
	if square == 0 {
		return 0
	}
	return slope * slope / (2 * square)
}

// absorbsToward reports whether an absorbing wall lies in the direction of a move of coordinate i.
func (b *Block) absorbsToward(i int, move float64) bool {
	if b.Box == nil {
		return false
	}
	axis := &b.Box[i%len(b.Box)]
	return move < 0 && axis.Lower == Absorbing || move > 0 && axis.Upper == Absorbing
}

// correctMoves turns Euler's moves g·z into those of Platen's explicit scheme (Kloeden and Platen, 1992,
// "Numerical Solution of Stochastic Differential Equations"). That takes g at two supporting points for each source of
// noise. Here all sources share one pair, each with the sign of its draw.
//
// With one source, with coordinates whose noise depends on themselves alone, or with additive noise, the weak order
// is 2. Otherwise Milstein's term has the right mean and variance, but only 2/π of its correlation with z·z.
func (b *Block) correctMoves(z []float64, t, dt, kick float64) {
	b.signs = vec.Resize(b.signs, len(z))
	for i, draw := range z {
		b.signs[i] = math.Copysign(1, draw)
	}
	b.reach = b.multiply(b.reach, b.scale, b.signs)
	at := func(dst []float64, side float64) []float64 {
		b.guess = append(b.guess[:0], b.X...)
		advance(b.guess, b.force, b.reach, dt, side*kick)
		b.KeepInside(b.guess)
		return b.scales(dst, b.guess, t+dt)
	}
	b.above, b.below = at(b.above, 1), at(b.below, -1)
	move := func(i, entry, source int) float64 {
		scale, draw := b.scale[entry], z[source]
		linear, square := b.above[entry]+b.below[entry]+2*scale, (b.above[entry]-b.below[entry])*b.signs[source]
		sum := linear*draw + square*(draw*draw-1)
		if slope := linear + 2*square*draw; slope*scale < 0 && b.absorbsToward(i, scale*draw) {
			sum -= Turnback(slope, square)
		}
		return sum / 4
	}
	if b.NoiseMatrix == nil {
		for i := range b.moves {
			b.moves[i] = move(i, i, i)
		}
		return
	}
	d, sources := max(1, b.Dimensions), b.Sources()
	for i, first := 0, 0; i < len(b.moves); first += sources {
		for end := i + d; i < end; i++ {
			sum := 0.0
			for s := range sources {
				sum += move(i, i*sources+s, first+s)
			}
			b.moves[i] = sum
		}
	}
}
