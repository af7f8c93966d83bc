package control

import (
	"cmp"
	"context"
	"iter"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/stochastic/stochastic/control/internal/costs"
	"github.com/stochastic/stochastic/internal/fault"
	"github.com/stochastic/stochastic/internal/watch"
)

// Paragraph is a problem of optimal line breaking (word wrap).
type Paragraph struct {
	Width        float64 // of a line
	Space        float64 // the least gap between words; 0 means 1
	FreeLastLine bool    // whether the last line costs nothing

	// Cost prices a line of the words first to end−1, which leaves slack of the Width unused.
	// It may return +Inf to forbid the line. A word wider than the Width gets a line of its own,
	// with a negative slack.
	//
	// If Cost is nil, a line costs (slack / max(gaps, 1))³, the cube of how far each gap is
	// stretched to justify it, and a word that is too wide costs nothing.
	Cost func(first, end int, slack float64) float64

	run *watch.Run
}

// WithContext returns a copy of p whose methods stop once ctx is done,
// with an error that wraps that of ctx.
func (p Paragraph) WithContext(ctx context.Context) Paragraph {
	p.run = watch.Bind(ctx, fail)
	return p
}

// Layout is a division of words into lines.
type Layout struct {
	Ends []int // line k has the words from Ends[k−1], or 0, to Ends[k]−1
	Cost float64
}

// maxLines is the most candidate lines that are priced: about a minute's work.
const maxLines = 2e10

// pollEvery is the number of bytes, words or cells after which a loop asks whether it was cancelled.
const pollEvery = 256

// Break returns the layout of least total cost for words of the given widths.
// Of equal layouts it takes the one with the longest early lines.
//
// It prices every line that fits, so its time is proportional to the words times the words
// a line, which may be at most 2·10¹⁰. If no layout has a finite cost, the error wraps
// [stochastic.ErrNoSolution].
// See Knuth and Plass (1981), "Breaking paragraphs into lines".
func (p Paragraph) Break(widths []float64) (Layout, error) {
	if err := cmp.Or(p.run.Err(), fail.Positive("Width", p.Width), fail.NonNegative("Space", p.Space)); err != nil {
		return Layout{}, err
	}
	n, space := len(widths), cmp.Or(p.Space, 1)
	lines, used, from := 0.0, 0.0, 0
	for i, w := range widths {
		if uint(i)%pollEvery == 0 && !p.run.Live() {
			return Layout{}, p.run.Err()
		}
		if !fault.IsWeight(w) {
			return Layout{}, fail.Invalid("widths[%d] is %v; need a finite number ≥ 0", i, w)
		}
		for used += (min(w, p.Width) + space) / (p.Width + space); used > 1 && from < i; from++ {
			used -= (min(widths[from], p.Width) + space) / (p.Width + space)
		}
		lines += float64(i + 1 - from)
	}
	if lines > maxLines {
		return Layout{}, fail.TooLarge("these words fit on a line in %.2g ways; the limit is %.0g", lines, maxLines)
	}

	toGo, ends := make([]float64, n+1), make([]int, n)
	tolerance := 1e-13 * p.Width // Widths such as 0.1 add up to an exact fit only within rounding.
	for first := n - 1; first >= 0; first-- {
		least, slack := math.Inf(1), p.Width-widths[first]
		for end := first + 1; ; end++ {
			if uint(end-first)%pollEvery == 1 && !p.run.Live() {
				return Layout{}, p.run.Err()
			}
			cost, left := 0.0, slack
			if left < 0 && left >= -tolerance {
				left = 0
			}
			switch {
			case end == n && p.FreeLastLine:
			case p.Cost != nil:
				cost = p.Cost(first, end, left)
				if costs.Invalid(cost) {
					return Layout{}, fail.Invalid("Cost(%d, %d, %v) is %v", first, end, left, cost)
				}
			case left > 0:
				stretch := left / float64(max(end-first-1, 1))
				cost = stretch * stretch * stretch
			}
			if total := cost + toGo[end]; total <= least {
				least, ends[first] = total, end
			}
			if end == n {
				break
			}
			slack -= space + widths[end]
			if slack < -tolerance {
				break
			}
		}
		toGo[first] = least
		if costs.Invalid(least) {
			return Layout{}, costs.ErrOverflow
		}
	}
	layout := Layout{Cost: toGo[0]}
	if math.IsInf(layout.Cost, 1) {
		return Layout{}, fail.NoSolution("no layout has a finite cost")
	}
	for first := 0; first < n; first = ends[first] {
		layout.Ends = append(layout.Ends, ends[first])
	}
	return layout, nil
}

// Wrap breaks text into lines by [Paragraph.Break], with one space between words.
// So that those fit, a Space below 1 counts as 1.
//
// Any white space but the no-break kinds separates words, line ends included. A code point is one
// unit wide, and a combining or formatting one is not counted. Chinese, Japanese, Korean and emoji
// take two columns of a terminal, and some scripts put no space between words: for those, use Break.
func (p Paragraph) Wrap(text string) ([]string, error) {
	count := 0
	for range p.words(text) {
		count++
	}
	if err := p.run.Err(); err != nil {
		return nil, err
	}
	words, widths := make([]string, 0, count), make([]float64, 0, count)
	for word, width := range p.words(text) {
		words, widths = append(words, word), append(widths, width)
	}
	if p.Space > 0 {
		p.Space = max(p.Space, 1)
	}
	layout, err := p.Break(widths)
	var lines []string
	first := 0
	for _, end := range layout.Ends {
		if !p.run.Live() {
			return nil, p.run.Err()
		}
		lines, first = append(lines, strings.Join(words[first:end], " ")), end
	}
	return lines, err
}

// words yields each word of a text and its width, until the context is done.
func (p Paragraph) words(text string) iter.Seq2[string, float64] {
	return func(yield func(string, float64) bool) {
		start, width, due := 0, 0, 0
		for i, r := range text {
			if i >= due {
				if !p.run.Live() {
					return
				}
				due = i + pollEvery
			}
			switch {
			case r > ' ' && r <= unicode.MaxASCII:
				width++
			case unicode.IsSpace(r) && r != '\u00a0' && r != '\u2007' && r != '\u202f':
				if i > start && !yield(text[start:i], float64(width)) {
					return
				}
				start, width = i+utf8.RuneLen(r), 0
			case !unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
				width++
			}
		}
		if start < len(text) {
			yield(text[start:], float64(width))
		}
	}
}
