package ising

import (
	"fmt"
	"math"

	"github.com/stochastic/stochastic/internal/series"
)

// analyze returns the analysis of some samples, and an error if it is not to be trusted.
func (s *Sampler) analyze(samples *series.Series) (*series.Analysis, error) {
	analysis, err := samples.Analyze()
	if err != nil {
		return analysis, fmt.Errorf("ising: %w", err)
	}

	// Each excitation changes a quantity twice. With few of them, a run cannot tell its own error.
	const leastChanges = 60
	m, n := s.model, float64(s.model.spins)
	energyChanges, sizeChanges := samples.Changes[energyColumn], samples.Changes[absColumn]
	if m.spins == 1 {
		sizeChanges = leastChanges
	}
	if min(energyChanges, sizeChanges) >= leastChanges {
		return analysis, nil
	}
	excess := analysis.Mean(energyColumn).Value*m.unit*n - m.floor*(1-1e-12)

	// In an aligned lattice the excitations are single flips, at a known rate.
	if g := m.grid; g != nil && g.regular() && g.coupling > 0 && excess < m.gap && len(samples.Last) == sampleWidth {
		direction := int64(math.Copysign(1, g.field))
		flipped := g.totals(m.bonds-4*int64(len(g.dims)), direction*int64(m.spins-2))
		rate := n * math.Exp(-s.beta*2*(2*float64(len(g.dims))*g.coupling+math.Abs(g.field)))
		analysis.Expect(s.appendSample(nil, flipped), min(4, rate*float64(samples.Count)))
		return analysis, nil
	}

	// Elsewhere the run is exact only in a ground state, too cold for any excitation to show.
	const coldest = 37
	if excess <= 0 && (math.IsInf(m.gap, 1) || s.beta*m.gap > coldest) && (sizeChanges >= leastChanges || m.connected()) {
		return analysis, nil
	}
	analysis.Distrust()
	return analysis, unconverged("at beta = %v the energy or the magnetisation changed %d times in %d sweeps, and an error bar needs %d: run longer",
		s.beta, min(energyChanges, sizeChanges), samples.Count, leastChanges)
}

// connected reports whether bonds or a uniform field tie all spins together.
func (m *Model) connected() bool {
	if m.grid != nil {
		return m.grid.coupling != 0 || m.hasField
	}
	for component := range m.graph().Components {
		return len(component) == m.spins
	}
	return false
}
