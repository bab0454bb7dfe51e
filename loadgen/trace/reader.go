// Package trace reads recorded key streams as events: CSV, TSV and other
// separated tables, JSON, a Kafka consumer's lines, access logs, Parquet, and
// lists of one key a line, each plain or compressed with gzip or zstd.
//
// It takes files as people save them, with byte order marks, any line ending,
// empty rows or a title above the header. What is ambiguous is an error that
// names the line and the fix. A line may have 1 MiB, and a key or field 16 KiB.
// The full rules are in docs/load.md.
//
// A [Reader] decompresses its input, cuts it into lines, and works out the layout
// from the first 32. It then splits each line into cells, and converts the cells
// that the [Options] name to an event.
package trace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"

	"github.com/keystress/keystress/loadgen"
)

// Reader is a [loadgen.Source] of the events in a trace. Its methods must not be
// called concurrently.
type Reader struct {
	rows       rows
	converter  converter
	quick      quickRead // nil unless the rows are those of a table, in their own order
	sorted     *sorter   // nil unless the rows have been sorted
	sortMemory int

	passes int // how many have begun
	span   span
	sums   sums
	err    error // final once set

	skipped      int64 // in the first pass
	firstSkipped error
}

// NewReader checks the options. It reads nothing: faults in the input, such as several columns with no
// key chosen, come from [Reader.Read].
func NewReader(r io.Reader, opts Options) (*Reader, error) {
	if err := opts.validate(); err != nil {
		return nil, err
	}
	times, err := newTimeParser(opts.TimeUnit, opts.TimeFormat)
	if err != nil {
		return nil, err
	}
	reader := &Reader{
		rows:       rows{opts: opts, input: newInput(r, opts)},
		converter:  converter{values: newValueParser(opts), times: times},
		sortMemory: sortMemory,
		span:       span{earliest: math.MaxInt64, latest: math.MinInt64},
	}
	reader.converter.joiner.strings = &reader.rows.strings
	return reader, nil
}

// Read returns the next events. From a pipe it returns what has arrived, and
// waits only if that is nothing. A fault in the input is a [*RowError], and comes
// with the events before it. Every error is final.
//
// The first Read looks ahead at the values, and sorts the input if it is to be
// sorted. With no room for events, it does only that.
//
// If ctx ends while a pipe is silent, Read returns at once, but its call of the
// pipe's Read stays on a goroutine until the pipe has data or is closed. So may
// the call by which it has looked ahead. No other goroutine outlives a Read.
func (r *Reader) Read(ctx context.Context, events []loadgen.Event[string]) (int, error) {
	r.rows.input.ctx = ctx
	if r.err == nil {
		r.err = ctx.Err()
	}
	if r.err == nil && r.passes == 0 {
		r.passes++
		r.err = r.begin()
	}
	n := 0
	enough := r.rows.bytes() + maxReadText
	misses := 0
	for r.err == nil && n < len(events) && (n == 0 || r.rows.bytes() < enough && r.rows.ready()) {
		if r.quick != nil && misses < maxMisses {
			if read := r.readQuickly(events[n:]); read > 0 || r.err != nil {
				n += read
				misses = 0
				continue
			}
			misses++
		}
		var ok bool
		var err error
		if e := &events[n]; r.sorted == nil {
			ok, err = r.readRow(e)
		} else {
			ok, err = r.sorted.next(e)
		}
		switch {
		case ok && r.account(&events[n]):
			n++
		case ok:
			r.err = r.overflow()
		case errors.Is(err, io.EOF):
			r.err = r.nextPass()
		case err != nil:
			r.err = err
		}
	}
	return n, r.err
}

// maxMisses is how many rows on end the quick way may refuse before a Read stops trying it, as in a quoted table.
const maxMisses = 8

// readQuickly reads as many rows as the quick way takes.
func (r *Reader) readQuickly(events []loadgen.Event[string]) int {
	before := r.rows.lines.number
	n := r.quick(events, r.span.rows, &r.converter)
	for i := range events[:n] {
		if !r.account(&events[i]) {
			r.rows.number = before + i + 1
			r.err = r.overflow()
			return i
		}
	}
	return n
}

// maxReadText bounds the text of one Read. A key is part of the text that it was
// read with, so even a short one keeps all its row in memory.
const maxReadText = 4 << 20

// Close releases the decompressor and any temporary file. It does not close the
// reader that was given to [NewReader].
func (r *Reader) Close() error {
	r.err = fs.ErrClosed
	err := r.rows.close()
	if r.sorted != nil {
		err = errors.Join(err, r.sorted.file.discard())
		r.sorted = nil
	}
	return err
}

// begin does all that comes before the first event.
func (r *Reader) begin() error {
	if err := r.rows.open(); err != nil {
		return err
	}
	r.converter.columns = r.rows.columns
	if r.rows.typedTime {
		r.converter.times = &timeParser{unitGiven: true}
	}
	if values := r.converter.values; len(r.converter.value) > 0 && (!values.rounds || values.mark == "") {
		if err := surveyValues(&r.rows, values); err != nil {
			return err
		}
	}
	r.rows.input.pipe.forget()
	if r.rows.opts.Sort {
		return r.sort()
	}
	r.quick = newQuickRead(&r.rows)
	return nil
}

func (r *Reader) sort() (err error) {
	r.sorted, err = newSorter(r.rows.opts.TempDir, r.sortMemory, &r.rows.strings)
	for err == nil {
		var e loadgen.Event[string]
		var ok bool
		ok, err = r.readRow(&e)
		if ok {
			err = r.sorted.add(&e)
		}
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	return r.sorted.rewind()
}

func (r *Reader) nextPass() error {
	switch {
	case r.span.rows == 0 && r.skipped > 0:
		return fmt.Errorf("every row is bad, starting with %w", r.firstSkipped)
	case r.passes >= r.rows.opts.Repeat || r.span.rows == 0:
		return io.EOF
	}
	r.passes++
	r.span.repeat()
	r.converter.values.repeating = true
	if r.sorted != nil {
		return r.sorted.rewind()
	}
	return r.rows.rewind()
}

// account shifts an event's time for its pass, and reports whether that and the sum of decimals still fit.
func (r *Reader) account(e *loadgen.Event[string]) bool {
	return r.span.add(&e.Time) && (r.converter.values.decimals == 0 || r.sums.add(e.Value))
}

// overflow says why account has failed.
func (r *Reader) overflow() error {
	if r.span.overflow {
		return r.rows.locate(errors.New("the time does not fit in 64 bits once shifted for --repeat"))
	}
	return r.rows.locate(fmt.Errorf(
		"the sum of the values does not fit in 64 bits with %s: round them to fewer with --decimals",
		plural(r.converter.values.decimals, "decimal place")))
}

// readRow reads one row, and says whether it was an event.
func (r *Reader) readRow(e *loadgen.Event[string]) (bool, error) {
	cells, err := r.rows.next()
	if err == nil && cells != nil {
		e.Time = r.span.rows
		err = r.converter.convert(cells, e)
	}
	if err != nil {
		return false, r.rowFailed(err)
	}
	return cells != nil, nil
}

// rowFailed returns nil if the row is to be skipped.
func (r *Reader) rowFailed(err error) error {
	switch _, bad := errors.AsType[badRow](err); {
	case !bad:
		return r.rows.locate(err)
	case !r.rows.opts.SkipBadRows:
		return fmt.Errorf("%w; --skip-bad-rows skips and counts such rows", r.rows.locate(err))
	case r.passes > 1:
		return nil
	case r.skipped == 0:
		r.firstSkipped = r.rows.locate(err)
	}
	r.skipped++
	return nil
}
