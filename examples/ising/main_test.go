package main

import (
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestScanWritesItsTableAndPictures(t *testing.T) {
	var output strings.Builder
	out := t.TempDir()
	if err := run(options{size: "4x4", temperatures: "critical, 0.4:3:2", sweeps: 20, out: out}, &output); err != nil {
		t.Fatal(err)
	}
	// The exact energy of this torus at the critical point, and the mark of a run that is too short.
	for _, want := range []string{"-1.565624", "0.4000 ", "3.0000 *"} {
		if !strings.Contains(output.String(), want) {
			t.Errorf("%q is missing from\n%s", want, &output)
		}
	}
	for _, name := range []string{"scan.png", "below.png", "critical.png", "above.png"} {
		data, err := os.ReadFile(filepath.Join(out, name))
		if err != nil {
			t.Fatal(err)
		}
		if picture, err := png.DecodeConfig(strings.NewReader(string(data))); err != nil || picture.Width < 500 {
			t.Errorf("%s: %+v, %v", name, picture, err)
		}
	}
}

func TestBadFlagsAreNamed(t *testing.T) {
	for want, o := range map[string]options{
		"-size is":      {size: "big", temperatures: "2"},
		"sides [1 1]":   {size: "1", temperatures: "2"},
		`has "-1"`:      {size: "4", temperatures: "2,-1"},
		"FROM:TO:COUNT": {size: "4", temperatures: "2:3:0.1"},
		"sweeps is -5":  {size: "4", temperatures: "2", sweeps: -5},
	} {
		o.out = t.TempDir()
		if err := run(o, &strings.Builder{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: %v; want %q", o, err, want)
		}
	}
}
