package gauss

import (
	"math"
	"testing"

	"github.com/stochastic/stochastic/internal/check"
	"github.com/stochastic/stochastic/internal/dense"
	"github.com/stochastic/stochastic/treemodel/internal/structure"
)

// x is N(1, 4), and y is 3 + 2x + N(0, 9), which is N(5, 25).
func TestConditionMatchesBayesRule(t *testing.T) {
	q := NewPosterior(2)
	got := q.Condition(New([]int{-1, 0}, []int{0, 1}, []Regression{{1, 0, 4}, {3, 2, 9}}), []float64{math.NaN(), 10})
	want := []float64{-0.5 - math.Log(50*math.Pi)/2, 1 + 8./5, 4 - 64./25}
	check.AllClose(t, "the posterior", []float64{got, q.Mean[0], q.Variance[0]}, want, 1e-14)
}

// Rows that hold nothing expect just what the chain implies: a product of correlations along each path.
func TestEmptyRowsExpectTheModel(t *testing.T) {
	nan := math.NaN()
	d := Data{Rows: dense.RowVector([]float64{nan, nan, nan}), Shares: []float64{1}}
	d.Order = func([]int) []int { return []int{1, 0, 2} }
	if err := d.Expect([]int{1, -1, 1}, []float64{7, 0.6, 0.64, 2, 0, 1, 0, -0.8, 0.36}); err != nil {
		t.Fatal(err)
	}
	got := []float64{d.proposal(0, 1, 1), d.proposal(2, 1, 3), d.proposal(0, 2, 3)}
	check.AllClose(t, "correlations", got, []float64{0.6, -0.8, -0.48}, 1e-12)
}

// In a chain with the correlation ρ, every other variable is a chain with ρ². The product of the gains overflows.
func TestALongChainSumsOutEveryOtherVariable(t *testing.T) {
	const n, rho = 4001, 0.9
	parent, order, regressions, row := []int{-1}, []int{0}, []Regression{{0, 0, 1}}, []float64{0}
	for v := 1; v < n; v++ {
		parent, order = append(parent, v-1), append(order, v)
		regressions, row = append(regressions, Regression{0, rho, 1 - rho*rho}), append(row, 0)
		if v%2 == 1 {
			row[v] = math.NaN()
		}
	}
	want := -(math.Log(2*math.Pi) + n/2*math.Log(2*math.Pi*(1-rho*rho*rho*rho))) / 2
	check.Close(t, "ln p", NewPosterior(n).Condition(New(parent, order, regressions), row), want, 1e-12)
}

// The second variable is missing where the first is 4. The likelihood then factors, and is greatest at the moments of
// the first in all rows, and the regression in the complete ones: 1.5 + 0.5x, with the variance 0.5.
func TestEMReachesTheFactoredMaximum(t *testing.T) {
	rows := dense.New(4, 2)
	copy(rows.Data, []float64{0, 1, 1, 3, 2, 2, 4, math.NaN()})
	d := Data{Rows: rows, Shares: []float64{0.25, 0.25, 0.25, 0.25}}
	wantLog := -(math.Log(2*math.Pi*2.1875) + 1 + 0.75*(math.Log(2*math.Pi*0.5)+1)) / 2
	for root, name := range []string{"the missing variable as a leaf", "the missing variable as the root"} {
		d.Order = func([]int) []int { return []int{root, 1 - root} }
		parent := []int{root, root}
		parent[root] = -1
		step, params, logLikelihood := check.Must(d.On(parent)), []float64{0, 0, 1, 0, 0, 1}, 0.0
		for range 500 {
			params, logLikelihood, _ = step(params)
		}
		check.Close(t, name, logLikelihood, wantLog, 1e-12)
		if root == 0 {
			check.AllClose(t, name, params, []float64{1.75, 0, 2.1875, 1.5, 0.5, 0.5}, 1e-12)
		}
	}
}

// From a correlation of 1, EM would fill every gap on the line, and hardly leave it.
func TestAnOvershootLeavesSomeVariance(t *testing.T) {
	d := Data{expected: dense.New(2, 2), implied: dense.New(2, 2)}
	d.expected.Row(0)[1] = 0.5
	check.Close(t, "the correlation", d.proposal(0, 1, 1000), 1-0.5/structure.MostShrinkage, 1e-15)
}

// The parent has one value in the rows that have the child, so any slope fits, and the present one must stay.
func TestASlopeWithNoEvidenceStays(t *testing.T) {
	rows := dense.New(3, 2)
	copy(rows.Data, []float64{1, -1, 1, 1, -2, math.NaN()})
	d := Data{Rows: rows, Shares: []float64{0.25, 0.25, 0.5}, Order: func([]int) []int { return []int{0, 1} }}
	next, _, _ := check.Must(d.On([]int{-1, 0}))([]float64{0, 0, 1, 0, 0.5, 1})
	check.AllClose(t, "the regression", next[3:], []float64{-0.5, 0.5, 1}, 1e-15)
}
