package rng

import (
	"math"
	"slices"
	"testing"
)

func TestKernelsMatchTheirTwins(t *testing.T) {
	keys := New(Key{1})
	fast := NewLanes(&keys)
	plain := fast
	for range 50 {
		var got, want [blockWords]uint64
		words(&fast, &got)
		if wordsGo(&plain, &want); got != want || fast != plain {
			t.Fatal("the words differ")
		}
		for _, z := range []*Ziggurat{&Normal, &Exponential} {
			x, y := make([]float64, group+1), make([]float64, group+1)
			if points(z, x, got[:group], 0.1, 3) != pointsGo(z, y, got[:group], 0.1, 3) || !slices.Equal(x, y) {
				t.Fatal("the points differ")
			}
		}
	}
}

// The layers have equal areas only if the last one ends at the peak, and the base holds the tail.
func TestZigguratsClose(t *testing.T) {
	for z, tail := range map[*Ziggurat]float64{
		&Normal:      math.Sqrt(math.Pi/2) * math.Erfc(Normal.layers[0].inner/math.Sqrt2),
		&Exponential: math.Exp(-Exponential.layers[0].inner),
	} {
		excess := (z.layers[0].scale*(4-z.centre) - z.layers[0].inner) * z.heights[1]
		if !(math.Abs(z.heights[layerCount]-1) < 1e-12 && math.Abs(excess/tail-1) < 1e-12) {
			t.Errorf("the top is at %v, and the tail is %v, not %v", z.heights[layerCount], excess, tail)
		}
	}
}
