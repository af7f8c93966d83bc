package chains

import (
	"math"
	"testing"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/check"
	"github.com/stochastic/stochastic/internal/vec"
)

// gene switches at a fast rate, and makes up to m−1 copies of a protein while it is on.
func gene(m int, fast float64) *Rates {
	return Collect(nil, 2*m, func(add func(i, j int, rate float64)) {
		for i := range 2 * m {
			add(i, i^1, fast)
			add(i, max(i-2, 0), float64(i/2))
			if i%2 == 1 && i+2 < 2*m {
				add(i, i+2, float64(m))
			}
		}
	})
}

// ring moves one way round at rate 1, and so oscillates for a time of about n².
func ring(n int) *Rates {
	return Collect(nil, n, func(add func(i, j int, rate float64)) {
		for i := range n {
			add(i, (i+1)%n, 1)
		}
	})
}

func point(n, state int) []float64 {
	x := make([]float64, n)
	x[state] = 1
	return x
}

// stepping makes the rates a stochastic matrix that stays put with the rest.
func stepping(r *Rates) *Rates {
	return Collect(nil, r.N, func(add func(i, j int, rate float64)) {
		r.Each(nil, add)
		for i := range r.N {
			add(i, i, 1-r.Leaving(i))
		}
	})
}

func closeAbove(t *testing.T, name string, got, want []float64, floor float64) {
	t.Helper()
	for i, p := range want {
		if !(math.Abs(got[i]-p) <= 1e-9*p+floor) {
			t.Errorf("%s: entry %d is %v, want %v", name, i, got[i], p)
			return
		}
	}
}

// Squaring shares no step with them, and package markov checks it against closed forms.
func TestImplicitStepsMatchSquaring(t *testing.T) {
	hard := hardChains(200)
	for _, c := range []struct {
		name     string
		rates    *Rates
		t        float64
		discrete bool
	}{
		{"gene", gene(100, 1e6), 2, false},
		{"ring", ring(150), 2e4, false},
		{"rugged", hard["rugged"]().rates(), 1e15, false},
		{"blocks", hard["blocks"]().rates(), 1e20, false},
		{"for ever", hard["lollipop"]().rates(), 1e305, false},
		{"rugged steps", stepping(hard["rugged"]().rates()), 1e12, true},
		{"square steps", stepping(hard["square"]().rates()), 5000, true},
	} {
		begin := func() *walker {
			w := newWalker(nil, Process{Rates: c.rates, Occupancy: true}, point(c.rates.N, 0), c.t)
			w.discrete, w.clock = c.discrete, 1
			if c.discrete {
				w.steps = int(c.t)
			}
			for i := 0; i < c.rates.N && !c.discrete; i++ {
				w.clock = max(w.clock, c.rates.Leaving(i))
			}
			return w
		}
		want, got := begin(), begin()
		want.square()
		got.tick(1000 / got.clock)
		got.leaper = got.newLeaper()
		got.leaper.allocate(got)
		got.march(math.Inf(1), 0)
		if got.rest*got.clock > 100 {
			t.Fatalf("%s: a time of %v is left", c.name, got.rest)
		}
		if got.rest > 0 {
			got.tick(got.rest)
		}
		closeAbove(t, c.name, got.now, want.now, 1e-29)
		closeAbove(t, c.name+", occupancy", got.occupancy, want.occupancy, 1e-29*c.t)
	}
}

// A method that damps what it cannot resolve would give the uniform distribution. The oracle is the Fourier series.
func TestOscillationsSurvive(t *testing.T) {
	const n, time = 1000, 2e5
	got, _, err := Process{Rates: ring(n)}.Time(nil, point(n, 0), time)
	want := make([]float64, n)
	for j := range want {
		for k := -5; k <= 5; k++ {
			angle := 2 * math.Pi * float64(k) / n
			decay := 2 * math.Pow(math.Sin(angle/2), 2)
			want[j] += math.Exp(-time*decay) * math.Cos(time*math.Sin(angle)-angle*float64(j)) / n
		}
	}
	check.AllClose(t, "ring", check.Must(got, err), want, 1e-9)
}

func TestCostHardlyGrowsWithTime(t *testing.T) {
	r := gene(300, 1e5)
	cost := func(time float64) float64 {
		w := newWalker(nil, Process{Rates: r}, point(r.N, 0), time)
		w.clock = 2e5
		if err := w.walk(); err != nil {
			t.Fatal(err)
		}
		return w.spent
	}
	if soon, late := cost(10), cost(1e200); !(late < 2*soon) {
		t.Errorf("the costs are %v and %v", soon, late)
	}
}

func TestSlideKernelsAgree(t *testing.T) {
	defer func(best int) { vectorWords = best }(vectorWords)
	r := stepping(hardChains(900)["square"]().rates())
	want, next := point(r.N, 400), make([]float64, r.N)
	for range 50 {
		r.Advance(nil, next, want)
		want, next = next, want
	}
	vec.Normalize(want)
	for _, vectorWords = range []int{vectorWords, 1} {
		got, _, err := Process{Rates: r}.Steps(nil, point(r.N, 400), 50)
		check.AllClose(t, "distribution", check.Must(got, err), want, 1e-13)
	}
}

func TestAnEndlessWalkIsRefused(t *testing.T) {
	w := newWalker(nil, Process{Rates: ring(MaxDense + 1)}, point(MaxDense+1, 0), 1e15)
	w.clock, w.spent = 1, maxCost
	check.Wraps(t, "walk", stochastic.ErrTooLarge, w.walk())
}

// Independent parts whose rates lie far apart, and a crash at a constant rate. The oracle is the
// product of the parts' closed forms. The factor would fill in, and the distribution never settles.
func TestSweepsServeImplicitSteps(t *testing.T) {
	const parts, n, time, crash = 11, 1 << 11, 5e4, 2e-5
	fail := func(k int) float64 { return 1e-5 * float64(k+1) }
	repair := func(k int) float64 { return 60 / math.Pow(3, float64(k)) }
	r := Collect(nil, n+1, func(add func(i, j int, rate float64)) {
		for s := range n {
			add(s, n, crash)
			for k := range parts {
				add(s, s^1<<k, []float64{fail(k), repair(k)}[s>>k&1])
			}
		}
	})
	want := append(vec.Constant(n, math.Exp(-crash*time)), -math.Expm1(-crash*time))
	for k := range parts {
		down := -fail(k) / (fail(k) + repair(k)) * math.Expm1(-time*(fail(k)+repair(k)))
		for s := range n {
			want[s] *= []float64{1 - down, down}[s>>k&1]
		}
	}
	w := newWalker(nil, Process{Rates: r}, point(n+1, 0), time)
	w.clock = r.Leaving(n - 1)
	w.tick(10)
	w.leaper = w.newLeaper()
	w.leaper.allocate(w)
	w.leaper.direct, w.leaper.sweeps, w.leaper.patience = nil, newRelaxation(nil, r), 400
	w.march(1e10, 0)
	closeAbove(t, "parts", w.now, want, 1e-29)
}

// These tails are far below the first floor of the implicit steps.
func TestImplicitStepsKeepTheTails(t *testing.T) {
	dying := Collect(nil, 301, func(add func(i, j int, rate float64)) {
		gene(150, 1e6).Each(nil, add)
		for i := 1; i < 299; i += 2 {
			add(i, 300, 0.5)
		}
	})
	for _, c := range []struct {
		name  string
		rates *Rates
		t     float64
	}{{"rising", gene(250, 1e6), 0.5}, {"dying", dying, 1000}} {
		got, _, err := Process{Rates: c.rates}.Time(nil, point(c.rates.N, 0), c.t)
		want := newWalker(nil, Process{Rates: c.rates}, point(c.rates.N, 0), c.t)
		want.clock = 2e6
		want.square()
		closeAbove(t, c.name, check.Must(got, err), want.now, 1e-259)
	}
}

// A front that circles for longer than the budget allows must be refused after a small part of that.
func TestACirclingFrontIsRefusedEarly(t *testing.T) {
	if testing.Short() {
		t.Skip("the trial is a fixed share of a budget that must pay for implicit steps")
	}
	const n, whole = MaxDense + 1, 2e10
	limit := func() *Limit { return &Limit{vec.Constant(n, 1./n), make([]int32, n), []int{1}} }
	budget := whole
	_, _, err := Process{Rates: ring(n), Limit: limit, Budget: &budget}.Time(nil, point(n, 0), 1e8)
	check.Wraps(t, "walk", stochastic.ErrTooLarge, err)
	if spent := whole - budget; spent > whole/8 {
		t.Errorf("the refusal cost %.2g", spent)
	}
}
