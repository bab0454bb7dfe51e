package trace

import (
	"cmp"
	"errors"
	"slices"
	"strings"
)

// grid is the first lines of a trace, split at one separator.
type grid struct {
	separator string
	lines     []line
	rows      [][]string
	width     int // the commonest among the rows of several cells, or else 1
	splits    int // how many rows have that width
	found     int // how many rows have a separator outside brackets and quotes
	votes     int // how many of those are alike in width, with or without their empty last cells
	typical   int // the last row of that width
	misquoted bool
}

func newGrid(sample []line, separator string) grid {
	g := grid{separator: separator, width: 1}
	var text strings.Builder
	for _, l := range sample {
		text.WriteString(l.text + "\n")
	}
	t := table{separator: separator, lines: linesOf(text.String()), strings: new(arena)}
	splits, byFilled, byLength := map[int]int{}, map[int]int{}, map[int]int{}
	for t.lines.number < len(sample) {
		first := sample[t.lines.number]
		_, _ = t.lines.next() // that line
		cells, err := t.split(first.text)
		if err != nil { // the separator may be the wrong one, or the row may be a title
			cells = strings.Split(first.text, separator)
			g.misquoted = true
		}
		width := filled(cells)
		if width == 0 && (t.lines.number < len(sample) || len(g.rows) > 0) { // a grid keeps at least one row
			continue
		}
		splits[width]++
		if len(cells) > 1 && !isEnclosed(separator, first.text) {
			g.found++
			byFilled[width]++
			byLength[len(cells)]++
		}
		if width > 1 && cmp.Or(splits[width]-g.splits, width-g.width) > 0 {
			g.width = width
			g.splits = splits[width]
			g.typical = len(g.rows)
		}
		g.lines = append(g.lines, first)
		g.rows = append(g.rows, slices.Clone(cells))
	}
	if g.width > 1 {
		g.votes = max(byFilled[g.width], byLength[len(g.rows[g.typical])])
	}
	return g
}

// isEnclosed is true if a line has a separator only inside brackets or quotes, as
// Browser/5.0 (A; B) has its semicolon.
func isEnclosed(separator, text string) bool {
	depth := 0
	quoted := false
	for i, c := range text {
		switch {
		case c == '"':
			isInches := i > 0 && '0' <= text[i-1] && text[i-1] <= '9'
			quoted = !quoted && !isInches
		case quoted:
		case c == '(' || c == '[' || c == '{':
			depth++
		case depth > 0 && (c == ')' || c == ']' || c == '}'):
			depth--
		case depth == 0 && strings.HasPrefix(text[i:], separator):
			return false
		}
	}
	return depth == 0 && !quoted
}

// firstSplit is the position of the first separator in a typical row.
func (g grid) firstSplit() int { return strings.Index(g.lines[g.typical].text, g.separator) }

// quotesCells reports whether the rows have quotes, and those are where this separator needs them.
func (g grid) quotesCells() bool {
	return !g.misquoted && slices.ContainsFunc(g.lines, func(l line) bool {
		return strings.Contains(l.text, g.separator+`"`) || strings.Contains(l.text, `"`+g.separator)
	})
}

// hasColumns reports whether some row has the columns that are asked for by number, with
// a number for the value, and a number or a date for the time.
func (g grid) hasColumns(opts Options) bool {
	times, _ := newTimeParser(opts.TimeUnit, opts.TimeFormat) // the options have been checked
	return slices.ContainsFunc(g.rows, func(row []string) bool {
		if len(row) < opts.minWidth() {
			return false
		}
		if n, ok := columnNumber(opts.Value); ok {
			if _, isNumber := parseNumber(row[n-1]); !isNumber {
				return false
			}
		}
		if n, ok := columnNumber(opts.Time); ok {
			_, err := times.parse(row[n-1])
			_, lacksFlag := errors.AsType[needsFlag](err)
			return err == nil || lacksFlag
		}
		return true
	})
}

// numbers counts the cells of a typical row that are a number or a date, and nothing more.
func (g grid) numbers() (n int) {
	for _, cell := range g.rows[g.typical] {
		_, isNumber := parseNumber(cell)
		if isNumber || numericText.MatchString(cell) && !strings.ContainsAny(cell, ",;|") {
			n++
		}
	}
	return n
}

// isPaddingIn reports whether this grid's separator is a tab that only stands around another grid's cells.
func (g grid) isPaddingIn(other grid) bool {
	hasTab := func(cell string) bool { return strings.Contains(cell, "\t") }
	return g.separator == "\t" && other.separator != "\t" && !slices.ContainsFunc(slices.Concat(other.rows...), hasTab)
}

// isPunctuationIn reports whether, in another grid's cells, this one's separator is only
// ever part of a number, as in 19,99, or of prose, as in Smith, John.
func (g grid) isPunctuationIn(other grid) bool {
	if g.separator == other.separator || g.separator == "|" {
		return false
	}
	return !slices.ContainsFunc(slices.Concat(other.rows...), func(cell string) bool {
		_, isNumber := parseNumber(cell)
		return !isNumber && strings.Count(cell, g.separator) > strings.Count(cell, g.separator+" ")
	})
}
