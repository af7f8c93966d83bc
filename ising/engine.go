package ising

import (
	"github.com/stochastic/stochastic/internal/rng"
	"github.com/stochastic/stochastic/internal/team"
	"github.com/stochastic/stochastic/ising/internal/packed"
	"github.com/stochastic/stochastic/ising/internal/sparse"
)

// engine holds a sampler's spins and random streams, and updates them.
type engine interface {
	SetBeta(beta float64)
	Sweep(t *team.Team, gibbs bool) // cluster updates ignore gibbs
	Totals(t *team.Team) sparse.Totals
	Pieces() int // the most workers that a sweep can use

	Bits(dst []uint64) // in the form of bitset
	SetBits(src []uint64)
	Invert()
	Words(f func(*uint64)) // all that a checkpoint needs, but for the spins and β
}

// maxPackedSpins limits a packed lattice to about 8 GiB.
const maxPackedSpins = min(1<<36, maxLatticeSpins)

// checkEngine returns an error unless newEngine can be called.
func checkEngine(m *Model, u Update) error {
	switch {
	case u < 0 || int(u) >= len(updateNames):
		return fail.Invalid("unknown update %d", u)
	case m.Len() == 0 || !m.isPacked(u):
		return m.checkGraph()
	case m.spins > maxPackedSpins:
		return fail.TooLarge("%d spins; a sampler takes up to %d", m.spins, maxPackedSpins)
	}
	return nil
}

func (m *Model) isPacked(u Update) bool { return m.grid.packable() && (u == Metropolis || u == Gibbs) }

// newEngine returns the fastest engine for m, whose β and spins are yet to be set.
func newEngine(m *Model, u Update, key rng.Key) engine {
	if m.isPacked(u) {
		l := packed.New(m.grid.dims, key)
		if m.grid.negated != nil {
			l.Negate(m.grid.negatedToward)
		}
		return &packedEngine{Lattice: l, model: m}
	}
	switch u {
	case Wolff:
		return sparse.NewWolff(m.graph(), key)
	case SwendsenWang:
		return sparse.NewSwendsenWang(m.graph(), key)
	case RandomMetropolis, RandomGibbs:
		return sparse.NewRandomSite(m.graph(), key)
	default:
		return sparse.NewOrdered(m.schedule(), key)
	}
}

// order puts the spins in a state of low energy. From a random one, a cold
// ferromagnet would split into stripes that outlast any run.
func order(m *Model, e engine) {
	if p, ok := e.(*packedEngine); ok && (m.grid.negated == nil || !m.explicit) {
		up := m.grid.field >= 0
		p.Order(up, up != m.grid.staggered())
		return
	}
	bits := newBitset(m.spins)
	bits.pack(m.graph().Ordered())
	e.SetBits(bits)
}

// packedEngine gives a packed lattice the couplings of its model.
type packedEngine struct {
	*packed.Lattice
	model *Model
	beta  float64
	rules [2]struct { // Metropolis and Gibbs, each built when first used at this β
		packed.Rule
		built bool
	}
}

func (p *packedEngine) SetBeta(beta float64) {
	p.beta, p.rules[0].built, p.rules[1].built = beta, false, false
}

func (p *packedEngine) rule(gibbs bool) *packed.Rule {
	rule := &p.rules[0]
	if gibbs {
		rule = &p.rules[1]
	}
	if g := p.model.grid; !rule.built {
		rule.Rule, rule.built = packed.NewRule(2*len(g.dims), g.coupling, g.field, p.beta, !gibbs), true
	}
	return &rule.Rule
}

func (p *packedEngine) Sweep(t *team.Team, gibbs bool) { p.Lattice.Sweep(t, p.rule(gibbs)) }

func (p *packedEngine) Totals(t *team.Team) sparse.Totals { return p.totals(p.Census(t)) }

// sweepAndCount is Sweep and then Totals, at less cost.
func (p *packedEngine) sweepAndCount(t *team.Team, gibbs bool) sparse.Totals {
	return p.totals(p.SweepAndCount(t, p.rule(gibbs)))
}

func (p *packedEngine) totals(c packed.Census) sparse.Totals {
	return p.model.grid.totals(p.model.bonds-2*c.Broken, 2*c.Up-int64(p.model.spins))
}
