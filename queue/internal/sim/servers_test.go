package sim

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic/internal/check"
)

// The oracle gives each arrival to the server that is free first, by search.
func TestServersFollowKieferAndWolfowitz(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, count := range []int{1, 2, fewServers, fewServers + 1, 64, 100, 1000} {
		s, free, now := servers{count: count}, make([]float64, count), 0.0
		s.release()
		for i := range 2000 {
			now += random.ExpFloat64() / float64(count)
			first := floats.MinIdx(free)
			want := max(now, free[first])
			if got := s.start(now); got != want {
				t.Fatalf("%d servers: arrival %d starts at %v, want %v", count, i, got, want)
			}
			free[first] = want + random.ExpFloat64()
			s.book(now, free[first])
		}
	}
}

func TestTimesComeOutSorted(t *testing.T) {
	var h times
	given := check.Uniforms(1, 500)
	for _, x := range given {
		h.push(x)
	}
	for _, want := range slices.Sorted(slices.Values(given)) {
		if got := math.Float64frombits(h[0]); got != want {
			t.Fatalf("got %v, want %v", got, want)
		}
		h.pop()
	}
}
