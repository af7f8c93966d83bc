package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/stochastic/stochastic/examples/internal/sheet"
)

// format is what the user has said of a file.
type format struct{ column, decimal, encoding string }

// number returns the value of a cell with the given decimal mark, or NaN if it is missing.
func number(cell, mark string) (x float64, ok bool) {
	if sheet.IsMissing(cell) {
		return math.NaN(), true
	}
	return sheet.Number(digits(cell), mark)
}

// digits returns a cell folded, and without its percent sign.
func digits(cell string) string { return strings.TrimSpace(strings.TrimSuffix(sheet.Fold(cell), "%")) }

func isNumber(cell string) bool { return sheet.IsNumber(digits(cell)) }

func isValue(cell string) bool { return isNumber(cell) || sheet.IsMissing(cell) }

func (f format) read(data []byte) (series []float64, summary string, err error) {
	text, err := sheet.Decode(data, cmp.Or(f.encoding, "utf-8"))
	if err != nil {
		return nil, "", err
	}
	// Commas below a header that has none belong to the numbers of a single column.
	table, err := sheet.SplitBy(text, ";")
	isOther := func(record []string) bool { return len(record) > 1 || !isValue(record[0]) }
	if err != nil || strings.Contains(table.Records[0][0], ",") && f.decimal != "," ||
		slices.ContainsFunc(table.Records[1:], isOther) {
		table, err = sheet.Split(text)
	}
	if err != nil {
		return nil, "", err
	}
	column, err := f.pick(table.Records)
	if err != nil {
		return nil, "", err
	}
	name := fmt.Sprint("column ", column+1)
	if first := table.Records[0][column]; !isValue(first) || first == "" {
		name, table.Records, table.Lines = first, table.Records[1:], table.Lines[1:]
	}
	series, err = f.values(table, column)
	if err != nil {
		return nil, "", err
	}
	present := len(slices.DeleteFunc(slices.Clone(series), math.IsNaN))
	summary = fmt.Sprintf("%q: %d values, %d missing\n", name, present, len(series)-present)
	if n := len(series); n > 0 && table.Lines[n-1]-table.Lines[0] >= n && len(table.Records[0]) == 1 {
		table.Notes = append(table.Notes, "blank lines are skipped; write NA for a missing value")
	}
	for _, note := range table.Notes {
		summary += note + "\n"
	}
	return series, summary, nil
}

// pick returns the index of the column that the user named, or else of the only one of numbers.
func (f format) pick(records [][]string) (int, error) {
	var found []int
	for i, name := range records[0] {
		isNumeric := slices.ContainsFunc(records, func(r []string) bool { return isNumber(r[i]) })
		if f.column == strconv.Itoa(i+1) {
			return i, nil
		}
		if f.column == "" && isNumeric || f.column != "" && sheet.Fold(name) == sheet.Fold(f.column) {
			found = append(found, i)
		}
	}
	if len(found) != 1 {
		return 0, fmt.Errorf("give -column the name or the number of one column of numbers among %q", records[0])
	}
	return found[0], nil
}

// values reads a column by the decimal mark that its cells show.
func (f format) values(table sheet.Table, column int) ([]float64, error) {
	numbers := make([]string, len(table.Records))
	for t, record := range table.Records {
		numbers[t] = digits(record[column])
	}
	mark, err := table.DecimalMark(numbers, f.decimal)
	if err != nil {
		return nil, err
	}
	series := make([]float64, len(table.Records))
	for t, record := range table.Records {
		x, ok := number(record[column], mark)
		if !ok {
			return nil, fmt.Errorf("line %d: %q is not a plain number with the column's decimal mark; "+
				"write NA for a missing value, and remove any title or second header", table.Lines[t], record[column])
		}
		if slices.ContainsFunc(record, sheet.IsSummary) {
			return nil, fmt.Errorf("line %d looks like a total, not a step of the series; remove it", table.Lines[t])
		}
		series[t] = x
	}
	return series, nil
}
