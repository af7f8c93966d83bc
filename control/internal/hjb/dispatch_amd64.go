//go:build !purego

package hjb

import "github.com/stochastic/stochastic/internal/simd"

var useAssembly = simd.Words() > 1

func (s *slopes) difference(dst, from, j []float64, place, stride int, weight float64) {
	if !useAssembly {
		s.differenceGo(dst, from, j, place, stride, weight)
		return
	}
	stencil := j[place-2*stride : place+2*stride+len(dst)]
	differenceAVX2(s, &dst[0], &from[:len(dst)][0], &stencil[0], len(dst), stride, weight)
}

func (h *hamiltonian) advance(j []float64, dt float64) {
	if !useAssembly {
		h.advanceGo(j, dt)
		return
	}
	advanceAVX2(h, &j[0], len(j), dt)
}

func (h *hamiltonian) choose(best []int, values []float64) {
	if !useAssembly {
		h.chooseGo(best, values)
		return
	}
	values = values[:len(h.rows)/(1+h.axes)*len(best)]
	chooseAVX2(h, &best[0], &values[0], len(best))
}

func scale(dst, speeds, x []float64, stride int, factor float64) (fastest float64) {
	if !useAssembly {
		return scaleGo(dst, speeds, x, stride, factor)
	}
	n := len(speeds)
	return scaleAVX2(&dst[:n][0], &speeds[0], &x[:(n-1)*stride+1][0], n, stride, factor)
}

//go:noescape
func differenceAVX2(s *slopes, dst, from, stencil *float64, n, stride int, weight float64)

//go:noescape
func advanceAVX2(h *hamiltonian, dst *float64, n int, dt float64)

//go:noescape
func chooseAVX2(h *hamiltonian, dst *int, values *float64, n int)

//go:noescape
func scaleAVX2(dst, speeds, x *float64, n, stride int, factor float64) float64
