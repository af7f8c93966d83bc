package infotheory

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/dense"
	"github.com/stochastic/stochastic/internal/entropy"
	"github.com/stochastic/stochastic/internal/watch"
)

// KSG estimates the mutual information (MI) of paired real numbers, by the first estimator of Kraskov,
// Stögbauer and Grassberger (2004), "Estimating mutual information". If a point's k-th nearest neighbour is r away,
// and nx and ny other points are less than r from it in x alone and in y alone, then
//
//	I = ψ(k) + ψ(n) − mean of (ψ(nx+1) + ψ(ny+1))
//
// in nats. The result is that in bits, or 0 if that is negative. A k of 3 is usual; a larger one
// gives less noise and more bias. A variable that has each of its values more than k times is discrete,
// and the estimate does not pass its entropy.
//
// It works on ranks, so a monotone map of either variable does not change it. [Neighbors] gives the rules for
// ties and repeated rows and the limits, and can cancel the call or give it an error bar.
func KSG(x, y []float64, k int) (float64, error) { return Neighbors{K: k}.KSG(x, y) }

// KSG estimates the mutual information (MI) of paired real numbers, as the function [KSG] does.
func (e Neighbors) KSG(x, y []float64) (float64, error) {
	if err := PlugIn.checkSamples(len(x), len(y)); err != nil {
		return 0, err
	}
	return e.Information(mat.NewVecDense(len(x), x), mat.NewVecDense(len(y), y), nil)
}

// NeighborInformation estimates the mutual information (MI) I(x; y) of two vectors of real numbers, or their
// conditional mutual information (CMI) I(x; y | given) unless given is nil. Each matrix has a row for each sample.
//
// Without a condition it is [KSG]. With one it is the estimator of Frenzel and Pompe (2007), "Partial mutual
// information for coupling analysis of multivariate time series". If nxz, nyz and nz other points are nearer than
// the k-th neighbour in (x, given), in (y, given) and in given alone, then
//
//	I = ψ(k) − mean of (ψ(nxz+1) + ψ(nyz+1) − ψ(nz+1))
//
// in nats. The result is that in bits, or 0 if that is negative. [Neighbors] gives the rules for the data.
func NeighborInformation(x, y, given mat.Matrix, k int) (float64, error) {
	return Neighbors{K: k}.Information(x, y, given)
}

// Information estimates mutual information (MI) or conditional mutual information (CMI), as [NeighborInformation] does.
func (e Neighbors) Information(x, y, given mat.Matrix) (float64, error) {
	return inBits(e.information(x, y, given))
}

// InformationEstimate is [NeighborInformation] with an error bar, for rows that are drawn independently.
func (e Neighbors) InformationEstimate(x, y, given mat.Matrix) (stochastic.Estimate, error) {
	return withErrorBar(e.information(x, y, given))
}

func (e Neighbors) information(x, y, given mat.Matrix) (question, error) {
	n, dx := dense.Dims(x)
	rowsY, dy := dense.Dims(y)
	rowsGiven, dz := dense.Dims(given)
	switch {
	case dx < 1 || dy < 1:
		return question{}, fail.Invalid("x or y is nil or empty")
	case rowsY != n:
		return question{}, fail.Invalid("x has %d rows and y has %d; need a row for each sample", n, rowsY)
	case dz > 0 && rowsGiven != n:
		return question{}, fail.Invalid("x has %d rows and given has %d; need a row for each sample", n, rowsGiven)
	}
	d := max(dx, dy, dz, dx+dy+dz) // The sum may overflow.
	run, err := e.start(d, d, n)
	if err != nil {
		return question{}, err
	}
	first, errX := readColumns(run, "x", x)
	second, errY := readColumns(run, "y", y)
	var third [][]float64
	if dz > 0 {
		third, err = readColumns(run, "given", given)
	}
	if err := cmp.Or(errX, errY, err); err != nil {
		return question{}, err
	}
	return e.askInformation(run, first, second, third)
}

// askInformation asks for I(x; y | z), given the columns of each.
func (e Neighbors) askInformation(run *watch.Run, x, y, z [][]float64) (question, error) {
	measure := func(sample frame) float64 {
		all := sample.score(run)
		first, second, given := all[:len(x)], all[len(x):][:len(y)], all[len(x)+len(y):]
		return conditionalInformation(run, e.K, first, second, given)
	}
	q, err := e.ask(run, measure, slices.Concat(x, y, z))
	if err != nil {
		return q, err
	}
	for _, side := range []frame{q.sample[:len(x)], q.sample[len(x):][:len(y)]} {
		bound := 0.0
		for _, v := range side {
			bound += v.discreteEntropy(run, e.K)
		}
		q.most = min(q.most, bound)
	}
	return q, nil
}

// discreteEntropy returns the entropy of a variable that has each value more than k times, or else +Inf.
func (v variable) discreteEntropy(run *watch.Run, k int) float64 {
	var counts []float64
	for from, to := range v.ties(run) {
		if to-from <= k {
			return math.Inf(1)
		}
		counts = append(counts, float64(to-from))
	}
	return entropy.Of(run, counts)
}

// conditionalInformation returns the estimate of I(x; y | z) in nats, where z may be empty.
func conditionalInformation(run *watch.Run, k int, x, y, z []scored) float64 {
	radii, joint := balls(run, k, slices.Concat(x, y, z))
	return joint + logMass(run, z, radii) -
		(logMass(run, slices.Concat(x, z), radii) + logMass(run, slices.Concat(y, z), radii))
}

// balls returns the distance from each row to its k-th nearest other one, and the logMass of those balls.
// They are meaningless if the run stops.
func balls(run *watch.Run, k int, variables []scored) (radii []float64, joint float64) {
	if !run.Live() {
		return nil, 0
	}
	tree := newTree(run, variables, 0, len(variables[0].scores))
	radii = tree.Radii(run, tree, k+1)
	if !coverAtoms(radii, len(radii)) {
		return radii, digamma(k)
	}
	return radii, meanDigamma(run, tree.Counts(run, tree, radii))
}

// logMass returns the mean of ψ of the number of rows that are nearer to each row than its radius in some
// variables, itself included. That estimates the logarithm of n times the probability of the ball.
func logMass(run *watch.Run, variables []scored, radii []float64) float64 {
	var counts []int32
	switch {
	case !run.Live():
		return 0
	case len(variables) == 0:
		return digamma(len(radii))
	case len(variables) == 1:
		counts = variables[0].line.Counts(run, variables[0].scores, radii)
	default:
		tree := newTree(run, variables, 0, len(radii))
		counts = tree.Counts(run, tree, radii)
	}
	return meanDigamma(run, counts)
}
