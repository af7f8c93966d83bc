package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for _, c := range []struct{ name, file, want string }{
		{"plain", "day,x\nMon,-1.5\nTue,\nWed,1200\n", "[-1.5 NaN 1200]"},
		{"semicolons", "day;x\r\nMon;−1,5\r\nTue;N/A\r\nWed;1.200\r\n", "[-1.5 NaN 1200]"},
		{"one column of decimal commas", "x\n-1,5\nNA\n1 200\n", "[-1.5 NaN 1200]"},
		{"no header", "-1.5\nnan\n1.2E3\n", "[-1.5 NaN 1200]"},
		{"thousands or decimals", "x\n1,200\n3,400\n", "-decimal"},
		{"a word", "day,x\nMon,1\nTue,high\n", "line 3"},
		{"a total", "day,x\nMon,1\nTotal,1\n", "line 3"},
		{"two columns", "x,y\n1,2\n", "-column"},
	} {
		series, _, err := format{}.read([]byte(c.file))
		if got := fmt.Sprint(series, err); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s; want %s", c.name, got, c.want)
		}
	}
}

func TestItFindsTheMadeUpRegimes(t *testing.T) {
	var out strings.Builder
	err := question{out: t.TempDir(), seed: 1}.answer(&out)
	if text := out.String(); err != nil || !strings.Contains(text, "regime 3:") || strings.Contains(text, "regime 4:") {
		t.Errorf("%v\n%s", err, text)
	}
}

// FuzzRead checks that any bytes give an error, or a series with no infinite value.
func FuzzRead(f *testing.F) {
	f.Add([]byte("day;x\r\nMon;−1,5\r\nTue;N/A\r\nWed;1.200e3 %\r\n"), "")
	f.Add([]byte("x,y\n1,2\n"), "y")
	f.Fuzz(func(t *testing.T, data []byte, column string) {
		series, _, err := format{column: column}.read(data)
		if err == nil && slices.ContainsFunc(series, func(x float64) bool { return math.IsInf(x, 0) }) {
			t.Errorf("%q gave %v", data, series)
		}
	})
}
