package special

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/mathext"

	"github.com/stochastic/stochastic/internal/check"
)

// gonum is accurate for such modest shapes. Package distributions compares the rest with mpmath.
func TestBetaMatchesGonum(t *testing.T) {
	for _, a := range []float64{0.2, 1, 3.5, 40} {
		for _, b := range []float64{0.7, 2, 25.5} {
			s := NewBeta(a, b)
			for _, x := range []float64{1e-5, 0.1, 0.5, 0.8} {
				name, split := fmt.Sprint(a, b, x), s.Split(s.At(x))
				check.Close(t, name, split.Side(Lower), mathext.RegIncBeta(a, b, x), 1e-12)
				check.Close(t, name, split.Side(Upper), mathext.RegIncBeta(b, a, 1-x), 1e-11)
				upper := split.Side(Upper) < 0.5
				check.Near(t, name, s.LogOdds(split.Side(upper), upper), math.Log(x/(1-x)), 1e-12)
			}
		}
	}
}

func TestLogRising(t *testing.T) {
	for _, b := range []float64{1e-5, 0.3, 2, 11.5, 1e9} {
		check.Near(t, "a whole step", LogRising(b, 1), math.Log(b), 1e-14)
		check.Close(t, "a tiny step", LogRising(b, 1e-30), 1e-30*(math.Log(b)-LogLessDigamma(b)), 1e-13)
	}
}

func TestMillsRatio(t *testing.T) {
	for _, z := range []float64{-3, 0, 3.9, 4, 5, 9, 20} {
		ratio, fall := Mills(z)
		want := math.Erfc(z/math.Sqrt2) / 2 / math.Exp(-z*z/2-LogSqrt2Pi)
		check.Close(t, "ratio", ratio, want, 1e-13)
		check.Near(t, "fall", fall, 1-z*want, 1e-13*(1+want))
		check.Close(t, "a short drop", MillsDrop(z, 1e-15), 1e-15*fall, 1e-13)
	}
}

// For a vast a, (1−x)·a has the gamma distribution of shape b, whose upper tail at y is (1+y)e⁻ʸ for b = 2.
// The first guesses lie so far out that the slope of the tail is lost to rounding.
func TestLogOddsOfAVastShape(t *testing.T) {
	for a := 1e14; a < 9e15; a *= 1.3 {
		for y := 20.0; y < 600; y *= 1.5 {
			got := NewBeta(a, 2).LogOdds((1+y)*math.Exp(-y), Lower)
			if want := math.Log(a / y); !(math.Abs(got-want) <= 1e-12*want) {
				t.Errorf("a shape of %v gives %v; want %v", a, got, want)
			}
		}
	}
}
