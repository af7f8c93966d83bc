package treemodel

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/check"
)

const gaussianSample = "../testdata/treemodel_gaussian_v1.json"

func storedTree(t *testing.T) *Gaussian {
	t.Helper()
	g := new(Gaussian)
	if err := json.Unmarshal(must(os.ReadFile(gaussianSample)), g); err != nil {
		t.Fatal(err)
	}
	return g
}

func TestGaussianInferenceMatchesDenseAlgebra(t *testing.T) {
	sd, covariance := row{2, 0.5, 1, 10, 3}, mat.NewSymDense(5, nil)
	for v, correlations := range (table{
		{1}, {-0.72, 1}, {-0.684, 0.95, 1}, {0.8, -0.9, -0.855, 1}, {0.48, -0.54, -0.513, 0.6, 1},
	}) {
		for u, r := range correlations {
			covariance.SetSym(u, v, r*sd[u]*sd[v])
		}
	}
	g, point := storedTree(t), row{3, -1, 0.5, 41, 9}
	mean := row{1, -2, 0, 50, 3}
	for mask := 1; mask < 32; mask++ {
		var seen, hidden []int
		var values row
		x := slices.Clone(point)
		for v := range x {
			if mask>>v&1 == 1 {
				seen, values = append(seen, v), append(values, x[v]-mean[v])
			} else {
				hidden, x[v] = append(hidden, v), math.NaN()
			}
		}
		var block mat.SymDense
		var inverse mat.Dense
		block.SubsetSym(covariance, seen)
		if err := inverse.Inverse(&block); err != nil {
			t.Fatal(err)
		}
		rows, deviation := mat.NewDense(1, 5, x), mat.NewVecDense(len(seen), values)
		logScale := math.Log(mat.Det(&block)) + float64(len(seen))*math.Log(2*math.Pi)
		want := -(mat.Inner(deviation, &inverse, deviation) + logScale) / 2
		check.Close(t, "ln p", must(g.LogProbs(nil, rows))[0], want, 1e-11)
		_, stdDev, _ := g.Marginals(x)
		for _, v := range hidden {
			cross := mat.NewVecDense(len(seen), nil)
			for i, u := range seen {
				cross.SetVec(i, covariance.At(u, v))
			}
			check.Near(t, "a mean", must(g.Impute(rows)).At(0, v), mean[v]+mat.Inner(cross, &inverse, deviation), 1e-11)
			check.Close(t, "a variance", stdDev[v]*stdDev[v], sd[v]*sd[v]-mat.Inner(cross, &inverse, cross), 1e-11)
		}
	}
}

func TestGaussianChowLiuMatchesSampleMoments(t *testing.T) {
	const n = 2000
	data := must(storedTree(t).Sample(n, nil, stochastic.NewSource(1)))
	for name, unit := range map[string]row{"plain": {1, 0}, "tiny": {1e-200, 0}, "huge": {1e200, 0}, "far": {1, 1e7}} {
		var moved mat.Dense
		moved.Apply(func(_, _ int, x float64) float64 { return x*unit[0] + unit[1] }, data)
		g := must(ChowLiuGaussian(background, &moved, nil))
		if !slices.Equal(g.Parents(), []int{-1, 3, 1, 0, 3}) {
			t.Fatalf("%s: the parents %v", name, g.Parents())
		}
		mean, stdDev, _ := g.Marginals(nil)
		for _, link := range g.Links() {
			x, y := mat.Col(nil, link.Child, data), mat.Col(nil, link.Parent, data)
			tolerance := 1e-11 + 1e-15*unit[1] // The shift rounds the data.
			check.Close(t, name, g.Correlations()[link.Child], stat.Correlation(x, y, nil), tolerance)
			check.Close(t, name, stdDev[link.Child], stat.PopStdDev(x, nil)*unit[0], tolerance)
			check.Close(t, name, mean[link.Child], stat.Mean(x, nil)*unit[0]+unit[1], tolerance)
		}
	}
}

// Values go missing by the size of variable 0, which biases the means of those that are left by half their spread.
func TestGaussianEMUndoesSelection(t *testing.T) {
	const n = 2000
	truth, random := storedTree(t), rand.New(rand.NewPCG(1, 2))
	data := must(truth.Sample(n, nil, random))
	for r := range n {
		x := data.RawRowView(r)
		for v := 1; v < len(x); v++ {
			if x[0] > 1 && random.Float64() < 0.8 {
				x[v] = math.NaN()
			}
		}
	}
	g := must(ChowLiuGaussian(background, data, nil))
	if !slices.Equal(g.Parents(), truth.Parents()) {
		t.Fatalf("the parents %v", g.Parents())
	}
	// Twice the gain over the truth is χ² with 14 degrees of freedom, which passes 55 once in 10⁶.
	gain := n * (stat.Mean(must(g.LogProbs(nil, data)), nil) - stat.Mean(must(truth.LogProbs(nil, data)), nil))
	if !(0 < gain && 2*gain < 55) {
		t.Errorf("the fit is more likely than the truth by %v nats", gain)
	}
}

func TestDegenerateRealColumns(t *testing.T) {
	g := must(ChowLiuGaussian(background, mat.NewDense(3, 2, row{0, 32, 10, 50, 100, 212}), nil))
	filled := must(g.Impute(mat.NewDense(1, 2, row{37, math.NaN()})))
	check.Close(t, "a column in other units", filled.At(0, 1), 98.6, 1e-12)
	empty := mat.NewDense(2, 2, row{1, math.NaN(), 2, math.NaN()})
	check.Wraps(t, "an empty column", stochastic.ErrInvalid, check.Err(ChowLiuGaussian(background, empty, nil)))
}

func TestConstantColumnChangesNothingElse(t *testing.T) {
	nan := math.NaN()
	for name, gap := range map[string]float64{"complete": 5, "with gaps": nan} {
		with := mat.NewDense(4, 4, row{7, 1, 0.1, 2, nan, 2, 0.1, 1, 7, 3, 0.1, 7, 7, gap, 0.1, 3})
		without := mat.NewDense(4, 2, row{1, 2, 2, 1, 3, 7, gap, 3})
		g, want := must(ChowLiuGaussian(background, with, nil)), must(ChowLiuGaussian(background, without, nil))
		check.AllClose(t, name, must(g.LogProbs(nil, with)), must(want.LogProbs(nil, without)), 1e-14)
		check.Close(t, name+", imputed", must(g.Impute(with)).At(1, 0), 7, 0)
		check.Close(t, name+", drawn", must(g.Sample(1, nil, stochastic.NewSource(1))).At(0, 2), 0.1, 0)
		if other := must(g.LogProbs(nil, mat.NewDense(1, 4, row{8, 1, 0.1, 2})))[0]; !math.IsInf(other, -1) {
			t.Errorf("%s: another value of a constant has the log-likelihood %v", name, other)
		}
	}
	point := mat.NewDense(1, 2, row{3, 4})
	check.Near(t, "one row", must(must(ChowLiuGaussian(background, point, nil)).LogProbs(nil, point))[0], 0, 0)
}
