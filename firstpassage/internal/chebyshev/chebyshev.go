// Package chebyshev holds polynomials on [0, 1] by their values at the Chebyshev-Lobatto points.
package chebyshev

import (
	"math"

	"github.com/stochastic/stochastic/internal/simd"
)

// vectorized tells whether the assembly is in use.
var vectorized = simd.Words() > 1

// Degree is that of every polynomial, and the index of the point 1.
const Degree = 16

const half = Degree / 2

// Values is a polynomial's values at the [Nodes].
type Values [Degree + 1]float64

// Series is a polynomial's coefficients on the Chebyshev polynomials of 2x − 1.
type Series [Degree + 1]float64

// Matrix is a linear map of Values.
type Matrix struct{ rows, columns [Degree + 1]Values }

var (
	// Nodes are the points, in increasing order.
	Nodes = func() (x Values) {
		for k := range x {
			x[k] = math.Pow(math.Sin(math.Pi*float64(k)/(2*Degree)), 2)
		}
		x[half] = 0.5
		return x
	}()

	// First takes the first derivative.
	First = matrixOf(func(v *Values) Values { return v.Series().derivative().values() })

	toSeries = matrixOf(func(v *Values) (series Values) {
		ends := func(k int) float64 { return 1 - float64(1-min(k%Degree, 1))/2 }
		for n := range series {
			for k, y := range v {
				cos := math.Cos(math.Pi * float64(n*(Degree-k)%(2*Degree)) / Degree)
				series[n] += 2 * ends(n) * ends(k) / Degree * cos * y
			}
		}
		return series
	})
	integral = matrixOf(func(v *Values) Values { return v.Series().integral() })
	halves   = [2]Matrix{
		matrixOf(func(v *Values) Values { return v.Part(0, 0.5) }),
		matrixOf(func(v *Values) Values { return v.Part(0.5, 1) }),
	}
)

func matrixOf(linear func(*Values) Values) (m Matrix) {
	for k := range m.columns {
		var unit Values
		unit[k] = 1
		m.columns[k] = linear(&unit)
		for i, y := range m.columns[k] {
			m.rows[i][k] = y
		}
	}
	return m
}

// Dot returns the sum of the products of the values.
func (v *Values) Dot(w *Values) float64 {
	even := float64(v[0]*w[0]) + float64(v[2]*w[2]) + float64(v[4]*w[4]) + float64(v[6]*w[6]) + float64(v[8]*w[8]) +
		float64(v[10]*w[10]) + float64(v[12]*w[12]) + float64(v[14]*w[14]) + float64(v[16]*w[16])
	odd := float64(v[1]*w[1]) + float64(v[3]*w[3]) + float64(v[5]*w[5]) + float64(v[7]*w[7]) + float64(v[9]*w[9]) +
		float64(v[11]*w[11]) + float64(v[13]*w[13]) + float64(v[15]*w[15])
	return even + odd
}

// Apply returns the image of v.
func (m *Matrix) Apply(v *Values) (image Values) {
	m.apply(v, &image)
	image[Degree] = m.rows[Degree].Dot(v)
	return image
}

// applyGo sets all but the last value of the image.
func (m *Matrix) applyGo(v, image *Values) {
	for i := range Degree {
		image[i] = m.rows[i].Dot(v)
	}
}

// Variation returns the image of v under a map that takes constants to 0. A large constant costs no digits.
func (m *Matrix) Variation(v *Values) Values {
	if *v == (Values{}) {
		return *v
	}
	rest := *v
	for k := range rest {
		rest[k] -= v[half]
	}
	return m.Apply(&rest)
}

// Integral returns the integral from 0 to each node.
func (v *Values) Integral() Values { return integral.Apply(v) }

// Total returns the integral from 0 to 1.
func (v *Values) Total() float64 { return integral.rows[Degree].Dot(v) }

// Half returns the polynomial on the lower half (0) or the upper half (1) of its interval.
func (v *Values) Half(which int) Values {
	if least, most := v.Range(); least == most {
		return *v
	}
	return halves[which].Apply(v)
}

// Part returns the polynomial on another interval.
func (v *Values) Part(from, to float64) (part Values) {
	s := v.Series()
	for k, x := range Nodes {
		part[k] = s.At(from + (to-from)*x)
	}
	return part
}

// Roughness estimates how far the polynomial is from the function that it interpolates.
func (v *Values) Roughness() float64 {
	return math.Abs(toSeries.rows[Degree-1].Dot(v)) + math.Abs(toSeries.rows[Degree].Dot(v))
}

// Range returns the least and the greatest value, or NaN if there is one.
func (v *Values) Range() (least, most float64) {
	least, most = v[0], v[0]
	for _, y := range v[1:] {
		switch {
		case y < least:
			least = y
		case y > most:
			most = y
		case math.IsNaN(y):
			return y, y
		}
	}
	return least, most
}

// Size returns the greatest absolute value.
func (v *Values) Size() float64 {
	least, most := v.Range()
	return max(-least, most)
}

// Scale multiplies the values by a factor.
func (v *Values) Scale(factor float64) {
	for k := range v {
		v[k] *= factor
	}
}

// Series returns the coefficients.
func (v *Values) Series() *Series {
	s := Series(toSeries.Apply(v))
	return &s
}

// At returns the value at x, by Clenshaw's recurrence.
func (s *Series) At(x float64) float64 {
	var next, after float64
	twice := 4*x - 2
	for n := Degree; n > 0; n-- {
		next, after = twice*next+(s[n]-after), next
	}
	return twice/2*next + (s[0] - after)
}

func (s *Series) values() (v Values) {
	for k, x := range Nodes {
		v[k] = s.At(x)
	}
	return v
}

func (s *Series) derivative() *Series {
	var d [Degree + 2]float64
	for n := Degree; n > 0; n-- {
		d[n-1] = d[n+1] + 4*float64(n)*s[n]
	}
	d[0] /= 2
	return (*Series)(d[:Degree+1])
}

func (s *Series) integral() (v Values) {
	var c [Degree + 3]float64
	copy(c[:], s[:])
	c[0] *= 2
	for k := 1; k <= Degree; k++ {
		for n := 1; n <= Degree+1; n++ {
			rise := math.Cos(math.Pi*float64(n*(Degree-k)%(2*Degree))/Degree) - float64(1-2*(n%2))
			v[k] += (c[n-1] - c[n+1]) / float64(4*n) * rise
		}
	}
	return v
}
