package infotheory

import (
	"math"

	"github.com/stochastic/stochastic/infotheory/internal/neighbors"
	"github.com/stochastic/stochastic/internal/special"
)

// digammas remembers ψ at whole numbers.
type digammas []float64

func (d digammas) at(n int) float64 {
	if d[n] == 0 {
		d[n] = digamma(n)
	}
	return d[n]
}

func digamma(n int) float64 { return math.Log(float64(n)) - special.LogLessDigamma(float64(n)) }

// strips counts the points near a point in each variable alone.
type strips struct {
	tree  *neighbors.Tree[[2]float64]
	lines [2]neighbors.Line
	psi   digammas
	k     int
}

// logArea returns ψ(nx+1) + ψ(ny+1): the logarithm of the area, in ranks, of the square that reaches the k-th neighbour.
func (s *strips) logArea(p [2]float64, radius float64) float64 {
	inner, tied := 0.0, radius == 0
	for axis := 0; axis < 2 && radius > 0; axis++ {
		line, x := s.lines[axis], p[axis]
		from, to := line.Within(x, radius)
		inner += s.psi.at(to - from)
		onEdge := 0
		for _, i := range [...]int{from - 2, from - 1, to, to + 1} {
			if 0 <= i && i < len(line) && math.Abs(line[i]-x) == radius {
				onEdge++
			}
		}
		tied = tied || onEdge > 1
	}
	if !tied {
		return inner
	}
	// The points on the square's edge fill the ring between the open square and the closed one.
	// The k-th neighbour is then an order statistic of the ring.
	closed, outer := math.Nextafter(radius, math.Inf(1)), 0.0
	for axis, line := range s.lines {
		from, to := line.Within(p[axis], closed)
		outer += s.psi.at(to - from)
	}
	inside := max(0, s.tree.Count(p, radius)-1)
	rank, ranks := s.k-inside, s.tree.Count(p, closed)-inside
	logShare := s.psi.at(rank) - s.psi.at(ranks)
	if radius == 0 {
		return outer + logShare
	}
	// The share of the ring before it is a beta variable. Average over that with the two-point
	// rule that matches three cumulants of its logarithm, which are differences of ψ, ψ′ and ψ″.
	a, b := 1/float64(rank), 1/float64(ranks)
	variance := a*(1+a*(0.5+a/6)) - b*(1+b*(0.5+b/6))
	lean := (b*b*(1+b*(1+b/2)) - a*a*(1+a*(1+a/2))) / (2 * variance)
	reach, ring := math.Sqrt(variance+lean*lean), math.Expm1(outer-inner)
	at := func(offset float64) float64 { return math.Log1p(math.Exp(logShare+lean+offset) * ring) }
	return inner + (at(reach)*(reach-lean)+at(-reach)*(reach+lean))/(2*reach)
}
