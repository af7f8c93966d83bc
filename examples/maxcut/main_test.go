package main

import (
	"bytes"
	"os"
	"strings"
	"testing"
)

func TestPetersenGraph(t *testing.T) {
	graph, err := os.ReadFile("petersen.txt")
	if err != nil {
		t.Fatal(err)
	}
	if got, err := solve(t.Context(), bytes.NewReader(graph), 100, 16, 1); err != nil || !strings.HasPrefix(got, "cut 12\nside 1 ") {
		t.Errorf("got %q, %v", got, err)
	}
}
