package firstpassage

import (
	"math"
	"math/rand/v2"

	"github.com/stochastic/stochastic/internal/rng"
)

// Rand draws a time, and the wall if it ended at one. A nil source is randomly seeded.
func (l *Law) Rand(src rand.Source) (t float64, w Wall, atWall bool) {
	random := rng.Direct(src)
	return l.draw(&random)
}

// Fill draws a time for each entry. The draws from a closed form are exact.
func (l *Law) Fill(dst []float64, src rand.Source) {
	random := rng.Open(src, 4*len(dst))
	defer random.Close()
	for i := range dst {
		dst[i], _, _ = l.draw(&random)
	}
}

func (l *Law) draw(random *rng.Stream) (t float64, w Wall, atWall bool) {
	if l.unknown(0) {
		return math.NaN(), Lower, false
	}
	t = math.Inf(1)
	u := rng.Unit(random.Uint64())
	for _, wall := range walls {
		if p := l.parts[wall]; p.passage != nil && u >= 0 {
			t, w = math.Inf(1), wall
			if u -= math.Exp(p.logShare); u < 0 || math.IsInf(l.logNever, -1) && (wall == Upper || l.parts[Upper].passage == nil) {
				t = p.draw(random)
			}
		}
	}
	if l.decay > 0 {
		if life := rng.Exponential.Next(random) / l.decay; life < t && life <= l.horizon {
			return life, Lower, false
		}
	}
	if math.IsInf(t, 1) {
		return t, Lower, false
	}
	return t, w, true
}
