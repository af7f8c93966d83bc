// Package graphviz keeps users' text plain in the drawings that gonum writes.
package graphviz

import (
	"strings"
	"unicode"

	"gonum.org/v1/gonum/graph/encoding"
)

// Label is the text of a node or an edge that embeds it.
type Label string

// Graphviz reads escapes and entities in a label, and gonum passes on text that looks like HTML.
var escapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;", "\r\n", `\n`, "\n", `\n`)

// Attributes returns the label, quoted.
func (l Label) Attributes() []encoding.Attribute {
	text := strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, escapes.Replace(string(l)))
	return []encoding.Attribute{{Key: "label", Value: `"` + text + `"`}}
}
