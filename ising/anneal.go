package ising

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/stochastic/stochastic/internal/portable"
	"github.com/stochastic/stochastic/internal/rng"
	"github.com/stochastic/stochastic/ising/internal/sparse"
)

// Ground is the lowest state that a search found.
type Ground struct {
	Spins  []int8
	Energy float64
}

// Anneal searches for a ground state by simulated annealing. Each restart cools a
// random state over the given sweeps and then descends to a local minimum. The lowest
// is returned; nothing proves that no state is lower still.
//
// The temperature falls geometrically, from the size of the largest local fields to
// where the cheapest flips freeze, also if large penalties hide them, as in many QUBOs.
// Sixteen restarts share the lanes of one vector pass, so a multiple of 16 costs least
// for each, and such groups run on all cores.
//
// On cancellation, the best state so far, if there is one, comes with an error wrapping
// the context's. Sweeps and restarts must be positive, and the limits are those of [NewGraph].
func Anneal(ctx context.Context, m *Model, sweeps, restarts int, src rand.Source, settings *Settings) (Ground, error) {
	groups := (restarts-1)/sparse.MaxReplicas + 1
	r, err := newRun(ctx, settings, sweeps*groups)
	if err := cmp.Or(m.checkGraph(), fail.AtLeast("sweeps", sweeps, 1), fail.AtLeast("restarts", restarts, 1), err); err != nil {
		return Ground{}, err
	}
	if sweeps > math.MaxInt/restarts {
		return Ground{}, fail.TooLarge("%d restarts of %d sweeps; the limit is %d sweeps in all", restarts, sweeps, math.MaxInt)
	}
	key := rng.KeyFrom(src)
	hottest, coldest := m.annealingRange(r.Live)

	var mutex sync.Mutex
	best, bestGroup := Ground{}, 0
	err = r.parallel(groups, 4*float64(r.Total)*float64(int64(m.spins)+m.bonds), func(group int, step func() bool) {
		replicas := sparse.NewReplicas(m.schedule(), min(restarts-group*sparse.MaxReplicas, sparse.MaxReplicas), key.Child(uint64(group)))
		live := true
		for k := 0; k < sweeps && live; k++ {
			replicas.Sweep(m.unit*portable.Exp(hottest+float64((coldest-hottest)*float64(k+1))/float64(sweeps)), r.Live)
			live = step()
		}
		spins := replicas.Best(r.Live)
		energy, _ := m.Energy(spins)
		mutex.Lock()
		defer mutex.Unlock()
		if best.Spins == nil || cmp.Or(cmp.Compare(energy, best.Energy), cmp.Compare(group, bestGroup)) < 0 {
			best, bestGroup = Ground{spins, energy}, group
		}
	})
	return best, err
}

// annealingRange returns the logarithms of the first and last temperatures, in units of m.unit.
func (m *Model) annealingRange(live func() bool) (hottest, coldest float64) {
	g := m.graph()
	var strengths, weakest []float64 // for each spin that has a term
	for i, h := range g.Fields {
		_, couplings := g.Neighbours(i)
		h = math.Abs(h) / m.unit
		square, least := h*h, cmp.Or(h, 1)
		for _, j := range couplings {
			j = math.Abs(j) / m.unit
			square, least = square+float64(j*j), min(least, j)
		}
		if square > 0 {
			strengths, weakest = append(strengths, math.Sqrt(square)), append(weakest, least)
		}
	}
	if len(strengths) == 0 || !live() {
		return 0, 0
	}
	slices.Sort(strengths)
	slices.Sort(weakest)
	// A spin starts to freeze at about its strength, the root mean square of its local field.
	// Quantiles keep a few hubs or vanishing couplings from stretching the range.
	n := len(strengths)
	hot := max(strengths[n-1-n/10], strengths[n-1]/2)
	cold := min(weakest[n/2], strengths[n/20])
	// Large terms can cancel, and leave local fields far weaker than any of them.
	if held := g.FieldsAtMinimum(live); len(held) > 0 {
		slices.Sort(held)
		cold = min(cold, 2*held[len(held)/20]/m.unit)
	}
	return math.Log(hot), math.Log(max(cold/4, 1e-16*hot))
}
