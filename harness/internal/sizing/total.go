package sizing

import (
	"github.com/keystress/keystress/internal/figures"
	"github.com/keystress/keystress/reports"
)

// A total is all states of a job, each with its future.
type total struct {
	states  []state
	futures []future
}

// project returns nil if the trend of some state is not known. Held is what the backend had at the end.
func (t total) project(outlooks []figures.Outlook, held reports.State) *figures.Projection {
	p := &figures.Projection{LevelsOff: true}
	for _, o := range outlooks {
		switch o.Trend {
		case figures.Untold:
			return nil
		case figures.Growing:
			p.LevelsOff = false
		default:
			p.AfterMillis = max(p.AfterMillis, o.Level.Millis)
		}
	}
	events := forever
	if first := t.states[0]; !p.LevelsOff {
		events = float64(first.Sizes[len(first.Sizes)-1].Events) + first.span(24*3600e3)
		p.AfterMillis = first.millis(events)
	}
	if events == never {
		return nil
	}
	var most, then figures.StateSize
	for i, s := range t.states {
		most = sum(most, largest(s.Sizes))
		then = sum(then, s.sizeAt(t.futures[i], events))
	}
	p.Items, p.Bytes = then.Items, then.Bytes
	if growth := growth(held, most, then); held.DiskBytes > 0 {
		p.DiskBytes = whole(growth * float64(held.DiskBytes))
	} else {
		p.MemoryBytes = whole(growth * float64(held.MemoryBytes))
	}
	return p
}

// growth returns the factor by which a backend's memory or disk will grow, or 0 if that is not known.
// A backend is slow to give room back, so it is taken to have what it needed for the most that it held.
func growth(held reports.State, most, then figures.StateSize) float64 {
	switch {
	case most.Bytes > 0 && then.Bytes > 0:
		return max(float64(then.Bytes)/float64(max(most.Bytes, held.Bytes)), 1)
	case most.Items > 0 && then.Items > 0:
		return max(float64(then.Items)/float64(max(most.Items, held.Items)), 1)
	}
	return 0
}

func largest(sizes []figures.StateSize) figures.StateSize {
	most := sizes[0]
	for _, s := range sizes {
		most.Items, most.Bytes = max(most.Items, s.Items), max(most.Bytes, s.Bytes)
	}
	return most
}

// sum adds the counts of two sizes. It is [figures.Unknown] where either is.
func sum(a, b figures.StateSize) figures.StateSize {
	add := func(a, b int64) int64 {
		if min(a, b) < 0 {
			return figures.Unknown
		}
		return whole(float64(a + b))
	}
	return figures.StateSize{Items: add(a.Items, b.Items), Bytes: add(a.Bytes, b.Bytes)}
}
