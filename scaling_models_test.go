package stochastic_test

import (
	"io"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/stochastic/stochastic/brownian"
	"github.com/stochastic/stochastic/control"
	"github.com/stochastic/stochastic/firstpassage"
	"github.com/stochastic/stochastic/infotheory"
	"github.com/stochastic/stochastic/internal/check"
	"github.com/stochastic/stochastic/markov"
	"github.com/stochastic/stochastic/treemodel"
)

// seriesWork learns from a series of n observations.
func seriesWork(n int) work {
	sticky := check.Must(markov.NewCycle(4, 0.05, 0.05))
	emissions := mat.NewDense(4, 3, []float64{0.8, 0.1, 0.1, 0.1, 0.8, 0.1, 0.1, 0.1, 0.8, 0.4, 0.3, 0.3})
	hidden := check.Must(markov.NewHidden([]float64{1, 0, 0, 0}, sticky, emissions))
	_, seen, err := hidden.Sample(n, src)
	sequences, x, y := [][]int{check.Must(seen, err)}, check.Uniforms(1, n), check.Uniforms(2, n)
	normal := func(x []float64) float64 { return -x[0]*x[0] - x[1]*x[1] }
	information := func(x, y []float64) (float64, error) { return infotheory.KSG(x, y, 3) }
	times, filter := [][]float64{slices.Sorted(slices.Values(x))}, check.Must(hidden.Filter())
	return work{
		"FitContinuous":   func() error { return check.Err(markov.FitContinuous(ctx, sequences, times, nil)) },
		"Filter":          func() error { return filter.Update(seen...) },
		"SamplePosterior": func() error { return check.Err(hidden.SamplePosterior(seen, src)) },
		"EntropyEstimate": with(infotheory.SampleEntropyEstimate, seen),
		"TransferEstimate": func() error {
			return check.Err(infotheory.TransferEntropyEstimate(seen[1:], seen[:n-1], 1))
		},
		"InformationEstimate": func() error {
			first, second := mat.NewVecDense(n, x), mat.NewVecDense(n, y)
			return check.Err(infotheory.Neighbors{K: 3}.InformationEstimate(first, second, nil))
		},
		"FitMSM":     func() error { return check.Err(markov.FitMSM(sequences, 1)) },
		"Timescales": func() error { return check.Err(markov.ImpliedTimescales(ctx, sequences, 1, 1)) },
		"Posteriors": with(hidden.Posteriors, seen),
		"FitHidden":  func() error { return check.Err(markov.FitHidden(ctx, sequences, 2, 3, src, nil)) },
		"SampleDensity": func() error {
			return check.Err(markov.SampleDensity(ctx, normal, [][]float64{{0, 0}}, n, src, nil))
		},
		"NeighborTransferEntropy": func() error {
			return check.Err(infotheory.NeighborTransferEntropy(x, y, infotheory.Lags{}, 3))
		},
		"ShiftTest": func() error { return check.Err(infotheory.ShiftTest(ctx, x, y, information, 5, src, nil)) },
	}
}

// tableWork learns from a table of n rows and 20 columns.
func tableWork(n int) work {
	rows, labels := slices.Collect(slices.Chunk(symbols(1, 20*n, 3), 20)), symbols(2, n, 2)
	reals, model := mat.NewDense(n, 20, check.Uniforms(3, 20*n)), check.Must(treemodel.ChowLiu(ctx, rows, nil))
	gaps, target := make([][]int, n), check.Uniforms(4, n)
	for i, row := range rows {
		gaps[i] = slices.Clone(row)
		gaps[i][i%20] = -1
	}
	decision := firstpassage.Decision{
		Problem: firstpassage.Problem{Drift: 1, D: 0.5, Start: 0.6, Upper: 1.2}, NonDecision: 0.3, DriftSD: 0.5,
	}
	trials := make([]firstpassage.Response, n)
	check.Must(0, decision.Fill(trials, src))
	classifier := check.Must(treemodel.TAN(ctx, rows, labels, nil))
	gaussian, holes := check.Must(treemodel.ChowLiuGaussian(ctx, reals, nil)), mat.DenseCopyOf(reals)
	for i := range n {
		holes.Set(i, i%20, math.NaN())
	}
	return work{
		"Predict":          func() error { return check.Err(classifier.Predict(nil, rows)) },
		"GaussianLogProbs": func() error { return check.Err(gaussian.LogProbs(nil, reals)) },
		"GaussianImpute":   with(gaussian.Impute, mat.Matrix(holes)),
		"GaussianSample":   func() error { return check.Err(gaussian.Sample(n, nil, src)) },
		"ChowLiuMissing":   func() error { return check.Err(treemodel.ChowLiu(ctx, gaps, nil)) },
		"ChowLiuGaussian":  func() error { return check.Err(treemodel.ChowLiuGaussian(ctx, reals, nil)) },
		"TAN":              func() error { return check.Err(treemodel.TAN(ctx, rows, labels, nil)) },
		"Impute":           func() error { return check.Err(model.Impute(nil, gaps)) },
		"WriteBIF":         func() error { return model.WriteBIF(io.Discard) },
		"RankFeatures": func() error {
			return check.Err(infotheory.Neighbors{K: 3}.RankFeatures(reals, target, 2))
		},
		"DriftDiffusion": with(decision.LogLikelihood, trials),
		"DrawTrials":     func() error { return decision.Fill(make([]firstpassage.Response, n), src) },
	}
}

// planeWork solves problems on a square of n cells.
func planeWork(n int) work {
	k := side(n)
	walls := brownian.Axis{Lo: -2, Hi: 2, Lower: brownian.Reflecting, Upper: brownian.Reflecting}
	whirl := brownian.Langevin{D: 0.3, Dimensions: 2, Box: []brownian.Axis{walls, walls}}
	whirl.Forces = func(dst, x []float64, _ float64) {
		for i := 0; i < len(x); i += 2 {
			dst[i], dst[i+1] = x[i+1]-x[i], -x[i]-x[i+1]
		}
	}
	far := func(x []float64) bool { return math.Hypot(x[0], x[1]) > 1.5 }
	type cell = [2]int
	steps := func(c cell) (choices []control.Choice[cell, int]) {
		for axis := 0; axis < 2 && max(c[0], c[1]) < k-1; axis++ {
			on, back := c, c
			on[axis]++
			back[1-axis] = max(0, back[1-axis]-1)
			next := []control.Chance[cell]{{State: on, P: 0.6}, {State: back, P: 0.4}}
			choices = append(choices, control.Choice[cell, int]{Action: axis, Cost: 1, Next: next})
		}
		return choices
	}
	space := check.Must(control.Explore(ctx, cell{}, steps))
	edge := space.Where(func(c cell) bool { return c[0] == k-1 })
	near := func(x []float64) bool { return math.Hypot(x[0], x[1]) < 0.8 }
	return work{
		"Committor": func() error { return check.Err(whirl.Committor(ctx, []int{k, k}, near, far, nil)) },
		"Currents":  func() error { return check.Err(whirl.StationaryCurrents(ctx, []int{k, k}, nil)) },
		"EvolveGrid": func() error {
			return whirl.EvolveGrid(ctx, slices.Repeat([]float64{1.0 / 16}, k*k), []int{k, k}, 0, 1, nil)
		},
		"StationaryGrid": func() error { return check.Err(whirl.StationaryGrid(ctx, []int{k, k}, nil)) },
		"MeanExitTimes":  func() error { return check.Err(whirl.MeanExitTimes(ctx, []int{k, k}, far, nil)) },
		"Explore":        func() error { return check.Err(control.Explore(ctx, cell{}, steps)) },
		"Reach":          func() error { return check.Err(space.MDP.Reach(ctx, edge, nil)) },
		"Avoid":          func() error { return check.Err(space.MDP.Avoid(ctx, edge, nil)) },
	}
}
