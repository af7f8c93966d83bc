package infotheory

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/stochastic/stochastic/infotheory/internal/simplex"
	"github.com/stochastic/stochastic/internal/special"
	"github.com/stochastic/stochastic/internal/vec"
	"github.com/stochastic/stochastic/internal/watch"
)

// Capacity is the most information that a channel can carry in one use.
// The true capacity lies in [Bits, Bits+Gap], rounding included.
type Capacity struct {
	Bits, Gap float64
	Input     []float64 // a distribution of the input that carries at least Bits
}

// Capacity returns the Shannon capacity: the greatest mutual information over all distributions of the input. It also
// returns a distribution that has it, as the Blahut-Arimoto algorithm would.
// The proof of the gap is that, for any distribution p of the input, whose output has the distribution q,
//
//	I(p) ≤ capacity ≤ max over x of KL(row x, q).
//
// An interior-point method closes the gap in about 10 Newton steps, however flat the optimum is.
// With n inputs and m outputs, a step takes time proportional to n·m·min(n, m) at most.
// Useless inputs get the probability 0, or one of the order of the tolerance.
//
// If the tolerance is not met or ctx is cancelled, the best bounds so far come with the error.
// The limit is 10 GB, which only a channel of tens of millions of inputs or outputs reaches.
func (c *Channel) Capacity(ctx context.Context, settings *Settings) (Capacity, error) {
	if err := c.check(); err != nil {
		return Capacity{}, err
	}
	s, run, err := settings.start(ctx, 100)
	if err := cmp.Or(err, checkSolver(c.w.Rows, c.w.Cols, 2)); err != nil { // The second holds the alias tables.
		return Capacity{}, err
	}
	unsolved := func() (Capacity, error) {
		n := float64(c.w.Rows)
		return Capacity{Gap: math.Log2(n), Input: vec.Constant(c.w.Rows, 1/n)}, run.Stopped(0)
	}
	// I(p) = Σ p·(negative entropy of the row) + entropy of the output.
	offsets, terms := make([]float64, c.w.Rows), make([]float64, c.w.Cols)
	for x := range offsets {
		if !run.Live() {
			return unsolved()
		}
		for y, w := range c.w.Row(x) {
			terms[y] = w * special.Log(max(w, math.SmallestNonzeroFloat64))
		}
		offsets[x] = vec.Sum(terms)
	}
	// The bounds hold for any q that adds up to 1, so only the last sums round. They are added in pairs
	// past 1024 terms, and their sizes are the entropy of a row, and that plus its divergence.
	relative := float64(min(max(c.w.Rows, c.w.Cols), 1024)+24) * 0x1p-53
	rounding := relative * (1 - 2*slices.Min(offsets) + math.Log(float64(c.w.Rows)))
	problem := simplex.Problem{Rows: c.w, Offsets: offsets, Shape: func(q, slopes, bends []float64) {
		vec.Normalize(q)
		for y, x := range q {
			x = max(x, 1e-300) // An output may never occur.
			slopes[y], bends[y] = -math.Log(x), 1/math.Sqrt(x)
		}
	}}
	best := problem.Maximize(run, max(s.Tolerance*math.Ln2-2*rounding, rounding), func(gap float64) {
		s.report(run, gap/math.Ln2)
	})
	if math.IsInf(best.Gap, 1) && !run.Live() {
		return unsolved()
	}
	bits := max(0, best.Mean-rounding) / math.Ln2
	result := Capacity{bits, (best.Mean+best.Gap+rounding)/math.Ln2 - bits, best.Weights}
	return result, s.verdict(run, result.Gap)
}

// report passes on how far an iteration has closed its gap, and returns whether it may go on.
func (s Settings) report(run *watch.Run, gap float64) bool {
	if share := math.Log(gap) / math.Log(s.Tolerance); share > 0 {
		run.Report(int(min(share, 0.99) * float64(run.Total)))
	}
	return run.Live()
}

// verdict returns the error of an iteration that has ended with some gap.
func (s Settings) verdict(run *watch.Run, gap float64) error {
	switch {
	case gap <= s.Tolerance:
		run.Report(run.Total)
		return nil
	case !run.Live():
		return run.Stopped(run.Reported)
	}
	return fail.NoConvergence("the gap is %.3g bits, and the tolerance %.3g", gap, s.Tolerance)
}
