package treemodel

import (
	"math"
	"slices"

	"github.com/stochastic/stochastic/internal/rng"
	"github.com/stochastic/stochastic/internal/watch"
	"github.com/stochastic/stochastic/treemodel/internal/bitcount"
	"github.com/stochastic/stochastic/treemodel/internal/bundle"
)

// pairSink takes contingency tables. Each worker has its own, and each pair of variables comes once.
type pairSink interface {
	// take gets the counts of the pairs of codes, with a row for each of v's.
	take(v, u int, counts []int64)
	// flush ends a job.
	flush()
}

// pairCounter is one worker's scratch space.
type pairCounter struct {
	*dataset
	sink    pairSink
	bits    bitcount.Counter
	bundles bundle.Counter
	decoder bitcount.Decoder
	cells   []int64
	grid    []int64 // all zeros between uses
}

// countPairs gives the contingency table of every pair to a sink. If loose is set, a table may be just a list of its
// cells that are not 0.
//
// Two variables with few values are counted by population count, and two with a moderate number in bundles. A wide
// variable takes a pass over the rows with each of the others. The counts are the same: the choice is only one of cost.
func (d *dataset) countPairs(loose bool, newSink func() pairSink) error {
	var packed, narrow []bundle.Column
	var wide []int
	isWide, bitColumns := make([]bool, len(d.levels)), 0.0
	for v, values := range d.values {
		switch k := len(values); {
		case d.columns[v] == nil && d.byBits:
			packed, bitColumns = append(packed, bundle.Column{Index: v, Values: k}), bitColumns+float64(max(1, k-1))
		case d.columns[v] == nil || float64(k) <= min(bundle.MaxValues, math.Sqrt(2*float64(d.rows))):
			narrow = append(narrow, bundle.Column{Index: v, Values: k})
		default:
			wide, isWide[v] = append(wide, v), true
		}
	}
	stripes, bundles := []int{0}, new(bundle.Table)
	if packed != nil {
		stripes = d.packed.Stripes()
	}
	if narrow != nil {
		var decoder bitcount.Decoder
		read := func(v int) []uint16 { return d.column(v, &decoder) }
		bundles = bundle.New(d.run, d.rows, narrow, packed, read, d.counts)
	}
	if err := d.run.Err(); err != nil {
		return err
	}
	// Within each kind, the longest jobs come first.
	stripeJobs, bundleJobs := len(stripes)-1, bundles.Bundles()
	jobs := stripeJobs + bundleJobs
	if wide != nil {
		jobs += len(d.levels)
	}
	workers := d.workers(bitColumns*bitColumns/2, float64(len(d.levels)*len(wide)+bundleJobs*bundleJobs/4))
	run := d.run
	d.run = run.Side(len(d.levels)) // Only the first pass reports its progress.
	return watch.Jobs(run, workers, jobs, rng.Key{}, func(j *watch.Job, c *pairCounter) error {
		if c.dataset == nil {
			c.dataset, c.sink, c.bits.Table = d, newSink(), d.packed
		}
		defer c.sink.flush()
		switch i := j.Index; {
		case i < stripeJobs:
			c.countStripe(j, stripes[stripeJobs-1-i], stripes[stripeJobs-i])
		case i < stripeJobs+bundleJobs:
			b := stripeJobs + bundleJobs - 1 - i
			c.bundles.Count(bundles, b, j.Live, c.sink.take)
			for range bundles.InnerColumns(b) {
				j.Step()
			}
		default:
			v := jobs - 1 - i
			column := d.column(v, &c.decoder)
			for _, u := range wide {
				if (u < v || !isWide[v]) && j.Live() {
					c.countWide(v, u, column, loose)
				}
			}
			if isWide[v] {
				j.Step()
			}
		}
		return nil
	})
}

// countStripe counts the packed variables in a range against those before them.
func (c *pairCounter) countStripe(j *watch.Job, from, to int) {
	c.bits.Count(from, to, j.Live)
	for v := from; v < to && j.Live(); v++ {
		if c.columns[v] != nil {
			continue
		}
		for u, plain := range c.columns[:v] {
			if plain == nil {
				c.cells = c.bits.Pair(c.cells, v, u)
				c.sink.take(v, u, c.cells)
			}
		}
		j.Step()
	}
}

// countWide counts v, whose codes are given, against a wide variable u.
func (c *pairCounter) countWide(v, u int, down []uint16, loose bool) {
	width, across := len(c.values[u]), c.columns[u][:len(down)]
	size := len(c.values[v]) * width
	c.grid = slices.Grow(c.grid[:0], size)[:size]
	grid := c.grid
	if c.counts == nil {
		for r, a := range down {
			grid[int(a)*width+int(across[r])]++
		}
	}
	for r, count := range c.counts {
		grid[int(down[r])*width+int(across[r])] += count
	}
	if !loose || size <= 2*len(down) {
		c.sink.take(v, u, grid)
		clear(grid)
		return
	}
	// Most cells are empty, so find the others from the rows.
	c.cells = c.cells[:0]
	for r, a := range down {
		if cell := &grid[int(a)*width+int(across[r])]; *cell != 0 {
			c.cells, *cell = append(c.cells, *cell), 0
		}
	}
	c.sink.take(v, u, c.cells)
}
