package sim

import (
	"slices"

	"github.com/stochastic/stochastic/internal/alias"
	"github.com/stochastic/stochastic/internal/rng"
)

// router shares the customers of a group among its stations.
type router interface {
	// reset starts anew, with the stations empty.
	reset()

	// choose returns the station for an arrival.
	choose(now float64) *site

	// joined hears that a station has admitted a customer who needs so much service.
	joined(s *site, now, service float64)
}

// newRouter gives a group its router.
func (e *engine) newRouter(group []int) (r router) {
	sites, rate, pending := make([]*site, len(group)), 0.0, 0.0
	for k, i := range group {
		sites[k] = &e.sites[i]
		rate, pending = rate+e.Pace*sites[k].Flow, pending+e.usual(sites[k].Station)
	}
	switch rule := sites[0].Rule; {
	case rule == Shortest:
		r = &shortest{
			sites: sites, random: &e.random, departures: newCalendar(rate, pending), places: make([]place, len(sites)),
		}
	case rule == LeastWork:
		r = newLeastWork(sites, &e.random)
	case rule == ShorterOfTwo && len(sites) > 1:
		r = &shorterOfTwo{sites, &e.random}
	default:
		r = &roundRobin{sites: sites}
	}
	balanced := !slices.ContainsFunc(group, func(i int) bool { return !e.plainAlone(i) })
	for k, s := range sites {
		for class := range s.lanes {
			s.lanes[class].balanced = balanced
		}
		s.router, s.member = r, k
		s.reminded, _ = r.(*shortest)
	}
	return r
}

type roundRobin struct {
	sites []*site
	turn  int
}

func (r *roundRobin) reset()                         { r.turn = 0 }
func (r *roundRobin) joined(*site, float64, float64) {}

func (r *roundRobin) choose(float64) *site {
	s := r.sites[r.turn]
	r.turn++
	if r.turn == len(r.sites) {
		r.turn = 0
	}
	return s
}

// shorterOfTwo is the rule of Mitzenmacher (2001), "The power of two choices in randomized load balancing".
type shorterOfTwo struct {
	sites  []*site
	random *rng.Stream
}

func (r *shorterOfTwo) reset()                         {}
func (r *shorterOfTwo) joined(*site, float64, float64) {}

func (r *shorterOfTwo) choose(now float64) *site {
	first, rest := alias.Pick(r.random.Uint64(), len(r.sites))
	second, _ := alias.Pick(rest, len(r.sites)-1)
	second += below(first, second+1)
	a, b := r.sites[first], r.sites[second]
	shorter := below(b.crowd(b.node.holds(now)), a.crowd(a.node.holds(now)))
	return r.sites[first+shorter*(second-first)]
}

// below returns 1 if a < b and otherwise 0, with no branch. Neither is negative.
func below(a, b int) int { return int(uint64(int64(a)-int64(b)) >> 63) }

// shortest keeps the stations sorted by the number that they hold, so that a customer costs the same however many
// stations there are. It looks at one again whenever somebody may have left it.
type shortest struct {
	sites      []*site
	random     *rng.Stream
	departures calendar  // whose lanes are members
	levels     [][]int32 // the members that hold each number, and are not full
	lowest     int       // no lower level has any
	places     []place   // of each member
}

type place struct{ level, index int } // The level of a full station is Infinite.

func (r *shortest) reset() {
	r.departures.empty()
	r.levels, r.lowest = r.levels[:0], 0
	for k := range r.sites {
		r.places[k].level = Infinite
		r.move(k, 0)
	}
}

func (r *shortest) remind(s *site, time float64) {
	r.departures.push(time, alarm, int32(s.member), customer{})
}

func (r *shortest) joined(s *site, now, _ float64) { r.move(s.member, s.crowd(s.node.holds(now))) }

func (r *shortest) move(member, level int) {
	p := &r.places[member]
	if p.level != Infinite {
		old := &r.levels[p.level]
		last := (*old)[len(*old)-1]
		(*old)[p.index], r.places[last].index = last, p.index
		*old = (*old)[:len(*old)-1]
	}
	p.level = level
	if level == Infinite {
		return
	}
	for len(r.levels) <= level {
		r.levels = append(r.levels, nil)
	}
	peers := &r.levels[level]
	p.index, r.lowest = len(*peers), min(r.lowest, level)
	*peers = append(*peers, int32(member))
}

func (r *shortest) choose(now float64) *site {
	for due(r.departures.earliest, now) {
		s := r.sites[r.departures.pop().lane]
		r.move(s.member, s.crowd(s.node.holds(now)))
	}
	for r.lowest < len(r.levels) && len(r.levels[r.lowest]) == 0 {
		r.lowest++
	}
	if r.lowest == len(r.levels) { // All are full.
		k, _ := alias.Pick(r.random.Uint64(), len(r.sites))
		return r.sites[k]
	}
	tied := r.levels[r.lowest]
	k, _ := alias.Pick(r.random.Uint64(), len(tied))
	return r.sites[tied[k]]
}
