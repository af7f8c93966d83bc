package treemodel

import (
	"math"
	"slices"

	"github.com/stochastic/stochastic/internal/compensated"
	"github.com/stochastic/stochastic/internal/vec"
)

// LogProb returns the log-likelihood of a row: the natural logarithm of its probability, which is −Inf if it is
// impossible. A negative value is missing, and is summed out. A value past a variable's last is
// an error; to leave room for values that the data lack, learn with [Settings.Levels].
func (m *Model) LogProb(row []int) (float64, error) {
	if err := m.check(); err != nil {
		return 0, err
	}
	if logProb, complete := m.logProbOf(row); complete {
		return logProb, nil
	}
	w := m.open()
	defer w.close()
	return w.sumOut(row)
}

// logProbOf returns the log-likelihood of a row, if that has a valid value for each variable.
func (m *Model) logProbOf(row []int) (logProb float64, complete bool) {
	if len(row) != len(m.factors) {
		return 0, false
	}
	// The terms have one sign, so short plain sums lose little.
	const run = 128
	var total compensated.Sum
	for from := 0; from < len(row); from += run {
		sum, complete := sumFactors(m.factors[from:min(from+run, len(row))], row[from:], row, m.logProb)
		if !complete || len(row) <= run {
			return sum, complete
		}
		total.Add(sum)
	}
	return total.Value(), true
}

// sumFactors adds the logarithms of some factors, whose variables have the given values in a row.
// Inlined, it would run out of registers.
//
//go:noinline
func sumFactors(factors []factor, values, row []int, logs []float64) (sum float64, complete bool) {
	values = values[:len(factors)]
	for i := range factors {
		f, x := &factors[i], values[i]
		at := f.cell + row[f.parent]*f.stride + x
		if uint(x) >= uint(f.levels) || uint(at) >= uint(len(logs)) {
			return 0, false
		}
		sum += logs[at]
	}
	return sum, true
}

// clone copies a vector over all cells into dst, which takes long enough to be worth stopping.
func (m *Model) clone(dst, cells []float64) []float64 {
	dst = vec.Resize(dst, len(cells))
	for from, to := range m.run.Pieces(len(cells)) {
		copy(dst[from:], cells[from:to])
	}
	return dst
}

// given returns the probabilities of the model conditional on the evidence, for reading only.
func (m *Model) given(evidence []int) ([]float64, error) {
	if err := m.check(); err != nil {
		return nil, err
	}
	if evidence == nil {
		return m.prob, nil
	}
	if err := m.checkRow(evidence); err != nil {
		return nil, err
	}
	w := m.open()
	defer w.close()
	tables := m.clone(nil, m.prob)
	if math.IsInf(w.gather(evidence, tables), -1) {
		return nil, m.impossible()
	}
	return unlessStopped(m, tables)
}

// downward returns the marginal distributions from conditional tables, in a vector over all values. It reuses dst.
func (m *Model) downward(dst, tables []float64) []float64 {
	marginals := zeroed(&dst, m.slot[len(m.parent)])
	for _, v := range m.order {
		marginal := marginals[m.slot[v]:m.slot[v+1]]
		for a, weight := range m.parentMarginal(v, marginals) {
			if !m.run.Live() {
				return marginals
			}
			for b, p := range m.row(tables, v, a) {
				marginal[b] += weight * p
			}
		}
		vec.Normalize(marginal) // Rounding would add up along a chain.
	}
	return marginals
}

var certain = []float64{1}

// parentMarginal returns the entries for the parent of v, from a vector over all values.
func (m *Model) parentMarginal(v int, marginals []float64) []float64 {
	if p := m.parent[v]; p >= 0 {
		return marginals[m.slot[p]:m.slot[p+1]]
	}
	return certain
}

// pairs returns the joint table of each variable and its parent, from conditional tables.
func (m *Model) pairs(tables []float64) []float64 {
	marginals, joint := m.downward(nil, tables), m.clone(nil, tables)
	for v := range m.parent {
		for a, weight := range m.parentMarginal(v, marginals) {
			if !m.run.Live() {
				return joint
			}
			row := m.row(joint, v, a)
			for b := range row {
				row[b] *= weight
			}
		}
	}
	return joint
}

// orNone returns the evidence, or for nil a row in which every value is missing.
func (m *Model) orNone(evidence []int) []int {
	if evidence == nil {
		return slices.Repeat([]int{-1}, len(m.parent))
	}
	return evidence
}

// Marginals returns the marginal distribution of each variable given the evidence, by belief propagation.
func (m *Model) Marginals(evidence []int) ([][]float64, error) {
	if err := m.check(); err != nil {
		return nil, err
	}
	w := m.open()
	defer w.close()
	w.posterior = nil
	if evidence == nil {
		w.posterior, w.slots = m.downward(nil, m.prob), m.slot
	} else if err := w.condition(evidence); err != nil {
		return nil, err
	}
	marginals := make([][]float64, len(m.parent))
	for v := range marginals {
		marginals[v] = w.marginal(v)
	}
	w.posterior = nil // The caller keeps it.
	return unlessStopped(m, marginals)
}

// EdgeMarginals returns the joint distribution of each variable and its parent, given the evidence.
// It is indexed as the tables of [NewModel] are, so a root has its own distribution as one row.
func (m *Model) EdgeMarginals(evidence []int) ([][][]float64, error) {
	tables, err := m.given(evidence)
	if err != nil {
		return nil, err
	}
	return unlessStopped(m, m.tables(m.pairs(tables)))
}

// MostProbable returns the maximum a posteriori (MAP) state: the most probable complete row that agrees with the
// evidence. That need not give each variable its own most probable value. Ties go to the lower value, from the root
// down.
func (m *Model) MostProbable(evidence []int) ([]int, error) {
	if err := m.check(); err != nil {
		return nil, err
	}
	w := m.open()
	defer w.close()
	state := make([]int, len(m.parent))
	if err := w.mostProbable(state, m.orNone(evidence)); err != nil {
		return nil, err
	}
	return state, nil
}
