package trace

import (
	"math/bits"
	"slices"
	"strings"

	"github.com/keystress/keystress/loadgen"
	"github.com/keystress/keystress/loadgen/internal/limits"
)

// maxPlainLine is the length past which the wider steps of strings.IndexByte win.
const maxPlainLine = 256

// plainRows is the quick way through a table: one pass over each buffered line, which cuts out
// only the cells that are used. It stops before a row that is unusual in any way, such as one with
// a quote or a fault, and leaves that to [tableRows].
type plainRows struct {
	lines     *lines
	separator byte
	header    line  // or the zero line
	used      []int // the columns
	cells     []string
	// bounds has the position before each cell of a line, and then the line's end.
	bounds [maxPlainLine + wordSize + 2]int
}

// A quickRead converts buffered rows to events, of which the first has the given row number. It stops
// before a row that needs the general way.
type quickRead func(events []loadgen.Event[string], row int64, c *converter) (n int)

// newQuickRead returns nil if the layout has no quick way.
func newQuickRead(r *rows) quickRead {
	l, c := &r.layout, &r.columns
	switch {
	case l.format != tableFormat:
		return nil
	case l.separator == noSeparator && !l.header && len(r.opts.columns()) <= 1 && len(r.opts.numeric()) == 0:
		return r.lines.readKeys
	case len(l.separator) != 1 || len(l.cells) < 2:
		return nil
	}
	p := &plainRows{
		lines: &r.lines, separator: l.separator[0], cells: make([]string, len(l.cells)),
		used: slices.Concat(c.key, c.field, c.value, c.time),
	}
	if l.header {
		p.header = l.first
	}
	return p.read
}

// readKeys is the [quickRead] of a list of keys.
func (l *lines) readKeys(events []loadgen.Event[string], row int64, _ *converter) (n int) {
	for ; n < len(events) && l.pos < len(l.text); n++ {
		pos, ending := l.pos, l.ending
		key, _ := l.next() // it is buffered
		if !isTrimmed(key) {
			key = strings.TrimSpace(key)
		}
		if key == "" || len(key) > limits.KeySize {
			l.number--
			l.pos, l.ending = pos, ending
			break
		}
		events[n] = loadgen.Event[string]{Time: row + int64(n), Key: key, Field: key, Value: 1}
	}
	return n
}

// read is the [quickRead] of a table.
func (p *plainRows) read(events []loadgen.Event[string], row int64, c *converter) (n int) {
	l := p.lines
	if l.number <= p.header.number { // a rule may come below the header
		return 0
	}
	for ; n < len(events); n++ {
		end := p.split(l.text, l.pos)
		if end < 0 {
			break
		}
		ending, next := lf, end+1
		if l.text[end] != '\n' {
			ending, next = crlf, end+2
			if next > len(l.text) || l.text[end:next] != "\r\n" {
				break
			}
		}
		events[n].Time = row + int64(n)
		if l.text[l.pos:end] == p.header.text || c.convert(p.cells, &events[n]) != nil {
			break
		}
		l.number++
		l.pos, l.ending = next, ending
	}
	return n
}

// split sets the used cells from the text before the first line break or quote, and returns
// the position of that. It returns -1 unless there is a cell for each column.
func (p *plainRows) split(text string, start int) (end int) {
	p.bounds[0] = start - 1
	count := 1
	var stops uint64
	for i := start; stops == 0; i += wordSize {
		if i+wordSize > len(text) || i-start > maxPlainLine {
			return -1
		}
		w := wordAt(text, i)
		stops = w.find('\n') | w.find('\r') | w.find('"')
		end = i + bits.TrailingZeros64(stops)/8
		beforeStop := (stops - 1) &^ stops
		for found := w.find(p.separator) & beforeStop; found != 0; found &= found - 1 {
			p.bounds[count] = i + bits.TrailingZeros64(found)/8
			count++
		}
	}
	p.bounds[count] = end
	if count != len(p.cells) || trim(text[start:p.bounds[1]]) == "" { // or else the row may be blank
		return -1
	}
	for _, column := range p.used {
		p.cells[column] = trim(text[p.bounds[column]+1 : p.bounds[column+1]])
	}
	return end
}
