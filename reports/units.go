package reports

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"
)

func size(bytes int64) string { return humanize.IBytes(uint64(max(bytes, 0))) }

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

func duration(d time.Duration) string { return Nanoseconds(float64(d)) }

// threeDigits never uses an exponent, as %.3g does for 999.6.
func threeDigits(n float64) string {
	rounded, _ := strconv.ParseFloat(fmt.Sprintf("%.3g", n), 64) // it parses what it printed
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

// Format returns a value of the metric with its unit.
func (m Metric) Format(value float64) string {
	switch m {
	case TailLatency:
		return Nanoseconds(value)
	case Memory:
		return size(int64(value))
	default:
		return Count(value) + "/s"
	}
}

// Summary returns an estimate's median, with the farther end of its interval.
func (m Metric) Summary(e Estimate) string {
	switch {
	case len(e.Samples) == 0:
		return "-"
	case len(e.Samples) == 1 || e.Median == 0:
		return m.Format(e.Median)
	}
	return fmt.Sprintf("%s ±%.0f%%", m.Format(e.Median), 100*max(e.High-e.Median, e.Median-e.Low)/e.Median)
}
