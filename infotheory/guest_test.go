package infotheory

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/check"
)

func TestEntriesJustBelowZeroAreZero(t *testing.T) {
	const tiny = -2.7755575615628914e-17 // 1 − 0.9 − 0.1
	p, exact := row{0.9, 0.1, tiny}, row{0.9, 0.1, 0}
	q := row{0.5, 0.25, 0.25}
	for name, f := range map[string]func(p row) (float64, error){
		"Entropy":       Entropy,
		"Renyi":         func(p row) (float64, error) { return Renyi(p, 0) },
		"KL":            func(p row) (float64, error) { return KL(q, p) },
		"CrossEntropy":  func(p row) (float64, error) { return CrossEntropy(p, q) },
		"JensenShannon": func(p row) (float64, error) { return JensenShannon(p, q) },
		"surprise":      func(p row) (float64, error) { return SelfInformation(p[2]) },
		"BinaryEntropy": func(p row) (float64, error) { return BinaryEntropy(p[2]) },
		"table":         func(p row) (float64, error) { return MutualInformation(rows(p, q)) },
		"NewJoint":      func(p row) (float64, error) { return must(NewJoint([]int{3}, p)).Entropy([]int{0}) },
		"NewChannel":    func(p row) (float64, error) { return must(NewChannel(rows(p, q, q))).MutualInformation(p) },
		"NewZ":          func(p row) (float64, error) { return must(NewZ(p[2])).MutualInformation(row{0.5, 0.5}) },
	} {
		if got, err := f(p); err != nil || got != must(f(exact)) || p[2] != tiny {
			t.Errorf("%s: %v, %v", name, got, err)
		}
	}
	// Counts have no unit, so what is small depends on their sum.
	check.Wraps(t, "small weights", stochastic.ErrInvalid, check.Err(NewJoint([]int{2}, row{1e-9, -1e-9})))
	check.Wraps(t, "a small table", stochastic.ErrInvalid, check.Err(MutualInformation(rows(row{1e-9, -1e-9}))))
}

func TestWithContextStopsMethodsAndSparesTheOriginal(t *testing.T) {
	c, j := must(NewZ(0)), must(NewJoint([]int{2, 2}, row{1, 0, 0, 1}))
	cancelled, cancel := context.WithCancel(background)
	cancel()
	coin, sent := row{0.5, 0.5}, []int{0, 1}
	for sentinel, ctx := range map[error]context.Context{context.Canceled: cancelled, stochastic.ErrInvalid: nil} {
		c, j := c.WithContext(ctx), j.WithContext(ctx)
		for name, err := range map[string]error{
			"Output":                    check.Err(c.Output(coin)),
			"Posterior":                 check.Err(c.Posterior(coin, 0)),
			"Channel.MutualInformation": check.Err(c.MutualInformation(coin)),
			"Cascade":                   check.Err(c.Cascade(c)),
			"Transmit":                  c.Transmit(sent, sent, nil),
			"Marginal":                  check.Err(j.Marginal(0)),
			"Conditional":               check.Err(j.Conditional(0, 0)),
			"Entropy":                   check.Err(j.Entropy([]int{0})),
			"Joint.MutualInformation":   check.Err(j.MutualInformation([]int{0}, []int{1})),
		} {
			check.Wraps(t, name, sentinel, err)
		}
		if !math.IsNaN(j.TotalCorrelation()) {
			t.Error("a stopped TotalCorrelation has a value")
		}
	}
	if err := c.Transmit(sent, sent, nil); err != nil || !slices.Equal(sent, []int{0, 1}) || j.TotalCorrelation() != 1 {
		t.Errorf("the originals give %v, %v and %v", sent, err, j.TotalCorrelation())
	}
}

// Wherever the deadline falls, a call ends with the whole result, or with an error and true bounds.
func TestRunsStopAnywhere(t *testing.T) {
	w, source := randomChannel(150, 120), slices.Repeat(row{1.0 / 150}, 150)
	c, random := must(NewChannel(w)), rand.New(rand.NewPCG(1, 2))
	x, y := make([]int, 50_000), make([]int, 50_000)
	for i := range x {
		x[i], y[i] = random.IntN(1000), 1000*random.IntN(1000)
	}
	for name, call := range map[string]func(context.Context) (low, high float64, err error){
		"Capacity": func(ctx context.Context) (float64, float64, error) {
			got, err := c.Capacity(ctx, nil)
			return got.Bits, got.Bits + got.Gap, err
		},
		"RateDistortion": func(ctx context.Context) (float64, float64, error) {
			got, err := RateDistortion(ctx, source, w, 0.003, &Settings{Tolerance: 1e-3})
			return got.Bits - got.Gap, got.Bits, err
		},
		"PermutationTest": func(ctx context.Context) (float64, float64, error) {
			got, err := PermutationTest(ctx, x, y, 5, stochastic.NewSource(1), nil)
			return got.Bits * got.PValue, got.Bits * got.PValue, err
		},
	} {
		least, most, err := call(background)
		for after := 10 * time.Microsecond; err == nil; after += after / 3 {
			ctx, cancel := context.WithCancel(background)
			time.AfterFunc(after, cancel)
			low, high, stopped := call(ctx)
			cancel()
			if empty := stopped != nil && high == 0; !empty && !(low <= most && high >= least) {
				t.Fatalf("%s after %v: [%v, %v] misses [%v, %v]", name, after, low, high, least, most)
			}
			if !errors.Is(stopped, context.Canceled) {
				err = stopped
				break
			}
		}
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestOneWorkerStartsNoGoroutine(t *testing.T) {
	w, symbols := randomChannel(300, 300), slices.Repeat([]int{0, 1, 2}, 10_000)
	c := must(NewChannel(w))
	one := &Settings{Workers: 1, Tolerance: 1e-2}
	started := check.Goroutines(t, func() {
		must(c.Capacity(background, one))
		must(RateDistortion(background, slices.Repeat(row{1.0 / 300}, 300), w, 0.001, one))
		must(PermutationTest(background, symbols, symbols, 100, nil, one))
	})
	if started > 0 {
		t.Errorf("%d goroutines were started", started)
	}
}

// shaped is a matrix with a shape and no entries to read.
type shaped struct {
	mat.Matrix
	rows, cols int
}

func (s shaped) Dims() (rows, cols int) { return s.rows, s.cols }

func TestMemoryIsCountedBeforeItIsTaken(t *testing.T) {
	many := make([]struct{}, 1<<30)
	for name, err := range map[string]error{
		"mutual information": check.Err(SampleMutualInformation(many, many, PlugIn)),
		"transfer entropy":   check.Err(TransferEntropy(many, many, 1, PlugIn)),
		"permutations":       check.Err(PermutationTest(background, many, many, 1, nil, nil)),
		"neighbours":         check.Err(NeighborEntropy(shaped{rows: 1 << 27, cols: 1}, 3)),
		"a wide distortion":  check.Err(RateDistortion(background, row{1}, shaped{rows: 1, cols: 1 << 28}, 0, nil)),
	} {
		check.Wraps(t, name, stochastic.ErrTooLarge, err)
	}
}
