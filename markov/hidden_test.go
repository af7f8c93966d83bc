package markov

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/check"
)

// textbook is the recursions in logarithms, with whole tables, no scaling and no blocks.
type textbook struct {
	logLikelihood, best float64
	filtered, smoothed  [][]float64
	moves               *mat.Dense
}

func newTextbook(start []float64, chain *Chain, steps int, logEmit func(t, i int) float64) (o textbook) {
	k := len(start)
	logs := must(chain.Matrix())
	logs.Apply(func(_, _ int, p float64) float64 { return math.Log(p) }, logs)
	over := func(f func(i int) float64) []float64 {
		row := make([]float64, k)
		for i := range row {
			row[i] = f(i)
		}
		return row
	}
	alpha := [][]float64{over(func(i int) float64 { return math.Log(start[i]) + logEmit(0, i) })}
	scores := alpha[0]
	for t := 1; t < steps; t++ {
		next := func(from []float64, join func([]float64) float64) []float64 {
			return over(func(j int) float64 {
				return join(over(func(i int) float64 { return from[i] + logs.At(i, j) })) + logEmit(t, j)
			})
		}
		alpha, scores = append(alpha, next(alpha[t-1], floats.LogSumExp)), next(scores, floats.Max)
	}
	o.logLikelihood, o.best, o.moves = floats.LogSumExp(alpha[steps-1]), floats.Max(scores), mat.NewDense(k, k, nil)
	o.filtered, o.smoothed = make([][]float64, steps), make([][]float64, steps)
	beta := make([]float64, k)
	for t := steps - 1; t >= 0; t-- {
		total := floats.LogSumExp(alpha[t])
		o.filtered[t] = over(func(i int) float64 { return math.Exp(alpha[t][i] - total) })
		o.smoothed[t] = over(func(i int) float64 { return math.Exp(alpha[t][i] + beta[i] - o.logLikelihood) })
		ahead := over(func(j int) float64 { return logEmit(t, j) + beta[j] })
		beta = over(func(i int) float64 {
			ways := over(func(j int) float64 { return logs.At(i, j) + ahead[j] })
			for j := 0; t > 0 && j < k; j++ {
				o.moves.Set(i, j, o.moves.At(i, j)+math.Exp(alpha[t-1][i]+ways[j]-o.logLikelihood))
			}
			return floats.LogSumExp(ways)
		})
	}
	return o
}

// agreesWithTextbook allows the textbook a rounding error of its log-likelihood at each step, with random signs.
func agreesWithTextbook[T any](t *testing.T, h *Hidden[T], observed []T, logEmit func(t, i int) float64) textbook {
	t.Helper()
	o := newTextbook(h.Start(), h.Chain(), len(observed), logEmit)
	tolerance := 1e-12 + 1e-15*math.Abs(o.logLikelihood)*math.Sqrt(float64(len(observed)))*8
	check.Near(t, "log-likelihood", must(h.LogLikelihood(observed)), o.logLikelihood, tolerance)
	logJoint := func(path []int) float64 {
		sum := math.Log(h.start[path[0]]) + logEmit(0, path[0])
		for t := 1; t < len(path); t++ {
			sum += math.Log(h.chain.Prob(path[t-1], path[t])) + logEmit(t, path[t])
		}
		return sum
	}
	path, logProb, err := h.Viterbi(observed)
	check.Must(0, err)
	check.Near(t, "Viterbi's log probability", logProb, o.best, tolerance)
	check.Near(t, "that of its path", logJoint(path), o.best, tolerance)
	if drawn := logJoint(must(h.SamplePosterior(observed, stochastic.NewSource(1)))); !(drawn > math.Inf(-1)) {
		t.Errorf("a drawn path has the log probability %v", drawn)
	}
	same := func(name string, got, want []float64) {
		for i := range want {
			if !(math.Abs(got[i]-want[i]) <= tolerance*want[i]+1e-110) {
				t.Fatalf("%s is %v; want %v", name, got, want)
			}
		}
	}
	filtered, smoothed := must(h.Filtered(observed)), must(h.Posteriors(observed))
	for at := range observed {
		same("a filtered row", filtered.RawRowView(at), o.filtered[at])
		same("a smoothed row", smoothed.RawRowView(at), o.smoothed[at])
	}
	if len(observed) < 3 {
		return o
	}
	next, logLikelihood, err := h.Reestimate([][]T{observed, nil, observed})
	check.Must(0, err)
	check.Near(t, "Reestimate's log-likelihood", logLikelihood/2, o.logLikelihood, tolerance)
	same("the new start", next.Start(), o.smoothed[0])
	for i := range h.start {
		if want := slices.Clone(o.moves.RawRowView(i)); floats.Sum(want) > 1e-9 {
			floats.Scale(1/floats.Sum(want), want)
			same("a new row", must(next.Chain().Matrix()).RawRowView(i), want)
		}
	}
	return o
}

// randomRows returns distributions whose entries are kept where keep holds, and span so many decades.
func randomRows(r *rand.Rand, rows, cols int, decades float64, keep func(i, j int) bool) *mat.Dense {
	m := mat.NewDense(rows, cols, nil)
	for i := range rows {
		for j := range cols {
			if keep(i, j) {
				m.Set(i, j, math.Pow(10, -decades*r.Float64()))
			}
		}
		floats.Scale(1/floats.Sum(m.RawRowView(i)), m.RawRowView(i))
	}
	return m
}

func TestHiddenAgreesWithTheTextbook(t *testing.T) {
	r, all := rand.New(stochastic.NewSource(1)), func(int, int) bool { return true }
	for _, shape := range []struct {
		name    string
		decades float64
		keep    func(i, j int) bool
	}{
		{"dense", 1, all},
		{"wide range", 200, all},
		{"left to right", 2, func(i, j int) bool { return j == i || j == i+1 }},
		{"no way back to the first", 1, func(i, j int) bool { return j > 0 || i+j == 0 }},
		{"banded", 1, func(i, j int) bool { return i-j <= 1 && j-i <= 1 }},
	} {
		for _, size := range [][2]int{{1, 5}, {2, 1}, {3, 9000}, {7, 2}, {8, 1100}, {13, 600}, {33, 200}, {64, 130}} {
			k, steps := size[0], size[1]
			t.Run(fmt.Sprint(shape.name, k), func(t *testing.T) {
				chain, b := must(New(randomRows(r, k, k, shape.decades, shape.keep))), randomRows(r, k, 5, 3, all)
				h := must(NewHidden(randomRows(r, 1, k, 1, shape.keep).RawRowView(0), chain, b))
				observed := make([]int, steps)
				for i := range observed {
					observed[i] = r.IntN(6) - 1
				}
				o := agreesWithTextbook(t, h, observed, func(t, i int) float64 {
					if observed[t] == Missing {
						return 0
					}
					return math.Log(b.At(i, observed[t]))
				})
				next, _, err := h.Reestimate([][]int{observed})
				counts := make([]float64, 6)
				for at, s := range observed {
					counts[s+1] += o.smoothed[at][0]
				}
				if total := floats.Sum(counts[1:]); err != nil || total > 1e-9 {
					check.Near(t, "a new emission", next.Emissions().At(0, 2), counts[3]/total, 1e-7)
				}
			})
		}
	}
}

func twoStates(stay, back float64) *Chain {
	return must(New(mat.NewDense(2, 2, []float64{stay, 1 - stay, back, 1 - back})))
}

func TestDensitiesFarBelowTheRangeOfAFloat(t *testing.T) {
	means, deviations := []float64{0, 100}, []float64{1, 0.5}
	observed := []float64{0.3, 100, -400, math.NaN(), 99, 1e3, 0, 0, 66.7, 101}
	normals := []distuv.Normal{{Mu: 0, Sigma: 1}, {Mu: 100, Sigma: 0.5}}
	logEmit := func(t, i int) float64 {
		if math.IsNaN(observed[t]) {
			return 0
		}
		return normals[i].LogProb(observed[t])
	}
	for name, chain := range map[string]*Chain{
		"both ways": twoStates(0.9, 0.2), "one way": twoStates(0.9, 0),
		"never moves": twoStates(1, 0), "alternates": twoStates(0, 1),
	} {
		t.Run(name, func(t *testing.T) {
			agreesWithTextbook(t, must(NewHiddenGaussian(row{0.5, 0.5}, chain, means, deviations)), observed, logEmit)
			agreesWithTextbook(t, must(NewHiddenFrom(row{1, 0}, chain, normals)), observed, logEmit)
		})
	}
}

// The first state sinks to 1e-300000 of the second, and then only it can emit the last symbol.
func TestAStateThatUnderflowsComesBack(t *testing.T) {
	const n = 100_000
	b := mat.NewDense(2, 3, []float64{0.001, 0.999, 0, 0.999, 0, 0.001})
	h, observed := must(NewHidden([]float64{1, 0}, twoStates(0.5, 0), b)), make([]int, n+1)
	observed[n] = 1
	want := n*math.Log(0.5*0.001) + math.Log(0.999)
	check.Close(t, "log-likelihood", must(h.LogLikelihood(observed)), want, 1e-11)
	path, logProb, err := h.Viterbi(observed)
	check.Close(t, "log probability", logProb, want, 1e-11)
	if err != nil || slices.Max(path) != 0 || slices.Max(must(h.SamplePosterior(observed, nil))) != 0 {
		t.Errorf("a path leaves the first state: %v", err)
	}
	check.Close(t, "least posterior", slices.Min(mat.Col(nil, 0, must(h.Posteriors(observed)))), 1, 1e-15)

	observed[n-5] = 2
	_, _, viterbiErr := h.Viterbi(observed)
	for name, err := range map[string]error{
		"LogLikelihood": check.Err(h.LogLikelihood(observed)),
		"Posteriors":    check.Err(h.Posteriors(observed)),
		"Viterbi":       viterbiErr,
	} {
		check.Wraps(t, name, stochastic.ErrNoSolution, err)
		if !strings.Contains(fmt.Sprint(err), "observation 100000,") {
			t.Errorf("%s: %v does not name the observation", name, err)
		}
	}
}

func TestALongSequenceLosesNoDigits(t *testing.T) {
	const n = 4_000_000
	h := must(NewHidden([]float64{0.3, 0.7}, twoStates(0.75, 0.5), mat.NewDense(2, 2, []float64{0.1, 0.9, 0.1, 0.9})))
	check.Close(t, "log-likelihood", must(h.LogLikelihood(make([]int, n))), n*math.Log(0.1), 1e-14)
}

func casino() *Hidden[int] {
	b := mat.NewDense(2, 3, []float64{0.7, 0.2, 0.1, 0.1, 0.3, 0.6})
	return must(NewHidden([]float64{0.6, 0.4}, twoStates(0.9, 0.2), b))
}

func TestHiddenDrawsFollowTheJointDistribution(t *testing.T) {
	h, src := casino(), stochastic.NewSource(2)
	b, observed := h.Emissions(), []int{2, 0}
	joint, posterior := map[string]float64{}, map[string]float64{}
	for code := range 36 {
		i, j, x, y := code%2, code/2%2, code/4%3, code/12
		p := h.start[i] * b.At(i, x) * h.chain.Prob(i, j) * b.At(j, y)
		joint[fmt.Sprint([]int{i, j}, []int{x, y})] = p
		if x == observed[0] && y == observed[1] {
			posterior[fmt.Sprint([]int{i, j})] = p / math.Exp(must(h.LogLikelihood(observed)))
		}
	}
	samples, paths := map[string]int{}, map[string]int{}
	for range 10_000 {
		states, symbols, err := h.Sample(2, src)
		samples[fmt.Sprint(must(states, err), symbols)]++
		paths[fmt.Sprint(must(h.SamplePosterior(observed, src)))]++
	}
	check.Histogram(t, "samples", samples, joint)
	check.Histogram(t, "posterior paths", paths, posterior)
}

func TestFilterFollowsTheBatchThroughErrorsAndJSON(t *testing.T) {
	h := casino()
	_, observed, err := h.Sample(50, stochastic.NewSource(3))
	want, f := must(h.Filtered(must(observed, err))), must(h.Filter())
	for at, x := range observed {
		check.Wraps(t, "a bad symbol", stochastic.ErrInvalid, f.Update(0, 3))
		f = roundTrip(t, f)
		check.Must(0, f.Update(x))
		check.AllClose(t, "probabilities", f.Probs(nil), want.RawRowView(at), 1e-13)
	}
	check.Close(t, "log-likelihood", f.LogLikelihood(), must(h.LogLikelihood(observed)), 1e-14)
	ahead := f.Predict(nil)
	check.Must(0, f.Update(Missing))
	check.AllClose(t, "prediction", ahead, f.Probs(nil), 1e-14)
}

func TestFitsAreAtLeastAsLikelyAsTheTruth(t *testing.T) {
	ctx, src, h := context.Background(), stochastic.NewSource(4), casino()
	var sequences [][]int
	truth := 0.0
	for range 40 {
		_, observed, err := h.Sample(500, src)
		sequences, truth = append(sequences, observed), truth+must(h.LogLikelihood(must(observed, err)))
	}
	one := must(FitHidden(ctx, sequences, 2, 3, stochastic.NewSource(5), &Settings{Workers: 1, Starts: 3}))
	many := must(FitHidden(ctx, sequences, 2, 3, stochastic.NewSource(5), &Settings{Starts: 3}))
	// Twice the gain is χ² on 7 parameters, which passes 41 once in a million times.
	if gain := one.LogLikelihood - truth; !(gain >= 0 && 2*gain < 41) || one.LogLikelihood != many.LogLikelihood {
		t.Errorf("the fits gain %v and %v", gain, many.LogLikelihood-truth)
	}
}

func TestGaussianFitsDoNotDependOnUnits(t *testing.T) {
	h := must(NewHiddenGaussian([]float64{1, 0}, twoStates(0.95, 0.1), []float64{0, 1}, []float64{1, 4}))
	_, x, err := h.Sample(2000, stochastic.NewSource(6))
	x[7] = math.NaN()
	fit := func(unit float64) HiddenFit[float64] {
		scaled := [][]float64{floats.ScaleTo(make([]float64, len(x)), unit, x)}
		return must(FitHiddenGaussian(context.Background(), scaled, 2, stochastic.NewSource(7), &Settings{Starts: 3}))
	}
	plain := fit(1)
	if gain := plain.LogLikelihood - must(h.LogLikelihood(must(x, err))); !(gain >= 0 && 2*gain < 41) {
		t.Errorf("the fit gains %v", gain)
	}
	check.Close(t, "log-likelihood", must(plain.Model.LogLikelihood(x)), plain.LogLikelihood, 1e-13)
	for _, unit := range []float64{0x1p-600, 0x1p600} {
		// The log-likelihood may be 0.001 short, which is 0.05 standard errors of under 5% each.
		check.Close(t, "a deviation", fit(unit).Model.Emissions().At(0, 1)/unit, plain.Model.Emissions().At(0, 1), 3e-3)
	}
}

// unitNormal learns its mean.
type unitNormal float64

func (m unitNormal) LogProb(x float64) float64 { return distuv.UnitNormal.LogProb(x - float64(m)) }

func (unitNormal) Refit(x, weights []float64) (Emission[float64], error) {
	return unitNormal(stat.Mean(x, weights)), nil
}

func TestRefittersLearnAsGaussiansDo(t *testing.T) {
	start, chain := []float64{0.5, 0.5}, twoStates(0.9, 0.2)
	sequences := [][]float64{{0.1, math.NaN(), 2.5, 3}, {-1, 0.4, 1.7}}
	own, _, ownErr := must(NewHiddenFrom(start, chain, []unitNormal{0, 2})).Reestimate(sequences)
	builtIn, _, err := must(NewHiddenGaussian(start, chain, []float64{0, 2}, []float64{1, 1})).Reestimate(sequences)
	got, _ := must(own, ownErr).Emission(1).(unitNormal)
	check.Close(t, "a mean", float64(got), must(builtIn, err).Emissions().At(1, 0), 1e-14)
	check.Wraps(t, "storing it", stochastic.ErrInvalid, check.Err(json.Marshal(own)))
}

func TestHiddenVersion1Opens(t *testing.T) {
	var s struct {
		Symbols  *Hidden[int]
		Gaussian *Hidden[float64]
		Filter   *Filter[int]
	}
	check.Must(0, json.Unmarshal(must(os.ReadFile("../testdata/markov_hidden_v1.json")), &s))
	observed := []int{0, 2, Missing, 1}
	want := must(casino().LogLikelihood(observed))
	check.Must(0, s.Filter.Update(observed[2:]...))
	check.Close(t, "the filter", s.Filter.LogLikelihood(), want, 1e-14)
	check.Close(t, "the model", must(s.Symbols.LogLikelihood(observed)), want, 0)
	if got := roundTrip(t, s.Gaussian).Emissions().RawMatrix().Data; !reflect.DeepEqual(got, []float64{0, 1, 3, 0.5}) {
		t.Errorf("the Gaussians are %v", got)
	}
	err := json.Unmarshal(must(json.Marshal(s.Symbols)), s.Gaussian)
	check.Wraps(t, "another type", stochastic.ErrInvalid, err)
}

// From two states that are nearly alike, the first step gains much and the next few almost nothing. That is a saddle.
func TestBaumWelchLeavesASaddle(t *testing.T) {
	half := row{0.5, 0.5}
	truth := must(NewHiddenGaussian(half, twoStates(0.95, 0.05), row{0, 3}, row{1, 1}))
	_, observed, _ := truth.Sample(500, stochastic.NewSource(1))
	guess := must(NewHiddenGaussian(half, twoStates(0.8, 0.2), row{10, 10.001}, row{5, 5}))
	fit := must(guess.Fit(t.Context(), []row{observed}, nil))
	if want := must(truth.LogLikelihood(observed)); !(fit.LogLikelihood >= want) {
		t.Errorf("the fit stops at %v after %d steps, and the truth has %v", fit.LogLikelihood, fit.Iterations, want)
	}
}
