package distributions

import (
	"math"
	"math/rand/v2"

	"github.com/stochastic/stochastic/internal/fault"
	"github.com/stochastic/stochastic/internal/rng"
	"github.com/stochastic/stochastic/internal/special"
	"github.com/stochastic/stochastic/internal/vec"
)

// GeneralizedExtremeValue is the generalised extreme value (GEV) distribution, the limit of a maximum:
// P(X ≤ x) = exp(−(1 + ξz)^(−1/ξ)) for z = (x − location)/scale. A shape ξ > 0 gives Fréchet's heavy tail, 0 the
// Gumbel distribution, and ξ < 0 an upper end. SciPy's c is −ξ. It is a [Distribution].
type GeneralizedExtremeValue struct {
	continuous
	stretch
}

// NewGeneralizedExtremeValue returns the generalised extreme value distribution with any shape ξ, and a scale > 0.
func NewGeneralizedExtremeValue(shape, location, scale float64) (*GeneralizedExtremeValue, error) {
	s, err := newStretch(shape, location, scale)
	if err != nil {
		return nil, err
	}
	d := &GeneralizedExtremeValue{stretch: s}
	lo, hi := s.ends()
	d.continuous = continuous{d, lo, hi}
	return d, nil
}

// Params returns the arguments of [NewGeneralizedExtremeValue].
func (d *GeneralizedExtremeValue) Params() (shape, location, scale float64) {
	return d.shape, d.location, d.scale
}

func (d *GeneralizedExtremeValue) logProb(x float64) float64 {
	y := d.reduce(x)
	if y < -710 {
		return -inf
	}
	return logPower(-y, 1+d.shape) - special.Exp(-y) - d.logScale
}

func (d *GeneralizedExtremeValue) split(x float64) special.Split {
	return special.Hazard(-d.reduce(x)).Flip()
}

func (d *GeneralizedExtremeValue) invert(p float64, upper bool) float64 {
	return d.expand(-special.Log(hazardOf(p, !upper)))
}

// Mean returns the mean, which is +Inf unless shape < 1.
func (d *GeneralizedExtremeValue) Mean() float64 {
	if d.shape >= 1 {
		return inf
	}
	return d.location - d.scale*powerMean(-d.shape)
}

// Variance returns the variance, which is +Inf unless shape < ½.
func (d *GeneralizedExtremeValue) Variance() float64 { return d.Cumulant(2) }

// Fill sets dst to independent draws.
func (d *GeneralizedExtremeValue) Fill(dst []float64, src rand.Source) {
	exponentials(dst, 1, src)
	vec.Log(dst, dst)
	negate(dst, dst)
	d.expandAll(dst)
}

// Rand returns one draw.
func (d *GeneralizedExtremeValue) Rand(src rand.Source) float64 {
	return d.expand(-math.Log(rng.Exponential.Draw(src)))
}

// Entropy returns the entropy in bits.
func (d *GeneralizedExtremeValue) Entropy() float64 {
	return (d.logScale + eulerGamma*(1+d.shape) + 1) / math.Ln2
}

// Moment returns the mean of Xⁿ, for n from 0 to 1000. It is +Inf unless n·shape < 1.
func (d *GeneralizedExtremeValue) Moment(n int) float64 {
	mean := d.Mean()
	if n > 0 && n <= maxOrder && !fault.IsFinite(mean) {
		return math.Pow(mean, float64(n))
	}
	return powerSummary(n, -d.shape, -d.scale, func(central series) series { return central.moved(mean) })
}

// Cumulant returns the n-th cumulant, for n from 0 to 1000. It is +Inf unless n·shape < 1. It comes from
// central moments of 14 digits, so past order 10 or so it is accurate only beside those.
func (d *GeneralizedExtremeValue) Cumulant(n int) float64 {
	if n == 1 {
		return d.Mean()
	}
	return powerSummary(n, -d.shape, -d.scale, series.toCumulants)
}

type extremeValueParams struct {
	Shape    float64 `json:"shape"`
	Location float64 `json:"location"`
	Scale    float64 `json:"scale"`
}

var extremeValueForm = newForm("GeneralizedExtremeValue",
	func(d GeneralizedExtremeValue) (s extremeValueParams) {
		s.Shape, s.Location, s.Scale = d.Params()
		return s
	},
	func(s extremeValueParams) (*GeneralizedExtremeValue, error) {
		return NewGeneralizedExtremeValue(s.Shape, s.Location, s.Scale)
	})

// String returns "GeneralizedExtremeValue(shape=…, location=…, scale=…)".
func (d GeneralizedExtremeValue) String() string { return extremeValueForm.text(d) }

// MarshalJSON stores the parameters in a versioned form.
func (d GeneralizedExtremeValue) MarshalJSON() ([]byte, error) { return extremeValueForm.marshal(d) }

// UnmarshalJSON checks them as [NewGeneralizedExtremeValue] does.
func (d *GeneralizedExtremeValue) UnmarshalJSON(data []byte) error {
	return extremeValueForm.unmarshal(data, d)
}
