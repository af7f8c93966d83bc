package markov

import (
	"iter"
	"math/rand/v2"

	"github.com/stochastic/stochastic/internal/alias"
	"github.com/stochastic/stochastic/internal/huge"
	"github.com/stochastic/stochastic/internal/matrix"
	"github.com/stochastic/stochastic/internal/rng"
)

// stepper holds an alias table for each row, with a cell for each stored entry.
type stepper struct {
	p     *matrix.Rates
	cells []alias.Cell
	mask  alias.Mask
}

func newStepper(p *matrix.Rates) *stepper {
	s := &stepper{p, huge.Make[alias.Cell](len(p.Val)), alias.MaskFor(p.N)}
	var builder alias.Builder
	for i, rest := 0, s.cells; i < p.N; i++ {
		cols, vals := p.Row(i)
		builder.Fill(rest[:len(cols)], vals, cols, s.mask)
		rest = rest[len(cols):]
	}
	return s
}

// walk fills dst with the states after the given one.
func (s *stepper) walk(dst []int, state int, stream *rng.SFC64) {
	g, random := *stream, uint64(0)
	cells, mask := s.cells, s.mask
	if n := s.p.N; s.p.IsDense() {
		for t := range dst {
			g, random = g.Next()
			j, fraction := alias.Pick(random, n)
			state = cells[state*n+j].Choose(fraction, j, mask)
			dst[t] = state
		}
	} else {
		start, col := s.p.Start, s.p.Col
		for t := range dst {
			g, random = g.Next()
			k, fraction := alias.Pick(random, start[state+1]-start[state])
			k += start[state]
			state = cells[k].Choose(fraction, int(col[k]), mask)
			dst[t] = state
		}
	}
	*stream = g
}

// Simulate fills dst with a path, from dst[0] = start. A step takes constant time, and
// resolves probabilities to 2⁻⁶⁴ × states. A transition of probability 0 never happens.
func (c *Chain) Simulate(dst []int, start int, src rand.Source) error {
	if err := c.check(start); err != nil || len(dst) == 0 {
		return err
	}
	g := rng.New(rng.KeyFrom(src))
	dst[0] = start
	c.sampler().walk(dst[1:], start, &g)
	return nil
}

// Path is [Chain.Simulate] as an endless sequence of times and states, from time 0 at
// start. It draws from src once, so every loop over the sequence sees the same path.
func (c *Chain) Path(start int, src rand.Source) (iter.Seq2[int, int], error) {
	if err := c.check(start); err != nil {
		return nil, err
	}
	key := rng.KeyFrom(src)
	return func(yield func(t, state int) bool) {
		g, s := rng.New(key), c.sampler()
		var buffer [256]int
		buffer[0] = start
		for t, ahead := 0, buffer[:1]; ; {
			for _, state := range ahead {
				if !yield(t, state) {
					return
				}
				t++
			}
			last := ahead[len(ahead)-1]
			ahead = buffer[:min(2*len(ahead), len(buffer))]
			s.walk(ahead, last, &g)
		}
	}, nil
}
