package packed

import "github.com/stochastic/stochastic/internal/team"

// Census holds the counts that give the energy and the magnetisation.
type Census struct {
	Up     int64 // spins that are +1
	Broken int64 // bonds whose spins differ or, if the bond is negated, agree
}

func (c *Census) add(up, broken int) {
	c.Up += int64(up)
	c.Broken += int64(broken)
}

// Census counts the whole torus.
func (l *Lattice) Census(t *team.Team) Census {
	l.do(t, (*censusTask)(l))
	return l.total()
}

// SweepAndCount sweeps and returns the census. If all sides are even, every bond has
// one end in the second colour, and is counted while that is still in the cache.
func (l *Lattice) SweepAndCount(t *team.Team, r *Rule) Census {
	if l.seams == 1 || l.columns%2 == 1 {
		l.Sweep(t, r)
		return l.Census(t)
	}
	l.sweep.counting = true
	l.Sweep(t, r)
	l.sweep.counting = false
	return l.total()
}

func (l *Lattice) total() (sum Census) {
	for i := range l.strips {
		sum.Up += l.strips[i].census.Up
		sum.Broken += l.strips[i].census.Broken
	}
	return sum
}

// censusTask counts every site with the bonds ahead of it.
type censusTask Lattice

func (t *censusTask) Run(worker, strip int) {
	l, s := (*Lattice)(t), t.workers[worker]
	var census Census
	var c cursor
	var r run
	add := func(x, n int) {
		l.aim(&r, s, &c.place, x, n, false)
		census.add(count(&r, l.degree, false))
	}
	for l.start(&c, strip); l.advance(&c); {
		add(2*c.from, c.to-c.from)
		add(2*c.from+1, c.to-c.from)
		if c.from == 0 && l.columns%2 == 1 {
			add(l.columns-1, 1)
		}
	}
	l.strips[strip].census = census
}
