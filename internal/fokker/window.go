package fokker

import (
	"slices"

	"github.com/stochastic/stochastic/internal/vec"
)

// window is a range of the caller's cells along each axis. A density that keeps to a small window needs no mesh
// outside it.
type window [][2]int

// findWindow returns a window that all but a share of the masses stay within throughout the spans, or nil if it is
// over half of the box. It begins with the start and the bulk of a guess at the end, and widens each side until
// a coarse mesh, which only adds diffusion, loses no more there.
func (s *survey) findWindow(masses, guess []float64, spans []span, share float64) window {
	w := s.support(masses, share)
	for k, ends := range s.support(guess, 0.01) {
		w[k] = [2]int{min(w[k][0], ends[0]), max(w[k][1], ends[1])}
	}
	for budget, settled := 1e9, false; !settled; {
		settled = true
		for side := range 2 * len(w) {
			k, end := side/2, side%2
			if 2*product(w.counts()) > len(masses) || !s.Run.Live() {
				return nil
			}
			if w[k][end] == end*s.Axes[k].Cells {
				continue
			}
			trial, start := s.within(w, masses)
			trial.Axes[k].Absorbing[end] = true
			left, ok := trial.leftOnCoarseMesh(start, spans, share, &budget)
			if !ok {
				return nil
			}
			if left < vec.Sum(start)-share {
				w[k][end] = max(0, min(w[k][end]+(2*end-1)*(1+w.counts()[k]/2), s.Axes[k].Cells))
				settled = false
			}
		}
	}
	return w
}

// leftOnCoarseMesh returns the mass that is not absorbed, and whether that could be found within the budget.
func (e *Equation) leftOnCoarseMesh(masses []float64, spans []span, share float64, budget *float64) (float64, bool) {
	var partitions []partition
	for k := range e.Axes {
		partitions = append(partitions, newPartition(&e.Axes[k], [...]int{256, 64, 20}[len(e.Axes)-1], 0))
	}
	m := e.newMesh(partitions)
	if !e.Run.Live() {
		return 0, false
	}
	x, err := m.follow(m.cut(masses), spans, 1000*share, budget)
	return vec.Sum(x), err == nil && *budget > 0
}

// support returns the window that holds all but a share of the masses on each side, with a margin for their tilts.
func (e *Equation) support(masses []float64, share float64) (w window) {
	const margin = 4
	for k, a := range e.Axes {
		marginal, stride := make([]float64, a.Cells), product(e.cells()[k+1:])
		for at := 0; at < len(masses); at += stride {
			for _, mass := range masses[at:][:stride] {
				marginal[at/stride%a.Cells] += mass
			}
		}
		var empty [2]int
		for end := range empty {
			for sum := marginal[0]; sum < share && !a.Periodic && empty[end]+1 < a.Cells; sum += marginal[empty[end]] {
				empty[end]++
			}
			slices.Reverse(marginal)
		}
		w = append(w, [2]int{max(0, empty[0]-margin), a.Cells - max(0, empty[1]-margin)})
	}
	return w
}

func (w window) counts() (counts []int) {
	for _, ends := range w {
		counts = append(counts, ends[1]-ends[0])
	}
	return counts
}

// within returns the equation on a window, whose new walls reflect, and the masses there.
func (e *Equation) within(w window, masses []float64) (*Equation, []float64) {
	inner := *e
	inner.Axes = slices.Clone(e.Axes)
	for k, a := range e.Axes {
		n := float64(a.Cells)
		inner.Axes[k].Lo, inner.Axes[k].Hi = a.place(float64(w[k][0])/n), a.place(float64(w[k][1])/n)
		inner.Axes[k].Cells = w[k][1] - w[k][0]
	}
	return &inner, transfer(e.Run, masses, e.cells(), w.counts(), func(k int) lineMap {
		return func(dst, src []float64) { copy(dst, src[w[k][0]:]) }
	})
}

// around returns the masses of all the caller's cells, from those of a window.
func (e *Equation) around(w window, masses []float64) []float64 {
	return transfer(e.Run, masses, w.counts(), e.cells(), func(k int) lineMap {
		return func(dst, src []float64) { copy(dst[w[k][0]:], src) }
	})
}
