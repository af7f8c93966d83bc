package sim

import (
	"sync"

	"github.com/stochastic/stochastic/internal/watch"
)

// Ledger holds the results of each period, added over the replications. It has an account for
// each lane, and then for the journeys of each class. The same follow for each interval.
type Ledger struct {
	Times    [Periods]float64
	Accounts []Account

	// Stranded is not nil if a replication ended with a customer who had been there for much of it.
	Stranded error

	lock sync.Mutex // of the Counts, which are whole numbers and so can be added in any order
}

// Account is the results of one lane, or of the journeys of one class.
type Account struct {
	Sums   [Periods]Sums
	Counts [Periods][2][]int64 // of waits and of sojourns
	Lost   [Periods][2][]int64 // the part of the Counts that left unserved, for journeys and a Lone station
}

// posting is the sums of one period of one job.
type posting struct {
	period int
	time   float64
	sums   []Sums
}

func newLedger(l *Layout) *Ledger {
	return &Ledger{Accounts: make([]Account, (1+l.Intervals)*l.accounts())}
}

// tally returns the running count for an account, and whether it marks those who wait.
func (e *engine) tally(account int) (t *tally, marked bool) {
	if account < len(e.lanes) {
		l := &e.lanes[account]
		return &l.tally, l.site.marks
	}
	if account >= e.accounts() {
		return &e.intervals[account-e.accounts()], true
	}
	return &e.journeys[account-len(e.lanes)], false
}

// collect empties an engine's tallies. It adds their histograms at once, and returns the rest.
// If the run stops, it leaves the ledger incomplete, and so do discard and post.
func (l *Ledger) collect(run *watch.Run, e *engine, period int, time float64) posting {
	l.lock.Lock()
	defer l.lock.Unlock()
	all := make([]Sums, len(l.Accounts))
	for i := 0; i < len(all) && run.Live(); i++ {
		t, marked := e.tally(i)
		all[i] = t.take(marked)
		counts := &l.Accounts[i].Counts[period]
		counts[0], counts[1] = Merge(counts[0], t.waits.Counts), Merge(counts[1], t.sojourns.Counts)
		lost := &l.Accounts[i].Lost[period]
		lost[0], lost[1] = Merge(lost[0], t.lost[0]), Merge(lost[1], t.lost[1])
	}
	l.discard(run, e)
	return posting{period, time, all}
}

func (l *Ledger) discard(run *watch.Run, e *engine) {
	for i := 0; i < len(l.Accounts) && run.Live(); i++ {
		t, _ := e.tally(i)
		t.Sums, t.noted = Sums{}, 0
		clear(t.waits.Counts)
		clear(t.sojourns.Counts)
		clear(t.lost[0])
		clear(t.lost[1])
	}
}

func (l *Ledger) post(run *watch.Run, entries []posting) {
	for _, e := range entries {
		if !run.Live() {
			return
		}
		l.Times[e.period] += e.time
		for i := range e.sums {
			l.Accounts[i].Sums[e.period].Add(&e.sums[i])
		}
	}
}
