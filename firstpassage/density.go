package firstpassage

import (
	"math"

	"github.com/stochastic/stochastic/internal/special"
)

// Up to this time, in units of width²/D, a law is a sum over images of the start. After it, over sine waves.
const imageTime = 0.4

// logDensity returns the logarithm of the density of ending at a wall at time t. The wall is near
// away, with a drift toward it, and the other wall is far away.
func logDensity(near, far, drift, d, decay, t float64) float64 {
	width, spread := near+far, d*t
	if !(t > 0 && t <= math.MaxFloat64 && near <= largest) {
		return math.Inf(-1)
	}
	if spread >= imageTime*width*width && far <= largest {
		// The third wave is below 2e-13.
		rate := math.Pi * math.Pi * d / (width * width)
		sin, cos := math.Sincos(math.Pi * min(near, far) / width)
		waves := sin * (1 + 4*math.Copysign(cos, far-near)*math.Exp(-3*rate*t))
		return drift*near/(2*d) - (drift*drift/(4*d)+rate+decay)*t + math.Log(2/math.Pi*rate*waves)
	}
	gap, sum := math.FMA(-drift, t, near), images(near, far, spread)
	if !(t > 1e-30 && t < 1e30) {
		deviation := gap / math.Sqrt(4*d) / math.Sqrt(t)
		return -deviation*deviation - decay*t + math.Log(sum/math.Sqrt(4*math.Pi*d)) - 1.5*special.Log(t)
	}
	return -gap*gap/(4*spread) - decay*t + math.Log(sum/(t*math.Sqrt(4*math.Pi*spread)))
}

// images returns Σ y·exp(−(y² − near²)/(4·spread)) over the signed distances y = near + 2k·width.
// Over near, that is the probability that a path which ends at this wall has kept off the other.
func images(near, far, spread float64) float64 {
	width := near + far
	scale := width / spread
	if !(far*scale < 45) {
		return near
	}
	if min(near, far) < 1e-3*width {
		return pairedImages(near, far, spread)
	}
	a, b := math.Exp(-near*scale), math.Exp(-far*scale)
	q := a * b
	q2, aq, bq2 := q*q, a*q, b*q*q
	ahead := aq * (near + 2*width + aq*q2*(near+4*width+aq*q2*q2*(near+6*width)))
	behind := b * (2*width - near + bq2*(4*width-near+bq2*q2*(6*width-near+bq2*q2*q2*(8*width-near))))
	return near + ahead - behind
}

// pairedImages is images for a start beside a wall, where they cancel in pairs.
func pairedImages(near, far, spread float64) float64 {
	width, sum := near+far, 0.0
	pair := func(centre, offset float64) float64 {
		return -(centre+offset)*math.Expm1(-centre*offset/spread) - 2*offset
	}
	for k := 4.0; k > 0; k-- {
		if near < far {
			sum -= math.Exp(-k*width*(k*width-near)/spread) * pair(2*k*width, near)
		} else {
			sum += math.Exp(-k*width*(k*width+near)/spread) * pair((2*k+1)*width, far)
		}
	}
	if near < far {
		return near + sum
	}
	return pair(width, far) + sum
}
