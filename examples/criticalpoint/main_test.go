package main

import (
	"path/filepath"
	"testing"

	"github.com/stochastic/stochastic"
	"github.com/stochastic/stochastic/internal/check"
	"github.com/stochastic/stochastic/ising"
)

func TestCrossingAgreesWithOnsager(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	got, err := find(32, 4000, stochastic.NewSource(1), filepath.Join(t.TempDir(), "binder.png"))
	if err != nil || !(got.StdErr < 0.01) {
		t.Fatal(got, err)
	}
	check.Covers(t, "critical temperature", got, 1/ising.CriticalBeta)
}
