package stochastic_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/brownian"
	"github.com/stochastic/stochastic/control"
	"github.com/stochastic/stochastic/distributions"
	"github.com/stochastic/stochastic/firstpassage"
	"github.com/stochastic/stochastic/infotheory"
	"github.com/stochastic/stochastic/internal/check"
	"github.com/stochastic/stochastic/ising"
	"github.com/stochastic/stochastic/markov"
	"github.com/stochastic/stochastic/queue"
	"github.com/stochastic/stochastic/treemodel"
)

// work is some operations on one input, by name.
type work map[string]func() error

// BenchmarkScaling times operations at a small size, a usual one and ten times that. The sizes count
// what the input holds, so the time for each unit should be level unless the method is cubic.
func BenchmarkScaling(b *testing.B) {
	for _, family := range []struct {
		name  string
		usual int
		make  func(n int) work
	}{
		{"laws", 1e4, lawWork}, {"sparseChain", 1e4, sparseChainWork}, {"denseChain", 1e4, denseChainWork},
		{"ising", 1e3, isingWork},
		{"series", 1e4, seriesWork}, {"table", 1e4, tableWork}, {"plane", 1e4, planeWork},
		{"queue", 1e3, queueWork}, {"diffusion", 1e3, diffusionWork}, {"information", 1e4, informationWork},
		{"trees", 1e4, treeWork}, {"control", 1e4, controlWork}, {"kinetics", 1e4, kineticsWork},
		{"disorder", 1e3, disorderWork}, {"sizing", 1e3, sizingWork}, {"paths", 1e4, pathWork},
		{"derived", 1e4, derivedWork},
	} {
		b.Run(family.name, func(b *testing.B) {
			for _, n := range []int{16, family.usual, 10 * family.usual} {
				for name, run := range family.make(n) {
					b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
						b.ReportAllocs()
						for b.Loop() {
							if err := run(); err != nil && !errors.Is(err, stochastic.ErrNoConvergence) {
								b.Fatal(err)
							}
						}
						b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/float64(n), "ns/unit")
					})
				}
			}
		})
	}
}

var (
	ctx = context.Background()
	src = stochastic.NewSource(1)
)

func sure(f func()) func() error { return func() error { f(); return nil } }

func of[T any](f func() (T, error)) func() error { return func() error { return check.Err(f()) } }

func with[A, T any](f func(A) (T, error), a A) func() error {
	return func() error { return check.Err(f(a)) }
}

func side(n int) int { return int(math.Sqrt(float64(n))) }

func randomLaw(seed uint64, n int) []float64 {
	_, p := check.Must(distributions.NewFinite(check.Uniforms(9, n), check.Uniforms(seed, n))).Values()
	return p
}

func randomRows(k int) *mat.Dense {
	m := mat.NewDense(k, k, nil)
	for i := range k {
		m.SetRow(i, randomLaw(uint64(i), k))
	}
	return m
}

func symbols(seed uint64, n, levels int) (x []int) {
	for _, u := range check.Uniforms(seed, n) {
		x = append(x, int(u*float64(levels)))
	}
	return x
}

func lawWork(n int) work {
	u, dst := check.Uniforms(1, n), make([]float64, n)
	finite, die := check.Must(distributions.NewFinite(u, u)), check.Must(distributions.NewCategorical(u[:6]))
	covariance := mat.NewSymDense(side(n), nil)
	covariance.SymOuterK(1, mat.NewDense(side(n), 2*side(n), check.Uniforms(1, 2*side(n)*side(n))))
	return work{
		"NewFinite":       func() error { return check.Err(distributions.NewFinite(u, u)) },
		"NewCategorical":  with(distributions.NewCategorical, u),
		"FitGamma":        with(distributions.FitGamma, u),
		"FitCauchy":       with(distributions.FitCauchy, u),
		"FitNormal":       with(distributions.FitNormal, u),
		"Fill":            sure(func() { finite.Fill(dst, src) }),
		"Accumulator":     func() error { return new(distributions.Accumulator).Add(u...) },
		"SumOf":           func() error { return check.Err(distributions.SumOf(die, n)) },
		"ChernoffBound":   func() error { return check.Err(distributions.ChernoffBound(finite, 0.8, 9)) },
		"CentralLimit":    func() error { return check.Err(distributions.CentralLimit(die, n)) },
		"NewMultiNormal":  func() error { return check.Err(distributions.NewMultiNormal(u[:side(n)], covariance)) },
		"CouponCollector": func() error { _, _, err := distributions.CouponCollector(n, 8*n); return err },
	}
}

// chainWork builds the chain each time, since it keeps what it has found.
func chainWork(build func() *markov.Chain, start []float64) work {
	path := make([]int, len(start))
	return work{
		"Build":              sure(func() { build() }),
		"Classes":            sure(func() { build().Classes() }),
		"Stationary":         func() error { return check.Err(build().Stationary()) },
		"HittingTimes":       func() error { return check.Err(build().HittingTimes(0)) },
		"Committor":          func() error { return check.Err(build().Committor([]int{0}, []int{1})) },
		"SpectralGap":        func() error { return check.Err(build().SpectralGap()) },
		"Evolve":             func() error { return check.Err(build().Evolve(start, 100)) },
		"Reverse":            func() error { return check.Err(build().Reverse()) },
		"AsymptoticVariance": func() error { return check.Err(build().AsymptoticVariance(start)) },
		"Simulate":           func() error { return build().Simulate(path, 0, src) },
	}
}

func sparseChainWork(n int) work {
	var edges []markov.Edge
	for v, u := range check.Uniforms(1, n) {
		edges = append(edges, markov.Edge{U: v, V: (v + 1) % n, Weight: u + 0.1},
			markov.Edge{U: v, V: (v + side(n)) % n, Weight: 1})
	}
	w, sequence := chainWork(func() *markov.Chain { return check.Must(markov.NewWalk(n, edges)) }, randomLaw(1, n)),
		[][]int{symbols(1, n, 3)}
	trees, series := check.Must(markov.NewSpanningTrees(n, edges)), check.Uniforms(1, n)
	w["SpanningTree"] = func() error { return check.Err(trees.Sample(ctx, 0, src, nil)) }
	w["Fit"] = func() error { return check.Err(markov.Fit(sequence, nil, 1)) }
	w["Mean"] = func() error { return check.Err(markov.Mean(series)) }
	return w
}

func denseChainWork(n int) work {
	p := randomRows(side(n))
	build := func() *markov.Chain { return check.Must(markov.New(p)) }
	w := chainWork(build, randomLaw(1, side(n)))
	w["MixingTime"] = func() error { return check.Err(build().MixingTime(0.01)) }
	w["PassageTimes"] = func() error { return check.Err(build().PassageTimes()) }
	w["Accelerate"] = func() error { return check.Err(build().Accelerate()) }
	w["Kemeny"] = func() error { return check.Err(build().Kemeny()) }
	return w
}

func isingWork(n int) work {
	dims := []int{side(n), side(n)}
	lattice, glass := check.Must(ising.NewLattice(dims, 1, 0)), check.Must(ising.NewGlass(dims, 1, 0, src))
	bonds, fields, _ := glass.Graph()
	measure := func(u ising.Update) func() error {
		return func() error {
			return check.Err(check.Must(ising.NewSampler(lattice, 0.35, u, src)).Measure(ctx, 1000, nil))
		}
	}
	return work{
		"NewGraph":     func() error { return check.Err(ising.NewGraph(bonds, fields)) },
		"Exact":        with(lattice.Exact, 0.4),
		"Metropolis":   measure(ising.Metropolis),
		"Wolff":        measure(ising.Wolff),
		"SwendsenWang": measure(ising.SwendsenWang),
		"Anneal":       func() error { return check.Err(ising.Anneal(ctx, glass, 100, 8, src, nil)) },
		"Temper": func() error {
			return check.Err(ising.Temper(ctx, glass, []float64{0.3, 0.31, 0.32}, 200, src, nil))
		},
		"LogZ": func() error { return check.Err(ising.LogZ(ctx, glass, 0.2, 50, 32, src, nil)) },
	}
}

func queueWork(n int) work {
	s, line := queue.Station{Arrival: 0.95 * float64(n), Service: 1, Abandon: 0.3, Servers: n},
		slices.Repeat([]queue.Station{{Service: 1, Servers: 2}}, n)
	line[0].Arrival = 1
	routing := mat.NewDense(3, 3, []float64{0, 1, 0, 0.5, 0, 0.5, 0, 1, 0})
	closed := queue.Network{Population: n, Routing: routing,
		Stations: []queue.Station{{Service: 0.1, Servers: queue.Infinite}, {Service: 1, Servers: 16},
			{Service: 9, Servers: 1}}}
	return work{
		"Steady":    of(s.Steady),
		"Quantile":  sure(func() { check.Must(s.SojournLaw()).Quantile(0.99) }),
		"Transient": func() error { return check.Err(s.Transient(0, 3)) },
		"Open":      of(queue.Tandem(line...).Steady),
		"Closed":    of(closed.Steady),
		"FewestServers": func() error {
			return check.Err(s.FewestServers(ctx, queue.Target{Level: 0.9, Within: 0.01}, src, nil))
		},
		"HighestArrival": func() error {
			return check.Err(s.HighestArrival(ctx, queue.Target{PAbandon: 0.01}, src, nil))
		},
		"Simulate":     func() error { return check.Err(queue.Tandem(s).Simulate(ctx, 100*n, src, nil)) },
		"SimulateLine": func() error { return check.Err(queue.Tandem(line...).Simulate(ctx, 1000, src, nil)) },
		"Follow":       func() error { return check.Err(queue.Tandem(line[:3]...).Follow(ctx, 100, n, src, nil)) },
	}
}

func diffusionWork(n int) work {
	l, x, times := brownian.Langevin{Force: func(x, _ float64) float64 { return -math.Sin(x) }, D: 0.3},
		check.Uniforms(1, n), slices.Sorted(slices.Values(check.Uniforms(2, n)))
	p := firstpassage.Problem{Force: func(x float64) float64 { return -math.Sin(x) }, D: 1, Lower: -2, Upper: 3}
	rough := firstpassage.Problem{Force: p.Force, D: 1, Lower: -1, Upper: float64(n)}
	first := []brownian.Observable{func(x []float64) float64 { return x[0] }}
	return work{
		"Evolve": func() error { return l.Evolve(ctx, slices.Clone(x), 0, 1, 0.01, src, nil) },
		"Observe": func() error {
			return check.Err(brownian.Observe(ctx, l, x[:16], times, 0.01, first, src, nil))
		},
		"EvolveDensity":     func() error { return l.EvolveDensity(ctx, slices.Clone(x), -3, 3, 0, 5, nil) },
		"StationaryDensity": func() error { return check.Err(l.StationaryDensity(n, -3, 3)) },
		"Path": func() error {
			return check.Err(brownian.OrnsteinUhlenbeck{D: 1, Spring: 1}.Path(0, times, src))
		},
		"NewBoltzmann": func() error { return check.Err(brownian.NewBoltzmann(math.Cos, 0.1, 0, float64(n))) },
		"Simulate":     func() error { return check.Err(p.Simulate(ctx, n, 0.02, src, nil)) },
		"MeanTime":     of(rough.MeanTime),
	}
}

func informationWork(n int) work {
	p, q, x, y, w := randomLaw(1, n), randomLaw(2, n), symbols(1, n, 7), symbols(2, n, 7), randomRows(side(n))
	words, channel := strings.Fields(fmt.Sprint(symbols(3, n, n))), check.Must(infotheory.NewChannel(w))
	joint, dst := check.Must(infotheory.NewJoint([]int{2, 4, n / 8}, p)), make([]int, n)
	return work{
		"Entropy":           with(infotheory.Entropy, p),
		"KL":                func() error { return check.Err(infotheory.KL(p, q)) },
		"JensenShannon":     func() error { return check.Err(infotheory.JensenShannon(p, q)) },
		"MutualInformation": with(infotheory.MutualInformation, mat.Matrix(w)),
		"Joint":             func() error { return check.Err(joint.MutualInformation([]int{0}, []int{2}, 1)) },
		"SampleEntropy":     func() error { return check.Err(infotheory.SampleEntropy(words, 0)) },
		"TransferEntropy":   func() error { return check.Err(infotheory.TransferEntropy(x, y, 1, 0)) },
		"PermutationTest":   func() error { return check.Err(infotheory.PermutationTest(ctx, x, y, 100, src, nil)) },
		"KSG":               func() error { return check.Err(infotheory.KSG(p, q, 3)) },
		"NeighborInformation": func() error {
			given := mat.NewDense(n/4, 2, p[n/2:][:n/4*2])
			first, second := mat.NewVecDense(n/4, p[:n/4]), mat.NewVecDense(n/4, q[:n/4])
			return check.Err(infotheory.NeighborInformation(first, second, given, 3))
		},
		"NeighborDivergence": func() error {
			return check.Err(infotheory.NeighborDivergence(mat.NewDense(n/2, 2, p), mat.NewDense(n/2, 2, q), 3))
		},
		"NeighborEntropy": func() error { return check.Err(infotheory.NeighborEntropy(mat.NewDense(n/4, 4, p), 2)) },
		"Capacity":        func() error { return check.Err(channel.Capacity(ctx, nil)) },
		"Transmit":        func() error { return channel.Transmit(dst, make([]int, n), src) },
		"RateDistortion": func() error {
			return check.Err(infotheory.RateDistortion(ctx, w.RawRowView(0), w, 0.7/float64(side(n)), nil))
		},
	}
}

func treeWork(n int) work {
	var bonds []treemodel.Bond
	fields := check.Uniforms(1, n)
	for v := 1; v < n; v++ {
		bonds = append(bonds, treemodel.Bond{I: v, J: int(fields[v] * float64(v)), Coupling: 0.5})
	}
	m, rows := check.Must(treemodel.NewIsing(bonds, fields, 1)), slices.Collect(slices.Chunk(symbols(1, 20*n, 3), 20))
	records, stored := [][]string{strings.Split("abcdefghijklmnopqrst", "")}, check.Must(m.MarshalJSON())
	for _, row := range rows {
		records = append(records, strings.Fields(strings.Trim(fmt.Sprint(row), "[]")))
	}
	return work{
		"NewIsing":       func() error { return check.Err(treemodel.NewIsing(bonds, fields, 1)) },
		"Marginals":      with(m.Marginals, nil),
		"EdgeMarginals":  with(m.EdgeMarginals, nil),
		"MostProbable":   with(m.MostProbable, nil),
		"LogProb":        with(m.LogProb, make([]int, n)),
		"Sample":         func() error { return check.Err(m.Sample(10, nil, src)) },
		"MarshalJSON":    of(m.MarshalJSON),
		"UnmarshalJSON":  func() error { return new(treemodel.Model).UnmarshalJSON(stored) },
		"WriteDOT":       func() error { return m.WriteDOT(io.Discard) },
		"ChowLiu":        func() error { return check.Err(treemodel.ChowLiu(ctx, rows, nil)) },
		"ChowLiuRecords": func() error { return check.Err(treemodel.ChowLiuRecords(ctx, records, nil)) },
	}
}

func controlWork(n int) work {
	k := side(n)
	costs, unit := mat.NewDense(k, k, check.Uniforms(1, k*k)), mat.NewDiagDense(k, slices.Repeat([]float64{1}, k))
	grid := control.Grid{Costs: costs, Slip: 0.2, Moves: []control.Move{0, 1, 2, 3}}
	m, widths, a := check.Must(grid.MDP()), check.Uniforms(2, n), randomRows(k)
	policy := check.Must(m.Solve(ctx, 1, nil)).Policy
	walk := control.Problem[int, int]{Steps: k, Actions: func(_, _ int) []int { return []int{-1, 0, 1} },
		Next: func(_, x, u int) int { return x + u }, Final: func(x int) float64 { return float64(x % 7) }}
	spring := control.HJB{State: []control.Axis{{Lo: -2, Hi: 2, Points: k}, {Lo: -2, Hi: 2, Points: k}},
		Control: []control.Axis{{Lo: -1, Hi: 1, Points: 2}}, Time: 10 / float64(k), Steady: true,
		Drift: func(dst, x, u []float64, _ float64) { dst[0], dst[1] = x[1], u[0]-x[0] },
		Final: func(x []float64) float64 { return x[0] }}
	return work{
		"Break":         with(control.Paragraph{Width: 15}.Break, widths),
		"CheapestPath":  with(control.CheapestPath, mat.Matrix(costs)),
		"Grid":          of(grid.MDP),
		"Discounted":    func() error { return check.Err(m.Solve(ctx, 0.999, nil)) },
		"ToGoal":        func() error { return check.Err(m.Solve(ctx, 1, nil)) },
		"Average":       func() error { return check.Err(m.SolveAverage(ctx, nil)) },
		"Evaluate":      func() error { return check.Err(m.Evaluate(ctx, policy, 1, nil)) },
		"Horizon":       func() error { return check.Err(m.SolveHorizon(ctx, 20, 1, nil, nil)) },
		"Problem":       func() error { return check.Err(walk.Solve(ctx, []int{0}, nil)) },
		"HJB":           func() error { return check.Err(spring.Solve(ctx, nil)) },
		"DiscreteLQR":   func() error { return check.Err(control.DiscreteLQR(a, costs, unit, unit)) },
		"ContinuousLQR": func() error { return check.Err(control.ContinuousLQR(a, costs, unit, unit)) },
		"Kalman": func() error {
			return check.Err(control.Kalman{A: a, C: unit, Q: unit, R: unit}.Smooth(widths[:k], unit, costs))
		},
		"Discretize": with(control.Linear{A: a, B: costs, Q: unit}.Discretize, 1.0),
		"BangBang":   of(control.BangBang{A: a, B: costs, Final: widths[:k], Time: 3}.Solve),
	}
}
