package chains

import (
	"math"

	"github.com/stochastic/stochastic/internal/compensated"
)

// Limit tells where the distributions of a chain tend. The states of a closed class of period d
// form d groups with consecutive numbers, and a step leads from each group to the next, round and round.
type Limit struct {
	Prob    []float64 // of each state, given its group
	Group   []int32   // of each state, or −1 for a transient one
	Periods []int     // of each closed class, in the order of the groups; all 1 in continuous time
}

// settle goes to the end if the distribution has reached its limit or is sure to, and reports whether it did.
//
// Within a closed class, the ratio of each later probability to its stationary one is an average of the present
// ratios. So if those are nearly equal, and the transient states are empty, that holds for ever.
func (w *walker) settle() bool {
	const finding = 1000 // ticks, which take about as long as it does to find the limit
	if w.Limit != nil && w.rest*w.clock > finding*max(2, 16-w.elapsed*w.clock/64) {
		w.limit, w.Limit = w.Limit(), nil
	}
	l := w.limit
	if l == nil || !w.run.Live() {
		return false
	}
	groups := 0
	for _, period := range l.Periods {
		groups += period
	}
	sums := make([]compensated.Sum, groups)
	for i, g := range l.Group {
		if g != none {
			sums[g].Add(w.now[i])
		}
	}
	masses := make([]float64, groups)
	for g := range masses {
		masses[g] = sums[g].Value()
	}
	tolerance := 4 * Tolerance(len(w.now))
	isSettled, chiSquare := w.compare(masses, tolerance)
	if !isSettled && !w.isNear(masses) {
		w.forecast(chiSquare, tolerance)
		if math.IsInf(chiSquare, 1) || !w.outlastsMixing(groups, tolerance) {
			return false
		}
		if w.Occupancy && !w.dwellOnTheWay(masses) {
			w.mixingTime = math.Inf(1)
			return false
		}
	}
	ends, times := l.rotate(masses, w.steps, w.rest)
	for i, g := range l.Group {
		w.now[i] = 0
		if g != none {
			w.now[i] = ends[g] * l.Prob[i]
		}
		if g != none && w.Occupancy {
			w.occupancy[i] += times[g] * l.Prob[i]
		}
	}
	w.pass(w.rest)
	return true
}

// compare reports whether each probability is within a relative tolerance of its limit, and returns the
// χ² divergence from that. It is +Inf while some probability lies where the limit has none.
func (w *walker) compare(masses []float64, tolerance float64) (isSettled bool, chiSquare float64) {
	isSettled, floor := true, 1e10*w.Floor
	for i, g := range w.limit.Group {
		want := 0.0
		if g != none {
			want = masses[g] * w.limit.Prob[i]
		}
		if miss := math.Abs(w.now[i] - want); !(miss <= tolerance*want+floor) {
			isSettled, chiSquare = false, chiSquare+miss/want*miss
		}
	}
	return isSettled, chiSquare
}

// forecast extends the latest decay of χ² down to the tolerance. The logarithm of χ² is convex in time for a
// reversible chain, which thus takes at least so long to settle.
func (w *walker) forecast(chiSquare, tolerance float64) {
	if w.elapsed == w.comparedAt {
		return
	}
	w.settlesIn, w.power = math.NaN(), math.Inf(1)
	if w.chiSquare > 0 && max(w.chiSquare, chiSquare) < math.Inf(1) {
		rate := max(0, math.Log(w.chiSquare/chiSquare)) / (w.elapsed - w.comparedAt)
		w.settlesIn = max(0, math.Log(chiSquare)-2*math.Log(tolerance)) / rate
		w.power = math.Log(w.chiSquare/chiSquare) / math.Log(w.elapsed/w.comparedAt)
	}
	w.chiSquare, w.comparedAt = chiSquare, w.elapsed
}

// spreading returns the factor by which the forecast falls short for a front that diffuses round a cycle or a torus.
// In d dimensions χ² falls as t^(−d/2) until the front fills the space, and then about 2π times as fast as it did
// just before. A front that drifts toward the limit has a far higher power, and its forecast holds.
func (w *walker) spreading() float64 {
	if !(w.power > 0 && w.power < 2) {
		return 1
	}
	return max(1, math.Pow(w.chiSquare, 1/w.power)/(2*math.Pi))
}

// maySettle reports whether ticks may yet reach the limit within a cost. It gives any chain a first half second,
// since some mix only after a delay, and one for which there is no forecast an eighth of the cost.
func (w *walker) maySettle(most float64) bool {
	switch {
	case w.Limit == nil && w.limit == nil:
		return false
	case math.IsNaN(w.settlesIn):
		return w.spent < most/8
	default:
		return w.spent < most/512 || w.spent+w.tickCost(w.settlesIn) < most
	}
}

// rotate returns the masses of the groups after a time t, which is so many steps if there is a period,
// and the time spent in each.
func (l *Limit) rotate(masses []float64, steps int, t float64) (ends, times []float64) {
	ends, times = make([]float64, len(masses)), make([]float64, len(masses))
	first := 0
	for _, period := range l.Periods {
		own, extra := masses[first:][:period], steps%period
		var total, window compensated.Sum // of the masses that pass a group in each round, and in the extra steps
		for g, mass := range own {
			total.Add(mass)
			if g >= period-extra {
				window.Add(mass)
			}
		}
		for g, mass := range own {
			arriving := own[(g-extra+period)%period]
			window.Add(mass)
			window.Add(-arriving)
			ends[first+g] = arriving
			times[first+g] = (t-float64(extra))/float64(period)*total.Value() + max(0, window.Value())
		}
		first += period
	}
	return ends, times
}

// period returns the least common multiple of the periods, or 0 if that is past a limit.
func (l *Limit) period(limit int) int {
	multiple := 1
	for _, period := range l.Periods {
		for step := multiple; multiple%period != 0; multiple += step {
			if multiple+step > limit {
				return 0
			}
		}
	}
	return multiple
}

// isNear reports whether the distribution is within [Process.Near] of the limit that has these masses in its groups.
func (w *walker) isNear(masses []float64) bool {
	distance := 0.0
	for i := 0; i < len(w.now) && distance < w.Near; i++ {
		want := 0.0
		if g := w.limit.Group[i]; g != none {
			want = masses[g] * w.limit.Prob[i]
		}
		distance += math.Abs(w.now[i] - want)
	}
	return distance < w.Near
}
