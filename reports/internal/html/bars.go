package html

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/keystress/keystress/internal/display"
	"github.com/keystress/keystress/internal/figures"
	"github.com/keystress/keystress/reports"
)

type barChart struct {
	Title string
	Bars  []bar
}

// A bar's Length is in percent of the longest, once its chart is fitted.
type bar struct {
	Label, Value string
	Length       float64
}

func (c barChart) fitted() barChart {
	longest := slices.MaxFunc(c.Bars, func(a, b bar) int { return cmp.Compare(a.Length, b.Length) }).Length
	for i := range c.Bars {
		c.Bars[i].Length *= 100 / cmp.Or(longest, 1)
	}
	return c
}

func (p *page) barCharts(r *reports.Run) (all []barChart) {
	for _, c := range []barChart{percentiles(r.Latency), hotKeys(r), balance(r)} {
		c.Bars = first(p, c.Bars, maxBars)
		if len(c.Bars) > 0 {
			all = append(all, c.fitted())
		}
	}
	return all
}

func percentiles(l *reports.Latency) barChart {
	c := barChart{Title: "Latency percentiles"}
	if l == nil {
		return c
	}
	labels := []string{"p50", "p90", "p99", "p99.9", "p99.99", "max"}
	for i, d := range []time.Duration{l.P50, l.P90, l.P99, l.P999, l.P9999, l.Max} {
		c.Bars = append(c.Bars, bar{labels[i], display.Nanoseconds(float64(d)), float64(d)})
	}
	return c
}

func hotKeys(r *reports.Run) barChart {
	c := barChart{Title: "Hottest keys"}
	if r.HotKeysSampled {
		c.Title += ", from a sample"
	}
	for _, k := range r.HotKeys[:min(len(r.HotKeys), 10)] {
		c.Bars = append(c.Bars, bar{k.Key, display.Percent(k.Share), k.Share})
	}
	return c
}

// balance puts the busiest subtasks first when there are too many to show.
func balance(r *reports.Run) barChart {
	c := barChart{Title: "Events by subtask"}
	for i, n := range r.SubtaskEvents {
		c.Bars = append(c.Bars, bar{
			fmt.Sprint("subtask ", i+1), display.Percent(float64(n) / float64(max(r.Events, 1))), float64(n),
		})
	}
	if len(c.Bars) > maxBars {
		slices.SortStableFunc(c.Bars, func(a, b bar) int { return cmp.Compare(b.Length, a.Length) })
	}
	return c
}

// A spread shows the throughput of each repeat of some cells, on one scale.
type spread struct {
	Title string
	Rows  []spreadRow
}

// A spreadRow has its positions in percent of the scale.
type spreadRow struct {
	Label, Value, Class string
	Median              float64
	Samples             []float64
}

func (s *spread) add(label, class string, e figures.Estimate) {
	const mostDots = 30
	samples := slices.Clone(e.Samples[:min(len(e.Samples), mostDots)])
	s.Rows = append(s.Rows, spreadRow{label, figures.Throughput.Summary(e), class, e.Median, samples})
}

func (s *spread) fit() {
	var most float64
	for _, row := range s.Rows {
		most = max(most, slices.Max(append(row.Samples, row.Median)))
	}
	scale := 98 / cmp.Or(most, 1)
	for i, row := range s.Rows {
		s.Rows[i].Median *= scale
		for j := range row.Samples {
			row.Samples[j] *= scale
		}
	}
}

func (p *page) spreads() (all spreads) {
	if r := p.Result; r.Comparison != nil {
		all = oldAndNew(first(p, r.Comparison.Changes, maxRows))
	} else if r.Bench != nil {
		all = byWorkload(first(p, r.Bench.Cells, maxRows))
	}
	for i := range all {
		all[i].fit()
	}
	return all
}

func oldAndNew(changes []figures.Change) (all spreads) {
	for _, c := range changes {
		if c.Metric == figures.Throughput {
			s, label := all.of(c.Cell)
			s.add(strings.TrimPrefix(label+": old", ": "), "old", c.Old)
			s.add("new", string(c.Outcome), c.New)
		}
	}
	return all
}

func byWorkload(cells []figures.Cell) (all spreads) {
	for _, c := range cells {
		s, label := all.of(c.Name)
		s.add(label, "", c.Throughput)
	}
	return all
}

// spreads have one spread for each workload, so that its backends share a scale.
type spreads []spread

// of returns the spread for a cell, and the cell's label in it.
func (all *spreads) of(cell string) (_ *spread, label string) {
	workload, rest, _ := strings.Cut(cell, "/")
	i := slices.IndexFunc(*all, func(s spread) bool { return s.Title == workload })
	if i < 0 {
		i = len(*all)
		*all = append(*all, spread{Title: workload})
	}
	return &(*all)[i], strings.NewReplacer("backend=", "", "checked=true", "checked", "=", " ", "/", ", ").Replace(rest)
}
