package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stochastic/stochastic/internal/check"
)

func TestTheTableHasTheKnownCapacities(t *testing.T) {
	var text strings.Builder
	out := filepath.Join(t.TempDir(), "new")
	if err := compare(&text, out); err != nil || check.Must(os.Stat(filepath.Join(out, "channel.png"))).Size() == 0 {
		t.Fatal(err)
	}
	if !strings.Contains(text.String(), "0.15   0.390160   0.850000   0.685418") {
		t.Error(text.String())
	}
}
