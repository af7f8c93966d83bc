//go:build !purego

package langevin

func advance(x, force, z []float64, dt, kick float64) bool {
	n, failed := len(x)&^7, uint64(0)
	switch {
	case n == 0 || vectorWords == 1:
		n = 0
	case vectorWords == 4:
		failed = advanceAVX2(&x[0], &force[:n][0], &z[:n][0], n, dt, kick)
	default:
		failed = advanceAVX512(&x[0], &force[:n][0], &z[:n][0], n, dt, kick)
	}
	return advanceGo(x[n:], force[n:], z[n:], dt, kick) && failed == 0
}

//go:noescape
func advanceAVX2(x, force, z *float64, n int, dt, kick float64) (failed uint64)

//go:noescape
func advanceAVX512(x, force, z *float64, n int, dt, kick float64) (failed uint64)
