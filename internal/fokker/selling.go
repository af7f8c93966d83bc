package fokker

import "math"

// tensor is a symmetric matrix in up to three dimensions, with zeros beyond its own.
type tensor [3][3]float64

// product returns u·a·v, and the sum of the sizes of its terms.
func (a *tensor) product(u, v step) (sum, size float64) {
	for i, row := range a {
		for j, entry := range row {
			term := entry * float64(u[i]*v[j])
			sum, size = sum+term, size+math.Abs(term)
		}
	}
	return sum, size
}

// solve returns the solution g of (a + shift·I)·g = f by Gaussian elimination, for a shift > 0.
func (a *tensor) solve(shift float64, f [3]float64) (g [3]float64) {
	u := *a
	for k := range u {
		u[k][k] = max(u[k][k], 0) + shift
		for i := k + 1; i < len(u); i++ {
			share := u[k][i] / u[k][k]
			f[i] -= share * f[k]
			for j := i; j < len(u); j++ {
				u[i][j] -= share * u[k][j]
			}
		}
	}
	g[2] = f[2] / u[2][2]
	g[1] = (f[1] - u[1][2]*g[2]) / u[1][1]
	g[0] = (f[0] - u[0][1]*g[1] - u[0][2]*g[2]) / u[0][0]
	return g
}

// superbase is d+1 vectors that add up to 0, of which any d are a basis of the lattice in d dimensions.
type superbase []step

func newSuperbase(d int) superbase {
	b := make(superbase, d+1)
	for k := range d {
		b[k][k], b[d][k] = 1, -1
	}
	return b
}

// term is the matrix weight·offset·offsetᵀ. The first entry of the offset that is not 0 is positive.
type term struct {
	offset step
	weight float64
}

// decompose appends terms with positive weights that add up to a, which is positive definite on the coordinates where
// it is not 0. This is Selling's decomposition, as in Fehrenbach and Mirebeau (2014), "Sparse non-negative stencils for
// anisotropic diffusion". It changes b until every angle between its vectors is obtuse in the metric a, which takes
// few moves if b is left from a similar tensor.
func (b superbase) decompose(terms []term, a *tensor) []term {
	const rounding = 0x1p-48 // of a sum of nine products
	for start, obtuse := len(terms), false; !obtuse; {
		terms, obtuse = terms[:start], true
		for i := range b {
			for j := range i {
				switch product, size := a.product(b[i], b[j]); {
				case product > rounding*size:
					b.flip(i, j)
					obtuse = false
				case product < -rounding*size:
					terms = append(terms, term{b.normal(i, j), -product})
				}
			}
		}
	}
	return terms
}

// flip reverses vector i, and keeps vector j and the sum.
func (b superbase) flip(i, j int) {
	for axis, entry := range b[i] {
		for k := range b {
			if k != i && k != j {
				b[k][axis] += 2 * entry / (len(b) - 2)
			}
		}
		b[i][axis] = -entry
	}
}

// normal returns the shortest step that is perpendicular to all the vectors but i and j.
func (b superbase) normal(i, j int) step {
	others, n := [2]step{1: {2: 1}}, 0
	for k := range b {
		if k != i && k != j {
			others[n] = b[k]
			n++
		}
	}
	u, v := others[0], others[1]
	s := step{u[1]*v[2] - u[2]*v[1], u[2]*v[0] - u[0]*v[2], u[0]*v[1] - u[1]*v[0]}
	if s[0] < 0 || s[0] == 0 && (s[1] < 0 || s[1] == 0 && s[2] < 0) {
		return step{-s[0], -s[1], -s[2]}
	}
	return s
}
