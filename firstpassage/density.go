package firstpassage

import (
	"math"

	"github.com/stochastic/stochastic/internal/special"
)

// Up to this time, in units of width²/D, a law is a sum over images of the start. After it, over sine waves.
const imageTime = 0.2

// logDensity returns the logarithm of the density of ending at a wall at time t. The wall is near
// away, with a drift toward it, and the other wall is far away.
func logDensity(near, far, drift, d, decay, t float64) float64 {
	width, spread := near+far, d*t
	if !(t > 0 && t+near <= math.MaxFloat64) {
		return math.Inf(-1)
	}
	if spread > imageTime*width*width {
		// The fourth wave is below 3e-12.
		inverse := 1 / width
		rate := math.Pi * math.Pi * d * inverse * inverse
		cos, fade := sinPi(0.5*(far-near)*inverse), special.QuickExp(-min(rate*t, 20))
		fade2 := fade * fade
		waves := sinPi(min(near, far)*inverse) * (1 + 4*cos*fade*fade2 + (12*cos*cos-3)*((fade2*fade2)*(fade2*fade2)))
		return drift*(2*near-drift*t)/(4*d) - (rate+decay)*t + special.QuickLog(2/math.Pi*rate*waves)
	}
	gap, inverse := math.FMA(-drift, t, near), 1/spread
	if !(t > 1e-30 && t < 1e30) {
		deviation := gap / math.Sqrt(4*d) / math.Sqrt(t)
		return -deviation*deviation - decay*t + math.Log(images(near, far, inverse)/math.Sqrt(4*math.Pi*d)) - 1.5*special.Log(t)
	}
	speed := images(near, far, inverse) * (d * inverse)
	return -gap*gap*inverse/4 - decay*t + special.QuickLog(speed*speed*(inverse*(1/(4*math.Pi))))/2
}

// sinPi returns sin(πx) for |x| ≤ ½, to 1e-13 of its size, by a Chebyshev fit.
func sinPi(x float64) float64 {
	s := x * x
	s2 := s * s
	return x * (3.1415926535896351 - 5.167712779987959*s + s2*(2.5501640359067447-0.59926443393572865*s) + s2*s2*(0.082144794670648549-0.0073640054721157225*s+0.00044749208490771011*s2))
}

// images returns Σ y·exp(−(y² − near²)·inverse/4), where inverse = 1/Dt, over the signed distances y = near + 2k·width.
// Over near, that is the probability that a path which ends at this wall has kept off the other.
func images(near, far, inverse float64) float64 {
	width := near + far
	scale := width * inverse
	if !(far*scale < 45) {
		return near
	}
	if near*far < 1e-3*width*width {
		return pairedImages(near, far, 1/inverse)
	}
	a, b := special.QuickExp(-min(near*scale, 40)), special.QuickExp(-far*scale)
	// Each image fades by a power of a and of b. Those left out are below 1e-18.
	a2, b2 := a*a, b*b
	q2 := a2 * b2
	ahead := (near+2*width)*b*a2 + (near+4*width)*a2*(q2*q2)
	behind := (2*width-near)*b + q2*((4*width-near)*b2+(6*width-near)*b*b2*(q2*q2))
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
