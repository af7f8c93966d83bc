package sheet

import (
	"regexp"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Fold returns a cell in lower case, with the usual forms of digits, spaces, µ and the minus sign.
func Fold(cell string) string {
	return strings.ReplaceAll(strings.ToLower(norm.NFKC.String(strings.TrimSpace(cell))), "−", "-")
}

var (
	missing = regexp.MustCompile(`^(|-|–|—|na|#?n/a|nan|null|none)$`)
	summary = regexp.MustCompile(`^((grand |sub-?)?totals?|sum|average|mean|median):?$`)
)

// IsMissing reports whether a cell is empty, or one of the usual marks for a missing number.
func IsMissing(cell string) bool { return missing.MatchString(Fold(cell)) }

// IsSummary reports whether a cell is a label such as Total or Mean, which marks a row that is not data.
func IsSummary(cell string) bool { return summary.MatchString(Fold(cell)) }
