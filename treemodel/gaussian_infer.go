package treemodel

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/stochastic/stochastic/internal/dense"
	"github.com/stochastic/stochastic/internal/rng"
	"github.com/stochastic/stochastic/internal/vec"
	"github.com/stochastic/stochastic/treemodel/internal/gauss"
)

// gaussianWorkspace is the memory for questions about a Gaussian tree. Its posterior is in standard units.
type gaussianWorkspace struct {
	*Gaussian
	*gauss.Posterior
	row, scores []float64
}

// open checks the tree, and returns a workspace whose row is all missing.
func (g *Gaussian) open() (*gaussianWorkspace, error) {
	if err := g.check(); err != nil {
		return nil, err
	}
	n := len(g.mean)
	return &gaussianWorkspace{g, gauss.NewPosterior(n), vec.Constant(n, math.NaN()), make([]float64, n)}, nil
}

// maxScore bounds a value in standard units, so that no square overflows.
const maxScore = 1e100

// score puts the workspace's row in standard units. It returns the logarithm of the Jacobian, by which that raises the
// log-likelihood, and whether every variable has a score.
func (w *gaussianWorkspace) score() (logScale float64, complete bool, err error) {
	n, complete := len(w.row), true
	scores, mean, stdDev, logStdDev := w.scores[:n], w.mean[:n], w.stdDev[:n], w.logStdDev[:n]
	for v, x := range w.row {
		scores[v] = (x/2 - mean[v]/2) / stdDev[v] * 2 // Halves cannot overflow.
		switch {
		case math.Abs(scores[v]) <= maxScore:
			logScale += logStdDev[v]
		case math.IsNaN(x):
			complete = false
		case stdDev[v] == 0 && !math.IsInf(x, 0):
			scores[v], complete = math.NaN(), false // A constant tells nothing about the other variables.
			if x != mean[v] {
				logScale = math.Inf(1)
			}
		default:
			err = fail.Invalid("variable %d is %v, which is over 1e100 standard deviations from its mean", v, x)
			return 0, false, err
		}
	}
	return logScale, complete, w.run.Err()
}

// value returns the value of v in the row, or if that is missing the one with a score in standard units.
func (w *gaussianWorkspace) value(v int, score float64) float64 {
	if x := w.row[v]; !math.IsNaN(x) {
		return x
	}
	return w.mean[v] + w.stdDev[v]*score
}

// given returns a workspace that holds the posterior given some evidence, which may be nil.
func (g *Gaussian) given(evidence []float64) (*gaussianWorkspace, error) {
	w, err := g.open()
	if err != nil {
		return nil, err
	}
	if evidence != nil && len(evidence) != len(w.row) {
		return nil, fail.Invalid("%d values for %d variables", len(evidence), len(w.row))
	}
	copy(w.row, evidence)
	if _, _, err := w.score(); err != nil {
		return nil, err
	}
	w.Condition(w.standard, w.scores)
	return w, nil
}

// openRows is open for a matrix of rows, whose number it returns. The results take so many bytes for each row.
func (g *Gaussian) openRows(rows mat.Matrix, bytes int) (*gaussianWorkspace, int, error) {
	w, err := g.open()
	if err != nil {
		return nil, 0, err
	}
	n, width := dense.Dims(rows)
	if width != len(w.row) || n < 1 {
		return nil, 0, fail.Invalid("the rows are %d by %d; need %d columns and a row", n, width, len(w.row))
	}
	return w, n, fail.Memory(float64(n)*float64(bytes), "the results for %d rows", n)
}

// conditionOn returns the log-likelihood of row r of a matrix. If that lacks a value, it finds the posterior too.
func (w *gaussianWorkspace) conditionOn(rows mat.Matrix, r int) (float64, error) {
	if raw, ok := rows.(mat.RawRowViewer); ok {
		copy(w.row, raw.RawRowView(r))
	} else {
		for v := range w.row {
			w.row[v] = rows.At(r, v)
		}
	}
	logScale, complete, err := w.score()
	switch {
	case err != nil:
		return 0, fmt.Errorf("%w, in row %d", err, r)
	case complete:
		return w.standard.LogProb(w.scores) - logScale, nil
	}
	return w.Condition(w.standard, w.scores) - logScale, nil
}

// LogProbs sets dst to the log-likelihood of each row, the natural logarithm of its density, and returns dst.
// It allocates that if it is short, and nothing for each row. Missing values are integrated out.
// A constant variable adds 0 if it has its value, and otherwise −Inf.
func (g *Gaussian) LogProbs(dst []float64, rows mat.Matrix) ([]float64, error) {
	w, n, err := g.openRows(rows, 8)
	if err != nil {
		return nil, err
	}
	dst = vec.Resize(dst, n)
	for r := range dst {
		dst[r], err = w.conditionOn(rows, r)
		if err != nil {
			return nil, err
		}
	}
	return dst, nil
}

// Impute returns a copy of the rows, with each missing value replaced by its conditional mean given the rest of its
// row. To draw the values instead, for multiple imputation, use [Gaussian.Sample].
func (g *Gaussian) Impute(rows mat.Matrix) (*mat.Dense, error) {
	w, n, err := g.openRows(rows, 8*len(g.orEmpty().mean))
	if err != nil {
		return nil, err
	}
	filled := dense.New(n, len(w.row))
	for r := range n {
		if _, err := w.conditionOn(rows, r); err != nil {
			return nil, err
		}
		row := filled.Row(r)
		for v, score := range w.Mean {
			row[v] = w.value(v, score)
		}
	}
	return filled.Gonum(), nil
}

// Marginals returns the mean and the standard deviation of each variable given the evidence, which is a row, or nil
// for none. A variable that is observed has its value, and 0.
func (g *Gaussian) Marginals(evidence []float64) (mean, stdDev []float64, err error) {
	if err := g.check(); err != nil {
		return nil, nil, err
	}
	mean, stdDev = slices.Clone(g.mean), slices.Clone(g.stdDev)
	if evidence == nil {
		return mean, stdDev, nil
	}
	w, err := g.given(evidence)
	if err != nil {
		return nil, nil, err
	}
	for v, score := range w.Mean {
		mean[v], stdDev[v] = w.value(v, score), stdDev[v]*math.Sqrt(w.Variance[v])
	}
	return mean, stdDev, nil
}

// Sample returns n ≥ 1 independent rows, drawn exactly from the tree given the evidence.
// A call for over 2²⁸ numbers, which are 2 GiB, returns stochastic.ErrTooLarge.
func (g *Gaussian) Sample(n int, evidence []float64, src rand.Source) (*mat.Dense, error) {
	w, err := g.given(evidence)
	if err := cmp.Or(err, fail.AtLeast("n", n, 1)); err != nil {
		return nil, err
	}
	width := len(w.row)
	if most := maxSampleWords / width; n > most {
		return nil, fail.TooLarge("%d rows of %d values; one call can return %d such rows", n, width, most)
	}
	for v, noise := range w.Noise {
		w.Noise[v] = math.Sqrt(noise)
	}
	stream := rng.Open(src, n*width)
	defer stream.Close()
	rows, deviations := dense.New(n, width), make([]float64, width)
	for r := 0; r < n && g.run.Live(); r++ {
		rng.Normal.Fill(deviations, 0, 1, &stream)
		row := rows.Row(r)
		for _, v := range g.standard.Order {
			deviations[v] *= w.Noise[v]
			if p := g.standard.Parent[v]; p >= 0 {
				deviations[v] += w.Slope[v] * deviations[p]
			}
			row[v] = w.value(v, w.Mean[v]+deviations[v])
		}
	}
	if err := g.run.Err(); err != nil {
		return nil, err
	}
	return rows.Gonum(), nil
}
