package firstpassage

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/firstpassage/internal/paths"
	"github.com/stochastic/stochastic/internal/refine"
	"github.com/stochastic/stochastic/internal/rng"
	"github.com/stochastic/stochastic/internal/series"
	"github.com/stochastic/stochastic/internal/watch"
)

// Settings adjusts a long run. A nil pointer, like a zero field, means the default.
type Settings struct {
	// Workers limits the goroutines that a simulation uses. The result does not depend on it.
	Workers int

	// Progress is told how much of the work is done, on the goroutine that started the run.
	Progress func(done, total int)

	// Horizon is the time at which [Problem.Simulate] stops. By default there is none if the mean is
	// finite. If it is infinite or unknown, the horizon is what keeps the run to seconds or a minute.
	Horizon float64
}

// start checks the settings, which may be nil, and the problem, and begins the problem's run.
func (p *Problem) start(ctx context.Context, settings *Settings) (given Settings, err error) {
	given = *cmp.Or(settings, &Settings{})
	p.run, err = watch.Start(ctx, fail, 0, given.Workers, given.Progress)
	return given, cmp.Or(err, p.check(), fail.NonNegative("Settings.Horizon", given.Horizon))
}

// Result is what became of simulated particles. Its error bars include the bias of the time step.
type Result struct {
	// Time is the mean time until the end. Those who are Alive count with the Horizon,
	// which makes it only a lower bound.
	Time stochastic.Estimate

	// Lower, Upper and Decayed are the shares of all the particles that ended in each way.
	Lower, Upper, Decayed stochastic.Estimate

	// Times has the times of the ends at each [Wall], in no order.
	Times [2][]float64

	// Alive is the number that had not ended by the Horizon, which may be +Inf.
	Alive   int
	Horizon float64

	// Step is the time step that was taken, but where breaks or closing walls shortened it.
	Step float64

	all          []float64
	survivalBias float64 // in standard errors
}

// Survival returns the share of the particles that outlived t. Its value is NaN past the horizon.
func (r Result) Survival(t float64) stochastic.Estimate {
	if !(t <= r.Horizon) || r.all == nil {
		return stochastic.Estimate{Value: math.NaN(), StdErr: math.Inf(1)}
	}
	count := r.Alive
	for _, end := range r.all {
		if end > t && end < r.Horizon {
			count++
		}
	}
	e := series.Share(float64(count), float64(len(r.all)))
	return refine.Include(e, r.survivalBias*e.StdErr)
}

// Simulate follows particles until they end, by Monte Carlo, in steps of at most dt.
//
// Between two steps a path is a Brownian bridge, from which it draws whether and when the particle touched a wall.
// So with only a Drift between fixed walls the times are exact at any dt. Otherwise it takes steps of weak order 2,
// and follows some particles twice, with the same noise and steps of double the length. It halves the step until
// the bias that those pairs show is below half a standard error, and the error bars include what is left. So dt need
// only be shorter than any pulse that TimeBreaks does not list, and a step's move than any feature that Breaks
// does not. It stops halving at 4·10⁹ steps in all, if it has done so four times, and the error bars are then wider.
//
// The error bar of Time is at least what the variance of the distribution gives, so it allows for a trap
// that no particle fell into. Under a Drive or moving Walls that holds only if the distribution can be solved for
// in about the time of the simulation, or a tenth of a second.
//
// If some particles are alive at the horizon, or the mean is infinite, or it rests on too heavy a tail, the error
// wraps [stochastic.ErrNoConvergence] and the result comes with it: all of it holds but Time. If the bias does not
// fall with the step, or paths diverge at any step, the error wraps that too. If the run would take more than 10¹³
// steps, as it would over a high barrier, or has more than 2²⁷ particles, which take up to 26 bytes each, it wraps
// [stochastic.ErrTooLarge].
func (p Problem) Simulate(ctx context.Context, particles int, dt float64, src rand.Source, settings *Settings,
) (Result, error) {
	given, err := p.start(ctx, settings)
	if err := cmp.Or(err, checkSwarm(particles, dt)); err != nil {
		return Result{}, err
	}
	run := p.run
	p.run = run.Side(0) // Only the last paths are reported.
	s := &simulation{run: run, key: rng.KeyFrom(src), particles: particles, horizon: given.Horizon}
	p.smoothPoles(particles)
	s.swarm, err = newSwarm(&p, dt)
	if err != nil {
		return Result{}, err
	}
	s.fence(&p)
	bias, settled, err := runExperiment(s, s.swarm, particles, quantities)
	if err != nil {
		return Result{}, err
	}
	r := s.result(&p, bias)
	r.Time, err = p.meanOf(r.all, s.mean)
	if err == nil && r.Alive == 0 && !p.homogeneous() {
		r.Time = p.allowForTraps(ctx, r)
	}
	r.Time = refine.Include(r.Time, bias[meanTime])
	switch {
	case !run.Live():
		return Result{}, run.Err()
	case !settled:
		err = fail.NoConvergence("the bias does not fall with the step, down to %.3g; list any jumps in Breaks", r.Step)
	case min(p.orderAt(Lower), p.orderAt(Upper)) < 0.25: // Below this, 95% intervals cover in under 92% of runs.
		err = fail.NoConvergence("a pole at a wall leaves a bias that hardly falls with the step; use Law")
	case r.Alive > 0:
		err = fail.NoConvergence("%d of %d particles are alive at the horizon of %.6g, so Time is only a lower bound",
			r.Alive, particles, r.Horizon)
	case math.IsInf(s.mean, 1):
		err = fail.NoConvergence("the mean is infinite, so Time is only a lower bound")
	}
	return r, err
}

// The quantities whose bias a simulation measures: the share of each outcome, and then these.
const (
	meanTime   = int(paths.Alive) + 1
	survivals  = meanTime + 1 // at each of survivalLevels
	quantities = survivals + len(survivalLevels)
)

var survivalLevels = [...]float64{0.1, 0.5, 0.9}

// simulation is the experiment of [Problem.Simulate].
type simulation struct {
	*swarm
	run       *watch.Run
	key       rng.Key
	rounds    uint64 // of following paths, each with its own random streams
	particles int
	horizon   float64 // the caller's, or 0

	fine, coarse paths.Ends // the second has only the pairs
	shown        []refine.Comparison
}

// fence closes an open side where particles are gone for good, since a force may take them on to infinity.
func (s *simulation) fence(p *Problem) {
	for _, w := range walls {
		if !p.homogeneous() || p.has(w) || !p.absorbs(1-w) {
			continue
		}
		fenced := *p
		fenced.Decay = 0
		if _, err := fenced.closeOff(w, 1e-12); err == nil && fenced.has(w) {
			s.Kinds[w], s.Walls[w] = paths.Fence, *fenced.wall(w)
		}
	}
}

func (s *simulation) restart(halvings int) (float64, error) {
	s.Halvings, s.Horizon, s.coarse = halvings, s.horizon, paths.Ends{}
	dt, n := s.Longest(), float64(s.particles)
	switch {
	case s.horizon > 0:
	case math.IsInf(s.mean, 1):
		s.Horizon = dt * math.Ceil(max(1e3, min(1e9/n, 1e6)))
	case math.IsNaN(s.mean):
		s.Horizon = dt * math.Ceil(max(1e4, min(1e10/n, 1e8)))
	default:
		s.Horizon = math.Inf(1)
	}
	if err := s.affordable(s.particles); err != nil {
		return dt, err
	}
	if s.fine.Times == nil {
		s.fine = paths.NewEnds(max(s.particles, leastPairs))
	}
	return dt, nil
}

func (s *simulation) nextKey() rng.Key {
	s.rounds++
	return s.key.Child(s.rounds)
}

func (s *simulation) pair(count int) ([]refine.Comparison, float64, error) {
	done, earlier := len(s.coarse.Times), s.coarse
	s.coarse = paths.NewEnds(count)
	copy(s.coarse.Times, earlier.Times)
	copy(s.coarse.Outcomes, earlier.Outcomes)
	if err := s.follow(s.run.Side(0), s.nextKey(), s.fine.Slice(done, count), s.coarse.Slice(done, count)); err != nil {
		return nil, 0, err
	}
	var events [quantities]discord
	var times, gaps series.Sample
	thresholds, differences := quantiles(s.fine.Times[:count]), make([]float64, min(count, watch.Piece))
	for from, to := range s.run.Pieces(count) {
		for i := from; i < to; i++ {
			fine, coarse, outcome := s.fine.Times[i], s.coarse.Times[i], s.fine.Outcomes[i]
			differences[i-from] = fine - coarse
			other := s.coarse.Outcomes[i]
			events[outcome].add(true, other == outcome)
			events[other].add(false, other != outcome)
			for k, t := range thresholds {
				events[survivals+k].add(fine > t, coarse > t)
			}
		}
		times.Add(s.fine.Times[from:to])
		gaps.Add(differences[:to-from])
	}
	if err := s.run.Err(); err != nil {
		return nil, 0, err
	}
	s.shown = make([]refine.Comparison, quantities)
	for k := range events {
		s.shown[k], _ = events[k].compare(count, s.particles)
	}
	time, gap := times.Mean(), gaps.Mean()
	s.shown[meanTime] = refine.Comparison{
		Gap: gap.Value, Noise: gap.StdErr, StdErr: time.StdErr * math.Sqrt(float64(count)/float64(s.particles)),
		Floor: 0x1p-40 * time.Value, // the rounding of a long sum of steps
	}
	return s.shown, time.Value / s.Longest(), nil
}

// quantiles returns about the times that survivalLevels of these outlive.
func quantiles(times []float64) (at [len(survivalLevels)]float64) {
	var some []float64
	for i := 0; i < len(times); i += 1 + len(times)/256 {
		some = append(some, times[i])
	}
	slices.Sort(some)
	for k, level := range survivalLevels {
		at[k] = some[int((1-level)*float64(len(some)))]
	}
	return at
}

func (s *simulation) complete() error {
	done := len(s.coarse.Times)
	if done > s.particles { // The pairs are in the order of their ends, so the first few are no fair sample.
		done = 0
	}
	if err := s.follow(s.run, s.nextKey(), s.fine.Slice(done, s.particles), paths.Ends{}); err != nil {
		s.run = s.run.Side(0) // Progress does not go back.
		return err
	}
	if done == s.particles {
		s.run.Total = 1
		s.run.Report(1)
	}
	return nil
}

// result sorts the ends by their outcomes. It leaves Time to the caller.
func (s *simulation) result(p *Problem, bias []float64) Result {
	ends := s.fine.Slice(0, s.particles)
	counts := tally(s.run, ends.Outcomes)
	r := Result{Horizon: s.Horizon, Step: s.Longest(), Alive: counts[paths.Alive], all: ends.Times}
	r.Times = [2][]float64{make([]float64, 0, counts[Lower]), make([]float64, 0, counts[Upper])}
	for from, to := range s.run.Pieces(s.particles) {
		for i, o := range ends.Outcomes[from:to] {
			if o < paths.Decayed {
				r.Times[o] = append(r.Times[o], ends.Times[from+i])
			}
		}
	}
	share := func(o paths.Outcome, possible bool) stochastic.Estimate {
		e := series.Share(float64(counts[o]), float64(s.particles))
		if !possible {
			e.StdErr = 0
		}
		return refine.Include(e, bias[o])
	}
	r.Lower, r.Upper = share(paths.Outcome(Lower), p.absorbs(Lower)), share(paths.Outcome(Upper), p.absorbs(Upper))
	r.Decayed = share(paths.Decayed, p.Decay > 0)
	for k := survivals; k < len(s.shown); k++ {
		r.survivalBias = max(r.survivalBias, bias[k]/s.shown[k].StdErr)
	}
	return r
}
