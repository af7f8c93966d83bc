package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stochastic/stochastic/internal/check"
)

func TestTheMadeUpSampleIsRecognised(t *testing.T) {
	var text strings.Builder
	q := question{rate: 20, level: 0.9, limit: 50 * time.Millisecond, seed: 1, out: t.TempDir()}
	if err := q.answer(&text); err != nil || check.Must(os.Stat(filepath.Join(q.out, "latency.png"))).Size() == 0 {
		t.Fatal(err)
	}
	_, best, _ := strings.Cut(text.String(), "best: ")
	var mu, muError, sigma, sigmaError float64
	_, err := fmt.Sscanf(best, "log-normal, mu %g ± %g, sigma %g ± %g", &mu, &muError, &sigma, &sigmaError)
	if err != nil || !(math.Abs(mu-4) < check.Sigmas*muError && math.Abs(sigma-1.3) < check.Sigmas*sigmaError) ||
		!strings.Contains(best, "Anderson-Darling") || !strings.Contains(best, "keeps the p90 wait") {
		t.Error(text.String(), err)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for name, data := range map[string]string{
		"clean":         "id,latency\n1,0\n2,12.5\n3,1234\n4,2000\n",
		"no header":     "0\n12.5\n1234\n2000",
		"Excel, German": "\ufeffNr;Latency [ms]\r\n1;0\r\n\r\n2;12,5\r\n3;1.234\r\n4;Timeout\r\n;\r\n",
		"thousands":     "path,Duration\n/a,0\n/b,12.5\n/c,\"1,234\"\n/d,\">2,000\"\n/e,N/A\n",
		"seconds":       "latency_s\n0\n1.25e-2\n1.234\n30\n",
		"Go durations":  "host\ttook\na\t0s\nb\t12500µs\nc\t1.234s\nd\t1m2s\n",
		"spaces":        "latency\n 0 ms\n12,5 ms\n1\u202f234 ms\n2000+\n",
	} {
		m, err := format{timeout: 2 * time.Second}.read([]byte(data))
		if err != nil || !slices.Equal(m.sample.Values, []float64{0, 12.5, 1234, 2000}) ||
			!slices.Equal(m.sample.Upper, []float64{0.05, 12.5, 1234, math.Inf(1)}) {
			t.Errorf("%s: got %v, %v", name, m.sample, err)
		}
	}
}

func TestDoubtfulFilesAreRefused(t *testing.T) {
	for name, tc := range map[string]struct{ data, want string }{
		"which column":  {"a,b\n1,2\n3,4\n", "give -column"},
		"which mark":    {"n;latency\n1;12\n2;1,234\n", `line 3: "1,234" could have decimals or thousands`},
		"two marks":     {"n;latency\n1;12.5\n2;13,5\n", `line 3: "13,5" is not a time`},
		"how long":      {"latency\n1\n2\ntimeout\n", `line 4: "timeout" is a timeout; say how long`},
		"negative":      {"latency\n1\n-1\n", `line 3: "-1" is not a time`},
		"a total":       {"n,latency\n1,1\n2,2\nTotal,3\n", `line 4 is a row of "Total"`},
		"no latencies":  {"path,status\n/a,200\n/b,504\n", "give -column"},
		"only a comma":  {"n;latency\n1;1.5\n2;,\n", `line 3: "," is not a time`},
		"one value":     {"latency\n5\n5\n", "need at least 2"},
		"only a header": {"latency\n", "need at least 2"},
	} {
		if _, err := (format{}).read([]byte(tc.data)); !strings.Contains(fmt.Sprint(err), tc.want) {
			t.Errorf("%s: got %v; want %q", name, err, tc.want)
		}
	}
}

// FuzzRead checks that any bytes give an error, or intervals that start at a finite time of 0 or more.
func FuzzRead(f *testing.F) {
	f.Add([]byte("path,Duration\n/a,0\n/b,12.5\n/c,\"1,234\"\n/d,\">2,000\"\n/e,N/A\n/f,timeout\n"), int64(2e9))
	f.Add([]byte("latency_s\n1e-320\n1.25e300\n1m2s\n30+\n"), int64(0))
	f.Add([]byte("latency_s\n0\n1\n1e307\n"), int64(0))
	f.Fuzz(func(t *testing.T, data []byte, timeout int64) {
		m, err := format{timeout: time.Duration(max(0, timeout))}.read(data)
		for i := 0; i < len(m.sample.Values) && err == nil; i++ {
			if lo := m.sample.Values[i]; !(0 <= lo && lo <= m.sample.Upper[i]) || math.IsInf(lo, 1) {
				t.Fatalf("%q gave %v", data, m.sample)
			}
		}
	})
}
