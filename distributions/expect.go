package distributions

import (
	"math"
	"math/cmplx"
	"reflect"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic/internal/fault"
	"github.com/stochastic/stochastic/internal/numeric"
)

// discrete is a law of this package that has atoms.
type discrete interface{ atoms() (*Finite, error) }

// checkLaw refuses a nil law, a zero value, and a discrete law of another package, whose values cannot be listed.
func checkLaw(law Law) error {
	if v := reflect.ValueOf(law); !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
		return fail.Invalid("the law is nil")
	}
	switch law.(type) {
	case *sum, negated:
		return nil
	case discrete, *Normal, *LogNormal, *Cauchy, *Uniform, *Exponential, *Gamma:
		if reflect.Indirect(reflect.ValueOf(law)).IsZero() {
			return fail.Invalid("the law is a zero %T: make it with a constructor", law)
		}
		return nil
	}
	median := law.Quantile(0.5)
	if jump, p := law.CDF(median)-law.CDF(math.Nextafter(median, -inf)), law.Prob(median); p > 0 && math.Abs(jump-p) < 1e-3*p {
		return fail.Invalid("the %T has an atom at %v: give its values to NewFinite", law, median)
	}
	return nil
}

// depths are the breaks of an integral over a tail, in minus the logarithm of its probability.
var depths = []float64{math.Ln2, 2, 5, 10, 18, 30, 50, 80, 130, 210, 340, 500, 700}

// tailPoint returns the x beyond which the lower or the upper tail has probability exp(−depth).
func tailPoint(law Law, upper bool, depth float64) float64 {
	if upper {
		return law.InverseSurvival(math.Exp(-depth))
	}
	return law.Quantile(math.Exp(-depth))
}

// integrate returns the mean of f(X) over lo < X < hi, and 0 elsewhere, for a law with a density.
// It works in the logarithm of each tail's probability, which has the same scale for every law and
// no singularity. The marks are points near which f changes quickly.
func integrate(law Law, f func(x float64) float64, lo, hi float64, marks []float64) numeric.Integral {
	// The lower tail takes the negative half of the axis, so that one tolerance serves both.
	position := func(x float64) float64 {
		if below := law.CDF(x); below < 0.5 {
			return max(math.Log(below), -700) + math.Ln2
		}
		return min(-math.Log(law.Survival(x)), 700) - math.Ln2
	}
	from, to := position(lo), position(hi)
	breaks := []float64{from, to}
	for _, depth := range depths {
		breaks = append(breaks, math.Ln2-depth, depth-math.Ln2)
	}
	for _, x := range marks {
		breaks = append(breaks, position(x))
	}
	breaks = slices.DeleteFunc(breaks, func(s float64) bool { return !(s >= from && s <= to) })
	slices.Sort(breaks)
	return numeric.Integrate(func(s float64) float64 {
		depth := math.Abs(s) + math.Ln2
		return math.Exp(-depth) * f(tailPoint(law, s > 0, depth))
	}, breaks, 1e-12, 400)
}

// JensenGap returns the mean of g(X) less g of the mean of X. Jensen's inequality says that it is
// at least 0 for a convex g, and at most 0 for a concave one. The error is about 1e-10 of the mean of |g(X)|.
//
// It returns an error wrapping [stochastic.ErrNoSolution] if either mean is not finite.
func JensenGap(law Law, g func(x float64) float64) (float64, error) {
	if err := checkLaw(law); err != nil {
		return 0, err
	}
	if g == nil {
		return 0, fail.Invalid("g is nil")
	}
	mean := law.Mean()
	if !fault.IsFinite(mean) {
		return 0, fail.NoSolution("the law's mean is %v", mean)
	}
	var integral numeric.Integral
	if d, ok := law.(discrete); ok {
		finite, err := d.atoms()
		if err != nil {
			return 0, err
		}
		integral = numeric.Integral{Value: finite.expect(g), Size: finite.expect(func(x float64) float64 { return math.Abs(g(x)) })}
	} else {
		integral = integrate(law, g, -inf, inf, []float64{mean, 0})
	}
	// If the far ends of an unbounded law still count, the mean diverges.
	far := 0.0
	for _, upper := range [...]bool{false, true} {
		if _, isDiscrete := law.(discrete); !isDiscrete || math.IsInf(tailPoint(law, upper, inf), 0) {
			far = max(far, math.Abs(g(tailPoint(law, upper, 690)))*math.Exp(-690))
		}
	}
	gap := integral.Value - g(mean)
	if !fault.IsFinite(gap) || !(far <= 1e-12*integral.Size || far < 1e-280) {
		return 0, fail.NoSolution("g(X) has no finite mean, or g is not finite at the mean %v", mean)
	}
	if !integral.Within(1e-9) {
		return gap, fail.NoConvergence("the mean of g(X) may be off by %.1e", integral.Error)
	}
	return gap, nil
}

// DensityFromCharFunc returns the density at x of the law with the given characteristic function,
// by Fourier's integral. The law must have a density. The error is absolute, about 1e-10 of the
// density's peak, so the far tails are lost.
//
// A smooth cut-off lets it work where the function decays slowly, as for a density with jumps.
// Close to a jump or a kink, or thousands of widths from the origin or from the law, the value
// comes with an error wrapping [stochastic.ErrNoConvergence].
func DensityFromCharFunc(charFunc func(k float64) complex128, x float64) (float64, error) {
	if err := fail.Number("x", x); err != nil {
		return 0, err
	}
	if charFunc == nil || !(cmplx.Abs(charFunc(0)-1) < 1e-9) {
		return 0, fail.Invalid("charFunc is nil, or is not 1 at 0")
	}
	scale := 0x1p-1000 // where the function has fallen, which is about the height of the density
	for cmplx.Abs(charFunc(scale)) > 0.6 {
		if scale *= 2; scale > 1e300 {
			return 0, fail.NoSolution("charFunc does not decay, so the law has no density")
		}
	}
	density, settled := inf, 0
	for pieces := 8; pieces <= 1<<15 && settled < 2; pieces *= 2 {
		limit := scale * float64(pieces)
		integral := numeric.Integrate(func(k float64) float64 {
			return real(charFunc(k)*cmplx.Rect(1, -k*x)) * math.Erfc(12*k/limit-6) / (2 * math.Pi)
		}, floats.Span(make([]float64, pieces+1), 0, limit), 1e-12, 1<<14)
		if math.IsNaN(integral.Value) {
			return 0, fail.Invalid("charFunc is not finite somewhere below %v", limit)
		}
		if settled++; !(math.Abs(integral.Value-density) < 1e-11*scale) {
			settled = 0
		}
		if density = integral.Value; integral.Error > 1e-10*scale {
			settled = 0
			break
		}
	}
	if settled < 2 {
		return max(density, 0), fail.NoConvergence("Fourier's integral does not settle at %v", x)
	}
	return max(density, 0), nil
}
