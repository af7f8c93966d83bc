//go:build !amd64 || purego

package matrix

var vectorWords = 1

func tileCols() int { return blockCols }

func multiply(p *panel) { multiplyGo(p) }

func push(s *flows, r *Rates) { pushGo(s, r) }
