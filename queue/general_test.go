package queue_test

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"sort"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/distributions"
	"github.com/stochastic/stochastic/internal/check"
	"github.com/stochastic/stochastic/queue"
)

func fixedTime(t float64) *distributions.Finite {
	return check.Must(distributions.NewFinite([]float64{t}, nil))
}

// nearlyExponential is too far from the exponential distribution to be taken for it, but only just.
func nearlyExponential(rate float64) queue.Law {
	return check.Must(distributions.NewWeibull(1+1e-11, 1/rate))
}

func allMetrics(m queue.Metrics) []float64 {
	return []float64{m.InSystem, m.Waiting, m.Sojourn, m.Wait, m.PWait, m.PAbandon, m.Throughput, m.Utilization}
}

func TestGeneralFormulasMatchTheChain(t *testing.T) {
	for name, chain := range map[string]queue.Station{
		"one impatient":   {Arrival: 0.7, Service: 1, Abandon: 2, Servers: 1},
		"overloaded":      {Arrival: 1300, Service: 1, Abandon: 0.5, Servers: 1000},
		"rare hang-ups":   {Arrival: 20, Service: 2, Abandon: 0.01, Servers: 40},
		"renewal":         {Arrival: 8, Service: 1, Servers: 10},
		"a large renewal": {Arrival: 280.5, Service: 1, Servers: 300},
		"a light renewal": {Arrival: 1, Service: 1, Servers: 30},
	} {
		t.Run(name, func(t *testing.T) {
			s := chain
			if s.Abandon > 0 {
				s.Abandon, s.Patience = 0, nearlyExponential(s.Abandon)
			} else {
				s.Arrival, s.ArrivalLaw = 0, nearlyExponential(s.Arrival)
			}
			const tolerance = 1e-7 // The shape is off by 1e-11, and the load magnifies that.
			check.AllClose(t, "metrics", allMetrics(check.Must(s.Steady())),
				allMetrics(check.Must(chain.Steady())), tolerance)
			for _, law := range []func(queue.Station) (*queue.Delay, error){
				queue.Station.WaitLaw, queue.Station.SojournLaw,
			} {
				got, want := check.Must(law(s)), check.Must(law(chain))
				for _, x := range []float64{1e-3, 0.5, 3} {
					check.AllClose(t, "distribution", []float64{got.CDF(x), got.LogSurvival(x), got.LogProb(x)},
						[]float64{want.CDF(x), want.LogSurvival(x), want.LogProb(x)}, tolerance)
				}
				check.Close(t, "quantile", got.Quantile(0.99), want.Quantile(0.99), tolerance)
			}
			if s.Servers != 1000 {
				return
			}
			target := queue.Target{Level: 0.8, Within: 0.05, SojournLevel: 0.5, SojournWithin: 1}
			got := check.Must(s.FewestServers(ctx, target, nil, nil))
			want := check.Must(chain.FewestServers(ctx, target, nil, nil))
			check.AllClose(t, "levels", []float64{got.Level.Value, got.SojournLevel.Value},
				[]float64{want.Level.Value, want.SojournLevel.Value}, tolerance)
		})
	}
}

// For M/M/1 with a timeout τ, Barrer's share that is lost is (1−ρ)ρe/(1−ρ²e), where e = exp(−(μ−λ)τ).
func TestAFixedTimeout(t *testing.T) {
	for _, load := range []float64{0.2, 0.9, 3} {
		s := queue.Station{Arrival: load, Service: 1, Servers: 1, Patience: fixedTime(math.Pi)}
		e := math.Exp(-(1 - load) * math.Pi)
		lost, waits := (1-load)*load*e/(1-load*load*e), check.Must(s.WaitLaw())
		check.Close(t, "PAbandon", check.Must(s.Steady()).PAbandon, lost, 1e-11)
		_, shares := waits.Atoms()
		check.Close(t, "the point mass", shares[1], lost, 1e-11)
		check.Close(t, "the longest wait", waits.Quantile(1-lost/2), math.Pi, 1e-12)
		var back queue.Delay
		if err := json.Unmarshal(check.Must(json.Marshal(waits)), &back); err != nil {
			t.Fatal(err)
		}
		check.Close(t, "stored", back.CDF(1), waits.CDF(1), 0)
	}
}

func TestAStoredDelayWithATimeoutOpens(t *testing.T) {
	var waits queue.Delay
	if err := json.Unmarshal(check.Must(os.ReadFile("../testdata/queue_delay_station_v1.json")), &waits); err != nil {
		t.Fatal(err)
	}
	_, shares := waits.Atoms()
	check.Close(t, "timed out", shares[1], 1/(4*math.E-1), 1e-11) // as above, for a load of ½ and a timeout of 2
}

// The oracle is the chain of the number that an arrival finds, which with fixed gaps is a power of the death process.
func TestFixedGapsMatchTheEmbeddedChain(t *testing.T) {
	const servers, states, gap = 3, 80, 0.5
	var deaths, step mat.Dense
	deaths.ReuseAs(states+1, states+1)
	for n := 1; n <= states; n++ {
		deaths.Set(n, n-1, gap*float64(min(n, servers)))
		deaths.Set(n, n, -deaths.At(n, n-1))
	}
	step.Exp(&deaths)
	found := mat.NewVecDense(states+1, nil)
	found.SetVec(0, 1)
	for range 1000 {
		joined := mat.NewVecDense(states+1, append([]float64{0}, found.RawVector().Data[:states]...))
		found.MulVec(step.T(), joined)
	}
	var pWait, wait float64
	for n := servers; n < states; n++ {
		pWait, wait = pWait+found.AtVec(n), wait+found.AtVec(n)*float64(n-servers+1)/servers
	}
	m := check.Must(queue.Station{ArrivalLaw: fixedTime(gap), Service: 1, Servers: servers}.Steady())
	check.AllClose(t, "D/M/3", []float64{m.PWait, m.Wait}, []float64{pWait, wait}, 1e-10)
}

// The oracle is Erlang's alternating sum for M/D/1.
func TestFixedServiceMatchesErlangsSum(t *testing.T) {
	const load = 0.8
	waits := check.Must(queue.Station{Arrival: load, ServiceLaw: fixedTime(1), Servers: 1}.WaitLaw())
	survival := func(x float64) float64 {
		sum := 0.0
		for k := 0.0; k <= x; k++ {
			sum += math.Pow(load*(k-x), k) * math.Exp(load*(x-k)) / math.Gamma(k+1)
		}
		return 1 - (1-load)*sum
	}
	for _, x := range []float64{0.3, 1, 1.7, 9.1} {
		check.Close(t, "survival", waits.Survival(x), survival(x), 3e-6)
	}
	check.Close(t, "p99", survival(waits.Quantile(0.99)), 0.01, 3e-6)
	draws, over := make([]float64, 2000), 0
	waits.Fill(draws, stochastic.NewSource(1))
	for _, x := range draws {
		if x > 1.7 {
			over++
		}
	}
	check.Binomial(t, "draws", over, len(draws), survival(1.7))
}

// Far out in a heavy tail, a long wait is the rest of one long service.
func TestAHeavyTailedWait(t *testing.T) {
	service := check.Must(distributions.NewPareto(1.5, 1))
	waits := check.Must(queue.Station{Arrival: 0.1, ServiceLaw: service, Servers: 1}.WaitLaw())
	check.Close(t, "survival", waits.Survival(1e8), 0.1/0.7*2/math.Sqrt(1e8), 2e-3)
	check.Close(t, "p99", waits.Survival(waits.Quantile(0.99)), 0.01, 1e-4)
}

func TestFormulasRefuseWhatTheyAreNotExactFor(t *testing.T) {
	one := fixedTime(1)
	for name, s := range map[string]queue.Station{
		"batches":             {Batch: fixedTime(2)},
		"breakdowns":          {Uptime: fixedTime(9), Repair: one},
		"retries":             {Capacity: 2, Retries: 1, Backoff: one},
		"a schedule":          {Schedule: []queue.Shift{{Start: 1, Servers: 2}}},
		"timeouts and a room": {Patience: one, Capacity: 5},
	} {
		s.Arrival, s.Service, s.Servers = 0.1, 1, 1
		for call, err := range map[string]error{
			"Steady":           check.Err(s.Steady()),
			"SteadyClasses":    check.Err(s.SteadyClasses()),
			"Approximate":      check.Err(s.Approximate()),
			"Occupancy":        check.Err(s.Occupancy()),
			"WaitLaw":          check.Err(s.WaitLaw()),
			"SojournLaw":       check.Err(s.SojournLaw()),
			"Transient":        check.Err(s.Transient(0, 1)),
			"a network of one": check.Err(queue.Tandem(s).Steady()),
			"a network of two": check.Err(queue.Tandem(s, s).Steady()),
		} {
			check.Wraps(t, name+", "+call, stochastic.ErrInvalid, err)
		}
	}
	s, both := queue.Station{Arrival: 0.1, Service: 1, Servers: 1}, [][]int{{0, 1}}
	timed := s
	timed.Patience = one
	for name, n := range map[string]queue.Network{
		"a fork": {Forks: []queue.Fork{{Stations: both[0]}}}, "round robin": {RoundRobin: both},
		"the shorter of two": {ShorterOfTwo: both}, "least work": {LeastWork: both},
	} {
		n.Stations = []queue.Station{s, s}
		check.Wraps(t, name, stochastic.ErrInvalid, check.Err(n.Steady()))
	}
	check.Wraps(t, "timeouts in a network", stochastic.ErrInvalid, check.Err(queue.Tandem(timed, s).Steady()))
}

// With two classes of exponential service, the Laplace transform of the sojourn is rational, with two poles.
func TestTheSojournOfTwoExponentialServices(t *testing.T) {
	const arrival, share, fast, slow = 0.6, 0.75, 4.0, 0.25 / 1.1
	s := queue.Station{Servers: 1, Classes: []queue.Class{
		{Arrival: arrival * share, Service: fast}, {Arrival: arrival * (1 - share), Service: slow},
	}}
	// The transform is idle·(fast·slow + mixed·s)/(s² + sum·s + idle·fast·slow).
	idle, mixed := 1-arrival*(share/fast+(1-share)/slow), share*fast+(1-share)*slow
	sum := fast + slow - arrival
	gap := math.Sqrt(sum*sum - 4*idle*fast*slow)
	a, b := (sum-gap)/2, (sum+gap)/2
	weightA, weightB := idle*(fast*slow-mixed*a)/gap, idle*(mixed*b-fast*slow)/gap
	cdf := func(x float64) float64 { return -weightA/a*math.Expm1(-a*x) - weightB/b*math.Expm1(-b*x) }
	law := check.Must(s.SojournLaw())
	for _, x := range []float64{1e-300, 1e-9, 0.1, 3, 40, 500} {
		fadedA, fadedB := weightA*math.Exp(-a*x), weightB*math.Exp(-b*x)
		check.AllClose(t, fmt.Sprint("at ", x), []float64{law.CDF(x), law.Survival(x), law.Prob(x)},
			[]float64{cdf(x), fadedA/a + fadedB/b, fadedA + fadedB}, 3e-6)
	}
	mean := weightA/(a*a) + weightB/(b*b)
	check.Close(t, "mean", law.Mean(), mean, 1e-12)
	check.Close(t, "variance", law.Variance(), 2*weightA/(a*a*a)+2*weightB/(b*b*b)-mean*mean, 1e-10)
	check.Close(t, "p99", 1-cdf(law.Quantile(0.99)), 0.01, 3e-6)

	// The slow class alone misses what the two meet together.
	target := queue.Target{SojournLevel: 0.5, SojournWithin: 1.05 * law.Quantile(0.5)}
	together := check.Must(s.FewestServers(ctx, target, stochastic.NewSource(1), nil))
	alone := check.Must(s.FewestServers(ctx, queue.Target{Classes: []queue.Target{{}, target}},
		stochastic.NewSource(1), nil))
	if together.Servers != 1 || together.Simulated || alone.Servers != 2 {
		t.Errorf("got %d servers together (simulated: %v) and %d for the slow class, want 1 by formula and 2",
			together.Servers, together.Simulated, alone.Servers)
	}
}

func TestAFixedServiceShiftsTheWait(t *testing.T) {
	s := queue.Station{Arrival: 0.2, ServiceLaw: fixedTime(math.Pi), Servers: 1}
	waits, sojourns := check.Must(s.WaitLaw()), check.Must(s.SojournLaw())
	for _, x := range []float64{0, 0.3, 5, 20} {
		check.AllClose(t, fmt.Sprint("at ", x), []float64{sojourns.Survival(x + math.Pi), sojourns.Prob(x + math.Pi)},
			[]float64{waits.Survival(x), waits.Prob(x)}, 1e-5)
	}
	values, probs := sojourns.Atoms()
	check.AllClose(t, "the point mass", append(values, probs...), []float64{math.Pi, 1 - 0.2*math.Pi}, 1e-14)
	check.AllClose(t, "below it", []float64{sojourns.CDF(3), sojourns.Quantile(0.1)}, []float64{0, math.Pi}, 1e-14)
}

func TestWithNoArrivalsTheSojournIsTheService(t *testing.T) {
	service := check.Must(distributions.NewGamma(2, 3))
	law := check.Must(queue.Station{ServiceLaw: service, Servers: 1}.SojournLaw())
	check.AllClose(t, "sojourn", []float64{law.CDF(0.1), law.Survival(9), law.Prob(1), law.Variance()},
		[]float64{service.CDF(0.1), service.Survival(9), service.Prob(1), service.Variance()}, 1e-12)
}

func TestDrawsOfGeneralDelaysFollowTheirDistributions(t *testing.T) {
	spread := check.Must(distributions.NewLogNormal(-0.5, 1))
	for name, s := range map[string]queue.Station{
		"log-normal service": {Arrival: 0.8, ServiceLaw: spread, Servers: 1},
		"a heavy tail":       {Arrival: 0.1, ServiceLaw: check.Must(distributions.NewPareto(1.5, 1)), Servers: 1},
		"two classes": {Servers: 1, Classes: []queue.Class{
			{Arrival: 0.1, ServiceLaw: fixedTime(4)}, {Arrival: 0.9, Service: 3},
		}},
		"log-normal patience": {Arrival: 9, Service: 1, Patience: spread, Servers: 10},
		"an overload":         {Arrival: 1300, Service: 1, Patience: spread, Servers: 1000},
		"a timeout":           {Arrival: 3, Service: 1, Patience: fixedTime(1), Servers: 2},
	} {
		for _, law := range []*queue.Delay{check.Must(s.WaitLaw()), check.Must(s.SojournLaw())} {
			draws, edges := make([]float64, 50_000), []float64{0, 0.03, 0.1, 0.27, 0.3, 0.33, 0.9, 1, 3, 4, 9, 30}
			law.Fill(draws, stochastic.NewSource(1))
			counts, probs, below := map[int]int{}, map[int]float64{}, 0.0
			for _, x := range draws {
				counts[sort.SearchFloat64s(edges, x)]++
			}
			for i, edge := range append(edges, math.Inf(1)) {
				next := law.CDF(edge)
				probs[i], below = next-below, next
			}
			check.Histogram(t, fmt.Sprint(name, ", ", law), counts, probs)
		}
	}
}
