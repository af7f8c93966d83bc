package ising

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/stochastic/stochastic/internal/fault"
	"github.com/stochastic/stochastic/ising/internal/sparse"
)

// Model is a set of spins with their couplings and fields. Its energy is
//
//	E = −Σ Jᵢⱼ sᵢ sⱼ − Σ hᵢ sᵢ,  sᵢ = ±1,
//
// with each bond counted once. A Model is immutable and safe for concurrent use.
type Model struct {
	spins int
	bonds int64 // at most
	grid  *grid // nil if the model is not a lattice

	graph    func() *sparse.Graph // a lattice builds it on demand: call checkGraph first
	schedule func() *sparse.Schedule
	explicit bool // the graph came first

	unit     float64 // the largest coupling or field, or 1 if all are 0
	floor    float64 // no state has less energy
	gap      float64 // no state lies closer above one that reaches floor
	steepest float64 // no single flip costs more
	hasField bool
}

// Bond couples spins I and J. A positive coupling favours equal spins.
type Bond struct {
	I, J     int
	Coupling float64
}

// Limits of a graph, which takes about 50 bytes a bond while it is sampled.
const (
	maxGraphSpins = 1 << 28
	maxGraphBonds = min(1<<29, math.MaxInt/64)
)

// maxEnergy leaves room for the sums and differences of energies.
const maxEnergy = 1e300

// NewGraph returns a model of len(fields) spins, numbered from 0, with the given
// bonds. Repeated bonds add. Time and memory are linear in the spins and bonds.
//
// If the bonds turn out to be a square or cubic torus in row-major order, with
// couplings ±J and one field, the model runs bit-packed like any other lattice.
//
// It returns an error wrapping [stochastic.ErrInvalid] if there is no spin, if a
// bond joins a spin to itself or to none, or if a coupling or field is not finite;
// and [stochastic.ErrTooLarge] past 2²⁸ spins, 2²⁹ bonds or an energy of 10³⁰⁰.
func NewGraph(bonds []Bond, fields []float64) (*Model, error) {
	if len(fields) == 0 {
		return nil, fail.Invalid("no spins: fields needs one value, which may be 0, for each spin")
	}
	m := &Model{spins: len(fields), bonds: int64(len(bonds)), explicit: true}
	if err := m.checkGraph(); err != nil {
		return nil, err
	}
	total := 0.0
	for i, h := range fields {
		if !fault.IsFinite(h) {
			return nil, fail.Invalid("field %d is %v", i, h)
		}
		total += math.Abs(h)
	}
	for k, b := range bonds {
		switch {
		case min(b.I, b.J) < 0 || max(b.I, b.J) >= m.spins:
			return nil, fail.Invalid("bond %d joins spins %d and %d, but they run from 0 to %d", k, b.I, b.J, m.spins-1)
		case b.I == b.J:
			return nil, fail.Invalid("bond %d joins spin %d to itself", k, b.I)
		case !fault.IsFinite(b.Coupling):
			return nil, fail.Invalid("bond %d, between spins %d and %d, has coupling %v", k, b.I, b.J, b.Coupling)
		}
		total += math.Abs(b.Coupling)
	}
	if err := checkEnergy(total); err != nil {
		return nil, err
	}
	g := sparse.NewGraph(func(yield func(sparse.Bond) bool) {
		for _, b := range bonds {
			if !yield(sparse.Bond(b)) {
				return
			}
		}
	}, slices.Clone(fields))
	m.setGraph(func() *sparse.Graph { return g })
	m.bonds, m.grid, m.gap = int64(g.BondCount()), findTorus(g), math.Inf(1)
	include := func(term float64) {
		if size := math.Abs(term); size != 0 {
			m.unit, m.floor, m.gap = max(m.unit, size), m.floor-size, min(m.gap, 2*size)
		}
	}
	for _, h := range fields {
		include(h)
	}
	m.hasField = m.unit > 0
	for b := range g.Bonds {
		include(b.Coupling)
	}
	for i := range fields {
		m.steepest = max(m.steepest, 2*g.Strength(i))
	}
	if m.unit = cmp.Or(m.unit, 1); m.grid != nil {
		m.floor, m.gap = m.grid.bounds(m)
	}
	return m, nil
}

func checkEnergy(most float64) error {
	if most > maxEnergy {
		return fail.TooLarge("the couplings and fields add up to %g; the limit is %g", most, maxEnergy)
	}
	return nil
}

func (m *Model) setGraph(build func() *sparse.Graph) {
	m.graph = sync.OnceValue(build)
	m.schedule = sync.OnceValue(func() *sparse.Schedule { return sparse.NewSchedule(m.graph()) })
}

// check returns an error unless m came from a constructor.
func (m *Model) check() error {
	if m.Len() == 0 {
		return fail.Invalid("the model is nil or empty; build it with NewLattice or NewGraph")
	}
	return nil
}

// checkGraph returns an error unless m fits in memory as a graph.
func (m *Model) checkGraph() error {
	if m.Len() > 0 && (m.spins > maxGraphSpins || m.bonds > maxGraphBonds) {
		return fail.TooLarge("%d spins and %d bonds; this method takes up to %d and %d", m.spins, m.bonds, maxGraphSpins, maxGraphBonds)
	}
	return m.check()
}

func (m *Model) checkSpins(spins []int8) error {
	if err := m.check(); err != nil {
		return err
	}
	if len(spins) != m.spins {
		return fail.Invalid("got %d spins for a model of %d", len(spins), m.spins)
	}
	for i, s := range spins {
		if (s+1)&^2 != 0 {
			return fail.Invalid("spin %d is %d; need +1 or −1", i, s)
		}
	}
	return nil
}

// Len returns the number of spins.
func (m *Model) Len() int {
	if m == nil {
		return 0
	}
	return m.spins
}

// Energy returns the total energy of a state.
// It returns an error wrapping [stochastic.ErrInvalid] unless spins holds +1 or −1 for each spin.
func (m *Model) Energy(spins []int8) (float64, error) {
	if err := m.checkSpins(spins); err != nil {
		return 0, err
	}
	if m.explicit {
		return m.graph().Totals(spins).Energy(), nil
	}
	return m.grid.energy(spins), nil
}

// Graph returns the bonds and fields that [NewGraph] would need to build m. Each
// bond appears once, with I < J, in increasing order.
// It returns an error wrapping [stochastic.ErrTooLarge] for a lattice past NewGraph's limits.
func (m *Model) Graph() (bonds []Bond, fields []float64, err error) {
	if err := m.checkGraph(); err != nil {
		return nil, nil, err
	}
	g := m.graph()
	bonds = make([]Bond, 0, g.BondCount())
	for b := range g.Bonds {
		bonds = append(bonds, Bond(b))
	}
	return bonds, slices.Clone(g.Fields), nil
}
