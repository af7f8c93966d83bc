package ising

import (
	"cmp"

	"github.com/stochastic/stochastic/internal/fault"
)

// Edge is a weighted pair: an edge of a max-cut problem, or a term of a QUBO.
// Vertices are numbered from 0.
type Edge struct {
	U, V   int
	Weight float64
}

// FromMaxCut returns the model whose ground states are the largest cuts of a graph:
// each edge becomes a bond with coupling −Weight. [Model.Cut] gives a state's cut.
// The errors are those of [NewGraph].
func FromMaxCut(vertices int, edges []Edge) (*Model, error) {
	fields, err := newFields(vertices)
	if err != nil {
		return nil, err
	}
	bonds := make([]Bond, len(edges))
	for k, e := range edges {
		bonds[k] = Bond{e.U, e.V, -e.Weight}
	}
	return NewGraph(bonds, fields)
}

func newFields(spins int) ([]float64, error) {
	if err := cmp.Or(fail.AtLeast("the number of spins", spins, 1), (&Model{spins: spins}).checkGraph()); err != nil {
		return nil, err
	}
	return make([]float64, spins), nil
}

// MaxCut returns the graph whose largest cuts are the ground states of m. With W the
// sum of the weights, a state's energy is W − 2·cut. If m has a field, there is one
// more vertex than spins, and the spins on its side of the cut are the ones that are up.
func (m *Model) MaxCut() (vertices int, edges []Edge, err error) {
	bonds, fields, err := m.Graph()
	for _, b := range bonds {
		edges = append(edges, Edge{b.I, b.J, -b.Coupling})
	}
	vertices = len(fields)
	for i, h := range fields {
		if h != 0 {
			vertices, edges = len(fields)+1, append(edges, Edge{i, len(fields), -h})
		}
	}
	return vertices, edges, err
}

// Cut returns the weight of the edges of [Model.MaxCut] that join an up spin to a down one.
// It returns an error wrapping [stochastic.ErrInvalid] unless spins holds +1 or −1 for each spin.
func (m *Model) Cut(spins []int8) (cut float64, err error) {
	if err := cmp.Or(m.checkSpins(spins), m.checkGraph()); err != nil {
		return 0, err
	}
	for b := range m.graph().Bonds {
		if spins[b.I] != spins[b.J] {
			cut -= b.Coupling
		}
	}
	for i, h := range m.graph().Fields {
		if spins[i] < 0 {
			cut -= h
		}
	}
	return cut, nil
}

// FromQUBO returns the model of a quadratic unconstrained binary problem: to minimise
// the sum of Weight·x[U]·x[V] over the terms, with each x 0 or 1. A term with U = V is
// linear. With x = 1 for an up spin, the sum is the model's energy plus offset.
// The errors are those of [NewGraph].
func FromQUBO(variables int, terms []Edge) (m *Model, offset float64, err error) {
	fields, err := newFields(variables)
	if err != nil {
		return nil, 0, err
	}
	var bonds []Bond
	for k, t := range terms {
		if min(t.U, t.V) < 0 || max(t.U, t.V) >= variables || !fault.IsFinite(t.Weight) {
			return nil, 0, fail.Invalid("term %d is %+v; need variables from 0 to %d and a finite weight", k, t, variables-1)
		}
		// x = (1 + s)/2, and s² = 1.
		quarter := t.Weight / 4
		fields[t.U] -= quarter
		fields[t.V] -= quarter
		if offset += quarter; t.U == t.V {
			offset += quarter
		} else {
			bonds = append(bonds, Bond{t.U, t.V, -quarter})
		}
	}
	if m, err = NewGraph(bonds, fields); err != nil {
		return nil, 0, err
	}
	return m, offset, nil
}

// QUBO is the inverse of [FromQUBO]: the sum over the terms is the energy plus offset.
func (m *Model) QUBO() (terms []Edge, offset float64, err error) {
	bonds, fields, err := m.Graph()
	linear := make([]float64, len(fields))
	for _, b := range bonds { // s = 2x − 1
		terms = append(terms, Edge{b.I, b.J, -4 * b.Coupling})
		linear[b.I] += 2 * b.Coupling
		linear[b.J] += 2 * b.Coupling
		offset += b.Coupling
	}
	for i, h := range fields {
		if weight := linear[i] - 2*h; weight != 0 {
			terms = append(terms, Edge{i, i, weight})
		}
		offset -= h
	}
	return terms, offset, err
}
