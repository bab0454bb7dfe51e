package trace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/parquet-go/parquet-go"
)

// parquetMagic includes the first byte of a page's header, since PAR1 alone could be a key.
const parquetMagic = "PAR1\x15"

// A parquetFile gives rows with a cell for each use, and reads no other column.
type parquetFile struct {
	rows    int64
	leaves  []*parquet.Column
	strings *arena

	row     int // the number of the latest
	columns []parquetColumn
	cells   []string
	buffer  []byte
}

// A parquetColumn reads the values of a use, a page at a time.
type parquetColumn struct {
	leaf   *parquet.Column
	name   string
	format cellFormat

	pages  parquet.Pages
	page   parquet.Page
	values parquet.ValueReader // of page
	buffer []parquet.Value
	batch  []parquet.Value // what is left of buffer
}

func openParquet(r *io.SectionReader, strings *arena) (_ *parquetFile, err error) {
	defer recoverParquet(&err)
	file, err := parquet.OpenFile(r, r.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, damagedParquet(err)
	}
	f := &parquetFile{strings: strings}
	for _, group := range file.RowGroups() { // some writers leave the file's own count at 0
		f.rows += group.NumRows()
	}
	f.addLeaves(file.Root())
	return f, nil
}

// recoverParquet is deferred around the library, which trusts some of the sizes in a file.
func recoverParquet(err *error) {
	if cause := recover(); cause != nil {
		*err = damagedParquet(cause)
	}
}

// damagedParquet does not wrap its cause, which may be an io.EOF that is not the end of the rows.
func damagedParquet(cause any) error {
	return fmt.Errorf("the Parquet file is cut short, damaged or encrypted: %.200q", fmt.Sprint(cause))
}

func (f *parquetFile) addLeaves(group *parquet.Column) {
	for _, column := range group.Columns() {
		if column.Leaf() {
			f.leaves = append(f.leaves, column)
		}
		f.addLeaves(column)
	}
}

// layout has the types of the columns for examples, which saves reading them all.
func (f *parquetFile) layout() layout {
	l := layout{format: parquetFormat}
	for _, leaf := range f.leaves {
		l.cells = append(l.cells, strings.Join(leaf.Path(), "."))
		l.examples = append(l.examples, leaf.Type().String())
	}
	return l
}

// choose sets what to read. It reports whether the time has a type of its own, and so comes in milliseconds.
func (f *parquetFile) choose(uses []use) (typedTime bool, err error) {
	const batchSize = 512
	f.cells = make([]string, len(uses))
	for _, u := range uses {
		leaf := f.leaves[u.column]
		c := parquetColumn{leaf: leaf, name: strings.Join(leaf.Path(), ".")}
		if leaf.MaxRepetitionLevel() > 0 {
			return false, fmt.Errorf("column %s is in a list or a map, so a row has no single value", quote(c.name))
		}
		c.format = formatOf(leaf.Type(), u.role)
		c.buffer = make([]parquet.Value, batchSize)
		f.columns = append(f.columns, c)
		typedTime = typedTime || u.role == timeRole && instantOf(leaf.Type()) != nil
	}
	return typedTime, nil
}

// rewind moves to before the first row.
func (f *parquetFile) rewind() (err error) {
	defer recoverParquet(&err)
	f.close()
	f.row = 0
	for i := range f.columns {
		f.columns[i].pages = f.columns[i].leaf.Pages()
	}
	return nil
}

// next returns a slice that is valid until the next call.
func (f *parquetFile) next(ctx context.Context) (_ []string, err error) {
	const checkEvery = 4096 // rows; the library reads without a context
	if f.row%checkEvery == 0 && ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if int64(f.row) >= f.rows {
		return nil, io.EOF
	}
	f.row++
	defer recoverParquet(&err)
	var null error
	for i := range f.columns {
		c := &f.columns[i]
		if len(c.batch) == 0 {
			if err := c.refill(); err != nil {
				return nil, damagedParquet(err)
			}
		}
		value := c.batch[0]
		c.batch = c.batch[1:]
		if value.IsNull() {
			null = badRowf("column %s is null", quote(c.name))
			continue // the other columns must move on too
		}
		f.buffer = c.format(f.buffer[:0], value)
		f.cells[i] = f.strings.string(f.buffer)
	}
	return f.cells, null
}

func (c *parquetColumn) refill() error {
	for {
		if c.page == nil {
			page, err := c.pages.ReadPage()
			if err != nil {
				return fmt.Errorf("column %s: %w", c.name, err)
			}
			c.page, c.values = page, page.Values()
		}
		n, err := c.values.ReadValues(c.buffer)
		c.batch = c.buffer[:n]
		switch {
		case err != nil && !errors.Is(err, io.EOF):
			return err
		case n > 0:
			return nil
		}
		c.releasePage()
	}
}

func (c *parquetColumn) releasePage() {
	if c.page != nil {
		parquet.Release(c.page)
	}
	c.page = nil
	c.batch = nil
}

func (f *parquetFile) close() {
	for i := range f.columns {
		c := &f.columns[i]
		c.releasePage()
		if c.pages != nil {
			_ = c.pages.Close() // it only gives back buffers
			c.pages = nil
		}
	}
}
