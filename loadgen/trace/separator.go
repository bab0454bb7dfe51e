package trace

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// tableSeparators are the usual separators, starting with those least likely to be part of a cell.
var tableSeparators = []string{"\t", ";", ",", "|"}

func separatorsToTry(opts Options) []string {
	if opts.Separator != "" {
		return []string{opts.separator()}
	}
	return tableSeparators
}

// usualSeparator is that of a table whose lines show none.
func usualSeparator(opts Options) string {
	if opts.extension() == ".tsv" {
		return "\t"
	}
	return ","
}

// separatorHint reads the line "sep=;" that some programs write for Excel.
func separatorHint(text string) (string, bool) {
	separator, ok := strings.CutPrefix(text, "sep=")
	return separator, ok && validSeparator(separator)
}

// chooseGrid takes the separator that gives the most rows the same width. Where that would be
// a mere guess, it asks for the separator.
func chooseGrid(sample []line, separators []string, opts Options) (grid, error) {
	var grids []grid
	for _, separator := range separators {
		grids = append(grids, newGrid(sample, separator))
	}
	ext := opts.extension()
	if tabs := grids[0]; len(grids) == 1 || ext == ".tsv" && tabs.splits > 0 {
		return grids[0], nil
	}
	best := slices.MaxFunc(grids, func(a, b grid) int { return cmp.Compare(a.votes, b.votes) })
	severalColumns := len(opts.columns()) > 1 || opts.minWidth() > 1
	isTable := ext == ".csv" || ext == ".tsv" || severalColumns
	splitsMost := 2*best.votes >= len(best.rows)
	switch {
	case ext == ".tsv" && !severalColumns && splitsMost:
		return best, fmt.Errorf("the name ends in .tsv, but the rows have %s and no tab: give --separator",
			quote(best.separator))
	case ext == ".tsv" && !severalColumns:
		return grids[0], nil
	case splitsMost && ext != ".csv" && best.splitsLogLine(ext):
		return best, fmt.Errorf("%s may be a line of a log: give --separator ' ', %s, or none for whole lines",
			quote(best.lines[best.typical].text), quote(best.separator))
	case splitsMost, isTable && best.votes > 0:
		if err := checkRivals(best, grids); err != nil {
			return best, err
		}
		return breakTie(slices.DeleteFunc(grids, func(g grid) bool { return g.votes < best.votes }), opts)
	case ext != ".csv" && len(opts.columns()) > 0 && looksLikeLog(sample):
		return best, fmt.Errorf("%s may have several columns: give --separator ' ', or none for whole lines",
			quote(sample[0].text))
	case isTable:
		return newGrid(sample, usualSeparator(opts)), nil
	default: // a list of keys, in which a comma now and then is part of the key
		return newGrid(sample, noSeparator), nil
	}
}

// checkRivals refuses a separator that may owe its lead to a few bad rows, as the comma does
// where the last of some rows like Lee, Ann;1;2 is cut short.
func checkRivals(best grid, grids []grid) error {
	for _, g := range grids {
		fewBadRows := g.votes > 1 && g.votes+1+len(g.rows)/10 >= len(g.rows)
		if g.votes < best.votes && fewBadRows && g.found >= best.found && best.isPunctuationIn(g) {
			return ambiguous(best, g)
		}
	}
	return nil
}

// breakTie chooses among separators that split the rows equally well. Unless the others are ruled out,
// it takes the one that gives the most columns, and only if something else speaks for that too.
func breakTie(tied []grid, opts Options) (grid, error) {
	prefer := func(better func(grid) bool) {
		if len(tied) > 1 && slices.ContainsFunc(tied, better) {
			tied = slices.DeleteFunc(slices.Clone(tied), func(g grid) bool { return !better(g) })
		}
	}
	prefer(func(g grid) bool { return g.hasColumns(opts) })
	prefer(func(g grid) bool { return !slices.ContainsFunc(tied, g.isPaddingIn) })
	prefer(func(g grid) bool { return g.separator == "\t" })
	prefer(grid.quotesCells)
	widest := slices.MaxFunc(tied, func(a, b grid) int { return cmp.Compare(a.width, b.width) })
	for _, other := range tied {
		if other.separator != widest.separator && !widest.beats(other, opts) {
			return widest, ambiguous(widest, other)
		}
	}
	return widest, nil
}

// beats reports whether there is a second reason to take a separator that gives no fewer columns than another.
func (g grid) beats(other grid, opts Options) bool {
	isFirstCommaOfCSV := func(a, b grid) bool {
		return opts.extension() == ".csv" && a.separator == "," && a.firstSplit() < b.firstSplit()
	}
	switch {
	case g.numbers() < other.numbers():
		return false
	case other.isPunctuationIn(g):
		return true
	case g.isPunctuationIn(other), isFirstCommaOfCSV(other, g):
		return false
	default:
		return g.numbers() > other.numbers() || isFirstCommaOfCSV(g, other)
	}
}

func ambiguous(a, b grid) error {
	return fmt.Errorf("the columns could be separated by %s or by %s: give --separator",
		quote(a.separator), quote(b.separator))
}

// logTime matches the start of a line from log4j or Python, whose times have a decimal comma.
var logTime = regexp.MustCompile(`^[^,]*\d:\d\d,\d{3}[ \]]`)

// splitsLogLine reports whether the first separator of a typical row is likely a part of a log's text.
func (g grid) splitsLogLine(ext string) bool {
	if g.separator != "," && g.separator != ";" {
		return false
	}
	text := g.lines[g.typical].text
	first, _, _ := strings.Cut(text, g.separator)
	return g.separator == "," && logTime.MatchString(text) || ext == ".log" && len(strings.Fields(first)) > 3
}

// looksLikeLog tells lines with spaces between their columns from keys of several words, such as
// names or search terms. Those seldom have digits, and differ in their number of words.
func looksLikeLog(sample []line) bool {
	withDigits := 0
	width := len(strings.Fields(sample[0].text))
	sameWidth := width > 2
	for _, l := range sample {
		words := strings.Fields(l.text)
		sameWidth = sameWidth && len(words) == width
		if len(words) > 2 && strings.ContainsAny(l.text, "0123456789") ||
			len(words) == 2 && slices.ContainsFunc(words, numericText.MatchString) {
			withDigits++
		}
	}
	return sameWidth || 4*withDigits > 3*len(sample)
}
