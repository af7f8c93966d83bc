package langevin

import (
	"math"
	"slices"
	"testing"

	"github.com/stochastic/stochastic/internal/check"
)

func TestAdvanceMatchesItsTwin(t *testing.T) {
	widest := vectorWords
	defer func() { vectorWords = widest }()
	for n := range 40 {
		vectorWords = min(widest, 4<<(n%2))
		x, force, z := check.Uniforms(1, n+1), check.Uniforms(2, n), check.Uniforms(3, n)
		twin := slices.Clone(x)
		if !advance(x[:n], force, z, 0.3, 0.7) || !advanceGo(twin[:n], force, z, 0.3, 0.7) || !slices.Equal(x, twin) {
			t.Error(n, x, twin)
		}
		for i := range n {
			broken := slices.Clone(force)
			broken[i] = []float64{math.NaN(), math.Inf(-1)}[i%2]
			if advance(slices.Clone(x[:n]), broken, z, 0.3, 0.7) {
				t.Error(n, i)
			}
		}
	}
}
