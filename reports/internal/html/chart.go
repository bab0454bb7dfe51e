package html

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/keystress/keystress/internal/display"
	"github.com/keystress/keystress/internal/figures"
	"github.com/keystress/keystress/reports"
)

// A chart is lines in a box of 100 by 100 that stretches to fit the page. Its
// labels are HTML, so that they keep their size on a narrow screen.
type chart struct {
	Title string
	X, Y  []tick
	Lines []chartLine
}

// A chartLine has, for the readout, the place and the value of each point as text. "|" separates those.
type chartLine struct{ Name, Points, Places, Values string }

// A curve is a line before it is scaled.
type curve struct {
	name   string
	points [][2]float64
	// from, if set, is where the first value is drawn back to, so that even one makes a line.
	from *float64
}

func (c curve) highest() (highest float64) {
	for _, p := range c.points {
		highest = max(highest, p[1])
	}
	return highest
}

func plot(title string, x, y scale, curves ...curve) chart {
	c := chart{Title: title, X: x.ticks, Y: y.ticks}
	for _, curve := range curves {
		var points, places, values []string
		add := func(atX, atY float64, place, value string) {
			points = append(points, fmt.Sprintf("%.2f,%.1f", x.at(atX), 100-y.at(atY)))
			places, values = append(places, place), append(values, value)
		}
		if curve.from != nil {
			add(*curve.from, curve.points[0][1], "", "")
		}
		for _, p := range curve.points {
			add(p[0], p[1], x.format(p[0]), y.format(p[1]))
		}
		c.Lines = append(c.Lines, chartLine{
			curve.name, strings.Join(points, " "), strings.Join(places, "|"), strings.Join(values, "|"),
		})
	}
	return c
}

// A quantity gives a point from a sample and the one before it, or NaN for none.
type quantity struct {
	name  string
	value func(before, s reports.Sample) float64
}

func level(name string, of func(reports.Sample) int64) quantity {
	return quantity{name, func(_, s reports.Sample) float64 { return float64(of(s)) }}
}

func rate(name string, of func(reports.Sample) float64) quantity {
	return quantity{name, func(before, s reports.Sample) float64 {
		const tooShortToTell = 0.03 // as the last interval may be
		if seconds := s.Seconds - before.Seconds; seconds > tooShortToTell || before.Seconds == 0 {
			return (of(s) - of(before)) / seconds
		}
		return math.NaN()
	}}
}

func latency(name string, of func(reports.Sample) time.Duration) quantity {
	return quantity{name, func(_, s reports.Sample) float64 { return cmp.Or(float64(of(s)), math.NaN()) }}
}

func charts(r *reports.Run, cores int) (all []chart) {
	type sample = reports.Sample
	add := func(title string, y axis, quantities ...quantity) {
		if c := overTime(title, r.Series, y, quantities); len(c.Lines) > 0 {
			all = append(all, c)
		}
	}
	add("Throughput",
		axis{display.Count, 1000}, rate("events a second", func(s sample) float64 { return float64(s.Events) }))
	add("Latency", axis{display.Nanoseconds, 1000},
		latency("p50", func(s sample) time.Duration { return s.P50 }),
		latency("p99", func(s sample) time.Duration { return s.P99 }))
	// On the same chart it would cover p99, or press it flat.
	add("Slowest event", axis{display.Nanoseconds, 1000},
		latency("max latency", func(s sample) time.Duration { return s.Max }))
	add("State", axis{display.Count, 1000}, level("items stored", func(s sample) int64 { return s.Items }))
	all = append(all, stateCharts(r.States)...)
	add("Expiry", axis{display.Count, 1000},
		rate("expired items swept a second", func(s sample) float64 { return float64(s.Expired) }))
	add("Memory and disk", axis{figures.Memory.Format, 1024},
		level("resident", func(s sample) int64 { return s.ResidentBytes }),
		level("heap", func(s sample) int64 { return s.HeapBytes }),
		level("on disk", func(s sample) int64 { return s.DiskBytes }))
	if c := overSeconds("Garbage collection", axis{display.Percent, 1000}, gcCurve(r.Series, cores)); c.Lines != nil {
		all = append(all, c)
	}
	return all
}

func overTime(title string, series []reports.Sample, y axis, quantities []quantity) chart {
	var curves []curve
	for _, q := range quantities {
		curves = append(curves, trace(series, q))
	}
	return overSeconds(title, y, curves...)
}

// overSeconds plots curves whose x is a time. It leaves out those that are always 0.
func overSeconds(title string, y axis, curves ...curve) chart {
	curves = slices.DeleteFunc(curves, func(c curve) bool { return c.highest() == 0 })
	var end, most float64
	for _, c := range curves {
		end, most = max(end, c.points[len(c.points)-1][0]), max(most, c.highest())
	}
	if end == 0 {
		return chart{Title: title}
	}
	return plot(title, timeScale(end), y.upTo(most), curves...)
}

func trace(series []reports.Sample, q quantity) curve {
	c := curve{name: q.name}
	var before reports.Sample
	for _, s := range series {
		if value := q.value(before, s); value >= 0 && s.Seconds > before.Seconds {
			c.from = cmp.Or(c.from, new(before.Seconds))
			c.points = append(c.points, [2]float64{s.Seconds, value})
		}
		before = s
	}
	return c
}
