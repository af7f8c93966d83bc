package forward

import "math"

// degree is that of the polynomial on each element.
const degree = 10

// values holds a polynomial on [0, 1] by its values at the Legendre-Gauss-Lobatto nodes.
type values [degree + 1]float64

type matrix [degree + 1]values

// basis holds the nodes, their quadrature weights, and linear maps of values.
type basis struct {
	nodes, weights, barycentric values
	first, second               matrix    // derivatives
	highest                     [2]values // give the last two Legendre coefficients
	last                        values    // the last Legendre polynomial
	halves                      [2]matrix // give the polynomial on each half of the interval
	integral                    matrix    // gives the integral from 0 to each node
}

var lobatto = newBasis()

// legendre returns the Legendre polynomials of the two highest degrees.
func legendre(x float64) (before, last float64) {
	before, last = 1, x
	for n := 2.0; n <= degree; n++ {
		before, last = last, ((2*n-1)*x*last-(n-1)*before)/n
	}
	return before, last
}

func newBasis() (b basis) {
	for i := range b.nodes {
		x := -math.Cos(math.Pi * float64(i) / degree)
		for range 20 { // Newton's method
			before, last := legendre(x)
			x -= (x*last - before) / ((degree + 1) * last)
		}
		before, last := legendre(x)
		weight := 1 / (degree * (degree + 1) * last * last)
		b.nodes[i], b.weights[i], b.barycentric[i] = (1+x)/2, weight, 1/last
		b.last[i] = last
		b.highest[0][i], b.highest[1][i] = (2*degree-1)*weight*before, degree*weight*last
	}
	for i, x := range b.nodes {
		for j, y := range b.nodes {
			if i != j {
				b.first[i][j] = b.barycentric[j] / b.barycentric[i] / (x - y)
				b.first[i][i] -= b.first[i][j]
			}
		}
		b.halves[0][i], b.halves[1][i] = b.cardinals(x/2), b.cardinals((1+x)/2)
	}
	for i, x := range b.nodes {
		for k, y := range b.nodes {
			for j, cardinal := range b.cardinals(x * y) {
				b.second[i][j] += b.first[i][k] * b.first[k][j]
				b.integral[i][j] += x * b.weights[k] * cardinal
			}
		}
	}
	return b
}

// cardinals returns Lagrange's polynomials at x.
func (b *basis) cardinals(x float64) (row values) {
	sum := 0.0
	for j, node := range &b.nodes {
		if x == node {
			row = values{}
			row[j] = 1
			return row
		}
		row[j] = b.barycentric[j] / (x - node)
		sum += row[j]
	}
	for j := range row {
		row[j] /= sum
	}
	return row
}

func (v *values) dot(w *values) float64 {
	return (v[0]*w[0] + v[1]*w[1] + v[2]*w[2] + v[3]*w[3] + v[4]*w[4]) +
		(v[5]*w[5] + v[6]*w[6] + v[7]*w[7] + v[8]*w[8] + v[9]*w[9] + v[10]*w[10])
}

func (m *matrix) apply(v *values) (image values) {
	for i := range image {
		image[i] = m[i].dot(v)
	}
	return image
}

// slope returns the derivative. It folds the values about the middle, which halves the work and lets a large
// constant cost no digits.
func (v *values) slope(image *values) {
	const half = degree / 2
	mid := 2 * v[half]
	e0, e1, e2, e3, e4 := v[0]+v[10]-mid, v[1]+v[9]-mid, v[2]+v[8]-mid, v[3]+v[7]-mid, v[4]+v[6]-mid
	o0, o1, o2, o3, o4 := v[0]-v[10], v[1]-v[9], v[2]-v[8], v[3]-v[7], v[4]-v[6]
	for i := range half + 1 {
		m := &folded[i]
		even := m[0]*e0 + m[1]*e1 + m[2]*e2 + m[3]*e3 + m[4]*e4
		odd := m[10]*o0 + m[9]*o1 + m[8]*o2 + m[7]*o3 + m[6]*o4
		image[i], image[degree-i] = odd+even, odd-even
	}
}

var folded = func() (m matrix) {
	for i, row := range lobatto.first {
		for j := range degree / 2 {
			m[i][j], m[i][degree-j] = (row[j]+row[degree-j])/2, (row[j]-row[degree-j])/2
		}
	}
	return m
}()

func (v *values) at(x float64) float64 {
	row := lobatto.cardinals(x)
	return row.dot(v)
}

// roughness estimates how far the polynomial is from the function that it interpolates.
func (v *values) roughness() float64 {
	return math.Abs(lobatto.highest[0].dot(v)) + math.Abs(lobatto.highest[1].dot(v))
}

func (v *values) bounds() (least, most float64) {
	least, most = v[0], v[0]
	for _, y := range v[1:] {
		if y < least {
			least = y
		} else if y > most {
			most = y
		}
	}
	return least, most
}
