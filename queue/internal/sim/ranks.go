package sim

import "math"

// maxRanks bounds the classes of ranks. It is a power of two. A choice looks at every class, so for many more
// the general scheduler costs less.
const maxRanks = 64

// ranks is a line for each class. It may hold a block of arrivals ahead of their time, so that a node goes from one
// service to the next, and never asks whether an arrival or a departure comes first: no CPU can predict that.
type ranks struct {
	table    [maxRanks]rank // The last is always empty: it is the line of nobody.
	lines    []rank         // those of the classes
	spare    *queued
	admitted uint64
	present  int
}

// rank is the line of one class.
type rank struct {
	first, end *queued // The end is a place whose customer never comes.
	rival      uint64  // the least order among the more urgent lines, as of the last choice
	progress           // of the first, since no other can have had any service
}

// progress is what a visit has had in turns that were interrupted.
type progress struct {
	done, late float64 // the service, and the part of it past the horizon
	prompt     uint64  // 1 if the first began on arrival, or 0
}

// queued is a place in a line.
type queued struct {
	arrival
	instant uint64 // of the arrival
	order   uint64 // of admission, from 1, times maxRanks, plus the class
	next    *queued
}

// nobody is the order and the instant of a customer who never comes.
const nobody = math.MaxInt64

func (r *ranks) empty(classes int) {
	r.lines, r.present = r.table[:classes], 0
	r.table[maxRanks-1].empty()
	for k := range r.lines {
		r.lines[k].empty()
	}
}

func (line *rank) empty() {
	if line.end == nil {
		line.end = &queued{instant: nobody, order: nobody}
	}
	line.first, line.progress = line.end, progress{}
}

// add puts arrivals in their lines.
func (r *ranks) add(arrivals []arrival) {
	spare, order := r.spare, r.admitted
	for i := range arrivals {
		if spare == nil {
			spare = new(queued)
		}
		a := &arrivals[i]
		line := &r.table[a.class]
		q, end := line.end, spare
		spare, order = end.next, order+maxRanks
		q.time, q.service, q.customer = a.time, a.service, a.customer
		q.instant, q.order = instant(a.time), order+uint64(a.class)
		end.instant, end.order = nobody, nobody
		q.next, line.end = end, end
	}
	r.spare, r.admitted, r.present = spare, order, r.present+len(arrivals)
}

// drop takes the first customer from a line. Its place is valid until the next add.
func (r *ranks) drop(line *rank) {
	q := line.first
	line.first, q.next, r.spare = q.next, r.spare, q
	r.present--
}

// choose returns the class that a server takes if it is free from some time on: the most urgent that came before
// that instant, or else the first to come. It takes no branch on the times, as the compiler would if it inlined it.
//
//go:noinline
func choose(lines []rank, free float64) uint64 {
	best, before := uint64(nobody), math.Float64bits(free)
	for k := range lines {
		line := &lines[k]
		key, came := line.first.order, line.first.instant
		if came < before {
			key = uint64(k)
		}
		line.rival, best = best, min(best, key)
	}
	return best % maxRanks
}

func (r *ranks) oldest(now float64) float64 {
	for _, line := range r.lines {
		if line.first != line.end {
			now = min(now, line.first.time)
		}
	}
	return now
}
