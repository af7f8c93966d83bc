package anneal

import (
	"maps"
	"math"
	"slices"

	"github.com/stochastic/stochastic/internal/portable"
	"github.com/stochastic/stochastic/internal/rng"
	"github.com/stochastic/stochastic/internal/vec"
	"github.com/stochastic/stochastic/internal/watch"
	"github.com/stochastic/stochastic/ising/internal/sparse"
)

// maxStages is the most temperatures of the default schedule.
const maxStages = 128

// firstTemperature is where the default schedule starts, as a part of [couplingScale]. Above it, a restart
// soon forgets its state, and sweeps are wasted. A hotter start costs only those.
const firstTemperature = 0.6

// cooling returns the temperatures of the default schedule, or of its colder half.
//
// It starts where a glass with these couplings has begun to freeze. From there, each stage lowers the entropy by
// as much, so the time that it spends on a step of log T is in proportion to the heat capacity. To estimate that,
// it takes each spin of a local minimum as a two-level system. So it passes quickly over scales at which nothing
// happens, such as those between the penalties of a QUBO and its objective, and ends where the cheapest flips freeze.
func cooling(run *watch.Run, g *sparse.Graph, stages int, colderHalf bool) []float64 {
	hottest := firstTemperature * couplingScale(run, g)
	levels := excitations(run, g)
	temperatures := make([]float64, stages)
	if len(levels) == 0 || hottest == 0 {
		return temperatures
	}
	const ratio = 0.9375 // of one temperature of the grid to the last
	grid, times := []float64{hottest}, []float64{0}
	for t := hottest; t > max(levels[0].field/8, 0x1p-53*hottest, 0x1p-1000); {
		middle := t * (1 + ratio) / 2
		capacity := 0.0
		for _, l := range levels {
			if x := l.field / middle; x < 32 {
				odds := portable.Exp(-2 * x)
				capacity += l.spins * x * x * odds / ((1 + odds) * (1 + odds))
			}
		}
		t *= ratio
		grid, times = append(grid, t), append(times, times[len(times)-1]+capacity)
	}
	for k := range temperatures {
		part := (float64(k) + 0.5) / float64(stages)
		if colderHalf {
			part = (1 + part) / 2
		}
		time := float64(part * times[len(times)-1])
		at, _ := slices.BinarySearch(times, time)
		temperatures[k] = grid[at]
		if at > 0 {
			temperatures[k] += float64((grid[at-1] - grid[at]) * ((times[at] - time) / (times[at] - times[at-1])))
		}
	}
	return temperatures
}

// couplingScale returns the root mean square of the field that random neighbours exert, for the spin at the end
// of a typical bond. In the Bethe approximation, a glass of high degree freezes at that temperature.
func couplingScale(run *watch.Run, g *sparse.Graph) float64 {
	var unit, second, fourth float64 // The sums are in powers of the largest coupling so far.
	for i := 0; i < g.Len() && !sparse.Halts(run, i); i++ {
		_, couplings := g.Neighbours(i)
		square := 0.0
		for _, j := range couplings {
			if size := math.Abs(j); size > unit {
				shrink := (unit / size) * (unit / size)
				unit, square, second, fourth = size, square*shrink, second*shrink, fourth*shrink*shrink
			}
			square = float64(square) + float64((j/unit)*(j/unit))
		}
		second, fourth = float64(second)+square, float64(fourth)+float64(square*square)
	}
	if unit == 0 {
		return vec.Largest(g.Fields)
	}
	return unit * math.Sqrt(fourth/second)
}

// level is the spins that feel a local field of about one size.
type level struct{ field, spins float64 }

// excitations returns the local fields in some local minimum, but for those that are 0, weakest first.
func excitations(run *watch.Run, g *sparse.Graph) []level {
	state, random := make([]byte, g.Len()), rng.New(rng.Key{})
	for i := 0; i < len(state) && !sparse.Halts(run, i); i++ {
		state[i] = byte(random.Uint64() & 1)
	}
	descend(run, g, state)
	bins := map[uint64]level{} // four to an octave
	for i := 0; i < len(state) && !sparse.Halts(run, i); i++ {
		field, rounding := localField(g, state, i)
		if size := math.Abs(field); size > 16*rounding {
			bin := math.Float64bits(size) >> 50
			bins[bin] = level{bins[bin].field + size, bins[bin].spins + 1}
		}
	}
	var levels []level
	for _, bin := range slices.Sorted(maps.Keys(bins)) {
		levels = append(levels, level{bins[bin].field / bins[bin].spins, bins[bin].spins})
	}
	return levels
}
