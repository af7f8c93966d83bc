package firstpassage

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/firstpassage/internal/paths"
	"github.com/stochastic/stochastic/internal/refine"
	"github.com/stochastic/stochastic/internal/rng"
	"github.com/stochastic/stochastic/internal/special"
	"github.com/stochastic/stochastic/internal/watch"
)

// Split estimates the probability of ending at a wall by multilevel splitting, however rare that is.
// See Glasserman, Heidelberger, Shahabuddin and Zajic (1999), "Multilevel splitting for estimating rare event
// probabilities".
//
// It cuts the way to the wall into stages, by short trial runs, so that about one particle in four gets
// through each. Then it starts so many particles afresh at each level, and multiplies the shares that
// reach the next before they end otherwise. For a probability p, the relative error is about √(2·ln(1/p)/particles).
// The step is at most dt. It is chosen for the whole product as in [Problem.Simulate], and the error bar includes
// the bias that is left.
//
// Each particle runs until it ends, so it is quick only if the other wall is near the bottom of the
// well, or there is Decay. It takes no Drive or moving Walls, under which a level has no single starting state;
// [Problem.Probability] gives such a probability, to its relative accuracy however small it is.
// If the particles are too few for an error bar, the error wraps [stochastic.ErrNoConvergence] and the estimate
// comes with it.
func (p Problem) Split(ctx context.Context, w Wall, particles int, dt float64, src rand.Source, settings *Settings,
) (stochastic.Estimate, error) {
	_, err := p.start(ctx, settings)
	if err := cmp.Or(err, w.check(), checkSwarm(particles, dt)); err != nil {
		return stochastic.Estimate{}, err
	}
	s := &splitting{run: p.run, key: rng.KeyFrom(src), wall: w, particles: particles}
	p.run = s.run.Side(0) // The stages report nothing.
	sure := stochastic.Estimate{Value: 1, ESS: math.Inf(1), DoF: math.Inf(1)}
	switch {
	case !p.homogeneous():
		return stochastic.Estimate{}, fail.Invalid("Split takes no Drive and no moving Walls; use Probability")
	case !p.absorbs(w):
		sure.Value = 0
		return sure, nil
	case p.Decay > 0:
	case p.Reflect[1-w]:
		return sure, nil
	case !p.has(1 - w):
		if certain, err := p.closeOff(1-w, 1e-7); certain || err != nil {
			return sure, err
		}
	}
	p.smoothPoles(particles)
	if err := s.plan(&p, dt); err != nil {
		return stochastic.Estimate{}, err
	}
	bias, settled, err := runExperiment(s, s.stages[0].swarm, particles, 1)
	if err != nil {
		return stochastic.Estimate{}, err
	}
	e, err := s.estimate()
	if err == nil && !settled {
		err = fail.NoConvergence("the bias does not fall with the step; list any jumps in Breaks")
	}
	return refine.Include(e, e.Value*math.Expm1(bias[0])), err
}

// splitting is the experiment of [Problem.Split]. Its one quantity is the logarithm of the probability.
type splitting struct {
	run       *watch.Run
	key       rng.Key
	rounds    uint64 // of following paths, each with its own random streams
	wall      Wall
	particles int

	stages       []stage
	pairs        int        // that each stage has followed
	fine, coarse paths.Ends // memory that the stages share
}

// stage is the way from one level to the next.
type stage struct {
	*swarm
	through discord
}

// follow adds so many paths, or pairs, to a stage.
func (s *splitting) follow(st *stage, count int, paired bool) error {
	if len(s.fine.Times) < count {
		s.fine = paths.NewEnds(count)
	}
	fine, coarse := s.fine.Slice(0, count), paths.Ends{}
	if paired {
		if len(s.coarse.Times) < count {
			s.coarse = paths.NewEnds(count)
		}
		coarse = s.coarse.Slice(0, count)
	}
	s.rounds++
	if err := st.follow(s.run.Side(0), s.key.Child(s.rounds), fine, coarse); err != nil {
		return err
	}
	if !paired {
		st.through.fine += float64(tally(s.run, fine.Outcomes)[s.wall])
	}
	for i, outcome := range coarse.Outcomes {
		st.through.add(Wall(fine.Outcomes[i]) == s.wall, Wall(outcome) == s.wall)
	}
	return s.run.Err()
}

// plan places the levels. It stops early once the probability has surely underflowed.
func (s *splitting) plan(p *Problem, dt float64) error {
	const trial, maxStages = 256, 2000
	w, level, goal := s.wall, p.Start, *p.wall(s.wall)
	stride := p.distance(w)
	if p.absorbs(1 - w) {
		stride = min(stride, p.distance(1-w))
	}
	for tries, divergences, logShare := 0, 0, 0.0; level != goal && logShare > -800; tries++ {
		if tries > maxStages {
			return fail.NoConvergence("%d stages reach only x = %v", maxStages, level)
		}
		next := level + w.outward()*stride
		if w.outward()*(goal-next) < stride/8 {
			next = goal
		}
		part := *p
		part.Start, *part.wall(w) = level, next
		swarm, err := newSwarm(&part, dt)
		if err != nil {
			return err
		}
		st := stage{swarm: swarm}
		err = st.affordable(s.particles)
		if err == nil {
			err = s.follow(&st, trial, false)
		}
		if errors.Is(err, errDiverged) && divergences < maxDivergences {
			dt, divergences = st.Longest()/2, divergences+1
			continue
		}
		if err != nil {
			return err
		}
		count := st.through.fine
		stride = math.Abs(next-level) * max(0.25, min(math.Log(4)/math.Log((trial+2)/(count+1)), 3))
		if count >= trial/12 {
			s.stages, level, logShare = append(s.stages, st), next, logShare+math.Log(count/trial)
		}
	}
	return nil
}

func (s *splitting) restart(halvings int) (dt float64, err error) {
	s.pairs = 0
	for i := range s.stages {
		st := &s.stages[i]
		st.Halvings, st.through = halvings, discord{}
		dt, err = max(dt, st.Longest()), cmp.Or(err, st.affordable(s.particles))
	}
	return dt, err
}

func (s *splitting) pair(count int) ([]refine.Comparison, float64, error) {
	var total refine.Comparison
	steps := 0.0
	for i := range s.stages {
		st := &s.stages[i]
		if err := s.follow(st, count-s.pairs, true); err != nil {
			return nil, 0, err
		}
		shown, share := st.through.compare(count, s.particles)
		total.Gap += shown.Gap / share
		total.Noise = math.Hypot(total.Noise, shown.Noise/share)
		total.StdErr = math.Hypot(total.StdErr, shown.StdErr/share)
		steps += st.steps()
	}
	s.pairs = count
	return []refine.Comparison{total}, steps, nil
}

func (s *splitting) complete() error {
	s.run.Total = len(s.stages)
	if s.pairs > s.particles {
		s.pairs = 0
	}
	for i := range s.stages {
		st := &s.stages[i]
		if s.pairs == 0 {
			st.through = discord{}
		}
		if err := s.follow(st, s.particles-s.pairs, false); err != nil {
			return err
		}
		s.run.Report(i + 1)
	}
	return nil
}

// estimate multiplies the shares that got through the stages.
func (s *splitting) estimate() (stochastic.Estimate, error) {
	var logShare, logSquare float64 // The second is of the mean square of the estimate, over its squared mean.
	n := float64(s.particles)
	fewest := n
	for _, st := range s.stages {
		through := st.through.fine
		logShare, fewest = logShare+special.Log(through/n), min(fewest, through)
		logSquare += math.Log1p((n - through + 1) / (n * (through + 1)))
	}
	value, spread := math.Exp(logShare), math.Expm1(logSquare)
	// The estimate is about log-normal, and its skew costs degrees of freedom.
	e := stochastic.Estimate{Value: value, StdErr: value * math.Sqrt(spread), ESS: 1 / spread, DoF: max(1, 0.25/spread)}
	if fewest < 10 || spread > 0.1 {
		return e, fail.NoConvergence("%d particles are too few for an error bar", s.particles)
	}
	return e, nil
}

// closeOff puts a wall on an open side, from which only a share of the ends at the other would come back.
// If everybody would, the other wall is certain.
func (p *Problem) closeOff(open Wall, share float64) (certain bool, err error) {
	profile, err := p.profile()
	if err != nil || !profile.Escapes(int(open)) {
		return err == nil, err
	}
	here, err := p.Probability(1 - open)
	if err != nil {
		return false, err
	}
	wall := p.wall(open)
	for distance := profile.Unit / 16; distance < largest; distance *= 2 {
		far := *p
		far.Start = p.Start + open.outward()*distance
		from, err := far.Probability(1 - open)
		if err != nil {
			return false, err
		}
		if from <= share*here {
			*wall = far.Start
			return false, nil
		}
	}
	return false, fail.NoConvergence("particles come back from too far toward %v", *wall)
}
