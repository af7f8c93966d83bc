package chains

import (
	"math"

	"github.com/stochastic/stochastic/internal/vec"
	"github.com/stochastic/stochastic/internal/watch"
)

// Process is a chain to follow in time. Four methods share the work, each for as long as it is the cheapest:
//
//   - ticks (tick.go), whose cost grows with the time;
//   - the limit (settle.go), once the distribution is provably close to it, or will be by the end (poincare.go);
//   - squaring (square.go), for a chain that is small enough to make dense;
//   - implicit steps (implicit.go), which lengthen as the fast modes die out.
//
// The first three subtract nothing, so every entry keeps its relative accuracy. An implicit step errs in each
// entry by a relative 3e-11 or an absolute 1e-31, and a result with smaller entries is found again more finely.
type Process struct {
	// Rates are the probabilities of a step, or in continuous time rates with no diagonal.
	Rates *Rates
	// Limit, if it is not nil, is called at most once. It may return nil.
	Limit func() *Limit
	// Floor, if it is not 0, is a probability that is too small to matter.
	Floor float64
	// Occupancy asks for the expected time in each state. In discrete time the start counts, and the end does not.
	// It is then the occupancy whose small entries are refined.
	Occupancy bool
	// Near, if it is not 0, is a total distance from the limit at which the limit will do. That distance never grows.
	Near float64
	// Budget, if it is not nil, is the cost that may be spent in place of maxCost, and is reduced by what was spent.
	Budget *float64
}

// mostCost is the cost that a walk may have.
func (p Process) mostCost() float64 {
	if p.Budget != nil {
		return *p.Budget
	}
	return maxCost
}

// Steps returns the distribution after so many steps in discrete time, and the occupancy if it is wanted.
func (p Process) Steps(run *watch.Run, start []float64, steps int) (end, occupancy []float64, err error) {
	return p.refine(run, start, func(w *walker) {
		w.discrete, w.steps, w.rest, w.clock = true, steps, float64(steps), 1
	})
}

// Time is [Process.Steps] in continuous time.
func (p Process) Time(run *watch.Run, start []float64, t float64) (end, occupancy []float64, err error) {
	clock := 0.0
	for i := 0; i < p.Rates.N && Live(run, i); i++ {
		clock = max(clock, p.Rates.Leaving(i))
	}
	if !(clock*t > 1e-290) {
		w := newWalker(run, p, start, t)
		w.dwell(t, w.now)
		return w.finish(nil)
	}
	return p.refine(run, start, func(w *walker) { w.rest, w.clock = t, clock })
}

// refine walks, and walks again with a lower floor for the implicit steps if that could show in the result.
// To follow a front down to the end of the range takes several times as long, and most results have no need of it.
func (p Process) refine(run *watch.Run, start []float64, set func(*walker)) (end, occupancy []float64, err error) {
	w := newWalker(run, p, start, 0)
	set(w)
	err = w.walk()
	mayRefine := func() bool { return w.leapt && w.leapFloor > lastLeapFloor && w.spent < p.mostCost()/50 }
	for err == nil && p.Floor == 0 && mayRefine() && run.Live() {
		least := w.least(start)
		if least*resolution >= w.leapFloor {
			break
		}
		finer := newWalker(run, w.Process, start, 0)
		set(finer)
		finer.limit, finer.leapFloor = w.limit, max(least*resolution/1000, lastLeapFloor)
		if finer.walk() != nil {
			break
		}
		w = finer
	}
	if p.Budget != nil {
		*p.Budget -= w.spent
	}
	return w.finish(err)
}

// least returns the smallest probability in the result, among the states that can be reached.
func (w *walker) least(start []float64) float64 {
	reached := make([]bool, len(start))
	for i, p := range start {
		reached[i] = p > 0
	}
	Spread(w.run, w.Rates, reached, nil)
	result, total := w.now, 1.0
	if w.Occupancy {
		result, total = w.occupancy, w.elapsed
	}
	least := 1.0
	for i, x := range result {
		if reached[i] {
			least = min(least, x/total)
		}
	}
	return least
}

// Costs are rough times in nanoseconds. They choose among methods, and maxCost is a few minutes.
const maxCost = 2e11

// A walk spends one part in trial of its budget before it is refused on a guess.
const trial = 64

// walker is a distribution on its way.
type walker struct {
	Process
	run      *watch.Run
	discrete bool
	clock    float64 // ticks in a unit of time

	now, occupancy []float64
	elapsed, rest  float64
	steps          int     // rest, exactly, in discrete time
	spent          float64 // the cost so far

	leapFloor float64 // the absolute error that an implicit step aims at
	leapt     bool    // whether one has been made

	chiSquare, comparedAt float64 // the divergence from the limit at an earlier time
	settlesIn             float64 // a forecast of the time until the limit is reached, or NaN
	power                 float64 // of the time, by which the divergence has lately fallen
	mixingTime            float64 // a bound on that time from any start, or 0 until it is needed

	ticker *ticker
	limit  *Limit
	leaper *leaper
}

func newWalker(run *watch.Run, p Process, start []float64, t float64) *walker {
	p.Floor = max(p.Floor, negligible)
	w := &walker{Process: p, run: run, now: Clone(run, start), rest: t}
	w.leapFloor, w.settlesIn = firstLeapFloor, math.NaN()
	if p.Occupancy {
		w.occupancy = make([]float64, len(start))
	}
	return w
}

func (w *walker) finish(err error) (end, occupancy []float64, _ error) {
	if !w.run.Live() {
		return nil, nil, stopped(w.run)
	}
	if err != nil {
		return nil, nil, err
	}
	vec.Normalize(w.now)
	return w.now, w.occupancy, nil
}

// pass moves the time on. In discrete time, dt is a whole number.
func (w *walker) pass(dt float64) {
	w.elapsed += dt
	switch {
	case dt >= w.rest:
		w.rest, w.steps = 0, 0
	case w.discrete:
		w.steps -= int(dt)
		w.rest = float64(w.steps)
	default:
		w.rest -= dt
	}
}

// dwell adds a multiple of x to the occupancy, if that is wanted.
func (w *walker) dwell(dt float64, x []float64) {
	vec.AddScaled(w.occupancy, w.occupancy, dt, x)
}

// walk goes to the end. Nothing tells beforehand when the distribution will settle or become smooth,
// so it ticks in stages that double, and turns to another method once it has spent what that would cost.
func (w *walker) walk() error {
	const firstStage, lastStages = 256, 16
	most := w.mostCost()
	for stage := float64(firstStage); w.rest > 0 && w.run.Live(); stage *= 2 {
		ticks := w.rest * w.clock
		dt := stage / w.clock
		if ticks <= lastStages*firstStage || ticks <= 2*stage {
			dt = w.rest
		}
		next, all, squaring := w.tickCost(dt), w.tickCost(w.rest), w.squareCost()
		if squaring <= min(all, w.spent+next) || squaring < all && w.spent+next > most {
			w.square()
			w.spent += squaring
			return nil
		}
		mayFinish := min(all, w.leapCost()) < most || squaring < math.Inf(1)
		if w.spent+next > most || !mayFinish && !w.maySettle(most) {
			return fail.TooLarge("these %d states neither settle nor change smoothly, and the %.3g steps that "+
				"remain would take more than a few minutes", w.Rates.N, ticks)
		}
		w.tick(dt)
		w.spent += next
		if w.rest == 0 || !w.run.Live() || w.settle() {
			return nil
		}
		w.leap(min(squaring, most))
	}
	return nil
}
