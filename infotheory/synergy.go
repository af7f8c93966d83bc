package infotheory

import (
	"math"

	"github.com/stochastic/stochastic/internal/team"
	"github.com/stochastic/stochastic/internal/watch"
)

// quartiles is a variable reduced to the quarter of the ranks that each row's value lies in.
type quartiles struct {
	of   []uint8
	seen int // how many of the four occur
}

func (v variable) quartiles(run *watch.Run) quartiles {
	q, last := quartiles{of: make([]uint8, len(v.sorted))}, -1
	for from, to := range v.ties(run) {
		quarter := int(2 * (int64(from) + int64(to)) / int64(len(q.of)))
		q.seen, last = q.seen+btoi(quarter != last), quarter
		for rank := from; rank < to; rank++ {
			q.of[v.row(rank)] = uint8(quarter)
		}
	}
	return q
}

// partner is another column, with the nats by which the two pass the test for synergy.
type partner struct {
	column int
	excess float64
}

func (p *partner) offer(other partner) {
	if other.excess > p.excess || other.excess == p.excess && other.column < p.column {
		*p = other
	}
}

// synergies returns the pairs of variables that tell more about the last one together than apart, with only
// the best partner of each. The result is meaningless if the run stops.
//
// It screens every pair on quartiles, by n times the interaction information I(a, b; y) − I(a; y) − I(b; y).
// For independent variables that is half a χ² with f degrees of freedom, which passes f/2 + √(f·L) + L with
// a chance below e^−L. With L the logarithm of the number of pairs, less than one is expected to pass by chance.
func (t frame) synergies(run *watch.Run) (pairs [][2]int) {
	n, d := t.length(), len(t)-1
	terms := make([]float64, n+1) // c·ln c
	for from, to := range run.Pieces(n) {
		for count := from + 1; count <= to; count++ {
			terms[count] = float64(count) * math.Log(float64(count))
		}
	}
	// conditional returns n times the entropy of the target, whose quarter is the last digit of a cell in base 4.
	conditional := func(cells []int32) (nats float64) {
		for ; len(cells) >= 4; cells = cells[4:] {
			a, b, c, d := cells[0], cells[1], cells[2], cells[3]
			nats += terms[a+b+c+d] - (terms[a] + terms[b] + (terms[c] + terms[d]))
		}
		return nats
	}
	target, none := t[d].quartiles(run), make([]uint8, n)
	columns, alone := make([]quartiles, d), make([]float64, d)
	var cells [64]int32
	countCells(run, &cells, none, target.of)
	whole := conditional(cells[:])
	for v := 0; v < d && run.Live(); v++ {
		columns[v] = t[v].quartiles(run)
		for i, quarter := range columns[v].of {
			columns[v].of[i] = quarter<<2 | target.of[i]
		}
		countCells(run, &cells, none, columns[v].of)
		alone[v] = conditional(cells[:])
	}
	logPairs := math.Log(float64(d) * float64(d) / 2)
	workers := team.New(run.Cores(int(min(float64(d), float64(d)*float64(d)*float64(n)/1e6)))) // each a millisecond
	defer workers.Stop()
	best := make([]partner, workers.Size()*d)
	workers.Do(d, team.Func(func(worker, a int) {
		own, cells := best[worker*d:][:d], [64]int32{}
		for b := 0; b < a && run.Live(); b++ {
			countCells(run, &cells, columns[a].of, columns[b].of)
			freedom := float64((columns[a].seen - 1) * (columns[b].seen - 1) * (target.seen - 1))
			synergy := alone[a] + alone[b] - whole - conditional(cells[:])
			if excess := synergy - (freedom/2 + math.Sqrt(freedom*logPairs) + logPairs); excess > 0 {
				own[a].offer(partner{b, excess})
				own[b].offer(partner{a, excess})
			}
		}
	}))
	for i, p := range best {
		best[i%d].offer(p)
	}
	for a, p := range best[:d] {
		if b := p.column; p.excess > 0 && (a < b || best[b].column != a) {
			pairs = append(pairs, [2]int{a, b})
		}
	}
	return pairs
}

// countCells counts the rows by the second digit of a and the two digits of b, in base 4.
func countCells(run *watch.Run, cells *[64]int32, a, b []uint8) {
	*cells = [64]int32{}
	for from, to := range run.Pieces(len(a)) {
		b := b[from:to]
		for i, high := range a[from:to][:len(b)] {
			cells[(high&0b1100<<2|b[i])%64]++
		}
	}
}
