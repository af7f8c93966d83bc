package forward

import (
	"math"
	"sort"

	"github.com/stochastic/stochastic/internal/numeric"
	"github.com/stochastic/stochastic/internal/special"
)

// masses holds the probabilities of ending at one wall in a run of steps, as logarithms.
type masses struct {
	steps        []step
	side         int
	decay        float64
	until, after []float64 // before and from the start of each step, and of the time that follows them
}

// integrate sums the steps, given the probabilities before and after them.
func (m *masses) integrate(before, after float64) {
	n := len(m.steps)
	m.until, m.after = make([]float64, n+1), make([]float64, n+1)
	m.until[0], m.after[n] = before, after
	for k := range m.steps {
		m.after[k] = m.within(k, m.steps[k].from, m.steps[k].to)
		m.until[k+1] = special.LogAdd(m.until[k], m.after[k])
	}
	for k := n - 1; k >= 0; k-- {
		m.after[k] = special.LogAdd(m.after[k], m.after[k+1])
	}
}

func (m *masses) within(k int, lo, hi float64) float64 {
	st := &m.steps[k]
	// Under a steep exponential, Laplace's method has a relative error of 1/(slope·t), or less. It only saves work.
	const steep = 1e5
	f := func(t float64) float64 { return st.logFlux(m.side, t) - m.decay*t }
	if top := f(hi); top < -steep {
		nudge := 0x1p-16 * st.length()
		if slope := (top - f(hi-nudge)) / nudge; slope*(hi-lo) > negligible {
			return top - math.Log(slope)
		}
	}
	return logIntegral(f, lo, hi, math.Inf(-1))
}

// logTotal returns the probability until the end of the steps.
func (m *masses) logTotal() float64 { return m.until[len(m.steps)] }

func (m *masses) logDensity(t float64) float64 {
	return m.steps[max(0, stepAt(m.steps, t))].logFlux(m.side, t) - m.decay*t
}

func (m *masses) logUntil(t float64) float64 {
	k := max(0, stepAt(m.steps, t))
	return special.LogAdd(m.until[k], m.within(k, m.steps[k].from, t))
}

func (m *masses) logAfter(t float64) float64 {
	k := max(0, stepAt(m.steps, t))
	return special.LogAdd(m.after[k+1], m.within(k, t, m.steps[k].to))
}

// timeOf inverts logUntil.
func (m *masses) timeOf(goal float64) float64 {
	k := min(max(1, sort.SearchFloat64s(m.until, goal)), len(m.steps)) - 1
	lo, rest := m.steps[k].from, -math.Expm1(m.until[k]-goal)
	miss := func(t float64) float64 {
		if t <= lo {
			return -rest
		}
		return math.Exp(m.within(k, lo, t)-goal) - rest
	}
	return numeric.Root(miss, lo, m.steps[k].to, 1e-9*rest)
}

// moment returns the integral of the time over the steps, in units of a probability.
func (m *masses) moment(logUnit float64) (sum float64) {
	logSpread := math.Log(m.steps[len(m.steps)-1].to / m.steps[0].from)
	for k := range m.steps {
		st := &m.steps[k]
		if min(m.until[k+1], m.after[k]+logSpread) > logUnit-negligible {
			term := func(t float64) float64 { return st.logFlux(m.side, t) - m.decay*t - logUnit + math.Log(t) }
			sum += math.Exp(logIntegral(term, st.from, st.to, math.Log(sum)-drained))
		}
	}
	return sum
}
