//go:build !amd64 || purego

package chebyshev

func (m *Matrix) apply(v, image *Values) { m.applyGo(v, image) }
