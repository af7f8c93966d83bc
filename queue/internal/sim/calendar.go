package sim

import (
	"math"
	"math/bits"
)

// event is something that will happen at a lane.
type event struct {
	time float64
	customer
	lane int32
	next int32 // in its bucket, or among the free slots; 0 for none
	kind kind
}

// kind is what an event is.
type kind uint8

const (
	move  kind = iota // a customer comes from another station
	entry             // one comes from outside
	retry             // one tries a station again
	alarm             // a timed node wakes

	// A copy comes back to its join. The kinds of those that were lost follow, in the order of the outcomes.
	copyServed
)

// customer is what travels from station to station.
type customer struct {
	// id counts from 0 in order of entry, and orders events at the same time. It is negative
	// for an alarm, and at least newcomer for an arrival from outside.
	id            int64
	wait, service float64 // so far
	marks
}

// marks is the rest of a customer, packed so that the whole stays in registers.
type marks struct {
	origin uint16 // the lane of entry
	tries  uint16 // the attempts that have failed at this station
	join   int32  // for a copy, 1 + the index of its join
}

const newcomer = 1 << 62

func (e *event) before(f *event) bool { return e.time < f.time || e.time == f.time && e.id < f.id }

// calendar holds the events to come. It is a wheel of buckets so narrow that most are empty, with a
// bit for each that is not, so that an event costs the same however many there are. Events that
// lie past the wheel or crowd a bucket go to a heap, which bounds the worst case. The wheel is after
// Brown (1988), "Calendar queues: a fast O(1) priority queue implementation for the simulation event set problem".
// Its constants change only the cost.
type calendar struct {
	earliest float64 // the time of the next event, or +Inf

	events []event // slot 0 never comes
	free   int32

	scale    float64 // buckets in a unit of time
	end      float64 // the first bucket past the wheel
	first    int64   // the first bucket in use
	inWheel  int
	buckets  []int32
	occupied []uint64

	heap []int32 // never empty, since it holds slot 0
}

// newCalendar returns a calendar that suits so many events in a unit of time, and so many at once.
func newCalendar(rate, pending float64) calendar {
	const bucketsPerEvent = 8
	size := 1 << bits.Len(uint(max(512, min(8*bucketsPerEvent*pending, 1<<17))))
	c := calendar{
		scale:   min(bucketsPerEvent*rate, float64(size)/8*rate/max(pending, 1)),
		buckets: make([]int32, size), occupied: make([]uint64, size/64),
	}
	c.empty()
	return c
}

func (c *calendar) empty() {
	if c.inWheel > 0 {
		clear(c.buckets)
		clear(c.occupied)
	}
	c.events = append(c.events[:0], event{time: math.Inf(1), customer: customer{id: math.MaxInt64}})
	c.heap = append(c.heap[:0], 0)
	c.earliest, c.free, c.end, c.first, c.inWheel = math.Inf(1), 0, float64(len(c.buckets)), math.MaxInt64, 0
}

// push adds an event, which is no earlier than the last one taken.
func (c *calendar) push(time float64, what kind, lane int32, who customer) {
	slot := c.free
	if slot == 0 {
		slot, c.events = int32(len(c.events)), append(c.events, event{})
	}
	e := &c.events[slot]
	c.free, c.earliest = e.next, earlier(c.earliest, time)
	e.time, e.customer, e.lane, e.kind = time, who, lane, what
	if x := time * c.scale; x < c.end {
		tick := int64(x)
		b := uint(tick) & uint(len(c.buckets)-1)
		link := &c.buckets[b]
		for depth := 0; depth < 6; depth++ {
			if *link == 0 || e.before(&c.events[*link]) {
				e.next, *link = *link, slot
				c.occupied[b/64] |= 1 << (b % 64)
				c.first, c.inWheel = min(c.first, tick), c.inWheel+1
				return
			}
			link = &c.events[*link].next
		}
	}
	i := len(c.heap)
	for c.heap = append(c.heap, slot); i > 0 && e.before(&c.events[c.heap[(i-1)/2]]); i = (i - 1) / 2 {
		c.heap[i] = c.heap[(i-1)/2]
	}
	c.heap[i] = slot
}

// pop takes the next event, which is valid until the next push.
func (c *calendar) pop() *event {
	mask := uint(len(c.buckets) - 1)
	b := uint(c.first) & mask
	slot := c.buckets[b]
	e := &c.events[slot]
	if top := c.heap[0]; !e.before(&c.events[top]) {
		slot, e = top, &c.events[top]
		c.popHeap()
	} else if e.next != 0 {
		c.buckets[b], c.inWheel = e.next, c.inWheel-1
	} else {
		c.buckets[b], c.inWheel = 0, c.inWheel-1
		c.occupied[b/64] &^= 1 << (b % 64)
		if c.inWheel == 0 {
			c.first = math.MaxInt64
		} else {
			word := c.occupied[b/64] >> (b % 64)
			for ; word == 0; word = c.occupied[uint(c.first)&mask/64] {
				c.first = (c.first | 63) + 1
			}
			c.first += int64(bits.TrailingZeros64(word))
		}
	}
	e.next, c.free = c.free, slot
	c.earliest = earlier(c.events[c.buckets[uint(c.first)&mask]].time, c.events[c.heap[0]].time)
	c.advance(e.time)
	return e
}

// advance turns the wheel to a time before which nothing is left.
func (c *calendar) advance(now float64) {
	if x := now * c.scale; x < 1<<50 {
		c.end = x + float64(len(c.buckets)-2)
	}
}

func (c *calendar) popHeap() {
	n := len(c.heap) - 1
	last, i := c.heap[n], 0
	for child := 1; child < n; child = 2*i + 1 {
		if child+1 < n && c.events[c.heap[child+1]].before(&c.events[c.heap[child]]) {
			child++
		}
		if !c.events[c.heap[child]].before(&c.events[last]) {
			break
		}
		c.heap[i], i = c.heap[child], child
	}
	c.heap[i], c.heap = last, c.heap[:n]
}

func later(a, b float64) float64 {
	return math.Float64frombits(max(math.Float64bits(a), math.Float64bits(b)))
}

// earlier and later compare times, which are not negative, as integers: that takes no branch.
func earlier(a, b float64) float64 {
	return math.Float64frombits(min(math.Float64bits(a), math.Float64bits(b)))
}
