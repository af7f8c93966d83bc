package calibration

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/infotheory"
	"github.com/stochastic/stochastic/internal/check"
)

var thirdNeighbor = infotheory.Neighbors{K: 3, Workers: 1}

// rowDraw draws one row of a sample.
type rowDraw func(r *rand.Rand) []float64

func (draw rowDraw) rows(n int, src rand.Source) *mat.Dense {
	var data []float64
	r := rand.New(src)
	for range n {
		data = append(data, draw(r)...)
	}
	return mat.NewDense(n, len(data)/n, data)
}

// normalRow draws independent normal variables.
func normalRow(d int, mean float64) rowDraw {
	return func(r *rand.Rand) []float64 {
		x := make([]float64, d)
		for i := range x {
			x[i] = mean + r.NormFloat64()
		}
		return x
	}
}

// correlatedPair draws two normal variables that have a correlation given some others, which follow them.
func correlatedPair(correlation float64, conditions int) rowDraw {
	return func(r *rand.Rand) []float64 {
		x := normalRow(2+conditions, 0)(r)
		x[1] = correlation*x[0] + math.Sqrt(1-correlation*correlation)*x[1]
		for _, z := range x[2:] {
			x[0], x[1] = x[0]+z/2, x[1]+z/2
		}
		return x
	}
}

func pairBits(correlation float64) float64 { return -math.Log2(1-correlation*correlation) / 2 }

// inBits reads one estimate.
func inBits(want float64, f func(*stochastic.Source) (stochastic.Estimate, error)) func(*stochastic.Source) []reading {
	return func(src *stochastic.Source) []reading {
		e, err := f(src)
		return []reading{{"bits", e, want, err}}
	}
}

// neighborInformation is that of the first two columns, given the rest.
func neighborInformation(draw rowDraw, n int, want float64) func(*stochastic.Source) []reading {
	return inBits(want, func(src *stochastic.Source) (stochastic.Estimate, error) {
		m := draw.rows(n, src)
		var given mat.Matrix
		if _, d := m.Dims(); d > 2 {
			given = m.Slice(0, n, 2, d)
		}
		return thirdNeighbor.InformationEstimate(m.ColView(0), m.ColView(1), given)
	})
}

func neighborEntropy(draw rowDraw, n int, want float64) func(*stochastic.Source) []reading {
	return inBits(want, func(src *stochastic.Source) (stochastic.Estimate, error) {
		return thirdNeighbor.EntropyEstimate(draw.rows(n, src))
	})
}

func neighborDivergence(d int, shift float64) func(*stochastic.Source) []reading {
	const n = 1000
	return inBits(float64(d)*shift*shift/2/math.Ln2, func(src *stochastic.Source) (stochastic.Estimate, error) {
		return thirdNeighbor.DivergenceEstimate(normalRow(d, shift).rows(n, src), normalRow(d, 0).rows(n, src))
	})
}

// widerDivergence compares a normal distribution with one that is narrower by a factor.
func widerDivergence(factor float64, n int) func(*stochastic.Source) []reading {
	nats := (factor*factor-1)/2 - math.Log(factor)
	return inBits(nats/math.Ln2, func(src *stochastic.Source) (stochastic.Estimate, error) {
		p := normalRow(1, 0).rows(n, src)
		p.Scale(factor, p)
		return thirdNeighbor.DivergenceEstimate(p, normalRow(1, 0).rows(n, src))
	})
}

// neighborTransfer has a white source, which is as large as the target's own noise.
func neighborTransfer(memory float64, n int) func(*stochastic.Source) []reading {
	return inBits(0.5, func(src *stochastic.Source) (stochastic.Estimate, error) {
		r := rand.New(src)
		x, y := normalRow(n, 0)(r), normalRow(n, 0)(r)
		y[0] *= math.Sqrt(2 / (1 - memory*memory))
		for t := 1; t < n; t++ {
			y[t] += memory*y[t-1] + x[t-1]
		}
		return thirdNeighbor.TransferEntropyEstimate(x, y, infotheory.Lags{})
	})
}

func zipfEntropy(symbols, n int) func(*stochastic.Source) []reading {
	const power = 1.1
	weights := make([]float64, symbols)
	for i := range weights {
		weights[i] = math.Pow(float64(i+1), -power)
	}
	want := check.Must(check.Must(infotheory.NewJoint([]int{symbols}, weights)).Entropy([]int{0}))
	return inBits(want, func(src *stochastic.Source) (stochastic.Estimate, error) {
		zipf, x := rand.NewZipf(rand.New(src), power, 1, uint64(symbols-1)), make([]uint64, n)
		for i := range x {
			x[i] = zipf.Uint64()
		}
		return infotheory.SampleEntropyEstimate(x)
	})
}

// noisyCopy has uniform symbols, and a copy that is kept with a probability and otherwise drawn anew.
// With a delay, the copy is that of the step before, and the information is the transfer entropy.
func noisyCopy(symbols int, keep float64, n, delay int) func(*stochastic.Source) []reading {
	k := float64(symbols)
	other := (1 - keep) / k
	want := math.Log2(k) + (keep+other)*math.Log2(keep+other) + (k-1)*other*math.Log2(other)
	return inBits(want, func(src *stochastic.Source) (stochastic.Estimate, error) {
		r, x, y := rand.New(src), make([]int, n), make([]int, n)
		for i := range x {
			x[i], y[i] = r.IntN(symbols), r.IntN(symbols)
			if i >= delay && r.Float64() < keep {
				y[i] = x[i-delay]
			}
		}
		if delay > 0 {
			return infotheory.TransferEntropyEstimate(x, y, 1)
		}
		return infotheory.SampleMutualInformationEstimate(x, y)
	})
}

// slowSwitch has a source that seldom flips, and a target that flips with probability 0.05 or 0.4 by its state.
func slowSwitch(flip float64, n int) func(*stochastic.Source) []reading {
	h := func(p float64) float64 { return check.Must(infotheory.BinaryEntropy(p)) }
	return inBits(h(0.225)-(h(0.05)+h(0.4))/2, func(src *stochastic.Source) (stochastic.Estimate, error) {
		r, x, y := rand.New(src), make([]bool, n), make([]bool, n)
		x[0] = r.IntN(2) == 0
		for t := 1; t < n; t++ {
			u := r.Float64()
			x[t], y[t] = x[t-1] != (r.Float64() < flip), y[t-1] != (u < 0.05 || x[t-1] && u < 0.4)
		}
		return infotheory.TransferEntropyEstimate(x, y, 1)
	})
}

func TestInformation(t *testing.T) {
	normal := math.Log2(2*math.Pi*math.E) / 2
	mixed := func(r *rand.Rand) []float64 {
		x := float64(r.IntN(5))
		return []float64{x, x + 2*r.Float64()}
	}
	band := func(r *rand.Rand) []float64 {
		x := r.Float64()
		return []float64{x, x + r.Float64()/10}
	}
	skewed := func(r *rand.Rand) []float64 {
		x := correlatedPair(0.9, 0)(r)
		return []float64{math.Exp(3 * x[0]), math.Exp(3 * x[1])}
	}
	pair := func(correlation float64, conditions, n int) func(*stochastic.Source) []reading {
		return neighborInformation(correlatedPair(correlation, conditions), n, pairBits(correlation))
	}
	calibrate(t, []model{
		{"k-NN information, independent, n = 1000", long, 0, 500, pair(0, 0, 1000)},
		{"k-NN information, ρ = 0.6, n = 100", long, 200, 500, pair(0.6, 0, 100)},
		{"k-NN information, ρ = 0.6, n = 1000", easy, 100, 500, pair(0.6, 0, 1000)},
		{"k-NN information, ρ = 0.9, n = 5000", easy, 0, 500, pair(0.9, 0, 5000)},
		{"k-NN information, ρ = 0.999, n = 1000", long, 0, 500, pair(0.999, 0, 1000)},
		{"k-NN information, three conditions, n = 1000", long, 0, 500, pair(0.6, 3, 1000)},
		{"k-NN information, discrete and continuous, n = 1000", long, 0, 500,
			neighborInformation(mixed, 1000, math.Log2(5)-0.8)},
		{"k-NN information, a band with sharp edges, n = 1000", long, 40, 500,
			neighborInformation(band, 1000, 0.05/math.Ln2+math.Log2(10))},
		{"k-NN entropy, normal, n = 1000", easy, 300, 500, neighborEntropy(normalRow(1, 0), 1000, normal)},
		{"k-NN entropy, log-normal pair, σ = 3, n = 1000", easy, 0, 500,
			neighborEntropy(skewed, 1000, 2*normal+2*math.Log2(3)-pairBits(0.9))},
		{"k-NN entropy, eight variables, n = 1000", long, 0, 500, neighborEntropy(normalRow(8, 0), 1000, 8*normal)},
		{"k-NN divergence, 1σ apart, n = 1000", easy, 40, 500, neighborDivergence(1, 1)},
		{"k-NN divergence, three variables, n = 1000", long, 0, 500, neighborDivergence(3, 0.5)},
		{"k-NN divergence, ten variables, n = 1000", long, 0, 500, neighborDivergence(10, 0.5)},
		{"k-NN divergence, 2σ apart, n = 1000", long, 40, 500, neighborDivergence(1, 2)},
		{"k-NN divergence, 3σ apart, n = 1000", hard, 40, 500, neighborDivergence(1, 3)},
		{"k-NN divergence, 5σ apart, n = 1000", hard, 0, 500, neighborDivergence(1, 5)},
		{"k-NN divergence, twice as wide, n = 1000", long, 0, 500, widerDivergence(2, 1000)},
		{"k-NN divergence, 3 times as wide, n = 1000", hard, 0, 500, widerDivergence(3, 1000)},
		{"k-NN transfer entropy, memory 0.9, n = 1000", long, 40, 500, neighborTransfer(0.9, 1000)},
		{"Counted entropy, 20 symbols, n = 1000", easy, 300, 2000, zipfEntropy(20, 1000)},
		{"Counted entropy, Zipf on 1000 symbols, n = 2000", long, 0, 2000, zipfEntropy(1000, 2000)},
		{"Counted entropy, Zipf on 10⁵ symbols, n = 2000", long, 50, 2000, zipfEntropy(1e5, 2000)},
		{"Counted information, 4 symbols, n = 1000", easy, 500, 2000, noisyCopy(4, 0.5, 1000, 0)},
		{"Counted information, independent, n = 1000", long, 300, 2000, noisyCopy(4, 0, 1000, 0)},
		{"Counted information, 30 symbols, n = 2000", long, 0, 2000, noisyCopy(30, 0.5, 2000, 0)},
		{"Counted transfer entropy, 3 symbols, n = 2000", easy, 200, 2000, noisyCopy(3, 0.5, 2000, 1)},
		{"Counted transfer entropy, slow source, n = 10⁴", long, 0, 2000, slowSwitch(0.01, 1e4)},
	})
}
