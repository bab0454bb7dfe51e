package reports

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/keystress/keystress/internal/display"
	"github.com/keystress/keystress/internal/figures"
)

func (f *facts) sizing(r *Run) {
	if s := r.RateSearch; s != nil && s.Highest > 0 {
		f.add("highest rate",
			humanize.Comma(int64(s.Highest))+" events/s; the measurements are of the run at that rate")
	}
	s := r.Sizing
	if s == nil {
		return
	}
	if s.Projection != nil {
		f.add("estimate", describeProjection(s))
	}
	if s.HotKeyParallelism > 0 {
		f.add("hot key limit", fmt.Sprintf("from a parallelism of about %s, the hottest key alone fills a subtask",
			display.Count(float64(s.HotKeyParallelism))))
	}
}

func describeProjection(s *figures.Sizing) string {
	p := s.Projection
	size := roughly(figures.StateSize{Items: p.Items, Bytes: p.Bytes})
	if p.MemoryBytes > 0 {
		size += ", in " + display.Size(p.MemoryBytes) + " of memory"
	}
	if p.DiskBytes > 0 {
		size += ", in " + display.Size(p.DiskBytes) + " of disk"
	}
	when := fmt.Sprintf("%s at %s events/s", display.Span(float64(p.AfterMillis)), display.Count(s.EventRate))
	if p.LevelsOff {
		return fmt.Sprintf("the state levels off at %s, after %s", size, when)
	}
	return fmt.Sprintf("the state does not level off: %s, after %s", size, when)
}

// roughly describes the counts of a size that are known.
func roughly(size figures.StateSize) string {
	var parts []string
	if size.Items != figures.Unknown {
		parts = append(parts, display.Count(float64(size.Items))+" items")
	}
	if size.Bytes != figures.Unknown {
		parts = append(parts, display.Size(size.Bytes))
	}
	return strings.Join(parts, " of ")
}

func sizingTables(r *Run) []Table {
	if r == nil {
		return nil
	}
	states := Table{Title: "Each state", Header: []string{"state", "at the end", "levelled off", "estimate"}}
	if r.Sizing != nil {
		for _, o := range r.Sizing.States {
			name := strings.TrimPrefix(o.Operator+": "+o.Name, ": ")
			answer, estimate := describeOutlook(o)
			states.Rows = append(states.Rows,
				[]string{name, roughly(figures.StateSize{Items: o.Items, Bytes: o.Bytes}), answer, estimate})
		}
	}
	trials := Table{Title: "Rates tried", Header: []string{"events/s", "p99", "outcome"}}
	if r.RateSearch != nil {
		for _, t := range r.RateSearch.Trials {
			trials.Rows = append(trials.Rows,
				[]string{humanize.Comma(int64(t.Rate)), display.Duration(t.P99), cmp.Or(t.Problem, "kept")})
		}
	}
	return []Table{states, trials}
}

func describeOutlook(o figures.Outlook) (levelledOff, estimate string) {
	switch {
	case o.Trend == figures.Level:
		return "yes", "stays at " + roughly(*o.Level)
	case o.Trend == figures.Rising:
		cause := map[figures.Bound]string{
			figures.ByTTL: "by its TTL", figures.ByTimers: "if timers clear it",
			figures.ByKeys: "when all keys have come",
		}[o.Bound]
		return "not yet", fmt.Sprintf("%s after %s, %s",
			roughly(*o.Level), display.Span(float64(o.Level.Millis)), cause)
	case o.Hourly != nil:
		return "NO", "gains " + roughly(*o.Hourly) + " an hour"
	case o.Trend == figures.Growing:
		return "NO", ""
	}
	return "unknown", "the run is too short"
}
