package distributions

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic/internal/compensated"
	"github.com/stochastic/stochastic/internal/special"
	"github.com/stochastic/stochastic/internal/vec"
)

// This file holds the batch calls that have a short formula in the vector functions. A formula is used only for
// parameters and points at which it loses no more than three digits.

const (
	// plainShape is the largest shape for which the terms of a log-density may be left to cancel.
	plainShape = 300
	// plainLog bounds the logarithms of numbers that are well within the range of a float64.
	plainLog = 690
)

type spareBlocks [2][480]float64

var spares = sync.Pool{New: func() any { return new(spareBlocks) }}

// inBlocks does a batch call by a formula, which sets u from a block of x and has a spare block. The method is left
// each point for which u is not finite. The formula may report that there is none, which saves the search.
func inBlocks(d Law, m method, dst, x []float64, formula func(u, spare, x []float64) (finite bool)) {
	spare := spares.Get().(*spareBlocks)
	defer spares.Put(spare)
	for from := 0; from < len(x); from += len(spare[0]) {
		block := x[from:min(from+len(spare[0]), len(x))]
		u := spare[0][:len(block)]
		if !formula(u, spare[1][:len(block)], block) {
			for i := firstNotFinite(u); i < len(u); i += 1 + firstNotFinite(u[i+1:]) {
				u[i] = m.at(d, block[i])
			}
		}
		copy(dst[from:], u)
	}
}

func firstNotFinite(x []float64) int { return compensated.Within(x, -math.MaxFloat64, math.MaxFloat64) }

// logLinear does the batch calls of a density whose logarithm is a·u + b·v + c. Given a block of x, terms sets u
// to a logarithm, and returns v, for which it has a spare block. The method is left any point at which u is extreme.
func logLinear(d Law, m method, dst, x []float64, a, b, c float64, terms func(u, spare, x []float64) []float64) bool {
	if m > ofProb {
		return false
	}
	inBlocks(d, ofLogProb, dst, x, func(u, spare, x []float64) bool {
		return vec.Plane{A: a, B: b, C: c, Limit: plainLog}.Apply(u, u, terms(u, spare, x))
	})
	if m == ofProb {
		vec.Exp(dst, dst)
	}
	return true
}

func (d *Normal) batch(m method, dst, x []float64) bool {
	if d.toErfc == 0 || m > ofProb && m != ofCDF && m != ofSurvival {
		return false
	}
	const length = 1024
	for from := 0; from < len(x); from += length {
		to := min(from+length, len(x))
		dst, x := dst[from:to], x[from:to]
		switch m {
		case ofLogProb:
			vec.Parabola(dst, x, d.mu, d.toErfc, d.logPeak)
		case ofProb:
			vec.Parabola(dst, x, d.mu, d.toErfc, d.logPeak)
			vec.Exp(dst, dst)
		default:
			vec.Affine(dst, x, d.mu, outward(0, d.toErfc, m == ofSurvival), 0)
			vec.Erfc(dst, dst)
			vec.Affine(dst, dst, 0, 0.5, 0)
		}
	}
	return true
}

func (d *LogNormal) batch(m method, dst, x []float64) bool {
	plain := d.median == 0 && d.log.toErfc != 0
	return plain && logLinear(d, m, dst, x, -1, 1, 0, func(u, v, x []float64) []float64 {
		vec.Log(u, x)
		vec.Parabola(v, u, d.log.mu, d.log.toErfc, d.log.logPeak)
		return v
	})
}

func (d *Exponential) batch(m method, dst, x []float64) bool {
	if m > ofProb {
		return isPlainScale(d.rate) && d.hazard().batch(d, m, dst, x)
	}
	for i, value := range x {
		dst[i] = d.LogProb(value)
	}
	if m == ofProb {
		vec.Exp(dst, dst)
	}
	return true
}

func (d *gammaMethods) batch(m method, dst, x []float64) bool {
	plain := d.shape <= plainShape
	return plain && logLinear(d, m, dst, x, d.shape-1, -1, d.logScale, func(u, v, x []float64) []float64 {
		vec.Affine(v, x, 0, d.rate, 0)
		vec.Log(u, v)
		return v
	})
}

func (d *Beta) batch(m method, dst, x []float64) bool {
	plain := d.a+d.b <= plainShape
	return plain && logLinear(d, m, dst, x, d.a-1, d.b-1, d.logScale, func(u, v, x []float64) []float64 {
		vec.Log(u, x)
		vec.Affine(v, x, 1, -1, 0)
		vec.Log(v, v)
		return v
	})
}

func (d *StudentsT) batch(m method, dst, x []float64) bool {
	unit := 1 / (d.scale * math.Sqrt(d.nu))
	plain := d.nu <= plainShape && isPlainScale(unit)
	return plain && logLinear(d, m, dst, x, -(d.nu+1)/2, 0, d.logPeak, func(u, _, x []float64) []float64 {
		return logOnePlusSquares(u, x, d.location, unit)
	})
}

func (d *Cauchy) batch(m method, dst, x []float64) bool {
	return isPlainScale(d.scale) && logLinear(d, m, dst, x, -1, 0, d.logPeak, func(u, _, x []float64) []float64 {
		return logOnePlusSquares(u, x, d.location, 1/d.scale)
	})
}

// logOnePlusSquares sets u to ln(1 + z²) for z = (x − location)·unit, to within a rounding of 1, and returns it.
func logOnePlusSquares(u, x []float64, location, unit float64) []float64 {
	vec.Parabola(u, x, location, unit, -1)
	negate(u, u)
	vec.Log(u, u)
	return u
}

// batch saves the calls of these methods, each of which costs less than an interpolation.
func (d *Uniform) batch(m method, dst, x []float64) bool {
	switch m {
	case ofCDF:
		for i, value := range x {
			dst[i] = d.CDF(value)
		}
	case ofQuantile:
		for i, p := range x {
			dst[i] = d.Quantile(p)
		}
	default:
		vec.Each(dst, x, m.of(d))
	}
	return true
}

func (d *Weibull) batch(m method, dst, x []float64) bool {
	plain := d.shape <= 10 && isPlainScale(d.scale) // The shape magnifies the rounding of x/scale.
	if m > ofProb {
		return plain && d.shape >= 0.01 && d.hazard().batch(d, m, dst, x)
	}
	return plain && logLinear(d, m, dst, x, d.shape-1, -1, d.logRate, func(u, v, x []float64) []float64 {
		vec.Affine(u, x, 0, 1/d.scale, 0)
		vec.Log(u, u)
		vec.Affine(v, u, 0, d.shape, 0)
		vec.Exp(v, v)
		return v
	})
}

// leaveOutside makes u NaN wherever x is not from lo to hi, so that inBlocks leaves those points to the method.
func leaveOutside(u, x []float64, lo, hi float64) {
	for i := compensated.Within(x, lo, hi); i < len(x); i += 1 + compensated.Within(x[i+1:], lo, hi) {
		u[i] = nan
	}
}

// isPlainScale reports whether a product with 1/scale is as good as a division.
func isPlainScale(scale float64) bool { return scale > 1e-290 && scale < 1e290 }

func (d *Pareto) batch(m method, dst, x []float64) bool {
	plain := isPlainScale(d.least)
	if m > ofProb {
		return plain && isPlainScale(d.shape) && d.hazard().batch(d, m, dst, x)
	}
	return plain && logLinear(d, m, dst, x, -(d.shape+1), 0, d.logPeak, func(u, _, x []float64) []float64 {
		vec.Affine(u, x, d.least, 1/d.least, 0)
		vec.Log1p(u, u)
		leaveOutside(u, x, d.least, inf)
		return u
	})
}

// distances sets dst to |x − location|/scale.
func distances(dst, x []float64, location, scale float64) {
	vec.Affine(dst, x, location, 1/scale, 0)
	for i, z := range dst {
		dst[i] = math.Abs(z)
	}
}

func (d *Laplace) batch(m method, dst, x []float64) bool {
	return isPlainScale(d.scale) && logLinear(d, m, dst, x, -1, 0, d.logPeak, func(u, _, x []float64) []float64 {
		distances(u, x, d.location, d.scale)
		return u
	})
}

func (d *Logistic) batch(m method, dst, x []float64) bool {
	if m > ofProb {
		return isPlainScale(d.scale) && d.hazard().batch(d, m, dst, x)
	}
	return isPlainScale(d.scale) && logLinear(d, m, dst, x, -1, -2, -d.logScale, func(u, v, x []float64) []float64 {
		distances(u, x, d.location, d.scale)
		vec.Affine(v, u, 0, -1, 0)
		vec.Exp(v, v)
		vec.Log1p(v, v)
		return v
	})
}

func (d *F) batch(m method, dst, x []float64) bool {
	ratio := d.a / d.b
	if m > ofProb || d.a+d.b > plainShape || !isPlainScale(ratio) {
		return false
	}
	logScale := d.prepared.LogTerm(d.prepared.AtLogOdds(0)) + (d.a+d.b)*math.Ln2 + math.Log(ratio)
	return logLinear(d, m, dst, x, d.a-1, -(d.a + d.b), logScale, func(u, v, x []float64) []float64 {
		vec.Affine(v, x, 0, ratio, 0)
		vec.Log(u, v)
		vec.Log1p(v, v)
		return v
	})
}

func (d *InverseGaussian) batch(m method, dst, x []float64) bool {
	if m > ofProb || !isPlainScale(d.mean) || !isPlainScale(d.root*d.root) {
		return false
	}
	logScale := special.LogRatio(d.root, d.mean) - special.LogSqrt2Pi
	return logLinear(d, m, dst, x, -1.5, d.root*d.root/2, logScale, func(u, v, x []float64) []float64 {
		vec.Affine(u, x, 0, 1/d.mean, 0)
		vec.Parabola(v, x, d.mean, 1/d.mean, 0)
		floats.Div(v, u)
		vec.Log(u, u)
		return v
	})
}

// isPlain reports whether reduceAll can take the parameters.
func (s *stretch) isPlain() bool {
	size := math.Abs(s.shape)
	return isPlainScale(s.scale) && (size == 0 || isPlainScale(size) && isPlainScale(s.scale/size))
}

// isMild reports whether the shape is also too small to magnify much rounding.
func (s *stretch) isMild() bool { return s.isPlain() && math.Abs(s.shape) <= 10 }

// expandAll replaces each y by expand of it. With a mild shape, no draw makes its exponential overflow.
func (s *stretch) expandAll(y []float64) {
	switch {
	case !s.isMild():
		vec.Each(y, y, s.expand)
	case s.shape == 0:
		vec.Affine(y, y, 0, s.scale, s.location)
	default:
		vec.Affine(y, y, 0, s.shape, 0)
		vec.Expm1(y, y)
		vec.Affine(y, y, 0, s.scale/s.shape, s.location)
	}
}

// reduceAll sets y to reduce of each x, but to NaN so near an end that 1 + shape·z would lose a digit.
func (s *stretch) reduceAll(y, x []float64) {
	if s.shape == 0 {
		vec.Affine(y, x, s.location, 1/s.scale, 0)
		return
	}
	vec.Affine(y, x, s.location, s.shape/s.scale, 0)
	leaveOutside(y, y, -0.9, inf)
	vec.Log1p(y, y)
	vec.Affine(y, y, 0, 1/s.shape, 0)
}

func (d *GeneralizedPareto) batch(m method, dst, x []float64) bool {
	if m > ofProb {
		return d.isMild() && d.hazard().batch(d, m, dst, x)
	}
	return d.isPlain() && logLinear(d, m, dst, x, -(1+d.shape), 0, -d.logScale, func(u, _, x []float64) []float64 {
		d.reduceAll(u, x)
		leaveOutside(u, x, d.location, inf)
		return u
	})
}

func (d *GeneralizedExtremeValue) batch(m method, dst, x []float64) bool {
	if m > ofProb {
		return d.isMild() && d.hazard().batch(d, m, dst, x)
	}
	return d.isPlain() && logLinear(d, m, dst, x, -(1+d.shape), -1, -d.logScale, func(u, v, x []float64) []float64 {
		d.reduceAll(u, x)
		vec.Affine(v, u, 0, -1, 0)
		vec.Exp(v, v)
		return v
	})
}
