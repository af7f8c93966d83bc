package infotheory

import (
	"math"

	"github.com/stochastic/stochastic/internal/special"
)

// tailDivergence returns the part of the divergence that lies beyond the k-th last row of q, at either end of
// a variable whose first n rows are those of p. The balls there all hold the same rows of q, and see one ratio.
//
// On the normal scale of each sample's own ranks, the other's ranks lie on a line if a monotone map makes both
// distributions normal. That is the binormal model of a receiver operating characteristic. Here the line is only
// drawn through the k-th and the √(km)-th last of the m rows of q, which is halfway in on a logarithmic scale.
func (v variable) tailDivergence(n, k int) (nats float64) {
	m := len(v.rows) - n
	inner := int(math.Sqrt(float64(k) * float64(m)))
	if inner <= k || inner > m/2 {
		return 0
	}
	upper := func(share float64) float64 { return -special.NormalQuantile(share) }
	for _, end := range [2]int{0, len(v.rows) - 1} {
		beyond, beyondInner := v.beyond(end, n, k), v.beyond(end, n, inner)
		// A ball's worth of rows is added between the two, which keeps the slope finite where p has none there.
		shareP, shareQ := (float64(beyond)+0.5)/float64(n+k+1), (float64(k)-0.5)/float64(m)
		edgeP, edgeQ := upper(shareP), upper(shareQ)
		slope := (edgeQ - upper((float64(inner)-0.5)/float64(m))) /
			(edgeP - upper((float64(beyondInner+k)+0.5)/float64(n+k+1)))
		// A row of p has a standard normal score z past edgeP, and the score edgeQ + slope·(z − edgeP) in q.
		hazard := math.Exp(-edgeP*edgeP/2) / math.Sqrt(2*math.Pi) / shareP
		excess := hazard - edgeP
		squareP := 1 + edgeP*hazard
		squareQ := edgeQ*edgeQ + 2*edgeQ*slope*excess + slope*slope*(1-edgeP*excess)
		nats += float64(beyond) / float64(n) * ((squareQ-squareP)/2 - math.Log(slope*shareP/shareQ))
	}
	return nats
}

// beyond returns how many of the first n rows, those of p, lie between an end of the ranks and the k-th row of q.
// Rows that are tied with that one are shared out evenly.
func (v variable) beyond(end, n, k int) int {
	step := 1 - 2*btoi(end > 0)
	for rank, passed := end, 0; ; {
		var tied [2]int // rows of p, and of q
		for value := v.sorted[rank]; 0 <= rank && rank < len(v.rows) && v.sorted[rank] == value; rank += step {
			tied[btoi(v.rows[rank] >= n)]++
		}
		if tied[1] >= k {
			return passed + int(int64(tied[0])*int64(k)/int64(tied[1]+1))
		}
		passed, k = passed+tied[0], k-tied[1]
	}
}
