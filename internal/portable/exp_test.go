package portable

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

// The oracle is (1 + x/2¹⁰⁰) squared a hundred times, in 256 bits.
func TestExpMatchesLimit(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for i := range 3000 {
		x := (2*r.Float64() - 1) * []float64{1e-9, 1, 30, 700}[i%4]
		z := new(big.Float).SetPrec(256).SetFloat64(x * 0x1p-100)
		z.Add(z, big.NewFloat(1))
		for range 100 {
			z.Mul(z, z)
		}
		want, _ := z.Float64()
		if got := Exp(x); !(math.Abs(got-want) <= 2*(math.Nextafter(want, math.Inf(1))-want)) {
			t.Fatalf("Exp(%v) = %v, want %v", x, got, want)
		}
	}
}

func TestExpEdges(t *testing.T) {
	inf := math.Inf(1)
	for x, want := range map[float64]float64{0: 1, -inf: 0, inf: inf, 709.9: inf, -745: 5e-324, -745.9: 0} {
		if got := Exp(x); got != want {
			t.Errorf("Exp(%v) = %v, want %v", x, got, want)
		}
	}
	if got := Exp(math.NaN()); !math.IsNaN(got) {
		t.Errorf("Exp(NaN) = %v", got)
	}
}
