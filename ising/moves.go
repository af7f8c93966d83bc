package ising

import (
	"fmt"
	"math"
	"slices"

	"github.com/stochastic/stochastic/internal/watch"
	"github.com/stochastic/stochastic/ising/internal/lattice"
)

// Moves is the schedule of moves that led from one sample of a measurement to the next.
// The autocorrelation time is that of all of them together.
type Moves struct {
	Update   Update // the sampler's own
	Clusters int    // a sweep of SwendsenWang is added to one in so many sweeps of Update, or to none if this is 0
	Gibbs    bool   // a sweep of Gibbs is added to each sweep of Update
	Reversal bool   // each sweep is followed by a proposal to reverse all spins

	// Copies is the number of independent chains that were averaged and compared. Those that
	// [Sampler.Measure] adds to the sampler's own chain use Metropolis sweeps and the reversal.
	Copies int

	// Rungs is the number of temperatures between which each copy was tempered, or 0 if it was not.
	// Any sweeps of clusters were at the hottest. Sweeps is the number of sweeps of Update for each sample.
	Rungs, Sweeps int
}

// String names the moves, as in "metropolis, swendsen-wang every 8".
func (m Moves) String() string {
	text := m.Update.String()
	add := func(made bool, format string, args ...any) {
		if made {
			text += ", " + fmt.Sprintf(format, args...)
		}
	}
	add(m.Sweeps > 1, "%d sweeps a sample", m.Sweeps)
	add(m.Clusters > 0, "%v every %d", SwendsenWang, m.Clusters)
	add(m.Gibbs, "%v", Gibbs)
	add(m.Reversal, "reversal")
	add(m.Copies > 1, "%d copies", m.Copies)
	add(m.Rungs > 0, "tempered over %d temperatures", m.Rungs)
	return text
}

// These weigh time against precision, and no error bar rests on them.
const (
	smallSpins      = 256     // up to here, further moves cost little more than the bookkeeping of a sample
	clusterPeriod   = 8       // on a larger model
	largeSpins      = 1 << 18 // from here on, a lattice first tries to do with few sweeps of clusters
	rarestPeriod    = 1 << 10 // of those
	mostClusterCost = 1 << 16 // of a sweep of clusters that may join every sweep of single flips
	smallCost       = 1 << 11
	spareCopies     = 32 // in lanes, on a model whose sweep as a graph costs no more than smallCost
)

// runParts is the number of parts into which few sweeps of clusters cut a run, at the least.
const runParts = 8

// moves returns the schedule that a measurement of so many sweeps begins with. It means nothing if r stops.
//
// Single flips cannot turn a strongly bound group of spins, or make a wall across a strip, and clusters can.
// Where terms compete the clusters grow too large, and single flips do better.
func (m *Model) moves(r *watch.Run, u Update, beta float64, sweeps int) Moves {
	moves := Moves{Update: u, Reversal: m.hasField, Copies: 1, Sweeps: 1}
	frustrated := m.frustrated(r)
	switch {
	case !frustrated:
	case m.graphCost() <= smallCost:
		moves.Copies += spareCopies
	case m.hot(beta):
		moves.Copies += 2 // for their overlap
	default:
		moves.Copies += 4
	}
	switch g := m.grid; {
	case m.hot(beta):
	case u == Wolff || u == SwendsenWang:
		moves.Gibbs = frustrated || g != nil && g.Coupling < 0 && (m.hasField || !g.Bipartite())
	case frustrated || m.wide() && g.Uniform() && g.orders():
	case m.spins <= smallSpins:
		moves.Clusters = 1
	case g != nil && m.spins >= largeSpins:
		moves.Clusters = min(max(clusterPeriod, (sweeps-1)/runParts+1), rarestPeriod)
	default:
		moves.Clusters = clusterPeriod
	}
	return moves
}

// moreClusters returns the moves with more frequent sweeps of clusters, or as they are if m cannot afford that.
func (m *Model) moreClusters(moves Moves) Moves {
	switch {
	case moves.Clusters > clusterPeriod:
		moves.Clusters = clusterPeriod
	case moves.Clusters > 1 && m.sweepCost(SwendsenWang) <= mostClusterCost:
		moves.Clusters = 1
	}
	return moves
}

// enoughClusters reports whether a run with few sweeps of clusters, which has passed as a series, needed no more.
//
// What only clusters can turn stays frozen from one of their sweeps to the next, so the parts of the run between
// them must agree, as copies do. A large lattice has many small groups of that kind or none that matters.
// But one wall across a thin lattice turns much of it, and may be too rare for any of those sweeps to make.
func (m *Model) enoughClusters(t *tally, a *analysis) bool {
	order := a.samples.Mean(absColumn)
	if a.staggered != nil {
		order = a.staggered.Mean(absOrderColumn)
	}
	// A field holds a domain to about 1/(βh) spins. If the order is lost, walls abound.
	turned := min(1, 1/times(a.beta, math.Abs(m.grid.Field)*float64(m.spins)))
	if !m.wide() && order.Value > 0.5 && turned/runParts > order.StdErr {
		return false
	}
	// Neither the burn-in nor a batch behind the error may outlast a part.
	if a.warmup() > t.samples.Count/runParts || order.StdErr > 0 && order.DoF < runParts {
		return false
	}
	return t.samples.PartsAgreement(runParts) > falseAlarm &&
		(a.staggered == nil || t.staggered.PartsAgreement(runParts) > falseAlarm)
}

// mayMissStates reports whether copies that agree may all have missed a metastable state that matters. Some flip is
// then too costly to come once in the run, and the model is so small that one such state can dominate a variance.
func (m *Model) mayMissStates(beta float64, t *tally) bool {
	samples := float64(t.samples.Count) * float64(t.samples.Number)
	return m.spins <= smallSpins && times(beta, m.steepest) > math.Log(samples)
}

// hot reports whether single flips are sure to mix fast, by the condition of Dobrushin (1968),
// "The description of a random field by means of conditional probabilities and conditions of its regularity".
func (m *Model) hot(beta float64) bool { return isHot(beta, m.steepest) }

func isHot(beta, steepest float64) bool { return times(beta, steepest) < 2 }

// wide reports whether m is a lattice that is large in every direction. A wall across it is either
// too costly to matter, or so near a transition that single flips make it as fast as they do anything.
func (m *Model) wide() bool {
	const leastSection, mostAspect = 64, 16
	if m.grid == nil {
		return false
	}
	length := slices.Max(m.grid.Sides)
	section := m.grid.Sites() / length
	return section >= leastSection && section >= length/mostAspect
}

// frustrated reports whether m may have metastable states other than its ordered state and the reverse.
// It means nothing if r stops.
func (m *Model) frustrated(r *watch.Run) bool {
	g := m.grid
	if g != nil && g.Uniform() && g.Kind != lattice.Triangular {
		// An odd side or a field puts at most a few walls into an antiferromagnet. On a wide
		// lattice they change nothing, while random starts would stick in domains.
		return g.Coupling < 0 && m.hasField && (m.spins <= smallSpins || !m.wide())
	}
	if m.explicit || m.graphCost() <= smallCost {
		ordering := m.ordering(r)
		return ordering != nil && ordering.Frustrated
	}
	return !g.orders() || g.Reversed != nil && m.hasField || g.Coupling < 0 && m.hasField
}

// orders reports whether the aligned or the staggered state satisfies every bond.
func (g *grid) orders() bool {
	return g.Coupling == 0 || g.Negated == nil && (g.Coupling > 0 || g.Bipartite())
}
