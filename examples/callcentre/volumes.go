package main

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stochastic/stochastic/examples/internal/sheet"
)

// volume is the calls that are expected in one interval.
type volume struct {
	start time.Duration // after midnight
	calls float64
}

var (
	// clock finds the first time of day in a cell such as "8:30", "8.30 pm", "2027-01-04T08:30:00" or "08:30-09:00".
	clock = regexp.MustCompile(`(?i)(?:^|[ T])(\d\d?)[:h.](\d\d)(?::\d\d(?:\.0+)?)?` +
		` ?(?:([ap])\.?m\.?)?(?:$|[ Z+–-])`)

	callsHeader = regexp.MustCompile(`(?i)^(no\.? of |number of )?(calls?|volumes?|offered|contacts|forecast)\b`)
	totalLabel  = regexp.MustCompile(`(?i)^(grand )?(total|sum)\b`)
)

// readVolumes reads a table with a row for each interval. It has a column of calls, and may have one of times.
func (q question) readVolumes(data []byte) ([]volume, error) {
	text, err := sheet.Decode(data, q.encoding)
	if err != nil {
		return nil, err
	}
	t, err := sheet.Split(text)
	if err != nil {
		return nil, err
	}
	if len(t.Notes) > 0 {
		return nil, errors.New(t.Notes[0])
	}
	var header []string
	if !slices.ContainsFunc(t.Records[0], isNumber) && !slices.ContainsFunc(t.Records[0], clock.MatchString) {
		header, t.Records, t.Lines = t.Records[0], t.Records[1:], t.Lines[1:]
	}
	if last := len(t.Records) - 1; last >= 0 && slices.ContainsFunc(t.Records[last], totalLabel.MatchString) {
		t.Records = t.Records[:last]
	}
	if len(t.Records) == 0 {
		return nil, errors.New("the file has no row of calls")
	}
	calls, err := q.callsColumn(header, t)
	if err != nil {
		return nil, err
	}
	volumes := make([]volume, len(t.Records))
	if err := q.readCalls(volumes, t, calls); err != nil {
		return nil, err
	}
	for column, cell := range t.Records[0] {
		if column != calls && clock.MatchString(cell) && (!isNumber(cell) || len(t.Records[0]) == 2) {
			return volumes, q.readTimes(volumes, t, column)
		}
	}
	return volumes, nil
}

func isNumber(cell string) bool { return sheet.IsNumber(sheet.Fold(cell)) }

// callsColumn returns the column that is named, or else the only one that can be the calls.
func (q question) callsColumn(header []string, t sheet.Table) (int, error) {
	var named, numeric []int
	for column, cell := range t.Records[0] {
		if header != nil && (q.column == "" && callsHeader.MatchString(header[column]) ||
			q.column != "" && strings.EqualFold(header[column], q.column)) {
			named = append(named, column)
		}
		if isNumber(cell) {
			numeric = append(numeric, column)
		}
	}
	switch {
	case len(named) == 1:
		return named[0], nil
	case q.column != "":
		return 0, fmt.Errorf("%d columns are named %q; the header is %q", len(named), q.column, header)
	case len(numeric) == 1 && named == nil:
		return numeric[0], nil
	}
	return 0, fmt.Errorf("cannot tell which column holds the calls in line %d, %q; remove any title, "+
		"and head that column Calls or name it with -column", t.Lines[0], t.Records[0])
}

// readCalls sets the calls from a column. In a forecast they need not be whole.
func (q question) readCalls(volumes []volume, t sheet.Table, column int) error {
	numbers := make([]string, len(t.Records))
	for i, record := range t.Records {
		numbers[i] = sheet.Fold(record[column])
	}
	mark, err := t.DecimalMark(numbers, q.decimal)
	if err != nil {
		return err
	}
	for i, text := range numbers {
		calls, ok := sheet.Number(text, mark)
		if !ok || calls < 0 {
			return fmt.Errorf("line %d: the calls are %q; need a number with the decimal mark %q, and 0 for none",
				t.Lines[i], t.Records[i][column], mark)
		}
		volumes[i] = volume{time.Duration(i) * q.interval, calls}
	}
	return nil
}

// readTimes sets the starts from a column, and checks that each is one interval after the last.
func (q question) readTimes(volumes []volume, t sheet.Table, column int) error {
	const day = 24 * time.Hour
	for i, record := range t.Records {
		match := clock.FindStringSubmatch(record[column])
		if match == nil {
			return fmt.Errorf("line %d: %q is no time of day, such as 08:30", t.Lines[i], record[column])
		}
		hour, _ := strconv.Atoi(match[1]) // They are digits.
		minute, _ := strconv.Atoi(match[2])
		switch strings.ToLower(match[3]) {
		case "a":
			hour %= 12
		case "p":
			hour = hour%12 + 12
		}
		start := time.Duration(60*hour+minute) * time.Minute
		volumes[i].start = start
		if i == 0 {
			continue
		}
		volumes[i].start = volumes[i-1].start + q.interval
		if volumes[i].start%day != start%day {
			return fmt.Errorf("line %d: %s does not come %v after %s; sort the rows by time, give every interval "+
				"one row, or set -interval", t.Lines[i], record[column], q.interval, t.Records[i-1][column])
		}
	}
	return nil
}
