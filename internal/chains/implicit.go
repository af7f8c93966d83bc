package chains

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic/internal/vec"
)

// An implicit step works with the resolvent R = (1 − hQ)⁻¹, which moves a distribution on by an exponential time of
// mean h, and which elimination applies without subtraction. With U = 1 − R, the generating function
// of the Laguerre polynomials gives
//
//	exp(τhQ) = Rᵐ Σ cₖUᵏ,   cₖ = Lₖ⁽ᵐ⁻¹⁾(τ).
//
// U is small on the modes that change little in a time h, and near 1 on all the others, whether they decay or
// oscillate. So the terms die out just if the step resolves every mode that is still there, and the last
// one measures the error, entry by entry. In discrete time Q is P − 1, and the cₖ are those of a power of P.
//
// For these m, τ and degree, the step is L-stable and no |cₖ| exceeds 1700.
const (
	smoothings, stepOverH, degree = 6, 14, 32

	// The series ends at a power of U that is this small: relative to an entry, or absolutely.
	resolution                    = 2e-14
	firstLeapFloor, lastLeapFloor = 1e-34, 1e-265

	// solvesPerFold is about how many solves it takes to follow a spreading front while the time grows by a factor e.
	solvesPerFold = 500
)

// leaper makes implicit steps.
type leaper struct {
	*resolvent
	stride *Rates // in discrete time, the power of the chain that has no period
	period int
	floor  float64

	term, sum, solved, dwelt []float64
	worst                    int     // an entry that was lately too large
	retryAt                  float64 // the walker's cost at which to try again
	stepsPerFold             float64 // the time so far over the length of the latest step, which may have failed
}

// leapCost is the cost of going to the end by implicit steps, if the distribution is smooth enough.
// It is 0 until the elimination is planned.
func (w *walker) leapCost() float64 {
	if w.leaper == nil {
		return 0
	}
	if w.leaper.resolvent == nil {
		return math.Inf(1)
	}
	l := w.leaper
	cost := l.foldCost() * min(math.Log1p(w.rest/w.elapsed)+0.5, 6)
	_, solving := l.costs()
	if l.direct == nil && l.tooSlow > 0 { // No step can be longer than one at which the sweeps failed.
		cost = max(cost, w.horizon()/float64(l.period)*l.tooSlow/stepOverH*solving*smoothings)
	}
	// Steps far shorter than a spreading front needs show one that travels, as round a cycle. Each moves it by about
	// its width, which grows as the root of the time. Many fronts soon stop, so this counts only after a fair trial.
	solves := l.stepsPerFold * (smoothings + degree)
	if solves > 4*solvesPerFold && w.spent > w.mostCost()/trial {
		horizon := min(w.rest, w.horizon()*w.spreading())
		cost = max(cost, solves*solving*2*(math.Sqrt(1+horizon/w.elapsed)-1))
	}
	return cost
}

// horizon is the time to the end, or to the limit if that is forecast to come first.
func (w *walker) horizon() float64 {
	if w.settlesIn < w.rest {
		return w.settlesIn
	}
	return w.rest
}

func (l *leaper) foldCost() float64 {
	factoring, solving := l.costs()
	return 3*factoring + solvesPerFold*solving
}

// newLeaper plans the elimination. If that is not possible, the result has no resolvent.
func (w *walker) newLeaper() *leaper {
	const longestPeriod = 64
	l := &leaper{stride: w.Rates, period: 1, floor: w.leapFloor}
	if w.limit != nil {
		l.period = w.limit.period(longestPeriod)
	}
	if l.period == 1 && w.alternates() {
		l.period = 2
	}
	if l.period != 1 {
		l.stride = w.Rates.sparsePower(w.run, l.period)
	}
	if l.stride != nil && !l.stride.IsDense() { // Dense rates are squared in the time of a few eliminations.
		l.resolvent = newResolvent(w.run, l.stride)
	}
	return l
}

// alternates reports whether two steps move the distribution less than one does. Its slow modes
// are then near −1, as on a long cycle of odd length, and only every other step is smooth.
func (w *walker) alternates() bool {
	if !w.discrete {
		return false
	}
	var moved [2]float64
	w.ticker.load(w.now)
	for k := range moved {
		w.ticker.step()
		moved[k] = floats.Distance(w.ticker.now[:len(w.now)], w.now, 1)
	}
	return moved[1] < moved[0]
}

// leap makes implicit steps for as long as they are quicker than ticks, and the cost so far is within a budget.
func (w *walker) leap(budget float64) {
	const planning = 400 // ticks of a sparse matrix, which take as long as a plan
	remaining := w.tickCost(w.rest)
	if w.leaper == nil && (w.spent >= planning*float64(len(w.Rates.Val)) || remaining > w.mostCost()) {
		w.leaper = w.newLeaper()
	}
	l := w.leaper
	if l == nil || l.resolvent == nil || w.spent < l.retryAt || w.leapCost() > min(remaining, budget) {
		return
	}
	factoring, solving := l.costs()
	stepCost, ticking := (smoothings+degree)*solving, w.tickCost(w.elapsed)
	if ticking < 2*(factoring+stepCost) && ticking < w.mostCost()/16 {
		return // So early, ticks cover the same time for less.
	}
	l.allocate(w)
	w.march(budget, stepCost/ticking*w.elapsed/1.5)
	l.retryAt = 1.5 * w.spent
}

func (l *leaper) allocate(w *walker) {
	if l.term == nil {
		n := len(w.now)
		l.term, l.sum, l.solved = make([]float64, n), make([]float64, n), make([]float64, n)
		l.dwelt = make([]float64, len(w.occupancy))
	}
}

// march chooses the lengths of the steps, in units of the period. It stops if they get too short to be worth it.
func (w *walker) march(budget, shortest float64) {
	l, period := w.leaper, float64(w.leaper.period)
	shortest = max(shortest, w.leastLeap()) / period
	length, good, factored, moved := max(w.elapsed/period/4, 1.5*shortest), 0.0, 0.0, false
	for hold := 0; w.rest >= w.leastLeap() && length >= shortest && w.spent < budget && w.run.Live(); hold-- {
		dt := min(length, w.rest/period)
		if w.discrete {
			dt = math.Floor(min(dt, w.rest/period*(1-0x1p-50))) // Rounding must not lose the phase.
		}
		terms := degree + 1
		l.stepsPerFold = w.elapsed / (length * period)
		if dt != factored || l.solver != l.direct { // Sweeps are prepared for one distribution.
			factored = 0
			if l.prepare(stepOverH/dt, w.now, l.floor) {
				factored = dt
			}
			factoring, _ := l.costs()
			w.spent += factoring
		}
		if dt == factored {
			terms = w.implicitStep(dt)
			_, solving := l.costs()
			w.spent += float64(min(terms, degree)+smoothings) * solving
		}
		if terms > degree {
			if moved && w.settle() {
				w.leapt = true
				return
			}
			if w.leapCost() > budget {
				break
			}
			length, hold = min(dt/1.6, max(math.Sqrt(dt)*math.Sqrt(good), dt/1e3, good)), 3
			if good == 0 {
				length = dt / 2
			}
			continue
		}
		for range l.period {
			w.pass(dt)
		}
		good, moved = dt, true
		// The terms fell by this factor each, and may fall by that: their ratio is the room to grow.
		growth := math.Pow(resolution, 1/float64(degree-1)-1/float64(terms))
		if growth > 1.2 && hold <= 0 {
			length = dt * growth
		}
	}
	if moved {
		l.tidy(w.now)
		w.leapt = true
	}
}

// leastLeap is the shortest time that is left to an implicit step.
func (w *walker) leastLeap() float64 {
	if w.discrete {
		return 4 * stepOverH * float64(w.leaper.period)
	}
	return 1 / w.clock
}

// implicitStep moves on by dt, for which the resolvent is factored, and returns the terms that it took.
// If those are more than the degree, it has changed nothing.
func (w *walker) implicitStep(dt float64) (terms int) {
	l, h := w.leaper, dt/stepOverH
	a := 1.0
	if w.discrete {
		a += 1 / h
	}
	for i, p := range w.now {
		l.term[i] = p + 1e-280 // This keeps slow subnormal numbers away.
	}
	Copy(w.run, l.sum, l.term)
	Zero(w.run, l.dwelt)
	// The occupancy is (step − 1)/Q = h·(Σⱼ Rʲ Σ cₖUᵏ − Σ cₖRUᵏ⁻¹), for j from 1 to m and then k from 1.
	for before, c := 0.0, 1.0; terms < 2 || !l.isResolved(); terms++ {
		if terms == degree || !w.run.Live() {
			return degree + 1
		}
		k := float64(terms)
		before, c = c, (((1+a)*k+smoothings-stepOverH)*c-a*(k-1+smoothings)*before)/(k+1)
		l.apply(l.solved, l.term)
		vec.AddScaled(l.dwelt, l.dwelt, -c, l.solved)
		vec.AddScaled(l.term, l.term, -1, l.solved)
		vec.AddScaled(l.sum, l.sum, c, l.term)
	}
	from := l.sum
	for range smoothings {
		l.apply(w.now, from)
		vec.AddScaled(l.dwelt, l.dwelt, 1, w.now)
		from = w.now
	}
	vec.Scale(1/vec.Sum(w.now), w.now)
	if w.Occupancy {
		w.dwellOverPeriod(dt)
	}
	return terms
}

// dwellOverPeriod adds the occupancy of an implicit step, and of the steps that its stride passed over.
func (w *walker) dwellOverPeriod(dt float64) {
	l := w.leaper
	for i, x := range l.dwelt {
		if x < 1e-260 {
			l.dwelt[i] = 0
		}
	}
	vec.Normalize(l.dwelt)
	w.dwell(dt, l.dwelt)
	for range l.period - 1 {
		w.Rates.Advance(w.run, l.solved, l.dwelt)
		l.solved, l.dwelt = l.dwelt, l.solved
		w.dwell(dt, l.dwelt)
	}
}

// isResolved reports whether the latest term is too small to matter in every entry.
func (l *leaper) isResolved() bool {
	matters := func(i int) bool { return !(math.Abs(l.term[i]) <= resolution*math.Abs(l.sum[i])+l.floor) }
	for _, s := range [...]span{{l.worst, len(l.term)}, {0, l.worst}} {
		for i := s.from; i < s.to; i++ {
			if matters(i) {
				l.worst = i
				return false
			}
		}
	}
	return true
}

// tidy clears the entries that are nothing but error: far below any that matter, and not resolved by the last step.
func (l *leaper) tidy(x []float64) {
	for i, p := range x {
		if p < 1e-260 || p < 1e4*l.floor && math.Abs(l.term[i]) > 1e-9*math.Abs(l.sum[i]) {
			x[i] = 0
		}
	}
}
