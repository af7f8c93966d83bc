package distributions

import (
	"math"

	"github.com/stochastic/stochastic/internal/compensated"
	"github.com/stochastic/stochastic/internal/numeric"
	"github.com/stochastic/stochastic/internal/special"
	"github.com/stochastic/stochastic/internal/vec"
)

// This file solves the likelihood equations of the families that have no closed form, for exact points.

func solveGamma(d *observed) (solution, error) {
	// The shape a solves ln a − ψ(a) = ln mean − mean ln, and that lies between 1/2a and 1/a.
	meanLog := d.average(logarithms)
	gap := special.Log(d.mean) - meanLog
	if gap < 1e-3*(1+math.Abs(meanLog)) { // The difference has lost digits.
		gap = d.average(each(func(x float64) float64 { return special.Deviance(d.mean, x, 1, x-d.mean) / d.mean }))
	}
	shape := numeric.Root(func(a float64) float64 { return gap - special.LogLessDigamma(a) }, 0.49/gap, 1/gap, 0)
	return solved(shape, shape/d.mean)
}

// solveWeibull works with y = ln x less its mean. Under the weights exp(ky), the mean of y rises with the shape k,
// and at the maximum it is 1/k. Newton's method on that starts from the variance of y.
func solveWeibull(d *observed) (solution, error) {
	of, offset := d.logs()
	logs := observed{run: d.run, x: make([]float64, len(d.x)), weights: d.weights}
	for from, to := range d.batches(len(d.x)) {
		of(logs.x[from:to], d.x[from:to])
	}
	centre, variance := logs.moments(asIs)
	shape, lo, hi := math.Pi/math.Sqrt(6*variance), 0.0, inf
	tilts := make([]float64, min(len(d.x), batch))
	for range 200 {
		sums := compensated.Weighted{Centre: centre}
		for from, to := range d.batches(len(d.x)) {
			y, tilts := logs.x[from:to], tilts[:to-from]
			vec.Affine(tilts, y, centre, shape, 0)
			vec.Exp(tilts, tilts)
			for i := 0; d.weights != nil && i < len(tilts); i++ {
				tilts[i] *= d.weights[from+i]
			}
			sums.Add(y, tilts)
		}
		weight, mean, variance := sums.Moments()
		mean -= centre
		information := variance + 1/(shape*shape)
		step := (1/shape - mean) / information
		if math.Abs(step) < 1e-6*shape { // What is left after the step is about its square.
			logMean := math.Log(weight/d.total) + step*(mean+step*variance/2)
			shape += step
			scale, lever := special.Exp(offset+centre+logMean/shape), (1-logMean)/shape/shape
			errors := []float64{1 / math.Sqrt(information), scale * math.Sqrt(1/shape/shape+lever*lever/information)}
			return solution{[]float64{shape, scale}, errors, math.Log(shape) - logMean - 1 - offset - centre, nil}, nil
		}
		if step > 0 {
			lo = shape
		} else { // The weights may have overflowed, too.
			hi = shape
		}
		shape += step
		if !(shape > lo && shape < hi) {
			shape = lo/2 + hi/2
		}
	}
	return solution{}, fail.NoConvergence("the search found no maximum of the likelihood of the Weibull family")
}

// solveCauchy runs Newton's method on the location and the logarithm of the scale. Where that would leap, it takes a
// step of EM instead, to the mean and deviation under weights that discount outliers.
func solveCauchy(d *observed) (solution, error) {
	centre, scale := d.middle()
	location := 0.0 // from the centre, which keeps its digits
	for range 200 + 2e7/len(d.x) {
		s := cauchySumsOf(d, centre, location, scale)
		slope, growth := 2*s.zw, 1-2*s.w
		across, between, along := 4*s.ww-2*s.w, 4*s.zww, 4*(s.w-s.ww)
		determinant := across*along - between*between
		shift, stretch := (along*slope-between*growth)/determinant, (across*growth-between*slope)/determinant
		size := math.Abs(shift) + math.Abs(stretch)
		if !(determinant > 0 && size < 0.5) {
			shift = s.zw / s.w
			stretch, size = math.Log((1-s.w)/s.w-shift*shift)/2, inf
		}
		location, scale = location+scale*shift, scale*math.Exp(stretch)
		if !(scale > 0) || math.Abs(slope)+math.Abs(growth) < 1e-14 && determinant < 5e-7 {
			break
		}
		if size < 1e-7+1e-15*math.Abs(location/scale) && determinant > 5e-7 {
			return solved(centre+location, scale)
		}
	}
	values := newFinite(nil, d.x, d.allWeights())
	for i, p := range values.p {
		if p >= 0.5 {
			return solution{}, fail.NoSolution("half or more of the values are %v, so the likelihood has no single "+
				"maximum", values.values[i])
		}
	}
	return solution{}, fail.NoConvergence("the likelihood is nearly flat, as it is for two tight clusters")
}

// cauchySums holds the means of some products of a standardised value z and w = 1/(1 + z²).
type cauchySums struct{ w, zw, ww, zww float64 }

func cauchySumsOf(d *observed, centre, location, scale float64) (s cauchySums) {
	perScale, ones := 1/scale, vec.Constant(min(len(d.x), batch), 1)
	for from, to := range d.batches(len(d.x)) {
		weights := ones[:to-from]
		if d.weights != nil {
			weights = d.weights[from:to]
		}
		var sumW, sumZW, sumWW, sumZWW float64
		for i, x := range d.x[from:to][:len(weights)] {
			z := (x - centre - location) * perScale
			if square := z * z; square < inf {
				w := 1 / (1 + square)
				share := weights[i] * w
				sumW, sumZW, sumWW, sumZWW = sumW+share, sumZW+share*z, sumWW+share*w, sumZWW+share*z*w
			}
		}
		s = cauchySums{s.w + sumW, s.zw + sumZW, s.ww + sumWW, s.zww + sumZWW}
	}
	return cauchySums{s.w / d.total, s.zw / d.total, s.ww / d.total, s.zww / d.total}
}
