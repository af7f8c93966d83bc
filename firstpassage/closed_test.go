package firstpassage_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"os"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"
	"pgregory.net/rapid"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/firstpassage"
	"github.com/stochastic/stochastic/internal/check"
)

func TestMain(m *testing.M) { check.Main(m) }

type problem = firstpassage.Problem

const lower, upper = firstpassage.Lower, firstpassage.Upper

var inf = math.Inf(1)

func doubleWell(x float64) float64 { return x - x*x*x }

func leftWell(d, wall float64) problem {
	return problem{Force: doubleWell, D: d, Start: -1, Lower: -inf, Upper: wall}
}

func TestExercises(t *testing.T) {
	trials := check.Must(firstpassage.FirstFailure(0.1))
	one := check.Must(problem{D: 0.7, Start: 1, Upper: inf}.Law())
	two := check.Must(problem{D: 0.7, Start: 0.6, Upper: 2}.Law())
	mortal := check.Must(problem{D: 0.7, Start: 0.6, Upper: 2, Decay: 1.5}.Law())
	absorbed := mortal.Probability(lower) + mortal.Probability(upper)
	tilted := problem{Force: doubleWell, Drift: -0.05, D: 0.04, Start: -1, Lower: -inf, Upper: inf}
	wells := firstpassage.TwoWells{Rightward: check.Must(tilted.Kramers(upper)).Rate}
	tilted.Start = 1
	wells.Leftward = check.Must(tilted.Kramers(lower)).Rate
	left, right, _ := wells.Occupation(500)
	settled, _, _ := wells.Occupation(inf)
	rocked := firstpassage.Resonance{A: 1, Amplitude: 0.001, Frequency: 2 * math.Pi * 1e-5, D: 0.04}
	rates := check.Must(rocked.Rates(0))
	amplitude, phase, _ := rocked.Response()
	rocked.D = check.Must(rocked.BestNoise())
	best, _, _ := rocked.Response()
	check.Exercises(t, "firstpassage", map[string][]float64{
		"X8.1":    {trials.Prob(5), trials.Mean(), trials.Survival(5)},
		"X8.10":   {one.Survival(1.3), one.Prob(1.3), one.Mode()},
		"E8.2":    {two.Survival(0.5), two.Prob(0.5), two.Mean()},
		"P8.1(1)": {mortal.Mean()},
		"P8.1(2)": {mortal.Survival(0.5)},
		"P8.1(3)": {absorbed},
		"P8.1(4)": {mortal.Probability(lower), mortal.Probability(lower) / absorbed},
		"X8.24":   {check.Must(leftWell(0.04, inf).Kramers(upper)).Rate},
		"X8.24 exact": {
			check.Must(leftWell(0.04, 0).MeanTime()), 1 / check.Must(leftWell(0.04, inf).Kramers(upper)).Exact,
		},
		"E8.3 rates": {wells.Rightward, wells.Leftward},
		"E8.3":       {left, right, settled},
		"P8.2(1)":    {rates.Rightward, rates.Leftward},
		"P8.2(2)":    {amplitude / 0.001, phase},
		"P8.2(3)":    {rocked.D, best / 0.001},
		"P8.3":       {check.Must(firstpassage.FirstTurn(1.5, 0.7)).Survival(2)},
	})
}

func TestHardCases(t *testing.T) {
	type walls struct {
		V, D, L, X0, T                                            float64
		Survival, Exited, ExitedLower, DensityLower, DensityUpper float64
		LogSurvival, LogDensityLower, LogDensityUpper             float64
	}
	var file struct {
		TwoWalls       []walls
		DoubleWellMfpt []struct{ D, To0, ToPlus1, KramersToPlus1 float64 }
	}
	err := json.Unmarshal(check.Must(os.ReadFile("../testdata/firstpassage_hard.json")), &file)
	if err != nil || len(file.TwoWalls)*len(file.DoubleWellMfpt) == 0 {
		t.Fatal(err)
	}
	short := walls{1.5, 0.5, 2, 1, 0.004, 1, 1.2163081791893304199e-55,
		5.7684477451070355384e-57, 1.8097300296781235274e-52, 3.6349399332101463862e-51,
		-1.2163081791893304199e-55, -119.14124715641130052, -116.14124715641130052}
	for _, c := range append(file.TwoWalls, short) {
		p := problem{Drift: c.V, D: c.D, Start: c.X0, Upper: c.L}
		law := check.Must(p.Law())
		atLower := check.Must(law.Given(lower))
		check.AllClose(t, fmt.Sprint(c), []float64{
			law.Survival(c.T), law.CDF(c.T), law.Probability(lower) * atLower.CDF(c.T),
			law.Probability(lower) * atLower.Prob(c.T), law.Prob(c.T),
			law.LogSurvival(c.T), check.Must(p.LogProb(c.T, lower)), check.Must(p.LogProb(c.T, upper)),
		}, []float64{
			c.Survival, c.Exited, c.ExitedLower, c.DensityLower, c.DensityLower + c.DensityUpper, c.LogSurvival,
			c.LogDensityLower, c.LogDensityUpper,
		}, 1e-11)
	}
	for _, c := range file.DoubleWellMfpt {
		check.AllClose(t, fmt.Sprint(c), []float64{
			check.Must(leftWell(c.D, 0).MeanTime()), check.Must(leftWell(c.D, 1).MeanTime()),
			1 / check.Must(leftWell(c.D, 1).Kramers(upper)).Rate,
		},
			[]float64{c.To0, c.ToPlus1, c.KramersToPlus1}, 1e-11)
	}
	strong := check.Must(problem{Drift: 4, D: 0.005, Lower: -inf, Upper: 2}.Law())
	check.AllClose(t, "strong drift", []float64{
		strong.Survival(0.5), strong.Survival(0.55), strong.LogSurvival(0.5), strong.LogSurvival(0.55),
		strong.LogSurvival(5),
	},
		[]float64{
			0.49294983200831109311, 0.0033149239016193693478, -0.70734787074964037877, -5.7093206113787282705,
			-3247.0123082344788724,
		}, 1e-11)
}

func uniformProblem(r *rapid.T) problem {
	return problem{
		Drift: rapid.SampledFrom([]float64{0, 1e-9, 0.7, -3, 40, -300}).Draw(r, "v"),
		D:     rapid.SampledFrom([]float64{0.5, 3}).Draw(r, "D"),
		Start: rapid.SampledFrom([]float64{1e-9, 1e-3, 0.3, 0.5, 1 - 1e-7}).Draw(r, "x"),
		Upper: rapid.SampledFrom([]float64{1, 1, 1, inf}).Draw(r, "L"),
		Decay: rapid.SampledFrom([]float64{0, 0, 1e-7, 2}).Draw(r, "α"),
	}
}

// integral sums Gauss's rule over pieces that grow by a tenth.
func integral(f func(float64) float64, lo, hi float64) (sum float64) {
	for ; lo < hi; lo *= 1.1 {
		sum += quad.Fixed(f, lo, min(1.1*lo, hi), 24, nil, 0)
	}
	return sum
}

func TestFunctionsOfALawAgree(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		p := uniformProblem(r)
		law := check.Must(p.Law())
		if w := rapid.IntRange(0, 2).Draw(r, "wall"); w < 2 && law.Probability(firstpassage.Wall(w)) > 0 {
			law = check.Must(law.Given(firstpassage.Wall(w)))
		}
		name, whole := fmt.Sprintf("%+v", p), law.CDF(inf)
		for _, level := range []float64{1e-8 * whole, 0.4 * whole, (1 - 1e-4) * whole} {
			time := law.Quantile(level)
			check.Close(t, name+" quantile", law.CDF(time), level, 1e-9)
			check.Close(t, name+" CDF", integral(law.Prob, time*1e-12, time), level, 1e-9)
		}
		if p.Upper == 1 {
			time := law.Quantile(1 - 1e-12)
			check.Close(t, name+" survival", integral(law.Prob, time, time+30), law.Survival(time), 1e-9)
			check.Close(t, name+" mean",
				integral(func(t float64) float64 { return t * law.Prob(t) }, 1e-22, 30), law.Mean(), 1e-9)
		}
		mode := law.Mode()
		rival := max(law.LogProb(mode*(1-1e-6)), law.LogProb(mode*(1+1e-6)), law.LogProb(law.Quantile(whole/3)))
		if mode > 0 && !(law.LogProb(mode) >= rival) {
			t.Error(name, mode)
		}
	})
}

func TestUncertainEnds(t *testing.T) {
	away := problem{Drift: 1, D: 0.5, Start: 1, Upper: inf}
	law := check.Must(away.Law())
	check.AllClose(t, "away", []float64{
		law.Probability(lower), law.CDF(inf), law.Survival(1e9), law.Mean(), law.Quantile(0.2),
		check.Must(law.Given(lower)).Mean(),
	},
		[]float64{math.Exp(-2), math.Exp(-2), 1 - math.Exp(-2), inf, inf, 1}, 1e-14)
	away.Drift = 0
	check.AllClose(t, "free", []float64{
		check.Must(away.MeanTime()),
		check.Must(away.Moment(2)),
		check.Must(away.Probability(lower)),
	}, []float64{inf, inf, 1}, 0)
	none := problem{D: 1, Lower: -inf, Upper: inf, Decay: 4}
	law = check.Must(none.Law())
	check.AllClose(t, "no walls", []float64{
		law.Mean(), law.Survival(1), law.Mode(), check.Must(none.Moment(3)),
	}, []float64{0.25, math.Exp(-4), 0, 6. / 64}, 1e-10)
}

func TestDrawsFollowTheLaw(t *testing.T) {
	for name, p := range map[string]problem{
		"two walls":        {D: 0.5, Start: 0.3, Upper: 1},
		"beside a wall":    {Drift: -2, D: 0.5, Start: 0.999, Upper: 1},
		"an uncertain end": {Drift: 1, D: 0.5, Start: 1, Upper: inf},
		"no drift":         {D: 2, Start: 1, Upper: inf},
		"decay":            {Drift: 3, D: 1, Start: 0.4, Upper: 2, Decay: 2},
		"a force":          {Force: doubleWell, D: 0.3, Start: -1, Lower: -1.5, Upper: 1, Decay: 0.1},
	} {
		whole, src := check.Must(p.Law()), stochastic.NewSource(1)
		for _, law := range []*firstpassage.Law{whole, check.Must(whole.Given(lower))} {
			draws, atLower := make([]float64, 20_000), 0
			law.Fill(draws, src)
			counts, cells := map[int]int{}, map[int]float64{}
			for _, time := range draws {
				if _, w, atWall := law.Rand(src); atWall && w == lower {
					atLower++
				}
				cell := 20
				if time < inf {
					cell = min(19, int(20*law.CDF(time)/law.CDF(inf)))
				}
				counts[cell]++
			}
			for cell := range 20 {
				cells[cell] = law.CDF(inf) / 20
			}
			if never := law.Survival(inf); never > 0 {
				cells[20] = never
			}
			check.Histogram(t, name, counts, cells)
			check.Binomial(t, name, atLower, len(draws), law.Probability(lower))
		}
	}
}

// The oracle solves the first-step equations in exact rationals, by shooting.
func TestGamblersRuin(t *testing.T) {
	const goal = 30
	for _, win := range []float64{0.5, 0.5 + 1e-12, 0.49, 0.9, 1e-5} {
		p := new(big.Rat).SetFloat64(win)
		q := new(big.Rat).Sub(big.NewRat(1, 1), p)
		shoot := func(first, cost int64) []*big.Rat {
			u := []*big.Rat{new(big.Rat), big.NewRat(first, 1)}
			for n := 1; n < goal; n++ {
				next := new(big.Rat).Sub(u[n], new(big.Rat).Mul(q, u[n-1]))
				u = append(u, next.Quo(next.Sub(next, big.NewRat(cost, 1)), p))
			}
			return u
		}
		free, paying := shoot(1, 0), shoot(0, 1)
		for _, start := range []int{0, 1, 17, goal - 1, goal} {
			share := new(big.Rat).Quo(free[start], free[goal])
			won, _ := share.Float64()
			broke, _ := new(big.Rat).Sub(big.NewRat(1, 1), share).Float64()
			bets, _ := share.Sub(paying[start], share.Mul(share, paying[goal])).Float64()
			got := check.Must(firstpassage.GamblersRuin(win, start, goal))
			check.AllClose(t, fmt.Sprint(win, start),
				[]float64{got.Broke, got.Goal, got.Bets}, []float64{broke, won, bets}, 1e-12)
		}
	}
}
