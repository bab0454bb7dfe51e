package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/keystress/keystress/internal/display"
	"github.com/keystress/keystress/internal/figures"
)

// A Fact is a labelled line that every rendering shows. It is not yet escaped.
type Fact struct{ Label, Value string }

type facts []Fact

// add adds a fact, unless it has nothing to say.
func (f *facts) add(label, value string) {
	if value != "" {
		*f = append(*f, Fact{label, value})
	}
}

// Facts returns the result's measurements in words.
func (r *Result) Facts() []Fact {
	var f facts
	if r.Run != nil {
		f.run(r.Run)
		f.sizing(r.Run)
	}
	if r.Inspection != nil {
		f.inspection(r.Inspection)
	}
	if c := r.Campaign; c != nil && c.ShardCount > 1 {
		shards := strings.ReplaceAll(strings.Trim(fmt.Sprint(c.Shards), "[]"), " ", ", ")
		f.add("shards", fmt.Sprintf("%s of %d", shards, c.ShardCount))
	}
	return append(f, r.recoveryFacts()...)
}

func (f *facts) run(r *Run) {
	f.add("input", r.Input)
	f.add("events", fmt.Sprintf("%s in %.2f s, with %s outputs",
		humanize.Comma(r.Events), r.LoadSeconds, humanize.Comma(r.Outputs)))
	f.add("throughput", humanize.Comma(int64(r.EventsPerSecond))+" events/s")
	f.timing(r.Rate, r.Latency)
	f.add("digest", r.Digest)
	f.add("checked", r.coverage())
	f.add("peak memory", display.Size(r.PeakMemoryBytes))
	s := r.State
	if s != (State{}) { // or the backend does not tell
		f.add("state", fmt.Sprintf("%s items of %s, in %s of memory and %s of disk",
			humanize.Comma(s.Items), display.Size(s.Bytes), display.Size(s.MemoryBytes), display.Size(s.DiskBytes)))
	}
	if s.StoreReads+s.StoreWrites > 0 {
		f.add("store", fmt.Sprintf("%s reads and %s writes past the cache",
			humanize.Comma(s.StoreReads), humanize.Comma(s.StoreWrites)))
	}
	if r.Events > 0 {
		f.add("hottest keys", r.hottest())
		f.add("subtasks", r.balance())
	}
	if r.CPU != nil {
		f.add("CPU", cpuSplit(r.CPU))
	}
}

func (r *Run) coverage() string {
	switch {
	case r.CheckedKeyShare == 0:
		return ""
	case r.CheckedKeyShare < 1:
		return "every read of " + display.Percent(r.CheckedKeyShare) + " of the keys; --check-memory allows more"
	case r.SpilledKeyShare > 0:
		return "every read of every key; " + display.Percent(r.SpilledKeyShare) +
			" of the keys from disk, past --check-memory"
	}
	return "every read of every key"
}

func (f *facts) timing(rate *Rate, l *Latency) {
	if rate != nil && rate.Held {
		f.add("rate", fmt.Sprintf("held at %s events/s", display.Count(rate.Offered)))
	} else if rate != nil {
		f.add("rate", fmt.Sprintf("NOT HELD: %s of the %s events/s offered, so latency is mostly backlog",
			display.Count(rate.Achieved), display.Count(rate.Offered)))
	}
	if l == nil {
		return
	}
	f.add("latency", fmt.Sprintf("p50 %s, p90 %s, p99 %s, p99.9 %s, p99.99 %s, max %s",
		display.Duration(l.P50), display.Duration(l.P90), display.Duration(l.P99), display.Duration(l.P999),
		display.Duration(l.P9999), display.Duration(l.Max)))
	from := "when they were read, at full load; use --rate to see stalls"
	if l.OpenLoop {
		from = "their scheduled time"
	}
	f.add("timed", fmt.Sprintf("%s events (1 in %d), from %s", humanize.Comma(l.Samples), l.Every, from))
}

func (r *Run) hottest() string {
	var keys []string
	for _, k := range r.HotKeys[:min(len(r.HotKeys), 5)] {
		keys = append(keys, fmt.Sprintf("%s (%s)", k.Key, display.Percent(k.Share)))
	}
	if len(keys) == 0 {
		return "none stands out"
	}
	return strings.Join(keys, ", ")
}

func (r *Run) balance() string {
	n, total := len(r.SubtaskEvents), float64(r.Events)
	if n < 2 {
		return ""
	}
	least, most := float64(slices.Min(r.SubtaskEvents)), float64(slices.Max(r.SubtaskEvents))
	return fmt.Sprintf("%d, with %s to %s of the events; the busiest has %.2f times the mean",
		n, display.Percent(least/total), display.Percent(most/total), most*float64(n)/total)
}

func cpuSplit(c *figures.CPU) string {
	var parts []string
	for _, p := range c.Parts {
		if p.Seconds > 0 {
			parts = append(parts, fmt.Sprintf("%s %.0f%%", p.Name, 100*p.Seconds/c.Seconds))
		}
	}
	if len(parts) == 0 {
		return "the run was too short for the profiler to take a sample"
	}
	return fmt.Sprintf("%.2f s: %s", c.Seconds, strings.Join(parts, ", "))
}

func (m Machine) String() string {
	return fmt.Sprintf("%s, %d cores, %s, %s/%s", m.CPU, m.Cores, display.Size(int64(m.MemoryBytes)), m.OS, m.Arch)
}
