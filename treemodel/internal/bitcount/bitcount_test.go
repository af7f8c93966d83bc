package bitcount

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stochastic/stochastic/internal/check"
	"github.com/stochastic/stochastic/internal/watch"
)

// compare checks every pair against a loop over the rows.
func compare[T Integer](t *testing.T, random *rand.Rand, n, d int, weighted bool) {
	rows, weights := make([][]T, n), make([]int64, n)
	for r := range rows {
		for j := range d {
			x := random.IntN(1+j*7%19) + j%3/2
			switch {
			case j%5 == 4 && random.IntN(9) == 0:
				x = -1 - random.IntN(120) // a large value, if T has no sign
			case j == 6 && r == n-1:
				x = 256
			}
			rows[r] = append(rows[r], T(x))
		}
		weights[r] = 1
		if weighted {
			weights[r] = random.Int64() & 0x1000_0000_0c06
		}
	}
	given := weights
	if !weighted {
		given = nil
	}
	run := check.Must(watch.Start(context.Background(), "test", 1, 0, nil))
	c := Counter{Table: check.Must(Pack(run, rows, given))}
	index := func(r, j int) int { return slices.Index(c.Values[j], max(Missing, int(rows[r][j]))) }
	stripes, decoder := c.Stripes(), Decoder{}
	for s, to := range stripes[1:] {
		c.Count(stripes[s], to, run.Live)
		for v := stripes[s]; v < to; v++ {
			large := slices.ContainsFunc(rows, func(row []T) bool { return row[v] >= MaxLevels })
			if large != (c.Values[v] == nil) {
				t.Fatalf("column %d has the values %v", v, c.Values[v])
			} else if large {
				continue
			}
			for r, x := range decoder.Column(c.Table, v)[:n] {
				if int(x) != index(r, v) {
					t.Fatalf("row %d, column %d is %d, want %d", r, v, c.Values[v][x], rows[r][v])
				}
			}
			for u := v - 1; u >= 0; u -= 1 + n/1000 {
				want := make([]int64, len(c.Values[v])*len(c.Values[u]))
				for r := 0; r < n && len(want) > 0; r++ {
					want[index(r, v)*len(c.Values[u])+index(r, u)] += weights[r]
				}
				if len(want) > 0 && !slices.Equal(c.Pair(nil, v, u), want) {
					t.Fatalf("%d words, %d×%d: pair %d, %d is %v, want %v",
						vectorWords, n, d, v, u, c.Pair(nil, v, u), want)
				}
			}
		}
	}
}

func TestEveryKernelCountsLikeALoop(t *testing.T) {
	defer func(words int) { vectorWords = words }(vectorWords)
	for _, words := range []int{8, 4, 1} {
		vectorWords = min(vectorWords, words)
		random := rand.New(rand.NewPCG(1, 2))
		for i, shape := range [][2]int{{1, 1}, {1, 9}, {63, 33}, {64, 32}, {65, 70}, {2049, 13}, {16_000, 8}} {
			compare[uint8](t, random, shape[0], shape[1], i%2 == 0)
			compare[int8](t, random, shape[0], shape[1], i%2 == 1)
			compare[int](t, random, shape[0], shape[1], false)
		}
	}
}

func TestFullColumnsDoNotOverflow(t *testing.T) {
	defer func(words int) { vectorWords = words }(vectorWords)
	full := slices.Repeat([]line{{1<<64 - 1}}, blockWords)
	for _, words := range []int{8, 4, 1} {
		vectorWords = min(vectorWords, words)
		var got tile
		overlaps(&got, full, appendShifted(nil, full), full)
		if got != (tile{{64 * blockWords}}) {
			t.Errorf("%d words: %v", vectorWords, got)
		}
	}
}

func TestWeighMatchesALoopWithEveryKernel(t *testing.T) {
	defer func(words int) { vectorWords = words }(vectorWords)
	random, widest := rand.New(rand.NewPCG(3, 4)), vectorWords
	for _, n := range []int{1, 63, 64, 2048, 5001} {
		rows, counts, weights := make([][]int, n), make([]int64, n), make([]float64, n)
		for r := range rows {
			rows[r] = []int{random.IntN(MaxLevels+1) - 1, 3 * random.IntN(2), 5, random.IntN(3) - 1}
			counts[r], weights[r] = random.Int64N(1<<50), random.Float64()
		}
		table := check.Must(Pack(nil, rows, nil))
		for _, pair := range [][2]int{{-1, 0}, {0, 1}, {1, 2}, {3, 1}, {2, 3}} {
			u, v := pair[0], pair[1]
			vectorWords = 1
			plain := Weigh(table, u, v, weights)
			wantCounts, want := make([]int64, len(plain)), make([]float64, len(plain))
			for r, row := range rows {
				cell := slices.Index(table.Values[v], row[v])
				if u >= 0 {
					cell += slices.Index(table.Values[u], row[u]) * len(table.Values[v])
				}
				wantCounts[cell], want[cell] = wantCounts[cell]+counts[r], want[cell]+weights[r]
			}
			vectorWords = widest
			check.AllClose(t, fmt.Sprint(n, " rows, the columns ", pair), plain, want, float64(n)*0x1p-53)
			got, gotCounts := Weigh(table, u, v, weights), Weigh(table, u, v, counts)
			if !slices.Equal(got, plain) || !slices.Equal(gotCounts, wantCounts) {
				t.Errorf("%d rows: the kernels differ on the columns %v", n, pair)
			}
		}
	}
}
