package fokker

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/vec"
)

// Costs are rough times in nanoseconds, as in package chains. They are counted, so no result depends on the clock.

// goal is the error to reach. Once the cost passes the patience, the error that will do rises to the limit.
// The patience is at least the stretch times the cost of the first mesh, and the budget ten times that.
type goal struct{ aim, limit, patience, budget, stretch float64 }

// firstBudget is that of the first mesh: a few minutes.
const firstBudget = 2e11

// goal returns the caller's tolerance, or else aims at 1e-5, 1e-4 or 1e-3 in one, two or three dimensions,
// and after a few seconds settles for up to 1e-3 in one and 1e-2 in more.
func (e *Equation) goal() goal {
	if e.Tolerance > 0 {
		return goal{e.Tolerance, e.Tolerance, 1e9, 6e10, 300}
	}
	d := len(e.Axes)
	return goal{math.Pow10(d - 6), math.Pow10(min(d, 2) - 4), 1e9 * float64(d), 2e10, 30}
}

func (g goal) accepts(e estimate, cost float64) bool {
	late := max(1, cost/g.patience)
	allowed := min(g.aim*late*late*late*late, g.limit)
	return e.miss <= allowed && !e.unresolved || late > 1 && e.miss*e.share <= allowed
}

// result is what one mesh gives on the caller's cells.
type result struct {
	values []float64
	// Errors are measured against the sum of the entries' sizes plus the floor, or after a while against the scale.
	floor, scale float64
	// unresolved tells that meshes could agree by chance, and so does a sharpness, the integral of the density's
	// square, that grows from one to the next.
	unresolved bool
	sharpness  float64
	// No comparison of meshes shows the hidden error, nor the masked share of an extrapolation's correction.
	hidden, masked float64
	// firstOrder bounds the share of the result that is known to err in proportion to the cells' width.
	firstOrder float64
}

// level is a result, with its mesh.
type level struct {
	result
	width       float64 // of the cells, in the ladder's unit
	cells, cost float64
}

// estimate is an extrapolated result, with its relative error, and its size as a share of the scale.
type estimate struct {
	values      []float64
	miss, share float64
	unresolved  bool // as in its result; it then counts only once the patience is spent
}

// ladder is a sequence of meshes whose cells are those of a base, each cut into 1, 2, 3, 4, 6, 8, 12, … parts along
// every axis (Bulirsch's sequence).
type ladder struct {
	base    []partition
	parts   int
	seeing  int  // the parts from which a mesh sees all that the caller's cells would
	aligned bool // whether the base has the caller's cells
	central bool

	levels   []level // the last few
	climbed  int
	spent    float64
	gaps     [depth]float64               // of the best extrapolations at the last levels, the latest first
	paces    [families][depth + 1]float64 // of each kind of extrapolation at the last level
	order    float64                      // that the last levels show
	latest   estimate
	finished bool
}

// withCentralDifferences returns a ladder with the meshes of a new one.
func (l *ladder) withCentralDifferences() *ladder {
	return &ladder{base: l.base, parts: l.parts, seeing: l.seeing, central: true}
}

// maxMesh is the most cells of a mesh, which then takes under 3 GB.
const maxMesh = 5 << 20

func (l *ladder) nextCells() float64 {
	cells := 1.0
	for k := range l.base {
		cells *= float64(l.parts) * float64(l.base[k].count())
	}
	return cells
}

// nextCost predicts the cost of the next level from the trend of some others.
func (l *ladder) nextCost(known []level) float64 {
	if len(l.levels) > 0 {
		known = l.levels
	}
	n, power := len(known), 1.5
	if n == 0 {
		return 0
	}
	if n > 1 {
		power = max(1, min(math.Log(known[n-1].cost/known[n-2].cost)/math.Log(known[n-1].cells/known[n-2].cells), 2))
	}
	return known[n-1].cost * math.Pow(l.nextCells()/known[n-1].cells, power)
}

// solver finds the result on a mesh, and takes its cost from the budget. It may return no values,
// if the mesh is too coarse to have any.
type solver func(m *mesh, l *ladder, budget *float64) (result, error)

// Ticks is the total to give a run that reports progress.
const Ticks = 1000

// headStart is the number of levels that the first ladder, which suits most problems, climbs alone.
const headStart = 6

// errAbandoned is how a solver ends a race.
var errAbandoned = errors.New("abandoned")

// race climbs the ladders in turn until an estimate meets the goal.
func (e *Equation) race(ladders []*ladder, g goal, solve solver) ([]float64, error) {
	best, spent, failure := estimate{miss: math.Inf(1), share: 1}, 0.0, error(nil)
	for e.Run.Live() {
		l, cost := pick(ladders, best, g.budget-spent)
		if l == nil {
			break
		}
		if best.values != nil && g.accepts(best, spent+cost) {
			return best.values, nil
		}
		before, budget := l.spent, min(g.budget-spent, max(spent, 20*cost, 1e8))
		if spent == 0 {
			budget = firstBudget
		}
		found, err := e.climb(l, budget, solve)
		if spent == 0 && err == nil {
			g.patience, g.budget = max(g.patience, g.stretch*l.spent), max(g.budget, 10*g.stretch*l.spent)
		}
		spent += l.spent - before
		switch {
		case errors.Is(err, stochastic.ErrInvalid), errors.Is(err, stochastic.ErrNoSolution),
			errors.Is(err, errAbandoned):
			return nil, err
		case err != nil: // A finer mesh may be stable where this was not.
			*l = ladder{
				base: l.base, parts: l.parts, seeing: l.seeing, aligned: l.aligned, central: l.central,
				climbed: l.climbed, spent: l.spent,
			}
			failure = cmp.Or(failure, err)
		case found.values != nil:
			l.latest, best = found, found // A finer mesh overrules the coarser ones of its ladder.
			for _, other := range ladders {
				if other.latest.values != nil && other.latest.miss < best.miss {
					best = other.latest
				}
			}
		}
		if e.Run != nil && e.Run.Total > 0 && best.miss < 1 { // Progress is in the digits that are known.
			e.Run.Report(max(e.Run.Reported, int(min(math.Log(best.miss)/math.Log(min(g.aim, 1)/2), 0.99)*Ticks)))
		}
	}
	if best.values != nil && g.accepts(best, math.Inf(1)) {
		return best.values, nil
	}
	return nil, refusal(best, g, failure)
}

// pick returns the ladder to climb, if any can within the budget, and the predicted cost. It is the one that will then
// have cost least. The one in the lead counts a third of its cost. So does one of central differences, which tell
// nothing until they resolve the density, and then converge fast. These shares and the head start affect only the cost.
func pick(ladders []*ladder, best estimate, budget float64) (picked *ladder, cost float64) {
	first, least := ladders[0], math.Inf(1)
	for _, l := range ladders {
		next := l.nextCost(first.levels)
		l.finished = l.finished || l.nextCells() > maxMesh || next >= budget
		total := l.spent + next
		if l.central || l.latest.values != nil && l.latest.miss == best.miss {
			total /= 3
		}
		if !l.finished && (l == first || first.finished || first.climbed >= headStart) && total < least {
			picked, cost, least = l, next, total
		}
	}
	return picked, cost
}

// refusal explains a race that no ladder won.
func refusal(best estimate, g goal, failure error) error {
	const advice = "narrow the range, or give Breaks where the force jumps"
	switch {
	case best.values == nil && failure != nil:
		return fail.NoConvergence("no mesh can be solved within the limits of time and memory: %v", failure)
	case best.miss*best.share < 1:
		return fail.NoConvergence("the finest meshes within the limits of time and memory leave an error of %.2g, "+
			"for a tolerance of %.2g; raise Settings.Tolerance, %s", best.miss*best.share, g.limit, advice)
	}
	return fail.NoConvergence("no mesh within the limits of time and memory resolves the solution; %s", advice)
}

// climb solves on the next mesh of a ladder.
func (e *Equation) climb(l *ladder, budget float64, solve solver) (estimate, error) {
	parts, cells, partitions := l.parts, l.nextCells(), make([]partition, len(l.base))
	for k := range l.base {
		partitions[k] = l.base[k].divide(parts)
	}
	l.climbed++
	if parts&(parts-1) == 0 {
		l.parts = (3*parts + 1) / 2
	} else {
		l.parts = parts / 3 * 4
	}
	m, left := e.newMesh(partitions), budget
	m.central = l.central
	if !e.Run.Live() {
		return estimate{}, nil
	}
	r, err := solve(m, l, &left)
	cost := budget - left + 100*cells + 50*float64(len(r.values)) // with those of the mesh and the transfers
	l.spent += cost
	if err != nil || !e.Run.Live() || r.values == nil || !vec.AllFinite(r.values) {
		return estimate{}, err
	}
	l.levels = append(l.levels, level{r, 1 / float64(parts), cells, cost})
	if len(l.levels) > depth+1 {
		l.levels = slices.Delete(l.levels, 0, 1)
	}
	found := l.extrapolate(e.Run)
	switch {
	case parts < l.seeing:
		found.miss = math.Inf(1)
	case r.unresolved || l.sharpens(): // Then all the last few levels must agree.
		found.miss = max(found.miss, floats.Sum(l.gaps[:]))
	}
	return found, nil
}

// sharpens reports whether the density owes most of its variance to the mesh. If it owed all, its sharpness would
// grow at least as the square root of the cells in a row.
func (l *ladder) sharpens() bool {
	before, last := l.levels[max(0, len(l.levels)-2)], l.levels[len(l.levels)-1]
	return last.sharpness > before.sharpness*math.Pow(before.width/last.width, 0.25)
}

// clip sets the entries that extrapolation left negative to 0.
func clip(x []float64) {
	for i, value := range x {
		if value < 0 {
			x[i] = 0
		}
	}
}
