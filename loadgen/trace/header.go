package trace

import (
	"cmp"
	"io"
	"slices"
	"strings"
	"unicode"
)

// grid is the first lines of a trace, split at one separator.
type grid struct {
	separator string
	lines     []line
	rows      [][]string
	width     int // the commonest among the rows of several cells, or else 1
	votes     int // how many rows have that width
}

func newGrid(sample []line, separator string) grid {
	g := grid{separator: separator, width: 1}
	votes := map[int]int{}
	for _, l := range sample {
		cells, err := newTable(separator, &lines{err: io.EOF}).split(l.text)
		if err != nil { // perhaps the start of a row of several lines
			cells = strings.Split(l.text, separator)
		}
		width := filled(cells)
		if width == 0 && len(sample) > 1 {
			continue
		}
		g.lines, g.rows = append(g.lines, l), append(g.rows, cells)
		if votes[width]++; width > 1 && cmp.Or(votes[width]-g.votes, width-g.width) > 0 {
			g.width, g.votes = width, votes[width]
		}
	}
	if len(g.rows) == 0 {
		return newGrid(sample[:1], separator)
	}
	return g
}

// likeliestGrid takes the separator that gives the most rows the same width.
func likeliestGrid(sample []line, separators []string, opts Options) grid {
	var grids []grid
	for _, separator := range separators {
		grids = append(grids, newGrid(sample, separator))
	}
	best := slices.MaxFunc(grids, func(a, b grid) int { return cmp.Or(a.votes-b.votes, a.width-b.width) })
	ext := opts.extension()
	isTable := ext == ".csv" || ext == ".tsv" || len(opts.columns()) > 1 || opts.minWidth() > 1
	switch {
	case len(separators) == 1, 2*best.votes >= len(best.rows), isTable && best.votes > 0:
		return best
	case ext == ".tsv":
		return newGrid(sample, "\t")
	case isTable:
		return newGrid(sample, ",")
	default: // a list of keys, in which a comma now and then is part of the key
		return newGrid(sample, noSeparator)
	}
}

// findNames finds the first line that holds all the names.
func findNames(sample []line, separators, names []string) (found layout, ok bool) {
	for _, separator := range separators {
		g := newGrid(sample, separator)
		i := slices.IndexFunc(g.rows, func(cells []string) bool { return hasNames(cells, names) })
		if i < 0 {
			continue
		}
		l := g.layoutAt(i, true)
		if !ok || cmp.Or(len(l.cells)-len(found.cells), found.first.number-l.first.number) > 0 {
			found, ok = l, true
		}
	}
	if ok && len(found.cells) == 1 && len(separators) > 1 {
		found.separator = "," // any would do, and this one gives quoted keys their usual meaning
	}
	return found, ok
}

func hasNames(cells, names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool {
		return !slices.ContainsFunc(cells, func(cell string) bool { return sameName(cell, name) })
	})
}

func (g grid) layoutAt(row int, header bool) layout {
	return layout{separator: g.separator, header: header, titles: row, first: g.lines[row], cells: g.rows[row]}
}

// top is the first row that is as wide as the table. Rows above it may be titles.
func (g grid) top() int {
	return max(0, slices.IndexFunc(g.rows, func(cells []string) bool { return filled(cells) >= g.width }))
}

func (g grid) headerAtTop() layout { return g.layoutAt(g.top(), true) }

// findHeader decides on the header when columns are numbered. Titles are skipped
// only above a header; otherwise a broken first row would pass for one.
func (g grid) findHeader(opts Options) (l layout, sure bool) {
	top := g.top()
	wideEnough := len(g.rows[top]) >= opts.minWidth()
	switch {
	case opts.Header == HeaderYes:
		return g.headerAtTop(), wideEnough
	case opts.Header == HeaderNo:
		return g.layoutAt(0, false), true
	case !wideEnough:
		return g.layoutAt(0, false), false
	}
	evidence := evidenceColumns(opts, len(g.rows[top]))
	switch {
	case len(evidence) == 0 || !mayBeHeader(g.rows[top], opts):
		return g.layoutAt(0, false), true
	case top+1 == len(g.rows):
		return g.layoutAt(0, false), false
	case slices.ContainsFunc(evidence, func(i int) bool { return labelOverData(g.rows[top], g.rows[top+1], i) }):
		return g.headerAtTop(), true
	default:
		return g.layoutAt(0, false), true
	}
}

// evidenceColumns are those that can show a header: the value and time or, if
// neither is asked for, all but the key and field, which may hold anything.
func evidenceColumns(opts Options, width int) []int {
	if numeric := opts.numeric(); len(numeric) > 0 {
		return indexes(numeric)
	}
	if width == 1 {
		return nil
	}
	used := indexes(opts.columns())
	var unused []int
	for i := range width {
		if !slices.Contains(used, i) {
			unused = append(unused, i)
		}
	}
	return unused
}

func indexes(numbered []string) []int {
	var list []int
	for _, column := range numbered {
		n, _ := columnNumber(column)
		list = append(list, n-1)
	}
	return list
}

// mayBeHeader is false for a row that is data, even bad data: one with a number
// or a date anywhere, or with nothing in place of its value or time.
func mayBeHeader(cells []string, opts Options) bool {
	return !slices.ContainsFunc(cells, looksNumeric) &&
		!slices.ContainsFunc(indexes(opts.numeric()), func(i int) bool { return !isLabel(cells[i]) })
}

func labelOverData(row, next []string, column int) bool {
	return column < len(next) && isLabel(row[column]) && looksNumeric(next[column])
}

// looksNumeric is true for numbers and dates, well formed or not: text with more
// digits than letters or that starts with a digit, or a date in words.
func looksNumeric(cell string) bool {
	rest, _ := cutSign(cell)
	if rest = strings.TrimPrefix(rest, "."); rest != "" && isDigit(rest[0]) {
		return true
	}
	if !strings.ContainsAny(cell, "0123456789") {
		return false
	}
	dates := timeParser{layouts: usualLayouts(), order: dayFirst}
	_, err := dates.parseDate(cell)
	return err == nil
}

// isLabel is true for text with a letter, unless it is a word for a missing number.
func isLabel(cell string) bool {
	missing := []string{"null", "nil", "none", "nan", "na", "n/a", "#n/a", `\n`, "inf", "-inf", "infinity"}
	return strings.ContainsFunc(cell, unicode.IsLetter) && !slices.Contains(missing, strings.ToLower(cell))
}
