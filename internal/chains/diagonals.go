package chains

import (
	"slices"

	"github.com/stochastic/stochastic/internal/watch"
)

// diagonals is a matrix whose entries lie on a few diagonals, as those of a line, a grid or a product
// of parts do. A step then needs no indices, and runs on whole vectors.
type diagonals struct {
	n       int
	offsets []int     // the column less the row, in increasing order
	rows    []span    // that have entries on each diagonal
	shares  []float64 // for each group of columns, its entries on each diagonal in turn
	margin  int       // the zeros on either side of a vector
	floor   float64   // smaller results become 0, which keeps slow subnormal numbers away
	vectors [][]float64
}

// group is the number of columns that the kernel takes at once.
const group = 16

// newDiagonals lays out r/clock, with stay on the main diagonal unless that is nil. It returns nil
// if less than a third of the diagonals would be filled.
func newDiagonals(run *watch.Run, r *Rates, clock float64, stay []float64, floor float64) *diagonals {
	if r.IsDense() {
		return nil
	}
	most := min(3*(len(r.Val)+len(stay))/r.N, 255)
	d := &diagonals{n: r.N, offsets: []int{0}, floor: floor}
	place := make([]uint8, 2*r.N) // of each offset, from 1
	place[r.N] = 1
	for i := 0; i < r.N && Live(run, i); i++ {
		for _, j := range r.Col[r.Start[i]:r.Start[i+1]] {
			if at := &place[r.N+int(j)-i]; *at == 0 {
				*at, d.offsets = 1, append(d.offsets, int(j)-i)
			}
		}
		if len(d.offsets) > most {
			return nil
		}
	}
	slices.Sort(d.offsets)
	for k, offset := range d.offsets {
		place[r.N+offset] = uint8(k)
	}
	count := len(d.offsets)
	d.rows = slices.Repeat([]span{{r.N, 0}}, count)
	d.margin = max(-d.offsets[0], d.offsets[count-1]) + group
	d.shares = make([]float64, (r.N+group-1)/group*group*count)
	at := func(i, j int) *float64 { return &d.shares[j&^(group-1)*count+int(place[r.N+j-i])*group+j&(group-1)] }
	for i := 0; i < r.N && Live(run, i); i++ {
		cols, vals := r.Row(i)
		for k, j := range cols {
			*at(i, int(j)) = vals[k] / clock
			rows := &d.rows[place[r.N+int(j)-i]]
			rows.from, rows.to = min(rows.from, i), i+1
		}
		if stay != nil {
			*at(i, i) = stay[i]
		}
	}
	return d
}

// vector returns one of the two vectors that advance takes.
func (d *diagonals) vector() []float64 {
	padded := make([]float64, d.n+2*d.margin)
	d.vectors = append(d.vectors, padded)
	return padded[d.margin:][:d.n]
}

// reach returns some states, with those that a step can lead to from them. A diagonal with few entries, such as
// the one that closes a cycle, counts only when they are among the states.
func (d *diagonals) reach(s span) span {
	reach := s
	for k, rows := range d.rows {
		if from, to := max(s.from, rows.from), min(s.to, rows.to); from < to {
			reach = span{min(reach.from, from+d.offsets[k]), max(reach.to, to+d.offsets[k])}
		}
	}
	return reach
}

// advance sets at least some columns of dst to those of x times the matrix.
func (d *diagonals) advance(run *watch.Run, dst, x []float64, columns span) {
	source := d.vectors[0]
	if &source[d.margin] != &x[0] {
		source = d.vectors[1]
	}
	count := len(d.offsets)
	piece := (4*watch.Piece/count + group) &^ (group - 1)
	end := (columns.to + group - 1) &^ (group - 1)
	for from := columns.from &^ (group - 1); from < end && run.Live(); from += piece {
		to := min(from+piece, end)
		slide(&sliding{dst[from:to], source, d.shares[from*count : to*count], d.offsets, d.margin + from, d.floor})
	}
}

// sliding is one call of the kernel.
type sliding struct {
	dst, source, shares []float64
	offsets             []int
	first               int // the place in source that matches the start of dst
	floor               float64
}

func slideGo(s *sliding) {
	shares := s.shares
	for j := 0; j < len(s.dst); j += 4 {
		var a, b, c, d float64
		at := j&^(group-1)*len(s.offsets) + j&(group-1)
		for k, offset := range s.offsets {
			x, share := s.source[s.first+j-offset:][:4], shares[at+k*group:][:4]
			a, b, c, d = a+share[0]*x[0], b+share[1]*x[1], c+share[2]*x[2], d+share[3]*x[3]
		}
		for k, sum := range [...]float64{a, b, c, d} {
			if sum < s.floor {
				sum = 0
			}
			s.dst[j+k] = sum
		}
	}
}
