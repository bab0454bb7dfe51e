package sample

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

// A timeFormat is a way of writing a time: a layout, or else a number of some unit.
type timeFormat struct {
	layout string
	// nanos is the unit, or the least step that the layout shows.
	nanos time.Duration
}

var (
	millis        = timeFormat{nanos: time.Millisecond}
	seconds       = timeFormat{nanos: time.Second}
	numberFormats = []timeFormat{
		millis, seconds, {nanos: time.Microsecond}, {nanos: time.Nanosecond}, {nanos: time.Minute},
	}
	layoutFormats = allLayouts()
	timeNumber    = regexp.MustCompile(`^-?\d+(\.\d+)?$`)
)

func allLayouts() []timeFormat {
	const day = 24 * time.Hour
	formats := []timeFormat{
		{"02/Jan/2006:15:04:05 -0700", time.Second}, {"02/Jan/2006:15:04:05", time.Second},
		{"20060102150405", time.Second}, {time.RFC1123Z, time.Second}, {time.RFC1123, time.Second},
	}
	for _, date := range []string{"2006-01-02", "2006/01/02", "02.01.2006", "01/02/2006", "02/01/2006", "02-01-2006"} {
		formats = append(formats, timeFormat{date, day})
		for _, zone := range []string{"", "Z07:00", "-07:00", "-0700", " -0700", " MST"} {
			for _, between := range []string{"T", " "} {
				start := date + between + "15:04"
				formats = append(formats,
					timeFormat{start + zone, time.Minute}, timeFormat{start + ":05" + zone, time.Second})
				for i, step := range []time.Duration{100, 10, 1, 1, 1, 1, 1, 1, 1} {
					fraction := strings.Repeat("0", i+1)
					formats = append(formats, timeFormat{start + ":05." + fraction + zone, step * time.Millisecond})
				}
				formats = append(formats, timeFormat{start + ":05,000" + zone, time.Millisecond})
			}
		}
	}
	return formats
}

// formatsOf returns the formats in which a text could be a time, the likeliest first.
func formatsOf(text string) (formats []timeFormat) {
	if timeNumber.MatchString(text) {
		formats = append(formats, numberFormats...)
	}
	for i := 0; len(text) >= len(time.DateOnly) && i < len(layoutFormats); i++ {
		if layoutFormats[i].spells(text) {
			formats = append(formats, layoutFormats[i])
		}
	}
	return formats
}

func (f timeFormat) spells(text string) bool {
	t, err := time.Parse(f.layout, text)
	return err == nil && t.Format(f.layout) == text
}

// fittedTo returns the format of one value in a column. Most writers leave out the
// zeros at the end of a fraction, so its length varies.
func (f timeFormat) fittedTo(text string) timeFormat {
	if f.layout == "" || f.spells(text) {
		return f
	}
	for _, other := range formatsOf(text) {
		if strings.HasPrefix(other.layout, f.layout[:len(time.DateOnly)]) {
			return other
		}
	}
	return f
}

// step is the least change that the format shows, in milliseconds.
func (f timeFormat) step() int64 { return max(f.nanos.Milliseconds(), 1) }

// parse returns milliseconds. It drops a fraction of the unit, which shift leaves alone too.
func (f timeFormat) parse(text string) (int64, bool) {
	if f.layout != "" {
		t, err := time.Parse(f.layout, text)
		return t.UnixMilli(), err == nil
	}
	whole, _, _ := strings.Cut(text, ".")
	n, err := strconv.ParseInt(whole, 10, 64)
	if f.nanos < time.Millisecond {
		return n / int64(time.Millisecond/f.nanos), err == nil
	}
	return n * f.step(), err == nil
}

// shift moves a time by whole steps. Text that is no time stays as it is.
func (f timeFormat) shift(text string, by int64) string { return string(f.shifter(text)(nil, by)) }

// shifter parses a time once, and returns a function that appends it as shift would.
func (f timeFormat) shifter(text string) func(dst []byte, by int64) []byte {
	whole, _, _ := strings.Cut(text, ".")
	n, err := strconv.ParseInt(whole, 10, 64)
	var t time.Time
	if f.layout != "" {
		t, err = time.Parse(f.layout, text)
	}
	return func(dst []byte, by int64) []byte {
		by -= by % f.step()
		switch {
		case err != nil || by == 0:
			return append(dst, text...)
		case f.layout != "":
			moved := time.UnixMilli(t.UnixMilli() + by).Add(time.Duration(t.Nanosecond()) % time.Millisecond)
			return moved.In(t.Location()).AppendFormat(dst, f.layout)
		}
		units := by / f.step() * max(int64(time.Millisecond/f.nanos), 1)
		return append(strconv.AppendInt(dst, n+units, 10), text[len(whole):]...)
	}
}

// isPlausible reports whether milliseconds since 1970 are between 2001 and 2100.
func isPlausible(at int64) bool { return at > 1e12 && at < 4.1e12 }
