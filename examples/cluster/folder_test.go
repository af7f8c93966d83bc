package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"testing"

	"github.com/stochastic/stochastic/internal/check"
	"github.com/stochastic/stochastic/ising"
)

// sample is the scan in testdata/v1, where task 0 has finished and task 1 was stopped midway.
const sample = "-sizes 8 -temperatures 2.3 -replicas 2 -sweeps 1000"

func copySample(t *testing.T) string {
	dir := newDir(t)
	if err := os.CopyFS(dir, os.DirFS("testdata/v1")); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestVersion1Resumes(t *testing.T) {
	dir := copySample(t)
	f := check.Must(openFolder(dir))
	finished, stopped := check.Must(f.state(0)), check.Must(f.state(1))
	if finished.Result == nil || stopped.Checkpoint == nil || stopped.Done != 400 {
		t.Fatalf("read %+v and %+v", finished, stopped)
	}
	mustRun(t, dir, sample)
	// A finished task keeps the estimates that it stored, and a stopped one makes the rest of its sweeps.
	kept, resumed := check.Must(f.state(0)), check.Must(f.state(1))
	if *kept.Result != *finished.Result || resumed.Result == nil || resumed.Done != 1000 {
		t.Fatalf("ended with %+v and %+v", kept, resumed)
	}
	const beta, spins, tau = 1 / 2.3, 64, 4 // Clusters renew so small a lattice within a few sweeps.
	exact := check.Must(check.Must(ising.NewLattice([]int{8, 8}, 1, 0)).Exact(beta))
	check.CoversMean(t, "energy", resumed.Result.Estimates[0].restore(), exact.EnergyPerSpin,
		exact.SpecificHeat/(beta*beta*spins), 1000/(2*tau))
}

func TestBadFilesAreNamedAndKept(t *testing.T) {
	other := newDir(t)
	mustRun(t, other, sample+" -seed 2")
	for _, name := range []string{scanFile, "task-0.json", "task-1.json"} {
		good := check.Must(os.ReadFile(filepath.Join("testdata/v1", name)))
		cases := map[string]struct {
			data []byte
			want string
		}{
			"empty":             {nil, name + `" is damaged`},
			"cut short":         {good[:len(good)/2], name + `" is damaged`},
			"another JSON":      {[]byte("{}"), name + `" is damaged`},
			"one digit changed": {bytes.Replace(good, []byte("1000"), []byte("1001"), 1), name + `" is damaged`},
			"a later version": {
				bytes.Replace(good, []byte(`"Version":1`), []byte(`"Version":2`), 1), name + `" has format version 2`,
			},
			"another seed": {check.Must(os.ReadFile(filepath.Join(other, name))), "other settings"},
		}
		for damage, tc := range cases {
			t.Run(name+" "+damage, func(t *testing.T) {
				dir := copySample(t)
				path := filepath.Join(dir, name)
				if err := os.WriteFile(path, tc.data, 0o666); err != nil {
					t.Fatal(err)
				}
				for _, line := range []string{sample, "merge"} {
					_, err := cluster(t, dir, line)
					wantError(t, err, tc.want)
				}
				if !bytes.Equal(check.Must(os.ReadFile(path)), tc.data) {
					t.Errorf("%s was overwritten; want %q", name, tc.want)
				}
			})
		}
	}
}

func TestARenamedResultIsNotMerged(t *testing.T) {
	f := check.Must(openFolder(copySample(t)))
	if err := os.Rename(f.path(0), f.path(1)); err != nil {
		t.Fatal(err)
	}
	_, err := merge(f)
	wantError(t, err, "belongs to task 0")
}

func TestATaskThatCannotSaveSaysSo(t *testing.T) {
	f := check.Must(openFolder(copySample(t)))
	err := interrupt(t, f, 1, 1, 0, func(context.CancelFunc) {
		if err := os.RemoveAll(f.dir); err != nil {
			t.Error(err)
		}
	})
	wantError(t, err, "cannot save its checkpoint")
}

// FuzzFolder puts any contents in a valid envelope. A folder that still opens must merge or say why it cannot.
func FuzzFolder(f *testing.F) {
	names := []string{scanFile, "task-0.json", "task-1.json"}
	for i, name := range names {
		var e envelope
		if err := json.Unmarshal(check.Must(os.ReadFile(filepath.Join("testdata/v1", name))), &e); err != nil {
			f.Fatal(err)
		}
		f.Add(uint8(i), []byte(e.Data))
	}
	f.Fuzz(func(t *testing.T, which uint8, data []byte) {
		dir := copySample(t)
		text := fmt.Appendf(nil, `{"Version":1,"Checksum":%d,"Data":%s}`, crc32.ChecksumIEEE(data), data)
		if err := os.WriteFile(filepath.Join(dir, names[int(which)%len(names)]), text, 0o666); err != nil {
			t.Fatal(err)
		}
		if report, err := cluster(t, dir, "merge"); err == nil && report == "" {
			t.Errorf("%s gave neither a report nor an error", text)
		}
	})
}
