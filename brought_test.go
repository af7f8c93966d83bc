package stochastic_test

import (
	"fmt"
	"math"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/stochastic/stochastic/brownian"
	"github.com/stochastic/stochastic/control"
	"github.com/stochastic/stochastic/distributions"
	"github.com/stochastic/stochastic/firstpassage"
	"github.com/stochastic/stochastic/infotheory"
	"github.com/stochastic/stochastic/internal/check"
	"github.com/stochastic/stochastic/queue"
)

func TestSoftmaxReadFromText(t *testing.T) {
	terms, sum := check.Uniforms(1, 50_000), float32(0)
	for i, u := range terms {
		terms[i] = math.Exp(20 * u)
		sum += float32(terms[i])
	}
	for _, format := range []string{"%v", "%.8e", "%.18e"} {
		p := make([]float64, len(terms))
		for i, term := range terms {
			p[i] = check.Must(strconv.ParseFloat(fmt.Sprintf(format, float32(term)/sum), 64))
		}
		if _, err := infotheory.Entropy(p); err != nil {
			t.Errorf("%s: %v", format, err)
		}
	}
}

func TestChanceJustOutOfRange(t *testing.T) {
	most, rest := 0.9, 0.1
	for p, want := range map[float64]float64{1 - most - rest: 0, math.Nextafter(1, 2): 1} {
		kept, _, err := check.Must(distributions.NewPoissonProcess(1)).Split(p)
		for name, got := range map[string]float64{
			"Split":               kept.Rate(),
			"NewBernoulli":        check.Must(distributions.NewBernoulli(p)).Mean(),
			"NewBinomial":         check.Must(distributions.NewBinomial(1, p)).Mean(),
			"NewBernoulliProcess": check.Must(distributions.NewBernoulliProcess(p)).Rate(),
			"FirstFailure":        check.Must(firstpassage.FirstFailure(p)).Prob(1),
			"GamblersRuin":        check.Must(firstpassage.GamblersRuin(p, 1, 2)).Goal,
		} {
			if err != nil || got != want {
				t.Errorf("%s with %v: %v, %v; want %v", name, p, got, err, want)
			}
		}
	}
}

// halves is a sparse matrix that lists each entry twice, and whose At gives only one of the two parts.
type halves struct{ whole *mat.Dense }

func (h halves) Dims() (rows, cols int) { return h.whole.Dims() }
func (h halves) At(i, j int) float64    { return h.whole.At(i, j) / 2 }
func (h halves) T() mat.Matrix          { return mat.Transpose{Matrix: h} }

func (h halves) DoNonZero(f func(i, j int, x float64)) {
	rows, cols := h.Dims()
	for k := range 2 * rows * cols {
		i, j := k/cols%rows, k%cols
		f(i, j, h.At(i, j))
	}
}

func TestRepeatedEntriesAddInDenseReaders(t *testing.T) {
	a, q := mat.NewDense(2, 2, []float64{1, 2, 0, 3}), mat.NewDense(2, 2, []float64{2, 1, 1, 2})
	answers := func(as func(*mat.Dense) mat.Matrix) [4]float64 {
		return [4]float64{
			check.Must(control.DiscreteLQR(as(a), as(a), as(q), as(q))).Gain.At(0, 1),
			check.Must(control.CheapestPath(as(a))).Cost,
			check.Must(distributions.NewMultiNormal([]float64{0, 0}, as(q))).LogZ(),
			check.Must(infotheory.NeighborEntropy(as(a), 1)),
		}
	}
	want := answers(func(m *mat.Dense) mat.Matrix { return m })
	if got := answers(func(m *mat.Dense) mat.Matrix { return halves{mat.DenseCopyOf(m.T())}.T() }); got != want {
		t.Errorf("got %v; want %v", got, want)
	}
}

func TestLawsOfOtherTopicsPrint(t *testing.T) {
	station := queue.Station{Arrival: 1, Service: 2, Servers: 1, Capacity: 4}
	density := check.Must(brownian.NewBoltzmann(math.Abs, 1, -1, 2))
	passage := check.Must(firstpassage.Problem{D: 1, Start: 1, Upper: 4}.Law())
	for want, law := range map[string]any{
		"WaitLaw(arrival=1, service=2, servers=1, capacity=4)":    check.Must(station.WaitLaw()),
		"SojournLaw(arrival=1, service=2, servers=1, capacity=4)": check.Must(station.SojournLaw()),
		"Occupancy(arrival=1, service=2, servers=1, capacity=4)":  check.Must(station.Occupancy()),
		"Boltzmann(d=1, lo=-1, hi=2)":                             density,
		"FirstPassage(mean=1.5, lower=0.75, upper=0.25)":          passage,
	} {
		if got := fmt.Sprint(law); got != want {
			t.Errorf("got %s; want %s", got, want)
		}
	}
}

func TestBoltzmannStopsOnNaN(t *testing.T) {
	for last := 1; last < 100_000; last *= 7 {
		calls := 0
		b, err := brownian.NewBoltzmann(func(x float64) float64 {
			calls++
			if calls > last {
				return math.NaN()
			}
			return x * x
		}, 1, math.Inf(-1), math.Inf(1))
		if err == nil {
			_, err = b.Expect(math.Abs)
		}
		if err == nil {
			t.Errorf("no error from a potential that is NaN after %d calls", last)
		}
	}
}
