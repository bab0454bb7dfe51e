package trace

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Header says whether a table starts with the names of its columns.
type Header string

// The choices of Header. The empty string means HeaderAuto.
const (
	// HeaderAuto takes a row as the header if it holds the names asked for, or
	// if it has only labels and the next row has numbers or dates.
	HeaderAuto Header = "auto"
	HeaderYes  Header = "yes"
	HeaderNo   Header = "no"
)

// Options say how to turn rows into events. A column is given by its name, in
// any letter case, or by its number from 1.
type Options struct {
	// Name is the file's name, for messages and for its extension.
	Name string
	// Separator is one character, `\t` or "tab"; or "none", to take whole lines
	// as keys. Empty means to choose among tab, semicolon, comma and bar.
	Separator string
	Header    Header

	Key   []string // may be empty if there is only one column, besides that of Time
	Field []string // empty: the field is the key
	Value string   // empty: the value is 1
	Time  string   // empty: row i has time i

	// Keyless accepts several columns with no Key, to see what a file holds. The
	// keys of its events are then empty.
	Keyless bool

	// Decimals is how many decimal places values keep: with 2, the value of 19.99
	// is 1999, and finer ones are rounded. Nil takes as many as the values have;
	// [Reader.Summary] says how many that is.
	Decimals *int
	// DecimalMark is "." or ",", to settle values such as 1.234. Empty leaves that
	// to the other values.
	DecimalMark string

	// TimeUnit is the unit of times that are numbers: s, ms, us or ns. Empty means
	// ms, and refuses a fraction, or a first time above 0 that is a likelier date in another unit.
	TimeUnit string
	// TimeFormat is "dmy" or "mdy", to settle dates such as 01/02/2024, or a
	// layout of package time. Empty accepts the spellings that are not ambiguous.
	TimeFormat string

	// SkipBadRows counts and skips the rows that cannot be read, such as those with no key.
	SkipBadRows bool
	// Sort gives the events in the order of their times, and of their rows within
	// a millisecond. The first Read takes in the whole input.
	Sort bool
	// TempDir is the folder for sorting and for copies of a pipe. Empty means the system's.
	TempDir string

	// Repeat is the number of passes in all; 0 means 1. Each pass has its times
	// shifted to start 1 ms after the latest time of the one before.
	Repeat int
}

func (o Options) validate() error {
	if !slices.Contains([]Header{"", HeaderAuto, HeaderYes, HeaderNo}, o.Header) {
		return fmt.Errorf("--header must be auto, yes or no, not %s", quote(string(o.Header)))
	}
	if o.Repeat < 0 {
		return fmt.Errorf("--repeat must be 1 or more, not %d", o.Repeat)
	}
	if o.Sort && o.Time == "" {
		return errors.New("--sort needs --time")
	}
	if (o.Decimals != nil || o.DecimalMark != "") && o.Value == "" {
		return errors.New("--decimals and --decimal-mark need --value")
	}
	if o.Decimals != nil && (*o.Decimals < 0 || *o.Decimals > maxDecimals) {
		return fmt.Errorf("--decimals must be from 0 to %d, not %d", maxDecimals, *o.Decimals)
	}
	if !slices.Contains([]string{"", ".", ","}, o.DecimalMark) {
		return fmt.Errorf("--decimal-mark must be a point or a comma, not %s", quote(o.DecimalMark))
	}
	if s := o.separator(); s != "" && s != noSeparator && !validSeparator(s) {
		return fmt.Errorf(
			"--separator must be tab, none or one character other than a quote or a line break, not %s", quote(s))
	}
	for _, column := range o.columns() {
		if n, ok := columnNumber(column); (ok && n < 1) || strings.TrimSpace(column) == "" {
			return fmt.Errorf("a column is a name or a number from 1, not %s", quote(column))
		}
	}
	return nil
}

const noSeparator = "none"

func (o Options) separator() string {
	if o.Separator == `\t` || strings.EqualFold(o.Separator, "tab") {
		return "\t"
	}
	return o.Separator
}

func validSeparator(s string) bool {
	return utf8.RuneCountInString(s) == 1 && !strings.ContainsAny(s, "\"\r\n\x00\ufffd")
}

// extension is that of Name in lower case, ignoring one for compression such as ".gz".
func (o Options) extension() string {
	name := strings.ToLower(o.Name)
	if ext := filepath.Ext(name); ext == ".gz" || ext == ".zst" || ext == ".zstd" {
		name = strings.TrimSuffix(name, ext)
	}
	return filepath.Ext(name)
}

// columns lists every column asked for.
func (o Options) columns() []string { return slices.Concat(o.Key, o.Field, o.numeric()) }

// numeric lists the columns asked for that must hold numbers or dates.
func (o Options) numeric() []string {
	return slices.DeleteFunc([]string{o.Value, o.Time}, func(column string) bool { return column == "" })
}

// named lists the columns asked for by name.
func (o Options) named() []string {
	return slices.DeleteFunc(o.columns(), func(column string) bool {
		_, ok := columnNumber(column)
		return ok
	})
}

// minWidth is the highest column number asked for, and at least 1.
func (o Options) minWidth() int {
	width := 1
	for _, column := range o.columns() {
		if n, ok := columnNumber(column); ok {
			width = max(width, n)
		}
	}
	return width
}

func columnNumber(column string) (int, bool) {
	n, err := strconv.Atoi(strings.TrimSpace(column))
	return n, err == nil
}
