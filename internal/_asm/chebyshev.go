package main

import op "github.com/mmcloughlin/avo/operand"

// chebyshev emits the twin of Matrix.applyGo in package chebyshev.
func (g *generator) chebyshev() {
	const size, vectors = 17, 4
	g.function("apply", "func(columns, v, image *byte)")
	columns, v, image := op.Mem{Base: g.param("columns")}, op.Mem{Base: g.param("v")}, op.Mem{Base: g.param("image")}
	var sums [2][vectors]vector // over the even columns, and over the odd ones
	for j := range size {
		value := g.float(v.Offset(8 * j))
		for k := range vectors {
			term := g.mul(value, columns.Offset(8*size*j+32*k))
			if j >= 2 {
				term = g.add(sums[j%2][k], term)
			}
			sums[j%2][k] = term
		}
	}
	for k := range vectors {
		g.move(g.add(sums[0][k], sums[1][k]), image.Offset(32*k))
	}
	g.RET()
}
