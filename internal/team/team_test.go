package team

import (
	"testing"
	"time"
)

func TestEveryIterationRunsOnce(t *testing.T) {
	for size := 1; size <= 4; size++ {
		team := New(size)
		for n := range 200 {
			runs, byWorker := make([]int, n), make([]int, size) // The race detector guards both.
			team.Do(n, Func(func(worker, i int) { runs[i]++; byWorker[worker]++ }))
			for i, count := range runs {
				if count != 1 {
					t.Fatalf("%d workers ran iteration %d of %d %d times", size, i, n, count)
				}
			}
			switch n % 50 { // Helpers must come back both from idleness and from Stop.
			case 10:
				time.Sleep(5 * patience)
			case 20:
				team.Stop()
			}
		}
		team.Stop()
	}
}

func TestAHelpersPanicComesToTheCaller(t *testing.T) {
	team := New(2)
	defer team.Stop()
	defer func() {
		if cause := recover(); cause != "helper" {
			t.Error(cause)
		}
	}()
	begun := make(chan bool)
	team.Do(2, Func(func(worker, _ int) {
		if worker == 0 {
			<-begun
		} else {
			close(begun)
			panic("helper")
		}
	}))
}
