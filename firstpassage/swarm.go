package firstpassage

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/firstpassage/internal/paths"
	"github.com/stochastic/stochastic/internal/rng"
	"github.com/stochastic/stochastic/internal/watch"
)

const (
	maxParticles = 1 << 27 // Each takes up to 26 bytes.
	maxSteps     = 1e13
)

func checkSwarm(particles int, dt float64) error {
	if particles > maxParticles {
		return fail.TooLarge("%d particles; the limit is %d", particles, maxParticles)
	}
	return cmp.Or(fail.AtLeast("particles", particles, 1), fail.Positive("dt", dt))
}

// swarm is the simulation of a checked problem.
type swarm struct {
	paths.Model
	mean  float64 // of the time, or NaN if that is not known
	order float64 // the weak order of the steps, as far as it is known to hold at walls and breaks
}

// newSwarm prepares steps of at most dt.
func newSwarm(p *Problem, dt float64) (*swarm, error) {
	if err := p.check(); err != nil {
		return nil, err
	}
	s := &swarm{mean: math.NaN(), Model: paths.Model{
		Drift: p.Drift, D: p.D, Start: p.Start, Decay: p.Decay, Force: p.Force, Diffusion: p.Diffusion, Drive: p.Drive,
		Walls: [2]float64{p.Lower, p.Upper}, Moving: p.Walls, Breaks: p.TimeBreaks, Horizon: math.Inf(1), Run: p.run,
	}}
	if p.homogeneous() {
		mean, err := p.MeanTime()
		switch {
		case err == nil:
			s.mean = mean
		case errors.Is(err, stochastic.ErrInvalid): // After other errors it is just unknown.
			return nil, err
		}
	}
	for _, w := range walls {
		switch {
		case !p.has(w):
		case p.unattainable(w):
			s.Kinds[w] = paths.Unattainable
		case p.Reflect[w]:
			s.Kinds[w] = paths.Reflecting
		default:
			s.Kinds[w] = paths.Absorbing
		}
	}
	s.order = 1.5 // The force is not sampled past a wall, which can cost a step there half an order.
	mirrors := slices.Contains(s.Kinds[:], paths.Unattainable)
	if p.Reflect != [2]bool{} || mirrors || p.Diffusion != nil || len(p.Breaks) > 0 {
		s.order = 1
	}
	for _, w := range walls {
		if s.Kinds[w] == paths.Absorbing {
			s.order = min(s.order, p.orderAt(w))
		}
	}
	s.Step = min(dt, largest)
	if !s.exact() {
		s.Step = p.shorten(s.Longest())
	}
	return s, p.run.Err()
}

// exact reports whether the steps have no bias, which is so for a uniform drift between fixed walls.
func (s *swarm) exact() bool {
	return s.Force == nil && s.Drive == nil && s.Diffusion == nil && s.Moving == nil
}

// startingForce returns the whole force at time 0.
func (p *Problem) startingForce(x float64) float64 {
	if p.Drive == nil {
		return p.force(x)
	}
	return p.force(x) + p.Drive(x, 0)
}

// shorten returns a step of at most dt that passes over nothing that is known to matter: not the way to a wall,
// the change of the force near the start, or the space between two breaks. Two steps that both did might agree.
func (p *Problem) shorten(dt float64) float64 {
	force := p.startingForce
	for k := 1; k < len(p.Breaks) && p.run.Live(); k++ {
		if lo, hi := max(p.Breaks[k-1], p.Lower), min(p.Breaks[k], p.Upper); lo < hi {
			half := (hi - lo) / 2
			if limit := min(half*half/(2*p.diffusion(lo+half)), half/math.Abs(force(lo+half))); limit > 0 {
				dt = min(dt, limit)
			}
		}
	}
	for tries := 0; tries < 400 && p.run.Live(); tries++ {
		kick := math.Sqrt(2 * p.D * dt)
		below, above := p.Start-min(kick, p.distance(Lower)/2), p.Start+min(kick, p.distance(Upper)/2)
		if p.distance(Lower) == 0 {
			below = p.Start + (above-p.Start)/2
		} else if p.distance(Upper) == 0 {
			above = p.Start - (p.Start-below)/2
		}
		back, ahead := force(below), force(above)
		move, way := max(math.Abs(back), math.Abs(ahead))*dt, min(p.distance(Lower), p.distance(Upper))
		if !(math.Abs(ahead-back)*dt > (above-below)/4 || move > max(kick, way/4)) {
			break
		}
		dt /= 2
	}
	return dt
}

// steps returns about how many steps a path takes, or NaN if that is not known.
func (s *swarm) steps() float64 { return 1 + min(s.mean, s.Horizon)/s.Longest() }

// affordable refuses a run of so many paths that would take too many steps.
func (s *swarm) affordable(particles int) error {
	if steps := s.steps() * float64(particles); steps > maxSteps {
		return fail.TooLarge("the particles would take about %.1g steps; the limit is %g", steps, maxSteps)
	}
	return nil
}

// errDiverged tells the search for a step that this one is too long.
var errDiverged = fail.NoConvergence("paths diverge, or a function is not finite where they go")

// follow follows a path for each entry of fine, and its partner with double steps unless coarse is empty.
// Each block of paths is one step of the run.
func (s *swarm) follow(run *watch.Run, key rng.Key, fine, coarse paths.Ends) error {
	n := len(fine.Times)
	blocks := (n + paths.Size - 1) / paths.Size
	workers := blocks
	if steps := s.steps() * float64(n) / (1 << 15); steps < float64(blocks) {
		workers = int(steps)
	}
	run.Total = blocks
	err := watch.Jobs(run, run.Cores(workers), blocks, key, func(j *watch.Job, b *paths.Block) error {
		from, to := j.Index*paths.Size, min((j.Index+1)*paths.Size, n)
		if !b.Follow(&s.Model, j.Key(), fine.Slice(from, to), coarse.Slice(from, to), j.Live) {
			return errDiverged
		}
		j.Step()
		return nil
	})
	return cmp.Or(run.Err(), err)
}

// tally counts each outcome.
func tally(run *watch.Run, outcomes []paths.Outcome) (counts [paths.Alive + 1]int) {
	for from, to := range run.Pieces(len(outcomes)) {
		for _, o := range outcomes[from:to] {
			counts[o]++
		}
	}
	return counts
}
