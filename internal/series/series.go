// Package series turns correlated samples into estimates with error bars.
//
// A [Series] takes several quantities a step and keeps only block sums, so its
// memory does not grow with the run. [Series.Analyze] finds the warm-up and the
// autocorrelation times, and [Analysis.Estimate] gives any function of the means
// and variances a jackknife error.
package series

import "math/bits"

// maxBlocks bounds the memory: at this many blocks, neighbours merge in pairs.
const maxBlocks = 2048

// Series accumulates samples of a fixed number of quantities.
// Its fields are exported so that a checkpoint can hold them.
type Series struct {
	Count   int64     // samples added
	Changes int64     // samples whose first quantity differs from the one before
	Last    float64   // the first quantity of the latest sample
	Origin  []float64 // the first sample, taken off the others so that variances do not cancel
	Sums    []Sum     // for each block, the unfinished one included, a Sum for each quantity
}

// Sum holds the first two powers of a quantity, summed over samples.
type Sum struct{ X, XX float64 }

func (s Sum) plus(t Sum) Sum  { return Sum{s.X + t.X, s.XX + t.XX} }
func (s Sum) minus(t Sum) Sum { return Sum{s.X - t.X, s.XX - t.XX} }

// blockLength returns the number of samples in a block once count have been added.
func blockLength(count int64) int64 {
	return 1 << bits.Len64(uint64(count/maxBlocks))
}

// Add appends one sample of every quantity.
func (s *Series) Add(sample ...float64) {
	width := len(sample)
	if s.Count == 0 {
		s.Origin = append(s.Origin, sample...)
	} else if sample[0] != s.Last {
		s.Changes++
	}
	s.Last = sample[0]
	length := blockLength(s.Count)
	if s.Count&(length-1) == 0 {
		s.Sums = append(s.Sums, make([]Sum, width)...)
	}
	block := s.Sums[len(s.Sums)-width:]
	for q, x := range sample {
		x -= s.Origin[q]
		block[q] = block[q].plus(Sum{x, x * x})
	}
	s.Count++
	if s.Count == length*maxBlocks {
		for b := range maxBlocks / 2 {
			for q := range width {
				s.Sums[b*width+q] = s.Sums[2*b*width+q].plus(s.Sums[(2*b+1)*width+q])
			}
		}
		s.Sums = s.Sums[:maxBlocks/2*width]
	}
}

// Holds reports whether s, read from outside, is a series of width quantities.
func (s *Series) Holds(width int) bool {
	if s.Count <= 0 {
		return s.Count == 0 && len(s.Origin) == 0 && len(s.Sums) == 0
	}
	blocks := (s.Count-1)/blockLength(s.Count) + 1
	return len(s.Origin) == width && len(s.Sums) == int(blocks)*width
}
