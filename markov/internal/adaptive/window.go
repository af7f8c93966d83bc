package adaptive

import (
	"math"

	"github.com/stochastic/stochastic/internal/dense"
)

// window gathers the covariance of the positions along the directions. In those coordinates it is well
// conditioned, however narrow the target.
//
// Its loops are plain and unfused, unlike those of package dense, so that a seed gives one chain on any processor.
type window struct {
	count        float64
	mean, offset []float64
	products     dense.Matrix // on and above the diagonal
}

func newWindow(d int) *window {
	return &window{mean: make([]float64, d), offset: make([]float64, d), products: dense.New(d, d)}
}

func (w *window) add(axes []axis) {
	w.count++
	for k, a := range axes {
		w.offset[k] = a.position - w.mean[k]
		w.mean[k] += w.offset[k] / w.count
	}
	for k, x := range w.offset {
		addMultiple(w.products.Row(k)[k:], x*(1-1/w.count), w.offset[k:])
	}
}

func addMultiple(dst []float64, c float64, x []float64) {
	for i := range dst {
		dst[i] += float64(c * x[i])
	}
}

// turn replaces the directions by the rows of the Cholesky factor of a window's covariance. It shrinks the
// correlations toward 0, that is toward the present directions, with the weight of four sweeps a dimension.
// So the result is positive definite even after a window with fewer moves than dimensions.
func (c *Chain) turn(w *window) {
	d, u := len(c.axes), w.products
	trust := w.count / (w.count + 4*float64(d))
	for k := range d {
		row := u.Row(k)
		row[k] /= w.count
		for j := k + 1; j < d; j++ {
			row[j] *= trust / w.count
		}
	}
	turned := dense.New(d, d)
	for k := 0; k < d && c.live(); k++ {
		row := u.Row(k)
		root := math.Sqrt(row[k])
		if !(root > 0 && root <= math.MaxFloat64) { // A direction has not moved, or the squares are out of range.
			return
		}
		for j := k; j < d; j++ {
			row[j] /= root
		}
		for j := k; j < d; j++ {
			addMultiple(turned.Row(k), row[j], c.directions.Row(j))
			if j > k {
				addMultiple(u.Row(j)[j:], -row[j], row[j:])
			}
		}
	}
	c.directions = turned
	for k := range c.axes {
		c.axes[k] = axis{step: bestStep}
	}
}
