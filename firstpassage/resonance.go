package firstpassage

import (
	"cmp"
	"math"

	"github.com/stochastic/stochastic/internal/numeric"
	"github.com/stochastic/stochastic/internal/special"
)

// Resonance is the two-state theory of stochastic resonance, for a particle in the rocked double well
// U = x⁴/4 − A·x²/2 − Amplitude·x·cos(Frequency·t). Its wells are at ±√A, and its barrier is A²/4 high.
//
// The theory is that of McNamara and Wiesenfeld (1989), "Theory of stochastic resonance".
// It has Kramers' rates follow the rocking at once. That needs D well below the barrier, a Frequency well
// below A, and an Amplitude well below A^(3/2). Where the first term that the theory leaves out would change a
// result by over a fifth, the error wraps [stochastic.ErrInvalid]. A [Problem] with a Drive has no such limits.
type Resonance struct{ A, Amplitude, Frequency, D float64 }

// neglected is the largest relative size of a term that the theory may leave out.
const neglected = 0.2

func (r Resonance) checkSizes() error {
	err := cmp.Or(fail.Positive("A", r.A), fail.Number("Amplitude", r.Amplitude),
		fail.NonNegative("Frequency", r.Frequency), fail.Positive("D", r.D))
	if err == nil && (max(r.A, r.D, math.Abs(r.Amplitude), r.Frequency) > largest || min(r.A, r.D) < smallest) {
		return fail.Invalid("the resonance is %+v; need sizes from %g to %g", r, smallest, largest)
	}
	return err
}

// check refuses parameters for which Kramers' rates do not hold.
func (r Resonance) check() error {
	if err := r.checkSizes(); err != nil {
		return err
	}
	// The tilt changes the curvatures by a share of 3·Amplitude/4A^(3/2), and the barrier, at second order,
	// by 3·Amplitude²/4A. Kramers' rate is too high by a share of 3D/8 over the barrier.
	strongest := min(neglected*4/3*r.A*math.Sqrt(r.A), math.Sqrt(neglected*4/3*r.A*r.D))
	barrier := r.A*r.A/4 - math.Abs(r.Amplitude)*math.Sqrt(r.A)
	switch {
	case r.Frequency > neglected*r.A:
		return fail.Invalid("Frequency is %v; need at most %.3g, so that the particle follows the rocking",
			r.Frequency, neglected*r.A)
	case math.Abs(r.Amplitude) > strongest:
		return fail.Invalid("Amplitude is %v; at D = %.3g need at most %.3g, so that the wells keep their shape",
			r.Amplitude, r.D, strongest)
	case 3*r.D > neglected*8*barrier:
		return fail.Invalid("D is %.3g, and the barrier falls to %.3g; Kramers' rates need it %.3g times as high as D",
			r.D, barrier, 3/(8*neglected))
	}
	return nil
}

// checkLinear also refuses a rocking to which the response is not linear. A slow one of k·D in the wells' depths
// gives the shares (1 ± tanh(k·cos))/2, whose first harmonic is short of the linear one by a share of k²/4.
func (r Resonance) checkLinear() error {
	if err := r.check(); err != nil {
		return err
	}
	if strongest := 2 * r.D * math.Sqrt(neglected/r.A); math.Abs(r.Amplitude) > strongest {
		return fail.Invalid("Amplitude is %v; at D = %.3g need at most %.3g for a linear response",
			r.Amplitude, r.D, strongest)
	}
	return nil
}

// logRate returns the logarithm of Kramers' rate with no rocking.
func (r Resonance) logRate() float64 { return math.Log(r.A/(math.Pi*math.Sqrt2)) - r.A*r.A/(4*r.D) }

// Rates returns the rates of hopping between the wells at time t.
func (r Resonance) Rates(t float64) (TwoWells, error) {
	if err := cmp.Or(r.check(), fail.Number("the phase", r.Frequency*t)); err != nil {
		return TwoWells{}, err
	}
	tilt := r.Amplitude * math.Sqrt(r.A) * math.Cos(r.Frequency*t) / r.D
	return TwoWells{special.Exp(r.logRate() + tilt), special.Exp(r.logRate() - tilt)}, nil
}

// Response returns the linear response: in the long run the probability of the right well is
// ½ + amplitude·cos(Frequency·t + phase). It also needs Amplitude·√A below 0.89·D.
func (r Resonance) Response() (amplitude, phase float64, err error) {
	if err := r.checkLinear(); err != nil {
		return math.NaN(), math.NaN(), err
	}
	lag := special.Exp(special.Log(r.Frequency/2) - r.logRate())
	return r.Amplitude * math.Sqrt(r.A) / (2 * r.D) / math.Hypot(1, lag), -math.Atan(lag), nil
}

// BestNoise returns the D at which the linear response is greatest. It ignores the D that is set, and fails
// if [Resonance.Response] would at the best one. With an Amplitude of 0 it gives the limit of weak rocking.
func (r Resonance) BestNoise() (float64, error) {
	r.D = 1
	if err := cmp.Or(r.checkSizes(), fail.Positive("Frequency", r.Frequency)); err != nil {
		return math.NaN(), err
	}
	// With y = A²/4D, the peak is where 4·rate² = Frequency²·(y − 1).
	y := numeric.Root(func(y float64) float64 {
		r.D = r.A * r.A / (4 * y)
		return special.Log(r.Frequency/2) + math.Log(y-1)/2 - r.logRate()
	}, 1, 2000, 0)
	r.D = r.A * r.A / (4 * y)
	if err := r.checkLinear(); err != nil {
		return math.NaN(), err
	}
	return r.D, nil
}
