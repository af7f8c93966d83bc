package markov

import (
	"math"
	"math/cmplx"
	"slices"
	"testing"

	"github.com/stochastic/stochastic/internal/check"
)

// liftedWalk goes round a cycle of 2n states, and with the probability flip turns back along the path of n that
// the cycle covers twice. Its Fourier modes k and −k share a block of two eigenvalues.
func liftedWalk(n int, flip float64) (transitions []Transition, values []complex128) {
	for i := range 2 * n {
		transitions = append(transitions,
			Transition{i, (i + 1) % (2 * n), 1 - flip}, Transition{i, (2*n - i) % (2 * n), flip})
	}
	values = []complex128{complex(2*flip-1, 0)}
	for k := 1; k < n; k++ {
		sin, cos := math.Sincos(math.Pi * float64(k) / float64(n))
		root := cmplx.Sqrt(complex(flip*flip-(1-flip)*(1-flip)*sin*sin, 0))
		values = append(values, complex((1-flip)*cos, 0)+root, complex((1-flip)*cos, 0)-root)
	}
	return transitions, values
}

func TestGapOfALiftedWalk(t *testing.T) {
	t.Run("all eigenvalues but two have one modulus", func(t *testing.T) {
		transitions, values := liftedWalk(61, 1./61)
		check.Close(t, "gap", must(must(NewSparse(122, transitions)).SpectralGap()), 1-moduli(values)[0], 1e-7)
	})
	t.Run("continuous time", func(t *testing.T) {
		if testing.Short() {
			t.Skip("it needs dozens of eigenvalues")
		}
		const n = 1100
		transitions, values := liftedWalk(n, 1./n)
		var jumps []Jump
		for _, step := range transitions {
			if step.From != step.To {
				jumps = append(jumps, Jump{step.From, step.To, step.P})
			}
		}
		want := 1 - slices.Max(realParts(values))
		check.Close(t, "gap", must(must(NewContinuousSparse(2*n, jumps)).SpectralGap()), want, 1e-7)
	})
}

// With the k slowest pairs of modes of a cycle found, each bound must be near the gap of the next, and not above it.
func TestReversibilizationsBoundTheOtherEigenvalues(t *testing.T) {
	const n, forward, backward = 400, 0.375, 0.125
	mode := func(k float64) complex128 {
		sin, cos := math.Sincos(2 * math.Pi * k / n)
		return complex(1-(forward+backward)*(1-cos), (forward-backward)*sin)
	}
	err := must(NewCycle(n, forward, backward)).eachBlock(func(b *block) error {
		s := b.newInverseSearch(b.inverse(1))
		s.extend(3)
		for name, c := range map[string]struct {
			rest *reversibilization
			gap  func(complex128) float64
		}{
			"additive":       {b.additive(), func(z complex128) float64 { return 1 - real(z) }},
			"multiplicative": {b.multiplicative(), func(z complex128) float64 { return 1 - cmplx.Abs(z) }},
		} {
			bound, next := c.rest.bound(s.Search, c.gap(mode(1))), c.gap(mode(4))
			if !(bound <= next*(1+1e-9) && bound > 0.9*next) {
				t.Errorf("%s: the bound is %v, and the next gap %v", name, bound, next)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestContinuousGapOfALargeCycle(t *testing.T) {
	c, values := ring(9000, 7, 3)
	check.Close(t, "gap", must(c.SpectralGap()), -real(values[1]), 1e-7)
}

// Independent parts have the sums of their eigenvalues. Here each goes one way round three states, beside a switch
// that is slower.
func TestContinuousGapWithoutAnInverse(t *testing.T) {
	const n, rate = 2 * 3 * 3 * 3 * 3 * 3 * 3, 0.3
	var jumps []Jump
	for i := range n {
		jumps = append(jumps, Jump{i, i ^ 1, rate})
		for place := 2; place < n; place *= 3 {
			digit := i / place % 3
			jumps = append(jumps, Jump{i, i + ((digit+1)%3-digit)*place, 1})
		}
	}
	err := must(must(NewContinuousSparse(n, jumps)).uniformized()).eachBlock(func(b *block) error {
		unit := b.p.At(0, 1) / rate
		check.Close(t, "gap", b.decayByModulus(quickWork).value/unit, 2*rate, 1e-8)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

// A clock of three states that seldom stalls runs beside a lazy walk on a cycle. The eigenvalues are the products of
// theirs, so the largest after 1 lies near a cube root of 1.
func TestGapNearACubeRootOfOne(t *testing.T) {
	const n, stall = 3 * 700, 0x1p-24
	var transitions []Transition
	for i := range n {
		for shift, p := range map[int]float64{0: 0.5, 3: 0.25, n - 3: 0.25} {
			j := (i + shift) % n
			transitions = append(transitions,
				Transition{i, j, p * stall}, Transition{i, j - j%3 + (j+1)%3, p * (1 - stall)})
		}
	}
	want := -math.Expm1(math.Log1p(-3*stall*(1-stall)) / 2)
	check.Close(t, "gap", must(must(NewSparse(n, transitions)).SpectralGap()), want, 1e-5)
}

func TestLeadingEigenvaluesOfALargeDriftingCycle(t *testing.T) {
	const n, forward, backward = 2500, 0.375, 0.125
	c := must(NewCycle(n, forward, backward))
	checkEigenvectors(t, "cycle", c, 3)
	for k, got := range must(c.Eigenvalues(5)) {
		sin, cos := math.Sincos(2 * math.Pi * float64((k+1)/2) / n)
		check.Near(t, "real part", real(got), 1-(forward+backward)*(1-cos), 1e-11)
		check.Near(t, "imaginary part", math.Abs(imag(got)), (forward-backward)*sin, 1e-11)
	}
}
