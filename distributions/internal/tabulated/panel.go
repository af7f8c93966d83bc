package tabulated

import (
	"math"
	"sync"
)

const degree = 16

// panel is a polynomial in u for the logarithm of a density. Its sum with u is that of the mass per unit of u.
type panel struct {
	from, to        float64
	middle, perHalf float64
	terms           [degree + 1]float64 // of the powers of (u − middle)·perHalf
	densest         float64             // the u near which the density is greatest
	heaviest        float64             // the same for the mass
	steepest        float64             // the greatest slope of the logarithm of the mass
}

// at evaluates the polynomial by Estrin's scheme, whose products do not wait for each other (Estrin, 1960,
// "Organization of computer systems: the fixed plus variable structure computer").
func (p *panel) at(u float64) float64 {
	c := &p.terms
	t := (u - p.middle) * p.perHalf
	t2 := t * t
	t4 := t2 * t2
	t8 := t4 * t4
	low := (c[1]*t + (c[2]+c[3]*t)*t2) + ((c[4]+c[5]*t)+(c[6]+c[7]*t)*t2)*t4
	high := ((c[8] + c[9]*t) + (c[10]+c[11]*t)*t2) + ((c[12]+c[13]*t)+(c[14]+c[15]*t)*t2)*t4
	return c[0] + (low + (high+c[16]*t8)*t8)
}

// addAtGo adds the polynomial at each u to the sums. Rounding may have led a u below the panel, or to NaN.
func (p *panel) addAtGo(sums, u *nodes) {
	for k, at := range u {
		if !(at > p.from) {
			at = p.from
		}
		t, y := (at-p.middle)*p.perHalf, p.terms[degree]
		for power := degree - 1; power >= 0; power-- {
			y = math.FMA(y, t, p.terms[power])
		}
		sums[k] += y
	}
}

// samples holds a function's values at the Chebyshev points of a panel, its ends included.
type samples [degree + 1]float64

// chebyshevTables holds the points from −1 to 1, the rows that turn samples into the coefficients of
// Chebyshev's polynomials, and those polynomials in powers.
type chebyshevTables struct {
	points           samples
	analysis, powers [degree + 1]samples
}

var chebyshev = sync.OnceValue(func() *chebyshevTables {
	c := new(chebyshevTables)
	for k := range degree + 1 {
		c.points[k] = math.Sin(math.Pi * float64(2*k-degree) / (2 * degree))
		for j := range degree + 1 {
			weight := 2. / degree
			if j%degree == 0 {
				weight /= 2
			}
			if k%degree == 0 {
				weight /= 2
			}
			c.analysis[k][j] = weight * math.Cos(math.Pi*float64(k*(degree-j)%(2*degree))/degree)
		}
	}
	c.powers[0][0], c.powers[1][1] = 1, 1
	for k := 2; k <= degree; k++ {
		for j := range k + 1 {
			c.powers[k][j] = -c.powers[k-2][j]
			if j > 0 {
				c.powers[k][j] += 2 * c.powers[k-1][j-1]
			}
		}
	}
	return c
})

// pointOf returns the k-th Chebyshev point from one end to the other.
func pointOf(k int, from, to float64) float64 {
	if k == degree {
		return to
	}
	return from + (to-from)*(1+chebyshev().points[k])/2
}

// analyse returns the Chebyshev coefficients of the samples.
func (s *samples) analyse() (coefficients samples) {
	rows, centre := &chebyshev().analysis, s[degree/2]
	for k := range coefficients {
		for j, value := range s {
			coefficients[k] += rows[k][j] * (value - centre)
		}
	}
	coefficients[0] += centre
	return coefficients
}

// size returns the mean magnitude of the entries from one index to another.
func (s *samples) size(first, last int) (mean float64) {
	for _, c := range s[first : last+1] {
		mean += math.Abs(c)
	}
	return mean / float64(last-first+1)
}

// newPanel returns the panel through the samples from start to end, which may run either way.
func newPanel(start, end float64, values *samples) panel {
	p := panel{from: min(start, end), to: max(start, end), middle: start/2 + end/2, perHalf: 2 / (end - start)}
	coefficients := values.analyse()
	for k := degree; k >= 0; k-- {
		for j, power := range chebyshev().powers[k][:k+1] {
			p.terms[j] += coefficients[k] * power
		}
	}
	density, mass := -inf, -inf
	for k, value := range values {
		u := pointOf(k, start, end)
		if value > density {
			density, p.densest = value, u
		}
		if value+u > mass {
			mass, p.heaviest = value+u, u
		}
		if before := pointOf(max(k-1, 0), start, end); before != u {
			p.steepest = max(p.steepest, math.Abs((value-values[k-1])/(u-before)+1))
		}
	}
	return p
}

// straight returns the panel of a power law, from its logarithms at the ends.
func straight(start, end, first, last float64) panel {
	var values samples
	for k := range values {
		values[k] = pointOf(k, first, last)
	}
	p := newPanel(start, end, &values)
	clear(p.terms[2:])
	p.terms[0], p.terms[1] = first/2+last/2, last/2-first/2
	return p
}
