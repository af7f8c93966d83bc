package queue

// ledger holds the results of each period, added over the replications. It has an account for
// each lane, and then for the journeys of each class.
type ledger struct {
	times    [periods]float64
	accounts []account
}

type account struct {
	sums   [periods]sums
	counts [periods][2][]int64 // of waits and of sojourns
}

// entry is the sums of one period of one job.
type entry struct {
	period int
	time   float64
	sums   []sums
}

func newLedger(l *layout) *ledger {
	return &ledger{accounts: make([]account, (len(l.stations)+1)*len(l.routes))}
}

// tally returns the running count for an account, and whether it marks those who wait.
func (e *engine) tally(account int) (t *tally, marked bool) {
	if account < len(e.lanes) {
		l := &e.lanes[account]
		return &l.tally, l.site.scheduler != nil
	}
	return &e.journeys[account-len(e.lanes)], false
}

// collect empties an engine's tallies. It adds their histograms at once, and returns the rest.
func (l *ledger) collect(e *engine, period int, time float64) entry {
	all := make([]sums, len(l.accounts))
	for i := range all {
		t, marked := e.tally(i)
		all[i] = t.take(marked)
		counts := &l.accounts[i].counts[period]
		counts[0], counts[1] = merge(counts[0], t.waits.counts), merge(counts[1], t.sojourns.counts)
	}
	l.discard(e)
	return entry{period, time, all}
}

func (l *ledger) discard(e *engine) {
	for i := range l.accounts {
		t, _ := e.tally(i)
		t.sums = sums{}
		clear(t.waits.counts)
		clear(t.sojourns.counts)
	}
}

func (l *ledger) post(entries []entry) {
	for _, e := range entries {
		l.times[e.period] += e.time
		for i := range e.sums {
			l.accounts[i].sums[e.period].add(&e.sums[i])
		}
	}
}
