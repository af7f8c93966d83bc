package sim

import (
	"math"
	"reflect"

	"github.com/stochastic/stochastic/internal/fault"
	"github.com/stochastic/stochastic/internal/rng"
)

// draws hands out the times of one distribution, which it draws a block at a time.
type draws struct {
	used   int
	values []float64
	law    Law // nil for the exponential distribution of mean 1
	engine *engine
	source rng.SFC64
	stream rng.Stream // for the exponential distribution
}

// role is what times are for. Each has random numbers of its own, so that two networks that differ only in
// their servers meet the same customers.
type role int

const (
	gaps role = iota
	services
	delays
	outages
)

type drawsKey struct {
	law Law
	role
}

func (e *engine) clockOf(t Timing, r role) clock {
	key, scale := drawsKey{t.Law, r}, t.Scale
	if t.Law == nil {
		scale = t.Mean
	}
	hashable := t.Law == nil || reflect.ValueOf(t.Law).Comparable()
	if hashable && e.known[key] != nil {
		return clock{e.known[key], scale}
	}
	d := &draws{law: t.Law, engine: e}
	e.draws = append(e.draws, d)
	if hashable {
		e.known[key] = d
	}
	return clock{d, scale}
}

func (d *draws) seed(key rng.Key) { d.source, d.values = rng.New(key), nil }

// ready makes sure that a time can be taken.
func (d *draws) ready() {
	if d.spent() {
		d.refill()
	}
}

func (d *draws) spent() bool { return uint(d.used) >= uint(len(d.values)) }

// refill draws blocks of growing length, so that a distribution that is seldom used costs little.
func (d *draws) refill() {
	e := d.engine
	if d.law == nil && d.values == nil {
		d.stream = rng.Open(&d.source, math.MaxInt)
	}
	d.used = 0
	if len(d.values) < e.longestBlock {
		d.values = make([]float64, max(64, 2*len(d.values)))
	}
	if d.law == nil {
		rng.Exponential.Fill(d.values, 0, 1, &d.stream)
		return
	}
	d.law.Fill(d.values, &d.source)
	for i, x := range d.values {
		if !(x >= 0 && x <= 1e200) {
			e.stop(fault.Internal.Invalid("a distribution of times, of type %T, drew %v", d.law, x))
			d.values[i] = 0
		}
	}
}

// clock is a scaled distribution.
type clock struct {
	*draws
	scale float64
}

// time draws one. It is too long to be inlined, so the busiest callers use its two halves.
func (c clock) time() float64 {
	c.ready()
	return c.take()
}

func (c clock) take() float64 {
	x := c.values[c.used]
	c.used++
	return float64(x * c.scale)
}
