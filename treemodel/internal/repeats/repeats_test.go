package repeats

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stochastic/stochastic/internal/check"
	"github.com/stochastic/stochastic/internal/vec"
)

// enumerate is Expect by a sum over every way to fill each row. Parents have lower numbers than their children.
func enumerate(d *Data, parent, cell []int, tables []float64) (counts []float64, logLikelihood float64) {
	counts = make([]float64, len(tables))
	for r, weight := range d.weights {
		heard := make([]bool, len(parent))
		for v, p := range slices.Backward(parent) {
			heard[v] = heard[v] || int(d.columns[v][r]) < d.levels[v]
			if p >= 0 && heard[v] {
				heard[p] = true
			}
		}
		joint, total := make([]float64, len(tables)), 0.0
		state, cells := make([]int, len(parent)), make([]int, len(parent))
		var fill func(v int, prob float64)
		fill = func(v int, prob float64) {
			if v == len(parent) {
				total += prob
				for u, at := range cells {
					if heard[u] {
						joint[at] += prob
					}
				}
				return
			}
			for b := range d.levels[v] {
				state[v], cells[v] = b, cell[v]+b
				if p := parent[v]; p >= 0 {
					cells[v] += state[p] * d.levels[v]
				}
				if x := int(d.columns[v][r]); x == b || x == d.levels[v] {
					fill(v+1, prob*tables[cells[v]])
				}
			}
		}
		fill(0, 1)
		vec.AddScaled(counts, counts, weight/total, joint)
		logLikelihood += weight * math.Log(total)
	}
	return counts, logLikelihood
}

func TestExpectMatchesEnumeration(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 40 {
		var parent, order, levels []int
		var columns [][]uint16
		var tables []float64
		rows := 1 + random.IntN(100)
		for v := range 1 + random.IntN(7) {
			p, k, height := random.IntN(v+1)-1, 1+random.IntN(4), 1
			if p >= 0 {
				height = levels[p]
			}
			for range height {
				row := check.Uniforms(random.Uint64(), k)
				vec.Normalize(row)
				tables = append(tables, row...)
			}
			column, lost := make([]uint16, rows), random.Float64()
			for r := range column {
				column[r] = uint16(random.IntN(k))
				if random.Float64() < lost {
					column[r] = uint16(k)
				}
			}
			parent, order = append(parent, p), append(order, v)
			levels, columns = append(levels, k), append(columns, column)
		}
		d := NewData(nil, levels, columns, check.Uniforms(random.Uint64(), rows))
		patterns := check.Must(d.On(parent, order))
		want, wantLog := enumerate(d, parent, patterns.cell, tables)
		counts, logLikelihood, err := patterns.Expect(tables)
		if err != nil {
			t.Fatal(err)
		}
		check.AllClose(t, "the counts", counts, want, 1e-12)
		check.Near(t, "the log-likelihood", logLikelihood, wantLog, 1e-11)
	}
}

// A missing hub has children that copy it 9 times in 10. Half of them are 0 and half are 1, so the likelihood of either
// value underflows on the way. A third value that the hub never has explains them far better. The rows fill two blocks.
func TestAHubWithThousandsOfChildren(t *testing.T) {
	const children, rows = 2000, 600
	parent, order, levels := []int{-1}, []int{0}, []int{3}
	tables, columns := []float64{0.25, 0.75, 0}, [][]uint16{slices.Repeat([]uint16{3}, rows)}
	for v := 1; v <= 2*children; v++ {
		value := uint16(2) // Every other child is missing.
		if v%2 == 0 {
			value = uint16((v - 1) / children)
		}
		parent, order, levels = append(parent, 0), append(order, v), append(levels, 2)
		tables = append(tables, 0.9, 0.1, 0.1, 0.9, 0.5, 0.5)
		columns = append(columns, slices.Repeat([]uint16{value}, rows))
	}
	patterns := check.Must(NewData(nil, levels, columns, vec.Constant(rows, 1./rows)).On(parent, order))
	counts, logLikelihood, err := patterns.Expect(tables)
	if err != nil || len(patterns.blocks) < 2 {
		t.Fatal(len(patterns.blocks), "blocks;", err)
	}
	check.Near(t, "the log-likelihood", logLikelihood, children/2*math.Log(0.09), 1e-9)
	check.AllClose(t, "the hub", counts[:3], tables[:3], 1e-9)
}
