package treemodel

import (
	"math"
	"math/bits"
	"slices"

	"github.com/stochastic/stochastic/internal/watch"
	"github.com/stochastic/stochastic/treemodel/internal/bitcount"
)

// dataset is a table to learn from, by columns. An entry is held as a code: its place among its variable's values.
type dataset struct {
	*Settings
	weighting
	run    *watch.Run
	rows   int
	levels []int

	values  [][]int   // the value of each code of each variable; bitcount.Missing comes last
	singles [][]int64 // the count of each code
	freedom []float64 // the number of values found, less 1

	packed  *bitcount.Table
	columns [][]uint16 // the codes of the variables that have too many values to pack
	// byBits says that pairs of packed variables are counted by population count.
	byBits bool

	// Edges are chosen by the counts: the weights in whole multiples of 2⁻⁶² of their sum, which add exactly.
	counts    []int64
	allCounts int64
}

// mostDigits is the most binary digits of the weights for which a population count of each beats one pass in bundles.
const mostDigits = 4

func load[T bitcount.Integer](run *watch.Run, rows [][]T, s *Settings) (*dataset, error) {
	d := &dataset{Settings: s, weighting: weigh(run, len(rows), s), run: run, rows: len(rows)}
	d.byBits = d.round() <= mostDigits
	var digits []int64
	if d.byBits {
		digits = d.counts
	}
	var err error
	d.packed, err = bitcount.Pack(run, rows, digits)
	if err != nil {
		return nil, err
	}
	d.values, d.levels = slices.Clone(d.packed.Values), make([]int, len(rows[0]))
	if err := readPlain(d, rows); err != nil {
		return nil, err
	}
	for v, values := range d.values {
		if values != nil {
			d.levels[v] = slices.Max(values) + 1
		}
	}
	if err := d.settleLevels(); err != nil {
		return nil, err
	}
	d.countSingles()
	return d, run.Err()
}

// readPlain reads the variables that are not packed, and finds their levels. Each value is its own code.
func readPlain[T bitcount.Integer](d *dataset, rows [][]T) error {
	var plain []int
	d.columns = make([][]uint16, len(d.levels))
	for v, values := range d.values {
		if values == nil {
			plain, d.columns[v] = append(plain, v), make([]uint16, len(rows))
		}
	}
	const block = 64 // rows that stay in the cache while their columns are read
	for start := 0; start < len(rows) && plain != nil && d.run.Live(); start += block {
		for _, v := range plain {
			top := copyColumn(d.columns[v][start:], rows[start:min(start+block, len(rows))], v)
			if top >= maxLevels {
				return fail.TooLarge("variable %d has the value %d; number its values from 0, up to %d",
					v, top, maxLevels-1)
			}
			d.levels[v] = max(d.levels[v], top+1)
		}
	}
	return d.run.Err()
}

// copyColumn copies a variable, with maxLevels for a missing value, and returns its largest value.
func copyColumn[T bitcount.Integer](dst []uint16, rows [][]T, v int) int {
	dst = dst[:len(rows)]
	top := -1
	for r, row := range rows {
		x := int(row[v])
		dst[r], top = uint16(x|x>>(bits.UintSize-1)), max(top, x)
	}
	return top
}

// listValues lists the values of a plain variable, and gives any missing ones the next code.
func (d *dataset) listValues(v int) {
	column, missing := d.columns[v], false
	top := uint16(0)
	for _, x := range column {
		top = max(top, x+1) // A missing value wraps round.
		missing = missing || x == maxLevels
	}
	for x := range int(top) {
		d.values[v] = append(d.values[v], x)
	}
	if missing {
		d.values[v] = append(d.values[v], bitcount.Missing)
		for r, x := range column {
			column[r] = min(x, top)
		}
	}
}

// countSingles counts the codes of each variable.
func (d *dataset) countSingles() {
	d.singles, d.freedom = make([][]int64, len(d.levels)), make([]float64, len(d.levels))
	for v := 0; v < len(d.levels) && d.run.Live(); v++ {
		if d.columns[v] != nil {
			d.listValues(v)
		}
		switch {
		case d.columns[v] != nil:
			d.singles[v] = histogram(nil, d.columns[v], 1, len(d.values[v]), d.counts)
		case d.byBits:
			d.singles[v] = d.packed.Single(v)
		default:
			d.singles[v] = bitcount.Weigh(d.packed, -1, v, d.counts)
		}
		found := 0
		for code, count := range d.singles[v] {
			if count > 0 && d.values[v][code] != bitcount.Missing {
				found++
			}
		}
		d.freedom[v] = float64(max(0, found-1))
	}
}

// observed returns the share of the weight in the rows that have a value of v.
func (d *dataset) observed(v int) float64 {
	last := len(d.values[v]) - 1
	if d.values[v][last] != bitcount.Missing {
		return 1
	}
	return float64(d.allCounts-d.singles[v][last]) / float64(d.allCounts)
}

// hasGaps reports whether any value is missing.
func (d *dataset) hasGaps() bool {
	return slices.ContainsFunc(d.values, func(values []int) bool { return values[len(values)-1] == bitcount.Missing })
}

// countGaps returns the number of missing values, whatever their weights.
func (d *dataset) countGaps() (gaps float64) {
	var decoder bitcount.Decoder
	for v, values := range d.values {
		if last := len(values) - 1; values[last] == bitcount.Missing && d.run.Live() {
			gaps += histogram[float64](nil, d.column(v, &decoder), 1, len(values), nil)[last]
		}
	}
	return gaps
}

// settleLevels turns the levels found into those of the model.
func (d *dataset) settleLevels() error {
	widest := 0
	for v, found := range d.levels {
		d.levels[v] = max(1, found)
		if d.Levels != nil {
			if d.Levels[v] < d.levels[v] {
				return fail.Invalid("Levels[%d] is %d, but that variable needs %d", v, d.Levels[v], d.levels[v])
			}
			d.levels[v] = d.Levels[v]
		}
		if d.levels[v] > maxLevels {
			return fail.TooLarge("variable %d has %d values; the limit is %d", v, d.levels[v], maxLevels)
		}
		if v > 0 && d.levels[v] > maxCells/d.levels[widest] {
			return fail.TooLarge("variables %d and %d have %d and %d values; the limit is 2²⁶ pairs",
				widest, v, d.levels[widest], d.levels[v])
		}
		if d.levels[v] > d.levels[widest] {
			widest = v
		}
	}
	if fewestCells(d.levels, d.BIC) > maxCells {
		return fail.TooLarge("with %d values among %d variables, the tables pass 2²⁶ cells",
			fewestCells(d.levels, true), len(d.levels))
	}
	return nil
}

// fewestCells returns the size of the smallest model. No tree has fewer cells than the star about the variable with the
// fewest values, and no forest than the variables alone.
func fewestCells(levels []int, forest bool) int64 {
	fewest, values := int64(slices.Min(levels)), int64(0)
	for _, k := range levels {
		values += int64(k)
	}
	if forest {
		return values
	}
	return fewest + fewest*(values-fewest)
}

// round sets the counts, and returns how many binary digits they use.
func (d *dataset) round() int {
	if d.weights == nil {
		d.allCounts = int64(d.rows)
		return 1
	}
	_, exponent := math.Frexp(d.total)
	fine, digits := math.Ldexp(1, 62-exponent), int64(0)
	d.counts = make([]int64, d.rows)
	for from, to := range d.run.Pieces(d.rows) {
		for r := from; r < to; r++ {
			d.counts[r] = int64(math.RoundToEven(d.weights[r] * fine))
			d.allCounts, digits = d.allCounts+d.counts[r], digits|d.counts[r]
		}
	}
	return bits.OnesCount64(uint64(digits))
}

// column returns the codes of v. They may be in the decoder.
func (d *dataset) column(v int, decoder *bitcount.Decoder) []uint16 {
	if d.columns[v] != nil {
		return d.columns[v]
	}
	return decoder.Column(d.packed, v)[:d.rows]
}

// workers returns how many workers gain on so many passes down a pair of columns, packed and plain. Its rough costs
// change no result.
func (d *dataset) workers(packed, plain float64) int {
	rows := float64(d.rows)
	nanoseconds := packed*(50+rows/1000) + plain*rows
	return d.run.Cores(int(min(nanoseconds/500_000, float64(len(d.levels)), maxScratch/d.scratchBytes())))
}

// maxScratch bounds the scratch space of all the workers together.
const maxScratch = 1 << 30

// scratchBytes returns about the most scratch space that one worker needs: the counts of a stripe,
// four copies of the largest pair table, and two columns.
func (d *dataset) scratchBytes() float64 {
	first, second := 0, 0
	for _, k := range d.levels {
		first, second = max(first, k), max(second, min(first, k))
	}
	return d.packed.StripeBytes() + 32*float64(first+1)*float64(second+1) + 4*float64(d.rows)
}
