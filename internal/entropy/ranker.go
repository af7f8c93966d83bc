package entropy

import "math"

// Table is a table of counts whose empty cells, rows and columns need not be listed.
type Table struct {
	Cells, Rows, Columns []int64 // Rows and Columns are the sums.
	Height, Width        int
}

// Ranker finds the mutual information of many tables quickly, to an absolute 1e-13 or so:
// enough to rank them. It is not safe for concurrent use.
type Ranker struct {
	unit, pseudocount float64
	known             []float64 // x·ln x for whole x, or 0 until it is needed
}

// NewRanker returns a ranker that takes a count n for the weight n·unit + pseudocount,
// and remembers the logarithms of whole weights below remember.
func NewRanker(unit, pseudocount float64, remember int) *Ranker {
	return &Ranker{unit, pseudocount, make([]float64, remember)}
}

// Mutual returns the mutual information of t, and the sum of its counts.
func (r *Ranker) Mutual(t *Table) (nats float64, count int64) {
	for _, n := range t.Rows {
		count += n
	}
	if count == 0 {
		return 0, 0
	}
	height, width := float64(t.Height), float64(t.Width)
	total := float64(count)*r.unit + height*width*r.pseudocount
	sum := r.terms(t.Cells, height*width, 1) - r.terms(t.Rows, height, width) - r.terms(t.Columns, width, height) +
		r.terms([]int64{count}, 1, height*width)
	return sum / total, count
}

// terms returns Σ x·ln x over size weights, each made of so many cells. Those not listed count 0.
func (r *Ranker) terms(counts []int64, size, cells float64) (sum float64) {
	if half := len(counts) / 2; half > 32 { // Adding in pairs keeps the error of a large table down.
		return r.terms(counts[:half], float64(half), cells) + r.terms(counts[half:], size-float64(half), cells)
	}
	extra, known := cells*r.pseudocount, r.known
	for _, n := range counts {
		x := float64(n)*r.unit + extra
		if whole := int(x); uint(whole) < uint(len(known)) && float64(whole) == x {
			if known[whole] == 0 && whole > 1 {
				known[whole] = x * math.Log(x)
			}
			sum += known[whole]
		} else if x > 0 {
			sum += x * math.Log(x)
		}
	}
	if unlisted := size - float64(len(counts)); unlisted > 0 && extra > 0 {
		sum += unlisted * extra * math.Log(extra)
	}
	return sum
}
