//go:build !amd64 || purego

package hjb

func (s *slopes) difference(dst, from, j []float64, place, stride int, weight float64) {
	s.differenceGo(dst, from, j, place, stride, weight)
}

func (h *hamiltonian) advance(j []float64, dt float64) { h.advanceGo(j, dt) }

func (h *hamiltonian) choose(best []int, values []float64) { h.chooseGo(best, values) }

func scale(dst, speeds, x []float64, stride int, factor float64) (fastest float64) {
	return scaleGo(dst, speeds, x, stride, factor)
}
