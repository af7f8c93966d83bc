package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"
)

func parseSize(text string) (dims []int, err error) {
	rows, columns, found := strings.Cut(strings.ReplaceAll(strings.ToLower(text), "×", "x"), "x")
	if !found {
		columns = rows
	}
	for _, side := range []string{rows, columns} {
		n, err := strconv.Atoi(strings.TrimSpace(side))
		if err != nil {
			return nil, fmt.Errorf("-size is %q; write it as 64 or 64x48", text)
		}
		dims = append(dims, n)
	}
	return dims, nil
}

// parseTemperatures returns the temperatures in a list, in increasing order.
func parseTemperatures(text string) (temperatures []float64, err error) {
	for item := range strings.SplitSeq(text, ",") {
		var numbers []float64
		for part := range strings.SplitSeq(item, ":") {
			part = strings.TrimSpace(part)
			x, err := strconv.ParseFloat(part, 64)
			if strings.EqualFold(part, "critical") {
				x, err = critical, nil
			}
			if err != nil || !(x >= 1e-9 && x <= 1e9) {
				return nil, fmt.Errorf("-temperatures has %q; need a number from 1e-9 to 1e9, or the word critical", part)
			}
			numbers = append(numbers, x)
		}
		switch {
		case len(numbers) == 1:
			temperatures = append(temperatures, numbers[0])
		case len(numbers) == 3 && numbers[2] >= 2 && numbers[2] <= 10_000 && numbers[2] == float64(int(numbers[2])):
			temperatures = append(temperatures, floats.Span(make([]float64, int(numbers[2])), numbers[0], numbers[1])...)
		default:
			return nil, fmt.Errorf("-temperatures has %q; write a range as FROM:TO:COUNT, with a whole COUNT from 2 to 10000", item)
		}
	}
	slices.Sort(temperatures)
	return slices.Compact(temperatures), nil
}
