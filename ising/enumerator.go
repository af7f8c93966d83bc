package ising

import (
	"iter"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic/internal/team"
)

// blockSpins is the number of low spins, which vary within a block of states.
const blockSpins = 10

// enumerator lists the energy of every state, in units of Model.unit. Bit i of a
// state is 1 if spin i is up.
//
// As in a Gray code, each energy is one addition away from another. But the additions
// form a tree within each block, not one long chain, so their rounding cannot build up.
type enumerator struct {
	low, high int // numbers of spins
	pieces    int // of parallel work
	couplings [maxEnumerated][maxEnumerated]float64
	fields    []float64
	inner     []float64 // the energy of the bonds among the low spins
	tie       float64   // the difference below which two energies count as one
}

func (m *Model) enumerator() (*enumerator, error) {
	if m.Len() > maxEnumerated {
		return nil, tooLarge("%d spins; enumeration takes up to %d", m.spins, maxEnumerated)
	}
	if err := m.check(); err != nil {
		return nil, err
	}
	g, low := m.graph(), min(m.spins, blockSpins)
	e := &enumerator{low: low, high: m.spins - low, fields: slices.Clone(g.Fields), inner: make([]float64, 1<<low)}
	e.pieces = 1 << min(max(e.high-4, 0), 8)
	for i := range e.fields {
		e.fields[i] /= m.unit
	}
	size := 1 + floats.Norm(e.fields, 1)
	for b := range g.Bonds {
		coupling := b.Coupling / m.unit
		e.couplings[b.I][b.J], size = coupling, size+math.Abs(coupling)
		if b.J < low {
			for state := range e.inner {
				e.inner[state] -= coupling * float64(1-2*((state>>b.I^state>>b.J)&1))
			}
		}
	}
	e.tie = 4e-15 * size
	return e, nil
}

// blocks yields the state of the high spins and the energies of its block, for one
// of so many equal parts of all states. The caller may overwrite the energies.
func (e *enumerator) blocks(part, parts int) iter.Seq2[uint32, []float64] {
	return func(yield func(uint32, []float64) bool) {
		energies, spins, count := make([]float64, 1<<e.low), make([]float64, e.high), 1<<e.high/parts
		local := func(i int) float64 { return e.fields[i] + floats.Dot(e.couplings[i][e.low:e.low+e.high], spins) }
		for high := part * count; high < (part+1)*count; high++ {
			for i := range spins {
				spins[i] = float64(2*(high>>i&1) - 1)
			}
			energies[0] = 0
			for i, s := range spins {
				energies[0] -= s * local(e.low+i)
			}
			for i := range e.low {
				branch(energies[:2<<i], -local(i))
			}
			floats.Add(energies, e.inner)
			if !yield(uint32(high), energies) {
				return
			}
		}
	}
}

// each calls f on every block, in parallel. The blocks of one piece come in order.
func (e *enumerator) each(f func(piece int, high uint32, energies []float64)) {
	t := team.New(team.Limit(0, e.pieces))
	defer t.Stop()
	t.Do(e.pieces, team.Func(func(_, piece int) {
		for high, energies := range e.blocks(piece, e.pieces) {
			f(piece, high, energies)
		}
	}))
}

// boltzmann weighs states relative to the ground state.
type boltzmann struct{ beta, ground, tie float64 }

func (e *enumerator) boltzmann(beta float64) boltzmann {
	lowest := slices.Repeat([]float64{math.Inf(1)}, e.pieces)
	e.each(func(piece int, _ uint32, energies []float64) {
		if least := floats.Min(energies); least < lowest[piece] {
			lowest[piece] = least
		}
	})
	return boltzmann{beta, floats.Min(lowest), e.tie}
}

// weigh returns a state's energy above the ground, and its weight.
func (b boltzmann) weigh(energy float64) (rise, weight float64) {
	if rise = energy - b.ground; rise < b.tie {
		return 0, 1
	}
	return rise, math.Exp(-b.beta * rise)
}
