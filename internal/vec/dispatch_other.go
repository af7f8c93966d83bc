//go:build !amd64 || purego

package vec

import "math"

func apply(f function, dst, x []float64) { applyGo(f, dst, x) }

func (l line) apply(dst, x []float64, squared bool) { l.applyGo(dst, x, squared) }

func (t *interpolant) apply(dst, x []float64) (done, missing int) { return t.applyGo(dst, x) }

func (p *Plane) apply(dst, x, y []float64) bool { return p.applyGo(dst, x, y) }

func bounds(x []float64) (least, most float64, hasNaN bool) {
	return boundsGo(x, math.Inf(1), math.Inf(-1))
}

func (d digit) apply(dst []int, x []float64) []int { return d.applyGo(dst, x) }

func (*sorter) finish(dst, src tagged) { finishGo(dst, src) }
