package firstpassage

import (
	"cmp"
	"math"

	"github.com/stochastic/stochastic/internal/numeric"
	"github.com/stochastic/stochastic/internal/special"
)

// Resonance is a particle in the rocked double well U = x⁴/4 − A·x²/2 − Amplitude·x·cos(Frequency·t).
// Its wells are at ±√A, and its barrier is A²/4 high.
//
// The methods treat it as two states with Kramers' rates. That needs D well below the barrier, a
// Frequency well below A, and an Amplitude well below A^(3/2).
type Resonance struct{ A, Amplitude, Frequency, D float64 }

func (r Resonance) check() error {
	err := cmp.Or(fail.Positive("A", r.A), fail.Number("Amplitude", r.Amplitude), fail.NonNegative("Frequency", r.Frequency), fail.Positive("D", r.D))
	if err == nil && (max(r.A, r.D, math.Abs(r.Amplitude), r.Frequency) > largest || min(r.A, r.D) < smallest) {
		return fail.Invalid("the resonance is %+v; need sizes from %g to %g", r, smallest, largest)
	}
	return err
}

// logRate is that of Kramers with no rocking.
func (r Resonance) logRate() float64 { return math.Log(r.A/(math.Pi*math.Sqrt2)) - r.A*r.A/(4*r.D) }

// Rates returns those of hopping at time t.
func (r Resonance) Rates(t float64) (TwoWells, error) {
	if err := cmp.Or(r.check(), fail.Number("the phase", r.Frequency*t)); err != nil {
		return TwoWells{}, err
	}
	tilt := r.Amplitude * math.Sqrt(r.A) * math.Cos(r.Frequency*t) / r.D
	return TwoWells{special.Exp(r.logRate() + tilt), special.Exp(r.logRate() - tilt)}, nil
}

// Response returns how the probability of the right well swings in the long run:
// it is ½ + amplitude·cos(Frequency·t + phase). It is linear in Amplitude, so it needs Amplitude·√A well below D.
func (r Resonance) Response() (amplitude, phase float64, err error) {
	if err := r.check(); err != nil {
		return math.NaN(), math.NaN(), err
	}
	lag := special.Exp(special.Log(r.Frequency/2) - r.logRate())
	return r.Amplitude * math.Sqrt(r.A) / (2 * r.D) / math.Hypot(1, lag), -math.Atan(lag), nil
}

// BestNoise returns the D at which the response is greatest. It ignores the D that is set.
func (r Resonance) BestNoise() (float64, error) {
	r.D = 1
	if err := cmp.Or(r.check(), fail.Positive("Frequency", r.Frequency)); err != nil {
		return math.NaN(), err
	}
	// With y = A²/4D, the peak is where 4·rate² = Frequency²·(y − 1).
	y := numeric.Root(func(y float64) float64 {
		r.D = r.A * r.A / (4 * y)
		return special.Log(r.Frequency/2) + math.Log(y-1)/2 - r.logRate()
	}, 1, 2000, 0)
	return r.A * r.A / (4 * y), nil
}
