// Package display turns numbers and users' text into what is fit to show a person.
package display

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"
)

// Size returns a number of bytes, as "4.2 MiB".
func Size(bytes int64) string { return humanize.IBytes(uint64(max(bytes, 0))) }

// Percent returns a share, such as 0.125, as "12.5%".
func Percent(share float64) string { return threeDigits(100*share) + "%" }

// Count returns a number to three digits, as "4.21M".
func Count(n float64) string {
	if math.Abs(n) < 1000 {
		return threeDigits(n)
	}
	value, prefix := humanize.ComputeSI(n)
	return threeDigits(value) + prefix
}

// Nanoseconds returns a time to three digits, as "4.21 ms".
func Nanoseconds(ns float64) string {
	if ns == 0 || ns >= 1e9 {
		return threeDigits(ns/1e9) + " s"
	}
	value, prefix := humanize.ComputeSI(ns / 1e9)
	return threeDigits(value) + " " + prefix + "s"
}

// Duration is [Nanoseconds] for a duration.
func Duration(d time.Duration) string { return Nanoseconds(float64(d)) }

// threeDigits never uses an exponent, as %.3g does for 999.6.
func threeDigits(n float64) string {
	rounded, _ := strconv.ParseFloat(fmt.Sprintf("%.3g", n), 64) // it parses what it printed
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

// Millis returns a time exactly, as "1h30m0s".
func Millis(millis int64) string {
	if millis > math.MaxInt64/int64(time.Millisecond) {
		return fmt.Sprint(millis, " ms")
	}
	return (time.Duration(millis) * time.Millisecond).String()
}

// Declared returns a state's kind and its TTL in milliseconds, as "map, TTL 2h0m0s".
func Declared[Kind ~string](kind Kind, ttl int64) string {
	switch {
	case kind == "timers":
		return "timers"
	case ttl == 0:
		return string(kind) + ", no TTL"
	}
	return string(kind) + ", TTL " + Millis(ttl)
}

// Plural returns a number of things, as "1 step" or "1,600 cases".
func Plural[N int | int64](n N, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return humanize.Comma(int64(n)) + " " + thing
}

// Time returns an event's time as a date in UTC, unless it is so near 0 that it must count from a start.
func Time(millis int64) string {
	const year = 365 * 24 * 60 * 60 * 1000
	if -year < millis && millis < year {
		return humanize.Comma(millis) + " ms"
	}
	return time.UnixMilli(millis).UTC().Format("2006-01-02 15:04:05.999")
}

// Span returns milliseconds to three digits in the largest unit that suits, as "2.5 h".
func Span(millis float64) string {
	for _, unit := range []struct {
		name   string
		millis float64
	}{{"days", 24 * 3600e3}, {"h", 3600e3}, {"min", 60e3}, {"s", 1e3}} {
		if millis >= 2*unit.millis {
			return threeDigits(millis/unit.millis) + " " + unit.name
		}
	}
	return threeDigits(millis) + " ms"
}
