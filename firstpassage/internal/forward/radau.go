package forward

import (
	"math"
	"math/cmplx"
)

// The three-stage Radau IIA method, with the simplified Newton iteration and the error estimate of Hairer and Wanner
// (1996), "Solving Ordinary Differential Equations II: Stiff and Differential-Algebraic Problems".

// stages are the shares of a step at which its cubic is held.
var stages = [4]float64{0, (4 - math.Sqrt(6)) / 10, (4 + math.Sqrt(6)) / 10, 1}

// The eigenvalues of the inverse of Butcher's matrix.
const realRoot, complexRoot = 3.637834252744496, 2.681082873627752 + 3.050430199247411i

// cubic holds a polynomial in time by its values at the stages.
type cubic [4]float64

func cubicCardinals(x float64) cubic {
	a, b, c := x-stages[1], x-stages[2], x-1
	return cubic{a * b * c * cubicWeights[0], x * b * c * cubicWeights[1], x * a * c * cubicWeights[2],
		x * a * b * cubicWeights[3]}
}

func (c *cubic) dot(d *cubic) float64 { return c[0]*d[0] + c[1]*d[1] + c[2]*d[2] + c[3]*d[3] }

func (c *cubic) at(x float64) float64 {
	row := cubicCardinals(x)
	return c.dot(&row)
}

// slope returns the derivative at a stage.
func (c *cubic) slope(stage int) float64 {
	d := &cubicSlopes[stage]
	return d[1]*(c[1]-c[0]) + d[2]*(c[2]-c[0]) + d[3]*(c[3]-c[0])
}

var cubicWeights, cubicSlopes = func() (weights cubic, slopes [4]cubic) {
	for i, x := range stages {
		weights[i] = 1 / ((x - stages[(i+1)%4]) * (x - stages[(i+2)%4]) * (x - stages[(i+3)%4]))
	}
	for i, x := range stages {
		for j, y := range stages {
			if i != j {
				slopes[i][j] = weights[j] / weights[i] / (x - y)
				slopes[i][i] -= slopes[i][j]
			}
		}
	}
	return weights, slopes
}()

// eigenvectors returns the left and right ones of the inverse of Butcher's matrix, with a product of 1.
func eigenvectors(root complex128) (left, right [3]complex128) {
	var m [3][3]complex128
	for i := range m {
		for j := range m {
			m[i][j] = complex(cubicSlopes[i+1][j+1], 0)
		}
		m[i][i] -= root
	}
	var product complex128
	for i := range m {
		j, k := (i+1)%3, (i+2)%3
		left[i], right[i] = m[j][0]*m[k][1]-m[k][0]*m[j][1], m[0][j]*m[1][k]-m[0][k]*m[1][j]
		product += left[i] * right[i]
	}
	for i := range left {
		left[i] /= product
	}
	return left, right
}

var (
	realLeft, realRight       = eigenvectors(realRoot)
	complexLeft, complexRight = eigenvectors(complexRoot)
)

// block is one element's part of a linear system. Neighbors share a node, so Gaussian elimination passes one number
// from each to the next.
type block[T float64 | complex128] struct {
	lu [degree + 1][degree + 1]T // with the reciprocals of the pivots
	x  [degree + 1]T
}

// factor eliminates all but the last node, given the remaining diagonal entry of the block before.
func (b *block[T]) factor(carry T, inverse func(T) T) T {
	b.lu[0][0] += carry
	for k := range degree {
		pivotRow := &b.lu[k]
		pivot := inverse(pivotRow[k])
		pivotRow[k] = pivot
		for i := k + 1; i <= degree; i++ {
			row := &b.lu[i]
			multiplier := row[k] * pivot
			row[k] = multiplier
			for j := k + 1; j <= degree; j++ {
				row[j] -= multiplier * pivotRow[j]
			}
		}
	}
	return b.lu[degree][degree]
}

// solveBlocks replaces the right-hand sides by the solution.
func solveBlocks[T float64 | complex128](blocks []block[T]) {
	var carry T
	for n := range blocks {
		b := &blocks[n]
		b.x[0] += carry
		for i := 1; i <= degree; i++ {
			sum, row := b.x[i], &b.lu[i]
			for j := range i {
				sum -= row[j] * b.x[j]
			}
			b.x[i] = sum
		}
		carry = b.x[degree]
	}
	carry /= blocks[len(blocks)-1].lu[degree][degree]
	for n := len(blocks) - 1; n >= 0; n-- {
		b := &blocks[n]
		b.x[degree] = carry
		for i := degree - 1; i >= 0; i-- {
			sum, row := b.x[i], &b.lu[i]
			for j := i + 1; j <= degree; j++ {
				sum -= row[j] * b.x[j]
			}
			b.x[i] = sum * row[i]
		}
		carry = b.x[0]
	}
}

// prepare samples the problem over a step, predicts its stages from the last step, and factors Newton's matrices.
func (s *solver) prepare(h float64) {
	if len(s.mesh) > cap(s.reals) {
		s.reals, s.complexes = make([]block[float64], 2*len(s.mesh)), make([]block[complex128], 2*len(s.mesh))
	}
	s.reals, s.complexes = s.reals[:len(s.mesh)], s.complexes[:len(s.mesh)]
	predictors := [4]cubic{{3: 1}, {3: 1}, {3: 1}, {3: 1}}
	for k := 1; k < len(stages) && s.lastStep > 0; k++ {
		predictors[k] = cubicCardinals(1 + stages[k]*h/s.lastStep)
	}
	var jacobian matrix
	var realCarry float64
	var complexCarry complex128
	for n, e := range s.mesh {
		for k := range stages {
			s.sample(e, &s.frames[k], &e.coefficients[k])
			p := &predictors[k]
			for i, w := range &e.last[3] {
				e.next[k][i] = w + p[0]*(e.last[0][i]-w) + p[1]*(e.last[1][i]-w) + p[2]*(e.last[2][i]-w)
			}
			if n > 0 { // No equation sees a gap at a shared node, and extrapolation would make one of its rounding.
				e.next[k][0] = s.mesh[n-1].next[k][degree]
			}
		}
		s.linearize(n, s.frames[2].time, &e.coefficients[2], &e.next[2], &jacobian)
		a, b := &s.reals[n], &s.complexes[n]
		for i := range jacobian {
			for j, y := range &jacobian[i] {
				a.lu[i][j], b.lu[i][j] = -y, complex(-y, 0)
			}
			a.lu[i][i] += realRoot * e.mass[i] / h
			b.lu[i][i] += complexRoot * complex(e.mass[i]/h, 0)
		}
		realCarry = a.factor(realCarry, func(x float64) float64 { return 1 / x })
		complexCarry = b.factor(complexCarry, reciprocal)
		if !s.Run.Live() {
			return
		}
	}
}

func reciprocal(z complex128) complex128 {
	norm := real(z)*real(z) + imag(z)*imag(z)
	if norm > 1e-290 && norm < 1e290 {
		return cmplx.Conj(z) * complex(1/norm, 0)
	}
	return 1 / z
}

// defect sets r to the amount by which the cubic misses the equation at a stage.
func (s *solver) defect(n, stage int, h float64, r *values) {
	e, d := s.mesh[n], &cubicSlopes[stage]
	s.rate(n, &s.frames[stage], &e.coefficients[stage], &e.next[stage], r)
	d1, d2, d3 := d[1]/h, d[2]/h, d[3]/h
	for i, w := range &e.next[0] {
		r[i] -= e.mass[i] * (d1*(e.next[1][i]-w) + d2*(e.next[2][i]-w) + d3*(e.next[3][i]-w))
	}
}

// iterate makes one of Newton's corrections, and returns its size in tolerances.
func (s *solver) iterate(h float64) (size float64) {
	var r [3]values
	for n := range s.mesh {
		for k := range r {
			s.defect(n, k+1, h, &r[k])
		}
		a, b, l := &s.reals[n].x, &s.complexes[n].x, &complexLeft
		for i := range a {
			x, y, z := r[0][i], r[1][i], r[2][i]
			a[i] = real(realLeft[0])*x + real(realLeft[1])*y + real(realLeft[2])*z
			b[i] = complex(real(l[0])*x+real(l[1])*y+real(l[2])*z, imag(l[0])*x+imag(l[1])*y+imag(l[2])*z)
		}
	}
	solveBlocks(s.reals)
	solveBlocks(s.complexes)
	for n, e := range s.mesh {
		a, b := &s.reals[n].x, &s.complexes[n].x
		for k := range r {
			p, q, w := real(realRight[k]), 2*complexRight[k], &e.next[k+1]
			for i := range w {
				change := p*a[i] + real(q)*real(b[i]) - imag(q)*imag(b[i])
				w[i] += change
				if y := math.Abs(change) * e.strictness[i]; y > size || y != y {
					size = y
				}
			}
		}
	}
	return size
}

// collocate solves for the stages of a step, and returns its error in tolerances: +Inf if Newton's method fails.
func (s *solver) collocate(h float64) (size float64) {
	const goal, iterations = 0.01, 10
	before := math.Inf(1)
	for k := 0; ; k++ {
		change := s.iterate(h)
		if change < goal || k > 0 && change*change < goal*(before-change) {
			break
		}
		if k == iterations || !(change < before) {
			return math.Inf(1)
		}
		before = change
	}
	for n := range s.mesh {
		s.defect(n, 0, h, (*values)(&s.reals[n].x))
	}
	solveBlocks(s.reals)
	size = s.largest()
	if size > 1 { // A second pass removes what is due to a stiff transient that the step has damped.
		for n, e := range s.mesh {
			for i := range e.mass {
				s.reals[n].x[i] *= realRoot * e.mass[i] / h
			}
		}
		solveBlocks(s.reals)
		size = max(s.largest(), min(size, 0.5))
	}
	return size
}

// largest returns the size of the real system's solution, in tolerances.
func (s *solver) largest() (size float64) {
	for n, e := range s.mesh {
		for i, y := range &s.reals[n].x {
			size = max(size, math.Abs(y)*e.strictness[i])
		}
	}
	return size
}
