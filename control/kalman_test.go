package control

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/check"
)

// gap is a missing observation.
var gap = math.NaN()

// exactNormal is a joint normal distribution in 512 bits. Each variable is added as a linear function of
// those before it, and an observation conditions them all at once, so it shares no recursion with the filter.
type exactNormal struct {
	mean          []*big.Float
	covariance    [][]*big.Float // the lower triangle
	logLikelihood float64
}

func long(x float64) *big.Float { return big.NewFloat(x).SetPrec(512) }

func addProduct(sum, x, y *big.Float) { sum.Add(sum, long(0).Mul(x, y)) }

func rounded(x *big.Float) float64 {
	f, _ := x.Float64()
	return f
}

func (e *exactNormal) at(i, j int) *big.Float { return e.covariance[max(i, j)][min(i, j)] }

// extend adds the variables m·x + shift + N(0, noise), where x starts at a place, and returns their place.
func (e *exactNormal) extend(m mat.Matrix, from int, shift vector, noise mat.Matrix) int {
	rows, cols := m.Dims()
	place := len(e.mean)
	for i := range rows {
		mean, row := long(shift[i]), make([]*big.Float, place+i+1)
		e.mean, e.covariance = append(e.mean, mean), append(e.covariance, row)
		for j := range row {
			row[j] = long(0)
			if j >= place {
				row[j] = long(noise.At(i, j-place))
			}
			for k := 0; k < cols && place > 0; k++ {
				addProduct(row[j], long(m.At(i, k)), e.at(from+k, j))
			}
		}
		for k := 0; k < cols && place > 0; k++ {
			addProduct(mean, long(m.At(i, k)), e.mean[from+k])
		}
	}
	return place
}

// observe conditions the variables on those from a place on, and drops those.
func (e *exactNormal) observe(place int, values vector) {
	for k := len(e.mean) - 1; k >= place && len(values) > 0; k-- {
		if y := values[k-place]; !math.IsNaN(y) {
			innovation, variance := long(0).Sub(long(y), e.mean[k]), e.at(k, k)
			miss, v := rounded(innovation), rounded(variance)
			e.logLikelihood -= (miss*miss/v + math.Log(2*math.Pi*v)) / 2
			for i := range k {
				gain := long(0).Quo(e.at(k, i), variance)
				addProduct(e.mean[i], gain, innovation)
				gain.Neg(gain)
				for j := range i + 1 {
					addProduct(e.at(i, j), gain, e.at(k, j))
				}
			}
		}
	}
	e.mean, e.covariance = e.mean[:place], e.covariance[:place]
}

// compare checks the state at a time, in units of its standard deviations plus a floor.
func (e *exactNormal) compare(t *testing.T, name string, got Filtered, time int, floor, tolerance float64) {
	t.Helper()
	covariance := got.Covariance(time)
	n := covariance.SymmetricDim()
	spread := func(i int) float64 { return math.Sqrt(math.Abs(rounded(e.at(time*n+i, time*n+i)))) + floor }
	for i := range n {
		want := rounded(e.mean[time*n+i])
		check.Near(t, fmt.Sprint(name, ": mean at ", time), got.Means.At(time, i), want,
			tolerance*(spread(i)+math.Abs(want)))
		for j := range n {
			check.Near(t, fmt.Sprint(name, ": covariance at ", time), covariance.At(i, j),
				rounded(e.at(time*n+i, time*n+j)), tolerance*spread(i)*spread(j))
		}
	}
}

func checkKalman(t *testing.T, name string, k Kalman, mean vector, prior, y *mat.Dense, floor, tolerance float64) {
	t.Helper()
	filtered, smoothed := must(k.Filter(mean, prior, y)), must(k.Smooth(mean, prior, y))
	tracker, online := must(k.Start(mean, prior)), 0.0
	times, sensors := y.Dims()
	var e exactNormal
	state := e.extend(k.A, 0, mean, prior)
	for time := range times {
		e.observe(e.extend(k.C, state, make(vector, sensors), k.R), y.RawRowView(time))
		e.compare(t, name+", filtered", filtered, time, floor, tolerance)
		online += must(tracker.Update(y.RawRowView(time)))
		if time == times-1 {
			break
		}
		var input vector
		push := make(vector, len(mean))
		if k.Inputs != nil {
			input = mat.Row(nil, time, k.Inputs)
			mat.Col(push, 0, product(k.B, upright(input...)))
		}
		state = e.extend(k.A, state, push, k.Q)
		check.Must(0, tracker.Predict(input))
	}
	for time := range times {
		e.compare(t, name+", smoothed", smoothed, time, floor, tolerance)
	}
	for _, got := range (vector{filtered.LogLikelihood, smoothed.LogLikelihood, online}) {
		check.Near(t, name+": the likelihood", got, e.logLikelihood, tolerance*(1+math.Abs(e.logLikelihood)))
	}
	sameMatrix(t, name+", online", upright(tracker.Mean(nil)...), filtered.Means.RowView(times-1), tolerance)
	sameMatrix(t, name+", online", tracker.Covariance(nil), filtered.Covariance(times-1), tolerance)
}

// gram returns a random covariance of at most some rank, whose entries are exact.
func gram(r *rand.Rand, n, rank int) *mat.Dense {
	root := filled(n, max(rank, 1), func(_, _ int) float64 { return float64((r.IntN(17)-8)*min(rank, 1)) / 4 })
	return product(root, root.T())
}

func TestKalmanIsConditioning(t *testing.T) {
	trials := 60
	if testing.Short() {
		trials = 6
	}
	for trial := range trials {
		r := rand.New(stochastic.NewSource(uint64(trial)))
		n, p, times := 1+r.IntN(6), 1+r.IntN(4), 1+r.IntN(7)
		k := Kalman{A: randomMatrix(uint64(trial), n, n, 1), C: gaussian(r, p, n), Q: gram(r, n, r.IntN(n+1))}
		noise := gram(r, p, p)
		noise.Add(noise, eye(p))
		k.R = noise
		if trial%2 == 0 {
			k.B, k.Inputs = gaussian(r, n, 2), gaussian(r, times, 2)
		}
		y := filled(times, p, func(_, _ int) float64 { return vector{gap, r.NormFloat64()}[min(r.IntN(4), 1)] })
		mean, prior := gaussian(r, 1, n).RawRowView(0), gram(r, n, r.IntN(n+2))
		checkKalman(t, fmt.Sprint("trial ", trial), k, mean, prior, y, 0, 1e-10)
	}
}

func TestIllConditionedKalman(t *testing.T) {
	r := rand.New(stochastic.NewSource(1))
	const small = 0x1p-30 // Its square is lost beside 1.
	still, moving := mat.NewDense(3, 3, nil), table(vector{1, .1, .005}, vector{0, 1, .1}, vector{0, 0, 1})
	for _, c := range []struct {
		name             string
		model            Kalman
		prior            *mat.Dense
		y                *mat.Dense
		floor, tolerance float64
	}{
		{"nearly the same precise sensors", Kalman{
			A: eye(3), C: table(vector{1, 1, 1}, vector{1, 1, 1 + small}), Q: still, R: times(small*small, eye(2)),
		}, eye(3), times(small, gaussian(r, 3, 2)), 0, 1e-15 / small},
		{"a diffuse prior", Kalman{A: moving, C: table(vector{1, 0, 0}), Q: times(1e-9, eye(3)), R: scalar(1e-8)},
			times(1e40, eye(3)), times(1e-4, gaussian(r, 12, 1)), 0, 1e-11},
		{"a mixed diffuse prior", Kalman{A: gaussian(r, 3, 3), C: gaussian(r, 2, 3), Q: eye(3), R: two(2, 1, 1, 2)},
			times(1e30, eye(3)), gaussian(r, 6, 2), 0, 1e-11},
		{"mixed units", Kalman{
			A: two(.9, 1e-30, 1e29, .5), C: two(1e15, 0, 1e35, 1e5),
			Q: two(2e-30, 1, 1, 1e30), R: two(1, 1e19, 1e19, 1e60),
		}, diagonal(1e-30, 1e30), gaussian(r, 8, 2), 0, 1e-12},
		{"a decay with no noise", Kalman{A: reflected(.01, .9, 0), C: gaussian(r, 1, 3), Q: still, R: eye(1)},
			eye(3), gaussian(r, 15, 1), 0, 1e-11},
		{"ARMA", Kalman{A: two(.7, 1, 0, 0), C: table(vector{1, 0}), Q: two(1, .25, .25, .0625), R: scalar(0)},
			two(3, .25, .25, .0625), gaussian(r, 25, 1), 1e-4, 1e-11},
	} {
		n, _ := c.prior.Dims()
		checkKalman(t, c.name, c.model, make(vector, n), c.prior, c.y, c.floor, c.tolerance)
	}
}

func planarModel() Kalman {
	a := eye(4)
	a.Set(0, 2, 0.1)
	a.Set(1, 3, 0.1)
	return Kalman{A: a, C: eye(4).Slice(0, 2, 0, 4), Q: times(0.01, eye(4)), R: two(1, .3, .3, 1)}
}

// A tracker never holds its covariance still, so it checks the filter that does.
func TestSteadyKalman(t *testing.T) {
	const steps = 3000
	r := rand.New(stochastic.NewSource(2))
	k, y := planarModel(), gaussian(r, steps, 5).Slice(0, steps, 1, 3).(*mat.Dense)
	k.B, k.Inputs = gaussian(r, 4, 1), gaussian(r, steps-1, 1)
	for time := 1000; time < 2000; time++ {
		y.Set(time, 0, gap)
	}
	for name, c := range map[string]Kalman{
		"a drift that settles": k,
		"an unobserved rotation": {
			A: table(vector{.5, 0, 0, 0}, vector{0, .5, 0, 0}, vector{0, 0, 0, 1}, vector{0, 0, -1, 0}),
			C: k.C, Q: diagonal(1, 1, 0, 0), R: k.R, B: k.B, Inputs: k.Inputs,
		},
	} {
		prior := diagonal(1, 2, 3, 4)
		got, tracker, sum := must(c.Filter(make(vector, 4), prior, y)), must(c.Start(make(vector, 4), prior)), 0.0
		for time := range steps - 1 {
			sum += must(tracker.Update(y.RawRowView(time)))
			if time%7 == 0 {
				sameMatrix(t, name, got.Means.RowView(time), upright(tracker.Mean(nil)...), 1e-11)
				sameMatrix(t, name, got.Covariance(time), tracker.Covariance(nil), 1e-12)
			}
			check.Must(0, tracker.Predict(vector{c.Inputs.At(time, 0)}))
		}
		check.Close(t, name, got.LogLikelihood, sum+must(tracker.Update(y.RawRowView(steps-1))), 1e-12)
	}

	steady := must(k.Steady())
	sameMatrix(t, "the limit", steady.Filtered, must(k.Filter(make(vector, 4), eye(4), y)).Covariance(steps-1), 1e-13)
	sameMatrix(t, "the gain", product(steady.Gain, k.R), product(steady.Filtered, k.C.T()), 1e-13)
	walk := must(Kalman{A: eye(1), C: eye(1), Q: eye(1), R: eye(1)}.Steady())
	check.AllClose(t, "a random walk", vector{walk.Predicted.At(0, 0), walk.Gain.At(0, 0), walk.Filtered.At(0, 0)},
		vector{math.Phi, math.Phi - 1, math.Phi - 1}, 1e-15)
}

// A sensor that sees nothing changes no estimate. If it is missing at every other time, no covariance is ever kept.
func TestSteadySmoother(t *testing.T) {
	const steps, trials = 1200, 24
	kept := 0
	for trial := range trials {
		r := rand.New(stochastic.NewSource(uint64(trial)))
		n, p := 1+r.IntN(9), 1+r.IntN(3)
		a := randomMatrix(uint64(trial), n, n, 1/math.Sqrt(float64(n)))
		k := Kalman{A: a, Q: gram(r, n, 1+r.IntN(n)), R: eye(p + 1)}
		unseen := trial % 3 / 2 * (n - 1) // The last state is then neither observed nor of any effect.
		k.C = filled(p+1, n, func(i, j int) float64 {
			if i == p || unseen > 0 && j == unseen {
				return 0
			}
			return r.NormFloat64()
		})
		for i := range unseen {
			k.A.(*mat.Dense).Set(i, unseen, 0)
		}
		if trial%2 == 0 {
			k.B, k.Inputs = gaussian(r, n, 2), gaussian(r, steps-1, 2)
		}
		y := gaussian(r, steps, p+1)
		for time := 400; time < 800; time++ {
			y.Set(time, 0, gap)
		}
		got := must(k.Smooth(make(vector, n), eye(n), y))
		for time := 0; time < steps; time += 2 {
			y.Set(time, p, gap)
		}
		want, name := must(k.Smooth(make(vector, n), eye(n), y)), fmt.Sprint("trial ", trial)
		sameMatrix(t, name, got.Means, want.Means, 1e-11)
		for time := 0; time < steps; time += 7 {
			sameMatrix(t, name, got.Covariance(time), want.Covariance(time), 1e-11)
		}
		if len(got.covariances.Store().Factors) < steps {
			kept++
		}
	}
	if kept < trials/2 {
		t.Errorf("only %d of %d trials kept a covariance", kept, trials)
	}
}

// After a gap, the state of x′ = 2x + noise is as good as unknown, so an observation of 1 puts it at 1.
func TestUnstableModeAcrossAGap(t *testing.T) {
	k := Kalman{A: scalar(2), C: eye(1), Q: eye(1), R: eye(1)}
	for _, length := range []int{25, 35, 50, 60, 400} {
		y := slices.Repeat(vector{gap}, length+1)
		y[0], y[length] = 0.7, 1
		got, err := k.Filter(vector{0}, eye(1), upright(y...))
		tracker := must(k.Start(vector{math.Ldexp(0.35, length)}, scalar(math.Ldexp(1, 2*length))))
		if _, online := tracker.Update(vector{1}); length <= 35 {
			check.Must(0, cmp.Or(err, online))
			check.AllClose(t, "the mean", vector{got.Means.At(length, 0), tracker.Mean(nil)[0]}, vector{1, 1}, 1e-3)
		} else {
			check.Wraps(t, "the filter", stochastic.ErrNoConvergence, err)
			check.Wraps(t, "the tracker", stochastic.ErrNoConvergence, online)
		}
	}
}

func TestTrackerDoesNotAllocate(t *testing.T) {
	k := planarModel()
	k.B = upright(0, 0, 1, 1)
	tracker, mean, covariance := must(k.Start(make(vector, 4), eye(4))), make(vector, 4), mat.NewSymDense(4, nil)
	y, u := vector{1, gap}, vector{1}
	check.Near(t, "the allocations", testing.AllocsPerRun(10, func() {
		must(tracker.Update(y))
		check.Must(0, tracker.Predict(u))
		tracker.Mean(mean)
		tracker.Covariance(covariance)
	}), 0, 0)
}

func TestKalmanErrors(t *testing.T) {
	one, zero := eye(1), scalar(0)
	walk, exact := Kalman{A: one, C: one, Q: one, R: one}, Kalman{A: one, C: one, Q: zero, R: zero}
	filter := func(k Kalman, y ...float64) error { return check.Err(k.Filter(vector{0}, one, upright(y...))) }
	soaring := Kalman{A: scalar(1e90), C: one, Q: one, R: one}
	stopped, cancel := context.WithCancel(t.Context())
	cancel()
	tracker := must(exact.Start(vector{0}, one))
	must(tracker.Update(vector{3}))
	for name, c := range map[string]struct{ want, got error }{
		"an infinite reading": {stochastic.ErrInvalid, filter(walk, 1, inf)},
		"a negative variance": {stochastic.ErrInvalid, filter(Kalman{A: one, C: one, Q: scalar(-1), R: one}, 1)},
		"inputs without B":    {stochastic.ErrInvalid, filter(Kalman{A: one, C: one, Q: one, R: one, Inputs: one}, 1)},
		"no density":          {stochastic.ErrNoSolution, filter(exact, 1, 1)},
		"no density online":   {stochastic.ErrNoSolution, check.Err(tracker.Update(vector{4}))},
		"a constant":          {stochastic.ErrNoSolution, check.Err(Kalman{A: one, C: one, Q: zero, R: one}.Steady())},
		"an unseen walk":      {stochastic.ErrNoSolution, check.Err(Kalman{A: one, C: zero, Q: one, R: one}.Steady())},
		"an overflow":         {stochastic.ErrTooLarge, filter(soaring, 1, gap, gap)},
		"a cancelled filter":  {context.Canceled, filter(walk.WithContext(stopped), 1)},
	} {
		check.Wraps(t, name, c.want, c.got)
	}
	check.AllClose(t, "the mean after an error", tracker.Mean(nil), vector{3}, 0)
}

func TestStoredFiltered(t *testing.T) {
	want := must(Kalman{A: two(1, 1, 0, 1), C: table(vector{1, 0}), Q: eye(2), R: eye(1)}.
		Filter(vector{0, 0}, eye(2), upright(1, gap, 4)))
	for _, data := range [][]byte{must(json.Marshal(want)), must(os.ReadFile("../testdata/filtered_v1.json"))} {
		var got Filtered
		check.Must(0, json.Unmarshal(data, &got))
		check.Close(t, "the likelihood", got.LogLikelihood, want.LogLikelihood, 1e-14)
		sameMatrix(t, "the means", got.Means, want.Means, 1e-14)
		for time := range 3 {
			sameMatrix(t, "the covariance", got.Covariance(time), want.Covariance(time), 1e-14)
		}
	}
}

func FuzzFiltered(f *testing.F) {
	f.Add(must(os.ReadFile("../testdata/filtered_v1.json")))
	f.Fuzz(func(t *testing.T, data []byte) {
		var got Filtered
		if json.Unmarshal(data, &got) != nil {
			return
		}
		for time := 0; got.Covariance(time) != nil; time++ {
			if variance := got.Covariance(time).At(0, 0); !(variance >= 0) {
				t.Errorf("a variance is %v", variance)
			}
		}
	})
}

// BenchmarkKalman follows a point round a circle, from a million readings.
func BenchmarkKalman(b *testing.B) {
	const steps = 1_000_000
	k := planarModel()
	for _, c := range []struct {
		name    string
		missing float64
		method  func([]float64, mat.Matrix, mat.Matrix) (Filtered, error)
	}{{"filter", 0, k.Filter}, {"filter_missing", 0.1, k.Filter}, {"smooth", 0, k.Smooth}} {
		b.Run(c.name, func(b *testing.B) {
			r := rand.New(stochastic.NewSource(6))
			y := filled(steps, 2, func(t, j int) float64 {
				if r.Float64() < c.missing {
					return gap
				}
				return 10*math.Sin(float64(t)/100+float64(j)*math.Pi/2) + r.NormFloat64()
			})
			for b.Loop() {
				must(c.method(make(vector, 4), eye(4), y))
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/steps, "ns/step")
		})
	}
}

// Only the last row is observed, as a constant plus a state that decays. Going back through the gap, what that says
// of the decaying state passes the range of a float64, and what it says of the constant must not be lost with it.
func TestSmoothingAcrossALongGap(t *testing.T) {
	const rows, decay = 400, 0.01
	k := Kalman{A: diagonal(decay, 1), C: table(vector{1, 1}), Q: diagonal(1, 0), R: eye(1)}
	y := filled(rows, 1, func(int, int) float64 { return gap })
	y.Set(rows-1, 0, 1)
	got, share := must(k.Smooth(vector{0, 0}, eye(2), y)), 1/(2+1/(1-decay*decay))
	check.AllClose(t, "the first mean", got.Means.RawRowView(0), vector{0, share}, 1e-12)
	sameMatrix(t, "the first covariance", got.Covariance(0), diagonal(1, 1-share), 1e-12)
}

// The variance creeps by less than rounding in a step while it is still thousands of roundings from its limit.
func TestASlowFilterSettlesAtItsLimit(t *testing.T) {
	const steps, q = 200_000, 1e-8
	walk := Kalman{A: eye(1), C: eye(1), Q: scalar(q), R: eye(1)}
	got := must(walk.Filter(vector{0}, eye(1), mat.NewDense(steps, 1, nil))).Covariance(steps - 1)
	rate := 2 * math.Sqrt(q) // The error of each step fades at this rate.
	check.Close(t, "the variance", got.At(0, 0), (math.Sqrt(q*q+4*q)-q)/2, 0x1p-52/rate)
}
