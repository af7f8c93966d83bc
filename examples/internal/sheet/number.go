package sheet

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// notations match the numbers that have each decimal mark, and perhaps their thousands in groups.
// Groups of two before the last are the Indian way, as in 12,34,567.
var notations = map[string]*regexp.Regexp{
	".": regexp.MustCompile(`^[-+]?(\d*|[1-9]\d{0,2}([,' ’]\d{2,3})*[,' ’]\d{3})(\.\d*)?(e[-+]?\d+)?$`),
	",": regexp.MustCompile(`^[-+]?(\d*|[1-9]\d{0,2}([.' ’]\d{3})+)(,\d*)?(e[-+]?\d+)?$`),
}

var withoutGroups = map[string]*strings.Replacer{
	".": strings.NewReplacer(",", "", "'", "", " ", "", "’", ""),
	",": strings.NewReplacer(",", ".", ".", "", "'", "", " ", "", "’", ""),
}

// IsNumber reports whether a folded cell is a number with either decimal mark.
func IsNumber(text string) bool {
	_, point := Number(text, ".")
	_, comma := Number(text, ",")
	return point || comma
}

// Number returns the value of a folded cell whose decimal mark is "." or ",", and whether it is one.
func Number(text, mark string) (x float64, ok bool) {
	notation := notations[mark]
	if notation == nil || !notation.MatchString(text) {
		return 0, false
	}
	x, err := strconv.ParseFloat(withoutGroups[mark].Replace(text), 64)
	return x, err == nil
}

// DecimalMark returns the decimal mark of a column, given the text of the number in each record. It is the one that
// the user named, if any, and otherwise that of the first number that only one mark fits. If both fit every number
// and they disagree, as on 1,234, only a point in a file without semicolons is taken on trust.
// The caller refuses any text that is no [Number] with that mark.
func (t Table) DecimalMark(numbers []string, named string) (string, error) {
	if named != "" && notations[named] == nil {
		return "", errors.New("-decimal must be . or ,")
	}
	if named != "" {
		return named, nil
	}
	for _, text := range numbers {
		_, point := Number(text, ".")
		_, comma := Number(text, ",")
		switch {
		case point && !comma:
			return ".", nil
		case comma && !point:
			return ",", nil
		}
	}
	doubt := slices.IndexFunc(numbers, func(text string) bool {
		point, _ := Number(text, ".")
		comma, _ := Number(text, ",")
		return point != comma && (strings.Contains(text, ",") || t.Separator == ";")
	})
	if doubt >= 0 {
		return "", fmt.Errorf("line %d: %q could have decimals or thousands; give -decimal . or -decimal ,",
			t.Lines[doubt], numbers[doubt])
	}
	return ".", nil
}
