package figures

import (
	"fmt"

	"github.com/keystress/keystress/internal/display"
)

// Format returns a value of the metric with its unit.
func (m Metric) Format(value float64) string {
	switch m {
	case TailLatency:
		return display.Nanoseconds(value)
	case Memory:
		return display.Size(int64(value))
	default:
		return display.Count(value) + "/s"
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

func (c Change) String() string {
	m := c.Metric
	change := fmt.Sprintf("%+.1f%%", 100*c.Delta)
	if c.Paired {
		change += fmt.Sprintf(" as the median of %d pairs of runs", len(c.New.Samples))
	}
	text := fmt.Sprintf("%s of %s went from %s to %s (%s)",
		m, c.Cell, m.Format(c.Old.Median), m.Format(c.New.Median), change)
	if c.Outcome == Noisy && c.Interval != nil {
		text += " with an interval of " + c.Interval.String()
	}
	return text
}

func (i *Interval) String() string {
	if i == nil {
		return "-"
	}
	return fmt.Sprintf("%+.1f%% to %+.1f%%", 100*i.Low, 100*i.High)
}

func (c OutputChange) String() string {
	text := fmt.Sprintf("the outputs of %s have changed, from digest %s to %s", c.Cell, c.Old, c.New)
	if c.Accepted {
		return text + ", which was accepted"
	}
	return text + " (if that is meant, give --accept-changed-outputs)"
}
