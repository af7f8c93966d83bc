package infotheory

import (
	"iter"
	"math"
	"slices"

	"github.com/stochastic/stochastic/internal/rng"
	"github.com/stochastic/stochastic/internal/watch"
)

// A row that is repeated may be a copy, as from a bootstrap or a join of tables, or may have been drawn again,
// if the variables are discrete or rounded. Copies would read as dependence. Four facts tell the kinds apart:
//
//   - A continuous variable has values in proportion to the n rows, and a discrete one a few. Likewise, an atom of
//     the distribution recurs in proportion to all the repeats, and a copied row a few times. Each line is drawn
//     at the square root, which both sides leave behind as the sample grows.
//   - Rounding makes about twice as many pairs of rows one step apart as it makes equal.
//   - So does heaping on round numbers, where the step is that from one heap to another.
//   - The gaps on the two sides of a value are alike on a grid. Between continuous values the lesser is on average
//     2·ln 2 − 1 of the greater, which is under half.

// repeats holds the distinct rows of a frame.
type repeats struct {
	frame
	run    *watch.Run
	of     codes   // the number of the distinct row that each row is
	counts []int32 // how often each occurs
	most   int32   // the greatest count that is not that of an atom
}

// manyValues reports whether a variable with so many distinct values may be continuous.
func (t frame) manyValues(values int) bool { return values > int(math.Sqrt(float64(t.length()))) }

// withoutCopies returns the frame with each copied row kept once.
func (t frame) withoutCopies(run *watch.Run) (frame, error) {
	n, manyValues := t.length(), false
	for _, v := range t {
		if !v.tied || !run.Live() {
			return t, run.Err()
		}
	}
	r := repeats{frame: t, run: run, of: codes{make([]int32, n), 1}}
	for _, v := range t {
		values := v.steps(run, math.Inf(1))
		manyValues = manyValues || t.manyValues(values.size)
		r.of = join(run, r.of, values)
		if !run.Live() {
			return nil, run.Err()
		}
	}
	r.counts = r.of.counts(run)
	singles := 0
	for _, count := range r.counts {
		singles += btoi(count == 1)
	}
	r.most = int32(math.Sqrt(float64(n - singles)))
	var repeated, rows, pairs float64
	for _, count := range r.counts {
		if r.suspect(count) {
			repeated, rows, pairs = repeated+1, rows+float64(count), pairs+float64(count)*float64(count-1)/2
		}
	}
	if !manyValues || repeated == 0 {
		return t, run.Err()
	}
	steps, continuous := r.grid()
	if !run.Live() {
		return nil, run.Err()
	}
	near := r.nearPairs(steps, pairs)
	// Dropping the copies also drops the rows that are equal by chance, so those must be few. A row that occurs
	// three times makes three pairs, and one that occurs more often may be a symbol.
	// At the limit on the near pairs, one row in twenty is lost so.
	separable := continuous || near <= float64(n)/10 && pairs <= 3*repeated
	switch {
	case !run.Live() || pairs <= near:
	case separable:
		return t.split(run, r.firsts(), 1)[0], run.Err()
	case rows > float64(n)/2 && pairs > near+5*math.Sqrt(pairs): // five standard errors of a Poisson count
		return nil, fail.Invalid("%.0f of the %d rows repeat only %.0f, far more often than rounding explains; "+
			"drop the repeats if they are copies, and for symbols use SampleEntropy, SampleMutualInformation "+
			"or TransferEntropy", rows, n, repeated)
	}
	return t, run.Err()
}

func (r *repeats) suspect(count int32) bool { return 1 < count && count <= r.most }

// steps numbers the values of a variable in rising order, and leaves out a number at each gap over the widest.
func (v variable) steps(run *watch.Run, widest float64) codes {
	c := codes{of: make([]int32, len(v.sorted))}
	for from, to := range v.ties(run) {
		if below, _ := v.gaps(from, to); from > 0 && below > widest {
			c.size++
		}
		for rank := from; rank < to; rank++ {
			c.of[v.row(rank)] = int32(c.size)
		}
		c.size++
	}
	return c
}

// grid returns the place of each row on the grid of each variable, and whether any variable is continuous
// where the rows repeat. The step of such a variable is at most its least gap.
func (r *repeats) grid() (steps []codes, anyContinuous bool) {
	for _, v := range r.frame {
		values, least, evenness, weight := 0, math.Inf(1), 0.0, 0.0
		for from, to := range v.ties(r.run) {
			below, above := v.gaps(from, to)
			values, least = values+1, min(least, above)
			for rank := from; rank < to && max(below, above) < math.Inf(1); rank++ {
				if r.suspect(r.counts[r.of.of[v.row(rank)]]) {
					evenness, weight = evenness+min(below, above)/max(below, above), weight+1
				}
			}
		}
		widest := math.Inf(1)
		if r.manyValues(values) && evenness < weight/2 {
			widest, anyContinuous = 1.5*least, true // between one step and two
		}
		steps = append(steps, v.steps(r.run, widest))
	}
	return steps, anyContinuous
}

// nearPairs returns the most pairs of rows that are one step apart in some direction: along one variable, from
// heap to heap of one, or along the ridge that the commonest rows form as one rises. It may stop once there are enough.
func (r *repeats) nearPairs(steps []codes, enough float64) (most float64) {
	// A row's hash is linear in its steps, so those of its neighbours follow from its own.
	n, random := r.length(), rng.New(rng.Key{})
	hashes, strides := make([]uint64, n), make([]uint64, len(steps))
	for v, c := range steps {
		strides[v] = random.Uint64()
		for from, to := range r.run.Pieces(n) {
			for i := from; i < to; i++ {
				hashes[i] += strides[v] * uint64(c.of[i])
			}
		}
	}
	var distinct []int
	counts, count := map[uint64]int32{}, func(row int) int32 { return min(r.most, r.counts[r.of.of[row]]) }
	for i := 0; i < n && r.run.Live(); i++ {
		if counts[hashes[i]] == 0 {
			counts[hashes[i]], distinct = count(i), append(distinct, i)
		}
	}
	for v, c := range steps {
		along, ridge, commonest := 0.0, 0.0, make([]int, c.size) // commonest is 1 + the row
		for from, to := range r.run.Pieces(len(distinct)) {
			for _, i := range distinct[from:to] {
				along += float64(count(i)) * float64(counts[hashes[i]+strides[v]])
				if best := &commonest[c.of[i]]; *best == 0 || count(i) > count(*best-1) {
					*best = i + 1
				}
			}
		}
		for step := 1; step < c.size && r.run.Live(); step++ {
			if i, j := commonest[step-1]-1, commonest[step]-1; i >= 0 && j >= 0 && adjacent(steps, i, j) {
				ridge += float64(count(i)) * float64(count(j))
			}
		}
		most = max(most, along, ridge)
		if most >= enough {
			break
		}
		for table := range r.frame[v].heapSteps(r.run, c) {
			pairs := 0.0
			for from, to := range r.run.Pieces(len(distinct)) {
				for _, i := range distinct[from:to] {
					if by := table[c.of[i]]; by > 0 {
						pairs += float64(count(i)) * float64(counts[hashes[i]+uint64(by)*strides[v]])
					}
				}
			}
			most = max(most, pairs)
		}
	}
	return most
}

// heapSteps yields tables of how many steps lead from each value to the one that is a period higher, or 0 if there
// is none. The periods are the least distances among the 2, 4, 8 and so on commonest values,
// since some heaps are rounder than others.
func (v variable) heapSteps(run *watch.Run, steps codes) iter.Seq[[]int32] {
	type value struct {
		x          float64
		step, rows int32
	}
	return func(yield func([]int32) bool) {
		var values, commonest []value
		halfStep := math.Inf(1)
		for from, to := range v.ties(run) {
			_, above := v.gaps(from, to)
			halfStep = min(halfStep, above/2)
			values = append(values, value{v.sorted[from], steps.of[v.row(from)], int32(to - from)})
		}
		const mostHeaps = 32 // to bound the cost
		for _, next := range values {
			at := len(commonest)
			for at > 0 && commonest[at-1].rows < next.rows {
				at--
			}
			commonest = slices.Insert(commonest, at, next)[:min(len(commonest)+1, mostHeaps)]
		}
		period := math.Inf(1)
		for heaps := 2; heaps <= len(commonest) && run.Live(); heaps *= 2 {
			for i, a := range commonest[:heaps] {
				for _, b := range commonest[:i] {
					period = min(period, math.Abs(a.x-b.x))
				}
			}
			table, j := make([]int32, steps.size), 0
			for _, low := range values {
				for j < len(values)-1 && values[j].x-low.x < period-halfStep {
					j++
				}
				if math.Abs(values[j].x-low.x-period) < halfStep {
					table[low.step] = values[j].step - low.step
				}
			}
			if !yield(table) {
				return
			}
		}
	}
}

// adjacent reports whether two rows are at most a step apart in every variable.
func adjacent(steps []codes, i, j int) bool {
	for _, c := range steps {
		if d := c.of[i] - c.of[j]; d < -1 || d > 1 {
			return false
		}
	}
	return true
}

// firsts marks the rows to drop with −1. It keeps the first of each row that is no atom, and so many rows
// of each atom that it keeps its share.
func (r *repeats) firsts() []int8 {
	var distinct, rows float64
	for _, count := range r.counts {
		if 0 < count && count <= r.most {
			distinct, rows = distinct+1, rows+float64(count)
		}
	}
	parts, kept := make([]int8, r.length()), make([]int32, len(r.counts))
	for i, code := range r.of.of {
		quota := 1.0
		if r.counts[code] > r.most {
			quota = float64(r.counts[code]) * distinct / rows
		}
		if float64(kept[code]) < quota {
			kept[code]++
		} else {
			parts[i] = -1
		}
	}
	return parts
}
