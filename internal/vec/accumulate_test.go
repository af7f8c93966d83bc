package vec

import (
	"slices"
	"testing"
)

func TestAccumulateChangesOnlyTheStart(t *testing.T) {
	dst := []float64{1, 2, 3}
	Accumulate(dst, -2, []float64{4, 0.5})
	if want := []float64{-7, 1, 3}; !slices.Equal(dst, want) {
		t.Errorf("got %v, want %v", dst, want)
	}
}
