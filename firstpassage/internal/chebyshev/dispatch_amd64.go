//go:build !purego

package chebyshev

func (m *Matrix) apply(v, image *Values) {
	if vectorized {
		applyAVX2(&m.columns, v, image)
	} else {
		m.applyGo(v, image)
	}
}

//go:noescape
func applyAVX2(columns *[Degree + 1]Values, v, image *Values)
