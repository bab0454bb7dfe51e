package trace

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/keystress/keystress/loadgen"
	"github.com/keystress/keystress/loadgen/internal/limits"
)

// columns holds the indexes of the cells that make an event.
type columns struct {
	key, field  []int
	value, time []int // of one element, or none
	minWidth    int   // the cells that a row must have
}

// resolveColumns finds the columns asked for in a layout.
func resolveColumns(opts Options, l *layout) (c columns, err error) {
	first := l.cells
	switch {
	case len(opts.Key) > 0:
	case l.hasOneColumn():
		opts.Key = []string{"1"}
	case opts.Time != "" && opts.Value == "" && len(opts.Field) == 0 && filled(first) == 2:
		time, _ := findColumn(opts.Time, first) // a fault is reported below
		opts.Key = []string{strconv.Itoa(2 - min(time, 1))}
	case !opts.Keyless:
		return c, fmt.Errorf("%w: choose it with --key, from the columns %s", errNoKey, listColumns(first))
	}
	find := func(flag string, names ...string) []int {
		var indexes []int
		for _, name := range names {
			if name != "" && err == nil {
				index, findErr := findColumn(name, first)
				if findErr != nil {
					err = fmt.Errorf("%s: %w", flag, findErr)
				}
				indexes = append(indexes, index)
				c.minWidth = max(c.minWidth, index+1)
			}
		}
		return indexes
	}
	c.key = find("--key", opts.Key...)
	c.field = find("--field", opts.Field...)
	c.value = find("--value", opts.Value)
	c.time = find("--time", opts.Time)
	return c, err
}

// findColumn returns the index of a column that is given by number or name. A name in the same letter
// case is preferred to one in another.
func findColumn(column string, cells []string) (int, error) {
	if n, ok := columnNumber(column); ok {
		if n > len(cells) {
			return 0, missingColumn(n, cells)
		}
		return n - 1, nil
	}
	column = trim(column)
	for _, matches := range []func(string) bool{
		func(cell string) bool { return cell == column },
		func(cell string) bool { return sameName(cell, column) },
	} {
		if i := slices.IndexFunc(cells, matches); i >= 0 {
			if slices.ContainsFunc(cells[i+1:], matches) {
				return 0, fmt.Errorf("several columns are named %s: give a number, from %s",
					quote(column), listColumns(cells))
			}
			return i, nil
		}
	}
	err := fmt.Errorf("no column is named %s: the columns are %s", quote(column), listColumns(cells))
	if slices.ContainsFunc(cells, func(cell string) bool { return strings.HasPrefix(cell, column+",") }) {
		err = fmt.Errorf(`%w; write a comma in a name as \,`, err)
	}
	return 0, err
}

func sameName(a, b string) bool { return strings.EqualFold(trim(a), trim(b)) }

func missingColumn(number int, cells []string) error {
	switch len(cells) {
	case 0:
		return errors.New("there are no columns")
	case 1:
		return fmt.Errorf("there is no column %d in %s: check the row and --separator", number, quote(cells[0]))
	default:
		return fmt.Errorf("there is no column %d, only %s", number, listColumns(cells))
	}
}

// A role is what a cell is for.
type role uint8

const (
	keyRole role = iota // or a field
	valueRole
	timeRole
)

// A use is a column that is asked for.
type use struct {
	column int
	role   role
}

// project is for the formats that read only what is asked for. It lists that, and
// renumbers the columns for rows that have one cell for each use.
func (c *columns) project() []use {
	var uses []use
	renumber := func(indexes []int, r role) {
		for i, column := range indexes {
			indexes[i] = len(uses)
			uses = append(uses, use{column, r})
		}
	}
	renumber(c.key, keyRole)
	renumber(c.field, keyRole)
	renumber(c.value, valueRole)
	renumber(c.time, timeRole)
	c.minWidth = len(uses)
	return uses
}

// converter makes events of rows.
type converter struct {
	columns
	values *valueParser
	times  *timeParser
	joiner joiner
}

var errEmptyKey error = badRow{errors.New("the key is empty")}

// convert fills an event from a row. It leaves the event's time alone if there is no column for it.
func (c *converter) convert(cells []string, e *loadgen.Event[string]) (err error) {
	if len(cells) < c.minWidth {
		return badRow{missingColumn(c.minWidth, cells)}
	}
	key := c.joiner.join(cells, c.key)
	field := key
	if len(c.field) > 0 {
		field = c.joiner.join(cells, c.field)
	}
	switch {
	case key == "" && len(c.key) > 0:
		return errEmptyKey
	case len(key) > limits.KeySize:
		return tooLong("key", key)
	case len(field) > limits.KeySize:
		return tooLong("field", field)
	}
	e.Key, e.Field = key, field
	for _, i := range c.time {
		e.Time, err = c.times.parse(cells[i])
		if err != nil {
			return cellError("time", cells[i], err)
		}
	}
	e.Value = 1
	for _, i := range c.value {
		e.Value, err = c.values.parse(cells[i])
		if err != nil {
			return cellError("value", cells[i], err)
		}
	}
	return nil
}

func tooLong(what, text string) error {
	return badRowf("%s %s has %d bytes, over the limit of %d KiB",
		what, quote(text), len(text), limits.KeySize>>10)
}
