package main

import (
	"encoding/csv"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stochastic/stochastic/internal/check"
)

var usual = question{
	interval: 30 * time.Minute, handle: 4 * time.Minute, patience: 2 * time.Minute, within: 20 * time.Second,
	variation: 1, level: 0.8, calls: 100_000, encoding: "utf-8",
}

func TestEveryHalfHourMeetsTheTarget(t *testing.T) {
	q := usual
	q.out = t.TempDir()
	var text strings.Builder
	if err := q.answer(&text, "volumes.csv"); err != nil {
		t.Fatal(err)
	}
	rows := check.Must(csv.NewReader(strings.NewReader(text.String())).ReadAll())[1:]
	missed := func(row []string) bool { return !(check.Must(strconv.ParseFloat(row[3], 64)) >= q.level) }
	if len(rows) != 48 || slices.ContainsFunc(rows, missed) {
		t.Error(text.String())
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want := []volume{{12*time.Hour + 30*time.Minute, 1234}, {13 * time.Hour, 7.5}}
	for name, text := range map[string]string{
		"plain":     "Start,Calls\n12:30,1234\n13:00,7.5\n",
		"no header": "12:30,1234\n13:00,7.5",
		"American": "\ufeffTime,AHT,Calls offered\r\n12:30 PM,200,\"1,234\"\r\n" +
			"1:00 PM,210,7.5\r\n,,\r\nTotal,,9\r\n",
		"German":       "Zeit;Anrufe\n04.01.2027 12:30;1.234,0\n04.01.2027 13:00;7,5\n",
		"French spans": "Heure\tAppels\n12h30-13h00\t1\u00a0234\n13h00-13h30\t7,5\n",
	} {
		if got, err := usual.readVolumes([]byte(text)); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: %v, %v", name, got, err)
		}
	}
}

func TestADoubtfulFileNamesTheCause(t *testing.T) {
	for name, tc := range map[string]struct{ text, cause string }{
		"an unclear mark":    {"Start;Calls\n08:00;1.234\n", "-decimal"},
		"a skipped interval": {"Start,Calls\n08:00,1\n09:00,2\n", "does not come 30m0s after 08:00"},
		"an empty cell":      {"Start,Calls\n08:00,\n08:30,2\n", "line 2: the calls are"},
		"negative calls":     {"Start,Calls\n08:00,-1\n", "line 2: the calls are"},
		"two columns":        {"Start,Mon,Tue\n08:00,1,2\n", "-column"},
		"only a header":      {"Start,Calls\n", "no row"},
	} {
		if _, err := usual.readVolumes([]byte(tc.text)); err == nil || !strings.Contains(err.Error(), tc.cause) {
			t.Errorf("%s: %v; want %q", name, err, tc.cause)
		}
	}
}

// FuzzVolumes checks that any bytes give an error, or finite volumes in consecutive intervals.
func FuzzVolumes(f *testing.F) {
	f.Add([]byte("Time,AHT,Calls\r\n11:30 PM,200,\"1,234\"\r\n12:00 AM,210,7.5\r\nTotal,,9\r\n"))
	f.Add([]byte("12h30-13h00;1 234\n13h00-13h30;7,5e1\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		volumes, err := usual.readVolumes(data)
		for i := 0; i < len(volumes) && err == nil; i++ {
			v, start := volumes[i], volumes[0].start+time.Duration(i)*usual.interval
			if !(v.calls >= 0) || math.IsInf(v.calls, 1) || v.start != start {
				t.Fatalf("%q gave %v", data, volumes)
			}
		}
	})
}
