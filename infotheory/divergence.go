package infotheory

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/infotheory/internal/neighbors"
	"github.com/stochastic/stochastic/internal/dense"
	"github.com/stochastic/stochastic/internal/vec"
	"github.com/stochastic/stochastic/internal/watch"
)

// NeighborDivergence estimates the Kullback-Leibler (KL) divergence D(P ‖ Q) from n rows drawn from P and m rows
// drawn from Q, with the same columns. Around each row of p it takes the least ball that reaches k other rows
// of p and k rows of q, as in Wang, Kulkarni and Verdú (2009), "Divergence estimation for multidimensional densities
// via k-nearest-neighbor distances". If np other rows of p and nq rows of q lie inside,
//
//	D = ψ(m+1) − ψ(n) + mean of (ψ(np+1) − ψ(nq+1))
//
// in nats. The result is in bits, or 0 if it would be negative. Two things make up for what the balls blur.
// Several variables are also reduced to one, their quadratic discriminant, and the greater estimate is taken.
// Where the tail of one variable goes on beyond the last rows of q, the ratio of the densities is continued
// as that of two normal distributions would be, up to a monotone map.
//
// A sample of m rows cannot show that Q gives a region much less than 1/m. The error wraps stochastic.ErrNoConvergence
// if the tails hold over half of the divergence, or if gaps between the rows of q may hide a third of it.
// So it is for 1000 rows from normal distributions four standard deviations apart, and mostly if P is three times as
// wide. Such a question needs a model of Q: the divergence is then −H(P) less the mean of log₂ of its density over p.
// [Neighbors] gives the rules for the data; the ranks are those in the two samples together.
func NeighborDivergence(p, q mat.Matrix, k int) (float64, error) {
	return Neighbors{K: k}.Divergence(p, q)
}

// Divergence estimates the Kullback-Leibler (KL) divergence, as [NeighborDivergence] does.
func (e Neighbors) Divergence(p, q mat.Matrix) (float64, error) {
	d, err := e.divergence(p, q)
	return max(0, d.nats()) / math.Ln2, err
}

// DivergenceEstimate is [NeighborDivergence] with an error bar, for rows that are drawn independently.
// It takes no longer. The bar holds the noise of the counts, the part that was continued beyond q, and the bias
// that wider balls show. The value is not raised to 0.
func (e Neighbors) DivergenceEstimate(p, q mat.Matrix) (stochastic.Estimate, error) {
	d, err := e.divergence(p, q)
	if err != nil {
		return stochastic.Estimate{}, err
	}
	// Satterthwaite's degrees of freedom: all but the noise of p may rest on the k rows of q in one ball.
	total := d.variance + d.bias*d.bias
	ratio := total / (total - d.varianceOfP)
	return stochastic.Estimate{
		Value: d.nats() / math.Ln2, StdErr: math.Sqrt(total) / math.Ln2,
		ESS: float64(d.rows), DoF: min(float64(d.rows), float64(e.K)*ratio*ratio),
	}, nil
}

func (e Neighbors) divergence(p, q mat.Matrix) (divergenceEstimate, error) {
	n, d := dense.Dims(p)
	m, others := dense.Dims(q)
	switch {
	case d < 1 || others < 1:
		return divergenceEstimate{}, fail.Invalid("p or q is nil or empty")
	case d != others:
		return divergenceEstimate{}, fail.Invalid(
			"p has %d columns and q has %d; need a column for each variable", d, others)
	}
	run, err := e.start(d, d+2, n, m) // The discriminant and the counts take as much as two variables.
	if err != nil {
		return divergenceEstimate{}, err
	}
	first, errP := readColumns(run, "p", p)
	second, errQ := readColumns(run, "q", q)
	if err := cmp.Or(errP, errQ); err != nil {
		return divergenceEstimate{}, err
	}
	sampleP, errP := e.sample(run, first)
	sampleQ, errQ := e.sample(run, second)
	if err := cmp.Or(errP, errQ); err != nil {
		return divergenceEstimate{}, err
	}
	estimate := divergenceOf(run, e.K, sampleP, sampleQ)
	if err := run.Err(); err != nil {
		return divergenceEstimate{}, err
	}
	if !estimate.resolved() {
		return divergenceEstimate{}, fail.NoConvergence("much of p lies where q has no rows, so the divergence is "+
			"over %.2g bits and may be infinite; it needs more rows of q, or a model of q", estimate.counted/math.Ln2)
	}
	return estimate, nil
}

// divergenceEstimate holds the parts of an estimate of a divergence, in nats.
type divergenceEstimate struct {
	ballCounts
	tails   float64 // the part that lies beyond the last rows of q
	blurred float64 // what the balls hide, as far as wider ones show it; it includes the tails
	bias    float64 // the size of the systematic error
	rows    int     // of the lesser sample
}

func (d divergenceEstimate) nats() float64 { return d.counted + d.tails }

// resolved reports whether the samples show the divergence, by the limits that [NeighborDivergence] states.
// The noise of the counts is not held against them, up to five standard errors.
func (d divergenceEstimate) resolved() bool {
	noise := 5 * math.Sqrt(d.variance)
	return d.tails <= max(d.counted, noise) && d.blurred-d.tails <= max(d.counted/2, noise)
}

// widerBalls is how many times the rows are in the balls that show the bias. That doubles their radius in a plane.
const widerBalls = 4

// divergenceOf estimates the divergence of p from q. It is meaningless if the run stops.
func divergenceOf(run *watch.Run, k int, p, q frame) divergenceEstimate {
	n, m, pooled := p.length(), q.length(), make(frame, len(p))
	for v := range pooled {
		pooled[v] = p[v].pooled(run, q[v])
	}
	all, line := pooled.score(run), pooled[0]
	projected := all
	if len(all) > 1 && run.Live() {
		line = newVariable(run, pooled.discriminant(run, n), true)
		projected = frame{line}.score(run)
	}
	// If P is Q, the estimate has a variance near (1/n + 1/m)/k. Within three such errors there is nothing to correct.
	scarcity := 1/float64(n) + 1/float64(m)
	chance := 3 * math.Sqrt(scarcity/float64(k))
	search := newBallSearch(run, projected, n)
	best := divergenceEstimate{ballCounts: search.count(run, k, m)}
	if best.counted > chance {
		best.tails = line.tailDivergence(n, k)
	}
	best.bias = best.tails
	inSpace := false
	if d := float64(len(all)); d > 1 && run.Live() {
		// Each parameter of a normal distribution that is fitted to n rows costs 1/2n nats.
		best.bias += min(d*(d+3)/2*scarcity/2, max(0, best.counted))
		// Neither a ball nor a function of the rows can add to a divergence, so the greater estimate is the nearer.
		space := newBallSearch(run, all, n)
		if counts := space.count(run, k, m); counts.counted > max(best.nats(), chance) {
			best, search, inSpace = divergenceEstimate{ballCounts: counts}, space, true
		}
	}
	best.rows = min(n, m)
	wider := int(min(widerBalls*int64(k), int64(best.rows/2))) // Balls that hold more than half can hardly grow.
	if best.counted > chance && wider > k {
		best.blurred = best.hidden(search.count(run, wider, m))
	}
	if inSpace {
		best.bias = best.blurred
	}
	return best
}

// ballSearch returns, for each of the n rows of p in some order, the radius of the ball that reaches k other rows of p
// and k rows of q, and how many rows of each lie inside. The results are meaningless if the run stops.
type ballSearch func(k int) (radii []float64, own, other []int32)

// newBallSearch indexes some variables whose first n rows are those of p. It returns nil if the run stops.
func newBallSearch(run *watch.Run, variables []scored, n int) ballSearch {
	if !run.Live() {
		return nil
	}
	all := variables[0].scores
	widen := func(radii, others []float64) []float64 {
		for i, radius := range others {
			radii[i] = max(radii[i], radius)
		}
		coverAtoms(radii, len(all))
		return radii
	}
	if len(variables) > 1 {
		p, q := newTree(run, variables, 0, n), newTree(run, variables, n, len(all))
		return func(k int) ([]float64, []int32, []int32) {
			radii := widen(p.Radii(run, p, k+1), q.Radii(run, p, k))
			return radii, p.Counts(run, p, radii), q.Counts(run, p, radii)
		}
	}
	p, q := slices.Clone(all[:n]), slices.Clone(all[n:])
	vec.Sort(run, p)
	vec.Sort(run, q)
	if !run.Live() {
		return nil
	}
	lineP, lineQ := neighbors.NewLine(run, p), neighbors.NewLine(run, q)
	return func(k int) ([]float64, []int32, []int32) {
		radii := widen(lineP.Radii(p, k+1), lineQ.Radii(p, k))
		return radii, lineP.Counts(run, p, radii), lineQ.Counts(run, p, radii)
	}
}

// ballCounts is what the balls around the rows of p say about the divergence.
type ballCounts struct {
	counted, variance float64 // the estimate in nats, and its variance
	varianceOfP       float64 // the part of that which is due to the rows of p
	share             float64 // the root of the mean share of p in a ball; a gap of q that holds a share u gives u
}

// hidden returns the bias that wider balls show. It is taken to grow like the share of p that a ball holds,
// which does not grow where q has a gap.
func (c ballCounts) hidden(wider ballCounts) float64 {
	if lost := c.counted - wider.counted; lost > 0 {
		return lost / max(0, wider.share/c.share-1)
	}
	return 0
}

// count takes the balls that reach k rows of each sample. The result is meaningless if the run stops.
//
// With the density ratio r, the variance is Var(ln r)/n from the rows of p, and (E r − 1)/m from those of q.
func (search ballSearch) count(run *watch.Run, k, rowsQ int) ballCounts {
	if !run.Live() {
		return ballCounts{}
	}
	radii, own, other := search(k)
	known, atom := make([]float64, max(len(own), rowsQ)+2), atomRadius(len(own)+rowsQ)
	psi := func(count int32) float64 {
		if known[count] == 0 {
			known[count] = digamma(int(count))
		}
		return known[count]
	}
	var terms, squares, ratios, inside float64
	offset := digamma(rowsQ+1) - digamma(len(own))
	for from, to := range run.Pieces(len(own)) {
		for i := from; i < to; i++ {
			term := offset + psi(own[i]) - psi(other[i]+1)
			terms, squares = terms+term, squares+term*term
			ratios += float64(own[i]-1) / float64(other[i]+1)
			if radii[i] > atom { // A ball that is one atom blurs nothing.
				inside += float64(own[i])
			}
		}
	}
	n, m := float64(len(own)), float64(rowsQ)
	mean := terms / n
	ofP, ofQ := max(0, squares/n-mean*mean)/n, max(0, ratios/n/n-1/m)
	chiSquare := (1/n + 1/m) * (1/n + 1/m) / 2 // what is left for atoms that are as likely in P as in Q
	return ballCounts{mean, ofP + ofQ + chiSquare, ofP, math.Sqrt(inside+n) / n}
}
