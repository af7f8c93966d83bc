package markov

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/check"
)

// triplets is a sparse matrix that can only list its entries.
type triplets struct {
	mat.Matrix
	n       int
	entries []Transition
}

func (m triplets) Dims() (int, int) { return m.n, m.n }

func (m triplets) DoNonZero(f func(i, j int, x float64)) {
	for _, e := range m.entries {
		f(e.From, e.To, e.P)
	}
}

func TestTransposesStaySparse(t *testing.T) {
	const n = 40_000 // A dense copy would be refused.
	band, ones := mat.NewBandDense(n, n, 1, 0, nil), slices.Repeat(row{1}, n)
	for j := range n {
		band.SetBand(min(j+1, n-1), j, 1)
	}
	for _, m := range []mat.Matrix{band.T(), band.TBand(), mat.Transpose{Matrix: mat.Transpose{Matrix: band.TBand()}}} {
		if c := must(New(m)); c.Prob(7, 8) != 1 || c.Prob(8, 7) != 0 {
			t.Errorf("%T steps from 7 to 8 with probability %v", m, c.Prob(7, 8))
		}
	}
	if c := must(New(mat.NewDiagDense(n, ones))); c.Prob(7, 7) != 1 {
		t.Errorf("the identity stays with probability %v", c.Prob(7, 7))
	}
	q := mat.NewTridiag(n, ones[1:], make(row, n), make(row, n-1))
	check.Close(t, "time to the end", must(must(NewContinuous(q.T())).HittingTimes(n - 1))[0], n-1, 1e-10)
	if err := check.Err(New(band)); err == nil || !strings.Contains(err.Error(), "transpose") {
		t.Errorf("the matrix by columns gives %v", err)
	}
}

func TestRepeatedEntriesAdd(t *testing.T) {
	p := []Transition{{0, 1, 0.75}, {0, 0, 0.5}, {1, 0, 1}, {0, 1, -0.25}, {1, 1, 0.5}, {1, 1, -0.5}}
	got := slices.Collect(must(New(triplets{n: 2, entries: p})).Transitions())
	if want := []Transition{{0, 0, 0.5}, {0, 1, 0.5}, {1, 0, 1}}; !slices.Equal(got, want) {
		t.Errorf("the transitions are %v, want %v", got, want)
	}
	q := []Transition{{0, 1, 1}, {0, 0, -1}, {0, 1, 2}, {0, 0, -2}, {1, 0, 1}, {1, 1, -1}}
	listed := must(NewContinuous(triplets{n: 2, entries: q}))
	check.AllClose(t, "distribution", must(listed.Stationary()), row{0.25, 0.75}, 1e-15)
	check.Wraps(t, "outside", stochastic.ErrInvalid, check.Err(New(triplets{n: 1, entries: p})))
}

func TestRowsAsPeopleBringThem(t *testing.T) {
	a, b := 0.9, 0.1
	for _, p := range []row{
		{a, b, 1 - a - b}, {float64(float32(a)), float64(float32(b)), 0},
		{9.9711e-01, 2.8877e-03, 0}, {0.667, 0.334, -1e-9},
	} {
		want := row{p[0] / (p[0] + p[1]), p[1] / (p[0] + p[1]), 0}
		var list []Transition
		for k := range 9 {
			list = append(list, Transition{k / 3, k % 3, p[k%3]})
		}
		for form, c := range map[string]*Chain{
			"dense": chainOf(p, p, p), "sparse": must(NewSparse(3, list)),
			"triplets": must(New(triplets{n: 3, entries: list})), "independent": must(NewIndependent(p)),
		} {
			name := fmt.Sprint(p, ", ", form)
			check.AllClose(t, name+", distribution", must(c.Stationary()), want, 1e-15)
			check.AllClose(t, name+", start", must(c.Evolve(p, 0)), want, 1e-15)
			if c.Irreducible() {
				t.Errorf("%s leads to the last state", name)
			}
		}
	}
	check.Close(t, "cycle", must(NewCycle(3, 0.667, 0.334)).Prob(0, 1), 0.667/1.001, 1e-15)
	check.Close(t, "birth", must(NewBirthDeath(row{1 - a - b}, row{1})).Prob(0, 0), 1, 0)
	for _, p := range []row{{0.5, 0.2, 0}, {0.6, 0.41, -0.01}} {
		check.Wraps(t, "a wrong row", stochastic.ErrInvalid, check.Err(New(rows(p, p, p))))
	}
}

func TestGeneratorsAsPeopleBringThem(t *testing.T) {
	last := row{0, 1, -1}
	for _, unit := range []float64{1e-30, 1, 1e30} {
		for _, first := range []row{{-0.3, 0.3, -1e-17}, {-1e-17, 0, 0}, {1e-17, 0, -1e-17}} {
			q := rows(first, row{1, -2, 1}, last)
			q.Scale(unit, q)
			got := must(must(NewContinuous(q)).Generator())
			check.AllClose(t, "first row", got.RawRowView(0)[1:], row{first[1] * unit, 0}, 0)
		}
		for _, first := range []row{{-0.3, 0.31, -0.01}, {-1e-3, 0, 0}, {-0.3, 0.2, 0}, {math.Inf(-1), 0, 0}} {
			q := rows(first, row{1, -2, 1}, last)
			q.Scale(unit, q)
			check.Wraps(t, "a wrong row", stochastic.ErrInvalid, check.Err(NewContinuous(q)))
		}
	}
	printed := must(NewContinuous(rows(row{-0.067, 0.033, 0.033}, row{1, -2, 1}, last)))
	check.Close(t, "three decimals", must(printed.Generator()).At(0, 0), -0.066, 1e-15)
	listed := must(NewContinuousSparse(3, []Jump{{0, 2, -1e-17}, {0, 1, 0.3}}))
	check.Close(t, "a listed rate", listed.JumpChain().Prob(0, 1), 1, 0)
}

func TestSmallBadInputTakesLittleMemory(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	check.Wraps(t, "NewWalk", stochastic.ErrInvalid, check.Err(NewWalk(maxStates, []Edge{{0, maxStates - 1, 1}})))
	check.Wraps(t, "New", stochastic.ErrInvalid, check.Err(New(triplets{n: maxStates})))
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; used > 1<<20 {
		t.Errorf("the refusals took %d bytes", used)
	}
}
