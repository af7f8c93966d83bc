package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stochastic/stochastic/distributions"
	"github.com/stochastic/stochastic/examples/internal/sheet"
)

// format is what the user has said of a file.
type format struct {
	column, unit, decimal, encoding string
	timeout                         time.Duration
}

// measured is a column of latencies, in milliseconds.
type measured struct {
	sample  distributions.Sample
	timeout float64 // the longest that a request holds a worker; +Inf if that is not known
	summary string
}

// units holds the milliseconds in each unit.
var units = map[string]float64{
	"ns": 1e-6, "nanos": 1e-6, "nanoseconds": 1e-6, "us": 1e-3, "μs": 1e-3, "micros": 1e-3, "microseconds": 1e-3,
	"ms": 1, "msec": 1, "millis": 1, "milliseconds": 1, "s": 1e3, "sec": 1e3, "secs": 1e3, "seconds": 1e3,
}

var (
	timeCell    = regexp.MustCompile(`^(>=?|≥)? ?\+?([\d.,][\d.,' ’]*?(?:e[-+]?\d+)?) ?(\pL*)(\+?)$`)
	timeoutCell = regexp.MustCompile(`^(timed?[ _-]?out|\+?inf(inity)?|∞)$`)
	latencyName = regexp.MustCompile(`latenc|duration|elapsed|took|taken|response.?time|rtt|\PL[nμum]s\PL?$`)
	words       = regexp.MustCompile(`\pL+`)
)

func isValue(cell string) bool {
	match := timeCell.FindStringSubmatch(sheet.Fold(cell))
	return match != nil && (match[3] == "" || units[match[3]] > 0) || timeoutCell.MatchString(sheet.Fold(cell))
}

func (f format) read(data []byte) (m measured, err error) {
	text, err := sheet.Decode(data, cmp.Or(f.encoding, "utf-8"))
	if err != nil {
		return m, err
	}
	table, err := sheet.SplitBy(text, ";")
	if err != nil || !isOneColumnWithCommas(table.Records) {
		table, err = sheet.Split(text)
	}
	if err != nil {
		return m, err
	}
	column, err := f.pick(table.Records)
	if err != nil {
		return m, err
	}
	name := fmt.Sprint("column ", column+1)
	if first := table.Records[0][column]; !isValue(first) && !sheet.IsMissing(first) {
		name, table.Records, table.Lines = first, table.Records[1:], table.Lines[1:]
	}
	for _, word := range slices.Backward(words.FindAllString(sheet.Fold(name), -1)) {
		if units[word] > 0 {
			f.unit = cmp.Or(f.unit, word)
		}
	}
	f.unit = sheet.Fold(cmp.Or(f.unit, "ms"))
	if units[f.unit] == 0 {
		return m, fmt.Errorf("unknown -unit %q; use ns, us, ms or s", f.unit)
	}
	cells, numbers := make([]string, len(table.Records)), make([]string, len(table.Records))
	for i, record := range table.Records {
		if i == len(cells)-1 && sheet.IsSummary(record[0]) {
			return m, fmt.Errorf("line %d is a row of %q; remove it", table.Lines[i], record[0])
		}
		cells[i] = sheet.Fold(record[column])
		if match := timeCell.FindStringSubmatch(cells[i]); match != nil {
			numbers[i] = match[2]
		}
	}
	f.decimal, err = table.DecimalMark(numbers, f.decimal)
	if err != nil {
		return m, err
	}
	m, err = f.measure(cells, table.Lines)
	m.summary = fmt.Sprintf("%q, with plain numbers in %s: %s", name, f.unit, m.summary)
	for _, note := range table.Notes {
		m.summary += note + "\n"
	}
	return m, err
}

// isOneColumnWithCommas reports whether there are commas below a header that has none, and each line is a time.
func isOneColumnWithCommas(records [][]string) bool {
	hasComma := func(r []string) bool { return strings.Contains(r[0], ",") }
	isOther := func(r []string) bool { return len(r) > 1 || !isValue(r[0]) && !sheet.IsMissing(r[0]) }
	return !hasComma(records[0]) && slices.ContainsFunc(records, hasComma) &&
		!slices.ContainsFunc(records[1:], isOther)
}

// pick returns the index of the column that the user named, or else of the only likely one.
func (f format) pick(records [][]string) (int, error) {
	header := records[0]
	if n, err := strconv.Atoi(f.column); err == nil && n >= 1 && n <= len(header) {
		return n - 1, nil
	}
	key := func(name string) string { return strings.Join(words.FindAllString(sheet.Fold(name), -1), "") }
	tests := []func(i int) bool{
		func(i int) bool { return sheet.Fold(header[i]) == sheet.Fold(f.column) },
		func(i int) bool { return key(f.column) != "" && strings.HasPrefix(key(header[i]), key(f.column)) },
	}
	if f.column == "" {
		tests = []func(i int) bool{
			func(int) bool { return true },
			func(i int) bool { return latencyName.MatchString(sheet.Fold(header[i])) },
			func(i int) bool { return isValue(header[i]) }, // There is no header.
		}
	}
	for _, passes := range tests {
		var found []int
		for i := range header {
			if passes(i) {
				found = append(found, i)
			}
		}
		if len(found) == 1 {
			return found[0], nil
		}
	}
	return 0, fmt.Errorf("give -column the name or the number of just one of the columns %q", header)
}

// parse returns the time in a cell, in milliseconds, and whether that is only a lower bound.
func (f format) parse(cell string) (value float64, isBound bool, err error) {
	if timeoutCell.MatchString(cell) {
		if f.timeout == 0 {
			err = errors.New("is a timeout; say how long that is, as in -timeout 2s")
		}
		return milliseconds(f.timeout), true, err
	}
	if d, err := time.ParseDuration(cell); err == nil && d >= time.Minute { // as Go prints it: 1m2.5s
		return milliseconds(d), false, nil
	}
	if match := timeCell.FindStringSubmatch(cell); match != nil {
		value, ok := sheet.Number(match[2], f.decimal)
		unit := units[cmp.Or(match[3], f.unit)]
		if ok && unit > 0 && !math.IsInf(value*unit, 1) {
			value, err = strconv.ParseFloat(strconv.FormatFloat(value*unit, 'g', 15, 64), 64) // 1.1 s is 1100 ms.
			return value, match[1]+match[4] != "", err
		}
	}
	return 0, false, fmt.Errorf("is not a time of 0 or more with %q as its decimal mark, nor a timeout", f.decimal)
}

// measure turns cells into a sample.
func (f format) measure(cells []string, lines []int) (m measured, err error) {
	var ended, bounds []float64
	m.timeout = cmp.Or(milliseconds(f.timeout), math.Inf(1))
	for i, cell := range cells {
		if sheet.IsMissing(cell) {
			continue
		}
		value, isBound, err := f.parse(cell)
		switch {
		case err != nil:
			return m, fmt.Errorf("line %d: %q %w", lines[i], cell, err)
		case isBound || value >= m.timeout:
			bounds = append(bounds, min(value, m.timeout))
		default:
			ended = append(ended, value)
		}
	}
	slices.Sort(ended)
	distinct := slices.Compact(slices.Clone(ended))
	if len(distinct) < 2 {
		return m, fmt.Errorf("the column has %d different latencies besides its timeouts; need at least 2",
			len(distinct))
	}
	longest := ended[len(ended)-1]
	if f.timeout == 0 && len(bounds) > 0 && slices.Max(bounds) >= longest {
		m.timeout = slices.Max(bounds)
	}
	m.summary = fmt.Sprintf("%d latencies, %d timeouts, %d empty\n", len(ended), len(bounds),
		len(cells)-len(ended)-len(bounds))
	if len(bounds) == 0 && len(ended) > 5 && ended[len(ended)-5] == longest {
		m.summary += fmt.Sprintf("many latencies are %g ms, the longest; if they timed out, give -timeout\n", longest)
	}

	// A time of 0 was rounded, and so were the rest if they have many ties.
	step, rounded := resolution(distinct), 2*len(distinct) < len(ended)
	if rounded {
		m.summary += fmt.Sprintf("each is taken as rounded to the nearest %g ms\n", step)
	}
	add := func(lo, hi float64) {
		m.sample.Values, m.sample.Upper = append(m.sample.Values, max(lo, 0)), append(m.sample.Upper, hi)
	}
	for _, x := range ended {
		if rounded || x == 0 {
			add(x-step/2, x+step/2)
		} else {
			add(x, x)
		}
	}
	slices.Sort(bounds)
	for _, x := range bounds {
		if rounded { // It starts where the last interval before it ends.
			x = (math.Ceil(x/step-1e-9) - 0.5) * step
		}
		add(x, math.Inf(1))
	}
	return m, nil
}

// resolution returns the greatest power of ten of which all the values are multiples.
func resolution(values []float64) float64 {
	power := 6
	for _, x := range values {
		for step := math.Pow10(power); math.Abs(math.Remainder(x, step)) > 1e-14*x; step = math.Pow10(power) {
			power--
		}
	}
	return math.Pow10(power)
}
