package langevin

// apply sets dst to the force at each x.
func apply(force func(x, t float64) float64, dst, x []float64, t float64) {
	dst = dst[:len(x)]
	for i, y := range x {
		dst[i] = force(y, t)
	}
}

// advance adds force·dt + kick·z to x, and reports whether the results are finite.
func advance(x, force, z []float64, dt, kick float64) bool {
	force, z = force[:len(x)], z[:len(x)]
	zero := 0.0
	for i := range x {
		y := x[i] + float64(force[i]*dt) + float64(kick*z[i])
		x[i], zero = y, zero+y*0
	}
	return zero == 0
}
