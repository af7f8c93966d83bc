package wide

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/stochastic/stochastic/internal/check"
)

func exact(w Number) *big.Float {
	return new(big.Float).SetMantExp(big.NewFloat(w.Fraction), 512*w.Scale)
}

// The oracle is big.Float with the 53 bits of a float64, so the results must be equal.
func TestArithmeticMatchesBigFloats(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	draw := func() Number {
		if random.IntN(20) == 0 {
			return Number{Scale: random.IntN(5) - 2} // as a product with 0 leaves it
		}
		w := New(math.Ldexp(1+random.Float64(), random.IntN(512)-256))
		w.Fraction *= float64(1 - 2*random.IntN(2))
		w.Scale += random.IntN(5) - 2
		return w
	}
	for range 5000 {
		v, w := draw(), draw()
		same := func(name string, got Number, want *big.Float) {
			size := math.Abs(got.Fraction)
			balanced := size == 0 || size >= 0x1p-256 && size < 0x1p256
			if exact(got).Cmp(want) != 0 || !balanced {
				t.Fatalf("the %s of %v and %v is %v, want %v", name, v, w, got, want)
			}
		}
		same("sum", v.Add(w), new(big.Float).Add(exact(v), exact(w)))
		same("product", v.Mul(w), new(big.Float).Mul(exact(v), exact(w)))
		if w.Fraction != 0 {
			same("quotient", v.Div(w), new(big.Float).Quo(exact(v), exact(w)))
		}
		if want, _ := exact(v).Float64(); v.Float() != want {
			t.Fatalf("%v narrows to %v, want %v", v, v.Float(), want)
		}
	}
}

func TestEveryFloatComesBack(t *testing.T) {
	for _, x := range []float64{0, math.SmallestNonzeroFloat64, 1e-300, 0x1p-256, 1, 0x1p256, math.MaxFloat64} {
		if got := New(x).Float(); got != x {
			t.Errorf("%v comes back as %v", x, got)
		}
	}
}

// A geometric series that runs from 1 to 2⁹⁹⁹⁰.
func TestSharesPastTheRangeOfAFloat(t *testing.T) {
	weights, want := make([]Number, 1000), make([]float64, 1000)
	for i, w := 0, New(1); i < len(weights); i, w = i+1, w.Mul(New(1024)) {
		weights[i], want[i] = w, math.Ldexp(1023, 10*(i-1000))
	}
	check.AllClose(t, "shares", Shares(nil, weights), want, 1e-15)
	check.Close(t, "logarithm", weights[999].Log(), 9990*math.Ln2, 1e-15)
	check.Close(t, "exponential", Exp(9990*math.Ln2).Neg().Times(3).Div(weights[999]).Float(), -3, 1e-11)
}
