package infotheory

import (
	"math"

	"github.com/stochastic/stochastic/internal/compensated"
	"github.com/stochastic/stochastic/internal/portable"
	"github.com/stochastic/stochastic/internal/rng"
	"github.com/stochastic/stochastic/internal/vec"
	"github.com/stochastic/stochastic/internal/watch"
)

// logFactorials holds ln c! for each c up to a limit.
type logFactorials []float64

func newLogFactorials(run *watch.Run, n int) logFactorials {
	f := make(logFactorials, n+1)
	var sum compensated.Sum
	for from, to := range run.Pieces(n) {
		logs := f[from+1 : to+1]
		for i := range logs {
			logs[i] = float64(from + 1 + i)
		}
		vec.Log(logs, logs)
		for i, log := range logs {
			sum = sum.PlusFinite(log)
			logs[i] = sum.Value()
		}
	}
	return f
}

// hypergeometric returns how many of the marked items of a population are among some drawn without replacement.
// The method is that of Stadlober (1990), "The ratio of uniforms approach for generating discrete random variates".
// It takes about 1.4 trials for a wide distribution, and 4 for a nearly certain result.
// The conversions keep products from being fused, so that every CPU draws alike.
func (f logFactorials) hypergeometric(random *rng.SFC64, population, marked, drawn int) int {
	spare := population - marked - drawn // Add the result for the items that are neither marked nor drawn.
	lo, hi := max(0, -spare), min(marked, drawn)
	if lo == hi {
		return lo
	}
	// surprise is −ln of the probability of a count, up to a constant.
	surprise := func(count int) float64 { return f[count] + f[marked-count] + (f[drawn-count] + f[spare+count]) }
	n := float64(population)
	atMode := surprise(max(lo, min(hi, int(float64(marked+1)*float64(drawn+1)/(n+2)))))
	mean := float64(marked) * float64(drawn) / n
	variance := mean * float64(population-marked) * float64(population-drawn) / (n * (n - 1))
	const slope, offset = 1.7155277699214135, 0.8989161620588988 // 2√(2/e) and 3 − 2√(3/e)
	width := float64(slope*math.Sqrt(variance+0.5)) + offset
	for {
		u := 1 - rng.Unit(random.Uint64())
		x := mean + 0.5 + width*(rng.Unit(random.Uint64())-0.5)/u
		if !(x >= float64(lo) && x < float64(hi+1)) {
			continue
		}
		// Accept if 2·ln u is at most the log ratio. It lies between u − 1/u and u(4 − u) − 3.
		count := int(x)
		ratio := atMode - surprise(count)
		if u*(4-u) <= ratio+3 || u*(u-ratio) < 1 && u*u <= portable.Exp(ratio) {
			return count
		}
	}
}

// randomTable draws the table that a shuffle would give, cell by cell, and returns the sum of the terms of its counts.
// It overwrites the totals of the columns. The method is that of Patefield (1981), "Algorithm AS 159: An efficient
// method of generating r × c tables with given row and column totals".
func (f logFactorials) randomTable(run *watch.Run, random *rng.SFC64, rows, columns []int32, terms []int64) int64 {
	remaining, sum := len(f)-1, int64(0)
	for _, row := range rows {
		population, wanted := remaining, int(row)
		remaining -= wanted
		for j := 0; wanted > 0; j++ {
			if j%1024 == 1023 && !run.Live() {
				return 0
			}
			count := f.hypergeometric(random, population, int(columns[j]), wanted)
			population, wanted = population-int(columns[j]), wanted-count
			columns[j] -= int32(count)
			sum += terms[count]
		}
		if !run.Live() {
			return 0
		}
	}
	return sum
}
