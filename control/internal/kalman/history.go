package kalman

import (
	"slices"

	"github.com/stochastic/stochastic/internal/dense"
	"github.com/stochastic/stochastic/internal/fault"
	"github.com/stochastic/stochastic/internal/vec"
)

// History holds a covariance for each time. Times that share one hold it once.
type History struct {
	states int
	index  []int32     // the number of the factor at each time
	pages  [][]float64 // the packed factors, 2^shift to a page
	shift  int
	count  int
}

func newHistory(states, times int) *History {
	const pageWords = 1 << 12
	h := &History{states: states, index: make([]int32, times)}
	for packedSize(states)<<(h.shift+1) <= pageWords && 1<<h.shift < times {
		h.shift++
	}
	return h
}

// Words returns the most floats that the means and covariances of so many times take.
func Words(states, times int) float64 { return float64(times) * float64(packedSize(states)+states+1) }

func (h *History) packed(number int) []float64 {
	size := packedSize(h.states)
	return h.pages[number>>h.shift][number&(1<<h.shift-1)*size:][:size]
}

// grow returns room for one more factor.
func (h *History) grow() []float64 {
	if h.count>>h.shift == len(h.pages) {
		h.pages = append(h.pages, make([]float64, packedSize(h.states)<<h.shift))
	}
	h.count++
	return h.packed(h.count - 1)
}

// add sets the covariance of some times.
func (h *History) add(f *factor, from, to int) {
	times, number := h.index[from:to], int32(h.count)
	for t := range times {
		times[t] = number
	}
	f.pack(h.grow())
}

func (h *History) at(t int) []float64 { return h.packed(int(h.index[t])) }

// isShared reports whether two times share their covariance. Those of a filter then have the same entries missing,
// and so do the times between them.
func (h *History) isShared(t, later int) bool {
	return later < len(h.index) && h.index[t] == h.index[later]
}

// isSteady reports whether the posterior of an array at time t is within rounding of that settlingSteps before.
// It compares with the last one too, since an unobserved rotation comes round again.
func (h *History) isSteady(a *array, t int) bool {
	operations := 2 * len(a.joint.pivots)
	return a.posterior.isNear(h.at(t-settlingSteps), operations) && a.posterior.isNear(h.at(t-1), operations)
}

// Dims returns the numbers of times and of states.
func (h *History) Dims() (times, states int) { return len(h.index), h.states }

// Covariance sets the upper triangle of dst to the covariance at time t.
func (h *History) Covariance(dst dense.Matrix, t int) {
	f := newFactor(h.states)
	f.unpack(h.at(t))
	f.expand(dst)
}

// Stored is a History as it is stored.
type Stored struct {
	Index   []int32
	Factors [][]float64 // For each column of LDLᵀ in turn, each has the pivot and then the entries of L below it.
}

// Store returns a view of h.
func (h *History) Store() Stored {
	s := Stored{Index: h.index}
	for number := range h.count {
		s.Factors = append(s.Factors, h.packed(number))
	}
	return s
}

// Load checks a stored history of so many times and states.
func (s Stored) Load(times, states int) (*History, error) {
	outside := func(number int32) bool { return number < 0 || int(number) >= len(s.Factors) }
	if len(s.Index) != times || slices.ContainsFunc(s.Index, outside) {
		return nil, fail.Invalid("the stored covariances do not list one factor for each of %d times", times)
	}
	for number, packed := range s.Factors {
		valid := float64(len(packed)) == float64(states)*float64(states+1)/2 && vec.AllFinite(packed)
		for i, at := 0, 0; valid && i < states; i, at = i+1, at+states-i {
			valid = fault.IsWeight(packed[at])
		}
		if !valid {
			return nil, fail.Invalid("stored factor %d is not that of a covariance of %d states", number, states)
		}
	}
	return &History{states: states, index: s.Index, pages: s.Factors, count: len(s.Factors)}, nil
}
