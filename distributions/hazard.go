package distributions

import (
	"math"

	"github.com/stochastic/stochastic/internal/vec"
)

// This file holds the batch tails and quantiles of the distributions whose cumulative hazard H = −ln Survival
// has a short formula, and its inverse too.

// hazardForm is such a formula. Its functions give NaN wherever they would lose over three digits.
type hazardForm struct {
	of       func(h, x []float64) // sets the hazards of some points
	invert   func(h []float64)    // replaces hazards by their points
	mirrored bool                 // whether H is −ln CDF instead
}

// batch does any call but those of the density. An exponential magnifies the rounding of a large hazard, so
// that is left to the method.
func (f hazardForm) batch(d Law, m method, dst, x []float64) bool {
	const least, most = 1e-290, 100
	side := m
	if f.mirrored {
		side = mirrorImages[m]
	}
	lo, hi := d.Quantile(0), d.Quantile(1)
	inBlocks(d, m, dst, x, func(h, _, x []float64) bool {
		switch side {
		case ofQuantile:
			negate(h, x)
			vec.Log1p(h, h)
			negate(h, h)
		case ofInverseSurvival:
			vec.Log(h, x)
			negate(h, h)
		default:
			f.of(h, x)
			leaveOutside(h, x, lo, hi)
		}
		leaveOutside(h, h, least, most)
		switch side {
		case ofLogSurvival:
			negate(h, h)
		case ofSurvival:
			negate(h, h)
			vec.Exp(h, h)
		case ofCDF:
			negate(h, h)
			vec.Expm1(h, h)
			negate(h, h)
		case ofLogCDF: // −ln(1 + 1/(exp H − 1)) cancels at neither end.
			vec.Expm1(h, h)
			for i, odds := range h {
				h[i] = 1 / odds
			}
			vec.Log1p(h, h)
			negate(h, h)
		default:
			f.invert(h)
			leaveOutside(h, h, lo, hi)
		}
		return false
	})
	return true
}

var mirrorImages = [...]method{
	ofCDF: ofSurvival, ofSurvival: ofCDF, ofLogCDF: ofLogSurvival, ofLogSurvival: ofLogCDF,
	ofQuantile: ofInverseSurvival, ofInverseSurvival: ofQuantile,
}

func negate(dst, x []float64) { vec.Affine(dst, x, 0, -1, 0) }

// plainExps replaces each t by scale·exp(t), but by NaN where exp(t) is near the end of the range of a float64.
func plainExps(t []float64, scale float64) {
	leaveOutside(t, t, -plainLog, plainLog)
	vec.Exp(t, t)
	vec.Affine(t, t, 0, scale, 0)
}

// leaveNearZero makes NaN of the results that have lost digits, since they are far smaller than their terms.
func leaveNearZero(x []float64, terms float64) {
	for i, value := range x {
		if math.Abs(value) < terms/200 {
			x[i] = nan
		}
	}
}

func (d *Exponential) hazard() hazardForm {
	return hazardForm{
		of:     func(h, x []float64) { vec.Affine(h, x, 0, d.rate, 0) },
		invert: func(h []float64) { vec.Affine(h, h, 0, d.mean, 0) },
	}
}

func (d *Weibull) hazard() hazardForm {
	return hazardForm{
		of: func(h, x []float64) {
			vec.Affine(h, x, 0, 1/d.scale, 0)
			vec.Log(h, h)
			leaveOutside(h, h, -plainLog, plainLog)
			vec.Affine(h, h, 0, d.shape, 0)
			vec.Exp(h, h)
		},
		invert: func(h []float64) {
			vec.Log(h, h)
			vec.Affine(h, h, 0, 1/d.shape, 0)
			plainExps(h, d.scale)
		},
	}
}

func (d *Pareto) hazard() hazardForm {
	return hazardForm{
		of: func(h, x []float64) {
			vec.Affine(h, x, d.least, 1/d.least, 0)
			vec.Log1p(h, h)
			vec.Affine(h, h, 0, d.shape, 0)
		},
		invert: func(h []float64) {
			vec.Affine(h, h, 0, 1/d.shape, 0)
			plainExps(h, d.least)
		},
	}
}

func (d *Logistic) hazard() hazardForm {
	return hazardForm{
		of: func(h, x []float64) {
			vec.Affine(h, x, d.location, 1/d.scale, 0)
			vec.Exp(h, h)
			vec.Log1p(h, h)
		},
		invert: func(h []float64) {
			vec.Expm1(h, h)
			vec.Log(h, h)
			vec.Affine(h, h, 0, d.scale, d.location)
			leaveNearZero(h, math.Abs(d.location)+d.scale)
		},
	}
}

func (d *GeneralizedPareto) hazard() hazardForm {
	return hazardForm{of: d.reduceAll, invert: func(h []float64) {
		d.expandAll(h)
		leaveNearZero(h, math.Abs(d.location)+0x1p-52*d.scale)
	}}
}

func (d *GeneralizedExtremeValue) hazard() hazardForm {
	return hazardForm{
		of: func(h, x []float64) {
			d.reduceAll(h, x)
			negate(h, h)
			vec.Exp(h, h)
		},
		invert: func(h []float64) {
			vec.Log(h, h)
			negate(h, h)
			d.expandAll(h)
			leaveNearZero(h, math.Abs(d.location)+d.scale)
		},
		mirrored: true,
	}
}
