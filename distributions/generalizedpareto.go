package distributions

import (
	"math"
	"math/rand/v2"

	"github.com/stochastic/stochastic/internal/rng"
	"github.com/stochastic/stochastic/internal/special"
)

// GeneralizedPareto is the generalised Pareto distribution (GPD) of peaks over a threshold: P(X > x) = (1 + ξz)^(−1/ξ)
// for z = (x − location)/scale ≥ 0. A shape ξ > 0 gives a heavy tail, 0 the exponential distribution, and ξ < 0 an
// upper end. It is a [Distribution].
type GeneralizedPareto struct {
	continuous
	stretch
}

// NewGeneralizedPareto returns the generalised Pareto distribution with any shape ξ, and a scale > 0.
func NewGeneralizedPareto(shape, location, scale float64) (*GeneralizedPareto, error) {
	s, err := newStretch(shape, location, scale)
	if err != nil {
		return nil, err
	}
	d := &GeneralizedPareto{stretch: s}
	_, hi := s.ends()
	d.continuous = continuous{d, location, hi}
	return d, nil
}

// Params returns the arguments of [NewGeneralizedPareto].
func (d *GeneralizedPareto) Params() (shape, location, scale float64) {
	return d.shape, d.location, d.scale
}

func (d *GeneralizedPareto) logProb(x float64) float64 {
	return logPower(-d.reduce(x), 1+d.shape) - d.logScale
}

func (d *GeneralizedPareto) split(x float64) special.Split {
	if y := d.reduce(x); y > 1e-300 {
		return special.Decay(-y)
	}
	return special.Hazard(logDistance(x, d.location, d.scale))
}

func (d *GeneralizedPareto) invert(p float64, upper bool) float64 {
	return d.expand(hazardOf(p, upper))
}

// Mean returns the mean, which is +Inf unless shape < 1.
func (d *GeneralizedPareto) Mean() float64 { return d.location + d.scale/max(1-d.shape, 0) }

// Variance returns the variance, which is +Inf unless shape < ½.
func (d *GeneralizedPareto) Variance() float64 {
	excess := d.scale / max(1-d.shape, 0)
	return excess / max(1-2*d.shape, 0) * excess
}

// Fill sets dst to independent draws.
func (d *GeneralizedPareto) Fill(dst []float64, src rand.Source) {
	exponentials(dst, 1, src)
	d.expandAll(dst)
}

// Rand returns one draw.
func (d *GeneralizedPareto) Rand(src rand.Source) float64 { return d.expand(rng.Exponential.Draw(src)) }

// Entropy returns the entropy in bits.
func (d *GeneralizedPareto) Entropy() float64 { return (d.logScale + d.shape + 1) / math.Ln2 }

// Moment returns the mean of Xⁿ, for n from 0 to 1000. It is +Inf unless n·shape < 1.
func (d *GeneralizedPareto) Moment(n int) float64 {
	moved := func(order int, bits uint) series { return d.excesses(order, bits).moved(d.location) }
	return momentSeries(moved).moment(n, d.diverges())
}

// Cumulant returns the n-th cumulant, for n from 0 to 1000. It is +Inf unless n·shape < 1.
func (d *GeneralizedPareto) Cumulant(n int) float64 {
	if n == 1 {
		return d.Mean()
	}
	return momentSeries(d.excesses).cumulant(n, d.diverges(), -d.shape)
}

func (d *GeneralizedPareto) excesses(order int, bits uint) series {
	return ratioSeries(order, bits, func(n float64, z exact) {
		rest := exact{z.sum([]float64{-d.shape})}.times(n + 1)
		add(rest.Float, z.sum([]float64{1}))
		z.times(d.scale).times(n + 1)
		if rest.Sign() != 0 {
			z.Quo(z.Float, rest.Float)
		}
	})
}

type generalizedParetoParams struct {
	Shape    float64 `json:"shape"`
	Location float64 `json:"location"`
	Scale    float64 `json:"scale"`
}

var generalizedParetoForm = newForm("GeneralizedPareto",
	func(d GeneralizedPareto) (s generalizedParetoParams) {
		s.Shape, s.Location, s.Scale = d.Params()
		return s
	},
	func(s generalizedParetoParams) (*GeneralizedPareto, error) {
		return NewGeneralizedPareto(s.Shape, s.Location, s.Scale)
	})

// String returns "GeneralizedPareto(shape=…, location=…, scale=…)".
func (d GeneralizedPareto) String() string { return generalizedParetoForm.text(d) }

// MarshalJSON stores the parameters in a versioned form.
func (d GeneralizedPareto) MarshalJSON() ([]byte, error) { return generalizedParetoForm.marshal(d) }

// UnmarshalJSON checks them as [NewGeneralizedPareto] does.
func (d *GeneralizedPareto) UnmarshalJSON(data []byte) error {
	return generalizedParetoForm.unmarshal(data, d)
}
