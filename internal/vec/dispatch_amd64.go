//go:build !purego

package vec

import "github.com/stochastic/stochastic/internal/simd"

var vectorized, wide = simd.Words() > 1, simd.Words() == 8

func apply(f function, dst, x []float64) {
	if !vectorized {
		applyGo(f, dst, x)
		return
	}
	for len(x) > 0 {
		n := min(len(x), simd.Batch)
		applyKernel(f, dst[:n], x[:n])
		dst, x = dst[n:], x[n:]
	}
}

// applyKernel is a call of its own, since that is where the scheduler can stop the goroutine.
//
//go:noinline
func applyKernel(f function, dst, x []float64) {
	to, from, n := &dst[0], &x[0], len(x)
	switch {
	case f == exp && wide:
		expAVX512(to, from, n)
	case f == exp:
		expAVX2(to, from, n)
	case f == expm1 && wide:
		expm1AVX512(to, from, n)
	case f == expm1:
		expm1AVX2(to, from, n)
	case f == log && wide:
		logAVX512(to, from, n)
	case f == log:
		logAVX2(to, from, n)
	case f == log1p && wide:
		log1pAVX512(to, from, n)
	case f == log1p:
		log1pAVX2(to, from, n)
	case f == erfc:
		erfcAVX2(to, from, n)
	}
}

//go:noescape
func expAVX512(dst, x *float64, n int)

//go:noescape
func expm1AVX512(dst, x *float64, n int)

//go:noescape
func logAVX512(dst, x *float64, n int)

//go:noescape
func log1pAVX512(dst, x *float64, n int)

//go:noescape
func expAVX2(dst, x *float64, n int)

//go:noescape
func expm1AVX2(dst, x *float64, n int)

//go:noescape
func logAVX2(dst, x *float64, n int)

//go:noescape
func log1pAVX2(dst, x *float64, n int)

//go:noescape
func erfcAVX2(dst, x *float64, n int)

func (l line) apply(dst, x []float64, squared bool) {
	for vectorized && len(x) >= 8 {
		n := min(len(x), simd.Batch) &^ 7
		l.applyAVX2(dst[:n], x[:n], squared)
		dst, x = dst[n:], x[n:]
	}
	l.applyGo(dst, x, squared)
}

//go:noinline
func (l *line) applyAVX2(dst, x []float64, squared bool) {
	if squared {
		parabolaAVX2(l, &dst[0], &x[0], len(x))
	} else {
		affineAVX2(l, &dst[0], &x[0], len(x))
	}
}

//go:noinline
func (t *interpolant) apply(dst, x []float64) (done, missing int) {
	n := min(len(x), simd.Batch) &^ 3
	if !vectorized || n == 0 {
		return t.applyGo(dst, x)
	}
	return interpolateAVX2(t, &dst[:n][0], &x[0], n)
}

//go:noescape
func affineAVX2(l *line, dst, x *float64, n int)

//go:noescape
func parabolaAVX2(l *line, dst, x *float64, n int)

//go:noescape
func interpolateAVX2(t *interpolant, dst, x *float64, n int) (done, missing int)

func (p *Plane) apply(dst, x, y []float64) bool {
	finite := true
	for vectorized && len(x) >= 8 {
		n := min(len(x), simd.Batch) &^ 7
		finite = p.applyAVX2(dst[:n], x[:n], y[:n]) && finite
		dst, x, y = dst[n:], x[n:], y[n:]
	}
	return p.applyGo(dst, x, y) && finite
}

//go:noinline
func (p *Plane) applyAVX2(dst, x, y []float64) bool {
	return planeAVX2(p, &dst[0], &x[0], &y[0], len(x)) == 0
}

//go:noescape
func planeAVX2(p *Plane, dst, x, y *float64, n int) (faults int)
