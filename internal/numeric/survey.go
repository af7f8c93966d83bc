package numeric

import (
	"math"
	"slices"
)

// NearestSurveyed and FarthestSurveyed are the least and the greatest scale of [SurveyPoints].
const (
	NearestSurveyed  = 1e-12
	FarthestSurveyed = 1e40
)

// SurveyPoints returns some 10⁴ increasing points from lo to hi, which may be infinite, at which to look for the
// features of a function whose scale is not known. They are 2% apart in their distance from 0 and from each end,
// from 1e-12 to 1e40, and 4096 more are evenly spaced.
func SurveyPoints(lo, hi float64) []float64 {
	const even = 4096
	centre := max(lo, min(0, hi))
	x := []float64{centre}
	for reach := NearestSurveyed; reach < FarthestSurveyed; reach *= 1.02 {
		x = append(x, centre-reach, centre+reach)
		for _, wall := range []float64{lo, hi} {
			if wall != centre && !math.IsInf(wall, 0) && reach < math.Abs(wall) && reach > 1e-12*math.Abs(wall) {
				x = append(x, wall-reach, wall+reach)
			}
		}
	}
	from, to := max(lo, centre-32), min(hi, centre+32)
	if !math.IsInf(hi-lo, 1) {
		from, to = lo, hi
	}
	for k := range even + 1 {
		x = append(x, from+(to-from)*(float64(k)/even))
	}
	x = slices.DeleteFunc(append(x, to), func(x float64) bool { return x < lo || x > hi })
	slices.Sort(x)
	return slices.Compact(x)
}

// SeenShare is the share of a weight that [Integrate] is sure to sample, if no piece holds more than PieceShare
// of it evenly. The widest gap between the nodes of a piece's two halves is a sixteenth of the piece.
const (
	SeenShare  = 1e-4
	PieceShare = 1.5e-3
)

// Refine adds breaks until a weight times the width of each piece is at most PieceShare of its total.
// It adds no more than 10⁴.
func Refine(weight func(float64) float64, breaks []float64, total float64) []float64 {
	fine := []float64{breaks[0]}
	var split func(lo, hi float64)
	split = func(lo, hi float64) {
		most := 0.0
		Nodes(lo, hi, func(x, _ float64) { most = max(most, weight(x)) })
		if mid := lo/2 + hi/2; most*(hi-lo) > PieceShare*total && mid > lo && mid < hi && len(fine) < len(breaks)+1e4 {
			split(lo, mid)
			split(mid, hi)
		} else {
			fine = append(fine, hi)
		}
	}
	for k := 1; k < len(breaks); k++ {
		split(breaks[k-1], breaks[k])
	}
	return fine
}
