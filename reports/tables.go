package reports

import (
	"fmt"
	"slices"

	"github.com/keystress/keystress/internal/display"
	"github.com/keystress/keystress/internal/figures"
)

// A Versus is one backend's throughput against a peer's, workload by workload.
type Versus = figures.Versus

// A Pair is one workload of a [Versus].
type Pair = figures.Pair

// A Table is rows of text that every rendering shows. It is not yet escaped.
type Table struct {
	Title  string
	Header []string
	Rows   [][]string
}

// Tables returns the figures of a benchmark, a comparison, a trace or an operator's check, and the
// parts of a Flink job.
func (r *Result) Tables() []Table { return append(jobTables(r.Job), r.figureTables()...) }

func (r *Result) figureTables() []Table {
	tables := append(inspectionTables(r.Inspection), idleTable(r.IdleState))
	tables = append(tables, sizingTables(r.Run)...)
	if c := r.Comparison; c != nil {
		tables = append(tables, changeTable(c), growthTable(c))
	}
	if b := r.Bench; b != nil {
		for _, versus := range b.Versus {
			tables = append(tables, versusTable(versus))
		}
		if r.Comparison == nil { // which has the same medians
			tables = append(tables, benchTable(b))
		}
	}
	return slices.DeleteFunc(tables, func(t Table) bool { return len(t.Rows) == 0 })
}

func benchTable(b *figures.Bench) Table {
	const throughput, latency, memory = figures.Throughput, figures.TailLatency, figures.Memory
	t := Table{
		Title:  "Medians, with confidence intervals",
		Header: []string{"benchmark", string(throughput), string(latency), string(memory), "repeats"},
	}
	for _, c := range b.Cells {
		t.Rows = append(t.Rows, []string{
			c.Name, throughput.Summary(c.Throughput), latency.Summary(c.P99), memory.Summary(c.Memory),
			fmt.Sprint(len(c.Throughput.Samples)),
		})
	}
	return t
}

func versusTable(v Versus) Table {
	times := func(ratio float64) string { return fmt.Sprintf("%.2fx", ratio) }
	t := Table{Title: v.Backend + " against " + v.Peer, Header: []string{"workload", v.Backend, v.Peer, "ratio"}}
	if v.Checked {
		t.Title = v.Backend + ", with every read checked, against " + v.Peer
	}
	for _, pair := range v.Pairs {
		t.Rows = append(t.Rows, []string{
			pair.Name, figures.Throughput.Format(pair.Ours), figures.Throughput.Format(pair.Theirs), times(pair.Ratio),
		})
	}
	t.Rows = append(t.Rows, []string{"geometric mean", "", "", times(v.GeometricMean)},
		[]string{"worst", "", "", times(v.Worst)})
	return t
}

func changeTable(c *figures.Comparison) Table {
	t := Table{
		Title:  "Old against new",
		Header: []string{"benchmark", "metric", "old", "new", "change", "interval", "limit", "p", "outcome"},
	}
	if slices.ContainsFunc(c.Changes, func(change figures.Change) bool { return change.Paired }) {
		t.Title += ", with each change as the median of pairs of runs"
	}
	for i, change := range c.Changes {
		m, cell := change.Metric, change.Cell
		if i > 0 && c.Changes[i-1].Cell == cell {
			cell = ""
		}
		t.Rows = append(t.Rows, []string{
			cell, string(m), m.Summary(change.Old), m.Summary(change.New),
			fmt.Sprintf("%+.1f%%", 100*change.Delta), change.Interval.String(),
			display.Percent(change.Threshold), pValue(change.P), string(change.Outcome),
		})
	}
	return t
}

func growthTable(c *figures.Comparison) Table {
	t := Table{
		Title: "Functions that grew, in CPU time an event", Header: []string{"benchmark", "function", "old", "new"},
	}
	for _, g := range c.Growth {
		t.Rows = append(t.Rows, []string{g.Cell, g.Function, display.Nanoseconds(g.Old), display.Nanoseconds(g.New)})
	}
	return t
}

func pValue(p float64) string {
	if p < 0.001 {
		return "<0.001"
	}
	return fmt.Sprintf("%.3f", p)
}
