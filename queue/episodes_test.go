package queue

import (
	"math"
	"slices"
	"testing"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/check"
	"github.com/stochastic/stochastic/queue/internal/sim"
)

// Five of 55 periods hold an amount of 1, where theory expects episodes of 100. A steady run may have met only
// small ones, so it allows for two of that size. Five days show 5.5 episodes, and bound their size themselves.
func TestRareEpisodesKeepTheirSizeOnlyInASteadyRun(t *testing.T) {
	amounts := make([]float64, 55)
	copy(amounts, []float64{1, 1, 1, 1, 1})
	check.Close(t, "steady", rareEpisodes(amounts, 100, true), 100*math.Sqrt2, 1e-15)
	check.Close(t, "days", rareEpisodes(amounts, 100, false), (25/5.5-1)*math.Sqrt2, 1e-14)
}

// Every wait lies somewhere in the bin from 1 to 3, so the share that is longer than 2 may be anything.
func TestALateShareAllowsForItsBin(t *testing.T) {
	bins := sim.Binning{Offset: 1, Shift: 52} // edges at 0, 1, 3, 7, ...
	h := histograms{Bins: [2]sim.Binning{bins, bins}, Steady: true, Counts: [][][2][]int64{nil}}
	for range 32 {
		h.Counts[0] = append(h.Counts[0], [2][]int64{{0, 0, 100}})
	}
	e := h.late(ofWaits, 2)
	check.AllClose(t, "the share and its error", []float64{e.Value, e.StdErr}, []float64{0.5, 0.5}, 1e-15)
}

// Among unit services of a distribution with no variance, one of 1000 is the length that carries their squares.
func TestLongJobsAreThoseThatWereDrawn(t *testing.T) {
	a := &analysis{network: &network{stations: []*station{{}}}, Layout: &sim.Layout{Horizon: 1}}
	p := &part{analysis: a, periods: make([]sim.Sums, periods)}
	for i := range p.periods {
		p.periods[i] = sim.Sums{Admitted: 100, Service: 100, ServiceSquares: 100}
		if i == 0 {
			p.periods[i].Add(&sim.Sums{Admitted: 1, Service: 1e3, ServiceSquares: 1e6})
		}
		p.total.Add(&p.periods[i])
	}
	// The unit services are a share of 0.0064 of the squares.
	check.Close(t, "the length", p.draws(timing{mean: 1, variability: math.Inf(1)}).long, 1e3, 0.0064)
}

// A regression on three events would fit their noise.
func TestRareEventsGetNoControlVariate(t *testing.T) {
	x, weights := make([]float64, periods), slices.Repeat([]float64{100}, periods)
	copy(x, []float64{1, 1, 1})
	e := evidence{surplus: make([]float64, periods)}
	copy(e.surplus, []float64{1, 1, 1, -1})
	plain := stochastic.Estimate{Value: 3. / 100 / periods, StdErr: math.Sqrt(3) / 100 / periods}
	if got := e.control(plain, x, weights); got != plain {
		t.Errorf("got %v, want %v", got, plain)
	}
}
