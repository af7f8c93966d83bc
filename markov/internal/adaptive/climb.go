package adaptive

import (
	"math"
	"slices"
)

// hasRisen reports whether the log density has risen by more than chance would allow. In equilibrium, that of a
// normal target has the variance d/2, so a change in it has the variance d.
func (c *Chain) hasRisen(since float64) bool {
	return c.weight-since > 5*math.Sqrt(float64(len(c.X)))+5
}

// climb goes uphill while that gains much, and takes its sweeps from a budget. Far from the bulk a random walk is
// slow, since every small step is accepted half of the time. So this is a pattern search in the manner of Hooke and
// Jeeves (1961), "'Direct search' solution of numerical and statistical problems": searches along each direction, and
// then one along the way that the last two rounds have come.
func (c *Chain) climb(budget *int) error {
	const rounds = 20 // between looks at the gain
	older, old, way := slices.Clone(c.X), slices.Clone(c.X), make([]float64, len(c.X))
	for rising := true; rising && *budget > 0 && c.live(); *budget -= rounds {
		weight := c.weight
		for range rounds {
			for k := range c.axes {
				if err := c.search(&c.axes[k].step, c.directions.Row(k)); err != nil {
					return err
				}
			}
			for i, x := range c.X {
				way[i] = x - older[i]
			}
			copy(older, old)
			copy(old, c.X)
			share := 0.25
			if err := c.search(&share, way); err != nil {
				return err
			}
		}
		rising = c.hasRisen(weight)
	}
	for k := range c.axes {
		c.axes[k].turns = 0
	}
	return nil
}

// search goes along a direction, either way, in doubling steps while the density rises. It leaves step at the last
// that did, or else shrinks it.
func (c *Chain) search(step *float64, direction []float64) error {
	for _, move := range [...]float64{*step, -*step} {
		moved := false
		for ; c.live(); move *= 2 {
			weight, err := c.try(move, direction)
			if err != nil {
				return err
			}
			if weight <= c.weight {
				break
			}
			c.X, c.candidate, c.weight = c.candidate, c.X, weight
			*step, moved = math.Abs(move), true
		}
		if moved {
			return nil
		}
	}
	*step /= 2
	return nil
}
