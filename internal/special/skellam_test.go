package special

import (
	"math"
	"testing"
)

// The logarithms are from mpmath. The other functions are tested through the distributions of package distributions.
func TestSkellamIsBessel(t *testing.T) {
	for _, tc := range [][3]float64{
		{0, 0, 0}, {0, 1, -0.76408564149282135}, {1, 0.001, -7.6019023345420849}, {5, 30, -3.0381137507538075},
		{0, 700, -4.1943000015565509},
		{40, 3, -97.047193133169045}, {300, 1e4, -10.023983732816664}, {1000, 1e6, -8.326693895520239},
		{2, 1e12, -14.734449091170822},
		{2000, 10, -9997.6360319314667}, {3, 1e40, -46.970640393085586},
	} {
		if got := Skellam(tc[0], tc[1]/2, tc[1]/2).Log(); !(math.Abs(got-tc[2]) <= 1e-14*max(1, -tc[2])) {
			t.Errorf("ln of the scaled I(%v, %v) = %v, want %v", tc[0], tc[1], got, tc[2])
		}
	}
}

// Far out, the logarithms of the terms are rounded by thousands. The answer is n·ln(up/n) + n to its first digits.
func TestSkellamFarOut(t *testing.T) {
	const n = 1e18
	for up := 2.0; up < 1e6; up *= 1.3 {
		got, want := Skellam(n, up, 1e12+1).Log(), n*math.Log(up/n)+n-1e12
		if !(math.Abs(got-want) <= 1e-12*-want) {
			t.Errorf("a mean of %v gives %v; want %v", up, got, want)
		}
	}
}
